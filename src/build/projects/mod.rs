//! Builds a folder with the tool that its author uses, offline and confined.

mod cargo;
mod cmake;
mod dotnet;
mod go;
pub(super) mod make;
mod programs;
mod scripts;

use std::path::{Path, PathBuf};

use tracing::debug;

use super::assignment::build_failure;
use super::build_dir::BuildDir;
use super::evidence::{EntryPoint, Survey, layout};
use super::sources::{Sources, parent};
use super::start::Start;
use super::{BuildError, direct};
use crate::files::{self, name_text};

const BEFORE_CAUSE: &str = ", because: ";

/// A program's files, and what they say of it.
struct Project<'a> {
    sources: &'a Sources,
    survey: &'a Survey<'a>,
    entry: &'a EntryPoint<'a>,
    wanted: Option<&'a str>,
}

/// What came of a tool.
enum ToolOutcome {
    /// The folder is not for this tool.
    NotItsKind,
    Program(Start),
    /// The tool ran well, but what it made is not the program.
    Parts,
}

type Method = fn(&mut BuildDir, &Project) -> Result<ToolOutcome, BuildError>;

/// In the order in which they are tried.
const TOOLS: [(&str, Method); 5] = [
    ("cargo", cargo::build),
    ("go", go::build),
    ("dotnet", dotnet::build),
    ("make", make::build),
    ("cmake", cmake::build),
];

/// How a program came to be.
pub(super) struct BuiltProject {
    pub(super) start: Start,
    /// Why it was not built with its own tool.
    pub(super) note: Option<String>,
}

/// Builds the program. If that fails, the error says whose fault it is and what a student may see of it.
pub(super) fn build(build_dir: &mut BuildDir, sources: &mut Sources) -> Result<BuiltProject, BuildError> {
    let built = build_with_any_tool(build_dir, sources);
    if let (Err(BuildError::Rejected(_)), Some(refusal)) = (&built, build_dir.policy.refusal()) {
        return Err(refusal);
    }
    let Some(driver) = sources.driver.clone() else { return built };
    match built {
        Err(BuildError::Rejected(log)) => {
            let second_log = if build_dir.was_stopped {
                String::new()
            } else {
                match build_with_any_tool(build_dir, &mut build_failure::without_teachers_text(sources)) {
                    Err(BuildError::Rejected(second_log)) => second_log,
                    Err(BuildError::Failed(error)) => return Err(error.into()),
                    _ => String::new(),
                }
            };
            Err(build_failure::explain(log, &second_log, sources, &driver))
        }
        Ok(BuiltProject { start, note }) => {
            // The cause is a line of a compiler's message, which may quote the overlay.
            let note = note.map(|note| note.split(BEFORE_CAUSE).next().unwrap_or_default().into());
            Ok(BuiltProject { start, note })
        }
        other => other,
    }
}

/// Where a folder's own tool is absent, fails or makes no program, its language's command still gets a try.
fn build_with_any_tool(build_dir: &mut BuildDir, sources: &mut Sources) -> Result<BuiltProject, BuildError> {
    let survey = Survey::of(sources, build_dir.policy.languages);
    let wanted = build_dir.recipe.entry.as_deref();
    let entry = survey.entry(wanted);
    let project = Project { sources, survey: &survey, entry: &entry, wanted };
    let program = &build_dir.recipe.path;
    if let Some(outcome) = scripts::build(build_dir, &project)? {
        debug!(
            "Built {} with its `build` or `run` script, which comes before any tool.",
            files::escaped(program)
        );
        return Ok(outcome);
    }
    let unused = scripts::about_unused_script(&project);
    let mut setback = None;
    let mut parts = Vec::new();
    let mut steps = Vec::new();
    for (tool, method) in TOOLS {
        let outcome = method(build_dir, &project);
        log_outcome(program, tool, &outcome);
        match outcome {
            Ok(ToolOutcome::NotItsKind) => {}
            Ok(ToolOutcome::Program(start)) => return Ok(BuiltProject { start, note: unused }),
            Ok(ToolOutcome::Parts) => {
                parts = programs::parts(build_dir, sources)?;
                steps = build_dir.steps.clone();
            }
            Err(BuildError::Failed(error)) => return Err(error.into()),
            // The teacher's flags are part of the assignment.
            Err(error) if sources.has_teachers_build() => return Err(error),
            Err(error) => _ = setback.get_or_insert((tool, error)),
        }
    }
    if setback.is_none()
        && let Some(start) = scripts::ready_program(build_dir, &project)?
    {
        return Ok(BuiltProject { start, note: unused });
    }
    for (path, bytes) in parts {
        sources.companions.insert(path.clone());
        sources.files.insert(path, bytes);
    }
    if sources.single.is_none() {
        debug!("No project tool has built {}, so its language's command is used.", files::escaped(program));
    }
    let built = direct::build(build_dir, sources);
    if matches!(built, Err(BuildError::Rejected(_)))
        && let Some(start) = scripts::build_loosely(build_dir, sources)?
    {
        return Ok(BuiltProject { start, note: unused });
    }
    build_dir.steps.splice(0..0, steps);
    match (built, setback) {
        (Ok(start), None) => Ok(BuiltProject { start, note: unused }),
        (Ok(start), Some((tool, setback))) => Ok(BuiltProject { start, note: Some(note(tool, &setback)) }),
        (Err(BuildError::Rejected(log)), None) => match unused {
            Some(unused) => Err(BuildError::Rejected(format!("{log}\n{unused}"))),
            None => Err(BuildError::Rejected(log)),
        },
        (Err(error), None) => Err(error),
        (Err(error), Some((_, setback))) => Err(graver(setback, error)),
    }
}

