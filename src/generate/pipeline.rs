//! Generates declared cases. For each one it runs the generator, validates the input, makes the answer, and compares
//! the results with any files that the case has on disk.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;

use super::cache::{StepCache, step_key, write_private};
use super::generator::{GeneratorOutput, run_generator};
use super::task::{ExistingFiles, Task};
use crate::build::BuildError;
use crate::checkers::{Comparison, Outcome, visible};
use crate::context::{Context, JuryRole, distinct_recipes};
use crate::error::{Error, IoContext, Result};
use crate::event::{Event, Sink};
use crate::exec::{self, LeaseOptions, Program};
use crate::files::{self, Content, FileData};
use crate::identity::{self, Purpose};
use crate::judge::{self, OpenCase, TimePolicy};
use crate::model::{
    ANSWER, AnswerSource, Case, CaseError, CaseResult, FindingCode, GeneratorCall, INPUT, JuryProgram,
    PartSource, Recipe, Verdict,
};
use crate::parallel::{self, Pace, lock};
use crate::problems::Problem;
use crate::store::Key;

/// The file that holds the standard output, in the cache entry of a generator call.
const STDOUT_FILE: &str = "input";
/// The folder that holds the files which the generator wrote, in the same entry.
const WRITTEN_FOLDER: &str = "written";
/// A compiler's message is repeated for every case that needs the program, so it is cut to this many bytes.
const MAX_BUILD_LOG_BYTES: usize = 800;
const DATA_FILE_HINT: &str = "a generator is isolated, and has only its own files; to give it a data file, put both \
    in a folder and call that folder, or list the file under `allow-read` in casejudge.toml";

/// The files of one case, by the name of their part, such as [`INPUT`].
pub(crate) type PartFiles = BTreeMap<&'static str, PathBuf>;

/// A declared case whose files exist. Those in the cache last at least as long as the [`Context`] does.
#[derive(Default)]
pub(crate) struct GeneratedCase {
    pub(crate) parts: PartFiles,
    /// Why the answer could not be made, if there is one on disk that was [ignored](ExistingFiles::Ignore).
    ///
    /// That does not fail the whole case, so that its input can still be compared with the one on disk.
    pub(crate) answer_failure: Option<String>,
}

/// What [`generate_cases`] returns.
#[derive(Default)]
pub(crate) struct GeneratedCases {
    /// One result for each case, in the order in which they were given.
    pub(crate) results: Vec<Result<GeneratedCase, CaseError>>,
    /// A note for each input validator that was not run because its language is not installed.
    pub(crate) notes: BTreeSet<String>,
}

/// Generates the `judged` cases and then the `others`, in parallel. All of them must be declared.
///
/// Only the judged ones need a valid input. A case that fails does not stop the rest.
pub(crate) fn generate_cases(
    context: &Context,
    judged: &[&Case],
    others: &[&Case],
    existing: ExistingFiles,
    sink: Sink,
) -> Result<GeneratedCases> {
    let mut tasks: Vec<Task> = judged.iter().filter_map(|case| Task::new(case, true, existing)).collect();
    tasks.extend(others.iter().filter_map(|case| Task::new(case, false, existing)));
    if tasks.is_empty() {
        return Ok(GeneratedCases::default());
    }
    sink(Event::GeneratingStarted(tasks.len()));
    let pipeline = Pipeline { context, cache: StepCache(context.cache()?), calls: Mutex::default() };
    build_programs(context, &tasks);

    let mut results = Vec::with_capacity(tasks.len());
    let generate = |index: usize| pipeline.generate(tasks[index]);
    parallel::in_order(tasks.len(), Pace::Slow, context.cancel(), generate, |_, result| {
        sink(Event::Generated { has_failed: result.is_err() });
        results.push(result);
        ControlFlow::Continue(())
    });
    context.cancel().check()?;
    Ok(GeneratedCases { results, notes: notes_on_skipped_validators(context, &tasks) })
}

