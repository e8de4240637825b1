//! Runs a suite with a built-in framework, in as few processes as the solution allows.
//!
//! One process runs every test, while the supervisor times each by itself. If the process ends early, the step that it
//! was in is blamed, and a new process runs the tests that are left. A test may inherit memory and output from those
//! before it, and a set-up step may inherit anything, so such a step is blamed only if nothing ran before it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::log::{self, Ending, Log, Outcome, Step};
use super::{Ended, Execution, millis, missing_result, reported_result};
use crate::error::{Error, Result};
use crate::exec::{ExceededLimit, Exit, StepLimits, Termination};
use crate::judge::verdict;
use crate::model::{CaseResult, Framework, TestRunner, Verdict};

const LOG_VARIABLE: &str = "CASEJUDGE_TEST_LOG";
const LOG_NAME: &str = ".casejudge-test-log";
/// How much longer than a test it may take to start the framework, to import a file or to set up a class.
const SET_UP_TIME: Duration = Duration::from_secs(8);

/// The results that one process has given.
struct Reported {
    /// A result for each test that has ended, and for each set-up step that has failed. The name of such a step is what
    /// its tests' names start with, followed by `*`.
    results: Vec<(String, CaseResult)>,
    /// Whether the runner came to its end.
    is_finished: bool,
}

/// Runs the suite, and returns the results as [`SuiteResults::tests`](super::SuiteResults::tests) describes them.
pub(super) fn run(execution: &mut Execution) -> Result<Vec<(String, CaseResult)>> {
    let Some(list) = execution.request.list else {
        return Ok(run_process(execution, &HashSet::new())?.results);
    };
    let mut results: HashMap<&str, CaseResult> = HashMap::new();
    let mut pending: HashSet<&str> = list.iter().map(String::as_str).collect();
    while !pending.is_empty() {
        let reported = run_process(execution, &pending)?;
        refuse_unlisted_tests(execution, list, &reported.results)?;
        for (name, result) in &reported.results {
            if let Some(name) = pending.get(name.as_str()) {
                // Of two tests with one name, the one that fails counts.
                if results.get(name).is_none_or(|first| !first.verdict.is_failure()) {
                    results.insert(name, result.clone());
                }
            }
        }
        for (index, (step, result)) in reported.results.iter().enumerate() {
            let Some(prefix) = step.strip_suffix('*') else { continue };
            for name in pending.iter().filter(|name| name.starts_with(prefix)) {
                results.entry(name).or_insert_with(|| result.clone());
            }
            // An assertion that fails after a class's tests is in its teardown. The last test takes it, as in pytest.
            let last = reported.results[..index].last().filter(|(name, _)| name.starts_with(prefix));
            if let Some(last) = last.and_then(|(name, _)| results.get_mut(name.as_str()))
                && (last.verdict, result.verdict) == (Verdict::Accepted, Verdict::WrongAnswer)
            {
                *last = result.clone();
            }
        }
        let count = pending.len();
        pending.retain(|name| !results.contains_key(name));
        if reported.is_finished || pending.len() == count {
            break;
        }
    }
    Ok(list
        .iter()
        .map(|name| (name.clone(), results.remove(name.as_str()).unwrap_or_else(missing_result)))
        .collect())
}

/// Fails if JUnit has run a test that reading its sources did not show, since nobody would be graded on it.
fn refuse_unlisted_tests(
    execution: &Execution,
    list: &[String],
    reported: &[(String, CaseResult)],
) -> Result<()> {
    let setup = execution.request.spec.tool_settings.tests.as_ref();
    let is_read_from_sources = setup.is_some_and(|setup| {
        !setup.has_reference() && setup.runner == TestRunner::Framework(Framework::Junit)
    });
    let is_unlisted =
        |(name, result): &&(String, CaseResult)| result.verdict == Verdict::Accepted && !list.contains(name);
    match reported.iter().filter(|_| is_read_from_sources).find(is_unlisted) {
        Some((name, _)) => Err(Error::setup(format!(
            "only running the suite shows its test {}; set a `reference`, so that it is listed",
            crate::checkers::visible::escape(name)
        ))),
        None => Ok(()),
    }
}

