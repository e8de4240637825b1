//! One problem, from its reference solution's run on the set to what is reported.

use std::time::Duration;

use super::bench::{Bench, Runnable, Sample};
use super::breeding::{Bred, Breeder};
use super::budget::Stage;
use super::cast::{Solution, left_out};
use super::inputs::{Inputs, Vouching};
use super::mutants::{self, Mutant};
use super::outcome::{Change, Strength};
use super::proof::{Proofs, Prover, Suspect};
use super::saving::Saver;
use super::search::{Found, Search};
use super::shrinking::Shrinker;
use super::subject::Subject;
use super::sweep::{self, Fate, Order};
use super::{Setting, helpers, overview, redundancy, stages};
use crate::error::{Error, Result};
use crate::model::{Code, Finding, Timing, Verdict};
use crate::scoring::time_limit;
use crate::units::millis;
use crate::validate::probes::{Depth, probe_validators};

/// Of the reference solution, on all large cases together.
const HEAVY: Duration = Duration::from_secs(2);
const TRIES: usize = 1500;
/// Fewer where a program starts an interpreter or a virtual machine: once for each input, or for each mutant too.
const TRIES_WITH_SLOW_VALIDATOR: usize = 600;
const TRIES_WITH_SLOW_REFERENCE: usize = 200;

pub(super) struct Inquiry<'a> {
    setting: &'a Setting<'a>,
    subject: &'a Subject<'a>,
    bench: Bench<'a>,
    reference: &'a Solution,
    cases: Vec<Sample<'a>>,
    has_slow_validator: bool,
    /// Whether the large cases take so long that the search had better come first.
    is_heavy: bool,
}

/// A mutant that builds, or that there was no time to build.
struct Entry {
    mutant: Mutant,
    runnable: Option<Box<Runnable>>,
    fate: Fate,
}

impl<'a> Inquiry<'a> {
    /// Fails unless the reference solution passes every case. `timing` is set where the limit is derived.
    pub(super) fn open(
        setting: &'a Setting<'a>,
        subject: &'a Subject<'a>,
        mut bench: Bench<'a>,
        reference: &'a Solution,
        timing: Option<Timing>,
    ) -> Result<Self> {
        let pass = |index: usize| {
            let case = bench.case(subject.cases[index])?;
            let cpu = bench.time_to_pass(&case)?.map_err(|result| {
                let mut cause = format!(
                    "the reference solution must pass every case, but gets {} on {}",
                    result.verdict, case.like.id
                );
                if bench.audience.sees(&case.like.spec) {
                    cause += &format!(": {}", result.explanation());
                }
                Error::content(&reference.recipe.path, None, cause)
            })?;
            Ok((case, cpu))
        };
        let (cases, times): (Vec<_>, Vec<_>) =
            stages::each(&bench, "reference solution", subject.cases.len(), pass)?.into_iter().unzip();
        let on_large = cases.iter().zip(&times).filter(|(case, _)| !sweep::is_small(case));
        let is_heavy = on_large.map(|(_, time)| time).sum::<Duration>() > HEAVY;
        let slowest = times.into_iter().max().unwrap_or_default();
        bench.least_derived_limit = timing.map(|timing| time_limit::derive(timing, millis(slowest)));
        let has_slow_validator = helpers::has_slow_validator(setting.builder, subject);
        Ok(Self { setting, subject, bench, reference, cases, has_slow_validator, is_heavy })
    }

