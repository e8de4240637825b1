//! Explains one failure to a beginner: what the program was given, what it should have printed, and what it printed.
//!
//! A report's messages are written for the teacher. Their advice on checkers, flags and settings is left out here.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use crate::checkers::gentlebots::rule_text;
use crate::checkers::visible::escape;
use crate::model::{CaseResult, Evidence, Excerpt, Report, Verdict};
use crate::problems::picture::Picture;
use crate::problems::rush_hour::drawing;
use crate::report::render::diff;
use crate::report::render::side_by_side::{self, DiffLine, DiffRow};
use crate::units::counted;

pub(super) const EXPECTED: &str = "Expected output";
pub(super) const FOUND: &str = "Your output";
/// In plain text, outputs that need more columns than this are shown one after the other.
const MAX_TEXT_WIDTH: usize = 100;

/// A failed build or case, as a student sees it. Control characters in it are escaped.
pub(crate) struct Explanation {
    pub(crate) title: String,
    /// It is empty for a failure that is only named.
    pub(super) parts: Vec<Part>,
}

/// One paragraph, listing or table of an [`Explanation`].
pub(super) enum Part {
    /// A message of the judge, the compiler or the test framework.
    Message(String),
    /// A text under a heading, such as the input.
    Listing { heading: String, text: String },
    /// The expected output beside the student's.
    Comparison(Vec<DiffRow>),
    /// A sentence about the part before it.
    Remark(String),
}

impl Explanation {
    /// Names a visible case's failure, in a line such as `open/2: wrong answer`.
    pub(crate) fn title_only(result: &CaseResult) -> Self {
        Self {
            title: format!("{}: {}", escape(&*result.case), describe_verdict(result.verdict)),
            parts: Vec::new(),
        }
    }

    /// Explains a visible case's failure.
    pub(crate) fn of_case(report: &Report, result: &CaseResult) -> Self {
        let message = result.explanation();
        let is_unit_test = report.is_unit_test(result);
        let (mut lines, mut arguments) = (Vec::new(), None);
        for line in message.lines() {
            match line.strip_prefix(CaseResult::ARGUMENTS_LABEL) {
                // A unit test's message is the teacher's own, and may well give the student a hint. Ours name a flag.
                _ if is_unit_test && !(line.starts_with(CaseResult::HINT_LABEL) && line.contains(" --")) => {
                    lines.push(line)
                }
                Some(words) => arguments = Some(words),
                None if line.starts_with(CaseResult::HINT_LABEL) => {}
                None => lines.push(without_checker_advice(line)),
            }
        }
        let mut parts = vec![Part::Message(lines.join("\n"))];
        parts.extend(
            result.rule.as_deref().and_then(rule_text).map(|rule| Part::Remark(format!("Rule: {rule}"))),
        );
        parts.extend(arguments.map(|words| listing("Arguments", words)));
        if let Some(evidence) = &result.evidence {
            add_what_was_given(&mut parts, evidence);
            add_outputs(&mut parts, evidence);
            // This is set only for a student to whom a hidden suite is revealed.
            parts.extend((!evidence.withheld.is_empty()).then(|| Part::Message(evidence.withheld.clone())));
        }
        parts.retain(|part| !matches!(part, Part::Message(text) if text.is_empty()));
        Self { parts, ..Self::title_only(result) }
    }

    /// Gives the compiler's message for a `CE`.
    pub(super) fn of_build(title: String, report: &Report, result: &CaseResult) -> Self {
        let withheld = result.evidence.as_ref().map(|evidence| evidence.withheld.clone());
        let shown = || diff::body(report, &CaseResult { evidence: None, ..result.clone() });
        let log = withheld.filter(|log| !log.is_empty()).unwrap_or_else(shown);
        Self { title, parts: vec![Part::Message(log.trim_end().into())] }
    }

    /// Renders the title, and below it the indented parts.
    pub(crate) fn plain_text(&self) -> String {
        let mut text = self.title.clone();
        for line in self.details().lines() {
            text += format!("\n    {line}").trim_end_matches(' ');
        }
        text
    }

    /// Renders the parts as plain text.
    pub(super) fn details(&self) -> String {
        let mut text = String::new();
        for part in &self.parts {
            let _ = match part {
                Part::Message(message) if !text.is_empty() => writeln!(text, "\n{message}"),
                Part::Message(line) | Part::Remark(line) => writeln!(text, "{line}"),
                Part::Listing { heading, text: lines } => {
                    writeln!(text, "\n{heading}:\n  {}", lines.replace('\n', "\n  "))
                }
                Part::Comparison(rows) => write!(text, "\n{}", comparison_text(rows)),
            };
        }
        text
    }
}

/// Describes a verdict for a student, who may not know the codes.
pub(super) fn describe_verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Accepted => "passed",
        Verdict::WrongAnswer => "wrong answer",
        Verdict::TimeLimit => "too slow",
        Verdict::MemoryLimit => "too much memory",
        Verdict::OutputLimit => "too much output",
        Verdict::RuntimeError => "crashed",
        Verdict::CompileError => "not built",
        Verdict::Skipped => "not run",
        Verdict::JudgeError => "not judged",
    }
}

/// Removes the clause that names a checker which would accept the output. What it says about the difference stays.
fn without_checker_advice(line: &str) -> &str {
    let advice = line.strip_suffix("` checker would accept it").and_then(|start| start.rsplit_once("the `"));
    advice.map_or(line, |(start, _)| start.trim_end_matches(", so ").trim_end_matches("; "))
}

fn listing(heading: &str, text: &str) -> Part {
    if text.is_empty() {
        return Part::Message(format!("{heading}: empty"));
    }
    Part::Listing { heading: heading.into(), text: text.into() }
}

