//! The one description of a case, from which all of its keys are derived.
//!
//! Whether two cases are the same depends on the [`Purpose`]: a new checker leaves a cached run valid, but not a
//! stored grade. So each field of the description names the purposes that it matters to.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use serde::Serialize;
use walkdir::WalkDir;

use super::program::jury_program_key;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{
    Case, CaseExtras, CaseIo, CaseLimits, CaseScoring, CaseSpec, Checker, Checking, Declaration,
    ExpectedExit, ExpectedOutput, ExpectedText, Fingerprint, GeneratorCall, Graders, InputKind, JuryProgram,
    Mask, OutputChannel, PartSource, ProvidedFile, Recipe, ToolSettings, UnitTest, Validation,
};
use crate::store::{FileHashes, Key};
use crate::units::Bytes;

/// Raise this whenever the same description could lead to another result.
pub(super) const VERSION: u32 = 1;

/// Every shard describes all cases, so a file larger than this is described by its size alone.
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
    /// Does an output that was captured for `accept` still belong to the case?
    Accept,
    /// Can grades from two runs of a class stand in one report?
    Regrade,
    /// Are two shards parts of one run?
    Shard,
    /// Would the answer validators say the same about an answer?
    AnswerValidation,
}

use Purpose::{Accept, AnswerValidation, Check, Regrade, Run, SharedRun, Strength};

/// The purposes to which it matters what a solution is started with.
const STARTING: &[Purpose] =
    &[Run, SharedRun, Purpose::Validation, AnswerValidation, Strength, Regrade, Purpose::Shard];
/// The purposes to which a solution's limits and tools matter. A cached run is compared with the limits instead.
const LIMITS: &[Purpose] = &[SharedRun, Strength, Regrade, Purpose::Shard];
/// The purposes to which it matters how an output is checked.
const CHECKING: &[Purpose] = &[Check, Strength, Regrade, Purpose::Shard];
/// The same, for a case whose interactor or checker takes part in the run itself.
const CHECKING_IN_A_RUN: &[Purpose] = &[Run, SharedRun, Check, Strength, Regrade, Purpose::Shard];
/// The purposes to which everything matters that affects a report's grades.
pub(super) const GRADING: &[Purpose] = &[Regrade, Purpose::Shard];
/// The purposes to which the input validators matter.
const VALIDATING: &[Purpose] = &[Purpose::Validation, Strength];

/// Makes the keys of cases for one purpose.
///
/// A key is `None` if a file that it needs cannot be read. No folder's path goes into a key, unless
/// `jury_key` puts it there.
pub(crate) struct CaseKeys<'a> {
    pub(crate) purpose: Purpose,
    pub(crate) hashes: &'a FileHashes,
    /// When the work began that is to be stored. A key is also `None` if one of its files has changed since.
    pub(crate) since: Option<SystemTime>,
    /// Identifies the program of a checker, interactor or validator. It gives `None` for one that did not build.
    pub(crate) jury_key: &'a (dyn Fn(&JuryProgram) -> Option<Key> + Sync),
}

impl CaseKeys<'_> {
    /// The key of a case on disk.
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

    pub(super) fn describe(&self) -> Description<'_> {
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
                entries.push((name, Some((self.of_file(path)?, files::is_executable(path)))));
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
    if spec.is_batch() { CHECKING } else { CHECKING_IN_A_RUN }
}

/// The parts of one key. Each method adds its part only if the key's purpose is among the given ones.
pub(super) struct Description<'a> {
    keys: &'a CaseKeys<'a>,
    parts: Vec<Key>,
    /// Whether every file could be read, and every jury program identified.
    is_complete: bool,
}

