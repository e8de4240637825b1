//! Annotations for GitHub Actions, which show a run's failures on the job's page and beside the cases' files.

use super::notices::{describe_speed, speed_title};
use super::wording::{failures_to_show, interleave_by_kind, removed_cases, title, transition};
use crate::checkers::visible::{escape, escape_block};
use crate::model::{CaseResult, Report, Severity, Verdict};
use crate::report::compare::{self, Changes};
use crate::units::counted;

/// GitHub shows this many errors of a step, and as many warnings and notices. It silently drops the rest.
const MAX_PER_LEVEL: usize = 10;
const MAX_MESSAGE_BYTES: usize = 2048;

/// One annotation. Its text is escaped by [`Self::command`].
pub(crate) struct Annotation {
    /// The level, where `None` is GitHub's "notice".
    pub(crate) severity: Option<Severity>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u64>,
    pub(crate) title: String,
    pub(crate) message: String,
}

impl Annotation {
    fn error(title: &str, message: String) -> Self {
        Self { severity: Some(Severity::Error), file: None, line: None, title: title.into(), message }
    }

    fn warning(title: &str, message: String) -> Self {
        Self { severity: Some(Severity::Warning), ..Self::error(title, message) }
    }

    fn of_failure(result: &CaseResult, several_solutions: bool) -> Self {
        let title = format!("{} {}", result.verdict, title(result, several_solutions));
        Self { file: result.file.as_deref().map(String::from), ..Self::error(&title, result.explanation()) }
    }

    /// Renders the one-line workflow command that creates this annotation.
    pub(crate) fn command(&self) -> String {
        let level = match self.severity {
            Some(Severity::Error) => "error",
            Some(Severity::Warning) => "warning",
            None => "notice",
        };
        let location = match &self.file {
            Some(file) => format!("file={},line={},", escape_property(file), self.line.unwrap_or(1)),
            None => String::new(),
        };
        let title = escape_property(&self.title);
        let message = escape_data(&escape_block(self.message.as_bytes(), MAX_MESSAGE_BYTES));
        format!("::{level} {location}title={title}::{message}")
    }
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(&escape(text)).replace(':', "%3A").replace(',', "%2C")
}

/// Collects as many annotations as GitHub shows, and counts the rest.
#[derive(Default)]
pub(crate) struct AnnotationList {
    kept: Vec<Annotation>,
    errors: usize,
    warnings: usize,
}

impl AnnotationList {
    /// Adds an annotation if its level is not full. `make` is called only then.
    pub(crate) fn offer(&mut self, severity: Severity, make: impl FnOnce() -> Annotation) {
        let offered = match severity {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        *offered += 1;
        if *offered <= MAX_PER_LEVEL {
            self.kept.push(make());
        }
    }

    /// Returns the annotations, followed by a notice that counts those that did not fit.
    pub(crate) fn finish(mut self) -> Vec<Annotation> {
        let mut surplus = Vec::new();
        for (offered, noun) in [(self.errors, "more error"), (self.warnings, "more warning")] {
            if offered > MAX_PER_LEVEL {
                surplus.push(counted(offered - MAX_PER_LEVEL, noun));
            }
        }
        if !surplus.is_empty() {
            let message =
                format!("{} than GitHub shows; see the job's summary and the report", surplus.join(" and "));
            self.kept.push(Annotation { severity: None, ..Annotation::error("casejudge", message) });
        }
        self.kept
    }
}

/// Something that makes a run fail.
enum FailureCause<'a> {
    Case(&'a CaseResult),
    /// A cause that is not a failed case. The string is its kind, such as `speed`.
    Other(&'static str, Annotation),
}

/// Returns the annotations for a run. With a baseline, known failures get none.
pub(crate) fn annotations(report: &Report, changes: Option<&Changes>) -> Vec<Annotation> {
    let several = report.has_several_solutions();
    let mut causes = causes_outside_cases(report, changes);
    causes.extend(failures_to_show(report, changes).into_iter().map(FailureCause::Case));
    let mut selection = AnnotationList::default();
    for cause in interleave_by_kind(causes, FailureCause::kind) {
        selection.offer(Severity::Error, || match cause {
            FailureCause::Case(result) => Annotation::of_failure(result, several),
            FailureCause::Other(_, annotation) => annotation,
        });
    }
    for gap in report.speed.iter().flat_map(|check| &check.gaps) {
        selection.offer(Severity::Warning, || Annotation::warning("Speed", gap.clone()));
    }
    if let Some(changes) = changes {
        if let Some(removed) = removed_cases(report, changes).filter(|_| !changes.fail_removed) {
            selection.offer(Severity::Warning, || Annotation::warning("Removed cases", removed));
        }
        for pair in &changes.flaky {
            selection.offer(Severity::Warning, || {
                Annotation::warning(&format!("Flaky {}", title(pair.subject, several)), transition(pair))
            });
        }
    }
    selection.finish()
}

impl<'a> FailureCause<'a> {
    /// Returns the key by which causes are interleaved, so that each kind gets an annotation before any gets
    /// a second.
    fn kind(&self) -> (&'a str, Option<Verdict>) {
        match *self {
            Self::Case(result) => (&result.solution, Some(result.verdict)),
            Self::Other(kind, _) => (kind, None),
        }
    }
}

fn causes_outside_cases(report: &Report, changes: Option<&Changes>) -> Vec<FailureCause<'static>> {
    let mut causes = Vec::new();
    let mut add = |kind, title: &str, message| {
        causes.push(FailureCause::Other(kind, Annotation::error(title, message)))
    };
    for error in &report.errors {
        add("error", "Could not judge", error.clone());
    }
    let unmet_grades = match changes {
        Some(changes) => changes.newly_unmet.clone(),
        None => compare::unmet_grades(report).collect(),
    };
    for grade in unmet_grades {
        add("unmet", &grade.solution, grade.unmet.join("\n"));
    }
    for slowdown in report.slowdowns() {
        add("speed", &format!("Slower {}", speed_title(report, slowdown)), describe_speed(slowdown));
    }
    let Some(changes) = changes else { return causes };
    for pair in changes.fallen_scores() {
        add(
            "score",
            &format!("Lower score {}", title(pair.subject, report.has_several_solutions())),
            transition(pair),
        );
    }
    if let Some(removed) = removed_cases(report, changes).filter(|_| changes.fail_removed) {
        add("removed", "Removed cases", removed);
    }
    causes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{report, result};

    #[test]
    fn a_command_is_one_line_with_its_separators_escaped() {
        let annotation =
            Annotation { file: Some("a,b.in".into()), ..Annotation::error("WA: 1", "5%\nmore".into()) };
        assert_eq!(annotation.command(), "::error file=a%2Cb.in,line=1,title=WA%3A 1::5%25%0Amore");
    }

    #[test]
    fn ten_errors_show_every_kind_of_failure_and_the_rest_are_counted() {
        let mut results: Vec<_> =
            (0..30).map(|case| result("a", &case.to_string(), Verdict::WrongAnswer)).collect();
        results.push(result("a", "slow", Verdict::TimeLimit));
        let commands: Vec<_> = annotations(&report(results), None).iter().map(Annotation::command).collect();
        assert_eq!(commands.len(), 11);
        assert!(commands[1].starts_with("::error title=TLE slow::"));
        assert!(commands[10].starts_with("::notice title=casejudge::21 more errors"));
    }
}
