//! Checks one case by itself: the form of its files, the validity of its input, and whether its answer is right.
//!
//! `--fix` takes effect here. New answers are only proposed, and `write` decides later whether they are written.

use std::io::Write;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::built_in::{self, CaseWithProblem};
use super::declared::{self, PendingUpdates, Update};
use super::jury::Jury;
use super::normalize::{self, Normalized, TrailingBlanks};
use super::options::ValidateOptions;
use super::report::Findings;
use super::write::{NewContent, NewFile, Proposal};
use crate::checkers::{Comparison, Source};
use crate::discover;
use crate::error::{IoContext, Result};
use crate::files::{self, Content};
use crate::judge::{self, OpenCase, ValidatorError};
use crate::model::{Case, CaseError, CaseSpec, Checker, Declaration, Finding, FindingCode, InputKind};
use crate::problems::Problem;
use crate::reuse::Keep;
use crate::units::Bytes;

/// The encoding and whitespace of a larger file are not checked, since that reads it into memory.
const MAX_NORMALIZED: Bytes = Bytes::mib(128);

/// All that was found out about one case.
#[derive(Default)]
pub(super) struct Inspection {
    pub(super) findings: Findings,
    /// The files that `--fix` rewrote.
    pub(super) fixed: Vec<PathBuf>,
    /// The files that `--refresh` or `--write-answers` would write. It is boxed because most cases have none.
    pub(super) proposal: Option<Box<Proposal>>,
    /// Whether the case shows that the reference solution is wrong.
    pub(super) refutes_reference: bool,
    /// A hash that is equal for inputs that are the same test.
    pub(super) input_hash: Option<u128>,
    /// A hash that is equal for ids that differ only in letter case. It is computed here so that it is done in parallel.
    pub(super) lowercase_id_hash: u128,
    /// For a built-in problem, the class of the input in each dimension of the problem's coverage.
    pub(super) classes: Option<[usize; 2]>,
    /// Whether the command was cancelled before the inspection ended.
    pub(super) was_interrupted: bool,
}

/// Inspects one case. A declared case takes its entry from `updates`, and proposes it if its new answer is approved.
pub(super) fn inspect(
    jury: &Jury,
    CaseWithProblem { case, problem, is_guess }: CaseWithProblem,
    updates: &PendingUpdates,
    options: ValidateOptions,
) -> Inspection {
    let _span = tracing::debug_span!("validate", case = ?case.id).entered();
    let mut inspector = Inspector { jury, options, case, is_guess, found: Inspection::default() };
    match case.error.as_deref() {
        Some(error) => inspector.found.findings.push(unusable_case(case, error)),
        None if has_literal_input(case) => inspector.inspect_literal_case(),
        None => inspector.inspect_files(problem),
    }
    if let Some(declaration) = &case.declared {
        if let Some(update) = updates.take(case) {
            inspector.propose_update(declaration, update);
        }
        use_declared_paths(case, declaration, &mut inspector.found.findings);
    }
    Inspection {
        lowercase_id_hash: xxh3_128(case.id.to_lowercase().as_bytes()),
        was_interrupted: jury.context.cancel().is_cancelled(),
        ..inspector.found
    }
}

/// The inspection of one case, while it is under way.
struct Inspector<'a> {
    jury: &'a Jury<'a>,
    options: ValidateOptions,
    case: &'a Case,
    /// Whether the case's built-in problem is only a guess. Nothing that depends on the problem is then written.
    is_guess: bool,
    found: Inspection,
}

/// What the checks on the input mean for those on the answer.
struct CheckedInput {
    /// Whether the input is known to be valid. If not, no answer is checked against it or written for it.
    is_valid: bool,
    /// The built-in solver's output, if classifying the input produced it.
    solver_output: Option<Vec<u8>>,
}

