//! What becomes of results: the report folder and its renderings, the progress bar, comparing and merging.

pub(crate) mod audience;
pub(crate) mod class_grades;
pub(crate) mod compare;
pub(crate) mod folder;
pub(crate) mod history;
pub(crate) mod html;
pub(crate) mod journal;
mod json;
pub(crate) mod merge;
pub(crate) mod outcome;
pub(crate) mod progress;
pub(crate) mod publisher;
mod recorder;
pub(crate) mod regrade;
pub(crate) mod render;
mod renderings;
pub(crate) mod run_info;
#[cfg(test)]
mod samples;
pub(crate) mod saved_baseline;

pub(crate) use json::{locate, schema};
pub(crate) use recorder::Recorder;
