//! Everything that can be found out about one case by itself.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::Validator;
use super::guessing::Subject;
use super::hygiene::{self, Blanks};
use super::writing::{NewContent, NewFile, Proposal};
use crate::checkers::{Comparison, Outcome, Source};
use crate::engine::{Objection, OpenCase};
use crate::error::{IoContext, Result};
use crate::files::{self, Content};
use crate::formats;
use crate::model::{ANSWER, Case, CaseSpec, Code, Fault, Finding, InputKind};

#[derive(Default)]
pub(super) struct Inspection {
    pub(super) findings: Vec<Finding>,
    pub(super) fixed: Vec<PathBuf>,
    pub(super) proposal: Option<Box<Proposal>>,
    /// Whether the case shows that the reference solution is wrong.
    pub(super) refutes_reference: bool,
    /// Whether the answer is better evidence than the reference solution alone.
    pub(super) answer_outranks_reference: bool,
    /// Equal for inputs that are the same test.
    pub(super) identity: Option<u128>,
    pub(super) classes: Option<[usize; 2]>,
    /// Whether the case is declared. Its files are then mended by mending that.
    pub(super) is_declared: bool,
    /// Whether the case's problem is only a guess. Nothing that depends on the problem is then written.
    pub(super) is_guess: bool,
}

impl Inspection {
    pub(super) fn add(&mut self, code: Code, file: &Path, line: Option<u64>, message: impl ToString) {
        self.findings.push(Finding::new(code, file, line, message));
    }

    /// `None` if that failed, which is then a finding.
    pub(super) fn or_report<T>(&mut self, code: Code, file: &Path, attempt: Result<T>) -> Option<T> {
        match attempt {
            Ok(value) => return Some(value),
            // The error may be about another file, such as a helper's, so it keeps its path.
            Err(error) if code == Code::CannotCheck => self.add(code, file, None, error),
            Err(error) => {
                let (line, cause) = error.without_file();
                self.add(code, file, line, cause);
            }
        }
        None
    }
}

/// What the input tells about the answer.
struct Insight {
    /// If not, no answer is checked against it, or written for it.
    is_valid: bool,
    /// The built-in solver's output.
    solved: Option<Vec<u8>>,
}

