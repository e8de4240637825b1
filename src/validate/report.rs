//! Collects findings, and withholds from the report what its audience may not see of hidden cases.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;

use super::coverage::{self, ProblemCoverage};
use crate::error::Result;
use crate::files;
use crate::model::{CaseSpec, Finding, FindingCode, PackageSummary, Severity, Suite, cause_of_failure};
use crate::problems::Problem;
use crate::report::audience::Audience;
use crate::report::render::problem_table;
use crate::report::render::table::Table;
use crate::units::{counted, show_time};

/// The result of a validation, as its audience may see it. `--json` prints it with these field names.
#[derive(Debug, Serialize)]
pub(crate) struct ValidationReport {
    pub(super) findings: Vec<Finding>,
    /// False if the validation was interrupted.
    pub(super) complete: bool,
    /// The number of cases that were inspected.
    pub(super) cases: usize,
    /// The number of findings which say that something was not checked.
    pub(super) unchecked: usize,
    /// The files that `--fix` rewrote.
    pub(super) fixed: Vec<String>,
    /// The files that `--write-answers` and `--refresh` wrote.
    pub(super) written: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) coverage: Vec<ProblemCoverage>,
    /// A row for each package, if there are several.
    #[serde(skip)]
    pub(super) problems: Option<Table>,
    #[serde(skip)]
    pub(super) audience: Audience,
}

impl ValidationReport {
    pub(super) fn new(audience: Audience) -> Self {
        Self {
            findings: Vec::new(),
            complete: false,
            cases: 0,
            unchecked: 0,
            fixed: Vec::new(),
            written: Vec::new(),
            notes: Vec::new(),
            coverage: Vec::new(),
            problems: None,
            audience,
        }
    }

    /// Whether some check could not be made, which rules out a pass.
    pub(crate) fn has_unchecked(&self) -> bool {
        self.unchecked > 0
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.findings_of(Severity::Error).next().is_some()
    }

    pub(super) fn findings_of(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.severity == severity)
    }

    /// Adds findings on a case with this `spec`, except those whose code it ignores. A hidden case's lose their details.
    pub(super) fn add_case_findings(&mut self, spec: &CaseSpec, findings: impl IntoIterator<Item = Finding>) {
        let enabled =
            findings.into_iter().filter(|finding| !spec.validation.ignored_codes.contains(&finding.code));
        self.findings.extend(enabled.map(|finding| self.audience.finding(spec, finding)));
    }

    /// Counts a case into the coverage of its problem, unless it is hidden: its classes reveal something of its data.
    pub(super) fn add_coverage(&mut self, spec: &CaseSpec, problem: &dyn Problem, classes: [usize; 2]) {
        if self.audience.sees(spec) {
            coverage::count(&mut self.coverage, problem, classes);
        }
    }

    /// Adds a note, unless the report has it already.
    pub(super) fn add_note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Keeps one `cannot-check` finding for each cause in each package, such as a broken generator, and counts the rest in it.
    pub(super) fn merge_failures_to_check(&mut self, suite: &Suite) {
        let mut kept: Vec<(Finding, usize)> = Vec::new();
        let mut positions = HashMap::new();
        for finding in std::mem::take(&mut self.findings) {
            let mut position = kept.len();
            if finding.code == FindingCode::CannotCheck {
                let package = suite
                    .packages
                    .iter()
                    .position(|package| Path::new(&finding.file).starts_with(&package.path));
                position =
                    *positions.entry((package, cause_of_failure(&finding.message))).or_insert(position);
            }
            match kept.get_mut(position) {
                Some((_, repeats)) => *repeats += 1,
                None => kept.push((finding, 0)),
            }
        }
        for (mut finding, repeats) in kept {
            if repeats > 0 {
                finding.message += &format!("\nThe same goes for {}.", counted(repeats, "more file"));
            }
            self.findings.push(finding);
        }
    }

    /// Makes the table of a contest's problems from the findings.
    pub(super) fn sum_up_packages(&mut self, suite: &Suite) {
        let mut rows = Vec::new();
        for package in suite.selected_packages() {
            let folder = files::name_text(&package.path);
            let count = |severity| {
                self.findings_of(severity)
                    .filter(|finding| Path::new(&finding.file).starts_with(&folder))
                    .count()
            };
            let limit = match suite.cases[package.cases.start].spec.limits.time {
                Some(limit) => show_time(limit),
                None if suite.derives_time_limit(package) => "to be derived".into(),
                None => "-".into(),
            };
            let summary = PackageSummary { errors: count(Severity::Error), ..suite.summary_of(package) };
            rows.push(problem_table::validation_row(
                &summary,
                limit,
                package.solutions.len(),
                count(Severity::Warning),
            ));
        }
        if !rows.is_empty() {
            rows.extend(
                suite
                    .unread_packages()
                    .iter()
                    .map(|unread| problem_table::validation_row(unread, "-".into(), 0, 0)),
            );
        }
        self.problems = (rows.len() > 1).then(|| problem_table::of_validation(rows));
    }

    /// Makes the findings and notes name archives in place of their temporary copies, which no flag can repair.
    pub(super) fn name_archives(&mut self, suite: &Suite) {
        for finding in &mut self.findings {
            if suite.is_temporary(finding.file.as_ref()) && finding.fix.contains("casejudge validate --") {
                finding.fix = "correct it in the folder that the archive was made from";
            }
            finding.file = suite.with_archive_names(&finding.file);
            finding.message = suite.with_archive_names(&finding.message);
        }
        self.notes.iter_mut().for_each(|note| *note = suite.with_archive_names(note));
    }

    /// Counts the findings so far which say that something was not checked, and makes them errors.
    pub(super) fn count_unchecked(&mut self) {
        for finding in &mut self.findings {
            if matches!(finding.code, FindingCode::CannotCheck | FindingCode::Unsupported) {
                finding.severity = Severity::Error;
                self.unchecked += 1;
            }
        }
    }
}

/// Findings with all of their details, on their way to a [`ValidationReport`].
#[derive(Default)]
pub(super) struct Findings(Vec<Finding>);

impl Findings {
    pub(super) fn add(&mut self, code: FindingCode, file: &Path, line: Option<u64>, message: impl ToString) {
        self.push(Finding::new(code, file, line, message));
    }

    pub(super) fn push(&mut self, finding: Finding) {
        self.0.push(finding);
    }

    pub(super) fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.0.extend(findings);
    }

    /// Returns the value of `result`, or adds its error as a finding on `file`.
    pub(super) fn or_report<T>(&mut self, code: FindingCode, file: &Path, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            // This error may be about another file, such as the checker's, so the path stays in its message.
            Err(error) if code == FindingCode::CannotCheck => self.add(code, file, None, error),
            Err(error) => {
                let (line, cause) = error.without_file();
                self.add(code, file, line, cause);
            }
        }
        None
    }

    pub(super) fn contains(&self, code: FindingCode) -> bool {
        self.0.iter().any(|finding| finding.code == code)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.0.iter_mut()
    }

    pub(super) fn into_vec(self) -> Vec<Finding> {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn only_a_failure_to_check_keeps_its_path_in_the_message() {
        let mut findings = Findings::default();
        for code in [FindingCode::InvalidInput, FindingCode::CannotCheck] {
            let error = Error::content(Path::new("other"), Some(2), "bad");
            assert_eq!(findings.or_report::<()>(code, Path::new("1.in"), Err(error)), None);
        }
        let messages: Vec<_> = findings.0.iter().map(|finding| (finding.line, &*finding.message)).collect();
        assert_eq!(messages, [(Some(2), "bad"), (None, "other:2: bad")]);
    }
}
