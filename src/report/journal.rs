//! `history.json`: the last runs into a report folder, and the run since which each failing case has failed.
//!
//! A field may be added here, but never renamed, removed or given a new meaning.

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
const MOST_RUNS: usize = 100;
const MOST_FAILURES: usize = 10_000;
/// More than that many failures take under the longest names.
const LARGEST_FILE: Bytes = Bytes::mib(128);
const SHOWN_COMMIT_DIGITS: usize = 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Journal {
    format: u32,
    /// The oldest first.
    runs: Vec<Run>,
    failures: Vec<Failure>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Moment {
    /// Counted from 1.
    run: u64,
    /// RFC 3339, in UTC.
    time: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Run {
    #[serde(flatten)]
    moment: Moment,
    /// Whether it judged every solution on every case.
    whole: bool,
    passed: usize,
    failed: usize,
}

#[derive(Serialize, Deserialize)]
struct Failure {
    case: Arc<str>,
    solution: Arc<str>,
    /// Tells the solution from a namesake, as in a report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Fingerprint>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<Fingerprint>,
    since: Moment,
    /// Whether it is known to have passed before that.
    #[serde(default, skip_serializing_if = "is_default")]
    regressed: bool,
}

/// A solution is known by its path where that is known.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Path(Fingerprint),
    Name(Arc<str>),
}

impl Identity {
    fn new(name: &Arc<str>, origin: Option<Fingerprint>) -> Self {
        origin.map_or_else(|| Self::Name(name.clone()), Self::Path)
    }

    fn in_report(report: &Report, name: &Arc<str>) -> Self {
        Self::new(name, report.origins.get(name).copied())
    }
}

/// The commit that is checked out in the current folder, if there is one.
pub(crate) fn current_commit() -> Option<String> {
    // Starting git costs more than judging a small case does.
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
    /// An empty one if the folder has none.
    pub(crate) fn load(report_folder: &Path) -> Result<Self> {
        let path = report_folder.join(FILE_NAME);
        if !path.is_file() {
            return Ok(Self::default());
        }
        let bytes = files::read_up_to(&path, LARGEST_FILE)?;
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

    /// The latest first.
    pub(crate) fn earlier_runs(&self) -> Vec<EarlierRun> {
        let summary = |run: &Run| {
            let Run { whole, passed, failed, .. } = *run;
            EarlierRun { when: run.moment.describe(), is_whole: whole, passed, failed }
        };
        self.runs.iter().rev().take(MOST_RUNS).map(summary).collect()
    }

    /// The failures of `report` that had passed, and that only partial runs have seen since the last whole one.
    pub(crate) fn regressed_in_between<'a>(&self, report: &'a Report) -> Vec<&'a CaseResult> {
        let Some(last_whole) = self.runs.iter().rfind(|run| run.whole) else { return Vec::new() };
        let recent =
            self.failures.iter().filter(|own| own.regressed && own.since.run > last_whole.moment.run);
        let recent: HashSet<_> =
            recent.map(|own| (Identity::new(&own.solution, own.origin), &own.case)).collect();
        let is_recent = |result: &&CaseResult| {
            recent.contains(&(Identity::in_report(report, &result.solution), &result.case))
        };
        report.results.iter().filter(|result| result.is_unexpected_failure()).filter(is_recent).collect()
    }

    /// Adds a run, and gives the earlier runs in which its failures began, the latest first.
    /// `changes` are those since the runs before.
    pub(crate) fn add(
        &mut self,
        report: &Report,
        changes: Option<&Changes>,
        commit: Option<String>,
    ) -> Vec<FailingSince> {
        let run = self.runs.last().map_or(1, |last| last.moment.run.saturating_add(1));
        let now = Moment { run, time: now(), commit };
        self.runs.push(Run {
            moment: now.clone(),
            whole: report.coverage().has_every_result(),
            passed: report.results.iter().filter(|result| result.verdict == Verdict::Accepted).count(),
            failed: report.results.iter().filter(|result| is_failing(result)).count(),
        });
        self.runs.drain(..self.runs.len().saturating_sub(MOST_RUNS));
        // When a student's case began to fail is nobody's question.
        if report.is_class_report() {
            return Vec::new();
        }

        let mut earlier = Earlier::of(std::mem::take(&mut self.failures));
        let regressed = changes.iter().flat_map(|changes| &changes.regressed);
        let regressed: HashSet<_> =
            regressed.map(|pair| (&pair.subject.solution, &pair.subject.case)).collect();
        let mut failing_since: BTreeMap<Reverse<u64>, FailingSince> = BTreeMap::new();
        for (position, result) in report.results.iter().enumerate().filter(|(_, result)| is_failing(result)) {
            let origin = report.origins.get(&result.solution).copied();
            let (since, regressed) = match earlier.find(Identity::new(&result.solution, origin), result) {
                Some(known) => (known.since.clone(), known.regressed),
                None if self.failures.len() >= MOST_FAILURES => continue,
                None => (now.clone(), regressed.contains(&(&result.solution, &result.case))),
            };
            if since.run != now.run {
                let onset = || FailingSince { when: since.describe(), results: Vec::new() };
                failing_since.entry(Reverse(since.run)).or_insert_with(onset).results.push(position);
            }
            let CaseResult { case, solution, fingerprint, .. } = result;
            self.failures.push(Failure {
                case: case.clone(),
                solution: solution.clone(),
                origin,
                fingerprint: fingerprint.filter(|_| !result.hidden),
                since,
                regressed,
            });
        }
        earlier.keep_unjudged(report);
        self.failures.append(&mut earlier.failures);
        self.failures.truncate(MOST_FAILURES);
        failing_since.into_values().collect()
    }
}

