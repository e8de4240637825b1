//! The operations that a supervisor needs from the operating system, and the measurements that they return.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::process::{Pid, PreparedCommand};
use crate::exec::broker_report::BrokerReport;
use crate::exec::isolation::SandboxProfile;
use crate::units::Bytes;

/// What a supervisor needs from the operating system. The default methods suit a system without the feature.
pub(crate) trait Platform {
    /// Starts a program in a new process group, and returns the id of its first process.
    fn spawn(&self, command: &PreparedCommand) -> io::Result<Pid>;
    /// How often to call [`Platform::sample`], given what that costs.
    fn sample_interval(&self) -> Duration;
    /// Measures the running program, whose first process is `leader`.
    ///
    /// Memory of up to `unimportant_memory` may be overstated, if that makes it quicker to measure.
    fn sample(&self, leader: Pid, partner: Option<Partner>, unimportant_memory: Bytes) -> UsageSample;
    /// How long the running program has been ready to run without getting a core.
    fn time_waiting_for_a_core(&self) -> Duration;
    /// Measures the other program of an interactive run.
    fn partner_time(&self, partner: Partner) -> PartnerTime;
    /// Sends `SIGKILL` to the program's processes. `has_children` says whether the supervisor has any left to
    /// reap.
    fn kill_all(&self, leader: Pid, has_children: bool);

    /// Builds the isolation rules for the programs that follow.
    fn prepare(&mut self, _surroundings: &SandboxProfile, _scratch: &Path) -> io::Result<()> {
        Ok(())
    }
    /// The total size of the files in `scratch` that are deleted but still open.
    fn unlinked_bytes(&self, _scratch: &Path) -> u64 {
        0
    }
    /// A counter that grows by everything that a program wrote, once the program has been reaped.
    fn bytes_written(&self) -> Option<u64> {
        None
    }
    /// What the broker saw the last program do, or `None` if there is no broker.
    fn take_report(&self) -> Option<BrokerReport> {
        None
    }
}

/// What a program's living processes use at one moment.
#[derive(Debug, Default)]
pub(crate) struct UsageSample {
    pub(crate) cpu: Duration,
    /// Their resident memory.
    pub(crate) memory: Bytes,
    pub(crate) processes: usize,
    /// Whether the judge is stopped, as after Ctrl-Z. Nobody reads the program's output then, so it may
    /// block.
    pub(crate) is_judge_stopped: bool,
}

/// The other program of an interactive run, as one program's supervisor knows it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Partner {
    /// The other program's supervisor.
    pub(crate) supervisor: Pid,
    /// The judge's thread that relays data between the two programs.
    pub(crate) relay_thread: Pid,
}

/// The time that a program may have spent waiting for its [`Partner`], by cause.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PartnerTime {
    /// The partner's CPU time.
    pub(crate) working: Duration,
    /// The time for which the partner waited for a core.
    pub(crate) delayed: Duration,
    /// The time for which the relay thread ran or waited for a core. It includes the thread's earlier runs.
    pub(crate) relaying: Duration,
}
