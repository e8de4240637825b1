//! What `report.json` holds. A field may be added here, but never renamed, removed or given a new meaning.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CaseResult, Expectation, Fingerprint, Grade, GraderResult, Group, Protections, RunInfo, SpeedCheck,
    Student, is_default, lies_within,
};

/// The results of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub(crate) format: u32,
    /// False if the run was interrupted.
    pub complete: bool,
    /// Whether a filter left cases out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) filtered: bool,
    /// Whether that filter was `--only-failed`. A solution then has a score only if it ran on every case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) only_failed: bool,
    /// Whether some cases or problems that were asked for could not be found or read. `errors` names them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) missing_cases: bool,
    /// The names of the solutions that `--only` or `--only-failed` left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) left_out: Vec<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// Set for a run with `--submissions`: a hash of the cases and of all else that its grades rest on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) assignment: Option<Fingerprint>,
    /// Set for a run with `--submissions`: a hash of the paths that the cases were taken from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) case_paths: Option<Fingerprint>,
    /// Set for a run with `--submissions`: the other files that its grades rest on, such as a checker's data, each
    /// with a hash. It is absent if isolation was too weak to show which those are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) helper_files: Option<BTreeMap<String, String>>,
    /// Whether it is the teacher's view, with hidden cases in full.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) shows_hidden: bool,
    /// Absent if no outside program was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) isolation: Option<Protections>,
    /// A hash that names the machine that timed the programs. Absent if none did, or several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) machine: Option<Fingerprint>,
    /// How often each case was run, if more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) repeat: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) speed: Option<SpeedCheck>,
    /// What the report folder's history says of the failures. It is left out so that equal runs give equal files.
    #[serde(skip)]
    pub(crate) failing_since: Vec<FailingSince>,
    #[serde(skip)]
    pub(crate) run_info: RunInfo,
    /// Faults in the set-up that belong to no one case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) errors: Vec<String>,
    /// What else the reader should know, such as how a time limit was derived.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// The tree of groups, each after its parent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) groups: Vec<Group>,
    /// Set if the folders of cases name several entries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) problems: Vec<AssignedProblem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) solutions: Vec<Solution>,
    /// By a solution's name, a hash of its path, which tells it from a namesake in another run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) origins: BTreeMap<Arc<str>, Fingerprint>,
    /// How each program was built and started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) builds: Vec<Build>,
    /// One for each solution, worked out from the other fields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) grades: Vec<Grade>,
    /// Solution by solution, in case order.
    pub results: Vec<CaseResult>,
}

/// The earlier run since which some cases have failed.
#[derive(Clone, Debug)]
pub(crate) struct FailingSince {
    /// Its time and commit, for people to read.
    pub(crate) when: String,
    /// Positions among the results, in order.
    pub(crate) results: Vec<usize>,
}

/// Which part of a run a report is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Shard {
    /// Counted from 1.
    pub(crate) index: u32,
    pub(crate) count: u32,
    /// A hash of all the case ids. Equal in all shards of a run.
    pub(crate) cases: Fingerprint,
    /// A hash of the checkers and limits. Equal in all shards of a run.
    pub(crate) settings: Fingerprint,
}

/// One of an assignment's problems.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct AssignedProblem {
    /// The folder of its cases.
    pub(crate) name: Arc<str>,
    /// What a student has to hand in for it.
    pub(crate) entry: String,
}

/// A program that was judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Solution {
    pub(crate) name: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) student: Option<Student>,
    /// The entries of the problems for which nothing was handed in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing: Vec<String>,
    /// What keeps it from being judged, as far as that lies in what was handed in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) faults: Vec<String>,
    /// Which of the files or attempts that were handed in were not used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) remarks: Vec<String>,
    /// The group that it is judged on, if not all cases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) scope: Arc<str>,
    /// A hash of its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) digest: Option<String>,
    /// What it must do. With none, it must pass every case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) expect: Vec<Expectation>,
    /// The compiler's message, if it did not build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) build_log: Option<String>,
    /// What a package's own grader made of its results, for each group that has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rulings: Vec<GraderResult>,
}

/// How a solution was built and started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Build {
    pub(crate) solution: Arc<str>,
    /// The first case that it is for, where folders of cases have the solution built in different ways.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) first_case: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) language: Option<String>,
    /// The commands that made it, for people to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) build: Vec<String>,
    /// The command that starts it, likewise.
    pub(crate) run: String,
    /// Why it was not built with its own tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) note: Option<String>,
}

impl Solution {
    /// Whether it has an expectation that some run could fail to meet.
    pub(crate) fn has_expectation(&self) -> bool {
        self.expect.iter().any(Expectation::can_be_unmet)
    }
}

impl Build {
    /// In one line, without the solution's name.
    pub(crate) fn describe(&self) -> String {
        let place =
            self.first_case.as_ref().map(|case| format!("for {case} and the like, ")).unwrap_or_default();
        match &self.build[..] {
            [] => format!("{place}started as `{}`", self.run),
            steps => format!("{place}built with `{}`, started as `{}`", steps.join(" && "), self.run),
        }
    }
}

impl Report {
    /// Adds the files that the grades of another part of the same class rest on.
    pub(crate) fn add_helper_files(&mut self, more: Option<BTreeMap<String, String>>) {
        self.helper_files = self.helper_files.take().zip(more).map(|(own, mut more)| {
            more.extend(own);
            more
        });
    }

    /// The only format so far.
    pub(crate) const FORMAT: u32 = 1;
    /// A case that ends the same way in this many runs is not flaky.
    pub(crate) const STEADY_RUNS: u32 = 20;

    /// Whether its cases were run often enough to show that a flaky one is so no more.
    pub(crate) fn rules_out_flakiness(&self) -> bool {
        self.repeat.is_some_and(|runs| runs >= Self::STEADY_RUNS)
    }

    /// The results of each solution.
    pub(crate) fn by_solution(&self) -> impl Iterator<Item = &[CaseResult]> {
        self.results.chunk_by(|left, right| left.solution == right.solution)
    }

    /// Those that were left out count too, so that a part of a run reads like the whole.
    pub(crate) fn has_several_solutions(&self) -> bool {
        // Every solution is listed, unless the report is from another tool.
        match self.solutions.len() + self.left_out.len() {
            0 => self.by_solution().nth(1).is_some(),
            count => count > 1,
        }
    }

    /// By group.
    pub(crate) fn time_limits_ms(&self) -> HashMap<&str, f64> {
        self.groups.iter().filter_map(|group| Some((&*group.name, group.time_limit_ms?))).collect()
    }

    pub(crate) fn is_class_report(&self) -> bool {
        self.assignment.is_some()
    }

    /// Whether a build's first result has the compiler's whole message, and the others only point there.
    pub(crate) fn has_each_log_once(&self) -> bool {
        self.is_class_report() || !self.problems.is_empty()
    }

    /// The index of the problem that a case or group lies in.
    pub(crate) fn problem_of(&self, name: &str) -> Option<usize> {
        let around = self.problems.iter().enumerate().filter(|(_, own)| lies_within(&own.name, name));
        around.max_by_key(|(_, own)| own.name.len()).map(|(index, _)| index)
    }

    /// Whether a solution failed a case or did not do what was expected of it.
    pub(crate) fn has_failure(&self) -> bool {
        self.results.iter().any(CaseResult::is_unexpected_failure)
            || self.grades.iter().any(|grade| !grade.unmet.is_empty())
    }
}