impl Description<'_> {
    pub(super) fn spec(&mut self, spec: &CaseSpec) {
        // Whether results are stored has no effect on what they are. Adjustments belong to the solutions.
        let CaseSpec {
            io,
            extras,
            unit_test,
            limits,
            checking,
            scoring,
            validation,
            tool_settings,
            hidden,
            reuse: _,
            adjustments: _,
            is_in_package: _,
            // A kit's cases are decoded as a class's are, so `decodes_text` already tells them from others.
            kit: _,
        } = spec;
        let judging = checking_purposes(spec);

        let CaseIo { arguments, files, input_file, output_file, drops_carriage_returns, decodes_text } = io;
        self.value(STARTING, &(arguments, input_file, output_file, drops_carriage_returns, files.is_some()));
        self.value(&[Accept], arguments);
        self.value(STARTING, decodes_text);
        self.value(judging, &(drops_carriage_returns, decodes_text));
        if let Some(folder) = files {
            self.tree(STARTING, folder);
        }

        self.value(STARTING, &extras.is_some());
        if let Some(extras) = extras {
            self.extras(extras, judging);
        }

        // The list's fingerprint covers the suite's files.
        if let Some(UnitTest { list, index }) = unit_test {
            self.value(STARTING, &(list.fingerprint, &list.tests[*index]));
        }

        // The limits count with their defaults filled in. A package derives its time limit if it has none.
        let CaseLimits { time, memory: _, output: _, output_is_total, for_jury: _ } = limits;
        self.value(LIMITS, &(spec.solution_limits(), time.is_some(), output_is_total));
        self.value(judging, &spec.jury_limits());
        self.value(VALIDATING, &spec.jury_limits());

        self.checking(checking, judging);

        let CaseScoring { group, max_score, has_explicit_max_score, score_files, point_scale } = scoring;
        self.value(judging, &(max_score, score_files, point_scale));
        self.value(GRADING, &(group, has_explicit_max_score, hidden));

        // The reference counts as a program where it makes an answer. The other fields only say which checks
        // `validate` makes and reports.
        let Validation {
            validators,
            reference: _,
            answer_validators,
            answer_is_output: _,
            ignored_codes: _,
            root_folder: _,
        } = validation;
        self.jury_programs(VALIDATING, validators);
        self.jury_programs(&[AnswerValidation], answer_validators);
        self.value(&[AnswerValidation], &spec.jury_limits());

        self.tool_settings(tool_settings);
    }

    fn extras(&mut self, extras: &CaseExtras, judging: &[Purpose]) {
        // The arguments count by their words.
        let CaseExtras {
            input,
            script,
            arguments_file: _,
            provided_files,
            folders,
            answer,
            exit,
            expected_outputs,
        } = extras;
        let (has_input, input_destination) = match input {
            InputKind::Ordinary => (true, None),
            InputKind::Absent => (false, None),
            InputKind::FromLayout(path) => (true, Some(path.as_os_str())),
        };
        let folders: Vec<&OsStr> = folders.iter().map(|folder| folder.as_os_str()).collect();
        self.value(STARTING, &(has_input, script, folders, provided_files.len(), expected_outputs.len()));
        self.value(judging, &has_input);
        // A stored run has this path in its key only if the program is told it.
        self.value(GRADING, &input_destination);
        self.value(&[Accept], script);
        for ProvidedFile { destination, source, is_case_specific: _ } in provided_files {
            for purposes in [STARTING, &[Accept]] {
                self.value(purposes, &destination.as_os_str());
                self.tree(purposes, source);
            }
        }

        // An answer that is a file is the case's own `answer`.
        if let ExpectedText::FromComments(text) = answer {
            self.value(judging, text);
        }
        self.value(GRADING, &exit.as_ref().map(|ExpectedExit { code, file: _ }| code));
        for ExpectedOutput { channel, expected } in expected_outputs {
            match channel {
                OutputChannel::StandardError => self.value(STARTING, &None::<&OsStr>),
                OutputChannel::File(path) => self.value(STARTING, &Some(path.as_os_str())),
            }
            match expected {
                ExpectedText::File(path) => self.file(GRADING, path),
                ExpectedText::FromComments(text) => self.value(GRADING, text),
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
            max_passes,
            expected_messages,
        } = checking;
        // A built-in problem's input is given in its clean form.
        let problem = problem.map(|problem| problem.name());
        self.value(STARTING, &problem);
        self.value(judging, &(problem, Mask::texts(masks), max_passes, expected_messages));
        self.value(GRADING, &(never_guess, checks_stderr));
        match checker {
            None => self.value(judging, &"default"),
            Some(Checker::Compare(comparison)) => self.value(judging, &comparison.to_string()),
            Some(Checker::BuiltIn(problem)) => self.value(judging, &problem.name()),
            Some(Checker::External(checkers)) => self.jury_programs(judging, checkers),
        }
        self.jury_programs(judging, interactor.as_slice());
    }

    pub(super) fn jury_programs(&mut self, purposes: &[Purpose], jury_programs: &[JuryProgram]) {
        self.value(purposes, &jury_programs.len());
        for jury in jury_programs {
            let JuryProgram { protocol, recipe: _, arguments, environment, files } = jury;
            self.value(purposes, &(jury.name(), protocol, arguments, environment, files.len()));
            self.part(purposes, |keys| (keys.jury_key)(jury));
            for file in files {
                self.value(purposes, &file.file_name());
                self.file(purposes, file);
            }
        }
    }

    /// Describes the tools. Cached work does not need them, since it has the built program in its key.
    fn tool_settings(&mut self, tool_settings: &ToolSettings) {
        let ToolSettings { languages, allow_read, entry, overlay, sanitize, tests: _ } = tool_settings;
        let allowed: Vec<_> = allow_read.iter().map(|path| path.file_name()).collect();
        self.value(LIMITS, &(languages, allowed, entry, overlay.is_some(), *sanitize == Some(true)));
        if let Some(folder) = overlay {
            self.tree(GRADING, folder);
        }
    }

    /// Describes a program by its files, for runs that may not have built it.
    pub(super) fn recipe(&mut self, recipe: &Recipe) {
        // The tool settings are the case's. A header from the folders of `headers` is one of the files that a build reads.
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
            extra_sources,
            headers: _,
            generated_header,
            replaced_source: _,
            constants,
            caches_compile_errors: _,
            is_sanitized: _,
            build_limits,
        } = recipe;
        let flags: Vec<_> = flags.iter().map(|flag| (flag.language, &flag.flag)).collect();
        let generated_header = generated_header.as_ref().map(|(_, text)| text);
        self.value(
            GRADING,
            &(language, permitted_languages, prefers_pypy, entry, other_entries, is_jury_program),
        );
        self.value(GRADING, &(flags, modules, generated_header, &constants.0, build_limits));
        self.value(GRADING, &overlays.keys().collect::<Vec<_>>());
        for source in [path].into_iter().chain(overlays.values()).chain(graders).chain(extra_sources) {
            self.value(GRADING, &source.file_name());
            self.tree(GRADING, source);
        }
    }

    /// Describes a case by how it is made, for runs that may not have made it.
    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        let Declaration {
            origin: _,
            input_location,
            answer_location,
            generator,
            provided_parts,
            answer,
            content_checks: _,
        } = declaration;
        self.file(GRADING, input_location);
        self.file(GRADING, answer_location);
        self.value(GRADING, &(*answer as u8));
        if let Some(GeneratorCall { recipe, arguments, seed, tries, time, writes, files, check_part: _ }) =
            generator
        {
            self.value(GRADING, &(arguments, seed, tries, time, writes));
            self.recipe(recipe);
            for (name, source) in files {
                self.value(GRADING, &name.as_os_str());
                self.file(GRADING, source);
            }
        }
        for (part, content) in provided_parts {
            self.value(GRADING, part);
            match content {
                PartSource::Copy(path) => self.file(GRADING, path),
                PartSource::Text(text) => self.value(GRADING, text),
                PartSource::SameAs(other) => self.value(GRADING, other),
            }
        }
    }

    pub(super) fn value(&mut self, purposes: &[Purpose], value: &impl Serialize) {
        self.part(purposes, |_| Some(Key::of("value", VERSION, value)));
    }

    pub(super) fn file(&mut self, purposes: &[Purpose], path: &Path) {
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

    /// Returns the key even if a file was unreadable. A report needs one that also covers cases that cannot be judged.
    pub(super) fn into_key_despite_gaps(self) -> Key {
        Key::of("case", VERSION, &(env!("CARGO_PKG_VERSION"), self.keys.purpose, self.parts))
    }
}

