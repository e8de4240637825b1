//! Suites of unit tests, from the `[[tests]]` tables of `casejudge.toml`.
//!
//! Discovery finds each [`TestSuite`], but only running something shows which tests it has. Once a run has that
//! [`TestList`], each test becomes a [`Case`](super::Case) with a [`UnitTest`] in its spec, and is scored and
//! reported like any other.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CaseSpec, Fingerprint, SourceLocation};
use crate::error::Error;

/// The placeholder, in a suite's `run` line, for the path at which to write JUnit XML.
pub(crate) const REPORT_PLACEHOLDER: &str = "{report}";

/// One `[[tests]]` table.
#[derive(Clone, Debug)]
pub(crate) struct TestSuite {
    /// The name of the suite's group, which its tests' ids start with.
    pub(crate) id: Arc<str>,
    /// The `name` in its table.
    pub(crate) name: String,
    pub(crate) origin: SourceLocation,
    /// The settings that all of its tests have. Their tool settings include the [`TestSetup`].
    pub(crate) spec: CaseSpec,
    /// Globs for the names of tests, each with the weight of those tests. Any other test has a weight of 1.
    pub(crate) weights: Vec<(String, f64)>,
    pub(crate) from_reference: Option<FromReference>,
}

/// What the reference solution has shown about a suite. A kit for students has this in the reference's place.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FromReference {
    /// The paths of its sources.
    pub(crate) files: Vec<PathBuf>,
    /// This and the next two fields are those of [`TestList`].
    pub(crate) tests: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) disabled: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) weights: BTreeMap<String, f64>,
}

/// What is needed to build a solution together with a suite.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TestSetup {
    /// The teacher's folder, which is laid over the solution.
    pub(crate) files: Option<PathBuf>,
    pub(crate) runner: TestRunner,
    /// The reference solution, which also shows where a solution's files belong.
    pub(crate) reference: Option<PathBuf>,
    /// In a kit, the paths of the sources of the reference solution that it does not have.
    pub(crate) solution_files: Option<Vec<PathBuf>>,
    pub(crate) is_hidden: bool,
}

/// What runs the tests of a suite.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum TestRunner {
    Framework(Framework),
    /// A shell line. It is one test, unless it has [`REPORT_PLACEHOLDER`].
    Line(String),
}

/// A test framework that casejudge can drive test by test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum Framework {
    Unittest,
    Pytest,
    Junit,
}

/// The tests of one `[[tests]]` suite, which every solution is graded on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TestList {
    /// The name of the suite's group.
    pub(crate) suite: Arc<str>,
    /// A hash of the suite's files, and of its framework or `run` line.
    pub(crate) fingerprint: Fingerprint,
    /// The names of the tests, without that of the suite. A `run` line that is one test has an empty name.
    pub(crate) tests: Vec<String>,
    /// The tests that the teacher's files disable. Nobody is graded on them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) disabled: Vec<String>,
    /// The weights that tests declare in their own source, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) weights: BTreeMap<String, f64>,
}

/// The test that a case stands for.
#[derive(Clone, Debug)]
pub(crate) struct UnitTest {
    pub(crate) list: Arc<TestList>,
    /// An index into [`TestList::tests`].
    pub(crate) index: usize,
}

impl TestSuite {
    pub(crate) fn setup(&self) -> &TestSetup {
        self.spec.tool_settings.tests.as_ref().expect("discovery gives every suite its set-up")
    }

    /// Makes an error at the suite's table. `cause` is worded to follow "the suite `NAME`".
    pub(crate) fn error(&self, cause: impl Display) -> Error {
        Error::content(&self.origin.file, self.origin.line, format!("the suite `{}` {cause}", self.id))
    }
}

impl TestSetup {
    /// Returns whether a reference solution has shown that the suite can be passed, here or when the kit was made.
    pub(crate) fn has_reference(&self) -> bool {
        self.reference.is_some() || self.solution_files.is_some()
    }
}

impl TestRunner {
    /// Returns whether this is a shell line whose exit code is its only result.
    pub(crate) fn is_one_test(&self) -> bool {
        matches!(self, Self::Line(line) if !line.contains(REPORT_PLACEHOLDER))
    }
}