fn is_failing(result: &CaseResult) -> bool {
    result.is_unexpected_failure() && result.verdict.is_judged()
}

/// For a time in RFC 3339.
pub(super) fn readable(time: &str) -> String {
    time.replacen('T', " ", 1).replace('Z', " UTC")
}

pub(super) fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

impl Moment {
    /// The file is the user's to edit, so this is escaped.
    fn describe(&self) -> String {
        let mut text = readable(&self.time);
        if let Some(commit) = &self.commit {
            text += &format!(" (commit {})", &commit[..commit.floor_char_boundary(SHOWN_COMMIT_DIGITS)]);
        }
        escape(&text).into()
    }
}

/// The failures that were known before a run.
struct Earlier {
    failures: Vec<Failure>,
    by_id: HashMap<(Identity, Arc<str>), usize>,
    by_content: HashMap<(Identity, Fingerprint), usize>,
}

impl Earlier {
    fn of(failures: Vec<Failure>) -> Self {
        let mut by_id = HashMap::new();
        let mut by_content = HashMap::new();
        for (index, failure) in failures.iter().enumerate() {
            let identity = Identity::new(&failure.solution, failure.origin);
            by_content.extend(failure.fingerprint.map(|content| ((identity.clone(), content), index)));
            by_id.insert((identity, failure.case.clone()), index);
        }
        Self { failures, by_id, by_content }
    }

    fn find(&self, identity: Identity, result: &CaseResult) -> Option<&Failure> {
        let same_id =
            self.by_id.get(&(identity.clone(), result.case.clone())).map(|index| &self.failures[*index]);
        let same_content = || Some(&self.failures[*self.by_content.get(&(identity, result.fingerprint?))?]);
        same_id.filter(|own| own.fingerprint == result.fingerprint).or_else(same_content).or(same_id)
    }

    /// Drops those that `report` has a word on, and those whose case is gone.
    fn keep_unjudged(&mut self, report: &Report) {
        if self.failures.is_empty() {
            return;
        }
        let in_run: HashSet<Identity> =
            report.solutions.iter().map(|own| Identity::in_report(report, &own.name)).collect();
        let may_be_absent =
            |own: &Failure| !report.is_whole() || !in_run.contains(&Identity::new(&own.solution, own.origin));
        let mut is_kept: Vec<bool> = self.failures.iter().map(may_be_absent).collect();
        for results in report.by_solution() {
            let identity = Identity::in_report(report, &results[0].solution);
            for result in results {
                if let Some(index) = self.by_id.get(&(identity.clone(), result.case.clone())) {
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

    /// Gives the commit since which the case has failed, if that is an earlier one.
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
        for run in 0..2 * MOST_RUNS {
            add(&mut journal, one(WA), &run.to_string());
        }
        assert_eq!(add(&mut journal, one(WA), "last").as_deref(), Some("0"));
        assert_eq!((journal.runs.len(), journal.failures.len()), (MOST_RUNS, 1));
    }
}
