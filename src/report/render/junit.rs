//! `junit.xml`, streamed, since a tree of a million test cases would not fit the memory budget.

use std::io::{self, Write};

use super::super::{CaseResult, Report, Verdict};
use super::{brief, diff};
use crate::checkers::visible;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Passed,
    Failure,
    Error,
    Skipped,
}

#[derive(Default)]
pub(crate) struct TestCase<'a> {
    pub(crate) name: &'a str,
    pub(crate) file: Option<&'a str>,
    pub(crate) millis: f32,
    /// The verdict or finding code.
    pub(crate) kind: &'a str,
    pub(crate) message: String,
    pub(crate) details: String,
}

/// Escapes one line. Making it visible first removes everything that XML cannot hold.
fn xml(line: &str) -> std::borrow::Cow<'_, str> {
    quick_xml::escape::escape(visible::escape(line))
}

pub(crate) struct Writer<W>(W);

impl<W: Write> Writer<W> {
    pub(crate) fn start(mut output: W, statuses: impl Iterator<Item = Status>) -> io::Result<Self> {
        writeln!(
            output,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"casejudge\" {}>",
            counts(statuses)
        )?;
        Ok(Self(output))
    }

    pub(crate) fn suite<'a>(
        &mut self,
        name: &str,
        statuses: impl Iterator<Item = Status> + Clone,
        cases: impl Iterator<Item = TestCase<'a>>,
    ) -> io::Result<()> {
        let class = xml(name);
        writeln!(self.0, "<testsuite name=\"{class}\" {}>", counts(statuses.clone()))?;
        statuses.zip(cases).try_for_each(|(status, case)| self.case(&class, status, &case))?;
        writeln!(self.0, "</testsuite>")
    }

    fn case(&mut self, class: &str, status: Status, case: &TestCase) -> io::Result<()> {
        let millis = case.millis.round() as u64;
        let (mut whole, mut thousandths) = (itoa::Buffer::new(), itoa::Buffer::new());
        let time = [whole.format(millis / 1000), ".", &thousandths.format(1000 + millis % 1000)[1..]];
        let start = [
            "<testcase name=\"",
            &xml(case.name),
            "\" classname=\"",
            class,
            "\" time=\"",
            time[0],
            time[1],
            time[2],
            "\"",
        ];
        start.iter().try_for_each(|piece| self.0.write_all(piece.as_bytes()))?;
        case.file.iter().try_for_each(|file| write!(self.0, " file=\"{}\"", xml(file)))?;
        if status == Status::Passed && case.details.is_empty() {
            return self.0.write_all(b"/>\n");
        }
        let (kind, message) = (xml(case.kind), xml(&case.message));
        let details = case.details.lines().map(xml).collect::<Vec<_>>().join("\n");
        match status {
            Status::Passed => write!(self.0, "><system-out>{details}</system-out>"),
            Status::Skipped => write!(self.0, "><skipped message=\"{message}\"/>"),
            Status::Failure => {
                write!(self.0, "><failure type=\"{kind}\" message=\"{message}\">{details}</failure>")
            }
            Status::Error => {
                write!(self.0, "><error type=\"{kind}\" message=\"{message}\">{details}</error>")
            }
        }?;
        writeln!(self.0, "</testcase>")
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        writeln!(self.0, "</testsuites>")
    }
}

fn counts(statuses: impl Iterator<Item = Status>) -> String {
    let mut counts = [0usize; 4];
    statuses.for_each(|status| counts[status as usize] += 1);
    let [_, failures, errors, skipped] = counts;
    format!(
        "tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"",
        counts.iter().sum::<usize>()
    )
}

fn status(result: &CaseResult) -> Status {
    match result.verdict {
        Verdict::Skipped => Status::Skipped,
        Verdict::JudgeError => Status::Error,
        _ if result.is_surprise() => Status::Failure,
        _ => Status::Passed,
    }
}

/// A suite for each solution, and one for what belongs to no case.
pub(in super::super) fn write_report(report: &Report, output: impl Write) -> io::Result<()> {
    let mut general: Vec<(Status, &str, String)> =
        report.errors.iter().map(|error| (Status::Error, "set-up", error.clone())).collect();
    general
        .extend((!report.complete).then(|| (Status::Error, "interrupted", "the run was interrupted".into())));
    let unmet = report.grades.iter().filter(|grade| !grade.unmet.is_empty());
    general.extend(unmet.map(|grade| (Status::Failure, &*grade.solution, grade.unmet.join("; "))));
    let general_statuses = general.iter().map(|(status, ..)| *status);
    let mut writer =
        Writer::start(output, report.results.iter().map(status).chain(general_statuses.clone()))?;
    for results in report.by_solution() {
        writer.suite(
            &results[0].solution,
            results.iter().map(status),
            results.iter().map(|result| test_case(report, result)),
        )?;
    }
    if !general.is_empty() {
        let cases = general.iter().map(|(_, name, message)| TestCase {
            name,
            kind: "unexpected",
            message: message.clone(),
            ..Default::default()
        });
        writer.suite("casejudge", general_statuses, cases)?;
    }
    writer.finish()
}

fn test_case<'a>(report: &Report, result: &'a CaseResult) -> TestCase<'a> {
    let verdict = result.verdict;
    let (message, details) = match verdict {
        Verdict::Accepted => Default::default(),
        _ if result.expected => (String::new(), format!("{verdict}, as expected: {}", brief(result))),
        // A compiler's whole message is not repeated for every case.
        Verdict::CompileError => (format!("{verdict}: {}", brief(result)), result.explanation()),
        _ => (format!("{verdict}: {}", brief(result)), diff::body(report, result)),
    };
    let millis = result.wall_ms.unwrap_or(0.0);
    TestCase {
        name: &result.case,
        file: result.file.as_deref(),
        millis,
        kind: verdict.code(),
        message,
        details,
    }
}
