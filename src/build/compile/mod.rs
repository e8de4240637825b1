//! Carries out a [`BuildPlan`] in one [`BuildDir`], and returns a [`Product`] for each candidate program.
//!
//! The project's own build tools run first, in `project`. The files that they have not made into programs are then
//! built with their language's command, in `language`. `c`, `classes`, `go` and `dotnet` hold what is particular
//! to some languages, and `diagnose` decides whether a failure is the author's or this machine's.

mod c;
mod classes;
mod diagnose;
mod dotnet;
mod go;
mod language;
mod project;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(super) use diagnose::is_about_the_source;
pub(crate) use diagnose::missing_package;

use super::build_dir::BuildDir;
use super::start::Start;
use super::{BuildError, BuildSummary, Scope};
use crate::files::name_text;
use crate::resolve::entry::Entry;
use crate::resolve::languages::Syntax;
use crate::resolve::plan::{BuildFile, BuildPlan, BuildTool, RUN_SCRIPT, StartFile};
use crate::resolve::tree::{SourceTree, depth, parent};
use crate::resolve::{MOST_CANDIDATES, script};
use project::ToolRun;

/// What a note says between a tool's name and its error. The error may quote the overlay.
pub(super) const BEFORE_CAUSE: &str = ", because: ";
/// Students' names for a build script. These mostly build for debugging, so they are the last resort.
const OTHER_BUILD_SCRIPTS: [&str; 2] = ["build.sh", "compile.sh"];

/// One candidate program, built or not.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Product {
    /// The path of the file that starts it, and its class if the file has several.
    pub(super) name: String,
    /// The files that were taken in preference to equally good ones.
    pub(super) choices: Vec<String>,
    /// How far below the top of the tree it is.
    pub(super) depth: usize,
    pub(super) is_fallback: bool,
    pub(super) summary: BuildSummary,
    pub(super) start: Result<Start, BuildError>,
}

/// All that came of a plan.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Products {
    pub(super) list: Vec<Product>,
    /// Whether some fallbacks were not built.
    pub(super) has_fallbacks: bool,
}

impl Product {
    fn of(file: &StartFile, steps: Vec<String>, start: Result<Start, BuildError>) -> Self {
        let language = file.language.clone();
        Self {
            name: name_text(&file.path),
            choices: Vec::new(),
            depth: depth(&file.path),
            is_fallback: file.is_fallback,
            summary: BuildSummary {
                language,
                build: steps,
                reason: file.reason.clone(),
                ..BuildSummary::default()
            },
            start,
        }
    }

    /// Makes the product of a project's build file or `run` script.
    fn of_project(file: &Path, name: &Path, steps: &[String], start: Result<Start, BuildError>) -> Self {
        let reason = if file == name {
            format!("the project has {}", name_text(file))
        } else {
            format!("the project's {} makes it", name_text(file))
        };
        let summary = BuildSummary { build: steps.into(), reason, ..BuildSummary::default() };
        Self {
            name: name_text(name),
            choices: Vec::new(),
            depth: depth(file),
            is_fallback: false,
            summary,
            start,
        }
    }

    fn with_choices(self, choices: &[&Path]) -> Self {
        Self { choices: choices.iter().map(name_text).collect(), ..self }
    }

    /// Records which of the files `all` went into the program, and which did not.
    fn with_sources<'a>(mut self, compiled: &[&Path], all: impl Iterator<Item = &'a Path>) -> Self {
        self.summary.left_out = all.filter(|path| !compiled.contains(path)).map(name_text).collect();
        self.summary.compiled = compiled.iter().map(name_text).collect();
        self
    }
}

