//! `casejudge watch`: judges again whenever a file that the last run depended on is saved.

use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use super::run::{self, judge_with_progress};
use super::signals::Signals;
use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::{IoContext, Result};
use crate::event::Event;
use crate::model::CaseResult;
use crate::plan::{Failures, Request};
use crate::report::progress::ProgressSink;
use crate::report::render::terminal::{self, STRONG};
use crate::run::{Harness, JudgedRun, PreparedRun};
use crate::watch::Watcher;
use crate::{files, parallel, store};

pub(super) const EXAMPLES: &str = "Example:
  casejudge watch tests --solution a.cpp

It takes the flags of `run`, has --reuse on, and ends with Ctrl-C.";

/// At most this many results are printed while a run goes on. The summary has the rest.
const MOST_LIVE_LINES: usize = 10;

pub(super) fn execute(arguments: &run::Arguments, signals: &Signals) -> Result<Exit> {
    let mut harness = Harness::new(arguments.judging.isolation(), &signals.cancel)?;
    harness.is_watching = true;
    let request = arguments.request(Some(true))?;
    for path in request.named_paths() {
        path.symlink_metadata().cannot("watch", &path)?;
    }
    let written_by_us: Vec<PathBuf> =
        store::cache_folder().into_iter().chain([arguments.reporting.report_dir.clone()]).collect();
    let mut watcher = Watcher::new(&signals.cancel, &written_by_us)?;
    signals.listen()?;
    let should_stop = || signals.received().is_some();
    parallel::with_workers(arguments.jobs.count(), move || {
        while !should_stop() {
            let missed = run_once(arguments, &harness, &request, &mut watcher)?;
            let Some(changed) = missed.or_else(|| watcher.next_change(should_stop)) else { break };
            watcher.reset(&signals.cancel);
            console::print(&format!(
                "\n{STRONG}Changed: {}{STRONG:#}\n",
                escape(&files::name_text(files::relative_to_current_dir(&changed)))
            ));
        }
        Ok(Exit::Passed)
    })
}

/// Judges once, and starts to watch the files that the run depended on.
///
/// It returns a file that was saved during the run, before it was known to matter. An error that the user can fix by
/// saving a file is only printed, so an `Err` means that watching is impossible.
fn run_once(
    arguments: &run::Arguments,
    harness: &Harness,
    request: &Request,
    watcher: &mut Watcher,
) -> Result<Option<PathBuf>> {
    let (began, started) = (SystemTime::now(), Instant::now());
    watcher.add(&request.named_paths(), began)?;
    watcher.add(arguments.reporting.baseline.as_slice(), began)?;

    let mut judge = || -> Result<Option<JudgedRun>> {
        let run = PreparedRun::new(request.clone(), arguments.reporting.options())?;
        // None of these has been read yet, so no change to them is missed.
        watcher.add(&run.plan.named_paths(), began)?;
        let mut live = LiveResults {
            previous_failures: run.previous().map(Failures::of),
            has_several_solutions: run.plan.solution_count() > 1,
            lines: 0,
        };
        judge_with_progress(run, harness, |event, progress| live.print(event, progress))
    };

    let mut missed = None;
    match judge() {
        // The results of an outdated run are in the cache, and its report would only be in the way.
        Ok(Some(judged)) if !judged.report.complete => {
            console::status("The run was cancelled.");
            return Ok(None);
        }
        Ok(Some(judged)) => {
            let (sources, files_read) = (judged.sources.clone(), judged.files_read.clone());
            if let Err(error) = arguments.conclude(judged, started) {
                console::error(&error);
            }
            missed = watcher.add(&sources, began)?;
            missed = watcher.add_read(&files_read, began)?.or(missed);
        }
        Ok(None) => {}
        Err(error) => console::error(&error),
    }
    console::status("Watching for changes. Ctrl-C ends it.");
    Ok(missed)
}

/// Prints the first verdict, new failures and fixed ones as soon as they are known.
struct LiveResults {
    previous_failures: Option<Failures>,
    has_several_solutions: bool,
    /// How many results have been printed.
    lines: usize,
}

impl LiveResults {
    fn print(&mut self, event: &Event, progress: &ProgressSink) {
        if let Event::Completed(result) = event
            && self.lines < MOST_LIVE_LINES
            && self.is_worth_printing(result)
        {
            self.lines += 1;
            progress.above(|| console::print(&terminal::heading(result, self.has_several_solutions)));
        }
    }

    fn is_worth_printing(&self, result: &CaseResult) -> bool {
        let had_failed = self
            .previous_failures
            .as_ref()
            .is_some_and(|failures| failures.contains(&result.solution, &result.case));
        let has_changed = had_failed != result.is_unexpected_failure() && result.verdict.is_judged();
        let is_first = self.lines == 0;
        if result.reused {
            has_changed
        } else if result.is_independent_of_case {
            // A compile error is the same on every case.
            is_first && result.is_unexpected_failure()
        } else {
            is_first || result.is_unexpected_failure() || has_changed
        }
    }
}
