//! The old and the new result of one solution on one case.

use serde::{Serialize, Serializer};

use crate::model::{CaseResult, Verdict};

/// A result before and after. An added case has no `old`, and a removed case has no `new`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair<'a> {
    pub(crate) old: Option<&'a CaseResult>,
    pub(crate) new: Option<&'a CaseResult>,
    /// The new result, or the old one if the case was removed.
    pub(crate) subject: &'a CaseResult,
}

/// Whether two results are for cases with different content. It is false if either has no fingerprint, as
/// with a hidden case.
pub(super) fn differ_in_content(old: &CaseResult, new: &CaseResult) -> bool {
    old.fingerprint.zip(new.fingerprint).is_some_and(|(old, new)| old != new)
}

impl<'a> Pair<'a> {
    /// Whether the case's input or answer has changed.
    pub(crate) fn is_changed(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| differ_in_content(old, new))
    }

    /// Returns the case's old id, if it was renamed.
    pub(crate) fn old_name(&self) -> Option<&'a str> {
        self.old.map(|old| &*old.case).filter(|name| **name != *self.subject.case)
    }

    /// Whether the old report marks the case as flaky, and the case has not changed since.
    pub(super) fn was_flaky(&self) -> bool {
        self.old.is_some_and(|old| old.flaky) && !self.is_changed()
    }

    pub(crate) fn old_cpu_ms(&self) -> Option<f32> {
        self.old?.cpu_ms
    }

    pub(crate) fn new_cpu_ms(&self) -> Option<f32> {
        self.new?.cpu_ms
    }
}

/// A pair as `compare --json` prints it.
#[derive(Serialize)]
struct PairJson<'a> {
    case: &'a str,
    solution: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_cpu_ms: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_cpu_ms: Option<f32>,
    #[serde(skip_serializing_if = "crate::model::is_default")]
    changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_case: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_score: Option<f64>,
}

impl Serialize for Pair<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = PairJson {
            case: &self.subject.case,
            solution: &self.subject.solution,
            old: self.old.map(|old| old.verdict),
            old_cpu_ms: self.old_cpu_ms(),
            new: self.new.map(|new| new.verdict),
            new_cpu_ms: self.new_cpu_ms(),
            changed: self.is_changed(),
            old_case: self.old_name(),
            old_score: self.old.and_then(|old| old.score),
            new_score: self.new.and_then(|new| new.score),
        };
        json.serialize(serializer)
    }
}
