//! The `submissions` folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::rules::Rules;
use super::version::Version;
use super::{domjudge, languages};
use crate::error::Result;
use crate::files::{self, name_text};
use crate::formats::package::ReadPackage;
use crate::formats::settings_files;
use crate::formats::yaml::Document;
use crate::model::{Diagnostic, Package, PackageSolution, Recipe};

/// The likeliest to be quick and to have its language installed comes first.
const REFERENCE_EXTENSIONS: [&str; 6] = ["cpp", "cc", "c", "rs", "py", "java"];
/// DOMjudge and BAPCtools go by these folders, whatever a tag in a submission says.
const TELLING_FOLDERS: [&str; 4] = ["accepted", "wrong_answer", "time_limit_exceeded", "run_time_error"];

pub(super) fn read(folder: &Path, version: Version, read: &mut ReadPackage) -> Result<Rules> {
    let rules_path = settings_files::locate(folder, "submissions.yaml")?;
    let mut rules = Rules::parse(Document::read_or_empty(&rules_path)?, version)?;
    read.notes.append(&mut rules.notes);
    if !folder.is_dir() {
        return Ok(rules);
    }
    for category in version.entries(folder, &mut read.notes)? {
        if category.is_dir() {
            for path in version.entries(&category, &mut read.notes)? {
                let solution = solution(path, folder, &rules, &read.package)?;
                read.package.solutions.push(solution);
            }
        } else if category != rules_path {
            let cause = "not run: a submission belongs in a folder such as `accepted`";
            read.notes.push(Diagnostic::new(&category, cause));
        }
    }
    Ok(rules)
}

fn solution(path: PathBuf, folder: &Path, rules: &Rules, package: &Package) -> Result<PackageSolution> {
    let name = name_text(path.strip_prefix(folder).unwrap_or(&path));
    let is_told = TELLING_FOLDERS.iter().any(|own| files::folder_of(&path).ends_with(own));
    let tagged = if is_told || package.takes_answers { Vec::new() } else { domjudge::expectations(&path)? };
    let mut solution =
        rules.solution(&name, Recipe { path, is_jury_program: true, ..package.recipe.clone() });
    solution.expect.extend(tagged);
    if solution.expect.is_empty() {
        solution.skip = Some("its folder is not one of the format's, so nothing is expected of it".into());
    }
    let recipe = &mut solution.recipe;
    if let Some(code) = recipe.language.take() {
        recipe.language = Some(languages::ours(&code));
        recipe.flags = languages::flags(&code);
        recipe.overlays = languages::overlays(&package.path.join("include"), &[code])?;
    }
    Ok(solution)
}

/// The solution that is the best choice for a reference, of those that must pass every case.
pub(super) fn likely_reference(package: &Package) -> Option<Recipe> {
    let must_pass = |solution: &&PackageSolution| {
        solution.expect.iter().any(|own| own.cases.is_none() && !own.permits_a_failure())
    };
    let recipes = package.solutions.iter().filter(must_pass).map(|solution| &solution.recipe);
    recipes.min_by_key(|recipe| reference_rank(&recipe.path)).cloned()
}

fn reference_rank(path: &Path) -> (bool, usize) {
    let extension = path.extension().unwrap_or_default();
    let by_language = REFERENCE_EXTENSIONS.iter().position(|known| extension == *known);
    (!files::folder_of(path).ends_with("accepted"), by_language.unwrap_or(usize::MAX))
}

pub(super) fn expected_messages(package: &Package) -> Arc<[String]> {
    let expectations = package.solutions.iter().flat_map(|solution| &solution.expect);
    expectations.filter_map(|own| own.message.clone()).collect::<BTreeSet<_>>().into_iter().collect()
}
