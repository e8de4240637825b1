//! Reads plain folders of inputs and answers.

mod context;
mod layouts;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

pub(super) use context::Context;
pub(crate) use layouts::answer_path_for;

use super::walk::Folder;
use super::{Case, Fault, Overrides, Remark, Settings, join};
use crate::files::name_text;
use crate::report::{Group, Scoring};
use layouts::Pair;

pub(super) struct PlainReader<'a> {
    anchor: &'a Path,
    overrides: &'a Overrides,
    cases: Vec<Case>,
    groups: HashMap<Arc<str>, Group>,
    /// So that a folder for each case does not mean settings for each case.
    last: Option<(Arc<Context>, Arc<Settings>)>,
    /// How many cases have a second answer file, and the first of them.
    second_answers: Option<(usize, Remark)>,
}

impl<'a> PlainReader<'a> {
    pub(super) fn new(anchor: &'a Path, overrides: &'a Overrides) -> Self {
        Self {
            anchor,
            overrides,
            cases: Vec::new(),
            groups: HashMap::new(),
            last: None,
            second_answers: None,
        }
    }

    /// `name` is the folder's part of a case id. With `only`, just the case that has that file is taken.
    pub(super) fn read(
        &mut self,
        folder: Folder,
        (name, resolved): (&str, &Path),
        context: &Arc<Context>,
        only: Option<&Path>,
        notes: &mut Vec<Remark>,
    ) {
        let layout = layouts::pair_up(&folder, resolved);
        let mut unexplained_links = folder.bad_links;
        for Pair { stem, input, answer, unused_answer } in layout.pairs {
            let is_named = |file: &Option<std::path::PathBuf>| {
                file.as_ref().and_then(|file| file.file_name()) == only.and_then(Path::file_name)
            };
            if only.is_some() && !is_named(&input) && !is_named(&answer) {
                continue;
            }
            if let Some((unused, used)) = unused_answer.zip(answer.as_ref()) {
                self.note_second_answer(&unused, used);
            }
            unexplained_links.retain(|link| ![&input, &answer].contains(&&Some(link.path.clone())));
            let is_own_case = stem.is_empty();
            let group = if is_own_case || layout.is_input_folder {
                name.rsplit_once('/').map_or("", |(parent, _)| parent)
            } else {
                name
            };
            let id = if is_own_case && name.is_empty() {
                name_text(resolved.file_name().unwrap_or("case".as_ref()))
            } else {
                join(name, &stem)
            };
            let settings = self.settings(context, group);
            self.cases.extend(match (input, answer) {
                (Some(input), answer) => Some(Case::new(id, input, answer, settings)),
                (None, answer) => answer.map(|answer| Case {
                    fault: Some(Fault::NoInput.into()),
                    ..Case::new(id, answer, None, settings)
                }),
            });
        }
        notes.extend(unexplained_links.into_iter().filter(|_| only.is_none()));
    }

    fn note_second_answer(&mut self, unused: &Path, used: &Path) {
        let used = name_text(used.file_name().unwrap_or_default());
        let remark = Remark::new(unused, format!("not used, because {used} is the answer"));
        self.second_answers = Some(match self.second_answers.take() {
            Some((count, first)) => (count + 1, if first.path < remark.path { first } else { remark }),
            None => (1, remark),
        });
    }

    /// One note for all the cases that have two answer files.
    pub(super) fn second_answer_note(&mut self) -> Option<Remark> {
        let (count, mut remark) = self.second_answers.take()?;
        if count > 1 {
            remark.text += &format!("; likewise in {}", crate::units::counted(count - 1, "other case"));
        }
        Some(remark)
    }

