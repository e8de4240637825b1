//! A pool of idle supervisors. Starting one for each run would more than double the cost of a short run, so
//! workers borrow one and give it back.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use tracing::debug;

use super::isolation::{Confinement, Role};
use super::program::{Program, WorkingDir};
use super::read_log::ReadLog;
use super::runner::Runner;
use super::scratch::ProgramFiles;
use super::supervisor::StartMethod;
use crate::cancel::Cancel;
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::model::IsolationMode;
use crate::parallel::lock;

/// The idle supervisors. A new one is started whenever no idle one fits, so a lease never waits.
pub(crate) struct Pool {
    pub(super) mode: IsolationMode,
    pub(super) confinement: Confinement,
    /// Cancelling this ends the running programs, and stops others from starting.
    pub(crate) cancel: Cancel,
    can_record_reads: OnceLock<bool>,
    private_tmp_check: OnceLock<Result<(), String>>,
    idle: Mutex<Vec<Runner>>,
}

/// The options of one [`Lease`]. The default records nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct LeaseOptions<'a> {
    /// Whether to record which files the program accesses.
    pub(crate) records_reads: bool,
    /// Restricts the recording to jury programs, so that solutions run at full speed.
    pub(crate) records_jury_programs_only: bool,
    /// The log that receives the recorded reads. It becomes incomplete if the system cannot record them.
    pub(crate) log: Option<&'a ReadLog>,
    /// Cancelling this ends the program of this lease and no other.
    pub(crate) cancel: Option<&'a Cancel>,
}

/// What a solution finds at `/tmp`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tmp {
    /// The real one, which isolation keeps it from changing.
    Real,
    /// One of its own. This needs a new supervisor, which lasts for one lease.
    Private,
}

impl LeaseOptions<'_> {
    /// The same options, for repeating a run that the recording of its reads may have disturbed.
    pub(crate) fn without_recording(self) -> Self {
        Self { records_reads: false, ..self }
    }
}

impl ReadLog {
    /// The options for a lease whose runs are recorded in this log.
    pub(crate) fn lease_options(&self) -> LeaseOptions<'_> {
        LeaseOptions { records_reads: true, log: Some(self), ..LeaseOptions::default() }
    }

    /// Calls `work`, which must lease its runners with the options that it is given, and records its reads.
    ///
    /// If recording let a signal interrupt a system call, `work` is called again without recording, and that
    /// second result is returned.
    pub(crate) fn record<'a, T>(&'a self, mut work: impl FnMut(LeaseOptions<'a>) -> T) -> T {
        let before = self.interruptions();
        let outcome = work(self.lease_options());
        if self.interruptions() == before { outcome } else { work(LeaseOptions::default()) }
    }
}

impl Pool {
    /// Creates an empty pool. It fails if `mode` requires more isolation than the system offers.
    pub(crate) fn new(mode: IsolationMode, cancel: &Cancel) -> Result<Self> {
        let confinement = Confinement::detect(mode)?;
        if mode == IsolationMode::Required
            && let Some(gaps) = confinement.protections(mode).gaps()
        {
            return Err(Error::setup(format!(
                "--isolation required: this system cannot keep solutions from {gaps}; see `casejudge doctor`"
            )));
        }
        Ok(Self {
            mode,
            confinement,
            cancel: cancel.clone(),
            can_record_reads: OnceLock::new(),
            private_tmp_check: OnceLock::new(),
            idle: Mutex::default(),
        })
    }

    /// Starts a supervisor in the background, so that it is ready for the first solution.
    ///
    /// Call this before the judge has read anything large; see [`StartMethod::Fork`]. An error is ignored
    /// here, and the first lease reports it.
    pub(crate) fn warm_up(&self, records_reads: bool) {
        let confinement = Confinement { records_reads, ..self.confinement };
        self.idle().extend(Runner::launch(
            StartMethod::Fork,
            confinement,
            Role::Solution,
            self.cancel.clone(),
        ));
    }

    /// Whether a lease can record which files a program accesses. That needs file isolation and a broker.
    pub(crate) fn can_record_reads(&self) -> bool {
        *self.can_record_reads.get_or_init(|| {
            self.confinement.protections(self.mode).files && !self.confinement.is_missing_broker()
        })
    }

