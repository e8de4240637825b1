//! What the cases ask of a class: which problems there are, and which files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Plan, Request};
use crate::build::languages::Languages;
use crate::build::overlay_code;
use crate::error::Result;
use crate::files;
use crate::formats::natural_key;
use crate::lms::{Assignment, Class};
use crate::model::{AssignedProblem, Case, Suite, ToolSettings, lies_within};

pub(super) fn gather_class(request: &Request, suite: &Suite) -> Result<Class> {
    if request.classes.is_empty() {
        return Ok(Class::default());
    }
    let toolsets = suite.toolsets();
    let added = toolsets.iter().flat_map(|tool_settings| tool_settings.languages.clone()).collect();
    let languages = Languages::with(&added);
    let entries = toolsets.iter().flat_map(|tool_settings| &tool_settings.entry).chain(&request.entry);
    let mut own_words: Vec<String> = entries.cloned().collect();
    let takes_headers = toolsets.iter().any(|tool_settings| tool_settings.overlay.is_some());
    if takes_headers {
        let secrets = suite.secrets(&[], &[&request.classes[..], &request.reports].concat());
        for (name, text) in toolsets.iter().flat_map(|tool_settings| overlay_code(tool_settings, &secrets)) {
            own_words.extend([name, text]);
        }
    }
    let assignment = Assignment {
        is_code: &|path: &Path| languages.is_code(path),
        own_words: own_words.join("\n"),
        takes_headers,
    };
    let mut class = Class::gather(&request.classes, &assignment)?;
    refuse_copies_of_cases(&mut class, request);
    class.private.extend(request.classes.iter().filter(|archive| archive.is_file()).cloned());
    Ok(class)
}

/// A hand-in that holds archives is copied and unpacked. In the copy, cases that lay in it would pass for its own.
fn refuse_copies_of_cases(class: &mut Class, request: &Request) {
    let case_paths: Vec<_> = request.paths.iter().map(|path| files::resolve(path)).collect();
    for index in 0..class.hand_ins.len() {
        if !class.is_temporary(&class.hand_ins[index].path) {
            continue;
        }
        let hand_in = &mut class.hand_ins[index];
        let place = files::resolve(&hand_in.place);
        if case_paths.iter().any(|path| path.starts_with(&place)) {
            hand_in.fault =
                Some("it holds the cases of this run; move them out of the class's folder".into());
        }
    }
}

impl Suite {
    pub(super) fn toolsets(&self) -> BTreeSet<&ToolSettings> {
        self.specs().map(|spec| &*spec.tool_settings).collect()
    }

    /// The entries that the folders of cases name, if there are several.
    pub(super) fn entries(&self) -> BTreeSet<&str> {
        let entries: BTreeSet<&str> =
            self.specs().filter_map(|spec| spec.tool_settings.entry.as_deref()).collect();
        if entries.len() > 1 { entries } else { BTreeSet::new() }
    }
}

impl Plan {
    /// See [`Report::has_each_log_once`](crate::model::Report::has_each_log_once).
    pub(super) fn has_each_log_once(&self) -> bool {
        !self.request.classes.is_empty() || self.has_problems()
    }

    fn has_problems(&self) -> bool {
        self.request.entry.is_none() && !self.request.programs.is_empty() && !self.suite.entries().is_empty()
    }

    /// Each is the widest folder whose cases all have one entry.
    pub(super) fn problems(&self) -> Vec<AssignedProblem> {
        if !self.has_problems() {
            return Vec::new();
        }
        let folders: BTreeMap<&str, Option<&str>> = self
            .suite
            .cases
            .iter()
            .map(|case| (folder_of(case), case.spec.tool_settings.entry.as_deref()))
            .collect();
        let mut problems = BTreeMap::new();
        for (folder, entry) in &folders {
            let Some(entry) = *entry else { continue };
            let is_uniform = |above: &&str| {
                folders.iter().all(|(other, own)| !lies_within(above, other) || *own == Some(entry))
            };
            let mut above = folder.match_indices('/').map(|(end, _)| &folder[..end]);
            let name = above.find(is_uniform).unwrap_or(folder);
            problems.insert(natural_key(name), AssignedProblem { name: name.into(), entry: entry.into() });
        }
        problems.into_values().collect()
    }
}

fn folder_of(case: &Case) -> &str {
    case.id.rsplit_once('/').map_or("", |(folder, _)| folder)
}
