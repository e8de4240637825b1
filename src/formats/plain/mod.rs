//! Reads plain folders of inputs and answers.

mod custom;
mod groups;
mod layouts;
mod pairing;
mod sidecars;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use custom::CustomLayout;
use custom::Part;
use groups::PlainGroups;
pub(crate) use layouts::answer_path_for;
pub(super) use layouts::{LAYOUTS, answer_folder, is_input_name};
use pairing::Pair;
use rayon::prelude::*;
use sidecars::Sidecars;
pub(super) use sidecars::{may_be_expectation, may_be_folder_of_a_case};

use super::context::Context;
use super::walk::{Anchor, Folder, Place};
use super::{join, natural_key};
use crate::error::Result;
use crate::files::{self, name_text};
use crate::model::{Case, CaseSpec, Declaration, Diagnostic, Fault, InputKind, SettingsLayer, Suite};
use crate::units;

const STRAY: &str = "not used, because no case has this name";
const UNCHECKED: &str =
    "standard error was not checked; that takes a NAME.rc, or `check-stderr = true` in casejudge.toml";

pub(super) struct PlainReader<'a> {
    overrides: &'a SettingsLayer,
    cases: Vec<Case>,
    /// By id.
    declared: BTreeMap<Arc<str>, Case>,
    groups: PlainGroups,
    notes: Vec<Diagnostic>,
    /// So that a folder for each case does not mean a spec for each case.
    last_spec: Option<SpecInContext>,
    second_answers: SecondAnswers,
    /// Folders such as `NAME.files`.
    parts_of_cases: HashSet<PathBuf>,
    stray_sidecars: Vec<PathBuf>,
    unchecked_errors: Vec<PathBuf>,
    last_layout: Option<Arc<CustomLayout>>,
}

