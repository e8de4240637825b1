//! A solution that is ready to be judged.

use std::path::PathBuf;
use std::sync::Arc;

use crate::exec::Program;
use crate::model::{CaseResult, Verdict};

/// Where a solution's outputs come from, once any building is done.
pub(crate) enum BuiltSolution {
    /// A program, which is run on each case.
    Program(Arc<Program>),
    /// The solver of the case's built-in problem, which runs in this process.
    BuiltIn,
    /// A folder of outputs that were made elsewhere, as given to `--outputs`.
    Outputs(PathBuf),
    /// A submission to an output-only problem: a folder with a file for each case of the package called `scope`.
    OutputOnly { folder: PathBuf, scope: Arc<str> },
    /// A solution that cannot run, for example because it did not compile. Every case gets this result.
    Unavailable(Box<CaseResult>),
}

impl BuiltSolution {
    /// A solution that gets `verdict` on every case, for the reason in `message`.
    pub(crate) fn unavailable(verdict: Verdict, message: impl ToString) -> Self {
        Self::Unavailable(Box::new(CaseResult {
            is_independent_of_case: true,
            ..CaseResult::new(verdict, message)
        }))
    }
}
