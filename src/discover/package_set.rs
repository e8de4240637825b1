//! Loads the packages that the search finds, applies the user's settings to them, and adds them to the suite.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::case_files;
use super::config::{self, Config};
use super::context::FolderContext;
use super::ids::natural_key;
use super::package::{LoadedPackage, PackageFormat, PackageSource};
use super::registry::PACKAGE_FORMATS;
use super::roots::SearchRoot;
use super::walk::{FolderListing, FolderLocation};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CaseSpec, Diagnostic, SettingsLayer, Suite};

/// The folders of a package that are only for people to look at. A dangling link in one of them does not affect
/// judging.
const NOT_FOR_JUDGING: [&str; 9] = [
    "attachments",
    "att",
    "statement",
    "statements",
    "problem_statement",
    "testo",
    "input_visualizer",
    "output_visualizer",
    "visualizers",
];

/// The packages found so far.
pub(super) struct PackageSet<'a> {
    /// The packages by the natural sort key of their scope, which is their order in the suite.
    by_scope: BTreeMap<Box<[u8]>, LoadedPackage>,
    /// The command-line flags.
    overrides: &'a SettingsLayer,
}

impl<'a> PackageSet<'a> {
    pub(super) fn new(overrides: &'a SettingsLayer) -> Self {
        Self { by_scope: BTreeMap::new(), overrides }
    }

    /// Runs the reader of `format` on `folder`.
    ///
    /// `above` is the context of the parent folder, and `config` is the `casejudge.toml` in the package's top
    /// folder. Only that file and the flags override the package's limits and checker.
    pub(super) fn load(
        &self,
        format: &PackageFormat,
        folder: &Path,
        location: FolderLocation,
        above: &FolderContext,
        config: Option<&Config>,
    ) -> Result<LoadedPackage> {
        if let Some(config) = config.filter(|config| !config.generated.is_empty()) {
            let cause =
                "`[[generate]]` is for plain sets; a package declares its cases as its own format does";
            return Err(Error::content(&config.path, None, cause));
        }
        // A package defines its limits and its checker, so it inherits only a few settings.
        let tool_settings = Arc::clone(&above.spec.tool_settings);
        let mut base =
            CaseSpec { tool_settings, reuse: above.spec.reuse, is_in_package: true, ..CaseSpec::default() };
        base.adjustments.clone_from(&above.spec.adjustments);
        base.checking.never_guess = true;
        base.validation.ignored_codes.clone_from(&above.spec.validation.ignored_codes);
        base.validation.root_folder = Some(location.resolved.into());
        if let Some(config) = config.filter(|config| config.layout.is_some()) {
            let cause = "`[layout]` is for plain sets; a package is laid out as its own format says";
            return Err(Error::content(&config.path, None, cause));
        }
        let config_layer = config.map(Config::layer).unwrap_or_default();
        let apply_overrides =
            |spec: CaseSpec| Arc::new(spec.with_layer(&config_layer).with_layer(self.overrides).finish());
        let mut loaded = (format.read)(PackageSource {
            folder,
            scope: location.name,
            base,
            apply_overrides: &apply_overrides,
        })?;
        loaded.notes.extend(above.notes_for_packages.iter().cloned());
        if let Some(config) = config.filter(|config| config.declared_groups.has_points()) {
            let cause = "`points` are not used; a package scores its groups as its own format says";
            loaded.notes.push(Diagnostic::new(&config.path, cause));
        }
        Ok(loaded)
    }

    /// Adds a package, and returns how many of its cases the current root selects. If several roots name
    /// parts of one package, their selections are combined.
    pub(super) fn add(
        &mut self,
        mut loaded: LoadedPackage,
        location: FolderLocation,
        context: &FolderContext,
    ) -> usize {
        select_and_hide(&mut loaded, location, context);
        let selected = loaded.cases.iter().filter(|case| case.selected).count();
        match self.by_scope.entry(natural_key(&loaded.package.scope)) {
            Entry::Vacant(entry) => {
                entry.insert(loaded);
            }
            Entry::Occupied(mut entry) => {
                for (known, again) in entry.get_mut().cases.iter_mut().zip(loaded.cases) {
                    known.selected |= again.selected;
                }
            }
        }
        selected
    }

