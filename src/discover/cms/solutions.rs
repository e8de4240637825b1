//! Reads what is expected of the solutions in `sol`, from their `@check-` comments.

use std::path::{Path, PathBuf};

use super::plan::TestPlan;
use super::programs::TaskPrograms;
use crate::discover::package::{LoadedPackage, find_tags};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Diagnostic, Expectation, FindingCode, PackageSolution, PathGlob, Verdict};

const MARK: &str = "@check-";
/// How far a partial score must be from both zero and the full score.
const SCORE_EPSILON: f64 = 1e-4;

/// Adds the task's solutions to `loaded`. A reference must pass every case.
pub(super) fn read(programs: &TaskPrograms, plan: &TestPlan, loaded: &mut LoadedPackage) -> Result<()> {
    for recipe in &programs.solutions {
        let is_reference = programs.references.iter().any(|reference| reference.path == recipe.path);
        // Any other solution may fail in any way that its comments do not rule out.
        let tolerated = if is_reference { &[][..] } else { &Verdict::RUN_FAILURES };
        let mut expect = vec![Expectation::new(&[], tolerated)];
        for (line, check) in find_tags(&recipe.path, MARK)? {
            let location = TagLocation { path: &recipe.path, line };
            expect.extend(location.expectations(&check, plan, &mut loaded.errors));
        }
        loaded.package.solutions.push(PackageSolution::new(recipe.clone(), expect));
    }
    Ok(())
}

/// Adds a note for each folder in `sol`, since its files are not run.
pub(super) fn note_folders(sol: &Path, notes: &mut Vec<Diagnostic>) -> Result<()> {
    if !sol.is_dir() {
        return Ok(());
    }
    let is_source_folder = |path: &&PathBuf| path.is_dir() && !path.ends_with("__pycache__");
    for folder in files::visible_entries(sol)?.iter().filter(is_source_folder) {
        notes.push(Diagnostic::new(folder, "not run: only the files directly in `sol` are solutions"));
    }
    Ok(())
}

/// The position of a `@check-` comment, for errors.
struct TagLocation<'a> {
    path: &'a Path,
    line: u64,
}

impl TagLocation<'_> {
    /// Converts a comment's `check`, such as `accepted: small st-*`, into an expectation for each subtask
    /// that it names. A malformed check, or a pattern that matches no subtask, is added to `errors`.
    fn expectations(&self, check: &str, plan: &TestPlan, errors: &mut Vec<Diagnostic>) -> Vec<Expectation> {
        let (result, patterns) = check.split_once(':').unwrap_or((check, ""));
        let Some(expectation) = expectation(result).filter(|_| check.contains(':')) else {
            errors.push(
                self.not_checked(format!("`{MARK}{check}` is not a check such as `{MARK}accepted: NAME`")),
            );
            return Vec::new();
        };
        let mut expectations = Vec::new();
        for pattern in patterns.split_whitespace() {
            let glob = PathGlob::new(pattern);
            let count_before = expectations.len();
            for (index, subtask) in plan.subtasks.iter().enumerate() {
                if let (Some(name), Ok(glob)) = (&subtask.name, &glob)
                    && glob.matches(name)
                {
                    expectations.push(Expectation {
                        cases: Some(globset::escape(&plan.group_name(index))),
                        score: score_range(result, subtask.points).filter(|_| !plan.is_summed),
                        ..expectation.clone()
                    });
                }
            }
            if expectations.len() == count_before {
                errors.push(self.not_checked(format!("no subtask has a name like `{pattern}`")));
            }
        }
        expectations
    }

    fn not_checked(&self, cause: String) -> Diagnostic {
        let error = Error::content(self.path, Some(self.line), format!("not checked: {cause}"));
        Diagnostic::from_error(&error).with_code(FindingCode::CannotCheck)
    }
}

/// Returns the score that `result` implies for a subtask that scores as its worst case.
///
/// task-maker tells a partly right output from a wrong one. Both are `WA` here, so only the score shows which it was.
fn score_range(result: &str, points: f64) -> Option<[f64; 2]> {
    match result {
        _ if points <= 2.0 * SCORE_EPSILON => None,
        "partial-score" => Some([SCORE_EPSILON, points - SCORE_EPSILON]),
        "wrong-answer" | "zero" => Some([0.0, 0.0]),
        _ => None,
    }
}

/// Maps one of task-maker's result names to an expectation.
fn expectation(result: &str) -> Option<Expectation> {
    use Verdict::{MemoryLimit, OutputLimit, RuntimeError, TimeLimit, WrongAnswer};
    let among_any = |required: &[Verdict]| Expectation::new(required, &Verdict::RUN_FAILURES);
    Some(match result {
        "accepted" => Expectation::new(&[], &[]),
        "partial-score" => Expectation::new(&[WrongAnswer], &[]),
        "wrong-answer" => among_any(&[WrongAnswer]),
        "time-limit-exceeded" | "wall-time-limit-exceeded" => among_any(&[TimeLimit]),
        "memory-limit-exceeded" => among_any(&[MemoryLimit]),
        // In task-maker, a program that is refused memory or disk space crashes.
        "runtime-error" => among_any(&[RuntimeError, MemoryLimit, OutputLimit]),
        "zero" => among_any(&Verdict::RUN_FAILURES),
        _ => return None,
    })
}
