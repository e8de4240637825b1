//! Runs the reference solution, a mutant or an accepted solution on one input, and caches the verdict.
//!
//! A measurement needs tens of thousands of verdicts, so most of this file is about avoiding work. A mutant is not run
//! on an input that never reaches its mistake, and the checker is not run on an output that equals the reference's.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::mutants::shared_source::{self, ReachedMutants};
use super::verdict_cache::VerdictCache;
use crate::cancel::Cancel;
use crate::checkers::Source;
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::exec::Program;
use crate::files::{self, Content};
use crate::identity::{self, Purpose};
use crate::judge::{self, OpenCase, RunResult, TimePolicy};
use crate::model::{Case, CaseResult, CaseSpec, Verdict};
use crate::report::audience::Audience;
use crate::store::{Cache, Key};

/// A mutant is taken to hang after this long plus [`HANG_FACTOR`] times the reference solution's time.
const HANG_BASE: Duration = Duration::from_millis(500);
const HANG_FACTOR: u32 = 10;
/// How many times slower than the reference solution a shared build is expected to be, at most.
const SHARED_BUILD_SLOWDOWN: u32 = 3;

/// Runs programs on one problem's inputs.
pub(super) struct Runner<'a> {
    pub(super) context: &'a Context,
    pub(super) verdicts: &'a VerdictCache<'a>,
    pub(super) budget: &'a Budget,
    pub(super) audience: Audience,
    pub(super) reference: &'a Executable,
    /// If the package derives its time limit, the limit that the reference solution alone gives. The real one may be
    /// higher, since it also depends on the other accepted solutions.
    pub(super) derived_limit: Option<Duration>,
}

/// A built solution or mutant, with the key that its verdicts are cached under.
#[derive(Clone)]
pub(super) struct Executable {
    pub(super) program: Program,
    pub(super) key: Key,
    /// For a mutant in a shared build: that build with no mutant selected, and this mutant's number in it.
    pub(super) shared_build: Option<(Arc<Executable>, usize)>,
}

impl Executable {
    pub(super) fn new(program: Program, cache: &Cache) -> Self {
        Self { key: identity::program_key_without_limits(&program, cache), program, shared_build: None }
    }

    /// Selects the mutant with this `number` in a shared build.
    pub(super) fn in_shared_build(shared: &Arc<Self>, number: usize) -> Self {
        Self {
            program: shared.program.with_variables(&[(shared_source::SELECTOR_VARIABLE, number.to_string())]),
            key: Key::of("switched mutant", 1, &(shared.key, number)),
            shared_build: Some((Arc::clone(shared), number)),
        }
    }
}

/// An input to run programs on: one of the set's cases, or a new input.
#[derive(Clone)]
pub(super) struct TestInput<'a> {
    /// The case itself or, for a new input, the case whose settings apply to it.
    pub(super) case: &'a Case,
    /// The content of a new input. It is `None` for a case.
    pub(super) generated: Option<Arc<[u8]>>,
    /// Identifies the input together with every setting that can affect a verdict on it.
    pub(super) key: Key,
    /// The reference solution's output, once it has been run. It is the answer to a new input.
    reference_output: OnceLock<Arc<Content>>,
}

impl TestInput<'_> {
    /// The content of a new input. It is empty for a case.
    pub(super) fn bytes(&self) -> &[u8] {
        self.generated.as_deref().unwrap_or_default()
    }
}

/// How the reference solution does on an input.
#[derive(Serialize, Deserialize)]
pub(super) struct ReferenceRun {
    pub(super) verdict: Verdict,
    pub(super) cpu: Duration,
    output_hash: u64,
}

/// How a shared build does on an input with no mutant selected.
#[derive(Serialize, Deserialize)]
struct Trace {
    reached: ReachedMutants,
    cpu: Duration,
}

/// A run whose output has not been given to the checker.
struct UncheckedRun {
    /// The result, if it does not depend on the checker. That is so after a crash, a timeout or an interaction.
    result: Option<CaseResult>,
    output: Content,
    cpu: Duration,
}

