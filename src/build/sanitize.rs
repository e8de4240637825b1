//! The flags and settings with which C and C++ are built for `--sanitize`.
//!
//! Such a program is built twice. The usual build is timed and checked, and the sanitized one is only searched for
//! findings, so the sanitizers' cost can never become a `TLE` or an `MLE`. See `judge::sanitize`.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;

use super::builder::joined_notes;
use super::{BuildError, Candidate};
use crate::exec::{Argument, Command, Program};
use crate::files::name_of;
use crate::model::ToolSettings;
use crate::resolve::languages::Syntax;
use crate::resolve::tree::SourceTree;

/// The names by which build files call a C or C++ compiler.
pub(super) const C_COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];

/// These come last, so that they win. An optimiser would remove some errors, and new warnings must fail no build.
const FLAGS: &str = "-g -O0 -w -U_FORTIFY_SOURCE -fsanitize=address,undefined -fno-sanitize-recover=all";
/// The sanitizers' libraries cannot be linked in this way.
const STATIC: &str = "-static";

/// A frame's place comes first, since long lines are cut.
const OPTIONS: &str = "stack_trace_format='    #%n %S in %f':print_summary=1";
/// Many right programs leave their memory for the system to free, and few containers let leaks be looked for.
const ADDRESS_OPTIONS: &str =
    "detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=64:print_legend=0";

/// Adds the sanitizers to a call of a compiler.
pub(super) fn add_flags(command: &mut Command) {
    command.argv.retain(|word| word.text() != STATIC);
    command.argv.extend(FLAGS.split(' ').map(|flag| Argument::Fixed(flag.into())));
}

/// Returns lines for a shell script that add the sanitizers to its arguments, which are those of a compiler.
pub(super) fn script_lines() -> String {
    format!(
        "for word; do shift; [ \"$word\" = {STATIC} ] || set -- \"$@\" \"$word\"; done\nset -- \"$@\" {FLAGS}\n"
    )
}

/// Marks `program`, which was built from `tree`, as a sanitized one.
pub(super) fn mark(program: &Program, tree: &SourceTree) -> Program {
    let mut program = program.with_variables(&[
        ("ASAN_OPTIONS", format!("{OPTIONS}:{ADDRESS_OPTIONS}")),
        ("UBSAN_OPTIONS", format!("{OPTIONS}:print_stacktrace=1")),
    ]);
    let own = tree.paths().filter(|path| Syntax::of(path) == Syntax::C && !tree.overlaid.contains(*path));
    program.sanitized_sources = Some(own.map(name_of).collect());
    program
}

/// Returns whether a candidate may have been compiled from C or C++. A project's script does not say.
pub(super) fn may_apply_to(candidate: &Candidate) -> bool {
    candidate.program.is_ok() && (is_c(candidate) || candidate.summary.language.is_none())
}

fn is_c(candidate: &Candidate) -> bool {
    candidate.summary.compiled.iter().any(|path| Syntax::of(path.as_ref()) == Syntax::C)
}

/// Gives `candidate` its counterpart among the `sanitized` ones. It is an error if C or C++ has none, since a pass
/// would then claim more than was checked.
pub(super) fn attach(candidate: &mut Candidate, sanitized: &[Candidate]) -> Result<(), BuildError> {
    let other = sanitized.iter().find(|other| other.name == candidate.name);
    let sources = other.and_then(|other| other.program.as_ref().ok()?.sanitized_sources.as_ref());
    let is_scripted_c =
        candidate.summary.language.is_none() && sources.is_some_and(|names| !names.is_empty());
    let is_required = is_c(candidate) || is_scripted_c;
    let Ok(program) = &mut candidate.program else { return Ok(()) };
    let cause = match other.map(|other| (&other.program, &other.summary)) {
        Some((Ok(built), summary)) if has_sanitizers(built) => {
            program.sanitized = Some(Arc::new(built.clone()));
            candidate.summary.build.extend(summary.build.iter().cloned());
            return Ok(());
        }
        _ if !is_required => return Ok(()),
        Some((Err(error), _)) => {
            format!("it builds, but not with the sanitizers; are their libraries installed?\n{error}")
        }
        _ => format!(
            "it cannot be sanitized, since its build does not call {} by that name",
            C_COMPILERS.join(", ")
        ),
    };
    Err(BuildError::Unsupported(cause))
}

impl Candidate {
    /// Notes that `--sanitize` did nothing for a program of unknown language, which may well be C or C++.
    pub(crate) fn note_if_unsanitized(&mut self, settings: &ToolSettings) {
        let is_wanted = settings.sanitize == Some(true) && settings.tests.is_none();
        let is_unsanitized = self.program.as_ref().is_ok_and(|program| program.sanitized.is_none());
        if is_wanted && is_unsanitized && self.summary.language.is_none() {
            let note = "it ran without sanitizers, since no C or C++ source was compiled for it";
            self.summary.note = joined_notes(self.summary.note.take(), Some(note.into()));
        }
    }
}

fn has_sanitizers(program: &Program) -> bool {
    let is_sanitized = |path: &Path| std::fs::read(path).is_ok_and(|bytes| bytes.contains_str("__asan_init"));
    let mut files =
        program.build_output.iter().flat_map(|output| walkdir::WalkDir::new(&output.folder)).flatten();
    files.any(|file| is_sanitized(file.path()))
}
