//! The entries of a download, what a course system's reader finds out about them, and the string functions that
//! several readers need.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::files;
use crate::model::Student;

/// The extensions of gradebooks, notes and logs, which teachers and their tools often keep in a download's folder.
const TEACHER_FILE_EXTENSIONS: [&str; 9] = ["csv", "xlsx", "json", "yml", "md", "txt", "html", "pdf", "log"];

/// A function that recognises one course system's downloads.
///
/// It is given a folder, the folder's entries and a list of notes for the user. It sets the `attribution` of each
/// entry that it recognises. If the folder is not from its system, it changes nothing. It fails if reading the folder
/// either way might give one student's files to another.
pub(crate) type DownloadReader = fn(&Path, &mut [DownloadEntry], &mut Vec<String>) -> Result<()>;

/// A file or folder at the top level of a download.
pub(crate) struct DownloadEntry {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    /// The reason why the entry could not be extracted intact from the zip. `path` may then not exist.
    pub(crate) extraction_error: Option<String>,
    /// Whose work the entry is. An entry that no reader recognised has `None`, and is a submission by itself.
    pub(crate) attribution: Option<Attribution>,
    /// Whether the entry is the course system's index of the download, which is not worth a note when it is dropped.
    pub(crate) is_metadata: bool,
}

/// What a download says about one of its entries: who submitted it, when, and what it holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Attribution {
    pub(crate) student: Student,
    /// The name that the student's solution gets in the report.
    pub(crate) solution_name: String,
    pub(crate) content: EntryContent,
    /// The time of the attempt, in a form that sorts chronologically. It is empty if the system gives none.
    pub(crate) time: String,
    /// A number that is higher for files that were uploaded later. It is 0 if the system gives none.
    pub(crate) serial: u64,
}

/// What an entry of a download holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum EntryContent {
    /// One file, with the name under which it was uploaded.
    File(String),
    /// A folder of the student's files.
    Folder,
    /// Text or a link that the student typed into the course system. It is not judged.
    OnlineText,
    /// The course system's own record of the attempt. It is not judged.
    Receipt,
}

impl DownloadEntry {
    /// Creates an entry that no reader has seen yet.
    pub(crate) fn new(path: PathBuf, extraction_error: Option<String>) -> Self {
        Self { name: files::name_of(&path), path, extraction_error, attribution: None, is_metadata: false }
    }

    /// Returns whether the entry looks like a teacher's document, or like the zip that the folder was unpacked from.
    pub(crate) fn is_teacher_file(&self) -> bool {
        let extension = self.path.extension().unwrap_or_default();
        self.name == "submissions.zip"
            || TEACHER_FILE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    }

    pub(super) fn content(&self) -> Option<&EntryContent> {
        self.attribution.as_ref().map(|attribution| &attribution.content)
    }
}

impl Attribution {
    /// Creates an attribution with no time and no serial number.
    pub(crate) fn new(student: Student, solution_name: String, content: EntryContent) -> Self {
        Self { student, solution_name, content, time: String::new(), serial: 0 }
    }
}

/// Returns whether `attributions`, which has an item for each of `entries`, accounts for more than half of them. A
/// teacher's documents do not count against it.
pub(crate) fn covers_most(entries: &[DownloadEntry], attributions: &[Option<Attribution>]) -> bool {
    let strays =
        entries.iter().zip(attributions).filter(|(entry, found)| found.is_none() && !entry.is_teacher_file());
    attributions.iter().flatten().count() > strays.count()
}

/// Returns whether `text` consists of one or more ASCII digits.
pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Returns the longest prefix of all `names` that ends in `separator` and is shorter than each of them.
///
/// For names of the form `ASSIGNMENT-LOGIN`, this is a guess at the assignment. A single name gives no clue to where
/// the login starts, so its prefix is empty.
pub(crate) fn common_prefix(names: &[String], separator: char) -> &str {
    let [first, _, ..] = names else { return "" };
    let mut prefixes = first.rmatch_indices(separator).map(|(position, _)| &first[..=position]);
    let is_common =
        |prefix: &&str| names.iter().all(|name| name.len() > prefix.len() && name.starts_with(prefix));
    prefixes.find(is_common).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_prefix_ends_at_a_separator() {
        let prefix = |names: &[&str]| {
            common_prefix(&names.iter().map(ToString::to_string).collect::<Vec<_>>(), '-').to_string()
        };
        assert_eq!(prefix(&["lab-1-ab-c", "lab-1-ad"]), "lab-1-");
        assert_eq!(prefix(&["lab-a", "other"]), "");
        assert_eq!(prefix(&["lab-a"]), "");
    }
}
