//! Takes one problem through the steps of `strength`, from the reference solution's run on the set to the report.

use std::time::Duration;

use super::budget::Stage;
use super::inputs::{InputSources, ValidatorTrust};
use super::jury;
use super::killing::{self, CaseOrder, MutantStatus};
use super::mutant_builder::{MutantBuild, MutantBuilder};
use super::mutants::{self, Mutant};
use super::plan::{ProblemCases, StrengthPlan};
use super::proof::{Prover, SuspectedHole};
use super::report::{MutantSummary, StrengthReport};
use super::runner::{Executable, Runner, TestInput};
use super::saving::WitnessSaver;
use super::search::{Search, SearchResults};
use super::solutions::{AcceptedSolution, left_out_note};
use crate::error::{Error, Result};
use crate::hunt::probes::{BoundsProbe, Leniency, ProbeDepth, probe_checker, probe_validators};
use crate::hunt::workers;
use crate::model::{Finding, FindingCode, TimeLimitRules, Verdict};
use crate::reuse::JuryCache;
use crate::scoring::time_limit;
use crate::units::millis;

/// If the reference solution takes longer than this on all large cases together, the search comes before them.
const SLOW_LARGE_CASES: Duration = Duration::from_secs(2);
/// How many new inputs are made by default. There are fewer if an interpreter or a virtual machine has to start for
/// each input, and fewer still if one has to start for each mutant on each input.
const INPUT_COUNT: usize = 1500;
const INPUT_COUNT_WITH_SLOW_VALIDATOR: usize = 600;
const INPUT_COUNT_WITH_SLOW_REFERENCE: usize = 200;

/// The measurement of one problem, whose reference solution has passed every case.
pub(super) struct Measurement<'a> {
    plan: &'a StrengthPlan,
    problem: &'a ProblemCases<'a>,
    runner: Runner<'a>,
    reference: &'a AcceptedSolution,
    cases: Vec<TestInput<'a>>,
    has_slow_validator: bool,
    /// Whether the large cases take so long that a short budget is better spent on the search.
    has_slow_large_cases: bool,
}

/// A mutant that compiles, or that there was no time to build.
struct TrackedMutant {
    mutant: Mutant,
    /// It is `None` if there was no time to build it.
    executable: Option<Box<Executable>>,
    status: MutantStatus,
}

impl<'a> Measurement<'a> {
    /// Runs the reference solution on the set. It is an error if it fails a case.
    ///
    /// `timing` is the package's rule for deriving its time limit, if it does so.
    pub(super) fn start(
        plan: &'a StrengthPlan,
        problem: &'a ProblemCases<'a>,
        mut runner: Runner<'a>,
        reference: &'a AcceptedSolution,
        timing: Option<TimeLimitRules>,
    ) -> Result<Self> {
        let run_reference = |index: usize| {
            let case = problem.cases[index];
            let input = runner.case_input(case)?;
            let cpu = runner.reference_time(&input)?.map_err(|result| {
                let mut cause = format!(
                    "the reference solution must pass every case, but gets {} on {}",
                    result.verdict, case.id
                );
                if runner.audience.sees(&case.spec) {
                    cause += &format!(": {}", result.explanation());
                }
                Error::content(&reference.recipe.path, None, cause)
            })?;
            Ok((input, cpu))
        };
        let runs = workers::map(runner.cancel(), "reference solution", problem.cases.len(), run_reference)?;
        let on_large: Duration =
            runs.iter().filter(|(case, _)| !killing::is_small(case)).map(|(_, cpu)| cpu).sum();
        let slowest = runs.iter().map(|(_, cpu)| *cpu).max().unwrap_or_default();
        runner.derived_limit = timing.map(|timing| time_limit::derive(timing, millis(slowest)));
        Ok(Self {
            plan,
            problem,
            has_slow_validator: jury::has_slow_validator(runner.context, problem),
            runner,
            reference,
            cases: runs.into_iter().map(|(case, _)| case).collect(),
            has_slow_large_cases: on_large > SLOW_LARGE_CASES,
        })
    }

