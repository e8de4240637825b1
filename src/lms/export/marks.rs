//! Remembers the marks that exports have written, so that a later export can tell them from those of the teacher.
//!
//! The gradebook goes through the course system between two exports, and nothing in it survives that but the marks.
//! So they are recorded in the report's folder and in the export's, and a later export needs only one of the two.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::files;
use crate::units::{Bytes, two_decimals};

const FILE_NAME: &str = ".casejudge-marks";
const MAX_FILE_SIZE: Bytes = Bytes::mib(64);

/// The marks that were written, by the header of their column and then by person.
///
/// Earlier marks are kept beside the last, since the teacher may not have uploaded every export.
type Marks = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

/// The marks that have been written into one column of a gradebook.
pub(super) struct WrittenMarks {
    /// Each record, with its path.
    records: Vec<(PathBuf, Marks)>,
    column: String,
}

impl WrittenMarks {
    /// Reads the records in `folders`. A missing or damaged one counts as empty, so that no mark counts as ours.
    pub(super) fn load(folders: &[&Path], column: &str) -> Self {
        let paths: BTreeSet<PathBuf> =
            folders.iter().map(|folder| files::resolve(folder).join(FILE_NAME)).collect();
        let read = |path: PathBuf| {
            let saved = files::read_up_to(&path, MAX_FILE_SIZE).unwrap_or_default();
            (path, serde_json::from_slice(&saved).unwrap_or_default())
        };
        Self { records: paths.into_iter().map(read).collect(), column: column.to_lowercase() }
    }

    pub(super) fn contains(&self, person: &str, mark: f64) -> bool {
        let mut written = self.records.iter().filter_map(|(_, marks)| marks.get(&self.column)?.get(person));
        written.any(|marks| marks.contains(&spelling(mark)))
    }

    pub(super) fn add(&mut self, person: &str, mark: f64) {
        for (_, marks) in &mut self.records {
            marks
                .entry(self.column.clone())
                .or_default()
                .entry(person.into())
                .or_default()
                .insert(spelling(mark));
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

fn spelling(mark: f64) -> String {
    two_decimals(mark).to_string()
}
