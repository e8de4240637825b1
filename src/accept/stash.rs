//! What a run leaves in the cache for `accept`: one stash for each report folder.
//!
//! It is not in the report folder, since people pass that on, and outputs can be large and give hidden cases away.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::engine::Request;
use crate::engine::keeping::{Kept, KeptCase, KeptFile};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::store::{Cache, FileHashes, Key, content_hash};
use crate::{report, units};

const VERSION: u32 = 2;
/// Of a folder that is part of a solution, so many files are watched for changes.
const MOST_IN_A_FOLDER: usize = 20_000;

/// A run whose outputs can be stashed.
pub(crate) struct Occasion {
    pub(crate) request: Request,
    pub(crate) began: SystemTime,
    /// The files that its programs were made from.
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) kept: Kept,
    /// Whether its only solution failed a case.
    pub(crate) has_failure: bool,
    /// The ids of the cases that also failed in the run's baseline.
    pub(crate) known_failures: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Index {
    /// The hash of the run's `report.json`.
    report: Option<u64>,
    paths: Vec<OsString>,
    not_cases: Vec<OsString>,
    /// Each with its hash. That is `None` for one that was saved while the run went on.
    sources: Vec<(OsString, Option<u64>)>,
    cases: HashMap<String, Result<KeptCase, String>>,
    known_failures: BTreeSet<String>,
}

pub(super) struct Stash {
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

impl Occasion {
    /// For after the report is written.
    pub(crate) fn stash(self, report_folder: &Path) -> Result<()> {
        if !self.has_failure {
            return Ok(());
        }
        let sources = self.watched_files().into_iter().map(|path| {
            let is_as_it_was =
                path.metadata().is_ok_and(|own| FileHashes::is_unchanged_since(&own, self.began));
            let hash = content_hash(&path).filter(|_| is_as_it_was);
            (path.into(), hash)
        });
        let index = Index {
            report: content_hash(&report::locate(report_folder)),
            paths: absolute(&self.request.paths),
            not_cases: absolute(&self.request.not_cases()?),
            sources: sources.collect(),
            cases: self.kept.cases,
            known_failures: self.known_failures,
        };
        let cache = Cache::open()?;
        let (index_key, bytes_key) = keys(report_folder);
        let bytes = Content::from(self.kept.bytes);
        let stored =
            cache.put_unchecked(bytes_key, bytes.source()).and_then(|()| cache.put_record(index_key, &index));
        stored.cannot("keep the outputs in", cache.folder())
    }

    fn watched_files(&self) -> BTreeSet<PathBuf> {
        let Request { paths, programs, outputs, reports, .. } = &self.request;
        let changing: Vec<PathBuf> = paths.iter().chain(reports).map(|path| files::resolve(path)).collect();
        let single_files = programs.iter().filter(|path| path.is_file());
        let mut watched = BTreeSet::new();
        for root in self.sources.iter().chain(single_files).chain(outputs) {
            let is_part = |entry: &walkdir::DirEntry| {
                let is_foreign =
                    || files::is_litter(entry.file_name()) || changing.iter().any(|own| own == entry.path());
                entry.depth() == 0 || !is_foreign()
            };
            // Not resolved, since a link may come to lead to another program.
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
    Stash::find(report_folder).ok().flatten().map(|stash| stash.index.known_failures).unwrap_or_default()
}

impl Stash {
    /// `None` unless the cache has that of the run whose report is in the folder.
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

    pub(super) fn not_cases(&self) -> Vec<PathBuf> {
        self.index.not_cases.iter().map(PathBuf::from).collect()
    }

    /// A file of the solution that is no longer what was run.
    pub(super) fn changed_source(&self) -> Option<&Path> {
        let mut sources = self.index.sources.iter().map(|(path, hash)| (Path::new(path), *hash));
        sources.find(|(path, hash)| hash.is_none() || content_hash(path) != *hash).map(|(path, _)| path)
    }

    pub(super) fn of_case(&self, id: &str) -> Option<&Result<KeptCase, String>> {
        self.index.cases.get(id)
    }

    /// Whether a case also failed in the run's baseline.
    pub(super) fn is_known_failure(&self, id: &str) -> bool {
        self.index.known_failures.contains(id)
    }

    pub(super) fn content(&self, file: &KeptFile) -> Result<Content> {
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
