//! A folder with its own `build` or `run` script, or with nothing but a program that is ready.

use std::path::{Path, PathBuf};

use super::{BuiltProject, Project, ToolOutcome, is_compilers_error, make, note, programs};
use crate::build::build_dir::BuildDir;
use crate::build::evidence::{self, Survey, layout};
use crate::build::sources::Sources;
use crate::build::start::Start;
use crate::build::{BuildError, script, tools};
use crate::files::name_text;

const BUILD: &str = "build";
const RUN: &str = "run";
/// Students' names for such scripts. These may do anything, so a folder that has one can still be built without it.
const LOOSE_BUILD_SCRIPTS: [&str; 2] = ["build.sh", "compile.sh"];
const LOOSE_RUN_SCRIPT: &str = "run.sh";

/// `None` if the folder has no scripts, or they make no program.
pub(super) fn build(build_dir: &mut BuildDir, project: &Project) -> Result<Option<BuiltProject>, BuildError> {
    let sources = project.sources;
    if sources.single.is_some() || (project.wanted.is_some() && !project.entry.is_missing) {
        return Ok(None);
    }
    // A student may have called the compiler's output `run`, and committed it.
    let has_source = project.entry.candidates.iter().any(|file| file.can_start);
    // A source may be so broken that its `main` cannot be found.
    let may_be_an_old_build =
        has_source || project.entry.candidates.iter().any(|file| !programs::is_script(build_dir, file));
    let has_script = |name: &str| {
        sources
            .files
            .get(Path::new(name))
            .is_some_and(|bytes| !(may_be_an_old_build && script::is_compiled(bytes)))
    };
    let mut note = None;
    if has_script(BUILD) {
        run_build_script(build_dir, project, Path::new(BUILD))?;
        if build_dir.start_of(Path::new(RUN)).is_none() {
            let made =
                project.settle(build_dir, Path::new(""), programs::made(build_dir, sources), Ok(()))?;
            return match made {
                ToolOutcome::Program(start) => Ok(Some(BuiltProject { start, note })),
                _ if has_source => Ok(None),
                _ => Err(BuildError::Rejected("the build script made no `run` file".into())),
            };
        }
    } else if has_script(RUN) {
        note = run_make_if_any(build_dir, project)?;
    } else {
        return Ok(None);
    }
    Ok(Some(BuiltProject { start: Start::File(RUN.into()), note }))
}

/// Builds a compiled program with its `build.sh`. That is the last resort, since most such scripts build for
/// debugging, which would cost time and memory.
pub(super) fn build_loosely(
    build_dir: &mut BuildDir,
    sources: &Sources,
) -> Result<Option<Start>, BuildError> {
    let Some(script) = LOOSE_BUILD_SCRIPTS.into_iter().find(|name| sources.has(name)) else {
        return Ok(None);
    };
    // A student's script could make a program without the teacher's driver.
    if sources.has_driver && !sources.overlaid.contains(Path::new(script)) {
        return Ok(None);
    }
    let survey = Survey::of(sources, build_dir.policy.languages);
    let wanted = build_dir.recipe.entry.as_deref();
    let entry = survey.entry(wanted);
    if entry.candidates.iter().any(|file| programs::is_script(build_dir, file)) {
        return Ok(None);
    }
    let project = Project { sources, survey: &survey, entry: &entry, wanted };
    let ran = run_build_script(build_dir, &project, Path::new(script));
    match project.settle(build_dir, Path::new(""), programs::made(build_dir, sources), ran) {
        Ok(ToolOutcome::Program(start)) => Ok(Some(start)),
        Err(BuildError::Failed(error)) => Err(error.into()),
        _ => Ok(None),
    }
}

/// What to say of a `run.sh` that does not start the program.
pub(super) fn about_unused_script(project: &Project) -> Option<String> {
    let is_entry = project.entry.file().is_some_and(|file| file.path.ends_with(LOOSE_RUN_SCRIPT));
    let is_unused = project.sources.has(LOOSE_RUN_SCRIPT) && !is_entry && project.wanted.is_none();
    is_unused.then(|| {
        format!("{LOOSE_RUN_SCRIPT} was not used; --entry {LOOSE_RUN_SCRIPT} starts the program with it")
    })
}

