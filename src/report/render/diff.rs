//! The `.diff` file of one failure: its name, and its text. The terminal, Markdown and JUnit show the same
//! text.

use std::fmt::Write;
use std::time::{Duration, Instant};

use similar::{ChangeTag, TextDiff};

use crate::checkers::gentlebots::rule_text;
use crate::checkers::visible::{escape, escape_block};
use crate::model::{CaseResult, Evidence, Excerpt, Report, Verdict};
use crate::problems::picture::Picture;
use crate::problems::rush_hour::drawing;
use crate::units::counted;

/// A compiler's message or a drawing is cut off after this many bytes.
const MAX_BLOCK_BYTES: usize = 16 << 10;
/// The characters that CI artifact stores and Windows do not allow in a file name.
const FORBIDDEN_CHARACTERS: &str = "\\:*?\"<>|/";
const MAX_NAME_BYTES: usize = 200;
/// How many characters of an unsafe name are kept in the name that replaces it.
const READABLE_PREFIX_CHARS: usize = 40;

/// Returns the path of a failure's diff within the report folder. Different cases get different paths, and
/// all of them are inside `diffs/`.
pub(crate) fn file_name(result: &CaseResult, several_solutions: bool) -> String {
    let mut parts = Vec::new();
    if several_solutions {
        parts.push(solution_folder(&result.solution));
    }
    parts.extend(result.case.split('/').map(safe_name));
    format!("diffs/{}.diff", parts.join("/"))
}

/// Returns a safe folder name for a solution.
pub(crate) fn solution_folder(solution: &str) -> String {
    safe_name(&solution.replace('/', " - "))
}

/// Returns `name` if it is safe as a file name, and otherwise its start followed by a hash of all of it.
fn safe_name(name: &str) -> String {
    let is_safe = name.chars().all(is_plain)
        && (1..=MAX_NAME_BYTES).contains(&name.len())
        && !name.starts_with('.')
        && !name.ends_with(".diff");
    if is_safe {
        return name.into();
    }
    let replace_unsafe = |character| if is_plain(character) && character != '.' { character } else { '_' };
    let readable: String = name.chars().take(READABLE_PREFIX_CHARS).map(replace_unsafe).collect();
    let hash = xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32;
    format!("{readable}-{hash:08x}")
}

fn is_plain(character: char) -> bool {
    !character.is_control() && !FORBIDDEN_CHARACTERS.contains(character)
}

/// Finds the compiler's message for each `CE` result of a run.
///
/// Results come solution by solution, so each search starts at the solution that the last one found.
#[derive(Default)]
pub(crate) struct BuildLogs {
    last_found: usize,
}

impl BuildLogs {
    fn find<'a>(&mut self, report: &'a Report, result: &CaseResult) -> Option<&'a str> {
        if result.verdict != Verdict::CompileError || report.stores_build_logs_once() {
            return None;
        }
        let solutions = &report.solutions;
        let start = self.last_found.min(solutions.len());
        let mut order = (start..solutions.len()).chain(0..start);
        self.last_found = order.find(|index| solutions[*index].name == result.solution)?;
        solutions[self.last_found].build_log.as_deref()
    }

    /// Renders a whole `.diff` file. It holds no timings, so the same failure gives the same file on any
    /// machine.
    pub(crate) fn text(&mut self, report: &Report, result: &CaseResult) -> String {
        let case = escape(&*result.case);
        let solution = escape(&*result.solution);
        let body = explain(result, self.find(report, result));
        format!("case:     {case}\nsolution: {solution}\nverdict:  {}\n\n{body}", result.verdict)
    }
}

/// Renders a single `.diff` file.
#[cfg(any(test, fuzzing))]
pub(crate) fn text(report: &Report, result: &CaseResult) -> String {
    BuildLogs::default().text(report, result)
}

/// Renders a failure's explanation and evidence, without the header that names the case.
pub(crate) fn body(report: &Report, result: &CaseResult) -> String {
    explain(result, BuildLogs::default().find(report, result))
}

