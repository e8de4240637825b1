//! Checks that a finished zip has the package's cases, and judges them by the same settings.
//!
//! The zip holds only what its system reads. So whatever [`super::limitations`] did not foresee shows up here.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::{ContestSystem, Upload};
use crate::build::BuildError;
use crate::context::{Context, FileAccess, JuryRole, distinct_recipes};
use crate::discover;
use crate::error::Result;
use crate::identity::{CaseKeys, Purpose};
use crate::model::{Case, Checker, JuryProgram, Recipe, SettingsLayer, Suite, relative_to};
use crate::store::Key;

/// Unpacks `zip`, and fails if it differs from the package in anything that a verdict or a score depends on.
pub(super) fn with_original(
    upload: Upload,
    zip: &Path,
    context: &Context,
    time_limit: Duration,
) -> Result<()> {
    let refuse = |cause: String| upload.refusal(&upload.package.path, cause);
    let copy = discover::discover(&[zip.into()], &SettingsLayer::default(), &[]);
    let copy = copy.map_err(|error| refuse(format!("the zip could not be read again: {error}")))?;
    let copy_context = Context::new(Arc::clone(&context.sandbox.pool), &copy, FileAccess::default())?;
    if let Some(cause) = build_failure(upload.system, &copy, &copy_context) {
        context.cancel().check()?;
        return Err(refuse(copy.with_archive_names(&cause).replace(&format!("{}/", zip.display()), "")));
    }

    let id = |case: &'_ Case| relative_to(&upload.package.scope, &case.id).to_string();
    if !upload.cases().iter().map(id).eq(copy.cases.iter().map(|case| case.id.to_string())) {
        return Err(refuse("it would have other cases".into()));
    }
    let difference = |(original, copy): (&Case, &Case)| {
        let [of_original, of_copy] = [(original, context), (copy, &copy_context)]
            .map(|(case, context)| describe(upload.system, case, context, time_limit));
        let what = of_original.into_iter().zip(of_copy).find(|(left, right)| left != right)?.0.0;
        Some(format!(
            "{what} would differ for {}; it reads neither casejudge.toml nor the settings of single cases",
            original.id
        ))
    };
    if let Some(cause) = upload.cases().par_iter().zip(&copy.cases).find_map_first(difference) {
        return Err(refuse(cause));
    }
    if upload.yaml.is_scoring() && upload.package.scope.is_empty() && upload.suite.groups != copy.groups {
        return Err(refuse("its groups would be scored differently".into()));
    }
    Ok(())
}

/// Says why a program that the system needs does not build from the files of the zip alone.
fn build_failure(system: ContestSystem, copy: &Suite, context: &Context) -> Option<String> {
    let validators =
        copy.specs().filter(|_| system == ContestSystem::Kattis).flat_map(|spec| &spec.validation.validators);
    let programs = copy.specs().flat_map(|spec| spec.jury_programs()).chain(validators);
    distinct_recipes(programs.map(|program| &program.recipe)).into_par_iter().find_map_first(|recipe| {
        let error = context.build(recipe, JuryRole::Trusted).err()?;
        let is_installed = !matches!(*error, BuildError::Unsupported(_));
        is_installed.then(|| {
            format!("a program needs files from outside its folder: {}", error.to_error(&recipe.path))
        })
    })
}

/// Returns a key for each aspect of a case, with its name for a message.
fn describe(
    system: ContestSystem,
    case: &Case,
    context: &Context,
    time_limit: Duration,
) -> [(&'static str, Option<Key>); 4] {
    let mut spec = (*case.spec).clone();
    spec.limits.time.get_or_insert(time_limit);
    (spec.hidden, spec.tool_settings, spec.checking.expected_messages) = Default::default();
    // The programs are copies, perhaps under other names, so only their arguments can differ.
    let checkers = match &mut spec.checking.checker {
        Some(Checker::External(checkers)) => &mut checkers[..],
        _ => &mut [],
    };
    checkers
        .iter_mut()
        .chain(&mut spec.checking.interactor)
        .for_each(|program| program.recipe = Recipe::default());
    let jury_key = &|_: &JuryProgram| Some(Key::of("a copy", 1, &()));
    let keys = CaseKeys { purpose: Purpose::Regrade, hashes: &context.hashes, since: None, jury_key };
    let validators = spec.validation.validators.iter().filter(|_| system == ContestSystem::Kattis);
    let arguments = Vec::from_iter(validators.map(|validator| &validator.arguments));
    let answer = case.answer.as_deref().filter(|path| path.metadata().is_ok_and(|file| file.len() > 0));
    [
        ("the input", context.hashes.of(&case.input)),
        ("the answer", answer.and_then(|path| context.hashes.of(path))),
        ("the limits or the output validator", keys.with_input(&spec, Key::of("no input", 1, &()), None)),
        ("the arguments of the input validators", Some(Key::of("arguments", 1, &arguments))),
    ]
}
