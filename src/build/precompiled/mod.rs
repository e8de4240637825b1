//! Spares g++ from parsing the same standard header for each program, by keeping it precompiled in the cache.
//!
//! It must only save time. So it is used only where the compiler would have read only standard headers before it, with the
//! same flags, and a build that fails with it is done again without it.

mod call;
mod header;
mod opening;
mod supply;

use std::path::Path;

pub(super) use supply::HeaderCache;

use super::BuildError;
use super::build_dir::{BuildDir, describe};
use super::tools::Tool;
use crate::exec::Command;
use crate::resolve::tree::SourceTree;
use header::HeaderSpec;

/// Runs `command`, which compiles `unit` alone, with a precompiled header if there is one for it.
/// Says whether that built the program. If not, the caller builds it in the plain way.
pub(super) fn try_build(
    build_dir: &mut BuildDir,
    sources: &SourceTree,
    unit: &Path,
    compiler: &Tool,
    mut command: Command,
) -> Result<bool, BuildError> {
    let Some(spec) = design_for(build_dir, sources, unit, compiler, &command) else { return Ok(false) };
    let Some(header) = build_dir.builder.precompiled.header(build_dir, &spec) else { return Ok(false) };
    let plain_step = describe(&command, &build_dir.folder);
    header.offer_to(&mut command);
    let result = build_dir.run(command);
    // The report must not depend on what the cache held.
    build_dir.steps.pop();
    match result {
        Ok(()) => {
            build_dir.steps.push(plain_step);
            // The compiler opens none of the files that it takes from the header.
            build_dir.inputs.dependencies.push(header.dependencies());
            Ok(true)
        }
        // Without the header it would only take longer.
        Err(BuildError::Rejected(log)) if build_dir.ran_out_of_time && !header.is_named_in(&log) => {
            Err(BuildError::Rejected(log))
        }
        Err(BuildError::Rejected(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

/// The header that would stand in exactly for the start of `unit`.
fn design_for<'a>(
    build_dir: &BuildDir,
    sources: &SourceTree,
    unit: &Path,
    compiler: &'a Tool,
    command: &Command,
) -> Option<HeaderSpec<'a>> {
    if !compiler.is_gnu_cpp() {
        return None;
    }
    if !build_dir.builder.sandbox.is_isolating() && call::is_steered_by_environment() {
        return None;
    }
    let name = opening::header_to_precompile(&sources.text(unit))?;
    // A program's own file could be taken for the header, or for one that it looks for, such as `tbb/tbb.h`.
    if sources.paths().any(|path| path.extension().is_none() || path.components().count() > 1) {
        return None;
    }
    let words: Vec<String> = command.argv[1..].iter().map(|word| word.text().into()).collect();
    let flags = call::flags_for_header(&words, &Path::new(".").join(unit))?;
    Some(HeaderSpec { name, compiler, flags })
}

#[cfg(fuzzing)]
pub(super) fn read_for_fuzzing(text: &str) {
    opening::header_to_precompile(text);
    super::dependencies::folders_in(text);
}
