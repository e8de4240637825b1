//! A case with its files open and its input understood.

use std::path::Path;

use bstr::ByteSlice;

use super::keeping::Basket;
use super::passes::Feedback;
use super::{expected_outputs, identity};
use crate::checkers::encoding::{self, Encoding};
use crate::error::{Error, IoContext, Result};
use crate::exec::LeaseOptions;
use crate::files::archive::UnpackBudget;
use crate::files::{Content, SMALL_FILE};
use crate::model::{
    Case, CaseSpec, Checker, Expected, ExpectedOutput, Fault, Fingerprint, InputKind, Script,
};
use crate::problems::{self, Instance, Problem};
use crate::units::Bytes;

pub(crate) struct OpenCase<'a> {
    pub(crate) spec: &'a CaseSpec,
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
    /// Set once `input` is no longer what its file holds.
    pub(super) is_input_altered: bool,
    /// The hash of the input as it was saved, if it has been decoded since. Baselines know the case by this hash.
    saved_input_hash: Option<u64>,
    /// From the earlier passes.
    pub(super) feedback: Feedback,
    /// For the programs that run on it.
    pub(crate) terms: LeaseOptions<'a>,
    /// Set if what a solution leaves is kept for `accept`.
    pub(super) basket: Option<Basket<'a>>,
}

impl<'a> OpenCase<'a> {
    /// With `by_shape`, a case of no known problem is given the one that its input looks like.
    pub(crate) fn open(case: &'a Case, by_shape: bool) -> Result<Self> {
        match case.fault.as_deref() {
            Some(Fault::NoInput) => {
                return Err(Error::content(&case.input, None, "this answer has no input"));
            }
            Some(Fault::Unusable(cause) | Fault::Unmade(_, cause)) => return Err(Error::setup(cause)),
            Some(Fault::Malformed(remark)) => return Err(Error::setup(&remark.text)),
            None => {}
        }
        check_size_of_files(&case.spec)?;
        let mut open = Self::new(&case.spec, Content::open(&case.input)?, &case.input);
        open.follow_routine()?;
        open.understand(by_shape)?;
        if open.uses_answer()
            && let Some(path) = &case.answer
        {
            open.answer = Some(Content::open(path)?);
            open.answer_path = Some(path);
        }
        Ok(open.on_disk())
    }

    fn follow_routine(&mut self) -> Result<()> {
        let Some(extras) = &self.spec.extras else { return Ok(()) };
        if extras.needs_a_program() && !self.spec.checks_one_output() {
            let cause = "an interactive case can have no script, exit code, standard error or files to write";
            return Err(Error::content(self.input_path, None, cause));
        }
        if extras.input == InputKind::Absent {
            self.input = Content::Small(Vec::new());
            self.is_input_altered = true;
        }
        if let Expected::Marked(_) = &extras.answer {
            self.answer = Some(expected_outputs::open(&extras.answer)?);
        }
        Ok(())
    }