/// Builds the candidates of `plan`. An `Err` is about the solution as a whole.
pub(super) fn run(
    dir: &mut BuildDir,
    tree: &SourceTree,
    plan: &BuildPlan,
    scope: Scope,
) -> Result<Products, BuildError> {
    dir.lay_out(tree)?;
    let ToolResults { products: mut list, starts, failures, steps } = run_build_files(dir, tree, plan)?;
    let (mut fallbacks, mut starts): (Vec<_>, Vec<_>) = starts.into_iter().partition(|file| file.is_fallback);
    if scope == Scope::Fallbacks || (starts.is_empty() && list.is_empty()) {
        starts = std::mem::take(&mut fallbacks);
    }
    if starts.len() > MOST_CANDIDATES {
        return Err(BuildError::too_many_candidates());
    }

    let mut built = build_with_languages(dir, tree, plan, &starts);
    for product in &mut built {
        product.summary.build.splice(0..0, steps.iter().cloned());
        let path = PathBuf::from(&product.name);
        if let Some((file, error)) = failures.iter().find(|(file, _)| path.starts_with(parent(&file.path))) {
            diagnose::add_tool_failure(product, project::tool_name(file.tool), error);
        }
    }
    let is_rejected = |product: &Product| matches!(product.start, Err(BuildError::Rejected(_)));
    if scope == Scope::Main && list.is_empty() && built.iter().all(is_rejected) {
        list = run_other_build_script(dir, tree, plan)?;
        built.retain(|_| list.is_empty());
    }
    list.extend(built);
    match failures.first().map(|(_, error)| error).or(plan.failure.as_ref()) {
        Some(error) if list.is_empty() && scope == Scope::Main => Err(error.clone()),
        _ => Ok(Products { list, has_fallbacks: !fallbacks.is_empty() }),
    }
}

/// What came of a plan's build files and `run` script.
#[derive(Default)]
struct ToolResults<'a> {
    products: Vec<Product>,
    /// The start files that are left for their language's command.
    starts: Vec<StartFile>,
    failures: Vec<(&'a BuildFile, BuildError)>,
    /// The commands of the tools that failed or made no program. They may have made a part of one.
    steps: Vec<String>,
}

fn run_build_files<'a>(
    dir: &mut BuildDir,
    tree: &SourceTree,
    plan: &'a BuildPlan,
) -> Result<ToolResults<'a>, BuildError> {
    // A package format or a teacher may rely on the scripts. A student's may work only on the student's machine.
    let are_scripts_binding = dir.recipe.is_jury_program || !dir.has_cases || !tree.overlaid.is_empty();
    let started_by_script = |product: Product| {
        let others = plan.starts.iter().filter(|file| file.language.is_some() && !are_scripts_binding);
        let starts = others.map(|file| StartFile { is_fallback: true, ..file.clone() }).collect();
        Ok(ToolResults { products: vec![product], starts, ..ToolResults::default() })
    };
    if plan.has_run_script
        && plan.build_files.is_empty()
        && let Some(product) = run_script_product(dir, tree, None, &ToolRun::default())
    {
        return started_by_script(product);
    }

    let mut results = ToolResults { starts: plan.starts.clone(), ..ToolResults::default() };
    let (mut built_folders, mut failed_folders): (Vec<&Path>, Vec<&Path>) = Default::default();
    for file in &plan.build_files {
        let folder = parent(&file.path);
        if built_folders.iter().any(|built| folder.starts_with(built) || plan.entry.is_some())
            || failed_folders.iter().any(|failed| folder != *failed && folder.starts_with(failed))
        {
            continue;
        }
        let run = project::run(dir, tree, file, plan.entry.as_deref())?;
        if plan.has_run_script
            && (file.tool == BuildTool::Make || run.error.is_none() || are_scripts_binding)
            && let Some(product) = run_script_product(dir, tree, Some(file), &run)
        {
            return started_by_script(product);
        }
        let made = made_by_tool(dir, tree, plan, file, &run, &mut results.starts);

        match run.error {
            // The teacher's flags are part of the assignment, so nothing is built without them.
            Some(error) if made.is_empty() && tree.overlaid.contains(&file.path) => {
                let products = vec![Product::of_project(&file.path, &file.path, &run.steps, Err(error))];
                return Ok(ToolResults { products, ..ToolResults::default() });
            }
            Some(error) => {
                results.failures.push((file, error));
                failed_folders
                    .extend(demote_after_failure(dir, plan, file, &mut results.starts).then_some(folder));
                results.steps.extend(run.steps);
            }
            None if made.is_empty() => results.steps.extend(run.steps),
            None => {}
        }
        built_folders.extend((!made.is_empty()).then_some(folder));
        results.products.extend(made);
    }
    Ok(results)
}

