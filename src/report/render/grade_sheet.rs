//! `grades.csv`: a row for each solution.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use crate::checkers::visible::escape;
use crate::model::{CourseSystem, Grade, GroupGrade, Report, Solution, lies_within};
use crate::report::compare::Changes;

pub(crate) const FILE_NAME: &str = "grades.csv";
const TOTAL_COLUMNS: [&str; 6] = ["solution", "score", "max_score", "verdict", "passed", "cases"];

pub(crate) fn is_wanted(report: &Report) -> bool {
    report.has_several_solutions() || report.has_points()
}

pub(crate) fn write(report: &Report, _: Option<&Changes>, output: &mut impl Write) -> io::Result<()> {
    let groups = graded_groups(report);
    let columns: HashMap<&str, usize> = groups.iter().copied().zip(0..).collect();
    let mut sheet = csv::Writer::from_writer(output);
    let heading = TOTAL_COLUMNS.into_iter().map(String::from).chain(groups.iter().map(|name| text(name)));
    let extras = Extras::of(report, &groups);
    sheet.write_record(heading.chain(extras.heading()))?;
    let solutions: HashMap<&str, &Solution> = report.solutions.iter().map(|own| (&*own.name, own)).collect();
    for grade in &report.grades {
        let mut scores = vec![None; groups.len()];
        for group in &grade.groups {
            if let Some(column) = columns.get(&*group.name) {
                scores[*column] = group.known_score();
            }
        }
        let cells = totals(grade).into_iter().chain(scores.into_iter().map(number));
        sheet.write_record(cells.chain(extras.cells(grade, solutions.get(&*grade.solution).copied())))?;
    }
    sheet.flush()
}

/// The columns after the groups'.
struct Extras<'a> {
    /// Those that are not simply one group.
    problems: Vec<&'a str>,
    has_parts: bool,
    has_students: bool,
}

impl<'a> Extras<'a> {
    fn of(report: &'a Report, groups: &[&str]) -> Self {
        let problems = report.problems.iter().map(|problem| &*problem.name);
        let is_one_group = |name: &str| groups.iter().filter(|group| lies_within(name, group)).eq([&name]);
        // A repository's name holds its login, and nothing marks it late.
        let is_from_a_course_system = |solution: &Solution| {
            solution.student.as_ref().is_some_and(|own| own.system != CourseSystem::Git)
        };
        Self {
            problems: problems.filter(|name| !is_one_group(name)).collect(),
            has_parts: !report.problems.is_empty(),
            has_students: report.solutions.iter().any(is_from_a_course_system),
        }
    }

    fn heading(&self) -> Vec<String> {
        let mut cells: Vec<String> =
            self.problems.iter().map(|name| text(&format!("{name} total"))).collect();
        if self.has_parts {
            cells.push("missing".into());
        }
        if self.has_students {
            cells.extend(["id".into(), "late".into()]);
        }
        cells
    }

    fn cells(&self, grade: &Grade, solution: Option<&Solution>) -> Vec<String> {
        let mut cells = Vec::new();
        for name in &self.problems {
            let problem = grade.problems.iter().find(|problem| &*problem.name == *name);
            cells.push(number(problem.and_then(GroupGrade::known_score)));
        }
        if self.has_parts {
            cells.push(solution.map(|own| text(&own.missing.join(", "))).unwrap_or_default());
        }
        if self.has_students {
            let student = solution.and_then(|own| own.student.as_ref());
            cells.push(student.map(|own| text(&own.id)).unwrap_or_default());
            cells.push(student.map(|own| own.late.to_string()).unwrap_or_default());
        }
        cells
    }
}

/// The groups on which some solution has a grade, other than the root.
fn graded_groups(report: &Report) -> Vec<&str> {
    let graded: HashSet<&str> =
        report.grades.iter().flat_map(|grade| &grade.groups).map(|group| &*group.name).collect();
    let names = report.groups.iter().map(|group| &*group.name);
    names.filter(|name| !name.is_empty() && graded.contains(name)).collect()
}

fn totals(grade: &Grade) -> [String; TOTAL_COLUMNS.len()] {
    [
        text(&grade.solution),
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

/// A leading apostrophe keeps a spreadsheet from taking a name as a formula.
fn text(name: &str) -> String {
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
        write(&report, None, &mut sheet).unwrap();
        assert_eq!(
            String::from_utf8(sheet).unwrap(),
            "solution,score,max_score,verdict,passed,cases,x,y\n'=a,1,2,WA,1,2,1,0\nb,,2,JE,1,2,,1\n"
        );
    }
}
