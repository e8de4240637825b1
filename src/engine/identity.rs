//! Decides when two cases are the same.
//!
//! The answer depends on the [`Purpose`]: a new checker leaves a stored run valid, but not a kept grade. Every key is
//! derived from one description of the case, in which each field names the purposes that it matters to. The
//! description destructures each type without `..`, so a new field does not compile until it has been added there.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::time::SystemTime;

use bstr::ByteSlice;
use rayon::prelude::*;
use serde::Serialize;
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Judge, Plan, expected_outputs};
use crate::error::{IoContext, Result};
use crate::exec::{Program, Sandbox};
use crate::files::{self, Content};
use crate::formats::selection::ShardChoice;
use crate::model::{
    Case, CaseExtras, CaseIo, CaseLimits, CaseScoring, CaseSpec, Channel, Checker, Checking, Declaration,
    Expected, ExpectedExit, ExpectedOutput, Fingerprint, GeneratorCall, GivenFile, Graders, InputKind,
    JuryProgram, Limits, Mask, PartSource, Recipe, Shard, Suite, ToolSettings, Validation,
};
use crate::store::{self, Cache, FileHashes, Key};
use crate::units::Bytes;

/// Raise this whenever the same description could lead to another result.
const VERSION: u32 = 1;

/// Every shard describes all cases, so it knows a larger file by its size alone.
const LARGEST_READ_FOR_A_SHARD: Bytes = Bytes::mib(16);

/// The question that a key answers.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub(crate) enum Purpose {
    /// Would a program do the same on both cases, given enough time and memory?
    Run,
    /// Can one execution of a solution serve both cases?
    SharedRun,
    /// Would the checker say the same about an output?
    Check,
    /// Would the input validators say the same?
    Validation,
    /// Would `strength` find the same?
    Strength,
    /// Is a kept output still that of the case, as far as the case's fingerprint does not tell?
    Accept,
    /// Can grades from two runs of a class stand in one report?
    Regrade,
    /// Are two shards parts of one run?
    Shard,
}

use Purpose::{Accept, Check, Regrade, Run, SharedRun, Strength};

/// The purposes of what a solution is started with.
const GIVEN: &[Purpose] = &[Run, SharedRun, Purpose::Validation, Strength, Regrade, Purpose::Shard];
/// The purposes of a solution's limits and tools. A stored run is held against the limits instead.
const LIMITS: &[Purpose] = &[SharedRun, Strength, Regrade, Purpose::Shard];
/// The purposes of what an output is judged by.
const CHECKING: &[Purpose] = &[Check, Strength, Regrade, Purpose::Shard];
/// The same, for a case whose interactor or checker takes part in the run itself.
const CHECKING_IN_A_RUN: &[Purpose] = &[Run, SharedRun, Check, Strength, Regrade, Purpose::Shard];
/// The purposes of what only affects a report's grades.
const GRADING: &[Purpose] = &[Regrade, Purpose::Shard];
const VALIDATING: &[Purpose] = &[Purpose::Validation, Strength];

/// Makes the keys of cases for one purpose.
///
/// A key is `None` if a file that it needs cannot be read. No folder's path goes into a key, unless
/// `identify_helper` puts it there.
pub(crate) struct CaseKeys<'a> {
    pub(crate) purpose: Purpose,
    pub(crate) hashes: &'a FileHashes,
    /// When the work began that is to be stored. A key is also `None` if one of its files has changed since.
    pub(crate) since: Option<SystemTime>,
    /// Identifies the program of a checker, interactor or validator. It gives `None` for one that did not build.
    pub(crate) identify_helper: &'a (dyn Fn(&JuryProgram) -> Option<Key> + Sync),
}

