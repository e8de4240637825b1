//! What a student is told. It is made from that student's results alone, and names no hidden case.

use super::work::{Section, Work};
use crate::checkers::visible::{escape, escape_block};
use crate::model::{CaseResult, Report, Verdict};
use crate::report::render::diff;
use crate::units::{counted, two_decimals};

/// Further failures are only named.
const MOST_EXPLAINED: usize = 20;
const MOST_NAMED: usize = 200;
const LONGEST_FAULT: usize = 4096;

/// All text is escaped for a terminal.
pub(super) struct Letter {
    pub(super) name: String,
    pub(super) headline: String,
    pub(super) notices: Vec<String>,
    /// The name, the cases passed and the points of each part.
    pub(super) parts: Vec<[String; 3]>,
    pub(super) topics: Vec<Topic>,
    /// What became of the failures that no topic is about.
    pub(super) closing: Vec<String>,
}

pub(super) struct Topic {
    pub(super) title: String,
    /// Empty if there is nothing to add.
    pub(super) body: String,
}

/// Sections, taken together.
struct Part {
    name: String,
    passed: usize,
    cases: usize,
    score: f64,
    max_score: Option<f64>,
}

impl Letter {
    pub(super) fn to(work: Work, report: &Report) -> Self {
        let Work { solution, grade, results } = work;
        let headline = match grade.score {
            Some(score) => format!("Score: {}", points(score, grade.max_score)),
            None => "No score yet: your work could not be judged in full. Please ask your teacher.".into(),
        };
        let failures = results.iter().filter(|result| Verdict::RUN_FAILURES.contains(&result.verdict));
        let (hidden, shown): (Vec<&CaseResult>, Vec<&CaseResult>) =
            failures.partition(|result| result.hidden);
        let mut topics = build_failures(work, report);
        for (index, result) in shown.iter().enumerate().take(MOST_NAMED) {
            let title = format!("{}: {}", escape(&*result.case), in_words(result.verdict));
            let body = if index < MOST_EXPLAINED { explanation(report, result) } else { String::new() };
            topics.push(Topic { title, body });
        }
        let mut closing = Vec::new();
        if shown.len() > MOST_NAMED {
            closing.push(format!("{} failed.", counted(shown.len() - MOST_NAMED, "more case")));
        }
        closing.extend(about_hidden(&hidden));
        let parts = if grade.score.is_some() { parts(work, report) } else { Vec::new() };
        Self {
            name: escape(&*solution.name).into(),
            headline,
            notices: notices(work),
            parts,
            topics,
            closing,
        }
    }
}

pub(super) fn notices(work: Work) -> Vec<String> {
    let mut notices = Vec::new();
    if work.is_late() {
        notices.push("This was handed in late. No penalty is in the score.".into());
    }
    for line in work.solution.faults.iter().chain(&work.solution.remarks) {
        notices.push(format!("Note: {}", escape_block(line.as_bytes(), LONGEST_FAULT)));
    }
    notices
}

/// Each compiler's message and each missing part, once.
pub(super) fn build_failures(work: Work, report: &Report) -> Vec<Topic> {
    let mut topics: Vec<Topic> = Vec::new();
    let mut failed: Vec<&CaseResult> = work
        .results
        .iter()
        .filter(|own| own.verdict == Verdict::CompileError && !own.repeats_build_log())
        .collect();
    failed.dedup_by(|next, first| next.message == first.message);
    for result in failed {
        let title = match report.problem_of(&result.case).map(|index| &report.problems[index]) {
            Some(problem) if work.solution.missing.contains(&problem.entry) => {
                format!("{} was not handed in", escape(&problem.entry))
            }
            Some(problem) => format!("{} did not build", escape(&problem.entry)),
            None => "Your program did not build".into(),
        };
        let body = explanation(report, result);
        if topics.iter().all(|topic| topic.body != body) {
            topics.push(Topic { title, body });
        }
    }
    topics
}

/// Without the hints, which are about the teacher's settings.
pub(super) fn explanation(report: &Report, result: &CaseResult) -> String {
    let mut result = result.clone();
    let own_words = result.message().and_then(|message| message.split("\nhint: ").next());
    result.message = own_words.map(Into::into);
    if let Some(evidence) = &mut result.evidence {
        evidence.withheld.clear();
    }
    diff::body(report, &result).trim_end().into()
}

pub(super) fn in_words(verdict: Verdict) -> &'static str {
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

pub(super) fn about_hidden(failures: &[&CaseResult]) -> Option<String> {
    let mut kinds = Vec::new();
    for verdict in Verdict::ALL {
        let count = failures.iter().filter(|result| result.verdict == verdict).count();
        if count > 0 {
            kinds.push(format!("{count} {}", in_words(verdict)));
        }
    }
    (!failures.is_empty())
        .then(|| format!("{} failed: {}.", counted(failures.len(), "hidden case"), kinds.join(", ")))
}

fn points(score: f64, max_score: Option<f64>) -> String {
    match max_score {
        Some(best) => format!("{} of {}", two_decimals(score), two_decimals(best)),
        None => two_decimals(score).to_string(),
    }
}

fn parts(work: Work, report: &Report) -> Vec<[String; 3]> {
    let mut parts: Vec<Part> = Vec::new();
    for section in work.sections(report) {
        let name = part_name(&section, report);
        let position = parts.iter().position(|part| part.name == name).unwrap_or(parts.len());
        if position == parts.len() {
            parts.push(Part { name, passed: 0, cases: 0, score: 0.0, max_score: Some(0.0) });
        }
        let part = &mut parts[position];
        part.passed += section.results.iter().filter(|result| result.verdict == Verdict::Accepted).count();
        part.cases += section.results.len();
        part.score += section.score;
        part.max_score = part.max_score.zip(section.max_score).map(|(own, more)| own + more);
    }
    let cells = |part: Part| {
        [part.name, format!("{} of {}", part.passed, part.cases), points(part.score, part.max_score)]
    };
    parts.into_iter().map(cells).collect()
}

/// The name of a hidden folder may tell what it tests.
fn part_name(section: &Section, report: &Report) -> String {
    if !section.is_hidden() {
        return escape(section.name()).into();
    }
    match report.problem_of(&section.group.name) {
        Some(index) => format!("hidden cases of {}", escape(&report.problems[index].entry)),
        None => "hidden cases".into(),
    }
}
