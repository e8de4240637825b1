//! Combines a student's files with the teacher's overlay.
//!
//! `driver` chooses the teacher's file that starts the program. `placement` finds the student's folder that the overlay
//! goes into. If the student has several versions of what the driver needs, each gives a [`Version`], and the cases
//! choose between them. `student_files` lets the driver call the student's code, and `usage` checks that it does.
//! `completion` and `python_tests` make the driver report that it has finished. `blame` and `build_failure` keep the
//! teacher's mistakes and the teacher's code out of a student's result.

mod blame;
pub(crate) mod build_failure;
mod completion;
mod driver;
mod placement;
pub(super) mod python_tests;
pub(super) mod student_files;
mod usage;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use walkdir::{DirEntry, WalkDir};

pub(crate) use blame::{NODE_PRELUDE_TOOL, absent_dependency, setup_fault_in_run};
pub(crate) use python_tests::PYTHON_RUNNER;
pub(crate) use usage::{Usage, unused_submission};

use self::driver::Drivers;
use self::placement::Placement;
use super::entry::{self, Entry};
use super::languages::{Languages, Syntax, has_extension};
use super::plan::{self, BUILD_SCRIPT, RUN_SCRIPT, is_build_file, is_named_as_test};
use super::scan::{code, python};
use super::tree::{SourceTree, prefer};
use super::{BuildError, ProtectedPaths, gather};
use crate::checkers::encoding::{self, Encoding};
use crate::error::{Error, IoContext};
use crate::files::{self, name_text};
use crate::model::{Driver, Recipe, ToolSettings};

/// The teacher's files.
#[derive(Clone, Default)]
pub(crate) struct Overlay {
    pub(crate) tree: SourceTree,
    /// Those of [`Overlay::python_modules`] that Python finds without the student's help.
    pub(crate) installed_modules: BTreeSet<String>,
}

/// One way to combine a student's files with the overlay.
pub(crate) struct Version {
    pub(crate) tree: SourceTree,
    /// The student's file that sets it apart from the other versions.
    pub(crate) name: Option<PathBuf>,
    pub(crate) is_fallback: bool,
    /// Whether the overlay's script starts the program, whatever the entry is.
    pub(crate) has_script: bool,
    pub(crate) usage: Usage,
}

impl Version {
    /// Wraps the tree of a program that has no overlay.
    pub(crate) fn plain(tree: SourceTree) -> Self {
        Self { tree, name: None, is_fallback: false, has_script: false, usage: Usage::Used }
    }
}

/// The student's side of an overlay, before it is placed.
pub(crate) struct Submission<'a> {
    overlay: &'a Overlay,
    tree: SourceTree,
    /// The student's sources, without their copies of the teacher's unless those are all.
    own: Vec<PathBuf>,
    drivers: Drivers,
    pub(crate) placements: Vec<Placement>,
}

impl Overlay {
    /// Reads the overlay with its tests and their data, but without any cases, reports and programs in its folder.
    pub(crate) fn read(
        folder: &Path,
        protected: &ProtectedPaths,
        languages: &Languages,
    ) -> Result<Self, BuildError> {
        Self::read_except(folder, protected, languages, |entry| files::is_junk(entry.file_name()))
    }

    /// Like [`Overlay::read`], but it also takes the hidden files in which tools keep their settings, such as `.flake8`.
    pub(crate) fn read_with_settings(
        folder: &Path,
        protected: &ProtectedPaths,
        languages: &Languages,
    ) -> Result<Self, BuildError> {
        Self::read_except(folder, protected, languages, |entry| match entry.file_type().is_dir() {
            true => {
                files::is_junk(entry.file_name())
                    && entry.file_name() != ".config"
                    && entry.file_name() != ".cargo"
            }
            false => gather::is_clutter(entry.path(), false),
        })
    }

