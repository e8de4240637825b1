//! The cases and packages to judge. Discovery reads every layout and package format into the same [`Suite`].

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{
    AllowedVerdicts, CaseSpec, Declaration, Expectation, ExpectedText, FindingCode, Group, JuryProgram,
    Recipe, TestSuite,
};
use crate::error::Error;
use crate::units::Bytes;

/// Everything that discovery found under the paths that the user named.
#[derive(Default)]
pub(crate) struct Suite {
    /// All the cases: those from plain folders first, and then each package's.
    pub(crate) cases: Vec<Case>,
    pub(crate) packages: Vec<Package>,
    /// The suites of unit tests whose tests have not been listed, and so are not among the cases yet.
    pub(crate) test_suites: Vec<TestSuite>,
    /// The tree of groups. The root is first, and each group comes after its parent.
    pub(crate) groups: Vec<Group>,
    /// Warnings that do not cause any case to be lost.
    pub(crate) notes: Vec<Diagnostic>,
    /// Errors about what could not be read at all, such as one package of a contest.
    pub(crate) errors: Vec<Diagnostic>,
    /// The folders that hold the cases. Solutions are not allowed to read them.
    pub(crate) case_folders: Vec<PathBuf>,
    /// The entries of all `[expect]` tables, with those from outer folders first.
    pub(crate) expect: Vec<ExpectedVerdict>,
    /// The temporary folders that archives were unpacked into. They are deleted when the suite is dropped.
    pub(crate) unpacked: Vec<UnpackedFolder>,
}

/// The temporary copy of an archive's files.
pub(crate) struct UnpackedFolder {
    /// The archive, as the user would write its path.
    pub(crate) archive: PathBuf,
    /// The folder within `temporary` that has the archive's entries.
    pub(crate) top: PathBuf,
    pub(crate) temporary: tempfile::TempDir,
}

/// One entry of an `[expect]` table in `casejudge.toml`.
pub(crate) struct ExpectedVerdict {
    /// The folder, as a prefix of case ids, that the entry applies to. It is empty for all cases.
    pub(crate) folder: String,
    /// A glob for the names of the solutions that the entry applies to.
    pub(crate) solutions: String,
    /// The verdicts that those solutions are expected to get.
    pub(crate) choice: AllowedVerdicts,
}

/// A warning or an error about a file, found during discovery.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    /// The file that it is about.
    pub(crate) path: PathBuf,
    /// The whole message, which includes the path.
    pub(crate) text: String,
    /// The code under which `validate` reports it, if it is a warning.
    pub(crate) code: FindingCode,
}

/// One test case: an input, the answer if there is one, and the settings to judge it by.
pub(crate) struct Case {
    /// The case's name in reports: a `/`-separated path without the extension.
    pub(crate) id: Arc<str>,
    pub(crate) input: Box<Path>,
    pub(crate) answer: Option<Box<Path>>,
    pub(crate) spec: Arc<CaseSpec>,
    /// Why the case cannot be judged, if discovery or generation already knows that.
    pub(crate) error: Option<Box<CaseError>>,
    /// How to generate the case's files. If this is set, `input` and `answer` may name files that do not
    /// exist until the missing ones have been generated.
    pub(crate) declared: Option<Box<Declaration>>,
    /// Whether the case is to be judged. A case that a path or a filter excludes still counts towards scores
    /// and derived time limits.
    pub(crate) selected: bool,
    /// Whether the case is in a package and is not one of its samples. The setter sees such a case, and
    /// students do not.
    pub(crate) is_secret: bool,
}

/// A reason why a case cannot be judged that is known before its files are opened.
pub(crate) enum CaseError {
    /// There is an answer but no input. [`Case::input`] holds the answer's path.
    NoInput,
    /// The case's files cannot be used, for the reason given.
    Unusable(String),
    /// One of the files that describe the case cannot be read or parsed.
    Malformed(Box<Diagnostic>),
    /// The case is declared, and generating it failed. `validate` reports the message under the code.
    GenerationFailed(FindingCode, String),
}

