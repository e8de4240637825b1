//! Hashes of what a case is besides its input and its answer.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

use super::reuse::keys::key_of_folder;
use super::{Judge, Plan, demands};
use crate::error::{IoContext, Result};
use crate::files::Content;
use crate::formats::selection::ShardChoice;
use crate::model::{
    Case, CaseSpec, Channel, Fingerprint, InputKind, Limits, Mask, Routine, Script, Shard, Toolset,
};
use crate::store::{FileHashes, Key, content_hash};

/// Reports keep it, so it is the same in every release. No name that a renaming changes goes into it.
pub(super) fn of_routine(spec: &CaseSpec, routine: &Routine) -> Result<u64> {
    let mut hasher = Xxh3Default::new();
    let mut add = |kind: u8, name: &[u8], value: u64| {
        for part in [&[kind], name, &[0], &value.to_le_bytes()] {
            hasher.update(part);
        }
    };
    for argument in &spec.io.arguments {
        add(b'a', argument.as_bytes(), 0);
    }
    if let Some(folder) = &spec.io.files {
        for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let entry = entry.cannot("read", folder)?;
            if !entry.file_type().is_dir() {
                let place = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                add(b'f', place.as_os_str().as_encoded_bytes(), hash_of(entry.path())?);
            }
        }
    }
    for file in routine.given.iter().filter(|file| file.is_own) {
        add(b'g', b"", hash_of(&file.original)?);
    }
    if let Some(exit) = &routine.exit {
        add(b'x', b"", exit.code as u64);
    }
    for demand in &routine.demands {
        let expected = demands::open(&demand.expected)?.fingerprint().cannot("read", "what is expected")?;
        match (&demand.channel, &routine.input) {
            (Channel::StandardError, _) => add(b'e', b"", expected),
            (Channel::File(_), InputKind::LaidOut(_)) => add(b'w', b"", expected),
            (Channel::File(place), _) => add(b'w', place.as_os_str().as_encoded_bytes(), expected),
        }
    }
    Ok(hasher.digest())
}

fn hash_of(path: &Path) -> Result<u64> {
    Content::open(path)?.fingerprint().cannot("read", path)
}

/// What a solution is given and a fingerprint leaves out, since other cases have it too.
pub(super) fn of_shared_parts(spec: &CaseSpec) -> Key {
    let routine = spec.routine.as_deref();
    let given = routine.iter().flat_map(|routine| &routine.given);
    let given: Vec<_> = given.map(|file| (file.place.as_os_str(), content_hash(&file.original))).collect();
    let script = routine.and_then(|routine| routine.script.as_ref());
    Key::of("shared parts", 1, &(given, script, &spec.io.arguments))
}

/// What all shards of one run must agree on. No path goes into it, since machines keep files in different places.
pub(super) fn shard_record(shard: ShardChoice, plan: &Plan, judge: &Judge) -> Shard {
    let suite = &plan.suite;
    let selected = suite.cases.iter().filter(|case| case.selected);
    let ids: String = selected.flat_map(|case| [&*case.id, "\0"]).collect();
    let mut cases = ids.into_bytes();
    cases.extend(plan.sharding.balanced.iter().flat_map(|shard| shard.to_le_bytes()));
    let specs: BTreeSet<Key> = suite.specs().map(|spec| spec_key(spec, judge)).collect();
    // The encoding of a key would not show which of a group's fields were left out.
    let groups = serde_json::to_string(&suite.groups).unwrap_or_default();
    Shard {
        index: shard.index,
        count: shard.count,
        cases: Fingerprint::of(&cases),
        settings: Fingerprint::of(Key::of("shard", 1, &(specs, groups)).as_bytes()),
    }
}

/// What a grade from another run must have rested on, to stand beside those of this one.
pub(super) fn assignment_key(plan: &Plan, judge: &Judge, hashes: &FileHashes) -> Fingerprint {
    let suite = &plan.suite;
    let key_of_files = |case: &Case| {
        let answer = case.answer.as_deref().and_then(|path| hashes.of(path));
        let more = case.spec.routine.as_ref().map(|routine| of_routine(&case.spec, routine).ok());
        (case.id.clone(), hashes.of(&case.input), answer, more)
    };
    let cases: Vec<_> = suite.cases.iter().map(key_of_files).collect();
    let mut specs = Vec::new();
    for spec in suite.specs() {
        let Toolset { languages, entry, overlay, .. } = &*spec.toolset;
        let overlay = overlay.as_ref().and_then(|folder| key_of_folder(folder, hashes, SystemTime::now()));
        specs.push((spec_key(spec, judge), languages, entry, overlay));
    }
    let groups = serde_json::to_string(&suite.groups).unwrap_or_default();
    Fingerprint::of(Key::of("assignment", 1, &(cases, specs, groups, &plan.request.entry)).as_bytes())
}

fn spec_key(spec: &CaseSpec, judge: &Judge) -> Key {
    #[derive(Serialize)]
    struct Ingredients<'a> {
        group: &'a str,
        problem: Option<&'a str>,
        checker: Option<String>,
        interactor: Option<String>,
        helper_digests: Vec<&'a str>,
        limits: Limits,
        hidden: bool,
        arguments: &'a [String],
        script: Option<&'a Script>,
        masks: Vec<(&'a str, &'a str)>,
    }
    let helpers = spec.judging_helpers().filter_map(|helper| judge.helper(&helper.recipe).ok());
    let ingredients = Ingredients {
        group: &spec.scoring.group,
        problem: spec.checking.problem.map(|problem| problem.name()),
        checker: spec.checking.checker.as_ref().map(ToString::to_string),
        interactor: spec.checking.interactor.as_ref().map(|helper| helper.name()),
        helper_digests: helpers.map(|program| program.digest.as_str()).collect(),
        limits: spec.solution_limits(),
        hidden: spec.hidden,
        arguments: &spec.io.arguments,
        script: spec.routine.as_ref().and_then(|routine| routine.script.as_ref()),
        masks: Mask::texts(&spec.checking.masks),
    };
    Key::of("spec", 1, &ingredients)
}
