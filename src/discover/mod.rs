//! Discovery: paths go in, and a [`Suite`] of cases, groups and packages comes out.
//!
//! [`discover`] turns each path into a search root, lists the folders below it, and hands each folder to one
//! reader. Every layout and package format has its own reader, and all readers produce the same model types,
//! so no later stage needs to know which format a case came from. A package's policy, such as a derived time
//! limit or a solution's expected verdict, leaves this module as data in the suite.
//!
//! | Step | Modules |
//! |---|---|
//! | Resolve the paths and unpack archives | `roots`, `archive` |
//! | List the folders and choose a reader for each | `walk`, `search`, `registry` |
//! | Read `casejudge.toml` and pass its settings down the tree | `config`, `context` |
//! | Read plain cases, by their file names or by a `[layout]` | `plain`, `case_files`, `custom_layout` |
//! | Read the suites of `[[tests]]` | `unit_tests` |
//! | Read a problem package | `icpc`, `polygon`, `library_checker`, `cms` |
//! | Refuse a problem in a format that has no reader | `other_formats` |
//! | Collect the packages and check them against a contest's list | `package_set`, `contest` |
//! | Apply `--filter` and `--shard` | `selection` |
//! | Shared by the readers | `package`, `ids`, `settings_files`, `yaml`, `xml` |
//!
//! Discovery runs no programs. It opens settings files, but pairs inputs and answers by name alone (unless a
//! `[layout]` has to look inside an input), which keeps it fast on very large sets. A case whose files have
//! to be generated gets a `Declaration`, which a later stage carries out.
//!
//! Nothing may be left out silently, because a run that skipped part of a set would look like a pass. So
//! trouble is reported at one of four levels:
//!
//! - An `Err` stops the command, for example when a `casejudge.toml` is invalid or there are no cases at all.
//! - An entry in `Suite::errors` names something that cannot be judged, such as one broken package of a
//!   contest. The rest is judged, but the run cannot pass.
//! - An error attached to one case, such as an answer without an input, makes that case `JE`.
//! - An entry in `Suite::notes` is only information.
//!
//! To add a package format, write a module with a `PackageFormat` constant and list it in `registry`.

mod archive;
mod case_files;
mod cms;
pub(crate) mod config;
mod contest;
mod context;
mod custom_layout;
pub(crate) mod icpc;
mod ids;
mod library_checker;
mod other_formats;
mod package;
mod package_set;
mod plain;
pub(crate) mod polygon;
mod registry;
mod roots;
mod search;
pub(crate) mod selection;
pub(crate) mod settings_files;
mod unit_tests;
mod walk;
mod xml;
pub(crate) mod yaml;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;
use crate::model::{Case, CaseSpec, Diagnostic, SettingsLayer, Suite};
use context::FolderContext;
use registry::PACKAGE_FORMATS;
use roots::SearchRoot;
use search::Search;

pub(crate) use case_files::answer_path_for;
pub(crate) use ids::natural_key;
pub(crate) use roots::default_path;

/// Finds all cases under `paths`, each of which is a folder, a single file or an archive.
///
/// `overrides` holds the command-line flags, which win over every settings file. `skipped` lists folders that
/// must not be searched, such as the solutions being judged. A report folder does not belong there: the
/// search leaves out a report's own files, and still finds any cases beside them.
///
/// Finding no case at all is an error.
pub(crate) fn discover(paths: &[PathBuf], overrides: &SettingsLayer, skipped: &[PathBuf]) -> Result<Suite> {
    let mut suite = Suite::default();
    let mut roots = Vec::new();
    for path in paths {
        roots.push(SearchRoot::open(path, &mut suite.unpacked)?);
    }
    let id_base = files::common_folder(roots.iter().map(SearchRoot::virtual_folder));
    // A final symbolic link is not resolved. Its target is up to the solution's author, who must not be able
    // to exclude cases with it.
    let skipped: Vec<_> = skipped.iter().map(|path| files::resolve_parent(path)).collect();
    let mut search = Search::new(suite, &id_base, &skipped, overrides);
    let mut empty_paths = Vec::new();
    for (root, path) in roots.iter().zip(paths) {
        let errors_before = search.error_count();
        let found = search.add_root(root)?;
        let has_refused = search.error_count() > errors_before;
        // A single file without a case is no error, because a shell's `*` also matches unrelated files.
        if found == 0 && !has_refused && (path.is_dir() || root.archive.is_some()) {
            empty_paths
                .push(Diagnostic::new(path, "not judged: this was given as a PATH, and holds no cases"));
        }
    }
    let layout = search.last_layout();
    let mut suite = search.finish()?;
    for root in &roots {
        if let (Some(path), Some(only)) = (&root.absent, &root.only)
            && suite.errors.is_empty()
            && !suite.cases.iter().any(|case| is_declared_within(case, only))
        {
            return Err(roots::no_such_path(path));
        }
    }
    if suite.cases.iter().any(|case| case.selected) || !suite.test_suites.is_empty() {
        suite.errors.extend(empty_paths);
        return Ok(suite);
    }
    Err(no_cases_error(&suite, paths, layout))
}

