//! What a solution did on a case, before the limits and the checker are applied to it.

use std::cell::OnceCell;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::excerpts;
use crate::error::{Error, IoContext, Result};
use crate::exec::{ProcessResult, Program, ReadLog, Reads, RunCircumstances};
use crate::files::Content;
use crate::model::{CaseResult, Excerpt, Limits, Verdict};
use crate::store::{Cache, Key};
use crate::units::Bytes;

/// What [`execute`](super::execute) returns.
pub(crate) enum RunResult<'a> {
    /// A program was run.
    Program(Box<ProgramRun<'a>>),
    /// The output came from a file, or from a built-in solver that took `solve_time`.
    Output { output: Output<'a>, solve_time: Option<Duration> },
    /// There is no output to check, and this result says why.
    NoOutput(Box<CaseResult>),
}

/// One execution of a program, either new or taken from the cache.
pub(crate) struct ProgramRun<'a> {
    pub(crate) program: &'a Program,
    /// The limits that the run is to be judged by.
    pub(crate) limits: Limits,
    pub(crate) facts: RunFacts,
    /// What is to be checked: standard output, the case's output file, or what an interactor left for the checker.
    pub(crate) output: Output<'a>,
    /// What the program wrote for each of the case's other expected outputs. A file that it did not write is `None`.
    pub(crate) other_outputs: Vec<Option<Content>>,
    pub(crate) reads: ObservedReads,
    /// Whether the run was too slow by so little that it must be repeated while nothing else runs.
    pub(crate) needs_rerun_alone: bool,
}

/// How a program's run went, apart from its outputs. The cache stores this as it is.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunFacts {
    pub(crate) process: ProcessResult,
    /// The size of both output streams and all written files together.
    pub(crate) written: Bytes,
    /// Set for an interactive or multi-pass case.
    pub(crate) interaction: Option<Interaction>,
    /// What the sanitizers found when the program's sanitized build was run on the same case.
    pub(crate) sanitizer_finding: Option<String>,
    /// The most CPU time that recording the program's reads may have added to the time of `process`.
    pub(crate) recording_overhead: Duration,
}

/// The jury's side of an interactive or multi-pass run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Interaction {
    /// The result of the run. It is `None` if the interactor left an output for the checker to decide on.
    #[serde(with = "as_json")]
    pub(crate) result: Option<CaseResult>,
    /// The first lines that the two programs exchanged.
    pub(crate) transcript: Vec<String>,
    /// What isolation or a full disk kept the interactor from doing.
    pub(crate) interactor_circumstances: RunCircumstances,
}

/// A solution's output.
pub(crate) enum Output<'a> {
    Content(Content),
    /// An output in the cache. It is read only when it is needed, which it is not if the checker's result is cached too.
    Cached {
        cache: &'a Cache,
        key: Key,
        content: OnceCell<Option<Content>>,
    },
    /// The first lines, which are all that the cache keeps of a failed run's large output.
    FirstLines(Excerpt),
}

/// The files that some programs read or looked for. A cached result is valid only while those are unchanged.
#[derive(Default)]
pub(crate) struct ObservedReads {
    by_program: Vec<(Program, Reads)>,
    /// Whether some program ran without its reads being recorded.
    is_incomplete: bool,
}

impl<'a> RunResult<'a> {
    /// The output that is checked against the answer, if there is one.
    pub(crate) fn output(&self) -> Option<&Output<'a>> {
        match self {
            Self::Program(run) => Some(&run.output),
            Self::Output { output, .. } => Some(output),
            Self::NoOutput(_) => None,
        }
    }

    /// The run of a program, if the solution is one.
    pub(crate) fn program_run(&self) -> Option<&ProgramRun<'a>> {
        match self {
            Self::Program(run) => Some(run),
            _ => None,
        }
    }
}

impl<'a> ProgramRun<'a> {
    /// A run that wrote nothing but `output`, and for which nothing is known about what it read.
    pub(crate) fn new(program: &'a Program, limits: Limits, facts: RunFacts, output: Output<'a>) -> Self {
        let reads = ObservedReads::unknown();
        Self { program, limits, facts, output, other_outputs: Vec::new(), reads, needs_rerun_alone: false }
    }

