//! What a run tells its sinks, in the order in which it does.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use crate::model::{CaseResult, GraderResult, Report, SpeedCheck};

pub(crate) enum Event<'a> {
    /// Solutions can reach these things, although isolation was asked for.
    IsolationHasGaps(String),
    /// This many declared cases are about to be made.
    MakingStarted(usize),
    Made {
        has_failed: bool,
    },
    /// This many runs are about to be timed, to derive time limits.
    TimingStarted(usize),
    Timed,
    /// This many results are to come.
    JudgingStarted(usize),
    /// A result, as soon as it is known. It comes again as `Judged`.
    Reached(&'a CaseResult),
    /// The report without its results, once all solutions are built. No `Judged` comes before it.
    Outlined(Box<Report>),
    /// Solution by solution, in case order, whichever worker was first.
    Judged(CaseResult),
    /// This many cases are about to have their speed compared. Each is then `Timed`.
    RacingStarted(usize),
    Finished(Closing),
}

/// What is known of a run only at its end.
#[derive(Default)]
pub(crate) struct Closing {
    /// False if it was cancelled.
    pub(crate) is_complete: bool,
    pub(crate) notes: Vec<String>,
    pub(crate) errors: Vec<String>,
    /// By solution.
    pub(crate) rulings: HashMap<Arc<str>, Vec<GraderResult>>,
    pub(crate) speed: Option<SpeedCheck>,
    /// The files that the programs were made from, or are known to have read.
    pub(crate) sources: Vec<PathBuf>,
    /// Every path that the builds and programs are known to have read or sought, also among the system's files.
    pub(crate) files_read: Vec<PathBuf>,
    /// For a class, the users' files that its grades rest on besides the cases and the hand-ins, each with a hash.
    ///
    /// It is `None` for other runs, and if a checker or interactor ran where reads cannot be noted.
    pub(crate) helper_files: Option<BTreeMap<String, String>>,
}

/// Takes each event. It is called from the workers, but never from two at once.
pub(crate) type Sink<'a> = &'a mut (dyn FnMut(Event) + Send);
