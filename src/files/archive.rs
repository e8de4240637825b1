//! Unpacks zip and tar files that anybody may have made.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use super::{folder_of, name_text, resolve};
use crate::units::Bytes;

/// `None` for one that casejudge cannot unpack.
const ENDINGS: [(&str, Option<Kind>); 8] = [
    (".zip", Some(Kind::Zip)),
    (".tar.gz", Some(Kind::GzippedTar)),
    (".tgz", Some(Kind::GzippedTar)),
    (".tar", Some(Kind::Tar)),
    (".tar.bz2", None),
    (".tar.xz", None),
    (".rar", None),
    (".7z", None),
];
const LONGEST_LINK: u64 = 4096;
/// What a tar file says of one entry, its long name included. All of that is held in memory.
const LONGEST_TAR_HEADERS: Bytes = Bytes::mib(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Zip,
    Tar,
    GzippedTar,
}

/// How much may be unpacked.
#[derive(Clone, Copy)]
pub(crate) struct UnpackBudget {
    size: Bytes,
    entries: usize,
    used_bytes: u64,
    used_entries: usize,
}

/// What could not be unpacked, of an archive whose other entries were.
#[derive(Default)]
pub(crate) struct Losses {
    /// Each entry's name, and what is wrong with it.
    pub(crate) damaged: Vec<(String, io::Error)>,
    /// Where the links that were left out would have led.
    pub(crate) stray_links: Vec<String>,
}

impl UnpackBudget {
    /// For a set of cases, or for a whole class.
    pub(crate) const LARGE: Self = Self::new(Bytes::mib(4096), 200_000);

    pub(crate) const fn new(size: Bytes, entries: usize) -> Self {
        Self { size, entries, used_bytes: 0, used_entries: 0 }
    }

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

/// `None` if `name` is not an archive's.
pub(crate) fn ending_of(name: &str) -> Option<(&'static str, Option<Kind>)> {
    let name = name.to_ascii_lowercase();
    ENDINGS.into_iter().find(|(termination, _)| name.ends_with(termination))
}

pub(crate) fn without_ending(name: &str) -> &str {
    let termination = ending_of(name).map_or(0, |(termination, _)| termination.len());
    &name[..name.len() - termination]
}

/// Makes the folder `root`. No link in it leads outside.
pub(crate) fn unpack(
    path: &Path,
    kind: Kind,
    root: &Path,
    allowance: &mut UnpackBudget,
) -> io::Result<Losses> {
    let file = BufReader::new(super::reading::open_regular(path)?.0);
    fs::create_dir_all(root)?;
    let mut unpacker = Unpacker { root, allowance, links: Vec::new(), losses: Losses::default() };
    match kind {
        Kind::Zip => unpacker.zip(file)?,
        Kind::Tar => unpacker.tar(file)?,
        Kind::GzippedTar => unpacker.tar(flate2::bufread::GzDecoder::new(file))?,
    }
    // Links come last, so that no file is written through one.
    unpacker.create_links()?;
    Ok(unpacker.losses)
}

struct Unpacker<'a> {
    root: &'a Path,
    allowance: &'a mut UnpackBudget,
    /// Each is still to be made at a place, with a destination.
    links: Vec<(PathBuf, String)>,
    losses: Losses,
}

