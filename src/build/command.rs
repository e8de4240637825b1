//! Programs that run in place and need no build: executables and command lines.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::runtimes::{self, RuntimeStart};
use super::tools::{self, Tool, Tools};
use super::{BuildError, BuildSummary, Builder, Built, build_dir};
use crate::error::{Error, IoContext};
use crate::exec::{Argument, Command, Role, WorkingDir};
use crate::files::{self, Content, folder_of};
use crate::model::{CommandTemplate, Recipe, ToolSettings};
use crate::resolve::access_policy::AccessPolicy;
use crate::resolve::languages::CLASS_PATH_FLAGS;
use crate::resolve::languages::{Languages, Syntax};
use crate::resolve::{gather, script};
use crate::store::content_hash;

/// A folder that a command names is hashed up to this many files.
const MOST_HASHED: usize = 5000;

impl Builder {
    /// The command that starts `path`, whose first bytes are `start`, and its interpreter if it is a script.
    pub(super) fn script_command(
        &self,
        start: &[u8],
        path: PathBuf,
        policy: &AccessPolicy,
    ) -> Result<(Command, Option<Tool>), BuildError> {
        if script::is_native(start) {
            let mut command = Command::default();
            command.push(path);
            return Ok((command, None));
        }
        let words = script::interpreter_words(start);
        let mut words = words.iter().map(String::as_str);
        let interpreter = find_interpreter(words.next().unwrap_or("sh"), &self.tools, policy)?;
        let mut command = interpreter.command(&words.collect::<Vec<_>>());
        command.push(path);
        Ok((command, Some(interpreter)))
    }

    /// Runs in place, so that it finds its own libraries.
    pub(super) fn executable(
        &self,
        recipe: &Recipe,
        role: Role,
        policy: &AccessPolicy,
    ) -> Result<Built, BuildError> {
        let content = Content::open(&recipe.path)?;
        let path = files::resolve(&recipe.path);
        let start = content.head(script::START_BYTES).cannot("read", &path)?;
        if !script::is_native(&start) && !start.starts_with(b"#!") {
            let extension = match path.extension() {
                Some(extension) => format!(".{}", extension.display()),
                None => "a file without an extension".into(),
            };
            return Err(BuildError::unknown_language(&extension));
        }
        if script::is_native(&start) && !tools::is_executable(&path) {
            return Err(Error::content(&path, None, "not executable; fix that with `chmod +x`").into());
        }
        tracing::debug!(
            "{} needs no build, because it is an executable or has a #! line.",
            files::escaped(&recipe.path)
        );
        let (mut command, interpreter) = self.script_command(&start, path.clone(), policy)?;
        let summary =
            BuildSummary { run: build_dir::describe(&command, folder_of(&path)), ..BuildSummary::default() };
        let mut named = BTreeSet::new();
        if let Some(interpreter) = &interpreter {
            self.fit_script(interpreter, &path, &mut command)?;
            take_in_modules(&path, Syntax::of_tool(interpreter.kind()), policy, &mut command, &mut named)?;
            named.remove(&path);
        }
        command.needs.readable.push(path.clone());
        let own = content.fingerprint().cannot("read", &path)?;
        let mut program = self.program(role, command, WorkingDir::Empty, &recipe.tool_settings);
        program.digest = self.digest_with(own, &named);
        Ok(Built { program, summary })
    }

