//! Describes how a program ended and which limit it exceeded. These are facts, from which the judge derives a
//! verdict.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::Limits;
use crate::units::{Bytes, show_time};

/// The most processes that a program may have at once.
pub(super) const MAX_PROCESSES: usize = 256;
/// The most files and folders that a program may create.
pub(super) const MAX_FILES: u64 = 10_000;

/// The exit status of a program's first process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Exit {
    Code(i32),
    Signal(i32),
}

/// A limit that a program exceeded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ExceededLimit {
    /// The CPU time of all its processes together.
    Cpu,
    /// The elapsed time, without the delays that the program did not cause.
    Wall,
    /// The resident memory of all its processes together.
    Memory,
    /// The output limit, on standard output.
    Stdout,
    /// The output limit, on standard error.
    Stderr,
    /// The output limit on the files that it wrote, or [`MAX_FILES`].
    Files,
    /// [`MAX_PROCESSES`].
    Processes,
    /// The machine was so busy that the program could not be timed. This is not the program's error.
    Starved,
}

/// How a program ended, and what it used. The figures cover all of its processes. If it was timed step by
/// step, the times are those of its last step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Termination {
    pub(crate) exit: Exit,
    pub(crate) exceeded: Option<ExceededLimit>,
    pub(crate) cpu: Duration,
    pub(crate) wall: Duration,
    /// The peak resident memory.
    pub(crate) peak: Bytes,
    /// Whether the supervisor killed it, in which case `exit` says nothing about the program.
    pub(crate) stopped: bool,
}

impl Termination {
    /// Whether it died of `SIGABRT` within its limits, as after a failed `assert`.
    pub(crate) fn has_aborted(&self) -> bool {
        self.exceeded.is_none() && self.exit == Exit::Signal(libc::SIGABRT)
    }

    /// The exit code, if it exited normally and within its limits.
    pub(crate) fn code(&self) -> Option<i32> {
        match (self.exceeded, self.exit) {
            (None, Exit::Code(code)) => Some(code),
            _ => None,
        }
    }

    /// Says how it ended, in words that follow "the program".
    pub(crate) fn describe(&self, limits: &Limits) -> String {
        let Some(exceeded) = self.exceeded else { return self.exit.to_string() };
        match exceeded {
            ExceededLimit::Cpu => format!("exceeded the CPU time limit of {}", show_time(limits.cpu)),
            ExceededLimit::Wall => {
                format!("exceeded the wall time limit of {} while idle or blocked", show_time(limits.wall))
            }
            ExceededLimit::Memory => format!("exceeded the memory limit of {}", limits.memory),
            ExceededLimit::Stdout => format!("wrote over {} to standard output", limits.output),
            ExceededLimit::Stderr => format!("wrote over {} to standard error", limits.output),
            ExceededLimit::Files => {
                format!("wrote over {} to files, or made over {MAX_FILES} of them", limits.output)
            }
            ExceededLimit::Processes => format!("had over {MAX_PROCESSES} processes at once"),
            ExceededLimit::Starved => "could not be timed: the machine is too busy to give it a core".into(),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(formatter, "exited with code {code}"),
            Self::Signal(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => write!(formatter, "was killed by {name}"),
                None => write!(formatter, "was killed by signal {signal}"),
            },
        }
    }
}
