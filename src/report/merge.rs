//! Joins the shards of a run into the report that one machine would have written.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use super::json;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CaseResult, Report, Shard, Solution, SpeedCheck};
use crate::scoring::Selection;

const MOST_MISSING_NAMED: usize = 20;

pub(crate) struct Merged {
    /// Without its results.
    pub(crate) report: Report,
    /// In the order of the whole run.
    pub(crate) results: Vec<MergedResult>,
    /// Each shard's folder.
    pub(crate) folders: Vec<PathBuf>,
}

pub(crate) struct MergedResult {
    pub(crate) result: CaseResult,
    /// The index of the folder that it came from.
    pub(crate) origin: usize,
}

struct ShardReport<'a> {
    path: &'a Path,
    shard: Shard,
    report: Report,
}

/// Refuses unless `paths` are each shard of one run, once. The error names everything that is wrong.
pub(crate) fn merge(paths: &[PathBuf]) -> Result<Merged> {
    let mut shards = Vec::new();
    let mut faults = Vec::new();
    for path in paths {
        match ShardReport::load(path) {
            Ok(shard) => shards.push(shard),
            Err(error) => faults.push(error.to_string()),
        }
    }
    shards.sort_by_key(|each| each.shard.index);
    faults.extend(disagreements(&shards));
    if !faults.is_empty() {
        return Err(Error::setup(format!("cannot merge:\n- {}", faults.join("\n- "))));
    }
    Ok(join(shards))
}

impl<'a> ShardReport<'a> {
    fn load(path: &'a Path) -> Result<Self> {
        let mut report = Report::load(path)?;
        match report.shard.take() {
            Some(shard) if (1..=shard.count).contains(&shard.index) => Ok(Self { path, shard, report }),
            _ => {
                Err(Error::setup(format!("{} is not a shard: it was not made with --shard", path.display())))
            }
        }
    }

    /// A shard that holds no case derives no time limit.
    fn has_results(&self) -> bool {
        !self.report.results.is_empty()
    }

    /// The first thing that shows the two to be of different runs.
    fn difference_from(&self, other: &Self) -> Option<&'static str> {
        if self.shard.count != other.shard.count {
            Some("number of shards")
        } else if self.shard.cases != other.shard.cases {
            Some("set of cases, content of a case, or --balance-by")
        } else if self.shard.settings != other.shard.settings {
            Some("checker, limit or scoring, or is from another release")
        } else if have_other_helper_files(&self.report, &other.report) {
            Some("file that the checker reads")
        } else if self.report.shows_hidden != other.report.shows_hidden {
            Some("--show-hidden")
        } else if self.report.repeat != other.report.repeat {
            Some("--repeat")
        } else if speed_gate(&self.report) != speed_gate(&other.report) {
            Some("--fail-slower")
        } else if !are_same_solutions(&self.report.solutions, &other.report.solutions) {
            Some("solution")
        } else if self.report.builds != other.report.builds {
            Some("way to build or start a solution")
        } else {
            None
        }
    }
}

impl fmt::Display for ShardReport<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "shard {}/{} ({})", self.shard.index, self.shard.count, self.path.display())
    }
}

fn have_other_helper_files(left: &Report, right: &Report) -> bool {
    let (Some(left), Some(right)) = (&left.helper_files, &right.helper_files) else { return false };
    left.iter().any(|(path, hash)| right.get(path).is_some_and(|other| other != hash))
}

/// The slowdown that fails the run, in percent.
fn speed_gate(report: &Report) -> Option<f64> {
    report.speed.as_ref().filter(|check| check.is_gate).map(|check| check.percent)
}

fn are_same_solutions(left: &[Solution], right: &[Solution]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_same_solution(left, right))
}

fn is_same_solution(left: &Solution, right: &Solution) -> bool {
    left.name == right.name && left.digest == right.digest && left.expect == right.expect
}

/// `shards` are sorted by index.
fn disagreements(shards: &[ShardReport]) -> Vec<String> {
    let Some(first) = shards.first() else { return Vec::new() };
    let mut faults = Vec::new();
    for shard in shards {
        if let Some(what) = shard.difference_from(first) {
            faults.push(format!("{shard} does not match {first}: it has a different {what}"));
        }
        let coverage = shard.report.coverage();
        let is_of_failures = coverage.selection == Some(Selection::OnlyFailed);
        let cause = coverage.why_unfinished().or_else(|| coverage.why_partial().filter(|_| is_of_failures));
        if let Some(cause) = cause {
            faults.push(format!("{shard} is incomplete: {cause}; run all of it again"));
        }
    }
    let mut timed = shards.iter().filter(|shard| shard.has_results());
    if let Some(first) = timed.next() {
        for shard in timed.filter(|shard| shard.report.time_limits_ms() != first.report.time_limits_ms()) {
            faults.push(format!(
                "{shard} derived another time limit than {first}; give every shard --time-limit"
            ));
        }
    }
    for [earlier, later] in shards.array_windows() {
        if earlier.shard == later.shard {
            faults.push(format!("{earlier} is repeated in {}", later.path.display()));
        }
    }
    let count = first.shard.count;
    let is_missing = |index: &u32| shards.binary_search_by_key(index, |each| each.shard.index).is_err();
    for index in (1..=count).filter(is_missing).take(MOST_MISSING_NAMED) {
        faults.push(format!("shard {index}/{count} is missing; run it with --shard {index}/{count}"));
    }
    faults
}

