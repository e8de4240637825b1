//! Builds programs with their language's own command, from `languages.toml` or the user's settings.

use std::collections::{BTreeSet, VecDeque};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Product, dotnet, go};
use crate::build::build_dir::BuildDir;
use crate::build::languages::{CLASS_PATH_FLAGS, Syntax, has_extension, is_header};
use crate::build::link::{Linker, Selection, Unit};
use crate::build::placeholders::{BINARY, Values};
use crate::build::resolve::StartFile;
use crate::build::scan::{code, manifests, python};
use crate::build::start::{ByLanguage, Start};
use crate::build::tools::Tool;
use crate::build::tree::{SourceTree, depth, distance, parent, prefer};
use crate::build::{BuildError, overlay, precompiled, tool_cache};
use crate::exec::{Argument, Command};
use crate::files::{self, name_of, name_text};
use crate::model::{CommandTemplate, Language};

/// The command of one language, for one tree.
pub(super) struct Compiler<'a> {
    pub(super) name: String,
    pub(super) language: Language,
    tree: &'a SourceTree,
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
            folders.sort_by_key(|folder| distance(job.main, &folder.join("file")));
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

    /// Makes the products of one start file, which the compiler knew as `compiled_as`. On the JVM there is one for
    /// each of its classes that has a `main`.
    fn products(
        &self,
        dir: &BuildDir,
        file: &StartFile,
        compiled_as: &Path,
        start: Result<Start, BuildError>,
    ) -> Vec<Product> {
        let product = |start| Product::of(file, dir.steps.clone(), start);
        let start = match start {
            Ok(Start::Language(start)) if self.language.mentions("class") => start,
            other => return vec![product(other)],
        };
        let mut classes = main_classes(dir, self.tree, start.folder.as_ref(), compiled_as);
        let is_called =
            |class: &str, name: &str| class == name || class.rsplit(['.', '$']).next() == Some(name);
        let wanted = dir.recipe.entry.as_ref().or(file.declared.as_ref().map(|declared| &declared.name));
        prefer(&mut classes, |class| wanted.is_some_and(|name| is_called(class, name)));
        if self.tree.start.is_some() || !dir.has_cases || dir.recipe.is_jury_program {
            prefer(&mut classes, |class| {
                is_called(class, &name_text(compiled_as.file_stem().unwrap_or_default()))
            });
            prefer(&mut classes, |class| is_called(class, "Main"));
        }
        if classes.is_empty() {
            return vec![product(Err(BuildError::Rejected("no class has a `main` method".into())))];
        }
        let of_class = |class: &String| {
            let product = product(Ok(Start::Language(ByLanguage { class: class.clone(), ..start.clone() })));
            Product {
                name: if classes.len() > 1 {
                    format!("{} ({class})", product.name)
                } else {
                    product.name.clone()
                },
                ..product
            }
        };
        classes.iter().map(of_class).collect()
    }

    /// Builds programs in a language whose files refer to each other by the names of types.
    ///
    /// JVM programs that do not clash share one call of the compiler. If that fails, those that need none of the
    /// rejected files get another.
    fn build_by_type_names(
        &self,
        dir: &mut BuildDir,
        starts: &[&StartFile],
        sources: &[&Path],
    ) -> Vec<Product> {
        let syntax = Syntax::of(&starts[0].path);
        let units: Vec<Unit> = sources.iter().map(|path| scan_types(self.tree, path)).collect();
        let linker = Linker::new(self.tree, &units, syntax != Syntax::CSharp);
        let mut pending: VecDeque<(&StartFile, Selection)> = VecDeque::new();
        for file in starts {
            let main = sources.iter().position(|path| *path == file.path).unwrap_or_default();
            pending.extend(linker.selections(main).into_iter().map(|selection| (*file, selection)));
        }
        let mut products = Vec::new();
        let mut takes_optional = true;
        while let Some(first) = pending.pop_front() {
            let mut needed = first.1.needed.clone();
            let mut group = vec![first];
            for (file, selection) in std::mem::take(&mut pending) {
                if syntax != Syntax::CSharp
                    && !selection.needed.iter().any(|unit| linker.clashes(*unit, &needed))
                {
                    needed = [&needed[..], &selection.needed].concat();
                    group.push((file, selection));
                } else {
                    pending.push_back((file, selection));
                }
            }
            // In Java, only reflection can reach a class that no source names.
            let uses_reflection = |unit: &usize| {
                ["forName", "loadClass", "ServiceLoader"]
                    .iter()
                    .any(|name| self.tree.text(sources[*unit]).contains(name))
            };
            let may_use_others =
                syntax != Syntax::Java || !units[needed[0]].has_main || needed.iter().any(uses_reflection);
            let chosen = match () {
                () if dir.wants_messages_only => {
                    (0..units.len()).filter(|unit| !self.tree.supporting.contains(sources[*unit])).collect()
                }
                () if takes_optional && may_use_others => {
                    BTreeSet::from_iter(linker.with_optional_units(&needed))
                }
                () => BTreeSet::from_iter(needed.iter().copied()),
            };
            let paths: Vec<PathBuf> = (0..units.len())
                .map(|unit| {
                    if chosen.contains(&unit) {
                        self.named_for_public_type(dir, sources[unit])
                    } else {
                        sources[unit].into()
                    }
                })
                .collect();
            let start = self.build_program(
                dir,
                &group[0].0.path,
                chosen.iter().map(|unit| paths[*unit].clone()).collect(),
            );
            if let (Err(BuildError::Rejected(log)), false) =
                (&start, dir.wants_messages_only || dir.was_stopped)
            {
                let errors: Vec<&str> = log
                    .lines()
                    .filter(|line| line.contains("error"))
                    .map(|line| line.trim_start_matches("./"))
                    .collect();
                let is_rejected =
                    |unit: &usize| errors.iter().any(|line| line.starts_with(&name_text(&paths[*unit])));
                if chosen.iter().any(is_rejected) {
                    takes_optional &= needed.iter().any(is_rejected);
                    pending.extend(
                        group.extract_if(.., |(_, selection)| !selection.needed.iter().any(is_rejected)),
                    );
                }
            }
            for (file, selection) in group {
                let start = match start.clone() {
                    _ if linker.replaces_students_work(&selection.needed) => {
                        Err(overlay::unused_submission())
                    }
                    Ok(Start::Language(start)) => {
                        Ok(Start::Language(ByLanguage { main: file.path.clone().into(), ..start }))
                    }
                    other => other,
                };
                let compiled = linker.paths(&Vec::from_iter(chosen.iter().copied()));
                for product in self.products(dir, file, &paths[selection.needed[0]], start) {
                    let own = sources.iter().copied().filter(|path| !self.tree.supporting.contains(*path));
                    products.push(
                        with_choices(product, &linker.paths(&selection.choices)).with_sources(&compiled, own),
                    );
                }
            }
            dir.take_steps();
        }
        products
    }

    /// Returns the path at which to compile a source. Java wants a file to be named after its public class.
    fn named_for_public_type(&self, dir: &mut BuildDir, path: &Path) -> PathBuf {
        let (source, syntax) = (self.tree.text(path), Syntax::of(path));
        let code = code::blanked(syntax, &*source);
        let public =
            code::top_level_types(&code).into_iter().find(|found| found.is_public && syntax == Syntax::Java);
        // The blanked code has lost any letters beyond ASCII.
        let name = public.and_then(|found| {
            source.get(found.name.as_ptr().addr() - code.as_ptr().addr()..)?.get(..found.name.len())
        });
        let Some(name) = name.map(|name| format!("{name}.java")).filter(|name| !path.ends_with(name)) else {
            return path.into();
        };
        let beside = path.with_file_name(&name);
        let copy = if self.tree.has(&beside) || dir.head_of(&beside).is_some() {
            path.with_extension("d").join(name)
        } else {
            beside
        };
        dir.copies.push(copy.clone());
        // If the copy cannot be written, the compiler says what is wrong with the name.
        dir.write(&copy, source.as_bytes()).map_or(path.into(), |()| copy)
    }
}

