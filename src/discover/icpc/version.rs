//! The versions of the package format, and the keys and file names that each allows.

use std::path::{Path, PathBuf};

use crate::discover::settings_files::is_one_of;
use crate::discover::yaml::YamlFile;
use crate::error::Result;
use crate::files;
use crate::model::Diagnostic;

const IGNORED_NAME: &str = "ignored, as the format requires: a name may have only letters, digits, `_`, `.` and `-`, and may not start with `-`";

/// The value of `problem_format_version`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Version {
    Legacy,
    /// Any draft of 2025-09. Such packages mix old and new names.
    Draft,
    /// The released 2025-09.
    Final,
}

/// The keys that one map may have, as space-separated lists.
pub(super) struct KnownKeys {
    pub(super) common: &'static str,
    pub(super) legacy: &'static str,
    /// The keys that 2025-09 introduced.
    pub(super) new: &'static str,
}

impl Version {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "legacy" | "legacy-icpc" => Some(Self::Legacy),
            "2023-07-draft" | "2023-07" | "2025-09-draft" | "draft" => Some(Self::Draft),
            "2025-09" => Some(Self::Final),
            _ => None,
        }
    }

    /// Returns a note for each of the `written` keys that is unknown or belongs to another version. `parents`
    /// is the path to their map.
    pub(super) fn unexpected_keys(
        self,
        document: &YamlFile,
        parents: &[&str],
        written: &[String],
        keys: &KnownKeys,
    ) -> Vec<Diagnostic> {
        let other_version_keys = match self {
            Self::Legacy => keys.new,
            Self::Draft => "",
            Self::Final => keys.legacy,
        };
        let mut notes =
            document.unknown_keys(parents, written, &[keys.common, keys.legacy, keys.new].join(" "));
        for key in written.iter().filter(|key| is_one_of(key, other_version_keys)) {
            let cause = format!("the key `{key}` belongs to another version of the format");
            notes.push(Diagnostic::from_error(&document.error(&[parents, &[key]].concat(), cause)));
        }
        notes
    }

    /// Lists the entries of `folder` that this version does not ignore. An ignored entry gets a note if it
    /// was probably meant to be used.
    pub(super) fn entries(self, folder: &Path, notes: &mut Vec<Diagnostic>) -> Result<Vec<PathBuf>> {
        let mut entries = files::visible_entries(folder)?;
        if self != Self::Final {
            return Ok(entries);
        }
        for path in entries.extract_if(.., |path| !has_valid_name(path)) {
            let extension = path.extension().unwrap_or_default();
            if extension != "ans" && !extension.as_encoded_bytes().ends_with(b"~") {
                notes.push(Diagnostic::new(&path, IGNORED_NAME));
            }
        }
        Ok(entries)
    }
}

/// Applies the 2025-09 rule for file names. We also allow `+`, because the format's own table of languages
/// has `.c++`.
fn has_valid_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    !name.starts_with(b"-") && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.-+".contains(byte))
}
