//! Standard output and standard error. Every command prints through this module.
//!
//! Results go to standard output, and everything else to standard error. A closed pipe is not an error. Much
//! of the text comes from the programs under test, so anything that GitHub Actions would obey as a workflow
//! command is escaped.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use crate::checkers::visible::escape_block;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::report::render::github::Annotation;
use crate::report::render::terminal::{BAD, ODD};

/// Errors and warnings are cut off after this many bytes.
const MAX_MESSAGE_BYTES: usize = 16 << 10;

/// The first error from writing to standard output. Printing never fails; [`finish`] reports this instead.
static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

fn remember_failure(written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        let _ = FIRST_FAILURE.set(error);
    }
}

/// Flushes standard output, and fails if any of it could not be written, as on a full disk.
pub(super) fn finish() -> Result<()> {
    remember_failure(io::stdout().flush());
    match FIRST_FAILURE.get() {
        Some(error) => Err(io::Error::other(error.to_string())).cannot("write", "standard output"),
        None => Ok(()),
    }
}

/// Prints results to standard output, dropping colour codes unless colour is wanted there. Text from users
/// must already be escaped.
pub(super) fn print(text: &str) {
    let mut buffer = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    remember_failure(buffer.write_all(without_ci_commands(text).as_bytes()));
    raw(&buffer.into_inner());
}

/// Writes bytes to standard output unchanged, for another program to read.
pub(super) fn raw(bytes: &[u8]) {
    remember_failure(io::stdout().write_all(bytes));
}

/// Prints `value` as one line of JSON.
pub(super) fn json(value: &impl serde::Serialize) {
    let text = serde_json::to_string(value).unwrap_or_default();
    raw(json_without_ci_commands(&text).as_bytes());
    raw(b"\n");
}

/// Prints a line to standard error. A failure to write it is ignored, since there is nowhere to report it.
pub(super) fn status(text: &str) {
    let _ = writeln!(anstream::stderr(), "{}", without_ci_commands(text));
}

pub(super) fn error(error: &Error) {
    status(&format!("{BAD}error:{BAD:#} {}", escape_block(error.to_string().as_bytes(), MAX_MESSAGE_BYTES)));
}

pub(super) fn warning(text: &str) {
    status(&format!("{ODD}warning:{ODD:#} {}", escape_block(text.as_bytes(), MAX_MESSAGE_BYTES)));
}

/// Under GitHub Actions, annotates files and appends a Markdown summary to the job's page. Elsewhere it does
/// nothing, and `render` is not called.
///
/// If standard output is JSON, the annotations go to standard error, which GitHub also reads.
pub(super) fn report_to_github(stdout_is_json: bool, render: impl FnOnce() -> (Vec<Annotation>, String)) {
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return;
    }
    let (annotations, summary) = render();
    let workspace = std::env::var_os("GITHUB_WORKSPACE").map(|workspace| files::resolve(workspace.as_ref()));
    let commands = workflow_commands(annotations, workspace.as_deref());
    if stdout_is_json {
        let _ = io::stderr().write_all(commands.as_bytes());
    } else {
        raw(commands.as_bytes());
    }
    if let Some(page) = std::env::var_os("GITHUB_STEP_SUMMARY")
        && let Err(error) = append(page.as_ref(), &summary).cannot("append to", &page)
    {
        warning(&error.to_string());
    }
}

fn workflow_commands(annotations: Vec<Annotation>, workspace: Option<&Path>) -> String {
    let mut commands = String::new();
    for mut annotation in annotations {
        // GitHub finds a file by its path in the repository.
        if let (Some(file), Some(workspace)) = (&annotation.file, workspace)
            && let Ok(absolute) = std::path::absolute(file)
            && let Ok(in_repository) = absolute.strip_prefix(workspace)
        {
            annotation.file = Some(files::name_text(in_repository));
        }
        commands.push_str(&without_bracket_commands(&annotation.command()));
        commands.push('\n');
    }
    commands
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?.write_all(text.as_bytes())
}

/// Escapes what GitHub Actions would take as a command: `::` at the start of a line, and `##[` anywhere.
fn without_ci_commands(text: &str) -> String {
    let lines: String = text.split_inclusive('\n').map(without_colon_command).collect();
    without_bracket_commands(&lines)
}

fn without_colon_command(line: &str) -> Cow<'_, str> {
    let is_command =
        line.contains("::") && anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::");
    if is_command { line.replacen("::", "\\x3a:", 1).into() } else { line.into() }
}

fn without_bracket_commands(text: &str) -> String {
    text.replace("##[", "#\\x23[")
}

/// Escapes `##[` and the C1 control characters. In JSON they can occur only inside strings, so the escapes do
/// not change its meaning.
fn json_without_ci_commands(json: &str) -> String {
    let is_c1_control = |character: char| ('\u{7f}'..='\u{9f}').contains(&character);
    let json = json.replace("##[", "#\\u0023[");
    if !json.contains(is_c1_control) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_c1_control(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_act_as_a_workflow_command() {
        assert_eq!(without_ci_commands("std::cout\n  ::error::x\n"), "std::cout\n  \\x3a:error::x\n");
        assert_eq!(without_ci_commands("\x1b[1m::stop"), "\x1b[1m\\x3a:stop");
        assert_eq!(without_ci_commands("a ##[group]"), "a #\\x23[group]");
    }

    #[test]
    fn escaped_json_means_the_same() {
        let value = "##[\u{9b}é";
        let json = json_without_ci_commands(&serde_json::to_string(value).unwrap());
        assert_eq!(json, "\"#\\u0023[\\u009bé\"");
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), value);
    }
}
