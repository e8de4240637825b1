//! The two types through which a plan talks to this folder: the assignment goes in, and submissions come out.

use std::path::{Path, PathBuf};

use crate::model::{Fingerprint, Student};

/// What the teacher's settings say about the files that students are expected to submit.
pub(crate) struct Assignment<'a> {
    /// Returns whether a path names a source file in a known language.
    pub(crate) is_code: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Returns whether a resolved path is one of the run's own files, such as a case, a report or the reference.
    /// A copy of a submission leaves those out, because nothing would show any more what they are.
    pub(crate) is_private: &'a (dyn Fn(&Path) -> bool + Sync),
    /// The `entry` settings.
    pub(crate) entries: Vec<String>,
    /// Each `entry` setting, and the names and source text of the overlays' files, separated by newlines. A submitted
    /// file or folder that this text mentions is expected under that name, so it is not renamed.
    pub(crate) teacher_text: String,
    /// Whether a header file alone can be a submission, as it can when an overlay supplies the rest.
    pub(crate) takes_headers: bool,
}

/// The work of one student or group, ready to be built.
pub(crate) struct Submission {
    /// The path to show to the user: the download's path joined with the solution's name. It need not exist.
    pub(crate) display_path: PathBuf,
    /// The file or folder to build. It may be a staged copy in a temporary folder.
    pub(crate) path: PathBuf,
    /// The author, or `None` if the submission is a plain file or folder that no course system named.
    pub(crate) student: Option<Student>,
    /// A hash of the submission's name and its source files, or of all its files if it has no source.
    pub(crate) work: Fingerprint,
    /// The reason why the submission cannot be judged. It then gets `JE` and no score, rather than a zero.
    pub(crate) error: Option<String>,
    /// Notes for the teacher and the student on files or attempts that were not used.
    pub(crate) notes: Vec<String>,
}
