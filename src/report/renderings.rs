//! The files that show a whole report. A new one is a module with a `write` function, and a line in the table.

use std::fs::File;
use std::io::{self, BufWriter};

use super::compare::Changes;
use super::render::{grade_sheet, junit, markdown};
use super::{html, json};
use crate::model::Report;

static RENDERINGS: &[Rendering] = &[
    Rendering { file_name: json::FILE_NAME, wanted: Wanted::Always, write: json::write },
    Rendering { file_name: "junit.xml", wanted: Wanted::Always, write: junit::write },
    Rendering { file_name: "summary.md", wanted: Wanted::Always, write: markdown::write },
    Rendering { file_name: html::FILE_NAME, wanted: Wanted::Always, write: html::write },
    Rendering {
        file_name: grade_sheet::FILE_NAME,
        wanted: Wanted::If(grade_sheet::is_wanted),
        write: grade_sheet::write,
    },
];

pub(super) struct Rendering {
    pub(super) file_name: &'static str,
    wanted: Wanted,
    /// The changes are those against the baseline, if there is one.
    pub(super) write: fn(&Report, Option<&Changes>, &mut BufWriter<File>) -> io::Result<()>,
}

enum Wanted {
    Always,
    If(fn(&Report) -> bool),
}

/// Those that any run will write, which are known before it starts.
pub(super) fn always_wanted() -> impl Iterator<Item = &'static Rendering> {
    RENDERINGS.iter().filter(|rendering| matches!(rendering.wanted, Wanted::Always))
}

pub(super) fn wanted_for(report: &Report) -> impl Iterator<Item = &'static Rendering> {
    RENDERINGS.iter().filter(|rendering| match rendering.wanted {
        Wanted::Always => true,
        Wanted::If(is_wanted) => is_wanted(report),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::Accepted as AC;
    use crate::report::samples::{report, result};

    fn names(renderings: impl Iterator<Item = &'static Rendering>) -> Vec<&'static str> {
        renderings.map(|rendering| rendering.file_name).collect()
    }

    #[test]
    fn the_grade_sheet_is_for_several_solutions_or_points() {
        let mut one = report(vec![result("a", "1", AC)]);
        assert_eq!(names(wanted_for(&one)), names(always_wanted()));
        assert!(!names(always_wanted()).contains(&"grades.csv"));

        one.groups[0].points = Some(100.0);
        let two = report(vec![result("a", "1", AC), result("b", "1", AC)]);
        for report in [one, two] {
            assert!(names(wanted_for(&report)).contains(&"grades.csv"));
        }
    }
}
