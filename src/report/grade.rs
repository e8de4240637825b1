//! Groups of cases, and the grades that follow from results.

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expectation::Expectations;
use super::{CaseResult, Report, Solution, Verdict, is_default};

/// How a group's score follows from those of its cases and subgroups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scoring {
    #[default]
    Sum,
    #[serde(alias = "all_or_nothing")]
    AllOrNothing,
    Min,
    Max,
    Average,
}

/// When a group counts as accepted by its parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Acceptance {
    #[default]
    All,
    Any,
    Always,
}

/// Cases that are scored together. The root is called "".
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Group {
    pub(crate) name: Arc<str>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) parent: Arc<str>,
    /// How many cases it holds, not counting its subgroups'.
    pub(crate) cases: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scoring: Scoring,
    /// The best score, where it is stated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) points: Option<f64>,
    /// What a passed case earns.
    pub(crate) case_points: f64,
    /// What a failed case earns.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) failed_points: f64,
    /// Whether the checker decides scores, with no best one known.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unbounded: bool,
    /// Whether a lower score is the better one.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) minimise: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) acceptance: Acceptance,
    /// Whether what follows the first failure is left out of the score.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stop_at_failure: bool,
    /// Whether its parent's score leaves it out.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unscored: bool,
    /// Groups that must pass whole, or this one scores 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) requires: Vec<Arc<str>>,
    /// The CPU time limit of its first case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) time_limit_ms: Option<f64>,
}

/// How one solution did.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Grade {
    pub(crate) solution: Arc<str>,
    /// JE if any case has it, or else that of the first case that did not pass.
    pub(crate) verdict: Verdict,
    pub(crate) passed: usize,
    pub(crate) cases: usize,
    /// Absent if the solution could not be judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_score: Option<f64>,
    /// The expectations that it did not meet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unmet: Vec<String>,
    /// The groups that hold cases of their own and have results.
    #[serde(default)]
    pub(crate) groups: Vec<GroupGrade>,
}

/// How one solution did on one group.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GroupGrade {
    pub(crate) name: Arc<str>,
    pub(crate) verdict: Verdict,
    pub(crate) passed: usize,
    /// The cases that have a result, subgroups included.
    pub(crate) cases: usize,
    pub(crate) score: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_score: Option<f64>,
    #[serde(skip)]
    pub(super) accepted: bool,
    #[serde(skip)]
    pub(super) is_best: bool,
}

/// A case or subgroup, as its parent sees it.
#[derive(Clone, Copy)]
struct Part {
    position: usize,
    score: f64,
    accepted: bool,
}

#[derive(Clone, Default)]
struct Sheet {
    grade: GroupGrade,
    parts: Vec<Part>,
    /// The best score of each subgroup.
    bests: Vec<Option<f64>>,
    /// All cases below, with a result or not.
    size: usize,
    first_position: Option<usize>,
}

impl Scoring {
    fn combine(self, scores: impl Iterator<Item = f64> + Clone) -> f64 {
        match self {
            Self::Sum | Self::AllOrNothing => scores.sum(),
            Self::Min => scores.reduce(f64::min).unwrap_or(0.0),
            Self::Max => scores.reduce(f64::max).unwrap_or(0.0),
            Self::Average => scores.clone().sum::<f64>() / scores.count().max(1) as f64,
        }
    }
}

/// Hides the error of binary fractions, so that three thirds of 10 points are 10.
fn rounded(score: f64) -> f64 {
    if score.abs() < 1e9 { (score * 1e6).round() / 1e6 + 0.0 } else { score }
}

impl Report {
    pub(crate) fn regrade(&mut self) {
        let results: HashMap<&str, &[CaseResult]> =
            self.by_solution().map(|results| (&*results[0].solution, results)).collect();
        let tree = Tree::new(&self.groups);
        let grade = |solution: &Solution| {
            tree.grade(solution, results.get(&*solution.name).unwrap_or(&&[][..]), self.is_whole())
        };
        self.grades = self.solutions.iter().map(grade).collect();
    }

    /// Whether anyone gave points within the group `scope`, as opposed to each case counting for one.
    pub(crate) fn has_points(&self, scope: &str) -> bool {
        let is_within = |name: &str| {
            scope.is_empty()
                || name.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let has_own = |group: &Group| {
            group.points.is_some() || group.unbounded || (group.cases > 0 && group.case_points != 1.0)
        };
        self.groups.iter().any(|group| has_own(group) && is_within(&group.name))
            || self.results.iter().any(|result| result.score.is_some() && is_within(&result.group))
    }
}

struct Tree<'a> {
    groups: &'a [Group],
    index: HashMap<&'a str, usize>,
}

impl<'a> Tree<'a> {
    fn new(groups: &'a [Group]) -> Self {
        Self {
            groups,
            index: groups.iter().enumerate().map(|(index, group)| (&*group.name, index)).collect(),
        }
    }