    /// Finds out whether a solution can be given a `/tmp` of its own, by making one. The error says why not.
    pub(crate) fn check_private_tmp(&self) -> &Result<(), String> {
        self.private_tmp_check.get_or_init(|| {
            if self.confinement.landlock_abi == 0 {
                return Err("files are not isolated, so solutions share the real one".into());
            }
            if !self.confinement.may_use_namespaces {
                return Err("CASEJUDGE_SANDBOX rules out namespaces".into());
            }
            Runner::launch_with_private_tmp(self.confinement, &Arc::default(), self.cancel.clone())
                .map(drop)
                .map_err(|error| error.to_string())
        })
    }

    /// Asks the idle supervisors to exit, without waiting for them. Dropping the pool waits.
    pub(crate) fn begin_shutdown(&self) {
        self.idle().iter().for_each(Runner::shut_down);
    }

    /// Borrows a supervisor whose scratch folder holds the files of `program` and nothing else.
    pub(crate) fn lease(&self, program: &Program) -> Result<Lease<'_>> {
        self.lease_with(program, LeaseOptions::default())
    }

    /// Like [`Pool::lease`], with options.
    pub(crate) fn lease_with(&self, program: &Program, options: LeaseOptions) -> Result<Lease<'_>> {
        self.lease_with_tmp(program, options, Tmp::Real)
    }

    /// Like [`Pool::lease_with`], with a choice of `/tmp`. If a private one cannot be made, the program gets the real one.
    pub(crate) fn lease_with_tmp(
        &self,
        program: &Program,
        options: LeaseOptions,
        tmp: Tmp,
    ) -> Result<Lease<'_>> {
        let wants_reads =
            options.records_reads && (program.role == Role::Trusted || !options.records_jury_programs_only);
        let confinement =
            Confinement { records_reads: wants_reads && self.can_record_reads(), ..self.confinement };
        let program_files = match &program.working_dir {
            WorkingDir::CopyOf(program_files) => Some(program_files),
            _ => None,
        };
        let launch_private = || {
            Runner::launch_with_private_tmp(confinement, &program.profile, self.cancel.clone())
                .inspect_err(|error| {
                    debug!("It cannot have a /tmp of its own: {}.", escape(&error.to_string()))
                })
                .ok()
        };
        let private =
            if tmp == Tmp::Private && program.role == Role::Solution { launch_private() } else { None };
        let found = private.or_else(|| self.take_idle(program.role, confinement, program_files));
        let mut runner = match found {
            Some(runner) => runner,
            None => Runner::launch(StartMethod::Exec, confinement, program.role, self.cancel.clone())?,
        };
        runner.scratch.fill(program_files)?;
        runner.cancel.of_lease = options.cancel.cloned();
        runner.read_log = options.log.filter(|_| wants_reads).map(|log| (log.clone(), program.clone()));
        Ok(Lease { pool: self, runner: Some(runner) })
    }

    /// Takes a suitable idle runner. It prefers one that holds `program_files` already, which saves copying them.
    fn take_idle(
        &self,
        role: Role,
        confinement: Confinement,
        program_files: Option<&Arc<ProgramFiles>>,
    ) -> Option<Runner> {
        let mut idle = self.idle();
        let is_suitable = |runner: &Runner| runner.role == role && runner.confinement == confinement;
        let filled =
            idle.iter().rposition(|runner| is_suitable(runner) && runner.scratch.holds(program_files));
        filled.or_else(|| idle.iter().rposition(is_suitable)).map(|index| idle.remove(index))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Runner>> {
        lock(&self.idle)
    }
}

/// A [`Runner`] borrowed from the pool.
///
/// Dropping the lease returns the runner, unless a program is still running, the runner has a private `/tmp`, or
/// the scratch folder cannot be emptied. In those cases its supervisor is shut down.
pub(crate) struct Lease<'a> {
    pool: &'a Pool,
    runner: Option<Runner>,
}

impl Deref for Lease<'_> {
    type Target = Runner;

    fn deref(&self) -> &Runner {
        self.runner.as_ref().expect("the runner is present until the lease is dropped")
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut Runner {
        self.runner.as_mut().expect("the runner is present until the lease is dropped")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if let Some(mut runner) = self.runner.take()
            && runner.reset()
        {
            self.pool.idle().push(runner);
        }
    }
}
