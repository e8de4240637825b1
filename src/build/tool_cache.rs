//! The folder that a compiler keeps between builds. We cannot check it for damage, only see whether it is to blame.

use std::path::Path;

use super::BuildError;
use super::build_dir::BuildDir;
use crate::exec;
use crate::resolve::tree::OWN_PREFIX;

/// Calls `build` with the `shared` folder. If that fails, it tries an empty one, and drops the old one if that helps.
pub(super) fn with(
    build_dir: &mut BuildDir,
    shared: &Path,
    build: impl Fn(&mut BuildDir, &Path) -> Result<(), BuildError>,
) -> Result<(), BuildError> {
    match build(build_dir, shared) {
        Err(BuildError::Rejected(log))
            if shared.is_dir() && !build_dir.was_stopped && may_be_to_blame(shared, &log) => {}
        outcome => return outcome,
    }
    build(build_dir, &build_dir.folder.join(format!("{OWN_PREFIX}-cache")))?;
    let discarded = build_dir.folder.join(format!("{OWN_PREFIX}-damaged"));
    if std::fs::rename(shared, &discarded).is_ok() {
        exec::remove_folder(&discarded);
    }
    Ok(())
}

/// With an empty cache, Go first builds its whole library. So an error that its compiler found in a package is believed.
fn may_be_to_blame(shared: &Path, log: &str) -> bool {
    let is_from_gos_compiler = log.lines().any(|line| line.starts_with("# "));
    !is_from_gos_compiler || log.contains("could not import") || log.contains(&*shared.to_string_lossy())
}
