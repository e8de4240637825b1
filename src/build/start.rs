//! Makes the command that starts a built program, and chooses what it finds in its working folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::access_policy::AccessPolicy;
use super::assignment::PYTHON_RUNNER;
use super::languages::{Syntax, has_extension};
use super::manifest::StoredBuild;
use super::placeholders::{BINARY, Values};
use super::runtimes::{self, RuntimeStart};
use super::sources::parent;
use super::{BuildError, Builder, script};
use crate::build::languages::CLASS_PATH_FLAGS;
use crate::error::IoContext;
use crate::exec::{Argument, Command, ProgramFiles, Role, WORKING_FOLDER, WorkingDir};
use crate::files::{self, Content};
use crate::model::Language;

/// Beside the working folder: where the copy of a program that is one script lies.
const SCRIPT_FOLDER: &str = "program";
pub(super) const GENERATORS_FOLDER: &str = "generators";

/// How a build's result is started. Paths are within its folder.
#[derive(Serialize, Deserialize)]
pub(super) enum Start {
    Language(ByLanguage),
    /// An executable or a script.
    File(OsString),
    /// A program for .NET.
    Assembly(OsString),
}

/// What a language's `run` command needs.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ByLanguage {
    pub(super) language: String,
    pub(super) main: OsString,
    pub(super) units: Vec<OsString>,
    pub(super) class: String,
    /// For Python, if `main` has to be started as part of its package.
    pub(super) module: Option<String>,
    /// The function of that module that is the program.
    pub(super) function: Option<String>,
    pub(super) arguments: Vec<String>,
    /// More places for Java's classes or Python's modules.
    pub(super) search_path: Vec<OsString>,
    /// Whether `main` is the driver of an overlay.
    pub(super) has_driver: bool,
}

/// A stored build, on its way to being a program.
pub(super) struct RunCommandBuilder<'a> {
    pub(super) builder: &'a Builder,
    pub(super) stored: &'a StoredBuild,
    pub(super) policy: &'a AccessPolicy<'a>,
    pub(super) role: Role,
    pub(super) is_single: bool,
}

