//! Decides which steps a declared case needs, given the files that it already has on disk.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::files;
use crate::model::{ANSWER, AnswerSource, Case, CaseError, Declaration, FindingCode, INPUT, PartSource};

/// What to do with a declared input or answer that the setter also keeps on disk.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ExistingFiles<'a> {
    /// Use the file as it is, and generate only what is missing.
    Trust,
    /// Generate everything from the declaration alone.
    Ignore,
    /// Use the file if it agrees with its declaration. Otherwise the case cannot be judged.
    Verify {
        /// The locations of the solutions that the run requires to pass every case.
        ///
        /// If the reference solution is among them, its own results show whether the answers on disk still fit it,
        /// so it is not run here as well.
        judged_solutions: &'a [PathBuf],
    },
}

/// One declared case that is to be generated.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) case: &'a Case,
    pub(super) declaration: &'a Declaration,
    /// Whether solutions are judged on the case, so that it needs a valid input. A self-test, for one, does not.
    pub(super) is_judged: bool,
    pub(super) existing: ExistingFiles<'a>,
    /// A dangling link counts as missing, since its target is usually more data that was not committed.
    pub(super) has_input_on_disk: bool,
}

impl<'a> Task<'a> {
    /// Returns `None` if the case is not declared.
    pub(super) fn new(case: &'a Case, is_judged: bool, existing: ExistingFiles<'a>) -> Option<Self> {
        let declaration = case.declared.as_deref()?;
        let has_input_on_disk = declaration.input_location.exists();
        Some(Self { case, declaration, is_judged, existing, has_input_on_disk })
    }

    /// Whether the input on disk is used without comparing it with the declared one.
    pub(super) fn trusts_input_on_disk(&self) -> bool {
        self.existing == ExistingFiles::Trust && self.has_input_on_disk
    }

    /// Whether files on disk are compared with what the declaration gives now.
    pub(super) fn verifies_files(&self) -> bool {
        matches!(self.existing, ExistingFiles::Verify { .. })
    }

    /// Whether the generator is run. Beside a trusted input, it is needed only if it may write the answer.
    pub(super) fn needs_generator(&self) -> bool {
        let Some(call) = &self.declaration.generator else { return false };
        !self.trusts_input_on_disk() || call.writes.iter().any(|(_, part)| *part == ANSWER)
    }

    /// Whether the input validators are run. An input that the setter wrote by hand is left to `validate`.
    pub(super) fn needs_validators(&self) -> bool {
        let is_handwritten = matches!(
            self.declaration.provided_parts.get(INPUT),
            Some(PartSource::Copy(path)) if *path == self.declaration.input_location
        );
        self.is_judged && !self.trusts_input_on_disk() && !is_handwritten
    }

    /// Whether the reference solution may have to be run, to make an answer or to verify the one on disk.
    pub(super) fn may_need_reference(&self) -> bool {
        self.declaration.answer == AnswerSource::Reference
            && !self.declaration.provided_parts.contains_key(ANSWER)
            && (!self.verifies_answer_on_disk() || self.needs_answer_to_compare())
    }

    /// Whether the case is judged by an answer on disk that a program once made. Its input need not be on disk too.
    pub(super) fn uses_answer_on_disk(&self) -> bool {
        self.existing != ExistingFiles::Ignore
            && !self.declaration.provided_parts.contains_key(ANSWER)
            && self.declaration.answer_location.exists()
    }

    /// Whether that answer has to be verified first.
    pub(super) fn verifies_answer_on_disk(&self) -> bool {
        self.verifies_files() && self.uses_answer_on_disk()
    }

    /// Whether verifying the answer on disk takes a new one from the reference solution or the built-in solver.
    pub(super) fn needs_answer_to_compare(&self) -> bool {
        let spec = &self.case.spec;
        // An interactor's output may differ from one run to the next.
        if self.declaration.answer != AnswerSource::Reference || !spec.is_batch() {
            return false;
        }
        match (&spec.validation.reference, self.existing) {
            (Some(reference), ExistingFiles::Verify { judged_solutions }) => {
                !judged_solutions.contains(&files::resolve_parent(&reference.path))
            }
            (reference, _) => reference.is_some() || spec.checking.problem.is_some(),
        }
    }

    /// Says that the case could not be generated, and where it is declared.
    pub(super) fn failure_message(&self, cause: impl Display) -> String {
        self.declaration.failure_message(&self.case.id, cause)
    }

    /// The error for a case that could not be generated.
    pub(super) fn failure(&self, cause: impl Display) -> CaseError {
        CaseError::GenerationFailed(FindingCode::CannotCheck, self.failure_message(cause))
    }

    /// The error for a case whose file at `path` is out of date. `detail` continues the sentence.
    pub(super) fn out_of_date(&self, path: &Path, detail: &str) -> CaseError {
        let (path, origin) = (path.display(), &self.declaration.origin);
        let message = format!(
            "{path}: this is not what {origin} declares{detail}; `casejudge validate --refresh` rewrites it"
        );
        CaseError::GenerationFailed(FindingCode::NotAsDeclared, message)
    }
}
