//! Finds the faults in a case set, and mends those that it is asked to.

mod coverage;
pub(crate) mod hygiene;
mod inspection;
mod programs;
pub(crate) mod render;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;

use crate::error::Result;
use crate::exec::program::{BuildError, Builder, Recipe};
use crate::exec::{Role, Sandbox};
use crate::files::{self, Content};
use crate::findings::{Code, Finding, Severity};
use crate::judge::{Contestant, Judge};
use crate::problems::{self, Problem};
use crate::progress::Progress;
use crate::suite::{Case, Settings, Suite};
use crate::{interrupt, parallel};
use coverage::Coverage;

/// How many inputs of a folder vote on which built-in problem it holds.
const SHAPE_SAMPLE: usize = 15;
/// How many cases of each group an outside checker is probed on.
const PROBED_CASES: usize = 2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) fix: bool,
    pub(crate) write_answers: bool,
    pub(crate) strict: bool,
    pub(crate) show_hidden: bool,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Validation {
    pub(crate) findings: Vec<Finding>,
    /// False if it was interrupted.
    complete: bool,
    cases: usize,
    fixed: Vec<String>,
    written: Vec<String>,
    notes: Vec<String>,
    coverage: Vec<Coverage>,
}

struct Validator<'a> {
    judge: &'a Judge<'a>,
    /// The reference solutions that were built, by path.
    references: HashMap<PathBuf, Contestant>,
    options: Options,
}

pub(crate) fn validate(suite: &Suite, sandbox: &Sandbox, options: Options) -> Result<Validation> {
    let builder = Builder::new(sandbox, &suite.languages, &[]);
    let helpers =
        suite.settings().flat_map(|settings| settings.judging_helpers().chain(&settings.validators));
    let helpers: BTreeMap<&PathBuf, &Recipe> =
        helpers.map(|helper| (&helper.recipe.path, &helper.recipe)).collect();
    let references: BTreeMap<&PathBuf, &Recipe> = suite
        .settings()
        .flat_map(|settings| &settings.reference)
        .map(|recipe| (&recipe.path, recipe))
        .collect();
    let build_references = || {
        references
            .par_iter()
            .map(|(path, recipe)| (*path, builder.build(recipe, Role::Solution)))
            .collect::<Vec<_>>()
    };
    let (judge, built) =
        rayon::join(|| Judge::new(sandbox, &builder, helpers.values().copied()), build_references);
    interrupt::check()?;

    let helper_errors = helpers.iter().filter_map(|(path, recipe)| Some((*path, judge.build_error(recipe)?)));
    let reference_errors = built.iter().filter_map(|(path, built)| Some((*path, built.as_ref().err()?)));
    let is_in_package = |path: &PathBuf| suite.packages.iter().any(|package| path.starts_with(&package.path));
    let mut general: Vec<Finding> = (helper_errors.chain(reference_errors))
        .map(|(path, error)| match error {
            BuildError::Unsupported(_) if is_in_package(path) => {
                Finding::new(Code::Unsupported, path, None, format!("not run: {error}"))
            }
            _ => Finding::new(Code::CannotCheck, path, None, error),
        })
        .collect();
    let unsupported = suite
        .packages
        .iter()
        .flat_map(|package| &package.unsupported)
        .map(|remark| (Code::Unsupported, remark));
    let remarks = suite
        .errors
        .iter()
        .map(|remark| (Code::Unreadable, remark))
        .chain(suite.notes.iter().map(|remark| (remark.code, remark)));
    general.extend(
        remarks
            .chain(unsupported)
            .map(|(code, remark)| Finding::new(code, &remark.path, None, remark.cause())),
    );

    let references = built
        .into_iter()
        .filter_map(|(path, built)| Some((path.clone(), Contestant::Program(built.ok()?))))
        .collect();
    let validator = Validator { judge: &judge, references, options };
    let mut validation = validator.inspect_all(suite, helpers.is_empty() && validator.references.is_empty());
    general.extend(validator.test_the_setters_programs(suite).into_iter().filter(|_| validation.complete));
    general
        .retain(|finding| !suite.settings().all(|settings| settings.ignored_codes.contains(&finding.code)));
    validation.findings.extend(general);
    validation
        .findings
        .iter_mut()
        .filter(|_| options.strict)
        .for_each(|finding| finding.severity = Severity::Error);
    Ok(validation)
}