struct SpecInContext {
    context: Arc<Context>,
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
            second_answers: SecondAnswers::default(),
            parts_of_cases: HashSet::new(),
            stray_sidecars: Vec::new(),
            unchecked_errors: Vec::new(),
            last_layout: None,
        }
    }

    pub(super) fn is_part_of_a_case(&self, folder: &Path) -> bool {
        self.parts_of_cases.contains(folder)
    }

    /// What the last `[layout]` that was met takes for inputs.
    pub(super) fn last_layout(&self) -> Option<String> {
        self.last_layout.as_ref().map(|layout| layout.sought())
    }

    /// If `place` asks for only one file, just the case that has that file is taken.
    ///
    /// `declared` are the names of the cases that are declared in the folder. Returns how many cases were taken.
    pub(super) fn read(
        &mut self,
        folder: Folder,
        place: Place,
        context: &Arc<Context>,
        declared: &[&str],
    ) -> usize {
        let known = self.cases.len();
        match &context.layout {
            Some(layout) => self.read_by(layout, folder, place, context),
            None => self.read_by_names(folder, place, context, declared),
        }
        self.cases[known..].iter_mut().for_each(|case| context.hide_if_linked(case));
        self.cases.len() - known
    }

    fn read_by_names(&mut self, folder: Folder, place: Place, context: &Arc<Context>, declared: &[&str]) {
        let mut layout = pairing::pair_up(&folder, place.resolved);
        layout.add_declared(&folder.path, declared);
        let mut sidecars = sidecars::sort_out(&folder, &layout.pairs);
        self.parts_of_cases.extend(sidecars.by_pair.values().flat_map(Sidecars::folders).cloned());
        let scored_group = scored_group(context, place.anchor);
        let mut unexplained_links: BTreeMap<PathBuf, Diagnostic> =
            folder.bad_links.into_iter().map(|link| (link.path.clone(), link)).collect();
        for (index, pair) in layout.pairs.into_iter().enumerate() {
            if let Some(only) = place.only
                && !(only.parent() == Some(place.resolved)
                    && pair.files().any(|file| file.file_name() == only.file_name()))
            {
                continue;
            }
            if let (Some(unused), Some(used)) = (&pair.unused_answer, &pair.answer) {
                self.second_answers.add(unused, used);
            }
            for file in pair.files() {
                unexplained_links.remove(file);
            }
            // A case's group is the nearest folder that has points, or else the one that holds the case.
            let group = match &scored_group {
                Some(name) => name,
                None if pair.stem.is_empty() || layout.is_input_folder => parent_name(place.name),
                None => place.name,
            };
            let spec = self.spec(context, group);
            self.add_pair(case_id(place, &pair.stem), pair, sidecars.by_pair.remove(&index), spec);
        }
        if place.only.is_none() {
            self.notes.extend(unexplained_links.into_values());
            self.stray_sidecars.append(&mut sidecars.strays);
        }
    }

    fn read_by(&mut self, layout: &Arc<CustomLayout>, folder: Folder, place: Place, context: &Arc<Context>) {
        self.last_layout = Some(Arc::clone(layout));
        let scored_group = scored_group(context, place.anchor);
        for file_name in &folder.files {
            let resolved = place.resolved.join(&**file_name);
            if place.only.is_some_and(|only| only != resolved) {
                continue;
            }
            let Some(part) = layout.part(&resolved) else { continue };
            let (Part::Input(name) | Part::AnswerWithoutInput(name)) = &part;
            let id = place.anchor.name_of(&layout.stem(name)).filter(|id| !id.is_empty());
            let id = id.unwrap_or_else(|| name.clone());
            let shared = self.spec(context, scored_group.as_deref().unwrap_or(parent_name(&id)));
            let path = folder.path.join(&**file_name);
            match &part {
                Part::Input(name) => {
                    let own = layout.describe(name, &path, &shared, context).map(Some);
                    self.add_described(Case::new(id, path, layout.answer(name), shared), own);
                }
                Part::AnswerWithoutInput(_) => self.add_lone_answer(id, path, shared),
            }
        }
        if place.only.is_none() {
            let is_a_case =
                |link: &Diagnostic| layout.part(&place.resolved.join(files::name_of(&link.path))).is_some();
            self.notes.extend(folder.bad_links.into_iter().filter(|link| !is_a_case(link)));
        }
    }

    /// `folder` is the start of the case's id.
    pub(super) fn declare(
        &mut self,
        folder: &str,
        stem: &str,
        declaration: Declaration,
        context: &Arc<Context>,
        anchor: Anchor,
    ) {
        let scored_group = scored_group(context, anchor);
        let spec = self.spec(context, scored_group.as_deref().unwrap_or(folder));
        let mut case = Case::declared(join(folder, stem), declaration, spec);
        // Its folder may not exist, and `check-stderr` holds for it all the same.
        let pair = Pair::of_input(stem, case.input.to_path_buf());
        if let Ok(Some(own)) = Sidecars::default().describe(&pair, &case.input, &case.spec, &mut Vec::new()) {
            case.spec = Arc::new(own);
        }
        self.declared.insert(case.id.clone(), case);
    }

    fn spec(&mut self, context: &Arc<Context>, group: &str) -> Arc<CaseSpec> {
        if let Some(last) = &self.last_spec
            && Arc::ptr_eq(&last.context, context)
            && *last.spec.scoring.group == *group
        {
            return Arc::clone(&last.spec);
        }
        let mut spec = context.spec.clone().under(self.overrides).settled();
        spec.scoring.group = self.groups.add(group, context.scored.as_ref().map(|scored| scored.points));
        let spec = Arc::new(spec);
        self.last_spec = Some(SpecInContext { context: Arc::clone(context), spec: Arc::clone(&spec) });
        spec
    }

    fn add_pair(&mut self, id: String, pair: Pair, sidecars: Option<Sidecars>, spec: Arc<CaseSpec>) {
        let own = match &pair.input {
            Some(input) if sidecars.is_some() || spec.checking.checks_stderr => {
                sidecars.unwrap_or_default().describe(&pair, input, &spec, &mut self.unchecked_errors)
            }
            _ => Ok(None),
        };
        if let Some(input) = pair.input {
            self.add_described(Case::new(id, input, pair.answer, spec), own);
        } else if let Some(answer) = pair.answer {
            self.add_lone_answer(id, answer, spec);
        }
    }

    fn add_described(&mut self, mut case: Case, own_spec: Result<Option<CaseSpec>>) {
        match own_spec {
            Ok(Some(spec)) => case.spec = Arc::new(spec),
            Ok(None) => {}
            Err(error) => case.fault = Some(Fault::Malformed(Diagnostic::of_fault(&error).into()).into()),
        }
        self.cases.push(case);
    }

    fn add_lone_answer(&mut self, id: String, answer: PathBuf, spec: Arc<CaseSpec>) {
        self.cases.push(Case { fault: Some(Fault::NoInput.into()), ..Case::new(id, answer, None, spec) });
    }

    /// Gives `suite` its first cases, in natural order, and their groups below a root.
    pub(super) fn finish(self, suite: &mut Suite) {
        let mut cases = self.cases;
        merge_declared(&mut cases, self.declared);
        cases.par_sort_by_cached_key(|case| natural_key(&case.id));
        drop_repeats(&mut cases);
        mark_shared_ids(&mut cases);
        suite.groups = self.groups.finish(&mut cases);
        suite.cases = cases;
        suite.notes.extend(self.notes);
        suite.notes.extend(self.second_answers.into_note());
        let (expectations, others): (Vec<_>, Vec<_>) =
            self.stray_sidecars.into_iter().partition(|path| sidecars::is_expectation(path));
        suite.errors.extend(sidecars::note_on(&expectations, STRAY));
        suite.notes.extend(sidecars::note_on(&others, STRAY));
        suite.notes.extend(sidecars::note_on(&self.unchecked_errors, UNCHECKED));
    }
}

