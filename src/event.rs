//! The events of a run. Progress bars, the report and a library user's listener all read this one stream.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use crate::model::{CaseResult, GraderResult, Report, SpeedCheck};

/// Something that happened in a run. The variants are listed in the order in which they occur.
pub(crate) enum Event<'a> {
    /// Isolation was asked for, but solutions can still reach the things that the text lists.
    IsolationIncomplete(String),
    /// This many declared cases are about to be generated.
    GeneratingStarted(usize),
    /// One declared case has been generated, or has failed to be.
    Generated { has_failed: bool },
    /// This many jobs are about to be timed, in order to derive time limits.
    TimingStarted(usize),
    /// One job has been timed, for a time limit or for the speed comparison.
    Timed,
    /// This many results are to come.
    JudgingStarted(usize),
    /// A result, as soon as it is known and in no fixed order. It comes again as [`Event::Judged`].
    Completed(&'a CaseResult),
    /// The report without its results. It comes once all solutions are built, and before any [`Event::Judged`].
    Header(Box<Report>),
    /// A result in the order of the report: solution by solution, and case by case.
    Judged(CaseResult),
    /// This many cases are about to have their speed compared with that of an older program.
    SpeedComparisonStarted(usize),
    /// The run is over.
    Finished(RunSummary),
}

/// What is known about a run only at its end.
#[derive(Default)]
pub(crate) struct RunSummary {
    /// False if the run was cancelled.
    pub(crate) is_complete: bool,
    pub(crate) notes: Vec<String>,
    /// Errors in the set-up that belong to no single case.
    pub(crate) errors: Vec<String>,
    /// What the packages' own graders said, by the name of the solution.
    pub(crate) rulings: HashMap<Arc<str>, Vec<GraderResult>>,
    pub(crate) speed: Option<SpeedCheck>,
    /// The user's files that the programs were built from, or are known to have read.
    pub(crate) sources: Vec<PathBuf>,
    /// Every path that the builds and programs are known to have read or looked for, including the system's files.
    pub(crate) files_read: Vec<PathBuf>,
    /// For a class, a hash of each other file that its grades depend on, such as a checker's data.
    ///
    /// It is `None` for other runs, and if a checker or interactor ran where reads cannot be recorded.
    pub(crate) helper_files: Option<BTreeMap<String, String>>,
}

/// Receives a run's events. It is called from the worker threads, but never from two at once.
pub(crate) type Sink<'a> = &'a mut (dyn FnMut(Event) + Send);
