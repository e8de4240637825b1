//! Finds what a set of cases fails to catch.
//!
//! Small mistakes are made in the reference solution. A mutant that passes every case is tried on new inputs, and is
//! a hole once it fails on a valid one. [`inquiry`] takes one problem through those stages.

mod bench;
mod breeding;
mod budget;
mod cast;
#[cfg(fuzzing)]
mod fuzzing;
mod helpers;
mod inputs;
mod inquiry;
mod ledger;
mod mutants;
mod outcome;
mod overview;
mod page;
mod proof;
mod redundancy;
mod render;
mod saving;
mod search;
mod shrinking;
mod stages;
mod subject;
mod sweep;
mod trace;

#[cfg(fuzzing)]
pub(crate) use fuzzing::{mutate_for_fuzzing, read_logs_for_fuzzing};

use std::path::PathBuf;
use std::time::Duration;

use bench::Bench;
use budget::Budget;
use cast::Cast;
use inquiry::Inquiry;
use ledger::Ledger;
pub(crate) use outcome::Strength;
use subject::Subject;

use crate::build::Builder;
use crate::engine::{Event, Judge, making};
use crate::error::{Error, Result};
use crate::exec::Sandbox;
use crate::model::{Case, GeneratorCall, InputKind, Suite};
use crate::report::audience::Audience;
use crate::report::progress::{Progress, ProgressSink};
use crate::scoring::time_limit;
use crate::store::FileHashes;

pub(crate) struct Options {
    /// In place of the set's own.
    pub(crate) reference: Option<PathBuf>,
    /// Besides the declared ones.
    pub(crate) generator: Option<GeneratorCall>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) seed: u64,
    pub(crate) most_mutants: usize,
    /// How many new inputs to make. `None` leaves that to the reference solution's language.
    pub(crate) tries: Option<usize>,
    /// For each problem.
    pub(crate) budget: Duration,
    pub(crate) audience: Audience,
}

/// What all problems of a run share.
struct Setting<'a> {
    suite: &'a Suite,
    sandbox: &'a Sandbox,
    builder: &'a Builder,
    hashes: &'a FileHashes,
    options: &'a Options,
}

pub(crate) fn measure(
    suite: &mut Suite,
    sandbox: &Sandbox,
    builder: &Builder,
    options: &Options,
) -> Result<Strength> {
    let hashes = FileHashes::default();
    let declared = suite.selected_declared();
    let mut progress = ProgressSink::default();
    making::supply(
        suite,
        &declared,
        making::Kept::Checked { judged: &[] },
        sandbox,
        builder,
        &hashes,
        &mut |event: Event| progress.take(&event),
    )?;
    drop(progress);

    let subjects = subject::subjects(suite, options.reference.is_some());
    if subjects.len() > 1 && (options.reference.is_some() || options.generator.is_some()) {
        let names: Vec<&str> = subjects.iter().map(|subject| subject.name.as_str()).collect();
        let cause =
            format!("--reference and --generator are for one problem, but there are {}", names.join(", "));
        return Err(Error::setup(cause));
    }
    let mut found = Strength { complete: true, ..Strength::default() };
    found.errors.extend(suite.errors.iter().map(|error| error.text.clone()));
    let setting = Setting { suite, sandbox, builder, hashes: &hashes, options };
    for subject in &subjects {
        match setting.measure(subject, &mut found) {
            Ok(()) => {}
            Err(error) if error.is_interrupted() || subjects.len() == 1 => return Err(error),
            Err(error) => found.errors.push(error.to_string()),
        }
    }
    Ok(found)
}

impl Setting<'_> {
    fn measure(&self, subject: &Subject, found: &mut Strength) -> Result<()> {
        if let Some(case) = subject.cases.iter().find(|case| !is_input_and_output(case)) {
            let cause = "this case is more than an input and an output, and `strength` measures no others";
            return Err(Error::content(&case.input, None, cause));
        }
        let budget = Budget::start(self.options.budget);
        let (judge, cast) = self.build(subject, &mut found.notes)?;
        let ledger = Ledger::open(self.builder.cache()?, cast.reference.runnable.key);
        let timing = subject
            .package
            .filter(|package| self.suite.derives_time_limit(package))
            .and_then(|package| package.timing);
        let bench = Bench {
            judge: &judge,
            ledger: &ledger,
            budget: &budget,
            audience: self.options.audience,
            cache: self.builder.cache()?,
            hashes: self.hashes,
            reference: &cast.reference.runnable,
            least_derived_limit: timing.map(|timing| time_limit::derive(timing, 0.0)),
        };
        let outcome = Inquiry::open(self, subject, bench, &cast.reference, timing)
            .and_then(|inquiry| inquiry.run(cast.rivals, found));
        // Also after an interruption, so that the next run goes on from here.
        let saved = ledger.save();
        if let Err(error) = &saved {
            found.notes.push(format!("the work could not be stored in the cache: {error}"));
        }
        if budget.has_cut() {
            found.complete = false;
            let place =
                if subject.name.is_empty() { String::new() } else { format!(" for {}", subject.name) };
            let go_on =
                if saved.is_ok_and(|is_saved| is_saved) { "run again to go on from there, or " } else { "" };
            found.notes.push(format!("the time ran out{place}; {go_on}raise --budget"));
        }
        outcome
    }

    fn build(&self, subject: &Subject, notes: &mut Vec<String>) -> Result<(Judge<'_>, Cast)> {
        let accepted = subject.accepted(self.options.reference.as_deref())?;
        let mut recipes = Vec::new();
        for run in subject.cases.chunk_by(|left, right| left.shares_spec(right)) {
            let spec = &run[0].spec;
            recipes.extend(spec.jury_programs().map(|helper| helper.recipe.clone()));
            recipes.extend(
                spec.validation.validators.iter().map(|helper| helpers::quick_to_start(&helper.recipe)),
            );
        }
        let _progress = Progress::counting("building solutions", 1);
        self.builder.foresee(accepted.iter());
        let (judge, cast) = rayon::join(
            || Judge::new(self.sandbox, self.builder, &recipes),
            || Cast::build(self.builder, &accepted, self.options.reference.is_some(), notes),
        );
        judge.cancel().check()?;
        for helper in subject.cases.iter().flat_map(|case| case.spec.jury_programs()) {
            judge.helper(&helper.recipe)?;
        }
        Ok((judge, cast?))
    }
}

fn is_input_and_output(case: &Case) -> bool {
    case.spec.extras.as_ref().is_none_or(|own| own.input == InputKind::Ordinary && !own.needs_a_program())
}
