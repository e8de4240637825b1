//! Gives the fuzzer the functions that read a program's files, or what its tools print.

use std::path::{Component, Path, PathBuf};

use super::{compile, dependencies, precompiled};
use crate::files;
use crate::model::Recipe;
use crate::resolve::languages::{Languages, Syntax};
use crate::resolve::overlay::{Overlay, Submission};
use crate::resolve::scan::{code, manifests};
use crate::resolve::tree::SourceTree;
use crate::resolve::{plan, script};

const MANIFESTS: &str = "Makefile CMakeLists.txt Cargo.toml package.json pyproject.toml requirements.txt a.cabal a.csproj pom.xml";

/// Plans the build of a project in which every source and every manifest holds `data`.
pub(crate) fn read_project(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let languages = Languages::with(&Default::default());
    let extensions = languages.0.iter().filter_map(|(_, language)| language.extensions.first());
    let names =
        extensions.map(|extension| format!("a.{extension}")).chain(MANIFESTS.split(' ').map(String::from));
    let mut tree = SourceTree::default();
    tree.files.extend(names.map(|name| (name.into(), data.into())));
    tree.normalize();
    for path in tree.paths() {
        tree.imports(path);
        code::defined_names(Syntax::of(path), data);
        code::package_of(&code::blanked(Syntax::of(path), data));
    }
    plan::resolve(&mut tree, &Recipe::default(), &languages, false);
    compile::missing_package(&text, &manifests::packages(&tree));
    manifests::haskell_extensions(&tree);
    manifests::csharp_usings(&tree, "a.cs".as_ref());
    script::interpreter_words(data);
    script::is_compiled(data);
    dependencies::prerequisites(data);
    precompiled::read_for_fuzzing(&text);
}

/// The first line is an entry. Each other names a student's file, and all of the text is what each holds.
pub(crate) fn find_part(text: &str) {
    let languages = Languages::with(&Default::default());
    let entry = text.lines().next().filter(|line| !line.is_empty());
    let recipe =
        Recipe { entry: entry.map(String::from), other_entries: vec!["p2".into()], ..Recipe::default() };
    let is_plain = |path: &PathBuf| {
        path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
    };
    let paths =
        text.lines().skip(1).take(8).map(|line| files::normalize_lexically(Path::new(line))).filter(is_plain);
    let mut tree = SourceTree::default();
    tree.files.extend(paths.map(|path| (path, text.into())));
    plan::resolve(&mut tree.clone(), &recipe, &languages, true);
    let overlay = Overlay {
        tree: SourceTree::of(&["main.c", "main.py", "Main.java"].map(|name| (name, text))),
        ..Overlay::default()
    };
    if let Ok(submission) = Submission::new(tree, &overlay, &recipe, &languages) {
        submission
            .placements
            .iter()
            .for_each(|placement| drop(submission.version(placement, &recipe, &languages)));
    }
}
