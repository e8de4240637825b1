//! The account of what a run was asked for, what it judged, and what it did not judge and why.
//!
//! Everything that was asked for is judged, or skipped because it cannot change the outcome, or a [`Gap`]. The closing
//! line, the exit code, `merge`, `export`, regrades and baselines all decide from this one account.

use std::fmt;

use crate::model::{CaseResult, Report, Verdict};
use crate::units::counted;

/// What a report has evidence for.
#[derive(Debug, Default)]
pub(crate) struct Coverage {
    /// What was asked for and not judged. Any entry rules out a pass.
    pub(crate) gaps: Vec<Gap>,
    /// The option by which the user asked for only some of the cases.
    pub(crate) selection: Option<Selection>,
    /// How many solutions `--only` or `--only-failed` left out.
    pub(crate) solutions_left_out: usize,
    /// How many results `--lazy` skipped, because the other results had settled the grade.
    pub(crate) skipped_as_settled: usize,
    /// How many of a package's own submissions were not run, because their language is absent or the package expects
    /// nothing of them. They do not rule out a pass. A package that ran no accepted submission has a set-up error.
    pub(crate) submissions_not_run: usize,
}

/// Something that was asked for and not judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gap {
    /// The run was cancelled before its end.
    Interrupted,
    /// Some cases or problems could not be found or read. The report's `errors` name them.
    MissingCases,
    /// The report has this many `errors`, which are faults in the set-up that belong to no one case.
    SetUpErrors(usize),
    /// This many results are `JE`.
    JudgeErrors(usize),
    /// This many results were skipped although they could matter, as happens after `--fail-fast`.
    SkippedCases(usize),
    /// `--fail-slower` was given, and there is no evidence on the speed of some case.
    Speed,
    /// `--fail-removed` was given for a run that did not look at every case.
    RemovedCases,
}

/// A way to ask for only some of the cases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Selection {
    /// `--filter`, or a path that names part of a set.
    Filter,
    OnlyFailed,
    Shard,
}

impl Report {
    /// Works out the account. It takes one pass over the results.
    pub(crate) fn coverage(&self) -> Coverage {
        let mut coverage = Coverage {
            selection: self.selection(),
            solutions_left_out: self.left_out.len(),
            ..Coverage::default()
        };
        let mut judge_errors = 0;
        let mut skipped = 0;
        for results in self.by_solution() {
            if results.iter().all(is_of_a_submission_not_run) {
                coverage.submissions_not_run += 1;
                continue;
            }
            for result in results {
                match result.verdict {
                    Verdict::JudgeError => judge_errors += 1,
                    Verdict::Skipped if result.spared => coverage.skipped_as_settled += 1,
                    // A saved baseline writes SKIP for a flaky case, although that was run.
                    Verdict::Skipped if !result.flaky || result.message.is_some() => skipped += 1,
                    _ => {}
                }
            }
        }
        let gaps = [
            (!self.complete, Gap::Interrupted),
            (self.missing_cases, Gap::MissingCases),
            (!self.errors.is_empty(), Gap::SetUpErrors(self.errors.len())),
            (judge_errors > 0, Gap::JudgeErrors(judge_errors)),
            (skipped > 0, Gap::SkippedCases(skipped)),
            (self.speed.as_ref().is_some_and(|check| check.is_gate && !check.is_conclusive()), Gap::Speed),
        ];
        coverage.gaps = gaps.into_iter().filter_map(|(applies, gap)| applies.then_some(gap)).collect();
        coverage
    }

    /// Whether the run was asked for every case of the suite, and went on to its end.
    pub(crate) fn is_whole(&self) -> bool {
        self.complete && self.selection().is_none()
    }

    fn selection(&self) -> Option<Selection> {
        if self.only_failed {
            Some(Selection::OnlyFailed)
        } else if self.shard.as_ref().is_some_and(|shard| shard.count > 1) {
            Some(Selection::Shard)
        } else {
            self.filtered.then_some(Selection::Filter)
        }
    }
}

fn is_of_a_submission_not_run(result: &CaseResult) -> bool {
    result.verdict == Verdict::Skipped
        && !result.spared
        && result.message().is_some_and(|reason| reason != CaseResult::SKIPPED_BY_FAIL_FAST)
}

impl Coverage {
    /// Whether a fault in the cases, the checker or the set-up kept something from being judged.
    pub(crate) fn has_judge_error(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap, Gap::SetUpErrors(_) | Gap::JudgeErrors(_)))
    }

    /// Says why some cases that the run was asked for have no result, if any have none. `JE` counts as a result.
    pub(crate) fn why_unfinished(&self) -> Option<String> {
        let loses_results =
            |gap: &&Gap| matches!(gap, Gap::Interrupted | Gap::MissingCases | Gap::SkippedCases(_));
        self.gaps.iter().find(loses_results).map(Gap::to_string)
    }

    /// Says why the results do not stand for every case of the suite, if they do not.
    pub(crate) fn why_partial(&self) -> Option<String> {
        self.why_unfinished().or_else(|| self.selection.map(|selection| selection.to_string()))
    }

    /// Whether each solution that can run here has a result of its own on each case of the suite.
    pub(crate) fn has_every_result(&self) -> bool {
        self.why_partial().is_none() && self.solutions_left_out == 0 && self.skipped_as_settled == 0
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Interrupted => formatter.write_str("the run was interrupted"),
            Self::MissingCases => formatter.write_str("some cases could not be found or read"),
            Self::SetUpErrors(count) => write!(formatter, "{} in the set-up", counted(count, "error")),
            Self::JudgeErrors(count) => write!(formatter, "{} could not be judged", counted(count, "case")),
            Self::SkippedCases(count) => write!(formatter, "--fail-fast skipped {}", counted(count, "case")),
            Self::Speed => formatter.write_str("speed was not judged"),
            Self::RemovedCases => formatter
                .write_str("--fail-removed needs a whole run, or a merge, to see which cases are gone"),
        }
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Filter => "the run left cases out",
            Self::OnlyFailed => "the run judged only what had failed before",
            Self::Shard => "the run is one shard of several",
        })
    }
}