    pub(super) fn run(&self, rivals: Vec<Solution>, found: &mut Strength) -> Result<()> {
        let bench = &self.bench;
        let builder = self.setting.builder;
        let mut findings = Vec::from_iter(helpers::checkers_fault(bench, self.subject));
        let leniency = probe_validators(bench.judge, &self.subject.cases, Depth::Thorough);
        let vouching = helpers::vouching(bench, self.subject, leniency.as_ref(), &mut found.notes)?;
        findings.extend(leniency.map(|leniency| leniency.finding));

        let breeder = Breeder { bench, builder, recipe: self.reference.recipe_for_mutants() };
        let mut entries = self.breed(&breeder)?;
        let built: Vec<&Runnable> = entries.iter().filter_map(|entry| entry.runnable.as_deref()).collect();
        let order = Order::new(bench, &self.cases, &built)?;
        self.sweep(&mut entries, &order.small, "mutants on small cases", Stage::Sweeping)?;
        if !self.is_heavy {
            self.sweep(&mut entries, &order.large, "mutants on large cases", Stage::Sweeping)?;
        }

        let all = order.all();
        let before = (found.inputs, found.errors.len());
        let rivals = self.working(rivals, all[0], &mut found.notes)?;
        for (index, fate) in self.prosecute(&entries, &breeder, &all, &rivals, vouching, found)? {
            entries[index].fate = fate;
        }
        if self.is_heavy {
            self.rebuild_survivors(&mut entries, &breeder)?;
            self.sweep(&mut entries, &order.large, "mutants on large cases", Stage::Proving)?;
        }
        self.report_fates(&entries, found);
        let has_survivors = entries.iter().any(|entry| entry.fate == Fate::Survived);
        if has_survivors
            && before == (found.inputs, found.errors.len())
            && self.setting.options.tries != Some(0)
        {
            let remedy = if bench.budget.has_cut() {
                "raise --budget"
            } else {
                "give --generator, or an input validator with --validator"
            };
            let name = self.reference.name();
            found.errors.push(format!("no hole in {name} can be proved without new inputs; {remedy}"));
        }
        let fates: Vec<Fate> = entries.iter().map(|entry| entry.fate).collect();
        let redundant = redundancy::redundant(bench, builder, self.subject, &self.cases, &all, fates)?;
        found.redundant.extend(redundant);

        findings.extend(entries.iter().find_map(|entry| self.helper_failure(entry)));
        findings.extend(overview::unreached(bench, &self.subject.cases)?);
        let ignored = &self.subject.model().spec.validation.ignored_codes;
        findings.retain(|finding| !ignored.contains(&finding.code));
        found.findings.extend(findings);
        Ok(())
    }

    /// Searches with the survivors and the rivals, and reports what it can prove. Gives some entries' new fates.
    fn prosecute(
        &self,
        entries: &[Entry],
        breeder: &Breeder,
        order: &[usize],
        rivals: &[Solution],
        vouching: Vouching,
        found: &mut Strength,
    ) -> Result<Vec<(usize, Fate)>> {
        let mut indices = Vec::new();
        let mut survivors = Vec::new();
        for (index, entry) in
            entries.iter().enumerate().filter(|(_, entry)| !matches!(entry.fate, Fate::Killed(..)))
        {
            if let Some(runnable) = entry.runnable.as_deref() {
                indices.push(index);
                survivors.push(runnable);
            }
        }
        let Found { witnesses, disputes, .. } = self.search(&survivors, rivals, vouching, found)?;
        let suspected: Vec<usize> = witnesses.keys().map(|survivor| indices[*survivor]).collect();
        let mut suspects = Vec::new();
        for (survivor, witness) in witnesses {
            suspects.push(Suspect {
                mutant: &entries[indices[survivor]].mutant,
                runnable: survivors[survivor],
                witness,
            });
        }

        let bench = &self.bench;
        let shrinker = Shrinker {
            bench,
            can_vouch: vouching != Vouching::No,
            has_slow_validator: self.has_slow_validator,
        };
        let prover = Prover { bench, breeder, shrinker, cases: &self.cases, order, rivals };
        let Proofs { fates, holes } = prover.holes(&suspects)?;
        let saver = Saver::new(bench, self.setting, self.subject)?;
        for shared in holes {
            found.holes.extend(saver.holes(&shared)?);
        }
        for dispute in prover.disputes(disputes)? {
            found.disagreements.push(saver.disagreement(&dispute, self.reference, rivals)?);
        }
        Ok(suspected.into_iter().zip(fates).collect())
    }

    fn breed(&self, breeder: &Breeder) -> Result<Vec<Entry>> {
        let options = self.setting.options;
        let all = self.reference.source_files()?.iter().flat_map(mutants::of).collect();
        let chosen = mutants::choose(all, options.most_mutants, options.seed);
        let mut entries = Vec::new();
        for (bred, mutant) in breeder.breed(&chosen, &self.cases)?.into_iter().zip(chosen) {
            match bred {
                Bred::Built(runnable) => {
                    entries.push(Entry { mutant, runnable: Some(runnable), fate: Fate::Survived })
                }
                Bred::OutOfTime => entries.push(Entry { mutant, runnable: None, fate: Fate::OutOfTime }),
                Bred::Invalid => {}
            }
        }
        let cause = match &entries[..] {
            [] => "found no mistake to make in it that still builds",
            all if all.iter().all(|entry| entry.runnable.is_none()) => {
                "the time ran out before any mutant was tried; raise --budget"
            }
            _ => return Ok(entries),
        };
        Err(Error::content(&self.reference.recipe.path, None, cause))
    }

    /// Runs the mutants that have survived so far on the cases at `indices`.
    fn sweep(
        &self,
        entries: &mut [Entry],
        indices: &[usize],
        activity: &'static str,
        stage: Stage,
    ) -> Result<()> {
        let fate_of = |index: usize| match &entries[index] {
            Entry { runnable: Some(runnable), fate: Fate::Survived, .. } => {
                sweep::first_failure(&self.bench, &self.cases, indices, stage, |case| {
                    self.bench.verdict(runnable, case)
                })
            }
            other => Ok(other.fate),
        };
        let fates = stages::each(&self.bench, activity, entries.len(), fate_of)?;
        entries.iter_mut().zip(fates).for_each(|(entry, fate)| entry.fate = fate);
        Ok(())
    }