/// The anchor and the folders above it have no name, and "" is the root's.
fn scored_group(context: &Context, anchor: Anchor) -> Option<String> {
    let name = anchor.name_of(&context.scored.as_ref()?.path).filter(|name| !name.is_empty());
    Some(name.unwrap_or_else(|| ".".into()))
}

fn parent_name(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn case_id(place: Place, stem: &str) -> String {
    if stem.is_empty() && place.name.is_empty() {
        return name_text(place.resolved.file_name().unwrap_or("case".as_ref()));
    }
    join(place.name, stem)
}

/// Files on disk that have a declared case's id are that case's, whichever extensions they have.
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

fn take_files(declared: &mut Case, found: &mut Case) {
    let mut has_input = true;
    if let Some(extras) = &mut Arc::make_mut(&mut found.spec).extras {
        if extras.input == InputKind::Absent {
            has_input = false;
            Arc::make_mut(extras).input = InputKind::Ordinary;
        }
        declared.spec = Arc::clone(&found.spec);
    }
    match found.fault.as_deref() {
        Some(Fault::NoInput) => declared.answer = Some(found.input.clone()),
        Some(_) => declared.fault = found.fault.take(),
        None => {
            if has_input {
                declared.input.clone_from(&found.input);
            }
            declared.answer = found.answer.take().or(declared.answer.take());
        }
    }
    if let Some(declaration) = &mut declared.declared {
        declaration.input_place = declared.input.to_path_buf();
        declaration.answer_place = declared.answer.as_deref().unwrap_or(&declaration.answer_place).into();
    }
}

/// The runs of sorted cases that have one id.
fn twins(cases: &mut [Case]) -> impl Iterator<Item = &mut [Case]> {
    cases.chunk_by_mut(|left, right| left.id == right.id).filter(|run| run.len() > 1)
}

/// Overlapping paths find a case twice, which is harmless.
fn drop_repeats(cases: &mut Vec<Case>) {
    for run in twins(cases) {
        run.sort_by(|left, right| left.input.file_name().cmp(&right.input.file_name()));
    }
    let is_same_file =
        |left: &Path, right: &Path| left == right || files::location(left) == files::location(right);
    cases.dedup_by(|next, first| next.id == first.id && is_same_file(&next.input, &first.input));
}

/// Of files that would share an id, only the first is judged.
fn mark_shared_ids(cases: &mut [Case]) {
    for run in twins(cases) {
        let cause = format!("it would have the same id as {}; rename one of them", run[0].input.display());
        for twin in &mut run[1..] {
            let file_name = files::name_of(&twin.input);
            twin.id = format!("{} ({file_name})", twin.id).into();
            twin.fault = Some(Fault::Unusable(format!("{}: {cause}", twin.input.display())).into());
        }
    }
}

/// The cases that have two answer files, which get one note between them.
#[derive(Default)]
struct SecondAnswers {
    count: usize,
    first: Option<Diagnostic>,
}

impl SecondAnswers {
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
    fn a_repeat_is_dropped_and_a_clash_is_a_fault() {
        let case = |input: &str| Case::new("1", input.into(), None, Arc::default());
        let mut cases = vec![case("1.inp"), case("1.in"), case("./1.inp")];
        drop_repeats(&mut cases);
        mark_shared_ids(&mut cases);
        let found: Vec<_> = cases.iter().map(|case| (&*case.id, case.fault.is_some())).collect();
        assert_eq!(found, [("1", false), ("1 (1.inp)", true)]);
    }

    #[test]
    fn second_answers_get_one_note_whatever_their_order() {
        let mut answers = SecondAnswers::default();
        for name in ["b", "a", "c"] {
            answers.add(&Path::new(name).with_extension("out"), &Path::new(name).with_extension("ans"));
        }
        assert_eq!(
            answers.into_note().unwrap().text,
            "a.out: not used, because a.ans is the answer; likewise in 2 other cases"
        );
    }
}
