//! Shows findings in the terminal, JUnit, Markdown and GitHub annotations.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::Validation;
use crate::checkers::visible::{escape, escape_block};
use crate::findings::{Finding, Severity};
use crate::report::render::github::{Annotation, MOST_ANNOTATIONS};
use crate::report::render::junit::{self, Status, TestCase};
use crate::report::render::markdown;
use crate::report::render::terminal::{BAD, GOOD, ODD, STRONG};
use crate::units::counted;

fn place(finding: &Finding) -> String {
    format!("{}{}", escape(&finding.file), finding.line.map(|line| format!(":{line}")).unwrap_or_default())
}

fn first_line(finding: &Finding) -> &str {
    finding.message.lines().next().unwrap_or_default()
}

impl Validation {
    fn totals(&self) -> String {
        let (errors, warnings) = (
            counted(self.count(Severity::Error), "error"),
            counted(self.count(Severity::Warning), "warning"),
        );
        format!(
            "{}{}: {errors}, {warnings}",
            if self.complete { "" } else { "Interrupted after " },
            counted(self.cases, "case")
        )
    }

    pub(crate) fn terminal(&self) -> String {
        let mut text: String = self.coverage.iter().map(|coverage| coverage.text() + "\n").collect();
        for (label, lines) in [("note:", &self.notes), ("fixed", &self.fixed), ("wrote", &self.written)] {
            lines.iter().for_each(|line| _ = writeln!(text, "{STRONG}{label}{STRONG:#} {}", escape(line)));
        }
        for finding in &self.findings {
            let (style, label) =
                if finding.severity == Severity::Error { (BAD, "error") } else { (ODD, "warning") };
            let message = escape_block(finding.message.as_bytes(), 8192).replace('\n', "\n  | ");
            let _ = writeln!(
                text,
                "{style}{label}[{}]{style:#} {}: {message}\n  fix: {}",
                finding.code,
                place(finding),
                finding.fix
            );
        }
        let style = if self.count(Severity::Error) == 0 && self.complete { GOOD } else { BAD };
        format!("{text}{style}{}{style:#}\n", self.totals())
    }

    pub(crate) fn markdown(&self) -> String {
        let item = |finding: &Finding| {
            format!(
                "**{}** {}: {}",
                finding.code,
                markdown::text(&place(finding)),
                markdown::text(&escape(first_line(finding)))
            )
        };
        let list = |heading: &str, severity: Severity| {
            let findings: Vec<_> =
                self.findings.iter().filter(|finding| finding.severity == severity).collect();
            markdown::list(heading, findings.into_iter().map(item))
        };
        format!(
            "## casejudge validate\n\n{}\n\n{}{}",
            self.totals(),
            list("Errors", Severity::Error),
            list("Warnings", Severity::Warning)
        )
    }

    /// A test for each finding, which fails if it is an error, and one that stands for the pass as a whole.
    pub(crate) fn write_junit(&self, output: impl Write) -> io::Result<()> {
        let status = |finding: &Finding| {
            if finding.severity == Severity::Error { Status::Failure } else { Status::Passed }
        };
        let statuses = self.findings.iter().map(status).chain([if self.complete {
            Status::Passed
        } else {
            Status::Error
        }]);
        let labels: Vec<_> = self
            .findings
            .iter()
            .map(|finding| (format!("{} {}", finding.code, place(finding)), finding.code.to_string()))
            .collect();
        let cases = self.findings.iter().zip(&labels).map(|(finding, (name, code))| TestCase {
            name,
            file: Some(&finding.file),
            millis: 0.0,
            kind: code,
            message: first_line(finding).into(),
            details: format!("{}\nfix: {}", finding.message, finding.fix),
        });
        let whole = TestCase {
            name: "all cases were checked",
            kind: "interrupted",
            message: self.totals(),
            ..TestCase::default()
        };
        let mut writer = junit::Writer::start(output, statuses.clone())?;
        writer.suite("validate", statuses, cases.chain([whole]))?;
        writer.finish()
    }

    pub(crate) fn annotations(&self) -> Vec<Annotation> {
        let (errors, warnings): (Vec<_>, Vec<_>) =
            self.findings.iter().partition(|finding| finding.severity == Severity::Error);
        let annotation = |finding: &Finding| Annotation {
            is_error: finding.severity == Severity::Error,
            file: Some(finding.file.clone()),
            line: finding.line,
            title: finding.code.to_string(),
            message: format!("{}\nfix: {}", finding.message, finding.fix),
        };
        errors.into_iter().chain(warnings).take(MOST_ANNOTATIONS).map(annotation).collect()
    }
}
