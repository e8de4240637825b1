//! Makes the command that starts a built program, and chooses what it finds in its working folder.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::BuildError;
use super::build_dir::{OUTPUT_PREFIX, describe};
use super::cached::{BuildRequest, StoredBuild};
use super::placeholders::{BINARY, Values};
use super::runtimes::{self, RuntimeStart};
use crate::error::IoContext;
use crate::exec::{Argument, Command, ProgramFiles, Role, WORKING_FOLDER, WorkingDir};
use crate::files::{self, Content, name_text};
use crate::resolve::languages::{CLASS_PATH_FLAGS, Syntax, has_extension};
use crate::resolve::overlay::PYTHON_RUNNER;
use crate::resolve::scan::code;
use crate::resolve::script;
use crate::resolve::tree::parent;

/// A validator that uses BAPCtools' `validation.h` doubles as a generator if its own path has this folder in it.
const GENERATORS_FOLDER: &str = "generators";
/// This folder is beside the working folder, and holds a link to a program that is itself a Python package.
const PACKAGES_FOLDER: &str = "packages";

/// The names beside the working folder that casejudge itself uses, apart from hidden ones.
const SCRATCH_ENTRIES: [&str; 3] = [WORKING_FOLDER, GENERATORS_FOLDER, PACKAGES_FOLDER];

/// How the result of a build is started. Paths are relative to the build's folder.
#[derive(Clone, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "a build has few of these")]
pub(super) enum Start {
    Language(ByLanguage),
    /// An executable or a script.
    File(OsString),
    /// A program for .NET.
    Assembly(OsString),
}

/// The values for a language's `run` command.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ByLanguage {
    pub(super) language: String,
    pub(super) main: OsString,
    pub(super) sources: Vec<OsString>,
    /// The folder that holds the compiler's output.
    pub(super) folder: OsString,
    pub(super) class: String,
    /// The Python module to run, if `main` has to be started as part of its package.
    pub(super) module: Option<String>,
    /// The function of that module that is the program.
    pub(super) function: Option<String>,
    /// The name under which Python must be able to import the top folder.
    pub(super) package: Option<String>,
    pub(super) arguments: Vec<String>,
    /// More places for Java's classes or Python's modules.
    pub(super) search_path: Vec<OsString>,
    /// Whether `main` is the driver of an overlay.
    pub(super) has_driver: bool,
}

/// One product of a stored build, on its way to being a program.
pub(super) struct Launch<'a> {
    pub(super) request: &'a BuildRequest<'a>,
    pub(super) stored: &'a StoredBuild,
    pub(super) start: &'a Start,
    pub(super) runs_as: Role,
}

