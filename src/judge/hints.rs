//! Explains a failure, and points out what besides the solution may have caused it.

use std::path::Path;
use std::{fs, io};

use super::case::OpenCase;
use super::given;
use crate::checkers::encoding::{self, Encoding};
use crate::checkers::visible::escape;
use crate::exec::{Exit, ProcessResult, Program, Sandbox};
use crate::model::{CaseResult, Verdict};
use crate::problems;

const OTHER_ARCHITECTURE: &str =
    "isolation refused a program for another architecture, such as a 32-bit one; pass --isolation off";
const ISOLATION_ADVICE: &str =
    "a solution has its working folder, which is also $TMPDIR, and --isolation off gives it more";
const NO_BROKER: &str = "on this system isolation refuses chmod, tmpfile(), shared memory and sockets, and files \
    outside the solution's own; if it needs those, pass --isolation off or --allow-read PATH";
const UNREADABLE_FILE: &str = "if isolation refused it a file that it needs, pass --allow-read PATH";
const MISSING_FILE: &str = "its working folder holds its own files only; give its whole \
    folder as the solution, or pass --allow-read PATH";

/// The hint for a case whose output was to become its answer, but whose solution exited with an error.
pub(crate) const EXPECTED_EXIT_HINT: &str =
    "a case that should end with an exit code other than 0 has that in NAME.rc";

/// Adds the start of the input and any hints about it to a failure, or turns that into `JE` if the case is to blame.
///
/// `program` is the solution, if that is a program.
pub(super) fn explain_failure(
    sandbox: &Sandbox,
    case: &OpenCase,
    program: Option<&Program>,
    result: &mut CaseResult,
) -> io::Result<()> {
    if let Some(program) = program {
        check_for_blocked_path(sandbox, case, program, result)?;
    }
    show_input(case, program.is_some(), result)
}

/// A hint for a failure that isolation may have caused.
pub(super) fn about_isolation(process: &ProcessResult, verdict: Verdict) -> Option<String> {
    let ProcessResult { termination, stderr, circumstances, .. } = process;
    let has_crashed = verdict == Verdict::RuntimeError;
    let was_denied = stderr.contains("denied");
    if termination.exit == Exit::Signal(libc::SIGSYS) {
        return Some(OTHER_ARCHITECTURE.into());
    }
    if let Some(refused) = &circumstances.refused {
        return Some(format!("isolation refused {refused}; {ISOLATION_ADVICE}"));
    }
    if circumstances.is_missing_broker && (has_crashed || was_denied || stderr.contains("not permitted")) {
        return Some(NO_BROKER.into());
    }
    if circumstances.is_confined && was_denied {
        return Some(UNREADABLE_FILE.into());
    }
    (has_crashed && stderr.contains("No such file or directory")).then(|| MISSING_FILE.into())
}

/// Turns a failure into `JE` if the case sends the solution to a path that isolation keeps from it.
///
/// The path must be absolute, must exist, and must not be private, since `--allow-read` cannot open private files. It
/// may be an argument, a word of the `run` line, or a file in the first lines of the input. A path in an input may be
/// mere text, so it counts only if it has a line to itself or the solution complains of it.
fn check_for_blocked_path(
    sandbox: &Sandbox,
    case: &OpenCase,
    program: &Program,
    result: &mut CaseResult,
) -> io::Result<()> {
    if !matches!(result.verdict, Verdict::WrongAnswer | Verdict::RuntimeError) || !sandbox.protections().files
    {
        return Ok(());
    }
    let is_refused = |word: &&str| {
        // A lone slash is far likelier a division.
        if !word.starts_with('/') || word.trim_matches('/').is_empty() {
            return false;
        }
        let Ok(path) = fs::canonicalize(word) else { return false };
        // These paths mean something different to each process.
        let is_special = word.starts_with("/dev/") || word.starts_with("/proc/");
        !is_special && !sandbox.is_private(&path) && !program.may_read(&path, path.is_dir())
    };
    let stderr = result.evidence.as_ref().map_or("", |evidence| &evidence.stderr);
    let start = case.input.head(encoding::SAMPLE_BYTES)?;
    let start = String::from_utf8_lossy(&start);
    let complained_of = start.split_whitespace().filter(|word| stderr.contains(word));
    let in_input = start.lines().map(str::trim).chain(complained_of).filter(is_refused);
    let arguments = case.spec.io.arguments.iter().flat_map(|word| word.split('='));
    let line = case.script().map_or("", |script| &script.line);
    let in_command =
        arguments.chain(line.split([' ', '\t', '\n', '=', '<', ';', '"', '\''])).filter(is_refused);
    if let Some(path) = in_command.chain(in_input.filter(|word| Path::new(word).is_file())).next() {
        let cause = format!(
            "the case names {path}, which isolation keeps from the solution; pass --allow-read {path}"
        );
        *result = CaseResult::new(Verdict::JudgeError, escape(&cause));
    }
    Ok(())
}

/// Shows the start of the input, and says what is odd about it.
///
/// In a class, a failure on an input that may be UTF-16 without a byte order mark becomes `JE`. Such an input
/// cannot be told from binary data, so it is not decoded, and nobody can say that the student is to blame.
fn show_input(case: &OpenCase, is_program: bool, result: &mut CaseResult) -> io::Result<()> {
    // A built-in problem's input is given in its clean form.
    if !given::describe(case, result)? || case.instance.is_some() {
        return Ok(());
    }
    let start = case.input.head(encoding::SAMPLE_BYTES)?;
    if case.spec.io.decodes_text && encoding::has_nuls_like_utf16(&start) {
        let cause = format!("{}: the input {}", case.input_path.display(), encoding::UNMARKED_UTF16);
        *result = CaseResult::new(Verdict::JudgeError, cause);
        return Ok(());
    }
    if is_program && let Some(hint) = about_encoding(&start) {
        result.add_hint(&hint);
    }
    let checking = &case.spec.checking;
    if !checking.never_guess
        && checking.checker.is_none()
        && let Ok(problem) = problems::by_shape(&start)
        && problem.read(&start).is_ok()
    {
        result.add_hint(&format!("the input looks like {0}; if it is, pass --problem {0}", problem.name()));
    }
    Ok(())
}

fn about_encoding(start: &[u8]) -> Option<String> {
    if encoding::has_nuls_like_utf16(start) {
        return Some(format!("the input {}", encoding::UNMARKED_UTF16));
    }
    let saved_as = match Encoding::detect(start) {
        Encoding::Utf8Bom => "starts with a byte order mark (BOM)",
        Encoding::Utf16 { .. } => "is saved as UTF-16",
        Encoding::Plain if start.contains(&b'\r') => "has CRLF line ends",
        Encoding::Plain => return None,
    };
    Some(format!(
        "the input {saved_as}, which the solution may not expect; `casejudge validate --fix` fixes its encoding"
    ))
}