    /// Does the remaining steps, and adds what they find to `report`.
    pub(super) fn run(
        &self,
        other_solutions: Vec<AcceptedSolution>,
        report: &mut StrengthReport,
    ) -> Result<()> {
        let runner = &self.runner;
        let (mut findings, leniency) = self.probe_jury();
        let trust =
            jury::validator_trust(runner.context, self.problem, leniency.as_ref(), &mut report.notes)?;

        let builder =
            MutantBuilder { runner, recipe: self.reference.recipe_for_mutants(), cases: &self.cases };
        let mut mutants = self.build_mutants(&builder)?;
        let executables: Vec<&Executable> =
            mutants.iter().filter_map(|mutant| mutant.executable.as_deref()).collect();
        let order = CaseOrder::new(runner, &self.cases, &executables)?;
        self.run_survivors(&mut mutants, &order.small, "mutants on small cases", Stage::RunningCases)?;
        if !self.has_slow_large_cases {
            self.run_survivors(&mut mutants, &order.large, "mutants on large cases", Stage::RunningCases)?;
        }

        let case_order = order.all();
        let other_solutions =
            self.drop_failing_solutions(other_solutions, case_order[0], &mut report.notes)?;
        let prover = Prover {
            runner,
            builder: &builder,
            cases: &self.cases,
            case_order: &case_order,
            other_solutions: &other_solutions,
            trust,
            has_slow_validator: self.has_slow_validator,
        };
        let found_before = (report.holes.len(), report.disagreements.len());
        let inputs_tried = match jury::why_new_inputs_cannot_be_judged(runner, &self.problem.cases)? {
            None => Some(self.find_holes(&mut mutants, &prover, report)?),
            Some(cause) => {
                report
                    .errors
                    .push(format!("{}: no new input could be tried: {cause}", self.reference.name()));
                None
            }
        };

        if found_before != (report.holes.len(), report.disagreements.len()) {
            let disagreements = &report.disagreements[found_before.1..];
            report.doubts.extend(jury::why_inputs_may_be_invalid(
                self.problem,
                leniency.as_ref(),
                disagreements,
            ));
        }

        if self.has_slow_large_cases {
            self.rebuild_survivors_alone(&mut mutants, &builder)?;
            self.run_survivors(&mut mutants, &order.large, "mutants on large cases", Stage::Proving)?;
        }
        self.report_mutants(&mutants, inputs_tried, report);

        findings.extend(mutants.iter().find_map(|mutant| self.jury_crash(mutant)));
        let bounds = BoundsProbe {
            jury: &JuryCache::new(runner.context),
            cases: &self.problem.cases,
            groups: &self.plan.suite.groups,
            audience: runner.audience,
            is_out_of_time: &|| runner.budget.is_spent(Stage::Proving),
        };
        findings.extend(bounds.run(&mut report.notes));
        runner.cancel().check()?;
        let ignored = &self.problem.default_case().spec.validation.ignored_codes;
        report.findings.extend(findings.into_iter().filter(|finding| !ignored.contains(&finding.code)));
        Ok(())
    }

    /// Probes the checker and the validators. It returns the findings on both, and what the validators let through.
    fn probe_jury(&self) -> (Vec<Finding>, Option<Leniency>) {
        let Runner { context, reference, audience, .. } = self.runner;
        let cases = &self.problem.cases;
        let cache = &JuryCache::new(context);
        let mut findings = Vec::from_iter(probe_checker(
            cache,
            cases,
            Some(&reference.program),
            ProbeDepth::Thorough,
            audience,
        ));
        let leniency = probe_validators(cache, cases, ProbeDepth::Thorough);
        findings.extend(leniency.as_ref().map(|leniency| leniency.finding.clone()));
        (findings, leniency)
    }

    /// Chooses the mutants and builds them. It is an error if none is built.
    fn build_mutants(&self, builder: &MutantBuilder) -> Result<Vec<TrackedMutant>> {
        let request = &self.plan.request;
        let all = self.reference.source_files()?.iter().flat_map(mutants::in_file).collect();
        let chosen = mutants::choose(all, request.max_mutants, request.seed);
        let mut tracked = Vec::new();
        for (build, mutant) in builder.build_all(&chosen)?.into_iter().zip(chosen) {
            let (executable, status) = match build {
                MutantBuild::Built(executable) => (Some(executable), MutantStatus::Survived),
                MutantBuild::OutOfTime => (None, MutantStatus::OutOfTime),
                MutantBuild::CompileError => continue,
            };
            tracked.push(TrackedMutant { mutant, executable, status });
        }
        let cause = if tracked.is_empty() {
            "found no mutant of it that compiles"
        } else if tracked.iter().all(|mutant| mutant.executable.is_none()) {
            "the time ran out before any mutant was tried; raise --budget"
        } else {
            return Ok(tracked);
        };
        Err(Error::content(&self.reference.recipe.path, None, cause))
    }