impl<'a> Inspector<'a> {
    fn inspect_files(&mut self, problem: Option<&'static dyn Problem>) {
        let case = self.case;
        let Some(input) = self.or_report(FindingCode::Unreadable, &case.input, Content::open(&case.input))
        else {
            return;
        };
        let mut open = OpenCase::new(&case.spec, input, &case.input).on_disk();
        open.problem = problem;
        let is_valid = self.inspect_input(&mut open);
        let input = CheckedInput { is_valid, solver_output: self.inspect_instance(&open) };
        match case.answer.as_deref() {
            Some(path) => self.inspect_answer(&mut open, path, input),
            // If the guess is wrong, the answer that the user asked for is needed after all.
            None if open.requires_answer() || (self.is_guess && self.options.write_answers) => {
                self.handle_missing_answer(&mut open, input)
            }
            None => {}
        }
    }

    /// Inspects a case for which [`has_literal_input`] holds. Only the validators and the reference solution are run.
    fn inspect_literal_case(&mut self) {
        let case = self.case;
        let Some(mut open) =
            self.or_report(FindingCode::Unreadable, &case.input, OpenCase::open(case, false))
        else {
            return;
        };
        let is_valid = self.run_input_validators(&open);
        if case.has_no_answer() {
            self.handle_missing_answer(&mut open, CheckedInput { is_valid, solver_output: None });
        } else if let Some(finding) =
            self.check_reference(&mut open, case.answer.as_deref().unwrap_or(&case.input))
        {
            self.found.findings.push(finding);
        }
    }

    /// Returns whether the input is known to be valid.
    fn inspect_input(&mut self, open: &mut OpenCase) -> bool {
        let path = open.input_path;
        if self.or_report(FindingCode::InvalidInput, path, open.parse_input(false)).is_none() {
            return false;
        }
        if let Some(instance) = &open.instance {
            let canonical = instance.canonical_text();
            let normalize =
                if self.is_guess { normalize::normalize_guessed } else { normalize::normalize_to };
            self.check_form(path, &mut open.input, |bytes| normalize(bytes, canonical.as_bytes()));
        } else {
            let normalize = |bytes: &[u8]| normalize::normalize(bytes, TrailingBlanks::MayBeData);
            let normalized = self.check_form(path, &mut open.input, normalize).map(Content::Small);
            self.found.input_hash = input_hash(open.spec, normalized.as_ref().unwrap_or(&open.input));
        }
        if open.input.is_empty() && open.spec.extras.is_none() {
            self.found.findings.add(FindingCode::EmptyFile, path, None, "the input is empty");
        }
        self.run_input_validators(open)
    }

    /// Returns whether the validators accept the input.
    fn run_input_validators(&mut self, open: &OpenCase) -> bool {
        let (path, findings) = (open.input_path, &mut self.found.findings);
        match self.jury.cache.validate_input(open, Keep::Acceptance) {
            Ok(None) => return true,
            Ok(Some(ValidatorError { line, message })) => {
                findings.add(FindingCode::InvalidInput, path, line, message)
            }
            Err(error) => findings.add(FindingCode::CannotCheck, path, None, error),
        }
        false
    }

    /// Records what a built-in problem knows about the input. Returns the solver's output, if that came free.
    fn inspect_instance(&mut self, open: &OpenCase) -> Option<Vec<u8>> {
        let instance = open.instance.as_ref()?;
        let (classes, solver_output) = instance.classify();
        self.found.input_hash = Some(instance.identity());
        self.found.classes = Some(classes);
        for message in instance.constraint_violations() {
            self.found.findings.add(FindingCode::BeyondConstraints, open.input_path, None, message);
        }
        solver_output
    }

