//! Judging from another program.

use std::path::PathBuf;

use crate::cancel::Cancel;
use crate::engine::{self, Plan, Request, Session, Steering};
use crate::error::Error;
use crate::model::{CaseResult, IsolationMode, Report};
use crate::parallel;
use crate::report::{Recorder, audience};

/// What to judge. It does what `casejudge run` does, with the same `casejudge.toml` files, limits and isolation,
/// but prints nothing and writes no report folder.
///
/// Programs are supervised by fresh copies of the running executable, which turn aside before its `main` starts.
/// So the library has to be linked into the executable itself, and not loaded later.
///
/// ```
/// use casejudge::{Cancel, Event, Run, Verdict};
///
/// let cases = tempfile::tempdir()?;
/// for (name, text) in [("1.in", "a\n"), ("1.ans", "a\n"), ("2.in", "b\n"), ("2.ans", "c\n")] {
///     std::fs::write(cases.path().join(name), text)?;
/// }
///
/// let mut failed = Vec::new();
/// let report = Run::new(cases.path()).command("cat").judge(&Cancel::new(), |event| {
///     if let Event::Judged(result) = event
///         && result.verdict() != Verdict::Accepted
///     {
///         failed.push(result.case().to_string());
///     }
/// })?;
///
/// assert_eq!(failed, ["2"]);
/// assert!(!report.passed() && report.results.len() == 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Run {
    request: Request,
    jobs: Option<usize>,
}

/// What a [`Run`] tells as it goes.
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
    /// The cases under `path`. Unless a solution is added, the built-in solvers and each package's own are judged.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { request: Request { paths: vec![path.into()], ..Request::default() }, jobs: None }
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

    /// Judges hidden cases also on a system that cannot keep files from a solution, as `--isolation auto` does.
    /// Without this, such a run is an error.
    pub fn accept_weak_isolation(mut self) -> Self {
        self.request.accepts_weak_isolation = true;
        self
    }

    /// How many cases to judge at once. The default, like 0, is the number of cores.
    pub fn jobs(mut self, count: usize) -> Self {
        self.jobs = Some(count);
        self
    }

    /// Judges, on threads of its own. `listener` is called from those, but never from two at once.
    ///
    /// A case that cannot be judged is a result with [`Verdict::JudgeError`](crate::Verdict::JudgeError).
    /// An `Err` means that the run could not start, for example because there are no cases.
    pub fn judge(&self, cancel: &Cancel, mut listener: impl FnMut(Event) + Send) -> Result<Report, Error> {
        let session = Session::new(IsolationMode::Auto, cancel)?;
        let mut recorder = Recorder::in_memory();
        parallel::with_workers(self.jobs, || {
            let mut plan = Plan::make(self.request.clone())?;
            session.run(&mut plan, Steering::default(), |event| {
                let event = audience::for_everyone(event);
                tell(&mut listener, &event);
                recorder.take(event);
            })
        })?;
        Ok(recorder.into_report())
    }
}

fn tell(listener: &mut impl FnMut(Event), event: &engine::Event) {
    match event {
        engine::Event::IsolationIncomplete(gaps) => {
            listener(Event::Warning(&format!("isolation is incomplete here: solutions can reach {gaps}")));
        }
        engine::Event::JudgingStarted(results) => listener(Event::Started(*results)),
        engine::Event::Judged(result) => listener(Event::Judged(result)),
        _ => {}
    }
}
