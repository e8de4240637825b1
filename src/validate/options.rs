//! What the user asked `validate` to do, besides checking.

use crate::error::{Error, Result};
use crate::model::Suite;
use crate::report::audience::Audience;

/// The options of one validation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValidateOptions {
    /// Whether to normalize the encoding and whitespace of files in place.
    pub(crate) fix: bool,
    /// Whether to write the answers that are missing.
    pub(crate) write_answers: bool,
    /// Whether to replace wrong answers, and files that differ from their declaration.
    pub(crate) refresh: bool,
    /// Whether warnings count as errors.
    pub(crate) strict: bool,
    /// Whether the user named the reference solution. It then overrules a package's samples and accepted submissions.
    pub(crate) trust_reference: bool,
    pub(crate) audience: Audience,
}

impl ValidateOptions {
    /// The options of a validation that changes nothing.
    pub(crate) fn checking(audience: Audience) -> Self {
        Self {
            fix: false,
            write_answers: false,
            refresh: false,
            strict: false,
            trust_reference: false,
            audience,
        }
    }

    /// Fails if these options would write to a suite that is only a temporary copy of an archive.
    pub(crate) fn check_writable(&self, suite: &Suite) -> Result<()> {
        let writing_flags =
            [(self.fix, "--fix"), (self.write_answers, "--write-answers"), (self.refresh, "--refresh")];
        match writing_flags.into_iter().find(|(is_set, _)| *is_set) {
            Some((_, flag)) if suite.is_unpacked() => {
                Err(Error::setup(format!("{flag} cannot change an archive; unpack it first")))
            }
            _ => Ok(()),
        }
    }
}