fn join(mut shards: Vec<ShardReport>) -> Merged {
    // The first shard gives the groups, with their time limits.
    shards.sort_by_key(|shard| !shard.has_results());
    let mut whole: Option<Report> = None;
    let mut results = Vec::new();
    let mut folders = Vec::new();
    for (origin, ShardReport { path, mut report, .. }) in shards.into_iter().enumerate() {
        folders.push(files::folder_of(&json::locate(path)).into());
        let own_results = std::mem::take(&mut report.results);
        results.extend(own_results.into_iter().map(|result| MergedResult { result, origin }));
        match &mut whole {
            Some(whole) => absorb(whole, report),
            None => whole = Some(report),
        }
    }
    results.sort_by_key(|merged| merged.result.position);
    for merged in &mut results {
        merged.result.position = None;
    }
    let mut report = whole.unwrap_or_default();
    if let Some(check) = &mut report.speed {
        check.require_a_timed_case();
    }
    Merged { report, results, folders }
}

/// Takes in what another shard says about the run as a whole.
fn absorb(whole: &mut Report, other: Report) {
    whole.add_helper_files(other.helper_files);
    add_new_lines(&mut whole.notes, other.notes);
    add_new_lines(&mut whole.errors, other.errors);
    if whole.machine != other.machine {
        whole.machine = None;
    }
    if let Some(more) = other.speed {
        let check =
            whole.speed.get_or_insert_with(|| SpeedCheck { percent: more.percent, ..SpeedCheck::default() });
        check.is_gate |= more.is_gate;
        check.cases.extend(more.cases);
        check.without_old_time += more.without_old_time;
        add_new_lines(&mut check.gaps, more.gaps);
    }
    whole.isolation = match (whole.isolation, other.isolation) {
        // The weakest isolation of any machine is the one that can be vouched for.
        (Some(own), Some(other)) => Some(own.weakest(other)),
        (own, other) => own.or(other),
    };
}

fn add_new_lines(lines: &mut Vec<String>, mut more: Vec<String>) {
    let known: HashSet<&String> = lines.iter().collect();
    more.retain(|line| !known.contains(line));
    lines.append(&mut more);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Build, Fingerprint, IsolationMode, Protections, Verdict};
    use crate::report::samples::{report, result};

    /// It holds every `count`th of four cases.
    fn shard(index: u32, count: u32) -> ShardReport<'static> {
        let case = |position: u32| result("a", &position.to_string(), Verdict::Accepted);
        let positions = (index - 1..4).step_by(count as usize);
        let results = positions.map(|position| CaseResult { position: Some(position), ..case(position) });
        ShardReport {
            path: Path::new("s/report.json"),
            shard: Shard {
                index,
                count,
                cases: Fingerprint::of(b"cases"),
                settings: Fingerprint::of(b"specs"),
            },
            report: report(results.collect()),
        }
    }

    #[test]
    fn results_return_to_the_order_of_the_whole_run() {
        let shards = vec![shard(1, 2), shard(2, 2)];
        assert!(disagreements(&shards).is_empty());
        let merged = join(shards);
        let order: Vec<_> = merged.results.iter().map(|each| (&*each.result.case, each.origin)).collect();
        assert_eq!(order, [("0", 0), ("1", 1), ("2", 0), ("3", 1)]);
        assert!(merged.results.iter().all(|each| each.result.position.is_none()));
        assert_eq!(merged.folders, [Path::new("s"), Path::new("s")]);
    }

    #[test]
    fn notes_are_said_once_and_the_weakest_isolation_holds() {
        let full = Protections {
            mode: IsolationMode::Auto,
            files: true,
            network: true,
            signals: true,
            environment: true,
        };
        let weak = Protections { network: false, ..full };
        let mut shards = vec![shard(1, 3), shard(2, 3), shard(3, 3)];
        shards[0].report.notes = vec!["both".into()];
        shards[1].report.notes = vec!["second".into(), "both".into()];
        shards[1].report.isolation = Some(full);
        shards[2].report.isolation = Some(weak);
        let report = join(shards).report;
        assert_eq!(report.notes, ["both", "second"]);
        assert_eq!(report.isolation, Some(weak));
    }

    #[test]
    fn each_difference_between_runs_is_named() {
        let difference = |change: fn(&mut ShardReport)| {
            let mut other = shard(2, 2);
            change(&mut other);
            other.difference_from(&shard(1, 2))
        };
        assert_eq!(difference(|other| other.shard.count = 3), Some("number of shards"));
        assert_eq!(
            difference(|other| other.shard.cases = Fingerprint::of(b"")),
            Some("set of cases, content of a case, or --balance-by")
        );
        assert_eq!(
            difference(|other| other.shard.settings = Fingerprint::of(b"")),
            Some("checker, limit or scoring, or is from another release")
        );
        assert_eq!(difference(|other| other.report.solutions[0].digest = Some("0".into())), Some("solution"));
        assert_eq!(difference(|other| other.report.solutions.clear()), Some("solution"));
        assert_eq!(
            difference(|other| other.report.builds.push(Build::default())),
            Some("way to build or start a solution")
        );
        assert_eq!(difference(|other| other.report.solutions[0].build_log = Some("log".into())), None);
    }

    #[test]
    fn incomplete_repeated_and_missing_shards_are_all_named() {
        let mut shards = [shard(1, 3), shard(1, 3), shard(3, 3)];
        shards[2].report.complete = false;
        assert_eq!(
            disagreements(&shards),
            [
                "shard 3/3 (s/report.json) is incomplete: the run was interrupted; run all of it again",
                "shard 1/3 (s/report.json) is repeated in s/report.json",
                "shard 2/3 is missing; run it with --shard 2/3",
            ]
        );
        assert_eq!(disagreements(&[shard(1, u32::MAX)]).len(), MOST_MISSING_NAMED);
    }
}
