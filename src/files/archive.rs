//! Unpacks zip and tar files from untrusted sources. Nothing is written outside the target folder, and the
//! total size is bounded.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use super::{folder_of, name_text, resolve};
use crate::units::Bytes;

/// The extensions of archives, each with its format. The format is `None` if casejudge cannot unpack it.
const EXTENSIONS: [(&str, Option<ArchiveFormat>); 8] = [
    (".zip", Some(ArchiveFormat::Zip)),
    (".tar.gz", Some(ArchiveFormat::GzippedTar)),
    (".tgz", Some(ArchiveFormat::GzippedTar)),
    (".tar", Some(ArchiveFormat::Tar)),
    (".tar.bz2", None),
    (".tar.xz", None),
    (".rar", None),
    (".7z", None),
];
/// The most bytes that are read of a symbolic link's target in a zip file.
const MAX_LINK_BYTES: u64 = 4096;
/// The limit on one tar entry's headers, including its long name. The tar reader holds all of them in memory.
const MAX_TAR_HEADERS: Bytes = Bytes::mib(1);

/// An archive format that casejudge can unpack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ArchiveFormat {
    Zip,
    Tar,
    GzippedTar,
}

/// A limit on the bytes and entries to unpack, with what has been used of it. Several archives can share one.
#[derive(Clone, Copy)]
pub(crate) struct UnpackBudget {
    size: Bytes,
    entries: usize,
    used_bytes: u64,
    used_entries: usize,
}

/// The entries that were left out of an archive that was otherwise unpacked.
#[derive(Default)]
pub(crate) struct SkippedEntries {
    /// The name of each entry that could not be written, and the cause.
    pub(crate) damaged: Vec<(String, io::Error)>,
    /// The targets of the symbolic links that were removed because they led outside the archive.
    pub(crate) escaping_links: Vec<String>,
}

impl UnpackBudget {
    /// The budget for a set of cases, or for the submissions of a whole class.
    pub(crate) const LARGE: Self = Self::new(Bytes::mib(4096), 200_000);

    pub(crate) const fn new(size: Bytes, entries: usize) -> Self {
        Self { size, entries, used_bytes: 0, used_entries: 0 }
    }

    /// Counts `bytes` and `entries` as used, and fails if the budget is then exceeded.
    pub(crate) fn spend(&mut self, bytes: u64, entries: usize) -> io::Result<()> {
        self.used_bytes = self.used_bytes.saturating_add(bytes);
        self.used_entries += entries;
        self.check()
    }

    fn check(&self) -> io::Result<()> {
        if self.used_bytes > self.size.0 || self.used_entries > self.entries {
            return Err(io::Error::other(format!("it holds over {} or {} files", self.size, self.entries)));
        }
        Ok(())
    }

    fn bytes_left(&self) -> u64 {
        self.size.0.saturating_sub(self.used_bytes)
    }
}

/// The archive extension of `name` and its format, or `None` if `name` is not an archive's. Letter case is
/// ignored.
///
/// The format is `None` for an archive that casejudge recognises but cannot unpack.
pub(crate) fn archive_extension(name: &str) -> Option<(&'static str, Option<ArchiveFormat>)> {
    let name = name.to_ascii_lowercase();
    EXTENSIONS.into_iter().find(|(extension, _)| name.ends_with(extension))
}

/// Returns `name` without its archive extension, if it has one.
pub(crate) fn without_extension(name: &str) -> &str {
    let extension = archive_extension(name).map_or(0, |(extension, _)| extension.len());
    &name[..name.len() - extension]
}

/// Unpacks the archive at `path` into the folder `root`, which it creates. No link in the result leads
/// outside `root`.
///
/// It fails if the archive cannot be read or exceeds `budget`. An entry that is merely damaged is skipped and
/// listed in the result, which the caller must report.
pub(crate) fn unpack(
    path: &Path,
    kind: ArchiveFormat,
    root: &Path,
    budget: &mut UnpackBudget,
) -> io::Result<SkippedEntries> {
    let file = BufReader::new(super::reading::open_regular(path)?.0);
    fs::create_dir_all(root)?;
    let mut unpacker = Unpacker { root, budget, links: Vec::new(), losses: SkippedEntries::default() };
    match kind {
        ArchiveFormat::Zip => unpacker.zip(file)?,
        ArchiveFormat::Tar => unpacker.tar(file)?,
        ArchiveFormat::GzippedTar => unpacker.tar(flate2::bufread::GzDecoder::new(file))?,
    }
    // Links come last, so that no file is written through one.
    unpacker.create_links()?;
    Ok(unpacker.losses)
}

