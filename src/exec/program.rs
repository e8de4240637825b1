//! Describes a program that is ready to run: its command line, environment and working directory.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::isolation::{Role, SandboxProfile};
use super::scratch::ProgramFiles;
use crate::checkers::visible;
use crate::files;
use crate::model::{Driver, INPUT_PLACEHOLDER, Limits};
use crate::units::Bytes;

/// A program that can be run any number of times, under any limits. `build` makes one with
/// `Sandbox::program`.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) role: Role,
    /// Identifies the program in reports. It changes when the program does, and is the same on every machine.
    pub(crate) digest: String,
    /// The text that its runtime prints when it reaches the heap limit that we gave it.
    pub(crate) out_of_memory: Option<String>,
    pub(crate) working_dir: WorkingDir,
    /// Where its built files are. It is `None` for a command or an executable that runs in place.
    pub(crate) build_output: Option<BuildOutput>,
    /// The overlay's driver, if that is what starts the program.
    pub(crate) driver: Option<Arc<Driver>>,
    /// The packages that its project asks to have installed, each with the manifest that asks.
    pub(crate) declared_packages: Vec<(String, PathBuf)>,
    /// The same program, built with sanitizers, if `--sanitize` applies to it.
    pub(crate) sanitized: Option<Arc<Program>>,
    /// If this is such a build, the file names of the solution's own sources, which a finding should point into.
    pub(crate) sanitized_sources: Option<Vec<String>>,
    /// Set if it is timed step by step. The limits of its run are then those of each test.
    pub(super) steps: Option<StepLimits>,
    /// The memory that its runtime needs on top of a heap as large as the memory limit.
    runtime_memory: Bytes,
    argv: Vec<Argument>,
    /// Environment variables that override those of the profile.
    variables: Vec<(OsString, Argument)>,
    /// Shared between clones. A runner compares the pointer to avoid sending the same profile twice.
    pub(super) profile: Arc<SandboxProfile>,
}

/// The limits for a program that is timed step by step. See `supervisor::steps`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct StepLimits {
    /// How much more CPU time a step has if it is not a test.
    pub(crate) set_up_time: Duration,
    /// The length beyond which the step counter is ignored, so that no program can run for ever.
    pub(crate) longest_counter: u64,
}

impl StepLimits {
    /// The environment variable that holds the path of the step counter.
    pub(super) const COUNTER_VARIABLE: &str = "CASEJUDGE_STEP_COUNTER";

    /// Returns the limits of a step that is not a test.
    pub(crate) fn for_set_up(self, of_test: Limits) -> Limits {
        Limits::new(of_test.cpu + self.set_up_time, of_test.memory, of_test.output)
    }
}

/// The cache entry that holds a built program.
#[derive(Clone, Debug)]
pub(crate) struct BuildOutput {
    pub(crate) folder: PathBuf,
    /// A hash of its files and of the commands that made them.
    pub(crate) digest: [u8; 32],
}

/// Everything that a program is given at its start, and every path that it may read. This goes into the cache
/// key of its results.
#[derive(Serialize)]
pub(crate) struct ProgramInputs {
    argv: Vec<OsString>,
    own_name: Option<OsString>,
    variables: Vec<(OsString, OsString)>,
    /// The path of each file within the scratch folder, and the path of its original.
    program_files: Vec<(OsString, OsString)>,
    readable: BTreeSet<OsString>,
    listable: BTreeSet<OsString>,
    runtime_memory: Bytes,
}

/// The directory in which a program starts.
#[derive(Clone, Debug)]
pub(crate) enum WorkingDir {
    /// An empty scratch folder.
    Empty,
    /// A scratch folder with a copy of these files.
    CopyOf(Arc<ProgramFiles>),
    /// An existing folder, which the program may only read.
    ReadOnly(PathBuf),
    /// The folder of a build, which the program may change.
    Build(PathBuf),
}