impl Validator<'_> {
    pub(super) fn inspect(&self, subject: Subject) -> Inspection {
        let input = &subject.case.input;
        let mut found = Inspection {
            is_declared: subject.case.declared.is_some(),
            is_guess: subject.is_guess,
            answer_outranks_reference: self.answer_outranks_reference(subject.case),
            ..Inspection::default()
        };
        match subject.case.fault.as_deref() {
            Some(Fault::NoInput) => found.add(Code::MissingInput, input, None, "this answer has no input"),
            Some(Fault::Unusable(cause)) => found.add(Code::NameCollision, input, None, cause),
            Some(Fault::Unmade(code, cause)) => found.add(*code, input, None, cause),
            Some(Fault::Malformed(remark)) => {
                let (line, cause) = remark.line_and_cause();
                let file = if remark.path.as_os_str().is_empty() { &**input } else { &remark.path };
                found.add(Code::Unreadable, file, line, cause);
            }
            None if is_literal(subject.case) => self.inspect_as_it_is(subject.case, &mut found),
            None => self.inspect_files(subject, &mut found),
        }
        if found.is_declared {
            self.propose_declared_files(subject.case, &mut found);
        }
        name_by_places(subject.case, &mut found.findings);
        found
    }

    /// A package's sample answers, and those that a declaration spells out, were checked by a person.
    fn answer_outranks_reference(&self, case: &Case) -> bool {
        let Some(reference) = &case.spec.validation.reference else { return false };
        !self.options.trust_reference
            && match &case.declared {
                Some(declaration) => declaration.given.contains_key(ANSWER),
                None => {
                    let package = self.accepted.package_of(reference);
                    !case.is_secret && package.is_some_and(|package| case.input.starts_with(&package.path))
                }
            }
    }

    fn inspect_files(&self, Subject { case, problem, .. }: Subject, found: &mut Inspection) {
        let Some(input) = found.or_report(Code::Unreadable, &case.input, Content::open(&case.input)) else {
            return;
        };
        let mut open = OpenCase::new(&case.spec, input, &case.input).on_disk();
        open.problem = problem;
        let is_valid = self.inspect_input(&mut open, found);
        let solved = inspect_instance(&open, found);
        let insight = Insight { is_valid, solved };
        match case.answer.as_deref() {
            Some(path) => self.inspect_answer(&mut open, path, insight, found),
            // If the guess is wrong, the answer that the user asked for is needed after all.
            None if open.needs_answer() || (found.is_guess && self.options.write_answers) => {
                self.supply_answer(&mut open, insight, found)
            }
            None => {}
        }
    }

    fn inspect_as_it_is(&self, case: &Case, found: &mut Inspection) {
        let Some(mut open) = found.or_report(Code::Unreadable, &case.input, OpenCase::open(case, false))
        else {
            return;
        };
        let insight = Insight { is_valid: self.ask_validators(&open, found), solved: None };
        if case.lacks_answer() {
            return self.supply_answer(&mut open, insight, found);
        }
        let path = case.answer.as_deref().unwrap_or(&case.input);
        let finding = self.check_with_reference(&mut open, path, found);
        found.findings.extend(finding);
    }

    /// Returns whether the input is known to be valid.
    fn inspect_input(&self, open: &mut OpenCase, found: &mut Inspection) -> bool {
        let path = open.input_path;
        if found.or_report(Code::InvalidInput, path, open.understand(false)).is_none() {
            return false;
        }
        self.tidy_input(open, found);
        if open.input.is_empty() && open.spec.extras.is_none() {
            found.add(Code::EmptyFile, path, None, "the input is empty");
        }
        self.ask_validators(open, found)
    }

    /// Returns whether they accept the input.
    fn ask_validators(&self, open: &OpenCase, found: &mut Inspection) -> bool {
        let path = open.input_path;
        match self.judge.objection_to_input(open) {
            Ok(None) => return true,
            Ok(Some(Objection { line, message })) => found.add(Code::InvalidInput, path, line, message),
            Err(error) => found.add(Code::CannotCheck, path, None, error),
        }
        false
    }

    /// An input of no built-in problem gets its identity here, from its clean form.
    fn tidy_input(&self, open: &mut OpenCase, found: &mut Inspection) {
        let path = open.input_path;
        if let Some(instance) = &open.instance {
            let clean = instance.clean_text();
            let tidy = if found.is_guess { hygiene::tidy_towards } else { hygiene::tidy_to };
            self.tidy(open.spec, path, &mut open.input, found, |bytes| tidy(bytes, clean.as_bytes()));
            return;
        }
        let tidy = |bytes: &[u8]| hygiene::tidy(bytes, Blanks::MaybeData);
        found.identity = match self.tidy(open.spec, path, &mut open.input, found, tidy) {
            Some(clean) => identity(open.spec, &Content::Small(clean)),
            None => identity(open.spec, &open.input),
        };
    }

    fn inspect_answer<'a>(
        &self,
        open: &mut OpenCase<'a>,
        path: &'a Path,
        insight: Insight,
        found: &mut Inspection,
    ) {
        let Some(mut answer) = found.or_report(Code::Unreadable, path, Content::open(path)) else { return };
        // Only the helper knows what its answer means.
        let is_opaque = open.spec.jury_programs().next().is_some();
        if answer.is_empty() && insight.solved.is_none() && !is_opaque && open.spec.extras.is_none() {
            found.add(Code::EmptyFile, path, None, "the answer is empty");
        }
        let blanks = if is_opaque { Blanks::MaybeData } else { Blanks::Meaningless };
        self.tidy(open.spec, path, &mut answer, found, |bytes| hygiene::tidy(bytes, blanks));
        if !insight.is_valid {
            return;
        }
        match built_in_objection(open, &answer, insight.solved).cannot("read", path) {
            Ok(None) => {}
            Ok(Some(Objection { line, message })) => {
                let mut finding = Finding::new(Code::WrongAnswer, path, line, message);
                if found.is_guess {
                    finding.fix =
                        "correct the answer, or run `casejudge validate --refresh` with `--problem`";
                }
                return self.refresh_answer(open, path, finding, found);
            }
            Err(error) => return found.add(Code::CannotCheck, path, None, error),
        }
        open.answer = Some(answer);
        open.answer_path = Some(path);
        found.findings.extend(self.findings_on_answer_alone(open, path));
        let Some(finding) = self.check_with_reference(open, path, found) else { return };
        // An answer that the built-in solver agrees with stays, whatever the reference solution prints.
        if finding.code == Code::WrongAnswer && open.instance.is_none() {
            self.refresh_answer(open, path, finding, found);
        } else {
            found.findings.push(finding);
        }
    }

    /// Proposes to replace a wrong answer under `--refresh`, or else reports it with `finding`.
    fn refresh_answer(&self, open: &mut OpenCase, path: &Path, finding: Finding, found: &mut Inspection) {
        let asks_for_more = open.spec.extras.as_ref().is_some_and(|extras| extras.needs_a_program());
        if !self.options.refresh
            || found.is_declared
            || open.spec.checking.interactor.is_some()
            || asks_for_more
        {
            return found.findings.push(finding);
        }
        let solved = open.instance.as_ref().map(|instance| instance.solve());
        self.propose_answer(open, path.into(), solved, finding, found);
    }

    /// Proposes the missing answer under `--write-answers`, or else reports it.
    fn supply_answer(&self, open: &mut OpenCase, insight: Insight, found: &mut Inspection) {
        let finding = missing_answer(open, found.is_guess);
        if !(self.options.write_answers && insight.is_valid) {
            return found.findings.push(finding);
        }
        let own_path = open.spec.extras.as_ref().and_then(|extras| extras.answer.file());
        let path = own_path.map_or_else(|| formats::answer_path_for(open.input_path), PathBuf::from);
        self.propose_answer(open, path, insight.solved, finding, found);
    }

    /// Proposes an answer that resolves `finding` if one is certain, and otherwise reports the finding.
    ///
    /// `solved` is the built-in solver's output.
    fn propose_answer(
        &self,
        open: &mut OpenCase,
        path: PathBuf,
        solved: Option<Vec<u8>>,
        finding: Finding,
        found: &mut Inspection,
    ) {
        let replaces = finding.code == Code::WrongAnswer;
        let mut reference = None;
        let content = match (solved, self.reference_program(open.spec)) {
            _ if found.is_guess => None,
            (Some(solved), _) => Some(NewContent::Bytes(solved)),
            (None, Some(program)) => {
                reference = open.spec.validation.reference.as_ref().map(|recipe| recipe.path.clone());
                let content = self.judge.reference_output(open, program).and_then(|output| {
                    self.approve_answer(open, &output, replaces)?;
                    NewContent::of_output(&output)
                });
                found.or_report(Code::CannotCheck, open.input_path, content)
            }
            (None, None) => None,
        };
        let Some(content) = content else { return found.findings.push(finding) };
        let files = vec![NewFile { path, content, replaces }];
        found.proposal = Some(Box::new(Proposal { files, reference, findings: vec![finding] }));
    }
}

