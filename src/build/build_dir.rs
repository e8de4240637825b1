//! The folder in which one program is built. It runs the build's commands, and records what they depend on.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::tools::Tool;
use super::{BuildError, Builder, dependencies};
use crate::checkers::{Source, visible};
use crate::error::{Error, IoContext, Result};
use crate::exec::{
    self, Argument, Captured, Command, ExceededLimit, Invocation, LeaseOptions, ReadLog, Role, WorkingDir,
};
use crate::files::{self, Content, folder_of};
use crate::model::{Limits, Recipe};
use crate::resolve::access_policy::AccessPolicy;
use crate::resolve::languages::has_extension;
use crate::resolve::script;
use crate::resolve::tree::{OWN_PREFIX, SourceTree};
use crate::store::{self, Cache, Dependencies};
use crate::units::{self, Bytes};

/// The most that a build may print or write.
const BUILD_OUTPUT: Bytes = Bytes::mib(512);

/// The folders that hold a compiler's output, if that is not at the top, have names that start with this.
pub(super) const OUTPUT_PREFIX: &str = "solution-build";
/// All commands of a build together may take this many times the limit of one.
const TIME_FACTOR: u32 = 5;

/// What only building showed a program to depend on.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// Each tool that was looked for, and which one was found.
    pub(super) tools: BTreeMap<String, Option<String>>,
    /// The paths outside the build's folder that its commands looked at, and those of any precompiled header.
    pub(super) dependencies: Vec<Dependencies>,
    /// Where it was built, if a project's tool may have written that into the program.
    pub(super) built_at: Option<OsString>,
}

impl Inputs {
    /// Checks that all of them are still as they were, for a build that is now in `folder`. The error says what is not.
    pub(super) fn are_current(&self, builder: &Builder, folder: &Path) -> Result<(), String> {
        let has_changed = |(name, identity): &(&String, &Option<String>)| {
            builder.tools.find(name).ok().map(|tool| tool.identity()) != **identity
        };
        if self.built_at.as_ref().is_some_and(|built_at| built_at != folder) {
            Err("the cache has moved".into())
        } else if let Some((name, _)) = self.tools.iter().find(has_changed) {
            Err(format!("the tool `{}` has changed", visible::escape(name)))
        } else if !builder
            .cache()
            .is_ok_and(|cache| self.dependencies.iter().all(|list| list.are_current(cache)))
        {
            Err("a file that it depends on may have changed".into())
        } else {
            Ok(())
        }
    }
}

/// The folder in which the candidates of one tree are built, with all that is known about their commands.
pub(super) struct BuildDir<'a> {
    pub(super) builder: &'a Builder,
    pub(super) recipe: &'a Recipe,
    pub(super) policy: &'a AccessPolicy<'a>,
    role: Role,
    pub(super) folder: PathBuf,
    /// Whether cases will choose between the candidates.
    pub(super) has_cases: bool,
    /// Whether only the compiler's messages about all sources are wanted, and no program.
    pub(super) wants_messages_only: bool,
    opened: SystemTime,
    pub(super) inputs: Inputs,
    /// The user's files and folders that the folder has links to.
    linked: Vec<PathBuf>,
    /// The copies that were made of sources, to give them another name.
    pub(super) copies: Vec<PathBuf>,
    /// What the commands have looked at, if the system can record that.
    reads: ReadLog,
    /// The words of each command that has run where it cannot.
    unrecorded: Vec<Vec<String>>,
    /// The commands that have run since [`BuildDir::take_steps`], for people to read.
    pub(super) steps: Vec<String>,
    /// All that the first command to fail has printed, until a caller takes it. An error holds only the start of that.
    pub(super) first_failure: Option<String>,
    /// How many compiled programs the folder holds.
    pub(super) programs_built: usize,
    /// The CPU time of all commands so far.
    time_used: Duration,
    /// Whether the last command was stopped at a limit, which another try would reach too.
    pub(super) was_stopped: bool,
    /// Whether that was a limit on time.
    pub(super) ran_out_of_time: bool,
    /// Whether any command was stopped, so that a failure may be chance.
    pub(super) was_ever_stopped: bool,
}

impl<'a> BuildDir<'a> {
    /// `role` is that of the program to be built.
    pub(super) fn new(
        builder: &'a Builder,
        recipe: &'a Recipe,
        policy: &'a AccessPolicy,
        role: Role,
        folder: PathBuf,
    ) -> Self {
        Self {
            builder,
            recipe,
            policy,
            role: if role == Role::Trusted { role } else { Role::Compiler },
            folder,
            has_cases: false,
            wants_messages_only: false,
            opened: SystemTime::now(),
            inputs: Inputs::default(),
            linked: Vec::new(),
            copies: Vec::new(),
            reads: ReadLog::default(),
            unrecorded: Vec::new(),
            steps: Vec::new(),
            first_failure: None,
            programs_built: 0,
            time_used: Duration::ZERO,
            was_stopped: false,
            ran_out_of_time: false,
            was_ever_stopped: false,
        }
    }

