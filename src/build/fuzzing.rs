//! Gives the fuzzer what reads a program's files, or what its tools print.

use std::path::{Component, Path, PathBuf};

use super::evidence::{Survey, class_file, declared, functions, java, mentions, python};
use super::languages::{Languages, Syntax};
use super::sources::Sources;
use super::{assignment, dependencies, direct, gather, precompiled, projects, script};
use crate::files;
use crate::model::Recipe;

const SETTINGS_FILES: [&str; 10] = [
    "Makefile",
    "CMakeLists.txt",
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "requirements.txt",
    "go.mod",
    "a.cabal",
    "a.csproj",
    "pom.xml",
];

/// Every source and every file of settings holds `data`.
pub(crate) fn read_project(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let languages = Languages::with(&Default::default());
    let mut sources = Sources::default();
    for extension in languages.0.iter().filter_map(|(_, language)| language.extensions.first()) {
        let path = PathBuf::from(format!("a.{extension}"));
        mentions::of(Syntax::of(&path), &path, &text);
        sources.files.insert(path, data.into());
    }
    for name in SETTINGS_FILES {
        sources.files.insert(name.into(), data.into());
    }
    let _ = Survey::of(&sources, &languages).entry(None);
    declared::starts(&sources);
    declared::python_command(&sources);
    declared::packages(&sources);
    declared::haskell_extensions(&sources);
    declared::csharp_usings(&sources);
    java::public_type(&text);
    python::needed_packages(&text);
    class_file::has_main(data);
    script::interpreter_words(data);
    script::is_compiled(data);
    dependencies::prerequisites(data);
    direct::blame(text.to_string(), &sources);
    functions::defined_names(&text);
    gather::read_for_fuzzing(&text);
    precompiled::read_for_fuzzing(&text);
    projects::read_for_fuzzing(sources);
}

/// The first line is an entry. Each other names a student's file, and all of the text is what each holds.
pub(crate) fn find_part(text: &str) {
    let languages = Languages::with(&Default::default());
    let teacher = tempfile::tempdir().unwrap();
    for name in ["main.c", "main.py", "Main.java"] {
        std::fs::write(teacher.path().join(name), text).unwrap();
    }
    let entry = text.lines().next().filter(|line| !line.is_empty());
    let is_plain = |path: &PathBuf| {
        path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
    };
    let paths =
        text.lines().skip(1).take(8).map(|line| files::normalize_lexically(Path::new(line))).filter(is_plain);
    for overlay in [None, Some(teacher.path())] {
        let mut sources = Sources::default();
        sources.files.extend(paths.clone().map(|path| (path, text.into())));
        let mut recipe =
            Recipe { entry: entry.map(String::from), other_entries: vec!["p2".into()], ..Recipe::default() };
        drop(assignment::fit(&mut sources, &mut recipe, overlay, &Default::default(), &languages));
    }
}