/// Adds to a product's name the files that were chosen over equally good ones.
pub(super) fn with_choices(mut product: Product, choices: &[&Path]) -> Product {
    if !choices.is_empty() {
        product.name += &format!(" with {}", choices.iter().map(name_text).collect::<Vec<_>>().join(" and "));
    }
    product
}

/// Finds the types that a Java, Kotlin or C# source declares, and the names that it uses.
fn scan_types<'a>(tree: &SourceTree, path: &'a Path) -> Unit<'a> {
    let syntax = Syntax::of(path);
    let code = code::blanked(syntax, tree.bytes(path));
    let (package, types) = (code::package_of(&code), code::top_level_types(&code));
    let qualify = |package: &str, name: &str| [package, name].join(".").trim_start_matches('.').to_string();
    let defines =
        types.iter().filter(|found| !found.is_partial).map(|found| qualify(package, found.name)).collect();
    let (mut shares, mut uses) = (BTreeSet::new(), BTreeSet::new());
    if syntax == Syntax::Java {
        // A file may be too broken for its class to be found.
        shares.insert(qualify(package, &name_text(path.file_stem().unwrap_or_default())));
        let names: BTreeSet<&str> =
            code.split(|character| !code::is_in_name(character) && character != '.').collect();
        let packages: Vec<&str> =
            names.iter().filter_map(|name| name.strip_suffix('.')).chain([package]).collect();
        for name in &names {
            let prefixes = name.match_indices('.').map(|(end, _)| &name[..end]).chain([*name]);
            uses.extend(prefixes.skip(1).map(String::from));
            uses.extend(
                packages.iter().map(|package| qualify(package, name.split('.').next().unwrap_or(name))),
            );
        }
    } else {
        let tokens = code::tokens(&code);
        let functions =
            tokens.windows(2).filter(|pair| pair[0] == "fun" && pair[1] != "main").map(|pair| pair[1]);
        shares.extend(types.iter().map(|found| found.name).chain(functions).map(String::from));
        uses.extend(tokens.iter().map(ToString::to_string));
    }
    Unit { path, defines, shares, uses, has_main: code::may_start(syntax, tree.bytes(path)) }
}

