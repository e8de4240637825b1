//! Writes the files of an export, replacing only files that an earlier export wrote and nobody has changed since.
//!
//! A sheet cannot carry a mark of its origin, because the course system has to import it. So a hidden manifest beside
//! each export records the hashes of what was written. It moves with the folder, and does not depend on the cache.

use std::collections::BTreeMap;
use std::io::{self, Cursor, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::store::Key;
use crate::units::Bytes;

/// The name of the manifest in an exported folder. The manifest of a single file `NAME` has `.NAME` in front of this.
const MANIFEST_NAME: &str = ".casejudge-export";
const MAX_MANIFEST_SIZE: Bytes = Bytes::mib(64);

/// A map from the name of each exported file to the hashes of the contents that casejudge gave it.
type ExportManifest = BTreeMap<String, Vec<String>>;

/// The file or folder to which an export is written.
#[derive(Clone, Copy)]
pub(crate) struct Destination<'a> {
    pub(crate) path: &'a Path,
    /// Whether the user passed `--replace`, which allows any file to be replaced.
    pub(crate) replace: bool,
}

/// One file of an exported folder or zip.
pub(crate) struct TextFile {
    /// The path within the folder or zip.
    pub(super) name: String,
    pub(super) text: String,
}

/// A file that is about to be written.
struct PendingFile<'a> {
    /// The file's name in the manifest.
    name: &'a str,
    path: PathBuf,
    contents: Source<'a>,
}

impl Destination<'_> {
    /// Returns whether this is a device or a pipe, such as /dev/stdout, which holds nothing that could be lost.
    pub(crate) fn is_stream(self) -> bool {
        self.path.metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    /// Writes a single file.
    pub(crate) fn write_file(self, bytes: &[u8]) -> Result<()> {
        self.write_from(Source::Bytes(bytes))
    }

    /// Writes a single file, whose contents need not be in memory.
    pub(crate) fn write_from(self, contents: Source) -> Result<()> {
        if self.is_stream() {
            return files::replace(self.path, |file| io::copy(&mut contents.reader(), file).map(drop));
        }
        // A link is followed, so the manifest belongs beside the file that it leads to.
        let target = files::resolve(self.path);
        let name = files::name_of(&target);
        let manifest_path = target.with_file_name(format!(".{name}{MANIFEST_NAME}"));
        self.write(&manifest_path, &[PendingFile { name: &name, path: self.path.into(), contents }])
    }

    /// Writes a zip of `contents`.
    pub(crate) fn write_zip(self, contents: &[TextFile]) -> Result<()> {
        self.write_file(&zip_bytes(contents).cannot("write", self.path)?)
    }

    /// Writes `contents` into a folder, leaving the folder's other files alone.
    pub(crate) fn write_folder(self, contents: &[TextFile]) -> Result<()> {
        let pending: Vec<PendingFile> = contents
            .iter()
            .map(|TextFile { name, text }| PendingFile {
                name,
                path: self.path.join(name),
                contents: Source::Bytes(text.as_bytes()),
            })
            .collect();
        self.write(&self.path.join(MANIFEST_NAME), &pending)
    }

    /// Checks that every file may be replaced, and only then writes the manifest and the files.
    fn write(self, manifest_path: &Path, pending: &[PendingFile]) -> Result<()> {
        // A missing or damaged manifest is treated as empty, so that no file counts as ours.
        let saved = files::read_up_to(manifest_path, MAX_MANIFEST_SIZE).unwrap_or_default();
        let mut manifest: ExportManifest = serde_json::from_slice(&saved).unwrap_or_default();
        for file in pending {
            let exported_hashes = manifest.remove(file.name).unwrap_or_default();
            let new = hash(file.contents, &file.path)?;
            let mut hashes = Vec::new();
            match hash_on_disk(&file.path)? {
                Some(old) if old == new => {}
                // The old hash stays in the manifest, in case the export is stopped before it reaches this file.
                Some(old) if exported_hashes.contains(&old) => hashes.push(old),
                Some(_) if !self.replace => return Err(refusal(&file.path, !exported_hashes.is_empty())),
                _ => {}
            }
            hashes.push(new);
            manifest.insert(file.name.into(), hashes);
        }
        write_atomically(
            manifest_path,
            Source::Bytes(format!("{}\n", serde_json::json!(manifest)).as_bytes()),
        )?;
        pending.iter().try_for_each(|file| write_atomically(&file.path, file.contents))
    }
}

/// Returns the hash of an existing file, or `None` if the file is absent or empty and so has nothing to lose.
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
    let reason = if was_exported {
        "has been changed since casejudge wrote it"
    } else {
        "was not written by this command"
    };
    let cause = format!(
        "this file {reason}, so it is not replaced and nothing was written; choose another --out, or pass --replace"
    );
    Error::content(path, None, cause)
}

fn write_atomically(path: &Path, contents: Source) -> Result<()> {
    std::fs::create_dir_all(files::folder_of(path)).cannot("write", path)?;
    files::replace(path, |file| io::copy(&mut contents.reader(), file).map(drop))
}

fn zip_bytes(contents: &[TextFile]) -> io::Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for file in contents {
        zip.start_file(&file.name, zip::write::SimpleFileOptions::default())?;
        zip.write_all(file.text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
