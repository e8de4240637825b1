//! Takes results in order, and writes the whole report folder.

use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use super::compare::Changes;
use super::folder::{RENDERINGS, ReportFolder};
use super::render::{diff, grade_sheet, junit, markdown};
use super::{CaseResult, Report, html, json};
use crate::error::{Error, Result};

/// Past this much evidence, a failure's details are in its `.diff` alone. This bounds memory and `report.json`.
const EVIDENCE_BUDGET: usize = 16 << 20;

pub(crate) struct Publisher {
    folder: ReportFolder,
    /// Separate, so that the debug text of passing cases cannot crowd out failures.
    spent_on_failures: usize,
    spent_on_passes: usize,
    failure: Option<Error>,
}

impl Publisher {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let folder = ReportFolder::open(path, &[json::FILE_NAME, "junit.xml", "summary.md", "index.html"])?;
        Ok(Self { folder, spent_on_failures: 0, spent_on_passes: 0, failure: None })
    }

    /// Adds `result` to `report` and writes its diff. `origin` is the folder of the shard that it came from.
    pub(crate) fn record(&mut self, report: &mut Report, mut result: CaseResult, origin: Option<&Path>) {
        if result.verdict.is_failure() && self.failure.is_none() {
            let name = diff::file_name(&result, report.solutions.len() > 1);
            let carried = origin
                .filter(|_| result.evidence.is_none())
                .and_then(|origin| std::fs::read(origin.join(&name)).ok());
            let text = carried.unwrap_or_else(|| diff::text(report, &result).into());
            self.failure = self.folder.stage(&name, |file| file.write_all(&text)).err();
        }
        let spent =
            if result.is_surprise() { &mut self.spent_on_failures } else { &mut self.spent_on_passes };
        *spent += result.evidence.as_ref().map_or(0, |evidence| evidence.weight());
        if *spent > EVIDENCE_BUDGET {
            result.evidence = None;
        }
        report.results.push(result);
    }

    /// Writes every rendering, then puts them in place. On any failure the old report stays as it was.
    pub(crate) fn publish(mut self, report: &Report, changes: Option<&Changes>) -> Result<()> {
        self.failure.map_or(Ok(()), Err)?;
        let mut names = vec![json::FILE_NAME];
        names.extend(
            RENDERINGS.into_iter().filter(|name| *name != "grades.csv" || report.wants_grade_sheet()),
        );
        names.par_iter().with_max_len(1).try_for_each(|name| {
            self.folder.write(name, |file| match *name {
                "junit.xml" => junit::write_report(report, file),
                "summary.md" => file.write_all(markdown::summary(report, changes).as_bytes()),
                "index.html" => html::write(report, changes, file),
                "grades.csv" => grade_sheet::write(report, file),
                _ => report.write_json(file),
            })
        })?;
        names.iter().for_each(|name| self.folder.list(name));
        self.folder.publish()
    }
}

impl Report {
    pub(super) fn wants_grade_sheet(&self) -> bool {
        self.has_several_solutions() || self.has_points("")
    }
}
