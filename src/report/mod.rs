//! The report model, and everything that is a function of it: grades, comparison, merging, renderings.

pub(crate) mod compare;
mod evidence;
pub(crate) mod expectation;
pub(crate) mod folder;
pub(crate) mod grade;
mod html;
mod json;
pub(crate) mod merge;
mod model;
pub(crate) mod publisher;
pub(crate) mod render;
mod verdict;

pub(crate) use evidence::{Evidence, Excerpt};
pub(crate) use grade::{Grade, Group, Scoring};
pub(crate) use json::schema;
pub use model::{CaseResult, Report};
pub(crate) use model::{Fingerprint, Shard, Solution};
pub use verdict::Verdict;
pub(crate) use verdict::{Tally, VerdictChoice};

/// For `skip_serializing_if`: fields that do not apply are left out.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
