//! Lists the example solutions in the `submissions` folder, and picks a reference among them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::rules::Rules;
use super::version::Version;
use super::{domjudge, languages};
use crate::discover::package::LoadedPackage;
use crate::discover::settings_files;
use crate::discover::yaml::YamlFile;
use crate::error::Result;
use crate::files::{self, Content, name_text};
use crate::model::{Diagnostic, Package, PackageSolution, Recipe};

/// The languages to prefer for a reference. The first are the most likely to be fast and to be installed.
const REFERENCE_EXTENSIONS: [&str; 6] = ["cpp", "cc", "c", "rs", "py", "java"];
/// The folders in which DOMjudge and BAPCtools ignore a submission's tags.
const FOLDERS_THAT_OVERRIDE_TAGS: [&str; 4] =
    ["accepted", "wrong_answer", "time_limit_exceeded", "run_time_error"];

/// Adds the submissions in `folder` to `loaded`. It returns the rules, whose globs can be checked once the
/// cases are known.
pub(super) fn read(folder: &Path, version: Version, loaded: &mut LoadedPackage) -> Result<Rules> {
    let rules_path = settings_files::locate(folder, "submissions.yaml")?;
    let mut rules = Rules::parse(YamlFile::read_or_empty(&rules_path)?, version)?;
    loaded.notes.append(&mut rules.notes);
    if !folder.is_dir() {
        return Ok(rules);
    }
    for category in version.entries(folder, &mut loaded.notes)? {
        if category.is_dir() {
            for path in version.entries(&category, &mut loaded.notes)? {
                let solution = solution(path, folder, &rules, loaded)?;
                loaded.package.solutions.push(solution);
            }
        } else if category != rules_path {
            let cause = "not run: a submission belongs in a folder such as `accepted`";
            loaded.notes.push(Diagnostic::new(&category, cause));
        }
    }
    Ok(rules)
}

/// Builds the solution at `path`, with the expectations from the rules and from its tags.
fn solution(
    path: PathBuf,
    folder: &Path,
    rules: &Rules,
    loaded: &mut LoadedPackage,
) -> Result<PackageSolution> {
    let LoadedPackage { package, notes, .. } = loaded;
    let name = name_text(path.strip_prefix(folder).unwrap_or(&path));
    let ignores_tags = FOLDERS_THAT_OVERRIDE_TAGS.iter().any(|name| files::folder_of(&path).ends_with(name));
    let tagged = if ignores_tags || package.is_output_only {
        Vec::new()
    } else {
        domjudge::expectations(&path, notes)?
    };
    let mut solution =
        rules.solution(&name, Recipe { path, is_jury_program: true, ..package.recipe.clone() });
    solution.expect.extend(tagged);
    if solution.expect.is_empty() {
        solution.skip = Some("its folder is not one of the format's, so nothing is expected of it".into());
    }
    if !package.is_output_only && is_compiled_program(&solution.recipe.path) {
        solution.skip = Some("it is a compiled program, and the format takes only sources".into());
    }
    let recipe = &mut solution.recipe;
    if let Some(code) = recipe.language.take() {
        recipe.language = Some(languages::language_name(&code));
        recipe.flags = languages::flags(&code);
        recipe.overlays = languages::overlays(&package.path.join("include"), &[code])?;
    }
    Ok(solution)
}

/// Whether `path` is a binary file, as a setter leaves one beside a source that was compiled by hand.
fn is_compiled_program(path: &Path) -> bool {
    const MAGIC_NUMBERS: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\0"];
    let start = Content::open(path).ok().and_then(|content| content.head(4).ok());
    start.is_some_and(|start| MAGIC_NUMBERS.contains(&&start[..]))
}

/// Picks the best reference among the solutions that must pass every case.
pub(super) fn likely_reference(package: &Package) -> Option<Recipe> {
    package.accepted_recipes().min_by_key(|recipe| reference_rank(&recipe.path)).cloned()
}

fn reference_rank(path: &Path) -> (bool, usize) {
    let extension = path.extension().unwrap_or_default();
    let by_language = REFERENCE_EXTENSIONS.iter().position(|known| extension == *known);
    (!files::folder_of(path).ends_with("accepted"), by_language.unwrap_or(usize::MAX))
}

/// Returns the texts that some rule expects to find in a checker's message.
pub(super) fn expected_messages(package: &Package) -> Arc<[String]> {
    let expectations = package.solutions.iter().flat_map(|solution| &solution.expect);
    expectations
        .filter_map(|expectation| expectation.message.clone())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}
