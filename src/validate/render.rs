//! Shows findings in the terminal, JUnit, Markdown and GitHub annotations.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::Validation;
use crate::checkers::visible::{escape, escape_block};
use crate::model::{Finding, Severity};
use crate::report::render::github::{Annotation, Selection};
use crate::report::render::junit::{self, Status, TestCase};
use crate::report::render::markdown;
use crate::report::render::terminal::{BAD, GOOD, ODD, STRONG};
use crate::report::render::varied;
use crate::units::counted;

const LONGEST_MESSAGE: usize = 8192;

impl Validation {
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
            text += &terminal_entry(finding);
        }
        let style = if self.count(Severity::Error) == 0 && self.complete { GOOD } else { BAD };
        let _ = writeln!(text, "{style}{}{style:#}", self.totals());
        text
    }

    pub(crate) fn markdown(&self) -> String {
        let errors = self.markdown_list("Errors", Severity::Error);
        let warnings = self.markdown_list("Warnings", Severity::Warning);
        format!("## casejudge validate\n\n{}\n\n{errors}{warnings}", self.totals())
    }

    fn markdown_list(&self, heading: &str, severity: Severity) -> String {
        let findings: Vec<_> = self.findings_of(severity).collect();
        markdown::list(heading, findings.into_iter().map(markdown_item))
    }

    /// A test for each finding, which fails if it is an error, and one that stands for the pass as a whole.
    pub(crate) fn write_junit(&self, output: impl Write) -> io::Result<()> {
        let whole = TestCase {
            name: "all cases were checked".into(),
            status: if self.complete && self.unchecked == 0 { Status::Passed } else { Status::Error },
            kind: if self.complete { "unchecked" } else { "interrupted" },
            message: self.totals(),
            ..TestCase::default()
        };
        let counts = self.findings.iter().map(junit_status).chain([whole.status]).collect();
        let named: Vec<_> = self.findings.iter().map(NamedFinding::new).collect();
        let mut writer = junit::Writer::start(output, counts)?;
        writer.suite("validate", counts, named.iter().map(NamedFinding::test_case).chain([whole]))?;
        writer.finish()
    }

    pub(crate) fn annotations(&self) -> Vec<Annotation> {
        let mut selection = Selection::default();
        for severity in [Severity::Error, Severity::Warning] {
            for finding in varied(self.findings_of(severity), |finding| finding.code.to_string()) {
                selection.offer(severity, || annotation(finding));
            }
        }
        selection.finish()
    }

    fn findings_of(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.severity == severity)
    }

    fn totals(&self) -> String {
        let prefix = if self.complete { "" } else { "Interrupted after " };
        let cases = counted(self.cases, "case");
        let errors = counted(self.count(Severity::Error), "error");
        let warnings = counted(self.count(Severity::Warning), "warning");
        let caveat = if self.unchecked > 0 { "; not everything was checked" } else { "" };
        format!("{prefix}{cases}: {errors}, {warnings}{caveat}")
    }
}

pub(crate) fn terminal_entry(finding: &Finding) -> String {
    let code = finding.code;
    let label = match finding.severity {
        Severity::Error => format!("{BAD}error[{code}]{BAD:#}"),
        Severity::Warning => format!("{ODD}warning[{code}]{ODD:#}"),
    };
    let message = escape_block(finding.message.as_bytes(), LONGEST_MESSAGE).replace('\n', "\n  | ");
    format!("{label} {}: {message}\n  fix: {}\n", place(finding), finding.fix)
}

fn markdown_item(finding: &Finding) -> String {
    let place = markdown::text(&place(finding));
    let message = markdown::text(&escape(first_line(finding)));
    format!("**{}** {place}: {message}", finding.code)
}

/// Owns the text that a finding's test borrows.
struct NamedFinding<'a> {
    finding: &'a Finding,
    name: String,
    code: String,
}

impl<'a> NamedFinding<'a> {
    fn new(finding: &'a Finding) -> Self {
        let code = finding.code.to_string();
        Self { finding, name: format!("{code} {}", place(finding)), code }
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

fn place(finding: &Finding) -> String {
    let file = escape(&finding.file);
    match finding.line {
        Some(line) => format!("{file}:{line}"),
        None => file.into(),
    }
}

fn first_line(finding: &Finding) -> &str {
    finding.message.lines().next().unwrap_or_default()
}

fn message_with_fix(finding: &Finding) -> String {
    format!("{}\nfix: {}", finding.message, finding.fix)
}
