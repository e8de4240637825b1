//! Finds a task's generator, validator, checker, graders and solutions by their conventional names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settings::TaskSettings;
use crate::error::{Error, Result};
use crate::model::{BuildFlag, GeneratorCall, Graders, JuryProgram, Recipe};
use crate::{files, protocol, resolve};

/// The files that task-maker copies into the working directory of generators and validators.
const CONSTRAINT_FILES: [&str; 2] = ["gen/limiti.yaml", "gen/constraints.yaml"];
/// The extensions of files that are found beside sources but are not programs.
const OTHER_EXTENSIONS: [&str; 12] =
    ["o", "exe", "class", "pyc", "ppu", "bak", "orig", "txt", "md", "tex", "pdf", "yaml"];

/// The programs of one task.
pub(super) struct TaskPrograms {
    pub(super) generator: Option<Arc<Recipe>>,
    validator: Option<Recipe>,
    pub(super) checker: Option<Recipe>,
    /// The official solutions, of which there may be one in each language. The first generates the answers.
    pub(super) references: Vec<Recipe>,
    /// All solutions in `sol`, including the references.
    pub(super) solutions: Vec<Recipe>,
    /// The build settings that the task adds to any solution, such as its graders.
    pub(super) for_solutions: Recipe,
    constraint_files: Vec<PathBuf>,
}

impl TaskPrograms {
    pub(super) fn find(folder: &Path, settings: &TaskSettings) -> Result<Self> {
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
        // C and C++ come first, as the most likely to be installed and fast.
        references.sort_by_key(|path| {
            !path.extension().is_some_and(|extension| extension == "cpp" || extension == "c")
        });
        Ok(Self {
            generator: program(folder, &["gen/generator", "gen/generatore"])?.map(jury_recipe).map(Arc::new),
            validator: program(folder, &["gen/validator", "gen/valida"])?.map(jury_recipe),
            checker: program(folder, &["check/checker", "cor/correttore"])?.map(jury_recipe),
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

    /// Returns `gen/validator` with the arguments for a subtask, which is numbered from 1.
    pub(super) fn default_validator(&self, subtask: usize) -> Option<JuryProgram> {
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

pub(super) fn jury_recipe(path: PathBuf) -> Recipe {
    Recipe { path, is_jury_program: true, ..base_recipe() }
}

/// Returns the build settings for all programs. CMS defines `EVAL`, which sources test to decide whether to
/// open their files.
fn base_recipe() -> Recipe {
    let flags = vec![
        BuildFlag::new("c", "-DEVAL"),
        BuildFlag::new("cpp", "-DEVAL"),
        BuildFlag::new("pascal", "-dEVAL"),
    ];
    Recipe { flags, ..Recipe::default() }
}

/// Returns whether a file in `sol` is compiled with each solution. A Pascal grader comes with a unit,
/// `TASKlib.pas`.
fn is_grader(path: &Path, task: &str) -> bool {
    let stem = path.file_stem().unwrap_or_default();
    resolve::is_header(path) || stem == "grader" || stem == "stub" || *stem == *format!("{task}lib")
}

/// Finds the sources that have one of `names` plus an extension. If there are none, it finds the executables
/// with exactly those names.
fn programs(folder: &Path, names: &[&str]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for name in names {
        let wanted = folder.join(name);
        let is_it = |path: &PathBuf| path.with_extension("") == wanted && !resolve::is_header(path);
        found.extend(candidates(files::folder_of(&wanted))?.into_iter().filter(is_it));
    }
    if found.iter().any(|path| path.extension().is_some()) {
        found.retain(|path| path.extension().is_some());
    }
    // `solution.cpp` is often a link to `soluzione.cpp`.
    found.dedup_by_key(|path| files::resolve(path));
    Ok(found)
}

/// Like [`programs`], but it is an error if there are several.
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

/// Lists the files in `folder` that may be programs.
fn candidates(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let is_other = |path: &Path| {
        path.extension().is_some_and(|extension| OTHER_EXTENSIONS.iter().any(|other| extension == *other))
    };
    let mut entries = files::visible_entries(folder)?;
    entries.retain(|path| path.is_file() && !is_other(path));
    Ok(entries)
}
