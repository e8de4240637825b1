//! How a `<source>` is built: by its type, and with the package's `<files>`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::path_in_package;
use super::xml::Element;
use crate::error::Result;
use crate::files::{self, name_text};
use crate::model::{BuildFlag, Graders, Recipe};

/// By how a source's type starts.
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

pub(super) struct Resources {
    folder: PathBuf,
    graders: Vec<PathBuf>,
    /// By the name that a test's command uses.
    generators: BTreeMap<String, Arc<Recipe>>,
}

impl Resources {
    pub(super) fn of(root: Element) -> Result<Self> {
        let folder = path_in_package(root, "files")?;
        let mut resources = Self { folder, graders: Vec::new(), generators: BTreeMap::new() };
        for list in root.children("files") {
            for file in list.items("resources", "file").filter(is_built_with_solutions) {
                resources.graders.push(path_of(file)?);
            }
            for executable in list.items("executables", "executable") {
                let recipe = resources.helper(executable)?;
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

    /// What the package adds to any solution.
    pub(super) fn for_solutions(&self) -> Recipe {
        Recipe {
            graders: Graders { files: self.graders.clone(), modules: vec!["solution".into()] },
            ..Recipe::default()
        }
    }

    /// `element` holds a `<source>`.
    pub(super) fn helper(&self, element: Element) -> Result<Recipe> {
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
        Ok(Recipe { graders: self.for_solutions().graders, ..self.helper(element)? })
    }

    /// An older testlib refuses any arguments after the three files.
    pub(super) fn can_tell_group_to(&self, checker: &Recipe) -> bool {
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
    path_in_package(element, element.attribute("path").ok_or_else(|| element.fault("this has no path"))?)
}

/// For a type that is not known, the file's extension decides.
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

/// As g++ has spelt it for longest.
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
            assert_eq!(recipe.flags.first().map(|flag| flag.word.as_str()), flag, "{kind}");
        }
    }
}
