//! What to judge. Every layout and package format is a reader that yields the same [`Suite`].

mod archive;
pub(crate) mod config;
mod discovery;
pub(crate) mod icpc;
mod plain;
pub(crate) mod polygon;
pub(crate) mod selection;
mod settings;
mod walk;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use discovery::discover;
pub(crate) use plain::{answer_path_for, natural_key};
pub(crate) use settings::{Checker, Helper, Overrides, PointScale, Protocol, ScoreFiles, Settings};

use crate::exec::program::Recipe;
use crate::exec::program::languages::Language;
use crate::findings::Code;
use crate::report::expectation::Expectation;
use crate::report::{Group, VerdictChoice};
use crate::units::Bytes;

#[derive(Default)]
pub(crate) struct Suite {
    /// Those of plain folders first, then each package's.
    pub(crate) cases: Vec<Case>,
    pub(crate) packages: Vec<Package>,
    /// The root first, and each group after its parent.
    pub(crate) groups: Vec<Group>,
    /// Oddities that lose no case.
    pub(crate) notes: Vec<Remark>,
    /// What could not be read at all, such as one package of a contest.
    pub(crate) errors: Vec<Remark>,
    /// Where the cases are, which solutions may not see.
    pub(crate) private: Vec<PathBuf>,
    pub(crate) languages: BTreeMap<String, Language>,
    pub(crate) allow_read: Vec<PathBuf>,
    /// Expected verdicts, by a glob for the solution's name.
    pub(crate) expect: Vec<(String, VerdictChoice)>,
    unpacked: Vec<tempfile::TempDir>,
}

pub(crate) struct Remark {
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
    pub(crate) settings: Arc<Settings>,
    pub(crate) fault: Option<Box<Fault>>,
    /// False if a path or filter leaves it out. It still counts towards scores and derived limits.
    pub(crate) selected: bool,
}

/// Why a case cannot be judged, known before its files are opened.
pub(crate) enum Fault {
    /// `input` is the answer's path.
    NoInput,
    Unusable(String),
}

/// What a package has besides its cases.
pub(crate) struct Package {
    /// The name of its root group, which starts each of its case ids.
    pub(crate) scope: Arc<str>,
    pub(crate) path: PathBuf,
    pub(crate) cases: Range<usize>,
    pub(crate) submissions: Vec<Submission>,
    /// What the package adds to any solution.
    pub(crate) recipe: Recipe,
    pub(crate) code_limit: Option<Bytes>,
    pub(crate) timing: Option<Timing>,
    pub(crate) self_tests: Vec<SelfTest>,
    /// Parts that `validate` cannot run.
    pub(crate) unsupported: Vec<Remark>,
}

pub(crate) struct Submission {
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
    /// With none, the input must be invalid. Otherwise the output, and whether it must be accepted.
    pub(crate) output: Option<(PathBuf, bool)>,
}

impl Case {
    fn new(
        id: impl Into<Arc<str>>,
        input: PathBuf,
        answer: Option<PathBuf>,
        settings: Arc<Settings>,
    ) -> Self {
        Self {
            id: id.into(),
            input: input.into(),
            answer: answer.map(Into::into),
            settings,
            fault: None,
            selected: true,
        }
    }

    pub(crate) fn shares_settings(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.settings, &other.settings)
    }
}

impl Suite {
    /// The cases that belong to no package.
    pub(crate) fn plain_cases(&self) -> Range<usize> {
        0..self.packages.first().map_or(self.cases.len(), |package| package.cases.start)
    }

    /// Whether some cases are temporary copies out of an archive.
    pub(crate) fn is_unpacked(&self) -> bool {
        !self.unpacked.is_empty()
    }

    /// The settings of the cases, without repeating those that neighbours share.
    pub(crate) fn settings(&self) -> impl Iterator<Item = &Settings> {
        self.cases.chunk_by(Case::shares_settings).map(|run| &*run[0].settings)
    }
}

/// What a package reader yields. Its cases are in order, and its root group comes first.
struct ReadPackage {
    package: Package,
    cases: Vec<Case>,
    groups: Vec<Group>,
    notes: Vec<Remark>,
}

impl ReadPackage {
    fn new(path: &Path, scope: &str) -> Self {
        Self { package: Package::new(path, scope), cases: Vec::new(), groups: Vec::new(), notes: Vec::new() }
    }

    /// A group in which each case counts for one. The names are within the package, whose root is "".
    fn group(&self, parent: &str, name: &str) -> Group {
        let scope = &self.package.scope;
        let parent = if name.is_empty() { String::new() } else { join(scope, parent) };
        Group { name: join(scope, name).into(), parent: parent.into(), case_points: 1.0, ..Group::default() }
    }
}

/// Lays `casejudge.toml` and the flags over a package's own settings.
type Finish<'a> = &'a dyn Fn(Settings) -> Arc<Settings>;

impl Package {
    fn new(path: &Path, scope: &str) -> Self {
        Self {
            scope: scope.into(),
            path: path.into(),
            cases: 0..0,
            submissions: Vec::new(),
            recipe: Recipe::default(),
            code_limit: None,
            timing: None,
            self_tests: Vec::new(),
            unsupported: Vec::new(),
        }
    }
}

impl Remark {
    fn new(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self { path: path.into(), text: format!("{}: {cause}", path.display()), code: Code::UnusedFile }
    }

    /// The text without its leading path.
    pub(crate) fn cause(&self) -> &str {
        self.text.strip_prefix(&format!("{}: ", self.path.display())).unwrap_or(&self.text)
    }
}

/// Joins the parts of a case id or group name.
fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() || name.is_empty() { [parent, name].concat() } else { [parent, "/", name].concat() }
}
