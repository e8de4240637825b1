//! The steps from a download to buildable submissions that are the same for every course system.
//!
//! A download is a zip or folder with the work of a whole class. Course systems mangle what students upload: they
//! flatten it into one folder, encode the author in the file name, and keep old attempts. Three steps undo that:
//!
//! 1. [`listing`] lists the top-level entries, and has a system's [`DownloadReader`] attribute each one to a student.
//!    [`entry`] defines the types that the readers fill in.
//! 2. [`attempts`] groups the entries by student, across all downloads, and selects each student's latest attempt.
//! 3. [`staging`] rebuilds that attempt as its author had it, using [`file_names`] to restore the names of files and
//!    [`unpacking`] to unpack the student's own archives. [`submission`] defines the result.
//!
//! The teacher's download is never modified. Any change is made to a copy in a temporary folder.

mod attempts;
mod entry;
mod file_names;
mod listing;
mod staging;
mod submission;
mod unpacking;

pub(super) use attempts::{Attempt, latest_attempts};
pub(super) use entry::{
    Attribution, DownloadEntry, DownloadReader, EntryContent, common_prefix, covers_most, is_number,
};
pub(super) use listing::Download;
pub(super) use staging::{count_stated_size, stage};
pub(crate) use submission::{Assignment, Submission};
pub(crate) use unpacking::archives_at;
pub(crate) use unpacking::contains_code;
