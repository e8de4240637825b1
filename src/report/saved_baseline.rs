//! A baseline to keep in version control: a report without all that differs between equal runs.

use std::io::Write;
use std::path::Path;

use super::compare::Baseline;
use super::json;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::model::{CaseResult, Group, Report, Solution, Verdict};

/// What is at `path` now. Anything but a report is refused, so that a slip of the hand destroys nothing.
pub(crate) fn existing(path: &Path) -> Result<Option<Report>> {
    if path.is_dir() {
        return Err(Error::content(path, None, "--save-baseline: this is a folder; name a file"));
    }
    let has_content = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    has_content.then(|| Report::load(path)).transpose()
}

/// Says whether the file has changed. The flaky cases of the one that it replaces are remembered.
pub(crate) fn save(report: &Report, path: &Path) -> Result<bool> {
    let coverage = report.coverage();
    if !coverage.has_every_result() || coverage.has_judge_error() {
        return Err(Error::content(path, None, "not saved: a baseline needs a run that judged every case"));
    }
    let mut bytes = Vec::new();
    json::write(&stable_form(report, existing(path)?.as_ref()), None, &mut bytes).cannot("write", path)?;
    if std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    std::fs::create_dir_all(files::folder_of(path)).cannot("write", path)?;
    files::replace(path, |file| file.write_all(&bytes))?;
    Ok(true)
}

fn stable_form(report: &Report, replaced: Option<&Report>) -> Report {
    let memory = replaced.filter(|_| !report.rules_out_flakiness());
    let memory = memory.map(|old| Baseline::new(old, report.has_several_solutions()));
    let was_flaky = |result: &CaseResult| memory.as_ref().is_some_and(|old| old.marks_flaky(result));
    let mut stable = Report {
        format: Report::FORMAT,
        complete: true,
        groups: report.groups.iter().map(|group| Group { time_limit_ms: None, ..group.clone() }).collect(),
        solutions: report.solutions.iter().map(stable_solution).collect(),
        results: report.results.iter().map(|own| stable_result(own, own.flaky || was_flaky(own))).collect(),
        ..Report::default()
    };
    stable.regrade();
    // An expectation may be about a message or a time, which are gone.
    for (grade, original) in stable.grades.iter_mut().zip(&report.grades) {
        grade.unmet.clone_from(&original.unmet);
    }
    stable
}

fn stable_solution(solution: &Solution) -> Solution {
    let Solution { name, scope, expect, rulings, .. } = solution.clone();
    Solution { name, scope, expect, rulings, ..Solution::default() }
}

fn stable_result(result: &CaseResult, flaky: bool) -> CaseResult {
    let known = CaseResult {
        case: result.case.clone(),
        solution: result.solution.clone(),
        group: result.group.clone(),
        hidden: result.hidden,
        fingerprint: result.fingerprint.filter(|_| !result.hidden),
        flaky,
        ..CaseResult::default()
    };
    if flaky {
        // Which verdict it got this time is chance.
        return CaseResult { verdict: Verdict::Skipped, ..known };
    }
    CaseResult { verdict: result.verdict, expected: result.expected, score: result.score, ..known }
}
