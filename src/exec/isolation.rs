//! How much confinement was asked for, and how much this kernel gives.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::platform;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum IsolationMode {
    /// Confine as far as the kernel allows, and warn if that is not all the way
    #[default]
    Auto,
    /// Refuse to run without full confinement
    Required,
    /// Apply limits only
    Off,
}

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
    /// The supervisor vets each signal, where Landlock is too old to.
    pub(super) vet_signals: bool,
}

/// The isolation that was in force. Each flag is true if solutions were denied that access.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Protections {
    pub(crate) mode: IsolationMode,
    pub(crate) files: bool,
    pub(crate) network: bool,
    pub(crate) signals: bool,
    pub(crate) environment: bool,
}

/// From this version on, Landlock keeps signals inside the sandbox.
pub(super) const SIGNAL_SCOPE_ABI: u8 = 6;

impl Confinement {
    /// `CASEJUDGE_SANDBOX` can force a weaker level: `portable`, or `landlock:N` for an older ABI.
    pub(crate) fn detect(mode: IsolationMode) -> Result<Self> {
        let forced = std::env::var("CASEJUDGE_SANDBOX").unwrap_or_default();
        let highest_abi = match forced.strip_prefix("landlock:").map(str::parse) {
            Some(Ok(abi)) => abi,
            _ if forced.is_empty() || forced == "portable" => u8::MAX,
            _ => {
                return Err(Error::setup(format!(
                    "CASEJUDGE_SANDBOX is `{forced}`; use `portable` or `landlock:N`"
                )));
            }
        };
        let portable = forced == "portable" || !cfg!(target_os = "linux");
        let plain = Self { portable, clean_environment: mode != IsolationMode::Off, ..Self::default() };
        Ok(if portable || mode == IsolationMode::Off {
            plain
        } else {
            platform::strongest(plain, highest_abi)
        })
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

impl Protections {
    /// What holds under both.
    pub(crate) fn weakest(self, other: Self) -> Self {
        Self {
            mode: if other.mode == IsolationMode::Off { other.mode } else { self.mode },
            files: self.files && other.files,
            network: self.network && other.network,
            signals: self.signals && other.signals,
            environment: self.environment && other.environment,
        }
    }

    /// Each protection, and what it keeps solutions from.
    pub(crate) fn each(self) -> [(bool, &'static str); 4] {
        [
            (self.files, "files"),
            (self.network, "the network"),
            (self.signals, "other processes"),
            (self.environment, "the environment"),
        ]
    }

    /// What solutions can still reach, if anything.
    pub(crate) fn gaps(self) -> Option<String> {
        let gaps: Vec<_> =
            self.each().into_iter().filter(|(in_force, _)| !in_force).map(|(_, name)| name).collect();
        (!gaps.is_empty()).then(|| gaps.join(", "))
    }
}