/// One problem in a package format, such as ICPC or Polygon. Its cases and groups are stored in the
/// [`Suite`].
pub(crate) struct Package {
    /// The name of the package's root group, which is a prefix of all its case ids.
    pub(crate) scope: Arc<str>,
    /// The package's folder.
    pub(crate) path: PathBuf,
    /// The indices of its cases in [`Suite::cases`].
    pub(crate) cases: Range<usize>,
    /// The solutions that come with the package.
    pub(crate) solutions: Vec<PackageSolution>,
    /// The build settings, such as graders and flags, that the package applies to every solution.
    pub(crate) recipe: Recipe,
    /// The limit on the size of a solution's source.
    pub(crate) code_limit: Option<Bytes>,
    /// Whether the problem is output-only, so that a solution is a folder of outputs and not a program.
    pub(crate) is_output_only: bool,
    /// The grader programs that score groups, by group name.
    pub(crate) group_graders: BTreeMap<Arc<str>, JuryProgram>,
    /// The rules for deriving and checking the time limit, if the format has any.
    pub(crate) time_limit_rules: Option<TimeLimitRules>,
    /// The tests of the package's validators and checker.
    pub(crate) self_tests: Vec<SelfTest>,
    /// The folder whose layout `gen` reproduces.
    pub(crate) data_folder: PathBuf,
    /// Cases that are declared, and so are generated, but on which nothing is judged.
    pub(crate) unjudged_cases: Vec<Case>,
    /// Declared files that belong to no case, each with its path and its text.
    pub(crate) extra_declared_files: Vec<(PathBuf, String)>,
    /// The parts of the package that `validate` cannot run.
    pub(crate) unsupported: Vec<Diagnostic>,
    /// What the format requires and the package does not have, and other departures from the format that cannot
    /// change a verdict. Only `validate` reports these.
    pub(crate) format_departures: Vec<Diagnostic>,
}

/// A solution that comes with a package, and what the package expects of it.
pub(crate) struct PackageSolution {
    pub(crate) recipe: Recipe,
    pub(crate) expect: Vec<Expectation>,
    /// Globs for the cases on which this solution's time is a lower bound for the time limit. A `None` entry
    /// stands for all cases.
    pub(crate) limit_setting_cases: Vec<Option<String>>,
    /// Globs like those, for the sets of cases of which one must take it past the time limit by a margin.
    pub(crate) too_slow_cases: Vec<Option<String>>,
    /// Whether a settings file says how to start it, overrides its folder's verdicts, or keeps its time from
    /// bounding the time limit.
    pub(crate) needs_its_settings: bool,
    /// The reason why the solution is not run, if it is not.
    pub(crate) skip: Option<String>,
}

/// The margins that a package requires between its time limit and its solutions' times.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TimeLimitRules {
    /// The limit must be at least this many times the slowest time that is a lower bound.
    pub(crate) accepted_factor: f64,
    /// A solution that should time out must take at least this many times the limit.
    pub(crate) too_slow_factor: f64,
    /// A derived limit is a multiple of this.
    pub(crate) resolution: Duration,
    /// Whether it is an error if no derived limit satisfies both margins.
    pub(crate) is_strict: bool,
}

/// A case that tests the package's validators or checker, and not its solutions.
pub(crate) struct SelfTest {
    pub(crate) case: Case,
    pub(crate) kind: SelfTestKind,
}

/// What must happen on a self-test.
pub(crate) enum SelfTestKind {
    /// The input validators must accept the input.
    ValidInput,
    /// An input validator must reject the input.
    InvalidInput,
    /// The answer must be rejected.
    InvalidAnswer,
    /// The checker must accept the output in this file.
    RightOutput(PathBuf),
    /// The checker must reject the output in this file.
    WrongOutput(PathBuf),
}

impl Case {
    /// Creates a selected case whose files are stored on disk.
    pub(crate) fn new(
        id: impl Into<Arc<str>>,
        input: PathBuf,
        answer: Option<PathBuf>,
        spec: Arc<CaseSpec>,
    ) -> Self {
        Self {
            id: id.into(),
            input: input.into(),
            answer: answer.map(Into::into),
            spec,
            error: None,
            declared: None,
            selected: true,
            is_secret: false,
        }
    }