/// Builds the programs that the tasks need, in parallel. A failure is reported by each case that needs the program.
fn build_programs(context: &Context, tasks: &[Task]) {
    let (mut generators, mut references) = (Vec::new(), Vec::new());
    let mut trusted: Vec<&JuryProgram> = Vec::new();
    for task in tasks {
        let spec = &*task.case.spec;
        if let Some(call) = &task.declaration.generator
            && task.needs_generator()
        {
            generators.push(generator_recipe(task.case, call));
        }
        if task.needs_validators() {
            trusted.extend(&spec.validation.validators);
        }
        if task.verifies_answer_on_disk() {
            trusted.extend(spec.jury_programs());
        }
        if let Some(reference) = &spec.validation.reference
            && task.may_need_reference()
        {
            references.push(reference);
            trusted.extend(&spec.checking.interactor);
        }
    }
    let (generators, references) = (distinct_recipes(&generators), distinct_recipes(references));
    context.builder.announce_builds(generators.iter().chain(&references).copied());
    let trusted = distinct_recipes(trusted.into_iter().map(|program| &program.recipe));
    let by_role =
        [(JuryRole::Generator, generators), (JuryRole::Reference, references), (JuryRole::Trusted, trusted)];
    by_role.into_par_iter().for_each(|(role, recipes)| {
        recipes.into_par_iter().for_each(|recipe| drop(context.build(recipe, role)));
    });
}

/// A generator is built with the language settings of the case that calls it.
pub(crate) fn generator_recipe(case: &Case, call: &GeneratorCall) -> Recipe {
    Recipe { tool_settings: Arc::clone(&case.spec.tool_settings), ..Recipe::clone(&call.recipe) }
}

/// Says why a program cannot be built here, if that is because its language is not installed.
fn missing_language(context: &Context, recipe: &Recipe, role: JuryRole) -> Option<String> {
    match &*context.build(recipe, role).err()? {
        BuildError::Unsupported(cause) => Some(cause.clone()),
        _ => None,
    }
}

fn notes_on_skipped_validators(context: &Context, tasks: &[Task]) -> BTreeSet<String> {
    let validated = tasks.iter().filter(|task| task.needs_validators());
    let validators = validated.flat_map(|task| &task.case.spec.validation.validators);
    let note = |recipe: &Recipe| {
        let cause = missing_language(context, recipe, JuryRole::Trusted)?;
        Some(format!("{}: not run on the generated inputs: {cause}", recipe.path.display()))
    };
    distinct_recipes(validators.map(|validator| &validator.recipe)).into_iter().filter_map(note).collect()
}

/// The state that all workers share while they generate cases.
struct Pipeline<'a> {
    context: &'a Context,
    cache: StepCache<'a>,
    /// The generator calls that have been started, by key. Several cases may share a call, and it runs only once.
    calls: Mutex<HashMap<Key, Arc<OnceLock<CallResult>>>>,
}

/// The cache folder that holds the output of a generator call, or the reason why the call failed.
type CallResult = Result<PathBuf, String>;