/// Preparing inputs.
impl<'a> Runner<'a> {
    pub(super) fn cancel(&self) -> &'a Cancel {
        self.context.cancel()
    }

    /// Prepares one of the set's cases. It is an error if the case cannot be judged.
    pub(super) fn case_input<'c>(&self, case: &'c Case) -> Result<TestInput<'c>> {
        let opened = OpenCase::open(case, false).and_then(|mut open| open.prepare_answer(true));
        opened.map_err(|error| self.audience.error(&case.spec, &case.id, error))?;
        let content = self.context.hashes.of(&case.input);
        let content = content.ok_or_else(|| Error::content(&case.input, None, "cannot read this file"))?;
        // The path is part of the key because a checker is given it, and may act on it.
        let path = case.input_location().as_os_str();
        let key = self.input_key(&case.spec, content, case.answer.as_deref(), Some(path))?;
        Ok(TestInput { case, generated: None, key, reference_output: OnceLock::new() })
    }

    /// Prepares a new input with the settings of `case`. It returns `None` if the input is invalid.
    pub(super) fn valid_input<'c>(&self, case: &'c Case, bytes: Vec<u8>) -> Result<Option<TestInput<'c>>> {
        match self.unvalidated_input(case, bytes)? {
            Some(input) if self.is_valid(&input)? => Ok(Some(input)),
            _ => Ok(None),
        }
    }

    /// Prepares a new input without running the validators.
    ///
    /// A built-in problem's input is still parsed and normalized, and gives `None` if it breaks the constraints.
    pub(super) fn unvalidated_input<'c>(
        &self,
        case: &'c Case,
        mut bytes: Vec<u8>,
    ) -> Result<Option<TestInput<'c>>> {
        if let Some(problem) = case.spec.checking.problem {
            match problem.read(&bytes) {
                Ok(instance) if instance.constraint_violations().is_empty() => {
                    bytes = instance.canonical_text().into()
                }
                _ => return Ok(None),
            }
        }
        let content = Key::of_bytes(Source::Bytes(&bytes)).cannot("read", "the input")?;
        let key = self.input_key(&case.spec, content, None, None)?;
        Ok(Some(TestInput { case, generated: Some(bytes.into()), key, reference_output: OnceLock::new() }))
    }

    fn input_key(
        &self,
        spec: &CaseSpec,
        content: Key,
        answer: Option<&Path>,
        path: Option<&OsStr>,
    ) -> Result<Key> {
        let case = identity::case_key(self.context, Purpose::Strength, spec, content, answer)?;
        Ok(Key::of("strength input", 1, &(case, path, self.time_limit(spec))))
    }

    /// Whether the validators accept a new input.
    pub(super) fn is_valid(&self, input: &TestInput) -> Result<bool> {
        let validate =
            || Ok(self.rejection(input.case, input.bytes())?.map(|rejection| rejection.is_none()).ok());
        Ok(self.verdicts.get_or_compute(&("valid", input.key), validate, Option::is_some)? == Some(true))
    }

    /// Finds out at once which of `inputs` the validators accept, where that is quicker than one at a time.
    ///
    /// [`Runner::seems_valid`] has the answers. The inputs must all have the same settings.
    pub(super) fn screen(&self, inputs: &[&TestInput]) -> Result<()> {
        let is_new = |input: &&&TestInput| {
            self.verdicts.get::<bool>(&("seems valid", input.key)).is_none()
                && self.verdicts.get::<Option<bool>>(&("valid", input.key)).is_none()
        };
        let inputs: Vec<&&TestInput> = inputs.iter().filter(is_new).collect();
        let Some(first) = inputs.first() else { return Ok(()) };
        let mut open = OpenCase::new(&first.case.spec, Content::Small(Vec::new()), Path::new("the input"));
        let contents: Vec<&[u8]> = inputs.iter().map(|input| input.bytes()).collect();
        let screened =
            self.recording_reads(&mut open, |open| judge::screen_inputs(self.context, open, &contents))?;
        // A validator that cannot work in this way rejects everything.
        if let Some(screened) = screened.filter(|screened| screened.contains(&true)) {
            for (input, is_valid) in inputs.iter().zip(screened) {
                self.verdicts.insert(&("seems valid", input.key), &is_valid);
            }
        }
        Ok(())
    }

    /// Like [`Runner::is_valid`], but an answer from [`Runner::screen`] will do.
    pub(super) fn seems_valid(&self, input: &TestInput) -> Result<bool> {
        self.verdicts.get(&("seems valid", input.key)).map_or_else(|| self.is_valid(input), Ok)
    }

    /// Returns why `bytes` is not a valid input. A validator that hangs or runs out of memory counts as rejecting it.
    pub(super) fn validator_error(&self, case: &Case, bytes: &[u8]) -> Result<Option<String>> {
        Ok(self.rejection(case, bytes)?.unwrap_or_else(Some))
    }

    /// Returns a validator's message if one rejects `bytes`. The inner error says why they could not decide.
    fn rejection(&self, case: &Case, bytes: &[u8]) -> Result<Result<Option<String>, String>> {
        let mut open = OpenCase::new(&case.spec, Content::Small(bytes.into()), Path::new("the input"));
        let validate = |open: &OpenCase| judge::validate_input(self.context, open);
        match open.parse_input(false).and_then(|()| self.recording_reads(&mut open, validate)) {
            Ok(rejection) => Ok(Ok(rejection.map(|rejection| rejection.message))),
            Err(error) if error.is_interrupted() => Err(error),
            Err(error) => Ok(Err(error.to_string())),
        }
    }

    /// Returns the answer that a new input should be saved with.
    pub(super) fn answer(&self, input: &TestInput) -> Result<Option<Content>> {
        let mut open = self.open(input)?;
        self.supply_answer(input, &mut open)?;
        Ok(open.answer)
    }

    /// The CPU time limit of a case with these settings.
    pub(super) fn time_limit(&self, spec: &CaseSpec) -> Duration {
        spec.limits.time.or(self.derived_limit).unwrap_or(spec.solution_limits().cpu)
    }

    /// Whether the time limit of a case with these settings is derived from the accepted solutions' times.
    pub(super) fn has_derived_limit(&self, spec: &CaseSpec) -> bool {
        spec.limits.time.is_none() && self.derived_limit.is_some()
    }

    /// Opens an input for judging. A new input's answer is an empty placeholder until [`Runner::supply_answer`].
    fn open<'c>(&self, input: &TestInput<'c>) -> Result<OpenCase<'c>> {
        let mut open = match &input.generated {
            None => OpenCase::open(input.case, false)?,
            Some(bytes) => {
                let content = Content::Small(bytes.to_vec());
                let mut open = OpenCase::new(&input.case.spec, content, Path::new("the input"));
                open.parse_input(false)?;
                open.answer = open.instance.is_none().then_some(Content::Small(Vec::new()));
                open
            }
        };
        open.prepare_answer(true)?;
        Ok(open)
    }

    /// Makes the reference solution's output the answer to a new input.
    ///
    /// A built-in problem keeps the answer from its solver, so there the reference solution is judged too.
    fn supply_answer<'c>(&self, input: &TestInput, open: &mut OpenCase<'c>) -> Result<()>
    where
        'a: 'c,
    {
        if input.generated.is_none() || open.instance.is_some() {
            return Ok(());
        }
        let answer = match input.reference_output.get() {
            Some(answer) => answer,
            None => {
                let run =
                    |open: &OpenCase| judge::reference_output(self.context, open, &self.reference.program);
                let output = self.recording_reads(open, run)?;
                input.reference_output.get_or_init(|| output.into())
            }
        };
        open.answer = Some(answer.try_clone().cannot("read", "the answer")?);
        Ok(())
    }
}

