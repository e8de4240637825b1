//! A case with its files open, ready to be run and checked.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::text;
use crate::checkers::encoding;
use crate::error::{Error, IoContext, Result};
use crate::exec::LeaseOptions;
use crate::files::Content;
use crate::files::archive::UnpackBudget;
use crate::model::{
    Case, CaseError, CaseSpec, Checker, ExpectedExit, ExpectedOutput, ExpectedText, InputKind, Script,
};
use crate::problems::{self, Instance, Problem};

/// The input and the answer of a case, with its settings.
///
/// [`OpenCase::open`] makes one from a case on disk, and [`OpenCase::new`] from an input that was just generated or
/// piped in. Either way, [`OpenCase::prepare_answer`] must be called before a solution is judged on it.
pub(crate) struct OpenCase<'a> {
    /// The case's id, by which saved outputs are found. It is empty for an input that is not part of a suite.
    pub(crate) id: &'a str,
    pub(crate) spec: &'a CaseSpec,
    pub(crate) input: Content,
    /// The name of the input in messages. The file need not exist.
    pub(crate) input_path: &'a Path,
    pub(crate) answer: Option<Content>,
    /// The answer's file, for as long as `answer` is exactly what that file holds.
    pub(crate) answer_path: Option<&'a Path>,
    /// The built-in problem that the case belongs to, if any.
    pub(crate) problem: Option<&'static dyn Problem>,
    /// The parsed input of a built-in problem.
    pub(crate) instance: Option<Arc<dyn Instance>>,
    /// Whether the reads of the programs that run on this case are recorded, and what can cancel them.
    pub(crate) lease_options: LeaseOptions<'a>,
    /// The hash of the input as it was saved, if it has been decoded since. Baselines know the case by this hash.
    pub(crate) saved_input_hash: Option<u64>,
    /// Whether the jury's programs can be given the two paths, and so need no copies.
    pub(super) is_on_disk: bool,
    /// Whether `input` differs from what its file holds.
    pub(super) is_input_altered: bool,
    /// In a multi-pass problem, the files that the checker left in the last pass, by their paths in its working folder.
    pub(super) feedback: Vec<(PathBuf, Content)>,
}

impl<'a> OpenCase<'a> {
    /// Opens a case's files, and parses the input if it belongs to a built-in problem.
    ///
    /// With `guess_problem`, a case of no known problem is given the built-in one that its input looks like.
    pub(crate) fn open(case: &'a Case, guess_problem: bool) -> Result<Self> {
        match case.error.as_deref() {
            Some(CaseError::NoInput) => {
                return Err(Error::content(&case.input, None, "this answer has no input"));
            }
            Some(CaseError::Unusable(cause) | CaseError::GenerationFailed(_, cause)) => {
                return Err(Error::setup(cause));
            }
            Some(CaseError::Malformed(diagnostic)) => return Err(Error::setup(&diagnostic.text)),
            None => {}
        }
        check_size_of_given_files(&case.spec)?;

        let mut open =
            Self { id: &case.id, ..Self::new(&case.spec, Content::open(&case.input)?, &case.input) };
        open.apply_extras()?;
        open.parse_input(guess_problem)?;
        if open.reads_answer_file()
            && let Some(path) = &case.answer
        {
            open.answer = Some(Content::open(path)?);
            open.answer_path = Some(path);
        }
        Ok(open.on_disk())
    }

    /// A case with this input and no answer yet. Call [`OpenCase::parse_input`] next.
    pub(crate) fn new(spec: &'a CaseSpec, input: Content, input_path: &'a Path) -> Self {
        Self {
            id: "",
            spec,
            input,
            input_path,
            answer: None,
            answer_path: None,
            problem: spec.checking.problem,
            instance: None,
            lease_options: LeaseOptions::default(),
            saved_input_hash: None,
            is_on_disk: false,
            is_input_altered: false,
            feedback: Vec::new(),
        }
    }

    /// Declares that `input_path` and `answer_path` are real files, which the jury's programs may be pointed at.
    pub(crate) fn on_disk(self) -> Self {
        Self { is_on_disk: true, ..self }
    }

