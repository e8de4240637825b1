//! Builds programs from source, under limits and isolation, into the cache.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::super::sandbox::Needs;
use super::super::{Breach, Invocation, Limits, Role, Sandbox};
use super::cache::{self, Cache};
use super::languages::{Language, Languages};
use super::sources::Sources;
use super::template::{Template, Values, Word};
use super::tools::Tools;
use super::{BuildError, Program, Recipe, companions, java};
use crate::checkers::{Source, visible};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::units::Bytes;

/// Programs stay runnable for as long as their builder lives.
pub(crate) struct Builder<'a> {
    pub(super) sandbox: &'a Sandbox,
    pub(super) languages: Languages,
    pub(super) tools: Tools,
    /// Resolved. None of them may be taken into another.
    rivals: Vec<PathBuf>,
    cache: OnceLock<Result<Cache, String>>,
}

/// A command and what it needs.
type Step = (Vec<Word>, Needs);

impl<'a> Builder<'a> {
    pub(crate) fn new(
        sandbox: &'a Sandbox,
        languages: &BTreeMap<String, Language>,
        solutions: &[PathBuf],
    ) -> Self {
        let rivals = solutions.iter().map(|path| files::resolve(path)).collect();
        Self {
            sandbox,
            languages: Languages::with(languages),
            tools: Tools::default(),
            rivals,
            cache: OnceLock::new(),
        }
    }

    /// `role` is [`Role::Solution`] or [`Role::Trusted`].
    pub(crate) fn build(&self, recipe: &Recipe, role: Role) -> Result<Program, BuildError> {
        let is_free = role == Role::Trusted || !self.sandbox.is_isolating();
        let is_code = |path: &Path| companions::is_header(path) || self.languages.of_file(path).is_some();
        let permit = |path: &Path| {
            is_free || (is_code(path) && !self.rivals.iter().any(|rival| path.starts_with(rival)))
        };
        let (mut sources, name) = if recipe.path.is_dir() {
            let sources = Sources::of_folder(&recipe.path, &permit)?;
            if sources.is_scripted() {
                return self.build_scripted(sources, recipe, role);
            }
            let name = recipe.language.as_deref().map_or_else(|| sources.language(&self.languages), Ok)?;
            (sources, name)
        } else {
            let Some(name) = self.language_of_file(recipe)? else {
                return self.executable(&recipe.path, role);
            };
            if !is_free && recipe.path.is_symlink() && !is_code(&files::resolve(&recipe.path)) {
                return Err(BuildError::Rejected(
                    "the source is a link to a file that is not source code".into(),
                ));
            }
            (Sources::of_file(recipe, name, &permit)?, name)
        };
        let unknown = || BuildError::Unsupported(format!("the language `{name}` is not known"));
        let (name, language) = self.languages.named(name).ok_or_else(unknown)?;
        if !recipe.permitted_languages.is_empty()
            && !recipe.permitted_languages.iter().any(|permitted| permitted == name)
        {
            return Err(BuildError::Rejected(format!("the problem does not permit the language {name}")));
        }
        let overlays = recipe.overlays.iter().flat_map(|folder| [folder.join(name), folder.join("default")]);
        if let Some(overlay) = overlays.into_iter().find(|overlay| overlay.is_dir()) {
            sources.add_folder(&overlay, &permit)?;
        }
        sources.adapt(name, language, recipe);
        let uses_pypy = name == "python3" && recipe.prefers_pypy && self.tools.find("pypy3").is_ok();
        let pypy = self
            .languages
            .named("pypy3")
            .filter(|_| uses_pypy)
            .map(|(_, pypy)| Language { extensions: language.extensions.clone(), ..pypy.clone() });
        self.build_in_language(&sources, name, pypy.as_ref().unwrap_or(language), recipe, role)
    }

    fn language_of_file<'b>(&'b self, recipe: &'b Recipe) -> Result<Option<&'b str>> {
        let start = Content::open(&recipe.path)?.head(128).cannot("read", &recipe.path)?;
        let first_line = start.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let asks_for_python2 =
            first_line.starts_with(b"#!") && memchr::memmem::find(first_line, b"python2").is_some();
        let by_extension = self.languages.of_file(&recipe.path).map(|(name, _)| name);
        Ok(recipe
            .language
            .as_deref()
            .or(by_extension.map(|name| if asks_for_python2 { "python2" } else { name })))
    }

    fn build_in_language(
        &self,
        sources: &Sources,
        name: &str,
        language: &Language,
        recipe: &Recipe,
        role: Role,
    ) -> Result<Program, BuildError> {
        let units = sources.units(name, language);
        let mentions = |placeholder| {
            language.build.iter().chain([&language.run]).any(|command| command.mentions(placeholder))
        };
        let main = match sources.main(&units, recipe.entry_point.as_deref()) {
            None if mentions("main") => {
                return Err(BuildError::Rejected("cannot tell which file to start; call it `main`".into()));
            }
            main => main.unwrap_or(Path::new("")),
        };
        let tool_cache = self.cache()?.entry(&format!("tool-{}", name.replace('/', "-")));
        let mut values = Values { sources: &units, main, class: "", cache: &tool_cache };
        // A missing interpreter is reported before a build is spent on it.
        self.step(&language.run, &values, Path::new("."), language)?;
        let mut build = language
            .build
            .as_ref()
            .map(|build| self.step(build, &values, Path::new("."), language))
            .transpose()?;
        if let Some((_, needs)) = build.as_mut().filter(|_| mentions("cache")) {
            std::fs::create_dir_all(&tool_cache).cannot("create", &tool_cache)?;
            needs.writable.push(tool_cache.clone());
        }
        let compiler =
            language.build.as_ref().and_then(Template::tool).and_then(|tool| self.tools.find(tool).ok());
        let folder = self.cached(
            sources,
            build,
            &compiler.map(|tool| tool.identity()).unwrap_or_default(),
            recipe,
            role,
        )?;
        let wanted = recipe
            .entry_point
            .as_deref()
            .or(main.file_stem().and_then(|stem| stem.to_str()))
            .unwrap_or_default();
        let class = if mentions("class") { java::main_class(&folder, wanted) } else { Some(String::new()) };
        let class = class.ok_or_else(|| {
            BuildError::Rejected("found no single class with a `main` method; call it `Main`".into())
        })?;
        values.class = &class;
        let (words, mut needs) = self.step(&language.run, &values, &folder, language)?;
        needs.own_files.push(folder);
        let program = self.assemble(role, short(sources.digest()), words, needs);
        Ok(Program { out_of_memory: language.out_of_memory.clone(), ..program })
    }

