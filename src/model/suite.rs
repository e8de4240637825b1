//! What to judge. Every layout and package format is read into the same [`Suite`].

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{CaseSpec, Code, Declaration, Expectation, Expected, Group, JuryProgram, Recipe, VerdictChoice};
use crate::error::Error;
use crate::units::Bytes;

#[derive(Default)]
pub(crate) struct Suite {
    /// Those of plain folders first, then each package's.
    pub(crate) cases: Vec<Case>,
    pub(crate) packages: Vec<Package>,
    /// The root first, and each group after its parent.
    pub(crate) groups: Vec<Group>,
    /// Oddities that lose no case.
    pub(crate) notes: Vec<Diagnostic>,
    /// What could not be read at all, such as one package of a contest.
    pub(crate) errors: Vec<Diagnostic>,
    /// Where the cases are, which solutions may not see.
    pub(crate) case_folders: Vec<PathBuf>,
    /// Those of outer folders come first.
    pub(crate) expect: Vec<ExpectedVerdict>,
    /// Folders that archives were unpacked to, which last as long as the suite.
    pub(crate) unpacked: Vec<tempfile::TempDir>,
}

/// A line of an `[expect]` table.
pub(crate) struct ExpectedVerdict {
    /// The start of the ids of the cases that it holds for. Empty for all.
    pub(crate) folder: String,
    /// A glob for their names.
    pub(crate) solutions: String,
    pub(crate) choice: VerdictChoice,
}

#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub(crate) path: PathBuf,
    /// It names the path too.
    pub(crate) text: String,
    /// What `validate` calls it, if it is a note.
    pub(crate) code: Code,
}

pub(crate) struct Case {
    pub(crate) id: Arc<str>,
    pub(crate) input: Box<Path>,
    pub(crate) answer: Option<Box<Path>>,
    pub(crate) spec: Arc<CaseSpec>,
    pub(crate) fault: Option<Box<Fault>>,
    /// If so, `input` and `answer` are where the files would lie, until those that are missing have been made.
    pub(crate) declared: Option<Box<Declaration>>,
    /// False if a path or filter leaves it out. It still counts towards scores and derived limits.
    pub(crate) selected: bool,
    /// Whether it is a package's case and not one of its samples. Its setter sees it, and students do not.
    pub(crate) is_secret: bool,
}

/// Why a case cannot be judged, known before its files are opened.
pub(crate) enum Fault {
    /// `input` is the answer's path.
    NoInput,
    Unusable(String),
    /// One of the files that describe it cannot be read or understood.
    Malformed(Box<Diagnostic>),
    /// It is declared, and making it failed. The code is what `validate` calls that.
    Unmade(Code, String),
}

/// What a package has besides its cases.
pub(crate) struct Package {
    /// The name of its root group, which starts each of its case ids.
    pub(crate) scope: Arc<str>,
    pub(crate) path: PathBuf,
    pub(crate) cases: Range<usize>,
    pub(crate) solutions: Vec<PackageSolution>,
    /// What the package adds to any solution.
    pub(crate) recipe: Recipe,
    pub(crate) code_limit: Option<Bytes>,
    /// Whether a solution is a folder of outputs, and no program.
    pub(crate) takes_answers: bool,
    /// By the group that each one scores.
    pub(crate) scorers: BTreeMap<Arc<str>, JuryProgram>,
    pub(crate) timing: Option<Timing>,
    pub(crate) self_tests: Vec<SelfTest>,
    /// The folder whose layout `gen` writes out.
    pub(crate) data_folder: PathBuf,
    /// Declared cases that nothing is judged on.
    pub(crate) other_cases: Vec<Case>,
    /// Declared files that belong to no case: where each would lie, and its text.
    pub(crate) other_files: Vec<(PathBuf, String)>,
    /// Parts that `validate` cannot run.
    pub(crate) unsupported: Vec<Diagnostic>,
    /// What the format asks for and it has not, for `validate` to report.
    pub(crate) lacks: Vec<Diagnostic>,
    /// The names of its parts that are no business of a judge, such as statements.
    pub(crate) left_aside: Vec<&'static str>,
}

pub(crate) struct PackageSolution {
    pub(crate) recipe: Recipe,
    pub(crate) expect: Vec<Expectation>,
    /// Globs for the cases on which its time is a lower bound for the limit. `None` is all cases.
    pub(crate) lower_bound: Vec<Option<String>>,
    /// Whether it must be too slow by a margin.
    pub(crate) upper_bound: bool,
    /// Why it is not run.
    pub(crate) skip: Option<String>,
}

/// How a package's time limit relates to its submissions' times.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// The limit is at least this many times the slowest lower bound.
    pub(crate) accepted_factor: f64,
    /// A too-slow submission takes at least this many times the limit.
    pub(crate) too_slow_factor: f64,
    /// A derived limit is a multiple of this.
    pub(crate) resolution: Duration,
    /// Whether it is an error that no derived limit meets both margins.
    pub(crate) is_strict: bool,
}

/// A case that tests the package's validators, not its solutions.
pub(crate) struct SelfTest {
    pub(crate) case: Case,
    pub(crate) claim: SelfTestKind,
}

/// What a package says of a self-test.
pub(crate) enum SelfTestKind {
    ValidInput,
    InvalidInput,
    InvalidAnswer,
    RightOutput(PathBuf),
    WrongOutput(PathBuf),
}