impl Unpacker<'_> {
    fn zip(&mut self, file: BufReader<File>) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(file)
            .map_err(|error| io::Error::other(format!("it is no zip file, or is cut short ({error})")))?;
        // The stated size may be false, so it serves only for a quick refusal.
        let stated_size = u64::try_from(archive.decompressed_size().unwrap_or(0)).unwrap_or(u64::MAX);
        self.allowance.spend(0, archive.len())?;
        self.allowance.clone().spend(stated_size, 0)?;
        let names: Vec<String> = archive.file_names().map(|name| name.unwrap_or_default().into()).collect();
        for (index, name) in names.into_iter().enumerate() {
            let written = self.zip_entry(&mut archive, index);
            self.note(name, written)?;
        }
        Ok(())
    }

    fn zip_entry(&mut self, archive: &mut zip::ZipArchive<BufReader<File>>, index: usize) -> io::Result<()> {
        let entry = archive.by_index(index)?;
        let target = self.place_for(&entry.enclosed_name().ok_or_else(leads_outside)?)?;
        if entry.is_dir() {
            fs::create_dir_all(target)
        } else if entry.is_symlink() {
            self.links.push((target, io::read_to_string(entry.take(LONGEST_LINK))?));
            Ok(())
        } else {
            self.write(&target, entry.unix_mode().unwrap_or(0), entry)
        }
    }

    fn tar(&mut self, stream: impl Read) -> io::Result<()> {
        // Long names and skipped entries are read too, so the whole stream has to be bounded.
        let most_headers = self.allowance.entries as u64 * 2048;
        let stream = stream.take(self.allowance.bytes_left() + most_headers);
        let ration = Cell::new(LONGEST_TAR_HEADERS.0);
        let mut archive = tar::Archive::new(Rationed { stream, ration: &ration });
        for entry in archive.entries()? {
            let entry = entry?;
            self.allowance.spend(0, 1)?;
            self.allowance.clone().spend(entry.size(), 0)?;
            ration.set(entry.size() + LONGEST_TAR_HEADERS.0);
            let name = name_text(&*entry.path()?);
            let written = self.tar_entry(entry);
            self.note(name, written)?;
        }
        Ok(())
    }

    fn tar_entry(&mut self, entry: tar::Entry<impl Read>) -> io::Result<()> {
        let target = self.place_for(&entry.path()?)?;
        let mode = entry.header().mode()?;
        let destination = entry.link_name()?.unwrap_or_default().into_owned();
        match entry.header().entry_type() {
            tar::EntryType::Directory => fs::create_dir_all(target),
            tar::EntryType::Regular | tar::EntryType::Continuous => self.write(&target, mode, entry),
            tar::EntryType::Link => fs::hard_link(self.place_for(&destination)?, target),
            tar::EntryType::Symlink => {
                self.links.push((target, name_text(destination)));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Makes the folders above it too.
    fn place_for(&mut self, name: &Path) -> io::Result<PathBuf> {
        let name = super::without_dots(name);
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(leads_outside());
        }
        let place = self.root.join(name);
        let new_folders = place.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        self.allowance.spend(0, new_folders)?;
        fs::create_dir_all(folder_of(&place))?;
        Ok(place)
    }

    fn write(&mut self, target: &Path, stated_mode: u32, content: impl Read) -> io::Result<()> {
        let mode = if stated_mode & 0o111 != 0 { 0o777 } else { 0o666 };
        let mut file = File::options().write(true).create_new(true).mode(mode).open(target)?;
        let copied = io::copy(&mut content.take(self.allowance.bytes_left() + 1), &mut file);
        self.allowance.spend(file.metadata()?.len(), 0)?;
        copied.map(drop)
    }

    /// Only a passed limit stops the entries after this one.
    fn note(&mut self, name: String, written: io::Result<()>) -> io::Result<()> {
        self.allowance.check()?;
        if let Err(error) = written {
            self.losses.damaged.push((name, error));
        }
        Ok(())
    }

    fn create_links(&mut self) -> io::Result<()> {
        let root = fs::canonicalize(self.root)?;
        let mut made = Vec::new();
        for (place, destination) in std::mem::take(&mut self.links) {
            match std::os::unix::fs::symlink(&destination, &place) {
                Ok(()) => made.push((place, destination)),
                Err(error) => {
                    let name = name_text(place.strip_prefix(self.root).unwrap_or(&place));
                    self.losses.damaged.push((name, error));
                }
            }
        }
        // One link may lead through another, so none can be followed until all are made.
        made.retain(|(place, _)| !resolve(place).starts_with(&root));
        for (place, destination) in made {
            fs::remove_file(place)?;
            self.losses.stray_links.push(destination);
        }
        Ok(())
    }
}

/// Keeps the tar reader from taking in more than an entry and the next one's headers.
struct Rationed<'a, R> {
    stream: R,
    ration: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let Some(left) = self.ration.get().checked_sub(count as u64) else {
            return Err(io::Error::other(format!(
                "an entry's name and attributes take over {LONGEST_TAR_HEADERS}"
            )));
        };
        self.ration.set(left);
        Ok(count)
    }
}

fn leads_outside() -> io::Error {
    io::Error::other("an entry's path leads outside the archive")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of `entries` is a name and a size.
    fn unpack_tar(entries: &[(&str, u64)], mut allowance: UnpackBudget) -> io::Result<Losses> {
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
        unpack(&path, Kind::Tar, &folder.path().join("root"), &mut allowance)
    }

    #[test]
    fn a_huge_name_is_refused_and_a_large_file_is_not() {
        let large = 2 * LONGEST_TAR_HEADERS.0;
        assert!(unpack_tar(&[("a", large), ("b", large)], UnpackBudget::LARGE).unwrap().damaged.is_empty());
        let error =
            unpack_tar(&[("a", 1), (&"b".repeat(large as usize), 1)], UnpackBudget::LARGE).err().unwrap();
        assert_eq!(error.to_string(), "an entry's name and attributes take over 1 MiB");
    }

    #[test]
    fn folders_count_though_they_have_no_entries() {
        let allowance = UnpackBudget::new(Bytes::mib(1), 3);
        assert!(unpack_tar(&[("a/b/c", 1)], allowance).is_ok());
        assert!(unpack_tar(&[("a/b/c/d", 1)], allowance).is_err());
    }

    #[test]
    fn an_ending_has_any_case_and_may_have_two_parts() {
        assert_eq!(["a.b.ZIP", "a.tar.gz", "a.gz"].map(without_ending), ["a.b", "a", "a.gz"]);
    }
}
