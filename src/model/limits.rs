//! Resource limits.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::units::Bytes;

/// The resource limits for one run of a program.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limits {
    /// The limit on user and system time, summed over the process tree.
    pub(crate) cpu: Duration,
    /// The limit on elapsed time, which stops a program that sleeps or blocks.
    pub(crate) wall: Duration,
    /// The limit on the resident memory of the whole process tree. The stack may use all of it.
    pub(crate) memory: Bytes,
    /// The limit on each of standard output, standard error, and the files written.
    pub(crate) output: Bytes,
}

impl Limits {
    /// Creates limits with a wall time of twice the CPU time plus one second.
    pub(crate) fn new(cpu: Duration, memory: Bytes, output: Bytes) -> Self {
        Self { cpu, wall: cpu * 2 + Duration::from_secs(1), memory, output }
    }

    /// Returns limits for compilers, checkers and other programs that are not being judged.
    pub(crate) fn generous(output: Bytes) -> Self {
        Self::new(Duration::from_secs(60), Bytes::mib(2048), output)
    }
}
