//! Reads a package's programs: the jury programs and solutions in `<assets>`, and the generators and graders
//! in `<files>`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::testset::group_name;
use crate::discover::package::LoadedPackage;
use crate::discover::xml::Element;
use crate::error::Result;
use crate::files::{self, name_text};
use crate::model::{
    BuildFlag, Diagnostic, Expectation, Graders, JuryProgram, PackageSolution, Recipe, Verdict,
};
use crate::protocol;

pub(super) fn checker(assets: Element, resources: &Resources) -> Result<JuryProgram> {
    jury_program(assets.child("checker")?, resources)
}

pub(super) fn interactor(assets: Element, resources: &Resources) -> Result<Option<JuryProgram>> {
    assets.children("interactor").next().map(|element| jury_program(element, resources)).transpose()
}

/// Returns the `<validator>` elements, whether or not a `<validators>` wraps them.
pub(super) fn validator_elements(assets: Element) -> impl Iterator<Item = Element> {
    assets.items("validators", "validator").chain(assets.children("validator"))
}

pub(super) fn validators(assets: Element, resources: &Resources) -> Result<Vec<JuryProgram>> {
    validator_elements(assets).map(|element| jury_program(element, resources)).collect()
}

/// Adds the solutions to `loaded`, which must already have the groups of `testset`, the one that is judged.
pub(super) fn add_solutions(
    assets: Element,
    testset: Element,
    resources: &Resources,
    loaded: &mut LoadedPackage,
) -> Result<()> {
    for element in assets.items("solutions", "solution") {
        let mut solution = solution(element, resources)?;
        for extra in element.items("extra-tags", "extra-tag") {
            let is_for_testset =
                extra.attribute("testset").is_none_or(|name| Some(name) == testset.attribute("name"));
            if is_for_testset && solution.skip.is_none() {
                match extra_expectation(extra, loaded) {
                    Ok(expectation) => solution.expect.push(expectation),
                    Err(error) => loaded.notes.push(Diagnostic::from_error(&error)),
                }
            }
        }
        loaded.package.solutions.push(solution);
    }
    Ok(())
}

/// Reads an `<extra-tag>`, which says what a solution must do on one group or on a whole testset.
fn extra_expectation(extra: Element, loaded: &LoadedPackage) -> Result<Expectation> {
    let tag = extra.attribute("tag").unwrap_or_default();
    let expected =
        expectation(tag).ok_or_else(|| extra.error(format!("the extra tag `{tag}` is not checked")))?;
    let Some(label) = extra.attribute("group") else { return Ok(expected) };
    let group = group_name(Some(label));
    if !loaded.groups.contains(&loaded.full_name(&group)) {
        return Err(extra.error(format!("this tag is not checked: no test is in the group `{label}`")));
    }
    Ok(Expectation { cases: Some(globset::escape(&group)), ..expected })
}

/// Returns the solution that is tagged `main`.
pub(super) fn reference(assets: Element, resources: &Resources) -> Result<Option<Recipe>> {
    let main =
        assets.items("solutions", "solution").find(|solution| solution.attribute("tag") == Some("main"));
    main.map(|element| resources.solution(element)).transpose()
}

fn jury_program(element: Element, resources: &Resources) -> Result<JuryProgram> {
    Ok(JuryProgram::new(protocol::testlib::NAME, resources.jury_recipe(element)?))
}

fn solution(element: Element, resources: &Resources) -> Result<PackageSolution> {
    let mut solution = PackageSolution::new(resources.solution(element)?, Vec::new());
    let tag = element.attribute("tag").unwrap_or_default();
    match expectation(tag) {
        Some(expectation) => solution.expect.push(expectation),
        None => solution.skip = Some(format!("it is tagged `{tag}`")),
    }
    Ok(solution)
}

/// Maps a solution's tag to an expectation, or to `None` if solutions with that tag are not run.
fn expectation(tag: &str) -> Option<Expectation> {
    use Verdict::{MemoryLimit, TimeLimit, WrongAnswer};
    Some(match tag {
        "main" | "accepted" => Expectation::new(&[], &[]),
        "wrong-answer" | "presentation-error" => Expectation::new(&[WrongAnswer], &[]),
        "time-limit-exceeded" => Expectation::new(&[TimeLimit], &[]),
        "memory-limit-exceeded" => Expectation::new(&[MemoryLimit], &[]),
        "time-limit-exceeded-or-accepted" => Expectation::new(&[], &[TimeLimit]),
        "time-limit-exceeded-or-memory-limit-exceeded" => Expectation::new(&[TimeLimit, MemoryLimit], &[]),
        "rejected" | "incorrect" => Expectation::new(&Verdict::RUN_FAILURES, &[]),
        _ => return None,
    })
}

/// The language for each prefix of a source's `type`. The first match is used.
const LANGUAGES: [(&str, &str); 12] = [
    ("c.", "c"),
    ("cpp.", "cpp"),
    ("csharp.", "csharp"),
    ("go", "go"),
    ("java", "java"),
    ("kotlin", "kotlin"),
    ("pas.", "pascal"),
    ("python.2", "python2"),
    ("python.pypy2", "python2"),
    ("python.", "python3"),
    ("ruby", "ruby"),
    ("rust", "rust"),
];

