//! Builds programs with their language's own command, from `languages.toml` or the user's settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Product, dotnet, go};
use crate::build::build_dir::BuildDir;
use crate::build::placeholders::{BINARY, Values};
use crate::build::start::{ByLanguage, Start};
use crate::build::tools::Tool;
use crate::build::{BuildError, precompiled, sanitize, tool_cache};
use crate::exec::{Argument, Command};
use crate::files::{name_of, name_text};
use crate::model::{CommandTemplate, Language};
use crate::resolve::languages::{CLASS_PATH_FLAGS, Syntax, has_extension, is_header};
use crate::resolve::plan::StartFile;
use crate::resolve::scan::{code, manifests, python};
use crate::resolve::tree::{SourceTree, depth, distance, parent};

/// The command of one language, for one tree.
pub(super) struct Compiler<'a> {
    pub(super) name: String,
    pub(super) language: Language,
    pub(super) tree: &'a SourceTree,
}

/// The values for one call of a compiler.
pub(super) struct Job<'a> {
    pub(super) main: &'a Path,
    pub(super) sources: Vec<PathBuf>,
    /// The folder for the output, within the build folder.
    pub(super) folder: PathBuf,
    pub(super) binary: PathBuf,
    /// More arguments for the compiler.
    pub(super) flags: &'a [&'a str],
}

impl<'a> Job<'a> {
    /// Makes the job of building a whole program in `folder`.
    pub(super) fn new(main: &'a Path, sources: Vec<PathBuf>, folder: PathBuf) -> Self {
        Self { main, sources, binary: folder.join(BINARY), folder, flags: &[] }
    }
}

/// Builds the programs that `starts` begin, all of which are in the language `name`.
pub(super) fn build(
    dir: &mut BuildDir,
    tree: &SourceTree,
    name: &str,
    starts: &[&StartFile],
) -> Vec<Product> {
    let compiler = match Compiler::new(dir, tree, name) {
        Ok(compiler) => compiler,
        Err(error) => {
            return starts.iter().map(|file| Product::of(file, Vec::new(), Err(error.clone()))).collect();
        }
    };
    let syntax = Syntax::of(&starts[0].path);
    let is_in_language = |path: &&Path| {
        compiler.language.has_extension_of(path) || starts.iter().any(|file| file.path == *path)
    };
    let sources: Vec<&Path> =
        tree.paths().filter(is_in_language).filter(|path| !path.ends_with("module-info.java")).collect();
    if compiler.language.mentions("sources")
        && matches!(syntax, Syntax::Java | Syntax::Kotlin | Syntax::CSharp)
    {
        return compiler.build_by_type_names(dir, starts, &sources);
    }
    let included: Vec<PathBuf> =
        sources.iter().filter(|_| syntax == Syntax::C).flat_map(|path| tree.imports(path)).collect();
    let is_another_program =
        |path: &Path| syntax != Syntax::Unknown && code::may_start(syntax, tree.bytes(path));
    let mut products = Vec::new();
    for file in starts {
        let is_part = |path: &&Path| {
            let is_outside_package =
                parent(path) != parent(&file.path) || name_of(path).ends_with("_test.go");
            compiler.language.mentions("sources")
                && !(tree.supporting.contains(*path) || (syntax == Syntax::Go && is_outside_package))
                && !included.iter().any(|name| name.file_name() == path.file_name())
                && (compiler.language.is_interpreted() || !is_another_program(path))
        };
        let parts: Vec<&Path> =
            sources.iter().copied().filter(|path| *path == file.path || is_part(path)).collect();
        let start = compiler.build_program(dir, &file.path, parts.iter().map(PathBuf::from).collect());
        let start = start.map(|start| compiler.with_declaration(start, file));
        let others = starts.iter().map(|other| &*other.path).filter(|_| !compiler.language.is_interpreted());
        products.extend(
            compiler
                .products(dir, file, &file.path, start)
                .into_iter()
                .map(|product| product.with_sources(&parts, others.clone())),
        );
        dir.take_steps();
    }
    products
}

