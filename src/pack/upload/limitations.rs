//! Refuses a package that a contest system would reject, or would import and then judge differently.

use std::path::Path;

use super::settings::{self, checker_flags};
use super::{ContestSystem, Upload};
use crate::error::Result;
use crate::files;
use crate::resolve::languages::has_extension;

/// Fails at the first thing in the package that the system does not support.
pub(super) fn check(upload: Upload) -> Result<()> {
    let Upload { package, yaml, .. } = upload;
    if package.is_output_only {
        return Err(upload.refusal(yaml.path(), "it does not take submit-answer problems"));
    }
    for case in upload.cases() {
        if !case.spec.io.arguments.is_empty() || case.spec.io.files.is_some() {
            return Err(
                upload.refusal(case.input_location(), "it gives a submission no arguments and no files")
            );
        }
        if let Some(second) = case.spec.jury_programs().nth(1) {
            return Err(upload.refusal(&second.recipe.path, "it runs only one output validator"));
        }
    }
    match upload.system {
        ContestSystem::Domjudge => check_for_domjudge(upload),
        ContestSystem::Kattis => check_for_kattis(upload),
    }
}

fn check_for_domjudge(upload: Upload) -> Result<()> {
    let Upload { package, yaml, .. } = upload;
    if yaml.is_scoring() {
        return Err(upload.refusal(yaml.path(), "it would judge a scoring problem as pass-fail"));
    }
    if let Some(folder) = package.recipe.overlays.values().next() {
        return Err(upload.refusal(folder, "it adds no files to a submission"));
    }
    let first = &upload.cases()[0];
    if let Some(other) =
        upload.cases().iter().find(|case| checker_flags(&case.spec) != checker_flags(&first.spec))
    {
        let cause = format!(
            "it gives the output validator the same arguments on all cases, and {} has others",
            first.id
        );
        return Err(upload.refusal(other.input_location(), cause));
    }
    Ok(())
}

fn check_for_kattis(upload: Upload) -> Result<()> {
    let Upload { package, yaml, .. } = upload;
    if !yaml.is_legacy() && !yaml.has("uuid") {
        return Err(upload.refusal(yaml.path(), "it needs a `uuid`, such as one from `uuidgen`"));
    }
    if yaml.is_scoring() && !yaml.is_legacy() && !settings::has_legacy_scoring(package) {
        return Err(upload.refusal(yaml.path(), "it scores only by the legacy keys, such as `accept_score`"));
    }
    let extensions: &[&str] = if yaml.is_legacy() { &["tex"] } else { &["tex", "md"] };
    let is_statement =
        |path: &Path| files::name_of(path).starts_with("problem.") && has_extension(path, extensions);
    let folder = super::layout::statement_folder(upload);
    if !files::visible_entries(&folder).unwrap_or_default().iter().any(|path| is_statement(path)) {
        return Err(upload.refusal(&folder, "it needs a statement here, such as problem.en.tex"));
    }
    Ok(())
}