    /// Runs the mutants that have survived so far on the cases at the indices in `order`.
    fn run_survivors(
        &self,
        mutants: &mut [TrackedMutant],
        order: &[usize],
        activity: &'static str,
        stage: Stage,
    ) -> Result<()> {
        let statuses =
            workers::map(self.runner.cancel(), activity, mutants.len(), |index| match &mutants[index] {
                TrackedMutant { executable: Some(executable), status: MutantStatus::Survived, .. } => {
                    killing::run_until_killed(&self.runner, executable, &self.cases, order, stage)
                }
                other => Ok(other.status),
            })?;
        mutants.iter_mut().zip(statuses).for_each(|(mutant, status)| mutant.status = status);
        Ok(())
    }

    /// Gives each survivor a build of its own, since a shared build can make a tight loop five times as slow.
    fn rebuild_survivors_alone(&self, mutants: &mut [TrackedMutant], builder: &MutantBuilder) -> Result<()> {
        let needs_build = |TrackedMutant { executable, status, .. }: &TrackedMutant| {
            *status == MutantStatus::Survived
                && executable.as_ref().is_some_and(|executable| executable.shared_build.is_some())
        };
        builder.announce(mutants.iter().filter(|mutant| needs_build(mutant)).count());
        let builds = workers::map(self.runner.cancel(), "building survivors", mutants.len(), |index| {
            if needs_build(&mutants[index]) && !self.runner.budget.is_spent(Stage::Proving) {
                builder.build_alone(&mutants[index].mutant)
            } else {
                Ok(None)
            }
        })?;
        for (mutant, built) in mutants.iter_mut().zip(builds) {
            if let Some(executable) = built {
                mutant.executable = Some(executable.into());
            }
        }
        Ok(())
    }

    /// Drops the accepted solutions that fail the case at this index. They would disagree on most new inputs, and it
    /// is for `run` to report them.
    fn drop_failing_solutions(
        &self,
        solutions: Vec<AcceptedSolution>,
        case: usize,
        notes: &mut Vec<String>,
    ) -> Result<Vec<AcceptedSolution>> {
        let input = &self.cases[case];
        let judge = |index: usize| solutions[index].verdict(&self.runner, input);
        let verdicts = workers::map(self.runner.cancel(), "accepted solutions", solutions.len(), judge)?;
        let mut passing = Vec::new();
        for (solution, verdict) in solutions.into_iter().zip(verdicts) {
            match verdict {
                Verdict::Accepted | Verdict::TimeLimit => passing.push(solution),
                _ => notes.push(left_out_note(
                    &solution.recipe.path,
                    &format!("it gets {verdict} on {}", input.case.id),
                )),
            }
        }
        Ok(passing)
    }

    /// Searches for failing inputs, proves and saves them, and updates the statuses of the mutants concerned.
    ///
    /// It returns how many valid inputs were tried.
    fn find_holes(
        &self,
        mutants: &mut [TrackedMutant],
        prover: &Prover,
        report: &mut StrengthReport,
    ) -> Result<usize> {
        let not_killed = mutants
            .iter()
            .enumerate()
            .filter(|(_, mutant)| !matches!(mutant.status, MutantStatus::Killed { .. }));
        let survivors: Vec<(usize, &Executable)> =
            not_killed.filter_map(|(index, mutant)| Some((index, mutant.executable.as_deref()?))).collect();
        let results = self.search(&survivors, prover.other_solutions, prover.trust, &mut report.notes)?;
        report.inputs += results.tried.len();

        let suspect = |&(index, executable)| {
            let witness = results.witnesses.get(&index)?;
            Some((index, SuspectedHole { mutant: &mutants[index].mutant, executable, witness }))
        };
        let (indices, suspects): (Vec<usize>, Vec<SuspectedHole>) =
            survivors.iter().filter_map(suspect).unzip();
        let (statuses, witnesses) = prover.prove_holes(&suspects)?;
        let saver = WitnessSaver::new(&self.runner, self.problem, &self.plan.request);
        for witness in witnesses {
            report.holes.extend(saver.save_witness(&witness)?);
        }
        for disputed in prover.prove_disagreements(&results.disagreements)? {
            report.disagreements.push(saver.save_disputed(
                &disputed,
                self.reference,
                prover.other_solutions,
            )?);
        }
        let inputs_tried = results.tried.len();
        indices.into_iter().zip(statuses).for_each(|(index, status)| mutants[index].status = status);
        Ok(inputs_tried)
    }

