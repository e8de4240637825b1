//! Runs the reference solution, its mutants and its rivals on one input, and remembers how that went.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::ledger::Ledger;
use super::mutants::switch;
use crate::checkers::Source;
use crate::engine::{Clock, Judge, OpenCase, Unchecked};
use crate::error::{Error, IoContext, Result};
use crate::exec::Program;
use crate::files::{self, Content};
use crate::model::{Case, CaseResult, CaseSpec, Verdict};
use crate::report::audience::Audience;
use crate::store::{Cache, FileHashes, Key};

/// A mutant that takes this long, and [`SLOWDOWN`] times the reference solution's time besides, is taken to hang.
const LEAST_PATIENCE: Duration = Duration::from_millis(500);
const SLOWDOWN: u32 = 10;

pub(super) struct Bench<'a> {
    pub(super) judge: &'a Judge<'a>,
    pub(super) ledger: &'a Ledger<'a>,
    pub(super) budget: &'a Budget,
    pub(super) audience: Audience,
    pub(super) cache: &'a Cache,
    pub(super) hashes: &'a FileHashes,
    pub(super) reference: &'a Runnable,
    /// Where a package derives its time limit: the least that this can be.
    pub(super) least_derived_limit: Option<Duration>,
}

#[derive(Clone)]
pub(super) struct Runnable {
    pub(super) program: Program,
    pub(super) key: Key,
    /// For a mutant that shares a build: that build with none chosen, and its number there.
    pub(super) switch: Option<(Arc<Runnable>, usize)>,
}

impl Runnable {
    pub(super) fn new(program: Program, cache: &Cache) -> Self {
        Self { key: Judge::key_of_program(&program, cache), program, switch: None }
    }

    pub(super) fn switched(shared: &Arc<Self>, number: usize) -> Self {
        Self {
            program: shared.program.with_variables(&[(switch::CHOICE, number.to_string())]),
            key: Key::of("switched mutant", 1, &(shared.key, number)),
            switch: Some((Arc::clone(shared), number)),
        }
    }

    pub(super) fn is_switched(&self) -> bool {
        self.switch.is_some()
    }
}

/// A case of the set, or a new input.
#[derive(Clone)]
pub(super) struct Sample<'a> {
    /// The case itself, or the one whose settings hold.
    pub(super) like: &'a Case,
    pub(super) new_input: Option<Arc<[u8]>>,
    pub(super) key: Key,
    /// The reference solution's output on a new input, once that has been needed.
    new_answer: OnceLock<Arc<Content>>,
}

impl Sample<'_> {
    pub(super) fn new_bytes(&self) -> &[u8] {
        self.new_input.as_deref().unwrap_or_default()
    }
}

/// How the reference solution does on a sample.
#[derive(Serialize, Deserialize)]
pub(super) struct Baseline {
    pub(super) verdict: Verdict,
    pub(super) cpu: Duration,
    /// The same output needs no checker.
    output: u64,
}

