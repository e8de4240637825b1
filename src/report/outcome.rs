//! Decides whether a run passed. The closing line, the HTML page, the Markdown summary and the exit code all
//! show this one decision.

use std::fmt;

use super::compare::Changes;
use crate::model::Report;
use crate::scoring::{Coverage, CoverageGap};

/// The outcome of a run, or of comparing it with a baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    /// There is no baseline, and every solution passed or did what was expected of it.
    Passed,
    /// Nothing is worse than in the baseline, although cases may still fail.
    NoRegressions,
    /// There is no baseline, and a solution failed a case or did not meet its expectation.
    Failed,
    /// Something is worse than in the baseline, or slower than `--fail-slower` allows.
    Regressed,
    /// There was a `JE` or a set-up error, or nothing failed but something was left unjudged.
    CouldNotJudge,
    /// The run was cancelled before its end.
    Interrupted,
}

/// A report together with its outcome, and the evidence from which that was decided.
///
/// Working this out takes several passes over the results, so it is done once and given to every renderer.
pub(crate) struct Evaluation<'a> {
    pub(crate) report: &'a Report,
    /// The changes against the baseline, if there is one.
    pub(crate) changes: Option<Changes<'a>>,
    /// What was asked for and not judged, by the run or by the comparison.
    pub(crate) coverage: Coverage,
    pub(crate) outcome: Outcome,
}

impl<'a> Evaluation<'a> {
    /// Evaluates a report that has no baseline, so that any unexpected failure fails it.
    pub(crate) fn of(report: &'a Report) -> Self {
        Self::new(report, None, report.coverage())
    }

    /// Evaluates a report by its `changes` against a baseline, so that only regressions fail it.
    ///
    /// With `fail_removed`, a removed case is a regression too. Only a whole run can show that there is none.
    pub(crate) fn with_changes(report: &'a Report, mut changes: Changes<'a>, fail_removed: bool) -> Self {
        changes.fail_removed = fail_removed;
        let mut coverage = report.coverage();
        if fail_removed && !report.is_whole() {
            coverage.gaps.push(CoverageGap::RemovedCases);
        }
        Self::new(report, Some(changes), coverage)
    }

    /// Decides the outcome. A failure that was seen counts even if other cases were skipped, whereas a pass needs
    /// everything to have been judged.
    fn new(report: &'a Report, changes: Option<Changes<'a>>, coverage: Coverage) -> Self {
        let outcome = match &changes {
            _ if coverage.gaps.contains(&CoverageGap::Interrupted) => Outcome::Interrupted,
            _ if coverage.has_judge_error() => Outcome::CouldNotJudge,
            _ if report.slowdowns().next().is_some() => Outcome::Regressed,
            Some(changes) if changes.is_worse() => Outcome::Regressed,
            None if report.has_failure() => Outcome::Failed,
            _ if !coverage.gaps.is_empty() => Outcome::CouldNotJudge,
            Some(_) => Outcome::NoRegressions,
            None => Outcome::Passed,
        };
        Self { report, changes, coverage, outcome }
    }
}

impl Report {
    /// Whether all that was asked for was judged, and every solution passed or did what was expected of it.
    /// `casejudge run` then exits with 0.
    pub fn passed(&self) -> bool {
        Evaluation::of(self).outcome.is_pass()
    }
}

impl Outcome {
    pub(crate) fn is_pass(self) -> bool {
        matches!(self, Self::Passed | Self::NoRegressions)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Passed => "Passed",
            Self::NoRegressions => "No regressions",
            Self::Failed => "Failed",
            Self::Regressed => "Regressed",
            Self::CouldNotJudge => "Could not judge",
            Self::Interrupted => "Interrupted",
        })
    }
}
