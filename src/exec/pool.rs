//! The supervisors that are waiting for work, all confined alike.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::runner::Runner;
use super::{Confinement, IsolationMode, Role};
use crate::error::{Error, Result};

pub(crate) struct Pool {
    pub(super) mode: IsolationMode,
    pub(super) confinement: Confinement,
    idle: Mutex<Vec<Runner>>,
}

impl Pool {
    pub(crate) fn new(mode: IsolationMode) -> Result<Self> {
        let confinement = Confinement::detect(mode)?;
        if let Some(gaps) = confinement.protections(mode).gaps().filter(|_| mode == IsolationMode::Required) {
            return Err(Error::setup(format!(
                "--isolation required: this system cannot keep solutions from {gaps}; see `casejudge doctor`"
            )));
        }
        Ok(Self { mode, confinement, idle: Mutex::default() })
    }

    /// Lets a supervisor start while the judge does other work. If it cannot, the first real lease says why.
    pub(crate) fn warm_up(&self) {
        drop(self.lease(Role::Solution));
    }

    /// Lets the supervisors end while the judge does other work. They are waited for when the pool is dropped.
    pub(crate) fn wind_down(&self) {
        self.idle().iter().for_each(Runner::dismiss);
    }

    /// A supervisor with an empty scratch folder.
    pub(crate) fn lease(&self, role: Role) -> Result<Lease<'_>> {
        let mut idle = self.idle();
        let found = idle.iter().rposition(|runner| runner.role == role).map(|index| idle.remove(index));
        drop(idle);
        let runner = found.map_or_else(|| Runner::launch(self.confinement, role), Ok)?;
        Ok(Lease { pool: self, runner: Some(runner) })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Runner>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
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
