//! What happens to a report once its run has ended: what it is compared with, and what is saved and published.
//!
//! `run`, `watch` and `merge` all end in [`finish_run`]. Nothing here prints.

use std::collections::HashSet;
use std::path::Path;

use super::class_grades::{self, Backup, PreservedGrades};
use super::compare::Changes;
use super::journal::{self, Journal};
use super::outcome::Evaluation;
use super::previous::PreviousResults;
use super::publisher::Publisher;
use super::{audience, run_info, saved_baseline};
use crate::error::Result;
use crate::files;
use crate::model::Report;

/// Where a report goes, and what it is compared with.
#[derive(Clone, Copy)]
pub(crate) struct ReportOptions<'a> {
    pub(crate) report_dir: &'a Path,
    /// The report to compare with. If there is one, only regressions fail the run.
    pub(crate) baseline: Option<&'a Path>,
    /// Whether it is a regression if a case of the baseline no longer exists.
    pub(crate) fail_removed: bool,
    /// The file in which to save this run as a baseline.
    pub(crate) save_baseline: Option<&'a Path>,
}

/// The reports that a new one will be compared with, as they were when its run began.
pub(crate) struct EarlierReports {
    pub(crate) baseline: Option<Report>,
    /// The results of earlier runs into the same folder. Changes since then are shown, but never fail the run.
    pub(crate) previous: Option<PreviousResults>,
    /// The git commit that was checked out.
    commit: Option<String>,
}

/// A run whose outcome is decided, with all that there is to say about it.
pub(crate) struct FinishedRun<'a> {
    /// The outcome. After a regrade, it covers only the students who were judged again.
    pub(crate) evaluation: Evaluation<'a>,
    pub(crate) history: HistoryUpdate,
    /// What was written. If this is an error, the evaluation is still worth showing.
    pub(crate) published: Result<Published>,
}

/// What came of adding a run to its report folder's history.
#[derive(Default)]
pub(crate) struct HistoryUpdate {
    /// A line that counts the changes since the previous run, if the two have a solution in common.
    pub(crate) since_previous_run: Option<String>,
    /// How many results have regressed since the last whole run. It is set only if a partial run in between
    /// already saw some of them fail, which hides them from `since_previous_run`.
    pub(crate) regressed_since_whole_run: Option<usize>,
    /// Why `history.json` could not be continued.
    pub(crate) warning: Option<String>,
}

/// What was written besides the report of the run itself.
pub(crate) struct Published {
    /// After a regrade, the number of other students whose grades are still in the report.
    pub(crate) other_students: Option<usize>,
    /// The copy that was made of grades that the new report replaces.
    pub(crate) backup: Option<Backup>,
    /// The result of `--save-baseline`, if that was given.
    pub(crate) saved_baseline: Option<Result<BaselineSave>>,
}

/// What `--save-baseline` did.
#[derive(Clone, Copy)]
pub(crate) enum BaselineSave {
    Saved,
    /// The file already had this content.
    Unchanged,
    /// The run did not pass against `--baseline`. Saving it would let the same run pass next time.
    Refused,
}

impl EarlierReports {
    /// Loads the reports. It also checks the target of `--save-baseline`, so that a mistake shows before judging.
    pub(crate) fn load(options: ReportOptions) -> Result<Self> {
        if let Some(path) = options.save_baseline {
            saved_baseline::existing(path)?;
        }
        let load_baseline = || options.baseline.map(Report::load).transpose();
        let load_reports = || rayon::join(load_baseline, || PreviousResults::load(options.report_dir));
        let ((baseline, previous), commit) = rayon::join(load_reports, journal::current_commit);
        Ok(Self { baseline: baseline?, previous, commit })
    }
}

