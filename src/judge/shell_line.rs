//! Runs a solution through the shell line of a `[layout]`, and learns how the solution itself ended.
//!
//! A shell reports only the status of its last command, so `./solution | sort` would hide a crash. `./PROGRAM` is
//! therefore a small wrapper script, which starts the solution and logs each status other than 0.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::verdict::{self, SHELL_SIGNAL_CODES};
use crate::error::{IoContext, Result};
use crate::exec::{self, Exit, ProcessResult, Program};
use crate::files::{self, Content};
use crate::model::{INPUT_PLACEHOLDER, Limits, NAME_PLACEHOLDER, Script};

/// The name of the log. It is next to the working folder, where a test that lists its files does not see it.
const STATUS_LOG: &str = ".casejudge-exit-statuses";
/// How much is read of the log, and of an input that may hold shell commands.
const BYTES_READ: usize = 64 << 10;
/// Unlike `sh`, bash can choose the name that a program sees, and can detect that a pipe has lost its reader.
const BASH: &str = "/bin/bash";
/// These tools examine the executable itself, so they must not be handed the wrapper.
const INSPECTING_TOOLS: [&str; 7] = ["valgrind", "gdb", "lldb", "nm", "objdump", "readelf", "ldd"];
/// With any of these, a line decides for itself what an exit code means.
const STATUS_OPERATORS: [&str; 3] = ["$?", "||", "! "];
const STATUS_WORDS: [&str; 6] = ["if", "while", "until", "true", "exit", "PIPESTATUS"];

/// The wrapper passes on the signals that a test sends to `./PROGRAM`, and a death by one of those is no crash.
/// Nor is SIGPIPE, or an error after the reader of the output has left, as `head` does. The wrapper's own standard
/// error is discarded, since a shell comments there on the deaths of its children.
const WRAPPER: &str = r#"exec 8<&0 9>&2 2>/dev/null
(trap - INT QUIT; start "$@" <&8 2>&9 8<&- 9>&-) &
child=$!
for signal in HUP INT QUIT USR1 USR2 ALRM TERM; do
  trap "was_signalled=1 is_waiting=1; kill -$signal $child" $signal
done
was_signalled= is_waiting=1
while [ "$is_waiting" ]; do
  is_waiting=
  wait $child
  status=$?
done
case $status,$was_signalled in
  0,* | 141,* | 129,1 | 130,1 | 131,1 | 138,1 | 140,1 | 142,1 | 143,1) exit $status ;;
  129,* | 1[345]?,*) ;;
  *) [ -p /dev/stdout ] && read -t 0 unused <&1 && exit $status ;;
esac
echo $status >> "$log"
exit $status
"#;

/// One run of a layout's shell line.
pub(super) struct ShellLine<'a> {
    script: &'a Script,
    /// The folder that holds the working folder and the log.
    scratch: PathBuf,
}

impl<'a> ShellLine<'a> {
    /// Makes `./PROGRAM` in the working `folder` start the solution.
    pub(super) fn prepare(
        script: &'a Script,
        input: &Content,
        folder: &Path,
        program: &Program,
        limits: &Limits,
    ) -> io::Result<Self> {
        let run = Self { script, scratch: files::folder_of(folder).into() };
        let path = folder.join(&*script.program);
        let words = command_line(program, limits, folder, &path)?;
        let _ = fs::remove_file(&path);
        // Such a program sees the name that the line calls it by, as a usage message shows.
        let is_own_binary = program.own_name().is_some()
            || matches!(&words[..], [binary] if program.build_output.is_some() || Path::new(binary).ends_with(&*script.program));
        let is_inspected = |text: &[u8]| has_any_word(text, &INSPECTING_TOOLS);
        if words.len() == 1
            && (is_inspected(script.line.as_bytes())
                || (!run.starts_solution_itself() && is_inspected(&input.head(BYTES_READ)?)))
        {
            symlink(&words[0], path)?;
            return Ok(run);
        }
        let has_bash = Path::new(BASH).exists();
        let shell = if has_bash { BASH } else { "/bin/sh" };
        let naming = if has_bash && is_own_binary { "-a \"$0\" " } else { "" };
        let command = shell_words::join(words.iter().map(|word| word.to_string_lossy()));
        let log = run.scratch.join(STATUS_LOG);
        let log = shell_words::quote(&log.to_string_lossy()).into_owned();
        fs::write(
            &path,
            format!("#!{shell}\nlog={log}\nstart() {{ exec {naming}{command} \"$@\"; }}\n{WRAPPER}"),
        )?;
        make_executable(&path)?;
        Ok(run)
    }

