//! Formats a validation report for the terminal, as JUnit XML, as Markdown and as GitHub annotations.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::report::ValidationReport;
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::model::{Finding, Severity};
use crate::report::folder::ReportFolder;
use crate::report::render::finding::{self, location};
use crate::report::render::github::{Annotation, AnnotationList};
use crate::report::render::interleave_by_kind;
use crate::report::render::junit::{self, Status, TestCase};
use crate::report::render::markdown;
use crate::report::render::terminal::{BAD, GOOD, STRONG, aligned_problems};
use crate::units::counted;

const JUNIT_FILE: &str = "junit.xml";
const SUMMARY_FILE: &str = "summary.md";
/// The names of the files that [`ValidationReport::publish`] writes.
pub(crate) const REPORT_FILES: &[&str] = &[JUNIT_FILE, SUMMARY_FILE];

impl ValidationReport {
    /// Writes the report's files into `folder`.
    pub(crate) fn publish(&self, mut folder: ReportFolder) -> Result<()> {
        folder.stage(JUNIT_FILE, |file| self.write_junit(file))?;
        folder.stage(SUMMARY_FILE, |file| file.write_all(self.markdown().as_bytes()))?;
        folder.publish()
    }

    /// Formats the whole report for the terminal, with colours.
    pub(crate) fn terminal(&self) -> String {
        let mut text = String::new();
        for coverage in &self.coverage {
            let _ = writeln!(text, "{}", coverage.text());
        }
        for (label, lines) in [("note:", &self.notes), ("fixed", &self.fixed), ("wrote", &self.written)] {
            for line in lines {
                let _ = writeln!(text, "{STRONG}{label}{STRONG:#} {}", escape(line));
            }
        }
        for finding in &self.findings {
            text += &finding::terminal(finding);
        }
        if let Some(table) = &self.problems {
            let _ = writeln!(
                text,
                "\n{}`casejudge run` adds the margins, and whether each submission does as expected.\n",
                aligned_problems(table)
            );
        }
        let style = if self.complete && !self.has_errors() { GOOD } else { BAD };
        let _ = writeln!(text, "{style}{}{style:#}", self.totals());
        text
    }

    /// Formats the totals, and the first line of each finding, as Markdown.
    pub(crate) fn markdown(&self) -> String {
        let errors = self.markdown_list("Errors", Severity::Error);
        let warnings = self.markdown_list("Warnings", Severity::Warning);
        let problems = self.problems.as_ref().map(markdown::pipe_table).unwrap_or_default();
        format!("## casejudge validate\n\n{}\n\n{problems}{errors}{warnings}", self.totals())
    }

    fn markdown_list(&self, heading: &str, severity: Severity) -> String {
        let findings: Vec<_> = self.findings_of(severity).collect();
        markdown::list(heading, findings.into_iter().map(markdown_item))
    }

    /// Writes a test for each finding, which fails if it is an error, and one which says whether all was checked.
    fn write_junit(&self, output: impl Write) -> io::Result<()> {
        let whole = TestCase {
            name: "all cases were checked".into(),
            status: if self.complete && !self.has_unchecked() { Status::Passed } else { Status::Error },
            kind: if self.complete { "unchecked" } else { "interrupted" },
            message: self.totals(),
            ..TestCase::default()
        };
        let counts = self.findings.iter().map(junit_status).chain([whole.status]).collect();
        let named: Vec<_> = self.findings.iter().map(JunitFinding::new).collect();
        let mut writer = junit::Writer::start(output, counts)?;
        writer.suite("validate", counts, named.iter().map(JunitFinding::test_case).chain([whole]))?;
        writer.finish()
    }

    /// Picks the findings to show as GitHub annotations. GitHub shows only a few, so those have varied codes.
    pub(crate) fn annotations(&self) -> Vec<Annotation> {
        let mut selection = AnnotationList::default();
        for severity in [Severity::Error, Severity::Warning] {
            for finding in interleave_by_kind(self.findings_of(severity), |finding| finding.code.to_string())
            {
                selection.offer(severity, || annotation(finding));
            }
        }
        selection.finish()
    }

    /// The closing line, such as `3 cases: 1 error, 0 warnings`.
    fn totals(&self) -> String {
        let prefix = if self.complete { "" } else { "Interrupted after " };
        let cases = counted(self.cases, "case");
        let errors = counted(self.findings_of(Severity::Error).count(), "error");
        let warnings = counted(self.findings_of(Severity::Warning).count(), "warning");
        let caveat = if self.has_unchecked() { "; not everything was checked" } else { "" };
        format!("{prefix}{cases}: {errors}, {warnings}{caveat}")
    }
}

fn markdown_item(finding: &Finding) -> String {
    let location = markdown::text(&location(finding));
    let message = markdown::text(&escape(first_line(finding)));
    format!("**{}** {location}: {message}", finding.code)
}

/// A finding, with the strings that its JUnit test case borrows.
struct JunitFinding<'a> {
    finding: &'a Finding,
    name: String,
    code: String,
}

impl<'a> JunitFinding<'a> {
    fn new(finding: &'a Finding) -> Self {
        let code = finding.code.to_string();
        Self { finding, name: format!("{code} {}", location(finding)), code }
    }

    fn test_case(&self) -> TestCase<'_> {
        TestCase {
            name: self.name.as_str().into(),
            status: junit_status(self.finding),
            file: Some(&self.finding.file),
            millis: 0.0,
            kind: &self.code,
            message: first_line(self.finding).into(),
            details: message_with_fix(self.finding),
        }
    }
}

fn junit_status(finding: &Finding) -> Status {
    match finding.severity {
        Severity::Error => Status::Failure,
        Severity::Warning => Status::Passed,
    }
}

fn annotation(finding: &Finding) -> Annotation {
    Annotation {
        severity: Some(finding.severity),
        file: Some(finding.file.clone()),
        line: finding.line,
        title: finding.code.to_string(),
        message: message_with_fix(finding),
    }
}

fn first_line(finding: &Finding) -> &str {
    finding.message.lines().next().unwrap_or_default()
}

fn message_with_fix(finding: &Finding) -> String {
    format!("{}\nfix: {}", finding.message, finding.fix)
}