    /// Looks in one folder of the package `scope` for things that its reader would silently ignore: dangling
    /// links, a `casejudge.toml` below the top folder, and expected exit codes or files, which only plain
    /// cases support.
    ///
    /// A misplaced `casejudge.toml` stops the command, and the others are added to `errors`.
    pub(super) fn check_folder(
        &self,
        root: &SearchRoot,
        folder: &FolderListing,
        scope: &str,
        errors: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let Some(LoadedPackage { package, cases, .. }) = self.by_scope.get(&natural_key(scope)) else {
            return Ok(());
        };
        let holds_cases = || cases.iter().any(|case| case.input.starts_with(&folder.path));
        let holds_solutions = || {
            package
                .solutions
                .iter()
                .any(|solution| files::folder_of(&solution.recipe.path).starts_with(&folder.path))
        };
        if let Some(path) = folder.settings_file(config::FILE_NAME)
            && folder.path != package.path
            && (holds_cases() || holds_solutions())
        {
            let cause = "a package reads this file only in its top folder; move it there";
            return Err(Error::content(&path, None, cause));
        }
        let is_needed = |path: &Path| {
            let within = path.strip_prefix(&package.path).unwrap_or(path);
            let is_data = PACKAGE_FORMATS.iter().any(|format| within.starts_with(format.data_folder));
            let is_left_out = |only: &PathBuf| is_data && !root.resolved.join(within).starts_with(only);
            !root.only.as_ref().is_some_and(is_left_out)
                && !NOT_FOR_JUDGING.iter().any(|name| within.starts_with(name))
                // A case's input needs no error here: it is generated if declared, and is otherwise `JE`.
                && !cases.iter().any(|case| *case.input == *path)
        };
        errors.extend(folder.critical_links.iter().filter(|link| is_needed(&link.path)).cloned());
        for name in folder.files.iter().chain(&folder.case_folders) {
            if case_files::is_expectation_name(name)
                && let path = folder.path.join(&**name)
                && cases.iter().any(|case| case.input.with_extension("") == path.with_extension(""))
                && is_needed(&path)
            {
                let cause = "not checked: only the cases of a plain set can expect an exit code or files";
                errors.push(Diagnostic::new(&path, cause));
            }
        }
        Ok(())
    }

    /// Appends all packages to `suite`.
    pub(super) fn finish(self, suite: &mut Suite) {
        for loaded in self.by_scope.into_values() {
            append_package(suite, loaded);
        }
    }
}

/// Sets the properties of each case that depend on its path: whether PATH selects it, and whether it is
/// hidden.
fn select_and_hide(loaded: &mut LoadedPackage, location: FolderLocation, context: &FolderContext) {
    for case in &mut loaded.cases {
        let input =
            location.resolved.join(case.input.strip_prefix(&loaded.package.path).unwrap_or(&case.input));
        case.selected = location.only.is_none_or(|only| input.starts_with(only));
        let original = loaded.included.get(&case.id);
        if context.hides(&input) || original.is_some_and(|original| context.hides(&files::resolve(original)))
        {
            Arc::make_mut(&mut case.spec).hidden = true;
        }
        context.hide_if_linked(case);
    }
}

/// Moves a package's cases, groups and diagnostics into `suite`.
fn append_package(suite: &mut Suite, loaded: LoadedPackage) {
    let LoadedPackage { mut package, mut cases, samples, included: _, groups, notes, errors } = loaded;
    for case in &mut cases {
        case.is_secret = !samples.contains(&case.id);
    }
    package.cases = suite.cases.len()..suite.cases.len() + cases.len();
    if package.scope.is_empty() {
        // The package's root group replaces the suite's.
        suite.groups.clear();
    }
    suite.cases.extend(cases);
    suite.groups.extend(groups.into_vec());
    suite.notes.extend(notes);
    suite.errors.extend(errors);
    suite.packages.push(package);
}