fn explain(result: &CaseResult, build_log: Option<&str>) -> String {
    let mut text = match build_log {
        Some(log) => escape_block(log.as_bytes(), MAX_BLOCK_BYTES),
        None => result.explanation(),
    };
    text.push('\n');
    if let Some(rule) = result.rule.as_deref().and_then(rule_text) {
        let _ = writeln!(text, "Rule: {rule}");
    }
    if let Some(evidence) = &result.evidence {
        write_evidence(&mut text, result, evidence);
    }
    text
}

/// The line of the output that the checker rejected.
#[derive(Clone, Copy)]
struct RejectedLine {
    number: u64,
    /// For GentleBots, which of the two robots' positions to underline on the line.
    robots: [bool; 2],
}

/// Appends each piece of evidence that the result has: a diff or a listing, the dialogue, standard error, and
/// the input or a drawing of it.
fn write_evidence(text: &mut String, result: &CaseResult, evidence: &Evidence) {
    if let Some(expected) = &evidence.expected {
        write_listing(text, "Expected", expected, None);
    }
    match (&evidence.answer, &evidence.output) {
        (Some(answer), Some(output)) => write_diff(text, answer, output),
        (None, Some(output)) => write_listing(text, "Output", output, rejected_line(result, evidence)),
        (_, None) => {}
    }
    if !evidence.dialogue.is_empty() {
        let lines = evidence.dialogue.iter().map(String::as_str);
        write_block(text, "Dialogue (> from the solution, < to it)", lines);
    }
    if !evidence.stderr.is_empty() {
        write_block(text, "Standard error", evidence.stderr.lines());
    }
    if !evidence.withheld.is_empty() {
        write_block(text, "With the overlay's text, for the teacher", evidence.withheld.lines());
    }
    if let Some(Picture::Board(board)) = &evidence.picture {
        let mut drawing = drawing::text(board, false);
        if board.solution.is_some() {
            drawing.extend(drawing::explain_minus_one(board));
        }
        let _ = writeln!(text, "\n{}", escape_block(drawing.as_bytes(), MAX_BLOCK_BYTES));
    } else if let Some(input) = &evidence.input {
        write_listing(text, "Input", input, None);
    }
}

fn rejected_line(result: &CaseResult, evidence: &Evidence) -> Option<RejectedLine> {
    let robots = match &evidence.picture {
        Some(Picture::Paths(paths)) => paths.at_fault,
        _ => [false; 2],
    };
    Some(RejectedLine { number: result.line?.get(), robots })
}

/// Diffs two excerpts by line. Excerpts are short, so the deadline is only a safeguard.
pub(crate) fn compare<'a>(answer: &'a Excerpt, output: &'a Excerpt) -> TextDiff<'a, 'a, str> {
    let deadline = Instant::now() + Duration::from_secs(1);
    TextDiff::configure().deadline(deadline).diff_slices(&lines(answer), &lines(output))
}

fn lines(excerpt: &Excerpt) -> Vec<&str> {
    excerpt.lines.iter().map(String::as_str).collect()
}

fn write_diff(text: &mut String, answer: &Excerpt, output: &Excerpt) {
    let range = |excerpt: &Excerpt| format!("{},{}", excerpt.first_line, excerpt.lines.len());
    let _ = writeln!(text, "\n--- expected\n+++ found\n@@ -{} +{} @@", range(answer), range(output));
    for change in compare(answer, output).iter_all_changes() {
        let sign = match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
        };
        let _ = writeln!(text, "{sign}{}", escape(change.value()));
    }
    if answer.omitted_lines() > 0 || output.omitted_lines() > 0 {
        let of_answer = left_out(answer);
        let of_output = left_out(output);
        let _ = writeln!(text, "… left out: {of_answer} of the answer and {of_output} of the output");
    }
}

fn left_out(excerpt: &Excerpt) -> String {
    counted(excerpt.omitted_lines() as usize, "line")
}