/// Decides the outcome of `report`, publishes it, and saves it as a baseline if that was asked for.
///
/// `is_regrade` says that it holds only some students of a class. It is then published together with the rest of
/// the class. An `Err` means that the folder's grades could not be preserved, and that nothing was published.
pub(crate) fn finish_run<'a>(
    options: ReportOptions,
    mut publisher: Publisher,
    report: &'a mut Report,
    is_regrade: bool,
    earlier: &'a EarlierReports,
) -> Result<FinishedRun<'a>> {
    let PreservedGrades { mut whole_class, backup } =
        class_grades::preserve(&mut publisher, report, is_regrade, earlier.previous.as_ref())?;
    match &whole_class {
        Some(whole_class) => report.left_out.clone_from(&whole_class.left_out),
        // With no other students to join, the run's own report is the one that needs those who handed nothing in.
        None if is_regrade => report.apply_adjustments(),
        None => {}
    }
    // A stored report names its sheet from its own folder, so that the two can be moved together.
    if let Some(sheet) = &mut whole_class.as_mut().unwrap_or(report).adjustment_sheet {
        sheet.path = files::relative_path(&files::resolve(options.report_dir), &sheet.path);
    }
    report.run_info = run_info::of_this_run(options.report_dir, earlier.commit.clone());
    let history = update_history(options.report_dir, &mut publisher, report, whole_class.as_ref(), earlier);
    if let Some(whole_class) = &mut whole_class {
        whole_class.run_info = report.run_info.clone();
    }

    let report = &*report;
    let baseline = earlier.baseline.as_ref();
    let evaluation = evaluate(report, whole_class.as_ref(), baseline, options);
    let written = match &whole_class {
        Some(whole_class) => publisher.publish(&evaluate(whole_class, None, baseline, options)),
        None => publisher.publish(&evaluation),
    };
    let published = written.map(|()| Published {
        other_students: whole_class.map(|whole_class| whole_class.solutions.len() - report.solutions.len()),
        backup,
        saved_baseline: options.save_baseline.map(|path| save_baseline(&evaluation, path)),
    });
    Ok(FinishedRun { evaluation, history, published })
}

fn evaluate<'a>(
    report: &'a Report,
    whole_class: Option<&Report>,
    baseline: Option<&'a Report>,
    options: ReportOptions,
) -> Evaluation<'a> {
    match baseline {
        Some(baseline) => Evaluation::with_changes(
            report,
            changes_since(baseline, report, whole_class),
            options.fail_removed,
        ),
        None => Evaluation::of(report),
    }
}

/// Compares `new` with `old`. After a regrade, the other students of `whole_class` do not count as removed.
fn changes_since<'a>(old: &'a Report, new: &'a Report, whole_class: Option<&Report>) -> Changes<'a> {
    let mut changes = Changes::between(old, new);
    if let Some(whole_class) = whole_class {
        let mut others: HashSet<&str> =
            whole_class.solutions.iter().map(|solution| &*solution.name).collect();
        for solution in &new.solutions {
            others.remove(&*solution.name);
        }
        changes.removed.retain(|pair| !others.contains(&*pair.subject.solution));
    }
    changes
}

/// Stages `previous.json` and `history.json`, and notes in `report` since when each of its failures has failed.
fn update_history(
    report_dir: &Path,
    publisher: &mut Publisher,
    report: &mut Report,
    whole_class: Option<&Report>,
    earlier: &EarlierReports,
) -> HistoryUpdate {
    match &earlier.previous {
        // Hidden cases must not stay behind in a folder that is now meant for everyone.
        Some(previous) if previous.report.shows_hidden && !report.shows_hidden => {
            publisher.stage_previous(&audience::report_for_everyone(previous.report.clone()));
        }
        Some(previous) if previous.is_joined => publisher.stage_previous(&previous.report),
        // Publishing turns the old `report.json` into `previous.json`.
        _ => {}
    }
    let previous = earlier.previous.as_ref().and_then(|previous| previous.comparable_with(report));
    let changes = previous.as_ref().map(|previous| changes_since(previous, report, whole_class));
    let mut update = HistoryUpdate {
        since_previous_run: changes.as_ref().map(Changes::one_line),
        ..HistoryUpdate::default()
    };
    if !publisher.may_write_journal() {
        update.warning = Some(
            "no history is kept: the report folder has a history.json that casejudge did not write".into(),
        );
        return update;
    }

    let mut journal = Journal::load(report_dir).unwrap_or_else(|error| {
        update.warning = Some(format!("the history starts afresh: {error}"));
        Journal::default()
    });
    let in_partial_runs = journal.regressed_in_partial_runs(report);
    if in_partial_runs > 0 && report.is_whole() {
        let in_this_run = changes.as_ref().map_or(0, |changes| changes.regressed.len());
        update.regressed_since_whole_run = Some(in_partial_runs + in_this_run);
    }
    let earlier_runs = journal.earlier_runs();
    report.failing_since = journal.add(report, changes.as_ref(), earlier.commit.clone());
    report.run_info.earlier_runs = earlier_runs;
    publisher.stage_journal(&journal);
    update
}

fn save_baseline(evaluation: &Evaluation, path: &Path) -> Result<BaselineSave> {
    if evaluation.changes.is_some() && !evaluation.outcome.is_pass() {
        return Ok(BaselineSave::Refused);
    }
    let has_changed = saved_baseline::save(evaluation, path)?;
    Ok(if has_changed { BaselineSave::Saved } else { BaselineSave::Unchanged })
}
