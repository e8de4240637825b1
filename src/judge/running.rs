//! Runs a solution on a case, and says what the way it ended means.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use super::{Judge, Loaded, checking};
use crate::checkers::{Outcome, Source};
use crate::error::{Error, IoContext, Result};
use crate::exec::program::Program;
use crate::exec::{Breach, Captured, Ending, Exit, Invocation, Lease, Limits};
use crate::files::{self, Content};
use crate::report::{CaseResult, Verdict};
use crate::units::millis;

/// A run that ends within this many times the limit may owe that to its neighbours.
const BORDERLINE: f64 = 1.25;

/// How a run is timed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// In place of the case's own limit.
    pub(super) limit: Option<Duration>,
    /// Lets the run go on to this many times the limit, to see how slow it is.
    pub(super) overrun: Option<f64>,
    pub(super) has_neighbours: bool,
}

impl Clock {
    /// For one of `runs` that share the rayon pool.
    pub(crate) fn among(runs: usize) -> Self {
        Self { has_neighbours: runs > 1 && rayon::current_num_threads() > 1, ..Self::default() }
    }

    /// For a program whose speed is not in question, or not yet known.
    pub(crate) const PATIENT: Self =
        Self { limit: Some(Duration::from_secs(60)), overrun: None, has_neighbours: false };

    /// The limits to judge by, and the looser ones to stop the run at.
    pub(super) fn limits(self, loaded: &Loaded) -> (Limits, Limits) {
        let own = loaded.settings.limits();
        let judged = Limits::new(self.limit.unwrap_or(own.cpu), own.memory, own.output);
        let cpu = judged.cpu.mul_f64(self.overrun.unwrap_or(1.0).max(if self.has_neighbours {
            BORDERLINE
        } else {
            1.0
        }));
        let wall =
            if self.overrun.is_some() { Limits::new(cpu, own.memory, own.output).wall } else { judged.wall };
        (judged, Limits { cpu, wall, ..judged })
    }
}

pub(super) struct Attempt {
    pub(super) result: CaseResult,
    /// Whether it was too slow by so little that it should be run again alone.
    pub(super) is_borderline: bool,
}

impl Attempt {
    /// Adds the facts of the run to its `result`.
    pub(super) fn new(mut result: CaseResult, ending: &Ending, limits: &Limits, stderr: String) -> Self {
        (result.cpu_ms, result.wall_ms) = (Some(millis(ending.cpu) as f32), Some(millis(ending.wall) as f32));
        result.peak_kib = ending.peak.in_kib().try_into().ok();
        if !stderr.is_empty() {
            result.evidence_mut().stderr = stderr;
        }
        let is_borderline = match ending.breach {
            Some(Breach::Starved) => true,
            // A program that only sleeps is no victim of a busy machine.
            Some(Breach::Wall) => ending.cpu > limits.cpu / 5 && ending.cpu <= limits.cpu,
            _ => {
                result.verdict == Verdict::TimeLimit
                    && !ending.stopped
                    && ending.cpu <= limits.cpu.mul_f64(BORDERLINE)
            }
        };
        Self { result, is_borderline }
    }
}

/// The verdict for a run that did not end well. Limits come before signals, which are often only their echo.
pub(super) fn failure(
    ending: &Ending,
    limits: &Limits,
    program: &Program,
    stderr: &str,
) -> Option<CaseResult> {
    let ran_out =
        program.out_of_memory.as_ref().is_some_and(|sign| ending.code() != Some(0) && stderr.contains(sign));
    let breach = match ending.breach {
        _ if ending.cpu > limits.cpu => Some(Breach::Cpu),
        None if ran_out => Some(Breach::Memory),
        breach => breach,
    };
    let verdict = match (breach, ending.exit) {
        (Some(Breach::Cpu | Breach::Wall), _) => Verdict::TimeLimit,
        (Some(Breach::Memory), _) => Verdict::MemoryLimit,
        (Some(Breach::Stdout | Breach::Stderr | Breach::Files), _) => Verdict::OutputLimit,
        (Some(Breach::Starved), _) => Verdict::JudgeError,
        (None, Exit::Code(0)) => return None,
        (Some(Breach::Processes), _) | (None, _) => Verdict::RuntimeError,
    };
    let mut result =
        CaseResult::new(verdict, format!("the solution {}", Ending { breach, ..*ending }.describe(limits)));
    if ending.exit == Exit::Signal(libc::SIGSYS) {
        result.add_hint(
            "isolation stops programs that were built for another architecture, such as 32-bit ones",
        );
    } else if verdict == Verdict::RuntimeError && stderr.contains("Permission denied") {
        result.add_hint("if isolation keeps it from a file that it needs, pass --allow-read PATH");
    }
    Some(result)
}