    fn read_except(
        folder: &Path,
        protected: &ProtectedPaths,
        languages: &Languages,
        is_junk: impl Fn(&DirEntry) -> bool,
    ) -> Result<Self, BuildError> {
        let mut tree = SourceTree::default();
        let root = files::resolve(folder);
        let is_taken = |entry: &DirEntry| {
            let path = entry.path();
            !is_junk(entry)
                && !protected.is_kept_from_overlay(
                    &root,
                    path,
                    languages.is_code(path) || is_build_file(path),
                )
        };
        for entry in WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_taken) {
            let entry = entry.cannot("read the overlay", folder)?;
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            if entry.file_type().is_dir() {
                tree.folders.insert(path.into());
            } else if entry.file_type().is_file() {
                // An error in the teacher's files must not become the student's CE.
                let added = tree.add(path.into(), entry.path(), languages.is_code(path));
                added.map_err(|error| Error::content(folder, None, error))?;
            }
        }
        if tree.files.is_empty() {
            let cause =
                "this folder holds no files, apart from any cases, reports, submissions and reference";
            return Err(Error::content(folder, None, cause).into());
        }
        tree.normalize();
        Ok(Self { tree, installed_modules: BTreeSet::new() })
    }

    /// Converts the data files that were saved with a byte order mark to plain text, as a class's cases are.
    pub(crate) fn decode_data(&mut self) {
        for bytes in self.tree.files.values_mut().filter(|bytes| Encoding::detect(bytes) != Encoding::Plain) {
            let text = encoding::decode(bytes);
            // Binary data can start like a mark.
            if text.is_utf8() {
                *bytes = text.replace("\r\n", "\n");
            }
        }
    }

    /// Lists the top-level modules that the teacher's Python files import.
    pub(crate) fn python_modules(&self) -> BTreeSet<String> {
        let scripts = self.tree.paths().filter(|path| Syntax::of(path) == Syntax::Python);
        let names = scripts.flat_map(|path| python::imports(&self.tree.text(path)));
        names
            .filter_map(|name| name.split('.').next().map(String::from))
            .filter(|name| !name.is_empty())
            .collect()
    }

    fn script(&self) -> Option<&'static Path> {
        [RUN_SCRIPT, BUILD_SCRIPT].map(Path::new).into_iter().find(|name| self.tree.has(name))
    }

    fn has_build_file(&self) -> bool {
        self.tree.paths().any(is_build_file)
    }
}

/// Returns the name and the text of each source file in the overlay and the unit tests of these settings, as far as
/// they can be read.
pub(crate) fn overlay_code(
    tool_settings: &ToolSettings,
    protected: &ProtectedPaths,
) -> Vec<(String, String)> {
    let languages = Languages::with(&tool_settings.languages);
    let mut sources = Vec::new();
    for folder in tool_settings.teachers_folders() {
        let tree = Overlay::read(folder, protected, &languages).unwrap_or_default().tree;
        let code = tree.paths().filter(|path| languages.is_code(path));
        sources.extend(code.map(|path| (files::name_of(path), tree.text(path).into())));
    }
    sources
}

pub(crate) fn without_source() -> BuildError {
    BuildError::Unsupported("it has no source file in a known language to combine with the overlay".into())
}

impl<'a> Submission<'a> {
    pub(crate) fn new(
        mut tree: SourceTree,
        overlay: &'a Overlay,
        recipe: &Recipe,
        languages: &Languages,
    ) -> Result<Self, BuildError> {
        let is_teachers = |name: &&str| overlay.tree.paths().any(|path| entry::names(name, path));
        let name = recipe.entry.as_deref().filter(|name| !is_teachers(name));
        let entry = name.map(|name| Entry { name, others: &recipe.other_entries, languages });
        let named = entry.map(|entry| apply_entry(&mut tree, entry)).transpose()?.unwrap_or_default();

        let mut own: Vec<PathBuf> =
            tree.own_paths().filter(|path| languages.is_code(path)).map(PathBuf::from).collect();
        prefer(&mut own, |path| {
            overlay.tree.paths().all(|teachers| teachers.file_name() != path.file_name())
        });
        if own.is_empty() && !overlay.has_build_file() {
            return Err(without_source());
        }
        let has_drivers = overlay.script().is_none() && !own.is_empty();
        let drivers = if has_drivers {
            driver::choose(overlay, &tree, &own, recipe, languages)?
        } else {
            Drivers::default()
        };
        let placements = placement::find(overlay, &drivers, &tree, &own, &named, name);
        Ok(Self { overlay, tree, own, drivers, placements })
    }

