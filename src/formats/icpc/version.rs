//! The versions of the format.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::files;
use crate::formats::words::is_one_of;
use crate::formats::yaml::Document;
use crate::model::Diagnostic;

const IGNORED_NAME: &str = "ignored, as the format demands: a name has only letters, digits, `_`, `.` and `-`, and starts with no `-`";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Version {
    Legacy,
    /// The drafts of 2025-09, whose packages mix old names and new.
    Draft,
    Final,
}

/// The keys that a map may have, as space-separated lists.
pub(super) struct Keys {
    pub(super) common: &'static str,
    pub(super) legacy: &'static str,
    /// Those that came with 2025-09.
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

    /// A note for each of the `written` keys under `parents` that this version has not.
    pub(super) fn odd_keys(
        self,
        document: &Document,
        parents: &[&str],
        written: &[String],
        keys: &Keys,
    ) -> Vec<Diagnostic> {
        let of_others = match self {
            Self::Legacy => keys.new,
            Self::Draft => "",
            Self::Final => keys.legacy,
        };
        let mut notes =
            document.unknown_keys(parents, written, &[keys.common, keys.legacy, keys.new].join(" "));
        for key in written.iter().filter(|key| is_one_of(key, of_others)) {
            let cause = format!("the key `{key}` belongs to another version of the format");
            notes.push(Diagnostic::of_fault(&document.fault(&[parents, &[key]].concat(), cause)));
        }
        notes
    }

    /// The entries of a folder that count. `notes` names the others, where they may have been meant to.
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

/// The rule has no `+`, but the format's own table of languages has `.c++`.
fn has_valid_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    !name.starts_with(b"-") && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.-+".contains(byte))
}
