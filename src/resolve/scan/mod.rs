//! Reads facts from the text of source files and project manifests. Nothing here runs a tool.
//!
//! These scans are shallow, since they must also work on files that do not compile. They find the files that a lone
//! source needs and the files that are worth trying as a program. Compilers and the cases have the last word.

pub(crate) mod code;
pub(crate) mod imports;
pub(crate) mod manifests;
pub(crate) mod python;
