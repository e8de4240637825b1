//! Unpacks zip and tar files from untrusted sources. Nothing is written outside the target folder, and the
//! total size is bounded.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use rayon::prelude::*;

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
pub(crate) struct UnpackBudget<'a> {
    size: Bytes,
    entries: usize,
    used_bytes: u64,
    used_entries: usize,
    /// A wider limit that everything spent here counts towards as well.
    shared: Option<&'a SharedBudget>,
}

/// A limit on the sum of several [`UnpackBudget`]s, which may be spent in parallel.
///
/// Which of them fails first depends on timing, but whether the sum is exceeded does not. So once it is exceeded,
/// the caller must discard the work of all of them.
pub(crate) struct SharedBudget {
    size: Bytes,
    entries: usize,
    used_bytes: AtomicU64,
    used_entries: AtomicUsize,
}

/// The entries that were left out of an archive that was otherwise unpacked.
#[derive(Default)]
pub(crate) struct SkippedEntries {
    /// The name of each entry that could not be written, and the cause.
    pub(crate) damaged: Vec<(String, io::Error)>,
    /// The targets of the symbolic links that were removed because they led outside the archive.
    pub(crate) escaping_links: Vec<String>,
}

impl<'a> UnpackBudget<'a> {
    /// The budget for a set of cases, or for one download of a class.
    pub(crate) const LARGE: Self = Self::new(Bytes::mib(4096), 200_000);

    pub(crate) const fn new(size: Bytes, entries: usize) -> Self {
        Self { size, entries, used_bytes: 0, used_entries: 0, shared: None }
    }

    /// Makes whatever is spent from now on count towards `shared` too.
    pub(crate) fn within(self, shared: &'a SharedBudget) -> Self {
        Self { shared: Some(shared), ..self }
    }

    /// Counts `bytes` and `entries` as used. If they do not fit, it fails with [`io::ErrorKind::QuotaExceeded`]
    /// and counts nothing, so that one oversized archive does not use up a shared budget.
    pub(crate) fn spend(&mut self, bytes: u64, entries: usize) -> io::Result<()> {
        let (used_bytes, used_entries) = (self.used_bytes.saturating_add(bytes), self.used_entries + entries);
        check_limit(used_bytes, used_entries, self.size, self.entries)?;
        if let Some(shared) = self.shared {
            shared.spend(bytes, entries)?;
        }
        (self.used_bytes, self.used_entries) = (used_bytes, used_entries);
        Ok(())
    }

    /// The most bytes that a tar stream within this budget can have, with its headers.
    fn tar_stream_bytes(&self) -> u64 {
        self.size.0 - self.used_bytes + self.entries as u64 * 2048
    }
}

impl SharedBudget {
    pub(crate) const fn new(size: Bytes, entries: usize) -> Self {
        Self { size, entries, used_bytes: AtomicU64::new(0), used_entries: AtomicUsize::new(0) }
    }

    fn spend(&self, bytes: u64, entries: usize) -> io::Result<()> {
        self.used_bytes.fetch_add(bytes, Ordering::Relaxed);
        self.used_entries.fetch_add(entries, Ordering::Relaxed);
        self.check()
    }

    /// Fails if the budget has been exceeded.
    pub(crate) fn check(&self) -> io::Result<()> {
        let used_bytes = self.used_bytes.load(Ordering::Relaxed);
        check_limit(used_bytes, self.used_entries.load(Ordering::Relaxed), self.size, self.entries)
    }
}

fn check_limit(used_bytes: u64, used_entries: usize, size: Bytes, entries: usize) -> io::Result<()> {
    if used_bytes > size.0 || used_entries > entries {
        let cause = format!("it holds over {size} or {entries} files");
        return Err(io::Error::new(io::ErrorKind::QuotaExceeded, cause));
    }
    Ok(())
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
    let (file, length) = super::reading::open_regular(path)?;
    fs::create_dir_all(root)?;
    let stream_bytes = budget.tar_stream_bytes();
    let mut unpacker = Unpacker { root, budget, links: Vec::new(), losses: SkippedEntries::default() };
    match kind {
        ArchiveFormat::Zip => unpacker.zip(open_zip(&file, length)?)?,
        _ => for_each_tar_entry(file, kind, stream_bytes, |entry| {
            unpacker.budget.spend(entry.size(), 1)?;
            let name = name_text(&*entry.path()?);
            let written = unpacker.tar_entry(entry);
            unpacker.record_failure(name, written)
        })?,
    }
    // Links come last, so that no file is written through one.
    unpacker.create_links()?;
    Ok(unpacker.losses)
}

