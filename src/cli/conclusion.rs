//! How `run` and `merge` end: the report is written, the summary printed, and the exit code chosen.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;

use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::model::Report;
use crate::report::class_grades::{self, KeptGrades};
use crate::report::compare::Changes;
use crate::report::history::History;
use crate::report::journal::{self, Journal};
use crate::report::outcome::Outcome;
use crate::report::publisher::Publisher;
use crate::report::regrade::Regrade;
use crate::report::render::terminal::{self, BAD, GOOD};
use crate::report::render::{self, github, markdown};
use crate::report::{audience, html, run_info, saved_baseline};
use crate::{files, units};

#[derive(Args)]
#[command(next_help_heading = "Reporting")]
pub(super) struct Reporting {
    /// Fail only on regressions from this report.json, or the folder that holds it
    #[arg(long, value_name = "REPORT")]
    pub(super) baseline: Option<PathBuf>,
    /// Count a case of the baseline that is gone as a regression
    #[arg(long, requires = "baseline")]
    fail_removed: bool,
    /// Write a baseline for version control, which has no times or messages
    #[arg(long, value_name = "FILE")]
    pub(super) save_baseline: Option<PathBuf>,
    /// Where to write the report
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    pub(super) report_dir: PathBuf,
}

/// The reports that a new one is compared with.
pub(super) struct Earlier {
    pub(super) baseline: Option<Report>,
    /// Of the runs into the same folder. It informs, and decides nothing.
    pub(super) history: Option<History>,
    /// That which is checked out as the run starts.
    commit: Option<String>,
}

impl Reporting {
    pub(super) fn earlier(&self) -> Result<Earlier> {
        if let Some(path) = &self.save_baseline {
            saved_baseline::existing(path)?;
        }
        let load_baseline = || self.baseline.as_ref().map(Report::load).transpose();
        let load_reports = || rayon::join(load_baseline, || History::of(&self.report_dir));
        let ((baseline, history), commit) = rayon::join(load_reports, journal::current_commit);
        Ok(Earlier { baseline: baseline?, history, commit })
    }