/// The key of a case with these settings, whose input has the key `input`. Its jury programs are built if need be.
pub(crate) fn case_key(
    context: &Context,
    purpose: Purpose,
    spec: &CaseSpec,
    input: Key,
    answer: Option<&Path>,
) -> Result<Key> {
    // A validator whose language is not installed is skipped, and that is part of the key.
    let jury_key =
        &|jury: &JuryProgram| Some(Key::of("jury program", 1, &jury_program_key(context, jury, spec)));
    let key =
        CaseKeys { purpose, hashes: &context.hashes, since: None, jury_key }.with_input(spec, input, answer);
    key.ok_or_else(|| match &spec.io.files {
        Some(folder) => Error::content(folder, None, "cannot read all of these files"),
        None => Error::setup("cannot read a file that the case or one of its validators is given"),
    })
}

/// A key that changes if anything does that a case gives to a solution or expects of it.
///
/// That is more than the case's `fingerprint` covers, since a fingerprint leaves out what other cases have too.
pub(crate) fn accept_key(fingerprint: Fingerprint, spec: &CaseSpec) -> Key {
    let keys = CaseKeys { purpose: Accept, hashes: &FileHashes::default(), since: None, jury_key: &|_| None };
    let mut description = keys.describe();
    description.spec(spec);
    Key::of("case", VERSION, &(fingerprint, description.into_key_despite_gaps()))
}
