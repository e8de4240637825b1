//! What `strength` found. These types serialize to its `--json` output, so their field names are documented.
//!
//! [`terminal`] and [`page`] render the same report, and share the wording that is in this file.

mod page;
mod terminal;

use bstr::ByteSlice;
use serde::Serialize;

use super::mutants::Mutant;
use crate::checkers::visible::{cut, escape, escape_block};
use crate::files::name_text;
use crate::model::{Finding, Verdict};
use crate::units::counted;

/// How many lines of source are shown on each side of a mistake.
const CONTEXT_LINES: u64 = 2;
/// Longer lines are cut off when they are shown.
const MAX_LINE_BYTES: usize = 150;
const MAX_STDERR_LINES: usize = 6;

/// The results for all problems of one run.
#[derive(Default, Serialize)]
pub(crate) struct StrengthReport {
    /// The number of mutants that compile. Each is killed, a hole, unproven or untried.
    pub(super) mutants: usize,
    pub(super) killed: usize,
    pub(super) holes: Vec<Hole>,
    /// The mutants that pass every case, but for which no witness was found.
    pub(super) unproven: Vec<MutantSummary>,
    /// The mutants that the budget ran out on.
    pub(super) untried: Vec<MutantSummary>,
    pub(super) disagreements: Vec<Disagreement>,
    /// Warnings about the checker, the validators and unreached bounds.
    pub(super) findings: Vec<Finding>,
    /// Why the witnesses and disputed inputs of some problems may not be valid.
    pub(super) doubts: Vec<String>,
    /// The number of valid new inputs that were tried.
    pub(super) inputs: usize,
    /// It is false if the budget ran out.
    pub(super) complete: bool,
    pub(super) notes: Vec<String>,
    /// Why some problems could not be measured.
    pub(crate) errors: Vec<String>,
}

/// Where a mutant's mistake is, and what it is.
#[derive(Serialize)]
pub(super) struct MutantSummary {
    pub(super) file: String,
    pub(super) line: u64,
    /// The mistake, as [`Mutant::description`] words it.
    pub(super) change: String,
    /// The numbered lines around the mistake, for the page.
    #[serde(skip)]
    source: Vec<(u64, String)>,
}

/// A mutant that passes every case and fails on a valid input.
#[derive(Serialize)]
pub(super) struct Hole {
    #[serde(flatten)]
    pub(super) summary: MutantSummary,
    /// The path of a copy of the source file with the mistake in it.
    pub(super) mutant: String,
    #[serde(flatten)]
    pub(super) failure: FailedRun,
    #[serde(flatten)]
    pub(super) witness: SavedInput,
}

/// A valid input that not all accepted solutions pass, with the reference solution's output as the answer.
#[derive(Serialize)]
pub(super) struct Disagreement {
    #[serde(flatten)]
    pub(super) witness: SavedInput,
    /// The paths of the solutions that pass.
    pub(super) passed: Vec<String>,
    pub(super) failed: Vec<FailedSolution>,
}

/// An accepted solution that fails in a [`Disagreement`].
#[derive(Serialize)]
pub(super) struct FailedSolution {
    pub(super) file: String,
    #[serde(flatten)]
    pub(super) failure: FailedRun,
}

/// How a program failed on a saved input.
#[derive(Serialize)]
pub(super) struct FailedRun {
    pub(super) verdict: Verdict,
    /// It is empty if the input was derived from a hidden case.
    pub(super) message: String,
    /// An excerpt of what the program wrote on standard error. It is empty if the input was derived from a hidden case.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) stderr: String,
}

/// A failing input that has been written to a file.
#[derive(Clone, Serialize)]
pub(super) struct SavedInput {
    /// The file's path.
    pub(super) input: String,
    /// The group whose validators and settings it was judged by, if groups differ in those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) group: Option<String>,
    /// Whether the file is now a case of the problem.
    #[serde(skip)]
    pub(super) is_case: bool,
    /// The file's content. It is `None` if it was derived from a hidden case.
    #[serde(skip)]
    pub(super) text: Option<Vec<u8>>,
}

