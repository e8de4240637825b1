//! Makes one result of several runs on a case. The worst counts.

use crate::model::{CaseResult, Verdict};

pub(super) struct Repeats {
    worst: CaseResult,
    /// Each verdict in the order of its first run, with how many runs got it.
    verdicts: Vec<(Verdict, u32)>,
    have_scores_differed: bool,
    /// Whether a lower score is the better one.
    is_minimised: bool,
}

impl Repeats {
    pub(super) fn after(first: CaseResult, is_minimised: bool) -> Self {
        Self { verdicts: vec![(first.verdict, 1)], worst: first, have_scores_differed: false, is_minimised }
    }

    pub(super) fn add(&mut self, result: CaseResult) {
        match self.verdicts.iter_mut().find(|(verdict, _)| *verdict == result.verdict) {
            Some((_, runs)) => *runs += 1,
            None => self.verdicts.push((result.verdict, 1)),
        }
        self.have_scores_differed |= result.score != self.worst.score;
        if self.badness(&result) > self.badness(&self.worst) {
            self.worst = result;
        }
    }

    fn badness(&self, result: &CaseResult) -> (bool, bool, f64) {
        let loss = match result.score {
            Some(score) if self.is_minimised => score,
            Some(score) => -score,
            // It has all of the case's points, or none.
            None if result.verdict == Verdict::Accepted => f64::MIN,
            None => f64::MAX,
        };
        (result.verdict == Verdict::JudgeError, result.verdict.is_failure(), loss)
    }

    pub(super) fn runs(&self) -> u32 {
        self.verdicts.iter().map(|(_, runs)| runs).sum()
    }

    /// Whether the runs so far differ in what counts. A case that always fails, in one way or another, is not flaky.
    pub(super) fn is_flaky(&self) -> bool {
        let has_passed = self.verdicts.iter().any(|(verdict, _)| *verdict == Verdict::Accepted);
        (has_passed && self.verdicts.len() > 1) || self.have_scores_differed
    }

    pub(super) fn worst(&self) -> &CaseResult {
        &self.worst
    }

    pub(super) fn into_result(self) -> CaseResult {
        let flaky = self.is_flaky();
        let mut result = self.worst;
        // A run that could not be judged says nothing about the solution.
        if result.verdict == Verdict::JudgeError {
            return result;
        }
        let label = if flaky { "flaky: " } else { "" };
        if self.verdicts.len() > 1 {
            let counts: Vec<String> =
                self.verdicts.iter().map(|(verdict, runs)| format!("{runs} {verdict}")).collect();
            result.add_line(&format!("{label}its runs gave {}", counts.join(", ")));
        } else if flaky {
            result.add_line("flaky: its runs gave different scores, and this is the worst");
        }
        CaseResult { flaky, ..result }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, JudgeError as JE, RuntimeError as RTE, WrongAnswer as WA};

    fn of(runs: &[(Verdict, Option<f64>)], is_minimised: bool) -> (Verdict, Option<f64>, bool) {
        let mut results =
            runs.iter().map(|(verdict, score)| CaseResult { score: *score, ..CaseResult::new(*verdict, "") });
        let mut repeats = Repeats::after(results.next().unwrap(), is_minimised);
        results.for_each(|result| repeats.add(result));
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
