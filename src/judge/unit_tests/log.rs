//! Reads the log that the runner of a built-in framework writes.
//!
//! The log is a file, so that nothing a solution prints can get into it. Each record has four fields, each ending in a
//! NUL: its kind, the CPU time and the elapsed time of the current step in seconds, and a text.
//!
//! | Kind | Meaning | Text |
//! |---|---|---|
//! | `test` | A test begins | Its name |
//! | `set-up` | Work begins that several tests need, such as an import | What their names start with |
//! | An [`Outcome`] | The current step has ended | The framework's message, or for a pass any weight that the test declares |
//! | `unusable` | The framework cannot start | What to do about that |
//! | `finished` | No test is left to run | |
//!
//! The runner also prints a mark as each step begins, by which the output is shared out among the steps.

use std::time::Duration;

use bstr::ByteSlice;

const STEP_MARK: &[u8] = b"\0casejudge step\0";

/// How a framework says that a test or a set-up step has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Passed,
    /// An assertion failed.
    Failed,
    /// Any other exception was raised.
    Raised,
    /// It exceeded a time limit of the framework's own.
    TimedOut,
    /// It was given up as it ran, which the solution may have caused.
    Skipped,
    /// It is marked as one not to run.
    Disabled,
}

/// A test, or the work that is done for several.
#[derive(Debug)]
pub(super) struct Step<'a> {
    /// The test's name, or what the names of those tests start with.
    pub(super) name: String,
    pub(super) is_test: bool,
    /// It is `None` if the process ended first, and for a set-up step that went well.
    pub(super) ending: Option<Ending>,
    pub(super) printed: &'a [u8],
}

#[derive(Debug)]
pub(super) struct Ending {
    pub(super) outcome: Outcome,
    pub(super) message: String,
    pub(super) cpu: Duration,
    pub(super) wall: Duration,
}

/// What one process has logged.
#[derive(Debug, Default)]
pub(super) struct Log<'a> {
    pub(super) steps: Vec<Step<'a>>,
    pub(super) is_finished: bool,
    pub(super) why_unusable: Option<String>,
}

/// Reads the `records` of a process that has printed `output`. Whatever is no record is ignored.
pub(super) fn parse<'a>(records: &[u8], output: &'a [u8]) -> Log<'a> {
    let mut log = Log::default();
    let mut printed = output.split_str(STEP_MARK).skip(1);
    let mut fields: Vec<&[u8]> = records.split_str("\0").collect();
    fields.pop();
    for [kind, cpu, wall, text] in fields.as_chunks().0 {
        let text = text.to_str_lossy().into_owned();
        let outcome = match *kind {
            b"test" | b"set-up" => {
                let printed = printed.next().unwrap_or_default();
                log.steps.push(Step { name: text, is_test: *kind == b"test", ending: None, printed });
                continue;
            }
            b"passed" => Outcome::Passed,
            b"failed" => Outcome::Failed,
            b"raised" => Outcome::Raised,
            b"timed-out" => Outcome::TimedOut,
            b"skipped" => Outcome::Skipped,
            b"disabled" => Outcome::Disabled,
            _ => {
                log.is_finished |= *kind == b"finished";
                log.why_unusable = (*kind == b"unusable").then_some(text);
                continue;
            }
        };
        let time = |seconds: &[u8]| Duration::try_from_secs_f64(seconds.to_str().ok()?.parse().ok()?).ok();
        let [cpu, wall] = [cpu, wall].map(|seconds| time(seconds).unwrap_or_default());
        if let Some(step) = log.steps.last_mut() {
            step.ending.get_or_insert(Ending { outcome, message: text, cpu, wall });
        }
    }
    log
}
