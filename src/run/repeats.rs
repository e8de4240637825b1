//! Combines the results of several runs on one case, for `--repeat` and for flaky cases. The worst one counts.

use crate::model::{CaseResult, Verdict};

/// The runs of one job so far.
pub(super) struct Repeats {
    worst: CaseResult,
    first_verdict: Verdict,
    /// The verdicts of the runs after the first.
    later_verdicts: Vec<Verdict>,
    have_scores_differed: bool,
    has_passed: bool,
    has_failed: bool,
}

impl Repeats {
    /// Starts with the result of the first run.
    pub(super) fn new(first: CaseResult) -> Self {
        let has_passed = first.verdict == Verdict::Accepted;
        Self {
            first_verdict: first.verdict,
            later_verdicts: Vec::new(),
            worst: first,
            have_scores_differed: false,
            has_passed,
            has_failed: !has_passed,
        }
    }

    /// Adds the result of another run. With `is_minimised`, a lower score is the better one.
    pub(super) fn add(&mut self, result: CaseResult, is_minimised: bool) {
        self.later_verdicts.push(result.verdict);
        self.has_passed |= result.verdict == Verdict::Accepted;
        self.has_failed |= result.verdict != Verdict::Accepted;
        self.have_scores_differed |= result.score != self.worst.score;
        if badness(&result, is_minimised) > badness(&self.worst, is_minimised) {
            self.worst = result;
        }
    }

    pub(super) fn count(&self) -> u32 {
        1 + self.later_verdicts.len() as u32
    }

    /// Whether the runs differ in a way that matters. A case that always fails, in one way or another, is not flaky.
    pub(super) fn is_flaky(&self) -> bool {
        (self.has_passed && self.has_failed) || self.have_scores_differed
    }

    pub(super) fn worst(&self) -> &CaseResult {
        &self.worst
    }

    pub(super) fn into_worst(self) -> CaseResult {
        self.worst
    }

    /// The worst result, with a line about how the runs differed.
    pub(super) fn into_result(self) -> CaseResult {
        // A run that could not be judged says nothing about the solution.
        if self.worst.verdict == Verdict::JudgeError {
            return self.worst;
        }
        let mut counts = vec![(self.first_verdict, 1)];
        for verdict in &self.later_verdicts {
            match counts.iter_mut().find(|(seen, _)| seen == verdict) {
                Some((_, count)) => *count += 1,
                None => counts.push((*verdict, 1)),
            }
        }

        let mut result = CaseResult { flaky: self.is_flaky(), ..self.worst };
        if counts.len() > 1 {
            let label = if result.flaky { "flaky: " } else { "" };
            let counts: Vec<String> =
                counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
            result.add_line(&format!("{label}its runs gave {}", counts.join(", ")));
        } else if result.flaky {
            result.add_line("flaky: its runs gave different scores, and this is the worst");
        }
        result
    }
}

/// A value by which results sort from best to worst.
fn badness(result: &CaseResult, is_minimised: bool) -> (bool, bool, f64) {
    let loss = match result.score {
        Some(score) if is_minimised => score,
        Some(score) => -score,
        // A result without a score has either all of the case's points or none.
        None if result.verdict == Verdict::Accepted => f64::MIN,
        None => f64::MAX,
    };
    (result.verdict == Verdict::JudgeError, result.verdict.is_failure(), loss)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, JudgeError as JE, RuntimeError as RTE, WrongAnswer as WA};

    fn of(runs: &[(Verdict, Option<f64>)], is_minimised: bool) -> (Verdict, Option<f64>, bool) {
        let mut results =
            runs.iter().map(|(verdict, score)| CaseResult { score: *score, ..CaseResult::new(*verdict, "") });
        let mut repeats = Repeats::new(results.next().unwrap());
        results.for_each(|result| repeats.add(result, is_minimised));
        let result = repeats.into_result();
        (result.verdict, result.score, result.flaky)
    }

    #[test]
    fn the_first_failure_counts_unless_a_run_could_not_be_judged() {
        assert_eq!(of(&[(AC, None), (AC, None)], false), (AC, None, false));
        assert_eq!(of(&[(WA, None), (WA, None)], false), (WA, None, false));
        assert_eq!(of(&[(AC, None), (WA, None), (RTE, None), (AC, None)], false), (WA, None, true));
        assert_eq!(of(&[(WA, None), (JE, None), (AC, None)], false), (JE, None, false));
    }

    #[test]
    fn the_worst_score_counts() {
        let runs = [(AC, Some(2.0)), (AC, Some(1.0)), (AC, Some(3.0))];
        assert_eq!(of(&runs, false), (AC, Some(1.0), true));
        assert_eq!(of(&runs, true), (AC, Some(3.0), true));
    }
}