    /// The paths of the input and the answer, if the jury's programs may be pointed at them.
    pub(crate) fn paths_on_disk(&self) -> impl Iterator<Item = &'a Path> {
        self.answer_path.into_iter().chain([self.input_path]).filter(|_| self.is_on_disk)
    }

    /// A copy of the case whose programs are run with other options.
    pub(crate) fn with_lease_options<'b>(&self, lease_options: LeaseOptions<'b>) -> Result<OpenCase<'b>>
    where
        'a: 'b,
    {
        let input = self.input.try_clone().cannot("read", self.input_path)?;
        let answer = self.answer.as_ref().map(Content::try_clone).transpose().cannot("read", "the answer")?;
        Ok(OpenCase {
            input,
            answer,
            instance: self.instance.clone(),
            lease_options,
            feedback: Vec::new(),
            ..*self
        })
    }

    /// The same case with the input and the checker's files for the next pass of a multi-pass problem.
    pub(super) fn for_next_pass(&self, input: Content, feedback: Vec<(PathBuf, Content)>) -> Result<Self> {
        let answer = self.answer.as_ref().map(Content::try_clone).transpose().cannot("read", "the answer")?;
        Ok(Self { input, answer, instance: None, is_input_altered: true, feedback, ..*self })
    }

    /// Handles the cases that have no input, or whose answer is written in comments in the input.
    fn apply_extras(&mut self) -> Result<()> {
        let Some(extras) = &self.spec.extras else { return Ok(()) };
        if extras.needs_a_program() && !self.spec.is_batch() {
            let cause = "an interactive case can have no script, exit code, standard error or files to write";
            return Err(Error::content(self.input_path, None, cause));
        }
        if extras.input == InputKind::Absent {
            self.input = Content::Small(Vec::new());
            self.is_input_altered = true;
        }
        if let ExpectedText::FromComments(_) = &extras.answer {
            self.answer = Some(open_expected(&extras.answer)?);
        }
        Ok(())
    }

    /// Decodes the input where the case asks for that, and parses it if it belongs to a built-in problem.
    ///
    /// See [`OpenCase::open`] for `guess_problem`.
    pub(crate) fn parse_input(&mut self, guess_problem: bool) -> Result<()> {
        self.normalize_input().cannot("read", self.input_path)?;
        let in_file = |error: problems::InputError| error.in_file(self.input_path);
        if self.problem.is_none() && guess_problem && !self.spec.checking.never_guess {
            self.problem =
                Some(problems::by_shape(self.input.small_bytes(self.input_path)?).map_err(in_file)?);
        }
        if let Some(problem) = self.problem {
            self.instance =
                Some(problem.read(self.input.small_bytes(self.input_path)?).map_err(in_file)?.into());
        }
        Ok(())
    }

    fn normalize_input(&mut self) -> io::Result<()> {
        let decoded = text::decode_input(self.spec, &self.input)?;
        if self.spec.io.drops_carriage_returns
            && let Some(plain) = self.input.with_unix_line_ends()?
        {
            self.input = plain;
            self.is_input_altered = true;
        }
        if let Some(decoded) = decoded {
            self.saved_input_hash = Some(self.input.fingerprint()?);
            self.input = decoded;
            self.is_input_altered = true;
        }
        Ok(())
    }

    /// Makes sure that the case has an answer if it needs one, and decodes that for the checker.
    ///
    /// With `may_solve`, a built-in solver supplies a missing answer.
    pub(crate) fn prepare_answer(&mut self, may_solve: bool) -> Result<()> {
        let path = self.answer_path.unwrap_or(self.input_path);
        let Some(answer) = &self.answer else { return self.supply_answer(may_solve) };
        if self.has_exact_answers() {
            check_is_text(answer, path)?;
        }
        if let Some(decoded) = text::decode_expected(self.spec, answer).cannot("read", path)? {
            (self.answer, self.answer_path) = (Some(decoded), None);
        }
        if let Some(answer) = &self.answer
            && self.spec.io.drops_carriage_returns
            && let Some(plain) = answer.with_unix_line_ends().cannot("read", path)?
        {
            (self.answer, self.answer_path) = (Some(plain), None);
        }
        Ok(())
    }

    fn supply_answer(&mut self, may_solve: bool) -> Result<()> {
        if may_solve
            && self.has_exact_answers()
            && let Some(instance) = &self.instance
        {
            self.answer = Some(Content::Small(instance.solve()));
        } else if self.requires_answer() {
            let cause = match self.spec.extras.as_ref().and_then(|extras| extras.answer.file()) {
                Some(path) => format!("this case has no answer file {}", path.display()),
                None => {
                    let source = if self.instance.is_some() { "" } else { " --reference PROGRAM" };
                    format!(
                        "this input has no answer file (NAME.ans, .out or .expected); `casejudge validate \
                         --write-answers{source}` writes them"
                    )
                }
            };
            return Err(Error::content(self.input_path, None, cause));
        }
        Ok(())
    }

    /// Whether the answer file plays a part in checking. It does not for a built-in problem with a checker of its own.
    pub(crate) fn reads_answer_file(&self) -> bool {
        self.spec.checking.checker.is_some() || !self.has_rule_checker()
    }

    /// Whether the case cannot be judged without an answer.
    pub(crate) fn requires_answer(&self) -> bool {
        let is_compared = matches!(self.spec.checking.checker, Some(Checker::Compare(_)));
        self.spec.checking.interactor.is_none()
            && !self.spec.ignores_output()
            && (is_compared || !self.has_rule_checker())
    }

    /// Whether the case belongs to a built-in problem that checks outputs against its rules, and not against an answer.
    fn has_rule_checker(&self) -> bool {
        self.problem.is_some_and(|problem| !problem.has_answers())
    }

    /// Whether the case belongs to a built-in problem whose solver gives the only right output.
    pub(super) fn has_exact_answers(&self) -> bool {
        self.problem.is_some_and(Problem::has_answers)
    }

    /// A built-in problem's input in its standard form, which is what programs get in place of the file's own text.
    pub(super) fn clean_input(&self) -> Option<Content> {
        self.instance.as_ref().map(|instance| Content::Small(instance.canonical_text().into()))
    }

    /// The shell line that starts the solution, if the case has one.
    pub(super) fn script(&self) -> Option<&'a Script> {
        self.spec.extras.as_ref()?.script.as_ref()
    }

    /// What the solution must write besides its output: standard error, or files.
    pub(crate) fn other_expected_outputs(&self) -> &'a [ExpectedOutput] {
        self.spec.extras.as_ref().map_or(&[], |extras| &extras.expected_outputs)
    }

    /// The exit code that the case asks for, if it says anything about that.
    pub(super) fn expected_exit(&self) -> Option<&'a ExpectedExit> {
        self.spec.extras.as_ref()?.exit.as_ref()
    }
}