    /// A parent comes first, so no report can make this loop.
    fn lineage(&self, group: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(group), |child| {
            self.index.get(&*self.groups[*child].parent).copied().filter(|parent| parent < child)
        })
    }

    fn grade(&self, solution: &Solution, results: &[CaseResult], is_whole: bool) -> Grade {
        let mut sheets = self.tally(results);
        (0..sheets.len()).rev().for_each(|index| self.score(index, &mut sheets));
        let scope = self.index.get(&*solution.scope).copied().unwrap_or(0);
        let in_scope =
            || (scope..sheets.len()).filter(|index| self.lineage(*index).any(|above| above == scope));
        let mut groups: Vec<GroupGrade> = in_scope().map(|index| sheets[index].grade.clone()).collect();
        let whole = groups.first().cloned().unwrap_or_default();
        let all_judged = results.iter().all(|result| result.verdict.is_judged());
        let unmet = Expectations::of(solution).unmet(results, (is_whole && all_judged).then_some(&groups));
        groups.retain(|grade| grade.cases > 0 && self.groups[self.index[&*grade.name]].cases > 0);
        Grade {
            solution: solution.name.clone(),
            verdict: whole.verdict,
            passed: whole.passed,
            cases: whole.cases,
            score: Some(whole.score).filter(|_| whole.verdict.is_judged()),
            max_score: whole.max_score,
            unmet,
            groups,
        }
    }

    fn tally(&self, results: &[CaseResult]) -> Vec<Sheet> {
        let mut sheets = vec![Sheet::default(); self.groups.len()];
        for (index, group) in self.groups.iter().enumerate() {
            self.lineage(index)
                .for_each(|above| sheets[above].size = sheets[above].size.saturating_add(group.cases));
        }
        let mut position = 0;
        for run in results.chunk_by(|left, right| left.group == right.group) {
            let Some(own) = self.index.get(&*run[0].group).copied() else { continue };
            let (group, lineage) = (&self.groups[own], self.lineage(own).collect::<Vec<_>>());
            for result in run {
                let accepted = result.verdict == Verdict::Accepted;
                let score =
                    result.score.unwrap_or(if accepted { group.case_points } else { group.failed_points });
                sheets[own].parts.push(Part { position, score, accepted });
                for above in &lineage {
                    let Sheet { grade, first_position, .. } = &mut sheets[*above];
                    first_position.get_or_insert(position);
                    if grade.passed == grade.cases || result.verdict == Verdict::JudgeError {
                        grade.verdict = result.verdict;
                    }
                    (grade.cases, grade.passed) = (grade.cases + 1, grade.passed + usize::from(accepted));
                }
                position += 1;
            }
        }
        sheets
    }

    /// Scores a group whose subgroups are scored, and hands the score to its parent.
    fn score(&self, index: usize, sheets: &mut [Sheet]) {
        let group = &self.groups[index];
        let passed_whole = |sheet: &Sheet| sheet.grade.passed == sheet.size;
        let is_unlocked = group
            .requires
            .iter()
            .filter_map(|name| self.index.get(&**name))
            .all(|required| passed_whole(&sheets[*required]));
        let sheet = &mut sheets[index];
        let mut parts = std::mem::take(&mut sheet.parts);
        parts.sort_by_key(|part| part.position);
        let is_complete = parts.len() >= group.cases.saturating_add(sheet.bests.len());
        if !is_complete {
            parts.push(Part { position: usize::MAX, score: 0.0, accepted: false });
        }
        if let Some(failure) = parts.iter().position(|part| !part.accepted).filter(|_| group.stop_at_failure)
        {
            parts.truncate(failure + 1);
        }
        let own_best = if group.scoring == Scoring::Sum || group.scoring == Scoring::AllOrNothing {
            group.cases as f64
        } else {
            1.0
        };
        let own_best = (group.cases > 0).then_some(Some(own_best * group.case_points));
        let bests: Option<Vec<f64>> = sheet.bests.iter().copied().chain(own_best).collect();
        let best = group
            .points
            .or(bests.filter(|_| !group.unbounded).map(|bests| group.scoring.combine(bests.into_iter())));
        let accepted = is_unlocked
            && match group.acceptance {
                Acceptance::All => parts.iter().all(|part| part.accepted),
                Acceptance::Any => parts.iter().any(|part| part.accepted),
                Acceptance::Always => true,
            };
        let score = match group.scoring {
            _ if !is_unlocked => 0.0,
            Scoring::AllOrNothing => best.filter(|_| accepted).unwrap_or(0.0),
            scoring => scoring.combine(parts.iter().map(|part| part.score)),
        };
        let grade = &mut sheet.grade;
        (grade.name, grade.score, grade.max_score) = (group.name.clone(), rounded(score), best.map(rounded));
        grade.accepted = accepted;
        grade.is_best = grade
            .max_score
            .is_some_and(|best| if group.minimise { grade.score <= best } else { grade.score >= best });
        let part = Part { position: sheet.first_position.unwrap_or(usize::MAX), score, accepted };
        if let Some(parent) = self.lineage(index).nth(1).filter(|_| !group.unscored) {
            sheets[parent].parts.push(part);
            sheets[parent].bests.push(best);
        }
    }
}
