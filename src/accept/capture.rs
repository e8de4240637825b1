//! Captures what a solution wrote where its case expects something else, while the run goes on.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use crate::error::Result;
use crate::files::{self, Content};
use crate::judge::{Mismatches, RunResult};
use crate::model::{Case, Fingerprint};
use crate::parallel::lock;
use crate::store::Key;
use crate::units::Bytes;
use crate::{discover, identity};

/// The most that one run captures.
const MOST_BYTES: Bytes = Bytes::mib(512);

/// The wrong outputs of a run of one solution.
pub(crate) struct CapturedOutputs(Mutex<Captured>);

/// What was captured for each case, by its id. An error says why the case's output cannot become its answer.
pub(super) type CapturedCases = HashMap<String, Result<CapturedCase, String>>;

struct Captured {
    cases: CapturedCases,
    /// The bytes of all files, one after another.
    bytes: SpooledTempFile,
    length: u64,
}

/// The files that would make one case pass.
#[derive(Serialize, Deserialize)]
pub(super) struct CapturedCase {
    /// The case's [`accept_key`](identity::accept_key) at the time of the run.
    pub(super) key: Key,
    pub(super) files: Vec<CapturedFile>,
}

/// The new content of one answer file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CapturedFile {
    path: OsString,
    /// Where the content is among the run's captured bytes.
    pub(super) range: Range<u64>,
    pub(super) hash: u64,
}

impl CapturedFile {
    /// The absolute path of the file that this would replace.
    pub(super) fn path(&self) -> &Path {
        Path::new(&self.path)
    }
}

impl Default for CapturedOutputs {
    fn default() -> Self {
        Self(Mutex::new(Captured { cases: HashMap::new(), bytes: Content::empty_spool(), length: 0 }))
    }
}

impl CapturedOutputs {
    /// Captures the outputs of `run` that `mismatches` names. It fails only if a cached output is gone.
    pub(crate) fn add(
        &self,
        case: &Case,
        fingerprint: Fingerprint,
        run: &RunResult,
        mismatches: &Mismatches,
    ) -> Result<()> {
        let extras = case.spec.extras.as_deref();
        let exit_code = mismatches.exit_code.map(|code| Content::Small(format!("{code}\n").into()));
        let mut replacements: Vec<(Option<PathBuf>, Option<&Content>)> = Vec::new();
        if let Some(output) = run.output().filter(|_| mismatches.output || case.has_no_answer()) {
            replacements.push((answer_path(case), Some(output.content()?)));
        }
        if let (Some(extras), Some(run)) = (extras, run.program_run()) {
            for index in &mismatches.other_outputs {
                let path = extras.expected_outputs[*index].expected.file().map(PathBuf::from);
                replacements.push((path, run.other_outputs[*index].as_ref()));
            }
            if let (Some(expected), Some(code)) = (&extras.exit, &exit_code) {
                replacements.push((expected.file.clone(), Some(code)));
            }
        }
        if replacements.is_empty() {
            return Ok(());
        }

        let key = identity::accept_key(fingerprint, &case.spec);
        let captured = &mut *lock(&self.0);
        let files = if mismatches.has_crashed {
            Err("the solution crashed, as its standard error shows".into())
        } else {
            captured.add_files(replacements)
        };
        captured.record(case, files.map(|files| CapturedCase { key, files }));
        Ok(())
    }

    /// The captured cases, and the bytes that their ranges refer to.
    pub(super) fn into_parts(self) -> (CapturedCases, Content) {
        let Captured { cases, bytes, .. } = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        (cases, bytes.into())
    }
}

impl Captured {
    /// Stores the new content for each path. A missing path or content makes the whole case unacceptable.
    fn add_files(
        &mut self,
        files: Vec<(Option<PathBuf>, Option<&Content>)>,
    ) -> Result<Vec<CapturedFile>, String> {
        let add = |(path, content): (Option<PathBuf>, Option<&Content>)| {
            let content = content.ok_or("the solution did not write a file that it must")?;
            let path =
                path.ok_or("what it expects is in no file of its own; edit the comments in its input")?;
            self.add_file(&path, content).map_err(|error| format!("its output could not be kept: {error}"))
        };
        files.into_iter().map(add).collect()
    }

    fn add_file(&mut self, path: &Path, content: &Content) -> io::Result<CapturedFile> {
        let start = self.length;
        files::for_each_chunk(content.source(), |chunk| {
            if self.length > MOST_BYTES.0 {
                return Err(io::Error::other(format!(
                    "a run keeps {MOST_BYTES}; run fewer cases with --filter"
                )));
            }
            self.length += chunk.len() as u64;
            self.bytes.write_all(chunk)
        })?;
        let path = std::path::absolute(path)?.into();
        Ok(CapturedFile { path, range: start..self.length, hash: content.fingerprint()? })
    }

    /// Records what was captured for `case`. If it is run several times, all runs must have written the same.
    fn record(&mut self, case: &Case, mut new: Result<CapturedCase, String>) {
        let hashes =
            |captured: &CapturedCase| captured.files.iter().map(|file| file.hash).collect::<Vec<_>>();
        match (self.cases.get(&*case.id), &new) {
            (Some(Err(_)), _) => return,
            // Masks are there to hide what differs from run to run.
            (Some(Ok(first)), Ok(again))
                if case.spec.checking.masks.is_empty() && hashes(first) != hashes(again) =>
            {
                new = Err("its output differs from run to run".into());
            }
            _ => {}
        }
        self.cases.insert(case.id.to_string(), new);
    }
}

/// The file that holds the case's answer, or would. It is `None` if the answer is in comments in the input.
fn answer_path(case: &Case) -> Option<PathBuf> {
    match (&case.answer, &case.spec.extras) {
        (Some(answer), _) => Some(answer.to_path_buf()),
        (None, Some(extras)) => extras.answer.file().map(PathBuf::from),
        (None, None) => Some(discover::answer_path_for(&case.input)),
    }
}