    /// The text for the shell. The case's name reaches the line as a variable, so that it stays text however the
    /// line quotes it.
    pub(super) fn text(&self, input_path: &str) -> String {
        let line = self
            .script
            .line
            .replace(NAME_PLACEHOLDER, "\"$casejudge_name\"")
            .replace(INPUT_PLACEHOLDER, input_path);
        format!("casejudge_name={}; {line}", shell_words::quote(&self.script.name))
    }

    /// Replaces the shell's exit with the solution's, if the solution failed and the shell's status hides that.
    pub(super) fn reveal_crash(&self, process: &mut ProcessResult) -> Result<()> {
        let Some(shell_code) = process.termination.code() else { return Ok(()) };
        let Some(log) = exec::open_working_file(&self.scratch, STATUS_LOG)? else { return Ok(()) };
        let log = log.head(BYTES_READ).cannot("read", STATUS_LOG)?;
        let codes = log.lines().filter_map(|line| line.to_str().ok()?.parse::<i32>().ok());
        let hidden: Vec<i32> = codes.filter(|code| *code != shell_code).collect();
        if let Some(code) = hidden.iter().find(|code| SHELL_SIGNAL_CODES.contains(code)) {
            process.termination.exit = Exit::Signal(code - 128);
        } else if let Some(code) = hidden.first()
            && shell_code == 0
            && (self.overlooks_exit_codes() || verdict::reports_a_crash(&process.stderr))
        {
            process.termination.exit = Exit::Code(*code);
        }
        Ok(())
    }

    /// Whether the line names the solution. Otherwise the commands that start it are in the case's input.
    fn starts_solution_itself(&self) -> bool {
        self.script.line.contains(&format!("/{}", self.script.program))
    }

    /// Whether the line starts the solution and never asks how it ended.
    fn overlooks_exit_codes(&self) -> bool {
        let line = &self.script.line;
        let asks = STATUS_OPERATORS.iter().any(|operator| line.contains(operator))
            || has_any_word(line.as_bytes(), &STATUS_WORDS);
        // The status of a pipeline is that of its last command, so nothing after the pipe asks about the solution.
        let is_piped = |rest: &str| {
            let rest = rest.replace("||", ";").replace("&&", ";");
            rest.chars().find(|character| ";\n|".contains(*character)) == Some('|')
        };
        let sees_into_pipes = has_any_word(line.as_bytes(), &["PIPESTATUS", "pipefail"]);
        let is_always_piped = line.split(&format!("/{}", self.script.program)).skip(1).all(is_piped);
        self.starts_solution_itself() && (!asks || (is_always_piped && !sees_into_pipes))
    }
}

/// The solution's command line, valid from any folder. If one of its files is at `path`, that is renamed.
fn command_line(program: &Program, limits: &Limits, folder: &Path, path: &Path) -> io::Result<Vec<OsString>> {
    let mut words = program.command_line(limits);
    if program.build_output.is_some() {
        for word in words.iter_mut().filter(|word| folder.join(word).is_file()) {
            *word = folder.join(&word).into();
        }
    }
    if let Some(word) = words.iter_mut().find(|word| files::normalize_lexically(word.as_ref()) == path) {
        // It stays in the same folder, so that a script still finds the files beside it.
        let moved = folder.join(format!(".{}", files::name_of(path)));
        fs::rename(path, &moved)?;
        make_executable(&moved)?;
        *word = moved.into();
    }
    Ok(words)
}

pub(super) fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

fn has_any_word(text: &[u8], words: &[&str]) -> bool {
    text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-.".contains(byte))
        .any(|word| words.iter().any(|known| word == known.as_bytes()))
}