    pub(super) fn script(&self) -> Option<&'a Script> {
        self.spec.extras.as_ref()?.script.as_ref()
    }

    pub(super) fn expected_outputs(&self) -> &'a [ExpectedOutput] {
        self.spec.extras.as_ref().map_or(&[], |extras| &extras.expected_outputs)
    }

    /// The one that a right solution ends with.
    pub(super) fn exit_code(&self) -> i32 {
        self.spec.extras.iter().flat_map(|extras| &extras.exit).next().map_or(0, |exit| exit.code)
    }

    pub(crate) fn new(spec: &'a CaseSpec, input: Content, input_path: &'a Path) -> Self {
        Self {
            spec,
            input,
            input_path,
            answer: None,
            answer_path: None,
            problem: spec.checking.problem,
            instance: None,
            is_on_disk: false,
            is_input_altered: false,
            saved_input_hash: None,
            feedback: Feedback::default(),
            terms: LeaseOptions::default(),
            basket: None,
        }
    }

    pub(crate) fn on_disk(self) -> Self {
        Self { is_on_disk: true, ..self }
    }

    pub(super) fn for_next_pass(&self, input: Content, feedback: Feedback) -> Result<Self> {
        let answer = self.answer.as_ref().map(Content::try_clone).transpose().cannot("read", "the answer")?;
        Ok(Self { input, answer, instance: None, is_input_altered: true, feedback, ..*self })
    }

    /// Reads the input as its built-in problem, if it has one.
    pub(crate) fn understand(&mut self, by_shape: bool) -> Result<()> {
        self.normalize_input().cannot("read", self.input_path)?;
        let in_file = |error: problems::InputError| error.in_file(self.input_path);
        if self.problem.is_none() && by_shape && !self.spec.checking.never_guess {
            self.problem = Some(problems::by_shape(self.input.small(self.input_path)?).map_err(in_file)?);
        }
        if let Some(problem) = self.problem {
            self.instance = Some(problem.read(self.input.small(self.input_path)?).map_err(in_file)?);
        }
        Ok(())
    }

    /// Undoes the line ends and the encoding that the input was saved with, where the case asks for that.
    fn normalize_input(&mut self) -> std::io::Result<()> {
        let mut text = as_plain_text(self.spec, &self.input)?;
        // Where the checker counts line ends, those of the input may be part of the task.
        let keeps_line_ends = matches!(&self.spec.checking.checker, Some(Checker::Compare(comparison)) if comparison.counts_whitespace());
        if text.is_none() && self.spec.io.decodes_text && !keeps_line_ends && is_text_with_crlf(&self.input)?
        {
            text = self.input.with_unix_line_ends()?;
        }
        if self.spec.io.drops_carriage_returns
            && let Some(plain) = self.input.with_unix_line_ends()?
        {
            self.input = plain;
            self.is_input_altered = true;
        }
        if let Some(text) = text {
            self.saved_input_hash = Some(self.input.fingerprint()?);
            self.input = text;
            self.is_input_altered = true;
        }
        Ok(())
    }

    /// Whether the answer file plays a part in checking.
    pub(crate) fn uses_answer(&self) -> bool {
        self.spec.checking.checker.is_some() || self.problem.is_none_or(Problem::has_answers)
    }

    /// Whether the case cannot be judged without an answer.
    pub(crate) fn needs_answer(&self) -> bool {
        let is_compared = matches!(self.spec.checking.checker, Some(Checker::Compare(_)));
        self.spec.checking.interactor.is_none()
            && (is_compared || self.problem.is_none_or(Problem::has_answers))
    }

    pub(super) fn fingerprint(&self) -> Result<Fingerprint> {
        let answer = match &self.answer {
            Some(answer) => {
                answer.fingerprint().cannot("read", self.answer_path.unwrap_or(self.input_path))?
            }
            None => 0,
        };
        let input = match self.saved_input_hash {
            Some(hash) => hash,
            None => self.input.fingerprint().cannot("read", self.input_path)?,
        };
        let Some(extras) = &self.spec.extras else {
            return Ok(Fingerprint::of([input.to_le_bytes(), answer.to_le_bytes()].as_flattened()));
        };
        let rest = identity::of_extras(self.spec, extras)?;
        Ok(Fingerprint::of([input, answer, rest].map(u64::to_le_bytes).as_flattened()))
    }

    /// Makes sure that there is an answer fit to judge by. With `may_solve`, the built-in solver may supply it.
    pub(crate) fn settle_answer(&mut self, may_solve: bool) -> Result<()> {
        let path = self.answer_path.unwrap_or(self.input_path);
        let Some(answer) = &self.answer else { return self.supply_answer(may_solve) };
        if self.has_exact_answers() {
            check_is_text(answer, path)?;
        }
        if let Some(plain) = as_expected_text(self.spec, answer).cannot("read", path)? {
            self.answer = Some(plain);
            self.answer_path = None;
        }
        if let Some(answer) = &self.answer
            && self.spec.io.drops_carriage_returns
            && let Some(plain) = answer.with_unix_line_ends().cannot("read", path)?
        {
            self.answer = Some(plain);
            self.answer_path = None;
        }
        Ok(())
    }

    fn supply_answer(&mut self, may_solve: bool) -> Result<()> {
        if may_solve
            && self.has_exact_answers()
            && let Some(instance) = &self.instance
        {
            self.answer = Some(Content::Small(instance.solve()));
        } else if self.needs_answer() {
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

    /// Whether it is of a built-in problem whose solver gives the one right output.
    pub(super) fn has_exact_answers(&self) -> bool {
        self.problem.is_some_and(Problem::has_answers)
    }

    /// What a program is given: for a built-in problem, the clean form.
    pub(super) fn clean_input(&self) -> Option<Content> {
        self.instance.as_ref().map(|instance| Content::Small(instance.clean_text().into()))
    }
}

fn check_is_text(answer: &Content, path: &Path) -> Result<()> {
    let text = encoding::decode(answer.small(path)?);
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

/// What a program is given in place of one of the case's files. `None` means the file as it is.
pub(super) fn as_plain_text(spec: &CaseSpec, saved: &Content) -> std::io::Result<Option<Content>> {
    if !spec.io.decodes_text {
        return Ok(None);
    }
    let Some(text) = decoded(saved)? else { return Ok(None) };
    // The editors that write a byte order mark also end lines with CRLF.
    Ok(Some(text.with_unix_line_ends()?.unwrap_or(text)))
}

/// What a checker is given in place of a file that says what is expected. `None` means the file as it is.
pub(super) fn as_expected_text(spec: &CaseSpec, saved: &Content) -> std::io::Result<Option<Content>> {
    // These checkers take bytes as they come, and would fail a right output for how the answer was saved.
    let is_literal = match &spec.checking.checker {
        Some(Checker::Compare(comparison)) => comparison.takes_bytes_as_they_are(),
        other => other.is_some(),
    };
    if is_literal && !spec.io.decodes_text { decoded(saved) } else { as_plain_text(spec, saved) }
}

/// The text of a file that was saved with a byte order mark or as UTF-16. `None` for any other file.
fn decoded(content: &Content) -> std::io::Result<Option<Content>> {
    let encoding = Encoding::detect(&content.head(encoding::SAMPLE_BYTES)?);
    if encoding == Encoding::Plain {
        return Ok(None);
    }
    let plain = Content::spool(content.source().decoded(encoding), Bytes(u64::MAX / 2))?;
    // Binary data can start like a mark.
    Ok(is_utf8(&plain.head(SMALL_FILE.0 as usize)?).then_some(plain))
}

fn is_text_with_crlf(content: &Content) -> std::io::Result<bool> {
    let start = content.head(SMALL_FILE.0 as usize)?;
    Ok(start.contains_str("\r\n") && !start.contains(&0) && is_utf8(&start))
}

/// `start` is the first [`SMALL_FILE`] bytes of a file, which may end within a character if there are more.
fn is_utf8(start: &[u8]) -> bool {
    let is_cut_short = start.len() as u64 == SMALL_FILE.0;
    str::from_utf8(start).err().is_none_or(|error| is_cut_short && error.error_len().is_none())
}

/// Each run gets a copy of them. Whatever cannot be read is reported when it is copied.
fn check_size_of_files(spec: &CaseSpec) -> Result<()> {
    let given = spec.extras.iter().flat_map(|extras| &extras.given).map(|file| &*file.original);
    let mut allowance = UnpackBudget::LARGE;
    for top in spec.io.files.as_deref().into_iter().chain(given) {
        for entry in walkdir::WalkDir::new(top).follow_links(true).into_iter().flatten() {
            let size = entry.metadata().map_or(0, |metadata| metadata.len());
            allowance.spend(size, 1).cannot("copy", top)?;
        }
    }
    Ok(())
}