impl Pipeline<'_> {
    /// Takes one case through all of the steps.
    fn generate(&self, task: Task) -> Result<GeneratedCase, CaseError> {
        let _span = tracing::debug_span!("generate", case = ?task.case.id).entered();
        let failed = |error: Error| task.failure(error);
        let mut case =
            GeneratedCase { parts: self.declared_parts(task).map_err(failed)?, answer_failure: None };
        if task.trusts_input_on_disk() {
            use_input_on_disk(task, &mut case.parts).map_err(failed)?;
        }
        verify_exact_part(task, INPUT, &mut case.parts)?;

        if let Some(input) = case.parts.get(INPUT).cloned() {
            if task.needs_validators()
                && let Some(rejection) = self.validate_input(task, &input).map_err(failed)?
            {
                return Err(CaseError::GenerationFailed(
                    FindingCode::InvalidInput,
                    task.failure_message(rejection),
                ));
            }
            self.add_answer(task, &input, &mut case)?;
        } else if task.is_judged {
            return Err(task.failure("its declaration gives no input"));
        }

        for (part, source) in &task.declaration.provided_parts {
            if let PartSource::SameAs(other) = source {
                let missing = || {
                    task.failure(format!(
                        "its `{part}` is to be a copy of its `{other}`, which it does not have"
                    ))
                };
                let file = case.parts.get(other).cloned().ok_or_else(missing)?;
                case.parts.insert(part, file);
            }
        }
        if task.declaration.provided_parts.contains_key(ANSWER) {
            verify_exact_part(task, ANSWER, &mut case.parts)?;
        }
        Ok(case)
    }

    /// Returns the parts that the generator makes, and those that are declared as a text or a copy, which win.
    fn declared_parts(&self, task: Task) -> Result<PartFiles> {
        let mut parts = match &task.declaration.generator {
            Some(call) if task.needs_generator() => self.generator_parts(task, call)?,
            _ => PartFiles::new(),
        };
        for (part, source) in &task.declaration.provided_parts {
            let file = match source {
                PartSource::Copy(path) => {
                    path.metadata().cannot("read", path)?;
                    path.clone()
                }
                PartSource::Text(text) => self.cache.text_file(text)?,
                PartSource::SameAs(_) => continue,
            };
            parts.insert(part, file);
        }
        Ok(parts)
    }

    /// Returns the parts that a generator call makes. Its standard output is the input, unless it writes one.
    fn generator_parts(&self, task: Task, call: &GeneratorCall) -> Result<PartFiles> {
        let program = self.program(&generator_recipe(task.case, call), JuryRole::Generator)?;
        let folder = self.call_generator(&program, call)?;
        let bad_output = |what: String| {
            Err(Error::setup(format!("`{}` {what}", command_line(call, call.arguments_for(0)))))
        };

        let mut parts = PartFiles::new();
        for (name, part) in &call.writes {
            let file = folder.join(WRITTEN_FOLDER).join(name);
            if !file.is_file() {
                continue;
            }
            if let Some(cause) = call.check_part.and_then(|check| check(part, &file)) {
                return bad_output(format!("wrote {name}, which {cause}"));
            }
            parts.entry(part).or_insert(file);
        }
        if !parts.contains_key(INPUT) {
            let stdout = folder.join(STDOUT_FILE);
            // A generator that can only print may mean its input to be empty.
            if let Some((name, _)) = call.writes.first()
                && fs::metadata(&stdout).cannot("read", &stdout)?.len() == 0
            {
                return bad_output(format!("printed nothing and wrote no {name}"));
            }
            parts.insert(INPUT, stdout);
        }
        Ok(parts)
    }

    /// Returns the cache folder with the output of a call, running the generator if that is not stored yet.
    fn call_generator(&self, program: &Program, call: &GeneratorCall) -> Result<PathBuf> {
        let mut given_files = Vec::new();
        for (name, original) in &call.files {
            given_files.push((name.as_os_str(), self.file_key(original)?));
        }
        let inputs =
            (self.program_key(program), &call.arguments, call.seed, call.tries, call.time, given_files);
        let key = step_key("generated", &inputs);

        let run = |options: LeaseOptions| {
            run_generator(self.context, program, call, options)?.map_err(|failure| {
                let mut cause =
                    format!("`{}` {}", command_line(call, failure.arguments), failure.description);
                if ["denied", "No such file"].iter().any(|words| failure.description.contains(words)) {
                    cause = format!("{cause}\n{}{DATA_FILE_HINT}", CaseResult::HINT_LABEL);
                }
                Error::setup(cause)
            })
        };
        let find_or_run =
            || self.cache.folder(key, &[], run, store_output).map_err(|error| error.to_string());
        let slot = Arc::clone(lock(&self.calls).entry(key).or_default());
        slot.get_or_init(find_or_run).clone().map_err(Error::setup)
    }

    /// Runs the input validators, and returns the message of the first that rejects the input.
    ///
    /// A validator whose language is not installed is skipped. One that does not compile is an error.
    fn validate_input(&self, task: Task, input: &Path) -> Result<Option<String>> {
        let mut has_validator = false;
        for validator in &task.case.spec.validation.validators {
            if missing_language(self.context, &validator.recipe, JuryRole::Trusted).is_none() {
                self.context.jury_program(validator)?;
                has_validator = true;
            }
        }
        if !has_validator {
            return Ok(None);
        }
        let key = step_key("valid input", &self.case_key(Purpose::Validation, task, input, None)?);
        self.cache.check(key, &[input], |options| {
            let rejection = judge::validate_input(self.context, &open_case(task, input, options)?)?;
            Ok(rejection.map(|rejection| rejection.message))
        })
    }

    /// Gives a case its answer: the one on disk if that counts, or else a new one unless it has one already.
    fn add_answer(&self, task: Task, input: &Path, case: &mut GeneratedCase) -> Result<(), CaseError> {
        let answer_on_disk = &task.declaration.answer_location;
        if task.uses_answer_on_disk() {
            if task.verifies_files() {
                self.verify_answer_on_disk(task, input, case.parts.get(ANSWER))?;
            }
            case.parts.insert(ANSWER, answer_on_disk.clone());
        } else if !case.parts.contains_key(ANSWER) {
            match self.make_answer(task, input) {
                Ok(answer) => case.parts.extend(answer.map(|answer| (ANSWER, answer))),
                Err(error) if task.existing == ExistingFiles::Ignore && answer_on_disk.exists() => {
                    case.answer_failure = Some(task.failure_message(error));
                }
                Err(error) => return Err(task.failure(error)),
            }
        }
        Ok(())
    }

    /// Makes the answer to `input`, or returns `None` if the case needs no answer.
    fn make_answer(&self, task: Task, input: &Path) -> Result<Option<PathBuf>> {
        let spec = &task.case.spec;
        match (task.declaration.answer, &spec.validation.reference, spec.checking.problem) {
            (AnswerSource::None, ..) => Ok(None),
            (AnswerSource::Empty, ..) => self.cache.text_file("").map(Some),
            (_, Some(reference), _) => self.reference_answer(task, input, reference).map(Some),
            (_, None, Some(problem)) => self.solver_answer(task, input, problem),
            (_, None, None) if spec.checking.interactor.is_some() => Ok(None),
            (_, None, None) => {
                Err(Error::setup("no answer is declared, and no reference solution to make one"))
            }
        }
    }

    fn reference_answer(&self, task: Task, input: &Path, reference: &Recipe) -> Result<PathBuf> {
        let program = self.program(reference, JuryRole::Reference)?;
        let limits = TimePolicy::GENEROUS.limits(&task.case.spec).judged;
        let case_key = self.case_key(Purpose::Run, task, input, None)?;
        let key = step_key("answer", &(self.program_key(&program), limits, case_key));
        self.cache.file(key, &[input], |options| {
            let output = judge::reference_output(self.context, &open_case(task, input, options)?, &program);
            output.map_err(|error| Error::content(&reference.path, None, error))
        })
    }

    fn solver_answer(&self, task: Task, input: &Path, problem: &dyn Problem) -> Result<Option<PathBuf>> {
        let instance = open_case(task, input, LeaseOptions::default())?.instance;
        let Some(instance) = instance.filter(|_| problem.has_answers()) else { return Ok(None) };
        let key = step_key("solved", &self.case_key(Purpose::Run, task, input, None)?);
        self.cache.file(key, &[], |_| Ok(Content::Small(instance.solve()))).map(Some)
    }

    /// Verifies the answer on disk. It may differ from a new answer, as long as the checker accepts the new one.
    ///
    /// `generated` is the answer that the generator wrote, if it wrote one.
    fn verify_answer_on_disk(
        &self,
        task: Task,
        input: &Path,
        generated: Option<&PathBuf>,
    ) -> Result<(), CaseError> {
        let failed = |error: Error| task.failure(error);
        let new_answer = match generated {
            None if task.needs_answer_to_compare() && !self.may_skip_reference(task) => {
                self.make_answer(task, input).map_err(failed)?
            }
            generated => generated.cloned(),
        };
        let Some(new_answer) = new_answer else { return Ok(()) };
        let answer_on_disk = &task.declaration.answer_location;
        if first_difference(&new_answer, answer_on_disk).map_err(failed)?.is_none() {
            return Ok(());
        }
        if !task.case.spec.is_batch() {
            return Err(task.out_of_date(answer_on_disk, ""));
        }
        let Some(verdict) = self.check_new_answer(task, input, &new_answer).map_err(failed)? else {
            return Ok(());
        };
        Err(task.out_of_date(answer_on_disk, &format!(", and against it the declared answer gets {verdict}")))
    }

    /// Whether the answer on disk is used unverified because the reference solution's language is not installed.
    ///
    /// Like any submission in such a language, the reference should not stop the others from being judged. But if the
    /// input is not on disk, nothing else shows that the answer still belongs to it.
    fn may_skip_reference(&self, task: Task) -> bool {
        let cannot_run = |recipe| missing_language(self.context, recipe, JuryRole::Reference).is_some();
        task.has_input_on_disk && task.case.spec.validation.reference.as_ref().is_some_and(cannot_run)
    }

    /// Checks `new_answer` as an output against the answer on disk. Returns the verdict and its message if it fails.
    fn check_new_answer(&self, task: Task, input: &Path, new_answer: &Path) -> Result<Option<String>> {
        let answer = task.declaration.answer_location.as_path();
        let case_key = self.case_key(Purpose::Check, task, input, Some(answer))?;
        let key = step_key("fitting answer", &(case_key, answer.as_os_str(), self.file_key(new_answer)?));
        self.cache.check(key, &[input, answer], |options| {
            let mut open = open_case(task, input, options)?;
            (open.answer, open.answer_path) = (Some(Content::open(answer)?), Some(answer));
            open.prepare_answer(false)?;
            let result = judge::check(self.context, &open, &Content::open(new_answer)?)?.result;
            let describe = || format!("{} ({})", result.verdict, result.message().unwrap_or_default());
            Ok((result.verdict != Verdict::Accepted).then(describe))
        })
    }

    /// Returns a generator or reference solution, or an error with the start of the compiler's message.
    fn program(&self, recipe: &Recipe, role: JuryRole) -> Result<Arc<Program>> {
        self.context.build(recipe, role).map_err(|error| match &*error {
            BuildError::Failed(error) => Error::setup(error),
            error => {
                let log = visible::escape_block(error.to_string().as_bytes(), MAX_BUILD_LOG_BYTES);
                Error::content(&recipe.path, None, log)
            }
        })
    }

    fn program_key(&self, program: &Program) -> Key {
        identity::program_key_without_limits(program, self.cache.0)
    }

    fn case_key(&self, purpose: Purpose, task: Task, input: &Path, answer: Option<&Path>) -> Result<Key> {
        identity::case_key(self.context, purpose, &task.case.spec, self.file_key(input)?, answer)
    }

    fn file_key(&self, path: &Path) -> Result<Key> {
        match self.context.hashes.of(path) {
            Some(key) => Ok(key),
            // Opening the file again gives the cause.
            None => Content::open(path).and(Err(Error::content(path, None, "cannot read this file"))),
        }
    }
}