    fn step(
        &self,
        template: &Template,
        values: &Values,
        folder: &Path,
        language: &Language,
    ) -> Result<Step, BuildError> {
        let (mut words, environment) = template.expand(values, folder);
        let mut needs = Needs { environment, own_files: language.allow_read.clone(), ..Needs::default() };
        if let Some(name) = template.tool() {
            let tool = self.tools.find(name).map_err(BuildError::Unsupported)?;
            tool.add_to(&mut needs);
            words[0] = Word::Fixed(tool.path.into());
        }
        Ok((words, needs))
    }

    fn build_scripted(
        &self,
        mut sources: Sources,
        recipe: &Recipe,
        role: Role,
    ) -> Result<Program, BuildError> {
        sources.substitute_constants(recipe);
        let script = |start: &[u8], path: PathBuf| {
            let mut needs = Needs::default();
            let has_header = start.starts_with(b"#!") || start.starts_with(b"\x7fELF");
            let mut words = self.interpreter(if has_header { start } else { b"#!/bin/sh" }, &mut needs)?;
            words.push(Word::Fixed(path.into()));
            // The package format lets scripts count on Python.
            self.tools.find("python3").iter().for_each(|python| python.add_to(&mut needs));
            Ok::<Step, BuildError>((words, needs))
        };
        let build =
            sources.files.get(Path::new("build")).map(|start| script(start, "./build".into())).transpose()?;
        let folder = self.cached(&sources, build, "", recipe, role)?;
        let run = folder.join("run");
        let content = Content::open(&run)
            .map_err(|_| BuildError::Rejected("the build script made no `run` file".into()))?;
        let (words, mut needs) = script(&content.head(256).cannot("read", &run)?, run)?;
        needs.own_files.push(folder.clone());
        let program = self.assemble(role, short(sources.digest()), words, needs);
        Ok(Program { working_folder: Some(folder).filter(|_| role == Role::Trusted), ..program })
    }

    /// The folder that holds the sources and whatever `build` made of them.
    fn cached(
        &self,
        sources: &Sources,
        build: Option<Step>,
        compiler: &str,
        recipe: &Recipe,
        role: Role,
    ) -> Result<PathBuf, BuildError> {
        // What a build could read is part of what it was made from.
        let inputs = (&build, compiler, role, self.sandbox.protections().files, &self.sandbox.access.allowed);
        let key = blake3::hash(format!("{} {inputs:?}", sources.digest()).as_bytes());
        let entry = self.cache()?.entry(&key.to_hex()[..40]);
        if entry.is_dir() {
            return Ok(entry);
        }
        let role = if role == Role::Trusted { role } else { Role::Compiler };
        let mut runner = self.sandbox.pool.lease(role)?;
        for (name, bytes) in &sources.files {
            cache::write_executable(&runner.scratch().join(name), bytes)?;
        }
        if let Some((words, needs)) = build {
            let program = self.assemble(role, String::new(), words, needs);
            let limits = recipe.build_limits.unwrap_or(Limits::generous(BUILD_OUTPUT));
            let limits = Limits { output: BUILD_OUTPUT, ..limits };
            let run = runner
                .run(&Invocation { program: &program, arguments: Vec::new(), limits }, Source::Bytes(b""))?;
            if run.ending.code() != Some(0) {
                let stdout = visible::escape_block(
                    &run.stdout.head(2049).cannot("read", "the compiler's output")?,
                    2048,
                );
                let message = format!(
                    "the build {}\n{}",
                    run.ending.describe(&limits),
                    [stdout, run.stderr].join("\n").trim()
                );
                let is_our_fault =
                    run.ending.breach == Some(Breach::Starved) || message.contains("No space left on device");
                return Err(if is_our_fault {
                    Error::setup(message).into()
                } else {
                    BuildError::Rejected(message)
                });
            }
        }
        self.cache()?.store(&entry, runner.scratch())?;
        Ok(entry)
    }

    pub(super) fn assemble(&self, role: Role, digest: String, words: Vec<Word>, needs: Needs) -> Program {
        let surroundings = self.sandbox.surroundings(role, needs);
        Program { role, digest, out_of_memory: None, working_folder: None, surroundings, words }
    }

    fn cache(&self) -> Result<&Cache> {
        self.cache
            .get_or_init(|| Cache::open().map_err(|error| error.to_string()))
            .as_ref()
            .map_err(Error::setup)
    }
}

/// The most that a build may print or write.
const BUILD_OUTPUT: Bytes = Bytes::mib(512);

fn short(hash: blake3::Hash) -> String {
    hash.to_hex()[..16].into()
}
