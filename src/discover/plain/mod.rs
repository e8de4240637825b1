//! Reads plain folders of inputs and answers, meaning everything that is not a package.
//!
//! The search gives [`PlainReader`] one folder at a time. `pairing` matches inputs with answers by name, and
//! `sidecars` attaches files such as `NAME.args` to them. Under a `[layout]`, `CustomLayout` replaces both
//! steps. At the end the cases are merged with the declared ones and sorted, and `groups` shares out the
//! points.
//!
//! A set may have a million cases, so cases with the same settings share one `CaseSpec`.

mod groups;
mod pairing;
mod sidecars;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use groups::PlainGroups;
use pairing::FilePair;
use rayon::prelude::*;
use sidecars::Sidecars;

use super::case_files;
use super::config::GroupPoints;
use super::context::FolderContext;
use super::custom_layout::{CustomLayout, LayoutFile};
use super::ids::{join, natural_key};
use super::walk::{FolderListing, FolderLocation, IdBase};
use crate::error::Result;
use crate::files::{self, name_text};
use crate::model::{
    Case, CaseError, CaseSpec, Declaration, Diagnostic, InputKind, Scoring, SettingsLayer, Suite,
};
use crate::units;

const ORPHAN_SIDECAR: &str = "not used, because no case has this name";
const UNCHECKED_STDERR: &str =
    "standard error was not checked; add a NAME.rc, or set `check-stderr = true` in casejudge.toml";

/// Accumulates the plain cases of all searched folders.
pub(super) struct PlainReader<'a> {
    /// The command-line flags.
    overrides: &'a SettingsLayer,
    cases: Vec<Case>,
    /// The cases that `[[generate]]` declares, by id.
    declared: BTreeMap<Arc<str>, Case>,
    groups: PlainGroups,
    notes: Vec<Diagnostic>,
    /// The most recent spec. Reusing it lets cases share a spec even when each is in a separate folder.
    last_spec: Option<CachedSpec>,
    unused_answers: UnusedAnswers,
    /// Folders such as `NAME.files`, which belong to a case and are not searched.
    sidecar_folders: HashSet<PathBuf>,
    /// Sidecars whose name matches no case.
    orphan_sidecars: Vec<PathBuf>,
    /// `NAME.err` files of cases whose standard error is not checked.
    unchecked_stderr: Vec<PathBuf>,
    last_layout: Option<Arc<CustomLayout>>,
}

/// A spec, with the context that it was built from.
struct CachedSpec {
    context: Arc<FolderContext>,
    spec: Arc<CaseSpec>,
}

impl<'a> PlainReader<'a> {
    pub(super) fn new(overrides: &'a SettingsLayer) -> Self {
        Self {
            overrides,
            cases: Vec::new(),
            declared: BTreeMap::new(),
            groups: PlainGroups::default(),
            notes: Vec::new(),
            last_spec: None,
            unused_answers: UnusedAnswers::default(),
            sidecar_folders: HashSet::new(),
            orphan_sidecars: Vec::new(),
            unchecked_stderr: Vec::new(),
            last_layout: None,
        }
    }

    pub(super) fn is_sidecar_folder(&self, folder: &Path) -> bool {
        self.sidecar_folders.contains(folder)
    }

    /// Returns the input pattern of the last `[layout]` that applied.
    pub(super) fn last_layout(&self) -> Option<String> {
        self.last_layout.as_ref().map(|layout| layout.input_pattern())
    }

    /// Reads the cases in one folder, and returns how many were added.
    ///
    /// If `location` selects a single file, only the case with that file is added. `declared` has the names
    /// of the cases that `[[generate]]` declares in this folder.
    pub(super) fn read(
        &mut self,
        folder: FolderListing,
        location: FolderLocation,
        context: &Arc<FolderContext>,
        declared: &[&str],
    ) -> usize {
        let known = self.cases.len();
        match &context.layout {
            Some(layout) => self.read_by_layout(layout, folder, location, context),
            None => self.read_by_names(folder, location, context, declared),
        }
        self.cases[known..].iter_mut().for_each(|case| context.hide_if_linked(case));
        self.cases.len() - known
    }

