//! Recognises the files that are started as they are: scripts with a `#!` line, and executables.

use std::path::Path;

use super::languages::{Syntax, has_extension};
use super::scan::code;
use crate::files;

/// This much of a file holds its `#!` line or its executable's header.
pub(crate) const START_BYTES: usize = 256;

/// Returns the interpreter and its arguments, or nothing for a file without a `#!` line.
pub(crate) fn interpreter_words(start: &[u8]) -> Vec<String> {
    let Some(rest) = start.strip_prefix(b"#!") else { return Vec::new() };
    let line = String::from_utf8_lossy(rest.split(|byte| *byte == b'\n').next().unwrap_or_default());
    let words = line.split_whitespace().skip_while(|word| word.ends_with("/env") || *word == "-S");
    let words: Vec<String> = words.map(String::from).collect();
    if words.is_empty() { vec!["sh".into()] } else { words }
}

pub(crate) fn is_shell_script(start: &[u8]) -> bool {
    let words = interpreter_words(start);
    words
        .first()
        .is_some_and(|word| Syntax::of_tool(word.rsplit('/').next().unwrap_or(word)) == Syntax::Shell)
}

/// Returns whether a carriage return in this file would become part of a command.
pub(crate) fn is_read_by_shell(path: &Path, bytes: &[u8]) -> bool {
    let is_script =
        ["build", "run", "Makefile", "makefile", "GNUmakefile"].iter().any(|name| path.ends_with(name))
            || has_extension(path, &["mk"])
            || Syntax::of(path) == Syntax::Shell
            || bytes.starts_with(b"#!");
    // A script may carry an archive after its text.
    is_script && !bytes.contains(&0)
}

/// Returns whether it is a program for this system. An object file is not; a shared library looks like one.
pub(crate) fn is_native(start: &[u8]) -> bool {
    const ELF_EXECUTABLE: u8 = 2;
    const ELF_POSITION_INDEPENDENT: u8 = 3;
    if cfg!(target_vendor = "apple") {
        return is_mach_o(start);
    }
    start.starts_with(b"\x7fELF")
        && matches!(start.get(16), Some(&(ELF_EXECUTABLE | ELF_POSITION_INDEPENDENT)))
}

/// Returns whether it is a program for any system.
pub(crate) fn is_compiled(start: &[u8]) -> bool {
    is_native(start) || is_mach_o(start) || (start.starts_with(b"MZ") && start.contains(&0))
}

/// Recognises an executable for one processor, or a bundle for several.
///
/// A Java class starts like a bundle, with a larger count.
fn is_mach_o(start: &[u8]) -> bool {
    matches!(
        start,
        [0xCF, 0xFA, 0xED, 0xFE, _, _, _, _, _, _, _, _, 2, ..] | [0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, ..20, ..]
    )
}

pub(crate) fn is_shared_library(path: &Path) -> bool {
    let name = files::name_of(path);
    name.ends_with(".so") || name.contains(".so.") || name.ends_with(".dylib")
}

pub(crate) fn is_runnable(path: &Path, start: &[u8]) -> bool {
    start.starts_with(b"#!") || (is_native(start) && !is_shared_library(path))
}

/// The tools that a script or a Makefile may call, and that may be installed outside the system's folders.
const USUAL_TOOLS: &str = "cc gcc g++ c++ clang clang++ make cmake cargo rustc go java javac kotlinc node \
    python python3 pypy3 ruby ghc fpc mcs mono";

/// Lists the usual tools that `text` names.
pub(crate) fn tools_named_in(text: &str) -> Vec<&'static str> {
    let words: std::collections::HashSet<&str> = code::words(text).collect();
    USUAL_TOOLS.split_whitespace().filter(|tool| words.contains(tool)).collect()
}