/// The state of one call of [`unpack`].
struct Unpacker<'a> {
    root: &'a Path,
    budget: &'a mut UnpackBudget,
    /// The symbolic links that are still to be created: the path of each, and its target.
    links: Vec<(PathBuf, String)>,
    losses: SkippedEntries,
}

impl Unpacker<'_> {
    fn zip(&mut self, file: BufReader<File>) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(file)
            .map_err(|error| io::Error::other(format!("it is not a zip file, or is truncated ({error})")))?;
        // The stated size may be false, so it is used only to refuse early.
        let stated_size = u64::try_from(archive.decompressed_size().unwrap_or(0)).unwrap_or(u64::MAX);
        self.budget.spend(0, archive.len())?;
        self.budget.clone().spend(stated_size, 0)?;
        let names: Vec<String> = archive.file_names().map(|name| name.unwrap_or_default().into()).collect();
        for (index, name) in names.into_iter().enumerate() {
            let written = self.zip_entry(&mut archive, index);
            self.record_failure(name, written)?;
        }
        Ok(())
    }

    fn zip_entry(&mut self, archive: &mut zip::ZipArchive<BufReader<File>>, index: usize) -> io::Result<()> {
        let entry = archive.by_index(index)?;
        let target = self.path_for(&entry.enclosed_name().ok_or_else(leads_outside)?)?;
        if entry.is_dir() {
            fs::create_dir_all(target)
        } else if entry.is_symlink() {
            self.links.push((target, io::read_to_string(entry.take(MAX_LINK_BYTES))?));
            Ok(())
        } else {
            self.write(&target, entry.unix_mode().unwrap_or(0), entry)
        }
    }

    fn tar(&mut self, stream: impl Read) -> io::Result<()> {
        // Long names and skipped entries are read too, so the whole stream has to be bounded.
        let header_bytes = self.budget.entries as u64 * 2048;
        let stream = stream.take(self.budget.bytes_left() + header_bytes);
        let remaining = Cell::new(MAX_TAR_HEADERS.0);
        let mut archive = tar::Archive::new(BoundedReader { stream, remaining: &remaining });
        for entry in archive.entries()? {
            let entry = entry?;
            self.budget.spend(0, 1)?;
            self.budget.clone().spend(entry.size(), 0)?;
            remaining.set(entry.size() + MAX_TAR_HEADERS.0);
            let name = name_text(&*entry.path()?);
            let written = self.tar_entry(entry);
            self.record_failure(name, written)?;
        }
        Ok(())
    }

    fn tar_entry(&mut self, entry: tar::Entry<impl Read>) -> io::Result<()> {
        let target = self.path_for(&entry.path()?)?;
        let mode = entry.header().mode()?;
        let destination = entry.link_name()?.unwrap_or_default().into_owned();
        match entry.header().entry_type() {
            tar::EntryType::Directory => fs::create_dir_all(target),
            tar::EntryType::Regular | tar::EntryType::Continuous => self.write(&target, mode, entry),
            tar::EntryType::Link => fs::hard_link(self.path_for(&destination)?, target),
            tar::EntryType::Symlink => {
                self.links.push((target, name_text(destination)));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The path at which to unpack the entry `name`. This creates the folders above it, and fails if it is
    /// outside the root.
    fn path_for(&mut self, name: &Path) -> io::Result<PathBuf> {
        let name = super::normalize_lexically(name);
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(leads_outside());
        }
        let path = self.root.join(name);
        let new_folders = path.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        self.budget.spend(0, new_folders)?;
        fs::create_dir_all(folder_of(&path))?;
        Ok(path)
    }

    /// Writes one file. Of `stated_mode`, only whether it is executable is used.
    fn write(&mut self, target: &Path, stated_mode: u32, content: impl Read) -> io::Result<()> {
        let mode = if stated_mode & 0o111 != 0 { 0o777 } else { 0o666 };
        let mut file = File::options().write(true).create_new(true).mode(mode).open(target)?;
        let copied = io::copy(&mut content.take(self.budget.bytes_left() + 1), &mut file);
        self.budget.spend(file.metadata()?.len(), 0)?;
        copied.map(drop)
    }

    /// Records the failure of one entry, if it failed. Only an exceeded budget stops the remaining entries.
    fn record_failure(&mut self, name: String, written: io::Result<()>) -> io::Result<()> {
        self.budget.check()?;
        if let Err(error) = written {
            self.losses.damaged.push((name, error));
        }
        Ok(())
    }

    /// Creates the symbolic links, and then removes those that lead outside the root.
    fn create_links(&mut self) -> io::Result<()> {
        let root = fs::canonicalize(self.root)?;
        let mut made = Vec::new();
        for (path, destination) in std::mem::take(&mut self.links) {
            match std::os::unix::fs::symlink(&destination, &path) {
                Ok(()) => made.push((path, destination)),
                Err(error) => {
                    let name = name_text(path.strip_prefix(self.root).unwrap_or(&path));
                    self.losses.damaged.push((name, error));
                }
            }
        }
        // One link may lead through another, so none can be followed until all are made.
        made.retain(|(path, _)| !resolve(path).starts_with(&root));
        for (path, destination) in made {
            fs::remove_file(path)?;
            self.losses.escaping_links.push(destination);
        }
        Ok(())
    }
}

/// A reader that fails after `remaining` bytes. It stops the tar reader from consuming more than one entry
/// and the next one's headers.
struct BoundedReader<'a, R> {
    stream: R,
    remaining: &'a Cell<u64>,
}

