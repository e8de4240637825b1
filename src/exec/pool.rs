//! The supervisors that are waiting for work, all confined alike.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::platform::Birth;
use super::runner::Runner;
use super::{Confinement, Place, Program, ReadLog, Role};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::model::IsolationMode;
use crate::parallel::lock;

pub(crate) struct Pool {
    pub(super) mode: IsolationMode,
    pub(super) confinement: Confinement,
    /// Ends the programs that are running, and keeps others from starting.
    pub(crate) cancel: Cancel,
    can_note_reads: OnceLock<bool>,
    idle: Mutex<Vec<Runner>>,
}

/// What a lease can ask for.
#[derive(Clone, Copy, Default)]
pub(crate) struct LeaseOptions<'a> {
    /// To learn which files the program looks at.
    pub(crate) notes_reads: bool,
    /// Limits that to the setter's programs, so that solutions keep their full speed.
    pub(crate) notes_helpers_only: bool,
    /// Gets the reads of each run that should be noted. It has a gap where the system cannot do that.
    pub(crate) log: Option<&'a ReadLog>,
    /// Ends this program alone.
    pub(crate) cancel: Option<&'a Cancel>,
}

impl Pool {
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
            can_note_reads: OnceLock::new(),
            idle: Mutex::default(),
        })
    }

    /// Lets a supervisor start while the judge does other work. If it cannot, the first real lease says why.
    /// Call it before the judge has read anything large.
    pub(crate) fn warm_up(&self, notes_reads: bool) {
        let confinement = Confinement { notes_reads, ..self.confinement };
        self.idle().extend(Runner::launch(Birth::Fork, confinement, Role::Solution, self.cancel.clone()));
    }

    /// Whether programs are kept from files, and a lease can learn which ones they look at.
    pub(crate) fn can_note_reads(&self) -> bool {
        *self
            .can_note_reads
            .get_or_init(|| self.confinement.protections(self.mode).files && !self.confinement.lacks_broker())
    }

    /// Lets the supervisors end while the judge does other work. They are waited for when the pool is dropped.
    pub(crate) fn wind_down(&self) {
        self.idle().iter().for_each(Runner::dismiss);
    }

    /// A supervisor whose scratch folder holds the program's own files, and nothing else.
    pub(crate) fn lease(&self, program: &Program) -> Result<Lease<'_>> {
        self.lease_on(program, LeaseOptions::default())
    }

    pub(crate) fn lease_on(&self, program: &Program, terms: LeaseOptions) -> Result<Lease<'_>> {
        let wants_reads = terms.notes_reads && (program.role == Role::Trusted || !terms.notes_helpers_only);
        let confinement =
            Confinement { notes_reads: wants_reads && self.can_note_reads(), ..self.confinement };
        let stock = match &program.place {
            Place::CopyOf(stock) => Some(stock),
            _ => None,
        };
        let mut idle = self.idle();
        let is_fit = |runner: &Runner| runner.role == program.role && runner.confinement == confinement;
        let stocked = idle.iter().rposition(|runner| is_fit(runner) && runner.scratch.holds(stock));
        let found = stocked.or_else(|| idle.iter().rposition(is_fit)).map(|index| idle.remove(index));
        drop(idle);
        let mut runner = match found {
            Some(runner) => runner,
            None => Runner::launch(Birth::Exec, confinement, program.role, self.cancel.clone())?,
        };
        runner.scratch.restock(stock)?;
        runner.cancel.of_lease = terms.cancel.cloned();
        runner.read_log = terms.log.filter(|_| wants_reads).map(|log| (log.clone(), program.clone()));
        Ok(Lease { pool: self, runner: Some(runner) })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Runner>> {
        lock(&self.idle)
    }
}

/// A supervisor on loan. It is reused only if it is idle and its scratch folder could be emptied.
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