    /// Switches can make a tight loop five times as slow.
    fn rebuild_survivors(&self, entries: &mut [Entry], breeder: &Breeder) -> Result<()> {
        let rebuild = |index: usize| {
            let entry = &entries[index];
            let is_switched = entry.runnable.as_ref().is_some_and(|runnable| runnable.is_switched());
            let is_wanted = entry.fate == Fate::Survived && is_switched;
            if is_wanted && !self.bench.budget.is_spent(Stage::Proving) {
                breeder.alone(&entry.mutant)
            } else {
                Ok(None)
            }
        };
        let builds = stages::each(&self.bench, "building survivors", entries.len(), rebuild)?;
        for (entry, alone) in entries.iter_mut().zip(builds) {
            if let Some(alone) = alone {
                entry.runnable = Some(alone.into());
            }
        }
        Ok(())
    }

    /// One that fails a case of the set is for `run` to report, and would disagree on everything.
    fn working(&self, rivals: Vec<Solution>, case: usize, notes: &mut Vec<String>) -> Result<Vec<Solution>> {
        let case = &self.cases[case];
        let verdicts = stages::each(&self.bench, "accepted solutions", rivals.len(), |index| {
            rivals[index].verdict(&self.bench, case)
        })?;
        let mut working = Vec::new();
        for (rival, verdict) in rivals.into_iter().zip(verdicts) {
            match verdict {
                Verdict::Accepted | Verdict::TimeLimit => working.push(rival),
                _ => notes
                    .push(left_out(&rival.recipe.path, &format!("it gets {verdict} on {}", case.like.id))),
            }
        }
        Ok(working)
    }

    fn search<'s>(
        &'s self,
        survivors: &'s [&'s Runnable],
        rivals: &'s [Solution],
        vouching: Vouching,
        found: &mut Strength,
    ) -> Result<Found<'s>> {
        let Setting { sandbox, builder, options, .. } = self.setting;
        if let Some(cause) = helpers::why_nothing_new_can_be_judged(&self.bench, &self.subject.cases)? {
            found.errors.push(format!("{}: no new input could be tried: {cause}", self.reference.name()));
            return Ok(Found::default());
        }
        let generators = helpers::generators(
            builder,
            self.subject,
            options.generator.as_ref(),
            vouching,
            &mut found.notes,
        )?;
        let bounds = helpers::likely_bounds(self.subject, &self.reference.recipe);
        let inputs = Inputs::new(sandbox, &self.subject.cases, generators, vouching, bounds, options.seed);
        let users_generator = options.generator.as_ref().map(|_| 0);
        let search = Search {
            bench: &self.bench,
            inputs,
            survivors,
            rivals,
            users_generator,
            found: Found::default(),
        };
        let usual_tries = if !self.reference.starts_quickly {
            TRIES_WITH_SLOW_REFERENCE
        } else if self.has_slow_validator {
            TRIES_WITH_SLOW_VALIDATOR
        } else {
            TRIES
        };
        let seen = search.run(options.tries.unwrap_or(usual_tries))?;
        if let (Some(call), Some(cause)) = (&options.generator, &seen.generator_failure) {
            return Err(Error::content(
                &call.recipe.path,
                None,
                format!("the generator made no valid input: {cause}"),
            ));
        }
        found.inputs += seen.tried.len();
        Ok(seen)
    }

    fn report_fates(&self, entries: &[Entry], found: &mut Strength) {
        found.mutants += entries.len();
        for entry in entries {
            match entry.fate {
                Fate::Killed(..) => found.killed += 1,
                Fate::Hole => {}
                Fate::Survived => found.unproven.push(Change::of(&entry.mutant)),
                Fate::OutOfTime => found.untried.push(Change::of(&entry.mutant)),
            }
        }
    }

    /// A mutant's output is just what a contestant might print.
    fn helper_failure(&self, entry: &Entry) -> Option<Finding> {
        let Fate::Killed(case, Verdict::JudgeError) = entry.fate else { return None };
        let case = self.cases[case].like;
        let Change { file, line, change, .. } = Change::of(&entry.mutant);
        let message = format!("it gives no verdict on {} if {change} at {file}:{line}", case.id);
        Some(Finding::new(
            Code::LenientChecker,
            &case.spec.jury_programs().next()?.recipe.path,
            None,
            message,
        ))
    }
}
