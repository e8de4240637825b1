//! Combines a solution with the files of a `[[tests]]` suite.
//!
//! [`TeachersFiles`] holds what is known about a suite before any solution is seen. `placement` finds the folder of a
//! solution that the tests belong in, and [`TeachersFiles::combine`] lays them over it, after removing whatever of the
//! student's could steer the framework. `junit_list` reads the names of JUnit tests from their sources.

pub(crate) mod junit_list;
mod placement;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

pub(crate) use placement::Placement;

use super::BuildError;
use super::languages::{Languages, Syntax, has_extension};
use super::overlay::{Overlay, python_tests, student_files};
use super::plan::is_named_as_test;
use super::scan::code;
use super::tree::{SourceTree, distance, parent};
use crate::files::{name_of, name_text, normalize_lexically};
use crate::model::{Driver, Framework, TestRunner};

/// The names, and the starts of names, of the settings files of test frameworks and linters.
const SETTINGS: &str = "pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml tox.ini setup.cfg .flake8 \
    .pylintrc pylintrc ruff.toml .ruff.toml mypy.ini junit-platform.properties jest.config. vitest.config. .mocharc. \
    .babelrc babel.config. .eslintrc eslint.config. nextest.toml CPPLINT.cfg";

/// A student's class of this name would hide JUnit's `@Test` from tests that import it with a wildcard.
const HIDES_ANNOTATION: &str = "Test.java";

/// The teacher's side of one suite.
pub(crate) struct TeachersFiles {
    /// The suite's files, over those of the overlay.
    overlay: Overlay,
    runner: TestRunner,
    /// The files that a built-in framework is to look for tests in.
    pub(crate) test_files: Vec<PathBuf>,
    /// Every path, from the top of the suite, at which a solution may be expected to have a file.
    wanted: BTreeSet<PathBuf>,
    /// Those of them that the tests or the `run` line certainly need.
    needed: BTreeSet<PathBuf>,
}

impl TeachersFiles {
    /// `own` are the paths that come from the suite and not from the overlay, and `reference` are the sources of the
    /// reference solution. The error is worded to follow "the suite `NAME`".
    pub(crate) fn new(
        overlay: Overlay,
        own: &[PathBuf],
        runner: &TestRunner,
        reference: &[PathBuf],
        languages: &Languages,
    ) -> Result<Self, String> {
        let tree = &overlay.tree;
        let holds_tests = |path: &&PathBuf| match runner {
            TestRunner::Framework(Framework::Junit) => Syntax::of(path) == Syntax::Java,
            TestRunner::Framework(_) => {
                let name = name_of(path);
                has_extension(path, &["py"])
                    && (name.starts_with("test")
                        || name.ends_with("_test.py")
                        || python_tests::holds_tests(path, &tree.text(path)))
            }
            TestRunner::Line(_) => false,
        };
        let test_files: Vec<PathBuf> = own.iter().filter(holds_tests).cloned().collect();

        let sources = || own.iter().filter(|path| languages.is_code(path));
        let mut needed: BTreeSet<PathBuf> = sources().flat_map(|path| overlay.wanted_by(path)).collect();
        if let TestRunner::Line(line) = runner {
            let words =
                line.split(|character: char| character.is_whitespace() || "'\";|&<>=()".contains(character));
            let paths =
                words.filter(|word| !word.contains('*')).map(|word| normalize_lexically(word.as_ref()));
            needed.extend(
                paths.filter(|path| path.is_relative() && languages.is_code(path) && !tree.has(path)),
            );
        }
        let of_reference: Vec<&PathBuf> = reference.iter().filter(|path| !tree.has(path)).collect();
        if of_reference.is_empty() && !reference.is_empty() {
            return Err(format!(
                "has its own {}, which would replace every student's; remove that from its files",
                name_text(&reference[0])
            ));
        }
        let mut wanted: BTreeSet<PathBuf> = sources().flat_map(|path| sought_by(&overlay, path)).collect();
        wanted.extend(needed.iter().chain(of_reference).cloned());
        wanted.retain(|path| !tree.has(path) && !path.starts_with("..") && path != Path::new("__init__.py"));
        Ok(Self { overlay, runner: runner.clone(), test_files, wanted, needed })
    }

