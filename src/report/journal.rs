//! `history.json`: the last runs into a report folder, and the run in which each failing case began to fail.
//!
//! The format is released. A field may be added here, but never renamed, removed or given a new meaning.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::compare::Changes;
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CaseResult, EarlierRun, FailingSince, Fingerprint, Report, Verdict, is_default};
use crate::units::Bytes;

pub(super) const FILE_NAME: &str = "history.json";
const FORMAT: u32 = 1;
const MAX_RUNS: usize = 100;
const MAX_FAILURES: usize = 10_000;
/// The largest file that is read. It is more than `MAX_FAILURES` records need, even with the longest names.
const MAX_FILE_SIZE: Bytes = Bytes::mib(128);
const SHOWN_COMMIT_DIGITS: usize = 10;

/// The contents of `history.json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Journal {
    format: u32,
    /// The last `MAX_RUNS` runs, oldest first.
    runs: Vec<RunRecord>,
    /// The cases that are failing now.
    failures: Vec<FailureRecord>,
}

/// Says which run something happened in.
#[derive(Clone, Serialize, Deserialize)]
struct RunStamp {
    /// The run's number in this folder, counted from 1.
    run: u64,
    /// When the run ended, in RFC 3339 and UTC.
    time: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
}

/// The totals of one run.
#[derive(Serialize, Deserialize)]
struct RunRecord {
    #[serde(flatten)]
    stamp: RunStamp,
    /// Whether the run judged every solution on every case.
    whole: bool,
    passed: usize,
    failed: usize,
}

/// A case that a solution fails, and the run since which it has failed.
#[derive(Serialize, Deserialize)]
struct FailureRecord {
    case: Arc<str>,
    solution: Arc<str>,
    /// A hash of the solution's path, which distinguishes it from another solution with the same name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Fingerprint>,
    /// A hash of the case's content, by which a renamed case is recognised. Hidden cases have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<Fingerprint>,
    since: RunStamp,
    /// Whether the case is known to have passed before `since`.
    #[serde(default, skip_serializing_if = "is_default")]
    regressed: bool,
}

/// Identifies a solution across runs: by its path if that is recorded, and otherwise by its name.
#[derive(Clone, PartialEq, Eq, Hash)]
enum SolutionId {
    Path(Fingerprint),
    Name(Arc<str>),
}

impl SolutionId {
    fn new(name: &Arc<str>, origin: Option<Fingerprint>) -> Self {
        origin.map_or_else(|| Self::Name(name.clone()), Self::Path)
    }

    fn in_report(report: &Report, name: &Arc<str>) -> Self {
        Self::new(name, report.origins.get(name).copied())
    }
}

impl FailureRecord {
    fn solution_id(&self) -> SolutionId {
        SolutionId::new(&self.solution, self.origin)
    }
}

