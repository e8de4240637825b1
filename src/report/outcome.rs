//! How a run ends. The closing line, the page, the summary and the exit code all show this one value.

use std::fmt;

use super::compare::Changes;
use crate::model::Report;
use crate::scoring::{Coverage, Gap};

/// The outcome of a run, or of comparing it with a baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Passed,
    NoRegressions,
    Failed,
    Regressed,
    CouldNotJudge,
    Interrupted,
}

/// The report's coverage, including what was asked of the comparison with a baseline.
pub(crate) fn coverage(report: &Report, changes: Option<&Changes>) -> Coverage {
    let mut coverage = report.coverage();
    if changes.is_some_and(|changes| changes.forbids_removal) && !report.is_whole() {
        coverage.gaps.push(Gap::RemovedCases);
    }
    coverage
}

impl Report {
    /// Whether all that was asked for was judged, and every solution passed or did what was expected of it.
    /// `casejudge run` then exits with 0.
    pub fn passed(&self) -> bool {
        Outcome::of(self, None).is_pass()
    }
}

impl Outcome {
    /// `changes` are those against the baseline, if there is one.
    ///
    /// A failure that was seen stands although other things were skipped. A pass needs all of them judged.
    pub(crate) fn of(report: &Report, changes: Option<&Changes>) -> Self {
        let coverage = coverage(report, changes);
        match changes {
            _ if coverage.gaps.contains(&Gap::Interrupted) => Self::Interrupted,
            _ if coverage.has_judge_error() => Self::CouldNotJudge,
            _ if report.slowdowns().next().is_some() => Self::Regressed,
            Some(changes) if changes.is_worse() => Self::Regressed,
            None if report.has_failure() => Self::Failed,
            _ if !coverage.gaps.is_empty() => Self::CouldNotJudge,
            Some(_) => Self::NoRegressions,
            None => Self::Passed,
        }
    }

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
