//! Inspects and unpacks `.zip` and `.kpp` archives of cases or packages.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use super::registry::{self, PACKAGE_FORMATS};
use super::{case_files, other_formats};
use crate::error::{IoContext, Result};
use crate::files;
use crate::files::archive::{self, ArchiveFormat, UnpackBudget};
use crate::model::UnpackedFolder;

const EXTENSIONS: [&str; 2] = ["zip", "kpp"];

/// An archive that has been unpacked into a temporary folder. All paths in this struct are resolved.
pub(super) struct UnpackedArchive {
    /// The path of the archive file itself.
    pub(super) location: PathBuf,
    /// The folder that the archive stands for in case ids. It does not exist on disk.
    pub(super) virtual_folder: PathBuf,
    /// The temporary folder that the archive was unpacked into.
    pub(super) temporary: PathBuf,
    /// The folder to search. It is a folder in `temporary` that is named after the archive or, if the archive
    /// has a single top-level folder, that folder.
    pub(super) root: PathBuf,
}

/// What an archive appears to contain, judging by the names of its entries.
#[derive(Default)]
pub(super) struct ArchiveContents {
    /// Whether some file is named like the one that marks a package, in a format that is read or in another.
    pub(super) has_marker: bool,
    pub(super) has_cases_or_archives: bool,
}

pub(super) fn has_archive_name(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub(super) fn is_archive(path: &Path) -> bool {
    has_archive_name(path.as_os_str()) && path.is_file()
}

/// Classifies an archive by its list of entries, without unpacking it.
pub(super) fn contents_of(path: &Path) -> Result<ArchiveContents> {
    let file = BufReader::new(File::open(path).cannot("read", path)?);
    let zip = zip::ZipArchive::new(file).cannot("read", path)?;
    let mut contents = ArchiveContents::default();
    for entry in zip.file_names().flatten() {
        let name = Path::new(&*entry).file_name().unwrap_or_default();
        contents.has_marker |= registry::is_marker(name) || other_formats::is_marker(name);
        contents.has_cases_or_archives |= case_files::is_input_name(name) || has_archive_name(name);
    }
    Ok(contents)
}

impl UnpackedArchive {
    /// Unpacks the archive at `path`. The copy lives as long as the entry that this adds to
    /// `temporary_folders`.
    pub(super) fn new(path: &Path, temporary_folders: &mut Vec<UnpackedFolder>) -> Result<Self> {
        let folder = tempfile::tempdir().cannot("unpack", path)?;
        let temporary = files::resolve(folder.path());
        let top = temporary.join(path.file_stem().unwrap_or_default());
        temporary_folders.push(UnpackedFolder { archive: path.into(), top: top.clone(), temporary: folder });
        unpack_strictly(path, &top).cannot("unpack", path)?;
        let root = match &files::visible_entries(&top)?[..] {
            [only] if only.is_dir() => files::resolve(only),
            _ => top,
        };
        let location = files::resolve_parent(path);
        let virtual_folder = virtual_folder_of(&location);
        Ok(Self { location, virtual_folder, temporary, root })
    }

    /// Returns whether the archive really contains a package, in any format. The list of entries cannot show this, because
    /// other tools also have files called `task.yaml` or `info.toml`.
    pub(super) fn contains_package(&self) -> bool {
        walkdir::WalkDir::new(&self.root).into_iter().flatten().any(|entry| {
            let folder = files::folder_of(entry.path());
            PACKAGE_FORMATS
                .iter()
                .any(|format| format.is_marker(entry.file_name()) && (format.recognises)(folder))
                || other_formats::refusal(entry.path()).is_some()
        })
    }

    /// Maps a path in the unpacked copy to the path it would have if the archive were a folder. Returns
    /// `None` for a path outside the copy.
    pub(super) fn virtual_path(&self, resolved: &Path) -> Option<PathBuf> {
        Some(self.virtual_folder.join(resolved.strip_prefix(&self.root).ok()?))
    }

    /// Returns the unpacked folders that a settings file outside the archive may mean by the resolved path
    /// `named`.
    ///
    /// The file may refer to the archive's contents as if they had been unpacked beside the archive, or into
    /// a folder that is named after the archive or after its single top-level folder.
    pub(super) fn folders_matching(&self, named: &Path) -> Vec<PathBuf> {
        let beside = files::folder_of(&self.location);
        let wrapper = beside.join(self.root.file_name().unwrap_or_default());
        let aliases = [self.location.as_path(), &self.location.with_extension(""), &wrapper];
        let within = aliases.iter().filter_map(|folder| named.strip_prefix(folder).ok());
        let in_place = named.strip_prefix(beside).ok().filter(|rest| !rest.as_os_str().is_empty());
        let folders = within.chain(in_place).map(|rest| self.root.join(rest));
        folders.filter(|folder| folder.is_dir()).map(|folder| files::resolve(&folder)).collect()
    }
}

/// Chooses the folder that an archive stands for. `a.zip` stands for `a`, unless a folder or another archive
/// beside it has that name too.
fn virtual_folder_of(location: &Path) -> PathBuf {
    let folder = location.with_extension("");
    let others = EXTENSIONS.map(|extension| location.with_extension(extension));
    let is_taken = folder.exists() || others.iter().any(|other| other != location && other.exists());
    if is_taken { location.into() } else { folder }
}

/// Unpacks an archive, and fails if any entry cannot be extracted, since that entry might be a case.
fn unpack_strictly(path: &Path, root: &Path) -> io::Result<()> {
    let mut budget = UnpackBudget::LARGE;
    let losses = archive::unpack(path, ArchiveFormat::Zip, root, &mut budget)?;
    if let Some((name, error)) = losses.damaged.first() {
        return Err(io::Error::other(format!("{name}: {error}")));
    }
    match losses.escaping_links.first() {
        Some(destination) => {
            Err(io::Error::other(format!("a link to {destination} leads outside the archive")))
        }
        None => Ok(()),
    }
}