/// How good a report's news is, which decides the colour of its headline.
enum Rating {
    Good,
    Inconclusive,
    Bad,
}

impl StrengthReport {
    /// Whether there is a hole or a disagreement.
    pub(crate) fn has_failing_inputs(&self) -> bool {
        !self.holes.is_empty() || !self.disagreements.is_empty()
    }

    fn headline(&self) -> (Rating, String) {
        match (self.holes.len(), self.disagreements.len()) {
            (0, 0) if !self.unproven.is_empty() && self.inputs == 0 => {
                (Rating::Inconclusive, "No hole could be looked for.".into())
            }
            (0, 0) if self.complete && self.errors.is_empty() => (Rating::Good, "No hole found.".into()),
            (0, 0) => (Rating::Inconclusive, "No hole found so far.".into()),
            (holes, 0) => (Rating::Bad, format!("{}.", counted(holes, "hole"))),
            (holes, disagreements) => (
                Rating::Bad,
                format!("{} and {}.", counted(disagreements, "disagreement"), counted(holes, "hole")),
            ),
        }
    }

    /// Words the totals, as in "9 mutants: 8 killed, 1 unproven; 40 new inputs tried".
    fn totals(&self) -> String {
        let mut parts = vec![format!("{} killed", self.killed)];
        let others = [
            (self.holes.len(), "proven wrong"),
            (self.unproven.len(), "unproven"),
            (self.untried.len(), "untried"),
        ];
        parts.extend(
            others.iter().filter(|(count, _)| *count > 0).map(|(count, status)| format!("{count} {status}")),
        );
        format!(
            "{}: {}; {} tried",
            counted(self.mutants, "mutant"),
            parts.join(", "),
            counted(self.inputs, "new input")
        )
    }

    /// Lists the non-empty groups of surviving mutants that are not holes, each with its heading and explanation.
    fn survivor_lists(&self) -> Vec<(&'static str, &'static str, &[MutantSummary])> {
        let mut lists = vec![
            (
                "Unproven",
                "these pass every case, but no input was found that they fail on",
                &self.unproven[..],
            ),
            ("Untried", "the time ran out", &self.untried[..]),
        ];
        lists.retain(|(.., mutants)| !mutants.is_empty());
        lists
    }

    /// Groups the holes that have the same witness.
    fn holes_by_witness(&self) -> impl Iterator<Item = &[Hole]> {
        self.holes.chunk_by(|left, right| left.witness.input == right.witness.input)
    }
}

impl MutantSummary {
    pub(super) fn of(mutant: &Mutant) -> Self {
        let line = mutant.line();
        let numbered = (1..).zip(mutant.file.text.lines());
        let nearby = numbered.filter(|(number, _): &(u64, _)| number.abs_diff(line) <= CONTEXT_LINES);
        let source = nearby.map(|(number, text)| (number, shortened(&text.replace("\t", "    ")))).collect();
        Self { file: name_text(&mutant.file.path), line, change: mutant.description(), source }
    }

    fn one_line(&self) -> String {
        format!("{}:{}: {}", escape(&self.file), self.line, shortened(self.change.as_bytes()))
    }
}

impl FailedRun {
    /// Returns the last lines of standard error, which is where a crash is described.
    fn stderr_lines(&self) -> Vec<String> {
        let lines: Vec<&str> = self.stderr.lines().collect();
        lines[lines.len().saturating_sub(MAX_STDERR_LINES)..]
            .iter()
            .map(|line| shortened(line.as_bytes()))
            .collect()
    }

    /// Returns the verdict and the first line of the message.
    fn one_line(&self) -> String {
        let Some(message) = self.message.lines().next() else { return self.verdict.to_string() };
        let message = escape_block(message.as_bytes(), MAX_LINE_BYTES);
        format!("{}: {}", self.verdict, message.lines().next().unwrap_or_default())
    }
}

/// Escapes a line for display, and cuts it off if it is long.
fn shortened(line: &[u8]) -> String {
    let start = cut(line, MAX_LINE_BYTES);
    format!("{}{}", escape(start), if start.len() < line.len() { "…" } else { "" })
}
