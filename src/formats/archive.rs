//! Unpacks a `.zip` or `.kpp` of cases or packages.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{PACKAGE_FORMATS, plain};
use crate::error::{IoContext, Result};
use crate::files;
use crate::files::archive::{self, Kind, UnpackBudget};

const EXTENSIONS: [&str; 2] = ["zip", "kpp"];

/// An archive that has been unpacked. All of its paths are resolved.
pub(super) struct Unpacked {
    /// Where the archive itself lies.
    pub(super) location: PathBuf,
    /// The folder that it stands for in ids. That has the archive's name without the extension, where that is free.
    pub(super) nominal: PathBuf,
    pub(super) temporary: PathBuf,
    /// A folder in `temporary` that is named for the archive, or else the one folder which that holds.
    pub(super) root: PathBuf,
}

/// What an archive's names say that it holds.
#[derive(PartialEq)]
pub(super) enum Contents {
    Packages,
    CasesOrArchives,
    Other,
}

pub(super) fn has_archive_name(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub(super) fn is_archive(path: &Path) -> bool {
    has_archive_name(path.as_os_str()) && path.is_file()
}

/// Reads only the list of names.
pub(super) fn contents_of(path: &Path) -> Result<Contents> {
    let file = BufReader::new(File::open(path).cannot("read", path)?);
    let zip = zip::ZipArchive::new(file).cannot("read", path)?;
    let mut contents = Contents::Other;
    for entry in zip.file_names().flatten() {
        let name = Path::new(&*entry).file_name().unwrap_or_default();
        if PACKAGE_FORMATS.iter().any(|format| format.is_marker(name)) {
            return Ok(Contents::Packages);
        }
        if plain::is_input_name(name) || has_archive_name(name) {
            contents = Contents::CasesOrArchives;
        }
    }
    Ok(contents)
}

impl Unpacked {
    /// The copy lasts as long as the folder that is added to `kept`.
    pub(super) fn new(path: &Path, kept: &mut Vec<TempDir>) -> Result<Self> {
        let folder = tempfile::tempdir().cannot("unpack", path)?;
        let temporary = files::resolve(folder.path());
        kept.push(folder);
        let top = temporary.join(path.file_stem().unwrap_or_default());
        unpack_whole(path, &top).cannot("unpack", path)?;
        let root = match &files::visible_entries(&top)?[..] {
            [only] if only.is_dir() => files::resolve(only),
            _ => top,
        };
        let location = files::location(path);
        let nominal = nominal_folder(&location);
        Ok(Self { location, nominal, temporary, root })
    }

    /// A marker's name may have other uses, so only the unpacked folders can tell.
    pub(super) fn holds_a_package(&self) -> bool {
        walkdir::WalkDir::new(&self.root).into_iter().flatten().any(|entry| {
            let folder = files::folder_of(entry.path());
            PACKAGE_FORMATS
                .iter()
                .any(|format| format.is_marker(entry.file_name()) && (format.recognises)(folder))
        })
    }

    /// Where a path of the copy would lie if the archive were a folder. `None` for any other path.
    pub(super) fn nominal_path(&self, resolved: &Path) -> Option<PathBuf> {
        Some(self.nominal.join(resolved.strip_prefix(&self.root).ok()?))
    }

    /// The folders of the copy that a settings file outside it may mean by the resolved path `named`.
    ///
    /// The file may speak of the archive's contents as if they had been unpacked beside it, or into a folder
    /// that has the name of the archive or of its one top folder.
    pub(super) fn folders_meant_by(&self, named: &Path) -> Vec<PathBuf> {
        let beside = files::folder_of(&self.location);
        let wrapper = beside.join(self.root.file_name().unwrap_or_default());
        let stand_ins = [self.location.as_path(), &self.location.with_extension(""), &wrapper];
        let within = stand_ins.iter().filter_map(|folder| named.strip_prefix(folder).ok());
        let in_place = named.strip_prefix(beside).ok().filter(|rest| !rest.as_os_str().is_empty());
        let folders = within.chain(in_place).map(|rest| self.root.join(rest));
        folders.filter(|folder| folder.is_dir()).map(|folder| files::resolve(&folder)).collect()
    }
}

/// `a.zip` stands for the folder `a`, unless a folder or another archive beside it has that name too.
fn nominal_folder(location: &Path) -> PathBuf {
    let folder = location.with_extension("");
    let rivals = EXTENSIONS.map(|extension| location.with_extension(extension));
    let is_taken = folder.exists() || rivals.iter().any(|rival| rival != location && rival.exists());
    if is_taken { location.into() } else { folder }
}

/// Any entry may be a case, so none may be lost.
fn unpack_whole(path: &Path, root: &Path) -> io::Result<()> {
    let mut allowance = UnpackBudget::LARGE;
    let losses = archive::unpack(path, Kind::Zip, root, &mut allowance)?;
    if let Some((name, error)) = losses.damaged.first() {
        return Err(io::Error::other(format!("{name}: {error}")));
    }
    match losses.stray_links.first() {
        Some(destination) => {
            Err(io::Error::other(format!("a link to {destination} leads outside the archive")))
        }
        None => Ok(()),
    }
}