/// A command line under construction, with everything that it needs to run. It becomes a [`Program`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Command {
    /// The path of the executable, and then its arguments. `PATH` is not searched.
    pub(crate) argv: Vec<Argument>,
    pub(crate) variables: Vec<(OsString, Argument)>,
    pub(crate) needs: RequiredPaths,
    /// See [`Program::enforced`].
    pub(crate) runtime_memory: Bytes,
    /// See [`Program::out_of_memory`].
    pub(crate) out_of_memory: Option<String>,
}

/// The paths outside its scratch folder that a program needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct RequiredPaths {
    /// Folders that come before the system's in its `PATH`.
    pub(crate) search_path: Vec<PathBuf>,
    /// The folders in which its compiler or runtime is installed.
    pub(crate) installations: Vec<PathBuf>,
    /// Files and folders that it may read.
    pub(crate) readable: Vec<PathBuf>,
    /// Folders that it may list, without reading the files in them.
    pub(crate) listable: Vec<PathBuf>,
    /// Folders that it may change.
    pub(crate) writable: Vec<PathBuf>,
}

impl Command {
    /// Appends an argument.
    pub(crate) fn push(&mut self, argument: impl Into<OsString>) {
        self.argv.push(Argument::Fixed(argument.into()));
    }

    /// Sets an environment variable.
    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), Argument::Fixed(value.into())));
    }
}

impl Program {
    pub(super) fn new(
        role: Role,
        command: Command,
        working_dir: WorkingDir,
        profile: Arc<SandboxProfile>,
    ) -> Self {
        Self {
            role,
            digest: String::new(),
            out_of_memory: command.out_of_memory,
            working_dir,
            build_output: None,
            driver: None,
            declared_packages: Vec::new(),
            sanitized: None,
            sanitized_sources: None,
            steps: None,
            runtime_memory: command.runtime_memory,
            argv: command.argv,
            variables: command.variables,
            profile,
        }
    }

    /// Returns this program with `more` environment variables.
    pub(crate) fn with_variables(&self, more: &[(&str, String)]) -> Self {
        let mut program = self.clone();
        program
            .variables
            .extend(more.iter().map(|(name, value)| (name.into(), Argument::Fixed(value.into()))));
        program
    }

    /// If this is `python3 -B FILE`, returns the same Python running `script`, whose first argument is `FILE`.
    pub(crate) fn through_python_script(&self, script: &str) -> Option<Self> {
        let [python, flag, file] = &self.argv[..] else { return None };
        let is_python =
            files::name_of(Path::new(&*python.text())).starts_with("python3") && flag.text() == "-B";
        let [with_script, script] = ["-c", script].map(|word| Argument::Fixed(word.into()));
        let argv = vec![python.clone(), flag.clone(), with_script, script, file.clone()];
        is_python.then(|| Self { argv, ..self.clone() })
    }

    /// Returns this program, timed step by step.
    pub(crate) fn with_steps(&self, limits: StepLimits) -> Self {
        Self { steps: Some(limits), ..self.clone() }
    }

    /// Whether its command line has the `{input}` placeholder.
    pub(crate) fn takes_input_path(&self) -> bool {
        self.argv.iter().any(|argument| argument.text().contains(INPUT_PLACEHOLDER))
    }

    /// Returns this program with `path` in place of each `{input}`.
    pub(crate) fn with_input_path(&self, path: &str) -> Self {
        let mut program = self.clone();
        for argument in program.argv.iter_mut().filter(|argument| argument.text().contains(INPUT_PLACEHOLDER))
        {
            *argument = Argument::FromCase(argument.text().replace(INPUT_PLACEHOLDER, path).into());
        }
        program
    }

    /// Returns a shell that runs a case's `script` with this program's environment and file access.
    pub(crate) fn shell_for(&self, script: String) -> Self {
        let fixed = |text: &str| Argument::Fixed(text.into());
        let argv = vec![fixed("/bin/sh"), fixed("-c"), Argument::FromCase(script.into()), fixed("sh")];
        Self { argv, ..self.clone() }
    }

