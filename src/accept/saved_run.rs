//! Saves a run's captured outputs in the cache, and loads them again. The cache has one run for each report folder.
//!
//! They do not go into the report folder, since people pass that on, and outputs can be large and reveal hidden cases.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::capture::{CapturedCase, CapturedCases, CapturedFile, CapturedOutputs};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::plan::Request;
use crate::store::{Cache, FileHashes, Key, content_hash};
use crate::{report, units};

const VERSION: u32 = 2;
/// At most this many files of a solution's folder are checked for changes.
const MOST_IN_A_FOLDER: usize = 20_000;

/// A run in which the only solution failed some case.
pub(crate) struct FailedRun {
    pub(crate) request: Request,
    pub(crate) began: SystemTime,
    /// The files that its programs were made from.
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) captured: CapturedOutputs,
    /// The ids of the cases that also failed in the run's baseline.
    pub(crate) known_failures: BTreeSet<String>,
}

/// All that is saved about a run, apart from the bytes of its outputs.
#[derive(Serialize, Deserialize)]
struct Index {
    /// The hash of the run's `report.json`.
    report: Option<u64>,
    paths: Vec<OsString>,
    paths_to_skip: Vec<OsString>,
    /// The solution's files, each with its hash. That is `None` for a file that was saved while the run went on.
    sources: Vec<(OsString, Option<u64>)>,
    cases: CapturedCases,
    known_failures: BTreeSet<String>,
}

/// A run that was loaded from the cache.
pub(super) struct SavedRun {
    index: Index,
    bytes: File,
}

fn keys(report_folder: &Path) -> (Key, Key) {
    let folder = files::resolve(report_folder).into_os_string();
    (Key::of("kept index", VERSION, &folder), Key::of("kept bytes", VERSION, &folder))
}

fn absolute(paths: &[PathBuf]) -> Vec<OsString> {
    paths.iter().filter_map(|path| std::path::absolute(path).ok()).map(OsString::from).collect()
}

impl FailedRun {
    /// Saves the run. Call this after its report has been written to `report_folder`.
    pub(crate) fn save(self, report_folder: &Path) -> Result<()> {
        let sources = self.watched_files().into_iter().map(|path| {
            let is_as_it_was =
                path.metadata().is_ok_and(|other| FileHashes::is_unchanged_since(&other, self.began));
            let hash = content_hash(&path).filter(|_| is_as_it_was);
            (path.into(), hash)
        });
        let sources = sources.collect();
        let (cases, bytes) = self.captured.into_parts();
        let index = Index {
            report: content_hash(&report::locate(report_folder)),
            paths: absolute(&self.request.paths),
            paths_to_skip: absolute(&self.request.paths_to_skip()?),
            sources,
            cases,
            known_failures: self.known_failures,
        };
        let cache = Cache::open()?;
        let (index_key, bytes_key) = keys(report_folder);
        let stored =
            cache.put_unchecked(bytes_key, bytes.source()).and_then(|()| cache.put_record(index_key, &index));
        stored.cannot("keep the outputs in", cache.folder())
    }

    /// The files of the solution. If one of them changes, the outputs are out of date.
    fn watched_files(&self) -> BTreeSet<PathBuf> {
        let Request { paths, programs, outputs, reports, .. } = &self.request;
        let changing: Vec<PathBuf> = paths.iter().chain(reports).map(|path| files::resolve(path)).collect();
        let single_files = programs.iter().filter(|path| path.is_file());
        let mut watched = BTreeSet::new();
        for root in self.sources.iter().chain(single_files).chain(outputs) {
            let is_part = |entry: &walkdir::DirEntry| {
                let is_foreign = || {
                    files::is_junk(entry.file_name()) || changing.iter().any(|other| other == entry.path())
                };
                entry.depth() == 0 || !is_foreign()
            };
            // The path is not resolved, since a link may later point to another program.
            let Ok(root) = std::path::absolute(root) else { continue };
            let entries = walkdir::WalkDir::new(root).into_iter().filter_entry(is_part).flatten();
            watched.extend(
                entries
                    .map(walkdir::DirEntry::into_path)
                    .filter(|path| path.is_file())
                    .take(MOST_IN_A_FOLDER),
            );
        }
        watched
    }
}

/// The known failures of the last run into a report folder, for a run that judges its failures again.
pub(crate) fn known_failures(report_folder: &Path) -> BTreeSet<String> {
    SavedRun::find(report_folder).ok().flatten().map(|saved| saved.index.known_failures).unwrap_or_default()
}

impl SavedRun {
    /// Loads the run whose report is now in `report_folder`, if the cache has it.
    pub(super) fn find(report_folder: &Path) -> Result<Option<Self>> {
        let cache = Cache::open()?;
        let (index_key, bytes_key) = keys(report_folder);
        let report = content_hash(&report::locate(report_folder));
        let index = cache.large_record::<Index>(index_key).filter(|index| index.report == report);
        Ok(index.zip(cache.unchecked(bytes_key)).map(|(index, bytes)| Self { index, bytes }))
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.index.paths.iter().map(PathBuf::from).collect()
    }

    pub(super) fn paths_to_skip(&self) -> Vec<PathBuf> {
        self.index.paths_to_skip.iter().map(PathBuf::from).collect()
    }

    /// A file of the solution that has changed since the run, if there is one.
    pub(super) fn changed_source(&self) -> Option<&Path> {
        let mut sources = self.index.sources.iter().map(|(path, hash)| (Path::new(path), *hash));
        sources.find(|(path, hash)| hash.is_none() || content_hash(path) != *hash).map(|(path, _)| path)
    }

    pub(super) fn of_case(&self, id: &str) -> Option<&Result<CapturedCase, String>> {
        self.index.cases.get(id)
    }

    /// Whether a case also failed in the run's baseline.
    pub(super) fn is_known_failure(&self, id: &str) -> bool {
        self.index.known_failures.contains(id)
    }

    pub(super) fn content(&self, file: &CapturedFile) -> Result<Content> {
        let length = file.range.end - file.range.start;
        let mut bytes = &self.bytes;
        let content = bytes
            .seek(SeekFrom::Start(file.range.start))
            .and_then(|_| Content::spool(bytes.take(length), units::Bytes(length)));
        match content {
            Ok(content) if content.fingerprint().is_ok_and(|hash| hash == file.hash) => Ok(content),
            _ => Err(Error::setup("the last run's outputs are damaged in the cache; run the cases again")),
        }
    }
}
