//! Parses `task.yaml`, or the `task.yaml.orig` from which task-maker generates it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use regex_automata::meta::Regex;
use serde::Deserialize;

use super::plan::{MAX_SUBTASKS, Subtask, TestPlan};
use crate::discover::package::BAD_TIME_LIMIT;
use crate::discover::settings_files;
use crate::discover::yaml::{Value, YamlFile};
use crate::error::{Error, Result};
use crate::files::{self, name_text};
use crate::model::Diagnostic;
use crate::units::{self, Bytes};

pub(super) const FILE: &str = "task.yaml";
pub(super) const ORIGINAL_FILE: &str = "task.yaml.orig";
/// A `task.yaml` with none of these keys belongs to some other tool.
pub(super) const IDENTIFYING_KEYS: [&str; 6] =
    ["time_limit", "memory_limit", "memlimit", "n_input", "infile", "output_only"];
const KEYS: &str = "name nome_breve title nome time_limit timeout memory_limit memlimit infile outfile output_only \
    n_input total_value score_type score_type_parameters score_precision score_mode primary_language \
    difficulty syllabuslevel num_processes user_io public_testcases risultati feedback_level token_mode \
    token_max_number token_min_interval token_gen_initial token_gen_number token_gen_interval token_gen_max \
    token_initial token_max token_total token_gen_time max_submission_number max_user_test_number \
    min_submission_interval min_user_test_interval output_optional output_optional_testcases version";
const PARAMETERS: &str = "score_type_parameters";

/// The keys of `task.yaml` that affect judging, as they are written.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TaskYaml {
    name: Option<String>,
    time_limit: Option<f64>,
    memory_limit: Option<u32>,
    // These are the older names of the three keys above. A file may have both, and the newer one then counts.
    nome_breve: Option<String>,
    timeout: Option<f64>,
    memlimit: Option<u32>,
    n_input: Option<usize>,
    total_value: Option<f64>,
    score_type: Option<String>,
    score_type_parameters: Value,
    output_only: Value,
}

/// The checked settings of a task.
pub(super) struct TaskSettings {
    document: YamlFile,
    file: TaskYaml,
    pub(super) name: String,
    pub(super) time: Option<Duration>,
    pub(super) memory: Option<Bytes>,
    /// The file that solutions read, or `None` for standard input.
    pub(super) input_file: Option<String>,
    /// The file that solutions write, or `None` for standard output.
    pub(super) output_file: Option<String>,
    pub(super) input_count: Option<usize>,
}

/// Returns the path of the task's settings file. `task.yaml.orig` is preferred.
pub(super) fn path_in(folder: &Path) -> Result<PathBuf> {
    settings_files::find(folder, ORIGINAL_FILE)?.map_or_else(|| settings_files::locate(folder, FILE), Ok)
}

