//! Reads from a suite what it asks of a class: which files the students submit, and for which problems.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::adjustments::adjustment_sheets;
use super::request::Request;
use crate::context::protected_paths;
use crate::discover::natural_key;
use crate::error::Result;
use crate::files;
use crate::files::archive::archive_extension;
use crate::lms::{Assignment, Class, archives_at, contains_code};
use crate::model::{AssignedProblem, Case, Suite, TestRunner, ToolSettings, is_within};
use crate::resolve::languages::Languages;
use crate::resolve::overlay_code;

/// Reads the submissions that `--submissions` names, and unpacks the solutions that are archives.
///
/// Course systems rename the files that students upload, so the reader is told which names the teacher's side uses.
pub(super) fn gather_class(request: &Request, suite: &Suite) -> Result<Class> {
    let named = request.programs.iter().chain(request.baseline_solution_path());
    let mut with_archives: Vec<PathBuf> =
        named.filter(|path| !archives_at(&files::resolve(path)).is_empty()).cloned().collect();
    if !request.is_class() && with_archives.is_empty() {
        return Ok(Class::default());
    }
    let all_settings: BTreeSet<&ToolSettings> = suite.specs().map(|spec| &*spec.tool_settings).collect();
    let languages =
        Languages::with(&all_settings.iter().flat_map(|settings| settings.languages.clone()).collect());
    let entries = all_settings.iter().flat_map(|settings| &settings.entry).chain(&request.entry);
    let entries: Vec<String> =
        entries.cloned().chain(entries_if_several(suite).into_iter().map(String::from)).collect();
    let mut teachers_text = entries.clone();

    let has_overlay = all_settings.iter().any(|settings| settings.teachers_folders().next().is_some());
    if has_overlay {
        let protected = protected_paths(suite, &[], &[&request.classes[..], &request.reports].concat());
        for (name, text) in all_settings.iter().flat_map(|settings| overlay_code(settings, &protected)) {
            teachers_text.extend([name, text]);
        }
    }
    for tests in all_settings.iter().flat_map(|settings| &settings.tests) {
        if let TestRunner::Line(line) = &tests.runner {
            teachers_text.push(line.clone());
        }
    }
    // Listing every case is costly, and most classes have nothing that needs it.
    let private = LazyLock::new(|| PrivateFiles::of(request, suite));
    let assignment = Assignment {
        is_code: &|path: &Path| languages.is_code(path),
        is_private: &|path: &Path| private.contains(path, &languages),
        entries,
        teacher_text: teachers_text.join("\n"),
        takes_headers: has_overlay,
    };

    // The user's own project often holds an archive of an older version, which is not to be judged.
    if suite.specs().all(|spec| spec.kit.is_none()) {
        with_archives.retain(|path| !contains_code(path, &assignment));
    }
    let mut class = Class::gather(&request.classes, &with_archives, &assignment)?;
    let sheets: HashSet<PathBuf> = adjustment_sheets(suite).iter().map(|path| files::resolve(path)).collect();
    class.submissions.retain(|submission| !sheets.contains(&files::resolve_parent(&submission.display_path)));
    class.private_paths.extend(request.classes.iter().filter(|archive| archive.is_file()).cloned());
    Ok(class)
}

/// The run's own files, which are no part of a submission that they lie in. All paths are resolved.
struct PrivateFiles {
    /// The cases with their folders and archives, the reports, the overlays and the jury's programs.
    paths: HashSet<PathBuf>,
    /// The cases' files without their extensions, so that a second answer is covered too.
    case_stems: HashSet<PathBuf>,
}

impl PrivateFiles {
    fn of(request: &Request, suite: &Suite) -> Self {
        let mut paths = HashSet::from_iter(protected_paths(suite, &[], &request.reports).private_paths());
        paths.extend(request.paths.iter().map(|path| files::resolve(path)));
        paths.extend(suite.specs().filter_map(|spec| spec.io.files.as_deref()).map(files::resolve));
        let case_files: Vec<PathBuf> =
            suite.cases.iter().flat_map(Case::files).map(files::resolve_parent).collect();
        let case_stems = case_files.iter().map(|path| path.with_extension("")).collect();
        paths.extend(case_files);
        Self { paths, case_stems }
    }

    fn contains(&self, path: &Path, languages: &Languages) -> bool {
        // `sum.c` and `sum.zip` beside `sum.in` are the solution.
        let may_be_work = || languages.is_code(path) || archive_extension(&files::name_of(path)).is_some();
        self.paths.contains(path)
            || (self.case_stems.contains(&path.with_extension("")) && path.is_file() && !may_be_work())
    }
}

/// The entries that the folders of cases name, if there are several. Each is then a separate problem.
pub(crate) fn entries_if_several(suite: &Suite) -> BTreeSet<&str> {
    let of_kit = suite.specs().flat_map(|spec| &spec.kit).flat_map(|kit| &kit.entries);
    let entries = suite.specs().flat_map(|spec| &spec.tool_settings.entry).chain(of_kit);
    let entries: BTreeSet<&str> = entries.map(String::as_str).collect();
    if entries.len() > 1 { entries } else { BTreeSet::new() }
}

/// The problems of the assignment. Each is the widest folder whose cases all have the same entry.
pub(super) fn problems(request: &Request, suite: &Suite) -> Vec<AssignedProblem> {
    if request.entry.is_some() || request.programs.is_empty() || entries_if_several(suite).is_empty() {
        return Vec::new();
    }
    let entry_by_folder: BTreeMap<&str, Option<&str>> =
        suite.cases.iter().map(|case| (folder_of(case), case.spec.tool_settings.entry.as_deref())).collect();

    let mut problems = BTreeMap::new();
    for (folder, entry) in &entry_by_folder {
        let Some(entry) = *entry else { continue };
        let has_only_this_entry = |ancestor: &&str| {
            entry_by_folder
                .iter()
                .all(|(other, its_entry)| !is_within(ancestor, other) || *its_entry == Some(entry))
        };
        let mut ancestors = folder.match_indices('/').map(|(end, _)| &folder[..end]);
        let name = ancestors.find(has_only_this_entry).unwrap_or(folder);
        problems.insert(natural_key(name), AssignedProblem { name: name.into(), entry: entry.into() });
    }
    problems.into_values().collect()
}

fn folder_of(case: &Case) -> &str {
    case.id.rsplit_once('/').map_or("", |(folder, _)| folder)
}
