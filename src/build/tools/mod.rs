//! Finds compilers and interpreters, looking through the shims of pyenv, rustup and their kind.
//!
//! A shim needs the user's environment and home folder, which a sandboxed program does not get.
//! So each tool is asked once, outside the sandbox, where it really is.

mod python;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Read, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::exec;
use crate::files::{self, folder_of};
use crate::parallel::lock;
use crate::store::LazyCache;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) path: PathBuf,
    installations: Vec<PathBuf>,
    environment: Vec<(OsString, OsString)>,
}

impl Tool {
    /// The file's name without its version, such as `python` for `python3.11`.
    pub(super) fn kind(&self) -> &str {
        kind_of(&self.path)
    }

    /// Whether it is the system's or a language's, and so may differ between machines that run one solution.
    pub(super) fn is_common(&self) -> bool {
        let is_systems =
            ["/bin", "/usr/bin", "/nix/store"].iter().any(|folder| self.path.starts_with(folder));
        is_systems
            || ["python", "pypy", "node", "java", "ruby", "dotnet", "mono", "bash"].contains(&self.kind())
    }

    /// Whether it takes the flags of `gcc`.
    pub(super) fn is_c_compiler(&self) -> bool {
        ["cc", "gcc", "g++", "c++", "clang", "clang++"]
            .contains(&self.kind().rsplit('-').next().unwrap_or_default())
    }

    /// Whether it is GCC's C++ compiler. On macOS `g++` is Clang, and elsewhere it may be a link to `ccache`.
    pub(super) fn is_gnu_cpp(&self) -> bool {
        let resolved = files::resolve(&self.path);
        cfg!(target_os = "linux") && kind_of(&resolved).rsplit('-').next() == Some("g++")
    }

    /// Whether it is GCC's own program for C or C++, and no script in front of some compiler.
    pub(super) fn is_gcc(&self) -> bool {
        let resolved = files::resolve(&self.path);
        let is_named_so = matches!(kind_of(&resolved).rsplit('-').next(), Some("gcc" | "g++"));
        cfg!(target_os = "linux") && is_named_so && !self.is_script()
    }

    pub(super) fn is_script(&self) -> bool {
        is_script(&self.path)
    }

    /// Gives g++ and its linker a quicker `malloc`, with huge pages and fewer calls for more. What they write is the same.
    pub(super) fn tune(&self, command: &mut exec::Command) {
        const TUNABLES: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000:glibc.malloc.tcache_count=1000:glibc.malloc.mxfast=0";
        if self.is_gnu_cpp() {
            command.variables.insert(0, ("GLIBC_TUNABLES".into(), exec::Argument::Fixed(TUNABLES.into())));
        }
    }

    /// Lets `command` find and run it.
    pub(super) fn offer_to(&self, command: &mut exec::Command) {
        command.needs.search_path.push(folder_of(&self.path).into());
        command.needs.installations.extend(self.installations.iter().cloned());
        command.needs.readable.push(self.path.clone());
        // The command's own settings win.
        let variables =
            self.environment.iter().map(|(name, value)| (name.clone(), exec::Argument::Fixed(value.clone())));
        command.variables.splice(0..0, variables);
    }

    /// A command that starts it.
    pub(super) fn command(&self, arguments: &[&str]) -> exec::Command {
        let mut command = exec::Command::default();
        command.push(&self.path);
        for argument in arguments {
            command.push(argument);
        }
        self.offer_to(&mut command);
        command
    }

    /// Changes when the tool is upgraded.
    pub(super) fn identity(&self) -> String {
        identity_of(&self.path)
    }

    /// What it prints for these arguments, outside the sandbox.
    pub(super) fn ask(&self, arguments: &[&str]) -> Result<String, String> {
        ask(&self.path, arguments)
    }
}

/// Describes the executable at `path` in a way that changes when it is upgraded.
fn identity_of(path: &Path) -> String {
    let resolved = files::resolve(path);
    let stamp = fs::metadata(&resolved).ok().map(|file| (file.len(), file.mtime(), file.mtime_nsec()));
    format!("{} {stamp:?}", resolved.display())
}

fn kind_of(path: &Path) -> &str {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    name.trim_end_matches(|character: char| character.is_ascii_digit() || ".-".contains(character))
}

type Lookup = Arc<OnceLock<Result<Tool, String>>>;

/// Remembers each answer for the rest of the run.
#[derive(Default)]
pub(crate) struct Tools {
    lookups: Mutex<HashMap<String, Lookup>>,
    /// Keeps the answers that are slow to get from one run to the next.
    cache: Option<Arc<LazyCache>>,
}

impl Tools {
    pub(super) fn with_cache(cache: Arc<LazyCache>) -> Self {
        Self { lookups: Mutex::default(), cache: Some(cache) }
    }

    pub(crate) fn find(&self, name: &str) -> Result<Tool, String> {
        let mut lookups = lock(&self.lookups);
        let lookup = Arc::clone(lookups.entry(name.into()).or_default());
        drop(lookups);
        lookup.get_or_init(|| locate(name, self.cache.as_deref())).clone()
    }