impl<R: Read> Read for BoundedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let Some(left) = self.remaining.get().checked_sub(count as u64) else {
            return Err(io::Error::other(format!(
                "an entry's name and attributes take over {MAX_TAR_HEADERS}"
            )));
        };
        self.remaining.set(left);
        Ok(count)
    }
}

fn leads_outside() -> io::Error {
    io::Error::other("an entry's path leads outside the archive")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Unpacks a tar file of `entries`, each of which is a name and a size.
    fn unpack_tar(entries: &[(&str, u64)], mut budget: UnpackBudget) -> io::Result<SkippedEntries> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.tar");
        let mut builder = tar::Builder::new(File::create(&path).unwrap());
        for (name, size) in entries {
            let mut header = tar::Header::new_gnu();
            header.set_size(*size);
            header.set_mode(0o644);
            builder.append_data(&mut header, name, io::repeat(b'x').take(*size)).unwrap();
        }
        builder.finish().unwrap();
        unpack(&path, ArchiveFormat::Tar, &folder.path().join("root"), &mut budget)
    }

    #[test]
    fn a_huge_name_is_refused_and_a_large_file_is_not() {
        let large = 2 * MAX_TAR_HEADERS.0;
        assert!(unpack_tar(&[("a", large), ("b", large)], UnpackBudget::LARGE).unwrap().damaged.is_empty());
        let error =
            unpack_tar(&[("a", 1), (&"b".repeat(large as usize), 1)], UnpackBudget::LARGE).err().unwrap();
        assert_eq!(error.to_string(), "an entry's name and attributes take over 1 MiB");
    }

    #[test]
    fn implicit_folders_count_towards_the_budget() {
        let budget = UnpackBudget::new(Bytes::mib(1), 3);
        assert!(unpack_tar(&[("a/b/c", 1)], budget).is_ok());
        assert!(unpack_tar(&[("a/b/c/d", 1)], budget).is_err());
    }

    #[test]
    fn an_extension_ignores_letter_case_and_may_have_two_parts() {
        assert_eq!(["a.b.ZIP", "a.tar.gz", "a.gz"].map(without_extension), ["a.b", "a", "a.gz"]);
    }
}
