//! Finds the sheet of adjustments that applies to a class's run, and the students that it may name.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Plan, solutions};
use crate::error::{Error, Result};
use crate::model::{Report, Solution, Suite};
use crate::{files, lms};

impl Plan {
    /// Reads the adjustments, if the run is a class's and has any. The unit tests must have been listed.
    ///
    /// A regrade keeps the other students of the `previous` report, so the sheet may name them too. If the regrade
    /// names no sheet, it keeps that report's.
    pub(crate) fn read_adjustments(&mut self, previous: Option<&Report>) -> Result<()> {
        let Self { request, suite, class, .. } = &*self;
        if !request.is_class() {
            return Ok(());
        }
        let is_regraded = |report: &&Report| {
            request.is_regrade() && report.case_paths == Some(request.hash_of_case_paths())
        };
        let earlier = previous.filter(is_regraded);
        let mut sheets = Vec::from_iter(adjustment_sheets(suite));
        sheets.dedup_by_key(|path| files::resolve(path));
        let path = match (&sheets[..], earlier.and_then(|report| report.adjustment_sheet.as_ref())) {
            ([], None) => return Ok(()),
            ([], Some(sheet)) => files::relative_to_current_dir(&sheet.path),
            ([path], _) => path,
            ([first, second, ..], _) => {
                let cause =
                    format!("the cases also name the adjustments {}; keep one sheet", second.display());
                return Err(Error::content(first, None, cause));
            }
        };

        let downloaded = solutions::of_whole_run(request, suite, class)?;
        let mut students: Vec<&Solution> = downloaded.iter().map(|solution| &solution.record).collect();
        if let Some(earlier) = earlier {
            let names = students.iter().map(|solution| solution.name.clone()).collect();
            let origins = downloaded.iter().filter_map(|solution| solution.origin(suite)).collect();
            students.extend(earlier.students_other_than(names, origins));
        }
        self.adjustments = Some(lms::adjustments::read(path, &students, &self.problems())?);
        Ok(())
    }
}

/// Lists the sheets that the settings of the suite's cases name.
pub(super) fn adjustment_sheets(suite: &Suite) -> BTreeSet<&PathBuf> {
    suite.specs().flat_map(|spec| &spec.adjustments).collect()
}