    pub(crate) fn tree(&self) -> &SourceTree {
        &self.overlay.tree
    }

    /// Describes the suite to the code that tells its missing libraries from a student's missing files.
    ///
    /// A file of tests has to test something, so its only missing module is the student's to write.
    pub(crate) fn describe(&self) -> Driver {
        let tree = self.tree();
        let stem = |path: &PathBuf| name_text(path.file_stem().unwrap_or_default());
        let mut student_modules = Vec::new();
        for path in &self.test_files {
            if let [only] = &self.overlay.wanted_by(path)[..] {
                student_modules.push(stem(only));
            }
        }
        let mut text: String = tree.paths().map(|path| tree.text(path) + "\n").collect();
        if let TestRunner::Line(line) = &self.runner {
            text += line;
            student_modules.extend(self.needed.iter().map(stem));
        }
        Driver { text, student_modules, ..Driver::default() }
    }

    /// Returns the solution's files with the suite's laid over them, and the folder among them that the suite runs in.
    pub(crate) fn combine(
        &self,
        mut tree: SourceTree,
        placement: &Placement,
    ) -> Result<(SourceTree, PathBuf), BuildError> {
        let found = placement.apply(&mut tree);
        let mut outside = tree.split_off_outside(&placement.anchor);
        tree.descend_into(&placement.anchor);
        let language = match self.runner {
            TestRunner::Framework(Framework::Junit) => Some((Syntax::Java, "Java")),
            TestRunner::Framework(_) => Some((Syntax::Python, "Python")),
            TestRunner::Line(_) => None,
        };
        if let Some((syntax, name)) = language
            && tree.own_paths().all(|path| Syntax::of(path) != syntax)
        {
            return Err(BuildError::Unsupported(format!("it has no {name} source file to test")));
        }

        let replaced = student_files::remove_copies(&mut tree, self.tree(), Path::new(""));
        let is_work = |path: &&PathBuf| Syntax::of(path) != Syntax::Unknown && !is_named_as_test(path);
        if let Some(path) = replaced.iter().find(is_work).filter(|_| found.is_empty()) {
            return Err(BuildError::Unsupported(format!(
                "the suite's own {} replaces the solution's, which leaves nothing to test",
                name_text(path)
            )));
        }
        self.remove_tests_and_settings(&mut tree);
        if self.runner == TestRunner::Framework(Framework::Junit) {
            self.keep_one_of_each_class(&mut tree, &found);
            return Ok((self.laid_over(tree), PathBuf::new()));
        }
        let mut tree = self.laid_over(tree);
        if outside.files.is_empty() {
            return Ok((tree, PathBuf::new()));
        }
        // The solution may use the files in its other folders by a path such as `../common`.
        self.remove_tests_and_settings(&mut outside);
        tree.surround_with(outside, &placement.anchor);
        Ok((tree, placement.anchor.clone()))
    }

    /// Returns `tree` with the suite's files in it.
    pub(crate) fn laid_over(&self, mut tree: SourceTree) -> SourceTree {
        for (path, bytes) in &self.tree().files {
            tree.put_over(path.clone(), bytes.clone());
        }
        tree.folders.extend(self.tree().folders.iter().cloned());
        tree
    }