    /// Collects what a cache key must cover. `rewrite_path` is applied to every string that may hold a path,
    /// so that the caller can make the key independent of where the files are.
    pub(crate) fn inputs_for_key(
        &self,
        limits: &Limits,
        rewrite_path: impl Fn(&OsStr) -> OsString,
    ) -> ProgramInputs {
        let SandboxProfile { environment, readable, listable, .. } = &*self.profile;
        let variables = environment.iter().cloned().chain(self.variables(limits));
        let mut program_files = Vec::new();
        if let WorkingDir::CopyOf(files) = &self.working_dir {
            for (path, original) in files.files.iter().chain(&files.links) {
                program_files.push((path.into(), rewrite_path(original.as_os_str())));
            }
            program_files.extend(files.folders.iter().map(|folder| (folder.into(), OsString::new())));
        }
        ProgramInputs {
            argv: self.command_line(limits).iter().map(|argument| rewrite_path(argument)).collect(),
            own_name: self.own_name(),
            variables: variables.map(|(name, value)| (name, rewrite_path(&value))).collect(),
            program_files,
            readable: readable.iter().map(|path| rewrite_path(path)).collect(),
            listable: listable.iter().map(|path| rewrite_path(path)).collect(),
            runtime_memory: self.runtime_memory,
        }
    }

    /// Whether isolation lets it read the file, or list the folder, at the resolved `path`.
    pub(crate) fn may_read(&self, path: &Path, is_folder: bool) -> bool {
        let SandboxProfile { readable, listable, .. } = &*self.profile;
        let is_within = |roots: &[OsString]| roots.iter().any(|root| path.starts_with(root));
        is_within(readable) || (is_folder && is_within(listable))
    }

    /// The executable and its arguments, with `limits` filled in.
    pub(crate) fn command_line(&self, limits: &Limits) -> Vec<OsString> {
        self.argv.iter().map(|argument| argument.expand(limits)).collect()
    }

    /// The name that an executable which we built sees in `argv[0]`, in place of its path in the cache.
    ///
    /// That path changes with every edit and on every machine, and a usage message would show it. Any other program
    /// sees the path by which it is started.
    pub(crate) fn own_name(&self) -> Option<OsString> {
        let Argument::Fixed(executable) = self.argv.first()? else { return None };
        let name =
            Path::new(executable).strip_prefix(&self.build_output.as_ref()?.folder).ok()?.file_name()?;
        Some(Path::new(".").join(name).into())
    }

    /// The command line as escaped text, with a placeholder for each argument that comes from a case.
    pub(super) fn redacted_command_line(&self, limits: &Limits) -> String {
        let show = |argument: &Argument| match argument {
            Argument::FromCase(_) => "<from the case>".into(),
            _ => visible::escape(argument.expand(limits).as_encoded_bytes()).into_owned(),
        };
        self.argv.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    /// The environment variables that it adds to its profile, with `limits` filled in.
    pub(super) fn variables(&self, limits: &Limits) -> Vec<(OsString, OsString)> {
        self.variables.iter().map(|(name, value)| (name.clone(), value.expand(limits))).collect()
    }

    /// The limits that the supervisor enforces, given those of the case.
    ///
    /// A garbage-collected runtime is told to limit its heap to the case's memory limit, so the process as a
    /// whole is allowed more.
    pub(crate) fn enforced_limits(&self, limits: Limits) -> Limits {
        if self.runtime_memory == Bytes(0) {
            return limits;
        }
        // The garbage collector's tables grow with the heap.
        let tables = limits.memory.0 / 16;
        Limits { memory: Bytes(limits.memory.0 + self.runtime_memory.0 + tables), ..limits }
    }
}

/// One element of a command line, or the value of an environment variable.
#[derive(Clone, Debug)]
pub(crate) enum Argument {
    /// Text that is passed as it is.
    Fixed(OsString),
    /// Like `Fixed`, but it comes from a case, which may be hidden. It is never logged.
    FromCase(OsString),
    /// Text with some of [`Argument::LIMIT_PLACEHOLDERS`] in it. Limits differ between cases, so they are filled in for each
    /// run.
    WithLimits(String),
}

impl Argument {
    /// The placeholders that stand for sizes derived from the memory limit.
    pub(crate) const LIMIT_PLACEHOLDERS: [&str; 5] =
        ["{memory_mib}", "{stack_kib}", "{nursery_mib}", "{heap_goal_mib}", "{memory_hex}"];

