//! The top level of `report.json`. A field may be added, but never renamed, removed or given a new meaning.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Adjustment, AdjustmentSheet, CaseResult, Expectation, Fingerprint, Grade, GraderResult, Group,
    PackageSummary, Protections, RunInfo, SpeedCheck, Student, TestList, Verdict, is_default, is_within,
};

/// The results of one run, as stored in `report.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of the report format.
    pub(crate) format: u32,
    /// Whether the run reached its end. It is false if the run was interrupted.
    pub complete: bool,
    /// Whether a filter excluded some cases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) filtered: bool,
    /// Whether that filter was `--only-failed`. If so, a solution has a score only if it ran on every case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) only_failed: bool,
    /// Whether some of the requested cases or problems could not be found or read. `errors` names them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) missing_cases: bool,
    /// The names of the solutions that `--only` or `--only-failed` excluded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) left_out: Vec<Arc<str>>,
    /// Which shard this is, for a run with `--shard`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// For a run with `--submissions`, a hash of the cases and of everything else that the grades depend on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) assignment: Option<Fingerprint>,
    /// For a run with `--submissions`, a hash of the paths that the cases were taken from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) case_paths: Option<Fingerprint>,
    /// For a run with `--submissions`, the other files that the grades depend on, such as a checker's data,
    /// each with a hash. It is absent if isolation was too weak to record which files were read.
    #[serde(rename = "helper_files", default, skip_serializing_if = "Option::is_none")]
    pub(crate) jury_files: Option<BTreeMap<String, String>>,
    /// For a class, the sheet of the teacher's adjustments. `export` reads it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) adjustment_sheet: Option<AdjustmentSheet>,
    /// Whether this is the teacher's view, which shows hidden cases in full.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) shows_hidden: bool,
    /// The isolation that was in force. It is absent if no external program was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) isolation: Option<Protections>,
    /// A hash that identifies the machine that timed the programs. It is absent if nothing was timed, or if
    /// the times come from several machines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) machine: Option<Fingerprint>,
    /// How many times each case was run, if more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) repeat: Option<u32>,
    /// The result of comparing speeds, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) speed: Option<SpeedCheck>,
    /// Since when each failure has been failing, according to the report folder's history. It is not
    /// serialised, so that equal runs give equal files.
    #[serde(skip)]
    pub(crate) failing_since: Vec<FailingSince>,
    /// When, where and how the run was started. Only the HTML page shows this.
    #[serde(skip)]
    pub(crate) run_info: RunInfo,
    /// Errors in the set-up that do not belong to any one case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) errors: Vec<String>,
    /// Other information for the reader, such as how a time limit was derived.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// The tree of groups. Each group comes after its parent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) groups: Vec<Group>,
    /// The problems of an assignment, if its folders of cases name more than one entry point.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) problems: Vec<AssignedProblem>,
    /// The problem packages whose own submissions were judged, and those beside them that could not be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) packages: Vec<PackageSummary>,
    /// The tests of each `[[tests]]` suite. A regrade uses these lists again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) test_lists: Vec<TestList>,
    /// The solutions that were judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) solutions: Vec<Solution>,
    /// A hash of each solution's path, by the solution's name. It distinguishes solutions that have the same
    /// name in different runs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) origins: BTreeMap<Arc<str>, Fingerprint>,
    /// How each solution was built and started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) builds: Vec<Build>,
    /// The grade of each solution, computed from the other fields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) grades: Vec<Grade>,
    /// The results, grouped by solution and in case order within each solution.
    pub results: Vec<CaseResult>,
}

/// A set of current failures that all began in the same earlier run.
#[derive(Clone, Debug)]
pub(crate) struct FailingSince {
    /// The time and commit of that run, formatted for display.
    pub(crate) when: String,
    /// The indices of the failures in [`Report::results`], in ascending order.
    pub(crate) results: Vec<usize>,
}

/// Which part of a sharded run a report covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Shard {
    /// The number of this shard, counted from 1.
    pub(crate) index: u32,
    /// The number of shards in the run.
    pub(crate) count: u32,
    /// A hash of all the case ids. It is the same in every shard of a run.
    pub(crate) cases: Fingerprint,
    /// A hash of the checkers and limits. It is the same in every shard of a run.
    pub(crate) settings: Fingerprint,
}

