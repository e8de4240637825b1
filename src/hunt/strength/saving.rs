//! Saves witnesses as ordinary cases, and makes their entries for the report.
//!
//! An input that was derived from a hidden case may contain some of it. Its entry then has no text and no messages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::plan::{ProblemCases, StrengthRequest};
use super::proof::{DisputedInput, ProvenWitness};
use super::report::{Disagreement, FailedRun, FailedSolution, Hole, MutantSummary, SavedInput};
use super::runner::{Runner, TestInput};
use super::solutions::{AcceptedSolution, SolutionId};
use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, FileData};
use crate::hunt::new_case::{CaseDestination, find_saved};
use crate::model::{CaseResult, Verdict};
use crate::store::{self, Key};

/// How many hex digits of an input's hash are in its file name.
const HASH_DIGITS: usize = 8;

/// A file's name and content.
type NamedFile = (String, Vec<u8>);

/// Saves the failing inputs of one problem.
pub(super) struct WitnessSaver<'a> {
    runner: &'a Runner<'a>,
    problem: &'a ProblemCases<'a>,
    request: &'a StrengthRequest,
    /// The folder to save in. Without one, files are saved in the cache.
    folder: Option<PathBuf>,
    /// Whether the groups have different validators, checkers or arguments, so that an input fits only some of them.
    groups_differ: bool,
}

impl<'a> WitnessSaver<'a> {
    pub(super) fn new(
        runner: &'a Runner<'a>,
        problem: &'a ProblemCases<'a>,
        request: &'a StrengthRequest,
    ) -> Self {
        let mut settings = BTreeSet::new();
        for cases in problem.cases.chunk_by(|left, right| left.shares_spec(right)) {
            let spec = &cases[0].spec;
            let validators = spec.validation.validators.iter();
            let validators: Vec<_> =
                validators.map(|validator| (&validator.arguments, &validator.environment)).collect();
            settings.insert((
                validators,
                spec.checking.checker.as_ref().map(ToString::to_string),
                &spec.io.arguments,
            ));
        }
        let folder = request.out.as_ref().map(|out| out.iter().chain(Path::new(&problem.name)).collect());
        Self { runner, problem, request, folder, groups_differ: settings.len() > 1 }
    }

    /// Saves a witness with its answer, and the source of each of its mutants.
    pub(super) fn save_witness(&self, ProvenWitness { input, mutants }: &ProvenWitness) -> Result<Vec<Hole>> {
        let name = format!("hole-{}", short_hash(input)?);
        let mut case_files = vec![(format!("{name}.in"), input.bytes().to_vec())];
        if let Some(answer) = self.runner.answer(input)? {
            case_files.push((format!("{name}.ans"), answer.head(usize::MAX).cannot("read", "the answer")?));
        }
        let Self { problem, request, .. } = self;
        let choose = |out| CaseDestination::choose(out, problem.package, &problem.cases, input.case);
        let destination = self.folder.as_deref().map(choose).transpose()?;
        let mut witness = self.save(input, &case_files, destination.as_ref().map(|to| &*to.folder))?;
        if let Some(destination) = destination {
            destination.declare(&name)?;
            witness.is_case =
                find_saved(witness.input.as_ref(), &request.paths, &request.overrides).is_some();
        }
        let mut holes = Vec::new();
        for (mutant, result) in mutants {
            let name = files::name_of(&mutant.file.path);
            let folder = self.write_to_cache(&[(name.clone(), mutant.text())])?;
            holes.push(Hole {
                summary: MutantSummary::of(mutant),
                mutant: files::name_text(folder.join(name)),
                failure: self.failed_run(input, result),
                witness: witness.clone(),
            });
        }
        Ok(holes)
    }

    /// Saves an input that accepted solutions disagree on. Its answer is unknown, so it is not named like a case.
    pub(super) fn save_disputed(
        &self,
        DisputedInput { input, results }: &DisputedInput,
        reference: &AcceptedSolution,
        other_solutions: &[AcceptedSolution],
    ) -> Result<Disagreement> {
        let witness = self.save(
            input,
            &[(format!("disputed-{}.txt", short_hash(input)?), input.bytes().into())],
            self.folder.as_deref(),
        )?;
        let mut disagreement = Disagreement { witness, passed: Vec::new(), failed: Vec::new() };
        for (solution, result) in results {
            let file = match solution {
                SolutionId::Reference => reference.name(),
                SolutionId::Other(index) => other_solutions[*index].name(),
            };
            if result.verdict == Verdict::Accepted {
                disagreement.passed.push(file);
            } else {
                disagreement.failed.push(FailedSolution { file, failure: self.failed_run(input, result) });
            }
        }
        Ok(disagreement)
    }

    fn failed_run(&self, input: &TestInput, result: &CaseResult) -> FailedRun {
        let message = result.message().filter(|_| self.may_show(input)).unwrap_or_default();
        let evidence = result.evidence.as_ref().filter(|_| self.may_show(input));
        let stderr = evidence.map(|evidence| evidence.stderr.clone()).unwrap_or_default();
        FailedRun { verdict: result.verdict, message: message.into(), stderr }
    }

    fn may_show(&self, input: &TestInput) -> bool {
        self.runner.audience.sees(&input.case.spec)
    }

    /// Writes `contents`, of which the first is the input's file, to `folder` or else to the cache.
    fn save(&self, input: &TestInput, contents: &[NamedFile], folder: Option<&Path>) -> Result<SavedInput> {
        let folder = match folder {
            Some(folder) => self.write(folder, contents).map(|()| folder.into())?,
            None if self.runner.context.cache()?.is_persistent() => self.write_to_cache(contents)?,
            None => {
                return Err(Error::setup(
                    "there is no cache folder to save a witness in; give a folder with --out",
                ));
            }
        };
        Ok(SavedInput {
            input: files::name_text(folder.join(&contents[0].0)),
            group: self.groups_differ.then(|| input.case.spec.scoring.group.to_string()),
            is_case: false,
            text: self.may_show(input).then(|| input.bytes().into()),
        })
    }

    fn write(&self, folder: &Path, contents: &[NamedFile]) -> Result<()> {
        let files: Vec<_> =
            contents.iter().map(|(name, bytes)| (folder.join(name), FileData::Bytes(bytes))).collect();
        files::create_all(&files, self.runner.cancel())
    }

    /// Writes `contents` to a cache entry of their own, and returns its folder.
    fn write_to_cache(&self, contents: &[NamedFile]) -> Result<PathBuf> {
        let cache = self.runner.context.cache()?;
        let key = Key::of("witness", 1, &contents);
        if let Some(stored) = cache.find::<()>(key, |_| true) {
            return Ok(stored.folder);
        }
        let draft = cache.begin(key)?;
        store::make_private_folder(&draft.folder()).cannot("create", draft.folder())?;
        self.write(&draft.folder(), contents)?;
        Ok(draft.publish(())?.folder)
    }
}

/// Names a file after its content, so that a second run writes the same file and collides with no other.
fn short_hash(input: &TestInput) -> Result<String> {
    let key = Key::of_bytes(Source::Bytes(input.bytes())).cannot("read", "the input")?;
    Ok(key.to_string()[..HASH_DIGITS].into())
}
