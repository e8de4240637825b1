//! The events of a run. Progress bars, the report and a library user's listener all read this one stream.

use crate::model::{CaseResult, Report};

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
    /// One job has been timed. Its result is given if the report will have it.
    Timed(Option<&'a CaseResult>),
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
}

/// Receives a run's events. It is called from the worker threads, but never from two at once.
pub(crate) type Sink<'a> = &'a mut (dyn FnMut(Event) + Send);