    /// Reads a folder in the standard layouts.
    fn read_by_names(
        &mut self,
        folder: FolderListing,
        location: FolderLocation,
        context: &Arc<FolderContext>,
        declared: &[&str],
    ) {
        let mut layout = pairing::pair_up(&folder, location.resolved);
        layout.add_declared(&folder.path, declared);
        let mut sidecars = sidecars::assign_to_pairs(&folder, &layout.pairs);
        self.sidecar_folders.extend(sidecars.by_pair.values().flat_map(Sidecars::folders).cloned());
        let scored_group = scored_group(context, location.id_base);
        let mut unexplained_links: BTreeMap<PathBuf, Diagnostic> =
            folder.broken_links.into_iter().map(|link| (link.path.clone(), link)).collect();
        for (index, pair) in layout.pairs.into_iter().enumerate() {
            if let Some(only) = location.only
                && !(only.parent() == Some(location.resolved)
                    && pair.files().any(|file| file.file_name() == only.file_name()))
            {
                continue;
            }
            if let (Some(unused), Some(used)) = (&pair.unused_answer, &pair.answer) {
                self.unused_answers.add(unused, used);
            }
            for file in pair.files() {
                unexplained_links.remove(file);
            }
            // A case's group is the nearest folder that has points, or else the folder that contains the
            // case.
            let group = match &scored_group {
                Some(name) => name,
                None if pair.stem.is_empty() || layout.is_input_folder => parent_name(location.name),
                None => location.name,
            };
            let spec = self.spec(context, group);
            self.add_pair(case_id(location, &pair.stem), pair, sidecars.by_pair.remove(&index), spec);
        }
        if location.only.is_none() {
            self.notes.extend(unexplained_links.into_values());
            self.orphan_sidecars.append(&mut sidecars.orphans);
        }
    }

    /// Reads a folder by the patterns of a `[layout]`.
    fn read_by_layout(
        &mut self,
        layout: &Arc<CustomLayout>,
        folder: FolderListing,
        location: FolderLocation,
        context: &Arc<FolderContext>,
    ) {
        self.last_layout = Some(Arc::clone(layout));
        let scored_group = scored_group(context, location.id_base);
        for file_name in &folder.files {
            let resolved = location.resolved.join(&**file_name);
            if location.only.is_some_and(|only| only != resolved) {
                continue;
            }
            let Some(file) = layout.classify(&resolved) else { continue };
            let (LayoutFile::Input(name) | LayoutFile::AnswerWithoutInput(name)) = &file;
            let id = location.id_base.name_of(&layout.stem(name)).filter(|id| !id.is_empty());
            let id = id.unwrap_or_else(|| name.clone());
            let shared = self.spec(context, scored_group.as_deref().unwrap_or(parent_name(&id)));
            let path = folder.path.join(&**file_name);
            match &file {
                LayoutFile::Input(name) => {
                    let spec = layout.case_spec(name, &path, &shared, &|path| context.hides(path)).map(Some);
                    self.add_case(Case::new(id, path, layout.answer(name), shared), spec);
                }
                LayoutFile::AnswerWithoutInput(_) => self.add_orphan_answer(id, path, shared),
            }
        }
        if location.only.is_none() {
            let is_a_case = |link: &Diagnostic| {
                layout.classify(&location.resolved.join(files::name_of(&link.path))).is_some()
            };
            self.notes.extend(folder.broken_links.into_iter().filter(|link| !is_a_case(link)));
        }
    }

    /// Adds a case that `[[generate]]` declares. Its id is `folder/stem`.
    pub(super) fn declare(
        &mut self,
        folder: &str,
        stem: &str,
        declaration: Declaration,
        context: &Arc<FolderContext>,
        id_base: IdBase,
    ) {
        let scored_group = scored_group(context, id_base);
        let spec = self.spec(context, scored_group.as_deref().unwrap_or(folder));
        let mut case = Case::declared(join(folder, stem), declaration, spec);
        // `check-stderr` applies to the case even if its folder does not exist yet.
        let pair = FilePair::of_input(stem, case.input.to_path_buf());
        if let Ok(Some(spec)) = Sidecars::default().case_spec(&pair, &case.input, &case.spec, &mut Vec::new())
        {
            case.spec = Arc::new(spec);
        }
        self.declared.insert(case.id.clone(), case);
    }

    /// Registers the group of a suite of unit tests, which has no cases yet.
    pub(super) fn add_group(&mut self, name: &str, points: Option<f64>) {
        self.groups.add(name, points.map(|total| GroupPoints { total, scoring: Scoring::Sum }));
    }

