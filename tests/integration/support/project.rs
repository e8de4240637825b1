//! The temporary folder in which a test writes its files and runs the binary.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::report::with_page_data;
use super::{BINARY, CommandOutput, in_repository, tree};

/// A temporary folder for one test, which is removed when this is dropped.
///
/// Commands run in its subfolder `work`, and all the file names that methods take are relative to that. Its
/// subfolders `tmp` and `cache` are the commands' temporary folder and cache.
pub struct Project {
    pub(super) root: tempfile::TempDir,
    pub(super) binary: PathBuf,
    /// The user that commands run as, if that is not the current one.
    pub(super) uid: Option<u32>,
    /// Extra environment variables for every command.
    environment: Vec<(String, String)>,
}

impl Project {
    pub fn new() -> Self {
        let root = tempfile::tempdir_in(fs::canonicalize(std::env::temp_dir()).unwrap()).unwrap();
        ["work", "tmp", "cache"].iter().for_each(|name| fs::create_dir(root.path().join(name)).unwrap());
        Self { root, binary: BINARY.into(), uid: None, environment: Vec::new() }
    }

    /// Sets an environment variable for every command that the project runs.
    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Returns the absolute path of the file `name`.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    /// Returns the absolute path of the cache folder.
    pub fn cache(&self) -> PathBuf {
        self.root.path().join("cache")
    }

    /// Writes a file, and creates its parent folders.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_executable(&self, name: &str, script: impl AsRef<[u8]>) -> &Self {
        self.write(name, script);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Writes a test case as `NAME.in` and `NAME.ans`.
    pub fn case(&self, name: &str, input: impl AsRef<[u8]>, answer: impl AsRef<[u8]>) -> &Self {
        self.write(format!("{name}.in"), input).write(format!("{name}.ans"), answer)
    }

    /// Creates a symbolic link called `name` that points to `target`.
    pub fn link(&self, name: &str, target: impl AsRef<Path>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        self
    }

    /// Copies the file or folder `source` of the repository to `name`.
    pub fn copy(&self, source: &str, name: &str) -> &Self {
        for (path, bytes) in tree(&in_repository(source)) {
            self.write(Path::new(name).iter().chain(Path::new(&path)).collect::<PathBuf>(), bytes);
        }
        self
    }

    /// Writes the files of the fixture `tests/data/classes/NAME.txt` into `folder`.
    ///
    /// In a fixture, each file follows a line `=== PATH`. The line `=== PATH -> TARGET` makes a symbolic link, and
    /// `=== PATH crlf` makes a file with Windows line endings.
    pub fn unpack(&self, name: &str, folder: &str) -> &Self {
        let text = fs::read_to_string(in_repository(&format!("tests/data/classes/{name}.txt"))).unwrap();
        for file in format!("\n{text}").split("\n=== ").skip(1) {
            let (header, content) = file.split_once('\n').unwrap_or((file, ""));
            let content = format!("{}\n", content.trim_end());
            if let Some((path, target)) = header.split_once(" -> ") {
                self.link(&format!("{folder}/{path}"), target);
            } else if let Some(path) = header.strip_suffix(" crlf") {
                self.write(format!("{folder}/{path}"), content.replace('\n', "\r\n"));
            } else {
                self.write(format!("{folder}/{header}"), content);
            }
        }
        self
    }

    /// Copies a program from `tests/data/programs` to the top of the project.
    pub fn program(&self, name: &str) -> &Self {
        self.copy(&format!("tests/data/programs/{name}"), name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Reads every file below the folder `name`, keyed by its relative path.
    ///
    /// An HTML report gets its decompressed data appended, so that a search for leaked text also finds it there.
    pub fn tree(&self, name: &str) -> BTreeMap<String, Vec<u8>> {
        let files = tree(&self.path(name)).into_iter();
        files.map(|(name, bytes)| (name.clone(), with_page_data(&name, bytes))).collect()
    }

    /// Prepares to run `program` in the project, with no standard input and with its output captured.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // These would change what the binary does or prints when the tests themselves run in CI.
        for name in [
            "GITHUB_ACTIONS",
            "GITHUB_STEP_SUMMARY",
            "GITHUB_WORKSPACE",
            "CASEJUDGE_SANDBOX",
            "CASEJUDGE_CACHE_SIZE",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(name);
        }
        command
            .env("TMPDIR", self.root.path().join("tmp"))
            .env("CASEJUDGE_CACHE_DIR", self.root.path().join("cache"));
        command.envs(self.environment.iter().cloned());
        self.switch_user(&mut command);
        command
    }

    /// Prepares to run `casejudge` with the arguments in `line`, which is split as a shell would split it.
    pub fn judge(&self, line: &str) -> Command {
        let mut command = self.command(&self.binary);
        command.args(shell_words::split(line).unwrap());
        command
    }

    /// Runs `casejudge` with the arguments in `line`, and waits for it to exit.
    pub fn run(&self, line: &str) -> CommandOutput {
        CommandOutput::finish(self.judge(line).spawn().unwrap())
    }

    /// Does the same as [`Self::run`], with `input` on standard input.
    pub fn run_with_input(&self, line: &str, input: impl AsRef<[u8]>) -> CommandOutput {
        let mut child = self.judge(line).stdin(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        CommandOutput::finish(child)
    }

    /// Runs a shell script that has `casejudge` on its PATH.
    pub fn shell(&self, script: &str) -> CommandOutput {
        let path = format!("{}:{}", self.binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        CommandOutput::finish(self.command("sh").args(["-c", script]).env("PATH", path).spawn().unwrap())
    }

    /// Returns the executable and the command line of each running process that was started from this project's cache.
    pub fn processes(&self) -> Vec<String> {
        let describe = |process: PathBuf| {
            let executable = fs::read_link(process.join("exe")).unwrap_or_default();
            let line = fs::read(process.join("cmdline")).ok()?;
            Some(format!("{} {}", executable.display(), String::from_utf8_lossy(&line)))
        };
        let lines =
            fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| describe(entry.ok()?.path()));
        let cache = self.cache();
        lines.filter(|line| line.contains(cache.to_str().unwrap())).collect()
    }

    /// Returns whether a running solution has created the file `name` in its working folder.
    pub fn running_solution_has_created(&self, name: &str) -> bool {
        let scratch_folders = fs::read_dir(self.root.path().join("tmp")).unwrap().flatten();
        scratch_folders.into_iter().any(|folder| folder.path().join("work").join(name).exists())
    }

    /// Lists the temporary files and the processes that commands have left behind.
    pub fn leftovers(&self) -> Vec<String> {
        let files = fs::read_dir(self.root.path().join("tmp"))
            .unwrap()
            .map(|entry| entry.unwrap().path().display().to_string());
        files.chain(self.processes()).collect()
    }
}
