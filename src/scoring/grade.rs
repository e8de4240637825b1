//! The grades that follow from results.
//!
//! A solution costs only its own results and the groups in its scope, however many others the report holds.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Expectations;
use super::points::rounded;
use super::settlement::has_exact_score;
use super::tree::{Node, Tree};
use crate::model::{
    Acceptance, CaseResult, Grade, GraderResult, Group, GroupGrade, Report, Scoring, Solution, Verdict,
};

impl Report {
    pub(crate) fn regrade(&mut self) {
        let tree = Tree::new(&self.groups);
        let by_solution: HashMap<&str, &[CaseResult]> =
            self.by_solution().map(|results| (&*results[0].solution, results)).collect();
        let mut grades = Vec::with_capacity(self.solutions.len());
        for solution in &self.solutions {
            let results = by_solution.get(&*solution.name).copied().unwrap_or_default();
            grades.push(self.grade(&tree, solution, results));
        }
        self.grades = grades;
    }

    fn grade(&self, tree: &Tree, solution: &Solution, results: &[CaseResult]) -> Grade {
        let scope = tree.subtree(&solution.scope);
        let mut lacks_ruling = false;
        let mut groups = Scorecard::new(tree, results).grade_groups(&scope, &mut |group, _| {
            let ruling = solution.rulings.iter().find(|ruling| ruling.group == group.name).cloned();
            lacks_ruling |= ruling.is_none();
            ruling
        });
        let whole = groups.first().cloned().unwrap_or_default();

        let has_every_case = scope.first().is_some_and(|top| tree.node(*top).size == results.len());
        let is_decided = |result: &CaseResult| result.verdict.is_judged() || result.spared;
        let has_every_result = self.is_whole() || has_every_case;
        let ran_every_case = has_every_result && results.iter().all(is_decided) && !lacks_ruling;
        let unmet = Expectations::of(solution).unmet(results, ran_every_case.then_some(&groups));

        // A package's own solution has the package as its scope, and no missing case is among those.
        let may_lack_cases = self.missing_cases && solution.scope.is_empty();
        let is_uncertain = may_lack_cases || lacks_ruling || !has_exact_score(tree, results);
        for group in &mut groups {
            group.incomplete |= is_uncertain;
        }
        let mut problems = self.grade_problems(tree, results, &groups);
        for problem in &mut problems {
            problem.incomplete |= is_uncertain || !has_every_result;
        }
        let mut listed = Vec::new();
        for (index, grade) in scope.into_iter().zip(groups) {
            if grade.cases > 0 && tree.node(index).group.cases > 0 {
                listed.push(grade);
            }
        }
        let has_score = whole.verdict.is_judged() && ran_every_case && !is_uncertain;
        Grade {
            solution: solution.name.clone(),
            verdict: whole.verdict,
            passed: whole.passed,
            cases: whole.cases,
            score: has_score.then_some(whole.score),
            max_score: whole.max_score,
            unmet,
            groups: listed,
            problems,
        }
    }
}

/// Gives a group's ruling from the verdict and score of each of its cases and subgroups, if it can.
pub(crate) type Ruler<'a> = &'a mut dyn FnMut(&Group, &[(Verdict, f64)]) -> Option<GraderResult>;

/// Has `ruler` rule on each group in `scope` that has a grader, inner groups first.
pub(crate) fn ask_for_rulings(tree: &Tree, scope: &str, results: &[CaseResult], ruler: Ruler) {
    Scorecard::new(tree, results).grade_groups(&tree.subtree(scope), ruler);
}

/// The position of what has no result, which is after all that has.
const LAST: usize = usize::MAX;

/// A case or subgroup, as its parent sees it.
#[derive(Clone, Copy)]
struct Part {
    /// That of its first result, among the solution's.
    position: usize,
    score: f64,
    accepted: bool,
    /// What a grader is told of it.
    verdict: Verdict,
}

impl Part {
    /// Stands for all of a group's cases that have no result.
    const MISSING: Self = Self { position: LAST, score: 0.0, accepted: false, verdict: Verdict::Skipped };