impl Case {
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
            fault: None,
            declared: None,
            selected: true,
            is_secret: false,
        }
    }

    pub(crate) fn declared(id: impl Into<Arc<str>>, declaration: Declaration, spec: Arc<CaseSpec>) -> Self {
        let case =
            Self::new(id, declaration.input_place.clone(), Some(declaration.answer_place.clone()), spec);
        Self { declared: Some(declaration.into()), ..case }
    }

    /// The input as the setter knows it, even if it was made in the cache.
    pub(crate) fn input_place(&self) -> &Path {
        self.declared.as_ref().map_or(&self.input, |declaration| &declaration.input_place)
    }

    /// Whether there is nothing to judge an output by: no file, comment, built-in problem or interactor.
    pub(crate) fn lacks_answer(&self) -> bool {
        let CaseSpec { extras, checking, .. } = &*self.spec;
        let is_marked = extras.as_ref().is_some_and(|own| matches!(own.answer, Expected::Marked(_)));
        self.answer.is_none() && !is_marked && checking.problem.is_none() && checking.interactor.is_none()
    }

    /// Its input, and the files that say what is expected.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        let of_extras = self.spec.extras.iter().flat_map(|extras| extras.expected_files());
        self.answer.as_deref().into_iter().chain([&*self.input]).chain(of_extras)
    }

    pub(crate) fn shares_spec(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.spec, &other.spec)
    }
}

impl Suite {
    /// The cases that belong to no package.
    pub(crate) fn plain_cases(&self) -> Range<usize> {
        0..self.packages.first().map_or(self.cases.len(), |package| package.cases.start)
    }

    /// The index of the package that holds a case.
    pub(crate) fn package_of(&self, case: usize) -> Option<usize> {
        self.packages.iter().position(|package| package.cases.contains(&case))
    }

    /// Those that have a case to be judged.
    pub(crate) fn selected_packages(&self) -> impl Iterator<Item = &Package> {
        self.packages
            .iter()
            .filter(|package| self.cases[package.cases.clone()].iter().any(|case| case.selected))
    }

    /// Whether a package's time limit has to come from its own solutions.
    pub(crate) fn derives_time_limit(&self, package: &Package) -> bool {
        package.timing.is_some()
            && self.cases[package.cases.clone()].iter().any(|case| case.spec.limits.time.is_none())
    }

    /// Whether some cases are temporary copies out of an archive.
    pub(crate) fn is_unpacked(&self) -> bool {
        !self.unpacked.is_empty()
    }

    /// Whether a path is that of such a copy.
    pub(crate) fn is_temporary(&self, path: &Path) -> bool {
        let name_of = |folder: &'_ tempfile::TempDir| folder.path().file_name().map(ToOwned::to_owned);
        // The folders' names are random, and a path may reach them by way of a link.
        self.unpacked.iter().filter_map(name_of).any(|name| path.iter().any(|part| part == name))
    }

    /// The selected cases that are declared. Then the declared ones that nothing is judged on, self-tests first.
    pub(crate) fn declared_cases(&self) -> (Vec<&Case>, Vec<&Case>) {
        let is_declared = |case: &&Case| case.declared.is_some();
        let self_tests = self.packages.iter().flat_map(|package| &package.self_tests).map(|test| &test.case);
        let others = self_tests.chain(self.packages.iter().flat_map(|package| &package.other_cases));
        let judged = self.cases.iter().filter(|case| case.selected);
        (judged.filter(is_declared).collect(), others.filter(is_declared).collect())
    }

    /// The positions of the selected cases that are declared.
    pub(crate) fn selected_declared(&self) -> Vec<usize> {
        let is_wanted = |index: &usize| self.cases[*index].selected && self.cases[*index].declared.is_some();
        (0..self.cases.len()).filter(is_wanted).collect()
    }

    /// The specs of the cases, without repeating those that neighbours share.
    pub(crate) fn specs(&self) -> impl Iterator<Item = &CaseSpec> {
        self.cases.chunk_by(Case::shares_spec).map(|run| &*run[0].spec)
    }
}

impl Package {
    pub(crate) fn new(path: &Path, scope: &str) -> Self {
        Self {
            scope: scope.into(),
            path: path.into(),
            cases: 0..0,
            solutions: Vec::new(),
            recipe: Recipe::default(),
            code_limit: None,
            takes_answers: false,
            scorers: BTreeMap::new(),
            timing: None,
            self_tests: Vec::new(),
            data_folder: path.into(),
            other_cases: Vec::new(),
            other_files: Vec::new(),
            unsupported: Vec::new(),
            lacks: Vec::new(),
            left_aside: Vec::new(),
        }
    }
}

impl PackageSolution {
    /// One whose time says nothing about the limit.
    pub(crate) fn new(recipe: Recipe, expect: Vec<Expectation>) -> Self {
        Self { recipe, expect, lower_bound: Vec::new(), upper_bound: false, skip: None }
    }
}

impl Diagnostic {
    pub(crate) fn new(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self { path: path.into(), text: format!("{}: {cause}", path.display()), code: Code::UnusedFile }
    }

    /// What would be an error in a file of our own format.
    pub(crate) fn of_fault(fault: &Error) -> Self {
        let path = fault.file().unwrap_or(Path::new("")).into();
        Self { path, text: fault.to_string(), code: Code::Unsupported }
    }

    pub(crate) fn with_code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    /// One whose text names its own place.
    pub(crate) fn of_text(text: String) -> Self {
        Self { path: PathBuf::new(), text, code: Code::Unsupported }
    }

    /// The line that the text starts by naming, and the text without its leading place.
    pub(crate) fn line_and_cause(&self) -> (Option<u64>, &str) {
        let after_path = self.text.strip_prefix(&format!("{}:", self.path.display()));
        let Some(rest) = after_path else { return (None, &self.text) };
        match rest.split_once(": ").and_then(|(line, cause)| Some((line.parse().ok()?, cause))) {
            Some((line, cause)) => (Some(line), cause),
            None => (None, rest.trim_start()),
        }
    }
}
