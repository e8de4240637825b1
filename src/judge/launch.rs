//! Runs a program on a case that is not interactive: fills its working folder, starts it, and collects what it wrote.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::case::OpenCase;
use super::run_result::{ObservedReads, Output, ProgramRun, RunFacts};
use super::shell_line::{ShellLine, make_executable};
use super::time_policy::RunLimits;
use super::{private_tmp, text};
use crate::checkers::Source;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::exec::{self, Captured, Invocation, Lease, LeaseOptions, Program, Tmp};
use crate::files::{self, Content};
use crate::model::{CaseSpec, INPUT_PLACEHOLDER, InputKind, OutputChannel};

/// Runs `program` with the input, arguments, files and shell line that `case` gives it.
pub(super) fn run<'a>(
    context: &Context,
    case: &OpenCase,
    program: &'a Program,
    limits: RunLimits,
    options: LeaseOptions,
) -> Result<ProgramRun<'a>> {
    let run = |tmp| Ok((run_once(context, case, program, limits, options, tmp)?, ()));
    Ok(private_tmp::provide_if_needed(context, case, run)?.0)
}

fn run_once<'a>(
    context: &Context,
    case: &OpenCase,
    program: &'a Program,
    limits: RunLimits,
    options: LeaseOptions,
    tmp: Tmp,
) -> Result<ProgramRun<'a>> {
    let io = &case.spec.io;
    let clean_input = case.clean_input();
    let mut input = clean_input.as_ref().unwrap_or(&case.input).source();
    let mut lease = lease_with_case_files(context, case, program, options, tmp)?;
    if let Some(name) = &io.input_file {
        exec::write_working_file(lease.working_folder(), name, input)?;
    }

    let mut command = Cow::Borrowed(program);
    let mut arguments = os_strings(&io.arguments);
    let input_copy = input_copy_path(case.spec, case.input_path, program);
    if let Some(path) = &input_copy {
        exec::write_working_file(lease.working_folder(), path, input)?;
        input = Source::Bytes(b"");
        command = Cow::Owned(program.with_input_path(path));
        arguments = io.arguments.iter().map(|word| word.replace(INPUT_PLACEHOLDER, path).into()).collect();
    }

    let mut shell_line = None;
    if let Some(script) = case.script() {
        let folder = lease.working_folder();
        let prepared = ShellLine::prepare(script, &case.input, folder, &command, &limits.enforced);
        let line = shell_line.insert(prepared.cannot("prepare", folder)?);
        command = Cow::Owned(command.shell_for(line.text(&input_copy.unwrap_or_default())));
    }

    let expected_outputs = case.other_expected_outputs();
    let keeps_stderr =
        expected_outputs.iter().any(|expected| expected.channel == OutputChannel::StandardError);
    let invocation = Invocation { program: &command, arguments, limits: limits.enforced };
    let Captured { mut process, stdout, stderr, written } =
        lease.capture(&invocation, input, keeps_stderr)?;
    if let Some(line) = shell_line {
        line.reveal_crash(&mut process)?;
    }

    let output = match &io.output_file {
        Some(name) => {
            exec::open_working_file(lease.working_folder(), name)?.map_or_else(Output::empty, Output::Content)
        }
        None => Output::Content(stdout),
    };
    let mut other_outputs = Vec::new();
    for expected in expected_outputs {
        other_outputs.push(match &expected.channel {
            OutputChannel::StandardError => Some(stderr.try_clone().cannot("read", "standard error")?),
            OutputChannel::File(path) => exec::open_working_file(lease.working_folder(), path)?,
        });
    }
    let mut reads = ObservedReads::default();
    reads.take_from(program, &mut process);
    let facts = RunFacts::new(process, written);
    Ok(ProgramRun { other_outputs, reads, ..ProgramRun::new(program, limits.judged, facts, output) })
}

/// Borrows a supervisor for `program`, and copies the case's own files into its working folder.
pub(super) fn lease_with_case_files<'a>(
    context: &'a Context,
    case: &OpenCase,
    program: &Program,
    options: LeaseOptions,
    tmp: Tmp,
) -> Result<Lease<'a>> {
    let mut lease = context.sandbox.pool.lease_with_tmp(program, options, tmp)?;
    if let Some(folder) = &case.spec.io.files {
        copy_tree(case.spec, folder, lease.working_folder())?;
    }
    if let Some(extras) = &case.spec.extras {
        for file in &extras.provided_files {
            copy_file(case.spec, &file.source, lease.working_folder(), &file.destination)?;
        }
        for folder in &extras.folders {
            fs::create_dir_all(lease.working_folder().join(folder)).cannot("make", folder)?;
        }
    }
    Ok(lease)
}

fn copy_tree(spec: &CaseSpec, tree: &Path, working_folder: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(tree).follow_links(true).min_depth(1) {
        let entry = entry.cannot("read", tree)?;
        let Ok(name) = entry.path().strip_prefix(tree) else { continue };
        if entry.file_type().is_dir() {
            fs::create_dir_all(working_folder.join(name)).cannot("copy", entry.path())?;
        } else {
            copy_file(spec, entry.path(), working_folder, name)?;
        }
    }
    Ok(())
}

fn copy_file(spec: &CaseSpec, original: &Path, working_folder: &Path, name: &Path) -> Result<()> {
    let saved = Content::open(original)?;
    let content = text::decode_given_file(spec, &saved).cannot("read", original)?.unwrap_or(saved);
    let copy = exec::write_working_file(working_folder, name, content.source())?;
    if files::is_executable(original) {
        make_executable(&copy).cannot("copy", original)?;
    }
    Ok(())
}

/// The path within the working folder that `{input}` stands for, or `None` if the input goes to standard input.
pub(crate) fn input_copy_path(spec: &CaseSpec, input: &Path, program: &Program) -> Option<String> {
    let extras = spec.extras.as_deref();
    let script = extras.and_then(|extras| extras.script.as_ref());
    let is_wanted = program.takes_input_path()
        || spec.io.arguments.iter().any(|word| word.contains(INPUT_PLACEHOLDER))
        || script.is_some_and(|script| script.line.contains(INPUT_PLACEHOLDER));
    if !is_wanted {
        return None;
    }
    let path = match extras.map(|extras| &extras.input) {
        Some(InputKind::FromLayout(path)) => path.as_os_str(),
        _ => input.file_name().unwrap_or_default(),
    };
    Some(shell_safe(&files::name_text(path)))
}

/// Respells a path so that a shell takes it as one word, and no program takes it for a flag.
fn shell_safe(path: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "/._-+".contains(character);
    let plain: String =
        path.chars().map(|character| if is_plain(character) { character } else { '_' }).collect();
    if plain.starts_with(['-', '+']) { format!("./{plain}") } else { plain }
}

/// Converts arguments to the type that an [`Invocation`] takes.
pub(crate) fn os_strings(words: &[String]) -> Vec<OsString> {
    words.iter().map(OsString::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_of_a_copy_is_one_plain_word() {
        assert_eq!(shell_safe("t/größe-1.in"), "t/größe-1.in");
        assert_eq!(shell_safe("a b$(c)';.in"), "a_b__c___.in");
        assert_eq!(shell_safe("-r.in"), "./-r.in");
    }
}