impl RunCommandBuilder<'_> {
    /// The command, the same for people to read, and where it runs.
    pub(super) fn start(&self) -> Result<(Command, String, WorkingDir), BuildError> {
        let (mut command, shown) = match &self.stored.manifest.start {
            Start::Language(start) => self.by_language(start)?,
            Start::File(path) => self.file(path.as_ref())?,
            Start::Assembly(path) => {
                let dotnet = self.builder.tools.find("dotnet").map_err(BuildError::Unsupported)?;
                let mut command = dotnet.command(&[]);
                command.push(self.stored.folder.join(path));
                runtimes::fit(&dotnet, RuntimeStart::Direct, &mut command, || self.builder.cache())?;
                (command, format!("dotnet {}", path.display()))
            }
        };
        command.needs.readable.push(self.stored.folder.clone());
        Ok((command, shown, self.place()))
    }

    /// Where the program's scripts are, from its working folder. A solution runs a copy, so that it can write
    /// beside itself as it does for its author.
    fn source_folder(&self) -> PathBuf {
        match self.role {
            Role::Trusted => self.stored.folder.clone(),
            _ if self.is_single => Path::new("..").join(SCRIPT_FOLDER),
            _ => ".".into(),
        }
    }

    fn language(&self, start: &ByLanguage) -> Result<&Language, BuildError> {
        let unknown = || BuildError::Unsupported(format!("the language `{}` is not known", start.language));
        self.policy.languages.named(&start.language).ok_or_else(unknown)
    }

    fn by_language(&self, start: &ByLanguage) -> Result<(Command, String), BuildError> {
        let language = self.language(start)?;
        let source_folder = self.source_folder();
        let values = Values {
            source_folder: &source_folder,
            folder: &self.stored.folder,
            sources: &start.units.iter().map(PathBuf::from).collect::<Vec<_>>(),
            main: start.main.as_ref(),
            class: &start.class,
            cache: &self.builder.cache()?.tool_folder(&start.language),
        };
        let mut command = language.run.expand(&values);
        command.needs.readable.extend(language.allow_read.iter().cloned());
        let main = source_folder.join(&start.main);
        let syntax = Syntax::of(&main);
        match syntax {
            Syntax::Python => self.add_python_path(start, &main, &mut command),
            Syntax::Ruby => self.add_ruby_path(&mut command),
            Syntax::Go => runtimes::fit_go(&mut command),
            _ => self.add_class_path(start, &mut command),
        }
        if start.has_driver
            && matches!(syntax, Syntax::Java | Syntax::Kotlin)
            && language.run.tool().is_some_and(|tool| tool.ends_with("java"))
        {
            command.argv.insert(1, Argument::Fixed("-enableassertions".into()));
        }
        for argument in &start.arguments {
            command.push(argument);
        }
        let shown = self.show(&command);
        if let Some(name) = language.run.tool() {
            let tool = self.builder.tools.find(name).map_err(BuildError::Unsupported)?;
            command.argv[0] = Argument::Fixed(tool.path.clone().into());
            tool.offer_to(&mut command);
            runtimes::fit(&tool, RuntimeStart::Direct, &mut command, || self.builder.cache())?;
        }
        if syntax == Syntax::Shell {
            self.offer_tools(start.main.as_ref(), &mut command)?;
        }
        command.out_of_memory = language.out_of_memory.clone().or(command.out_of_memory);
        Ok((command, shown))
    }

    fn show(&self, command: &Command) -> String {
        super::build_dir::describe(command, &self.stored.folder)
            .replace(&format!("../{SCRIPT_FOLDER}/"), "./")
    }

    fn add_python_path(&self, start: &ByLanguage, main: &Path, command: &mut Command) {
        let roots = start.search_path.iter().map(|root| self.source_folder().join(root));
        let has_own = command.variables.iter().any(|(name, _)| name == "PYTHONPATH");
        let is_needed = parent(start.main.as_ref()) != Path::new("") || start.search_path.len() > 1;
        if let Ok(path) = std::env::join_paths(roots)
            && is_needed
            && !has_own
        {
            command.set("PYTHONPATH", path);
        }
        let position = command.argv.iter().position(|word| word.text() == main.to_string_lossy());
        if let (Some(module), Some(position)) = (&start.module, position) {
            let words = match &start.function {
                Some(function) => {
                    ["-c".into(), format!("import {module}; raise SystemExit({module}.{function}())")]
                }
                None => ["-m".into(), module.clone()],
            };
            command.argv.splice(position..=position, words.map(|word: String| Argument::Fixed(word.into())));
        }
        let runner = self.stored.contents.files().find(|path| path.ends_with(PYTHON_RUNNER));
        if let (Some(runner), Some(position), true) = (runner, position, start.has_driver) {
            command.argv.insert(position, Argument::Fixed(self.source_folder().join(runner).into()));
        }
    }

    /// Bundler and RubyGems put a project's `lib` on the load path.
    fn add_ruby_path(&self, command: &mut Command) {
        if self.stored.contents.folders().any(|folder| folder == Path::new("lib")) {
            command
                .variables
                .insert(0, ("RUBYLIB".into(), Argument::Fixed(self.source_folder().join("lib").into())));
        }
    }

    fn add_class_path(&self, start: &ByLanguage, command: &mut Command) {
        let flag = command.argv.iter().position(|word| CLASS_PATH_FLAGS.contains(&&*word.text()));
        if let Some(Argument::Fixed(class_path)) = flag.and_then(|flag| command.argv.get_mut(flag + 1)) {
            for place in &start.search_path {
                class_path.push(":");
                class_path.push(self.stored.folder.join(place));
            }
        }
    }

    fn file(&self, path: &Path) -> Result<(Command, String), BuildError> {
        let original = self.stored.folder.join(path);
        let start = Content::open(&original)?.head(script::START_BYTES).cannot("read", &original)?;
        let is_native = script::is_native(&start);
        let place = if is_native { original } else { self.source_folder().join(path) };
        let (mut command, interpreter) = self.builder.script_command(&start, place, self.policy)?;
        let shown = self.show(&command);
        if let Some(interpreter) = interpreter {
            runtimes::fit(&interpreter, RuntimeStart::Direct, &mut command, || self.builder.cache())?;
            self.offer_tools(path, &mut command)?;
            if Syntax::of_tool(interpreter.kind()) == Syntax::Ruby {
                self.add_ruby_path(&mut command);
            }
        }
        let libraries = self.stored.contents.files().filter(|path| script::is_shared_library(path));
        let folders: Vec<PathBuf> =
            libraries.map(|library| self.stored.folder.join(parent(library))).collect();
        if let Ok(search_path) = std::env::join_paths(&folders)
            && !folders.is_empty()
        {
            command.set("LD_LIBRARY_PATH", search_path);
        }
        Ok((command, shown))
    }

    /// Lets a script run the usual tools that it names. The package format lets `run` count on Python.
    fn offer_tools(&self, script: &Path, command: &mut Command) -> Result<(), BuildError> {
        let path = self.stored.folder.join(script);
        let mut text = Content::open(&path)?.head(files::SMALL_FILE.0 as usize).cannot("read", &path)?;
        if script == Path::new("run") {
            text.extend(b" python3");
        }
        self.builder.offer_named_tools(&text, command)
    }

    fn place(&self) -> WorkingDir {
        let start = &self.stored.manifest.start;
        if self.role == Role::Trusted {
            let is_scripted = matches!(start, Start::File(path) if path == "run");
            return if is_scripted {
                WorkingDir::ReadOnly(self.stored.folder.clone())
            } else {
                WorkingDir::Empty
            };
        }
        let (main, is_script) = match start {
            Start::Language(start) => (&start.main, self.language(start).is_ok_and(Language::is_interpreted)),
            Start::File(path) => (path, true),
            Start::Assembly(path) => (path, false),
        };
        let mut scratch_layout = ScratchLayout::default();
        if self.is_single && is_script {
            scratch_layout.add(self.stored, Path::new(""), SCRIPT_FOLDER, |_| true);
        }
        // A shell looks for the files that a script names in the working folder.
        let is_shell = Syntax::of(main.as_ref()) == Syntax::Shell;
        if !self.is_single || (is_shell && self.stored.contents.files().len() > 1) {
            let is_product = |path: &Path| {
                path.ends_with(BINARY) || (!is_script && has_extension(path, &["class", "jar"]))
            };
            scratch_layout.add(self.stored, Path::new(""), WORKING_FOLDER, |path| !is_product(path));
            // The author may start the program from any folder on the way down to it.
            let mut below: Vec<&Path> = parent(main.as_ref()).ancestors().collect();
            below.pop();
            for folder in below.into_iter().rev() {
                let is_data =
                    |path: &Path| (is_shell || !self.policy.languages.is_code(path)) && !is_product(path);
                scratch_layout.add(self.stored, folder, WORKING_FOLDER, is_data);
            }
        }
        scratch_layout.into_working_dir()
    }
}