    fn remove_tests_and_settings(&self, tree: &mut SourceTree) {
        python_tests::remove_students_settings(tree);
        let is_settings = |path: &Path| {
            let is_services =
                parent(path).ends_with("META-INF/services") && name_of(path).starts_with("org.junit");
            is_services || SETTINGS.split_whitespace().any(|start| name_of(path).starts_with(start))
        };
        // The Python frameworks are told which files to run, and a `run` line that is one test may be about any file.
        let is_test = |path: &Path| match &self.runner {
            TestRunner::Framework(Framework::Junit) => {
                let has_tests = || {
                    let code = code::blanked(Syntax::Java, tree.bytes(path));
                    code.contains("@Test") || code.contains("@org.junit")
                };
                Syntax::of(path) == Syntax::Java && (path.ends_with(HIDES_ANNOTATION) || has_tests())
            }
            TestRunner::Framework(_) => false,
            runner => !runner.is_one_test() && Syntax::of(path) != Syntax::Unknown && is_named_as_test(path),
        };
        let (tests, others): (Vec<&Path>, Vec<&Path>) = tree.paths().partition(|path| is_test(path));
        let used: BTreeSet<String> = (others.iter().filter(|_| !tests.is_empty()))
            .flat_map(|path| tree.imports(path))
            .chain(self.wanted.iter().filter(|path| !path.ends_with(HIDES_ANNOTATION)).cloned())
            .map(|path| name_of(&path))
            .collect();
        let unused = tests.iter().filter(|path| !used.contains(&name_of(path)));
        let removed: BTreeSet<PathBuf> =
            unused.chain(others.iter().filter(|path| is_settings(path))).map(PathBuf::from).collect();
        tree.files.retain(|path, _| !removed.contains(path));
    }

    /// Leaves one file for each Java class, under the name that the compiler wants: the teacher's, or else the one
    /// nearest to the files that were `found` for the tests.
    fn keep_one_of_each_class(&self, tree: &mut SourceTree, found: &[PathBuf]) {
        let near = found.first().map_or(Path::new("Main.java"), PathBuf::as_path);
        let mut sources: Vec<(PathBuf, PathBuf)> = java_classes(tree).collect();
        sources.sort_by_cached_key(|(path, class)| {
            (!found.contains(path), path.file_name() != class.file_name(), distance(near, path))
        });
        let mut taken: BTreeSet<PathBuf> = java_classes(self.tree()).map(|(_, class)| class).collect();
        for (path, class) in sources {
            let name = path.with_file_name(class.file_name().unwrap_or_default());
            if class.ends_with("module-info.java") || !taken.insert(class) {
                tree.files.remove(&path);
            } else if !tree.has(&name) {
                tree.rename(&path, name);
            }
        }
    }
}

/// Lists each Java source with the path that its package and its public class give it.
fn java_classes(tree: &SourceTree) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    tree.paths().filter(|path| Syntax::of(path) == Syntax::Java).map(|path| {
        let code = code::blanked(Syntax::Java, tree.bytes(path));
        // The blanked code has lost any letters beyond ASCII.
        let public = code::top_level_types(&code).into_iter().find(|found| found.is_public);
        let public = public.filter(|found| tree.bytes(path).contains_str(found.name));
        let name = public.map_or(name_of(path), |found| format!("{}.java", found.name));
        (path.into(), package_folder(&code).join(name))
    })
}

fn package_folder(code: &str) -> PathBuf {
    code::package_of(code).replace('.', "/").into()
}

/// Lists the paths at which the teacher's file `caller` may look for a file of the solution's.
fn sought_by(overlay: &Overlay, caller: &Path) -> Vec<PathBuf> {
    let tree = &overlay.tree;
    if Syntax::of(caller) == Syntax::Java {
        let package = package_folder(&code::blanked(Syntax::Java, tree.bytes(caller)));
        let text = tree.text(caller);
        // Tests that use reflection name their classes in strings.
        let quoted =
            code::quoted(&text).filter(|name| !name.is_empty() && name.chars().all(code::is_in_name));
        let names = tree.imports(caller).into_iter().chain(quoted.map(|name| format!("{name}.java").into()));
        return names.map(|name| if name.iter().count() == 1 { package.join(name) } else { name }).collect();
    }
    let is_installed = |path: &PathBuf| {
        let top = Path::new(path.iter().next().unwrap_or_default());
        overlay.installed_modules.contains(&name_text(top.file_stem().unwrap_or_default()))
    };
    let imports = tree.imports(caller);
    let is_imported = |path: &PathBuf| {
        Syntax::of(caller) != Syntax::Python || imports.iter().any(|name| path.ends_with(name))
    };
    overlay.asked_for(caller).into_iter().filter(|path| !is_installed(path) && is_imported(path)).collect()
}
