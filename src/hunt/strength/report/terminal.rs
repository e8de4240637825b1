//! Renders the report for the terminal. What matters most comes last, next to the prompt.

use std::fmt::Write as _;

use bstr::ByteSlice;

use super::{
    Disagreement, Hole, MAX_LINE_BYTES, MutantSummary, Rating, SavedInput, StrengthReport, shortened,
};
use crate::checkers::visible::escape;
use crate::report::render::finding;
use crate::report::render::terminal::{BAD, GOOD, ODD, STRONG};
use crate::units::counted;

const MAX_LISTED_MUTANTS: usize = 10;
const MAX_INPUT_LINES: usize = 12;

impl StrengthReport {
    /// Renders the whole report. `has_out_folder` says whether the witnesses were saved in a folder of the user's.
    pub(crate) fn terminal_text(&self, has_out_folder: bool) -> String {
        let mut text = String::new();
        for (heading, explanation, mutants) in self.survivor_lists() {
            let _ = writeln!(
                text,
                "{STRONG}{heading}:{STRONG:#} {explanation}\n  {}\n",
                mutant_lines(mutants).join("\n  ")
            );
        }
        for note in &self.notes {
            let _ = writeln!(text, "{STRONG}note:{STRONG:#} {}", escape(note));
        }
        text.extend(self.findings.iter().map(finding::terminal));
        if !self.notes.is_empty() || !self.findings.is_empty() {
            text.push('\n');
        }
        text.extend(self.holes_by_witness().map(|holes| holes_text(holes, has_out_folder)));
        text.extend(
            self.disagreements.iter().map(|disagreement| disagreement_text(disagreement, has_out_folder)),
        );

        let (rating, headline) = self.headline();
        let style = match rating {
            Rating::Good => GOOD,
            Rating::Inconclusive => ODD,
            Rating::Bad => BAD,
        };
        let _ = writeln!(text, "{style}{headline}{style:#} {}", self.totals());
        for doubt in &self.doubts {
            let _ = writeln!(text, "{ODD}warning:{ODD:#} {}", escape(doubt));
        }
        if self.has_failing_inputs() {
            text +=
                "If the statement does not allow one of these inputs, fix the validator or the generator.\n";
        }
        if !self.holes.is_empty() {
            text += if self.holes.iter().all(|hole| hole.witness.is_case) {
                "The saved inputs are now cases, which close the holes.\n"
            } else if has_out_folder {
                "Add the saved cases to the set to close the holes.\n"
            } else {
                "Save these inputs as cases with --out DIR.\n"
            };
        }
        text
    }
}

/// Returns a line for each of the first mutants, and one that counts the rest.
fn mutant_lines(mutants: &[MutantSummary]) -> Vec<String> {
    let mut lines: Vec<String> = mutants.iter().map(MutantSummary::one_line).collect();
    if lines.len() > MAX_LISTED_MUTANTS + 1 {
        let more = lines.split_off(MAX_LISTED_MUTANTS).len();
        lines.push(format!("and {more} more, which --json lists"));
    }
    lines
}

/// Renders holes that have the same witness.
fn holes_text(holes: &[Hole], has_out_folder: bool) -> String {
    let mut text = String::new();
    for hole in holes {
        let _ =
            writeln!(text, "{BAD}hole{BAD:#} {}\n     {}", hole.summary.one_line(), hole.failure.one_line());
    }
    text + &input_text(&holes[0].witness, has_out_folder)
}

fn disagreement_text(disagreement: &Disagreement, has_out_folder: bool) -> String {
    let mut text = format!("{BAD}disagreement{BAD:#} not all accepted solutions pass a valid input\n");
    for solution in &disagreement.passed {
        let _ = writeln!(text, "  {}: AC", escape(solution));
    }
    for solution in &disagreement.failed {
        let _ = writeln!(text, "  {}: {}", escape(&solution.file), solution.failure.one_line());
        text.extend(solution.failure.stderr_lines().iter().map(|line| format!("    | {line}\n")));
    }
    text + &input_text(&disagreement.witness, has_out_folder)
}

/// Renders the start of an input. A path in the cache is given only if the input cannot be shown whole.
fn input_text(saved: &SavedInput, has_out_folder: bool) -> String {
    let lines: Vec<&[u8]> = saved.text.iter().flat_map(|input| input.lines()).collect();
    let is_shown_whole = saved.text.is_some()
        && lines.len() <= MAX_INPUT_LINES
        && lines.iter().all(|line| line.len() <= MAX_LINE_BYTES);
    let mut text = String::from("  on this input");
    if let Some(group) = &saved.group {
        let _ = write!(text, " for the cases of {}", escape(group));
    }
    if has_out_folder || !is_shown_whole {
        let _ = write!(text, ", saved as {}", escape(&saved.input));
    }
    if saved.text.is_none() {
        return text + "\n    It comes from a hidden case; pass --show-hidden to see it.\n\n";
    }
    text += ":\n";
    for line in lines.iter().take(MAX_INPUT_LINES) {
        let _ = writeln!(text, "    {}", shortened(line));
    }
    if lines.len() > MAX_INPUT_LINES {
        let _ = writeln!(text, "    … and {}", counted(lines.len() - MAX_INPUT_LINES, "more line"));
    }
    text + "\n"
}
