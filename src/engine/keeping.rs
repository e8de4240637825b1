//! Keeps what a solution wrote where its case expects something else, so that `accept` can make that the answer.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::{OpenCase, identity};
use crate::error::Result;
use crate::files::{self, Content};
use crate::formats;
use crate::model::{Case, CaseResult, CaseSpec, Fingerprint, Verdict};
use crate::parallel::lock;
use crate::store::Key;
use crate::units::Bytes;

const MOST_KEPT: Bytes = Bytes::mib(512);

/// For a run of one solution.
pub(crate) struct Keeper(Mutex<Kept>);

pub(crate) struct Kept {
    /// By id. The error says why its output is no answer.
    pub(crate) cases: HashMap<String, Result<KeptCase, String>>,
    /// All files, one after another.
    pub(crate) bytes: SpooledTempFile,
    length: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct KeptCase {
    /// See [`state_of`].
    pub(crate) state: Key,
    pub(crate) files: Vec<KeptFile>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct KeptFile {
    /// The absolute path of the file that it would replace.
    place: OsString,
    pub(crate) range: Range<u64>,
    pub(crate) hash: u64,
}

impl KeptFile {
    pub(crate) fn place(&self) -> &Path {
        Path::new(&self.place)
    }
}

impl KeptCase {
    fn has_bytes_of(&self, other: &Self) -> bool {
        self.files.iter().map(|file| file.hash).eq(other.files.iter().map(|file| file.hash))
    }
}

/// Changes if anything does that a case gives to a solution, or expects of it.
pub(crate) fn state_of(case: &Case) -> Result<Key> {
    Ok(state(OpenCase::open(case, false)?.fingerprint()?, &case.spec))
}

fn state(fingerprint: Fingerprint, spec: &CaseSpec) -> Key {
    Key::of("case", 1, &(fingerprint, identity::of_shared_parts(spec)))
}

impl Default for Keeper {
    fn default() -> Self {
        Self(Mutex::new(Kept { cases: HashMap::new(), bytes: Content::empty_spool(), length: 0 }))
    }
}

impl Keeper {
    pub(crate) fn into_kept(self) -> Kept {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        lock(&self.0)
    }
}

impl Kept {
    fn add(&mut self, place: &Path, content: &Content) -> io::Result<KeptFile> {
        let start = self.length;
        files::for_each_chunk(content.source(), |chunk| {
            if self.length > MOST_KEPT.0 {
                return Err(io::Error::other(format!(
                    "a run keeps {MOST_KEPT}; run fewer cases with --filter"
                )));
            }
            self.length += chunk.len() as u64;
            self.bytes.write_all(chunk)
        })?;
        let place = std::path::absolute(place)?.into();
        Ok(KeptFile { place, range: start..self.length, hash: content.fingerprint()? })
    }
}

/// Where one case's files go.
#[derive(Clone, Copy)]
pub(super) struct Basket<'a> {
    pub(super) keeper: &'a Keeper,
    pub(super) case: &'a Case,
    pub(super) fingerprint: Fingerprint,
}

/// What is kept of one run. It does nothing for a case that has no basket.
pub(super) struct Harvest<'a> {
    basket: Option<Basket<'a>>,
    files: Result<Vec<KeptFile>, String>,
}

impl<'a> Harvest<'a> {
    pub(super) fn new(case: &OpenCase<'a>) -> Self {
        Self { basket: case.basket, files: Ok(Vec::new()) }
    }

    /// `result` is that of the output alone.
    pub(super) fn wants_output(&self, result: &CaseResult) -> bool {
        self.basket.is_some_and(|own| result.verdict == Verdict::WrongAnswer || own.case.lacks_answer())
    }

    pub(super) fn add_output(&mut self, output: &Content) {
        let Some(Basket { case, .. }) = self.basket else { return };
        match (&case.answer, &case.spec.extras) {
            (Some(answer), _) => self.add(Some(answer), output),
            (None, Some(extras)) => self.add(extras.answer.file(), output),
            (None, None) => self.add(Some(&formats::answer_path_for(&case.input)), output),
        }
    }

    /// `place` is `None` for what no file holds.
    pub(super) fn add(&mut self, place: Option<&Path>, content: &Content) {
        let (Some(basket), Ok(files)) = (self.basket, &mut self.files) else { return };
        let Some(place) = place else {
            return self.refuse("what it expects is in no file of its own; edit the comments in its input");
        };
        let added = basket.keeper.kept().add(place, content);
        match added {
            Ok(file) => files.push(file),
            Err(error) => self.refuse(&format!("its output could not be kept: {error}")),
        }
    }

    pub(super) fn refuse(&mut self, cause: &str) {
        self.files = Err(cause.into());
    }

    pub(super) fn finish(self) {
        let Some(Basket { keeper, case, fingerprint }) = self.basket else { return };
        if !self.files.as_ref().is_ok_and(Vec::is_empty) {
            let mut kept = self.files.map(|files| KeptCase { state: state(fingerprint, &case.spec), files });
            let cases = &mut keeper.kept().cases;
            match (cases.get(&*case.id), &kept) {
                (Some(Err(_)), _) => return,
                (Some(Ok(first)), Ok(again))
                    if case.spec.checking.masks.is_empty() && !first.has_bytes_of(again) =>
                {
                    kept = Err("its output differs from run to run".into());
                }
                _ => {}
            }
            cases.insert(case.id.to_string(), kept);
        }
    }
}
