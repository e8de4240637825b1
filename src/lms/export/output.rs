//! Writes the files of an export, and replaces only what an earlier export wrote and nobody has changed since.
//!
//! A sheet has no room for a mark of its origin, since the course system must take it back. So a hidden file beside
//! each export holds the hashes of what was written. It moves with the folder, and does not depend on the cache.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::store::Key;
use crate::units::Bytes;

/// The name of the record in an exported folder. The record of a single file has that file's name in front.
const RECORD_NAME: &str = ".casejudge-export";
const LARGEST_RECORD: Bytes = Bytes::mib(64);

/// For the name of each exported file, the hashes of the contents that casejudge gave it.
type Record = BTreeMap<String, Vec<String>>;

/// Where the user wants the export.
#[derive(Clone, Copy)]
pub(crate) struct Destination<'a> {
    pub(crate) path: &'a Path,
    /// Whether the user passed `--replace`, which allows any file to be replaced.
    pub(crate) replace: bool,
}

struct ExportedFile<'a> {
    /// Its name in the record.
    name: &'a str,
    path: PathBuf,
    bytes: &'a [u8],
}

impl Destination<'_> {
    pub(super) fn write_file(self, bytes: &[u8]) -> Result<()> {
        // A device or a pipe, such as /dev/stdout, holds nothing that could be lost.
        if self.path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return files::replace(self.path, |file| file.write_all(bytes));
        }
        // A link is followed, so the record belongs beside the file that it leads to.
        let target = files::resolve(self.path);
        let name = files::name_of(&target);
        let record = target.with_file_name(format!(".{name}{RECORD_NAME}"));
        self.write(&record, &[ExportedFile { name: &name, path: self.path.into(), bytes }])
    }

    /// Each entry is a path within the folder and that file's text. Other files in the folder are left alone.
    pub(super) fn write_folder(self, entries: &[(String, String)]) -> Result<()> {
        let exported: Vec<ExportedFile> = entries
            .iter()
            .map(|(name, text)| ExportedFile { name, path: self.path.join(name), bytes: text.as_bytes() })
            .collect();
        self.write(&self.path.join(RECORD_NAME), &exported)
    }

    /// Writes nothing unless every one of the files may be written.
    fn write(self, record_path: &Path, exported: &[ExportedFile]) -> Result<()> {
        // A record that is missing or damaged vouches for no file.
        let saved = files::read_up_to(record_path, LARGEST_RECORD).unwrap_or_default();
        let mut record: Record = serde_json::from_slice(&saved).unwrap_or_default();
        for file in exported {
            let known = record.remove(file.name).unwrap_or_default();
            let new = hash(Source::Bytes(file.bytes), &file.path)?;
            let mut hashes = Vec::new();
            match hash_on_disk(&file.path)? {
                Some(old) if old == new => {}
                // The old hash stays in the record, in case the export is stopped before it reaches this file.
                Some(old) if known.contains(&old) => hashes.push(old),
                Some(_) if !self.replace => return Err(refusal(&file.path, !known.is_empty())),
                _ => {}
            }
            hashes.push(new);
            record.insert(file.name.into(), hashes);
        }
        put(record_path, format!("{}\n", serde_json::json!(record)).as_bytes())?;
        exported.iter().try_for_each(|file| put(&file.path, file.bytes))
    }
}

/// `None` if there is no such file, or it is empty.
fn hash_on_disk(path: &Path) -> Result<Option<String>> {
    if matches!(path.symlink_metadata(), Err(error) if error.kind() == ErrorKind::NotFound) {
        return Ok(None);
    }
    let content = Content::open(path)?;
    (!content.is_empty()).then(|| hash(content.source(), path)).transpose()
}

fn hash(source: Source, path: &Path) -> Result<String> {
    Ok(Key::of_bytes(source).cannot("read", path)?.to_string())
}

fn refusal(path: &Path, was_exported: bool) -> Error {
    let reason =
        if was_exported { "has been changed since it was exported" } else { "is not an earlier export" };
    let cause = format!(
        "this file {reason}, so it is not replaced and nothing was written; choose another --out, or pass --replace"
    );
    Error::content(path, None, cause)
}

fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::create_dir_all(files::folder_of(path)).cannot("write", path)?;
    files::replace(path, |file| file.write_all(bytes))
}
