//! `casejudge run`: turns the flags into a request, shows the progress, and prints how the run ended.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::{ArgGroup, Args};
use globset::Glob;

use super::conclusion::ReportingFlags;
use super::options::{JUDGING, Jobs, JudgingFlags, paths_or_default, warn_of_gaps};
use super::signals::Signals;
use super::{Exit, console};
use crate::discover::selection::ShardChoice;
use crate::error::Result;
use crate::event::Event;
use crate::model::{AllowedVerdicts, JuryProgram, SettingsLayer, ToolSettings, Verdict};
use crate::plan::{BaselineSolution, Request};
use crate::report::progress::ProgressSink;
use crate::report::render::terminal;
use crate::run::{Harness, JudgedRun, PreparedRun};
use crate::{parallel, protocol};

// These are headings in the help.
const SOLUTIONS: &str = "More about the solutions";
const EXTENT: &str = "What to run, and how often";

const MOST_REPEATS: i64 = 10_000;

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge run                                  the built-in solvers on ./cases
  casejudge run tests --solution a.cpp           your program on your cases
  casejudge run cases --submissions class.zip    a grade for each student
  casejudge run contest/                         every package's own submissions
  casejudge run contest/ --lazy                  the same, skipping what cannot change a grade")]
pub(super) struct Arguments {
    /// Folders of cases, single inputs, problem packages, or .zip files of them
    /// [default: cases, or else the package or contest that you are in]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A source file, an executable, a project folder or an archive of one; repeatable
    #[arg(long, value_name = "PATH")]
    solution: Vec<PathBuf>,
    /// A course system's download, as a .zip or folder, or a folder in which every entry is a solution
    #[arg(long, value_name = "PATH")]
    submissions: Vec<PathBuf>,
    /// A CSV file of decisions about single students: entry, time-limit, score, penalty, add and comment
    #[arg(long, value_name = "FILE", requires = "submissions", help_heading = SOLUTIONS)]
    adjustments: Option<PathBuf>,
    /// The file, class or target that a project folder starts from
    #[arg(long, value_name = "NAME", help_heading = SOLUTIONS)]
    entry: Option<String>,
    /// The teacher's driver, headers or tests, copied over each solution before it is built
    #[arg(long, value_name = "DIR", help_heading = SOLUTIONS)]
    overlay: Option<PathBuf>,
    /// Also build C and C++ with the address and undefined-behaviour sanitizers; a finding is RTE
    #[arg(long, help_heading = SOLUTIONS)]
    sanitize: bool,
    /// Show hidden cases and the overlay's text in full in the report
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
    expect: Vec<(String, AllowedVerdicts)>,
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
    /// Use cached results where nothing that they depend on has changed, and cache new ones [default in a package, or with adjustments]
    #[arg(long, overrides_with = "no_reuse", help_heading = EXTENT)]
    reuse: bool,
    /// Run everything again, even in a package or if casejudge.toml sets `reuse`
    #[arg(long, help_heading = EXTENT)]
    no_reuse: bool,
    /// Judge part K of N, counted from 1; `casejudge merge` joins the parts
    #[arg(long, value_name = "K/N", conflicts_with = "save_baseline", help_heading = EXTENT)]
    shard: Option<ShardChoice>,
    /// Give the shards equal loads, going by the times in this report
    #[arg(long, value_name = "REPORT", requires = "shard", help_heading = EXTENT)]
    balance_by: Option<PathBuf>,
    /// Run each case N times; it fails if any run fails, and is flaky if they disagree
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MOST_REPEATS), help_heading = EXTENT)]
    repeat: Option<u32>,
    #[command(flatten)]
    pub(super) judging: JudgingFlags,
    #[command(flatten)]
    pub(super) reporting: ReportingFlags,
    #[command(flatten)]
    speed: Speed,
}

#[derive(Args)]
#[command(next_help_heading = "Speed")]
#[command(group = ArgGroup::new("older").args(["baseline", "baseline_solution", "baseline_command"]).multiple(true))]
struct Speed {
    /// Count a case that is slower by more than this as a regression
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, requires = "older")]
    fail_slower: Option<f64>,
    /// The older version of the solution, to be timed alternately with the new one
    #[arg(long, value_name = "PATH")]
    baseline_solution: Option<PathBuf>,
    /// Like --baseline-solution, but a command line
    #[arg(long, value_name = "WORDS", conflicts_with = "baseline_solution")]
    baseline_command: Option<String>,
}

fn parse_expectation(text: &str) -> Result<(String, AllowedVerdicts), String> {
    let (name, verdict) = text.rsplit_once('=').ok_or("expected NAME=VERDICT, such as slow.py=TLE")?;
    Ok((name.into(), verdict.parse()?))
}