    /// Creates a selected case whose files can be generated from `declaration`.
    pub(crate) fn declared(id: impl Into<Arc<str>>, declaration: Declaration, spec: Arc<CaseSpec>) -> Self {
        let case = Self::new(
            id,
            declaration.input_location.clone(),
            Some(declaration.answer_location.clone()),
            spec,
        );
        Self { declared: Some(declaration.into()), ..case }
    }

    /// Returns the input's path as the setter knows it, even if the file was generated into the cache.
    pub(crate) fn input_location(&self) -> &Path {
        self.declared.as_ref().map_or(&self.input, |declaration| &declaration.input_location)
    }

    /// Returns whether there is nothing to judge an output by: no answer file, marker comment, unit test,
    /// built-in problem or interactor.
    pub(crate) fn has_no_answer(&self) -> bool {
        let CaseSpec { extras, checking, tool_settings, .. } = &*self.spec;
        let is_marked =
            extras.as_ref().is_some_and(|extras| matches!(extras.answer, ExpectedText::FromComments(_)));
        self.answer.is_none()
            && !is_marked
            && !self.spec.ignores_output()
            && tool_settings.tests.is_none()
            && checking.problem.is_none()
            && checking.interactor.is_none()
    }

    /// Returns the answer, the input, and the other files that hold expected results.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        let of_extras = self.spec.extras.iter().flat_map(|extras| extras.expected_files());
        self.answer.as_deref().into_iter().chain([&*self.input]).chain(of_extras)
    }

    /// Returns whether both cases point to the same spec. Specs that are merely equal do not count.
    pub(crate) fn shares_spec(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.spec, &other.spec)
    }
}

impl Suite {
    /// Returns the indices of the cases that belong to no package.
    pub(crate) fn plain_cases(&self) -> Range<usize> {
        0..self.packages.first().map_or(self.cases.len(), |package| package.cases.start)
    }

    /// Returns the index of the package that holds the case at index `case`.
    pub(crate) fn package_of(&self, case: usize) -> Option<usize> {
        self.packages.iter().position(|package| package.cases.contains(&case))
    }

    /// Returns the packages that have at least one selected case.
    pub(crate) fn selected_packages(&self) -> impl Iterator<Item = &Package> {
        self.packages
            .iter()
            .filter(|package| self.cases[package.cases.clone()].iter().any(|case| case.selected))
    }

    /// Returns whether a package's time limit must be derived from its solutions' times.
    pub(crate) fn derives_time_limit(&self, package: &Package) -> bool {
        package.time_limit_rules.is_some()
            && self.cases[package.cases.clone()].iter().any(|case| case.spec.limits.time.is_none())
    }

    /// Returns whether some cases are temporary files unpacked from an archive.
    pub(crate) fn is_unpacked(&self) -> bool {
        !self.unpacked.is_empty()
    }

    /// Replaces each path in `text` that leads into an unpacked archive with one that leads through the archive, such as
    /// `a.zip/data/1.in`. The temporary folder is gone by the time that anybody reads a message.
    pub(crate) fn with_archive_names(&self, text: &str) -> String {
        // An archive within another comes after it.
        self.unpacked.iter().rev().fold(text.into(), |text: String, folder| {
            text.replace(&*folder.top.to_string_lossy(), &folder.archive.to_string_lossy())
        })
    }

    /// Returns whether `path` is inside a folder that an archive was unpacked into.
    pub(crate) fn is_temporary(&self, path: &Path) -> bool {
        let name_of = |folder: &'_ UnpackedFolder| folder.temporary.path().file_name().map(ToOwned::to_owned);
        // A path may reach the folder through a link, so compare only the folder's name, which is random.
        self.unpacked.iter().filter_map(name_of).any(|name| path.iter().any(|part| part == name))
    }