    /// Returns the shared spec for cases in `context` and `group`, and registers the group.
    fn spec(&mut self, context: &Arc<FolderContext>, group: &str) -> Arc<CaseSpec> {
        if let Some(last) = &self.last_spec
            && Arc::ptr_eq(&last.context, context)
            && *last.spec.scoring.group == *group
        {
            return Arc::clone(&last.spec);
        }
        let mut spec = context.spec.clone().with_layer(self.overrides).finish();
        spec.scoring.group = self.groups.add(group, context.scored.as_ref().map(|scored| scored.points));
        let spec = Arc::new(spec);
        self.last_spec = Some(CachedSpec { context: Arc::clone(context), spec: Arc::clone(&spec) });
        spec
    }

    fn add_pair(&mut self, id: String, pair: FilePair, sidecars: Option<Sidecars>, spec: Arc<CaseSpec>) {
        let case_spec = match &pair.input {
            Some(input) if sidecars.is_some() || spec.checking.checks_stderr => {
                sidecars.unwrap_or_default().case_spec(&pair, input, &spec, &mut self.unchecked_stderr)
            }
            _ => Ok(None),
        };
        if let Some(input) = pair.input {
            self.add_case(Case::new(id, input, pair.answer, spec), case_spec);
        } else if let Some(answer) = pair.answer {
            self.add_orphan_answer(id, answer, spec);
        }
    }

    /// Adds `case`, with a spec of its own if it has one. An error in building that spec makes only this case
    /// `JE`.
    fn add_case(&mut self, mut case: Case, case_spec: Result<Option<CaseSpec>>) {
        match case_spec {
            Ok(Some(spec)) => case.spec = Arc::new(spec),
            Ok(None) => {}
            Err(error) => {
                case.error = Some(CaseError::Malformed(Diagnostic::from_error(&error).into()).into())
            }
        }
        self.cases.push(case);
    }

    /// Adds a case for an answer without an input, so that it is reported as `JE`.
    fn add_orphan_answer(&mut self, id: String, answer: PathBuf, spec: Arc<CaseSpec>) {
        self.cases.push(Case { error: Some(CaseError::NoInput.into()), ..Case::new(id, answer, None, spec) });
    }

    /// Stores the cases in `suite` in natural order, with their groups. The suite must have no cases yet.
    pub(super) fn finish(self, suite: &mut Suite) {
        let mut cases = self.cases;
        merge_declared(&mut cases, self.declared);
        cases.par_sort_by_cached_key(|case| natural_key(&case.id));
        remove_duplicates(&mut cases);
        reject_id_collisions(&mut cases);
        suite.groups = self.groups.finish(&mut cases);
        suite.cases = cases;
        suite.notes.extend(self.notes);
        suite.notes.extend(self.unused_answers.into_note());
        let (expectations, others): (Vec<_>, Vec<_>) =
            self.orphan_sidecars.into_iter().partition(|path| case_files::is_expectation(path));
        suite.errors.extend(sidecars::summary_note(&expectations, ORPHAN_SIDECAR));
        suite.notes.extend(sidecars::summary_note(&others, ORPHAN_SIDECAR));
        suite.notes.extend(sidecars::summary_note(&self.unchecked_stderr, UNCHECKED_STDERR));
    }
}

/// Returns the name of the nearest folder that has points. A folder at or above the id base is called `.`,
/// because "" is the name of the root group.
fn scored_group(context: &FolderContext, id_base: IdBase) -> Option<String> {
    let name = id_base.name_of(&context.scored.as_ref()?.path).filter(|name| !name.is_empty());
    Some(name.unwrap_or_else(|| ".".into()))
}

