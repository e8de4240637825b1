//! Decides which of a solution's programs is judged, by running them on the cases.
//!
//! The result stands if it does not depend on the choice: all candidates that pass anything pass the same cases, and
//! no other candidate nearer the top of the solution reads its input or fails to build. Otherwise the solution gets
//! `JE`. Scores are never combined, so more programs never earn more than one of them would.
//!
//! The candidates are compared on every case of the set, so that a filter or a shard cannot change the choice. Few
//! runs are needed for that. The likeliest candidate is run no further than the first case unless it has a rival,
//! and one that ignores its input is run once.

use std::path::Path;
use std::time::Duration;

use rayon::prelude::*;
use tracing::subscriber::NoSubscriber;

use crate::build::{BuildError, Candidate, Candidates};
use crate::context::Context;
use crate::error::Result;
use crate::exec::{Exit, Program};
use crate::judge::{self, OpenCase, RunResult, TimePolicy};
use crate::model::{Case, Verdict};
use crate::resolve::plan::is_named_main;
use crate::units::{counted, list_first_few};

/// The cases that candidates are compared on, each with its time limit if that was derived.
pub(super) struct Trial<'a> {
    pub(super) context: &'a Context,
    pub(super) cases: Vec<(&'a Case, Option<Duration>)>,
}

/// What one candidate did on one case.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Observation {
    /// The score, which is `None` if it neither passed nor earned points.
    points: Option<f64>,
    is_judge_error: bool,
    has_read_input: bool,
    /// Whether an interpreter found a syntax error in a file that it loaded.
    has_syntax_error: bool,
    /// A hash of what it printed or wrote. It is `None` if that was nothing.
    output: Option<u64>,
    exit: Option<Exit>,
}

/// A candidate, with what it has done so far.
struct Contender {
    candidate: Candidate,
    /// By case. A case that it has not been run on has `None`.
    observations: Vec<Option<Observation>>,
    /// Whether its remaining cases can be taken to fail, as they do for a program that was not built.
    is_dropped: bool,
}

