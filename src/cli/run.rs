//! `casejudge run`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use clap::Args;
use globset::Glob;

use super::conclusion::{Earlier, Reporting};
use super::options::{JUDGING, Jobs, Judging, warn_of_gaps};
use super::signals::Signals;
use super::speed::Speed;
use super::{Exit, console};
use crate::accept::{self, Occasion};
use crate::engine::keeping::Keeper;
use crate::engine::{Event, Failures, Plan, Request, Session, SpeedRequest, Steering};
use crate::error::{Error, Result};
use crate::formats::selection::ShardChoice;
use crate::model::{CaseResult, JuryProgram, Report, SettingsLayer, ToolSettings, VerdictChoice};
use crate::report::compare::{Baseline, Changes};
use crate::report::progress::ProgressSink;
use crate::report::publisher::Publisher;
use crate::report::regrade::Regrade;
use crate::report::{Recorder, audience};
use crate::{parallel, protocol};

const SOLUTIONS: &str = "More about the solutions";
const EXTENT: &str = "What to run, and how often";

const MOST_REPEATS: i64 = 10_000;

pub(super) const NOTHING_FAILED: &str = "Nothing failed in the last run, so nothing was judged.\n";

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge run                                  the built-in solvers on ./cases
  casejudge run tests --solution a.cpp           your program on your cases
  casejudge run cases --submissions class.zip    a grade for each student
  casejudge run contest/                         every package's own submissions
  casejudge run contest/ --lazy --reuse          the same, doing only what is needed")]
pub(super) struct Arguments {
    /// Folders of cases, single inputs, problem packages, or .zip files of them
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    /// A source file, an executable, or a folder that is one program; repeatable
    #[arg(long, value_name = "PATH")]
    solution: Vec<PathBuf>,
    /// A course system's download, as a .zip or folder, or a folder in which every entry is a solution
    #[arg(long, value_name = "PATH")]
    submissions: Vec<PathBuf>,
    /// The file, class or target that a project folder starts from
    #[arg(long, value_name = "NAME", help_heading = SOLUTIONS)]
    entry: Option<String>,
    /// The teacher's driver, headers or tests, laid over each solution before it is built
    #[arg(long, value_name = "DIR", help_heading = SOLUTIONS)]
    overlay: Option<PathBuf>,
    /// The teacher's view: hidden cases and the overlay's text in full
    #[arg(long, help_heading = SOLUTIONS)]
    show_hidden: bool,
    /// A solution as a command line, split into words and run without a shell
    #[arg(long, value_name = "WORDS")]
    command: Vec<String>,
    /// Judge outputs made elsewhere: PATH/g/1.in has DIR/g/1.out
    #[arg(long, value_name = "DIR", help_heading = SOLUTIONS)]
    outputs: Vec<PathBuf>,
    /// A solution that must get a verdict, such as slow.py=TLE; repeatable
    #[arg(long, value_name = "NAME=VERDICT", value_parser = parse_expectation, help_heading = SOLUTIONS)]
    expect: Vec<(String, VerdictChoice)>,
    /// Make the problem interactive, with icpc:PATH or testlib:PATH
    #[arg(long, value_name = "NAME", value_parser = protocol::parse_interactor, help_heading = JUDGING)]
    interactor: Option<JuryProgram>,
    #[command(flatten)]
    pub(super) jobs: Jobs,
    /// Judge only the cases whose id, or a part of it, matches; repeatable
    #[arg(long, value_name = "GLOB", conflicts_with = "save_baseline", help_heading = EXTENT)]
    filter: Vec<Glob>,
    /// Judge only the solutions whose name or path matches, just as in the whole run; repeatable
    #[arg(long, value_name = "GLOB", conflicts_with = "save_baseline", help_heading = EXTENT)]
    only: Vec<String>,
    /// Judge only what failed in the report folder's last run
    #[arg(long, conflicts_with = "save_baseline", help_heading = EXTENT)]
    only_failed: bool,
    /// Skip the cases after the first failure
    #[arg(long, help_heading = EXTENT)]
    fail_fast: bool,
    /// Skip the cases that can no longer change a solution's verdict, score or expectation
    #[arg(long, conflicts_with = "save_baseline", help_heading = EXTENT)]
    lazy: bool,
    /// Take a stored result where nothing that it depends on has changed, and store the others
    #[arg(long, overrides_with = "no_reuse", help_heading = EXTENT)]
    reuse: bool,
    /// Run everything afresh, whatever casejudge.toml says
    #[arg(long, help_heading = EXTENT)]
    no_reuse: bool,
    /// Judge part K of N, counted from 1; `casejudge merge` joins the parts
    #[arg(long, value_name = "K/N", conflicts_with = "save_baseline", help_heading = EXTENT)]
    shard: Option<ShardChoice>,
    /// Share the cases out among the shards by the times in this report
    #[arg(long, value_name = "REPORT", requires = "shard", help_heading = EXTENT)]
    balance_by: Option<PathBuf>,
    /// Run each case N times; it fails if any run fails, and is flaky if they disagree
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MOST_REPEATS), help_heading = EXTENT)]
    repeat: Option<u32>,
    #[command(flatten)]
    pub(super) judging: Judging,
    #[command(flatten)]
    pub(super) reporting: Reporting,
    #[command(flatten)]
    speed: Speed,
}