    /// Sets up the sources of new inputs, and runs the search. It is an error if `--generator` gives nothing valid.
    fn search<'s>(
        &'s self,
        survivors: &'s [(usize, &'s Executable)],
        other_solutions: &'s [AcceptedSolution],
        trust: ValidatorTrust,
        notes: &mut Vec<String>,
    ) -> Result<SearchResults<'s>> {
        let StrengthPlan { request, generator, .. } = self.plan;
        let context = self.runner.context;
        let generators = jury::build_generators(context, self.problem, generator.as_ref(), trust, notes)?;
        let bounds = jury::guess_bounds(self.problem, &self.reference.recipe);
        let sources = InputSources::new(context, self.problem, generators, trust, bounds, request.seed);
        let default_count = if !self.reference.starts_fast() {
            INPUT_COUNT_WITH_SLOW_REFERENCE
        } else if self.has_slow_validator {
            INPUT_COUNT_WITH_SLOW_VALIDATOR
        } else {
            INPUT_COUNT
        };
        let search = Search {
            runner: &self.runner,
            sources,
            survivors,
            other_solutions,
            results: SearchResults::default(),
        };
        let results = search.run(request.input_count.unwrap_or(default_count))?;
        if let (Some(call), Some(cause)) = (generator, &results.generator_error) {
            return Err(Error::content(
                &call.recipe.path,
                None,
                format!("the generator made no valid input: {cause}"),
            ));
        }
        Ok(results)
    }

    /// Adds the mutants to the report, with an error if there are survivors and the search had no input to try.
    ///
    /// `inputs_tried` is `None` if there was no search, which has been reported already.
    fn report_mutants(
        &self,
        mutants: &[TrackedMutant],
        inputs_tried: Option<usize>,
        report: &mut StrengthReport,
    ) {
        report.mutants += mutants.len();
        for TrackedMutant { mutant, status, .. } in mutants {
            match status {
                MutantStatus::Killed { .. } => report.killed += 1,
                MutantStatus::Hole => {}
                MutantStatus::Survived => report.unproven.push(MutantSummary::of(mutant)),
                MutantStatus::OutOfTime => report.untried.push(MutantSummary::of(mutant)),
            }
        }
        let has_survivors = mutants.iter().any(|mutant| mutant.status == MutantStatus::Survived);
        if has_survivors && inputs_tried == Some(0) && self.plan.request.input_count != Some(0) {
            let remedy = if self.runner.budget.has_skipped_work() {
                "raise --budget"
            } else {
                "give --generator, or an input validator with --validator"
            };
            let name = self.reference.name();
            report.errors.push(format!("no hole in {name} can be proved without new inputs; {remedy}"));
        }
    }

    /// Returns a finding if this mutant made the checker or interactor fail. A contestant could print the same output.
    fn jury_crash(&self, mutant: &TrackedMutant) -> Option<Finding> {
        let MutantStatus::Killed { case, verdict: Verdict::JudgeError } = mutant.status else { return None };
        let case = self.cases[case].case;
        let MutantSummary { file, line, change, .. } = MutantSummary::of(&mutant.mutant);
        let message = format!("it gives no verdict on {} if {change} at {file}:{line}", case.id);
        Some(Finding::new(
            FindingCode::LenientChecker,
            &case.spec.jury_programs().next()?.recipe.path,
            None,
            message,
        ))
    }
}