impl Trial<'_> {
    /// Chooses the candidate to judge. `build_fallbacks` is called only if they are needed.
    pub(super) fn choose(
        mut self,
        first: Candidates,
        build_fallbacks: impl FnOnce() -> Result<Candidates, BuildError>,
    ) -> Result<Candidate, BuildError> {
        let Candidates { mut list, has_fallbacks } = first;
        self.cases.retain(|(case, _)| open(case).is_ok());
        if list.len() == 1 && (!has_fallbacks || self.cases.is_empty()) {
            return Ok(list.remove(0));
        }
        if self.cases.is_empty() {
            let names = list.into_iter().map(|candidate| candidate.name).collect();
            return Err(BuildError::unclear(
                "no case has an answer that could show which program is meant",
                names,
            ));
        }

        // The favourite is run in full once it is chosen, so here it runs only for as long as that is in doubt.
        let mut contenders = self.probe(list)?;
        contenders.sort_by_key(|contender| (!contender.is_working(), contender.rank()));
        let (favourite, others) = contenders.split_first_mut().expect("a solution has a candidate");
        let has_leader = favourite.is_working();
        others.iter_mut().try_for_each(|other| self.search(other, has_leader))?;
        if !favourite.is_an_attempt()
            || others.iter().any(|other| other.is_an_attempt() || other.has_passed())
        {
            self.search(favourite, false)?;
        }
        if has_fallbacks && !contenders.iter().any(Contender::is_working) {
            let fallbacks = build_fallbacks().and_then(|built| {
                let mut fallbacks =
                    self.probe(built.list.into_iter().filter(|one| one.is_fallback).collect())?;
                fallbacks.iter_mut().try_for_each(|fallback| self.search(fallback, false))?;
                Ok(fallbacks)
            });
            let matters = |fallback: &Contender| fallback.has_passed() || fallback.is_unjudged();
            if fallbacks.as_ref().map_or(true, |fallbacks| fallbacks.iter().any(matters)) {
                self.search(&mut contenders[0], false)?;
            }
            if !contenders[0].is_working() {
                contenders.extend(fallbacks?);
            }
        }

        // Two programs that pass cases must be compared on all of them, and so must any whose scores will be shown.
        if decide(&contenders).is_none()
            || contenders.iter().filter(|contender| contender.is_working()).count() > 1
        {
            let all = Vec::from_iter(0..self.cases.len());
            contenders.iter_mut().try_for_each(|contender| self.observe(contender, &all))?;
        }
        let Some(index) = decide(&contenders) else {
            let scores = contenders
                .iter()
                .filter(|contender| !contender.is_idle() || contender.has_passed() || contender.has_crashed())
                .map(Contender::score);
            return Err(BuildError::unclear(
                "the cases do not show which program is meant",
                scores.collect(),
            ));
        };
        Ok(with_reason(contenders, index))
    }

    /// Runs each candidate on the first case. One that does not read its standard input also gets the middle and the
    /// last, to show whether it looks at its arguments or files.
    fn probe(&self, candidates: Vec<Candidate>) -> Result<Vec<Contender>> {
        let probe = |candidate: Candidate| {
            let observations = vec![None; self.cases.len()];
            let mut contender = Contender { is_dropped: candidate.program.is_err(), observations, candidate };
            for index in [0, self.cases.len() / 2, self.cases.len() - 1] {
                if !contender.reads_input() {
                    self.observe(&mut contender, &[index])?;
                }
            }
            Ok(contender)
        };
        candidates.into_par_iter().map(probe).collect()
    }

    /// Runs a candidate until it passes a case or has failed them all.
    ///
    /// `has_leader` says that another has passed one. A file that did nothing when it was probed is then taken for a module.
    fn search(&self, contender: &mut Contender, has_leader: bool) -> Result<()> {
        contender.is_dropped |=
            has_leader && contender.is_idle() && !contender.seen().all(|seen| seen.points.is_some());
        let mut count = 1;
        while !contender.is_working() && count < self.cases.len() {
            count = (count * 4).min(self.cases.len());
            self.observe(contender, &Vec::from_iter(0..count))?;
        }
        Ok(())
    }

    /// Runs a candidate on those of the cases with these indices that it has not been run on.
    fn observe(&self, contender: &mut Contender, indices: &[usize]) -> Result<()> {
        let (Ok(program), false) = (&contender.candidate.program, contender.is_dropped) else {
            return Ok(());
        };
        let pending = indices.par_iter().filter(|index| contender.observations[**index].is_none());
        let runs = pending.map(|index| self.run(program, *index, indices.len() == 1));
        for (index, observation) in runs.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            contender.observations[index] = Some(observation);
        }
        Ok(())
    }

    /// Runs `program` on one case. With `shares_run`, a run that ignores its input also stands for every case that
    /// differs only in that.
    fn run(&self, program: &Program, index: usize, shares_run: bool) -> Result<Vec<(usize, Observation)>> {
        // The lines of `--verbose` could reveal a hidden case.
        let _silence = tracing::enabled!(tracing::Level::DEBUG)
            .then(|| tracing::subscriber::set_default(NoSubscriber::new()));
        let context = self.context;
        let (case, limit) = self.cases[index];
        let observe = || {
            let first = open(case)?;
            let run = judge::execute_program(
                context,
                &first,
                program,
                TimePolicy { limit, ..TimePolicy::default() },
            )?;
            let process = &run.facts.process;
            let outputs = run.other_outputs.iter().flatten().chain([run.output.content()?]);
            let facts = Observation {
                // What a driver or an interactor does with the program cannot be seen from outside.
                has_read_input: !process.has_ignored_input || program.driver.is_some(),
                output: outputs
                    .filter(|output| !output.is_empty())
                    .filter_map(|output| output.fingerprint().ok())
                    .reduce(u64::wrapping_add),
                exit: Some(process.termination.exit),
                has_syntax_error: ["SyntaxError", "IndentationError", "TabError"]
                    .iter()
                    .any(|sign| process.stderr.contains(sign)),
                ..Observation::default()
            };
            let shares_run = shares_run && !facts.has_read_input && !first.input.is_empty();
            let is_alike = |other: &usize| {
                *other == index || (shares_run && self.differ_only_in_input(program, index, *other))
            };
            let run = RunResult::Program(run.into());
            let evaluate = |other: usize| {
                let case = open(self.cases[other].0)?;
                let result = judge::evaluate(context, &case, &run, |output| {
                    Ok(judge::check(context, &case, output.content()?)?.result)
                })?
                .result;
                let is_accepted = result.verdict == Verdict::Accepted;
                let points = if is_accepted {
                    result.score.or(Some(1.0))
                } else {
                    result.score.filter(|score| *score > 0.0)
                };
                Ok((
                    other,
                    Observation { points, is_judge_error: result.verdict == Verdict::JudgeError, ..facts },
                ))
            };
            (0..self.cases.len()).filter(is_alike).map(evaluate).collect::<Result<Vec<_>>>()
        };
        let observations = observe();
        context.cancel().check()?;
        Ok(observations.unwrap_or_else(|_| {
            vec![(
                index,
                Observation { is_judge_error: true, has_read_input: true, ..Observation::default() },
            )]
        }))
    }

    /// Returns whether a program can tell two cases apart only by its standard input.
    fn differ_only_in_input(&self, program: &Program, left: usize, right: usize) -> bool {
        let describe = |(case, limit): (&Case, Option<Duration>)| {
            let (spec, io) = (&case.spec, &case.spec.io);
            let is_plain = spec.is_batch()
                && spec.extras.is_none()
                && io.input_file.is_none()
                && judge::input_copy_path(spec, &case.input, program).is_none();
            is_plain.then(|| {
                (
                    io.arguments.clone(),
                    io.files.clone(),
                    io.output_file.clone(),
                    spec.solution_limits(),
                    limit,
                )
            })
        };
        describe(self.cases[left]).is_some_and(|left| Some(left) == describe(self.cases[right]))
    }
}