/// Emits the `--verbose` event for one tool. A failure's message is left out, because it may quote the overlay.
fn log_outcome(program: &Path, tool: &str, outcome: &Result<ToolOutcome, BuildError>) {
    let result = match outcome {
        Ok(ToolOutcome::NotItsKind) => return,
        Ok(ToolOutcome::Program(_)) => "which built it",
        Ok(ToolOutcome::Parts) => "which made only parts of the program",
        Err(_) => "which could not build it",
    };
    debug!("The files of {} call for {tool}, {result}.", files::escaped(program));
}

fn note(tool: &str, error: &BuildError) -> String {
    let text = error.to_string();
    let telling =
        text.lines().find(|line| is_compilers_error(line) || line.contains("***") || line.contains("Error"));
    let cause = telling.or(text.lines().next()).unwrap_or_default().trim();
    format!("built without {tool}{BEFORE_CAUSE}{}", &cause[..cause.floor_char_boundary(300)])
}

fn is_compilers_error(text: &str) -> bool {
    [": error", ": fatal error", "error[", "undefined reference"].iter().any(|sign| text.contains(sign))
}

/// Which of two failures to report: that of the project's own tool, or that of the try without it.
fn graver(with_tool: BuildError, without: BuildError) -> BuildError {
    use BuildError::{Failed, Rejected, Unclear, Unsupported};
    match (with_tool, without) {
        (_, Failed(error)) => Failed(error),
        (Rejected(log), _) if is_compilers_error(&log) => Rejected(log),
        (Rejected(log), Rejected(other)) => Rejected(format!("{log}\n\nWithout that tool, {other}")),
        (Rejected(log), Unsupported(cause)) => Unsupported(format!("{cause}, and with its own tool {log}")),
        (Rejected(_), Unclear(cause)) => Unclear(cause),
        (with_tool, _) => with_tool,
    }
}

impl Project<'_> {
    /// The topmost file of one of these names that lies above every candidate for the entry.
    fn file_called(&self, names: &[&str]) -> Option<PathBuf> {
        let covers =
            |path: &Path| self.entry.candidates.iter().all(|file| file.path.starts_with(parent(path)));
        let is_named = |path: &Path| names.iter().any(|name| path.ends_with(name));
        let found =
            self.sources.paths().filter(|path| is_named(path) && !layout::is_aside(path) && covers(path));
        found.min_by_key(|path| path.iter().count()).map(PathBuf::from)
    }
}

/// A folder within the build directory, as a word of a command.
fn as_word(folder: &Path) -> String {
    name_text(Path::new(".").join(folder)).trim_end_matches('/').into()
}

#[cfg(fuzzing)]
pub(super) fn read_for_fuzzing(mut sources: Sources) {
    go::implied_module(&sources, Path::new("a.go"));
    go::for_version(&sources.text(Path::new("go.mod")), 19);
    cargo::without_test_dependencies(&sources);
    cargo::needs_registry(&sources);
    cmake::relax(&mut sources);
}
