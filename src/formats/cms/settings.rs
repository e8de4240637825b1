//! `task.yaml`, or the `task.yaml.orig` from which task-maker writes it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use regex_automata::meta::Regex;
use serde::Deserialize;

use super::outline::{MOST_SUBTASKS, Outline, Subtask};
use crate::error::{Error, Result};
use crate::files::{self, name_text};
use crate::formats::yaml::{Document, Value};
use crate::formats::{BAD_TIME_LIMIT, settings_files};
use crate::model::Diagnostic;
use crate::units::{self, Bytes};

pub(super) const FILE: &str = "task.yaml";
pub(super) const ORIGINAL_FILE: &str = "task.yaml.orig";
/// A file with none of these belongs to something else.
pub(super) const TELLING_KEYS: [&str; 6] =
    ["time_limit", "memory_limit", "memlimit", "n_input", "infile", "output_only"];
const KEYS: &str = "name nome_breve title nome time_limit timeout memory_limit memlimit infile outfile output_only \
    n_input total_value score_type score_type_parameters score_precision score_mode primary_language \
    difficulty syllabuslevel num_processes user_io public_testcases risultati feedback_level token_mode \
    token_max_number token_min_interval token_gen_initial token_gen_number token_gen_interval token_gen_max \
    token_initial token_max token_total token_gen_time max_submission_number max_user_test_number \
    min_submission_interval min_user_test_interval output_optional";
const PARAMETERS: &str = "score_type_parameters";

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    #[serde(alias = "nome_breve")]
    name: Option<String>,
    #[serde(alias = "timeout")]
    time_limit: Option<f64>,
    #[serde(alias = "memlimit")]
    memory_limit: Option<u32>,
    n_input: Option<usize>,
    total_value: Option<f64>,
    score_type: Option<String>,
    score_type_parameters: Value,
    output_only: Value,
}

pub(super) struct Settings {
    document: Document,
    file: File,
    pub(super) name: String,
    pub(super) time: Option<Duration>,
    pub(super) memory: Option<Bytes>,
    pub(super) input_file: Option<String>,
    pub(super) output_file: Option<String>,
    pub(super) input_count: Option<usize>,
}

pub(super) fn path_in(folder: &Path) -> Result<PathBuf> {
    settings_files::find(folder, ORIGINAL_FILE)?.map_or_else(|| settings_files::locate(folder, FILE), Ok)
}

impl Settings {
    pub(super) fn read(folder: &Path, notes: &mut Vec<Diagnostic>) -> Result<Self> {
        let path = path_in(folder)?;
        let document = Document::new(&path, files::read_text(&path)?);
        let file: File = document.parse()?;
        notes.extend(document.unknown_keys(&[], document.keys()?, KEYS));
        if file.output_only.text().is_some_and(|word| word.eq_ignore_ascii_case("true")) {
            let cause =
                "this task takes outputs; programs are judged all the same, and outputs with --outputs DIR";
            notes.push(Diagnostic::of_fault(&document.fault(&["output_only"], cause)));
        }
        let bad_time = || document.fault(&["time_limit"], BAD_TIME_LIMIT);
        let folder_name = || name_text(files::resolve(folder).file_name().unwrap_or_default());
        Ok(Self {
            name: file.name.clone().filter(|name| is_plain_name(name)).unwrap_or_else(folder_name),
            time: file.time_limit.map(|seconds| units::seconds(seconds).ok_or_else(bad_time)).transpose()?,
            memory: file.memory_limit.map(|mebibytes| Bytes::mib(mebibytes.into())),
            input_file: stream_file(&document, "infile", "input.txt")?,
            output_file: stream_file(&document, "outfile", "output.txt")?,
            input_count: file.n_input,
            document,
            file,
        })
    }

    pub(super) fn path(&self) -> &Path {
        self.document.path()
    }

