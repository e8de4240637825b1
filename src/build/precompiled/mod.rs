//! Spares g++ from parsing the same standard header for each program, by keeping it precompiled in the cache.
//!
//! It must only save time. So it is used only where the compiler would have read that header first, with the
//! same flags, and a build that fails with it is done again without it.

mod call;
mod header;
mod opening;
mod supply;

use std::path::Path;

pub(super) use supply::Supply;

use super::BuildError;
use super::sources::Sources;
use super::tools::Tool;
use super::workshop::{Workshop, describe};
use crate::exec::Command;
use header::Design;

/// Runs `command`, which compiles `unit` alone, with a precompiled header if there is one for it.
/// Says whether that built the program. If not, the caller builds it in the plain way.
pub(super) fn try_build(
    workshop: &mut Workshop,
    sources: &Sources,
    unit: &Path,
    compiler: &Tool,
    mut command: Command,
) -> Result<bool, BuildError> {
    let Some(design) = design_for(workshop, sources, unit, compiler, &command) else { return Ok(false) };
    let Some(header) = workshop.builder.precompiled.header(workshop, &design) else { return Ok(false) };
    let plain_step = describe(&command, &workshop.folder);
    header.offer_to(&mut command);
    workshop.lay_out(sources)?;
    match workshop.run(command) {
        Ok(()) => {
            // The report must not depend on what the cache held.
            workshop.steps = vec![plain_step];
            // The compiler opens none of the files that it takes from the header.
            workshop.inputs.dependencies.push(header.dependencies());
            Ok(true)
        }
        // Without the header it would only take longer.
        Err(BuildError::Rejected(log)) if workshop.ran_out_of_time && !header.is_named_in(&log) => {
            Err(BuildError::Rejected(log))
        }
        Err(BuildError::Rejected(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

/// The header that would stand in exactly for the start of `unit`.
fn design_for<'a>(
    workshop: &Workshop,
    sources: &Sources,
    unit: &Path,
    compiler: &'a Tool,
    command: &Command,
) -> Option<Design<'a>> {
    if !compiler.is_gnu_cpp() {
        return None;
    }
    if !workshop.builder.sandbox.is_isolating() && call::is_steered_by_environment() {
        return None;
    }
    let name = opening::first_header(&sources.text(unit))?;
    // A program's own file could be taken for the header, or for one that it looks for, such as `tbb/tbb.h`.
    if sources.has(name) || sources.paths().any(|path| path.components().count() > 1) {
        return None;
    }
    let words: Vec<String> = command.words[1..].iter().map(|word| word.text().into()).collect();
    let flags = call::flags_for_header(&words, &Path::new(".").join(unit))?;
    Some(Design { name, compiler, flags })
}

#[cfg(fuzzing)]
pub(super) fn read_for_fuzzing(text: &str) {
    opening::first_header(text);
    super::dependencies::folders_in(text);
}
