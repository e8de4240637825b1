//! The keys that say whether the results of two runs may stand in one report.

use std::ffi::OsString;
use std::fs;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::case::{CaseKeys, GRADING, Purpose, VERSION};
use crate::context::Context;
use crate::files;
use crate::model::{Case, Fingerprint, JuryProgram, Suite};
use crate::store::{self, Key};

/// An allowed folder with more files than this is probably a whole installation. The rest are known by size and time.
const MOST_HASHED_FILES: usize = 2000;

/// Everything that a run's grades depend on, apart from the solutions.
pub(crate) struct RunIdentity<'a> {
    context: &'a Context,
    suite: &'a Suite,
    purpose: Purpose,
    entry: Option<&'a str>,
    repeat: Option<u32>,
    /// The key of the selected cases. Like that of the settings, it is the same on any machine.
    cases: Key,
}

impl<'a> RunIdentity<'a> {
    /// Hashes the selected cases of `suite`, for either [`Purpose::Shard`] or [`Purpose::Regrade`].
    ///
    /// `entry` and `repeat` are the values of the flags with those names.
    pub(crate) fn new(
        context: &'a Context,
        suite: &'a Suite,
        purpose: Purpose,
        entry: Option<&'a str>,
        repeat: Option<u32>,
    ) -> Self {
        let keys = CaseKeys { purpose, hashes: &context.hashes, since: None, jury_key: &|_| None };
        let key_of_data = |case: &Case| {
            let Case { id, input, answer, spec, error: _, declared, selected: _, is_secret: _ } = case;
            let mut description = keys.describe();
            description.value(GRADING, id);
            if let Some(declaration) = declared {
                description.declaration(declaration);
                spec.validation.reference.iter().for_each(|reference| description.recipe(reference));
            }
            // A shard generates only its own declared cases, so it cannot hash the files of the others.
            // A unit test has no files of its own.
            if (declared.is_none() || purpose != Purpose::Shard) && spec.tool_settings.tests.is_none() {
                answer.iter().chain([input]).for_each(|path| description.file(GRADING, path));
            }
            description.into_key_despite_gaps()
        };
        let cases: Vec<Key> = suite.cases.par_iter().filter(|case| case.selected).map(key_of_data).collect();
        Self { context, suite, purpose, entry, repeat, cases: Key::of("cases", VERSION, &cases) }
    }

    /// The hash of the cases and the hash of the settings, on which all shards of one run must agree.
    ///
    /// `balanced_shards` is each case's shard, if `--balance-by` assigned them.
    pub(crate) fn of_shard(&self, balanced_shards: &[u32]) -> (Fingerprint, Fingerprint) {
        let cases = Key::of("shard", VERSION, &(self.cases, balanced_shards));
        (Fingerprint::of(cases.as_bytes()), Fingerprint::of(self.key_of_settings().as_bytes()))
    }

    /// The hash on which a regrade must agree with the run of the whole class.
    pub(crate) fn of_assignment(&self) -> Fingerprint {
        let ingredients = ((self.cases, self.key_of_settings()), self.key_of_allowed_files());
        Fingerprint::of(Key::of("assignment", VERSION, &ingredients).as_bytes())
    }

    /// The key of all that the cases are judged by. It needs the jury's programs to be built.
    fn key_of_settings(&self) -> Key {
        let Self { context, suite, purpose, entry, repeat, .. } = *self;
        let jury_key =
            &|jury: &JuryProgram| Some(Key::of("digest", VERSION, &context.jury_program(jury).ok()?.digest));
        let keys = CaseKeys { purpose, hashes: &context.hashes, since: None, jury_key };

        let mut settings = keys.describe();
        for neighbours in suite.cases.chunk_by(Case::shares_spec) {
            settings.value(GRADING, &neighbours.len());
            settings.spec(&neighbours[0].spec);
        }
        for package in &suite.packages {
            settings.value(GRADING, &(package.code_limit, package.is_output_only));
            settings.recipe(&package.recipe);
            for (group, grader) in &package.group_graders {
                settings.value(GRADING, group);
                settings.jury_programs(GRADING, std::slice::from_ref(grader));
            }
            if suite.derives_time_limit(package) {
                settings.value(
                    GRADING,
                    &package.time_limit_rules.map(|rules| (rules.accepted_factor, rules.resolution)),
                );
                let timed =
                    package.solutions.iter().filter(|solution| !solution.limit_setting_cases.is_empty());
                timed.for_each(|solution| settings.recipe(&solution.recipe));
            }
        }
        // A group omits its default fields, and unlike a key's own encoding, JSON shows which ones those were.
        settings.value(GRADING, &serde_json::to_string(&suite.groups).unwrap_or_default());
        let allowed: Vec<_> = context.sandbox.allowed().iter().map(|path| path.file_name()).collect();
        settings.value(GRADING, &(entry, repeat, allowed, context.sandbox.is_isolating()));

        settings.into_key_despite_gaps()
    }

    /// The key of the files that `allow-read` opens to solutions.
    fn key_of_allowed_files(&self) -> Key {
        let allowed: Vec<_> =
            self.suite.specs().flat_map(|spec| &spec.tool_settings.allow_read).cloned().collect();
        let cache = store::cache_folder().map(|folder| files::resolve(&folder));
        let is_data = |entry: &walkdir::DirEntry| {
            Some(entry.path()) != cache.as_deref() && !entry.path().ends_with("__pycache__")
        };

        let mut found = Vec::new();
        for root in self.context.sandbox.readable_with(&allowed) {
            for entry in WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(is_data).flatten() {
                let path = entry.path();
                let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { continue };
                let name = OsString::from(path.strip_prefix(files::folder_of(&root)).unwrap_or(path));
                found.push(if found.len() < MOST_HASHED_FILES {
                    (name, self.context.hashes.of_version(path, &metadata), None)
                } else {
                    (name, None, Some((metadata.len(), metadata.modified().ok())))
                });
            }
        }
        Key::of("allowed files", VERSION, &found)
    }
}
