//! Unpacks the archives at the top of a submission.
//!
//! An archive that is all of the work, apart from documents, is the submission. Any other becomes a folder named
//! after it, so that its files never mix with the ones beside it. It stays packed if it has no source code, since it
//! is then the program's data, or if it only repeats the files beside it. The same rule then applies to what came out.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::file_names;
use super::submission::Assignment;
use crate::files::archive::{self, ArchiveFormat, UnpackBudget};
use crate::files::{self, SMALL_FILE};

/// How deeply nested archives are unpacked. Students do zip a folder that already holds their zip.
const MAX_NESTING: usize = 3;

/// Files of these kinds accompany a program, and are never one.
const DOCUMENT_EXTENSIONS: [&str; 10] =
    ["pdf", "doc", "docx", "odt", "rtf", "pptx", "md", "png", "jpg", "jpeg"];

/// The state that is needed while one submission's archives are unpacked.
pub(super) struct Unpacker<'a> {
    /// Where archives are unpacked before their contents are moved into place.
    pub(super) scratch: &'a Path,
    /// What is left of the student's limit on bytes and files. All archives and copies share it.
    pub(super) budget: UnpackBudget<'a>,
    pub(super) assignment: &'a Assignment<'a>,
    /// Whether the student uploaded the files at the top to a course system, and so chose each of them.
    pub(super) is_upload: bool,
    pub(super) notes: Vec<String>,
}

/// An archive whose contents are ready to take its place.
pub(super) struct UnpackedArchive {
    archive: PathBuf,
    /// The contents without any wrapper folder. They are inside `_temporary`.
    contents: PathBuf,
    needs_folder: bool,
    _temporary: TempDir,
}