fn add_excerpt(parts: &mut Vec<Part>, heading: &str, excerpt: &Excerpt) {
    let lines = Vec::from_iter(excerpt.lines.iter().map(escape));
    parts.push(listing(heading, &lines.join("\n")));
    parts.extend(describe_extent(excerpt).map(|extent| Part::Remark(format!("Shown: {extent}."))));
}

/// Says which lines an excerpt has, if it does not have them all.
fn describe_extent(excerpt: &Excerpt) -> Option<String> {
    let last = excerpt.line_number(excerpt.lines.len()).saturating_sub(1);
    (excerpt.omitted_lines() > 0 && !excerpt.lines.is_empty())
        .then(|| format!("lines {} to {last} of {}", excerpt.first_line, excerpt.total_lines))
}

fn add_what_was_given(parts: &mut Vec<Part>, evidence: &Evidence) {
    if !evidence.command.is_empty() {
        parts.push(listing("Command", &evidence.command));
    }
    match &evidence.input {
        _ if !evidence.whole_input.is_empty() => parts.push(listing("Input", &evidence.whole_input)),
        Some(input) => add_excerpt(parts, "Input", input),
        None => {}
    }
    if let Some(Picture::Board(board)) = &evidence.picture {
        parts.push(listing("The board", drawing::text(board, false).trim_end()));
    }
    for file in &evidence.files {
        let heading = format!("The file {}", file.name);
        parts.push(match &file.text {
            Some(text) => listing(&heading, text),
            None => Part::Message(format!("{heading}: too long to show, or not text")),
        });
    }
    if evidence.other_files > 0 {
        parts.push(Part::Remark(format!("Not shown: {}.", counted(evidence.other_files, "more file"))));
    }
}

fn add_outputs(parts: &mut Vec<Part>, evidence: &Evidence) {
    let nothing = Excerpt::default();
    match (evidence.answer.as_ref().or(evidence.expected.as_ref()), &evidence.output) {
        (Some(answer), output) => {
            let output = output.as_ref().unwrap_or(&nothing);
            parts.push(Part::Comparison(side_by_side::rows(answer, output)));
            if output.total_lines == 0 {
                parts.push(Part::Remark("Your program printed nothing.".into()));
            }
            for (whose, excerpt) in [("the expected", answer), ("your", output)] {
                let extent = describe_extent(excerpt);
                parts
                    .extend(extent.map(|extent| Part::Remark(format!("Shown of {whose} output: {extent}."))));
            }
            if answer
                .lines
                .iter()
                .chain(&output.lines)
                .any(|line| line.starts_with('·') || line.ends_with('·'))
            {
                parts.push(Part::Remark("A · stands for a space at the start or the end of a line.".into()));
            }
        }
        (None, Some(output)) => add_excerpt(parts, FOUND, output),
        (None, None) => {}
    }
    if !evidence.dialogue.is_empty() {
        parts.push(listing("Dialogue (> from your program, < to it)", &evidence.dialogue.join("\n")));
    }
    if !evidence.stderr.is_empty() {
        parts.push(listing("Error messages from your program", evidence.stderr.trim_end()));
    }
}

/// Renders two columns of numbered lines, with `>` in front of each row that differs.
fn comparison_text(rows: &[DiffRow]) -> String {
    let lines = rows.iter().flat_map(|row| [&row.answer, &row.output]).flatten();
    let digits = lines.map(|line| line.number.to_string().len()).max().unwrap_or(1);
    let cell = |line: &Option<DiffLine>| {
        line.as_ref().map(|line| format!("{:>digits$} | {}", line.number, line.text())).unwrap_or_default()
    };
    let mut table = vec![[" ".to_string(), EXPECTED.into(), FOUND.into()]];
    table.extend(
        rows.iter()
            .map(|row| [if row.differs { ">" } else { " " }.into(), cell(&row.answer), cell(&row.output)]),
    );

    let [left, right] = [1, 2].map(|side| table.iter().map(|row| row[side].width()).max().unwrap_or(0));
    let mut text = String::new();
    if left + right <= MAX_TEXT_WIDTH {
        for [mark, answer, output] in &table {
            let _ = writeln!(text, "{mark} {answer}{}    {output}", " ".repeat(left - answer.width()));
        }
        return text;
    }
    for side in [1, 2] {
        for row in table.iter().filter(|row| !row[side].is_empty()) {
            let _ = writeln!(text, "{} {}", row[0], row[side]);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_on_checkers_is_cut_off_and_the_difference_is_kept() {
        for (clause, kept) in [
            ("; the `float:1e-6` checker would accept it", ""),
            (
                "; only letter case differs, so the `icpc-default` checker would accept it",
                "; only letter case differs",
            ),
        ] {
            let start = "expected `the `, found `a; `";
            assert_eq!(without_checker_advice(&format!("{start}{clause}")), format!("{start}{kept}"));
        }
    }

    #[test]
    fn outputs_that_are_too_wide_are_shown_one_after_the_other() {
        let text = |expected: &str| {
            let excerpt = |line: &str| Excerpt { first_line: 1, lines: vec![line.into()], total_lines: 1 };
            comparison_text(&side_by_side::rows(&excerpt(expected), &excerpt("7")))
        };
        assert_eq!(text("-7"), "  Expected output    Your output\n> 1 | -7             1 | 7\n");
        let long = "x".repeat(MAX_TEXT_WIDTH);
        assert_eq!(text(&long), format!("  Expected output\n> 1 | {long}\n  Your output\n> 1 | 7\n"));
    }
}