fn parse_expectation(text: &str) -> Result<(String, VerdictChoice), String> {
    let (name, verdict) = text.rsplit_once('=').ok_or("expected NAME=VERDICT, such as slow.py=TLE")?;
    Ok((name.into(), verdict.parse()?))
}

/// What `watch` adds to a run.
pub(super) trait Observer: Send {
    /// Whether what failed before is judged before all else.
    const FAILURES_FIRST: bool;

    fn planned(&mut self, _plan: &Plan, _earlier: Option<&Report>) -> Result<()> {
        Ok(())
    }

    fn take(&mut self, _event: &Event, _progress: &ProgressSink) {}
}

struct Unobserved;

impl Observer for Unobserved {
    const FAILURES_FIRST: bool = false;
}

/// A run that is judged, and not yet published.
pub(super) struct Judged {
    publisher: Publisher,
    pub(super) report: Report,
    earlier: Earlier,
    started: Instant,
    /// For `accept`.
    occasion: Occasion,
}

/// What lies between a run's events and its report.
struct Recording<'a, O> {
    baseline: Option<&'a Baseline<'a>>,
    regrade: Option<Regrade<'a>>,
    publisher: &'a mut Publisher,
    observer: &'a mut O,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        let started = Instant::now();
        let session = Session::new(self.judging.isolation(), &signals.cancel)?;
        let request = self.request(None)?;
        if request.names_programs() {
            session.warm_up(self.reuse);
        }
        signals.listen()?;
        parallel::with_workers(self.jobs.count(), || {
            let Some(judged) = self.judge(&session, request, started, &mut Unobserved)? else {
                console::print(NOTHING_FAILED);
                return Ok(Exit::Passed);
            };
            session.wind_down();
            self.conclude(judged)
        })
    }

    /// `usual_reuse` holds unless a flag says otherwise.
    pub(super) fn request(&self, usual_reuse: Option<bool>) -> Result<Request> {
        let reuse = if self.reuse || self.no_reuse { Some(self.reuse) } else { usual_reuse };
        let tool_settings = ToolSettings { overlay: self.overlay.clone(), ..ToolSettings::default() };
        Ok(Request {
            paths: self.paths.clone(),
            flags: SettingsLayer { reuse, tool_settings, ..self.judging.overrides(self.interactor.clone())? },
            filter: self.filter.clone(),
            shard: self.shard,
            balance_by: self.balance_by.clone(),
            programs: self.solution.clone(),
            classes: self.submissions.clone(),
            commands: self.command.clone(),
            outputs: self.outputs.clone(),
            entry: self.entry.clone(),
            expect: self.expect.clone(),
            only: self.only.clone(),
            lazy: self.lazy,
            repeat: self.repeat.filter(|runs| *runs > 1),
            speed: self.speed.request(),
            allow_read: self.judging.allow_read.clone(),
            accepts_weak_isolation: self.judging.isolation.is_some(),
            reports: self.reporting.paths().collect(),
        })
    }

    /// `None` if only failures are wanted, and there were none.
    pub(super) fn judge<O: Observer>(
        &self,
        session: &Session,
        request: Request,
        started: Instant,
        observer: &mut O,
    ) -> Result<Option<Judged>> {
        let began = SystemTime::now();
        let (earlier, plan) = rayon::join(|| self.reporting.earlier(), || Plan::make(request.clone()));
        let earlier = earlier?;
        let mut plan = plan?;
        let history = earlier.history.as_ref().map(|history| &history.report);
        observer.planned(&plan, history)?;
        if self.only_failed {
            let Some(failures) = self.failures_in(history, &plan)? else { return Ok(None) };
            plan.keep_only(failures);
        }
        let mut publisher = Publisher::open(&self.reporting.report_dir)?;

        let baseline =
            earlier.baseline.as_ref().map(|report| Baseline::new(report, plan.solution_count() > 1));
        let is_known = |result: &CaseResult| baseline.as_ref().is_some_and(|old| old.knows_failure(result));
        let stored_times = |result: &CaseResult| baseline.as_ref()?.on_same_case(result).cloned();
        let has_flaky_cases = baseline.as_ref().is_some_and(Baseline::has_flaky_cases);
        let is_marked_flaky =
            |result: &CaseResult| baseline.as_ref().is_some_and(|old| old.marks_flaky(result));
        let has_own_times = earlier.baseline.as_ref().is_some_and(|old| SpeedRequest::trusts(old.machine));
        let keeper = Keeper::default();
        let steering = Steering {
            fail_fast: self.fail_fast,
            is_known: Some(&is_known),
            is_marked_flaky: if has_flaky_cases { Some(&is_marked_flaky) } else { None },
            earlier: history.or(earlier.baseline.as_ref()),
            failures_first: O::FAILURES_FIRST,
            stored_times: if has_own_times { Some(&stored_times) } else { None },
            keeper: self.submissions.is_empty().then_some(&keeper),
        };
        let regrade = history.filter(|_| self.is_regrade()).map(|earlier| Regrade { earlier });
        let recording =
            Recording { baseline: baseline.as_ref(), regrade, publisher: &mut publisher, observer };
        let (report, sources) = self.record(session, &mut plan, steering, recording)?;
        let is_failure = |result: &CaseResult| result.verdict.is_failure();
        let has_failure = !report.has_several_solutions()
            && !report.is_class_report()
            && report.results.iter().any(is_failure);
        let known_failures =
            if has_failure { self.known_failures(&report, &earlier) } else { BTreeSet::new() };
        let kept = keeper.into_kept();
        let occasion = Occasion { request, began, sources, kept, has_failure, known_failures };
        Ok(Some(Judged { publisher, report, earlier, started, occasion }))
    }

    /// The ids of the cases that a baseline records as failing. `accept` takes their answers to be right.
    fn known_failures(&self, report: &Report, earlier: &Earlier) -> BTreeSet<String> {
        match &earlier.baseline {
            Some(baseline) => Changes::between(baseline, report).known_failures(),
            None if self.reporting.save_baseline.is_some() => {
                Changes::between(report, report).known_failures()
            }
            None if self.only_failed => accept::known_failures(&self.reporting.report_dir),
            None => BTreeSet::new(),
        }
    }

    /// Gives the report, and the files that the programs were made from.
    fn record(
        &self,
        session: &Session,
        plan: &mut Plan,
        steering: Steering,
        recording: Recording<impl Observer>,
    ) -> Result<(Report, Vec<PathBuf>)> {
        let Recording { baseline, regrade, publisher, observer } = recording;
        let mut flaky_memory = baseline.filter(|baseline| baseline.has_flaky_cases());
        let mut sources = Vec::new();
        let audience = if self.show_hidden { audience::for_the_teacher } else { audience::for_everyone };
        let mut progress = ProgressSink::default();
        let mut recorder = Recorder::publishing(publisher);
        session.run(plan, steering, |mut event| {
            match &mut event {
                Event::IsolationIncomplete(gaps) => warn_of_gaps(gaps),
                Event::Header(outline) => {
                    regrade.inspect(|regrade| regrade.announce(outline));
                    flaky_memory = flaky_memory.filter(|_| !outline.rules_out_flakiness());
                }
                // One passing run does not show that a case is steady, so this report keeps the baseline's mark.
                Event::Judged(result) if !result.is_unexpected_failure() => {
                    result.flaky |= flaky_memory.is_some_and(|old| old.marks_flaky(result));
                }
                Event::Finished(closing) => sources.clone_from(&closing.sources),
                _ => {}
            }
            observer.take(&event, &progress);
            progress.take(&event);
            recorder.take(audience(event));
        })?;
        Ok((recorder.into_report(), sources))
    }

    /// Whether only some students of a class are judged, and the report is to keep the others.
    fn is_regrade(&self) -> bool {
        !self.submissions.is_empty() && !self.only.is_empty()
    }

    pub(super) fn conclude(&self, judged: Judged) -> Result<Exit> {
        let Judged { publisher, report, earlier, started, occasion } = judged;
        let exit = self.reporting.conclude(publisher, report, self.is_regrade(), earlier, Some(started))?;
        if let Err(error) = occasion.stash(&self.reporting.report_dir) {
            console::warning(&format!("`casejudge accept` will not have this run's outputs: {error}"));
        }
        Ok(exit)
    }

    /// `None` if the last run was whole, and all was well.
    fn failures_in(&self, history: Option<&Report>, plan: &Plan) -> Result<Option<Failures>> {
        let refuse =
            |cause| Err(Error::content(&self.reporting.report_dir, None, format!("--only-failed: {cause}")));
        let Some(last) = history else { return refuse("there is no report of an earlier run here") };
        let failures = Failures::of(last);
        if !failures.is_empty() {
            return Ok(Some(failures));
        }
        if !last.is_whole() || !last.coverage().gaps.is_empty() || failures.has_skipped() {
            return refuse(
                "no case failed in the last run, but it did not judge everything; run the whole again",
            );
        }
        if !plan.is_covered_by(last)? {
            return refuse(
                "the last run did not judge all of these solutions and cases; run the whole first",
            );
        }
        Ok(None)
    }
}
