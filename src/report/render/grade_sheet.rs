//! `grades.csv`: a spreadsheet with a row for each solution, and a column for each group.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use super::table::{describe_adjustments, problems_without_column};
use crate::checkers::visible::escape;
use crate::model::{CourseSystem, Grade, GroupGrade, Report, Solution};

pub(crate) const FILE_NAME: &str = "grades.csv";
const TOTAL_COLUMNS: [&str; 6] = ["solution", "score", "max_score", "verdict", "passed", "cases"];

/// Whether the report gets a grade sheet. A single solution without points has nothing to put in one.
pub(crate) fn is_wanted(report: &Report) -> bool {
    report.has_several_solutions() || report.has_points()
}

/// Writes the sheet. A score that is not known is left blank, so that it cannot be mistaken for a zero.
pub(crate) fn write(report: &Report, output: &mut impl Write) -> io::Result<()> {
    let groups = graded_groups(report);
    let columns: HashMap<&str, usize> = groups.iter().copied().zip(0..).collect();
    let mut sheet = csv::Writer::from_writer(output);
    let heading =
        TOTAL_COLUMNS.into_iter().map(String::from).chain(groups.iter().map(|name| text_cell(name)));
    let extra_columns = ExtraColumns::of(report, &groups);
    sheet.write_record(heading.chain(extra_columns.heading()))?;
    let solutions: HashMap<&str, &Solution> =
        report.solutions.iter().map(|solution| (&*solution.name, solution)).collect();
    for grade in &report.grades {
        let mut scores = vec![None; groups.len()];
        // The column of a problem that is a single group has that problem's final score.
        let whole_problems = grade.problems.iter().filter(|problem| {
            problem.adjusted_score.is_some() && !extra_columns.problems.contains(&&*problem.name)
        });
        for group in grade.groups.iter().chain(whole_problems) {
            if let Some(column) = columns.get(&*group.name) {
                scores[*column] = group.final_score();
            }
        }
        let cells = totals(grade).into_iter().chain(scores.into_iter().map(number));
        sheet.write_record(
            cells.chain(extra_columns.cells(grade, solutions.get(&*grade.solution).copied())),
        )?;
    }
    sheet.flush()
}

/// The optional columns that follow those of the groups.
struct ExtraColumns<'a> {
    /// The problems that get a column for their total. A problem that is a single group already has one.
    problems: Vec<&'a str>,
    /// Whether there is a `missing` column, for the problems that a student did not submit.
    has_problems: bool,
    /// Whether there are `id` and `late` columns, which come from a course system's download.
    has_students: bool,
    /// Whether there are `judged_score` and `adjustments` columns.
    has_adjustments: bool,
}

impl<'a> ExtraColumns<'a> {
    fn of(report: &'a Report, groups: &[&str]) -> Self {
        // Git repositories need no such columns: the name has the login, and there is no late flag.
        let is_from_a_course_system = |solution: &Solution| {
            solution.student.as_ref().is_some_and(|student| student.system != CourseSystem::Git)
        };
        Self {
            problems: problems_without_column(report, groups),
            has_problems: !report.problems.is_empty(),
            has_students: report.solutions.iter().any(is_from_a_course_system),
            has_adjustments: report.adjustment_sheet.is_some(),
        }
    }

    fn heading(&self) -> Vec<String> {
        let mut cells: Vec<String> =
            self.problems.iter().map(|name| text_cell(&format!("{name} total"))).collect();
        if self.has_problems {
            cells.push("missing".into());
        }
        if self.has_students {
            cells.extend(["id".into(), "late".into()]);
        }
        if self.has_adjustments {
            cells.extend(["judged_score".into(), "adjustments".into()]);
        }
        cells
    }

    fn cells(&self, grade: &Grade, solution: Option<&Solution>) -> Vec<String> {
        let mut cells = Vec::new();
        for name in &self.problems {
            let problem = grade.problems.iter().find(|problem| &*problem.name == *name);
            cells.push(number(problem.and_then(GroupGrade::final_score)));
        }
        if self.has_problems {
            cells.push(solution.map(|solution| text_cell(&solution.missing.join(", "))).unwrap_or_default());
        }
        if self.has_students {
            let student = solution.and_then(|solution| solution.student.as_ref());
            cells.push(student.map(|student| text_cell(&student.id)).unwrap_or_default());
            cells.push(student.map(|student| student.late.to_string()).unwrap_or_default());
        }
        if self.has_adjustments {
            let adjustments = Vec::from_iter(solution.into_iter().flat_map(describe_adjustments));
            cells.extend([number(grade.unadjusted_score()), text_cell(&adjustments.join("; "))]);
        }
        cells
    }
}

/// Returns the groups, other than the root, in which some solution has a grade.
fn graded_groups(report: &Report) -> Vec<&str> {
    let graded: HashSet<&str> =
        report.grades.iter().flat_map(|grade| &grade.groups).map(|group| &*group.name).collect();
    let names = report.groups.iter().map(|group| &*group.name);
    names.filter(|name| !name.is_empty() && graded.contains(name)).collect()
}

fn totals(grade: &Grade) -> [String; TOTAL_COLUMNS.len()] {
    [
        text_cell(&grade.solution),
        number(grade.score),
        number(grade.max_score),
        grade.verdict.to_string(),
        grade.passed.to_string(),
        grade.cases.to_string(),
    ]
}

fn number(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Escapes a name for a cell. A leading apostrophe stops a spreadsheet from evaluating it as a formula.
pub(super) fn text_cell(name: &str) -> String {
    let name = escape(name);
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name.into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, JudgeError as JE, WrongAnswer as WA};
    use crate::report::samples::{report, result};

    #[test]
    fn what_was_not_judged_is_blank_and_no_name_is_a_formula() {
        let report = report(vec![
            result("=a", "x/1", AC),
            result("=a", "y/1", WA),
            result("b", "x/1", JE),
            result("b", "y/1", AC),
        ]);
        let mut sheet = Vec::new();
        write(&report, &mut sheet).unwrap();
        assert_eq!(
            String::from_utf8(sheet).unwrap(),
            "solution,score,max_score,verdict,passed,cases,x,y\n'=a,1,2,WA,1,2,1,0\nb,,2,JE,1,2,,1\n"
        );
    }
}