/// Runs one process, on the `pending` tests of the list or else on all that it finds.
fn run_process(execution: &mut Execution, pending: &HashSet<&str>) -> Result<Reported> {
    let list = execution.request.list;
    let sign = |name: &String| if pending.contains(name.as_str()) { '+' } else { '-' };
    let input: String = list.into_iter().flatten().map(|name| format!("{}{name}\0", sign(name))).collect();
    let program = execution.request.program.with_steps(step_limits(list));
    let ended = execution.start(&program, input.as_bytes(), LOG_VARIABLE, LOG_NAME)?;
    let Log { steps, is_finished, why_unusable } = log::parse(&ended.written.concat(), &ended.output);
    if steps.is_empty() {
        let ending = result_of_ending(execution, &ended, None).explanation();
        let failure = format!("the framework did not start: {ending}\n{}", ended.process.stderr);
        return Err(Error::setup(why_unusable.unwrap_or(failure).trim_end()));
    }

    let name_of = |step: &Step| if step.is_test { step.name.clone() } else { format!("{}*", step.name) };
    let is_awaited = |step: &Step| match step.is_test {
        true => pending.contains(step.name.as_str()),
        false => pending.iter().any(|name| name.starts_with(&step.name)),
    };
    let (mut results, mut has_progressed) = (Vec::new(), false);
    for step in &steps {
        let Some(ending) = &step.ending else { continue };
        let result = result_of(execution, step, ending, &ended)?;
        if result.verdict == Verdict::MemoryLimit && has_progressed {
            return Ok(Reported { results, is_finished: false });
        }
        has_progressed |= is_awaited(step);
        results.push((name_of(step), result));
    }

    let last = steps.last().filter(|step| step.ending.is_none());
    let termination = &ended.process.termination;
    let is_own_doing = match termination.exceeded {
        None => !termination.stopped,
        Some(limit) => matches!(limit, ExceededLimit::Cpu | ExceededLimit::Wall | ExceededLimit::Starved),
    };
    let is_blamed = match list {
        Some(_) => !has_progressed || (last.is_some_and(|step| step.is_test) && is_own_doing),
        None => results.iter().all(|(_, result)| !result.verdict.is_failure()),
    };
    if !is_finished && is_blamed {
        let result = result_of_ending(execution, &ended, last);
        let mut result = execution.explain(result, last.map_or(&[], |step| step.printed), &ended)?;
        if !ended.process.stderr.is_empty() {
            result.evidence_mut().stderr.clone_from(&ended.process.stderr);
        }
        results.push((last.map_or("*".into(), name_of), result));
    }
    Ok(Reported { results, is_finished })
}

fn step_limits(list: Option<&[String]>) -> StepLimits {
    // A test adds a few bytes to the counter, and so does each file and class.
    let longest_counter = list.map_or(1 << 24, |list| 16 * list.len() as u64 + 1024);
    StepLimits { set_up_time: SET_UP_TIME, longest_counter }
}

/// Makes the result of a step that the framework has reported on.
fn result_of(execution: &mut Execution, step: &Step, ending: &Ending, ended: &Ended) -> Result<CaseResult> {
    let Ending { outcome, message, cpu, wall } = ending;
    let limits = execution.limits.judged;
    let mut result = reported_result(*outcome, message, execution.request.list.is_none());
    let is_out_of_memory = |sign: &String| *outcome == Outcome::Raised && message.contains(sign);
    let error_name = message.trim_end().lines().last().unwrap_or_default().trim_start_matches(['E', ' ']);
    if execution.request.program.out_of_memory.as_ref().is_some_and(is_out_of_memory) {
        result.verdict = Verdict::MemoryLimit;
    } else if !step.is_test
        && ["SyntaxError", "IndentationError", "TabError"].iter().any(|name| error_name.starts_with(name))
    {
        result.verdict = Verdict::CompileError;
    }
    if step.is_test {
        let exceeded = (*cpu > limits.cpu).then_some(ExceededLimit::Cpu);
        let termination = Termination {
            exit: Exit::Code(0),
            exceeded,
            cpu: *cpu,
            wall: *wall,
            stopped: false,
            ..ended.process.termination
        };
        execution.note_times(&termination);
        execution.results.is_uncertain |= *outcome == Outcome::TimedOut;
        if exceeded.is_some() {
            result =
                CaseResult::new(Verdict::TimeLimit, format!("the test {}", termination.describe(&limits)));
        }
        (result.cpu_ms, result.wall_ms) = (millis(*cpu), millis(*wall));
    }
    if result.verdict.is_failure() { execution.explain(result, step.printed, ended) } else { Ok(result) }
}

/// Makes the result of the `step` in which the process has ended.
fn result_of_ending(execution: &mut Execution, ended: &Ended, step: Option<&Step>) -> CaseResult {
    let is_test = step.is_some_and(|step| step.is_test);
    let mut limits = execution.limits.judged;
    let mut termination = ended.process.termination;
    if is_test {
        execution.note_times(&termination);
    } else {
        limits = step_limits(None).for_set_up(limits);
        execution.results.is_uncertain |= termination.exceeded.is_some();
    }
    termination.exceeded = verdict::exceeded_limit(&ended.process, &limits, execution.request.program);
    let (subject, ending) = match (is_test, termination.code()) {
        (true, Some(_)) => ("the test", " before it had finished"),
        (true, None) => ("the test", ""),
        (false, _) => ("the process", " before the test could start"),
    };
    let verdict = verdict::of_failure(termination.exceeded);
    let result = CaseResult::new(verdict, format!("{subject} {}{ending}", termination.describe(&limits)));
    match is_test {
        true => CaseResult { cpu_ms: millis(termination.cpu), wall_ms: millis(termination.wall), ..result },
        false => result,
    }
}