/// Opens what a solution is expected to write. If its file does not exist, nothing is expected.
pub(crate) fn open_expected(expected: &ExpectedText) -> Result<Content> {
    match expected {
        ExpectedText::File(path) if path.symlink_metadata().is_ok() => Content::open(path),
        ExpectedText::File(_) => Ok(Content::Small(Vec::new())),
        ExpectedText::FromComments(text) => Ok(Content::Small(text.clone())),
    }
}

/// Refuses a built-in problem's answer that no right output could match.
fn check_is_text(answer: &Content, path: &Path) -> Result<()> {
    let text = encoding::decode(answer.small_bytes(path)?);
    if text.trim_ascii().is_empty() {
        return Err(Error::content(path, None, "the answer is empty"));
    }
    if encoding::has_nuls_like_utf16(&text) {
        return Err(Error::content(path, None, format!("the answer {}", encoding::UNMARKED_UTF16)));
    }
    if text.contains(&0) || str::from_utf8(&text).is_err() {
        return Err(Error::content(path, None, "the answer is binary data, not text"));
    }
    Ok(())
}

/// Refuses files that are too large to copy for every run. One that cannot be read is reported when it is copied.
fn check_size_of_given_files(spec: &CaseSpec) -> Result<()> {
    let given = spec.extras.iter().flat_map(|extras| &extras.provided_files).map(|file| &*file.source);
    let mut budget = UnpackBudget::LARGE;
    for root in spec.io.files.as_deref().into_iter().chain(given) {
        for entry in walkdir::WalkDir::new(root).follow_links(true).into_iter().flatten() {
            let size = entry.metadata().map_or(0, |metadata| metadata.len());
            budget.spend(size, 1).cannot("copy", root)?;
        }
    }
    Ok(())
}