    /// Every path at which a tool was sought, or was found behind a shim.
    pub(super) fn paths_sought(&self) -> Vec<PathBuf> {
        let folders: Vec<PathBuf> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        let mut paths = Vec::new();
        for (name, lookup) in lock(&self.lookups).iter() {
            if name.contains('/') {
                paths.push(name.into());
            } else {
                paths.extend(folders.iter().map(|folder| folder.join(name)));
            }
            paths.extend(lookup.get().into_iter().flatten().map(|tool| tool.path.clone()));
        }
        paths
    }

    pub(super) fn installations(&self) -> Vec<PathBuf> {
        let lookups = lock(&self.lookups);
        let found = lookups.values().filter_map(|lookup| lookup.get()?.as_ref().ok());
        found.flat_map(|tool| tool.installations.iter().cloned()).collect()
    }
}

pub(super) fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn not_installed(name: &str) -> String {
    let advice = if name == "pyctd" { "; `pip install checktestdata` brings it" } else { "" };
    format!("`{name}` is not installed, or not on PATH{advice}")
}

fn locate(name: &str, cache: Option<&LazyCache>) -> Result<Tool, String> {
    let found = if !name.contains('/') {
        which::which(name).map_err(|_| not_installed(name))?
    } else if is_executable(name.as_ref()) {
        PathBuf::from(name)
    } else {
        return Err(format!("`{name}` is not an executable file"));
    };
    let path = std::path::absolute(found).map_err(|error| format!("cannot find `{name}`: {error}"))?;
    let inside = |root: &str| Path::new(root.trim()).join("bin").join(path.file_name().unwrap_or_default());
    let real_path = match kind_of(&path) {
        "python" | "pypy" => return python::locate(&path, cache),
        "rustc" => inside(&ask(&path, &["--print", "sysroot"])?),
        "cargo" if is_proxy(&path) => inside(&ask(&path.with_file_name("rustc"), &["--print", "sysroot"])?),
        "go" if is_shim(&path) => inside(&ask(&path, &["env", "GOROOT"])?),
        "node" | "nodejs" if is_shim(&path) => ask(&path, &["-p", "process.execPath"])?.trim().into(),
        "ruby" if is_shim(&path) => ask(&path, &["-e", "print RbConfig.ruby"])?.into(),
        "java" | "javac" if is_shim(&path) => {
            let settings = ask(&path.with_file_name("java"), &["-XshowSettings:properties", "-version"])?;
            let home = settings.lines().find_map(|line| line.trim().strip_prefix("java.home = "));
            home.map_or(path.clone(), inside)
        }
        "dotnet" => return Ok(dotnet(&path)),
        "go" | "node" | "nodejs" | "ruby" | "java" | "javac" => path,
        // Any other program given by its path is the user's own, and its neighbours are not ours to share.
        _ if name.contains('/') => {
            return Ok(Tool { path, installations: Vec::new(), environment: Vec::new() });
        }
        _ => path,
    };
    Ok(installed(real_path))
}

/// The tool at `path`, with the folder above its `bin`, and any conda environment or `node_modules` that holds it.
fn installed(path: PathBuf) -> Tool {
    let resolved = files::resolve(&path);
    let mut tool = Tool { path, installations: Vec::new(), environment: Vec::new() };
    if folder_of(&resolved).ends_with("bin") {
        tool.installations.push(folder_of(folder_of(&resolved)).into());
    }
    if let Some(prefix) = resolved.ancestors().find(|folder| folder.join("conda-meta").is_dir()) {
        tool.installations.push(prefix.into());
        tool.environment.push(("CONDA_PREFIX".into(), prefix.into()));
    }
    // A program from npm needs the packages beside it, such as a test runner's reporters.
    if let Some(packages) = resolved.ancestors().filter(|folder| folder.ends_with("node_modules")).last() {
        tool.installations.push(packages.into());
        tool.environment.push(("NODE_PATH".into(), packages.into()));
    }
    tool
}

/// Describes the `dotnet` program, which is at the top of its installation.
fn dotnet(path: &Path) -> Tool {
    let mut tool = installed(files::resolve(path));
    tool.installations.push(folder_of(&tool.path).into());
    tool
}

/// rustup's stand-ins are links to it, hard or soft.
fn is_proxy(path: &Path) -> bool {
    path.with_file_name("rustup").exists()
}

/// A script, or a link to a version manager that has another name.
fn is_shim(path: &Path) -> bool {
    is_script(path) || files::resolve(path).file_name() != path.file_name()
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// What the tool prints: on standard output, or failing that on standard error.
fn ask(tool: &Path, arguments: &[&str]) -> Result<String, String> {
    let ask = || {
        let mut streams = [tempfile::tempfile()?, tempfile::tempfile()?];
        let mut command = Command::new(tool);
        command
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(streams[0].try_clone()?)
            .stderr(streams[1].try_clone()?);
        let (mut child, started) = (command.spawn()?, Instant::now());
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if started.elapsed() > ANSWER_TIMEOUT => child.kill()?,
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        };
        let mut answer = Vec::new();
        for stream in &mut streams {
            if answer.is_empty() {
                stream.rewind()?;
                stream.take(files::SMALL_FILE.0).read_to_end(&mut answer)?;
            }
        }
        let answer = String::from_utf8_lossy(&answer).into_owned();
        if status.success() {
            Ok(answer)
        } else {
            Err(std::io::Error::other(answer.lines().next().unwrap_or("it failed")))
        }
    };
    ask().map_err(|error| format!("`{}` is not installed properly: {error}", tool.display()))
}