    /// A case's group is the nearest folder that has points, or else `folder`.
    fn settings(&mut self, context: &Arc<Context>, folder: &str) -> Arc<Settings> {
        let scored_name = |path: &Path| match path.strip_prefix(self.anchor).map(name_text) {
            Ok(name) if !name.is_empty() => name,
            _ => ".".into(),
        };
        let scored = context.scored.as_ref().map(|(path, _)| scored_name(path));
        let name = scored.as_deref().unwrap_or(folder);
        if let Some((_, settings)) = self
            .last
            .as_ref()
            .filter(|(last, settings)| Arc::ptr_eq(last, context) && *settings.group == *name)
        {
            return Arc::clone(settings);
        }
        let config = context.scored.as_ref().map(|(_, config)| *config).unwrap_or_default();
        let group = Group {
            name: name.into(),
            points: config.points,
            scoring: config.scoring.unwrap_or_default(),
            ..Group::default()
        };
        let group = self.groups.entry(group.name.clone()).or_insert(group).name.clone();
        let settings = Arc::new(self.overrides.apply(Settings { group, ..context.settings.clone() }));
        self.last = Some((Arc::clone(context), Arc::clone(&settings)));
        settings
    }

    /// The cases in natural order, and their groups below a root.
    pub(super) fn finish(mut self) -> (Vec<Case>, Vec<Group>) {
        let mut cases = self.cases;
        cases.par_sort_by_cached_key(|case| natural_key(&case.id));
        mark_shared_ids(&mut cases);
        for run in cases.chunk_by(Case::shares_settings) {
            self.groups.entry(run[0].settings.group.clone()).and_modify(|group| group.cases += run.len());
        }
        let has_points = self.groups.values().any(|group| group.points.is_some());
        for group in self.groups.values_mut() {
            let shares =
                if matches!(group.scoring, Scoring::Sum | Scoring::AllOrNothing) { group.cases } else { 1 };
            group.case_points = group.points.map_or(f64::from(!has_points), |points| points / shares as f64);
        }
        for run in cases.chunk_by_mut(Case::shares_settings).filter(|_| has_points) {
            let worth = self.groups.get(&run[0].settings.group).map(|group| group.case_points);
            let settings = Arc::new(Settings { worth, ..(*run[0].settings).clone() });
            run.iter_mut().for_each(|case| case.settings = Arc::clone(&settings));
        }
        self.groups.entry("".into()).or_default();
        let mut groups: Vec<Group> = self.groups.into_values().collect();
        groups.sort_by_cached_key(|group| natural_key(&group.name));
        (cases, groups)
    }
}

/// Overlapping paths find a case twice, which is harmless. Two files that would share an id are not.
fn mark_shared_ids(cases: &mut Vec<Case>) {
    for twins in cases.chunk_by_mut(|left, right| left.id == right.id).filter(|twins| twins.len() > 1) {
        twins.sort_by(|left, right| left.input.file_name().cmp(&right.input.file_name()));
    }
    cases.dedup_by(|next, first| next.id == first.id && next.input.file_name() == first.input.file_name());
    for twins in cases.chunk_by_mut(|left, right| left.id == right.id).filter(|twins| twins.len() > 1) {
        let cause = format!("it would have the same id as {}; rename one of them", twins[0].input.display());
        for twin in &mut twins[1..] {
            twin.id =
                format!("{} ({})", twin.id, name_text(twin.input.file_name().unwrap_or_default())).into();
            twin.fault = Some(Fault::Unusable(format!("{}: {cause}", twin.input.display())).into());
        }
    }
}

/// Sorts 2 before 10 and ignores letter case, unless that is all that differs.
/// A key, unlike the comparators that crates offer, is worked out once for each of a million ids.
pub(crate) fn natural_key(id: &str) -> Box<[u8]> {
    let mut key = Vec::with_capacity(2 * id.len() + 8);
    for run in id.as_bytes().chunk_by(|left, right| left.is_ascii_digit() && right.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|digit| **digit == b'0').count()..];
            key.extend([b'0', digits.len().min(255) as u8]);
            key.extend(digits);
        } else {
            key.push(if run[0] == b'/' { 1 } else { run[0].to_ascii_lowercase() });
        }
    }
    key.push(0);
    key.extend(id.as_bytes());
    key.into()
}
