//! Runs a `[[tests]]` suite on a solution, and gives each test its verdict.
//!
//! The whole suite is always run, whichever of its tests a run asks for, so that no filter or shard can change a
//! result. `framework` drives unittest, pytest and JUnit, whose runners write the `log`. `shell_line` runs a `run` line,
//! and reads its `junit_xml`. Both start their processes through [`Execution`].

mod framework;
mod junit_xml;
mod log;
mod shell_line;

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::log::Outcome;
use super::case::OpenCase;
use super::run_result::{ObservedReads, Output, ProgramRun, RunFacts};
use super::time_policy::{CLEAR_FACTOR, RunLimits, TimePolicy};
use super::{hints, private_tmp};
use crate::build::{self, HIDDEN_BUILD_FAILURE};
use crate::checkers::Source;
use crate::checkers::excerpt::{self, TextPosition, View};
use crate::checkers::visible::{escape, escape_block};
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::exec::{
    self, Captured, ExceededLimit, Invocation, LeaseOptions, ProcessResult, Program, Termination,
};
use crate::files::{self, Content};
use crate::model::{CaseResult, CaseSpec, TestRunner, Verdict};
use crate::resolve;
use crate::units::Bytes;

/// A test's message is cut to about this many bytes, which is what reports show.
const LONGEST_MESSAGE: usize = 7 << 10;
/// How many lines are shown of what a failed test has printed.
const PRINTED_LINES: u64 = 100;
/// No more than this is read of a log, a report or an output.
const MOST_READ: Bytes = Bytes::mib(128);

/// The results of one solution on one suite.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SuiteResults {
    /// Each test's name and result. For a run with a list, they are in the order of the list.
    ///
    /// For a run without one, a disabled test has `SKIP`, and a failure that belongs to no one test has the part of the
    /// name that its tests share. A weight that a test declares is its `max_score`.
    #[serde(with = "super::as_json")]
    pub(crate) tests: Vec<(String, CaseResult)>,
    /// Whether a test was too slow by so little that the suite must be run again while nothing else runs.
    #[serde(skip)]
    pub(crate) needs_rerun_alone: bool,
    /// Whether another run under the same limits might well give other results.
    #[serde(skip)]
    pub(crate) is_uncertain: bool,
    #[serde(skip)]
    pub(crate) reads: ObservedReads,
}

/// A request to run a suite on a solution.
#[derive(Clone, Copy)]
pub(crate) struct SuiteRun<'a> {
    pub(crate) context: &'a Context,
    /// The settings of any of the suite's tests.
    pub(crate) spec: &'a CaseSpec,
    /// The solution, as it is built with the suite.
    pub(crate) program: &'a Program,
    /// The tests that need a result. Without a list, the run finds out which tests there are.
    pub(crate) list: Option<&'a [String]>,
    pub(crate) time: TimePolicy,
    pub(crate) lease_options: LeaseOptions<'a>,
}

/// A suite's run in progress.
struct Execution<'a> {
    request: SuiteRun<'a>,
    limits: RunLimits,
    results: SuiteResults,
}

/// One process that has ended.
struct Ended {
    process: ProcessResult,
    output: Vec<u8>,
    /// The content of each log or report that it has written.
    written: Vec<Vec<u8>>,
    /// The path of its working folder, which messages are shown without.
    folder: String,
}

impl SuiteResults {
    /// Lists what two runs must agree on for the reads of one to stand for those of the other.
    fn outcomes(&self) -> impl Iterator<Item = (&str, Verdict, Option<&str>)> {
        self.tests.iter().map(|(name, result)| (name.as_str(), result.verdict, result.message()))
    }
}

