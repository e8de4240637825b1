//! Builds C and C++ programs of several files.
//!
//! Each source is compiled once, to an object. `nm` then shows which objects define `main` and which need each other,
//! so no file is chosen or dropped because of its name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::language::{self, Compiler, Job};
use super::{Product, project};
use crate::build::build_dir::BuildDir;
use crate::build::start::Start;
use crate::build::{BuildError, dependencies};
use crate::files::{self, name_text};
use crate::resolve::languages::{Syntax, has_extension, is_header};
use crate::resolve::link::{Linker, Selection, Unit};
use crate::resolve::overlay;
use crate::resolve::plan::StartFile;
use crate::resolve::scan::code;
use crate::resolve::tree::{SourceTree, distance, prefer};
use crate::units::list_first_few;

/// What came of compiling one source.
struct Object {
    /// The name of the language that it was compiled as.
    language: String,
    steps: Vec<String>,
    /// The files that the source includes, or the compiler's error.
    result: Result<Vec<PathBuf>, BuildError>,
}

/// The objects of one tree, by the paths of their sources.
struct Objects<'a> {
    tree: &'a SourceTree,
    by_source: BTreeMap<&'a Path, Object>,
}

/// Returns whether `file` is in a language whose command is a plain call of a C or C++ compiler.
pub(super) fn can_build(dir: &mut BuildDir, file: &StartFile) -> bool {
    Syntax::of(&file.path) == Syntax::C
        && file.language.as_ref().is_some_and(|name| is_plain_command(dir, name))
}

fn is_plain_command(dir: &mut BuildDir, language: &str) -> bool {
    let Some(command) = dir.policy.languages.named(language).and_then(|language| language.build.as_ref())
    else {
        return false;
    };
    command.tool().is_some_and(|name| dir.tool(name).is_ok_and(|tool| tool.is_c_compiler()))
        && command.mentions("sources")
        && command.mentions("binary")
        && !command.words.iter().any(|word| word.starts_with("-x") || Syntax::of(word.as_ref()) == Syntax::C)
}

/// Builds the programs that `starts` begin. With `takes_any_main`, a `main` that only the compiler saw counts too.
pub(super) fn build(
    dir: &mut BuildDir,
    tree: &SourceTree,
    starts: &[&StartFile],
    takes_any_main: bool,
) -> Vec<Product> {
    if starts.is_empty() {
        return Vec::new();
    }
    let (supporting, own): (Vec<_>, Vec<_>) =
        sources(dir, tree).into_iter().partition(|(path, _)| tree.supporting.contains(*path));
    let mut objects = Objects { tree, by_source: BTreeMap::new() };
    let mut products = if let ([file], [(_, language)]) = (starts, &own[..]) {
        language::build(dir, tree, language, &[file])
    } else {
        objects.compile(dir, &own);
        objects.link_all(dir, starts, takes_any_main)
    };
    // One problem's solution may call another's.
    let lacks_a_definition = |product: &Product| {
        product.start.as_ref().is_err_and(|error| error.to_string().to_lowercase().contains("undefined"))
    };
    if !supporting.is_empty()
        && !dir.recipe.other_entries.is_empty()
        && products.iter().any(lacks_a_definition)
    {
        objects.compile(dir, &[own, supporting].concat());
        products = objects.link_all(dir, starts, takes_any_main);
    }
    products
}

/// Lists the sources to compile, each with the name of its language.
fn sources<'a>(dir: &mut BuildDir, tree: &'a SourceTree) -> Vec<(&'a Path, String)> {
    let language_of =
        |path: &'a Path| Some((path, dir.policy.languages.of_source(path, b"", dir.recipe)?.to_string()));
    let mut sources: Vec<_> =
        tree.paths().filter(|path| Syntax::of(path) == Syntax::C).filter_map(language_of).collect();
    sources.retain(|(_, language)| is_plain_command(dir, language));
    // Without `extern "C"`, a C++ program can use a `.c` file only if that is compiled as C++ too.
    let is_own_cpp =
        |(path, language): &(&Path, String)| language == "cpp" && !tree.supporting.contains(*path);
    let keeps_c_apart = !sources.iter().any(is_own_cpp)
        || sources
            .iter()
            .any(|(path, language)| language == "c" && code::may_start(Syntax::C, tree.bytes(path)))
        || tree.paths().any(|path| Syntax::of(path) == Syntax::C && tree.text(path).contains("extern \"C\""));
    for (_, language) in sources.iter_mut().filter(|(_, language)| language == "c" && !keeps_c_apart) {
        *language = "cpp".into();
    }
    // An assembly file that is named like a source is the compiler's own output.
    let is_written_by_hand = |path: &&Path| {
        has_extension(path, &["s"])
            && sources.iter().all(|(source, _)| source.file_stem() != path.file_stem())
    };
    let assembly: Vec<&Path> = tree.own_paths().filter(is_written_by_hand).collect();
    if let Some((_, language)) = sources.first().cloned() {
        sources.extend(assembly.into_iter().map(|path| (path, language.clone())));
    }
    sources
}

