//! The entry point of `exec`. A [`Sandbox`] decides which environment and files each program gets, and holds
//! the pool that runs it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::isolation::{Role, SandboxProfile};
use super::pool::Pool;
use super::program::{Command, Program, RequiredPaths, WorkingDir};
use crate::error::{IoContext, Result};
use crate::files;
use crate::model::{IsolationMode, Protections};

/// The isolation policy of one casejudge command, and the supervisors that enforce it.
pub(crate) struct Sandbox {
    pub(crate) pool: Arc<Pool>,
    access: ReadAccess,
}

impl Sandbox {
    /// Creates a sandbox in which untrusted programs may read `allow_read`.
    ///
    /// The `private` paths stay unreadable even where they are inside something readable. It fails if a path
    /// of `allow_read` does not exist.
    pub(crate) fn new(
        pool: impl Into<Arc<Pool>>,
        private: Vec<PathBuf>,
        allow_read: Vec<PathBuf>,
    ) -> Result<Self> {
        for path in &allow_read {
            fs::metadata(path).cannot("allow reading", path)?;
        }
        Ok(Self { pool: pool.into(), access: ReadAccess::new(private, allow_read) })
    }

    /// Makes `command` a program that runs in `working_dir`, with the access that `role` and its needs give it.
    pub(crate) fn program(&self, role: Role, mut command: Command, working_dir: WorkingDir) -> Program {
        let mut needs = std::mem::take(&mut command.needs);
        if let WorkingDir::Build(folder) = &working_dir {
            needs.writable.push(folder.clone());
        }
        let profile = self.profile(role, needs, paths_through_links(&command));
        Program::new(role, command, working_dir, profile)
    }

    /// Whether the resolved `path` is, or is inside, a path that untrusted programs may never read.
    pub(crate) fn is_private(&self, path: &Path) -> bool {
        self.access.is_private(path)
    }

    /// The paths of `--allow-read`, as the user gave them.
    pub(crate) fn allowed(&self) -> &[PathBuf] {
        &self.access.allowed
    }

    /// Lists what `--allow-read` and `more` make readable, without the private paths.
    pub(crate) fn readable_with(&self, more: &[PathBuf]) -> Vec<PathBuf> {
        self.access.opened(more)
    }

    /// What the sandbox guarantees on this machine.
    pub(crate) fn protections(&self) -> Protections {
        self.pool.confinement.protections(self.pool.mode)
    }

    /// Whether the user left isolation on. How much of it the kernel provides is in [`Sandbox::protections`].
    pub(crate) fn is_isolating(&self) -> bool {
        self.pool.mode != IsolationMode::Off
    }

    /// Works out the environment and the file access of a program. `unresolved` are paths that its command names.
    fn profile(&self, role: Role, needs: RequiredPaths, mut unresolved: Vec<PathBuf>) -> Arc<SandboxProfile> {
        let system_path = match std::env::var_os("PATH") {
            Some(inherited) if !self.is_isolating() || role == Role::Trusted => inherited,
            _ => "/usr/local/bin:/usr/bin:/bin".into(),
        };
        let named = [&needs.search_path, &needs.installations, &needs.readable, &self.access.allowed];
        unresolved.extend(named.into_iter().flatten().filter_map(|path| std::path::absolute(path).ok()));
        let search_path = needs.search_path.into_iter().chain(std::env::split_paths(&system_path));
        let mut environment: Vec<(OsString, OsString)> = if self.is_isolating() {
            vec![("LANG".into(), "C.UTF-8".into())]
        } else {
            std::env::vars_os().collect()
        };
        if role == Role::Trusted {
            // A jury program may reach its interpreter through a version manager in the home folder.
            environment.extend(std::env::var_os("HOME").map(|home| ("HOME".into(), home)));
        }
        environment.push(("PATH".into(), std::env::join_paths(search_path).unwrap_or(system_path.clone())));
        let readable = match role {
            _ if self.pool.confinement.landlock_abi == 0 => Vec::new(),
            Role::Trusted => vec![Path::new("/").into()],
            _ => self.access.readable(&needs.installations, &needs.readable),
        };
        let as_text = |paths: Vec<PathBuf>| paths.into_iter().map(PathBuf::into_os_string).collect();
        Arc::new(SandboxProfile {
            environment,
            readable: as_text(readable),
            listable: as_text(needs.listable),
            writable: as_text(needs.writable),
            unresolved: as_text(unresolved),
        })
    }
}

/// The absolute paths in the arguments and variables of `command` that go through a symbolic link.
fn paths_through_links(command: &Command) -> Vec<PathBuf> {
    let values = command.argv.iter().chain(command.variables.iter().map(|(_, value)| value));
    let mut paths = Vec::new();
    for value in values {
        paths.extend(value.text().split([':', '=']).filter(|word| word.starts_with('/')).map(PathBuf::from));
    }
    paths.retain(|path| fs::canonicalize(path).is_ok_and(|resolved| resolved != *path));
    paths
}

