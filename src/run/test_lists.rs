//! Finds out which tests each `[[tests]]` suite has, before any solution is judged on it.
//!
//! The reference solution has to pass every test, and the tests that it was given are the list. Without a reference, a
//! built-in framework reads the list from the teacher's files.

use std::sync::Arc;

use crate::build::BuildError;
use crate::checkers::visible::escape;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::exec::{LeaseOptions, Program};
use crate::judge::{SuiteRun, TimePolicy};
use crate::model::{CaseResult, Framework, FromReference, Recipe, TestList, TestRunner, TestSuite, Verdict};
use crate::report::audience::Audience;
use crate::report::render::diff;
use crate::reuse::ResultCache;
use crate::units::list_first_few;

/// Returns the list of `suite`, or an error that says why nobody can be graded on it.
///
/// A list among `stored` is used again if the suite's files are the same.
pub(crate) fn list_tests(
    context: &Context,
    suite: &TestSuite,
    stored: &[TestList],
    audience: Audience,
) -> Result<TestList> {
    let _span = tracing::debug_span!("list", suite = ?suite.id).entered();
    let lister = Lister { context, suite, audience };
    let setup = suite.setup();
    let prepared =
        context.builder.prepare_suite(&suite.spec.tool_settings).map_err(|error| lister.unusable(error))?;
    let fingerprint = prepared.fingerprint(&setup.runner);
    if let Some(list) = stored.iter().find(|list| list.suite == suite.id && list.fingerprint == fingerprint) {
        return Ok(list.clone());
    }

    let found = match (&suite.spec.validation.reference, &setup.runner) {
        _ if let Some(shown) = &suite.from_reference => FoundTest::all_in(shown),
        (Some(reference), _) => lister.run_reference(reference)?,
        (None, runner) if runner.is_one_test() => vec![FoundTest::default()],
        (None, TestRunner::Line(_)) => {
            return Err(suite.error(
                "writes a report, so it needs a `reference` solution that shows which tests there are",
            ));
        }
        (None, TestRunner::Framework(Framework::Junit)) => {
            let tests =
                prepared.junit_tests().map_err(|cause| suite.error(format!("cannot be used: {cause}")))?;
            tests
                .into_iter()
                .map(|(name, is_disabled)| FoundTest { name, is_disabled, weight: None })
                .collect()
        }
        (None, TestRunner::Framework(_)) => {
            let program = context.builder.suite_without_solution(&suite.spec.tool_settings);
            let program =
                program.map(|program| program.with_variables(&[("CASEJUDGE_ONLY_LIST", "1".into())]));
            let failure =
                "cannot be listed from its files alone; correct them, or set a `reference` solution";
            lister.run(&program.map_err(|error| lister.unusable(error))?, |_| failure.into())?
        }
    };
    let mut list = TestList {
        suite: Arc::clone(&suite.id),
        fingerprint,
        tests: Vec::new(),
        disabled: Vec::new(),
        weights: Default::default(),
    };
    let mut seen = std::collections::HashSet::new();
    for FoundTest { name, is_disabled, weight } in found {
        if !seen.insert((name.clone(), is_disabled)) {
            continue;
        }
        if let Some(weight) = weight {
            if !(weight.is_finite() && weight >= 0.0) {
                return Err(suite.error(format!(
                    "gives {} the weight {weight}, but it must be 0 or more",
                    escape(&name)
                )));
            }
            list.weights.insert(name.clone(), weight);
        }
        if is_disabled { &mut list.disabled } else { &mut list.tests }.push(name);
    }
    if list.tests.is_empty() {
        return Err(suite.error(if list.disabled.is_empty() {
            "has no tests"
        } else {
            "has only disabled tests"
        }));
    }
    Ok(list)
}

#[derive(Default)]
struct FoundTest {
    name: String,
    is_disabled: bool,
    /// The weight that the test's own source gives it.
    weight: Option<f64>,
}

impl FoundTest {
    fn all_in(shown: &FromReference) -> Vec<Self> {
        let test = |name: &String, is_disabled| Self {
            name: name.clone(),
            is_disabled,
            weight: shown.weights.get(name).copied(),
        };
        shown
            .tests
            .iter()
            .map(|name| test(name, false))
            .chain(shown.disabled.iter().map(|name| test(name, true)))
            .collect()
    }
}

struct Lister<'a> {
    context: &'a Context,
    suite: &'a TestSuite,
    audience: Audience,
}

impl Lister<'_> {
    fn run_reference(&self, reference: &Recipe) -> Result<Vec<FoundTest>> {
        let settings = &self.suite.spec.tool_settings;
        let recipe = Recipe { entry: settings.entry.clone(), is_jury_program: true, ..reference.clone() };
        let candidates = self.context.builder.candidates(&recipe, crate::build::Scope::Main);
        let program = candidates.and_then(|mut candidates| candidates.list.swap_remove(0).program);
        let program = program.map_err(|error| match error {
            BuildError::WithOverlay { whole: log, .. } | BuildError::Rejected(log) => {
                self.error("does not build with the reference solution", &log)
            }
            other => self.unusable(other),
        })?;
        let path = crate::files::escaped(&reference.path);
        self.run(&program, |failed| {
            format!("is not passed by the reference solution {path}, which fails {failed}")
        })
    }

    /// Runs `program` with no list, and returns each test that it reports.
    ///
    /// It is an error if any fails. `describe` words that, given their names.
    fn run(&self, program: &Program, describe: impl Fn(&str) -> String) -> Result<Vec<FoundTest>> {
        let Self { context, suite, .. } = *self;
        let (time, lease_options) = (TimePolicy::default(), LeaseOptions::default());
        let run = SuiteRun { context, spec: &suite.spec, program, list: None, time, lease_options };
        let results = match suite.spec.reuses_results().then(|| ResultCache::open(context).ok()).flatten() {
            Some(cache) => cache.run_suite(run, &Default::default()).map(|(results, _)| results),
            None => run.execute(),
        };
        let tests = results.map_err(|error| self.unusable(error.into()))?.tests;

        let failed: Vec<&(String, CaseResult)> =
            tests.iter().filter(|(_, result)| result.verdict.is_failure()).collect();
        let Some((_, first)) = failed.first() else {
            return Ok(tests
                .into_iter()
                .map(|(name, result)| FoundTest {
                    name,
                    is_disabled: result.verdict == Verdict::Skipped,
                    weight: result.max_score,
                })
                .collect());
        };
        let names = failed
            .iter()
            .map(|(name, _)| if matches!(name.as_str(), "" | "*") { "it".into() } else { escape(name) });
        let mut details = diff::body(&Default::default(), first);
        if first.verdict == Verdict::TimeLimit {
            details += "\nIf it needs more time, raise the suite's `time-limit`.";
        }
        Err(self.error(&describe(&list_first_few(names, 5)), &details))
    }

    /// Makes an error whose `details` may quote the tests, and so are withheld if those are hidden.
    fn error(&self, cause: &str, details: &str) -> Error {
        match self.audience.sees(&self.suite.spec) {
            true => self.suite.error(format!("{cause}:\n{}", details.trim_end())),
            false => self.suite.error(format!("{cause}; pass --show-hidden for the details")),
        }
    }

    fn unusable(&self, error: BuildError) -> Error {
        match error {
            BuildError::Failed(error) if error.is_interrupted() => error,
            other => self.suite.error(format!("cannot be used: {other}")),
        }
    }
}