/// The contents of `<files>`, which the package's programs are built with.
pub(super) struct Resources {
    /// The `files` folder, which has headers such as `testlib.h`.
    folder: PathBuf,
    /// The files that are compiled with each solution.
    graders: Vec<PathBuf>,
    /// The generators, by the name that a test's command uses.
    generators: BTreeMap<String, Arc<Recipe>>,
}

impl Resources {
    pub(super) fn of(root: Element) -> Result<Self> {
        let folder = root.path_in_package("files")?;
        let mut resources = Self { folder, graders: Vec::new(), generators: BTreeMap::new() };
        for list in root.children("files") {
            for file in list.items("resources", "file").filter(is_built_with_solutions) {
                resources.graders.push(path_of(file)?);
            }
            for executable in list.items("executables", "executable") {
                let recipe = resources.jury_recipe(executable)?;
                resources
                    .generators
                    .insert(name_text(recipe.path.file_stem().unwrap_or_default()), recipe.into());
            }
        }
        Ok(resources)
    }

    pub(super) fn generator(&self, name: &str) -> Option<&Arc<Recipe>> {
        self.generators.get(name)
    }

    /// Returns the build settings that the package adds to any solution.
    pub(super) fn for_solutions(&self) -> Recipe {
        Recipe {
            graders: Graders { files: self.graders.clone(), modules: vec!["solution".into()] },
            ..Recipe::default()
        }
    }

    /// Returns the recipe for the `<source>` inside `element`.
    pub(super) fn jury_recipe(&self, element: Element) -> Result<Recipe> {
        let source = element.child("source")?;
        let typed = by_type(source.attribute("type").unwrap_or_default());
        Ok(Recipe {
            path: path_of(source)?,
            is_jury_program: true,
            headers: vec![self.folder.clone()],
            ..typed
        })
    }

    pub(super) fn solution(&self, element: Element) -> Result<Recipe> {
        Ok(Recipe { graders: self.for_solutions().graders, ..self.jury_recipe(element)? })
    }

    /// Returns whether `checker` can be given `--testset` and `--group`. An older testlib refuses any
    /// arguments after the three files.
    pub(super) fn accepts_group_arguments(&self, checker: &Recipe) -> bool {
        let has_new_testlib = || files::mentions(&self.folder.join("testlib.h"), "checker.setGroup");
        files::mentions(&checker.path, "--group")
            || (files::mentions(&checker.path, "testlib.h") && has_new_testlib())
    }
}

fn is_built_with_solutions(file: &Element) -> bool {
    file.attribute("for-types").is_some()
        && file.items("assets", "asset").any(|asset| asset.attribute("name") == Some("solution"))
}

fn path_of(element: Element) -> Result<PathBuf> {
    element.path_in_package(
        element.attribute("path").ok_or_else(|| element.error("this element has no `path` attribute"))?,
    )
}

/// Returns the language and the flags for a source's `type`. If the type is unknown, the file's extension
/// decides later.
fn by_type(kind: &str) -> Recipe {
    let language =
        LANGUAGES.iter().find(|(start, _)| kind.starts_with(start)).map(|(_, name)| name.to_string());
    let mut flags = Vec::new();
    if let Some(year) = cpp_standard(kind) {
        flags.push(BuildFlag::new("cpp", format!("-std=gnu++{year}")));
    }
    if kind == "pas.dpr" {
        flags.push(BuildFlag::new("pascal", "-Mdelphi"));
    }
    Recipe { language, flags, prefers_pypy: kind.contains("pypy"), ..Recipe::default() }
}

/// Returns the C++ standard of a source's `type`, in the spelling that the most versions of g++ accept.
fn cpp_standard(kind: &str) -> Option<&str> {
    match kind.rsplit_once("++").map(|(_, year)| year) {
        Some(year @ ("11" | "14" | "17" | "20")) => Some(year),
        Some("23") => Some("2b"),
        _ if kind == "cpp.ms2017" => Some("17"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_sets_the_language_and_the_standard() {
        for (kind, language, flag) in [
            ("cpp.g++17", Some("cpp"), Some("-std=gnu++17")),
            ("cpp.msys2-mingw64-9-g++17", Some("cpp"), Some("-std=gnu++17")),
            ("cpp.gcc14-64-msys2-g++23", Some("cpp"), Some("-std=gnu++2b")),
            ("cpp.g++", Some("cpp"), None),
            ("c.gcc", Some("c"), None),
            ("python.pypy2", Some("python2"), None),
            ("python.pypy3-64", Some("python3"), None),
            ("java21", Some("java"), None),
            ("d", None, None),
        ] {
            let recipe = by_type(kind);
            assert_eq!(recipe.language.as_deref(), language, "{kind}");
            assert_eq!(recipe.flags.first().map(|flag| flag.flag.as_str()), flag, "{kind}");
        }
    }
}
