//! Finds compilers and interpreters, looking through the shims of pyenv, rustup and their kind.
//!
//! A shim needs the user's environment and home folder, which a sandboxed program does not get.
//! So each tool is asked once, outside the sandbox, where it really is.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::super::sandbox::Needs;
use crate::files::{self, folder_of};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) path: PathBuf,
    installations: Vec<PathBuf>,
    environment: Vec<(OsString, OsString)>,
}

impl Tool {
    pub(super) fn add_to(&self, needs: &mut Needs) {
        needs.search_path.push(folder_of(&self.path).into());
        needs.installations.extend(self.installations.iter().cloned());
        needs.own_files.push(self.path.clone());
        needs.environment.extend(self.environment.iter().cloned());
    }

    /// Changes when the tool is upgraded.
    pub(super) fn identity(&self) -> String {
        let metadata = fs::metadata(&self.path).ok();
        format!(
            "{:?} {:?}",
            files::resolve(&self.path),
            metadata.map(|file| (file.len(), file.modified().ok()))
        )
    }
}

type Lookup = Arc<OnceLock<Result<Tool, String>>>;

/// Remembers each answer for the rest of the run.
#[derive(Default)]
pub(crate) struct Tools(Mutex<HashMap<String, Lookup>>);

impl Tools {
    pub(crate) fn find(&self, name: &str) -> Result<Tool, String> {
        let lookup =
            Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(name.into()).or_default());
        lookup.get_or_init(|| locate(name)).clone()
    }
}

pub(super) fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn locate(name: &str) -> Result<Tool, String> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let found = if name.contains('/') {
        Some(PathBuf::from(name))
            .filter(|path| is_executable(path))
            .ok_or(format!("`{name}` is not an executable file"))?
    } else {
        let mut candidates = std::env::split_paths(&search_path).map(|folder| folder.join(name));
        candidates
            .find(|path| is_executable(path))
            .ok_or(format!("`{name}` is not installed, or not on PATH"))?
    };
    let path = std::path::absolute(found).map_err(|error| format!("cannot find `{name}`: {error}"))?;
    let file_name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let inside = |root: &str| Path::new(root).join("bin").join(file_name);
    let real_path =
        match file_name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.') {
            "python" | "pypy" => return python(&path),
            "rustc" => inside(ask(&path, &["--print", "sysroot"])?.trim()),
            "go" if is_shim(&path) => inside(ask(&path, &["env", "GOROOT"])?.trim()),
            "node" | "nodejs" if is_shim(&path) => ask(&path, &["-p", "process.execPath"])?.trim().into(),
            "java" | "javac" if is_shim(&path) => {
                let settings = ask(&path.with_file_name("java"), &["-XshowSettings:properties", "-version"])?;
                settings
                    .lines()
                    .find_map(|line| line.trim().strip_prefix("java.home = "))
                    .map_or(path.clone(), inside)
            }
            "go" | "node" | "nodejs" | "java" | "javac" => path,
            // Any other program given by its path is the user's own, and its neighbours are not ours to share.
            _ if name.contains('/') => {
                return Ok(Tool { path, installations: Vec::new(), environment: Vec::new() });
            }
            _ => path,
        };
    let resolved = files::resolve(&real_path);
    let installation = Some(folder_of(&resolved)).filter(|folder| folder.ends_with("bin")).map(folder_of);
    Ok(Tool {
        installations: installation.map(PathBuf::from).into_iter().collect(),
        path: real_path,
        environment: Vec::new(),
    })
}

/// A script, or a link to a version manager that has another name.
fn is_shim(path: &Path) -> bool {
    let mut start = [0; 2];
    let is_script =
        fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!";
    is_script || files::resolve(path).file_name() != path.file_name()
}

fn python(path: &Path) -> Result<Tool, String> {
    const QUESTION: &str = "import sys, site\n\
        for path in sys.executable, site.USER_BASE, site.USER_SITE, sys.prefix, getattr(sys, 'base_prefix', sys.prefix):\n \
        print('path:' + str(path))";
    let answer = ask(path, &["-E", "-c", QUESTION])?;
    let paths: Vec<PathBuf> =
        answer.lines().filter_map(|line| line.strip_prefix("path:")).map(PathBuf::from).collect();
    let [executable, user_base, installations @ ..] = &paths[..] else {
        return Err(format!("`{}` did not say where it is installed", path.display()));
    };
    let environment = vec![("PYTHONUSERBASE".into(), user_base.into())];
    Ok(Tool { path: executable.clone(), installations: installations.into(), environment })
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