/// A script, a source file or a line of arguments has no form that a contestant's `scanf` would like better.
fn is_literal(case: &Case) -> bool {
    case.spec.extras.as_ref().is_some_and(|extras| extras.input != InputKind::Ordinary)
}

/// The setter knows a made file by where it would lie.
fn name_by_places(case: &Case, findings: &mut [Finding]) {
    let Some(declaration) = &case.declared else { return };
    for finding in findings {
        if finding.file == files::name_text(&*case.input) {
            finding.file = files::name_text(&declaration.input_place);
        } else if case.answer.as_deref().is_some_and(|answer| finding.file == files::name_text(answer)) {
            finding.file = files::name_text(&declaration.answer_place);
        }
    }
}

/// Notes what a built-in problem says of the input. Returns the solver's output, if that came free.
fn inspect_instance(open: &OpenCase, found: &mut Inspection) -> Option<Vec<u8>> {
    let instance = open.instance.as_ref()?;
    let (classes, solved) = instance.classify();
    found.identity = Some(instance.identity());
    found.classes = Some(classes);
    for oddity in instance.oddities() {
        found.add(Code::BeyondConstraints, open.input_path, None, oddity);
    }
    solved
}

/// The same bytes are another test in another package, or with other arguments or files.
fn identity(spec: &CaseSpec, clean_input: &Content) -> Option<u128> {
    let input_hash = clean_input.fingerprint().ok()?;
    let context = format!("{:?}", (&spec.validation.home, &spec.io.arguments, &spec.io.files));
    let context_hash = xxh3_64(context.as_bytes());
    Some(u128::from(input_hash) << 64 | u128::from(context_hash))
}