/// Appends an excerpt with line numbers, and marks the rejected line with `>`.
fn write_listing(text: &mut String, heading: &str, excerpt: &Excerpt, rejected: Option<RejectedLine>) {
    let _ = writeln!(text, "\n{heading}:{}", if excerpt.total_lines == 0 { " empty" } else { "" });
    for (index, line) in excerpt.lines.iter().enumerate() {
        let number = excerpt.line_number(index);
        let line = escape(line);
        let rejected = rejected.filter(|rejected| rejected.number == number);
        let pointer = if rejected.is_some() { '>' } else { ' ' };
        let _ = writeln!(text, "{pointer}{number:>5} | {line}");
        if let Some(RejectedLine { robots, .. }) = rejected
            && robots.contains(&true)
        {
            let _ = writeln!(text, "       | {}", underline(&line, robots));
        }
    }
    if excerpt.omitted_lines() > 0 {
        let _ = writeln!(text, "… left out: {}", left_out(excerpt));
    }
}

/// Returns the `^` marks to print under a line of a GentleBots plan, which has each robot's position in
/// parentheses.
fn underline(line: &str, robots: [bool; 2]) -> String {
    let mut at_fault = robots.into_iter();
    let mut is_marking = false;
    let mut marks = String::new();
    for character in line.chars() {
        if character == '(' {
            is_marking = at_fault.next().unwrap_or(false);
        }
        marks.push(if is_marking { '^' } else { ' ' });
        if character == ')' {
            is_marking = false;
        }
    }
    let who = match robots {
        [true, true] => "both robots",
        [true, false] => "robot 1",
        _ => "robot 2",
    };
    format!("{} {who}", marks.trim_end())
}

fn write_block<'a>(text: &mut String, heading: &str, lines: impl Iterator<Item = &'a str>) {
    let _ = writeln!(text, "\n{heading}:");
    for line in lines {
        let _ = writeln!(text, "       | {}", escape(line));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{report, result};

    #[test]
    fn plain_names_are_kept() {
        let result = result("wrong/a.py", "secret/1", Verdict::WrongAnswer);
        assert_eq!(file_name(&result, false), "diffs/secret/1.diff");
        assert_eq!(file_name(&result, true), "diffs/wrong - a.py/secret/1.diff");
    }

    #[test]
    fn unsafe_names_are_replaced_and_stay_distinct() {
        for (name, start) in [("..", "__-"), ("", "-"), ("a:b", "a_b-"), ("x.diff", "x_diff-")] {
            assert_eq!(safe_name(name).strip_prefix(start).map(str::len), Some(8), "{name}");
        }
        assert_ne!(safe_name("a:b"), safe_name("a?b"));
        assert_eq!(safe_name(&"x".repeat(201)).len(), READABLE_PREFIX_CHARS + 9);
    }

    #[test]
    fn a_compile_error_shows_its_own_solutions_log_in_any_order() {
        let mut report = report(["a", "b"].map(|name| result(name, "1", Verdict::CompileError)).into());
        for solution in &mut report.solutions {
            solution.build_log = Some(format!("log of {}", solution.name));
        }
        let mut logs = BuildLogs::default();
        assert_eq!(logs.find(&report, &report.results[1]), Some("log of b"));
        assert_eq!(logs.find(&report, &report.results[0]), Some("log of a"));
        assert_eq!(logs.find(&report, &result("a", "1", Verdict::WrongAnswer)), None);
        assert_eq!(text(&report, &report.results[1]), "case:     1\nsolution: b\nverdict:  CE\n\nlog of b\n");
    }

    #[test]
    fn a_diff_says_where_it_starts_and_what_it_leaves_out() {
        let excerpt =
            |last: &str| Excerpt { first_line: 4, lines: vec!["same".into(), last.into()], total_lines: 5 };
        let mut text = String::new();
        write_diff(&mut text, &excerpt("1"), &excerpt("2"));
        assert_eq!(
            text,
            "\n--- expected\n+++ found\n@@ -4,2 +4,2 @@\n same\n-1\n+2\n\
             … left out: 3 lines of the answer and 3 lines of the output\n"
        );
    }

    #[test]
    fn only_the_robots_at_fault_are_underlined() {
        let line = "(0 0) (1 1) (2)";
        assert_eq!(underline(line, [true, false]), "^^^^^ robot 1");
        assert_eq!(underline(line, [false, true]), "      ^^^^^ robot 2");
        assert_eq!(underline(line, [true, true]), "^^^^^ ^^^^^ both robots");
    }
}