    /// Whether two runs ended in the same way and wrote the same bytes.
    pub(super) fn behaved_like(&self, other: &Self) -> bool {
        let behaviour = |run: &Self| {
            let termination = run.facts.process.termination;
            let verdict = run.facts.interaction_result().map(|result| result.verdict);
            // How much a program had printed when it was killed is a matter of chance.
            let output =
                if termination.stopped { 0 } else { run.output.content().ok()?.fingerprint().ok()? };
            let others: Vec<_> =
                run.other_outputs.iter().map(|file| file.as_ref()?.fingerprint().ok()).collect();
            Some((termination.exit, termination.exceeded, verdict, output, others))
        };
        behaviour(self).is_some_and(|known| Some(known) == behaviour(other))
    }
}

impl RunFacts {
    /// The facts of a run with no interaction, before anything is known about sanitizers or the recording of reads.
    pub(crate) fn new(process: ProcessResult, written: Bytes) -> Self {
        Self {
            process,
            written,
            interaction: None,
            sanitizer_finding: None,
            recording_overhead: Duration::ZERO,
        }
    }

    /// The result of an interactive or multi-pass run, if it is already decided.
    pub(crate) fn interaction_result(&self) -> Option<&CaseResult> {
        self.interaction.as_ref()?.result.as_ref()
    }

    /// Whether the program used more CPU time than `limits` allow, or its interaction ended in `TLE`.
    pub(crate) fn is_too_slow(&self, limits: &Limits) -> bool {
        self.process.termination.cpu > limits.cpu
            || self.interaction_result().is_some_and(|result| result.verdict == Verdict::TimeLimit)
    }
}

impl Output<'_> {
    pub(super) fn empty() -> Self {
        Self::Content(Content::Small(Vec::new()))
    }

    /// The whole output. It is an error if the cache no longer has it.
    pub(crate) fn content(&self) -> Result<&Content> {
        let content = match self {
            Self::Content(content) => Some(content),
            Self::Cached { cache, key, content } => content.get_or_init(|| cache.blob(*key)).as_ref(),
            Self::FirstLines(_) => None,
        };
        content.ok_or_else(|| Error::setup("the output is no longer in the cache"))
    }

    /// The first lines of the output, or `None` if it is empty.
    pub(crate) fn first_lines(&self) -> Result<Option<Excerpt>> {
        if let Self::FirstLines(excerpt) = self {
            return Ok(Some(excerpt.clone()));
        }
        let content = self.content()?;
        if content.is_empty() {
            return Ok(None);
        }
        excerpts::first_lines(content.source()).map(Some).cannot("read", "the output")
    }
}

impl ObservedReads {
    /// The reads of programs that were not observed.
    pub(super) fn unknown() -> Self {
        Self { by_program: Vec::new(), is_incomplete: true }
    }

    /// Takes over the reads that were recorded for one run of `program`.
    pub(super) fn take_from(&mut self, program: &Program, process: &mut ProcessResult) {
        match process.reads.take() {
            Some(reads) => self.by_program.push((program.clone(), reads)),
            None => self.is_incomplete = true,
        }
    }

    /// Whether a signal came while a call was being recorded. The call may then have failed, as it otherwise never does.
    pub(super) fn was_interrupted(&self) -> bool {
        self.by_program.iter().any(|(_, reads)| reads.was_interrupted)
    }

    /// The most CPU time that the recording may have cost the programs.
    pub(super) fn overhead(&self) -> Duration {
        self.by_program.iter().map(|(_, reads)| reads.cost()).sum()
    }

    /// All of the reads in one log, or `None` if some were not recorded.
    pub(crate) fn to_log(&self) -> Option<ReadLog> {
        if self.is_incomplete {
            return None;
        }
        let log = ReadLog::default();
        self.by_program.iter().for_each(|(program, reads)| log.add(program, Some(reads)));
        Some(log)
    }
}

/// Serialises a field as a string of JSON. A [`CaseResult`] omits its empty fields, which the cache's own encoding
/// cannot express.
pub(crate) mod as_json {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    pub(crate) fn serialize<T: Serialize, S: Serializer>(
        value: &T,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(value).map_err(ser::Error::custom)?)
    }

    pub(crate) fn deserialize<'de, T: de::DeserializeOwned, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
