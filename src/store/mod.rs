//! The on-disk cache, in which builds, generated cases and results are stored between runs.
//!
//! A caller describes a piece of work as a [`Key`], looks that up in the [`Cache`], and on a miss does the
//! work and stores the result. The cache does not know what it stores. It offers *entries*, which are folders
//! of files such as a built program, and *records*, which are single files such as the result of a case.
//!
//! A stale result would be a wrong verdict, so stored work is used only if all of these hold:
//!
//! 1. Its key is the same. That covers everything that is known before the work starts.
//! 2. Its [`Dependencies`] are current. They cover the files that the work turned out to access.
//! 3. It is undamaged. Everything is published atomically, and checked against a hash when it is read.
//!
//! | File | Job |
//! |---|---|
//! | `key`, `hashes` | Hash the inputs of work, and the contents of files |
//! | `cache`, `contents` | Store and find entries and records, and detect damage |
//! | `dependencies`, `file_state` | Record the files that work accessed, and compare them later |
//! | `pruning` | Hold the cache to its size limit, and clear it |
//! | `layout` | The names and formats on disk |

mod cache;
mod contents;
mod dependencies;
mod file_state;
mod hashes;
mod key;
mod layout;
mod pruning;

pub(crate) use cache::{Cache, CacheEntry, LazyCache};
pub(crate) use contents::content_hash;
pub(crate) use dependencies::{Dependencies, hash_listing};
pub(crate) use hashes::FileHashes;
pub(crate) use key::Key;
pub(crate) use layout::{cache_folder, make_folder, make_private_folder};
pub(crate) use pruning::{Inventory, SIZE_VARIABLE, size_limit};
