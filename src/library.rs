//! The public interface for judging from another program.
//!
//! It fills in the same [`Request`] as the command line does, and hands it to the same [`Harness`].

use std::path::PathBuf;
use std::time::Duration;

use globset::Glob;

use crate::cancel::Cancel;
use crate::error::Error;
use crate::model::{CaseResult, IsolationMode, Report};
use crate::plan::{Plan, Request};
use crate::run::{Harness, RunOptions};
use crate::units::{self, Bytes};
use crate::{event, parallel, protocol};

/// A run of some solutions on a set of cases.
///
/// It does what `casejudge run` does, with the same `casejudge.toml` files, limits and isolation, but prints nothing and
/// writes no report folder. Each setting overrides those files, as the flag of the same name does.
///
/// Programs are supervised by fresh copies of the running executable, which take that role before its `main` starts.
/// So the library has to be linked into the executable itself, and not loaded later.
///
/// ```
/// use std::time::Duration;
///
/// use casejudge::{Cancel, Event, Run, Verdict};
///
/// let cases = tempfile::tempdir()?;
/// for (name, text) in [("1.in", "a\n"), ("1.ans", "a\n"), ("2.in", "b\n"), ("2.ans", "c\n")] {
///     std::fs::write(cases.path().join(name), text)?;
/// }
///
/// let mut failed = Vec::new();
/// let run = Run::new(cases.path()).command("cat").checker("tokens").time_limit(Duration::from_secs(1));
/// let report = run.judge(&Cancel::new(), |event| {
///     if let Event::Judged(result) = event
///         && result.verdict() != Verdict::Accepted
///     {
///         failed.push(result.case().to_string());
///     }
/// })?;
///
/// assert_eq!(failed, ["2"]);
/// assert!(!report.passed());
/// let first = &report.results[0];
/// assert_eq!(report.score_of(first), Some(1.0));
/// assert!(first.cpu_time() < Some(Duration::from_secs(1)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Run {
    request: Request,
    jobs: Option<usize>,
    checker: Option<String>,
    filter: Vec<String>,
}

/// What a [`Run`] reports while it goes on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something that the user should know, such as that this system cannot isolate solutions.
    Warning(&'a str),
    /// This many results are to come.
    Started(usize),
    /// One result. They come solution by solution, in case order.
    Judged(&'a CaseResult),
}

impl Run {
    /// Starts to describe a run on the cases under `path`.
    ///
    /// Unless a solution is added, the built-in solvers and each package's own submissions are judged.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let request = Request { paths: vec![path.into()], ..Request::default() };
        Self { request, jobs: None, checker: None, filter: Vec::new() }
    }

    /// Adds a source file, an executable or a project folder.
    pub fn solution(mut self, path: impl Into<PathBuf>) -> Self {
        self.request.programs.push(path.into());
        self
    }

    /// Adds a command line, which is split into words and run without a shell.
    pub fn command(mut self, line: impl Into<String>) -> Self {
        self.request.commands.push(line.into());
        self
    }

    /// Sets the CPU time limit for each case. It must be from a millisecond to a day.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.request.flags.time = Some(limit);
        self
    }

    /// Sets the limit on resident memory, in bytes.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.request.flags.memory = Some(Bytes(bytes));
        self
    }

    /// Sets the limit on each output stream and on written files, in bytes.
    pub fn output_limit(mut self, bytes: u64) -> Self {
        self.request.flags.output = Some(Bytes(bytes));
        self
    }

    /// Sets the checker by a name that `--checker` takes, such as `tokens`, `float:1e-6` or `testlib:check.cpp`.
    pub fn checker(mut self, name: impl Into<String>) -> Self {
        self.checker = Some(name.into());
        self
    }

    /// Adds a glob for the cases to judge, as `--filter` does. A case is judged if any of the globs matches its id.
    pub fn filter(mut self, glob: impl Into<String>) -> Self {
        self.filter.push(glob.into());
        self
    }

    /// Judges hidden cases also on a system that cannot keep files from a solution, as `--isolation auto` does.
    /// Without this, such a run is an error.
    pub fn accept_weak_isolation(mut self) -> Self {
        self.request.accepts_weak_isolation = true;
        self
    }

    /// Sets whether cached results are used where nothing that they depend on has changed, as `--reuse` and
    /// `--no-reuse` do. By default they are for problem packages, and where `casejudge.toml` says so.
    pub fn reuse(mut self, reuse: bool) -> Self {
        self.request.flags.reuse = Some(reuse);
        self
    }

    /// Sets how many cases are judged at once. The default, like 0, is the number of cores.
    pub fn jobs(mut self, count: usize) -> Self {
        self.jobs = Some(count);
        self
    }

    /// Judges the solutions, and returns the report.
    ///
    /// `listener` is called from the run's own worker threads, but never from two at once. The run waits for it, so it
    /// must not use rayon, whose work would go to those same threads.
    ///
    /// A case that cannot be judged is a result with [`Verdict::JudgeError`](crate::Verdict::JudgeError). An `Err` means
    /// that the run could not start, for example because there are no cases or a setting is malformed.
    pub fn judge(&self, cancel: &Cancel, mut listener: impl FnMut(Event) + Send) -> Result<Report, Error> {
        let request = self.to_request()?;
        let harness = Harness::new(IsolationMode::Auto, cancel)?;
        let forward = |event: &event::Event| match event {
            event::Event::IsolationIncomplete(gaps) => {
                listener(Event::Warning(&format!(
                    "isolation is incomplete here: solutions can reach {gaps}"
                )));
            }
            event::Event::JudgingStarted(results) => listener(Event::Started(*results)),
            event::Event::Judged(result) => listener(Event::Judged(result)),
            _ => {}
        };
        parallel::with_workers(self.jobs, || {
            Ok(harness.run(&mut Plan::new(request)?, RunOptions::default(), forward)?.report)
        })
    }

    /// Parses and checks the settings, as the command line does with its flags.
    fn to_request(&self) -> Result<Request, Error> {
        let mut request = self.request.clone();
        let flags = &mut request.flags;
        flags.checker =
            self.checker.as_deref().map(protocol::parse_checker).transpose().map_err(Error::setup)?;
        if let Some(time) = flags.time {
            units::parse_time(&format!("{}s", time.as_secs_f64())).map_err(Error::setup)?;
        }
        for size in flags.memory.iter().chain(&flags.output) {
            format!("{}B", size.0).parse::<Bytes>().map_err(Error::setup)?;
        }
        request.filter =
            self.filter.iter().map(|glob| Glob::new(glob)).collect::<Result<_, _>>().map_err(Error::setup)?;
        Ok(request)
    }
}

impl Report {
    /// The points that one of this report's results has earned, or `None` if its case was not judged.
    ///
    /// Where nothing assigns points, a passed case earns 1.
    pub fn score_of(&self, result: &CaseResult) -> Option<f64> {
        let group = self.groups.iter().find(|group| group.name == result.group)?;
        result.verdict.is_judged().then(|| group.score_of(result))
    }
}