    /// The paths that hold reports.
    pub(super) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.baseline.iter().chain(&self.save_baseline).chain([&self.report_dir]).cloned()
    }

    /// Publishes `report` and prints its summary. A regrade is published together with the rest of its class, while
    /// the summary and the exit code are about the students who were judged now.
    pub(super) fn conclude(
        &self,
        mut publisher: Publisher,
        mut report: Report,
        is_regrade: bool,
        earlier: Earlier,
        started: Option<Instant>,
    ) -> Result<Exit> {
        let took = started.map(|started| started.elapsed());
        let KeptGrades { mut whole_class, moved } =
            class_grades::keep(&mut publisher, &report, is_regrade, earlier.history.as_ref())?;
        if let Some(whole) = &whole_class {
            report.left_out.clone_from(&whole.left_out);
        }
        report.run_info = run_info::of_this_run(&self.report_dir, earlier.commit.clone());
        let news = self.keep_history(&mut publisher, &mut report, whole_class.as_ref(), &earlier);
        if let Some(whole) = &mut whole_class {
            whole.run_info = report.run_info.clone();
        }
        let termination =
            Termination { report: &report, whole_class: whole_class.as_ref(), moved, news, took };
        let exit = self.publish_and_print(publisher, &termination, earlier.baseline.as_ref());
        // Freeing a million results takes long enough to be worth sharing out.
        rayon::join(|| drop(report), || drop(earlier));
        exit
    }

    /// Adds the run to the folder's history, and gives the lines that say what is new in it.
    fn keep_history(
        &self,
        publisher: &mut Publisher,
        report: &mut Report,
        whole_class: Option<&Report>,
        earlier: &Earlier,
    ) -> String {
        match &earlier.history {
            Some(history) if history.report.shows_hidden && !report.shows_hidden => {
                publisher.keep_as_previous(&audience::report_for_everyone(history.report.clone()));
            }
            Some(history) if history.is_composed => publisher.keep_as_previous(&history.report),
            _ => {}
        }
        let previous = earlier.history.as_ref().and_then(|history| history.for_comparing_with(report));
        let changes = previous.as_ref().map(|previous| changes_in_part(previous, report, whole_class));
        let mut news: String =
            changes.iter().map(|own| format!("Since the previous run: {}\n", own.one_line())).collect();
        if !publisher.may_keep_journal() {
            console::warning(
                "no history is kept: the report folder has a history.json that casejudge did not write",
            );
            return news;
        }
        let mut journal = Journal::load(&self.report_dir).unwrap_or_else(|error| {
            console::warning(&format!("the history starts afresh: {error}"));
            Journal::default()
        });
        let seen_in_part = journal.regressed_in_between(report).len();
        if seen_in_part > 0 && report.is_whole() {
            let regressed = seen_in_part + changes.as_ref().map_or(0, |changes| changes.regressed.len());
            news += &format!("Since the last whole run: {regressed} regressed\n");
        }
        let earlier_runs = journal.earlier_runs();
        report.failing_since = journal.add(report, changes.as_ref(), earlier.commit.clone());
        report.run_info.earlier_runs = earlier_runs;
        publisher.keep_journal(&journal);
        news
    }

    fn publish_and_print(
        &self,
        publisher: Publisher,
        termination: &Termination,
        baseline: Option<&Report>,
    ) -> Result<Exit> {
        let Termination { report, whole_class, .. } = *termination;
        let against_baseline = |report, whole_class| {
            let mut changes = changes_in_part(baseline?, report, whole_class);
            changes.forbids_removal = self.fail_removed;
            Some(changes)
        };
        let changes = against_baseline(report, whole_class);
        let changes = changes.as_ref();
        let published = match whole_class {
            Some(whole) => publisher.publish(whole, against_baseline(whole, None).as_ref()),
            None => publisher.publish(report, changes),
        };
        let mut text = termination.summary(changes);
        if published.is_ok() {
            text.extend(whole_class.map(|whole| Regrade::describe(report, whole)));
            if let Some((what, folder)) = &termination.moved {
                text += &format!("{what} was moved to {}.\n", escape(&files::name_text(folder)));
            }
            text += &report_line(&self.report_dir);
        }
        console::print(&text);
        console::tell_github(false, || {
            (github::annotations(report, changes), markdown::summary(report, changes))
        });
        published?;
        let outcome = Outcome::of(report, changes);
        self.save(report, outcome.is_pass())?;
        Ok(outcome.into())
    }

    fn save(&self, report: &Report, is_good: bool) -> Result<()> {
        let Some(path) = &self.save_baseline else { return Ok(()) };
        // Otherwise the same run, made again, would pass.
        let outcome = if self.baseline.is_some() && !is_good {
            "not saved; to take this run as it is, leave out --baseline"
        } else if saved_baseline::save(report, path)? {
            "saved"
        } else {
            "unchanged"
        };
        console::print(&format!("Baseline: {} {outcome}\n", escape(&files::name_text(path))));
        Ok(())
    }
}

/// What is said at the end of a run.
struct Termination<'a> {
    report: &'a Report,
    whole_class: Option<&'a Report>,
    /// What was moved out of the report folder to keep it, and where it is now.
    moved: Option<(&'static str, PathBuf)>,
    /// What changed since the runs before, which is told where there is no baseline.
    news: String,
    took: Option<Duration>,
}

impl Termination<'_> {
    fn summary(&self, changes: Option<&Changes>) -> String {
        let report = self.report;
        let mut text = terminal::summary(report, changes);
        match changes {
            Some(changes) => text += &format!("Against the baseline: {}\n", changes.one_line()),
            None => text += &self.news,
        }
        let outcome = Outcome::of(report, changes);
        let style = if outcome.is_pass() { GOOD } else { BAD };
        let took = self.took.map(|time| format!(" in {}", units::show_time(time))).unwrap_or_default();
        let caveats = render::caveats(report, changes);
        text + &format!("{style}{outcome}.{style:#} {}{took}{caveats}\n", render::totals(report))
    }
}

pub(super) fn report_line(report_folder: &Path) -> String {
    format!("Report: {}\n", escape(&files::name_text(report_folder.join(html::FILE_NAME))))
}

/// The students whose grades a regrade keeps are not removed.
fn changes_in_part<'a>(old: &'a Report, new: &'a Report, whole_class: Option<&Report>) -> Changes<'a> {
    let mut changes = Changes::between(old, new);
    if let Some(whole) = whole_class {
        let mut kept: HashSet<&str> = whole.solutions.iter().map(|solution| &*solution.name).collect();
        for solution in &new.solutions {
            kept.remove(&*solution.name);
        }
        changes.removed.retain(|pair| !kept.contains(&*pair.subject.solution));
    }
    changes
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
