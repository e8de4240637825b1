//! The text of one failure: a `.diff` file, which the terminal and JUnit show too.

use std::fmt::Write;
use std::time::{Duration, Instant};

use similar::{ChangeTag, TextDiff};

use super::super::{CaseResult, Evidence, Excerpt, Report, Verdict};
use crate::checkers::gentlebots::rule_text;
use crate::checkers::visible::{self, escape};
use crate::problems::picture::Picture;
use crate::problems::rush_hour::drawing;
use crate::units::{Bytes, counted, show_millis};

/// The path of a failure's diff within the report folder. Different cases get different paths, all inside `diffs/`.
pub(crate) fn file_name(result: &CaseResult, several_solutions: bool) -> String {
    // What artifact stores and Windows refuse in a name.
    let is_plain = |character: char| !character.is_control() && !"\\:*?\"<>|/".contains(character);
    let safe = |part: &str| {
        if part.chars().all(is_plain)
            && (1..=200).contains(&part.len())
            && !part.starts_with('.')
            && !part.ends_with(".diff")
        {
            return part.to_string();
        }
        let readable: String =
            part.chars().take(40).map(|own| if is_plain(own) && own != '.' { own } else { '_' }).collect();
        format!("{readable}-{:08x}", xxhash_rust::xxh3::xxh3_64(part.as_bytes()) as u32)
    };
    let solution = several_solutions.then(|| safe(&result.solution.replace('/', " - ")));
    let parts: Vec<String> = solution.into_iter().chain(result.case.split('/').map(safe)).collect();
    format!("diffs/{}.diff", parts.join("/"))
}

/// It holds no timings, so the same failure gives the same file on any machine.
pub(crate) fn text(report: &Report, result: &CaseResult) -> String {
    let (case, solution) = (escape(&*result.case), escape(&*result.solution));
    format!(
        "case:     {case}\nsolution: {solution}\nverdict:  {}\n\n{}",
        result.verdict,
        body(report, result)
    )
}

/// The explanation and the evidence.
pub(crate) fn body(report: &Report, result: &CaseResult) -> String {
    let solution = report
        .solutions
        .iter()
        .find(|solution| result.verdict == Verdict::CompileError && solution.name == result.solution);
    let mut text = match solution.and_then(|solution| solution.build_log.as_ref()) {
        Some(log) => visible::escape_block(log.as_bytes(), 16 << 10),
        None => result.explanation(),
    } + "\n";
    if let Some(rule) = result.rule.as_deref().and_then(rule_text) {
        let _ = writeln!(text, "Rule: {rule}");
    }
    if let Some(evidence) = &result.evidence {
        write_evidence(&mut text, result, evidence);
    }
    text
}

/// Time and memory, for a heading.
pub(super) fn usage(result: &CaseResult) -> String {
    let time = result.cpu_ms.map(|time| show_millis(time.into()));
    let memory = result.peak_kib.map(|peak| Bytes::kib(peak.into()).to_string());
    time.into_iter().chain(memory).collect::<Vec<_>>().join(", ")
}

fn write_evidence(text: &mut String, result: &CaseResult, evidence: &Evidence) {
    match (&evidence.answer, &evidence.output) {
        (Some(answer), Some(output)) => write_diff(text, answer, output),
        (_, Some(output)) => {
            let robots =
                if let Some(Picture::Paths(paths)) = &evidence.picture { paths.at_fault } else { [false; 2] };
            write_listing(text, "Output", output, result.line.map(|line| (line.get(), robots)));
        }
        _ => {}
    }
    if !evidence.dialogue.is_empty() {
        write_block(
            text,
            "Dialogue (> from the solution, < to it)",
            evidence.dialogue.iter().map(String::as_str),
        );
    }
    if !evidence.stderr.is_empty() {
        write_block(text, "Standard error", evidence.stderr.lines());
    }
    match (&evidence.picture, &evidence.input) {
        (Some(Picture::Board(board)), _) => {
            *text += &format!("\n{}", visible::escape_block(drawing::text(board, false).as_bytes(), 16 << 10))
        }
        (_, Some(input)) => return write_listing(text, "Input", input, None),
        _ => return,
    }
    text.push('\n');
}

/// The lines that differ between two excerpts. They are short, so the deadline is a backstop.
pub(in super::super) fn compare<'a>(answer: &[&'a str], output: &[&'a str]) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().deadline(Instant::now() + Duration::from_secs(1)).diff_slices(answer, output)
}

pub(in super::super) fn lines(excerpt: &Excerpt) -> Vec<&str> {
    excerpt.lines.iter().map(String::as_str).collect()
}

fn write_diff(text: &mut String, answer: &Excerpt, output: &Excerpt) {
    let range = |excerpt: &Excerpt| format!("{},{}", excerpt.first_line, excerpt.lines.len());
    let _ = writeln!(text, "\n--- expected\n+++ found\n@@ -{} +{} @@", range(answer), range(output));
    for change in compare(&lines(answer), &lines(output)).iter_all_changes() {
        let sign = match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
        };
        let _ = writeln!(text, "{sign}{}", escape(change.value()));
    }
    if answer.left_out() + output.left_out() > 0 {
        let _ = writeln!(
            text,
            "… left out: {} of the answer and {} of the output",
            left_out(answer),
            left_out(output)
        );
    }
}

fn left_out(excerpt: &Excerpt) -> String {
    counted(excerpt.left_out() as usize, "line")
}

/// `fault` is a line to point at, and the robots to underline on it.
fn write_listing(text: &mut String, heading: &str, excerpt: &Excerpt, fault: Option<(u64, [bool; 2])>) {
    let _ = writeln!(text, "\n{heading}:{}", if excerpt.total_lines == 0 { " empty" } else { "" });
    for (index, line) in excerpt.lines.iter().enumerate() {
        let (number, line) = (excerpt.number(index), escape(line));
        let robots = fault.filter(|(faulty, _)| *faulty == number).map(|(_, robots)| robots);
        let _ = writeln!(text, "{}{number:>5} | {line}", if robots.is_some() { '>' } else { ' ' });
        if let Some(robots) = robots.filter(|robots| robots.contains(&true)) {
            let _ = writeln!(text, "       | {}", underline(&line, robots));
        }
    }
    if excerpt.left_out() > 0 {
        let _ = writeln!(text, "… left out: {}", left_out(excerpt));
    }
}

fn underline(line: &str, robots: [bool; 2]) -> String {
    let (mut opened, mut inside) = (0usize, false);
    let mark = |character: char| {
        (opened, inside) = if character == '(' { (opened + 1, true) } else { (opened, inside) };
        let is_marked = inside && robots.get(opened - 1) == Some(&true);
        inside &= character != ')';
        if is_marked { '^' } else { ' ' }
    };
    let who = match robots {
        [true, true] => "both robots",
        [true, false] => "robot 1",
        _ => "robot 2",
    };
    format!("{} {who}", line.chars().map(mark).collect::<String>().trim_end())
}

fn write_block<'a>(text: &mut String, heading: &str, lines: impl Iterator<Item = &'a str>) {
    let _ = writeln!(text, "\n{heading}:");
    for line in lines {
        let _ = writeln!(text, "       | {}", escape(line));
    }
}
