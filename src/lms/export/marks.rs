//! Remembers the marks that exports have written, so that a later export can tell them from those of the teacher.
//!
//! The gradebook goes through the course system between two exports, and nothing in it survives that but the marks.
//! So they are recorded in the report's folder and in the export's, and a later export needs only one of the two.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::model::MARKS_RECORD;
use crate::units::{Bytes, two_decimals};

const MAX_FILE_SIZE: Bytes = Bytes::mib(64);

/// The last mark that was written, by its column and then by person.
type Marks = BTreeMap<String, BTreeMap<String, Written>>;

/// What the last export did to one cell. An older mark counts for nothing, since the teacher may have typed it again.
#[derive(Clone, Serialize, Deserialize)]
struct Written {
    mark: f64,
    time: SystemTime,
    /// The export's own mark that this one replaced, and when the gradebook with it was saved. That file still has the
    /// old mark if the teacher exports into it again.
    replaced: Option<(f64, SystemTime)>,
}

/// The marks that have been written into one column of a gradebook.
pub(super) struct WrittenMarks {
    /// Each record, with its path.
    records: Vec<(PathBuf, Marks)>,
    column: String,
    /// When the gradebook that is being filled in was saved.
    roster_time: Option<SystemTime>,
}

impl WrittenMarks {
    /// Reads the records in `folders`. A missing or damaged one counts as empty, so that no mark counts as ours.
    pub(super) fn load(folders: &[&Path], roster: &Path, header: &str) -> Self {
        let paths: BTreeSet<PathBuf> =
            folders.iter().map(|folder| files::resolve(folder).join(MARKS_RECORD)).collect();
        let read = |path: PathBuf| {
            let saved = files::read_up_to(&path, MAX_FILE_SIZE).unwrap_or_default();
            (path, serde_json::from_slice(&saved).unwrap_or_default())
        };
        // Canvas's header ends in the assignment's id, which stays when the title is changed.
        let id = header.strip_suffix(')').and_then(|start| start.rsplit_once('(')?.1.parse::<u64>().ok());
        Self {
            records: paths.into_iter().map(read).collect(),
            column: id.map_or_else(|| header.to_lowercase(), |id| id.to_string()),
            roster_time: roster.metadata().and_then(|metadata| metadata.modified()).ok(),
        }
    }

    /// Returns whether the `mark` that the gradebook has for `person` comes from an export.
    pub(super) fn contains(&self, person: &str, mark: f64) -> bool {
        let mark = two_decimals(mark);
        let written = self.records.iter().filter_map(|(_, marks)| marks.get(&self.column)?.get(person));
        written.max_by_key(|written| written.time).is_some_and(|last| {
            last.mark == mark
                || last.replaced.is_some_and(|old| Some(old) == Some(mark).zip(self.roster_time))
        })
    }

    /// Records that `mark` is written in place of `old`.
    pub(super) fn add(&mut self, person: &str, mark: f64, old: Option<f64>) {
        let replaced = old.filter(|old| self.contains(person, *old)).map(two_decimals).zip(self.roster_time);
        let written = Written { mark, time: SystemTime::now(), replaced };
        for (_, marks) in &mut self.records {
            marks.entry(self.column.clone()).or_default().insert(person.into(), written.clone());
        }
    }

    /// Writes the records. One of them is enough, since the report may be in a folder that cannot be written to.
    pub(super) fn save(&self) -> Result<()> {
        let save = |(path, marks): &(PathBuf, Marks)| {
            files::replace(path, |file| writeln!(file, "{}", serde_json::json!(marks)))
        };
        self.records.iter().map(save).reduce(Result::or).unwrap_or(Ok(()))
    }
}
