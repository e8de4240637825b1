//! The `[[tests]]` tables of `casejudge.toml`, each of which declares a suite of unit tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::groups::MAX_POINTS;
use super::values::{Size, Time};
use crate::files;
use crate::model::{
    CaseSpec, Framework, FromReference, Limits, SourceLocation, TestRunner, TestSetup, TestSuite,
};
use crate::units::Bytes;

/// The default time limit of one test. Few unit tests are written with a limit in mind.
const TEST_TIME: Duration = Duration::from_secs(10);
/// The default output limit of a `run` line, which has to leave room for a compiler's files.
const LINE_OUTPUT: Bytes = Bytes::mib(512);

/// One `[[tests]]` table as it is written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct TestsEntry {
    pub(crate) name: String,
    pub(crate) files: Option<PathBuf>,
    framework: Option<FrameworkName>,
    run: Option<String>,
    pub(crate) points: Option<f64>,
    #[serde(default)]
    weights: BTreeMap<String, f64>,
    #[serde(default)]
    pub(crate) hidden: bool,
    #[serde(alias = "time_limit")]
    time_limit: Option<Time>,
    #[serde(alias = "memory_limit")]
    memory_limit: Option<Size>,
    from_reference: Option<FromReference>,
}

/// The value of `framework`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct FrameworkName(Framework);

impl TryFrom<String> for FrameworkName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.to_lowercase().replace(' ', "").as_str() {
            "unittest" => Ok(Self(Framework::Unittest)),
            "pytest" => Ok(Self(Framework::Pytest)),
            "junit" | "junit4" | "junit5" => Ok(Self(Framework::Junit)),
            _ => Err(format!(
                "`{name}` is not unittest, pytest or junit; for another framework, give a `run` line that writes \
                 JUnit XML to {{report}}"
            )),
        }
    }
}

impl TestsEntry {
    /// Checks the entry, and prefixes its path with `folder`. An error is worded to follow "the suite `NAME`".
    pub(super) fn check(&mut self, folder: &Path) -> Result<(), String> {
        self.files = self.files.take().map(|files| folder.join(files));
        if self.name.split('/').any(|part| matches!(part.trim(), "" | "." | "..")) {
            return Err("needs a name like that of a folder".into());
        }
        match (&self.framework, &self.run, &self.files) {
            (Some(_), Some(_), _) => return Err("has both `framework` and `run`; keep one".into()),
            (None, None, _) => return Err("needs a `framework` or a `run` line".into()),
            (None, Some(line), _) if line.trim().is_empty() => return Err("has an empty `run` line".into()),
            (Some(_), None, None) => return Err("needs `files`, the folder that holds its tests".into()),
            (_, _, Some(files)) if !files.is_dir() => {
                return Err(format!("has the files {}, which is not a folder", files::escaped(files)));
            }
            _ => {}
        }
        if self.points.iter().chain(self.weights.values()).any(|value| !(0.0..MAX_POINTS).contains(value)) {
            return Err("needs points and weights of 0 or more".into());
        }
        match self.weights.keys().find_map(|pattern| globset::Glob::new(pattern).err()) {
            Some(error) => Err(format!("has a weight whose name is no glob: {error}")),
            None => Ok(()),
        }
    }

    /// Makes the suite called `id`. `spec` has the settings of its folder, and no flags have been applied to it yet.
    pub(crate) fn suite(&self, id: Arc<str>, origin: SourceLocation, mut spec: CaseSpec) -> TestSuite {
        let runner = match &self.framework {
            Some(name) => TestRunner::Framework(name.0),
            None => TestRunner::Line(self.run.clone().unwrap_or_default()),
        };
        let limits = &mut spec.limits;
        limits.time = self.time_limit.map(|time| time.0).or(limits.time);
        limits.memory = self.memory_limit.map(|size| size.0).or(limits.memory);
        if self.run.is_some() {
            let Limits { cpu, memory, output, .. } = Limits::generous(LINE_OUTPUT);
            limits.time.get_or_insert(cpu);
            limits.memory.get_or_insert(memory);
            limits.output.get_or_insert(output);
        }
        limits.time.get_or_insert(TEST_TIME);
        spec.scoring.group = Arc::clone(&id);
        let reference = spec.validation.reference.as_ref().map(|recipe| recipe.path.clone());
        let solution_files = self.from_reference.as_ref().map(|shown| shown.files.clone());
        let setup = TestSetup {
            files: self.files.clone(),
            runner,
            reference,
            solution_files,
            is_hidden: spec.hidden,
        };
        Arc::make_mut(&mut spec.tool_settings).tests = Some(setup);
        let weights = self.weights.clone().into_iter().collect();
        TestSuite {
            id,
            name: self.name.clone(),
            origin,
            spec,
            weights,
            from_reference: self.from_reference.clone(),
        }
    }
}
