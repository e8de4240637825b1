//! Checks that some reports are all the shards of one run, and joins them into the report that one machine
//! would have written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, mem};

use super::join::join;
use super::json;
use super::publisher::Publisher;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Adjustment, Report, Shard, Solution};
use crate::scoring::CaseSelection;

const MAX_MISSING_LISTED: usize = 20;

/// One shard's report, with the path that the user gave for it.
struct ShardReport<'a> {
    path: &'a Path,
    /// The shard's identity. It is taken out of `report`, which then counts as covering every case that was
    /// asked for.
    shard: Shard,
    report: Report,
}

/// Joins the shards at `paths`, and stages the diffs of their failures for publishing in `report_dir`.
pub(crate) fn merge(paths: &[PathBuf], report_dir: &Path) -> Result<(Publisher, Report)> {
    let mut shards = load_shards(paths)?;
    let mut publisher = Publisher::open(report_dir)?;

    // The first shard supplies the groups and their time limits, so it must be one that derived those.
    shards.sort_by_key(|shard| !shard.has_results());
    let folders: Vec<PathBuf> =
        shards.iter().map(|shard| files::folder_of(&json::locate(shard.path)).into()).collect();
    let mut folder_by_case: HashMap<Arc<str>, &Path> = HashMap::new();
    for (shard, folder) in shards.iter().zip(&folders) {
        let failures = shard.report.results.iter().filter(|result| result.verdict.is_failure());
        folder_by_case.extend(failures.map(|result| (result.case.clone(), folder.as_path())));
    }

    let mut reports = shards.into_iter().map(|shard| shard.report);
    let mut report = join(reports.next().unwrap_or_default(), reports);
    for result in mem::take(&mut report.results) {
        let old_folder = folder_by_case.get(&result.case).copied();
        publisher.record(&mut report, result, old_folder);
    }
    Ok((publisher, report))
}

/// Loads the shards, and fails unless they are all the shards of one run, each once and each complete.
///
/// The error lists every problem, so that the user can rerun all the bad shards at once.
fn load_shards(paths: &[PathBuf]) -> Result<Vec<ShardReport<'_>>> {
    let mut shards = Vec::new();
    let mut errors = Vec::new();
    for path in paths {
        match ShardReport::load(path) {
            Ok(shard) => shards.push(shard),
            Err(error) => errors.push(error.to_string()),
        }
    }
    shards.sort_by_key(|each| each.shard.index);
    errors.extend(disagreements(&shards));
    if !errors.is_empty() {
        return Err(Error::setup(format!("cannot merge:\n- {}", errors.join("\n- "))));
    }
    Ok(shards)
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

    /// Whether the shard was assigned any case. One without cases has derived no time limit.
    fn has_results(&self) -> bool {
        !self.report.results.is_empty()
    }

    /// Names the first difference that shows the two shards to be from different runs.
    fn difference_from(&self, other: &Self) -> Option<&'static str> {
        if self.shard.count != other.shard.count {
            Some("number of shards")
        } else if self.shard.cases != other.shard.cases {
            Some("set of cases, content of a case, or --balance-by")
        } else if self.shard.settings != other.shard.settings {
            Some("checker, limit or scoring, or is from another release")
        } else if jury_files_differ(&self.report, &other.report) {
            Some("version of a file that the checker reads")
        } else if self.report.shows_hidden != other.report.shows_hidden {
            Some("--show-hidden")
        } else if self.report.repeat != other.report.repeat {
            Some("--repeat")
        } else if speed_gate(&self.report) != speed_gate(&other.report) {
            Some("--fail-slower")
        } else if !adjustments(&self.report).eq(adjustments(&other.report)) {
            Some("adjustment")
        } else if !are_same_solutions(&self.report.solutions, &other.report.solutions) {
            Some("solution")
        } else if self.report.builds.len() != other.report.builds.len()
            || !self
                .report
                .builds
                .iter()
                .zip(&other.report.builds)
                .all(|(left, right)| left.is_same_as(right))
        {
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

/// Whether a file that jury programs read in both runs had different contents in each.
fn jury_files_differ(left: &Report, right: &Report) -> bool {
    let (Some(left), Some(right)) = (&left.jury_files, &right.jury_files) else { return false };
    left.iter().any(|(path, hash)| right.get(path).is_some_and(|other| other != hash))
}

/// Returns the value of `--fail-slower`, in percent.
fn speed_gate(report: &Report) -> Option<f64> {
    report.speed.as_ref().filter(|check| check.is_gate).map(|check| check.percent)
}

fn adjustments(report: &Report) -> impl Iterator<Item = (&str, &[Adjustment])> {
    let adjusted = report.solutions.iter().filter(|solution| !solution.adjustments.is_empty());
    adjusted.map(|solution| (&*solution.name, &solution.adjustments[..]))
}

fn are_same_solutions(left: &[Solution], right: &[Solution]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_same_solution(left, right))
}

fn is_same_solution(left: &Solution, right: &Solution) -> bool {
    left.name == right.name && left.digest == right.digest && left.expect == right.expect
}

/// Lists every reason why `shards`, which must be sorted by index, do not make up one whole run.
fn disagreements(shards: &[ShardReport]) -> Vec<String> {
    let Some(first) = shards.first() else { return Vec::new() };
    let mut errors = Vec::new();
    for shard in shards {
        if let Some(what) = shard.difference_from(first) {
            errors.push(format!("{shard} does not match {first}: it has a different {what}"));
        }
        let coverage = shard.report.coverage();
        let is_only_failed = coverage.selection == Some(CaseSelection::OnlyFailed);
        let cause = coverage.why_unfinished().or_else(|| coverage.why_partial().filter(|_| is_only_failed));
        if let Some(cause) = cause {
            errors.push(format!("{shard} is incomplete: {cause}; run all of it again"));
        }
    }
    let mut timed = shards.iter().filter(|shard| shard.has_results());
    if let Some(first) = timed.next() {
        for shard in timed.filter(|shard| shard.report.time_limits_ms() != first.report.time_limits_ms()) {
            errors.push(format!(
                "{shard} derived another time limit than {first}; give every shard --time-limit"
            ));
        }
    }
    for [earlier, later] in shards.array_windows() {
        if earlier.shard == later.shard {
            errors.push(format!("{earlier} is repeated in {}", later.path.display()));
        }
    }
    let count = first.shard.count;
    let is_missing = |index: &u32| shards.binary_search_by_key(index, |each| each.shard.index).is_err();
    for index in (1..=count).filter(is_missing).take(MAX_MISSING_LISTED) {
        errors.push(format!("shard {index}/{count} is missing; run it with --shard {index}/{count}"));
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Build, CaseResult, Fingerprint, Verdict};
    use crate::report::samples::{report, result};

    /// Returns a shard that holds every `count`th of four cases.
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
    fn the_shards_of_one_run_agree() {
        assert!(disagreements(&[shard(1, 2), shard(2, 2)]).is_empty());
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
        assert_eq!(disagreements(&[shard(1, u32::MAX)]).len(), MAX_MISSING_LISTED);
    }
}