impl Validator<'_> {
    fn inspect_all(&self, suite: &Suite, is_quick: bool) -> Validation {
        let mut validation = Validation::default();
        let cases = with_problems(suite, &mut validation.notes);
        let mut progress = Progress::start("validating", cases.len());
        let (mut inputs, mut names) =
            (HashMap::with_capacity(cases.len()), HashMap::with_capacity(cases.len()));
        let work = |index: usize| {
            let (case, problem) = cases[index];
            let folded_name = xxhash_rust::xxh3::xxh3_128(case.id.to_lowercase().as_bytes());
            (self.inspect(case, problem), folded_name, interrupt::received().is_some())
        };
        parallel::in_order(
            cases.len(),
            is_quick,
            work,
            |index, (mut inspection, folded_name, was_cut_short)| {
                let (case, problem) = cases[index];
                let earlier = |seen: &mut HashMap<u128, usize>, key: u128| match seen.entry(key) {
                    Entry::Occupied(first) => Some(cases[*first.get()].0.input.display()),
                    Entry::Vacant(slot) => {
                        slot.insert(index);
                        None
                    }
                };
                if let Some(first) = inspection.identity.and_then(|identity| earlier(&mut inputs, identity)) {
                    inspection.add(
                        Code::DuplicateInput,
                        &case.input,
                        None,
                        format!("the same input as {first}"),
                    );
                }
                if let Some(first) = earlier(&mut names, folded_name) {
                    inspection.add(
                        Code::NameCollision,
                        &case.input,
                        None,
                        format!("on a case-insensitive disk this name collides with {first}"),
                    );
                }
                if let Some((problem, classes)) =
                    problem.zip(inspection.classes).filter(|_| self.may_show(&case.settings))
                {
                    coverage::count(&mut validation.coverage, problem, classes);
                }
                inspection
                    .findings
                    .retain(|finding| !was_cut_short && !case.settings.ignored_codes.contains(&finding.code));
                progress.advance(!inspection.findings.is_empty());
                validation.findings.extend(
                    inspection.findings.into_iter().map(|finding| self.redacted(finding, &case.settings)),
                );
                validation.fixed.extend(inspection.fixed.iter().map(files::name_text));
                validation.written.extend(inspection.written.iter().map(files::name_text));
                validation.cases += 1;
                ControlFlow::Continue(())
            },
        );
        Validation { complete: interrupt::received().is_none(), ..validation }
    }

    fn may_show(&self, settings: &Settings) -> bool {
        !settings.hidden || self.options.show_hidden
    }

    fn redacted(&self, finding: Finding, settings: &Settings) -> Finding {
        let quotes_data = matches!(
            finding.code,
            Code::InvalidInput | Code::WrongAnswer | Code::CannotCheck | Code::BeyondConstraints
        );
        if self.may_show(settings) || !quotes_data {
            return finding;
        }
        Finding {
            line: None,
            message: "this case is hidden; pass --show-hidden for the details".into(),
            ..finding
        }
    }

    fn test_the_setters_programs(&self, suite: &Suite) -> Vec<Finding> {
        let groups = suite.cases.chunk_by(|left, right| left.settings.group == right.settings.group);
        let probed: Vec<&Case> =
            groups.flat_map(|group| group.iter().filter(|case| case.selected).take(PROBED_CASES)).collect();
        let mut findings: Vec<Finding> =
            probed.par_iter().filter_map(|case| self.probe_checker(case)).collect();
        let mut named = HashSet::new();
        findings.retain(|finding| named.insert(finding.file.clone()));
        let self_tests: Vec<_> = suite.packages.iter().flat_map(|package| &package.self_tests).collect();
        findings.par_extend(self_tests.par_iter().filter_map(|test| self.run_self_test(test)));
        findings
    }
}

/// Each selected case with its built-in problem. Where nothing says which, most of a folder's inputs must agree,
/// so that one look-alike among another problem's inputs is not checked, or answered, as ours.
fn with_problems<'a>(
    suite: &'a Suite,
    notes: &mut Vec<String>,
) -> Vec<(&'a Case, Option<&'static dyn Problem>)> {
    let mut cases = Vec::with_capacity(suite.cases.len());
    for run in suite.cases.chunk_by(Case::shares_settings) {
        let settings = &run[0].settings;
        let is_configured = settings.checker.is_some()
            || settings.interactor.is_some()
            || settings.reference.is_some()
            || !settings.validators.is_empty();
        let guess = || {
            let shape = |case: &Case| {
                problems::by_shape(Content::open(&case.input).ok()?.small(&case.input).ok()?).ok()
            };
            let votes: Vec<_> =
                run.iter().filter(|case| case.fault.is_none()).take(SHAPE_SAMPLE).map(shape).collect();
            let wins = |problem: &&dyn Problem| {
                2 * votes.iter().flatten().filter(|vote| vote.name() == problem.name()).count()
                    >= votes.len().max(1)
            };
            let problem = problems::ALL.into_iter().find(wins)?;
            let note = format!(
                "inputs that have the shape of {0} are checked as {0}; `problem = \"none\"` in casejudge.toml stops that",
                problem.name()
            );
            notes.extend((!notes.contains(&note)).then_some(note));
            Some(problem)
        };
        let problem =
            settings.problem.or((!is_configured && !settings.never_guess && settings.problem.is_none())
                .then(guess)
                .flatten());
        cases.extend(run.iter().filter(|case| case.selected).map(|case| (case, problem)));
    }
    cases
}

impl Validation {
    pub(crate) fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
