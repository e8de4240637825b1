//! Writes out the cases that a package or set declares.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::build::Builder;
use crate::engine::Event;
use crate::engine::making::{Kept, MadeCase, Maker};
use crate::error::{Error, Result};
use crate::exec::Sandbox;
use crate::files::{self, FileData};
use crate::model::{Case, Fault, Suite};
use crate::report::audience::Audience;
use crate::report::progress::ProgressSink;
use crate::store::FileHashes;

#[derive(Default)]
pub(crate) struct Written {
    pub(crate) cases: usize,
    /// Why each of the others could not be made.
    pub(crate) failures: Vec<String>,
    /// Where what was made is not what it is said to be, or was not checked.
    pub(crate) doubts: Vec<String>,
}

/// What lies on disk beside the declarations plays no part.
pub(crate) fn write_declared(
    suite: &Suite,
    folder: &Path,
    sandbox: &Sandbox,
    builder: &Builder,
    audience: Audience,
) -> Result<Written> {
    let (judged, mut others) = suite.declared_cases();
    let is_whole = suite.cases.iter().all(|case| case.selected);
    if !is_whole {
        others.clear();
    }
    let hashes = FileHashes::default();
    let mut maker = Maker::new(sandbox, builder, &hashes, Kept::Ignored);
    let mut progress = ProgressSink::default();
    let outcomes = maker.make(&judged, &others, &mut |event: Event| progress.take(&event))?;
    drop(progress);

    let mut written = Written { doubts: maker.notes, ..Written::default() };
    let mut made_cases = Vec::new();
    for (case, outcome) in judged.into_iter().chain(others).zip(&outcomes) {
        match (outcome, &case.declared) {
            (Err(Fault::Unmade(_, cause)) | Ok(MadeCase { answer_failure: Some(cause), .. }), _) => {
                written.failures.push(audience.error(&case.spec, &case.id, Error::setup(cause)).to_string());
            }
            (Ok(made), Some(declaration)) => made_cases.push((case, declaration, made)),
            _ => {}
        }
    }
    written.cases = made_cases.len();
    let broken = made_cases.par_iter().map(|(case, declaration, made)| {
        let findings =
            made.broken_promises(declaration).map_err(|error| audience.error(&case.spec, &case.id, error))?;
        Ok(findings.into_iter().map(|finding| audience.finding(&case.spec, finding)))
    });
    for finding in broken.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        written.doubts.push(format!("{}: {}", finding.file, finding.message));
    }

    let mut wanted = Vec::new();
    for (case, declaration, made) in made_cases {
        for (part, file) in &made.parts {
            wanted
                .push((folder.join(name_of(&declaration.place_of(part), case, suite)), FileData::File(file)));
        }
    }
    let whole_packages = if is_whole { &suite.packages[..] } else { &[] };
    for package in whole_packages {
        for (place, text) in &package.other_files {
            let within = place.strip_prefix(&package.data_folder).unwrap_or(place);
            wanted.push((folder.join(&*package.scope).join(within), FileData::Bytes(text.as_bytes())));
        }
    }
    // A case may count in several groups.
    wanted.sort_by(|left, right| left.0.cmp(&right.0));
    wanted.dedup_by(|next, first| next.0 == first.0);
    files::create_all(&wanted, &sandbox.pool.cancel)?;
    Ok(written)
}

/// A package's files keep their places in its data folder. A plain case's go where its id says.
fn name_of(place: &Path, case: &Case, suite: &Suite) -> PathBuf {
    for package in &suite.packages {
        if let Ok(within) = place.strip_prefix(&package.data_folder) {
            return Path::new(&*package.scope).join(within);
        }
    }
    Path::new(&*case.id).with_file_name(place.file_name().unwrap_or_default())
}