/// The system folders that runtimes and compilers need to read.
///
/// `/usr/src`, `/opt` and most of `/etc` are left out, because projects and secrets are stored there.
const SYSTEM_FOLDERS: &str = "/bin /sbin /lib /lib32 /lib64 /nix/store /proc \
    /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/include /usr/share \
    /usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/include /usr/local/share \
    /dev/random /dev/urandom /sys/devices/system/cpu /sys/devices/system/node /sys/fs/cgroup /sys/kernel/mm \
    /etc/ssl/openssl.cnf /etc/pki/tls/openssl.cnf /var/lib/ghc /var/lib/gems";

/// The entries of `/etc` that are readable, as prefixes of their names.
const SYSTEM_SETTINGS: &str = "ld. ld-musl alternatives localtime timezone locale passwd group nsswitch os-release \
    crypto-policies java .java python pypy perl php mono fpc";

/// The resolved paths of [`SYSTEM_FOLDERS`] and [`SYSTEM_SETTINGS`] that exist on this machine.
static SYSTEM_ROOTS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let starts: Vec<&[u8]> = SYSTEM_SETTINGS.split_whitespace().map(str::as_bytes).collect();
    let is_needed = |name: &OsString| starts.iter().any(|start| name.as_encoded_bytes().starts_with(start));
    let names = fs::read_dir("/etc").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let settings = names.filter(is_needed).map(|name| Path::new("/etc").join(name));
    let roots = SYSTEM_FOLDERS.split_whitespace().map(PathBuf::from).chain(settings);
    roots.filter_map(|root| fs::canonicalize(root).ok()).collect()
});

/// The entries that are made readable when a tool is installed straight into a shared folder, such as a home
/// folder.
const INSTALLATION_ENTRIES: [&str; 6] = ["bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/// Decides which paths Landlock lets an untrusted program read.
#[derive(Debug, Default)]
struct ReadAccess {
    /// The resolved paths of cases, reports and solutions. They are excluded from any wider grant.
    private: BTreeSet<PathBuf>,
    /// The paths of `--allow-read`, as the user gave them.
    allowed: Vec<PathBuf>,
}

impl ReadAccess {
    fn new(private: impl IntoIterator<Item = PathBuf>, allowed: Vec<PathBuf>) -> Self {
        Self { private: private.into_iter().map(|path| files::resolve(&path)).collect(), allowed }
    }

    /// Whether the resolved `path` is, or is inside, a private path.
    fn is_private(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.private.contains(ancestor))
    }

    /// Lists everything that one program may read: the system folders, what the user allowed, the
    /// `installations` of its tools, and its `program_files`.
    fn readable(&self, installations: &[PathBuf], program_files: &[PathBuf]) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        for installation in installations.iter().map(|path| files::resolve(path)) {
            if self.is_shared(&installation) {
                roots.extend(INSTALLATION_ENTRIES.map(|part| installation.join(part)));
            } else {
                roots.push(installation);
            }
        }
        let mut readable = BTreeSet::new();
        let others = roots
            .iter()
            .chain(program_files)
            .chain(&self.allowed)
            .filter_map(|root| fs::canonicalize(root).ok());
        for root in SYSTEM_ROOTS.iter().cloned().chain(others) {
            self.grant(root, &mut readable);
        }
        readable.into_iter().collect()
    }

    /// Lists what `--allow-read` and `more` make readable, without the private paths.
    fn opened(&self, more: &[PathBuf]) -> Vec<PathBuf> {
        let mut readable = BTreeSet::new();
        for root in self.allowed.iter().chain(more).filter_map(|root| fs::canonicalize(root).ok()) {
            self.grant(root, &mut readable);
        }
        readable.into_iter().collect()
    }

    /// Whether `folder` holds more than a tool's installation, so that it must not be granted whole.
    fn is_shared(&self, folder: &Path) -> bool {
        let busy = [std::env::home_dir(), std::env::current_dir().ok(), Some("/usr/local".into())];
        self.private.contains(folder) || busy.iter().flatten().any(|busy| busy.starts_with(folder))
    }

    /// Adds `root` to `readable`, except for the private paths inside it.
    ///
    /// Landlock has no rules that deny, so a folder with something private inside is granted entry by entry.
    fn grant(&self, root: PathBuf, readable: &mut BTreeSet<PathBuf>) {
        let next_private =
            self.private.range::<Path, _>((Bound::Excluded(root.as_path()), Bound::Unbounded)).next();
        if !next_private.is_some_and(|private| private.starts_with(&root)) {
            readable.insert(root);
            return;
        }
        for entry in fs::read_dir(&root).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) && !self.private.contains(&entry.path())
            {
                self.grant(entry.path(), readable);
            }
        }
    }
}
