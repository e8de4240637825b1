//! `casejudge strength`: finds the mistakes that a set of cases fails to catch, by mutation testing.
//!
//! A *mutant* is the reference solution with one small mistake. A case that it fails *kills* it, and one that passes
//! every case *survives*. Most survivors are still correct programs, so surviving proves nothing. A survivor is
//! reported as a *hole* only with a *witness*: a valid input that it fails on. The same new inputs are given to the
//! problem's other accepted solutions, and one that fails is reported as a *disagreement*.
//!
//! [`plan`] finds the cases and splits them by problem. [`measure`] builds each problem's [`solutions`], and
//! [`measurement`] then takes it through these steps:
//!
//! | Step | Where |
//! |---|---|
//! | Probe the checker, and decide how far to trust the validators | [`jury`] |
//! | List the mutants, and build them | [`mutants`], [`mutant_builder`] |
//! | Run them on the cases | [`killing`] |
//! | Try new inputs on the survivors and the accepted solutions | [`inputs`], [`search`] |
//! | Confirm each failure, and shrink its input | [`proof`] |
//! | Look for bounds that no case reaches | [`super::probes`] |
//! | Save the witnesses, and describe everything | [`saving`], [`report`] |
//!
//! Every step runs programs through [`runner`], which remembers their verdicts in the [`verdict_cache`]. That is why a
//! run which exceeds its [`budget`] can be continued. No choice depends on a measured time unless that is said, so
//! that a seed gives the same report each time.

mod budget;
#[cfg(fuzzing)]
mod fuzzing;
mod inputs;
mod jury;
mod killing;
mod measurement;
mod mutant_builder;
mod mutants;
mod plan;
mod proof;
mod report;
mod runner;
mod saving;
mod search;
mod solutions;
mod verdict_cache;

use budget::Budget;
#[cfg(fuzzing)]
pub(crate) use fuzzing::{mutate_for_fuzzing, read_logs_for_fuzzing};
use measurement::Measurement;
use plan::ProblemCases;
pub(crate) use plan::{StrengthPlan, StrengthRequest};
use report::StrengthReport;
use runner::Runner;
use solutions::AcceptedSolutions;
use verdict_cache::VerdictCache;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::generate::{self, ExistingFiles};
use crate::model::{Case, InputKind};
use crate::report::progress::{Progress, ProgressSink};
use crate::scoring::time_limit;

/// Generates the plan's declared cases, and measures each of its problems.
///
/// If there are several problems, one that cannot be measured is listed in the report's errors.
pub(crate) fn measure(context: &Context, mut plan: StrengthPlan) -> Result<StrengthReport> {
    let declared = plan.suite.selected_declared();
    let existing = ExistingFiles::Verify { judged_solutions: &[] };
    let mut progress = ProgressSink::default();
    let sink = &mut |event: Event| progress.take(&event);
    generate::prepare_cases(context, &mut plan.suite, &declared, existing, sink)?;
    drop(progress);
    jury::prefer_fast_starting_validators(&mut plan.suite);

    let problems = plan.problems()?;
    let mut report = StrengthReport { complete: true, ..StrengthReport::default() };
    report.errors.extend(plan.suite.errors.iter().map(|error| error.text.clone()));
    for problem in &problems {
        match measure_problem(context, &plan, problem, &mut report) {
            Ok(()) => {}
            Err(error) if error.is_interrupted() || problems.len() == 1 => return Err(error),
            Err(error) => report.errors.push(error.to_string()),
        }
    }
    Ok(report)
}

/// Builds one problem's programs, measures it, and saves the verdicts for the next run.
fn measure_problem(
    context: &Context,
    plan: &StrengthPlan,
    problem: &ProblemCases,
    report: &mut StrengthReport,
) -> Result<()> {
    if let Some(case) = problem.cases.iter().find(|case| !is_input_and_output(case)) {
        let cause = "`strength` supports only cases that are an input and an output, and this one has more";
        return Err(Error::content(&case.input, None, cause));
    }
    let budget = Budget::start(plan.request.budget);
    let AcceptedSolutions { reference, others } = build_programs(context, plan, problem, &mut report.notes)?;
    let verdicts = VerdictCache::open(context.cache()?, reference.executable.key);
    let package = problem.package.filter(|package| plan.suite.derives_time_limit(package));
    let timing = package.and_then(|package| package.time_limit_rules);
    let runner = Runner {
        context,
        verdicts: &verdicts,
        budget: &budget,
        audience: plan.request.audience,
        reference: &reference.executable,
        derived_limit: timing.map(|timing| time_limit::derive(timing, 0.0)),
    };
    let result = Measurement::start(plan, problem, runner, &reference, timing)
        .and_then(|measurement| measurement.run(others, report));

    // The verdicts are saved after an error or an interruption too, so that the next run continues from here.
    let saved = verdicts.save();
    if let Err(error) = &saved {
        report.notes.push(format!("the work could not be stored in the cache: {error}"));
    }
    if budget.has_skipped_work() {
        report.complete = false;
        let which = if problem.name.is_empty() { String::new() } else { format!(" for {}", problem.name) };
        let resume = if matches!(saved, Ok(true)) { "run again to continue, or " } else { "" };
        report.notes.push(format!("the time ran out{which}; {resume}raise --budget"));
    }
    result
}

/// Builds a problem's jury programs and accepted solutions, in parallel.
fn build_programs(
    context: &Context,
    plan: &StrengthPlan,
    problem: &ProblemCases,
    notes: &mut Vec<String>,
) -> Result<AcceptedSolutions> {
    let requested = plan.request.reference.as_deref();
    let recipes = problem.accepted_recipes(requested)?;
    let _progress = Progress::counting("building solutions", 1);
    context.builder.announce_builds(recipes.iter());
    let (jury, solutions) = rayon::join(
        || jury::build(context, problem),
        || AcceptedSolutions::build(context, &recipes, requested.is_some(), notes),
    );
    context.cancel().check()?;
    jury.and(solutions)
}

/// Whether a case has no script, exit code or further outputs. A witness could not be given those.
fn is_input_and_output(case: &Case) -> bool {
    case.spec
        .extras
        .as_ref()
        .is_none_or(|extras| extras.input == InputKind::Ordinary && !extras.needs_a_program())
}