/// Makes fallbacks of the `starts` that a failed build file was not about: those that it never tried to compile, or
/// those that have a build file of their own below it. It returns whether it was about any at all.
fn demote_after_failure(
    dir: &BuildDir,
    plan: &BuildPlan,
    file: &BuildFile,
    starts: &mut [StartFile],
) -> bool {
    let (folder, compiled) = (parent(&file.path), project::compiled_paths(dir));
    let folders = plan.build_files.iter().map(|other| parent(&other.path));
    let nested: Vec<&Path> = folders.filter(|other| *other != folder && other.starts_with(folder)).collect();
    let below: Vec<&mut StartFile> =
        starts.iter_mut().filter(|start| !start.is_fallback && start.path.starts_with(folder)).collect();
    let has_tried_any = below.iter().any(|start| compiled.contains(&start.path));
    let is_its_own = |start: &StartFile| match has_tried_any {
        true => compiled.contains(&start.path),
        false => !nested.iter().any(|folder| start.path.starts_with(folder)),
    };
    let is_about_any = below.iter().any(|start| is_its_own(start));
    for start in below {
        start.is_fallback = is_about_any && !is_its_own(start);
    }
    is_about_any
}

/// Returns the product that the project's `run` script starts, if the script exists once `run` is done.
fn run_script_product(
    dir: &mut BuildDir,
    tree: &SourceTree,
    file: Option<&BuildFile>,
    run: &ToolRun,
) -> Option<Product> {
    let script = Path::new(RUN_SCRIPT);
    let is_make = file.is_some_and(|file| file.tool == BuildTool::Make);
    // The script may start a committed program that `make` has not made again.
    let has_restored = is_make && project::restore_missing_files(dir, tree);
    let mut product = Product::of_project(script, script, &run.steps, Ok(Start::File(script.into())));
    match &run.error {
        None => _ = dir.head_of(script)?,
        Some(error) if !is_make => product.start = Err(error.clone()),
        Some(_) if !run.programs.is_empty() => {}
        Some(error) => {
            let does_without = has_restored || !script::tools_named_in(&tree.text(script)).is_empty();
            let is_teachers = file.is_some_and(|file| tree.overlaid.contains(&file.path));
            if !does_without && (is_teachers || diagnose::has_compiler_error(&error.to_string())) {
                product.start = Err(error.clone());
            } else {
                diagnose::add_tool_failure(&mut product, "make", error);
            }
        }
    }
    Some(product)
}