    /// Returns two lists of declared cases: the selected ones, and those on which nothing is judged. In the
    /// second, self-tests come first.
    pub(crate) fn declared_cases(&self) -> (Vec<&Case>, Vec<&Case>) {
        let is_declared = |case: &&Case| case.declared.is_some();
        let self_tests = self.packages.iter().flat_map(|package| &package.self_tests).map(|test| &test.case);
        let others = self_tests.chain(self.packages.iter().flat_map(|package| &package.unjudged_cases));
        let judged = self.cases.iter().filter(|case| case.selected);
        (judged.filter(is_declared).collect(), others.filter(is_declared).collect())
    }

    /// Returns the indices of the selected cases that are declared.
    pub(crate) fn selected_declared(&self) -> Vec<usize> {
        let is_wanted = |index: &usize| self.cases[*index].selected && self.cases[*index].declared.is_some();
        (0..self.cases.len()).filter(is_wanted).collect()
    }

    /// Returns the specs of the cases and of the suites of unit tests. A spec that neighbouring cases share is returned
    /// once for them all.
    pub(crate) fn specs(&self) -> impl Iterator<Item = &CaseSpec> {
        let of_cases = self.cases.chunk_by(Case::shares_spec).map(|run| &*run[0].spec);
        of_cases.chain(self.test_suites.iter().map(|suite| &suite.spec))
    }
}

impl Package {
    /// Creates a package that has no cases or solutions yet.
    pub(crate) fn new(path: &Path, scope: &str) -> Self {
        Self {
            scope: scope.into(),
            path: path.into(),
            cases: 0..0,
            solutions: Vec::new(),
            recipe: Recipe::default(),
            code_limit: None,
            is_output_only: false,
            group_graders: BTreeMap::new(),
            time_limit_rules: None,
            self_tests: Vec::new(),
            data_folder: path.into(),
            unjudged_cases: Vec::new(),
            extra_declared_files: Vec::new(),
            unsupported: Vec::new(),
            format_departures: Vec::new(),
        }
    }

    /// Lists the submissions that are run and must pass every case.
    pub(crate) fn accepted_recipes(&self) -> impl Iterator<Item = &Recipe> {
        let is_accepted = |solution: &&PackageSolution| {
            solution.skip.is_none()
                && solution.expect.iter().any(|rule| rule.cases.is_none() && !rule.permits_a_failure())
        };
        self.solutions.iter().filter(is_accepted).map(|solution| &solution.recipe)
    }
}

impl PackageSolution {
    /// Creates a solution whose time has no bearing on the time limit.
    pub(crate) fn new(recipe: Recipe, expect: Vec<Expectation>) -> Self {
        Self {
            recipe,
            expect,
            limit_setting_cases: Vec::new(),
            too_slow_cases: Vec::new(),
            needs_its_settings: false,
            skip: None,
        }
    }
}

impl Diagnostic {
    /// Creates the diagnostic `PATH: CAUSE`, with the code `unused-file`.
    pub(crate) fn new(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self {
            path: path.into(),
            text: format!("{}: {cause}", path.display()),
            code: FindingCode::UnusedFile,
        }
    }

    /// Converts an error to a diagnostic with the code `unsupported`. Readers of package formats use this to
    /// carry on after what would be fatal in `casejudge.toml`.
    pub(crate) fn from_error(error: &Error) -> Self {
        let path = error.file().unwrap_or(Path::new("")).into();
        Self { path, text: error.to_string(), code: FindingCode::Unsupported }
    }

    pub(crate) fn with_code(self, code: FindingCode) -> Self {
        Self { code, ..self }
    }

    /// Creates a diagnostic from a text that already names its file.
    pub(crate) fn from_text(text: String) -> Self {
        Self { path: PathBuf::new(), text, code: FindingCode::Unsupported }
    }

    /// Splits a text of the form `PATH:LINE: CAUSE` or `PATH: CAUSE` into the line and the cause.
    pub(crate) fn line_and_cause(&self) -> (Option<u64>, &str) {
        let after_path = self.text.strip_prefix(&format!("{}:", self.path.display()));
        let Some(rest) = after_path else { return (None, &self.text) };
        match rest.split_once(": ").and_then(|(line, cause)| Some((line.parse().ok()?, cause))) {
            Some((line, cause)) => (Some(line), cause),
            None => (None, rest.trim_start()),
        }
    }
}
