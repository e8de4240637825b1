//! Finds JUnit, compiles a solution together with the tests, and makes the command that runs them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::{Site, Stored, own_sources};
use crate::build::BuildError;
use crate::build::build_dir::{BuildDir, OUTPUT_PREFIX};
use crate::build::runtimes::{self, RuntimeStart};
use crate::exec::Command;
use crate::files::{self, name_of, name_text};
use crate::resolve::languages::{Syntax, has_extension};
use crate::resolve::overlay::build_failure::file_with_syntax_error;
use crate::resolve::scan::code;
use crate::resolve::tree::{SourceTree, parent};
use crate::resolve::unit_tests::TeachersFiles;
use crate::units::list_first_few;

const SYSTEM_JARS: &str = "/usr/share/java";
const JAVAC_FLAGS: &str = "-J-XX:+UseSerialGC -J-XX:-UsePerfData -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -proc:none \
    -nowarn -parameters -g";

/// One version of JUnit.
struct Version {
    /// The class of ours that runs it, and that class's source.
    runner: (&'static str, &'static str),
    /// The jars that it needs, as Debian names them.
    jars: &'static str,
    advice: &'static str,
}

const JUNIT_4: Version = Version {
    runner: ("JUnit4", include_str!("java/JUnit4.java")),
    jars: "junit4 hamcrest",
    advice: "JUnit 4 is not installed; run `apt install junit4`, or put the jars of junit and hamcrest",
};
const JUNIT_5: Version = Version {
    runner: ("JUnit5", include_str!("java/JUnit5.java")),
    jars: "junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons junit-platform-engine \
           junit-platform-launcher opentest4j apiguardian-api univocity-parsers",
    advice: "JUnit 5 is not installed; run `apt install junit5`, or put the jar of junit-platform-console-standalone",
};
/// Libraries of the system that are added if the tests mention their packages.
const LIBRARIES: [(&str, &str); 3] =
    [("org.assertj", "assertj-core"), ("org.hamcrest", "hamcrest"), ("org.mockito", "mockito-core")];

/// JUnit, as one suite needs it.
pub(super) struct Junit {
    /// The folder of our compiled runners, the teacher's jars, and the jars that are installed.
    class_path: Vec<PathBuf>,
    /// The runners to use, `--`, and the teacher's classes.
    arguments: Vec<String>,
}

impl Junit {
    /// Finds the versions of JUnit that the tests use, and compiles our runners against them.
    pub(super) fn find(site: Site, files: &TeachersFiles) -> Result<Self, BuildError> {
        let tree = files.tree();
        let mut classes = Vec::new();
        let mut text = String::new();
        for path in &files.test_files {
            let code = code::blanked(Syntax::Java, tree.bytes(path));
            let qualify =
                |name: &str| format!("{}.{name}", code::package_of(&code)).trim_start_matches('.').into();
            let types = code::top_level_types(&code);
            // The blanked code has lost any letters beyond ASCII, but a public class is named like its file.
            let stem = name_text(path.file_stem().unwrap_or_default());
            classes
                .extend(types.iter().map(|found| qualify(if found.is_public { &stem } else { found.name })));
            text += &code;
        }
        let has_version_4 = ["org.junit.Test", "org.junit.*", "org.junit.runner", "junit.framework"];
        let mut versions = Vec::from_iter(text.contains("org.junit.jupiter").then_some(&JUNIT_5));
        if versions.is_empty() || has_version_4.iter().any(|name| text.contains(name)) {
            versions.insert(0, &JUNIT_4);
        }

        let libraries = LIBRARIES.iter().filter(|(package, _)| text.contains(package)).map(|(_, jar)| *jar);
        let names = versions.iter().flat_map(|version| version.jars.split_whitespace()).chain(libraries);
        let system = names.map(|name| Path::new(SYSTEM_JARS).join(format!("{name}.jar")));
        let installed: Vec<PathBuf> =
            class_path_variable().chain(system.filter(|jar| jar.is_file())).collect();

        let mut runners = own_sources(&[("TestLog.java", include_str!("java/TestLog.java"))]);
        for (name, source) in versions.iter().map(|version| version.runner) {
            runners.put_over(format!("{name}.java").into(), source.into());
        }
        let jars: Vec<PathBuf> =
            tree.paths().filter(|path| has_extension(path, &["jar"])).map(Into::into).collect();
        jars.iter().for_each(|jar| runners.put_over(jar.clone(), tree.bytes(jar).into()));
        let class_path = [&jars[..], &installed].concat();
        let stored = site.store(&runners, &joined(&class_path), |dir| {
            let error = match compile(dir, &java_sources(&runners), &class_path) {
                Err(BuildError::Rejected(log)) => log,
                other => return other.map(|()| None),
            };
            let missing = versions.iter().find(|version| error.contains(version.runner.0));
            Err(BuildError::Unsupported(match missing {
                Some(version) => format!("{} among its files or on CLASSPATH", version.advice),
                None => format!("it needs Java 11 or later: {error}"),
            }))
        })?;

        let own = [OUTPUT_PREFIX.as_ref()].into_iter().chain(jars.iter().map(PathBuf::as_path));
        let runners = versions.iter().map(|version| format!("casejudge.{}", version.runner.0));
        Ok(Self {
            class_path: own.map(|path| stored.folder.join(path)).chain(installed).collect(),
            arguments: runners.chain(["--".into()]).chain(classes).collect(),
        })
    }