fn open(case: &Case) -> Result<OpenCase<'_>> {
    let mut open = OpenCase::open(case, false)?;
    open.prepare_answer(true).map(|()| open)
}

impl Contender {
    fn seen(&self) -> impl Iterator<Item = &Observation> + Clone {
        self.observations.iter().flatten()
    }

    fn points(&self) -> Vec<Option<f64>> {
        self.observations.iter().map(|observation| observation.and_then(|seen| seen.points)).collect()
    }

    fn has_passed(&self) -> bool {
        self.seen().any(|seen| seen.points.is_some())
    }

    /// Returns whether it has done something that passed a case.
    fn is_working(&self) -> bool {
        self.has_passed() && !self.is_idle()
    }

    fn has_crashed(&self) -> bool {
        self.seen().any(|seen| seen.exit != Some(Exit::Code(0)))
    }

    fn passes_all(&self) -> bool {
        self.points().iter().all(Option::is_some)
    }

    /// Returns whether it has read its standard input, or has shown by its results that it looks at the case.
    fn reads_input(&self) -> bool {
        let first = self.seen().next().map(|first| (first.output, first.exit));
        self.seen().any(|seen| seen.has_read_input || Some((seen.output, seen.exit)) != first)
    }

    /// Returns whether it has done nothing at all, as a module does when it is run.
    fn is_idle(&self) -> bool {
        !self.is_an_attempt() && self.seen().all(|seen| seen.output.is_none())
    }

    /// Returns whether the set-up has kept it from showing what it can do.
    fn is_unjudged(&self) -> bool {
        match &self.candidate.program {
            Ok(_) => !self.candidate.is_fallback && self.seen().any(|seen| seen.is_judge_error),
            Err(error) => !error.is_compile_error(),
        }
    }

    /// Returns whether it may well be the program that was meant, even if it passes nothing.
    fn is_an_attempt(&self) -> bool {
        self.candidate.program.is_err() || self.reads_input() || self.seen().any(|seen| seen.has_syntax_error)
    }

    /// Returns whether it is another version of `other` that crashes before it gets as far as its input.
    fn is_crashing_version_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|contender| Path::new(&contender.candidate.name).file_name());
        own == others && self.has_crashed()
    }

    /// Returns how far it is from the top of the solution. The smaller value is the nearer.
    fn position(&self) -> (bool, usize) {
        (self.candidate.is_fallback, self.candidate.depth)
    }

    /// Orders candidates that pass no case. The smallest is the one whose result is shown.
    ///
    /// The score is 0 whichever is meant, unless one of them could not be judged. So a name may break a tie.
    fn rank(&self) -> impl Ord + use<> {
        let Candidate { is_fallback, program, name, .. } = &self.candidate;
        (
            !self.is_unjudged(),
            *is_fallback,
            !self.is_an_attempt(),
            self.position(),
            !is_named_main(name.as_ref()),
            program.is_ok(),
        )
    }

    fn score(&self) -> String {
        let outcome = match &self.candidate.program {
            Ok(_) => {
                format!("passes {} of {}", self.points().iter().flatten().count(), self.observations.len())
            }
            Err(error) if error.is_compile_error() => "does not compile".into(),
            Err(_) => "cannot be built here".into(),
        };
        format!("{} ({outcome})", self.candidate.name)
    }
}

