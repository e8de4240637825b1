//! How a program ended, and which limit it passed.

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::platform;
use crate::model::Limits;
use crate::units::{Bytes, show_time};

pub(super) const MAX_PROCESSES: usize = 256;
pub(super) const MAX_FILES: u64 = 10_000;

impl Limits {
    /// The memory limit, as far as the machine can meet it. The kernel refuses to reserve more.
    pub(super) fn usable_memory(&self) -> Bytes {
        static MACHINE: LazyLock<Bytes> = LazyLock::new(platform::physical_memory);
        self.memory.min(*MACHINE)
    }

    /// A little over the memory limit, so that endless recursion is seen to pass that.
    /// Every thread reserves this much, so it must stay well within the machine's memory.
    pub(super) fn stack(&self) -> Bytes {
        let most = Limits { memory: Bytes::mib(16 << 10), ..*self }.usable_memory().0 / 2;
        let wanted = Bytes((self.memory.0.min(most) + Bytes::mib(8).0).next_multiple_of(1 << 16));
        wanted.min(platform::LARGEST_STACK)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Exit {
    Code(i32),
    Signal(i32),
}

/// The limit that a program went past.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ExceededLimit {
    Cpu,
    Wall,
    Memory,
    Stdout,
    Stderr,
    Files,
    Processes,
    /// It waited for a core for so long that its wall time says nothing about it.
    Starved,
}

/// Facts about a finished process tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Termination {
    pub(crate) exit: Exit,
    pub(crate) exceeded: Option<ExceededLimit>,
    pub(crate) cpu: Duration,
    pub(crate) wall: Duration,
    pub(crate) peak: Bytes,
    /// Whether the supervisor ended it, so that `exit` is not its own doing.
    pub(crate) stopped: bool,
}

impl Termination {
    /// Whether it ended itself, as a failed `assert` does.
    pub(crate) fn has_aborted(&self) -> bool {
        self.exceeded.is_none() && self.exit == Exit::Signal(libc::SIGABRT)
    }

    /// The exit code of a program that ended by itself within its limits.
    pub(crate) fn code(&self) -> Option<i32> {
        match (self.exceeded, self.exit) {
            (None, Exit::Code(code)) => Some(code),
            _ => None,
        }
    }

    /// How it ended, to follow "the program".
    pub(crate) fn describe(&self, limits: &Limits) -> String {
        let Some(exceeded) = self.exceeded else { return self.exit.to_string() };
        match exceeded {
            ExceededLimit::Cpu => format!("passed the CPU time limit of {}", show_time(limits.cpu)),
            ExceededLimit::Wall => {
                format!("passed the wall time limit of {} while idle or blocked", show_time(limits.wall))
            }
            ExceededLimit::Memory => format!("passed the memory limit of {}", limits.memory),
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