impl Unpacker<'_> {
    /// Unpacks those archives at the top of `folder` that are to be replaced. It leaves `folder` as it is.
    pub(super) fn unpack_all(&mut self, folder: &Path) -> io::Result<Vec<UnpackedArchive>> {
        self.unpack_nested(folder, 0)
    }

    fn unpack_nested(&mut self, folder: &Path, depth: usize) -> io::Result<Vec<UnpackedArchive>> {
        let mut work = files::visible_entries(folder).map_err(io::Error::other)?;
        if depth == MAX_NESTING || !work.iter().any(|path| is_archive(path)) {
            return Ok(Vec::new());
        }
        work.retain(|path| !is_document(path) && !(self.assignment.is_private)(&files::resolve_parent(path)));
        let mut unpacked = Vec::new();
        for archive in work.iter().filter(|path| is_archive(path)) {
            match self.unpack_if_work(archive, work.len() == 1, depth) {
                Ok(contents) => unpacked.extend(contents),
                // A project may have any file as its data, but an upload that cannot be read may be the real work.
                Err(error) if (depth > 0 || !self.is_upload) && contains_code(folder, self.assignment) => {
                    self.notes.push(format!("{error}; it was left as it is"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(unpacked)
    }

    /// Unpacks one archive and those inside it. It returns `None` if the archive is to stay packed.
    fn unpack_if_work(
        &mut self,
        path: &Path,
        is_alone: bool,
        depth: usize,
    ) -> io::Result<Option<UnpackedArchive>> {
        let name = files::name_of(path);
        let failure = |cause: String| io::Error::other(format!("cannot unpack {name}: {cause}"));
        let Some((_, Some(kind))) = archive::archive_extension(&name) else {
            return Err(failure("only .zip, .tar and .tar.gz are read".into()));
        };
        let stem = archive::without_extension(&name);
        let is_work = is_alone || file_names::is_entry(stem, self.assignment);
        if !is_work {
            let listed = size_if_code(path, kind, &self.budget, self.assignment);
            if listed.map_err(|error| failure(error.to_string()))?.is_none() {
                return Ok(None);
            }
        }

        let temporary = tempfile::tempdir_in(self.scratch)?;
        let skipped = archive::unpack(path, kind, temporary.path(), &mut self.budget)
            .map_err(|error| failure(error.to_string()))?;
        // Only damaged files are an error. Links that lead out of the archive are dropped, since every virtualenv has
        // some.
        if let Some((file, error)) = skipped.damaged.first() {
            return Err(failure(format!("{file}: {error}")));
        }
        let contents = self.skip_wrapper(temporary.path());
        // Two problems may have the same solution, so one's archive can only repeat that problem's own folder.
        let folder = files::folder_of(path);
        let mut places = vec![folder.join(stem)];
        if !is_work {
            places.extend(
                files::visible_entries(folder).unwrap_or_default().into_iter().chain([folder.into()]),
            );
        }
        if !is_alone && places.iter().any(|place| has_copies_of(place, &contents)) {
            return Ok(None);
        }
        replace_archives(self.unpack_nested(&contents, depth + 1)?, &contents)?;
        if !is_work && !contains_code(&contents, self.assignment) {
            return Ok(None);
        }
        let needs_folder = !is_alone || self.is_expected_name(stem);
        Ok(Some(UnpackedArchive { archive: path.into(), contents, needs_folder, _temporary: temporary }))
    }

    /// Returns the only subfolder of `folder` if that is just the wrapper that zipping a folder adds, or else `folder`.
    /// A `src` folder, a Python package and a folder that the assignment mentions are not wrappers.
    fn skip_wrapper(&self, folder: &Path) -> PathBuf {
        let entries = files::visible_entries(folder).unwrap_or_default();
        let [only] = &entries[..] else { return folder.into() };
        let is_meaningful = only.ends_with("src")
            || only.join("__init__.py").exists()
            || self.is_expected_name(&files::name_of(only));
        if only.is_dir() && !only.is_symlink() && !is_meaningful { only.clone() } else { folder.into() }
    }

    /// Returns whether an `entry` setting or the overlay mentions a folder of this name, in any letter case.
    fn is_expected_name(&self, name: &str) -> bool {
        file_names::is_entry(name, self.assignment)
            || file_names::mentions(&self.assignment.teacher_text.to_lowercase(), &name.to_lowercase())
    }
}

/// Puts the contents of each archive in its place in `folder`, which must be our own copy.
pub(super) fn replace_archives(unpacked: Vec<UnpackedArchive>, folder: &Path) -> io::Result<()> {
    for UnpackedArchive { archive, contents, needs_folder, _temporary } in unpacked {
        let archive = folder.join(archive.file_name().unwrap_or_default());
        fs::remove_file(&archive)?;
        let mut target = folder.to_path_buf();
        if needs_folder {
            let named = folder.join(archive::without_extension(&files::name_of(&archive)));
            target = if named.symlink_metadata().is_ok() { archive } else { named };
            fs::create_dir(&target)?;
        }
        for entry in fs::read_dir(contents)? {
            let entry = entry?;
            // Only documents and hidden files can be in the way, and the archive's own replace them.
            let path = target.join(entry.file_name());
            match path.symlink_metadata() {
                Ok(existing) if existing.is_dir() => fs::remove_dir_all(&path)?,
                Ok(_) => fs::remove_file(&path)?,
                Err(_) => {}
            }
            fs::rename(entry.path(), path)?;
        }
    }
    Ok(())
}

/// Returns the bytes and entries that an archive says it holds, or `None` if it lists neither code nor archives.
pub(super) fn size_if_code(
    path: &Path,
    kind: ArchiveFormat,
    budget: &UnpackBudget,
    assignment: &Assignment,
) -> io::Result<Option<(u64, usize)>> {
    let (mut bytes, mut entries, mut may_have_code) = (0_u64, 0, false);
    archive::list(path, kind, budget, |name, size| {
        (bytes, entries) = (bytes.saturating_add(size), entries + 1);
        may_have_code = may_have_code
            || (assignment.is_code)(name.as_ref())
            || archive::archive_extension(name).is_some();
    })?;
    Ok(may_have_code.then_some((bytes, entries)))
}

/// Returns whether `place` is a folder that has every file of `contents`, apart from documents, with the same bytes.
fn has_copies_of(place: &Path, contents: &Path) -> bool {
    let is_copied = |file: PathBuf| {
        let copy = place.join(file.strip_prefix(contents).unwrap_or(&file));
        is_document(&file) || read_if_small(&copy).is_some_and(|bytes| Some(bytes) == read_if_small(&file))
    };
    place.is_dir() && !place.is_symlink() && visible_files(contents).all(is_copied)
}

/// Returns the bytes of a regular file of at most [`SMALL_FILE`].
pub(super) fn read_if_small(path: &Path) -> Option<Vec<u8>> {
    let metadata = path.symlink_metadata().ok()?;
    if metadata.is_file() && metadata.len() <= SMALL_FILE.0 { fs::read(path).ok() } else { None }
}

/// Returns whether `path` is a regular file with the extension of an archive, even of a kind that cannot be unpacked.
pub(super) fn is_archive(path: &Path) -> bool {
    archive::archive_extension(&files::name_of(path)).is_some()
        && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

/// Lists `path` if it is an archive, or else the archives directly inside it.
pub(crate) fn archives_at(path: &Path) -> Vec<PathBuf> {
    let mut paths = files::visible_entries(path).unwrap_or_else(|_| vec![path.into()]);
    paths.retain(|path| is_archive(path));
    paths
}

/// Returns whether `path` is a report, a picture or a README.
pub(super) fn is_document(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let is_readme =
        ["readme", "readme.txt"].iter().any(|name| files::name_of(path).eq_ignore_ascii_case(name));
    (is_readme || DOCUMENT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
        && !path.is_dir()
}

/// Returns whether `folder` has a source file at any depth.
pub(crate) fn contains_code(folder: &Path, assignment: &Assignment) -> bool {
    visible_files(folder).any(|path| (assignment.is_code)(&path))
}

fn visible_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
    let entries = walk.filter_entry(|entry| !files::is_junk(entry.file_name())).flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}
