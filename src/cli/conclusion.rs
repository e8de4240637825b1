//! The reporting flags that `run`, `watch` and `merge` share, and what those commands print when they end.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;

use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::files;
use crate::model::Report;
use crate::report::class_grades::{Backup, BackupReason};
use crate::report::finish::{
    BaselineSave, EarlierReports, FinishedRun, HistoryUpdate, Published, ReportOptions, finish_run,
};
use crate::report::html;
use crate::report::outcome::{Evaluation, Outcome};
use crate::report::publisher::Publisher;
use crate::report::render::{github, markdown, terminal};
use crate::units::counted;

// The flags that say where a report goes and what it is compared with. Clap would print a doc comment as help.
#[derive(Args)]
#[command(next_help_heading = "Reporting")]
pub(super) struct ReportingFlags {
    /// Fail only on regressions from this report.json, or the folder that holds it
    #[arg(long, value_name = "REPORT")]
    pub(super) baseline: Option<PathBuf>,
    /// Also fail if a case in the baseline no longer exists
    #[arg(long, requires = "baseline")]
    fail_removed: bool,
    /// Save this run as a baseline for version control, without times or messages
    #[arg(long, value_name = "FILE")]
    pub(super) save_baseline: Option<PathBuf>,
    /// Where to write the report
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    pub(super) report_dir: PathBuf,
}

impl ReportingFlags {
    pub(super) fn options(&self) -> ReportOptions<'_> {
        ReportOptions {
            report_dir: &self.report_dir,
            baseline: self.baseline.as_deref(),
            fail_removed: self.fail_removed,
            save_baseline: self.save_baseline.as_deref(),
        }
    }

    /// Loads the baseline and the previous results. Call it before judging.
    pub(super) fn earlier(&self) -> Result<EarlierReports> {
        EarlierReports::load(self.options())
    }

    /// Returns every path that these flags name.
    pub(super) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.baseline.iter().chain(&self.save_baseline).chain([&self.report_dir]).cloned()
    }

    /// Publishes `report`, prints its summary, and returns the exit code.
    ///
    /// The closing line gives the time since `started`, if that is set.
    pub(super) fn conclude(
        &self,
        publisher: Publisher,
        mut report: Report,
        is_regrade: bool,
        earlier: EarlierReports,
        started: Option<Instant>,
    ) -> Result<Exit> {
        let elapsed = started.map(|started| started.elapsed());
        let finished = finish_run(self.options(), publisher, &mut report, is_regrade, &earlier)?;
        let exit = self.print(finished, elapsed);
        // Freeing a million results takes long enough to be worth doing in parallel.
        rayon::join(|| drop(report), || drop(earlier));
        exit
    }

    /// Prints the summary even if the report could not be written, and only then returns that error.
    fn print(&self, finished: FinishedRun, elapsed: Option<Duration>) -> Result<Exit> {
        let FinishedRun { evaluation, history, published } = finished;
        if let Some(warning) = &history.warning {
            console::warning(warning);
        }
        let mut text = terminal::summary(evaluation.report, evaluation.changes.as_ref());
        text += &change_lines(&evaluation, &history);
        text += &terminal::closing_line(&evaluation, elapsed);
        if let Ok(published) = &published {
            text += &preserved_grades_lines(published);
            text += &report_line(&self.report_dir);
        }
        console::print(&text);
        console::report_to_github(false, || {
            (
                github::annotations(evaluation.report, evaluation.changes.as_ref()),
                markdown::summary(&evaluation),
            )
        });

        if let Some((saved, path)) = published?.saved_baseline.zip(self.save_baseline.as_deref()) {
            let status = match saved? {
                BaselineSave::Saved => "saved",
                BaselineSave::Unchanged => "unchanged",
                BaselineSave::Refused => "not saved; to save this run anyway, leave out --baseline",
            };
            console::print(&format!("Baseline: {} {status}\n", printable(path)));
        }
        Ok(evaluation.outcome.into())
    }
}

/// Counts the changes against the baseline or, if there is none, since the earlier runs into the same folder.
fn change_lines(evaluation: &Evaluation, history: &HistoryUpdate) -> String {
    if let Some(changes) = &evaluation.changes {
        return format!("Against the baseline: {}\n", changes.one_line());
    }
    let mut text = String::new();
    if let Some(changes) = &history.since_previous_run {
        text += &format!("Since the previous run: {changes}\n");
    }
    if let Some(count) = history.regressed_since_whole_run {
        text += &format!("Since the last whole run: {count} regressed\n");
    }
    text
}

/// Says where the grades that the report folder held before this run are now.
fn preserved_grades_lines(published: &Published) -> String {
    let mut text = String::new();
    if let Some(count) = published.other_students {
        text += &format!("The report keeps the grades of {}.\n", counted(count, "other student"));
    }
    if let Some(Backup { reason, folder }) = &published.backup {
        let what = match reason {
            BackupReason::UnreadableReport => "The earlier report, which could not be read,",
            BackupReason::DifferentRun => "The class's report",
            BackupReason::LaterAttempts => "The class's report, which has later attempts than this run,",
            BackupReason::LostAdjustments => {
                "This run has no --adjustments. The class's report, which has some,"
            }
            BackupReason::EditedSheet => "The edited grades.csv",
        };
        text += &format!("{what} was copied to {}.\n", printable(folder));
    }
    text
}

/// Returns the line that points the user to the HTML page in `report_folder`.
pub(super) fn report_line(report_folder: &Path) -> String {
    format!("Report: {}\n", printable(&report_folder.join(html::FILE_NAME)))
}

fn printable(path: &Path) -> String {
    escape(&files::name_text(path)).into()
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed | Outcome::NoRegressions => Self::Passed,
            Outcome::Failed | Outcome::Regressed => Self::Failed,
            Outcome::CouldNotJudge | Outcome::Interrupted => Self::CouldNotJudge,
        }
    }
}