impl Judge<'_> {
    pub(super) fn run_program(&self, loaded: &Loaded, program: &Program, clock: Clock) -> Result<Attempt> {
        let (limits, enforced) = clock.limits(loaded);
        if let Some(interactor) = &loaded.settings.interactor {
            return self.interact(loaded, program, interactor, (limits, enforced));
        }
        let Captured { ending, stdout, stderr, written } = self.execute(loaded, program, enforced)?;
        let result = match failure(&ending, &limits, program, &stderr) {
            Some(mut result) => {
                explain_cut_short(loaded, &mut result, &stdout).cannot("read", "the output")?;
                result
            }
            None if loaded.settings.output_is_total && written > limits.output => CaseResult::new(
                Verdict::OutputLimit,
                format!("the solution wrote over {} to its streams and files together", limits.output),
            ),
            None => self.check(loaded, &stdout)?,
        };
        Ok(Attempt::new(result, &ending, &limits, stderr))
    }

    /// The output of a reference solution, which must end well.
    pub(crate) fn reference_output(&self, loaded: &Loaded, program: &Program) -> Result<Content> {
        let (limits, _) = Clock::PATIENT.limits(loaded);
        let run = self.execute(loaded, program, limits)?;
        match run.ending.code() {
            Some(0) => Ok(run.stdout),
            _ => Err(Error::setup(
                format!("the reference solution {}\n{}", run.ending.describe(&limits), run.stderr).trim_end(),
            )),
        }
    }

    fn execute(&self, loaded: &Loaded, program: &Program, limits: Limits) -> Result<Captured> {
        let (settings, clean) = (loaded.settings, loaded.clean_input());
        let input = clean.as_ref().unwrap_or(&loaded.input).source();
        let mut runner = self.lease_with_files(loaded, program)?;
        if let Some(name) = &settings.input_file {
            write_copy(input, &runner.scratch().join(name))?;
        }
        let mut run =
            runner.run(&Invocation { program, arguments: os_strings(&settings.arguments), limits }, input)?;
        if let Some(name) = &settings.output_file {
            run.stdout = left_in(runner.scratch(), name)?.unwrap_or(Content::Small(Vec::new()));
        }
        Ok(run)
    }

    /// A supervisor whose scratch folder holds the case's own files.
    pub(crate) fn lease_with_files(&self, loaded: &Loaded, program: &Program) -> Result<Lease<'_>> {
        let mut runner = self.sandbox.pool.lease(program.role)?;
        if let Some(folder) = &loaded.settings.files {
            for entry in walkdir::WalkDir::new(folder).follow_links(true) {
                let entry = entry.cannot("read", folder)?;
                if let Some(name) =
                    entry.path().strip_prefix(folder).ok().filter(|_| entry.file_type().is_file())
                {
                    write_copy(Content::open(entry.path())?.source(), &runner.scratch().join(name))?;
                }
            }
        }
        Ok(runner)
    }
}

/// Shows what a stopped or crashed solution had printed, and whether that was already beyond saving.
fn explain_cut_short(loaded: &Loaded, result: &mut CaseResult, output: &Content) -> io::Result<()> {
    if !output.is_empty() {
        result.evidence_mut().output = Some(checking::opening(output.source())?);
    }
    if let Some(Outcome::Rejected(rejection)) =
        loaded.instance.as_ref().and_then(|instance| instance.check(output.source())).transpose()?
        && let Some(rule @ "line-limit") = rejection.rule
    {
        result.add_hint(&format!("by then it had broken the rule `{rule}`: {}", rejection.message));
    }
    checking::illustrate(loaded, result, output.source())
}

pub(crate) fn os_strings(words: &[String]) -> Vec<OsString> {
    words.iter().map(OsString::from).collect()
}

/// Writes a file into a scratch folder.
pub(super) fn write_copy(source: Source, path: &Path) -> Result<()> {
    let write = || {
        fs::create_dir_all(files::folder_of(path))?;
        let mut file = fs::File::create(path)?;
        files::for_each_chunk(source, |chunk| file.write_all(chunk))
    };
    write().map_err(|error| Error::setup(format!("cannot copy a file for the program: {error}")))
}

/// A file that a program left in its scratch folder. A link does not count: it could lead to the answer.
pub(super) fn left_in(scratch: &Path, name: &str) -> Result<Option<Content>> {
    let path = scratch.join(name);
    (path.is_file() && files::resolve(&path) == path).then(|| Content::open(&path)).transpose()
}