impl SuiteRun<'_> {
    /// Runs the suite. An `Err` means that it could not be run, through no fault of the solution.
    pub(crate) fn execute(self) -> Result<SuiteResults> {
        let mut execution = Execution {
            request: self,
            limits: self.time.limits(self.spec),
            results: SuiteResults::default(),
        };
        let tests = match self.spec.tool_settings.tests.as_ref().map(|setup| &setup.runner) {
            Some(TestRunner::Line(_)) => shell_line::run(&mut execution)?,
            _ => framework::run(&mut execution)?,
        };
        let mut results = SuiteResults { tests, ..execution.results };
        if results.reads.was_interrupted() || (results.needs_rerun_alone && self.time.is_cached) {
            tracing::debug!("Running it again, since recording its reads may have changed a result.");
            let time = TimePolicy { is_cached: false, ..self.time };
            let mut again =
                Self { lease_options: self.lease_options.without_recording(), time, ..self }.execute()?;
            if again.outcomes().eq(results.outcomes()) {
                again.reads = results.reads;
            }
            return Ok(again);
        }
        results.needs_rerun_alone &= self.time.is_parallel;
        Ok(results)
    }
}

impl Execution<'_> {
    /// Starts `program` on `input`, and waits for it. `variable` tells it the path of `name`, beside its working
    /// folder, at which it is to write a file or a folder of XML files.
    fn start(&mut self, program: &Program, input: &[u8], variable: &str, name: &str) -> Result<Ended> {
        let SuiteRun { context, spec, lease_options, .. } = self.request;
        let RunLimits { judged, enforced } = self.limits;
        let case = OpenCase::new(spec, Content::Small(Vec::new()), Path::new(""));
        let (run, (written, folder)) = private_tmp::provide_if_needed(context, &case, |tmp| {
            let mut lease = context.sandbox.pool.lease_with_tmp(program, lease_options, tmp)?;
            let working_folder = lease.working_folder().to_path_buf();
            let path = working_folder.with_file_name(name);
            let command = program.with_variables(&[(variable, path.to_string_lossy().into())]);
            let invocation = Invocation { program: &command, arguments: Vec::new(), limits: enforced };
            let Captured { process, stdout, written, .. } = lease.run(&invocation, Source::Bytes(input))?;
            let facts = RunFacts::new(process, written);
            let run = ProgramRun::new(program, judged, facts, Output::Content(stdout));
            Ok((run, (read_written(&path)?, format!("{}/", working_folder.display()))))
        })?;
        let output = run.output.content()?.head(MOST_READ.0 as usize).cannot("read", "the output")?;
        let mut process = run.facts.process;
        self.results.reads.take_from(program, &mut process);
        Ok(Ended { process, output, written, folder })
    }

    /// Notes how near to the time limit a test or a `run` line has come.
    fn note_times(&mut self, termination: &Termination) {
        let limits = self.limits.judged;
        let is_near = !termination.stopped
            && (termination.cpu.mul_f64(CLEAR_FACTOR) > limits.cpu
                || termination.wall.mul_f64(CLEAR_FACTOR) > limits.wall);
        let was_kept_waiting =
            matches!(termination.exceeded, Some(ExceededLimit::Wall | ExceededLimit::Starved));
        self.results.is_uncertain |= is_near || was_kept_waiting;
        self.results.needs_rerun_alone |=
            TimePolicy::is_near_limit(termination, termination.cpu > limits.cpu, &limits);
    }

    /// Completes the result of a test that did not pass with what it has `printed`, or makes it `JE` if the set-up
    /// is the cause.
    fn explain(&mut self, mut result: CaseResult, printed: &[u8], ended: &Ended) -> Result<CaseResult> {
        let (program, process) = (self.request.program, &ended.process);
        process.circumstances.check_disk()?;
        let message = result.message().unwrap_or_default().replace(&ended.folder, "");
        let printed = bstr::ByteSlice::replace(printed, &ended.folder, "");
        let tail = String::from_utf8_lossy(&printed[printed.len().saturating_sub(LONGEST_MESSAGE)..]);
        let said = format!("{message}\n{tail}\n{}", process.stderr);
        let cause = (program.driver.as_ref().and_then(|driver| resolve::absent_dependency(&said, driver)))
            .map(|name| {
                format!(
                    "the tests need {name}, which is neither installed nor submitted; install it, or set a `reference` \
                     if students are to write it"
                )
            })
            .or_else(|| build::missing_package(&said, &program.declared_packages))
            .or_else(|| private_tmp::describe_refusal(process));
        if let Some(cause) = cause {
            self.results.is_uncertain = true;
            return Ok(CaseResult::new(Verdict::JudgeError, escape(&cause)));
        }

        let message = escape_block(without_middle(message.trim_end()).as_bytes(), usize::MAX);
        // Reports show the message of a compile error even for a hidden case.
        if result.verdict == Verdict::CompileError && self.request.spec.hidden {
            result = CaseResult {
                is_independent_of_case: true,
                ..CaseResult::new(result.verdict, HIDDEN_BUILD_FAILURE)
            };
            result.evidence_mut().withheld = message;
            return Ok(result);
        }
        result.message = Some(message.into());
        if !printed.trim_ascii().is_empty() {
            let start = TextPosition::line(1);
            let lines = excerpt::around(Source::Bytes(&printed), View::TEXT, start, 0, PRINTED_LINES - 1);
            result.evidence_mut().output = Some(lines.cannot("read", "the output")?.into());
        }
        if let Some(hint) =
            hints::about_isolation(process, Verdict::WrongAnswer).filter(|_| said.contains("denied"))
        {
            result.add_hint(&hint);
        }
        Ok(result)
    }
}

