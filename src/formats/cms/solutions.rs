//! The solutions in `sol`, and what their `@check-` comments expect of them.

use std::path::{Path, PathBuf};

use super::outline::Outline;
use super::programs::Programs;
use crate::error::{Error, Result};
use crate::files;
use crate::formats::package::ReadPackage;
use crate::formats::tags;
use crate::model::{Code, Diagnostic, Expectation, PackageSolution, PathGlob, Verdict};

const MARK: &str = "@check-";
/// A score this close to an end of its range is that end.
const SLIVER: f64 = 1e-4;

pub(super) fn read(programs: &Programs, outline: &Outline, read: &mut ReadPackage) -> Result<()> {
    for recipe in &programs.solutions {
        let is_reference = programs.references.iter().any(|reference| reference.path == recipe.path);
        // The others may do anything that their comments do not rule out.
        let tolerated = if is_reference { &[][..] } else { &Verdict::RUN_FAILURES };
        let mut expect = vec![Expectation::new(&[], tolerated)];
        for (line, check) in tags::in_file(&recipe.path, MARK)? {
            let place = Place { path: &recipe.path, line };
            expect.extend(place.expectations(&check, outline, &mut read.errors)?);
        }
        read.package.solutions.push(PackageSolution::new(recipe.clone(), expect));
    }
    Ok(())
}

pub(super) fn note_folders(sol: &Path, notes: &mut Vec<Diagnostic>) -> Result<()> {
    if !sol.is_dir() {
        return Ok(());
    }
    let is_of_the_setter = |path: &&PathBuf| path.is_dir() && !path.ends_with("__pycache__");
    for folder in files::visible_entries(sol)?.iter().filter(is_of_the_setter) {
        notes.push(Diagnostic::new(folder, "not run: only the files directly in `sol` are solutions"));
    }
    Ok(())
}

struct Place<'a> {
    path: &'a Path,
    line: u64,
}

impl Place<'_> {
    /// `check` is such as `accepted: small st-*`.
    fn expectations(
        &self,
        check: &str,
        outline: &Outline,
        errors: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Expectation>> {
        let (result, patterns) = check.split_once(':').unwrap_or((check, ""));
        let Some(expectation) = expectation(result).filter(|_| check.contains(':')) else {
            return Err(self.fault(format!("`{MARK}{check}` is not a check such as `{MARK}accepted: NAME`")));
        };
        let mut expectations = Vec::new();
        for pattern in patterns.split_whitespace() {
            let glob = PathGlob::new(pattern).map_err(|cause| self.fault(cause))?;
            let count_before = expectations.len();
            for (index, subtask) in outline.subtasks.iter().enumerate() {
                if subtask.name.as_ref().is_some_and(|name| glob.matches(name)) {
                    let is_partial =
                        result == "partial-score" && !outline.is_summed && subtask.points > 2.0 * SLIVER;
                    expectations.push(Expectation {
                        cases: Some(globset::escape(&outline.group_name(index))),
                        score: is_partial.then_some([SLIVER, subtask.points - SLIVER]),
                        ..expectation.clone()
                    });
                }
            }
            if expectations.len() == count_before {
                let fault = self.fault(format!("not checked: no subtask has a name like `{pattern}`"));
                errors.push(Diagnostic::of_fault(&fault).with_code(Code::CannotCheck));
            }
        }
        Ok(expectations)
    }

    fn fault(&self, cause: String) -> Error {
        Error::content(self.path, Some(self.line), cause)
    }
}

fn expectation(result: &str) -> Option<Expectation> {
    use Verdict::{MemoryLimit, OutputLimit, RuntimeError, TimeLimit, WrongAnswer};
    let among_any = |required: &[Verdict]| Expectation::new(required, &Verdict::RUN_FAILURES);
    Some(match result {
        "accepted" => Expectation::new(&[], &[]),
        "partial-score" => Expectation::new(&[WrongAnswer], &[]),
        "wrong-answer" => among_any(&[WrongAnswer]),
        "time-limit-exceeded" | "wall-time-limit-exceeded" => among_any(&[TimeLimit]),
        "memory-limit-exceeded" => among_any(&[MemoryLimit]),
        // There, a program that is refused memory or disk crashes.
        "runtime-error" => among_any(&[RuntimeError, MemoryLimit, OutputLimit]),
        "zero" => among_any(&Verdict::RUN_FAILURES),
        _ => return None,
    })
}