/// Starts a compiled program through a link. A validator that uses BAPCtools' `validation.h` doubles as a generator,
/// and tells which it is by whether its own path has this folder in it.
pub(super) fn as_generator(command: &mut Command, build_folder: &Path) -> WorkingDir {
    let Some(Argument::Fixed(program)) = command.argv.first_mut() else { return WorkingDir::Empty };
    if !Path::new(program).starts_with(build_folder) {
        return WorkingDir::Empty;
    }
    let link = Path::new(GENERATORS_FOLDER).join("run");
    let original = std::mem::replace(program, Path::new("..").join(&link).into());
    WorkingDir::CopyOf(Arc::new(ProgramFiles {
        links: vec![(link, original.into())],
        ..ProgramFiles::default()
    }))
}

/// What a scratch folder is to hold. Each place has a file's original, or `None` for a folder.
#[derive(Default)]
struct ScratchLayout(BTreeMap<PathBuf, Option<PathBuf>>);

impl ScratchLayout {
    /// Puts what the build's folder `from` holds in `to`. What is there already stays.
    fn add(&mut self, stored: &StoredBuild, from: &Path, to: &str, is_wanted: impl Fn(&Path) -> bool) {
        let contents = &stored.contents;
        self.0.entry(to.into()).or_default();
        let folders = contents.folders().map(|folder| (folder, None));
        let files = contents
            .files()
            .filter(|path| is_wanted(path))
            .map(|path| (path, Some(stored.folder.join(path))));
        for (path, original) in folders.chain(files) {
            let Ok(within) = path.strip_prefix(from) else { continue };
            let place = Path::new(to).join(within);
            if self.0.get(parent(&place)) == Some(&None) {
                self.0.entry(place).or_insert(original);
            }
        }
    }

    fn into_working_dir(self) -> WorkingDir {
        let mut program_files = ProgramFiles::default();
        for (place, original) in self.0 {
            match original {
                Some(original) => program_files.files.push((place, original)),
                None => program_files.folders.push(place),
            }
        }
        if program_files.files.is_empty() {
            WorkingDir::Empty
        } else {
            WorkingDir::CopyOf(Arc::new(program_files))
        }
    }
}