    /// Puts the overlay over the student's files.
    pub(crate) fn version(
        &self,
        placement: &Placement,
        recipe: &Recipe,
        languages: &Languages,
    ) -> Result<Version, BuildError> {
        let Self { own, drivers, .. } = self;
        let (mut tree, mut overlay) = (self.tree.clone(), self.overlay.clone());
        let unfollowed_tests = driver::unfollowed_tests(&overlay.tree, own, drivers);
        let has_build_file = overlay.has_build_file();
        // The teacher's own Makefile may rely on every driver, and Python's tests may import any.
        let keeps_all = has_build_file || !drivers.python_tests.is_empty();
        overlay.tree.files.retain(|path, _| keeps_all || !drivers.unused.contains(path));
        if !has_build_file {
            student_files::rename_demos(&mut overlay.tree, &drivers.libraries);
        }

        let mut anchor = placement.apply(&mut tree);
        let driver = drivers.start();
        if let Some(driver) = driver {
            student_files::make_callable(&mut tree, &mut overlay, driver, &mut anchor);
        }
        if overlay.script().is_some() || tree.paths().all(|path| path.starts_with(&anchor)) {
            tree.descend_into(&std::mem::take(&mut anchor));
        }
        if driver.is_some() || has_build_file {
            tree.files.retain(|path, _| !is_build_file(path));
        }

        let mut description = describe(&overlay, own, drivers, languages);
        description.has_assertions |= unfollowed_tests.is_some();
        description.expects_no_output = recipe.expects_no_output;
        let replaced = student_files::remove_copies(&mut tree, &overlay.tree, &anchor);
        let usage = usage::of(&overlay, &tree, drivers, &replaced, languages)?;
        match driver {
            Some(driver) if Syntax::of(driver) == Syntax::Python && !has_extension(driver, &["py2"]) => {
                python_tests::remove_students_settings(&mut tree);
                let runner =
                    python_tests::runner(&overlay.tree, drivers.chosen.as_deref(), &drivers.python_tests);
                tree.supporting.insert(anchor.join(PYTHON_RUNNER));
                tree.files.insert(anchor.join(PYTHON_RUNNER), runner);
                description.writes_status = true;
            }
            Some(driver) => {
                let must_finish = description.has_assertions || description.expects_no_output;
                description.writes_status = completion::add_to(&mut overlay.tree, driver, must_finish);
            }
            None => {}
        }
        if recipe.expects_no_output {
            let may_be_a_test = |path: &&Path| {
                languages.is_code(path) && (is_named_as_test(path) || !overlay.wanted_by(path).is_empty())
            };
            let start = driver
                .map(PathBuf::as_path)
                .or(overlay.script())
                .or(overlay.tree.paths().find(may_be_a_test));
            if let Some(path) = unfollowed_tests.as_deref().or(start.filter(|_| !description.writes_status)) {
                return Err(BuildError::Unsupported(format!(
                    "nothing can show that the tests of the overlay's {} ran to their end, since every answer is empty; \
                     start them from a `main` or a `run` script, have them print their result last, and make that the answer",
                    name_text(path)
                )));
            }
        }

        let has_script = overlay.script().is_some();
        for (path, bytes) in overlay.tree.files {
            tree.put_over(anchor.join(path), bytes);
        }
        tree.start = driver.map(|driver| anchor.join(driver));
        tree.driver = Some(Arc::new(description));
        let name = placement.name.clone().filter(|_| self.placements.len() > 1);
        Ok(Version { tree, name, is_fallback: placement.is_fallback, has_script, usage })
    }

    /// Words a note if a file with a longer name, such as `solution_final.py`, is only a fallback.
    pub(crate) fn note(&self, languages: &Languages) -> Option<String> {
        let taken = self.placements.first().filter(|first| !first.is_fallback)?.name.as_ref()?;
        let name = name_text(taken.file_stem()?);
        let entry = Entry { name: &name, others: &[], languages };
        let imports_it =
            |path: &Path| self.tree.imports(path).iter().any(|used| used.file_name() == taken.file_name());
        let is_imported =
            |path: &Path| self.tree.imports(taken).iter().any(|used| used.file_name() == path.file_name());
        let mut others =
            self.placements.iter().filter(|other| other.is_fallback).filter_map(|other| other.name.as_ref());
        let other =
            others.find(|path| entry.is_part_of_name(path) && !imports_it(path) && !is_imported(path))?;
        Some(format!("{name} is taken to be {}, not {}", name_text(taken), name_text(other)))
    }
}

/// Sets aside the files of other problems, and other versions of what `entry` names. It returns the named files.
fn apply_entry(tree: &mut SourceTree, entry: Entry) -> Result<Vec<PathBuf>, BuildError> {
    let code: Vec<&Path> = tree.own_paths().filter(|path| entry.languages.is_code(path)).collect();
    let matches = entry.matches(tree, &code);
    if matches.named.is_empty() && matches.similar.is_empty() && !entry.others.is_empty() {
        return Err(plan::missing_entry(tree, entry, Vec::new()));
    }
    let is_other_version = |path: &&Path| {
        !matches.named.iter().any(|named| named == path)
            && matches.named.iter().any(|named| named.file_name() == path.file_name())
    };
    let other_versions: Vec<PathBuf> = code.into_iter().filter(is_other_version).map(PathBuf::from).collect();
    tree.supporting.extend(matches.others.into_iter().chain(other_versions));
    Ok(if matches.named.is_empty() { matches.similar } else { matches.named })
}

fn describe(overlay: &Overlay, own: &[PathBuf], drivers: &Drivers, languages: &Languages) -> Driver {
    let tree = &overlay.tree;
    let is_text =
        |path: &&Path| languages.is_code(path) || is_build_file(path) || path.ends_with("Cargo.toml");
    let asserts = |path: &Path| {
        let code = code::blanked(Syntax::of(path), tree.bytes(path)).to_lowercase();
        languages.is_code(path)
            && code.lines().any(|line| line.contains("assert") && !line.contains("#include"))
    };
    let mut alike = tree
        .paths()
        .filter(|path| drivers.start().is_some_and(|start| Syntax::of(start) == Syntax::of(path)));
    Driver {
        has_assertions: !drivers.python_tests.is_empty() || alike.any(asserts),
        file_names: tree.paths().filter(is_text).map(files::name_of).collect(),
        text: tree.paths().filter(is_text).map(|path| tree.text(path) + "\n").collect(),
        student_modules: driver::student_modules(overlay, own, drivers),
        ..Driver::default()
    }
}