/// Running the reference solution.
impl Runner<'_> {
    /// Returns how the reference solution does on `input`, from the cache if possible.
    pub(super) fn reference_run(&self, input: &TestInput) -> Result<ReferenceRun> {
        let is_lasting =
            |run: &ReferenceRun| !matches!(run.verdict, Verdict::TimeLimit | Verdict::JudgeError);
        self.verdicts.get_or_compute(
            &("reference", input.key),
            || Ok(self.run_reference(input)?.0),
            is_lasting,
        )
    }

    /// Returns the reference solution's CPU time on one of the set's cases, or its result if it fails.
    ///
    /// A failure ends the measurement and may be bad luck, so it is not cached.
    pub(super) fn reference_time(&self, case: &TestInput) -> Result<Result<Duration, Box<CaseResult>>> {
        let query = ("reference", case.key);
        if let Some(ReferenceRun { cpu, .. }) = self.verdicts.get(&query) {
            return Ok(Ok(cpu));
        }
        let (run, result) = self.run_reference(case)?;
        if result.verdict != Verdict::Accepted {
            return Ok(Err(result.into()));
        }
        self.verdicts.insert(&query, &run);
        Ok(Ok(run.cpu))
    }

    /// Whether the reference solution ends within `time` on an input that may be invalid.
    pub(super) fn reference_ends_within(&self, input: &TestInput, time: Duration) -> Result<bool> {
        let ends = || {
            let run = self.run(&mut self.open(input)?, &self.reference.program, TimePolicy::limited(time))?;
            Ok(run.result.is_none_or(|result| result.verdict != Verdict::TimeLimit))
        };
        self.verdicts.get_or_compute(&("ends", input.key), ends, |ends| *ends)
    }

    /// Runs and judges the reference solution, without the cache.
    pub(super) fn run_reference(&self, input: &TestInput) -> Result<(ReferenceRun, CaseResult)> {
        let spec = &input.case.spec;
        let sets_the_limit = input.generated.is_none() && self.has_derived_limit(spec);
        let time =
            if sets_the_limit { TimePolicy::GENEROUS } else { TimePolicy::limited(self.time_limit(spec)) };
        let mut open = self.open(input)?;
        let UncheckedRun { result, output, cpu } = self.run(&mut open, &self.reference.program, time)?;
        let output_hash = output.fingerprint().cannot("read", "the output")?;
        let _ = input.reference_output.set(output.try_clone().cannot("read", "the output")?.into());
        let result = match result {
            Some(result) => result,
            None => self.check(input, &mut open, &output)?,
        };
        Ok((ReferenceRun { verdict: result.verdict, cpu, output_hash }, result))
    }
}

