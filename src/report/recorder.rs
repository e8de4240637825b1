//! Collects a run's events into its report.

use std::collections::HashMap;
use std::sync::Arc;

use super::publisher::{EvidenceBudget, Publisher};
use crate::event::Event;
use crate::model::{CaseResult, Report, Verdict};

/// Builds a report from the events of a run.
pub(crate) struct Recorder<'a> {
    report: Report,
    destination: Destination<'a>,
    /// For each solution and compiler's message, the first case whose result has that message.
    first_cases: HashMap<(Arc<str>, Arc<str>), Arc<str>>,
}

/// Where the evidence of failures goes.
enum Destination<'a> {
    Memory(EvidenceBudget),
    Folder(&'a mut Publisher),
}

impl<'a> Recorder<'a> {
    /// With a `publisher`, each failure's diff is written as it comes.
    pub(crate) fn new(publisher: Option<&'a mut Publisher>) -> Self {
        let destination =
            publisher.map_or_else(|| Destination::Memory(EvidenceBudget::default()), Destination::Folder);
        Self { report: Report::default(), destination, first_cases: HashMap::new() }
    }

    /// The report with its results, but without grades.
    pub(crate) fn into_ungraded_report(self) -> Report {
        self.report
    }

    pub(crate) fn take(&mut self, event: Event) {
        match event {
            Event::JudgingStarted(results) => self.report.results.reserve_exact(results),
            Event::Header(outline) => {
                self.report = Report { results: std::mem::take(&mut self.report.results), ..*outline };
            }
            Event::Judged(result) => self.record(result),
            Event::IsolationIncomplete(_)
            | Event::GeneratingStarted(_)
            | Event::Generated { .. }
            | Event::TimingStarted(_)
            | Event::SpeedComparisonStarted(_)
            | Event::Timed(_)
            | Event::Completed(_) => {}
        }
    }

    fn record(&mut self, mut result: CaseResult) {
        if self.report.stores_build_logs_once() {
            self.point_to_earlier_log(&mut result);
        }
        match &mut self.destination {
            Destination::Folder(publisher) => publisher.record(&mut self.report, result, None),
            Destination::Memory(budget) => {
                budget.charge(&self.report, &mut result);
                self.report.results.push(result);
            }
        }
    }

    /// Replaces a compiler's message that an earlier result already has with a pointer to that result.
    fn point_to_earlier_log(&mut self, result: &mut CaseResult) {
        let Some(log) = result.message.clone() else { return };
        if result.verdict != Verdict::CompileError || !log.contains('\n') {
            return;
        }
        let first_case =
            self.first_cases.entry((result.solution.clone(), log)).or_insert(result.case.clone());
        if *first_case != result.case {
            result.message = Some(format!("{}{first_case}", CaseResult::BUILD_LOG_REFERENCE).into());
            result.evidence = None;
        }
    }
}
