//! Collects the submissions of a class from the downloads that `--submissions` names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempDir;

use super::download::{self, Assignment, Attempt, Download, DownloadEntry, DownloadReader, Submission};
use super::{blackboard, canvas, git, gradescope, moodle};
use crate::error::{Error, IoContext, Result};
use crate::files::archive::SharedBudget;
use crate::units::Bytes;
use crate::{discover, files};

/// The reader of each course system, from the most distinctive layout to the least.
const READERS: [DownloadReader; 5] = [
    gradescope::read_download,
    moodle::read_download,
    blackboard::read_download,
    canvas::read_download,
    git::read_download,
];

/// How many bytes may be unpacked and copied for one run: the downloads, and all that is staged for the students.
const CLASS_SIZE: Bytes = Bytes::mib(8192);
/// How many files and folders may be created likewise.
const CLASS_ENTRIES: usize = 1_000_000;

/// The submissions of a class, ready to be built.
///
/// Submissions that had to be unpacked or renamed are in a temporary folder, which is deleted when this is dropped.
#[derive(Default)]
pub(crate) struct Class {
    /// One submission for each student or group, in the order of the downloads and then of the names.
    pub(crate) submissions: Vec<Submission>,
    /// The solutions that the user named one by one and that had to be unpacked. The `display_path` of each is the
    /// path as it was given.
    pub(crate) unpacked_solutions: Vec<Submission>,
    /// Notes for the user on how the downloads were read.
    pub(crate) notes: Vec<String>,
    /// Further paths that hold students' files, such as the originals of staged copies and earlier attempts. The
    /// sandbox must hide them, as it hides each submission from the others.
    pub(crate) private_paths: Vec<PathBuf>,
    temporary_folder: Option<TempDir>,
}

impl Class {
    /// Reads each zip or folder in `paths`, and stages every student's latest attempt. `solutions`, each of which is
    /// an archive or a folder with archives, are staged in the same way.
    ///
    /// A download that cannot be read is an error, and so is a class that is too large. A problem with one student's
    /// files is recorded in that student's [`Submission`] instead, so that the rest of the class is still judged.
    pub(crate) fn gather(paths: &[PathBuf], solutions: &[PathBuf], assignment: &Assignment) -> Result<Self> {
        let Some(first) = paths.iter().chain(solutions).next() else { return Ok(Self::default()) };
        let temporary_folder = tempfile::tempdir().cannot("make a temporary folder for", first)?;
        let root = files::resolve(temporary_folder.path());
        // Whose files pass the limit depends on the order of the work, so nobody is judged if anybody's do.
        let check = |budget: &SharedBudget| {
            budget.check().map_err(|_| {
                let cause = format!(
                    "the class unpacks to over {CLASS_SIZE} or {CLASS_ENTRIES} files; remove the largest archives \
                     from it, or divide it and judge each part with its own --report-dir"
                );
                Error::content(first, None, cause)
            })
        };
        let [stated, budget] = [(); 2].map(|()| SharedBudget::new(CLASS_SIZE, CLASS_ENTRIES));
        let mut notes = Vec::new();
        let downloads = open_downloads(paths, &root, assignment, &budget, &mut notes);
        check(&budget)?;
        let downloads = downloads?;

        let packed: Vec<_> =
            solutions.iter().map(|path| (path, DownloadEntry::new(files::resolve(path), None))).collect();
        let mut attempts = download::latest_attempts(&downloads);
        let student_count = attempts.len();
        attempts.extend(packed.iter().map(|(path, entry)| Attempt::named(path, entry)));
        attempts.par_iter().for_each(|attempt| download::count_stated_size(attempt, assignment, &stated));
        check(&stated)?;

        let staging_folder = |index: usize| root.join(index.to_string());
        let mut submissions: Vec<Submission> = attempts
            .par_iter()
            .enumerate()
            .map(|(index, attempt)| download::stage(attempt, &staging_folder(index), assignment, &budget))
            .collect();
        check(&budget)?;

        let mut private = Vec::new();
        for (index, submission) in submissions.iter().enumerate() {
            if submission.path.starts_with(staging_folder(index)) {
                private.push(staging_folder(index));
            }
        }
        let mut unpacked_solutions = submissions.split_off(student_count);
        unpacked_solutions.retain(|solution| solution.path.starts_with(&root));
        let built: HashSet<&PathBuf> = submissions.iter().map(|submission| &submission.path).collect();
        let originals = downloads.iter().flat_map(|download| &download.entries).map(|entry| &entry.path);
        private.extend(originals.filter(|path| !built.contains(path) && !path.is_symlink()).cloned());

        submissions.sort_by_cached_key(|submission| {
            let download = paths.iter().position(|path| submission.display_path.starts_with(path));
            (download, discover::natural_key(&files::name_text(&submission.display_path)))
        });
        let temporary_folder = Some(temporary_folder);
        Ok(Self { submissions, unpacked_solutions, notes, private_paths: private, temporary_folder })
    }

    /// Returns whether `path` is inside the temporary folder, and so will not exist after the run.
    pub(crate) fn is_temporary(&self, path: &Path) -> bool {
        let name = self.temporary_folder.as_ref().and_then(|folder| folder.path().file_name());
        name.is_some_and(|name| path.iter().any(|component| component == name))
    }
}

/// Opens each distinct path in `paths`, and returns the oldest download first. Zips are unpacked below `temporary_folder`.
fn open_downloads(
    paths: &[PathBuf],
    temporary_folder: &Path,
    assignment: &Assignment,
    budget: &SharedBudget,
    notes: &mut Vec<String>,
) -> Result<Vec<Download>> {
    let mut downloads = Vec::new();
    let mut seen = HashSet::new();
    for path in paths.iter().filter(|path| seen.insert(files::resolve(path))) {
        let unpack_to = temporary_folder.join(format!("download-{}", downloads.len()));
        let mut download = Download::open(path, &unpack_to, &READERS, budget, notes)?;
        download.drop_non_submissions(assignment.takes_headers, notes);
        if download.entries.is_empty() {
            return Err(Error::content(path, None, "this folder holds no solutions"));
        }
        notes.extend(download.description());
        downloads.push(download);
    }
    if downloads.iter().all(|download| download.time.is_some()) {
        downloads.sort_by_key(|download| download.time);
    }
    Ok(downloads)
}
