//! Compares the files that a setter keeps on disk with what their declaration makes today.
//!
//! A case whose files are out of date gets a fault, so that no run passes on data that is no longer the declared data.

use std::path::{Path, PathBuf};

use super::{KEY_VERSION, Kept, MadeCase, Order, Workbench, exists, open};
use crate::checkers::{Comparison, Outcome};
use crate::engine::identity::Purpose;
use crate::error::{IoContext, Result};
use crate::files::{self, Content, FileData};
use crate::model::{ANSWER, AnswerSource, Code, Fault, Verdict};
use crate::store::Key;

const REMEDY: &str = "`casejudge validate --refresh` rewrites it";

impl Order<'_> {
    /// Whether an answer is on disk that a program made, and that is to be checked.
    pub(super) fn has_answer_to_check(&self) -> bool {
        matches!(self.kept, Kept::Checked { .. }) && self.keeps_answer()
    }

    /// Whether the case is judged by an answer on disk that a program made. Its input need not be on disk too.
    pub(super) fn keeps_answer(&self) -> bool {
        self.kept != Kept::Ignored
            && !self.declaration.given.contains_key(ANSWER)
            && exists(&self.declaration.answer_place)
    }

    /// Whether only a new answer from the reference or the built-in solver can show that the one on disk still fits.
    pub(super) fn needs_answer_to_compare(&self) -> bool {
        let spec = &self.case.spec;
        // What an interactor leaves need not be the same twice.
        if self.declaration.answer != AnswerSource::Reference || !spec.checks_one_output() {
            return false;
        }
        match (&spec.validation.reference, self.kept) {
            (Some(reference), Kept::Checked { judged }) => {
                !judged.contains(&files::location(&reference.path))
            }
            (reference, _) => reference.is_some() || spec.checking.problem.is_some(),
        }
    }

    fn out_of_date(&self, place: &Path, detail: &str) -> Fault {
        let (place, origin) = (place.display(), &self.declaration.origin);
        Fault::Unmade(
            Code::NotAsDeclared,
            format!("{place}: this is not what {origin} declares{detail}; {REMEDY}"),
        )
    }
}

/// Checks a part that the declaration fixes exactly. If the file on disk is the same, the case uses that.
///
/// Editors and version control change blanks and line ends. Where only those differ, the case uses the made file.
pub(super) fn check_declared_part(
    order: Order,
    part: &'static str,
    made: &mut MadeCase,
) -> Result<(), Fault> {
    let place = order.declaration.place_of(part);
    let Some(declared) = made.parts.get(part).filter(|declared| **declared != place) else { return Ok(()) };
    if !matches!(order.kept, Kept::Checked { .. }) || !exists(&place) {
        return Ok(());
    }
    let cannot = |error| order.fault(Code::CannotCheck, error);
    if FileData::File(declared).is_at(&place).map_err(cannot)? {
        made.parts.insert(part, place);
    } else if let Some(line) = first_difference(declared, &place).map_err(cannot)? {
        return Err(order.out_of_date(&place, &format!(", from line {line} on")));
    }
    Ok(())
}

/// The first line of `place` that is not as declared. It is `None` if the two differ only in blanks or line ends.
pub(crate) fn first_difference(declared: &Path, place: &Path) -> Result<Option<u64>> {
    let declared = Content::open(declared)?;
    let kept = Content::open(place)?;
    match Comparison::exact().check_sources(kept.source(), declared.source()).cannot("read", place)? {
        Outcome::Accepted => Ok(None),
        Outcome::Rejected(rejection) => Ok(Some(rejection.line)),
    }
}

impl Workbench<'_> {
    /// Checks an answer on disk. It may differ from a new one, as long as the checker accepts the new one against it.
    ///
    /// `generated` is the answer that the generator wrote, if it wrote one.
    pub(super) fn check_answer_on_disk(
        &self,
        order: Order,
        input: &Path,
        generated: Option<&PathBuf>,
    ) -> Result<(), Fault> {
        let cannot = |error| order.fault(Code::CannotCheck, error);
        // Like any submission in a language that is not installed, such a reference does not stop the others.
        let reference = order.case.spec.validation.reference.as_ref();
        // Without the input on disk, though, nothing else shows that the answer is still for this input.
        let is_excused =
            order.is_input_on_disk && reference.is_some_and(|recipe| self.programs.lacks_language_of(recipe));
        let new_answer = match generated {
            None if order.needs_answer_to_compare() && !is_excused => {
                self.answer(order, input).map_err(cannot)?
            }
            generated => generated.cloned(),
        };
        let place = &order.declaration.answer_place;
        let Some(new_answer) = new_answer else { return Ok(()) };
        if first_difference(&new_answer, place).map_err(cannot)?.is_none() {
            return Ok(());
        }
        if !order.case.spec.checks_one_output() {
            return Err(order.out_of_date(place, ""));
        }
        match self.objection_to_answer(order, input, &new_answer).map_err(cannot)? {
            Some(objection) => {
                Err(order
                    .out_of_date(place, &format!(", and against it the declared answer gets {objection}")))
            }
            None => Ok(()),
        }
    }

    /// What the checker has against `new_answer` as an output, with the file on disk as the answer.
    fn objection_to_answer(&self, order: Order, input: &Path, new_answer: &Path) -> Result<Option<String>> {
        let place = order.declaration.answer_place.as_path();
        let case = self.case_key(Purpose::Check, order, input, Some(place))?;
        let key =
            Key::of("fitting answer", KEY_VERSION, &(case, place.as_os_str(), self.key_of_file(new_answer)?));
        self.objection_under(key, &[input, place], |terms| {
            let mut open = open(order, input, terms)?;
            (open.answer, open.answer_path) = (Some(Content::open(place)?), Some(place));
            open.settle_answer(false)?;
            let result = self.programs.judge.check(&open, &Content::open(new_answer)?)?;
            let objection = || format!("{} ({})", result.verdict, result.message().unwrap_or_default());
            Ok((result.verdict != Verdict::Accepted).then(objection))
        })
    }
}