    /// Files that the command names become absolute and readable, since it runs elsewhere. Case data does not.
    pub(crate) fn command(&self, line: &str, tool_settings: &ToolSettings) -> Result<Built, BuildError> {
        let template =
            CommandTemplate::split(line).map_err(|cause| Error::setup(format!("--command: {cause}")))?;
        let tool = self.tools.find(&template.words[0]).map_err(Error::setup)?;
        let languages = Languages::with(&tool_settings.languages);
        let users_own = AccessPolicy::around(&tool.path, &self.protected, &languages, false);
        let start = Content::open(&tool.path)?.head(script::START_BYTES).cannot("read", &tool.path)?;
        let (mut command, interpreter) = self.script_command(&start, tool.path.clone(), &users_own)?;
        tool.offer_to(&mut command);
        for (name, value) in &template.environment {
            command.set(name, value);
        }
        let mut named = BTreeSet::new();
        if !tool.is_common() {
            named.insert(tool.path.clone());
        }
        for (before, word) in template.words.iter().zip(&template.words[1..]) {
            let word = self.take_in_word(before, word, &languages, &mut command, &mut named)?;
            command.argv.push(word);
        }
        if Syntax::of_tool(tool.kind()) == Syntax::Python {
            self.take_in_python_path(&template, &languages, &mut command, &mut named)?;
        }
        match &interpreter {
            Some(interpreter) => {
                self.fit_script(interpreter, &tool.path, &mut command)?;
                let policy = self.policy_around(&tool.path, &languages);
                take_in_modules(
                    &tool.path,
                    Syntax::of_tool(interpreter.kind()),
                    &policy,
                    &mut command,
                    &mut named,
                )?;
            }
            None => runtimes::fit(&tool, RuntimeStart::Direct, &mut command, || self.cache())?,
        }
        let mut program = self.program(Role::Solution, command, WorkingDir::Empty, tool_settings);
        program.digest = self.digest_with(xxhash_rust::xxh3::xxh3_64(line.as_bytes()), &named);
        Ok(Built { program, summary: BuildSummary { run: line.into(), ..BuildSummary::default() } })
    }

    fn policy_around<'b>(&'b self, path: &Path, languages: &'b Languages) -> AccessPolicy<'b> {
        AccessPolicy::around(path, &self.protected, languages, self.sandbox.is_isolating())
    }

    fn fit_script(&self, interpreter: &Tool, path: &Path, command: &mut Command) -> Result<(), BuildError> {
        runtimes::fit(interpreter, RuntimeStart::Direct, command, || self.cache())?;
        if Syntax::of_tool(interpreter.kind()) == Syntax::Shell {
            let text = Content::open(path)?.head(files::SMALL_FILE.0 as usize).cannot("read", path)?;
            self.offer_named_tools(&text, command)?;
        }
        Ok(())
    }

    /// Lets a script run the usual tools that it names.
    pub(super) fn offer_named_tools(&self, script: &[u8], command: &mut Command) -> Result<(), BuildError> {
        for name in script::tools_named_in(&String::from_utf8_lossy(script)) {
            if let Ok(tool) = self.tools.find(name) {
                tool.offer_to(command);
                runtimes::fit(&tool, RuntimeStart::ThroughScript, command, || self.cache())?;
            }
        }
        Ok(())
    }

    fn take_in_word(
        &self,
        before: &str,
        word: &str,
        languages: &Languages,
        command: &mut Command,
        named: &mut BTreeSet<PathBuf>,
    ) -> Result<Argument, BuildError> {
        if CLASS_PATH_FLAGS.contains(&before) {
            let places = std::env::split_paths(word).map(|place| self.take_in(&place, true, command, named));
            return Ok(Argument::Fixed(std::env::join_paths(places).unwrap_or(word.into())));
        }
        let path = Path::new(word);
        let is_meant_as_path =
            path.is_file() || (path.is_dir() && word.trim_start_matches('/').contains('/'));
        if !is_meant_as_path || before == "-m" {
            return Ok(Argument::Fixed(word.into()));
        }
        let is_code = languages.of_file(&files::resolve(path)).is_some();
        if is_code && path.is_file() {
            take_in_modules(path, Syntax::of(path), &self.policy_around(path, languages), command, named)?;
        }
        Ok(Argument::Fixed(self.take_in(path, is_code, command, named).into()))
    }

    /// Makes a path readable unless it is case data, and gives it as an absolute one.
    fn take_in(
        &self,
        path: &Path,
        is_code: bool,
        command: &mut Command,
        named: &mut BTreeSet<PathBuf>,
    ) -> PathBuf {
        // Java's `lib/*` means every jar in `lib`.
        let resolved = files::resolve(if path.ends_with("*") { folder_of(path) } else { path });
        let is_program = is_code && resolved.is_file();
        if is_program || !self.sandbox.is_private(&resolved) {
            command.needs.readable.push(resolved.clone());
            named.insert(resolved.clone());
        }
        std::path::absolute(path).unwrap_or(resolved)
    }

