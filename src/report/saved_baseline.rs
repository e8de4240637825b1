//! `--save-baseline`: a report without times, messages or anything else that differs between equal runs, so
//! that it can be kept in version control.

use std::io::Write;
use std::path::Path;

use super::compare::Baseline;
use super::json;
use super::outcome::Evaluation;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::model::{CaseResult, Group, Report, Solution, Verdict};

/// Loads the baseline that saving to `path` would replace, if there is one.
///
/// It fails if the file is not a report, so that a mistyped path cannot overwrite something else.
pub(crate) fn existing(path: &Path) -> Result<Option<Report>> {
    if path.is_dir() {
        return Err(Error::content(path, None, "--save-baseline: this is a folder; name a file"));
    }
    let has_content = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    has_content.then(|| Report::load(path)).transpose()
}

/// Saves the run as a baseline, and returns whether that changed the file. The run must have judged every
/// case.
pub(crate) fn save(evaluation: &Evaluation, path: &Path) -> Result<bool> {
    let Evaluation { report, coverage, .. } = evaluation;
    if !coverage.has_every_result() || coverage.has_judge_error() || coverage.scored_by_hand > 0 {
        return Err(Error::content(path, None, "not saved: a baseline needs a run that judged every case"));
    }
    let mut bytes = Vec::new();
    json::write(&stable_form(report, existing(path)?.as_ref()), &mut bytes).cannot("write", path)?;
    if std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    std::fs::create_dir_all(files::folder_of(path)).cannot("write", path)?;
    files::replace(path, |file| file.write_all(&bytes))?;
    Ok(true)
}

/// Reduces `report` to the fields that are the same in equal runs.
///
/// Cases that the `replaced` baseline marks as flaky stay marked, unless this run repeated them often enough
/// to show otherwise.
fn stable_form(report: &Report, replaced: Option<&Report>) -> Report {
    let old_marks = replaced.filter(|_| !report.rules_out_flakiness());
    let old_marks = old_marks.map(|old| Baseline::new(old, report.has_several_solutions()));
    let was_flaky = |result: &CaseResult| old_marks.as_ref().is_some_and(|old| old.marks_flaky(result));
    let mut stable = Report {
        format: Report::FORMAT,
        complete: true,
        groups: report.groups.iter().map(|group| Group { time_limit_ms: None, ..group.clone() }).collect(),
        solutions: report.solutions.iter().filter(|solution| !solution.absent).map(stable_solution).collect(),
        results: report
            .results
            .iter()
            .map(|result| stable_result(result, result.flaky || was_flaky(result)))
            .collect(),
        ..Report::default()
    };
    stable.compute_grades();
    // An expectation may depend on messages or times, which have been removed, so it cannot be checked again.
    for (grade, original) in stable.grades.iter_mut().zip(&report.grades) {
        grade.unmet.clone_from(&original.unmet);
    }
    stable
}

fn stable_solution(solution: &Solution) -> Solution {
    let Solution { name, scope, expect, grader_results, .. } = solution.clone();
    Solution { name, scope, expect, grader_results, ..Solution::default() }
}

fn stable_result(result: &CaseResult, flaky: bool) -> CaseResult {
    let stable = CaseResult {
        case: result.case.clone(),
        solution: result.solution.clone(),
        group: result.group.clone(),
        hidden: result.hidden,
        fingerprint: result.fingerprint.filter(|_| !result.hidden),
        flaky,
        ..CaseResult::default()
    };
    if flaky {
        // A flaky case's verdict varies, and storing it would change the file from run to run.
        return CaseResult { verdict: Verdict::Skipped, ..stable };
    }
    CaseResult {
        verdict: result.verdict,
        expected: result.expected,
        score: result.score,
        credit_ppm: result.credit_ppm,
        ..stable
    }
}