fn parent_name(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Returns the id of a case. If the searched folder is itself the case, the id is the folder's name.
fn case_id(location: FolderLocation, stem: &str) -> String {
    if stem.is_empty() && location.name.is_empty() {
        return name_text(location.resolved.file_name().unwrap_or("case".as_ref()));
    }
    join(location.name, stem)
}

/// Adds the declared cases to `cases`. Files on disk with the id of a declared case belong to that case,
/// whatever their extensions.
fn merge_declared(cases: &mut Vec<Case>, mut declared: BTreeMap<Arc<str>, Case>) {
    if declared.is_empty() {
        return;
    }
    cases.retain_mut(|found| match declared.get_mut(&found.id) {
        Some(case) => {
            take_files(case, found);
            false
        }
        None => true,
    });
    cases.extend(declared.into_values());
}

/// Moves the files and sidecars of a case that was `found` on disk to the `declared` case with the same id.
fn take_files(declared: &mut Case, found: &mut Case) {
    let mut has_input = true;
    if let Some(extras) = &mut Arc::make_mut(&mut found.spec).extras {
        if extras.input == InputKind::Absent {
            has_input = false;
            Arc::make_mut(extras).input = InputKind::Ordinary;
        }
        declared.spec = Arc::clone(&found.spec);
    }
    match found.error.as_deref() {
        Some(CaseError::NoInput) => declared.answer = Some(found.input.clone()),
        Some(_) => declared.error = found.error.take(),
        None => {
            if has_input {
                declared.input.clone_from(&found.input);
            }
            declared.answer = found.answer.take().or(declared.answer.take());
        }
    }
    if let Some(declaration) = &mut declared.declared {
        declaration.input_location = declared.input.to_path_buf();
        declaration.answer_location =
            declared.answer.as_deref().unwrap_or(&declaration.answer_location).into();
    }
}

/// Returns each run of two or more sorted cases that have the same id.
fn duplicate_runs(cases: &mut [Case]) -> impl Iterator<Item = &mut [Case]> {
    cases.chunk_by_mut(|left, right| left.id == right.id).filter(|run| run.len() > 1)
}

/// Removes cases that were found twice because the PATHs overlap.
fn remove_duplicates(cases: &mut Vec<Case>) {
    for run in duplicate_runs(cases) {
        run.sort_by(|left, right| left.input.file_name().cmp(&right.input.file_name()));
    }
    let is_same_file = |left: &Path, right: &Path| {
        left == right || files::resolve_parent(left) == files::resolve_parent(right)
    };
    cases.dedup_by(|next, first| next.id == first.id && is_same_file(&next.input, &first.input));
}

/// Handles different files that would get the same id. The first is judged, and the others are renamed and
/// become `JE`.
fn reject_id_collisions(cases: &mut [Case]) {
    for run in duplicate_runs(cases) {
        let cause = format!("it would have the same id as {}; rename one of them", run[0].input.display());
        for duplicate in &mut run[1..] {
            let file_name = files::name_of(&duplicate.input);
            duplicate.id = format!("{} ({file_name})", duplicate.id).into();
            duplicate.error =
                Some(CaseError::Unusable(format!("{}: {cause}", duplicate.input.display())).into());
        }
    }
}

/// Counts the cases that have a second answer file, so that they get a single note between them.
#[derive(Default)]
struct UnusedAnswers {
    count: usize,
    first: Option<Diagnostic>,
}

impl UnusedAnswers {
    fn add(&mut self, unused: &Path, used: &Path) {
        self.count += 1;
        if self.first.as_ref().is_none_or(|first| unused <= first.path.as_path()) {
            let used = files::name_of(used);
            self.first = Some(Diagnostic::new(unused, format!("not used, because {used} is the answer")));
        }
    }

    fn into_note(self) -> Option<Diagnostic> {
        let mut note = self.first?;
        if self.count > 1 {
            note.text += &format!("; likewise in {}", units::counted(self.count - 1, "other case"));
        }
        Some(note)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duplicate_is_dropped_and_an_id_collision_is_an_error() {
        let case = |input: &str| Case::new("1", input.into(), None, Arc::default());
        let mut cases = vec![case("1.inp"), case("1.in"), case("./1.inp")];
        remove_duplicates(&mut cases);
        reject_id_collisions(&mut cases);
        let found: Vec<_> = cases.iter().map(|case| (&*case.id, case.error.is_some())).collect();
        assert_eq!(found, [("1", false), ("1 (1.inp)", true)]);
    }

    #[test]
    fn unused_answers_get_one_note_in_any_order() {
        let mut answers = UnusedAnswers::default();
        for name in ["b", "a", "c"] {
            answers.add(&Path::new(name).with_extension("out"), &Path::new(name).with_extension("ans"));
        }
        assert_eq!(
            answers.into_note().unwrap().text,
            "a.out: not used, because a.ans is the answer; likewise in 2 other cases"
        );
    }
}
