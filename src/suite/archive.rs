//! Unpacks a `.zip` or `.kpp` of cases or packages.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::{IoContext, Result};
use crate::files;
use crate::units::Bytes;

const LARGEST_UNPACKED: Bytes = Bytes::mib(4096);
const MOST_ENTRIES: usize = 200_000;

pub(super) fn is_archive(path: &Path) -> bool {
    path.is_file()
        && path
            .extension()
            .is_some_and(|extension| ["zip", "kpp"].iter().any(|own| extension.eq_ignore_ascii_case(own)))
}

/// Gives the temporary folder and the root in it: a folder named for the archive, or the one folder that it holds.
pub(super) fn unpack(path: &Path) -> Result<(TempDir, PathBuf)> {
    let temporary = tempfile::tempdir().cannot("unpack", path)?;
    let root = temporary.path().join(path.file_stem().unwrap_or_default());
    extract(path, &root).cannot("unpack", path)?;
    let root = match &files::visible_entries(&root)?[..] {
        [only] if only.is_dir() => only.clone(),
        _ => root,
    };
    Ok((temporary, root))
}

fn extract(path: &Path, root: &Path) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(io::BufReader::new(File::open(path)?))?;
    let too_large = || io::Error::other(format!("it holds over {LARGEST_UNPACKED} or {MOST_ENTRIES} files"));
    if archive.len() > MOST_ENTRIES
        || archive.decompressed_size().is_some_and(|size| size > LARGEST_UNPACKED.0.into())
    {
        return Err(too_large());
    }
    fs::create_dir_all(root)?;
    let (mut room, mut links) = (LARGEST_UNPACKED.0, Vec::new());
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry
            .enclosed_name()
            .ok_or_else(|| io::Error::other("an entry's path leads outside the archive"))?;
        let target = root.join(name);
        fs::create_dir_all(if entry.is_dir() { &target } else { files::folder_of(&target) })?;
        if entry.is_symlink() {
            links.push((io::read_to_string(entry.take(4096))?, target));
        } else if entry.is_file() {
            let written = io::copy(&mut entry.by_ref().take(room + 1), &mut File::create_new(&target)?)?;
            room = room.checked_sub(written).ok_or_else(too_large)?;
        }
    }
    // Links come last, so that no file is written through one.
    let root = fs::canonicalize(root)?;
    links.iter().try_for_each(|(destination, link)| std::os::unix::fs::symlink(destination, link))?;
    match links.iter().find(|(_, link)| !files::resolve(link).starts_with(&root)) {
        Some((destination, _)) => {
            Err(io::Error::other(format!("a link to {destination} leads outside the archive")))
        }
        None => Ok(()),
    }
}
