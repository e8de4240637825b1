//! Finds settings files under the names that people save them with.
//!
//! Letter case does not count, `.yml` is `.yaml`, and so is `.yaml.txt`, which Notepad makes of it. Every reader of
//! a settings file asks here, so that none is passed over for its spelling.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;

/// Whether `name` is a spelling of `wanted`.
pub(super) fn is_called(name: &OsStr, wanted: &str) -> bool {
    let name = without_txt(name).as_bytes();
    let is_yml = || {
        let (stem, extension) = name.split_at(name.len().saturating_sub(".yml".len()));
        extension.eq_ignore_ascii_case(b".yml")
            && wanted.strip_suffix(".yaml").is_some_and(|wanted| stem.eq_ignore_ascii_case(wanted.as_bytes()))
    };
    name.eq_ignore_ascii_case(wanted.as_bytes()) || is_yml()
}

/// `name` without the `.txt` that an editor may have added to it.
pub(super) fn without_txt(name: &OsStr) -> &OsStr {
    match name.as_bytes().split_last_chunk::<4>() {
        Some((rest, termination)) if termination.eq_ignore_ascii_case(b".txt") => {
            without_txt(OsStr::from_bytes(rest))
        }
        _ => name,
    }
}

/// The file in `folder` that is called `wanted`, if there is one. Two spellings of the name are an error.
pub(super) fn find(folder: &Path, wanted: &str) -> Result<Option<PathBuf>> {
    let Ok(entries) = fs::read_dir(folder) else {
        // A folder that may be entered and not listed still gives its files by their exact names.
        return Ok(Some(folder.join(wanted)).filter(|path| path.symlink_metadata().is_ok()));
    };
    let names = entries.flatten().map(|entry| entry.file_name());
    only_one(names.filter(|name| is_called(name, wanted)).map(|name| folder.join(name)).collect())
}

/// As [`find`], but a missing file has the path that it would have under its usual name.
pub(super) fn locate(folder: &Path, wanted: &str) -> Result<PathBuf> {
    Ok(find(folder, wanted)?.unwrap_or_else(|| folder.join(wanted)))
}

/// Whether `folder` has the file. A clash of spellings counts, and is reported when the file is read.
pub(super) fn exists(folder: &Path, wanted: &str) -> bool {
    !matches!(find(folder, wanted), Ok(None))
}

/// Whether the file has any of `words`. A clash of spellings counts, as for [`exists`].
pub(super) fn mentions(found: Result<PathBuf>, words: &[&str]) -> bool {
    found.ok().is_none_or(|path| words.iter().any(|word| files::mentions(&path, word)))
}

/// The one among `spellings`, which are the paths of files that stand for the same settings file.
pub(super) fn only_one(mut spellings: Vec<PathBuf>) -> Result<Option<PathBuf>> {
    spellings.sort();
    if let [first, second, ..] = &spellings[..] {
        let cause = format!("{} beside it is the same settings file; keep only one", files::name_of(second));
        return Err(Error::content(first, None, cause));
    }
    Ok(spellings.pop())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_many_spellings_and_a_backup_is_none_of_them() {
        for name in ["problem.yaml", "Problem.YAML", "problem.yml", "problem.yaml.txt", "PROBLEM.yml.TXT.txt"]
        {
            assert!(is_called(name.as_ref(), "problem.yaml"), "{name}");
        }
        for name in ["problem.txt", "problems.yaml", "problem.yaml.bak", "problem.yaml~", "yml", ""] {
            assert!(!is_called(name.as_ref(), "problem.yaml"), "{name}");
        }
    }
}