/// Returns the products among the programs that a tool has made, and updates `starts` to match.
///
/// A file that went into one of them is not built again. The other files below the build file become fallbacks, since
/// the project has said what its programs are, unless the tool failed and may not have got as far as them.
fn made_by_tool(
    dir: &BuildDir,
    tree: &SourceTree,
    plan: &BuildPlan,
    file: &BuildFile,
    run: &ToolRun,
    starts: &mut Vec<StartFile>,
) -> Vec<Product> {
    let languages = dir.policy.languages;
    let is_compiled = |start: &StartFile| {
        start
            .language
            .as_ref()
            .and_then(|name| languages.named(name))
            .is_some_and(|language| !language.is_interpreted())
    };
    let sources = || {
        tree.paths().filter(|path| languages.of_file(path).is_some() && path.starts_with(parent(&file.path)))
    };
    let mut programs: Vec<(&PathBuf, Vec<&Path>)> = run
        .programs
        .iter()
        .map(|program| (program, project::sources_of(dir, program, sources().collect())))
        .collect();

    if plan.entry.is_some() || tree.start.is_some() {
        let entry = dir.recipe.entry.as_deref().map(|name| Entry { name, others: &[], languages });
        let is_meant = |(program, sources): &(&PathBuf, Vec<&Path>)| {
            let has_own = starts.iter().any(|start| !start.is_fallback && sources.contains(&&*start.path));
            let has_other = plan.excluded.iter().any(|path| sources.contains(&&**path));
            let is_named = run.has_named_target || entry.is_some_and(|entry| entry.covers(program));
            (has_own && !has_other) || (is_named && (has_own || !has_other))
        };
        // The teacher's build file makes the program that is meant, unless that is a script.
        if programs.iter().any(is_meant)
            || !tree.overlaid.contains(&file.path)
            || !starts.iter().all(is_compiled)
        {
            programs.retain(is_meant);
        }
    }
    if programs.is_empty() {
        return Vec::new();
    }
    starts.retain(|start| {
        let is_cargos =
            file.tool == BuildTool::Cargo && run.error.is_none() && Syntax::of(&start.path) == Syntax::Rust;
        // After a failure, a name among the symbols may be that of another file.
        let holds_it = |sources: &[&Path]| {
            let of_same_name = sources.iter().filter(|source| source.file_name() == start.path.file_name());
            sources.contains(&&*start.path) && (run.error.is_none() || of_same_name.count() == 1)
        };
        let is_built = is_cargos || programs.iter().any(|(_, sources)| holds_it(sources));
        let is_driver = tree.start.as_ref() == Some(&start.path);
        !(is_driver || (is_built && start.path.starts_with(parent(&file.path))))
    });
    for start in starts.iter_mut().filter(|start| start.path.starts_with(parent(&file.path))) {
        start.is_fallback |= run.error.is_none() || !is_compiled(start);
    }
    let product = |(program, compiled): &(&PathBuf, Vec<&Path>)| {
        let product = Product::of_project(&file.path, program, &run.steps, Ok(Start::File(program.into())));
        let is_alike = |path: &&Path| compiled.iter().any(|source| Syntax::of(source) == Syntax::of(path));
        product.with_sources(compiled, sources().filter(is_alike))
    };
    programs.iter().map(product).collect()
}

/// Builds each of `starts` with its language's command.
fn build_with_languages(
    dir: &mut BuildDir,
    tree: &SourceTree,
    plan: &BuildPlan,
    starts: &[StartFile],
) -> Vec<Product> {
    let (c_files, others): (Vec<&StartFile>, Vec<&StartFile>) =
        starts.iter().partition(|file| c::can_build(dir, file));
    let mut products = c::build(dir, tree, &c_files, plan.entry.is_none() && tree.start.is_none());
    let mut by_language: BTreeMap<Option<&str>, Vec<&StartFile>> = BTreeMap::new();
    for file in others {
        by_language.entry(file.language.as_deref()).or_default().push(file);
    }
    for (name, files) in by_language {
        match name {
            Some(name) => products.extend(language::build(dir, tree, name, &files)),
            None => products.extend(files.into_iter().map(|file| {
                let is_runnable = script::is_runnable(&file.path, tree.bytes(&file.path));
                let start = is_runnable.then(|| Start::File(file.path.clone().into()));
                Product::of(
                    file,
                    Vec::new(),
                    start.ok_or_else(|| BuildError::unknown_language(&name_text(&file.path))),
                )
            })),
        }
    }
    for product in &mut products {
        if let Err(BuildError::Rejected(log)) = &product.start {
            product.start = Err(diagnose::blame(log, tree, dir.recipe));
        }
    }
    products
}

/// Returns the programs that a `build.sh` or a `compile.sh` makes.
fn run_other_build_script(
    dir: &mut BuildDir,
    tree: &SourceTree,
    plan: &BuildPlan,
) -> Result<Vec<Product>, BuildError> {
    // A student's script could make a program without the teacher's driver.
    let may_run = |path: &&Path| tree.has(path) && (tree.start.is_none() || tree.overlaid.contains(*path));
    let Some(path) = OTHER_BUILD_SCRIPTS.iter().map(Path::new).find(may_run) else { return Ok(Vec::new()) };
    let file = BuildFile { path: path.into(), tool: BuildTool::Script };
    let run = project::run(dir, tree, &file, None)?;
    // A script that fails may have made only the programs that do not matter.
    Ok(if run.error.is_none() {
        made_by_tool(dir, tree, plan, &file, &run, &mut plan.starts.clone())
    } else {
        Vec::new()
    })
}
