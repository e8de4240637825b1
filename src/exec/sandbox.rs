//! The place where outside programs run: the rules in force, and a pool of supervisors.

use std::ffi::OsString;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::access::Access;
use super::protocol::Surroundings;
use super::runner::Runner;
use super::{Confinement, IsolationMode, Protections, Role};
use crate::error::{Error, IoContext, Result};

pub(crate) struct Sandbox {
    pub(super) confinement: Confinement,
    pub(super) access: Access,
    mode: IsolationMode,
    idle: Mutex<Vec<Runner>>,
}

/// What a program needs from outside its scratch folder.
#[derive(Debug, Default)]
pub(super) struct Needs {
    /// Searched before the system's folders.
    pub(super) search_path: Vec<PathBuf>,
    pub(super) environment: Vec<(OsString, OsString)>,
    pub(super) installations: Vec<PathBuf>,
    pub(super) own_files: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
}

impl Sandbox {
    /// `private` paths stay unreadable even where they lie inside something that is readable.
    pub(crate) fn new(
        mode: IsolationMode,
        mut private: Vec<PathBuf>,
        allow_read: Vec<PathBuf>,
    ) -> Result<Self> {
        let confinement = Confinement::detect(mode)?;
        if let Some(gaps) = confinement.protections(mode).gaps().filter(|_| mode == IsolationMode::Required) {
            return Err(Error::setup(format!(
                "--isolation required: this system cannot keep solutions from {gaps}; see `casejudge doctor`"
            )));
        }
        for path in &allow_read {
            std::fs::metadata(path).cannot("allow reading", path)?;
        }
        private.extend(super::program::cache_folder());
        Ok(Self { confinement, access: Access::new(private, allow_read), mode, idle: Mutex::default() })
    }

    pub(crate) fn protections(&self) -> Protections {
        self.confinement.protections(self.mode)
    }

    pub(super) fn is_isolating(&self) -> bool {
        self.mode != IsolationMode::Off
    }

    /// A supervisor with an empty scratch folder.
    pub(crate) fn lease(&self, role: Role) -> Result<Lease<'_>> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle.iter().rposition(|runner| runner.role == role).map(|index| idle.remove(index));
        drop(idle);
        let runner = found.map_or_else(|| Runner::launch(self.confinement, role), Ok)?;
        Ok(Lease { sandbox: self, runner: Some(runner) })
    }

    pub(super) fn surroundings(&self, role: Role, needs: Needs) -> Arc<Surroundings> {
        let inherited_path =
            std::env::var_os("PATH").filter(|_| !self.is_isolating() || role == Role::Trusted);
        let system_path = inherited_path.unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        let search_path = needs.search_path.into_iter().chain(std::env::split_paths(&system_path));
        let mut environment: Vec<(OsString, OsString)> = if self.is_isolating() {
            vec![("LANG".into(), "C.UTF-8".into())]
        } else {
            std::env::vars_os().collect()
        };
        if role == Role::Trusted {
            // A setter's script may reach its interpreter through a version manager in the home folder.
            environment.extend(std::env::var_os("HOME").map(|home| ("HOME".into(), home)));
        }
        environment.push(("PATH".into(), std::env::join_paths(search_path).unwrap_or(system_path.clone())));
        environment.extend(needs.environment);
        let readable = match role {
            _ if self.confinement.landlock_abi == 0 => Vec::new(),
            Role::Trusted => vec![Path::new("/").into()],
            _ => self.access.readable(&needs.installations, &needs.own_files),
        };
        let as_text = |paths: Vec<PathBuf>| paths.into_iter().map(PathBuf::into_os_string).collect();
        Arc::new(Surroundings { environment, readable: as_text(readable), writable: as_text(needs.writable) })
    }
}

/// A supervisor on loan. It is reused only if it is idle and its scratch folder could be emptied.
pub(crate) struct Lease<'a> {
    sandbox: &'a Sandbox,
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
            self.sandbox.idle.lock().unwrap_or_else(PoisonError::into_inner).push(runner);
        }
    }
}
