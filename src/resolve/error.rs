//! The reasons why a solution gives no program.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::MOST_CANDIDATES;
use crate::error::Error;
use crate::units::list_first_few;

/// Why there is no program. It says whether the solution is to blame (`CE`) or the set-up is (`JE`).
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
pub(crate) enum BuildError {
    /// The program's own error, with the compiler's message.
    #[error("{0}")]
    Rejected(String),
    /// The same, from the cache. Only a recipe that `caches_compile_errors` gets this.
    #[error("{0}")]
    RejectedBefore(String),
    /// The build failed with a message that may quote the overlay. Only the teacher may see the `whole` of it.
    #[error("{shown}\n{whole}")]
    WithOverlay { is_setups_fault: bool, shown: String, whole: String },
    /// Its language, or something that it depends on, is not known or not installed.
    #[error("{0}")]
    Unsupported(String),
    /// Nothing shows which of several programs is meant.
    #[error("{0}")]
    Unclear(String),
    /// Nothing was submitted for this problem of an assignment.
    #[error("{0}")]
    Missing(String),
    /// The judge itself failed. This is never cached.
    #[error(transparent)]
    #[serde(skip)]
    Failed(#[from] Error),
}

/// Several candidates can fail for one cause. A copy of [`BuildError::Failed`] keeps only the message.
impl Clone for BuildError {
    fn clone(&self) -> Self {
        match self {
            Self::Rejected(log) => Self::Rejected(log.clone()),
            Self::RejectedBefore(log) => Self::RejectedBefore(log.clone()),
            Self::WithOverlay { is_setups_fault, shown, whole } => Self::WithOverlay {
                is_setups_fault: *is_setups_fault,
                shown: shown.clone(),
                whole: whole.clone(),
            },
            Self::Unsupported(cause) => Self::Unsupported(cause.clone()),
            Self::Unclear(cause) => Self::Unclear(cause.clone()),
            Self::Missing(cause) => Self::Missing(cause.clone()),
            Self::Failed(error) => Self::Failed(Error::setup(error)),
        }
    }
}

impl BuildError {
    /// The end of the message of [`BuildError::unclear`].
    pub(crate) const ENTRY_ADVICE: &str = "Name one with --entry, or with `entry` in casejudge.toml";

    /// Converts the error of a program that a job cannot do without, such as a checker. `source` is its path.
    pub(crate) fn to_error(&self, source: &Path) -> Error {
        match self {
            Self::Failed(error) => Error::setup(error),
            _ => Error::content(source, None, self),
        }
    }

    /// Returns whether the program is to blame, so that this is a `CE`.
    pub(crate) fn is_compile_error(&self) -> bool {
        matches!(
            self,
            Self::Rejected(_) | Self::RejectedBefore(_) | Self::WithOverlay { is_setups_fault: false, .. }
        )
    }

    /// Makes the error that asks the user to choose among `candidates`.
    pub(crate) fn unclear(cause: &str, candidates: Vec<String>) -> Self {
        let names = if candidates.is_empty() {
            String::new()
        } else {
            format!("; the candidates are {}", list_first_few(candidates.iter(), 12))
        };
        Self::Unclear(format!("{cause}{names}. {}", Self::ENTRY_ADVICE))
    }

    pub(crate) fn too_many_candidates() -> Self {
        Self::unclear(&format!("the solution holds more than {MOST_CANDIDATES} programs"), Vec::new())
    }

    pub(crate) fn unknown_language(what: &str) -> Self {
        Self::Unsupported(format!(
            "no language is known for {what}; casejudge.toml can add one under [languages]"
        ))
    }
}