/// Opens the case with `input` as its input, for programs that are started with `options`.
fn open_case<'a>(task: Task<'a>, input: &'a Path, options: LeaseOptions<'a>) -> Result<OpenCase<'a>> {
    let mut open = OpenCase::new(&task.case.spec, Content::open(input)?, input).on_disk();
    open.lease_options = options;
    open.parse_input(false)?;
    Ok(open)
}

/// Copies a generator's standard output, and the files that it wrote, into the folder of a cache entry.
fn store_output(mut output: GeneratorOutput, entry: &Path) -> Result<()> {
    write_private(entry, STDOUT_FILE, output.stdout.source())?;
    let working_folder = output.lease.working_folder();
    for written in fs::read_dir(working_folder).cannot("list", working_folder)? {
        let name = written.cannot("list", working_folder)?.file_name();
        if let Some(content) = exec::open_working_file(working_folder, &name)? {
            write_private(&entry.join(WRITTEN_FOLDER), name, content.source())?;
        }
    }
    Ok(())
}

/// Formats a generator call as a setter would type it.
fn command_line(call: &GeneratorCall, arguments: Vec<String>) -> String {
    shell_words::join([files::name_of(&call.recipe.path)].into_iter().chain(arguments))
}

/// Replaces the declared input with the one on disk. If an answer was declared too, the inputs must be the same.
fn use_input_on_disk(task: Task, parts: &mut PartFiles) -> Result<()> {
    let on_disk = &task.declaration.input_location;
    if let Some(declared) = parts.insert(INPUT, on_disk.clone())
        && parts.contains_key(ANSWER)
        && !FileData::File(&declared).is_at(on_disk)?
    {
        let cause = "this is not the declared input, so the declared answer may not fit";
        return Err(Error::content(on_disk, None, cause));
    }
    Ok(())
}

