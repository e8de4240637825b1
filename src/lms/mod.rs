//! Turns what a course system hands out into one solution for each student.
//!
//! A [`download`] is listed, each system's module says whose its entries are, [`attempts`] keeps each student's
//! latest work, and [`staging`] lays that out as its author had it.

mod attempts;
mod blackboard;
mod canvas;
mod clones;
mod download;
pub(crate) mod export;
mod file_names;
mod gradescope;
mod moodle;
mod staging;
mod unpacking;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempDir;

use crate::error::{Error, IoContext, Result};
use crate::model::Student;
use crate::{files, formats};
use attempts::Upload;
use download::Download;

/// The solutions that `--submissions` names.
#[derive(Default)]
pub(crate) struct Class {
    pub(crate) hand_ins: Vec<Submission>,
    pub(crate) notes: Vec<String>,
    /// Students' files that lie outside the paths of their hand-ins.
    pub(crate) private: Vec<PathBuf>,
    /// Holds all that was unpacked or copied.
    temporary: Option<TempDir>,
}

/// All that one student handed in.
pub(crate) struct Submission {
    /// Where the user would say that it is. It ends in the solution's name, and need not exist.
    pub(crate) place: PathBuf,
    /// The file or folder to build.
    pub(crate) path: PathBuf,
    pub(crate) student: Option<Student>,
    /// Why it cannot be judged.
    pub(crate) fault: Option<String>,
    /// What was not used, and why.
    pub(crate) remarks: Vec<String>,
}

/// What the teacher's side says about the files that students are to hand in.
pub(crate) struct Assignment<'a> {
    pub(crate) is_code: &'a (dyn Fn(&Path) -> bool + Sync),
    /// The entries, and the text of the overlays. A file that these name has the name that it should.
    pub(crate) own_words: String,
    /// Whether a header alone can be a solution.
    pub(crate) takes_headers: bool,
}

impl Class {
    pub(crate) fn gather(paths: &[PathBuf], assignment: &Assignment) -> Result<Self> {
        let mut class = Self::default();
        let Some(first) = paths.first() else { return Ok(class) };
        let temporary = tempfile::tempdir().cannot("make a temporary folder for", first)?;
        let root = files::resolve(temporary.path());

        let mut downloads = Vec::new();
        let mut seen = HashSet::new();
        for path in paths.iter().filter(|path| seen.insert(files::resolve(path))) {
            let mut download =
                Download::open(path, &root.join(format!("download-{}", downloads.len())), &mut class.notes)?;
            download.leave_out_clutter(assignment, &mut class.notes);
            if download.entries.is_empty() {
                return Err(Error::content(path, None, "this folder holds no solutions"));
            }
            class.notes.extend(download.description());
            downloads.push(download);
        }

        let uploads = attempts::latest(&downloads);
        let folder_for = |index: usize| root.join(index.to_string());
        let stage =
            |(index, upload): (usize, &Upload)| staging::hand_in(upload, &folder_for(index), assignment);
        class.hand_ins = uploads.par_iter().enumerate().map(stage).collect();
        for (index, hand_in) in class.hand_ins.iter().enumerate() {
            if hand_in.path.starts_with(folder_for(index)) {
                class.private.push(folder_for(index));
            }
        }
        let in_place: HashSet<&PathBuf> = class.hand_ins.iter().map(|hand_in| &hand_in.path).collect();
        let originals = downloads.iter().flat_map(|download| &download.entries).map(|entry| &entry.path);
        class
            .private
            .extend(originals.filter(|path| !in_place.contains(path) && !path.is_symlink()).cloned());
        class.hand_ins.sort_by_cached_key(|hand_in| {
            let source = paths.iter().position(|path| hand_in.place.starts_with(path));
            (source, formats::natural_key(&files::name_text(&hand_in.place)))
        });
        class.temporary = Some(temporary);
        Ok(class)
    }

    /// Whether a path is that of a copy which goes when the run ends.
    pub(crate) fn is_temporary(&self, path: &Path) -> bool {
        let name = self.temporary.as_ref().and_then(|folder| folder.path().file_name());
        name.is_some_and(|name| path.iter().any(|part| part == name))
    }
}

/// What a download says of one of its entries.
#[derive(Clone, Debug, PartialEq)]
struct Label {
    student: Student,
    /// The name in the report.
    solution: String,
    content: Content,
    /// Of the attempt, in a form that sorts. Empty if the system does not tell.
    time: String,
    /// Higher for a file that was uploaded later. 0 if the system does not tell.
    serial: u64,
}

#[derive(Clone, Debug, PartialEq)]
enum Content {
    /// One file, with the name that it was uploaded under.
    File(String),
    /// A folder of the student's files.
    Folder,
    /// Text or a link that was typed into the course system.
    Typed,
    /// What the course system wrote about the attempt.
    Receipt,
}

impl Label {
    fn new(student: Student, solution: String, content: Content) -> Self {
        Self { student, solution, content, time: String::new(), serial: 0 }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