impl Launch<'_> {
    /// Returns the command, the same for people to read, and where it runs.
    pub(super) fn prepare(&self) -> Result<(Command, String, WorkingDir), BuildError> {
        let BuildRequest { builder, recipe, role, tree, .. } = *self.request;
        let (mut command, shown) = match self.start {
            Start::Language(start) => self.by_language(start)?,
            Start::File(path) => self.by_file(path.as_ref())?,
            Start::Assembly(path) => {
                let dotnet = builder.tools.find("dotnet").map_err(BuildError::Unsupported)?;
                let mut command = dotnet.command(&[]);
                command.push(self.stored.folder.join(path));
                runtimes::fit(&dotnet, RuntimeStart::Direct, &mut command, || builder.cache())?;
                (command, format!("dotnet {}", path.display()))
            }
        };
        command.needs.readable.push(self.stored.folder.clone());
        command.needs.readable.extend(tree.linked.values().map(|(original, _)| original.clone()));
        if self.runs_as == Role::Trusted && matches!(self.start, Start::File(path) if path == "run") {
            return Ok((command, shown, WorkingDir::ReadOnly(self.stored.folder.clone())));
        }

        let mut files = self.working_files();
        if let Start::Language(ByLanguage { package: Some(name), .. }) = self.start {
            let top = Path::new("..").join(WORKING_FOLDER).join(self.source_folder());
            files.links.push((Path::new(PACKAGES_FOLDER).join(name), top));
        }
        let is_generator = role == Role::Trusted
            && (self.runs_as != role || files::folder_of(&recipe.path).ends_with(GENERATORS_FOLDER));
        if let Some(Argument::Fixed(program)) = command.argv.first_mut()
            && Path::new(program).starts_with(&self.stored.folder)
        {
            let own_name = Path::new(WORKING_FOLDER).join(Path::new(program).file_name().unwrap_or_default());
            if is_generator {
                let link = Path::new(GENERATORS_FOLDER).join("run");
                let original = std::mem::replace(program, Path::new("..").join(&link).into());
                files.links.push((link, original.into()));
            } else if role != Role::Trusted && !files.folders.contains(&own_name) {
                // An executable sees `./NAME` as its own path, and may start itself again by that.
                files.link_if_free(own_name, program.clone().into());
            }
        }
        let is_empty = files.files.is_empty() && files.links.is_empty();
        Ok((command, shown, if is_empty { WorkingDir::Empty } else { WorkingDir::CopyOf(Arc::new(files)) }))
    }

    /// Returns where the program's scripts are. A solution runs a copy, so that it can write beside itself as it does
    /// for its author.
    fn source_folder(&self) -> &Path {
        if self.request.role == Role::Trusted { &self.stored.folder } else { Path::new(".") }
    }

    fn by_language(&self, start: &ByLanguage) -> Result<(Command, String), BuildError> {
        let BuildRequest { builder, policy, .. } = *self.request;
        let unknown = || BuildError::Unsupported(format!("the language `{}` is not known", start.language));
        let language = policy.languages.named(&start.language).ok_or_else(unknown)?;
        let folder = files::normalize_lexically(&self.stored.folder.join(&start.folder));
        let mut command = language.run.expand(&Values {
            source_folder: self.source_folder(),
            folder: &folder,
            binary: &folder.join(BINARY),
            sources: &start.sources.iter().map(PathBuf::from).collect::<Vec<_>>(),
            main: start.main.as_ref(),
            class: &start.class,
            cache: &builder.cache()?.tool_folder(&start.language),
        });
        command.needs.readable.extend(language.allow_read.iter().cloned());
        let syntax = Syntax::of(start.main.as_ref());
        match syntax {
            Syntax::Python => self.add_python_path(start, &mut command),
            Syntax::Ruby => self.add_ruby_path(&mut command),
            Syntax::Go => runtimes::fit_go(&mut command),
            _ => self.add_class_path(start, &mut command),
        }
        if start.has_driver && language.run.tool().is_some_and(|tool| tool.ends_with("java")) {
            command.argv.insert(1, Argument::Fixed("-enableassertions".into()));
        }
        start.arguments.iter().for_each(|argument| command.push(argument));
        let shown = describe(&command, &self.stored.folder);
        if let Some(name) = language.run.tool() {
            let tool = builder.tools.find(name).map_err(BuildError::Unsupported)?;
            command.argv[0] = Argument::Fixed(tool.path.clone().into());
            tool.offer_to(&mut command);
            runtimes::fit(&tool, RuntimeStart::Direct, &mut command, || builder.cache())?;
        }
        if syntax == Syntax::Shell {
            self.offer_tools(start.main.as_ref(), &mut command)?;
        }
        command.out_of_memory = language.out_of_memory.clone().or(command.out_of_memory);
        Ok((command, shown))
    }

    fn add_python_path(&self, start: &ByLanguage, command: &mut Command) {
        let roots = start.search_path.iter().map(|root| self.source_folder().join(root));
        let packages = start.package.iter().map(|_| Path::new("..").join(PACKAGES_FOLDER));
        let has_own = command.variables.iter().any(|(name, _)| name == "PYTHONPATH");
        let is_needed = parent(start.main.as_ref()) != Path::new("")
            || start.search_path.len() > 1
            || start.package.is_some();
        if let (Ok(path), true) = (std::env::join_paths(packages.chain(roots)), is_needed && !has_own) {
            command.set("PYTHONPATH", path);
        }
        let main = self.source_folder().join(&start.main);
        let Some(position) = command.argv.iter().position(|word| word.text() == main.to_string_lossy())
        else {
            return;
        };
        if let Some(module) = &start.module {
            let words = match &start.function {
                Some(function) => {
                    ["-c".into(), format!("import {module}; raise SystemExit({module}.{function}())")]
                }
                None => ["-m".into(), module.clone()],
            };
            command.argv.splice(position..=position, words.map(|word: String| Argument::Fixed(word.into())));
        }
        if let Some(runner) =
            self.stored.contents.files().find(|path| start.has_driver && path.ends_with(PYTHON_RUNNER))
        {
            command.argv.insert(position, Argument::Fixed(self.source_folder().join(runner).into()));
        }
    }

    /// Puts a project's `lib` on the load path, as Bundler and RubyGems do.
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
            for path in start.search_path.iter().map(Path::new) {
                class_path.push(":");
                class_path.push(
                    self.request
                        .tree
                        .linked
                        .get(path)
                        .map_or(self.stored.folder.join(path), |link| link.0.clone()),
                );
            }
        }
    }

    fn by_file(&self, path: &Path) -> Result<(Command, String), BuildError> {
        let BuildRequest { builder, policy, .. } = *self.request;
        let original = self.stored.folder.join(path);
        let head = Content::open(&original)?.head(script::START_BYTES).cannot("read", &original)?;
        let location = if script::is_native(&head) { original } else { self.source_folder().join(path) };
        let (mut command, interpreter) = builder.script_command(&head, location, policy)?;
        let shown = describe(&command, &self.stored.folder);
        if let Some(interpreter) = interpreter {
            runtimes::fit(&interpreter, RuntimeStart::Direct, &mut command, || builder.cache())?;
            self.offer_tools(path, &mut command)?;
            if Syntax::of_tool(interpreter.kind()) == Syntax::Ruby {
                self.add_ruby_path(&mut command);
            }
        }
        let libraries = self.stored.contents.files().filter(|path| script::is_shared_library(path));
        let folders: Vec<PathBuf> =
            libraries.map(|library| self.stored.folder.join(parent(library))).collect();
        if let (Ok(search_path), false) = (std::env::join_paths(&folders), folders.is_empty()) {
            command.set("LD_LIBRARY_PATH", search_path);
        }
        Ok((command, shown))
    }

    /// Lets a script run the usual tools that it names. The ICPC package format lets `run` rely on Python.
    fn offer_tools(&self, script: &Path, command: &mut Command) -> Result<(), BuildError> {
        let path = self.stored.folder.join(script);
        let mut text = Content::open(&path)?.head(files::SMALL_FILE.0 as usize).cannot("read", &path)?;
        if script == Path::new("run") {
            text.extend(b" python3");
        }
        self.request.builder.offer_named_tools(&text, command)
    }

    /// Lists each NAME of a string `"../NAME…"` in the program's sources.
    fn names_in_parent_folder(&self) -> BTreeSet<String> {
        let BuildRequest { policy, tree, .. } = *self.request;
        let mut names = BTreeSet::new();
        for path in tree
            .own_paths()
            .filter(|path| policy.languages.is_code(path) && tree.bytes(path).contains_str("../"))
        {
            let text = tree.text(path);
            let below =
                code::quoted(&text).filter_map(|string| string.strip_prefix("../")?.split('/').next());
            names.extend(below.filter(|name| !name.is_empty() && !name.starts_with('.')).map(String::from));
        }
        names
    }

    /// Lists what the working folder holds: the program's files, without the compiler's output.
    ///
    /// The author may start the program from any folder on the way down to it, so the data files of those folders are
    /// at the top as well. A jury program gets only its data.
    fn working_files(&self) -> ProgramFiles {
        let BuildRequest { policy, role, tree, .. } = *self.request;
        let (main, is_script) = match self.start {
            Start::Language(start) => (
                &start.main,
                policy.languages.named(&start.language).is_some_and(|known| known.is_interpreted()),
            ),
            Start::File(path) => (path, true),
            Start::Assembly(path) => (path, false),
        };
        // A shell looks for the files that a script names in the working folder.
        let is_shell = Syntax::of(main.as_ref()) == Syntax::Shell || main == "run";
        let is_output = |path: &Path| {
            path.ends_with(BINARY)
                || path.iter().any(|part| part == "__pycache__" || name_text(part).starts_with(OUTPUT_PREFIX))
                || (!is_script && !tree.has(path) && has_extension(path, &["class", "jar", "dll", "json"]))
        };
        let contents = &self.stored.contents;
        let folders = contents.folders().map(|path| (path, None));
        let copies = contents.files().map(|path| (path, Some((self.stored.folder.join(path), false))));
        let links = tree.linked.iter().map(|(path, (original, _))| (&**path, Some((original.clone(), true))));
        let entries: Vec<_> =
            folders.chain(copies).chain(links).filter(|(path, _)| !is_output(path)).collect();

        let mut layout = BTreeMap::from([(PathBuf::from(WORKING_FOLDER), None)]);
        for folder in parent(main.as_ref()).ancestors().collect::<Vec<_>>().into_iter().rev() {
            let takes_code = is_shell || (folder == Path::new("") && role != Role::Trusted);
            for (path, original) in
                entries.iter().filter(|(path, _)| takes_code || !policy.languages.is_code(path))
            {
                let Ok(within) = path.strip_prefix(folder) else { continue };
                let path = Path::new(WORKING_FOLDER).join(within);
                if layout.get(parent(&path)) == Some(&None) {
                    layout.entry(path).or_insert_with(|| original.clone());
                }
            }
        }
        let mut files = ProgramFiles::default();
        // An IDE starts a program in a folder of its own, from which the data is at `../NAME`.
        for name in self.names_in_parent_folder() {
            let original = Path::new(WORKING_FOLDER).join(&name);
            if layout.contains_key(&original) && !SCRATCH_ENTRIES.contains(&&*name) {
                files.links.push((name.into(), original));
            }
        }
        for (path, original) in layout {
            match original {
                None => files.folders.push(path),
                Some((original, false)) => files.files.push((path, original)),
                Some((original, true)) => files.links.push((path, original)),
            }
        }
        files
    }
}