    /// `python3 -m tool` finds `tool` in the current folder or on `PYTHONPATH`, and the command runs elsewhere.
    fn take_in_python_path(
        &self,
        template: &CommandTemplate,
        languages: &Languages,
        command: &mut Command,
        named: &mut BTreeSet<PathBuf>,
    ) -> Result<(), BuildError> {
        let given = template.environment.iter().rfind(|(name, _)| name == "PYTHONPATH");
        let mut roots: Vec<PathBuf> =
            given.iter().flat_map(|(_, path)| std::env::split_paths(path)).collect();
        for root in &roots {
            self.take_in(root, false, command, named);
        }
        let module = template.words.iter().skip_while(|word| *word != "-m").nth(1);
        if let Some(module) = module {
            roots.insert(0, ".".into());
            for root in &roots {
                self.take_in_python_module(root, module, languages, command, named)?;
            }
        }
        if let Ok(path) = std::env::join_paths(roots.iter().map(|root| files::resolve(root)))
            && !roots.is_empty()
        {
            command.set("PYTHONPATH", path);
        }
        Ok(())
    }

    fn take_in_python_module(
        &self,
        root: &Path,
        module: &str,
        languages: &Languages,
        command: &mut Command,
        named: &mut BTreeSet<PathBuf>,
    ) -> Result<(), BuildError> {
        let top = root.join(module.split('.').next().unwrap_or(module));
        let own = if top.is_dir() { top } else { top.with_extension("py") };
        if !own.exists() {
            return Ok(());
        }
        let policy = self.policy_around(&own, languages);
        policy.check_link(&own)?;
        let sources = gather::read_python_module(&own, &files::resolve(root), &policy)?;
        let paths = sources.paths().map(|path| files::resolve(&sources.root.join(path)));
        named.extend(paths.inspect(|path| command.needs.readable.push(path.clone())));
        command.needs.listable.push(files::resolve(root));
        Ok(())
    }

    /// `own` alone if the program has no other files, or else a hash of it and them.
    fn digest_with(&self, own: u64, named: &BTreeSet<PathBuf>) -> String {
        self.note_users_files(named.iter().cloned());
        let mut hashes = Vec::new();
        for root in named {
            let is_part = |entry: &walkdir::DirEntry| {
                entry.depth() == 0
                    || !(files::is_junk(entry.file_name()) || self.sandbox.is_private(entry.path()))
            };
            let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_part);
            // A folder on a class path may also hold logs and reports, which differ from shard to shard.
            let is_code = |entry: &walkdir::DirEntry| {
                entry.depth() == 0
                    || crate::resolve::languages::has_extension(entry.path(), &["class", "jar"])
                    || Syntax::of(entry.path()) != Syntax::Unknown
            };
            hashes.extend(
                entries
                    .flatten()
                    .take(MOST_HASHED)
                    .filter(is_code)
                    .filter_map(|entry| content_hash(entry.path())),
            );
        }
        if hashes.is_empty() {
            return format!("{own:016x}");
        }
        // Paths differ from machine to machine, and so may their order.
        hashes.sort_unstable();
        let bytes: Vec<u8> = [own].iter().chain(&hashes).flat_map(|hash| hash.to_le_bytes()).collect();
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes))
    }
}

/// Lets a script that runs in place read the local modules that it asks for.
fn take_in_modules(
    script: &Path,
    syntax: Syntax,
    policy: &AccessPolicy,
    command: &mut Command,
    named: &mut BTreeSet<PathBuf>,
) -> Result<(), BuildError> {
    let script = files::resolve(script);
    let sources = gather::read_file(&Recipe::at(&script), syntax, policy)?;
    for path in &sources.supporting {
        let path = files::resolve(&sources.root.join(path));
        command.needs.readable.push(path.clone());
        named.insert(path);
    }
    // Python lists a folder before it opens anything in it.
    if syntax == Syntax::Python && !sources.supporting.is_empty() {
        command.needs.listable.push(folder_of(&script).into());
    }
    Ok(())
}

/// Finds the interpreter that `word` of a `#!` line names. A path that holds only on the author's machine,
/// or that a solution may not use, gives way to the tool of that name here.
fn find_interpreter(word: &str, tools: &Tools, policy: &AccessPolicy) -> Result<Tool, BuildError> {
    let path = Path::new(word);
    let name = if word.contains('/') && !(path.exists() && policy.admits_interpreter(path)) {
        files::name_of(path)
    } else {
        word.into()
    };
    // Any `python3` will do for `python3.9`.
    let major_version = || tools.find(name.split('.').next().filter(|_| !name.contains('/'))?).ok();
    tools.find(&name).or_else(|error| major_version().ok_or(error)).map_err(BuildError::Unsupported)
}