impl<'a> Compiler<'a> {
    /// It is an error if the language, or the tool that runs its programs, is not there.
    pub(super) fn new(dir: &mut BuildDir, tree: &'a SourceTree, name: &str) -> Result<Self, BuildError> {
        let languages = dir.policy.languages;
        let unknown = || BuildError::Unsupported(format!("the language `{name}` is not known"));
        let mut compiler =
            Self { name: name.into(), language: languages.named(name).ok_or_else(unknown)?.clone(), tree };
        if name == "python3"
            && dir.recipe.prefers_pypy
            && dir.tool("pypy3").is_ok()
            && let Some(pypy) = languages.named("pypy3")
        {
            (compiler.name, compiler.language) = ("pypy3".into(), pypy.clone());
        }
        if let Some(tool) = compiler.language.run.tool().filter(|_| name != "csharp") {
            dir.tool(tool)?;
        }
        Ok(compiler)
    }

    /// Builds one whole program, in a folder that holds no other.
    pub(super) fn build_program(
        &self,
        dir: &mut BuildDir,
        main: &Path,
        sources: Vec<PathBuf>,
    ) -> Result<Start, BuildError> {
        if self.language.is_interpreted() {
            return self.compile(dir, &Job::new(main, sources, PathBuf::new()));
        }
        let job = Job::new(main, sources, dir.output_folder()?);
        let can_redirect =
            self.language.build.iter().all(|build| build.mentions("binary") || build.mentions("folder"));
        if job.folder != Path::new("") && !can_redirect {
            let cause = format!("the command for {} can build only one of the programs", self.name);
            return Err(BuildError::unclear(&cause, Vec::new()));
        }
        let with_tool = match Syntax::of(main) {
            Syntax::Go => go::build(dir, self.tree, &job).map(|built| built.map(|()| self.start(&job))),
            Syntax::CSharp => dotnet::build(dir, self.tree, &job),
            _ => None,
        };
        let start = match with_tool {
            Some(Ok(start)) => start,
            Some(Err(error)) => self.compile(dir, &job).map_err(|_| error)?,
            None => self.compile(dir, &job)?,
        };
        dir.programs_built += 1;
        Ok(start)
    }

    /// Runs the language's command. If the source is rejected, it tries the language's other standards.
    pub(super) fn compile(&self, dir: &mut BuildDir, job: &Job) -> Result<Start, BuildError> {
        let Some(template) = &self.language.build else { return Ok(self.start(job)) };
        job.sources.iter().try_for_each(|source| self.refuse_ambiguous_header(source))?;
        let first = self.run(dir, template, job, true);
        // No standard supplies a missing file or definition.
        let may_be_the_standard =
            |log: &str| !["No such file", "undefined reference"].iter().any(|sign| log.contains(sign));
        if matches!(&first, Err(BuildError::Rejected(log)) if may_be_the_standard(log))
            && !dir.wants_messages_only
        {
            let mut steps = dir.take_steps();
            for flag in &self.language.standards {
                if !dir.was_stopped && self.run(dir, &template.with_flag(flag), job, false).is_ok() {
                    steps.pop();
                    dir.steps.splice(0..0, steps);
                    return Ok(self.start(job));
                }
                dir.take_steps();
            }
            dir.steps = steps;
        }
        first.map(|()| self.start(job))
    }

    /// Fails if a C or C++ `source` includes a header of which the tree has two versions that are equally near.
    fn refuse_ambiguous_header(&self, source: &Path) -> Result<(), BuildError> {
        let tree = self.tree;
        let names = if Syntax::of(source) == Syntax::C { tree.imports(source) } else { Vec::new() };
        for name in names.iter().filter(|name| !tree.has(parent(source).join(name)) && !tree.has(name)) {
            let order = |header: &Path| {
                header.ancestors().nth(name.iter().count()).map(|folder| search_order(source, folder))
            };
            let mut headers: Vec<&Path> =
                tree.own_paths().filter(|path| is_header(path) && path.ends_with(name)).collect();
            headers.sort_by_key(|header| order(header));
            if let [first, second, ..] = headers[..]
                && order(first) == order(second)
                && tree.bytes(first) != tree.bytes(second)
            {
                let [source, first, second] = [source, first, second].map(name_text);
                return Err(BuildError::Unclear(format!(
                    "cannot tell whether {source} includes {first} or {second}; remove the other"
                )));
            }
        }
        Ok(())
    }