impl CaseKeys<'_> {
    pub(crate) fn of_case(&self, case: &Case) -> Option<Key> {
        self.with_input(&case.spec, self.of_file(&case.input)?, case.answer.as_deref())
    }

    /// The key of a case whose input is known by the key `input`.
    pub(crate) fn with_input(&self, spec: &CaseSpec, input: Key, answer: Option<&Path>) -> Option<Key> {
        let mut description = self.describe();
        description.spec(spec);
        description.parts.push(input);
        if let Some(answer) = answer {
            description.file(checking_purposes(spec), answer);
        }
        description.into_key()
    }

    fn describe(&self) -> Description<'_> {
        Description { keys: self, parts: Vec::new(), is_complete: true }
    }

    fn of_file(&self, path: &Path) -> Option<Key> {
        let metadata = fs::metadata(path).ok()?;
        if self.since.is_some_and(|since| !FileHashes::is_unchanged_since(&metadata, since)) {
            return None;
        }
        if self.purpose == Purpose::Shard && metadata.len() > LARGEST_READ_FOR_A_SHARD.0 {
            return Some(Key::of("size", VERSION, &metadata.len()));
        }
        self.hashes.of_version(path, &metadata)
    }

    /// The key of a file, or of a folder with all that is in it.
    fn of_tree(&self, root: &Path) -> Option<Key> {
        let mut entries = Vec::new();
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
            let entry = entry.ok()?;
            let path = entry.path();
            let name = OsString::from(path.strip_prefix(root).ok()?);
            if entry.file_type().is_file() {
                entries.push((name, Some((self.of_file(path)?, files::may_run(path)))));
                continue;
            }
            let metadata = entry.metadata().ok()?;
            if self.since.is_some_and(|since| !FileHashes::is_unchanged_since(&metadata, since)) {
                return None;
            }
            entries.push((name, None));
        }
        Some(Key::of("tree", VERSION, &entries))
    }
}

fn checking_purposes(spec: &CaseSpec) -> &'static [Purpose] {
    if spec.checks_one_output() { CHECKING } else { CHECKING_IN_A_RUN }
}

/// The parts of one key. Each method adds its part only if the key's purpose is among the given ones.
struct Description<'a> {
    keys: &'a CaseKeys<'a>,
    parts: Vec<Key>,
    /// Whether every file could be read, and every helper identified.
    is_complete: bool,
}