    fn inspect_answer(&mut self, open: &mut OpenCase<'a>, path: &'a Path, input: CheckedInput) {
        let Some(mut answer) = self.or_report(FindingCode::Unreadable, path, Content::open(path)) else {
            return;
        };
        // Only a checker or interactor knows what its answer file means.
        let is_opaque = open.spec.jury_programs().next().is_some();
        if answer.is_empty()
            && input.solver_output.is_none()
            && !is_opaque
            && open.spec.extras.is_none()
            && !open.spec.ignores_output()
        {
            self.found.findings.add(FindingCode::EmptyFile, path, None, "the answer is empty");
        }
        let blanks = if is_opaque { TrailingBlanks::MayBeData } else { TrailingBlanks::Insignificant };
        self.check_form(path, &mut answer, |bytes| normalize::normalize(bytes, blanks));
        // Searching an empty output shows whether each line of the answer is a valid pattern.
        if let Some(comparison) = search_of(open.spec)
            && let Err(cause) = comparison.check_sources(Source::Bytes(b""), answer.source())
        {
            return self.found.findings.add(FindingCode::CannotCheck, path, None, cause.to_string());
        }
        if !input.is_valid {
            return;
        }

        let checked =
            built_in::check_answer(open, &answer, input.solver_output.as_deref()).cannot("read", path);
        let Some(rejection) = self.or_report(FindingCode::CannotCheck, path, checked) else { return };
        if let Some(ValidatorError { line, message }) = rejection {
            let mut finding = Finding::new(FindingCode::WrongAnswer, path, line, message);
            if self.is_guess {
                finding.fix = "correct the answer, or run `casejudge validate --refresh` with `--problem`";
            }
            return self.handle_wrong_answer(open, path, finding);
        }

        (open.answer, open.answer_path) = (Some(answer), Some(path));
        let validated = self.jury.validate_answer(open, Keep::Acceptance);
        if let Some((code, rejection)) = self.or_report(FindingCode::CannotCheck, path, validated).flatten() {
            self.found.findings.add(code, path, rejection.line, rejection.message);
        }
        let Some(finding) = self.check_reference(open, path) else { return };
        // An answer that the built-in solver agrees with stays, whatever the reference solution prints.
        if finding.code == FindingCode::WrongAnswer && open.instance.is_none() {
            self.handle_wrong_answer(open, path, finding);
        } else {
            self.found.findings.push(finding);
        }
    }

    /// Judges the reference solution against the answer in `open`, and returns a finding if it fails.
    fn check_reference(&mut self, open: &mut OpenCase, answer_path: &Path) -> Option<Finding> {
        let check = self.jury.check_reference(self.case, open, answer_path);
        self.found.refutes_reference |= check.refutes_reference;
        check.finding
    }

    /// Reports problems with a file's encoding and whitespace, or fixes them under `--fix`.
    ///
    /// `content` is updated if the file is rewritten. Returns the normalized bytes if the file still differs from them.
    fn check_form(
        &mut self,
        path: &Path,
        content: &mut Content,
        normalize: impl FnOnce(&[u8]) -> Normalized,
    ) -> Option<Vec<u8>> {
        let spec = &*self.case.spec;
        // If every byte counts, no form is better than another.
        if matches!(&spec.checking.checker, Some(Checker::Compare(comparison)) if comparison.is_whitespace_sensitive())
        {
            return None;
        }
        let Normalized { mut issues, mut bytes } = match &*content {
            Content::Small(bytes) => normalize(bytes),
            Content::Large(_) => normalize(&self.read_large_file(content, path)?),
        };
        // Ignoring a code says that the setter wants that form, so the file is left alone.
        let is_intended = issues.iter().any(|issue| spec.validation.ignored_codes.contains(&issue.code));
        let is_declared = self.case.declared.is_some();
        if self.options.fix
            && !is_intended
            && !is_declared
            && let Some(bytes) = bytes.take()
        {
            self.or_report(
                FindingCode::CannotCheck,
                path,
                files::replace(path, |file| file.write_all(&bytes)),
            )?;
            *content = Content::Small(bytes);
            self.found.fixed.push(path.into());
            issues.retain(|issue| !issue.is_fixable);
        }
        for issue in issues {
            let mut finding = Finding::new(issue.code, path, Some(issue.line), issue.message);
            if is_declared {
                finding.fix = "change the generator, solution or declaration that it comes from";
            } else if is_intended || !issue.is_fixable {
                finding.fix = "edit the file; `--fix` leaves it, since this may be part of the data";
            }
            self.found.findings.push(finding);
        }
        bytes
    }

    /// Reads a whole file into memory, or adds a finding if it is too large or cannot be read.
    fn read_large_file(&mut self, content: &Content, path: &Path) -> Option<Vec<u8>> {
        let length = self.or_report(FindingCode::Unreadable, path, content.length().cannot("read", path))?;
        if length > MAX_NORMALIZED.0 {
            let message = format!("over {MAX_NORMALIZED}, so its encoding and line ends were not checked");
            self.found.findings.add(FindingCode::Unsupported, path, None, message);
            return None;
        }
        self.or_report(FindingCode::Unreadable, path, content.read_all(MAX_NORMALIZED).cannot("read", path))
    }