    pub(super) fn cache(&self) -> Result<&Cache> {
        self.builder.cache()
    }

    /// Finds a tool. If another is found on a later day, or one where there was none, the program is built again.
    pub(super) fn tool(&mut self, name: &str) -> Result<Tool, BuildError> {
        let found = self.builder.tools.find(name);
        self.inputs.tools.insert(name.into(), found.as_ref().ok().map(Tool::identity));
        found.map_err(BuildError::Unsupported)
    }

    /// Returns the tool of this build that has this path.
    fn tool_at(&self, path: &str) -> Option<Tool> {
        let mut tools = self.inputs.tools.keys().filter_map(|name| self.builder.tools.find(name).ok());
        tools.find(|tool| tool.path == Path::new(path))
    }

    /// Lets `command` run the usual tools that `text` names.
    pub(super) fn offer_tools(&mut self, text: &str, command: &mut Command) {
        for name in script::tools_named_in(text) {
            if let Ok(tool) = self.tool(name) {
                tool.offer_to(command);
            }
        }
    }

    /// Makes the folder hold `tree` and nothing else, except for the compiled forms of its sources, which may be old.
    pub(super) fn lay_out(&mut self, tree: &SourceTree) -> Result<()> {
        exec::remove_folder(&self.folder);
        for folder in [Path::new("")].into_iter().chain(tree.folders.iter().map(PathBuf::as_path)) {
            fs::create_dir_all(self.folder.join(folder)).cannot("create", &self.folder)?;
        }
        let stems: BTreeSet<_> =
            tree.paths().filter(|path| self.policy.languages.is_code(path)).map(Path::file_stem).collect();
        let is_old = |path: &Path| {
            has_extension(path, &["o", "d", "hi", "ppu", "class", "gch"])
                && stems.contains(&Path::new(path.file_stem().unwrap_or_default()).file_stem())
        };
        for (path, bytes) in
            tree.files.iter().filter(|(path, _)| self.policy.languages.is_code(path) || !is_old(path))
        {
            self.create(path, bytes).cannot("write", self.folder.join(path))?;
        }
        for (path, (original, _)) in &tree.linked {
            let link = self.folder.join(path);
            fs::create_dir_all(folder_of(&link))
                .and_then(|()| std::os::unix::fs::symlink(original, &link))
                .cannot("create", &link)?;
            self.linked.push(original.clone());
        }
        Ok(())
    }

    /// Creates a file. All files get one time, so that `make` takes none of them for out of date.
    fn create(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let path = self.folder.join(path);
        fs::create_dir_all(folder_of(&path))?;
        let mut file = fs::File::options().write(true).create_new(true).mode(0o755).open(&path)?;
        file.write_all(bytes)?;
        file.set_modified(self.opened - Duration::from_secs(60))
    }

    /// Returns whether the folders above `path` are real ones. A command may have left a link to anywhere.
    fn is_inside(&self, path: &Path) -> bool {
        path.ancestors().skip(1).all(|folder| !self.folder.join(folder).is_symlink())
    }