fn parse_percent(text: &str) -> Result<f64, String> {
    match text.trim_end_matches('%').trim().parse::<f64>() {
        Ok(percent) if percent.is_finite() && percent >= 0.0 => Ok(percent),
        _ => Err("expected a percentage of 0 or more, such as 10".into()),
    }
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        let started = Instant::now();
        let harness = Harness::new(self.judging.isolation(), &signals.cancel)?;
        // The report of a speed comparison is the next one's baseline, which needs the times of new runs.
        let request = self.request(self.speed.fail_slower.map(|_| false))?;
        if request.names_programs() {
            harness.warm_up(self.reuse);
        }
        signals.listen()?;

        parallel::with_workers(self.jobs.count(), || {
            let run = PreparedRun::new(request, self.reporting.options())?;
            let mut first_failures = run.judges_a_package().then(FirstFailures::default);
            let on_event = |event: &Event, progress: &ProgressSink| {
                first_failures.iter_mut().for_each(|failures| failures.print(event, progress));
            };
            let Some(judged) = judge_with_progress(run, &harness, on_event)? else {
                return Ok(Exit::Passed);
            };
            harness.begin_shutdown();
            self.conclude(judged, started)
        })
    }

    /// The request that the flags describe. `default_reuse` applies if neither `--reuse` nor `--no-reuse` is given.
    pub(super) fn request(&self, default_reuse: Option<bool>) -> Result<Request> {
        let reuse = if self.reuse || self.no_reuse { Some(self.reuse) } else { default_reuse };
        let tool_settings = ToolSettings {
            overlay: self.overlay.clone(),
            sanitize: self.sanitize.then_some(true),
            ..ToolSettings::default()
        };
        let baseline_path = self.speed.baseline_solution.clone().map(BaselineSolution::Path);
        let baseline_command = self.speed.baseline_command.clone().map(BaselineSolution::Command);
        Ok(Request {
            paths: paths_or_default(&self.paths),
            flags: SettingsLayer {
                reuse,
                tool_settings,
                adjustments: self.adjustments.clone(),
                ..self.judging.overrides(self.interactor.clone())?
            },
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
            only_failed: self.only_failed,
            fail_fast: self.fail_fast,
            lazy: self.lazy,
            repeat: self.repeat.filter(|runs| *runs > 1),
            allowed_slowdown: self.speed.fail_slower,
            baseline_solution: baseline_path.or(baseline_command),
            allow_read: self.judging.allow_read.clone(),
            accepts_weak_isolation: self.judging.isolation.is_some(),
            show_hidden: self.show_hidden,
            reports: self.reporting.paths().collect(),
        })
    }

    /// Publishes a run that began at `started`, prints its summary, and returns the exit code.
    pub(super) fn conclude(&self, judged: JudgedRun, started: Instant) -> Result<Exit> {
        let JudgedRun { report, publisher, earlier, is_regrade, failed_run, .. } = judged;
        let exit = self.reporting.conclude(publisher, report, is_regrade, earlier, Some(started))?;
        if let Some(Err(error)) = failed_run.map(|run| run.save(&self.reporting.report_dir)) {
            console::warning(&format!("`casejudge accept` will not have this run's outputs: {error}"));
        }
        Ok(exit)
    }
}

/// Prints each solution's first unexpected failure as soon as it is known, since the run may go on for minutes.
#[derive(Default)]
struct FirstFailures {
    failed_solutions: HashSet<Arc<str>>,
    /// Whether a judge error has been printed. One is enough, since it tends to affect every solution.
    has_judge_error: bool,
}

impl FirstFailures {
    fn print(&mut self, event: &Event, progress: &ProgressSink) {
        if let Event::Completed(result) | Event::Timed(Some(result)) = event
            && result.is_unexpected_failure()
            && (result.verdict != Verdict::JudgeError || !std::mem::replace(&mut self.has_judge_error, true))
            && self.failed_solutions.insert(Arc::clone(&result.solution))
        {
            progress.above(|| {
                console::status(&format!("unexpected: {}", terminal::heading(result, true).trim_end()))
            });
        }
    }
}

/// Judges `run` under a progress bar. `on_event` also sees each event, and can print above the bar.
///
/// If `--only-failed` finds nothing to judge, this says so and returns `None`.
pub(super) fn judge_with_progress(
    run: PreparedRun,
    harness: &Harness,
    mut on_event: impl FnMut(&Event, &ProgressSink) + Send,
) -> Result<Option<JudgedRun>> {
    let mut progress = ProgressSink::default();
    let judged = run.judge(harness, |event| {
        if let Event::IsolationIncomplete(gaps) = event {
            warn_of_gaps(gaps);
        }
        on_event(event, &progress);
        progress.take(event);
    })?;
    if judged.is_none() {
        console::print("Nothing failed in the last run, so nothing was judged.\n");
    }
    Ok(judged)
}
