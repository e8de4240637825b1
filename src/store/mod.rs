//! The cache folder: keys for pieces of work, entries that appear whole and are checked before use, and pruning.

mod cache;
mod contents;
mod dependencies;
mod disk;
mod hashes;
mod inventory;
mod key;
mod pruning;
mod records;
mod sealing;

pub(crate) use cache::{Cache, CacheEntry, cache_folder, make_folder, make_private_folder};
pub(crate) use contents::content_hash;
pub(crate) use dependencies::{Dependencies, names_in};
pub(crate) use hashes::FileHashes;
pub(crate) use inventory::Inventory;
pub(crate) use key::Key;
pub(crate) use pruning::{SIZE_VARIABLE, size_limit};
