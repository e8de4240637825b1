//! The setter's programs, which a task knows by their names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settings::Settings;
use crate::error::{Error, Result};
use crate::model::{BuildFlag, GeneratorCall, Graders, JuryProgram, Recipe};
use crate::{build, files, protocol};

/// task-maker lays these beside generators and validators.
const CONSTRAINT_FILES: [&str; 2] = ["gen/limiti.yaml", "gen/constraints.yaml"];
/// What compilers and editors leave beside a source.
const OTHER_EXTENSIONS: [&str; 12] =
    ["o", "exe", "class", "pyc", "ppu", "bak", "orig", "txt", "md", "tex", "pdf", "yaml"];

pub(super) struct Programs {
    pub(super) generator: Option<Arc<Recipe>>,
    validator: Option<Recipe>,
    pub(super) checker: Option<Recipe>,
    /// A task may have one in each language. The first makes the answers.
    pub(super) references: Vec<Recipe>,
    pub(super) solutions: Vec<Recipe>,
    /// What the task adds to any solution.
    pub(super) for_solutions: Recipe,
    constraint_files: Vec<PathBuf>,
}

impl Programs {
    pub(super) fn find(folder: &Path, settings: &Settings) -> Result<Self> {
        if let Some(path) =
            program(folder, &["check/manager", "cor/manager", "check/controller", "cor/controller"])?
        {
            return Err(Error::content(&path, None, "not judged: communication tasks are not supported"));
        }
        let (graders, sources): (Vec<PathBuf>, Vec<PathBuf>) = candidates(&folder.join("sol"))?
            .into_iter()
            .filter(|path| path.extension().is_some())
            .partition(|path| is_grader(path, &settings.name));
        let for_solutions = Recipe {
            graders: Graders { files: graders, modules: vec!["solution".into(), settings.name.clone()] },
            ..base_recipe()
        };
        let solution = |path: PathBuf| Recipe { path, is_jury_program: true, ..for_solutions.clone() };
        let mut references = programs(folder, &["sol/solution", "sol/soluzione"])?;
        // These are the likeliest to be installed, and quick.
        references.sort_by_key(|path| !path.extension().is_some_and(|own| own == "cpp" || own == "c"));
        Ok(Self {
            generator: program(folder, &["gen/generator", "gen/generatore"])?.map(helper).map(Arc::new),
            validator: program(folder, &["gen/validator", "gen/valida"])?.map(helper),
            checker: program(folder, &["check/checker", "cor/correttore"])?.map(helper),
            references: references.into_iter().map(solution).collect(),
            solutions: sources.into_iter().map(solution).collect(),
            constraint_files: CONSTRAINT_FILES
                .iter()
                .map(|name| folder.join(name))
                .filter(|path| path.is_file())
                .collect(),
            for_solutions,
        })
    }

    pub(super) fn call(&self, generator: &Arc<Recipe>, arguments: Vec<String>) -> GeneratorCall {
        let beside = |path: &PathBuf| (PathBuf::from(path.file_name().unwrap_or_default()), path.clone());
        let files = self.constraint_files.iter().map(beside).collect();
        GeneratorCall { files, ..GeneratorCall::new(Arc::clone(generator), arguments) }
    }

    /// `gen/validator`, for the subtask with this number from 1.
    pub(super) fn usual_validator(&self, subtask: usize) -> Option<JuryProgram> {
        Some(
            self.validator(
                self.validator.as_ref()?,
                vec![JuryProgram::INPUT_PATH.into(), subtask.to_string()],
            ),
        )
    }

    pub(super) fn validator(&self, recipe: &Recipe, arguments: Vec<String>) -> JuryProgram {
        JuryProgram {
            arguments,
            files: self.constraint_files.clone(),
            ..JuryProgram::new(protocol::cms::NAME, recipe.clone())
        }
    }
}

pub(super) fn helper(path: PathBuf) -> Recipe {
    Recipe { path, is_jury_program: true, ..base_recipe() }
}

/// CMS defines `EVAL`, and sources use it to open their files.
fn base_recipe() -> Recipe {
    let flags = vec![
        BuildFlag::new("c", "-DEVAL"),
        BuildFlag::new("cpp", "-DEVAL"),
        BuildFlag::new("pascal", "-dEVAL"),
    ];
    Recipe { flags, ..Recipe::default() }
}

/// A Pascal grader comes with a unit, `TASKlib.pas`.
fn is_grader(path: &Path, task: &str) -> bool {
    let stem = path.file_stem().unwrap_or_default();
    build::is_header(path) || stem == "grader" || stem == "stub" || *stem == *format!("{task}lib")
}

/// The sources that have any of these `names` and an extension, or else the executables without one.
fn programs(folder: &Path, names: &[&str]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for name in names {
        let wanted = folder.join(name);
        let is_it = |path: &PathBuf| path.with_extension("") == wanted && !build::is_header(path);
        found.extend(candidates(files::folder_of(&wanted))?.into_iter().filter(is_it));
    }
    if found.iter().any(|path| path.extension().is_some()) {
        found.retain(|path| path.extension().is_some());
    }
    // `solution.cpp` is often a link to `soluzione.cpp`.
    found.dedup_by_key(|path| files::resolve(path));
    Ok(found)
}

fn program(folder: &Path, names: &[&str]) -> Result<Option<PathBuf>> {
    let mut found = programs(folder, names)?;
    match &found[..] {
        [first, second, ..] => Err(Error::content(
            first,
            None,
            format!("cannot tell whether this or {} is meant", second.display()),
        )),
        _ => Ok(found.pop()),
    }
}

fn candidates(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let is_other =
        |path: &Path| path.extension().is_some_and(|own| OTHER_EXTENSIONS.iter().any(|other| own == *other));
    let mut entries = files::visible_entries(folder)?;
    entries.retain(|path| path.is_file() && !is_other(path));
    Ok(entries)
}