impl Description<'_> {
    fn spec(&mut self, spec: &CaseSpec) {
        // Whether results are stored has no effect on what they are.
        let CaseSpec { io, extras, limits, checking, scoring, validation, tool_settings, hidden, reuse: _ } =
            spec;
        let judging = checking_purposes(spec);

        let CaseIo { arguments, files, input_file, output_file, drops_carriage_returns, decodes_text } = io;
        self.value(GIVEN, &(arguments, input_file, output_file, drops_carriage_returns, files.is_some()));
        self.value(&[Accept], arguments);
        self.value(GIVEN, decodes_text);
        self.value(judging, &(drops_carriage_returns, decodes_text));
        if let Some(folder) = files {
            self.tree(GIVEN, folder);
        }

        self.value(GIVEN, &extras.is_some());
        if let Some(extras) = extras {
            self.extras(extras, judging);
        }

        // The limits count with their defaults filled in. A package derives its time limit if it has none.
        let CaseLimits { time, memory: _, output: _, output_is_total, for_jury: _ } = limits;
        self.value(LIMITS, &(spec.solution_limits(), time.is_some(), output_is_total));
        self.value(judging, &spec.jury_limits());
        self.value(VALIDATING, &spec.jury_limits());

        self.checking(checking, judging);

        let CaseScoring { group, worth, has_own_worth, score_files, point_scale } = scoring;
        self.value(judging, &(worth, score_files, point_scale));
        self.value(GRADING, &(group, has_own_worth, hidden));

        // The reference counts as a program where it makes an answer. Only `validate` looks at the other fields, and
        // it stores nothing.
        let Validation {
            validators,
            reference: _,
            answer_validators: _,
            answer_is_output: _,
            ignored_codes: _,
            home: _,
        } = validation;
        self.helpers(VALIDATING, validators);

        self.tool_settings(tool_settings);
    }

    fn extras(&mut self, extras: &CaseExtras, judging: &[Purpose]) {
        let CaseExtras { input, script, given, folders, answer, exit, expected_outputs } = extras;
        let (has_input, place_of_input) = match input {
            InputKind::Ordinary => (true, None),
            InputKind::Absent => (false, None),
            InputKind::LaidOut(place) => (true, Some(place.as_os_str())),
        };
        let folders: Vec<&OsStr> = folders.iter().map(|folder| folder.as_os_str()).collect();
        self.value(GIVEN, &(has_input, script, folders, given.len(), expected_outputs.len()));
        self.value(judging, &has_input);
        // A stored run has this path in its key only if the program is told it.
        self.value(GRADING, &place_of_input);
        self.value(&[Accept], script);
        for GivenFile { place, original, is_own: _ } in given {
            for purposes in [GIVEN, &[Accept]] {
                self.value(purposes, &place.as_os_str());
                self.tree(purposes, original);
            }
        }

        // An answer that is a file is the case's own `answer`.
        if let Expected::Marked(text) = answer {
            self.value(judging, text);
        }
        self.value(GRADING, &exit.as_ref().map(|ExpectedExit { code, file: _ }| code));
        for ExpectedOutput { channel, expected } in expected_outputs {
            match channel {
                Channel::StandardError => self.value(GIVEN, &None::<&OsStr>),
                Channel::File(place) => self.value(GIVEN, &Some(place.as_os_str())),
            }
            match expected {
                Expected::File(path) => self.file(GRADING, path),
                Expected::Marked(text) => self.value(GRADING, text),
            }
        }
    }

    fn checking(&mut self, checking: &Checking, judging: &[Purpose]) {
        let Checking {
            problem,
            never_guess,
            checker,
            interactor,
            masks,
            checks_stderr,
            most_passes,
            sought_messages,
        } = checking;
        // A built-in problem's input is given in its clean form.
        let problem = problem.map(|problem| problem.name());
        self.value(GIVEN, &problem);
        self.value(judging, &(problem, Mask::texts(masks), most_passes, sought_messages));
        self.value(GRADING, &(never_guess, checks_stderr));
        match checker {
            None => self.value(judging, &"default"),
            Some(Checker::Compare(comparison)) => self.value(judging, &format!("{comparison:?}")),
            Some(Checker::OfProblem(problem)) => self.value(judging, &problem.name()),
            Some(Checker::Outside(checkers)) => self.helpers(judging, checkers),
        }
        self.helpers(judging, interactor.as_slice());
    }

    fn helpers(&mut self, purposes: &[Purpose], helpers: &[JuryProgram]) {
        self.value(purposes, &helpers.len());
        for helper in helpers {
            let JuryProgram { protocol, recipe: _, arguments, environment, files } = helper;
            self.value(purposes, &(helper.name(), protocol, arguments, environment, files.len()));
            self.part(purposes, |keys| (keys.identify_helper)(helper));
            for file in files {
                self.value(purposes, &file.file_name());
                self.file(purposes, file);
            }
        }
    }

    /// Stored work has the program that was built in its key, so it needs none of this.
    fn tool_settings(&mut self, tool_settings: &ToolSettings) {
        let ToolSettings { languages, allow_read, entry, overlay } = tool_settings;
        let allowed: Vec<_> = allow_read.iter().map(|path| path.file_name()).collect();
        self.value(LIMITS, &(languages, allowed, entry, overlay.is_some()));
        if let Some(folder) = overlay {
            self.tree(GRADING, folder);
        }
    }

    /// Describes a program by its files, for runs that may not have built it.
    fn recipe(&mut self, recipe: &Recipe) {
        // The toolset is the case's. A header from the folders of `headers` is one of the files that a build reads.
        let Recipe {
            path,
            tool_settings: _,
            language,
            permitted_languages,
            prefers_pypy,
            entry,
            other_entries,
            is_jury_program,
            is_from_student: _,
            expects_no_output: _,
            flags,
            overlays,
            graders: Graders { files: graders, modules },
            parts,
            headers: _,
            made_header,
            altered: _,
            constants,
            reuses: _,
            build_limits,
        } = recipe;
        let flags: Vec<_> = flags.iter().map(|flag| (flag.language, &flag.word)).collect();
        let made_header = made_header.as_ref().map(|(_, text)| text);
        self.value(
            GRADING,
            &(language, permitted_languages, prefers_pypy, entry, other_entries, is_jury_program),
        );
        self.value(GRADING, &(flags, modules, made_header, &constants.0, build_limits));
        self.value(GRADING, &overlays.keys().collect::<Vec<_>>());
        for source in [path].into_iter().chain(overlays.values()).chain(graders).chain(parts) {
            self.value(GRADING, &source.file_name());
            self.tree(GRADING, source);
        }
    }

    /// Describes a case by how it is made, for runs that may not have made it.
    fn declaration(&mut self, declaration: &Declaration) {
        let Declaration { origin: _, input_place, answer_place, generator, given, answer, content_checks: _ } =
            declaration;
        self.file(GRADING, input_place);
        self.file(GRADING, answer_place);
        self.value(GRADING, &(*answer as u8));
        if let Some(GeneratorCall { recipe, arguments, seed, tries, time, writes, files, vet: _ }) = generator
        {
            self.value(GRADING, &(arguments, seed, tries, time, writes));
            self.recipe(recipe);
            for (name, original) in files {
                self.value(GRADING, &name.as_os_str());
                self.file(GRADING, original);
            }
        }
        for (part, content) in given {
            self.value(GRADING, part);
            match content {
                PartSource::Copy(path) => self.file(GRADING, path),
                PartSource::Text(text) => self.value(GRADING, text),
                PartSource::SameAs(other) => self.value(GRADING, other),
            }
        }
    }

    fn value(&mut self, purposes: &[Purpose], value: &impl Serialize) {
        self.part(purposes, |_| Some(Key::of("value", VERSION, value)));
    }

    fn file(&mut self, purposes: &[Purpose], path: &Path) {
        self.part(purposes, |keys| keys.of_file(path));
    }

    fn tree(&mut self, purposes: &[Purpose], root: &Path) {
        self.part(purposes, |keys| keys.of_tree(root));
    }

    fn part(&mut self, purposes: &[Purpose], key: impl FnOnce(&CaseKeys) -> Option<Key>) {
        if purposes.contains(&self.keys.purpose) {
            let key = key(self.keys);
            self.is_complete &= key.is_some();
            self.parts.push(key.unwrap_or_else(|| Key::of("missing", VERSION, &())));
        }
    }

    fn into_key(self) -> Option<Key> {
        self.is_complete.then(|| self.into_key_despite_gaps())
    }

    /// The key for a report, which also covers cases that cannot be judged.
    fn into_key_despite_gaps(self) -> Key {
        Key::of("case", VERSION, &(env!("CARGO_PKG_VERSION"), self.keys.purpose, self.parts))
    }
}

