//! What a report says about each problem package as a whole. A field may be added, but never renamed or removed.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Package, Suite, is_default};
use crate::files;

/// One problem package whose own submissions were judged, or one that could not be read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct PackageSummary {
    /// The `scope` of its submissions.
    pub(crate) scope: Arc<str>,
    /// The name of its folder, or its path within a contest.
    pub(crate) name: String,
    /// The number of its cases. It is 0 if the package could not be read.
    pub(crate) cases: usize,
    /// The number of its input validators.
    pub(crate) validators: usize,
    /// How many of the report's `errors` are about its files or its time limit.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) errors: usize,
    /// How many of the report's `notes` are about its files.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) notes: usize,
    /// Its time limit, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) time_limit: Option<TimeLimitMargins>,
}

/// A package's time limit, and the submissions that come closest to it on each side.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TimeLimitMargins {
    /// The limit on CPU time, in milliseconds.
    pub(crate) limit_ms: f64,
    /// Whether the limit was derived from the submissions' times.
    pub(crate) derived: bool,
    /// The slowest of the submissions that should finish in time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) slowest_in_time: Option<TimeBound>,
    /// The fastest of the submissions that should time out, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fastest_too_slow: Option<TimeBound>,
}

/// A submission whose time on its slowest case bounds the time limit from below or from above.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TimeBound {
    /// The submission's name.
    pub(crate) solution: Arc<str>,
    /// Its CPU time in milliseconds. A run that timed out may have been stopped before it could take longer.
    pub(crate) cpu_ms: f64,
    /// Whether that run got `TLE`.
    pub(crate) timed_out: bool,
    /// The least ratio between this time and the limit that is considered safe.
    pub(crate) needed: f64,
}

impl TimeBound {
    /// Orders by time, with any run that timed out above all that did not.
    pub(crate) fn by_time(&self, other: &Self) -> std::cmp::Ordering {
        self.timed_out.cmp(&other.timed_out).then(self.cpu_ms.total_cmp(&other.cpu_ms))
    }
}

impl Suite {
    /// Returns the part of a package's summary that is known without running anything.
    pub(crate) fn summary_of(&self, package: &Package) -> PackageSummary {
        let cases = &self.cases[package.cases.clone()];
        PackageSummary {
            scope: package.scope.clone(),
            name: match &*package.scope {
                "" => files::name_of(&files::resolve(&package.path)),
                scope => scope.into(),
            },
            cases: cases.len(),
            validators: cases.iter().map(|case| case.spec.validation.validators.len()).max().unwrap_or(0),
            ..PackageSummary::default()
        }
    }

    /// Returns a summary of each folder or archive outside the packages that could not be read.
    pub(crate) fn unread_packages(&self) -> Vec<PackageSummary> {
        let mut unread: Vec<PackageSummary> = Vec::new();
        for error in &self.errors {
            if self.packages.iter().any(|package| error.path.starts_with(&package.path)) {
                continue;
            }
            let name = files::name_of(&error.path);
            match unread.last_mut().filter(|last| last.name == name) {
                Some(last) => last.errors += 1,
                None => unread.push(PackageSummary { name, errors: 1, ..PackageSummary::default() }),
            }
        }
        unread
    }
}
