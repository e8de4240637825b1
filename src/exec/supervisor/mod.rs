//! The supervisor: a helper process that runs programs for the judge, one at a time, and outlives each of
//! them.
//!
//! `process` starts a supervisor, and is the only file here that the judge calls. Inside the new process,
//! `server` answers the judge's requests. For each run, `monitor` starts the program and samples its CPU
//! time, memory and files until it ends or exceeds a limit, and `wall_clock` decides how much of the elapsed
//! time counts.
//!
//! Limits are enforced by sampling because the alternatives do not work for our users: cgroups need
//! privileges, a limit on address space stops the JVM and Node from starting, and `RLIMIT_CPU` counts whole
//! seconds.

mod monitor;
mod process;
mod server;
mod steps;
mod wall_clock;

pub(super) use process::{StartMethod, SupervisorProcess};
