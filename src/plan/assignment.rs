//! Reads from a suite what it asks of a class: which files the students submit, and for which problems.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::request::Request;
use crate::build::languages::Languages;
use crate::build::overlay_code;
use crate::context::protected_paths;
use crate::discover::natural_key;
use crate::error::Result;
use crate::files;
use crate::lms::{Assignment, Class};
use crate::model::{AssignedProblem, Case, Suite, ToolSettings, is_within};

/// Reads the submissions that `--submissions` names.
///
/// Course systems rename the files that students upload, so the reader is told which names the teacher's side uses.
pub(super) fn gather_class(request: &Request, suite: &Suite) -> Result<Class> {
    if !request.is_class() {
        return Ok(Class::default());
    }
    let all_settings: BTreeSet<&ToolSettings> = suite.specs().map(|spec| &*spec.tool_settings).collect();
    let languages =
        Languages::with(&all_settings.iter().flat_map(|settings| settings.languages.clone()).collect());
    let entries = all_settings.iter().flat_map(|settings| &settings.entry).chain(&request.entry);
    let mut teachers_text: Vec<String> = entries.cloned().collect();

    let has_overlay = all_settings.iter().any(|settings| settings.overlay.is_some());
    if has_overlay {
        let protected = protected_paths(suite, &[], &[&request.classes[..], &request.reports].concat());
        for (name, text) in all_settings.iter().flat_map(|settings| overlay_code(settings, &protected)) {
            teachers_text.extend([name, text]);
        }
    }
    let assignment = Assignment {
        is_code: &|path: &Path| languages.is_code(path),
        teacher_text: teachers_text.join("\n"),
        takes_headers: has_overlay,
    };

    let mut class = Class::gather(&request.classes, &assignment)?;
    refuse_copies_of_cases(&mut class, request);
    class.private_paths.extend(request.classes.iter().filter(|archive| archive.is_file()).cloned());
    Ok(class)
}

/// Refuses a submission that contains the run's cases and had to be copied in order to be unpacked.
///
/// In the copy, nothing would show any more that those files are cases, and the solution could read the answers.
fn refuse_copies_of_cases(class: &mut Class, request: &Request) {
    let case_paths: Vec<_> = request.paths.iter().map(|path| files::resolve(path)).collect();
    for index in 0..class.submissions.len() {
        if !class.is_temporary(&class.submissions[index].path) {
            continue;
        }
        let submission = &mut class.submissions[index];
        let original = files::resolve(&submission.display_path);
        if case_paths.iter().any(|path| path.starts_with(&original)) {
            submission.error =
                Some("it holds the cases of this run; move them out of the class's folder".into());
        }
    }
}

/// The entries that the folders of cases name, if there are several. Each is then a separate problem.
pub(crate) fn entries_if_several(suite: &Suite) -> BTreeSet<&str> {
    let entries: BTreeSet<&str> =
        suite.specs().filter_map(|spec| spec.tool_settings.entry.as_deref()).collect();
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