/// Identifies a program with all that it is started with, but without the files that it then reads.
///
/// It names no folder of the cache, so that it holds wherever the cache is restored.
pub(crate) fn program_key(program: &Program, limits: &Limits, cache: &Cache) -> Key {
    let home = program.home.as_ref();
    let respell = |text: &OsStr| {
        let mut bytes = text.as_encoded_bytes().to_vec();
        if let Some(home) = home {
            bytes = bytes.replace(home.folder.as_os_str().as_encoded_bytes(), b"\0home");
        }
        OsString::from_vec(bytes.replace(cache.folder().as_os_str().as_encoded_bytes(), b"\0cache"))
    };
    let ingredients = (&program.digest, home.map(|home| home.digest), program.outfit(limits, respell));
    Key::of("program", VERSION, &ingredients)
}

/// The key of what a solution is given and a case's fingerprint leaves out, since other cases have it too.
pub(super) fn of_shared_parts(spec: &CaseSpec) -> Key {
    let keys =
        CaseKeys { purpose: Accept, hashes: &FileHashes::default(), since: None, identify_helper: &|_| None };
    let mut description = keys.describe();
    description.spec(spec);
    description.into_key_despite_gaps()
}

/// What all shards of one run must agree on.
pub(super) fn shard_record(shard: ShardChoice, plan: &Plan, judge: &Judge) -> Shard {
    let hashes = FileHashes::default();
    let (cases, settings) = keys_of_run(Purpose::Shard, plan, judge, &hashes);
    let cases = Key::of("shard", VERSION, &(cases, &plan.sharding.balanced));
    Shard {
        index: shard.index,
        count: shard.count,
        cases: Fingerprint::of(cases.as_bytes()),
        settings: Fingerprint::of(settings.as_bytes()),
    }
}

/// What a grade from another run must have rested on, to stand beside those of this one.
pub(super) fn assignment_key(plan: &Plan, judge: &Judge, hashes: &FileHashes) -> Fingerprint {
    let keys = keys_of_run(Regrade, plan, judge, hashes);
    let allowed = key_of_allowed_files(&plan.suite, judge.sandbox, hashes);
    Fingerprint::of(Key::of("assignment", VERSION, &(keys, allowed)).as_bytes())
}

