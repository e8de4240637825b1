//! Sums up each package of a run for the report: its cases, its validators, its time limit and its diagnostics.

use super::time_limits::{SlowestTimes, TimeLimits};
use crate::model::{Diagnostic, Package, PackageSummary, Report, Suite, TimeLimitMargins};

/// Adds a summary of each package whose own submissions were judged, and a note or an error on its time limit if that
/// needs attention. `has_every_case` says whether the run was a whole one.
pub(super) fn add_to(
    report: &mut Report,
    suite: &Suite,
    limits: &TimeLimits,
    times: &SlowestTimes,
    has_every_case: bool,
) {
    for (index, package) in suite.packages.iter().enumerate() {
        let margins = limits.margins(index, times, has_every_case);
        // A row for a run that was interrupted would read as if the problem were ready.
        let is_summed_up = report.complete && limits.judges_submissions_of(package);
        let count = |diagnostics: &[Diagnostic]| {
            diagnostics.iter().filter(|diagnostic| diagnostic.path.starts_with(&package.path)).count()
        };
        let mut errors = count(&suite.errors) + errors_of_judging(package, suite, report);
        if let Some(margins) = &margins {
            let uses_cpython = is_derived_under_cpython(package, margins, report);
            let mut text = match &*package.scope {
                "" => margins.describe(),
                scope => format!("{scope}: {}", margins.describe()),
            };
            if uses_cpython {
                text += "; that time is CPython's, and such packages assume PyPy, so install pypy3 or set the limit";
            }
            if package.time_limit_rules.is_some_and(|rules| margins.cannot_both_be_met(rules)) {
                report.errors.push(format!("{text}. No limit meets both margins"));
                errors += 1;
            } else if margins.has_short_margin() || uses_cpython || (margins.derived && !is_summed_up) {
                report.notes.push(text);
            }
        }
        if is_summed_up {
            let notes = count(&suite.notes);
            report.packages.push(PackageSummary {
                errors,
                notes,
                time_limit: margins,
                ..suite.summary_of(package)
            });
        }
    }
    if !report.packages.is_empty() {
        report.packages.extend(suite.unread_packages());
    }
}

/// Counts the errors that arose while a package was judged. Each starts with its path, or with a submission's name.
fn errors_of_judging(package: &Package, suite: &Suite, report: &Report) -> usize {
    let own = report.solutions.iter().filter(|solution| solution.scope == package.scope);
    let starts = Vec::from_iter(
        own.map(|solution| format!("{} ", solution.name)).chain([format!("{}: ", package.path.display())]),
    );
    let after_discovery = report.errors.iter().skip(suite.errors.len());
    after_discovery.filter(|error| starts.iter().any(|start| error.starts_with(start))).count()
}

/// Whether the limit is above the least possible one because of a Python submission that did not run on PyPy.
fn is_derived_under_cpython(package: &Package, margins: &TimeLimitMargins, report: &Report) -> bool {
    let (Some(slowest), Some(rules)) = (&margins.slowest_in_time, package.time_limit_rules) else {
        return false;
    };
    let is_cpython = match report.builds.iter().find(|build| build.solution == slowest.solution) {
        Some(build) => build.language.as_deref() == Some("python3") && !build.run.contains("pypy"),
        // A submission that was only timed has no build in the report.
        None => slowest.solution.ends_with(".py") && which::which("pypy3").is_err(),
    };
    margins.derived && margins.limit_ms > crate::units::millis(rules.resolution) && is_cpython
}