/// Returns whether `case` is declared, and its input belongs at or below the path `resolved`.
fn is_declared_within(case: &Case, resolved: &Path) -> bool {
    case.declared.is_some() && files::resolve_parent(&case.input).starts_with(resolved)
}

/// Explains why a search found no cases. `layout` is the input pattern of a `[layout]`, if one applied.
fn no_cases_error(suite: &Suite, paths: &[PathBuf], layout: Option<String>) -> Error {
    if !suite.errors.is_empty() {
        let errors: Vec<&str> = suite.errors.iter().map(|error| error.text.as_str()).collect();
        return Error::setup(suite.with_archive_names(&errors.join("\n")));
    }
    let searched: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    if let Some(inputs) = layout {
        let searched = searched.join(", ");
        return Error::setup(format!("no cases under {searched}. Looked for {inputs}, as `[layout]` says"));
    }
    for format in PACKAGE_FORMATS {
        let marker_in =
            |path| format.markers.iter().find_map(|marker| settings_files::find(path, marker).ok()?);
        if let Some(marker) = paths.iter().map(PathBuf::as_path).find_map(marker_in)
            && !(format.recognises)(files::folder_of(&marker))
        {
            return Error::content(&marker, None, format!("no cases: a package also needs {}", format.needs));
        }
    }
    let mut names = case_files::LAYOUTS.to_vec();
    names.extend(PACKAGE_FORMATS.iter().map(|format| format.markers[0]));
    let last = names.pop().unwrap_or_default();
    Error::setup(format!(
        "no cases under {}. Looked for {} and {last}. `casejudge init` writes some to start from",
        searched.join(", "),
        names.join(", "),
    ))
}

/// The settings that a new case in some folder would be judged with. `stress` uses them for the inputs that
/// it generates.
pub(crate) struct FolderSettings {
    pub(crate) spec: CaseSpec,
    /// If the folder is inside a package, the package's suite and the index of the case that `spec` was
    /// copied from.
    pub(crate) package: Option<(Suite, usize)>,
    /// The folder that the settings come from: the package, or that of the nearest `casejudge.toml`.
    pub(crate) home: PathBuf,
}

/// Returns the settings that would apply to a case in `folder`, or `None` if there is no package or
/// `casejudge.toml` at or above it.
pub(crate) fn settings_for_folder(folder: &Path, flags: &SettingsLayer) -> Result<Option<FolderSettings>> {
    let resolved = files::resolve(folder);
    let configured = resolved.ancestors().find(|folder| settings_files::exists(folder, config::FILE_NAME));
    let package = resolved.ancestors().find(|folder| registry::is_package(folder));
    if let Some(package) =
        package.filter(|package| configured.is_none_or(|folder| package.starts_with(folder)))
    {
        let suite = discover(&[package.into()], flags, &[])?;
        // The last case is the best model, since it tends to be in the group with the widest constraints.
        let neighbour = suite.cases.iter().rposition(|case| case.input_location().starts_with(&resolved));
        let index = neighbour.unwrap_or(suite.cases.len() - 1);
        let spec = CaseSpec::clone(&suite.cases[index].spec);
        return Ok(Some(FolderSettings { spec, package: Some((suite, index)), home: package.into() }));
    }
    let Some(home) = configured else { return Ok(None) };
    // Folder names count from the configured folder down, as they would in a run of that folder.
    let spec = FolderContext::of(&resolved, |folder| folder.starts_with(home))?
        .spec
        .clone()
        .with_layer(flags)
        .finish();
    Ok(Some(FolderSettings { spec, package: None, home: home.into() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_search_names_every_layout_and_format() {
        assert_eq!(
            no_cases_error(&Suite::default(), &["a".into(), "b".into()], None).to_string(),
            "no cases under a, b. Looked for NAME.in or NAME.inp (with NAME.ans, .out or .expected), \
             NAME with NAME.a, input.txt, input/input0.txt, problem.yaml, problem.xml, info.toml and task.yaml. \
             `casejudge init` writes some to start from"
        );
    }
}