    fn of_case(position: usize, result: &CaseResult, group: &Group) -> Self {
        let accepted = result.verdict == Verdict::Accepted;
        Self { position, score: group.score_of(result), accepted, verdict: result.verdict }
    }

    fn combine(&mut self, node: &Node, parts: &[Self]) {
        self.accepted = is_accepted(node.group, parts);
        self.score = match node.group.scoring {
            Scoring::AllOrNothing if self.accepted => node.max_score.unwrap_or(0.0),
            Scoring::AllOrNothing => 0.0,
            scoring => scoring.combine(parts.iter().map(|part| part.score)),
        };
        if self.accepted {
            self.verdict = Verdict::Accepted;
        } else if let Some(rejected) = parts.iter().find(|part| !part.accepted) {
            self.verdict = rejected.verdict;
        }
    }

    fn take_ruling(&mut self, group: &Group, parts: &[Self], ruler: Ruler) {
        let told: Vec<(Verdict, f64)> = parts.iter().map(|part| (part.verdict, part.score)).collect();
        if let Some(GraderResult { verdict, score, .. }) = ruler(group, &told) {
            *self = Self { verdict, score, accepted: verdict == Verdict::Accepted, ..*self };
        }
    }
}

/// The results in a group and below it.
#[derive(Clone, Copy)]
struct Totals {
    cases: usize,
    passed: usize,
    /// How many were judged, or skipped because they could not change the grade.
    decided: usize,
    first_position: usize,
    /// Of the first result that did not pass.
    first_miss_position: usize,
    first_miss: Verdict,
    has_judge_error: bool,
}

impl Default for Totals {
    fn default() -> Self {
        Self {
            cases: 0,
            passed: 0,
            decided: 0,
            first_position: LAST,
            first_miss_position: LAST,
            first_miss: Verdict::Skipped,
            has_judge_error: false,
        }
    }
}

impl Totals {
    fn of_case(position: usize, result: &CaseResult) -> Self {
        let verdict = result.verdict;
        let decided = usize::from(verdict.is_judged() || result.spared);
        let one = Self { cases: 1, decided, first_position: position, ..Self::default() };
        if verdict == Verdict::Accepted {
            return Self { passed: 1, ..one };
        }
        if result.spared {
            return one;
        }
        let has_judge_error = verdict == Verdict::JudgeError;
        Self { first_miss_position: position, first_miss: verdict, has_judge_error, ..one }
    }

    fn add(&mut self, other: Self) {
        self.cases += other.cases;
        self.passed += other.passed;
        self.decided += other.decided;
        self.first_position = self.first_position.min(other.first_position);
        if other.first_miss_position < self.first_miss_position {
            self.first_miss_position = other.first_miss_position;
            self.first_miss = other.first_miss;
        }
        self.has_judge_error |= other.has_judge_error;
    }

    fn verdict(&self) -> Verdict {
        if self.has_judge_error {
            Verdict::JudgeError
        } else if self.cases > 0 && self.passed == self.cases {
            Verdict::Accepted
        } else {
            self.first_miss
        }
    }
}

/// What one solution has in one group.
#[derive(Default)]
struct Sheet {
    totals: Totals,
    /// The results on the group's own cases.
    own_results: usize,
    parts: Vec<Part>,
}

/// One solution's sheets, by the index of their group.
struct Scorecard<'a> {
    tree: &'a Tree<'a>,
    sheets: BTreeMap<usize, Sheet>,
}

impl<'a> Scorecard<'a> {
    fn new(tree: &'a Tree<'a>, results: &[CaseResult]) -> Self {
        let mut scorecard = Self { tree, sheets: BTreeMap::new() };
        scorecard.enter(results);
        scorecard.carry_totals_up();
        scorecard
    }

    fn enter(&mut self, results: &[CaseResult]) {
        let mut position = 0;
        for run in results.chunk_by(|left, right| left.group == right.group) {
            let Some(index) = self.tree.find(&run[0].group) else { continue };
            let group = self.tree.node(index).group;
            let sheet = self.sheets.entry(index).or_default();
            sheet.own_results += run.len();
            for result in run {
                sheet.parts.push(Part::of_case(position, result, group));
                sheet.totals.add(Totals::of_case(position, result));
                position += 1;
            }
        }
    }