/// What a built-in problem's solver, or else its checker, has against the answer.
pub(super) fn built_in_objection(
    open: &OpenCase,
    answer: &Content,
    solved: Option<Vec<u8>>,
) -> std::io::Result<Option<Objection>> {
    if let Some(solved) = solved {
        let outcome = Comparison::exact().check_sources(answer.source(), Source::Bytes(&solved))?;
        return Ok(objection_in(outcome, "the built-in solver disagrees"));
    }
    if let Some(instance) = &open.instance
        && !answer.is_empty()
        && let Some(outcome) = instance.check(answer.source())
    {
        return Ok(objection_in(outcome?, "the checker rejects this output"));
    }
    Ok(None)
}

fn objection_in(outcome: Outcome, opening: &str) -> Option<Objection> {
    let Outcome::Rejected(rejection) = outcome else { return None };
    let message = match rejection.rule {
        Some(rule) => format!("{opening}: {rule}: {}", rejection.message),
        None => format!("{opening}: {}", rejection.message),
    };
    Some(Objection { line: Some(rejection.line), message })
}

fn missing_answer(open: &OpenCase, is_guess: bool) -> Finding {
    let mut finding = Finding::new(Code::MissingAnswer, open.input_path, None, "this input has no answer");
    if is_guess {
        finding.fix =
            "add the answer, or run `casejudge validate --write-answers` with `--problem` or `--reference`";
    } else if open.problem.is_none() && open.spec.validation.reference.is_none() {
        finding.fix = "add the answer, or run `casejudge validate --write-answers --reference SOLUTION`";
    }
    finding
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn an_identity_depends_on_the_input_and_on_what_comes_with_it() {
        let of = |spec: &CaseSpec, input: &str| identity(spec, &Content::Small(input.into())).unwrap();
        let plain = CaseSpec::default();
        let mut with_argument = CaseSpec::default();
        with_argument.io.arguments.push("--fast".into());
        assert_eq!(of(&plain, "1\n"), of(&plain.clone(), "1\n"));
        assert_ne!(of(&plain, "1\n"), of(&plain, "2\n"));
        assert_ne!(of(&plain, "1\n"), of(&with_argument, "1\n"));
    }

    #[test]
    fn only_a_failure_to_check_keeps_its_path_in_the_message() {
        let mut found = Inspection::default();
        for code in [Code::InvalidInput, Code::CannotCheck] {
            let error = Error::content(Path::new("other"), Some(2), "bad");
            assert_eq!(found.or_report::<()>(code, Path::new("1.in"), Err(error)), None);
        }
        let said: Vec<_> = found.findings.iter().map(|finding| (finding.line, &*finding.message)).collect();
        assert_eq!(said, [(Some(2), "bad"), (None, "other:2: bad")]);
    }
}
