//! The kernel features that confine a program.

use serde::{Deserialize, Serialize};

use super::platform;
use crate::error::{Error, Result};
use crate::model::{IsolationMode, Protections};

/// Whose program it is, which decides what it may do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Role {
    Solution,
    /// A compiler working on a solution.
    Compiler,
    /// The setter's checker, validator or generator. It may read any file.
    Trusted,
}

/// The kernel features to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Confinement {
    /// Use only what every Unix has, for supervision too.
    pub(crate) portable: bool,
    pub(super) clean_environment: bool,
    /// 0 for none.
    pub(crate) landlock_abi: u8,
    pub(crate) seccomp: bool,
    /// Whether to try for a broker, which lets a program do more to its own files.
    pub(super) wants_broker: bool,
    /// The broker vets each signal, where Landlock is too old to.
    pub(super) vet_signals: bool,
    /// The broker notes each path that a program looks at.
    pub(super) notes_reads: bool,
}

/// From this version on, Landlock keeps signals inside the sandbox.
pub(super) const SIGNAL_SCOPE_ABI: u8 = 6;

impl Confinement {
    /// `CASEJUDGE_SANDBOX` can force a weaker level. It is a list, separated by commas, of `portable`, `no-listener`,
    /// and `landlock:N` for an older ABI.
    pub(crate) fn detect(mode: IsolationMode) -> Result<Self> {
        let forced = std::env::var("CASEJUDGE_SANDBOX").unwrap_or_default();
        let mut highest_abi = u8::MAX;
        let mut plain = Self {
            portable: !cfg!(target_os = "linux"),
            clean_environment: mode != IsolationMode::Off,
            wants_broker: true,
            ..Self::default()
        };
        for word in forced.split_terminator(',') {
            match (word, word.strip_prefix("landlock:").map(str::parse)) {
                ("portable", _) => plain.portable = true,
                ("no-listener", _) => plain.wants_broker = false,
                (_, Some(Ok(abi))) => highest_abi = abi,
                _ => {
                    return Err(Error::setup(format!(
                        "CASEJUDGE_SANDBOX is `{forced}`; use `portable`, `no-listener` or `landlock:N`"
                    )));
                }
            }
        }
        if plain.portable || mode == IsolationMode::Off {
            return Ok(plain);
        }
        Ok(platform::strongest(plain, highest_abi))
    }

    /// Whether programs are denied `chmod`, `tmpfile` and shared memory for want of a broker.
    pub(crate) fn lacks_broker(self) -> bool {
        self.seccomp && !(self.wants_broker && platform::can_have_broker())
    }

    pub(crate) fn protections(self, mode: IsolationMode) -> Protections {
        Protections {
            mode,
            files: self.landlock_abi > 0 && self.seccomp,
            network: self.seccomp,
            signals: self.seccomp && (self.landlock_abi >= SIGNAL_SCOPE_ABI || self.vet_signals),
            // Without Landlock, the judge's environment can be read through /proc.
            environment: self.clean_environment && self.landlock_abi > 0,
        }
    }
}
