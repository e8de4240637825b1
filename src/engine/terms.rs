//! The keys of cases whose helpers have been built, for `strength` and for making declared data.

use std::path::Path;

use super::Judge;
use super::identity::{CaseKeys, Purpose, program_key};
use crate::error::{Error, Result};
use crate::exec::Program;
use crate::model::{CaseSpec, JuryProgram, Limits};
use crate::store::{Cache, FileHashes, Key};
use crate::units::Bytes;

impl Judge<'_> {
    /// Identifies a helper's program, without the files that it reads. It is `None` if the helper did not build.
    pub(super) fn helper_key(&self, helper: &JuryProgram, spec: &CaseSpec, cache: &Cache) -> Option<Key> {
        Some(program_key(self.helper(&helper.recipe).ok()?, &spec.jury_limits(), cache))
    }

    /// Identifies a program whose limits are in the key of the case that it runs on.
    pub(crate) fn key_of_program(program: &Program, cache: &Cache) -> Key {
        program_key(program, &Limits::generous(Bytes(0)), cache)
    }

    /// The key of all that `strength`'s findings on a case depend on, besides the solutions and the files they read.
    pub(crate) fn strength_key(
        &self,
        spec: &CaseSpec,
        files: (Key, Option<&Path>),
        cache: &Cache,
        hashes: &FileHashes,
    ) -> Result<Key> {
        self.case_key(Purpose::Strength, spec, files, cache, hashes)
    }

    /// The key of a case with these settings, whose input has the key `input`.
    pub(super) fn case_key(
        &self,
        purpose: Purpose,
        spec: &CaseSpec,
        (input, answer): (Key, Option<&Path>),
        cache: &Cache,
        hashes: &FileHashes,
    ) -> Result<Key> {
        // A validator whose language is not installed is left out, and that is part of the key.
        let identify_helper =
            &|helper: &JuryProgram| Some(Key::of("helper", 2, &self.helper_key(helper, spec, cache)));
        let key = CaseKeys { purpose, hashes, since: None, identify_helper }.with_input(spec, input, answer);
        key.ok_or_else(|| match &spec.io.files {
            Some(folder) => Error::content(folder, None, "cannot read all of these files"),
            None => Error::setup("cannot read a file that the case or one of its validators is given"),
        })
    }
}