    fn run(
        &self,
        dir: &mut BuildDir,
        template: &CommandTemplate,
        job: &Job,
        is_first: bool,
    ) -> Result<(), BuildError> {
        let shared_cache = dir.cache()?.tool_folder(&self.name);
        if let ([source], Some(name), true) = (&job.sources[..], template.tool(), is_first)
            && template.environment.is_empty()
            && Syntax::of(source) == Syntax::C
        {
            let (compiler, command) = (dir.tool(name)?, self.command(dir, template, job, &shared_cache)?);
            if precompiled::try_build(dir, self.tree, source, &compiler, command)? {
                return Ok(());
            }
        }
        tool_cache::with(dir, &shared_cache, |dir, cache| {
            let command = self.command(dir, template, job, cache)?;
            dir.run(command)
        })
    }

    fn command(
        &self,
        dir: &mut BuildDir,
        template: &CommandTemplate,
        job: &Job,
        cache: &Path,
    ) -> Result<Command, BuildError> {
        let here = Path::new(".");
        let mut command = template.expand(&Values {
            source_folder: here,
            folder: super::project::as_argument(&job.folder).as_ref(),
            binary: &here.join(&job.binary),
            sources: &job.sources,
            main: job.main,
            class: "",
            cache,
        });
        command.needs.readable.extend(self.language.allow_read.iter().cloned());
        if self.language.mentions("cache") {
            command.needs.writable.push(cache.into());
        }
        if let Some(name) = template.tool() {
            let tool = dir.tool(name)?;
            command.argv[0] = Argument::Fixed(tool.path.clone().into());
            tool.offer_to(&mut command);
            self.add_flags(dir, &tool, job, &mut command);
        }
        job.flags.iter().for_each(|flag| command.push(flag));
        // A compiler may be a script that needs the runtime, or a shell that calls the real compiler.
        let others =
            self.language.run.tool().into_iter().chain(template.words[1..].iter().map(String::as_str));
        dir.offer_tools(&others.collect::<Vec<_>>().join(" "), &mut command);
        Ok(command)
    }

    /// Tells a compiler where the parts of the project are, as the author's IDE does.
    fn add_flags(&self, dir: &BuildDir, tool: &Tool, job: &Job, command: &mut Command) {
        let tree = self.tree;
        let mut search = |flags: &[&str], fits: &dyn Fn(&Path) -> bool| {
            let folders =
                tree.own_paths().filter(|path| fits(path)).flat_map(|path| parent(path).ancestors());
            let mut folders = Vec::from_iter(folders.collect::<BTreeSet<_>>());
            folders.retain(|folder| *folder != Path::new(""));
            folders.sort_by_key(|folder| search_order(job.main, folder));
            for (folder, flag) in
                folders.iter().flat_map(|folder| flags.iter().map(move |flag| (folder, flag)))
            {
                command.push(format!("{flag}{}", super::project::as_argument(folder)));
            }
        };
        match tool.kind() {
            _ if tool.is_c_compiler() => {
                // The project's folders must not hide a system header from an `#include <…>`.
                if job.sources.iter().any(|source| !has_extension(source, &["o"])) {
                    search(&["-iquote", "-idirafter"], &is_header);
                }
                if tree
                    .paths()
                    .any(|path| Syntax::of(path) == Syntax::C && tree.text(path).contains("<omp.h>"))
                {
                    command.push("-fopenmp");
                }
                for word in command.argv.iter_mut().filter(|word| word.text() == "-std=newest") {
                    *word = Argument::Fixed(dir.builder.newest_standard.flag(tool, dir.cache().ok()).into());
                }
                tool.tune(command);
                if dir.recipe.is_sanitized {
                    sanitize::add_flags(command);
                }
            }
            "fpc" => search(&["-Fu", "-Fi"], &|path| Syntax::of(path) == Syntax::Pascal || is_header(path)),
            "ghc" => {
                search(&["-i"], &|path| Syntax::of(path) == Syntax::Haskell);
                manifests::haskell_extensions(tree).iter().for_each(|name| command.push(format!("-X{name}")));
                let text = tree.text(job.main);
                let module = text
                    .lines()
                    .find_map(|line| line.strip_prefix("module ")?.trim().split([' ', '(']).next());
                module
                    .filter(|name| *name != "Main")
                    .into_iter()
                    .flat_map(|name| ["-main-is", name])
                    .for_each(|word| command.push(word));
            }
            "javac" | "kotlinc"
                if !command.argv.iter().any(|word| CLASS_PATH_FLAGS.contains(&&*word.text())) =>
            {
                if let Ok(jars) = std::env::join_paths(self.jars().map(|jar| Path::new(".").join(jar)))
                    && !jars.is_empty()
                {
                    command.push("-cp");
                    command.push(jars);
                }
            }
            _ => {}
        }
    }