    /// Proposes to replace a wrong answer under `--refresh`, and otherwise reports `finding`.
    fn handle_wrong_answer(&mut self, open: &mut OpenCase, path: &Path, finding: Finding) {
        let expects_more_than_output =
            open.spec.extras.as_ref().is_some_and(|extras| extras.needs_a_program());
        // A declared case's answer is replaced through its `Update`.
        let is_replaceable = self.case.declared.is_none()
            && open.spec.checking.interactor.is_none()
            && search_of(open.spec).is_none()
            && !expects_more_than_output;
        if !(self.options.refresh && is_replaceable) {
            return self.found.findings.push(finding);
        }
        let solver_output = open.instance.as_ref().map(|instance| instance.solve());
        self.propose_answer(open, path.into(), solver_output, finding);
    }

    /// Proposes the missing answer under `--write-answers`, and otherwise reports that it is missing.
    fn handle_missing_answer(&mut self, open: &mut OpenCase, input: CheckedInput) {
        let mut finding =
            Finding::new(FindingCode::MissingAnswer, open.input_path, None, "this input has no answer");
        if self.is_guess {
            finding.fix = "add the answer, or run `casejudge validate --write-answers` with `--problem` or `--reference`";
        } else if open.problem.is_none() && open.spec.validation.reference.is_none() {
            finding.fix = "add the answer, or run `casejudge validate --write-answers --reference SOLUTION`";
        }
        if search_of(open.spec).is_some() {
            finding.fix = "write the lines that the checker is to look for";
        }
        if !(self.options.write_answers && input.is_valid) || search_of(open.spec).is_some() {
            return self.found.findings.push(finding);
        }
        let configured_path = open.spec.extras.as_ref().and_then(|extras| extras.answer.file());
        let path = configured_path.map_or_else(|| discover::answer_path_for(open.input_path), PathBuf::from);
        self.propose_answer(open, path, input.solver_output, finding);
    }

    /// Proposes to write an answer at `path` that resolves `finding`. If none can be trusted, it reports the finding.
    ///
    /// The answer is `solver_output` if there is one, and otherwise the reference solution's output.
    fn propose_answer(
        &mut self,
        open: &mut OpenCase,
        path: PathBuf,
        solver_output: Option<Vec<u8>>,
        finding: Finding,
    ) {
        let replaces = finding.code == FindingCode::WrongAnswer;
        let mut reference = None;
        let content = match (solver_output, self.jury.reference(open.spec)) {
            _ if self.is_guess => None,
            (Some(output), _) => Some(NewContent::Bytes(output)),
            (None, Some(program)) => {
                reference = open.spec.validation.reference.as_ref().map(|recipe| recipe.path.clone());
                let content = judge::reference_output(self.jury.context, open, &program).and_then(|output| {
                    self.jury.approve_new_answer(open, &output, replaces)?;
                    NewContent::from_output(&output)
                });
                self.or_report(FindingCode::CannotCheck, open.input_path, content)
            }
            (None, None) => None,
        };
        let Some(content) = content else { return self.found.findings.push(finding) };
        let files = vec![NewFile { path, content, replaces }];
        self.found.proposal = Some(Box::new(Proposal { files, reference, findings: vec![finding] }));
    }

    /// Proposes a declared case's update, unless it holds an answer that may not be written.
    fn propose_update(&mut self, declaration: &Declaration, update: Update) {
        let approval = self.approve_update(declaration, &update);
        if self.or_report(FindingCode::CannotCheck, &declaration.answer_location, approval) == Some(true) {
            self.found.proposal = Some(Box::new(update.proposal));
        } else {
            self.found.findings.extend(update.proposal.findings);
        }
    }

