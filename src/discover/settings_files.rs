//! Finds settings files under the various names that people save them with.
//!
//! Letter case is ignored, `.yml` counts as `.yaml`, and an extra `.txt`, which Notepad adds, is dropped.
//! Every reader looks up its files here, so that none is ignored because of its spelling.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;

/// Returns whether `name` is an accepted spelling of `wanted`.
pub(crate) fn name_matches(name: &OsStr, wanted: &str) -> bool {
    let name = without_txt(name).as_bytes();
    let is_yml = || {
        let (stem, extension) = name.split_at(name.len().saturating_sub(".yml".len()));
        extension.eq_ignore_ascii_case(b".yml")
            && wanted.strip_suffix(".yaml").is_some_and(|wanted| stem.eq_ignore_ascii_case(wanted.as_bytes()))
    };
    name.eq_ignore_ascii_case(wanted.as_bytes()) || is_yml()
}

/// Returns `name` without any `.txt` extensions that an editor may have added.
pub(super) fn without_txt(name: &OsStr) -> &OsStr {
    match name.as_bytes().split_last_chunk::<4>() {
        Some((rest, extension)) if extension.eq_ignore_ascii_case(b".txt") => {
            without_txt(OsStr::from_bytes(rest))
        }
        _ => name,
    }
}

/// Finds the file called `wanted` in `folder`. It is an error if the folder has two spellings of the name.
pub(super) fn find(folder: &Path, wanted: &str) -> Result<Option<PathBuf>> {
    let Ok(entries) = fs::read_dir(folder) else {
        // In a folder that can be entered but not listed, the exact name still works.
        return Ok(Some(folder.join(wanted)).filter(|path| path.symlink_metadata().is_ok()));
    };
    let names = entries.flatten().map(|entry| entry.file_name());
    only_one(names.filter(|name| name_matches(name, wanted)).map(|name| folder.join(name)).collect())
}

/// Like [`find`], but returns the standard path of the file if it does not exist.
pub(crate) fn locate(folder: &Path, wanted: &str) -> Result<PathBuf> {
    Ok(find(folder, wanted)?.unwrap_or_else(|| folder.join(wanted)))
}

/// Returns whether `folder` has the file. Two spellings count as yes, and are reported when the file is read.
pub(super) fn exists(folder: &Path, wanted: &str) -> bool {
    !matches!(find(folder, wanted), Ok(None))
}

/// Returns whether a located file contains any of `words`. Two spellings count as yes, as for [`exists`].
pub(super) fn mentions(found: Result<PathBuf>, words: &[&str]) -> bool {
    found.ok().is_none_or(|path| words.iter().any(|word| files::mentions(&path, word)))
}

/// Returns the only path in `spellings`, which are all candidates for one settings file. Several are an
/// error.
pub(super) fn only_one(mut spellings: Vec<PathBuf>) -> Result<Option<PathBuf>> {
    spellings.sort();
    if let [first, second, ..] = &spellings[..] {
        let cause = format!("{} beside it is the same settings file; keep only one", files::name_of(second));
        return Err(Error::content(first, None, cause));
    }
    Ok(spellings.pop())
}

/// Returns whether `word` is in the space-separated `list`. The readers write their lists of known keys that
/// way.
pub(crate) fn is_one_of(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_many_spellings_and_a_backup_is_none_of_them() {
        for name in ["problem.yaml", "Problem.YAML", "problem.yml", "problem.yaml.txt", "PROBLEM.yml.TXT.txt"]
        {
            assert!(name_matches(name.as_ref(), "problem.yaml"), "{name}");
        }
        for name in ["problem.txt", "problems.yaml", "problem.yaml.bak", "problem.yaml~", "yml", ""] {
            assert!(!name_matches(name.as_ref(), "problem.yaml"), "{name}");
        }
    }
}
