//! `casejudge watch`

use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use super::run::{self, NOTHING_FAILED, Observer};
use super::signals::Signals;
use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::engine::{Event, Failures, Plan, Request, Session};
use crate::error::{IoContext, Result};
use crate::model::{CaseResult, Report};
use crate::report::progress::ProgressSink;
use crate::report::render::terminal::{self, STRONG};
use crate::watching::Watcher;
use crate::{files, parallel, store};

pub(super) const EXAMPLES: &str = "Example:
  casejudge watch tests --solution a.cpp

It takes the flags of `run`, has --reuse on, and ends with Ctrl-C.";

/// The summary has the rest.
const MOST_LIVE_LINES: usize = 10;

pub(super) fn execute(arguments: &run::Arguments, signals: &Signals) -> Result<Exit> {
    let mut session = Session::new(arguments.judging.isolation(), &signals.cancel)?;
    session.is_watched = true;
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
            let missed = round(arguments, &session, &request, &mut watcher)?;
            let Some(changed) = missed.or_else(|| watcher.next_change(should_stop)) else { break };
            watcher.reset(&signals.cancel);
            console::print(&format!(
                "\n{STRONG}Changed: {}{STRONG:#}\n",
                escape(&files::name_text(files::from_here(&changed)))
            ));
        }
        Ok(Exit::Passed)
    })
}

/// One run. Gives a file that was saved meanwhile, before it was known to matter.
///
/// What the user can mend by saving a file is only printed. An `Err` means that watching is impossible.
fn round(
    arguments: &run::Arguments,
    session: &Session,
    request: &Request,
    watcher: &mut Watcher,
) -> Result<Option<PathBuf>> {
    let began = SystemTime::now();
    watcher.add(&request.named_paths(), began)?;
    watcher.add(arguments.reporting.baseline.as_slice(), began)?;
    let mut live = Live {
        watcher,
        began,
        earlier: None,
        has_several_solutions: false,
        lines: 0,
        sources: Vec::new(),
        files_read: Vec::new(),
    };
    let outcome = match arguments.judge(session, request.clone(), Instant::now(), &mut live) {
        // What an outdated run found is in the cache, and its report would only be in the way.
        Ok(Some(judged)) if !judged.report.complete => {
            console::remark("The run was cancelled.");
            return Ok(None);
        }
        Ok(Some(judged)) => arguments.conclude(judged).map(drop),
        Ok(None) => {
            console::print(NOTHING_FAILED);
            Ok(())
        }
        Err(error) => Err(error),
    };
    if let Err(error) = outcome {
        console::error(&error);
    }
    let missed = live.watcher.add(&live.sources, began)?;
    let missed = live.watcher.add_read(&live.files_read, began)?.or(missed);
    console::remark("Watching for changes. Ctrl-C ends it.");
    Ok(missed)
}

/// Prints the first verdict, new failures and mended ones as they come.
struct Live<'a> {
    watcher: &'a mut Watcher,
    began: SystemTime,
    earlier: Option<Failures>,
    has_several_solutions: bool,
    lines: usize,
    sources: Vec<PathBuf>,
    files_read: Vec<PathBuf>,
}

impl Observer for Live<'_> {
    const FAILURES_FIRST: bool = true;

    fn planned(&mut self, plan: &Plan, earlier: Option<&Report>) -> Result<()> {
        self.earlier = earlier.map(Failures::of);
        self.has_several_solutions = plan.solution_count() > 1;
        // None of these has been read yet, so no change to them is missed.
        self.watcher.add(&plan.named_paths(), self.began).map(drop)
    }

    fn take(&mut self, event: &Event, progress: &ProgressSink) {
        match event {
            Event::Completed(result) if self.lines < MOST_LIVE_LINES && self.is_news(result) => {
                self.lines += 1;
                progress.above(|| console::print(&terminal::heading(result, self.has_several_solutions)));
            }
            Event::Finished(closing) => {
                self.sources.clone_from(&closing.sources);
                self.files_read.clone_from(&closing.files_read);
            }
            _ => {}
        }
    }
}

impl Live<'_> {
    fn is_news(&self, result: &CaseResult) -> bool {
        let had_failed =
            self.earlier.as_ref().is_some_and(|earlier| earlier.holds(&result.solution, &result.case));
        let has_turned = had_failed != result.is_unexpected_failure() && result.verdict.is_judged();
        let is_first = self.lines == 0;
        if result.reused {
            has_turned
        } else if result.is_about_solution {
            // A compile error is the same on every case.
            is_first && result.is_unexpected_failure()
        } else {
            is_first || result.is_unexpected_failure() || has_turned
        }
    }
}