    /// The text, with any placeholders left in it.
    pub(crate) fn text(&self) -> std::borrow::Cow<'_, str> {
        match self {
            Self::Fixed(argument) | Self::FromCase(argument) => argument.to_string_lossy(),
            Self::WithLimits(text) => text.into(),
        }
    }

    /// The text, with the placeholders replaced by their values under `limits`.
    pub(crate) fn expand(&self, limits: &Limits) -> OsString {
        /// The largest stack size that the JVM accepts.
        const LARGEST_STACK_KIB: u64 = 1 << 20;
        let mut text = match self {
            Self::Fixed(argument) | Self::FromCase(argument) => return argument.clone(),
            Self::WithLimits(text) => text.clone(),
        };
        let memory_mib = (limits.usable_memory().in_kib() >> 10).max(8);
        // Node crashes if it is told that it may use the whole stack.
        let stack_kib = (limits.stack().in_kib() - Bytes::mib(8).in_kib()).clamp(1024, LARGEST_STACK_KIB);
        // The young generation is small, because one large array has to fit in the rest of the heap.
        let nursery_mib = (memory_mib / 8).clamp(2, 96);
        // This is for a collector that takes a soft limit, and may exceed it a little.
        let heap_goal_mib = memory_mib - memory_mib / 8;
        let values = [memory_mib, stack_kib, nursery_mib, heap_goal_mib].map(|value| value.to_string());
        let values = values.into_iter().chain([format!("{:x}", memory_mib << 20)]);
        for (placeholder, value) in Self::LIMIT_PLACEHOLDERS.into_iter().zip(values) {
            text = text.replace(placeholder, &value);
        }
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_executable_in_the_build_folder_is_renamed() {
        let own_name = |words: &[&str]| {
            let mut command = Command::default();
            words.iter().for_each(|word| command.push(word));
            let mut program = Program::new(Role::Solution, command, WorkingDir::Empty, Arc::default());
            program.build_output = Some(BuildOutput { folder: "/cache/1".into(), digest: [0; 32] });
            program.own_name()
        };
        assert_eq!(own_name(&["/cache/1/solution.bin", "x"]), Some("./solution.bin".into()));
        assert_eq!(own_name(&["/cache/1/out/wc.bin"]), Some("./wc.bin".into()));
        assert_eq!(own_name(&["/usr/bin/mono", "/cache/1/solution.bin"]), None);
        assert_eq!(own_name(&["../generators/run"]), None);
    }

    #[test]
    fn the_logged_command_line_is_escaped_and_has_nothing_from_a_case() {
        let mut command = Command::default();
        ["/bin/a\x1b", "--file={input}"].into_iter().for_each(|argument| command.push(argument));
        let program = Program::new(Role::Solution, command, WorkingDir::Empty, Arc::default());
        let limits = Limits::generous(Bytes::mib(1));

        let with_input = program.with_input_path("secret.in");
        assert_eq!(with_input.command_line(&limits)[1], "--file=secret.in");
        assert_eq!(with_input.redacted_command_line(&limits), r"/bin/a\x1b <from the case>");
        let shell = program.shell_for("echo secret".into());
        assert_eq!(shell.redacted_command_line(&limits), "/bin/sh -c <from the case> sh");
    }
}