/// Makes the result of a test that a framework has reported on. `is_listing` says that the run has no list yet.
fn reported_result(outcome: Outcome, message: &str, is_listing: bool) -> CaseResult {
    match outcome {
        Outcome::Passed => CaseResult {
            max_score: message.parse().ok().filter(|_| is_listing),
            ..CaseResult::new(Verdict::Accepted, "")
        },
        Outcome::Failed if message.is_empty() => CaseResult::new(Verdict::WrongAnswer, "the test failed"),
        Outcome::Failed => CaseResult::new(Verdict::WrongAnswer, message),
        Outcome::Raised => CaseResult::new(Verdict::RuntimeError, message),
        Outcome::TimedOut => CaseResult::new(Verdict::TimeLimit, message),
        Outcome::Disabled if is_listing => CaseResult::new(Verdict::Skipped, ""),
        Outcome::Disabled | Outcome::Skipped => CaseResult::new(
            Verdict::WrongAnswer,
            format!("the test was skipped, which counts as failing\n{message}"),
        ),
    }
}

/// The result of a listed test that the framework never came to.
fn missing_result() -> CaseResult {
    CaseResult::new(Verdict::WrongAnswer, "the test gave no result")
}

fn millis(time: Duration) -> Option<f32> {
    Some(crate::units::millis(time) as f32)
}

/// Reads the file at `path`, or each XML file in the folder there.
fn read_written(path: &Path) -> Result<Vec<Vec<u8>>> {
    let entries =
        walkdir::WalkDir::new(path).follow_root_links(false).sort_by_file_name().into_iter().flatten();
    let mut contents = Vec::new();
    for entry in
        entries.filter(|entry| entry.depth() == 0 || entry.path().extension() == Some("xml".as_ref()))
    {
        if let Some(file) = exec::open_working_file(files::folder_of(entry.path()), entry.file_name())? {
            contents.push(file.head(MOST_READ.0 as usize).cannot("read", "the tests' report")?);
        }
    }
    Ok(contents)
}

/// Shortens a long message. Frameworks put the cause at its start or at its end.
fn without_middle(message: &str) -> String {
    if message.len() <= LONGEST_MESSAGE {
        return message.into();
    }
    let (start, end) = (
        message.floor_char_boundary(LONGEST_MESSAGE / 2),
        message.ceil_char_boundary(message.len() - LONGEST_MESSAGE / 2),
    );
    format!("{}\n… {} bytes left out …\n{}", &message[..start], end - start, &message[end..])
}