fn run_build_script(build_dir: &mut BuildDir, project: &Project, script: &Path) -> Result<(), BuildError> {
    let bytes = &project.sources.files[script];
    let mut command =
        build_dir.builder.script_command(bytes, Path::new(".").join(script), build_dir.policy)?.0;
    // The package format lets scripts count on Python.
    build_dir.offer_tools(&format!("python3 {}", project.sources.text(script)), &mut command);
    build_dir.lay_out(project.sources)?;
    make::offer_compilers(build_dir, &mut command)?;
    build_dir.run(command)
}

/// The `run` script may start what the Makefile makes, or may not need it. Gives a note if `make` fails.
fn run_make_if_any(build_dir: &mut BuildDir, project: &Project) -> Result<Option<String>, BuildError> {
    let sources = project.sources;
    let Some(makefile) = make::FILE_NAMES.into_iter().find(|name| sources.has(name)) else {
        build_dir.lay_out(sources)?;
        return Ok(None);
    };
    let mut fresh = make::without_old_products(sources);
    fresh.files.insert(RUN.into(), sources.files[Path::new(RUN)].clone());
    let ran = make::run(build_dir, &fresh, Path::new(makefile), None);
    let has_run_script = build_dir.start_of(Path::new(RUN)).is_some();
    let has_made_a_program = !programs::made(build_dir, &fresh).is_empty();
    let calls_a_tool = !tools::named_in(&sources.text(RUN)).is_empty();
    let is_not_made_again =
        |(path, bytes): (&PathBuf, &Vec<u8>)| script::is_native(bytes) && build_dir.start_of(path).is_none();
    let may_need_committed_program = sources.files.iter().any(is_not_made_again);
    let setback = match ran {
        Ok(()) if has_run_script => return Ok(None),
        Ok(()) => None,
        Err(error @ BuildError::Rejected(_)) if may_need_committed_program => Some(note("make", &error)),
        Err(BuildError::Rejected(_)) if has_run_script && has_made_a_program => return Ok(None),
        // The teacher's script counts on what the teacher's Makefile makes.
        Err(error) if sources.overlaid.contains(Path::new(makefile)) && !calls_a_tool => return Err(error),
        Err(BuildError::Rejected(log)) if is_compilers_error(&log) && !calls_a_tool => {
            return Err(BuildError::Rejected(log));
        }
        Err(BuildError::Failed(error)) => return Err(error.into()),
        Err(error) => Some(note("make", &error)),
    };
    build_dir.lay_out(sources)?;
    Ok(setback)
}

/// A script without a known extension, or an executable: the one asked for, or else the only one,
/// where no source can start the program.
pub(super) fn ready_program(
    build_dir: &mut BuildDir,
    project: &Project,
) -> Result<Option<Start>, BuildError> {
    let sources = project.sources;
    let is_ready = |(path, bytes): &(&PathBuf, &Vec<u8>)| {
        script::is_runnable(path, bytes) && !build_dir.policy.languages.is_code(path)
    };
    let mut ready: Vec<&PathBuf> = sources.files.iter().filter(is_ready).map(|(path, _)| path).collect();
    match project.wanted {
        _ if sources.single.is_some() => return Ok(None),
        Some(name) if project.entry.is_missing => ready.retain(|path| evidence::names(name, path)),
        None if project.entry.candidates.iter().all(|file| !file.can_start || file.is_aside) => {
            // An executable beside sources is an old build of them.
            let has_sources = !project.entry.candidates.is_empty();
            ready.retain(|path| {
                let is_old_build = has_sources && script::is_compiled(&sources.files[*path]);
                !is_old_build && !layout::is_aside(path)
            });
        }
        _ => return Ok(None),
    }
    match ready[..] {
        [] => Ok(None),
        [only] => {
            build_dir.lay_out(sources)?;
            Ok(Some(Start::File(only.into())))
        }
        _ => Err(BuildError::unclear(project.wanted, ready.into_iter().map(name_text))),
    }
}
