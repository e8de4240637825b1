//! Counts which kinds of input a set of a built-in problem has, and which it is missing.
//!
//! A problem defines a few *dimensions*, such as the length of the solution, and divides each into *classes*.

use std::fmt::Write;

use serde::Serialize;

use crate::problems::{Dimension, Problem};
use crate::units::counted;

/// The length of the longest bar, in characters.
const BAR_WIDTH: usize = 24;

/// The histograms of the valid inputs of one built-in problem.
#[derive(Debug, Serialize)]
pub(super) struct ProblemCoverage {
    problem: &'static str,
    cases: usize,
    dimensions: Vec<Histogram>,
}

/// The number of cases in each class of one dimension.
#[derive(Debug, Serialize)]
struct Histogram {
    name: &'static str,
    classes: Vec<ClassCount>,
}

/// One bar of a histogram.
#[derive(Debug, Serialize)]
struct ClassCount {
    name: &'static str,
    cases: usize,
}

/// Counts one case into the coverage of its problem. `classes` has its class in each dimension.
pub(super) fn count(all: &mut Vec<ProblemCoverage>, problem: &dyn Problem, classes: [usize; 2]) {
    let name = problem.name();
    match all.iter_mut().find(|coverage| coverage.problem == name) {
        Some(coverage) => coverage.add(classes),
        None => {
            let mut coverage = ProblemCoverage::new(problem);
            coverage.add(classes);
            all.push(coverage);
        }
    }
}

impl ProblemCoverage {
    fn new(problem: &dyn Problem) -> Self {
        let dimensions = problem.coverage().iter().map(Histogram::new).collect();
        Self { problem: problem.name(), cases: 0, dimensions }
    }

    fn add(&mut self, classes: [usize; 2]) {
        self.cases += 1;
        for (histogram, class) in self.dimensions.iter_mut().zip(classes) {
            histogram.classes[class].cases += 1;
        }
    }

    /// Draws the histograms, and then names the classes that have no case.
    pub(super) fn text(&self) -> String {
        let mut text = format!("Coverage of {}, {}\n", self.problem, counted(self.cases, "valid input"));
        for histogram in &self.dimensions {
            histogram.write_bars(&mut text);
        }
        for histogram in &self.dimensions {
            histogram.write_missing(&mut text);
        }
        text
    }
}

impl Histogram {
    fn new(dimension: &Dimension) -> Self {
        let classes = dimension.classes.iter().map(|name| ClassCount { name, cases: 0 }).collect();
        Self { name: dimension.name, classes }
    }

    fn write_bars(&self, text: &mut String) {
        let _ = writeln!(text, "  {}", self.name);
        let most = self.classes.iter().map(|class| class.cases).max().unwrap_or(0);
        for class in self.classes.iter().filter(|class| class.cases > 0) {
            let bar = "#".repeat((class.cases * BAR_WIDTH).div_ceil(most));
            let _ = writeln!(text, "    {:<18}{:>7} {bar}", class.name, class.cases);
        }
    }

    fn write_missing(&self, text: &mut String) {
        let empty: Vec<_> =
            self.classes.iter().filter(|class| class.cases == 0).map(|class| class.name).collect();
        if !empty.is_empty() {
            let _ = writeln!(text, "  no case with {}: {}", self.name, empty.join("; "));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_scaled_to_the_largest_class_and_empty_classes_come_last() {
        let dimensions = [
            Dimension { name: "size", classes: &["small", "medium", "large", "huge"] },
            Dimension { name: "kind", classes: &["plain"] },
        ];
        let mut coverage = ProblemCoverage {
            problem: "sum",
            cases: 0,
            dimensions: dimensions.iter().map(Histogram::new).collect(),
        };
        for size in [0, 0, 0, 2] {
            coverage.add([size, 0]);
        }
        let expected = "\
Coverage of sum, 4 valid inputs
  size
    small                   3 ########################
    large                   1 ########
  kind
    plain                   4 ########################
  no case with size: medium; huge
";
        assert_eq!(coverage.text(), expected);
    }
}