/// Returns the git commit that is checked out in the current folder, if there is one.
pub(crate) fn current_commit() -> Option<String> {
    // Starting git costs more than judging a small case, so first check that this is a repository.
    std::env::current_dir().ok()?.ancestors().find(|folder| folder.join(".git").exists())?;
    let output =
        Command::new("git").args(["rev-parse", "--verify", "HEAD"]).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

impl Default for Journal {
    fn default() -> Self {
        Self { format: FORMAT, runs: Vec::new(), failures: Vec::new() }
    }
}

impl Journal {
    /// Reads the folder's journal, or returns an empty one if it has none.
    pub(crate) fn load(report_folder: &Path) -> Result<Self> {
        let path = report_folder.join(FILE_NAME);
        if !path.is_file() {
            return Ok(Self::default());
        }
        let bytes = files::read_up_to(&path, MAX_FILE_SIZE)?;
        let journal: Self = serde_json::from_slice(&bytes).map_err(|error| {
            Error::content(&path, Some(error.line().max(1) as u64), format!("not a history of runs: {error}"))
        })?;
        if journal.format != FORMAT {
            return Err(Error::content(
                &path,
                None,
                format!("it has format {}, which this casejudge does not know", journal.format),
            ));
        }
        Ok(journal)
    }

    /// Summarises the recorded runs for the HTML page, latest first.
    pub(crate) fn earlier_runs(&self) -> Vec<EarlierRun> {
        let summary = |run: &RunRecord| {
            let RunRecord { whole, passed, failed, .. } = *run;
            EarlierRun { when: run.stamp.describe(), is_whole: whole, passed, failed }
        };
        self.runs.iter().rev().take(MAX_RUNS).map(summary).collect()
    }

    /// Counts the failures in `report` that regressed after the last whole run, and were first seen by a
    /// partial one.
    pub(crate) fn regressed_in_partial_runs(&self, report: &Report) -> usize {
        let Some(last_whole) = self.runs.iter().rfind(|run| run.whole) else { return 0 };
        let is_since =
            |failure: &&FailureRecord| failure.regressed && failure.since.run > last_whole.stamp.run;
        let recent: HashSet<_> = self
            .failures
            .iter()
            .filter(is_since)
            .map(|failure| (failure.solution_id(), &failure.case))
            .collect();
        let is_recent = |result: &&CaseResult| {
            recent.contains(&(SolutionId::in_report(report, &result.solution), &result.case))
        };
        report.results.iter().filter(|result| result.is_unexpected_failure()).filter(is_recent).count()
    }

    /// Records a run. `changes` are those since the previous results.
    ///
    /// Returns the failures of `report` that began in earlier runs, grouped by run, latest first.
    pub(crate) fn add(
        &mut self,
        report: &Report,
        changes: Option<&Changes>,
        commit: Option<String>,
    ) -> Vec<FailingSince> {
        let run = self.runs.last().map_or(1, |last| last.stamp.run.saturating_add(1));
        let now = RunStamp { run, time: now(), commit };
        self.runs.push(RunRecord {
            stamp: now.clone(),
            whole: report.coverage().has_every_result(),
            passed: report.results.iter().filter(|result| result.verdict == Verdict::Accepted).count(),
            failed: report.results.iter().filter(|result| is_failing(result)).count(),
        });
        self.runs.drain(..self.runs.len().saturating_sub(MAX_RUNS));
        // Failures are not tracked for a class, where each run may judge different submissions.
        if report.is_class_report() {
            return Vec::new();
        }

        let mut earlier = KnownFailures::of(std::mem::take(&mut self.failures));
        let regressed = changes.iter().flat_map(|changes| &changes.regressed);
        let regressed: HashSet<_> =
            regressed.map(|pair| (&pair.subject.solution, &pair.subject.case)).collect();
        let mut failing_since: BTreeMap<Reverse<u64>, FailingSince> = BTreeMap::new();
        for (position, result) in report.results.iter().enumerate().filter(|(_, result)| is_failing(result)) {
            let origin = report.origins.get(&result.solution).copied();
            let (since, regressed) = match earlier.find(SolutionId::new(&result.solution, origin), result) {
                Some(known) => (known.since.clone(), known.regressed),
                None if self.failures.len() >= MAX_FAILURES => continue,
                None => (now.clone(), regressed.contains(&(&result.solution, &result.case))),
            };
            if since.run != now.run {
                let new_entry = || FailingSince { when: since.describe(), results: Vec::new() };
                failing_since.entry(Reverse(since.run)).or_insert_with(new_entry).results.push(position);
            }
            let CaseResult { case, solution, fingerprint, .. } = result;
            self.failures.push(FailureRecord {
                case: case.clone(),
                solution: solution.clone(),
                origin,
                fingerprint: fingerprint.filter(|_| !result.hidden),
                since,
                regressed,
            });
        }
        earlier.retain_unjudged(report);
        self.failures.append(&mut earlier.failures);
        self.failures.truncate(MAX_FAILURES);
        failing_since.into_values().collect()
    }
}

/// Whether the solution is at fault. A `JE` neither starts a failure nor ends one.
fn is_failing(result: &CaseResult) -> bool {
    result.is_unexpected_failure() && result.verdict.is_judged()
}

/// Turns `2027-01-02T11:06:38Z` into `2027-01-02 11:06:38 UTC`.
pub(super) fn readable_time(time: &str) -> String {
    time.replacen('T', " ", 1).replace('Z', " UTC")
}

/// Returns the current time in RFC 3339.
pub(super) fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

impl RunStamp {
    /// Formats the time and the commit. The text is escaped, since the user may have edited the file.
    fn describe(&self) -> String {
        let mut text = readable_time(&self.time);
        if let Some(commit) = &self.commit {
            text += &format!(" (commit {})", &commit[..commit.floor_char_boundary(SHOWN_COMMIT_DIGITS)]);
        }
        escape(&text).into()
    }
}

/// The failures that were recorded before this run, indexed by the case's id and by its content.
struct KnownFailures {
    failures: Vec<FailureRecord>,
    by_id: HashMap<(SolutionId, Arc<str>), usize>,
    by_content: HashMap<(SolutionId, Fingerprint), usize>,
}

impl KnownFailures {
    fn of(failures: Vec<FailureRecord>) -> Self {
        let mut by_id = HashMap::new();
        let mut by_content = HashMap::new();
        for (index, failure) in failures.iter().enumerate() {
            let solution_id = failure.solution_id();
            by_content.extend(failure.fingerprint.map(|content| ((solution_id.clone(), content), index)));
            by_id.insert((solution_id, failure.case.clone()), index);
        }
        Self { failures, by_id, by_content }
    }

    /// Finds the record for a failing result. It prefers the same id and content, then the same content, and
    /// then the same id.
    fn find(&self, solution_id: SolutionId, result: &CaseResult) -> Option<&FailureRecord> {
        let same_id =
            self.by_id.get(&(solution_id.clone(), result.case.clone())).map(|index| &self.failures[*index]);
        let same_content =
            || Some(&self.failures[*self.by_content.get(&(solution_id, result.fingerprint?))?]);
        same_id.filter(|failure| failure.fingerprint == result.fingerprint).or_else(same_content).or(same_id)
    }

    /// Keeps only the failures about which `report` says nothing. Those that it judged are dropped, and so
    /// are those whose case no longer exists.
    fn retain_unjudged(&mut self, report: &Report) {
        if self.failures.is_empty() {
            return;
        }
        let in_run: HashSet<SolutionId> =
            report.solutions.iter().map(|solution| SolutionId::in_report(report, &solution.name)).collect();
        let was_not_asked_for =
            |failure: &FailureRecord| !report.is_whole() || !in_run.contains(&failure.solution_id());
        let mut is_kept: Vec<bool> = self.failures.iter().map(was_not_asked_for).collect();
        for results in report.by_solution() {
            let solution_id = SolutionId::in_report(report, &results[0].solution);
            for result in results {
                if let Some(index) = self.by_id.get(&(solution_id.clone(), result.case.clone())) {
                    is_kept[*index] = !result.verdict.is_judged();
                }
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.failures.retain(|_| is_kept.next().unwrap_or(false));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, JudgeError as JE, WrongAnswer as WA};
    use crate::report::samples::{report, result};

    /// Records a run, and returns the commit since which its case has failed if that is an earlier one.
    fn add(journal: &mut Journal, report: Report, commit: &str) -> Option<String> {
        let failing_since = journal.add(&report, None, Some(commit.into()));
        Some(failing_since.first()?.when.split_once("commit ")?.1.trim_end_matches(')').into())
    }

    fn one(verdict: Verdict) -> Report {
        report(vec![result("a", "1", verdict)])
    }

    #[test]
    fn only_a_pass_or_a_removal_ends_a_failure() {
        let mut journal = Journal::default();
        let other_case = || report(vec![result("a", "2", AC)]);
        assert_eq!(add(&mut journal, one(WA), "a"), None);
        add(&mut journal, one(JE), "b");
        add(&mut journal, Report { filtered: true, ..other_case() }, "c");
        add(&mut journal, report(vec![result("b", "1", AC)]), "d");
        assert_eq!(add(&mut journal, one(WA), "e").as_deref(), Some("a"));
        add(&mut journal, one(AC), "f");
        assert_eq!(add(&mut journal, one(WA), "g"), None);
        add(&mut journal, other_case(), "h");
        assert_eq!(add(&mut journal, one(WA), "i"), None);
    }

    #[test]
    fn a_failure_outlasts_the_runs_that_are_kept() {
        let mut journal = Journal::default();
        for run in 0..2 * MAX_RUNS {
            add(&mut journal, one(WA), &run.to_string());
        }
        assert_eq!(add(&mut journal, one(WA), "last").as_deref(), Some("0"));
        assert_eq!((journal.runs.len(), journal.failures.len()), (MAX_RUNS, 1));
    }
}
