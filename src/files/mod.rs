//! Bounded reads that never block, atomic writes, paths, and archives.

pub(crate) mod archive;
mod paths;
mod prefetch;
mod reading;
mod writing;

pub(crate) use paths::{
    common_folder, folder_of, from_here, is_litter, location, may_run, name_of, name_text, resolve, way,
    without_dots,
};
pub(crate) use prefetch::prefetching;
pub(crate) use reading::{
    Content, LARGEST_PIPE, SMALL_FILE, for_each_chunk, line_at, mentions, read_text, read_up_to,
    visible_entries,
};
pub(crate) use writing::{FileData, Replacement, create, create_all, replace};