/// Running mutants and other solutions, on inputs that the reference solution passes.
impl Runner<'_> {
    /// Returns a mutant's verdict. It is `TLE` as soon as the mutant seems to hang, even if that is within the limit.
    pub(super) fn mutant_verdict(&self, mutant: &Executable, input: &TestInput) -> Result<Verdict> {
        let limit = self.time_limit(&input.case.spec);
        let Some((shared, number)) = &mutant.shared_build else {
            return self.verdict(mutant, input, limit.min(hang_timeout(self.reference_run(input)?.cpu)));
        };
        let trace = self.trace(shared, input)?;
        if !trace.reached.contains(*number) {
            return Ok(Verdict::Accepted);
        }
        // A shared build is slower than the mutant alone would be, so the limit goes by the shared build's own time.
        let verdict = self.verdict(mutant, input, limit.max(trace.cpu * 3).min(hang_timeout(trace.cpu)))?;
        let is_reliable = verdict == Verdict::Accepted || self.shared_build_passes(shared, input)?;
        Ok(if is_reliable { verdict } else { Verdict::Accepted })
    }

    /// Whether a mutant fails on `input`. A checker that crashes on its output proves nothing, and does not count.
    pub(super) fn mutant_fails(&self, mutant: &Executable, input: &TestInput) -> Result<bool> {
        Ok(Verdict::RUN_FAILURES.contains(&self.mutant_verdict(mutant, input)?))
    }

    /// Whether a shared build passes with no mutant selected. If it does not, the switches themselves have broken it.
    pub(super) fn shared_build_passes(&self, shared: &Executable, input: &TestInput) -> Result<bool> {
        let time = self.time_limit(&input.case.spec) * HANG_FACTOR;
        Ok(self.verdict(shared, input, time)? == Verdict::Accepted)
    }

    /// Whether running on `input` may reach a mutant's mistake. That is only known for a mutant in a shared build.
    pub(super) fn may_reach(&self, mutant: &Executable, input: &TestInput) -> Result<bool> {
        match &mutant.shared_build {
            Some((shared, number)) => Ok(self.trace(shared, input)?.reached.contains(*number)),
            None => Ok(true),
        }
    }

    /// Returns a program's verdict within `time`, from the cache if possible. A judge error is never cached.
    ///
    /// `time` is not part of the query, because it depends on measured times. So all callers must choose it by the
    /// same rule for a given program.
    pub(super) fn verdict(
        &self,
        executable: &Executable,
        input: &TestInput,
        time: Duration,
    ) -> Result<Verdict> {
        let query = ("verdict", executable.key, input.key);
        if let Some(verdict) = self.verdicts.get(&query) {
            return Ok(verdict);
        }
        let result = self.fresh_result(executable, input, time)?;
        let is_lasting = match result.verdict {
            Verdict::JudgeError => return Ok(result.verdict),
            // A busy machine explains a wait, or a time somewhat over the limit, but not one that looks like a hang.
            Verdict::TimeLimit => {
                let hang = hang_timeout(self.reference_run(input)?.cpu);
                result.cpu_time().is_some_and(|cpu| cpu >= hang / 2)
            }
            _ => true,
        };
        self.verdicts.remember(&query, &result.verdict, is_lasting);
        Ok(result.verdict)
    }

    /// Runs and judges a program, without the cache.
    pub(super) fn fresh_result(
        &self,
        executable: &Executable,
        input: &TestInput,
        time: Duration,
    ) -> Result<CaseResult> {
        let mut open = self.open(input)?;
        // An interactor needs the answer during the run.
        if !open.spec.is_batch() {
            self.supply_answer(input, &mut open)?;
        }
        let UncheckedRun { result, output, .. } =
            self.run(&mut open, &executable.program, TimePolicy::limited(time))?;
        if let Some(result) = result {
            return Ok(result);
        }
        if output.fingerprint().cannot("read", "the output")? == self.reference_run(input)?.output_hash {
            return Ok(CaseResult::new(Verdict::Accepted, ""));
        }
        self.check(input, &mut open, &output)
    }

    /// Runs a shared build in tracing mode, to learn which mutants' mistakes `input` reaches.
    fn trace(&self, shared: &Executable, input: &TestInput) -> Result<Trace> {
        let trace = || {
            let expected_cpu = self.reference_run(input)?.cpu * SHARED_BUILD_SLOWDOWN;
            if !input.case.spec.is_batch() {
                return Ok(Trace { reached: ReachedMutants::UNKNOWN, cpu: expected_cpu });
            }
            // The trace file is collected by declaring it to be the case's output file.
            let mut spec = CaseSpec::clone(&input.case.spec);
            spec.io.output_file = Some(shared_source::TRACE_FILE.into());
            let mut open = self.open(input)?;
            open.spec = &spec;
            let selection = (shared_source::SELECTOR_VARIABLE, shared_source::SELECT_TRACING.into());
            let program = shared.program.with_variables(&[selection]);
            let run = self.run(&mut open, &program, TimePolicy::limited(hang_timeout(expected_cpu)))?;
            let reached = match run.result {
                None => ReachedMutants::parse(run.output.small_bytes(open.input_path)?),
                Some(_) => ReachedMutants::UNKNOWN,
            };
            Ok(Trace { reached, cpu: run.cpu })
        };
        // A trace that timed out only makes every mutant run.
        self.verdicts.get_or_compute(&("trace", shared.key, input.key), trace, |_| true)
    }
}

