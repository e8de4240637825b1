//! The table of the files that are rendered from a whole report. To add one, write a module with a `write`
//! function and add a row here.

use std::fs::File;
use std::io::{self, BufWriter};

use super::outcome::Evaluation;
use super::render::{grade_sheet, junit, markdown};
use super::{html, json};
use crate::model::Report;

static RENDERINGS: &[Rendering] = &[
    Rendering {
        file_name: json::FILE_NAME,
        wanted: Wanted::Always,
        write: |evaluation, file| json::write(evaluation.report, file),
    },
    Rendering { file_name: "junit.xml", wanted: Wanted::Always, write: junit::write },
    Rendering { file_name: "summary.md", wanted: Wanted::Always, write: markdown::write },
    Rendering { file_name: html::FILE_NAME, wanted: Wanted::Always, write: html::write },
    Rendering {
        file_name: grade_sheet::FILE_NAME,
        wanted: Wanted::If(grade_sheet::is_wanted),
        write: |evaluation, file| grade_sheet::write(evaluation.report, file),
    },
];

/// One file of the report folder.
pub(super) struct Rendering {
    pub(super) file_name: &'static str,
    wanted: Wanted,
    pub(super) write: fn(&Evaluation, &mut BufWriter<File>) -> io::Result<()>,
}

/// Says which reports get a rendering.
enum Wanted {
    Always,
    If(fn(&Report) -> bool),
}

/// Returns the renderings that every run writes. Their names can be checked before judging starts.
pub(super) fn always_wanted() -> impl Iterator<Item = &'static Rendering> {
    RENDERINGS.iter().filter(|rendering| matches!(rendering.wanted, Wanted::Always))
}

/// Returns the renderings that are published with `report`.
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
