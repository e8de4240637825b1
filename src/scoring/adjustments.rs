//! Applies the teacher's adjustments to a report's solutions and to their scores.
//!
//! A problem's adjustment changes that problem's points, and the adjustment of the whole assignment then changes the
//! total. The results themselves are never changed, so other adjustments can be applied to a stored report.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::points::rounded;
use crate::model::{Adjustment, AdjustmentSheet, CaseResult, Grade, Report, Solution, Verdict};

impl Report {
    /// Gives each solution its adjustments from the report's sheet, which must have been read, and grades again.
    ///
    /// A student whom only the sheet knows has handed nothing in, and is added as a solution without results.
    pub(crate) fn apply_adjustments(&mut self) {
        let Some(sheet) = &self.adjustment_sheet else { return };
        self.solutions.retain(|solution| !solution.absent);
        for solution in &mut self.solutions {
            solution.adjustments = sheet.by_solution.get(&solution.name).cloned().unwrap_or_default();
        }
        let names = self.solutions.iter().map(|solution| &solution.name);
        let known: HashSet<Arc<str>> = names.chain(&self.left_out).cloned().collect();
        for (name, adjustments) in sheet.by_solution.iter().filter(|(name, _)| !known.contains(*name)) {
            let (name, adjustments) = (Arc::clone(name), adjustments.clone());
            self.solutions.push(Solution { name, adjustments, absent: true, ..Solution::default() });
        }
        self.compute_grades();
    }

    /// Lists the `JE` results for which the teacher has given no score.
    pub(crate) fn open_judge_errors(&self) -> impl Iterator<Item = &CaseResult> {
        let adjusted = self.solutions.iter().filter(|solution| !solution.adjustments.is_empty());
        let adjusted: HashMap<&str, &Solution> =
            adjusted.map(|solution| (&*solution.name, solution)).collect();
        let is_open = move |result: &&CaseResult| {
            !adjusted.get(&*result.solution).is_some_and(|solution| self.has_score_by_hand(solution, result))
        };
        self.results.iter().filter(|result| result.verdict == Verdict::JudgeError).filter(is_open)
    }

    /// Returns whether a score that the teacher gave to `solution` stands in for `result`.
    pub(super) fn has_score_by_hand(&self, solution: &Solution, result: &CaseResult) -> bool {
        solution.is_scored_by_hand(self.problem_name_of(&result.case))
    }
}

impl AdjustmentSheet {
    /// Lists the `solutions` that were judged with another entry point or time limit than the sheet now gives them.
    pub(crate) fn outdated<'a>(&self, solutions: impl Iterator<Item = &'a Solution>) -> Vec<&'a str> {
        let settings = |adjustments: &[Adjustment]| -> Vec<_> {
            let relevant =
                adjustments.iter().filter(|one| one.entry.is_some() || one.time_limit_ms.is_some());
            relevant.map(|one| (one.problem.clone(), one.entry.clone(), one.time_limit_ms)).collect()
        };
        let is_outdated = |solution: &&Solution| {
            let now = self.by_solution.get(&solution.name).map_or(&[][..], Vec::as_slice);
            !solution.absent && settings(now) != settings(&solution.adjustments)
        };
        solutions.filter(is_outdated).map(|solution| &*solution.name).collect()
    }
}

/// Changes a judged `grade` into the final one.
///
/// `points_so_far` is what the results add up to. It is `None` unless every result that could change the total was
/// judged, or is in a problem that has a score by hand.
pub(super) fn adjust(grade: &mut Grade, solution: &Solution, points_so_far: Option<f64>) {
    if !solution.adjustments.iter().any(Adjustment::affects_score) {
        return;
    }
    let mut total = points_so_far;
    for problem in &mut grade.problems {
        let Some(adjustment) = solution.adjustment(Some(&problem.name)).filter(|one| one.affects_score())
        else {
            continue;
        };
        let judged = if solution.absent { Some(0.0) } else { problem.known_score() };
        problem.adjusted_score = adjusted(judged, adjustment);
        total = total.zip(problem.adjusted_score).map(|(total, score)| total + score - problem.score);
    }
    grade.adjusted = true;
    grade.judged_score = grade.score;
    grade.score = adjusted(total, solution.adjustment(None).unwrap_or(&Adjustment::default()));
}

/// Applies one adjustment to a score. A deduction stops at 0, since course systems do not take negative grades.
fn adjusted(judged: Option<f64>, adjustment: &Adjustment) -> Option<f64> {
    let score = adjustment.score.or(judged)? * (1.0 - adjustment.penalty.unwrap_or(0.0) / 100.0);
    Some(rounded((score + adjustment.add.unwrap_or(0.0)).max(score.min(0.0))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_comes_first_then_the_penalty_and_then_the_addition() {
        let row = |score, penalty, add| Adjustment { score, penalty, add, ..Adjustment::default() };
        assert_eq!(adjusted(Some(4.0), &row(Some(8.0), Some(25.0), Some(1.0))), Some(7.0));
        assert_eq!(adjusted(None, &row(Some(0.0), None, None)), Some(0.0));
        assert_eq!(adjusted(Some(3.0), &row(None, None, Some(-5.0))), Some(0.0));
        assert_eq!(adjusted(None, &row(None, Some(10.0), Some(2.0))), None);
    }
}