/// One problem of an assignment that has several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct AssignedProblem {
    /// The folder that holds the problem's cases.
    pub(crate) name: Arc<str>,
    /// The entry point, such as a file name, that a student must submit for it.
    pub(crate) entry: String,
}

/// A solution that was judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Solution {
    /// The name by which the rest of the report refers to the solution.
    pub(crate) name: Arc<str>,
    /// The author, if the solution came from a course system's download.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) student: Option<Student>,
    /// A hash of a submission's name and source files. Unlike `digest`, it does not depend on the build or the teacher's files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) work: Option<Fingerprint>,
    /// Whether this is a student who handed nothing in, and whom the adjustments give a score. It has no results.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) absent: bool,
    /// Whether a regrade has judged the student again since the whole class was judged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) regraded: bool,
    /// The teacher's decisions about the student.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) adjustments: Vec<Adjustment>,
    /// The entry points of the problems for which nothing was submitted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing: Vec<String>,
    /// Defects of the submission itself that prevent it from being judged.
    #[serde(rename = "faults", default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) errors: Vec<String>,
    /// Notes on which of the submitted files or attempts were not used.
    #[serde(rename = "remarks", default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// The group that the solution is judged on. If it is absent, the solution is judged on all cases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) scope: Arc<str>,
    /// A hash of the solution's source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) digest: Option<String>,
    /// What the solution is expected to do. With no expectations, it must pass every case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) expect: Vec<Expectation>,
    /// The compiler's output, if the solution did not build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) build_log: Option<String>,
    /// The results from the package's grader programs, for each group that has one.
    #[serde(rename = "rulings", default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) grader_results: Vec<GraderResult>,
}

/// How a solution was built and started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Build {
    /// The solution's name.
    pub(crate) solution: Arc<str>,
    /// The first case that uses this build. It is present if folders of cases have the solution built in
    /// different ways.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) first_case: Option<Arc<str>>,
    /// The name of the language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) language: Option<String>,
    /// The commands that built the program, formatted for display.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) build: Vec<String>,
    /// The command that starts the program, formatted for display. It is empty if the build failed.
    pub(crate) run: String,
    /// The sources that the compiler was given, as far as that is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) compiled: Vec<String>,
    /// The sources in the same language that are no part of the program, and the folders that tools have made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) left_out: Vec<String>,
    /// Why this program was judged, of those that the solution holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    /// Why a project was not built with its usual build tool, or what was passed over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) note: Option<String>,
}

impl Solution {
    /// Lists the solution's name, and each name, id and address that the download gives for its authors.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let members = self.student.iter().flat_map(|student| &student.members);
        let of_members = members.flat_map(|member| [&member.name, &member.id, &member.email]);
        let of_student = self.student.iter().flat_map(|student| [&student.id, &student.name]);
        [&*self.name].into_iter().chain(of_student.chain(of_members).map(String::as_str))
    }

    /// Returns whether `text` is the solution's name, or in any letter case one of its authors' names or ids.
    pub(crate) fn is_called(&self, text: &str) -> bool {
        *self.name == *text || self.names().skip(1).any(|name| name.eq_ignore_ascii_case(text))
    }

    /// Returns whether the solution has an expectation that some run could fail to meet.
    pub(crate) fn has_expectation(&self) -> bool {
        self.expect.iter().any(Expectation::can_fail)
    }

    /// Returns whether some expectation permits the solution to time out.
    pub(crate) fn may_time_out(&self) -> bool {
        self.expect.iter().any(|expectation| expectation.permitted.contains(&Verdict::TimeLimit))
    }
}

impl AssignedProblem {
    /// Returns the index of the innermost of `problems` that contains the case or group `name`.
    pub(crate) fn containing(problems: &[Self], name: &str) -> Option<usize> {
        let enclosing = problems.iter().enumerate().filter(|(_, problem)| is_within(&problem.name, name));
        enclosing.max_by_key(|(_, problem)| problem.name.len()).map(|(index, _)| index)
    }
}

impl Build {
    /// Describes the build in one line, without the solution's name.
    pub(crate) fn describe(&self) -> String {
        let prefix =
            self.first_case.as_ref().map(|case| format!("for {case} and the like, ")).unwrap_or_default();
        let mut clauses = Vec::new();
        clauses.extend((!self.build.is_empty()).then(|| format!("built with `{}`", self.build.join(" && "))));
        clauses.push(if self.run.is_empty() {
            "not started".into()
        } else {
            format!("started as `{}`", self.run)
        });
        let mut text = prefix + &clauses.join(", ");
        for (label, paths) in [("compiled", &self.compiled), ("left out", &self.left_out)] {
            if !paths.is_empty() {
                text += &format!("; {label}: {}", crate::units::list_first_few(paths.iter(), 20));
            }
        }
        text + &self.reason.as_ref().map(|reason| format!("; judged because {reason}")).unwrap_or_default()
    }