    fn jars(&self) -> impl Iterator<Item = &Path> {
        let paths = self.tree.paths().chain(self.tree.linked.keys().map(PathBuf::as_path));
        paths.filter(|path| has_extension(path, &["jar"]) && !name_of(path).ends_with("-wrapper.jar"))
    }

    /// Describes how the result of `job` is started.
    fn start(&self, job: &Job) -> Start {
        let mut start = ByLanguage {
            language: self.name.clone(),
            main: job.main.into(),
            folder: job.folder.clone().into(),
            sources: job.sources.iter().map(Into::into).collect(),
            has_driver: self.tree.driver.is_some() && self.tree.start.is_some(),
            ..ByLanguage::default()
        };
        let above = || parent(job.main).ancestors().map(PathBuf::from);
        if self.language.mentions("class") {
            // An IDE copies resources from these folders to where the classes are.
            let resources = self
                .tree
                .folders
                .iter()
                .filter(|folder| folder.ends_with("resources") || folder.ends_with("res"));
            let places = above().chain(resources.cloned()).chain(self.jars().map(PathBuf::from));
            start.search_path = places.filter(|path| *path != job.folder).map(Into::into).collect();
        } else if Syntax::of(job.main) == Syntax::Python {
            self.locate_in_package(&mut start, job.main);
        }
        Start::Language(start)
    }

    /// Tells Python where the program's packages are, and whether `main` must be started as part of one.
    fn locate_in_package(&self, start: &mut ByLanguage, main: &Path) {
        let text = self.tree.text(main);
        let relative_depth = python::relative_depth(&text);
        let mut root = parent(main);
        while let Some(above) = root.parent()
            && (depth(main) - root.iter().count() < relative_depth || self.tree.has(root.join("__init__.py")))
        {
            root = above;
        }
        // The top folder may itself be the package, which then goes by that folder's name.
        let own_name = name_of(&self.tree.root).replace('.', "_");
        let imports_own_name = !self.tree.folders.contains(Path::new(&own_name))
            && !self.tree.has(format!("{own_name}.py"))
            && self.tree.has("__init__.py")
            && python::imports(&text).iter().any(|name| name.split('.').next() == Some(&own_name));
        start.package = (relative_depth > depth(main) || imports_own_name).then_some(own_name);
        if relative_depth > 0 {
            let module = Path::new(start.package.as_deref().unwrap_or_default())
                .join(main.strip_prefix(root).unwrap_or(main));
            start.module = Some(name_text(module.with_extension("")).replace('/', "."));
        }
        let mut roots = vec![root, Path::new("")];
        roots.extend(self.tree.folders.get(Path::new("src")).map(PathBuf::as_path));
        roots.dedup();
        start.search_path = roots.into_iter().map(Into::into).collect();
    }

    fn with_declaration(&self, mut start: Start, file: &StartFile) -> Start {
        if let (Start::Language(start), Some(declared)) = (&mut start, &file.declared) {
            start.arguments.clone_from(&declared.arguments);
            if let Some(function) = &declared.function {
                (start.module, start.function) = (Some(declared.name.clone()), Some(function.clone()));
            }
        }
        start
    }
}

/// Ranks a `folder` as a place to look for what `source` includes. The nearest comes first, and of equally near ones,
/// that which is named for the purpose.
fn search_order(source: &Path, folder: &Path) -> impl Ord + use<> {
    let (up, down) = distance(source, &folder.join("file"));
    let is_for_headers = ["include", "includes", "inc", "headers"].iter().any(|name| folder.ends_with(name));
    (up, down, !is_for_headers)
}
