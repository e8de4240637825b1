//! Recognises the problem formats that casejudge does not read, so that they can be refused by name.
//!
//! Such a problem often holds inputs and answers. Judging them as plain cases would ignore its checker, its limits and
//! its subtasks, and could give wrong verdicts. Most of these formats' file names are used by other tools too, so a
//! name alone is never enough unless it is the format's own.

use std::ffi::OsStr;
use std::path::Path;

use super::settings_files;
use super::yaml::{Value, YamlFile};
use crate::files;
use crate::model::{Diagnostic, FindingCode};

/// A format that is recognised but not read.
struct OtherFormat {
    /// What a problem in the format is called, with its article.
    description: &'static str,
    /// The name of the file at the top of each problem.
    marker: &'static str,
    /// Decides whether the marker at this path really belongs to the format.
    recognises: fn(&Path) -> bool,
}

const FORMATS: [OtherFormat; 6] = [
    OtherFormat { description: "an rbx problem", marker: "problem.rbx.yml", recognises: |_| true },
    OtherFormat { description: "a TPS task", marker: "problem.json", recognises: is_tps },
    OtherFormat { description: "a sinol package", marker: "config.yml", recognises: is_sinol },
    OtherFormat { description: "a Terry task", marker: "task.yaml", recognises: is_terry },
    OtherFormat { description: "a DMOJ problem", marker: "init.yml", recognises: is_dmoj },
    OtherFormat {
        description: "a task in task-maker's TOML format",
        marker: "task.toml",
        recognises: is_task_toml,
    },
];

fn is_tps(marker: &Path) -> bool {
    ["subtasks.json", "solutions.json"].iter().any(|name| marker.with_file_name(name).is_file())
}

/// Only the packages that sinol-make manages have `sinol_` keys. Older ones are known by their folders.
fn is_sinol(marker: &Path) -> bool {
    let has_folder = |name: &str| marker.with_file_name(name).is_dir();
    yaml_of(marker).entries().iter().any(|entry| entry.key.starts_with("sinol_"))
        || (has_folder("prog") && (has_folder("in") || has_folder("doc")))
}

/// A DMOJ problem lists its cases, or names a zip in which they are found by their names.
fn is_dmoj(marker: &Path) -> bool {
    let settings = yaml_of(marker);
    let archive = settings.get("archive").and_then(Value::text);
    settings.get("test_cases").is_some() || archive.is_some_and(|name| name.ends_with(".zip"))
}

/// Terry's tasks share their marker with those of CMS, but have no time limit.
fn is_terry(marker: &Path) -> bool {
    let settings = yaml_of(marker);
    marker.with_file_name("managers").is_dir()
        && settings.get("max_score").is_some()
        && settings.get("time_limit").is_none()
}

fn is_task_toml(marker: &Path) -> bool {
    marker.with_file_name("gen").is_dir()
        && ["time_limit", "memory_limit"].iter().all(|key| files::mentions(marker, key))
}

/// Parses a file that may belong to any tool. One that cannot be parsed counts as empty.
fn yaml_of(path: &Path) -> Value {
    YamlFile::read_or_empty(path).and_then(|file| file.parse()).unwrap_or_default()
}

pub(super) fn is_marker(name: &OsStr) -> bool {
    FORMATS.iter().any(|format| settings_files::name_matches(name, format.marker))
}

/// Returns the error for the problem that the file at `path` marks, if it marks one.
pub(super) fn refusal(path: &Path) -> Option<Diagnostic> {
    let name = path.file_name()?;
    let is_it = |format: &&OtherFormat| {
        settings_files::name_matches(name, format.marker) && (format.recognises)(path)
    };
    let cause = format!(
        "not judged: this is {}, which casejudge does not read; export it as an ICPC, Polygon or CMS package, or \
         add a casejudge.toml here to judge its files as plain cases",
        FORMATS.iter().find(is_it)?.description
    );
    Some(Diagnostic::new(path, cause).with_code(FindingCode::Unsupported))
}

/// Returns whether `folder` is a problem in one of these formats.
pub(super) fn is_problem(folder: &Path) -> bool {
    FORMATS
        .iter()
        .map(|format| folder.join(format.marker))
        .any(|path| path.is_file() && refusal(&path).is_some())
}