    /// Returns whether two shards have built the same program. Their checkouts may differ in what tools have left there.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        *self == Self { left_out: self.left_out.clone(), ..other.clone() }
    }
}

impl Report {
    /// Lists the students who handed something in, apart from those with one of these `names` or `origins`. A student
    /// whose solution has a new name in a later run still has the same origin.
    pub(crate) fn students_other_than(
        &self,
        names: HashSet<Arc<str>>,
        origins: HashSet<Fingerprint>,
    ) -> impl Iterator<Item = &Solution> {
        self.solutions.iter().filter(move |solution| {
            let is_renamed = self.origins.get(&solution.name).is_some_and(|origin| origins.contains(origin));
            !solution.absent && !names.contains(&solution.name) && !is_renamed
        })
    }

    /// Returns whether `result` is that of a test in a `[[tests]]` suite.
    pub(crate) fn is_unit_test(&self, result: &CaseResult) -> bool {
        self.test_lists.iter().any(|list| list.suite == result.group)
    }

    /// Adds the files that another part of the same class's grades depend on. If either list is unknown, so
    /// is the result.
    pub(crate) fn add_jury_files(&mut self, more: Option<BTreeMap<String, String>>) {
        self.jury_files = self.jury_files.take().zip(more).map(|(known, mut more)| {
            more.extend(known);
            more
        });
    }

    /// The version of the format that this release writes.
    pub(crate) const FORMAT: u32 = 1;
    /// The number of runs with the same result after which a case no longer counts as flaky.
    pub(crate) const STABLE_RUNS: u32 = 20;

    /// Splits one of [`Report::errors`] into its own text and any lines that it quotes, which follow a colon.
    pub(crate) fn split_error(error: &str) -> (&str, &str) {
        error.split_once(":\n").unwrap_or((error, ""))
    }

    /// Returns whether the cases were repeated often enough to show that a flaky one has become stable.
    pub(crate) fn rules_out_flakiness(&self) -> bool {
        self.repeat.is_some_and(|runs| runs >= Self::STABLE_RUNS)
    }

    /// Returns the results of each solution in turn.
    pub(crate) fn by_solution(&self) -> impl Iterator<Item = &[CaseResult]> {
        self.results.chunk_by(|left, right| left.solution == right.solution)
    }

    /// Returns whether the run has more than one solution. Excluded solutions count too, so that a partial
    /// run is displayed like the whole.
    pub(crate) fn has_several_solutions(&self) -> bool {
        // Every solution is listed, unless the report is from another tool.
        match self.solutions.len() + self.left_out.len() {
            0 => self.by_solution().nth(1).is_some(),
            count => count > 1,
        }
    }

    /// Returns each group's time limit, by group name.
    pub(crate) fn time_limits_ms(&self) -> HashMap<&str, f64> {
        self.groups.iter().filter_map(|group| Some((&*group.name, group.time_limit_ms?))).collect()
    }

    /// Returns whether the run graded a class, with `--submissions`.
    pub(crate) fn is_class_report(&self) -> bool {
        self.assignment.is_some()
    }

    /// Returns whether only the first result of a failed build holds the compiler's output, and the others
    /// refer to it.
    pub(crate) fn stores_build_logs_once(&self) -> bool {
        self.is_class_report() || !self.problems.is_empty()
    }

    /// Returns the index in `problems` of the innermost problem that contains the case or group `name`.
    pub(crate) fn problem_of(&self, name: &str) -> Option<usize> {
        AssignedProblem::containing(&self.problems, name)
    }

    /// Returns the name of the problem that [`Self::problem_of`] finds.
    pub(crate) fn problem_name_of(&self, name: &str) -> Option<&str> {
        self.problem_of(name).map(|index| &*self.problems[index].name)
    }

    /// Returns whether any solution failed a case unexpectedly or did not meet an expectation.
    pub(crate) fn has_failure(&self) -> bool {
        self.results.iter().any(CaseResult::is_unexpected_failure)
            || self.grades.iter().any(|grade| !grade.unmet.is_empty())
    }
}
