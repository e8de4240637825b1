//! File system helpers for the whole crate.
//!
//! The files that casejudge reads may be huge, malformed or hostile, and it may be killed at any moment. So
//! use these functions in preference to `std::fs`:
//!
//! - `reading` opens a file as [`Content`], which never blocks on a FIFO and holds only small files in
//!   memory.
//! - `writing` writes a temporary file and renames it, so that no reader ever sees half a file.
//! - `paths` resolves, compares and displays paths, which need not exist or be UTF-8.
//! - [`archive`] unpacks zip and tar files within a budget, and never outside the target folder.

pub(crate) mod archive;
mod paths;
mod prefetch;
mod reading;
mod writing;

pub(crate) use paths::{
    common_folder, escaped, folder_of, is_executable, is_junk, name_of, name_text, normalize_lexically,
    relative_path, relative_to_current_dir, resolve, resolve_parent,
};
pub(crate) use prefetch::prefetching;
pub(crate) use reading::{
    Content, LARGEST_PIPE, SMALL_FILE, for_each_chunk, line_at, mentions, read_text, read_up_to,
    visible_entries,
};
pub(crate) use writing::{FileData, Replacement, create, create_all, replace};
