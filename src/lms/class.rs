//! Collects the submissions of a class from the downloads that `--submissions` names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempDir;

use super::download::{self, Assignment, Download, DownloadReader, Submission};
use super::{blackboard, canvas, git, gradescope, moodle};
use crate::error::{Error, IoContext, Result};
use crate::{discover, files};

/// The reader of each course system, from the most distinctive layout to the least. The first one that recognises any
/// entry of a folder reads the whole folder.
const READERS: [DownloadReader; 5] = [
    gradescope::read_download,
    moodle::read_download,
    blackboard::read_download,
    canvas::read_download,
    git::read_download,
];

/// The submissions of a class, ready to be built.
///
/// Submissions that had to be unpacked or renamed are in a temporary folder, which is deleted when this is dropped.
#[derive(Default)]
pub(crate) struct Class {
    /// One submission for each student or group, in the order of the downloads and then of the names.
    pub(crate) submissions: Vec<Submission>,
    /// Notes for the user on how the downloads were read.
    pub(crate) notes: Vec<String>,
    /// Further paths that hold students' files, such as the originals of staged copies and earlier attempts. The
    /// sandbox must hide them, as it hides each submission from the others.
    pub(crate) private_paths: Vec<PathBuf>,
    temporary_folder: Option<TempDir>,
}

impl Class {
    /// Reads each zip or folder in `paths`, and stages every student's latest attempt.
    ///
    /// A download that cannot be read is an error. A problem with one student's files is recorded in that student's
    /// [`Submission`] instead, so that the rest of the class is still judged.
    pub(crate) fn gather(paths: &[PathBuf], assignment: &Assignment) -> Result<Self> {
        let Some(first) = paths.first() else { return Ok(Self::default()) };
        let temporary_folder = tempfile::tempdir().cannot("make a temporary folder for", first)?;
        let root = files::resolve(temporary_folder.path());
        let mut notes = Vec::new();
        let downloads = open_downloads(paths, &root, assignment, &mut notes)?;

        let staging_folder = |index: usize| root.join(index.to_string());
        let mut submissions: Vec<Submission> = download::latest_attempts(&downloads)
            .par_iter()
            .enumerate()
            .map(|(index, attempt)| download::stage(attempt, &staging_folder(index), assignment))
            .collect();

        let mut private = Vec::new();
        for (index, submission) in submissions.iter().enumerate() {
            if submission.path.starts_with(staging_folder(index)) {
                private.push(staging_folder(index));
            }
        }
        let built: HashSet<&PathBuf> = submissions.iter().map(|submission| &submission.path).collect();
        let originals = downloads.iter().flat_map(|download| &download.entries).map(|entry| &entry.path);
        private.extend(originals.filter(|path| !built.contains(path) && !path.is_symlink()).cloned());

        submissions.sort_by_cached_key(|submission| {
            let download = paths.iter().position(|path| submission.display_path.starts_with(path));
            (download, discover::natural_key(&files::name_text(&submission.display_path)))
        });
        Ok(Self { submissions, notes, private_paths: private, temporary_folder: Some(temporary_folder) })
    }

    /// Returns whether `path` is inside the temporary folder, and so will not exist after the run.
    pub(crate) fn is_temporary(&self, path: &Path) -> bool {
        let name = self.temporary_folder.as_ref().and_then(|folder| folder.path().file_name());
        name.is_some_and(|name| path.iter().any(|component| component == name))
    }
}

/// Opens each distinct path in `paths`. Zips are unpacked below `temporary_folder`.
fn open_downloads(
    paths: &[PathBuf],
    temporary_folder: &Path,
    assignment: &Assignment,
    notes: &mut Vec<String>,
) -> Result<Vec<Download>> {
    let mut downloads = Vec::new();
    let mut seen = HashSet::new();
    for path in paths.iter().filter(|path| seen.insert(files::resolve(path))) {
        let unpack_to = temporary_folder.join(format!("download-{}", downloads.len()));
        let mut download = Download::open(path, &unpack_to, &READERS, notes)?;
        download.drop_non_submissions(assignment.takes_headers, notes);
        if download.entries.is_empty() {
            return Err(Error::content(path, None, "this folder holds no solutions"));
        }
        notes.extend(download.description());
        downloads.push(download);
    }
    Ok(downloads)
}
