//! Gives the suites of `[[tests]]` their settings, and refuses those that would lose points or expose hidden tests.

use super::config::TestsEntry;
use super::context::FolderContext;
use super::ids::join;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Checking, SettingsLayer, SourceLocation, Suite, TestSuite, is_within};

/// Makes the suite of `entry`, whose `casejudge.toml` is in the folder called `folder`.
pub(super) fn read(
    entry: &TestsEntry,
    origin: &SourceLocation,
    folder: &str,
    context: &FolderContext,
    flags: &SettingsLayer,
) -> Result<TestSuite> {
    let mut spec = context.spec.clone();
    let own_folder = entry.files.as_deref().map(files::resolve);
    spec.hidden |= entry.hidden || own_folder.as_ref().is_some_and(|folder| context.hides(folder));
    let mut suite = entry.suite(join(folder, &entry.name).into(), origin.clone(), spec);
    // The folder's checker is for its other cases.
    suite.spec = suite.spec.with_layer(flags).finish();
    suite.spec.checking = Checking::default();

    let is_scored = |folder: &std::path::PathBuf| {
        *folder != files::resolve(files::folder_of(&origin.file)) && context.has_points_within(folder)
    };
    if context.scored.is_some() || own_folder.as_ref().is_some_and(is_scored) {
        return Err(suite.error("is in a folder that has points in `[groups]`; give them in `[[tests]]`"));
    }
    Ok(suite)
}

/// Checks the suites against each other and against the ordinary cases.
pub(super) fn check(found: &Suite) -> Result<(), Error> {
    let folder_of = |suite: &TestSuite| Some(files::resolve(suite.setup().files.as_ref()?));
    for (index, suite) in found.test_suites.iter().enumerate() {
        let overlaps = |other: &TestSuite| is_within(&other.id, &suite.id) || is_within(&suite.id, &other.id);
        if found.test_suites[..index].iter().any(overlaps)
            || found.cases.iter().any(|case| is_within(&suite.id, &case.id))
        {
            return Err(suite.error("has the name of another suite, a case or a folder of cases"));
        }
        let shows_it = |other: &TestSuite| !other.spec.hidden && folder_of(other) == folder_of(suite);
        if suite.spec.hidden && folder_of(suite).is_some() && found.test_suites.iter().any(shows_it) {
            return Err(suite.error("is hidden, but a visible suite has the same files"));
        }
    }
    Ok(())
}