/// The calls into `judge`.
impl<'a> Runner<'a> {
    /// Does `work` on a case while recording which files its programs read, as every cached answer requires.
    ///
    /// An error is withheld if the case is hidden.
    pub(super) fn recording_reads<'c, T>(
        &self,
        open: &mut OpenCase<'c>,
        work: impl Fn(&OpenCase) -> Result<T>,
    ) -> Result<T>
    where
        'a: 'c,
    {
        let verdicts: &'a VerdictCache = self.verdicts;
        let result = verdicts.reads.record(|options| {
            open.lease_options = options;
            work(open)
        });
        result.map_err(|error| self.audience.error(open.spec, &files::name_text(open.input_path), error))
    }

    /// Runs a program, and leaves its output unchecked.
    fn run<'c>(&self, open: &mut OpenCase<'c>, program: &Program, time: TimePolicy) -> Result<UncheckedRun>
    where
        'a: 'c,
    {
        let run = self.recording_reads(open, |open| {
            let run = judge::execute_program(self.context, open, program, time)?;
            let cpu = run.facts.process.termination.cpu;
            let output = run.output.content()?.try_clone().cannot("read", "the output")?;
            let mut needs_check = false;
            let judgement = judge::evaluate(self.context, open, &RunResult::Program(run.into()), |_| {
                needs_check = true;
                Ok(CaseResult::new(Verdict::Accepted, ""))
            })?;
            let is_decided = !needs_check || judgement.result.verdict != Verdict::Accepted;
            Ok(UncheckedRun { result: is_decided.then_some(judgement.result), output, cpu })
        });
        match run {
            Err(error) if !open.spec.is_batch() => {
                let result = Some(as_judge_error(error)?);
                Ok(UncheckedRun { result, output: Content::Small(Vec::new()), cpu: Duration::ZERO })
            }
            run => run,
        }
    }

    fn check<'c>(&self, input: &TestInput, open: &mut OpenCase<'c>, output: &Content) -> Result<CaseResult>
    where
        'a: 'c,
    {
        self.supply_answer(input, open)?;
        self.recording_reads(open, |open| Ok(judge::check(self.context, open, output)?.result))
            .or_else(as_judge_error)
    }
}

/// The CPU time after which a mutant is taken to hang, on an input that normally takes `usual`.
fn hang_timeout(usual: Duration) -> Duration {
    HANG_BASE + usual * HANG_FACTOR
}

/// Turns a checker's or interactor's failure into a result. A mutant's output can cause one, and the measurement
/// must go on.
fn as_judge_error(error: Error) -> Result<CaseResult> {
    if error.is_interrupted() { Err(error) } else { Ok(CaseResult::new(Verdict::JudgeError, error)) }
}
