//! Reads from a program's files what they are for, and where the program starts.

pub(super) mod class_file;
pub(super) mod code;
pub(super) mod declared;
mod entry;
pub(super) mod functions;
pub(super) mod java;
pub(super) mod layout;
pub(super) mod mentions;
pub(super) mod python;
mod survey;

pub(super) use code::{defines_main, words};
pub(super) use entry::{EntryPoint, names, prefer};
pub(super) use survey::{SourceFile, Survey};
