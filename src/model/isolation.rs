//! How much isolation the user asked for, and how much was in force.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How strictly programs must be isolated, as chosen with `--isolation`.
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

/// The isolation that was in force during a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Protections {
    /// The isolation that was asked for.
    pub(crate) mode: IsolationMode,
    /// Whether solutions were denied access to other files.
    pub(crate) files: bool,
    /// Whether solutions were denied access to the network.
    pub(crate) network: bool,
    /// Whether solutions were prevented from signalling other processes.
    pub(crate) signals: bool,
    /// Whether the judge's environment variables were hidden from solutions.
    pub(crate) environment: bool,
}

impl Protections {
    /// Returns the protections that were in force in both runs.
    pub(crate) fn weakest(self, other: Self) -> Self {
        Self {
            mode: if other.mode == IsolationMode::Off { other.mode } else { self.mode },
            files: self.files && other.files,
            network: self.network && other.network,
            signals: self.signals && other.signals,
            environment: self.environment && other.environment,
        }
    }

    /// Returns, for each protection, whether it was in force and the name of what it protects.
    pub(crate) fn list(self) -> [(bool, &'static str); 4] {
        [
            (self.files, "files"),
            (self.network, "the network"),
            (self.signals, "other processes"),
            (self.environment, "the environment"),
        ]
    }

    /// Lists what solutions could still reach, or returns `None` if isolation was complete.
    pub(crate) fn gaps(self) -> Option<String> {
        let gaps: Vec<_> =
            self.list().into_iter().filter(|(in_force, _)| !in_force).map(|(_, name)| name).collect();
        (!gaps.is_empty()).then(|| gaps.join(", "))
    }
}
