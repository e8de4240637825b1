//! A run into a report folder, as `run` and `watch` make it.
//!
//! Unlike a run of the library, it knows the folder's previous report and a baseline, writes diffs as it goes, and
//! keeps its wrong outputs for `accept`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use super::harness::{Harness, RunOptions, RunOutput};
use crate::accept::{self, CapturedOutputs, FailedRun};
use crate::error::Result;
use crate::event::Event;
use crate::model::Report;
use crate::plan::{Plan, Request};
use crate::report::compare::Changes;
use crate::report::finish::{EarlierReports, ReportOptions};
use crate::report::publisher::Publisher;

/// A run that has been planned, and whose earlier reports have been loaded.
pub(crate) struct PreparedRun<'a> {
    pub(crate) plan: Plan,
    /// The request as the user gave it.
    request: Request,
    options: ReportOptions<'a>,
    earlier: EarlierReports,
    began: SystemTime,
}

/// A run that has been judged. [`finish_run`](crate::report::finish::finish_run) publishes it.
pub(crate) struct JudgedRun {
    pub(crate) report: Report,
    pub(crate) publisher: Publisher,
    pub(crate) earlier: EarlierReports,
    /// Whether the report holds only some students of a class, and is to be joined with the rest.
    pub(crate) is_regrade: bool,
    /// What `accept` needs, if the run's only solution failed a case. Save it once the report is published.
    pub(crate) failed_run: Option<FailedRun>,
    /// See [`RunOutput::sources`].
    pub(crate) sources: Vec<PathBuf>,
    /// See [`RunOutput::files_read`].
    pub(crate) files_read: Vec<PathBuf>,
}

impl<'a> PreparedRun<'a> {
    pub(crate) fn new(request: Request, options: ReportOptions<'a>) -> Result<Self> {
        let began = SystemTime::now();
        let (earlier, plan) = rayon::join(|| EarlierReports::load(options), || Plan::new(request.clone()));
        Ok(Self { earlier: earlier?, plan: plan?, request, options, began })
    }

    /// The last known results in the report folder.
    pub(crate) fn previous(&self) -> Option<&Report> {
        self.earlier.previous.as_ref().map(|previous| &previous.report)
    }

    /// Whether some of the cases are a package's, and the solutions are not those of a class.
    pub(crate) fn judges_a_package(&self) -> bool {
        !self.plan.suite.packages.is_empty() && !self.request.is_class()
    }

    /// Judges the plan. It returns `None` if only earlier failures are wanted, and there are none.
    pub(crate) fn judge(
        self,
        harness: &Harness,
        listener: impl FnMut(&Event) + Send,
    ) -> Result<Option<JudgedRun>> {
        let Self { mut plan, request, options, earlier, began } = self;
        let previous = earlier.previous.as_ref().map(|previous| &previous.report);
        harness.list_tests(&mut plan, previous)?;
        if request.only_failed && !plan.keep_only_failures(previous, options.report_dir)? {
            return Ok(None);
        }

        let mut publisher = Publisher::open(options.report_dir)?;
        let captured = CapturedOutputs::default();
        let run_options = RunOptions {
            previous,
            baseline: earlier.baseline.as_ref(),
            publisher: Some(&mut publisher),
            captured: (!request.is_class()).then_some(&captured),
        };
        let RunOutput { report, sources, files_read } = harness.run(&mut plan, run_options, listener)?;

        let is_regrade = request.is_regrade();
        let has_outputs_to_accept = !report.has_several_solutions()
            && !report.is_class_report()
            && report.results.iter().any(|result| result.verdict.is_failure());
        let failed_run = has_outputs_to_accept.then(|| {
            let known_failures = known_failures(&report, earlier.baseline.as_ref(), &request, options);
            FailedRun { request, began, sources: sources.clone(), captured, known_failures }
        });
        Ok(Some(JudgedRun { report, publisher, earlier, is_regrade, failed_run, sources, files_read }))
    }
}

/// The ids of the cases that a baseline records as failing. `accept` assumes that their answers are right.
fn known_failures(
    report: &Report,
    baseline: Option<&Report>,
    request: &Request,
    options: ReportOptions,
) -> BTreeSet<String> {
    match baseline {
        Some(baseline) => Changes::between(baseline, report).known_failures(),
        // This run is about to become the baseline.
        None if options.save_baseline.is_some() => Changes::between(report, report).known_failures(),
        None if request.only_failed => accept::known_failures(options.report_dir),
        None => BTreeSet::new(),
    }
}
