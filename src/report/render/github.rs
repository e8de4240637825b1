//! Annotations for GitHub Actions.

use super::super::Report;
use super::super::compare::Changes;
use super::{title, urgent};
use crate::checkers::visible::{escape, escape_block};

/// GitHub shows no more than this for one job.
pub(crate) const MOST_ANNOTATIONS: usize = 50;

pub(crate) struct Annotation {
    pub(crate) is_error: bool,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u64>,
    pub(crate) title: String,
    pub(crate) message: String,
}

impl Annotation {
    /// The workflow command, on one line.
    pub(crate) fn command(&self) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
        let property = |text: &str| data(&escape(text)).replace(':', "%3A").replace(',', "%2C");
        let file = self
            .file
            .as_ref()
            .map(|file| format!("file={},line={},", property(file), self.line.unwrap_or(1)));
        let level = if self.is_error { "error" } else { "warning" };
        let message = data(&escape_block(self.message.as_bytes(), 2048));
        format!("::{level} {}title={}::{message}", file.unwrap_or_default(), property(&self.title))
    }
}

/// With a baseline, known failures get none.
pub(crate) fn annotations(report: &Report, changes: Option<&Changes>) -> Vec<Annotation> {
    let several = report.has_several_solutions();
    let general = |title: &str, message: String| Annotation {
        is_error: true,
        file: None,
        line: None,
        title: title.into(),
        message,
    };
    let errors = report.errors.iter().map(|error| general("Could not judge", error.clone()));
    let unmet = changes.map_or_else(|| report.grades.iter().collect(), |changes| changes.newly_unmet.clone());
    let unmet = unmet
        .into_iter()
        .filter(|grade| !grade.unmet.is_empty())
        .map(|grade| general(&grade.solution, grade.unmet.join("\n")));
    let failures = urgent(report, changes).into_iter().map(|result| Annotation {
        file: result.file.as_deref().map(String::from),
        ..general(&format!("{} {}", result.verdict, title(result, several)), result.explanation())
    });
    errors.chain(unmet).chain(failures).take(MOST_ANNOTATIONS).collect()
}
