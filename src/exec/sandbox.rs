//! The place where outside programs run: what they may see, and the pool that runs them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::access::Access;
use super::protocol::Surroundings;
use super::{IsolationMode, Pool, Protections, Role};
use crate::error::{IoContext, Result};

pub(crate) struct Sandbox {
    pub(crate) pool: Pool,
    pub(super) access: Access,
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
    pub(crate) fn new(pool: Pool, mut private: Vec<PathBuf>, allow_read: Vec<PathBuf>) -> Result<Self> {
        for path in &allow_read {
            std::fs::metadata(path).cannot("allow reading", path)?;
        }
        private.extend(super::program::cache_folder());
        Ok(Self { pool, access: Access::new(private, allow_read) })
    }

    pub(crate) fn protections(&self) -> Protections {
        self.pool.confinement.protections(self.pool.mode)
    }

    pub(super) fn is_isolating(&self) -> bool {
        self.pool.mode != IsolationMode::Off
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
            _ if self.pool.confinement.landlock_abi == 0 => Vec::new(),
            Role::Trusted => vec![Path::new("/").into()],
            _ => self.access.readable(&needs.installations, &needs.own_files),
        };
        let as_text = |paths: Vec<PathBuf>| paths.into_iter().map(PathBuf::into_os_string).collect();
        Arc::new(Surroundings { environment, readable: as_text(readable), writable: as_text(needs.writable) })
    }
}
