//! The folder in which one program is built. It runs the build's commands, and notes what they depend on.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tracing::debug;

use super::access_policy::AccessPolicy;
use super::languages::has_extension;
use super::manifest::Inputs;
use super::sources::Sources;
use super::tools::{self, Tool};
use super::{BuildError, Builder, dependencies, script};
use crate::checkers::{Source, visible};
use crate::error::{Error, IoContext, Result};
use crate::exec::{
    self, Argument, Captured, Command, ExceededLimit, Invocation, LeaseOptions, ReadLog, Role, WorkingDir,
};
use crate::files::{self, Content, folder_of};
use crate::model::{Limits, Recipe};
use crate::store::{self, Cache, Dependencies};
use crate::units::Bytes;

/// The most that a build may print or write.
const BUILD_OUTPUT: Bytes = Bytes::mib(512);
/// Our own files in a build directory have names that start with this.
pub(super) const OWN_PREFIX: &str = ".casejudge";

pub(super) struct BuildDir<'a> {
    pub(super) builder: &'a Builder,
    pub(super) recipe: &'a Recipe,
    pub(super) policy: &'a AccessPolicy<'a>,
    role: Role,
    pub(super) folder: PathBuf,
    /// The user's folder that the sources were gathered from.
    origin: PathBuf,
    opened: SystemTime,
    pub(super) inputs: Inputs,
    /// What its commands have looked at, if the system can note that.
    reads: ReadLog,
    /// The words of each command that has run where it cannot.
    unnoted: Vec<Vec<String>>,
    /// The commands that ran since the sources were last laid out.
    pub(super) steps: Vec<String>,
    /// Whether the last command was stopped at a limit, which another try would pass too.
    pub(super) was_stopped: bool,
    /// Whether that was a limit on time.
    pub(super) ran_out_of_time: bool,
    /// Whether any command was, so that a failure may be chance.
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
        origin: PathBuf,
    ) -> Self {
        Self {
            builder,
            recipe,
            policy,
            role: if role == Role::Trusted { role } else { Role::Compiler },
            folder,
            origin,
            opened: SystemTime::now(),
            inputs: Inputs::default(),
            reads: ReadLog::default(),
            unnoted: Vec::new(),
            steps: Vec::new(),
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

    /// The tool of this build that has this path.
    fn tool_at(&self, path: &str) -> Option<Tool> {
        let mut tools = self.inputs.tools.keys().filter_map(|name| self.builder.tools.find(name).ok());
        tools.find(|tool| tool.path == Path::new(path))
    }

    /// Lets `command` run the usual tools that `text` names.
    pub(super) fn offer_tools(&mut self, text: &str, command: &mut Command) {
        for name in tools::named_in(text) {
            if let Ok(tool) = self.tool(name) {
                tool.offer_to(command);
            }
        }
    }

    /// Makes the folder hold `sources` and nothing else. They all get one time, so that `make` takes none as stale.
    pub(super) fn lay_out(&mut self, sources: &Sources) -> Result<()> {
        exec::remove_folder(&self.folder);
        self.steps.clear();
        for folder in [Path::new("")].into_iter().chain(sources.folders.iter().map(PathBuf::as_path)) {
            fs::create_dir_all(self.folder.join(folder)).cannot("create", &self.folder)?;
        }
        sources.files.iter().try_for_each(|(path, bytes)| self.write(path, bytes))
    }

    pub(super) fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(path);
        let write = || {
            fs::create_dir_all(folder_of(&path))?;
            let mut file = fs::File::options().write(true).create_new(true).mode(0o755).open(&path)?;
            file.write_all(bytes)?;
            file.set_modified(self.opened - Duration::from_secs(60))
        };
        write().cannot("write", &path)
    }

    /// Runs a step of the build in the folder. Its failure is [`BuildError::Rejected`].
    pub(super) fn run(&mut self, mut command: Command) -> Result<(), BuildError> {
        let step = describe(&command, &self.folder);
        debug!("Building {} with `{}`.", files::escaped(&self.recipe.path), visible::escape(&step));
        self.steps.push(step);
        if !self.builder.sandbox.pool.can_record_reads() {
            dependencies::ask_for_lists(&mut command);
            self.unnoted.push(command.argv.iter().map(|word| word.text().into()).collect());
        } else if self.tool_at(&command.argv[0].text()).is_some_and(|tool| tool.is_gcc()) {
            // Shortening the paths of system headers takes three quarters of GCC's calls, and each would be noted.
            command.argv.insert(1, Argument::Fixed("-fno-canonical-system-headers".into()));
        }
        let (run, limits) = self.execute(command)?;
        let termination = run.process.termination;
        self.was_stopped = termination.exceeded.is_some();
        self.was_ever_stopped |= self.was_stopped;
        self.ran_out_of_time = matches!(termination.exceeded, Some(ExceededLimit::Cpu | ExceededLimit::Wall));
        if termination.code() == Some(0) {
            return Ok(());
        }
        let stdout = run.stdout.head(2049).cannot("read", "the compiler's output")?;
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
        command.needs.readable.extend(self.recipe.tool_settings.allow_read.iter().cloned());
        for folder in &command.needs.writable {
            store::make_folder(folder).cannot("create", folder)?;
        }
        let program = sandbox.program(self.role, command, WorkingDir::Build(self.folder.clone()));
        let limits = self.recipe.build_limits.unwrap_or(Limits::generous(BUILD_OUTPUT));
        let limits = Limits { output: BUILD_OUTPUT, ..limits };
        let invocation = Invocation { program: &program, arguments: Vec::new(), limits };
        let run_on = |terms| sandbox.pool.lease_with(&program, terms)?.run(&invocation, Source::Bytes(b""));
        let run = run_on(self.reads.lease_options())?;
        // Noting lets a signal interrupt a call, and a build must not fail for that.
        let was_interrupted = run.process.reads.as_ref().is_some_and(|reads| reads.was_interrupted);
        let termination = run.process.termination;
        if was_interrupted && termination.exceeded.is_none() && termination.code() != Some(0) {
            return Ok((run_on(LeaseOptions::default())?, limits));
        }
        Ok((run, limits))
    }

    /// The plain files that the build has made, or changed from `sources`. Links are never followed.
    pub(super) fn products(&self, sources: &Sources) -> Vec<PathBuf> {
        let mut products = Vec::new();
        for entry in walkdir::WalkDir::new(&self.folder).sort_by_file_name().into_iter().flatten() {
            let Ok(path) = entry.path().strip_prefix(&self.folder) else { continue };
            let is_source = |bytes: &Vec<u8>| {
                entry.metadata().is_ok_and(|file| file.len() == bytes.len() as u64)
                    && fs::read(entry.path()).is_ok_and(|now| now == *bytes)
            };
            if entry.file_type().is_file() && !sources.files.get(path).is_some_and(is_source) {
                products.push(path.to_path_buf());
            }
        }
        products
    }

    /// The first bytes of a plain file in the folder. None if it is anything else, or is reached through a link.
    pub(super) fn start_of(&self, path: &Path) -> Option<Vec<u8>> {
        let path = self.folder.join(path);
        if files::resolve(&path) != path {
            return None;
        }
        Content::open(&path).ok()?.head(script::START_BYTES).ok()
    }

    /// Notes a file of the user's that the compiler asked for. The same source in another folder has its own.
    pub(super) fn note_supplied(&mut self, file: &Path) {
        let file = files::normalize_lexically(&std::path::absolute(file).unwrap_or_else(|_| file.into()));
        let common = files::common_folder([self.origin.as_path(), folder_of(&file)]);
        let steps_up = self.origin.iter().count() - common.iter().count();
        let from_origin =
            PathBuf::from("../".repeat(steps_up)).join(file.strip_prefix(&common).unwrap_or(&file));
        self.inputs.supplied.insert(from_origin.into(), store::content_hash(&file));
    }

    /// What the report knows the program by, given the hash of the files that were gathered.
    pub(super) fn digest_with_supplied(&self, gathered: blake3::Hash) -> String {
        let mut digest = gathered;
        for hash in self.inputs.supplied.values() {
            digest = blake3::keyed_hash(digest.as_bytes(), &hash.unwrap_or(0).to_le_bytes());
        }
        digest.to_hex()[..16].into()
    }

    /// Notes a header that the compiler asked for and that is in none of `folders`, so that `watch` waits for it.
    pub(super) fn note_missing(&self, header: &Path, folders: &[&Path]) {
        let folders = folders.iter().copied().chain(self.recipe.headers.iter().map(PathBuf::as_path));
        self.builder.note_missing(folders.map(|folder| files::normalize_lexically(&folder.join(header))));
    }

    /// Stores which files outside the cache the build has depended on. It gives `None` if that is not known.
    pub(super) fn store_dependencies(&self) -> Option<Dependencies> {
        let cache = self.cache().ok()?;
        let reads = if self.builder.sandbox.pool.can_record_reads() {
            self.reads.clone()
        } else {
            self.told_reads()?
        };
        // The key covers the build's own folder, and a tool checks the files that it keeps between builds.
        let is_covered = |path: &Path| {
            path.starts_with(cache.folder()) && files::normalize_lexically(path).starts_with(cache.folder())
        };
        // A cache that is full costs only time.
        Dependencies::store(cache, &reads, self.opened, is_covered).ok()?
    }

    /// What the commands read, by their own account. It is `None` unless each was a C or C++ compiler.
    fn told_reads(&self) -> Option<ReadLog> {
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
        for words in &self.unnoted {
            let (program, arguments) = words.split_first()?;
            let compiler = self.tool_at(program).filter(Tool::is_c_compiler)?;
            let paths = self.builder.search_paths.paths_behind(&compiler, arguments, &headers)?;
            paths.iter().for_each(|path| reads.assume_read(path));
        }
        Some(reads)
    }

    /// Leaves only plain, usable files, without what was made on the way. A link could lead anywhere,
    /// so one that leads to a file in the folder becomes that file, and the others go.
    pub(super) fn tidy(&self, sources: &Sources) -> Result<()> {
        self.tidy_folder(&self.folder, sources, 0).cannot("store a built program in", &self.folder)
    }

    fn tidy_folder(&self, folder: &Path, sources: &Sources, depth: usize) -> io::Result<()> {
        const DEEPEST: usize = 64;
        let open_up = |path: &Path| fs::set_permissions(path, fs::Permissions::from_mode(0o755));
        open_up(folder)?;
        for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
            let path = entry.path();
            let kind = entry.file_type()?;
            let is_source = path.strip_prefix(&self.folder).is_ok_and(|path| sources.has(path));
            let is_ours = entry.file_name().as_encoded_bytes().starts_with(OWN_PREFIX.as_bytes());
            if kind.is_dir() && (is_ours || path.ends_with("CMakeFiles") || depth == DEEPEST) {
                open_up(&path)?;
                exec::remove_folder(&path);
            } else if kind.is_dir() {
                self.tidy_folder(&path, sources, depth + 1)?;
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

/// A command as people would type it in `folder`, cut if it is long.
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
