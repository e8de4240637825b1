//! Collects the files that make up a program.

mod additions;
mod folder;
mod node_modules;
mod single;

pub(super) use additions::{add_generated_header, add_graders, add_overlay, add_parts, alter};
pub(super) use folder::of_folder;
#[cfg(fuzzing)]
pub(super) use node_modules::read_for_fuzzing;
pub(super) use single::{find_companion, of_file, with_imports};
