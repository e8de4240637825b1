//! Checks a package's test data as a whole, so that judging an incomplete or inconsistent package cannot look
//! like a pass.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::tree::DataFolder;
use crate::discover::package::LoadedPackage;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Diagnostic, FindingCode, Group, Scoring, is_within, relative_to};

/// Reports missing secret cases, empty groups and misnamed files. A package with no cases at all is rejected.
///
/// `is_declared` says whether a `generators.yaml` lists the cases. If so, any case that it does not list gets
/// a note.
pub(super) fn check_for_missing_data(
    data: &DataFolder,
    is_declared: bool,
    loaded: &mut LoadedPackage,
) -> Result<()> {
    let advice = match script_that_makes_data(&loaded.package.path) {
        Some(script) if !is_declared => {
            format!("; casejudge does not run {}, so run that first if it makes them", script.display())
        }
        _ => String::new(),
    };
    if loaded.cases.is_empty() {
        let cause = format!("no cases: looked for NAME.in under sample and secret{advice}");
        return Err(Error::content(&data.path, None, cause));
    }
    loaded.errors.extend(data.misnamed.iter().cloned());
    let secret = loaded.full_name("secret");
    let missing = |path: &Path, cause: &str| Diagnostic {
        code: FindingCode::NoSecretData,
        ..Diagnostic::new(path, format!("{cause}{advice}"))
    };
    if !loaded.cases.iter().any(|case| is_within(&secret, &case.id)) {
        loaded.errors.push(missing(&data.path.join("secret"), "the package has no secret cases"));
    } else {
        loaded.errors.extend(data.empty_groups.iter().map(|group| missing(group, "this group has no cases")));
    }
    if is_declared && loaded.cases.iter().any(|case| case.declared.is_some()) {
        for case in loaded.cases.iter().filter(|case| case.declared.is_none()) {
            let cause =
                "judged, although generators.yaml does not declare it; it may be left from an older version";
            loaded.notes.push(Diagnostic::new(&case.input, cause));
        }
    }
    Ok(())
}

/// Looks for a script that probably generates the data, to mention in an error. casejudge does not run it,
/// because such a script writes into the package and may call anything.
fn script_that_makes_data(package: &Path) -> Option<PathBuf> {
    let folders = ["data", "data/secret", "generators", "data_generation", ""];
    let entries = folders
        .into_iter()
        .flat_map(|folder| files::visible_entries(&package.join(folder)).unwrap_or_default());
    let is_likely = |path: &PathBuf| {
        let name = files::name_of(path).to_lowercase();
        path.is_file() && (name.contains("gen") || name == "makefile")
    };
    entries.filter(is_likely).min_by_key(|path| path.extension().is_none_or(|extension| extension != "sh"))
}

/// The tolerance for rounding errors in a sum of scores.
const ROUNDING: f64 = 1e-6;

/// Reports each group that could score more than its `max_score`, which 2025-09 makes a judge error.
///
/// A case's score is limited to its share when it is checked, so only subgroups can take a group past its
/// maximum.
pub(super) fn check_max_scores(loaded: &mut LoadedPackage) {
    let mut by_parent: HashMap<&str, Vec<f64>> = HashMap::new();
    for group in loaded.groups.iter().filter(|group| group.name != group.parent) {
        by_parent.entry(&group.parent).or_default().push(group.points.unwrap_or(f64::INFINITY));
    }
    for group in loaded.groups.iter() {
        if let (Some(best), Some(of_subgroups)) = (group.points, by_parent.get(&*group.name))
            && let reachable = reachable(group, of_subgroups)
            && reachable > best + ROUNDING
        {
            let path = loaded.package.data_folder.join(relative_to(&loaded.package.scope, &group.name));
            let sum = if reachable.is_finite() { reachable.to_string() } else { "any score".into() };
            let cause = format!(
                "its `max_score` is {best}, but a correct solution could get {sum} from its contents"
            );
            loaded.errors.push(Diagnostic::new(&path, cause).with_code(FindingCode::CannotCheck));
        }
    }
}

/// Returns the score that `group` gets if all its cases and subgroups get their maximum. It is 0 for scoring
/// modes that need no check.
fn reachable(group: &Group, of_subgroups: &[f64]) -> f64 {
    match group.scoring {
        Scoring::Sum => of_subgroups.iter().sum::<f64>() + group.cases as f64 * group.case_points,
        Scoring::Min if group.cases == 0 => of_subgroups.iter().copied().fold(f64::INFINITY, f64::min),
        _ => 0.0,
    }
}
