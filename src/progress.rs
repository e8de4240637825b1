//! The progress bar. It draws only when standard error is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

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