/// Verifies the file on disk of a part whose content the declaration fixes. If they are equal, the case uses that file.
///
/// Editors and version control change trailing blanks and line ends. If only those differ, the case keeps the
/// generated file, and that is no error.
fn verify_exact_part(task: Task, part: &'static str, parts: &mut PartFiles) -> Result<(), CaseError> {
    let on_disk = task.declaration.location_of(part);
    let Some(declared) = parts.get(part).filter(|declared| **declared != on_disk) else { return Ok(()) };
    if !task.verifies_files() || !on_disk.exists() {
        return Ok(());
    }
    let failed = |error: Error| task.failure(error);
    if FileData::File(declared).is_at(&on_disk).map_err(failed)? {
        parts.insert(part, on_disk);
    } else if let Some(line) = first_difference(declared, &on_disk).map_err(failed)? {
        return Err(task.out_of_date(&on_disk, &format!(", from line {line} on")));
    }
    Ok(())
}

/// Returns the number of the first line of `on_disk` that differs from `declared` in more than blanks or line ends.
pub(crate) fn first_difference(declared: &Path, on_disk: &Path) -> Result<Option<u64>> {
    let (expected, actual) = (Content::open(declared)?, Content::open(on_disk)?);
    match Comparison::exact().check_sources(actual.source(), expected.source()).cannot("read", on_disk)? {
        Outcome::Accepted => Ok(None),
        Outcome::Rejected(rejection) => Ok(Some(rejection.line)),
    }
}