fn object_path(source: &Path) -> PathBuf {
    source.with_added_extension("o")
}

impl<'a> Objects<'a> {
    fn compile(&mut self, dir: &mut BuildDir, sources: &[(&'a Path, String)]) {
        for (source, language) in sources {
            self.by_source.entry(source).or_insert_with(|| {
                let job = Job {
                    binary: object_path(source),
                    flags: &["-c", "-MD"],
                    ..Job::new(source, vec![source.into()], PathBuf::new())
                };
                let compiled =
                    Compiler::new(dir, self.tree, language).and_then(|compiler| compiler.compile(dir, &job));
                let included = |_| {
                    let listed = dependencies::listed_in(&dir.folder.join(source.with_added_extension("d")));
                    listed
                        .iter()
                        .filter(|path| path.is_relative())
                        .map(|path| files::normalize_lexically(path))
                        .collect()
                };
                Object { language: language.clone(), result: compiled.map(included), steps: dir.take_steps() }
            });
        }
    }

    fn failures(&self) -> impl Iterator<Item = (&'a Path, &BuildError)> {
        self.by_source.iter().filter_map(|(path, object)| Some((*path, object.result.as_ref().err()?)))
    }

    /// Asks `nm` for the symbols of each object.
    fn units(&self, dir: &mut BuildDir) -> Result<Vec<Unit<'a>>, BuildError> {
        let mut units: Vec<Unit> = Vec::new();
        let mut command = dir.tool("nm")?.command(&["-A", "-P", "-g"]);
        let mut index_by_name = BTreeMap::new();
        for (path, _) in self.by_source.iter().filter(|(_, object)| object.result.is_ok()) {
            let object = Path::new(".").join(object_path(path));
            index_by_name.insert(object.to_string_lossy().into_owned(), units.len());
            command.push(object);
            units.push(Unit {
                path,
                defines: BTreeSet::new(),
                shares: BTreeSet::new(),
                uses: BTreeSet::new(),
                has_main: false,
            });
        }
        let listing = if units.is_empty() { Vec::new() } else { dir.ask(command)? };
        for line in String::from_utf8_lossy(&listing).lines() {
            let Some((object, symbol)) = line.rsplit_once(": ") else { continue };
            let (Some(&index), [name, kind, ..]) =
                (index_by_name.get(object), &symbol.split(' ').collect::<Vec<_>>()[..])
            else {
                continue;
            };
            let name =
                if cfg!(target_vendor = "apple") { name.strip_prefix('_').unwrap_or(name) } else { name };
            let unit = &mut units[index];
            match *kind {
                "U" | "w" | "v" => &mut unit.uses,
                "W" | "V" | "C" | "u" => &mut unit.shares,
                _ => &mut unit.defines,
            }
            .insert(name.into());
            unit.has_main |= name == "main" && *kind != "U";
        }
        Ok(units)
    }

    fn link_all(&self, dir: &mut BuildDir, starts: &[&StartFile], takes_any_main: bool) -> Vec<Product> {
        let fail_all = |error: BuildError| {
            let steps: Vec<String> =
                self.by_source.values().flat_map(|object| object.steps.clone()).collect();
            starts.iter().map(|file| Product::of(file, steps.clone(), Err(error.clone()))).collect()
        };
        let units = match self.units(dir) {
            Ok(units) => units,
            Err(error) => return fail_all(error),
        };
        // Nothing of the teacher's is ever dropped, and neither is a file that this machine could not compile.
        let is_fatal = |(path, error): &(&Path, &BuildError)| {
            dir.wants_messages_only
                || !matches!(error, BuildError::Rejected(_))
                || (self.tree.overlaid.contains(*path)
                    && !self.is_included(path, self.by_source.keys().copied()))
        };
        if self.failures().any(|failure| is_fatal(&failure)) {
            return fail_all(joined(self.failures().map(|(_, error)| error)));
        }
        let is_unseen_main = |unit: &&Unit| {
            takes_any_main
                && unit.has_main
                && !self.tree.supporting.contains(unit.path)
                && !code::may_start(Syntax::C, self.tree.bytes(unit.path))
        };
        let mut files: Vec<StartFile> = starts.iter().map(|file| (*file).clone()).collect();
        for unit in units
            .iter()
            .filter(is_unseen_main)
            .filter(|unit| starts.iter().all(|file| file.path != unit.path))
        {
            files.push(StartFile { path: unit.path.into(), ..starts[0].clone() });
        }
        // A `main` that the preprocessor removes starts nothing.
        prefer(&mut files, |file| units.iter().all(|unit| unit.path != file.path || unit.has_main));

        let linker = Linker::new(self.tree, &units, false);
        let mut products = Vec::new();
        for file in &files {
            match units.iter().position(|unit| unit.path == file.path) {
                Some(main) => {
                    for selection in linker.selections(main) {
                        products.push(self.link(dir, file, &linker, &selection));
                    }
                }
                None => products.push(self.product(
                    file,
                    &[&file.path],
                    Err(joined(
                        self.failures().filter(|(path, _)| *path == file.path).map(|(_, error)| error),
                    )),
                )),
            }
        }
        products
    }

    fn is_included<'p>(&self, path: &Path, sources: impl IntoIterator<Item = &'p Path>) -> bool {
        sources.into_iter().any(|source| self.included_by(source).any(|included| included == path))
    }

