//! A case with its files open and its input understood.

use std::path::Path;

use crate::checkers::encoding::{self, Encoding};
use crate::error::{Error, IoContext, Result};
use crate::files::Content;
use crate::problems::{self, Instance, Problem};
use crate::report::Fingerprint;
use crate::suite::{Case, Checker, Fault, Settings};

pub(crate) struct Loaded<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) input: Content,
    /// For messages; the file need not exist.
    pub(crate) input_path: &'a Path,
    pub(crate) answer: Option<Content>,
    /// Set while `answer` is what this file holds.
    pub(crate) answer_path: Option<&'a Path>,
    pub(crate) problem: Option<&'static dyn Problem>,
    /// Set for a built-in problem.
    pub(crate) instance: Option<Box<dyn Instance>>,
    /// Whether outside programs can be pointed at the two paths, and need no copies.
    pub(super) is_on_disk: bool,
}

impl<'a> Loaded<'a> {
    /// With `by_shape`, a case of no known problem is given the one that its input looks like.
    pub(crate) fn open(case: &'a Case, by_shape: bool) -> Result<Self> {
        match case.fault.as_deref() {
            Some(Fault::NoInput) => {
                return Err(Error::content(&case.input, None, "this answer has no input"));
            }
            Some(Fault::Unusable(cause)) => return Err(Error::setup(cause)),
            None => {}
        }
        let mut loaded = Self::new(&case.settings, Content::open(&case.input)?, &case.input);
        loaded.understand(by_shape)?;
        if loaded.uses_answer() {
            loaded.answer = case.answer.as_deref().map(Content::open).transpose()?;
            loaded.answer_path = case.answer.as_deref();
        }
        Ok(loaded.on_disk())
    }

    pub(crate) fn new(settings: &'a Settings, input: Content, input_path: &'a Path) -> Self {
        Self {
            settings,
            input,
            input_path,
            answer: None,
            answer_path: None,
            problem: settings.problem,
            instance: None,
            is_on_disk: false,
        }
    }

    pub(crate) fn on_disk(self) -> Self {
        Self { is_on_disk: true, ..self }
    }

    /// Reads the input as its built-in problem, if it has one.
    pub(crate) fn understand(&mut self, by_shape: bool) -> Result<()> {
        let in_file = |error: problems::InputError| error.in_file(self.input_path);
        if self.problem.is_none() && by_shape && !self.settings.never_guess {
            self.problem = Some(problems::by_shape(self.input.small(self.input_path)?).map_err(in_file)?);
        }
        if let Some(problem) = self.problem {
            self.instance = Some(problem.read(self.input.small(self.input_path)?).map_err(in_file)?);
        }
        Ok(())
    }

    /// Whether the answer file plays a part in checking.
    pub(crate) fn uses_answer(&self) -> bool {
        self.settings.checker.is_some() || self.problem.is_none_or(Problem::has_answers)
    }

    /// Whether the case cannot be judged without an answer.
    pub(crate) fn needs_answer(&self) -> bool {
        let is_compared = matches!(self.settings.checker, Some(Checker::Compare(_)));
        self.settings.interactor.is_none() && (is_compared || self.problem.is_none_or(Problem::has_answers))
    }

    pub(super) fn fingerprint(&self) -> Result<Fingerprint> {
        let answer = self
            .answer
            .as_ref()
            .map_or(Ok(0), Content::fingerprint)
            .cannot("read", self.answer_path.unwrap_or(self.input_path))?;
        let input = self.input.fingerprint().cannot("read", self.input_path)?;
        Ok(Fingerprint::of([input.to_le_bytes(), answer.to_le_bytes()].as_flattened()))
    }

    /// Makes sure that there is an answer fit to judge by. With `may_solve`, the built-in solver may supply it.
    pub(crate) fn settle_answer(&mut self, may_solve: bool) -> Result<()> {
        let has_exact_answers = self.problem.is_some_and(Problem::has_answers);
        let path = self.answer_path.unwrap_or(self.input_path);
        let Some(answer) = &self.answer else {
            self.answer = self
                .instance
                .as_ref()
                .filter(|_| may_solve && has_exact_answers)
                .map(|instance| Content::Small(instance.solve()));
            if self.answer.is_none() && self.needs_answer() {
                let cause = "this input has no answer file (NAME.ans, .out or .expected); `casejudge validate --write-answers` writes them";
                return Err(Error::content(path, None, cause));
            }
            return Ok(());
        };
        if has_exact_answers {
            let text = encoding::decode(answer.small(path)?);
            if text.trim_ascii().is_empty() || text.contains(&0) || str::from_utf8(&text).is_err() {
                let cause = if text.trim_ascii().is_empty() {
                    "the answer is empty"
                } else {
                    "the answer is binary data, not text"
                };
                return Err(Error::content(path, None, cause));
            }
        }
        // These checkers take bytes as they come, and would fail a right output for how the answer was saved.
        let is_literal = match &self.settings.checker {
            Some(Checker::Compare(comparison)) => comparison.is_icpc_default(),
            other => other.is_some(),
        };
        if let Content::Small(bytes) = answer
            && is_literal
            && Encoding::detect(bytes) != Encoding::Plain
            && let Ok(text) = String::from_utf8(encoding::decode(bytes).into())
        {
            (self.answer, self.answer_path) = (Some(Content::Small(text.into())), None);
        }
        Ok(())
    }

    /// What a program is given: for a built-in problem, the clean form.
    pub(super) fn clean_input(&self) -> Option<Content> {
        self.instance.as_ref().map(|instance| Content::Small(instance.clean_text().into()))
    }
}
