//! All that casejudge prints. A closed pipe is no error, and no printed text can act as a CI command.

use std::io::{self, Write};
use std::sync::OnceLock;

use crate::checkers::visible::escape_block;
use crate::error::{Error, IoContext, Result};
use crate::report::render::github::Annotation;
use crate::report::render::terminal::{BAD, ODD};

static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

fn note(written: io::Result<()>) {
    if let Err(error) =
        written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    {
        let _ = FIRST_FAILURE.set(error);
    }
}

/// Fails if results could not be written, as on a full disk.
pub(super) fn finish() -> Result<()> {
    note(io::stdout().flush());
    FIRST_FAILURE
        .get()
        .map_or(Ok(()), |error| Err(io::Error::other(error.to_string())).cannot("write", "standard output"))
}

/// GitHub obeys a line that starts with `::`, and `##[` anywhere.
fn defused(text: &str) -> String {
    let defuse = |line: &str| {
        let is_command = line.contains("::")
            && anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::");
        if is_command { line.replacen("::", "\\x3a:", 1) } else { line.into() }
    };
    text.split_inclusive('\n').map(defuse).collect::<String>().replace("##[", "#\\x23[")
}

/// Results, which may hold colour codes. Text from users must already be escaped.
pub(super) fn print(text: &str) {
    let mut buffer = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    note(buffer.write_all(defused(text).as_bytes()));
    raw(&buffer.into_inner());
}

/// Bytes for another program to read.
pub(super) fn raw(bytes: &[u8]) {
    note(io::stdout().write_all(bytes));
}

pub(super) fn json(value: &impl serde::Serialize) {
    // These can stand only inside strings, where the escapes mean the same.
    let text = serde_json::to_string(value).unwrap_or_default().replace("##[", "#\\u0023[");
    let is_c1_control = |character: char| ('\u{7f}'..='\u{9f}').contains(&character);
    let escape = |character: char| {
        if is_c1_control(character) { format!("\\u{:04x}", u32::from(character)) } else { character.into() }
    };
    raw(if text.contains(is_c1_control) { text.chars().map(escape).collect() } else { text }.as_bytes());
    raw(b"\n");
}

/// A line on standard error. A failure to write it has nowhere to be reported.
pub(super) fn remark(text: &str) {
    let _ = writeln!(anstream::stderr(), "{}", defused(text));
}

pub(super) fn error(error: &Error) {
    remark(&format!("{BAD}error:{BAD:#} {}", escape_block(error.to_string().as_bytes(), 16 << 10)));
}

pub(super) fn warning(text: &str) {
    remark(&format!("{ODD}warning:{ODD:#} {}", escape_block(text.as_bytes(), 16 << 10)));
}

/// Under GitHub Actions, annotates files and appends the summary to the job's page.
/// Where standard output is JSON, the annotations go to standard error, which GitHub reads too.
pub(super) fn tell_github(stdout_is_json: bool, news: impl FnOnce() -> (Vec<Annotation>, String)) {
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return;
    }
    let (annotations, summary) = news();
    let workspace =
        std::env::var_os("GITHUB_WORKSPACE").map(|workspace| crate::files::resolve(workspace.as_ref()));
    let command = |mut annotation: Annotation| {
        // GitHub finds a file by its path in the repository.
        let file = annotation.file.as_ref().and_then(|file| std::path::absolute(file).ok());
        let in_repository = file
            .zip(workspace.as_ref())
            .and_then(|(file, root)| Some(crate::files::name_text(file.strip_prefix(root).ok()?)));
        annotation.file = in_repository.or(annotation.file);
        annotation.command().replace("##[", "#\\x23[") + "\n"
    };
    let commands: String = annotations.into_iter().map(command).collect();
    if stdout_is_json {
        _ = io::stderr().write_all(commands.as_bytes())
    } else {
        raw(commands.as_bytes())
    }
    if let Some(page) = std::env::var_os("GITHUB_STEP_SUMMARY") {
        let append = std::fs::File::options()
            .append(true)
            .create(true)
            .open(&page)
            .and_then(|mut file| file.write_all(summary.as_bytes()));
        append.cannot("append to", page).unwrap_or_else(|error| warning(&error.to_string()));
    }
}