    fn included_by(&self, source: &Path) -> impl Iterator<Item = &Path> {
        self.by_source
            .get(source)
            .into_iter()
            .flat_map(|object| object.result.iter().flatten().map(PathBuf::as_path))
    }

    /// Links one program, unless it may need a file that does not compile.
    fn link(&self, dir: &mut BuildDir, file: &StartFile, linker: &Linker, selection: &Selection) -> Product {
        let needed = linker.paths(&selection.needed);
        let read: BTreeSet<&Path> = needed.iter().flat_map(|path| self.included_by(path)).collect();
        let is_part = |path: &&Path| {
            !read.contains(path)
                && !self.tree.supporting.contains(*path)
                && !code::may_start(Syntax::C, self.tree.bytes(path))
        };
        let broken: Vec<&Path> = self.failures().map(|(path, _)| path).filter(is_part).collect();
        let errors_of = |paths: &[&Path]| {
            Vec::from_iter(self.failures().filter(|(path, _)| paths.contains(path)).map(|(_, error)| error))
        };
        // If a driver links without any of the student's files, the overlay or the C library is doing their work.
        let has_no_work =
            self.tree.driver.is_some() && read.iter().all(|path| self.tree.overlaid.contains(*path));
        let required = if has_no_work {
            Ok(broken.clone())
        } else {
            self.required_among(dir, &broken, &file.path, &read)
        };

        let mut linked = linker.paths(&linker.with_optional_units(&selection.needed));
        let start = match required {
            Err(error) => Err(error),
            Ok(required) if !required.is_empty() => {
                linked.extend(&required);
                Err(joined(errors_of(&required)))
            }
            Ok(_) if has_no_work && linker.replaces_students_work(&selection.needed) => {
                Err(overlay::unused_submission())
            }
            Ok(_) => {
                let mut start = self.run_linker(dir, &linked);
                if start.is_err() && linked.len() > needed.len() {
                    dir.take_steps();
                    linked = needed;
                    start = self.run_linker(dir, &linked);
                }
                // What the linker misses is likely in a file that does not compile.
                start.map_err(|error| {
                    linked.extend(&broken);
                    joined(errors_of(&broken).into_iter().chain([&error]))
                })
            }
        };
        let mut product = self.product(file, &linked, start).with_choices(&linker.paths(&selection.choices));
        product.summary.build.append(&mut dir.take_steps());
        if product.start.is_ok() && !broken.is_empty() {
            let names = list_first_few(broken.iter().map(name_text), 4);
            product.summary.note = Some(format!("built without these files, which do not compile: {names}"));
        }
        product
    }