    /// Sets how the cases of `outline` are scored.
    pub(super) fn apply_to(&self, outline: &mut Outline, has_checker: bool) -> Result<()> {
        let score_type = self.file.score_type.as_deref().map(str::to_ascii_lowercase);
        match (&self.file.score_type_parameters, &mut outline.subtasks[..]) {
            (Value::List(groups), [_]) => outline.subtasks = self.subtasks(groups, outline)?,
            (Value::Bare(each), [only]) => only.points = self.points(each)? * only.cases.len() as f64,
            (_, [only]) => match self.file.total_value {
                Some(total) if total >= 0.0 && total.is_finite() => only.points = total,
                Some(_) => {
                    return Err(self.document.fault(&["total_value"], "this must be a number of 0 or more"));
                }
                None => {}
            },
            // Such parameters were written from the subtasks.
            _ => {}
        }
        outline.is_summed = match score_type.as_deref() {
            None => outline.subtasks.len() == 1,
            Some("sum") => true,
            Some("min" | "groupmin") => false,
            // The two differ only where a case can be partly right.
            Some("groupmul") if !has_checker => false,
            Some(_) => {
                let cause = "not judged: only the score types Sum and GroupMin are supported";
                return Err(self.document.fault(&["score_type"], cause));
            }
        };
        Ok(())
    }

    /// Each of `groups` is `[POINTS, CASES]`, where the cases are a count or a pattern for three-digit numbers.
    fn subtasks(&self, groups: &[Value], outline: &Outline) -> Result<Vec<Subtask>> {
        if groups.len() > MOST_SUBTASKS {
            return Err(self.bad_parameters(format!("there are over {MOST_SUBTASKS} subtasks")));
        }
        let mut subtasks = Vec::new();
        // One past the last case, so that a count that is too large is seen to be.
        let mut uncounted = 0..=outline.cases.len();
        for group in groups {
            let (points, cases) = match group {
                Value::List(pair) => (pair.first(), pair.get(1)),
                map => (map.get("max_score"), map.get("testcases")),
            };
            let cases = match cases {
                Some(Value::Bare(count)) => uncounted.by_ref().take(self.points(count)? as usize).collect(),
                Some(Value::Text(pattern)) => self.matching(pattern, outline.cases.len())?,
                Some(Value::List(names)) => {
                    let numbers: Option<_> = names.iter().map(|name| name.text()?.parse().ok()).collect();
                    numbers.unwrap_or_default()
                }
                _ => Vec::new(),
            };
            let points = self.points(points.and_then(Value::text).unwrap_or_default())?;
            if cases.is_empty() || cases.iter().any(|number| *number >= outline.cases.len()) {
                return Err(self.bad_parameters(format!(
                    "subtask {} names no case, or one that does not exist",
                    subtasks.len() + 1
                )));
            }
            subtasks.push(Subtask { points, cases, ..outline.subtasks[0].clone() });
        }
        Ok(subtasks)
    }

    fn matching(&self, pattern: &str, count: usize) -> Result<Vec<usize>> {
        let regex = Regex::new(&format!("^(?:{pattern})"));
        let regex =
            regex.map_err(|_| self.bad_parameters(format!("`{pattern}` is not a regular expression")))?;
        Ok((0..count).filter(|number| regex.is_match(&format!("{number:03}"))).collect())
    }

    fn points(&self, text: &str) -> Result<f64> {
        let points = text.parse::<f64>().ok().filter(|points| points.is_finite() && *points >= 0.0);
        points.ok_or_else(|| self.bad_parameters(format!("`{text}` is not a number of 0 or more")))
    }

    fn bad_parameters(&self, cause: String) -> Error {
        self.document.fault(&[PARAMETERS], cause)
    }
}

/// `None` for a standard stream, which is the default only in `task.yaml.orig`.
fn stream_file(document: &Document, key: &str, usual: &str) -> Result<Option<String>> {
    match document.parse::<Value>()?.get(key) {
        None if settings_files::is_called(document.path().file_name().unwrap_or_default(), FILE) => {
            Ok(Some(usual.into()))
        }
        None | Some(Value::Null) => Ok(None),
        Some(Value::Text(name)) if name.is_empty() => Ok(None),
        Some(Value::Text(name)) if is_plain_name(name) => Ok(Some(name.clone())),
        Some(_) => Err(document.fault(&[key], format!("`{key}` takes a file's name, without a folder"))),
    }
}

fn is_plain_name(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|own| own == name)
}