/// The key of a run's selected cases, and the key of all that they are judged by. Both are the same on any machine.
fn keys_of_run(purpose: Purpose, plan: &Plan, judge: &Judge, hashes: &FileHashes) -> (Key, Key) {
    let Plan { suite, request, .. } = plan;
    let identify_helper =
        |helper: &JuryProgram| Some(Key::of("digest", VERSION, &judge.helper(&helper.recipe).ok()?.digest));
    let keys = CaseKeys { purpose, hashes, since: None, identify_helper: &identify_helper };

    let key_of_data = |case: &Case| {
        let Case { id, input, answer, spec, fault: _, declared, selected: _, is_secret: _ } = case;
        let mut description = keys.describe();
        description.value(GRADING, id);
        if let Some(declaration) = declared {
            description.declaration(declaration);
            spec.validation.reference.iter().for_each(|reference| description.recipe(reference));
        }
        // A shard makes only its own declared cases.
        if declared.is_none() || purpose != Purpose::Shard {
            answer.iter().chain([input]).for_each(|path| description.file(GRADING, path));
        }
        description.into_key_despite_gaps()
    };
    let cases: Vec<Key> = suite.cases.par_iter().filter(|case| case.selected).map(key_of_data).collect();

    let mut settings = keys.describe();
    for neighbours in suite.cases.chunk_by(Case::shares_spec) {
        settings.value(GRADING, &neighbours.len());
        settings.spec(&neighbours[0].spec);
    }
    for package in &suite.packages {
        settings.value(GRADING, &(package.code_limit, package.takes_answers));
        settings.recipe(&package.recipe);
        for (group, grader) in &package.scorers {
            settings.value(GRADING, group);
            settings.helpers(GRADING, std::slice::from_ref(grader));
        }
        if suite.derives_time_limit(package) {
            let timing = package.timing.map(|timing| (timing.accepted_factor, timing.resolution));
            settings.value(GRADING, &timing);
            let timed = package.solutions.iter().filter(|solution| !solution.lower_bound.is_empty());
            timed.for_each(|solution| settings.recipe(&solution.recipe));
        }
    }
    // The encoding of a key would not show which of a group's fields were left out.
    settings.value(GRADING, &serde_json::to_string(&suite.groups).unwrap_or_default());
    let allowed: Vec<_> = request.allow_read.iter().map(|path| path.file_name()).collect();
    settings.value(GRADING, &(&request.entry, request.repeat, allowed, judge.sandbox.is_isolating()));
    (Key::of("cases", VERSION, &cases), settings.into_key_despite_gaps())
}

/// The key of the files that `allow-read` opens to solutions.
fn key_of_allowed_files(suite: &Suite, sandbox: &Sandbox, hashes: &FileHashes) -> Key {
    /// Past this many files, a folder is likely a whole installation, whose files are known by size and time.
    const MOST_READ: usize = 2000;
    let allowed: Vec<_> = suite.specs().flat_map(|spec| &spec.tool_settings.allow_read).cloned().collect();
    let cache = store::cache_folder().map(|folder| files::resolve(&folder));
    let is_data = |entry: &walkdir::DirEntry| {
        Some(entry.path()) != cache.as_deref() && !entry.path().ends_with("__pycache__")
    };
    let mut found = Vec::new();
    for root in sandbox.opened(&allowed) {
        for entry in WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(is_data).flatten() {
            let path = entry.path();
            let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { continue };
            let name = OsString::from(path.strip_prefix(files::folder_of(&root)).unwrap_or(path));
            found.push(if found.len() < MOST_READ {
                (name, hashes.of_version(path, &metadata), None)
            } else {
                (name, None, Some((metadata.len(), metadata.modified().ok())))
            });
        }
    }
    Key::of("allowed files", VERSION, &found)
}

/// The part of a case's fingerprint that covers more than its input and answer.
///
/// Saved baselines hold fingerprints, so unlike the keys above, this must be the same in every release. No name that
/// a renaming changes goes into it.
pub(super) fn of_extras(spec: &CaseSpec, extras: &CaseExtras) -> Result<u64> {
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
    for file in extras.given.iter().filter(|file| file.is_own) {
        add(b'g', b"", hash_of(&file.original)?);
    }
    if let Some(exit) = &extras.exit {
        add(b'x', b"", exit.code as u64);
    }
    for expected_output in &extras.expected_outputs {
        let expected = expected_outputs::open(&expected_output.expected)?
            .fingerprint()
            .cannot("read", "what is expected")?;
        match (&expected_output.channel, &extras.input) {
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
