//! Describes how a program is isolated: how far it is trusted, which kernel features confine it, and what it
//! can see. The judge sends these values to a supervisor, and `platform` enforces them.

use std::ffi::OsString;
#[cfg(target_os = "linux")]
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::{IsolationMode, Protections};

/// How far a program is trusted, which decides what it may do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Role {
    /// A solution. It may read only the system, its runtime and the files that it was built from.
    Solution,
    /// A compiler or build tool that is working on a solution.
    Compiler,
    /// A jury program, such as a checker or a validator. It may read any file.
    Trusted,
}

/// The kernel features with which a supervisor confines its programs. See [`Confinement::detect`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Confinement {
    /// Whether to use only what every Unix has, for measuring as well as for isolation.
    pub(crate) portable: bool,
    /// Whether programs run without the judge's environment variables and privileges.
    pub(super) clean_environment: bool,
    /// The version of Landlock to use, or 0 for none.
    pub(crate) landlock_abi: u8,
    /// Whether to filter system calls.
    pub(crate) seccomp: bool,
    /// Whether to try to start a broker, without which programs are denied some harmless calls.
    pub(super) wants_broker: bool,
    /// Whether the broker checks the target of each signal, because Landlock is too old to do so.
    pub(super) broker_checks_signals: bool,
    /// Whether the broker records each path that a program accesses.
    pub(super) records_reads: bool,
    /// Whether to try to make a private `/tmp` for a run that needs one.
    pub(super) may_use_namespaces: bool,
    /// Whether the supervisor has a private `/tmp`. It then serves one program, for one lease.
    pub(super) has_private_tmp: bool,
}

/// The first version of Landlock that stops signals from leaving the sandbox.
pub(super) const SIGNAL_SCOPE_ABI: u8 = 6;

impl Confinement {
    /// The guarantees that these features add up to, as reports and `casejudge doctor` show them.
    pub(crate) fn protections(self, mode: IsolationMode) -> Protections {
        Protections {
            mode,
            files: self.landlock_abi > 0 && self.seccomp,
            network: self.seccomp,
            signals: self.seccomp && (self.landlock_abi >= SIGNAL_SCOPE_ABI || self.broker_checks_signals),
            // Without Landlock, the judge's environment can be read through /proc.
            environment: self.clean_environment && self.landlock_abi > 0,
        }
    }
}

/// The environment variables and the file access of one program.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct SandboxProfile {
    pub(super) environment: Vec<(OsString, OsString)>,
    /// Files and folders that it may read.
    pub(super) readable: Vec<OsString>,
    /// Folders that it may list, without reading the files in them.
    pub(super) listable: Vec<OsString>,
    /// Folders that it may change, besides the scratch folder.
    pub(super) writable: Vec<OsString>,
    /// The paths by which it was told of what it needs. Unlike those above, they may go through links. They grant nothing.
    pub(super) unresolved: Vec<OsString>,
}

impl SandboxProfile {
    /// Every path that must lead to the same place in a private `/tmp` as in the real one.
    #[cfg(target_os = "linux")]
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        let Self { environment: _, readable, listable, writable, unresolved } = self;
        [readable, listable, writable, unresolved].into_iter().flatten().map(Path::new)
    }
}