/// Lists the classes in `folder`, loose or in a jar, that were compiled from `source` and mention a method `main`.
///
/// A class file holds each name as a constant: a tag of 1, the length in two bytes, and the text.
fn main_classes(dir: &BuildDir, tree: &SourceTree, folder: &Path, source: &Path) -> Vec<String> {
    const LARGEST_CLASS: u64 = 16 << 20;
    let constant = |text: &str| [&[1][..], &(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let mut classes = Vec::new();
    let mut consider = |name: &str, class: &mut dyn Read| {
        let mut bytes = Vec::new();
        let Some(name) =
            name.strip_suffix(".class").filter(|_| class.take(LARGEST_CLASS).read_to_end(&mut bytes).is_ok())
        else {
            return;
        };
        let has = |text: &str| memchr::memmem::find(&bytes, &constant(text)).is_some();
        if has("main") && has(&name_of(source)) {
            classes.push((name.replace('/', "."), has("([Ljava/lang/String;)V")));
        }
    };
    for path in dir.new_files(tree) {
        let (Ok(within), Ok(mut file)) =
            (path.strip_prefix(folder), std::fs::File::open(dir.folder.join(&path)))
        else {
            continue;
        };
        if !has_extension(&path, &["jar"]) {
            consider(&files::name_text(within), &mut file);
        } else if let Ok(mut jar) = zip::ZipArchive::new(std::io::BufReader::new(file)) {
            for index in 0..jar.len() {
                let Ok(mut entry) = jar.by_index(index) else { continue };
                let name = name_text(entry.enclosed_name().unwrap_or_default());
                if !name.starts_with("kotlin/") {
                    consider(&name, &mut entry);
                }
            }
        }
    }
    // Files of one name may be in several packages.
    let code = code::blanked(Syntax::of(source), std::fs::read(dir.folder.join(source)).unwrap_or_default());
    prefer(&mut classes, |(name, _)| name.rsplit_once('.').unwrap_or_default().0 == code::package_of(&code));
    // From Java 21 on, `main` need not take arguments.
    prefer(&mut classes, |(_, takes_arguments)| *takes_arguments);
    // An anonymous class only calls it.
    prefer(&mut classes, |(name, _)| {
        !name.rsplit('$').next().is_some_and(|last| last.starts_with(char::is_numeric))
    });
    classes.into_iter().map(|(name, _)| name).collect()
}
