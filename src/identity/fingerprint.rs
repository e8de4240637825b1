//! The short hash by which reports and baselines recognise a case, even after it has been renamed.
//!
//! Saved baselines contain fingerprints, so what is hashed here must stay the same in every release.

use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

use crate::error::{IoContext, Result};
use crate::files::Content;
use crate::judge::{OpenCase, open_expected};
use crate::model::{CaseExtras, CaseSpec, Fingerprint, InputKind, OutputChannel};

/// The fingerprint of a case that has just been opened, before its answer is prepared.
pub(crate) fn fingerprint(case: &OpenCase) -> Result<Fingerprint> {
    let answer = match &case.answer {
        Some(answer) => answer.fingerprint().cannot("read", case.answer_path.unwrap_or(case.input_path))?,
        None => 0,
    };
    let input = match case.saved_input_hash {
        Some(hash) => hash,
        None => case.input.fingerprint().cannot("read", case.input_path)?,
    };
    Ok(match &case.spec.extras {
        None => Fingerprint::of([input, answer].map(u64::to_le_bytes).as_flattened()),
        Some(extras) => Fingerprint::of(
            [input, answer, hash_extras(case.spec, extras)?].map(u64::to_le_bytes).as_flattened(),
        ),
    })
}

/// Hashes what a case has besides its input and answer. No name goes in that renaming the case would change.
fn hash_extras(spec: &CaseSpec, extras: &CaseExtras) -> Result<u64> {
    let mut hasher = Xxh3Default::new();
    let mut add = |kind: u8, name: &[u8], value: u64| {
        for part in [&[kind], name, &[0], &value.to_le_bytes()] {
            hasher.update(part);
        }
    };
    for argument in &spec.io.arguments {
        add(b'a', argument.as_bytes(), 0);
    }
    if let Some(folder) = &spec.io.files {
        for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let entry = entry.cannot("read", folder)?;
            if !entry.file_type().is_dir() {
                let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                add(b'f', name.as_os_str().as_encoded_bytes(), hash_file(entry.path())?);
            }
        }
    }
    for file in extras.provided_files.iter().filter(|file| file.is_case_specific) {
        add(b'g', b"", hash_file(&file.source)?);
    }
    if let Some(exit) = &extras.exit {
        add(b'x', b"", exit.code.map_or(u64::MAX, |code| code as u64));
    }
    for output in &extras.expected_outputs {
        let expected = open_expected(&output.expected)?.fingerprint().cannot("read", "what is expected")?;
        match (&output.channel, &extras.input) {
            (OutputChannel::StandardError, _) => add(b'e', b"", expected),
            (OutputChannel::File(_), InputKind::FromLayout(_)) => add(b'w', b"", expected),
            (OutputChannel::File(name), _) => add(b'w', name.as_os_str().as_encoded_bytes(), expected),
        }
    }
    Ok(hasher.digest())
}

fn hash_file(path: &Path) -> Result<u64> {
    Content::open(path)?.fingerprint().cannot("read", path)
}
