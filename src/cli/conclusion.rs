//! How `run` and `merge` end: the report is written, the summary printed, and the exit code chosen.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::report::Report;
use crate::report::compare::Changes;
use crate::report::publisher::Publisher;
use crate::report::render::terminal::{self, BAD, GOOD};
use crate::report::render::{self, github, markdown};
use crate::{files, units};

#[derive(Args)]
#[command(next_help_heading = "Reporting")]
pub(super) struct Reporting {
    /// Fail only on regressions from this report.json, or the folder that holds it
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    /// Where to write the report
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    pub(super) report_dir: PathBuf,
}

/// The report that a new one is compared with.
pub(super) enum Earlier {
    Baseline(Report),
    /// The last run into the same folder. It informs, and decides nothing.
    Previous(Report),
    Nothing,
}

impl Earlier {
    pub(super) fn baseline(&self) -> Option<&Report> {
        if let Self::Baseline(report) = self { Some(report) } else { None }
    }
}

impl Reporting {
    pub(super) fn earlier(&self) -> Result<Earlier> {
        Ok(match &self.baseline {
            Some(path) => Earlier::Baseline(Report::load(path)?),
            None => self
                .report_dir
                .join("report.json")
                .is_file()
                .then(|| Report::load(&self.report_dir).ok())
                .flatten()
                .map_or(Earlier::Nothing, Earlier::Previous),
        })
    }

    /// The paths that hold reports.
    pub(super) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.baseline.iter().chain([&self.report_dir]).cloned()
    }

    pub(super) fn conclude(
        &self,
        publisher: Publisher,
        report: Report,
        earlier: Earlier,
        took: Option<Duration>,
    ) -> Result<Exit> {
        let changes = earlier.baseline().map(|baseline| Changes::between(baseline, &report));
        let changes = changes.as_ref();
        let published = publisher.publish(&report, changes);
        let mut text = terminal::summary(&report, changes);
        match (&earlier, changes) {
            (_, Some(changes)) => text += &format!("Against the baseline: {}\n", changes.one_line()),
            (Earlier::Previous(previous), _) => {
                text +=
                    &format!("Since the previous run: {}\n", Changes::between(previous, &report).one_line())
            }
            _ => {}
        }
        let (is_good, status) = render::status(&report, changes);
        let style = if is_good { GOOD } else { BAD };
        let took = took.map(|time| format!(" in {}", units::show_time(time))).unwrap_or_default();
        text += &format!("{style}{status}.{style:#} {}{took}\n", render::totals(&report));
        if published.is_ok() {
            text += &format!("Report: {}\n", escape(&files::name_text(self.report_dir.join("index.html"))));
        }
        console::print(&text);
        console::tell_github(false, || {
            (github::annotations(&report, changes), markdown::summary(&report, changes))
        });
        let exit = match () {
            _ if report.has_judge_error() => Exit::CouldNotJudge,
            _ if is_good => Exit::Passed,
            _ => Exit::Failed,
        };
        // The process is about to end, and freeing a million results one by one only delays that.
        std::mem::forget((report, earlier));
        published.map(|()| exit)
    }
}