    /// Lists the `broken` files that the program of `main`, which is made of the files `read`, may need.
    ///
    /// That is one which seems to define a function that the program calls, unless another file that is at least as near
    /// defines it too. It is an error if the broken one looks like the original, and the other like a copy.
    fn required_among(
        &self,
        dir: &BuildDir,
        broken: &[&'a Path],
        main: &Path,
        read: &BTreeSet<&Path>,
    ) -> Result<Vec<&'a Path>, BuildError> {
        let mut required = Vec::new();
        if broken.is_empty() {
            return Ok(required);
        }
        let (mut called, mut definers) = (BTreeSet::new(), BTreeMap::new());
        for &path in read {
            let code = code::blanked(Syntax::C, self.tree.bytes(path)).replace("->", ".");
            // A function that is only passed on, as to `qsort`, is declared with brackets too.
            let calls =
                code::triples(&code).filter(|three| three[0] != "." && three[1] != "main" && three[2] == "(");
            called.extend(calls.map(|three| three[1].to_string()));
            definers.extend(
                code::defined_names(Syntax::C, self.tree.bytes(path)).into_iter().map(|name| (name, path)),
            );
        }
        let named_by_tool = project::compiled_paths(dir);
        for &path in broken {
            let stem = name_text(path.file_stem().unwrap_or_default());
            let mut offered = code::defined_names(Syntax::C, self.tree.bytes(path));
            offered.extend((!definers.contains_key(&stem)).then_some(stem));
            for other in offered.intersection(&called).map(|name| definers.get(name).copied()) {
                let is_preferred =
                    |other: &Path| named_by_tool.contains(path) && !named_by_tool.contains(other);
                match other {
                    Some(other) if !is_preferred(other) && distance(main, other) <= distance(main, path) => {
                        let is_its_copy = other != main
                            && !is_header(other)
                            && distance(main, other) == distance(main, path)
                            && other.as_os_str().len() >= path.as_os_str().len();
                        if is_its_copy {
                            let [path, other] = [path, other].map(name_text);
                            return Err(BuildError::Unclear(format!(
                                "cannot tell whether {path}, which does not compile, or {other} is meant; remove the other"
                            )));
                        }
                    }
                    _ => required.extend((!required.contains(&path)).then_some(path)),
                }
            }
        }
        Ok(required)
    }

    fn run_linker(&self, dir: &mut BuildDir, sources: &[&Path]) -> Result<Start, BuildError> {
        let mut languages: Vec<&str> = sources.iter().map(|path| &*self.by_source[path].language).collect();
        prefer(&mut languages, |name| *name == "cpp");
        let mut compiler = Compiler::new(dir, self.tree, languages[0])?;
        compiler.language.standards.clear();
        let mut objects: Vec<PathBuf> = sources.iter().map(|path| object_path(path)).collect();
        // Static initialisers run in the order of the objects, which for the author is that of `*.cpp`.
        objects.sort();
        compiler.build_program(dir, sources[0], objects)
    }

    fn product(&self, file: &StartFile, sources: &[&Path], start: Result<Start, BuildError>) -> Product {
        let steps = sources
            .iter()
            .filter_map(|path| self.by_source.get(path))
            .flat_map(|object| object.steps.clone());
        let others =
            self.by_source.keys().copied().filter(|path| !self.is_included(path, sources.iter().copied()));
        Product::of(file, steps.collect(), start).with_sources(sources, others)
    }
}

/// Joins the errors of several commands. Only the first keeps the line that says how the build ended.
fn joined<'a>(errors: impl IntoIterator<Item = &'a BuildError>) -> BuildError {
    const LONGEST_LOG: usize = 8 << 10;
    let mut whole = String::new();
    for error in errors {
        match error {
            BuildError::Rejected(log) if whole.is_empty() => whole.clone_from(log),
            BuildError::Rejected(log) if whole.len() < LONGEST_LOG => {
                whole += &log[log.find('\n').unwrap_or(log.len())..]
            }
            BuildError::Rejected(_) => {}
            other => return other.clone(),
        }
    }
    BuildError::Rejected(whole)
}