    /// Compiles the solution and the tests in `tree`. It returns their cache entry, the command, and any note.
    pub(super) fn build(
        &self,
        site: Site,
        tree: &SourceTree,
    ) -> Result<(Stored, Command, Option<String>), BuildError> {
        // A jar of the student's comes last, and is left out if it could change how JUnit behaves.
        let is_library = |path: &&Path| {
            let steers = ["junit-platform.properties", "META-INF/services/org.junit", "org/junit/"];
            has_extension(path, &["jar"])
                && !tree.overlaid.contains(*path)
                && !steers.iter().any(|name| tree.bytes(path).contains_str(name))
        };
        let jars: Vec<PathBuf> = tree.paths().filter(is_library).map(Into::into).collect();
        let class_path = [&self.class_path[..], &jars].concat();
        let stored = site.store(tree, &joined(&class_path), |dir| compile_needed(dir, tree, &class_path));
        let stored = stored.map_err(|error| blame_tests(site, tree, error))?;

        let settings = tree.paths().filter(|path| path.ends_with("junit-platform.properties")).map(parent);
        let resources =
            tree.folders.iter().map(PathBuf::as_path).filter(|folder| folder.ends_with("resources"));
        let own = [OUTPUT_PREFIX.as_ref()].into_iter().chain(settings).chain(resources);
        let own = own.chain(jars.iter().map(PathBuf::as_path)).map(|path| stored.folder.join(path));
        let class_path: Vec<PathBuf> = self.class_path.iter().cloned().chain(own).collect();

        let java = site.runtime("java")?;
        let mut command = java.command(&["-ea", "-Dfile.encoding=UTF-8", "-Djava.awt.headless=true", "-cp"]);
        command.push(joined(&class_path));
        command.push("casejudge.TestLog");
        self.arguments.iter().for_each(|argument| command.push(argument));
        command.needs.readable.extend(self.class_path.iter().cloned());
        runtimes::fit(&java, RuntimeStart::Direct, &mut command, || site.builder.cache())?;
        let note = stored.manifest.1.clone();
        Ok((stored, command, note))
    }
}

/// Lists the jars on the user's `CLASSPATH`. Its folders are left out, since one may hold the cases.
fn class_path_variable() -> impl Iterator<Item = PathBuf> {
    let places: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("CLASSPATH").unwrap_or_default()).collect();
    let expand = |place: PathBuf| match place.ends_with("*") {
        true => files::visible_entries(files::folder_of(&place)).unwrap_or_default(),
        false => vec![place],
    };
    places
        .into_iter()
        .flat_map(expand)
        .filter(|path| has_extension(path, &["jar"]))
        .map(|jar| files::resolve(&jar))
}

fn joined(class_path: &[PathBuf]) -> OsString {
    Vec::from_iter(class_path.iter().map(|path| path.as_os_str())).join(":".as_ref())
}

fn java_sources(tree: &SourceTree) -> Vec<&Path> {
    tree.paths().filter(|path| path.extension().is_some_and(|extension| extension == "java")).collect()
}

