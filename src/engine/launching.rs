//! Furnishes a solution's working folder for a case, and starts the solution there as the case says.

mod shell_run;

use std::borrow::Cow;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{Judge, OpenCase, open_case, os_strings};
use crate::checkers::Source;
use crate::error::{IoContext, Result};
use crate::exec::{self, Captured, Invocation, Lease, LeaseOptions, Program};
use crate::files::{self, Content};
use crate::model::{CaseSpec, Channel, INPUT_WORD, InputKind, Limits};
use shell_run::ShellRun;

/// For each of a case's demands, what the solution wrote. `None` for a file that it did not.
pub(super) type Leavings = Vec<Option<Content>>;

impl Judge<'_> {
    pub(super) fn execute(
        &self,
        case: &OpenCase,
        program: &Program,
        limits: Limits,
        terms: LeaseOptions,
    ) -> Result<(Captured, Leavings)> {
        let io = &case.spec.io;
        let clean = case.clean_input();
        let mut input = clean.as_ref().unwrap_or(&case.input).source();
        let mut runner = self.lease_with_files(case, program, terms)?;
        if let Some(name) = &io.input_file {
            exec::put_in(runner.working_folder(), name, input)?;
        }
        let mut program = Cow::Borrowed(program);
        let mut arguments = os_strings(&io.arguments);
        let input_path = path_of_copy(case.spec, case.input_path, &program);
        if let Some(path) = &input_path {
            exec::put_in(runner.working_folder(), path, input)?;
            input = Source::Bytes(b"");
            program = Cow::Owned(program.with_input_path(path));
            arguments = io.arguments.iter().map(|word| word.replace(INPUT_WORD, path).into()).collect();
        }
        let mut shell_run = None;
        if let Some(script) = case.script() {
            let folder = runner.working_folder();
            let prepared = ShellRun::prepare(script, &case.input, folder, &program, &limits);
            let prepared = shell_run.insert(prepared.cannot("prepare", folder)?);
            program = Cow::Owned(program.shell_for(prepared.text(&input_path.unwrap_or_default())));
        }

        let expected_outputs = case.expected_outputs();
        let keeps_stderr =
            expected_outputs.iter().any(|expected_output| expected_output.channel == Channel::StandardError);
        let mut run =
            runner.capture(&Invocation { program: &program, arguments, limits }, input, keeps_stderr)?;
        if let Some(shell_run) = shell_run {
            shell_run.reveal_crash(&mut run.finished)?;
        }
        if let Some(name) = &io.output_file {
            run.stdout = exec::left_in(runner.working_folder(), name)?.unwrap_or(Content::Small(Vec::new()));
        }
        let mut leavings = Leavings::new();
        for expected_output in expected_outputs {
            leavings.push(match &expected_output.channel {
                Channel::StandardError => Some(run.stderr.try_clone().cannot("read", "standard error")?),
                Channel::File(place) => exec::left_in(runner.working_folder(), place)?,
            });
        }
        Ok((run, leavings))
    }

    /// A supervisor whose working folder holds the case's own files.
    pub(crate) fn lease_with_files(
        &self,
        case: &OpenCase,
        program: &Program,
        terms: LeaseOptions,
    ) -> Result<Lease<'_>> {
        let mut runner = self.sandbox.pool.lease_on(program, terms)?;
        if let Some(folder) = &case.spec.io.files {
            copy_tree(case.spec, folder, runner.working_folder())?;
        }
        let Some(extras) = &case.spec.extras else { return Ok(runner) };
        for file in &extras.given {
            copy_file(case.spec, &file.original, runner.working_folder(), &file.place)?;
        }
        for folder in &extras.folders {
            fs::create_dir_all(runner.working_folder().join(folder)).cannot("make", folder)?;
        }
        Ok(runner)
    }
}

fn copy_tree(spec: &CaseSpec, tree: &Path, working_folder: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(tree).follow_links(true).min_depth(1) {
        let entry = entry.cannot("read", tree)?;
        let Ok(place) = entry.path().strip_prefix(tree) else { continue };
        if entry.file_type().is_dir() {
            fs::create_dir_all(working_folder.join(place)).cannot("copy", entry.path())?;
        } else {
            copy_file(spec, entry.path(), working_folder, place)?;
        }
    }
    Ok(())
}

fn copy_file(spec: &CaseSpec, original: &Path, working_folder: &Path, place: &Path) -> Result<()> {
    let saved = Content::open(original)?;
    let content = open_case::as_plain_text(spec, &saved).cannot("read", original)?.unwrap_or(saved);
    let copy = exec::put_in(working_folder, place, content.source())?;
    if files::may_run(original) {
        make_runnable(&copy).cannot("copy", original)?;
    }
    Ok(())
}

fn make_runnable(path: &Path) -> std::io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

/// Where the input is copied to within the working folder. `None` if it goes to standard input.
pub(super) fn path_of_copy(spec: &CaseSpec, input: &Path, program: &Program) -> Option<String> {
    let extras = spec.extras.as_deref();
    let script = extras.and_then(|extras| extras.script.as_ref());
    let is_wanted = program.takes_input_path()
        || spec.io.arguments.iter().any(|word| word.contains(INPUT_WORD))
        || script.is_some_and(|script| script.line.contains(INPUT_WORD));
    if !is_wanted {
        return None;
    }
    let path = match extras.map(|extras| &extras.input) {
        Some(InputKind::LaidOut(place)) => place.as_os_str(),
        _ => input.file_name().unwrap_or_default(),
    };
    Some(harmless(&files::name_text(path)))
}

/// A command may hand the path to a shell, to which it must be one word, and to a program, to which it is no flag.
fn harmless(path: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "/._-+".contains(character);
    let plain: String =
        path.chars().map(|character| if is_plain(character) { character } else { '_' }).collect();
    if plain.starts_with(['-', '+']) { format!("./{plain}") } else { plain }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_of_a_copy_is_one_plain_word() {
        assert_eq!(harmless("t/größe-1.in"), "t/größe-1.in");
        assert_eq!(harmless("a b$(c)';.in"), "a_b__c___.in");
        assert_eq!(harmless("-r.in"), "./-r.in");
    }
}
