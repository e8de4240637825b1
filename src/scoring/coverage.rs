//! Compares what a run was asked to judge with what it judged, so that nothing is skipped in silence.
//!
//! Everything that was asked for is either judged, skipped because it cannot change the outcome, or a [`CoverageGap`]. The
//! closing line, the exit code, `merge`, `export`, regrades and baselines all decide from the same [`Coverage`].

use std::fmt;

use crate::model::{CaseResult, Report, Verdict};
use crate::units::counted;

/// A summary of what a report leaves out, and why.
#[derive(Debug, Default)]
pub(crate) struct Coverage {
    /// The things that were asked for and not judged. The run cannot pass unless this is empty.
    pub(crate) gaps: Vec<CoverageGap>,
    /// The option with which the user asked for only some of the cases, if there was one. That is not a gap.
    pub(crate) selection: Option<CaseSelection>,
    /// How many solutions `--only` or `--only-failed` left out.
    pub(crate) solutions_left_out: usize,
    /// How many results `--lazy` skipped, because they could not change the grade.
    pub(crate) skipped_by_lazy: usize,
    /// How many results are `JE`, but have a score by hand in their place. They are not a gap.
    pub(crate) scored_by_hand: usize,
    /// How many of the packages' submissions were not run, because their language is not installed or the package
    /// expects nothing of them. They are not a gap. If no accepted submission of a package ran, that is a set-up error.
    pub(crate) submissions_not_run: usize,
}

/// Something that was asked for and not judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CoverageGap {
    /// The run was cancelled before its end.
    Interrupted,
    /// Some cases or problems could not be found or read. The report's `errors` name them.
    MissingCases,
    /// The report has this many `errors`, which are problems in the set-up that do not belong to a single case.
    SetUpErrors(usize),
    /// This many results are `JE`, and have no score by hand in their place.
    JudgeErrors(usize),
    /// This many results were skipped although they could matter, as happens after `--fail-fast`.
    SkippedCases(usize),
    /// `--fail-slower` was given, but the speed of some case could not be compared.
    Speed,
    /// `--fail-removed` was given for a run that did not look at every case.
    RemovedCases,
}

/// A way to ask for only some of the cases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CaseSelection {
    /// `--filter`, or a path that names part of a set.
    Filter,
    /// `--only-failed`.
    OnlyFailed,
    /// `--shard`, with more than one shard.
    Shard,
}

impl Report {
    /// Computes the report's coverage. This goes through all results, so avoid calling it in a loop.
    pub(crate) fn coverage(&self) -> Coverage {
        let mut coverage = Coverage {
            selection: self.selection(),
            solutions_left_out: self.left_out.len(),
            ..Coverage::default()
        };
        let mut judge_errors = 0;
        let mut skipped = 0;
        for results in self.by_solution() {
            if results.iter().all(belongs_to_skipped_submission) {
                coverage.submissions_not_run += 1;
                continue;
            }
            for result in results {
                match result.verdict {
                    Verdict::JudgeError => judge_errors += 1,
                    Verdict::Skipped if result.skipped_by_lazy => coverage.skipped_by_lazy += 1,
                    // A saved baseline writes SKIP for a flaky case, although that was run.
                    Verdict::Skipped if !result.flaky || result.message.is_some() => skipped += 1,
                    _ => {}
                }
            }
        }
        if judge_errors > 0 {
            coverage.scored_by_hand = judge_errors - self.open_judge_errors().count();
            judge_errors -= coverage.scored_by_hand;
        }
        let gaps = [
            (!self.complete, CoverageGap::Interrupted),
            (self.missing_cases, CoverageGap::MissingCases),
            (!self.errors.is_empty(), CoverageGap::SetUpErrors(self.errors.len())),
            (judge_errors > 0, CoverageGap::JudgeErrors(judge_errors)),
            (skipped > 0, CoverageGap::SkippedCases(skipped)),
            (
                self.speed.as_ref().is_some_and(|check| check.is_gate && !check.is_conclusive()),
                CoverageGap::Speed,
            ),
        ];
        coverage.gaps = gaps.into_iter().filter_map(|(applies, gap)| applies.then_some(gap)).collect();
        coverage
    }

    /// Returns whether the run was asked for every case of the suite and was not interrupted.
    pub(crate) fn is_whole(&self) -> bool {
        self.complete && self.selection().is_none()
    }

    fn selection(&self) -> Option<CaseSelection> {
        if self.only_failed {
            Some(CaseSelection::OnlyFailed)
        } else if self.shard.as_ref().is_some_and(|shard| shard.count > 1) {
            Some(CaseSelection::Shard)
        } else {
            self.filtered.then_some(CaseSelection::Filter)
        }
    }
}

/// Returns whether a result was skipped because its whole submission cannot or need not be run. Such a result gives the
/// reason in its message.
fn belongs_to_skipped_submission(result: &CaseResult) -> bool {
    result.verdict == Verdict::Skipped
        && !result.skipped_by_lazy
        && result.message().is_some_and(|reason| reason != CaseResult::SKIPPED_BY_FAIL_FAST)
}

impl Coverage {
    /// Returns whether an error in the cases, the checker or the set-up prevented something from being judged.
    pub(crate) fn has_judge_error(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap, CoverageGap::SetUpErrors(_) | CoverageGap::JudgeErrors(_)))
    }

    /// Returns the reason why some requested cases have no result, or `None` if all have one. `JE` counts as a result.
    pub(crate) fn why_unfinished(&self) -> Option<String> {
        let loses_results = |gap: &&CoverageGap| {
            matches!(gap, CoverageGap::Interrupted | CoverageGap::MissingCases | CoverageGap::SkippedCases(_))
        };
        self.gaps.iter().find(loses_results).map(CoverageGap::to_string)
    }

    /// Returns the reason why the results do not cover the whole suite, or `None` if they do. Unlike
    /// [`Self::why_unfinished`], this includes cases that the user chose to leave out.
    pub(crate) fn why_partial(&self) -> Option<String> {
        self.why_unfinished().or_else(|| self.selection.map(|selection| selection.to_string()))
    }

    /// Returns whether every solution that can run here has a result on every case, with none skipped by `--lazy`.
    pub(crate) fn has_every_result(&self) -> bool {
        self.why_partial().is_none() && self.solutions_left_out == 0 && self.skipped_by_lazy == 0
    }
}

impl fmt::Display for CoverageGap {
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

impl fmt::Display for CaseSelection {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Filter => "the run left cases out",
            Self::OnlyFailed => "the run judged only what had failed before",
            Self::Shard => "the run is one shard of several",
        })
    }
}
