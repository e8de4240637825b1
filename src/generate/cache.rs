//! Stores generated files, and the checks that they have passed, in the cache.
//!
//! A key covers what is known before a step runs: the program, its arguments and its input. Which other files the
//! program reads is known only afterwards, so those are stored with the result, which is reused only while they are
//! unchanged.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

use crate::checkers::Source;
use crate::error::{IoContext, Result};
use crate::exec::LeaseOptions;
use crate::files::{self, Content};
use crate::store::{self, Cache, CacheEntry, Dependencies, Key};

/// Raise this whenever the same key could lead to other data, or the layout of an entry changes.
const KEY_VERSION: u32 = 2;

/// The name of the file in an entry that holds only one.
const SINGLE_FILE: &str = "testcase";

/// Makes the key of one step's result from the name of the step and all that it depends on.
pub(super) fn step_key(step: &str, inputs: &impl Serialize) -> Key {
    Key::of(step, KEY_VERSION, inputs)
}

/// Runs the steps of generating a case, unless their results are in the cache.
///
/// Each step is a closure that starts its programs with the given [`LeaseOptions`], which record what they read.
/// `keyed_files` are the files whose contents are already part of the key, and so need no record.
pub(super) struct StepCache<'a>(pub(super) &'a Cache);

impl StepCache<'_> {
    /// Returns the folder that is stored under `key`. If there is none, it runs `step`, and `fill` writes the step's
    /// result into a new one.
    pub(super) fn folder<T>(
        &self,
        key: Key,
        keyed_files: &[&Path],
        step: impl Fn(LeaseOptions) -> Result<T>,
        fill: impl FnOnce(T, &Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let is_current = |entry: &CacheEntry<Dependencies>| entry.manifest.are_current(self.0);
        if let Some(entry) = self.0.find(key, is_current) {
            return Ok(entry.folder);
        }
        let (result, dependencies) = Dependencies::record(self.0, SystemTime::now(), keyed_files, step)?;
        let draft = self.0.begin(key)?;
        fill(result, &draft.folder())?;
        // If the reads are unknown, no later run could tell whether the entry is still right.
        let dependencies = dependencies.unwrap_or_else(|| self.0.restrict_to_this_run(&draft));
        Ok(draft.publish(dependencies)?.folder)
    }

    /// Returns the file that is stored under `key`. If there is none, `step` gives its content.
    pub(super) fn file(
        &self,
        key: Key,
        keyed_files: &[&Path],
        step: impl Fn(LeaseOptions) -> Result<Content>,
    ) -> Result<PathBuf> {
        let fill = |content: Content, folder: &Path| write_private(folder, SINGLE_FILE, content.source());
        Ok(self.folder(key, keyed_files, step, fill)?.join(SINGLE_FILE))
    }

    /// Returns a file that holds `text`.
    pub(super) fn text_file(&self, text: &str) -> Result<PathBuf> {
        self.file(step_key("given text", &text), &[], |_| Ok(Content::Small(text.into())))
    }

    /// Runs a check, which returns a validator's or checker's message if it fails. Only a pass is remembered.
    pub(super) fn check(
        &self,
        key: Key,
        keyed_files: &[&Path],
        step: impl Fn(LeaseOptions) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        if self.0.record::<Dependencies>(key).is_some_and(|stored| stored.are_current(self.0)) {
            return Ok(None);
        }
        let (rejection, dependencies) = Dependencies::record(self.0, SystemTime::now(), keyed_files, step)?;
        if let (None, Some(dependencies)) = (&rejection, dependencies) {
            // If this cannot be stored, the next run checks again.
            let _ = self.0.put_record(key, &dependencies);
        }
        Ok(rejection)
    }
}

/// Writes a file into `folder`, which is created so that only this user can open it.
pub(super) fn write_private(folder: &Path, name: impl AsRef<Path>, content: Source) -> Result<()> {
    store::make_private_folder(folder).cannot("create", folder)?;
    files::create(&folder.join(name), content)
}
