//! The progress bar. It draws only when standard error is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use crate::event::Event;
use crate::model::CaseResult;

/// Shows a progress bar for each phase of a run. The last bar disappears when this is dropped.
#[derive(Default)]
pub(crate) struct ProgressSink(Option<Progress>);

impl ProgressSink {
    pub(crate) fn take(&mut self, event: &Event) {
        match event {
            Event::GeneratingStarted(cases) => self.start("generating", *cases),
            Event::Generated { has_failed } => self.advance(*has_failed),
            Event::TimingStarted(runs) => self.start("timing", *runs),
            Event::SpeedComparisonStarted(cases) => self.start("comparing speed", *cases),
            Event::Timed(result) => self.advance(result.is_some_and(CaseResult::is_unexpected_failure)),
            Event::JudgingStarted(results) => self.start("judging", *results),
            Event::Completed(result) => self.advance(result.is_unexpected_failure()),
            Event::IsolationIncomplete(_) | Event::Header(_) | Event::Judged(_) => {}
        }
    }

    /// Takes the bar off the screen while something is printed.
    pub(crate) fn above(&self, print: impl FnOnce()) {
        match &self.0 {
            Some(progress) => progress.bar.suspend(print),
            None => print(),
        }
    }

    fn start(&mut self, activity: &'static str, total: usize) {
        // The old bar has to leave the screen first.
        self.0 = None;
        self.0 = Some(Progress::start(activity, total));
    }

    fn advance(&mut self, failed: bool) {
        if let Some(progress) = &mut self.0 {
            progress.advance(failed);
        }
    }
}

/// One progress bar, with a count of failures. It disappears when it is dropped.
pub(crate) struct Progress {
    bar: ProgressBar,
    failures: usize,
}

impl Progress {
    pub(crate) fn start(activity: &'static str, total: usize) -> Self {
        let template = "{prefix} [{bar:24}] {pos}/{len}  {rate}/s  {eta} left  {msg}";
        let rate = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
            _ = write!(text, "{:.0}", state.per_sec())
        };
        let style =
            ProgressStyle::with_template(template).expect("the template is valid").with_key("rate", rate);
        let bar = ProgressBar::new(total as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix(activity)
            .with_message("0 failed");
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, failures: 0 }
    }

    /// Starts a bar for work that cannot fail.
    pub(crate) fn counting(activity: &'static str, total: usize) -> Self {
        let progress = Self::start(activity, total);
        progress.bar.set_message("");
        progress
    }

    pub(crate) fn step(&self) {
        self.bar.inc(1);
    }

    pub(crate) fn advance(&mut self, failed: bool) {
        if failed {
            self.failures += 1;
            self.bar.set_message(format!("{} failed", self.failures));
        }
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