impl<'a> Bench<'a> {
    /// Does `work` on a case, and notes which files its programs read, since what they find out is stored.
    pub(super) fn logged<'c, T>(
        &self,
        open: &mut OpenCase<'c>,
        work: impl Fn(&OpenCase) -> Result<T>,
    ) -> Result<T>
    where
        'a: 'c,
    {
        let ledger: &'a Ledger = self.ledger;
        ledger
            .reads
            .record(|terms| {
                open.terms = terms;
                work(open)
            })
            .map_err(|error| self.audience.error(open.spec, &files::name_text(open.input_path), error))
    }

    pub(super) fn case<'c>(&self, case: &'c Case) -> Result<Sample<'c>> {
        // This says what is wrong with a case that cannot be judged.
        let settled = OpenCase::open(case, false).and_then(|mut open| open.settle_answer(true));
        settled.map_err(|error| self.audience.error(&case.spec, &case.id, error))?;
        let unreadable = || Error::content(&case.input, None, "cannot read this file");
        let files = (self.hashes.of(&case.input).ok_or_else(unreadable)?, case.answer.as_deref());
        // A checker is told the case's path, and may go by it.
        let place = case.input_place().as_os_str();
        let key = self.key_of_sample(&case.spec, files, Some(place))?;
        Ok(Sample { like: case, new_input: None, key, new_answer: OnceLock::new() })
    }

    /// `None` unless the input is valid.
    pub(super) fn new_sample<'c>(&self, like: &'c Case, input: Vec<u8>) -> Result<Option<Sample<'c>>> {
        match self.unvalidated_sample(like, input)? {
            Some(sample) if self.is_valid(&sample)? => Ok(Some(sample)),
            _ => Ok(None),
        }
    }

    /// A built-in problem's input is brought into its clean form, or refused.
    pub(super) fn unvalidated_sample<'c>(
        &self,
        like: &'c Case,
        mut input: Vec<u8>,
    ) -> Result<Option<Sample<'c>>> {
        if let Some(problem) = like.spec.checking.problem {
            match problem.read(&input) {
                Ok(instance) if instance.oddities().is_empty() => input = instance.clean_text().into(),
                _ => return Ok(None),
            }
        }
        let bytes = Key::of_bytes(Source::Bytes(&input)).cannot("read", "the input")?;
        let key = self.key_of_sample(&like.spec, (bytes, None), None)?;
        Ok(Some(Sample { like, new_input: Some(input.into()), key, new_answer: OnceLock::new() }))
    }

    fn key_of_sample(
        &self,
        spec: &CaseSpec,
        files: (Key, Option<&Path>),
        place: Option<&OsStr>,
    ) -> Result<Key> {
        let case = self.judge.strength_key(spec, files, self.cache, self.hashes)?;
        Ok(Key::of("sample", 1, &(case, place, self.time_limit(spec))))
    }

    pub(super) fn is_valid(&self, sample: &Sample) -> Result<bool> {
        self.ledger
            .recall(&("valid", sample.key), || Ok(self.objection(sample.like, sample.new_bytes())?.is_none()))
    }

    /// Whether the reference solution gets through an input that may be nonsense within `time`.
    pub(super) fn ends_within(&self, sample: &Sample, time: Duration) -> Result<bool> {
        self.ledger.recall(&("ends", sample.key), || {
            let run = self.run(&mut self.open(sample)?, self.reference, Clock::limited(time))?;
            Ok(run.result.is_none_or(|result| result.verdict != Verdict::TimeLimit))
        })
    }

    /// A validator that hangs or runs out of memory has not vouched for the input.
    pub(super) fn objection(&self, like: &Case, input: &[u8]) -> Result<Option<String>> {
        let mut open = OpenCase::new(&like.spec, Content::Small(input.into()), Path::new("the input"));
        match open
            .understand(false)
            .and_then(|()| self.logged(&mut open, |open| self.judge.objection_to_input(open)))
        {
            Ok(objection) => Ok(objection.map(|objection| objection.message)),
            Err(error) if error.is_interrupted() => Err(error),
            Err(error) => Ok(Some(error.to_string())),
        }
    }

    /// A new input's answer is empty until [`Bench::give_answer`].
    pub(super) fn open<'c>(&self, sample: &Sample<'c>) -> Result<OpenCase<'c>> {
        let mut open = match &sample.new_input {
            None => OpenCase::open(sample.like, false)?,
            Some(input) => {
                let mut open =
                    OpenCase::new(&sample.like.spec, Content::Small(input.to_vec()), Path::new("the input"));
                open.understand(false)?;
                open.answer = open.instance.is_none().then_some(Content::Small(Vec::new()));
                open
            }
        };
        open.settle_answer(true)?;
        Ok(open)
    }

    /// A built-in problem has its own solver and checker, which the reference solution is held against.
    fn give_answer<'c>(&self, sample: &Sample, open: &mut OpenCase<'c>) -> Result<()>
    where
        'a: 'c,
    {
        if sample.new_input.is_none() || open.instance.is_some() {
            return Ok(());
        }
        let answer = match sample.new_answer.get() {
            Some(answer) => answer,
            None => {
                let output =
                    self.logged(open, |open| self.judge.reference_output(open, &self.reference.program))?;
                sample.new_answer.get_or_init(|| output.into())
            }
        };
        open.answer = Some(answer.try_clone().cannot("read", "the answer")?);
        Ok(())
    }

    /// What a new input is saved with.
    pub(super) fn answer(&self, sample: &Sample) -> Result<Option<Content>> {
        let mut open = self.open(sample)?;
        self.give_answer(sample, &mut open)?;
        Ok(open.answer)
    }

    pub(super) fn time_limit(&self, spec: &CaseSpec) -> Duration {
        spec.limits.time.or(self.least_derived_limit).unwrap_or(spec.solution_limits().cpu)
    }

    pub(super) fn baseline(&self, sample: &Sample) -> Result<Baseline> {
        self.ledger.recall(&("baseline", sample.key), || Ok(self.run_reference(sample)?.0))
    }

    /// The time on a case of the set, or the result if it fails. That may be bad luck, so it is never stored.
    pub(super) fn time_to_pass(&self, case: &Sample) -> Result<Result<Duration, Box<CaseResult>>> {
        let question = ("baseline", case.key);
        if let Some(Baseline { cpu, .. }) = self.ledger.get(&question) {
            return Ok(Ok(cpu));
        }
        let (baseline, result) = self.run_reference(case)?;
        if result.verdict != Verdict::Accepted {
            return Ok(Err(result.into()));
        }
        self.ledger.put(&question, &baseline);
        Ok(Ok(baseline.cpu))
    }

    pub(super) fn run_reference(&self, sample: &Sample) -> Result<(Baseline, CaseResult)> {
        let spec = &sample.like.spec;
        let sets_the_limit =
            sample.new_input.is_none() && spec.limits.time.is_none() && self.least_derived_limit.is_some();
        let clock = if sets_the_limit { Clock::PATIENT } else { Clock::limited(self.time_limit(spec)) };
        let mut open = self.open(sample)?;
        let Unchecked { result, output, cpu } = self.run(&mut open, self.reference, clock)?;
        let fingerprint = output.fingerprint().cannot("read", "the output")?;
        let _ = sample.new_answer.set(output.try_clone().cannot("read", "the output")?.into());
        let result = match result {
            Some(result) => result,
            None => self.check(sample, &mut open, &output)?,
        };
        Ok((Baseline { verdict: result.verdict, cpu, output: fingerprint }, result))
    }

    /// A mutant's verdict on a sample that the reference solution passes.
    pub(super) fn verdict(&self, mutant: &Runnable, sample: &Sample) -> Result<Verdict> {
        let limit = self.time_limit(&sample.like.spec);
        let Some((shared, number)) = &mutant.switch else {
            return self.verdict_within(mutant, sample, limit.min(patience(self.baseline(sample)?.cpu)));
        };
        let trace = self.trace(shared, sample)?;
        if !trace.reaches(*number) {
            return Ok(Verdict::Accepted);
        }
        // The switches take time of their own.
        let time = limit.max(trace.cpu * 3).min(patience(trace.cpu));
        let verdict = self.verdict_within(mutant, sample, time)?;
        let is_mutants_fault = verdict == Verdict::Accepted || self.is_sound_on(shared, sample)?;
        Ok(if is_mutants_fault { verdict } else { Verdict::Accepted })
    }

    /// Whether a shared build passes with no mutant chosen. If not, the switches themselves have broken it.
    pub(super) fn is_sound_on(&self, shared: &Runnable, sample: &Sample) -> Result<bool> {
        let time = self.time_limit(&sample.like.spec) * SLOWDOWN;
        Ok(self.verdict_within(shared, sample, time)? == Verdict::Accepted)
    }

    /// A checker's own failure proves nothing.
    pub(super) fn exposes(&self, sample: &Sample, mutant: &Runnable) -> Result<bool> {
        Ok(Verdict::RUN_FAILURES.contains(&self.verdict(mutant, sample)?))
    }

    /// The stored verdict is taken whatever `time` is, so a program must always be asked in one way.
    pub(super) fn verdict_within(
        &self,
        runnable: &Runnable,
        sample: &Sample,
        time: Duration,
    ) -> Result<Verdict> {
        let question = ("verdict", runnable.key, sample.key);
        if let Some(verdict) = self.ledger.get(&question) {
            return Ok(verdict);
        }
        let verdict = self.result(runnable, sample, time)?.verdict;
        // That may be the machine's doing.
        if verdict != Verdict::JudgeError {
            self.ledger.put(&question, &verdict);
        }
        Ok(verdict)
    }

    /// Always from a new run.
    pub(super) fn result(&self, runnable: &Runnable, sample: &Sample, time: Duration) -> Result<CaseResult> {
        let mut open = self.open(sample)?;
        if !open.spec.checks_one_output() {
            self.give_answer(sample, &mut open)?;
        }
        let Unchecked { result, output, .. } = self.run(&mut open, runnable, Clock::limited(time))?;
        if let Some(result) = result {
            return Ok(result);
        }
        if output.fingerprint().cannot("read", "the output")? == self.baseline(sample)?.output {
            return Ok(CaseResult::new(Verdict::Accepted, ""));
        }
        self.check(sample, &mut open, &output)
    }

    fn run<'c>(&self, open: &mut OpenCase<'c>, runnable: &Runnable, clock: Clock) -> Result<Unchecked>
    where
        'a: 'c,
    {
        match self.logged(open, |open| self.judge.run_unchecked(open, &runnable.program, clock)) {
            Err(error) if !open.spec.checks_one_output() => Ok(Unchecked {
                result: Some(helper_failure(error)?),
                output: Content::Small(Vec::new()),
                cpu: Duration::ZERO,
            }),
            outcome => outcome,
        }
    }

    fn check<'c>(&self, sample: &Sample, open: &mut OpenCase<'c>, output: &Content) -> Result<CaseResult>
    where
        'a: 'c,
    {
        self.give_answer(sample, open)?;
        self.logged(open, |open| self.judge.check(open, output)).or_else(helper_failure)
    }
}

pub(super) fn patience(usual: Duration) -> Duration {
    LEAST_PATIENCE + usual * SLOWDOWN
}

/// A checker or interactor may break on what a wrong program prints.
fn helper_failure(error: Error) -> Result<CaseResult> {
    if error.is_interrupted() { Err(error) } else { Ok(CaseResult::new(Verdict::JudgeError, error)) }
}