    /// A group comes after its parent, so going backwards each is complete when it is reached.
    fn carry_totals_up(&mut self) {
        let mut pending = std::mem::take(&mut self.sheets);
        while let Some((index, sheet)) = pending.pop_last() {
            if let Some(parent) = self.tree.node(index).parent {
                pending.entry(parent).or_default().totals.add(sheet.totals);
            }
            self.sheets.insert(index, sheet);
        }
    }

    /// A grade for each group of `scope`, which lists parents first.
    fn grade_groups(mut self, scope: &[usize], ruler: Ruler) -> Vec<GroupGrade> {
        let rejected = self.falling_short(scope, |totals| totals.passed);
        let undecided = self.falling_short(scope, |totals| totals.decided);
        let mut grades = Vec::with_capacity(scope.len());
        for index in scope.iter().rev() {
            let is_unlocked =
                !self.tree.node(*index).requires.iter().any(|required| rejected.contains(required));
            let grade = self.grade_group(*index, is_unlocked, ruler);
            grades.push(GroupGrade { incomplete: undecided.contains(index), ..grade });
        }
        grades.reverse();
        grades
    }

    /// Grades a group whose subgroups are graded, and hands its score to its parent.
    fn grade_group(&mut self, index: usize, is_unlocked: bool, ruler: Ruler) -> GroupGrade {
        let node = self.tree.node(index);
        let sheet = self.sheets.entry(index).or_default();
        let totals = sheet.totals;
        let mut part = Part { position: totals.first_position, verdict: totals.verdict(), ..Part::MISSING };
        if is_unlocked {
            let parts = sheet.take_counted_parts(node.group);
            if node.group.has_grader {
                part.take_ruling(node.group, &parts, ruler);
            } else {
                part.combine(node, &parts);
            }
        }
        if let Some(parent) = node.parent
            && !node.group.unscored
        {
            self.sheets.entry(parent).or_default().parts.push(part);
        }
        group_grade(node, totals, part)
    }

    /// The groups in which `count` is less than all of their cases, and the groups that depend on those.
    fn falling_short(&self, scope: &[usize], count: fn(&Totals) -> usize) -> HashSet<usize> {
        let mut short = HashSet::new();
        for index in scope {
            if self.sheets.get(index).map_or(0, |sheet| count(&sheet.totals)) != self.tree.node(*index).size {
                self.tree.reject(*index, &mut short);
            }
        }
        short
    }
}

impl Sheet {
    /// The parts that count towards the group's score, in the order of their results.
    fn take_counted_parts(&mut self, group: &Group) -> Vec<Part> {
        let mut parts = std::mem::take(&mut self.parts);
        parts.sort_by_key(|part| part.position);
        if self.own_results < group.cases {
            parts.push(Part::MISSING);
        }
        if group.stop_at_failure
            && let Some(failure) = parts.iter().position(|part| !part.accepted)
        {
            parts.truncate(failure + 1);
        }
        parts
    }
}

fn is_accepted(group: &Group, parts: &[Part]) -> bool {
    match group.acceptance {
        Acceptance::All => parts.iter().all(|part| part.accepted),
        Acceptance::Any => parts.iter().any(|part| part.accepted),
        Acceptance::Always => true,
    }
}

fn group_grade(node: &Node, totals: Totals, part: Part) -> GroupGrade {
    let score = rounded(part.score);
    let max_score = node.max_score.map(rounded);
    let is_best = match max_score {
        Some(best) if node.group.minimise => score <= best,
        Some(best) => score >= best,
        None => false,
    };
    GroupGrade {
        name: node.group.name.clone(),
        verdict: totals.verdict(),
        passed: totals.passed,
        cases: totals.cases,
        score,
        max_score,
        incomplete: false,
        accepted: part.accepted,
        is_best,
    }
}

#[cfg(test)]
mod tests;
