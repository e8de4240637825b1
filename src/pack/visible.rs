//! The part of an assignment that students may see.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::context::Context;
use crate::error::Result;
use crate::model::{Case, CaseSpec, Suite, TestList, TestSuite};
use crate::report::audience::Audience;
use crate::run::test_lists::list_tests;
use crate::{files, plan};

/// The cases and the suites of tests that are not hidden.
pub(super) struct VisiblePart<'a> {
    /// The resolved folder of the assignment.
    pub(super) root: &'a Path,
    /// The whole assignment.
    pub(super) whole: &'a Suite,
    pub(super) cases: Vec<&'a Case>,
    pub(super) suites: Vec<VisibleSuite<'a>>,
}

/// A suite of unit tests that goes into the kit.
pub(super) struct VisibleSuite<'a> {
    pub(super) suite: &'a TestSuite,
    pub(super) list: TestList,
    /// The paths of the reference solution's sources, which show where a student's belong.
    pub(super) solution_files: Vec<PathBuf>,
}

impl<'a> VisiblePart<'a> {
    /// Selects the visible part of `whole`. The reference solution is run on its suites, to list their tests.
    pub(super) fn of(root: &'a Path, whole: &'a Suite, context: &Context) -> Result<Self> {
        let cases = whole.cases.iter().filter(|case| !case.spec.hidden).collect();
        Ok(Self { root, whole, cases, suites: visible_suites(context, whole)? })
    }

    /// Lists the settings of the cases and the suites. Those that neighbouring cases share come once.
    pub(super) fn specs(&self) -> impl Iterator<Item = &CaseSpec> {
        let of_cases = self.cases.chunk_by(|left, right| left.shares_spec(right)).map(|run| &*run[0].spec);
        of_cases.chain(self.suites.iter().map(|visible| &visible.suite.spec))
    }

    /// Lists the overlays and the suites' folders, whose files are given to a student's program.
    pub(super) fn teachers_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.specs().flat_map(|spec| spec.tool_settings.teachers_folders())
    }

    /// Lists the paths of the checkers and interactors.
    pub(super) fn jury_programs(&self) -> impl Iterator<Item = &PathBuf> {
        self.specs().flat_map(CaseSpec::jury_programs).map(|jury| &jury.recipe.path)
    }
}

/// Lists the tests of each suite that is not hidden.
fn visible_suites<'a>(context: &Context, suite: &'a Suite) -> Result<Vec<VisibleSuite<'a>>> {
    // A reference solution is often a whole project, with copies of the hidden tests in it.
    let hidden = suite.test_suites.iter().filter(|tests| tests.spec.hidden);
    let hidden_files = hidden.flat_map(|tests| &tests.setup().files).flat_map(WalkDir::new).flatten();
    let hidden_names: HashSet<String> = hidden_files.map(|entry| files::name_of(entry.path())).collect();

    let mut visible = Vec::new();
    for tests in suite.test_suites.iter().filter(|tests| !tests.spec.hidden) {
        let list = list_tests(context, tests, &[], Audience::Everyone)?;
        plan::test_weights(tests, &list)?;
        let prepared =
            context.builder.prepare_suite(&tests.spec.tool_settings).map_err(|error| tests.error(error))?;
        let mut solution_files = prepared.solution_files.clone();
        solution_files.retain(|path| !hidden_names.contains(&files::name_of(path)));
        visible.push(VisibleSuite { suite: tests, list, solution_files });
    }
    Ok(visible)
}