    /// Writes a file in the folder, replacing any of that name.
    pub(super) fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
        let path = path.as_ref();
        if !self.is_inside(path) {
            return Err(Error::content(path, None, "the build has put a link in its way"));
        }
        self.remove(path);
        self.create(path, bytes).cannot("write", self.folder.join(path))
    }

    /// Removes a file from the folder, if it is there.
    pub(super) fn remove(&self, path: &Path) {
        if self.is_inside(path) {
            let _ = fs::remove_file(self.folder.join(path));
        }
    }

    /// Returns the folder for the next compiled program. The first goes at the top.
    pub(super) fn output_folder(&self) -> Result<PathBuf> {
        if self.programs_built == 0 {
            return Ok(PathBuf::new());
        }
        let folder = PathBuf::from(format!("{OUTPUT_PREFIX}-{}", self.programs_built + 1));
        self.write(folder.join(OWN_PREFIX), b"").map(|()| folder)
    }

    pub(super) fn take_steps(&mut self) -> Vec<String> {
        std::mem::take(&mut self.steps)
    }

    fn limits(&self) -> Limits {
        Limits { output: BUILD_OUTPUT, ..self.recipe.build_limits.unwrap_or(Limits::generous(BUILD_OUTPUT)) }
    }

    /// Runs a step of the build in the folder. Its failure is [`BuildError::Rejected`].
    pub(super) fn run(&mut self, mut command: Command) -> Result<(), BuildError> {
        if self.time_used > self.limits().cpu * TIME_FACTOR {
            let limit = units::show_time(self.limits().cpu * TIME_FACTOR);
            self.was_ever_stopped = true;
            return Err(BuildError::unclear(
                &format!("its programs together take over {limit} to build"),
                Vec::new(),
            ));
        }
        let step = describe(&command, &self.folder);
        debug!("Building {} with `{}`.", files::escaped(&self.recipe.path), visible::escape(&step));
        self.steps.push(step);
        if !self.builder.sandbox.pool.can_record_reads() {
            dependencies::ask_for_lists(&mut command);
            self.unrecorded.push(command.argv.iter().map(|word| word.text().into()).collect());
        } else if self.tool_at(&command.argv[0].text()).is_some_and(|tool| tool.is_gcc()) {
            // Shortening the paths of system headers takes three quarters of GCC's calls, and each would be recorded.
            command.argv.insert(1, Argument::Fixed("-fno-canonical-system-headers".into()));
        }
        let (run, limits) = self.execute(command)?;
        let termination = run.process.termination;
        self.time_used += termination.cpu;
        self.was_stopped = termination.exceeded.is_some();
        self.was_ever_stopped |= self.was_stopped;
        self.ran_out_of_time = matches!(termination.exceeded, Some(ExceededLimit::Cpu | ExceededLimit::Wall));
        if termination.code() == Some(0) {
            return Ok(());
        }
        let read = |stream: &Content| {
            stream.head(files::SMALL_FILE.0 as usize).cannot("read", "the compiler's output")
        };
        let (stdout, stderr) = (read(&run.stdout)?, read(&run.stderr)?);
        self.first_failure
            .get_or_insert_with(|| String::from_utf8_lossy(&[&stdout[..], &stderr].join(&b'\n')).into());
        let stdout = visible::escape_block(&stdout, 2048).replace(&format!("{}/", self.folder.display()), "");
        let said = [stdout, run.process.stderr].join("\n");
        let mut log = format!("the build {}\n{}", termination.describe(&limits), said.trim());
        // The JVM tries a socket whenever it starts, and that is not why a source has errors.
        if let Some(refused) = &run.process.circumstances.refused
            && !said.contains(".java:")
        {
            log +=
                &format!("\nisolation refused {refused}; a build has its own folder, which is also $TMPDIR");
        }
        // GCC calls it an internal error when its assembler or linker is stopped so.
        if said.contains("File size limit exceeded") {
            log += &format!("\na build may write files of up to {BUILD_OUTPUT}");
        }
        run.process.circumstances.check_disk()?;
        if termination.exceeded == Some(ExceededLimit::Starved) {
            return Err(Error::setup(log).into());
        }
        Err(BuildError::Rejected(log))
    }

    /// Runs a command that only asks something, and gives what it printed.
    pub(super) fn ask(&self, command: Command) -> Result<Vec<u8>> {
        self.execute(command)?.0.stdout.head(16 << 20).cannot("read", "the compiler's output")
    }

    fn execute(&self, mut command: Command) -> Result<(Captured, Limits)> {
        let sandbox = &self.builder.sandbox;
        command
            .needs
            .readable
            .extend(self.recipe.tool_settings.allow_read.iter().chain(&self.linked).cloned());
        for folder in &command.needs.writable {
            store::make_folder(folder).cannot("create", folder)?;
        }
        let program = sandbox.program(self.role, command, WorkingDir::Build(self.folder.clone()));
        let limits = self.limits();
        let invocation = Invocation { program: &program, arguments: Vec::new(), limits };
        let run_on = |options| {
            sandbox.pool.lease_with(&program, options)?.capture(&invocation, Source::Bytes(b""), true)
        };
        let run = run_on(self.reads.lease_options())?;
        // Recording lets a signal interrupt a call, and a build must not fail for that.
        let was_interrupted = run.process.reads.as_ref().is_some_and(|reads| reads.was_interrupted);
        let termination = run.process.termination;
        if was_interrupted && termination.exceeded.is_none() && termination.code() != Some(0) {
            return Ok((run_on(LeaseOptions::default())?, limits));
        }
        Ok((run, limits))
    }

    /// Lists the plain files that the build has made, or changed from `tree`. Links are never followed.
    pub(super) fn new_files(&self, tree: &SourceTree) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(&self.folder).sort_by_file_name().into_iter().flatten();
        let new_file = |entry: walkdir::DirEntry| {
            let path =
                entry.path().strip_prefix(&self.folder).ok().filter(|_| entry.file_type().is_file())?;
            // Only the files that were laid out are older than the build.
            let is_untouched = tree.has(path)
                && entry.metadata().ok()?.modified().ok()? < self.opened - Duration::from_secs(30);
            (!is_untouched).then(|| path.into())
        };
        entries.filter_map(new_file).collect()
    }

    /// Returns the first bytes of a plain file in the folder, unless it is reached through a link.
    pub(super) fn read(&self, path: &Path, most_bytes: usize) -> Option<Vec<u8>> {
        let path = self.folder.join(path);
        if files::resolve(&path) != path {
            return None;
        }
        Content::open(&path).ok()?.head(most_bytes).ok()
    }

    /// Returns enough of a file in the folder to tell whether it is an executable or a script.
    pub(super) fn head_of(&self, path: &Path) -> Option<Vec<u8>> {
        self.read(path, script::START_BYTES)
    }

    /// Stores which files outside the cache the build has depended on. It gives `None` if that is not known.
    pub(super) fn store_dependencies(&self) -> Option<Dependencies> {
        let cache = self.cache().ok()?;
        let reads = if self.builder.sandbox.pool.can_record_reads() {
            self.reads.clone()
        } else {
            self.reads_listed_by_compilers()?
        };
        // The key covers the build's own folder, and a tool checks the files that it keeps between builds.
        let is_covered = |path: &Path| {
            path.starts_with(cache.folder()) && files::normalize_lexically(path).starts_with(cache.folder())
        };
        // A cache that is full costs only time.
        Dependencies::store(cache, &reads, self.opened, is_covered).ok()?
    }

    /// Returns what the commands read, by their own account. It is `None` unless each was a C or C++ compiler.
    fn reads_listed_by_compilers(&self) -> Option<ReadLog> {
        let mut headers = BTreeSet::new();
        for entry in walkdir::WalkDir::new(&self.folder).into_iter().flatten() {
            if entry.file_type().is_file() {
                let listed = dependencies::listed_in(entry.path()).into_iter();
                headers.extend(
                    listed.map(|path| files::normalize_lexically(&folder_of(entry.path()).join(path))),
                );
            }
        }
        let reads = ReadLog::default();
        for words in &self.unrecorded {
            let (program, arguments) = words.split_first()?;
            let compiler = self.tool_at(program).filter(Tool::is_c_compiler)?;
            let paths = self.builder.search_paths.paths_behind(&compiler, arguments, &headers)?;
            paths.iter().for_each(|path| reads.assume_read(path));
        }
        Some(reads)
    }

    /// Leaves only plain, usable files, without what was made on the way. A link could lead anywhere,
    /// so one that leads to a file in the folder becomes that file, and the others go.
    pub(super) fn tidy(&self, tree: &SourceTree) -> Result<()> {
        self.tidy_folder(&self.folder, tree, 0).cannot("store a built program in", &self.folder)
    }

    fn tidy_folder(&self, folder: &Path, tree: &SourceTree, depth: usize) -> io::Result<()> {
        const DEEPEST: usize = 64;
        let open_up = |path: &Path| fs::set_permissions(path, fs::Permissions::from_mode(0o755));
        open_up(folder)?;
        for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
            let path = entry.path();
            let kind = entry.file_type()?;
            let is_source = path.strip_prefix(&self.folder).is_ok_and(|path| tree.has(path));
            let is_ours = entry.file_name().as_encoded_bytes().starts_with(OWN_PREFIX.as_bytes());
            if kind.is_dir() && (is_ours || path.ends_with("CMakeFiles") || depth == DEEPEST) {
                open_up(&path)?;
                exec::remove_folder(&path);
            } else if kind.is_dir() {
                self.tidy_folder(&path, tree, depth + 1)?;
            } else if kind.is_file()
                && (is_source || !(is_ours || has_extension(&path, &["o", "d", "hi", "ppu"])))
            {
                open_up(&path)?;
            } else {
                let target = files::resolve(&path);
                fs::remove_file(&path)?;
                if kind.is_symlink() && target.starts_with(&self.folder) && target.is_file() {
                    fs::hard_link(target, &path)?;
                    open_up(&path)?;
                }
            }
        }
        Ok(())
    }
}

/// Spells a command as people would type it in `folder`, cut if it is long.
pub(super) fn describe(command: &Command, folder: &Path) -> String {
    const LONGEST: usize = 400;
    let folder = folder.to_string_lossy();
    let mut words: Vec<String> = command.argv.iter().map(|word| word.text().replace(&*folder, ".")).collect();
    for word in words.iter_mut().filter(|word| word.starts_with('/')) {
        *word = files::name_text(Path::new(word).file_name().unwrap_or_default());
    }
    let quoted =
        words.iter().map(|word| if word.contains(' ') { shell_words::quote(word) } else { word.into() });
    let line = quoted.collect::<Vec<_>>().join(" ");
    match line.floor_char_boundary(LONGEST) {
        end if end < line.len() => format!("{} …", &line[..end]),
        _ => line,
    }
}
