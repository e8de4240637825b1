//! What a set of a built-in problem's cases exercises, and what it lacks.

use std::fmt::Write;

use serde::Serialize;

use crate::problems::Problem;

const BAR_WIDTH: usize = 24;

#[derive(Debug, Serialize)]
pub(crate) struct Coverage {
    problem: &'static str,
    cases: usize,
    dimensions: Vec<Histogram>,
}

#[derive(Debug, Serialize)]
struct Histogram {
    name: &'static str,
    classes: Vec<Class>,
}

#[derive(Debug, Serialize)]
struct Class {
    name: &'static str,
    cases: usize,
}

/// Counts one case into the coverage of its problem.
pub(super) fn count(all: &mut Vec<Coverage>, problem: &dyn Problem, classes: [usize; 2]) {
    let index = all.iter().position(|coverage| coverage.problem == problem.name()).unwrap_or_else(|| {
        let histogram = |dimension: &crate::problems::Dimension| Histogram {
            name: dimension.name,
            classes: dimension.classes.iter().map(|name| Class { name, cases: 0 }).collect(),
        };
        all.push(Coverage {
            problem: problem.name(),
            cases: 0,
            dimensions: problem.coverage().iter().map(histogram).collect(),
        });
        all.len() - 1
    });
    all[index].cases += 1;
    all[index]
        .dimensions
        .iter_mut()
        .zip(classes)
        .for_each(|(histogram, class)| histogram.classes[class].cases += 1);
}

impl Coverage {
    pub(crate) fn text(&self) -> String {
        let mut text =
            format!("Coverage of {}, {}\n", self.problem, crate::units::counted(self.cases, "valid input"));
        let mut lacking = Vec::new();
        for histogram in &self.dimensions {
            let _ = writeln!(text, "  {}", histogram.name);
            let most = histogram.classes.iter().map(|class| class.cases).max().unwrap_or(0).max(1);
            for class in histogram.classes.iter().filter(|class| class.cases > 0) {
                let bar = "#".repeat((class.cases * BAR_WIDTH).div_ceil(most));
                let _ = writeln!(text, "    {:<18}{:>7} {bar}", class.name, class.cases);
            }
            let empty: Vec<_> =
                histogram.classes.iter().filter(|class| class.cases == 0).map(|class| class.name).collect();
            lacking.extend(
                (!empty.is_empty())
                    .then(|| format!("  lacks, no case with {}: {}\n", histogram.name, empty.join("; "))),
            );
        }
        text + &lacking.concat()
    }
}