/// Calls `visit` with the name and the stated size of each entry of the archive at `path`, and writes nothing.
///
/// A zip file has an index, so this is quick. A tar file has to be read through, which fails if it is too long
/// for `budget`.
pub(crate) fn list(
    path: &Path,
    kind: ArchiveFormat,
    budget: &UnpackBudget,
    mut visit: impl FnMut(&str, u64),
) -> io::Result<()> {
    let (file, length) = super::reading::open_regular(path)?;
    if kind == ArchiveFormat::Zip {
        zip_index(&mut open_zip(&file, length)?).iter().for_each(|(name, size)| visit(name, *size));
        return Ok(());
    }
    let mut budget = UnpackBudget { shared: None, ..*budget };
    for_each_tar_entry(file, kind, budget.tar_stream_bytes(), |entry| {
        budget.spend(entry.size(), 1)?;
        visit(&name_text(&*entry.path()?), entry.size());
        Ok(())
    })
}

/// Returns the time of the newest entry of a zip file, as a number that only serves for sorting.
pub(crate) fn newest_time_in_zip(path: &Path) -> Option<u32> {
    let (file, length) = super::reading::open_regular(path).ok()?;
    let mut archive = open_zip(&file, length).ok()?;
    let times = (0..archive.len()).filter_map(|index| archive.by_index_raw(index).ok()?.last_modified());
    times.map(|time| u32::from(time.datepart()) << 16 | u32::from(time.timepart())).max()
}

type Zip<'a> = zip::ZipArchive<FileCursor<'a>>;

fn open_zip(file: &File, length: u64) -> io::Result<Zip<'_>> {
    zip::ZipArchive::new(FileCursor { file, length, position: 0 })
        .map_err(|error| io::Error::other(format!("it is not a zip file, or is truncated ({error})")))
}

/// The name and the stated size of each entry. An entry whose header is damaged has the size 0.
fn zip_index(archive: &mut Zip) -> Vec<(String, u64)> {
    let names: Vec<String> = archive.file_names().map(|name| name.unwrap_or_default().into()).collect();
    let sizes = (0..).map(|index| archive.by_index_raw(index).map_or(0, |entry| entry.size()));
    names.into_iter().zip(sizes).collect()
}

/// Calls `visit` on each entry of a tar file. Long names and skipped entries are read too, so the whole stream is
/// cut off after `stream_bytes`.
fn for_each_tar_entry(
    file: File,
    kind: ArchiveFormat,
    stream_bytes: u64,
    mut visit: impl FnMut(tar::Entry<BoundedReader<Box<dyn Read>>>) -> io::Result<()>,
) -> io::Result<()> {
    let file = BufReader::new(file);
    let stream: Box<dyn Read> = match kind {
        ArchiveFormat::GzippedTar => Box::new(flate2::bufread::GzDecoder::new(file).take(stream_bytes)),
        _ => Box::new(file.take(stream_bytes)),
    };
    let remaining = Cell::new(MAX_TAR_HEADERS.0);
    let mut archive = tar::Archive::new(BoundedReader { stream, remaining: &remaining });
    for entry in archive.entries()? {
        let entry = entry?;
        remaining.set(entry.size().saturating_add(MAX_TAR_HEADERS.0));
        visit(entry)?;
    }
    Ok(())
}

/// The state of one call of [`unpack`].
struct Unpacker<'a, 'b> {
    root: &'a Path,
    budget: &'a mut UnpackBudget<'b>,
    /// The symbolic links that are still to be created: the path of each, and its target.
    links: Vec<(PathBuf, String)>,
    losses: SkippedEntries,
}

