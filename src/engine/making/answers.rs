//! Makes the answer to an input.

use std::path::{Path, PathBuf};

use super::{KEY_VERSION, Order, Workbench, open};
use crate::engine::identity::Purpose;
use crate::engine::{Clock, Judge};
use crate::error::{Error, Result};
use crate::exec::LeaseOptions;
use crate::files::Content;
use crate::model::{AnswerSource, Recipe};
use crate::problems::Problem;
use crate::store::Key;

impl Workbench<'_> {
    /// `None` for a case that has no answer.
    pub(super) fn answer(&self, order: Order, input: &Path) -> Result<Option<PathBuf>> {
        let spec = &order.case.spec;
        match (order.declaration.answer, &spec.validation.reference, spec.checking.problem) {
            (AnswerSource::None, ..) => Ok(None),
            (AnswerSource::Empty, ..) => self.file_of_text("").map(Some),
            (_, Some(reference), _) => self.answer_of_reference(order, input, reference).map(Some),
            (_, None, Some(problem)) => self.answer_of_solver(order, input, problem),
            (_, None, None) if spec.checking.interactor.is_some() => Ok(None),
            (_, None, None) => {
                Err(Error::setup("no answer is declared, and no reference solution to make one"))
            }
        }
    }

    fn answer_of_reference(&self, order: Order, input: &Path, reference: &Recipe) -> Result<PathBuf> {
        let program = self.programs.reference(reference)?;
        let limits = Clock::PATIENT.limits(&order.case.spec).judged;
        let case = self.case_key(Purpose::Run, order, input, None)?;
        let key = Key::of("answer", KEY_VERSION, &(Judge::key_of_program(program, self.cache), limits, case));
        self.file_under(key, &[input], |terms| {
            let output = self.programs.judge.reference_output(&open(order, input, terms)?, program);
            output.map_err(|error| Error::content(&reference.path, None, error))
        })
    }

    fn answer_of_solver(&self, order: Order, input: &Path, problem: &dyn Problem) -> Result<Option<PathBuf>> {
        let Some(instance) = open(order, input, LeaseOptions::default())?.instance else { return Ok(None) };
        if !problem.has_answers() {
            return Ok(None);
        }
        let key = Key::of("solved", KEY_VERSION, &self.case_key(Purpose::Run, order, input, None)?);
        self.file_under(key, &[], |_| Ok(Content::Small(instance.solve()))).map(Some)
    }

    pub(super) fn case_key(
        &self,
        purpose: Purpose,
        order: Order,
        input: &Path,
        answer: Option<&Path>,
    ) -> Result<Key> {
        let files = (self.key_of_file(input)?, answer);
        self.programs.judge.case_key(purpose, &order.case.spec, files, self.cache, self.hashes)
    }

    pub(super) fn key_of_file(&self, path: &Path) -> Result<Key> {
        match self.hashes.of(path) {
            Some(key) => Ok(key),
            // Opening it again gives the cause.
            None => Content::open(path).and(Err(Error::content(path, None, "cannot read this file"))),
        }
    }
}