/// Gives the compiler's command for people to read, without the paths of this machine's jars.
pub(super) fn describe_compiling() -> String {
    format!("javac {} -cp JARS SOURCES TESTS", Vec::from_iter(JAVAC_FLAGS.split_whitespace()).join(" "))
}

fn compile(dir: &mut BuildDir, sources: &[&Path], class_path: &[PathBuf]) -> Result<(), BuildError> {
    let name =
        dir.policy.languages.named("java").and_then(|java| java.build.as_ref()?.tool()).unwrap_or("javac");
    let mut command = dir.tool(name)?.command(&Vec::from_iter(JAVAC_FLAGS.split_whitespace()));
    for word in
        ["-d".into(), OUTPUT_PREFIX.into(), "-sourcepath".into(), "".into(), "-cp".into(), joined(class_path)]
    {
        command.push(word);
    }
    sources.iter().for_each(|source| command.push(Path::new(".").join(source)));
    command.needs.readable.extend(class_path.iter().filter(|path| path.is_absolute()).cloned());
    dir.first_failure = None;
    dir.run(command)
}

/// Compiles the sources of `tree`. A student's file that has errors is left out if no other file names it, and the
/// note then says so.
fn compile_needed(
    dir: &mut BuildDir,
    tree: &SourceTree,
    class_path: &[PathBuf],
) -> Result<Option<String>, BuildError> {
    let mut sources = java_sources(tree);
    let mut dropped = Vec::new();
    loop {
        let Err(error) = compile(dir, &sources, class_path) else {
            let names = list_first_few(dropped.iter().map(name_text), 4);
            return Ok((!dropped.is_empty())
                .then(|| format!("built without these files, which do not compile: {names}")));
        };
        let log = dir.first_failure.take().unwrap_or_default();
        let needed = needed_by_tests(tree, &sources);
        let is_rejected = |path: &Path| {
            let place = format!("./{}:", path.display());
            log.lines().any(|line| line.starts_with(&place) && line.contains("error"))
        };
        let count = dropped.len();
        dropped.extend(sources.extract_if(.., |path| is_rejected(path) && !needed.contains(path)));
        if dropped.len() == count || dir.was_stopped {
            return Err(error);
        }
    }
}

/// Lists the teacher's sources, and those that they name, directly or through others.
fn needed_by_tests<'a>(tree: &SourceTree, sources: &[&'a Path]) -> Vec<&'a Path> {
    let (mut needed, mut others): (Vec<&Path>, Vec<&Path>) =
        sources.iter().partition(|path| tree.overlaid.contains(**path));
    let mut next = 0;
    while let Some(text) = needed.get(next).map(|path| tree.text(path)) {
        let is_named = |path: &mut &Path| code::has_word(&text, name_of(path).trim_end_matches(".java"));
        needed.extend(others.extract_if(.., is_named));
        next += 1;
    }
    needed
}

/// Makes a compile error the set-up's if no reference has shown otherwise, and the tests have a syntax error or import
/// what no library has. A library's package is told from a student's by its domain name.
fn blame_tests(site: Site, tree: &SourceTree, error: BuildError) -> BuildError {
    /// It captures the file, what that imports, and the package of that.
    static FAILED_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"([^/\s]+):\d+: error: .*\n\s*import\s+(?:static\s+)?(([a-z]\w*(?:\.[a-z]\w*)+)\.[\w.*]+)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let (BuildError::Rejected(log), false) = (&error, site.setup().has_reference()) else { return error };
    let is_teachers = |name: &str| tree.overlaid.iter().any(|path| path.ends_with(name));
    if let Some(name) = file_with_syntax_error(log, is_teachers) {
        return BuildError::Unsupported(format!("the suite's {name} does not compile with this Java\n{log}"));
    }
    let is_in_sources = |package: &str| {
        let declares_it =
            |path: &&Path| code::package_of(&code::blanked(Syntax::Java, tree.bytes(path))) == package;
        java_sources(tree).iter().any(declares_it)
    };
    match FAILED_IMPORT.captures_iter(log).find(|found| is_teachers(&found[1]) && !is_in_sources(&found[3])) {
        Some(found) => BuildError::Unsupported(format!(
            "the tests import {}, which is neither installed nor submitted; put a jar that has it among their files, \
             or set a `reference` if students are to write it",
            &found[2]
        )),
        None => error,
    }
}