impl Unpacker<'_, '_> {
    /// Creates the entries in order, so that a clash of names always has the same outcome, and then fills the
    /// files in parallel. The budget is spent first, and no file may be longer than the index says.
    fn zip(&mut self, mut archive: Zip) -> io::Result<()> {
        let entries = zip_index(&mut archive);
        let stated_size = entries.iter().fold(0, |sum: u64, (_, size)| sum.saturating_add(*size));
        self.budget.spend(stated_size, entries.len())?;
        let mut empty_files = Vec::new();
        for (index, (name, size)) in entries.into_iter().enumerate() {
            match self.create_zip_entry(&mut archive, index) {
                Ok(file) => empty_files.extend(file.map(|target| (index, name, size, target))),
                Err(error) => self.record_failure(name, Err(error))?,
            }
        }
        let fill = |archive: &mut Zip, index: usize, size: u64, target: &Path| {
            let mut entry = archive.by_index(index)?;
            io::copy(&mut entry.by_ref().take(size), &mut File::options().write(true).open(target)?)?;
            // Reading on to the end also verifies the checksum.
            match entry.read(&mut [0])? {
                0 => Ok(()),
                _ => Err(io::Error::other("it is longer than the archive says")),
            }
        };
        let filled: Vec<(String, io::Result<()>)> = empty_files
            .into_par_iter()
            .map_with(archive, |archive, (index, name, size, target)| {
                (name, fill(archive, index, size, &target))
            })
            .collect();
        filled.into_iter().try_for_each(|(name, written)| self.record_failure(name, written))
    }

    /// Creates a folder or an empty file, or notes a link. It returns the path if the entry is a file.
    fn create_zip_entry(&mut self, archive: &mut Zip, index: usize) -> io::Result<Option<PathBuf>> {
        let entry = archive.by_index_raw(index)?;
        let target = self.path_for(&entry.enclosed_name().ok_or_else(leads_outside)?)?;
        if entry.is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.is_symlink() {
            drop(entry);
            self.links.push((target, io::read_to_string(archive.by_index(index)?.take(MAX_LINK_BYTES))?));
        } else {
            create_file(&target, entry.unix_mode().unwrap_or(0))?;
            return Ok(Some(target));
        }
        Ok(None)
    }

    fn tar_entry(&mut self, mut entry: tar::Entry<impl Read>) -> io::Result<()> {
        let target = self.path_for(&entry.path()?)?;
        let mode = entry.header().mode()?;
        let destination = entry.link_name()?.unwrap_or_default().into_owned();
        match entry.header().entry_type() {
            tar::EntryType::Directory => fs::create_dir_all(target),
            tar::EntryType::Regular | tar::EntryType::Continuous => {
                io::copy(&mut entry, &mut create_file(&target, mode)?).map(drop)
            }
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

    /// Records the failure of one entry, if it failed. Only an exceeded budget stops the remaining entries.
    fn record_failure(&mut self, name: String, written: io::Result<()>) -> io::Result<()> {
        match written {
            Err(error) if error.kind() == io::ErrorKind::QuotaExceeded => return Err(error),
            Err(error) => self.losses.damaged.push((name, error)),
            Ok(()) => {}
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

/// Creates a file that must not exist yet. Of `stated_mode`, only whether it is executable is used.
fn create_file(target: &Path, stated_mode: u32) -> io::Result<File> {
    let mode = if stated_mode & 0o111 != 0 { 0o777 } else { 0o666 };
    File::options().write(true).create_new(true).mode(mode).open(target)
}

/// A reader of a file with a position of its own, so that its clones can read in parallel.
#[derive(Clone)]
struct FileCursor<'a> {
    file: &'a File,
    length: u64,
    position: u64,
}

impl Read for FileCursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for FileCursor<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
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
    fn a_shared_budget_counts_only_what_fits_each_part_and_stays_exceeded() {
        let shared = SharedBudget::new(Bytes(25), 100);
        let part = UnpackBudget::new(Bytes(10), 10).within(&shared);
        assert!(unpack_tar(&[("a", 1000)], part).is_err());
        assert!(unpack_tar(&[("a", 10)], part).is_ok() && unpack_tar(&[("a", 10)], part).is_ok());
        assert!(shared.check().is_ok());
        assert!(unpack_tar(&[("a", 10)], part).is_err() && unpack_tar(&[("a", 1)], part).is_err());
        assert!(shared.check().is_err());
    }

    #[test]
    fn an_extension_ignores_letter_case_and_may_have_two_parts() {
        assert_eq!(["a.b.ZIP", "a.tar.gz", "a.gz"].map(without_extension), ["a.b", "a", "a.gz"]);
    }
}