/// Returns the index of the candidate whose result stands, if there is one.
fn decide(contenders: &[Contender]) -> Option<usize> {
    // A file that does nothing passes a case with an empty answer, but that does not make it a program.
    let has_active = contenders.iter().any(|contender| !contender.is_idle());
    let counts = |contender: &Contender| !has_active || !contender.is_idle() || contender.passes_all();
    let field = || contenders.iter().enumerate().filter(|(_, contender)| counts(contender));
    let passing = || field().filter(|(_, contender)| contender.has_passed());

    let Some((index, best)) =
        passing().min_by_key(|(_, contender)| (contender.is_idle(), contender.position()))
    else {
        return field().min_by_key(|(_, contender)| contender.rank()).map(|(index, _)| index);
    };
    // A program that always prints the same, such as a demo with the sample's answer, may pass a case by chance.
    let may_be_chance = !best.reads_input() && !best.passes_all();
    let speaks_against = |other: &Contender| {
        if other.has_passed() {
            return other.points() != best.points();
        }
        best.is_idle()
            || (other.is_an_attempt() && (other.position() < best.position() || may_be_chance))
            || (other.is_unjudged() && !best.passes_all())
    };
    let is_hidden_version = |other: &Contender| {
        !other.is_working() && other.position() < best.position() && other.is_crashing_version_of(best)
    };
    (field().all(|(_, other)| !speaks_against(other)) && !contenders.iter().any(is_hidden_version))
        .then_some(index)
}

/// Takes the candidate at `index`, and records why it was chosen.
fn with_reason(mut contenders: Vec<Contender>, index: usize) -> Candidate {
    let best = contenders.remove(index);
    let (has_passed, mut candidate) = (best.has_passed(), best.candidate);
    if contenders.is_empty() {
        return candidate;
    }
    let group = |label: &str, fits: fn(&Contender) -> bool| {
        let names: Vec<&String> =
            contenders.iter().filter(|other| fits(other)).map(|other| &other.candidate.name).collect();
        (!names.is_empty()).then(|| format!("{label} {}", list_first_few(names.iter(), 8)))
    };
    let clauses = [
        group("the same cases are passed by", Contender::is_working),
        group("no case is passed by", |other| other.candidate.program.is_ok() && !other.is_working()),
        group("no program could be built of", |other| other.candidate.program.is_err()),
    ];
    let clauses = Vec::from_iter(clauses.into_iter().flatten());
    let reason = format!(
        "it is {}, one of {}, and {}",
        candidate.name,
        counted(contenders.len() + 1, "candidate"),
        clauses.join(", and ")
    );
    // The reader may wonder why this program's failures are the ones that are shown.
    if !has_passed && contenders.iter().any(|other| other.is_an_attempt() && !other.candidate.is_fallback) {
        let note = format!("no candidate passes a case; the result shown is that of {}", candidate.name);
        candidate.summary.note.get_or_insert(note);
    }
    candidate.summary.reason = reason;
    candidate
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::BuildSummary;

    /// Decides between candidates that do not compile, each with a depth and whether the machine is to blame.
    fn chosen(failures: &[(usize, bool)]) -> Option<usize> {
        let contender = |&(depth, is_unsupported): &(usize, bool)| {
            let error = if is_unsupported { BuildError::Unsupported } else { BuildError::Rejected };
            let candidate = Candidate {
                name: String::new(),
                depth,
                is_fallback: false,
                summary: BuildSummary::default(),
                program: Err(error(String::new())),
            };
            Contender { candidate, observations: vec![None], is_dropped: true }
        };
        decide(&failures.iter().map(contender).collect::<Vec<_>>())
    }

    #[test]
    fn a_zero_stands_only_if_every_candidate_could_be_judged() {
        assert_eq!(chosen(&[(1, false), (0, false)]), Some(1));
        assert_eq!(chosen(&[(0, false), (3, true)]), Some(1));
    }
}