    /// Returns whether the update may be written. If not, a finding or the error says why.
    fn approve_update(&mut self, declaration: &Declaration, update: &Update) -> Result<bool> {
        let answer_path = declaration.answer_location.as_path();
        let answer_file = update.proposal.files.iter().find(|file| file.path == answer_path);
        let (Some(answer_file), Some(new_answer)) = (answer_file, &self.case.answer) else { return Ok(true) };
        if !declared::has_computed_answer(declaration) {
            return Ok(true);
        }
        if self.found.findings.contains(FindingCode::InvalidInput) {
            return Ok(false);
        }
        let mut open = OpenCase::open(self.case, false)?;
        let mut overrules_old_answer = false;
        if answer_file.replaces && !update.changes_input {
            (open.answer, open.answer_path) = (Some(Content::open(answer_path)?), Some(answer_path));
            match self.check_reference(&mut open, answer_path) {
                Some(finding) if finding.code == FindingCode::WrongAnswer => overrules_old_answer = true,
                Some(finding) => {
                    self.found.findings.push(finding);
                    return Ok(false);
                }
                None => {}
            }
        }
        self.jury.approve_new_answer(&mut open, &Content::open(new_answer)?, overrules_old_answer)?;
        Ok(true)
    }

    fn or_report<T>(&mut self, code: FindingCode, file: &Path, result: Result<T>) -> Option<T> {
        self.found.findings.or_report(code, file, result)
    }
}

/// The finding for a case that could not be discovered or generated in full.
fn unusable_case(case: &Case, error: &CaseError) -> Finding {
    let input = &*case.input;
    match error {
        CaseError::NoInput => {
            Finding::new(FindingCode::MissingInput, input, None, "this answer has no input")
        }
        CaseError::Unusable(cause) => Finding::new(FindingCode::NameCollision, input, None, cause),
        CaseError::GenerationFailed(code, cause) => Finding::new(*code, input, None, cause),
        CaseError::Malformed(diagnostic) => {
            let (line, cause) = diagnostic.line_and_cause();
            let file = if diagnostic.path.as_os_str().is_empty() { input } else { &diagnostic.path };
            Finding::new(FindingCode::Unreadable, file, line, cause)
        }
    }
}

/// Whether the input is a script, a source file or a line of arguments, which has no normal form to check.
fn has_literal_input(case: &Case) -> bool {
    case.spec.extras.as_ref().is_some_and(|extras| extras.input != InputKind::Ordinary)
}

/// Makes the findings on generated files name the paths that those would have in the package, and not in the cache.
fn use_declared_paths(case: &Case, declaration: &Declaration, findings: &mut Findings) {
    for finding in findings.iter_mut() {
        if finding.file == files::name_text(&*case.input) {
            finding.file = files::name_text(&declaration.input_location);
        } else if case.answer.as_deref().is_some_and(|answer| finding.file == files::name_text(answer)) {
            finding.file = files::name_text(&declaration.answer_location);
        }
    }
}

/// Hashes a normalized input. The same bytes are a different test in another package, or with other arguments or files.
fn input_hash(spec: &CaseSpec, input: &Content) -> Option<u128> {
    let content_hash = input.fingerprint().ok()?;
    let settings = format!("{:?}", (&spec.validation.root_folder, &spec.io.arguments, &spec.io.files));
    Some(u128::from(content_hash) << 64 | u128::from(xxh3_64(settings.as_bytes())))
}

/// Returns the case's checker if its answer holds only what to look for, so that no output can be saved as the answer.
fn search_of(spec: &CaseSpec) -> Option<&Comparison> {
    match &spec.checking.checker {
        Some(Checker::Compare(comparison)) if !comparison.matches_whole_output() => Some(comparison),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_input_hash_depends_on_the_content_and_on_the_arguments() {
        let hash = |spec: &CaseSpec, input: &str| input_hash(spec, &Content::Small(input.into())).unwrap();
        let plain = CaseSpec::default();
        let mut with_argument = CaseSpec::default();
        with_argument.io.arguments.push("--fast".into());
        assert_eq!(hash(&plain, "1\n"), hash(&plain.clone(), "1\n"));
        assert_ne!(hash(&plain, "1\n"), hash(&plain, "2\n"));
        assert_ne!(hash(&plain, "1\n"), hash(&with_argument, "1\n"));
    }
}