impl TaskSettings {
    pub(super) fn read(folder: &Path, notes: &mut Vec<Diagnostic>) -> Result<Self> {
        let path = path_in(folder)?;
        let document = YamlFile::new(&path, files::read_text(&path)?);
        let file: TaskYaml = document.parse()?;
        notes.extend(document.unknown_keys(&[], document.keys()?, KEYS));
        if file.output_only.text().is_some_and(|word| word.eq_ignore_ascii_case("true")) {
            let cause =
                "this task takes outputs; programs are judged all the same, and outputs with --outputs DIR";
            notes.push(Diagnostic::from_error(&document.error(&["output_only"], cause)));
        }
        let bad_time = || document.error(&["time_limit"], BAD_TIME_LIMIT);
        let folder_name = || name_text(files::resolve(folder).file_name().unwrap_or_default());
        Ok(Self {
            name: file
                .name
                .clone()
                .or(file.nome_breve.clone())
                .filter(|name| is_plain_name(name))
                .unwrap_or_else(folder_name),
            time: file
                .time_limit
                .or(file.timeout)
                .map(|seconds| units::seconds(seconds).ok_or_else(bad_time))
                .transpose()?,
            memory: file.memory_limit.or(file.memlimit).map(|mebibytes| Bytes::mib(mebibytes.into())),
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

    /// Returns whether the file has all three keys with which CMS ignores `gen/GEN`.
    pub(super) fn overrides_listed_subtasks(&self) -> bool {
        let has_parameters = !matches!(self.file.score_type_parameters, Value::Null);
        has_parameters && self.file.score_type.is_some() && self.file.n_input.is_some()
    }

    /// Applies the score type and its parameters to `plan`.
    ///
    /// Where CMS and task-maker would score a task differently, this follows CMS, which is what scores the contest.
    /// The exception is a `score_type` without parameters, which only task-maker reads.
    pub(super) fn apply_to(
        &self,
        plan: &mut TestPlan,
        has_checker: bool,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let mut note =
            |key: &str, cause: &str| notes.push(Diagnostic::from_error(&self.document.error(&[key], cause)));
        // From `task.yaml.orig`, task-maker writes settings that make CMS sum a single subtask, as it does itself.
        let is_original = is_original(&self.document);
        let mut sums_by_default = !plan.lists_subtasks || (is_original && plan.subtasks.len() == 1);
        match &self.file.score_type_parameters {
            Value::Null => match self.file.total_value.filter(|_| !plan.lists_subtasks) {
                Some(total) if total >= 0.0 && total.is_finite() => plan.subtasks[0].points = total,
                Some(_) => {
                    return Err(self.document.error(&["total_value"], "this must be a number of 0 or more"));
                }
                None => {}
            },
            _ if plan.lists_subtasks && !self.overrides_listed_subtasks() => {
                note(
                    PARAMETERS,
                    "not used: these replace the listed subtasks only with `score_type` and `n_input`",
                );
            }
            Value::List(groups) => {
                plan.replace_subtasks(self.subtasks(groups, plan)?)?;
                sums_by_default = false;
            }
            each => {
                let points = self.points(each.text().unwrap_or_default())? * plan.cases.len() as f64;
                let cases = (0..plan.cases.len()).collect();
                plan.replace_subtasks(vec![Subtask { line: 1, points, cases, ..Subtask::default() }])?;
            }
        }
        plan.is_summed = match self.file.score_type.as_deref().map(str::to_ascii_lowercase).as_deref() {
            None => sums_by_default,
            Some("sum") => true,
            Some("min" | "groupmin") => false,
            // GroupMul differs from GroupMin only if a checker can give partial credit.
            Some("groupmul") if !has_checker => false,
            Some(_) => {
                let cause = "not judged: only the score types Sum and GroupMin are supported";
                return Err(self.document.error(&["score_type"], cause));
            }
        };
        if plan.is_summed != sums_by_default && !is_original && !self.overrides_listed_subtasks() {
            note(
                "score_type",
                "CMS would ignore this, because it also needs `score_type_parameters` and `n_input`",
            );
        }
        Ok(())
    }

    /// Builds the subtasks from `score_type_parameters`. Each of `groups` is `[POINTS, CASES]`, or a map with
    /// `max_score` and `testcases`. The cases are a count, a list of numbers, or a regular expression for
    /// three-digit numbers.
    fn subtasks(&self, groups: &[Value], plan: &TestPlan) -> Result<Vec<Subtask>> {
        if groups.len() > MAX_SUBTASKS {
            return Err(self.bad_parameters(format!("there are over {MAX_SUBTASKS} subtasks")));
        }
        let mut subtasks = Vec::new();
        // The range goes one past the last case, so that an excessive count is detected below.
        let mut uncounted = 0..=plan.cases.len();
        for group in groups {
            let (points, cases) = match group {
                Value::List(pair) => (pair.first(), pair.get(1)),
                map => (map.get("max_score"), map.get("testcases")),
            };
            let cases = match cases {
                Some(Value::Bare(count)) => uncounted.by_ref().take(self.points(count)? as usize).collect(),
                Some(Value::Text(pattern)) => self.matching(pattern, plan.cases.len())?,
                Some(Value::List(names)) => {
                    let numbers: Option<_> = names.iter().map(|name| name.text()?.parse().ok()).collect();
                    numbers.unwrap_or_default()
                }
                _ => Vec::new(),
            };
            let points = self.points(points.and_then(Value::text).unwrap_or_default())?;
            if cases.is_empty() || cases.iter().any(|number| *number >= plan.cases.len()) {
                return Err(self.bad_parameters(format!(
                    "subtask {} names no case, or one that does not exist",
                    subtasks.len() + 1
                )));
            }
            subtasks.push(Subtask { line: 1, points, cases, ..Subtask::default() });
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
        self.document.error(&[PARAMETERS], cause)
    }
}

/// Returns the file that `key` names in place of a standard stream, or `None` for the stream itself. A
/// missing key means `usual` in `task.yaml`, but the stream in `task.yaml.orig`.
fn stream_file(document: &YamlFile, key: &str, usual: &str) -> Result<Option<String>> {
    match document.parse::<Value>()?.get(key) {
        None if !is_original(document) => Ok(Some(usual.into())),
        None | Some(Value::Null) => Ok(None),
        Some(Value::Text(name)) if name.is_empty() => Ok(None),
        Some(Value::Text(name)) if is_plain_name(name) => Ok(Some(name.clone())),
        Some(_) => Err(document.error(&[key], format!("`{key}` takes a file's name, without a folder"))),
    }
}

/// Returns whether `document` is a `task.yaml.orig`.
fn is_original(document: &YamlFile) -> bool {
    settings_files::name_matches(document.path().file_name().unwrap_or_default(), ORIGINAL_FILE)
}

fn is_plain_name(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|last| last == name)
}
