//! Writes the cases that a package or set declares into a folder.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::content_checks::check_contents;
use super::pipeline::{GeneratedCase, PartFiles, generate_cases};
use super::task::ExistingFiles;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::files::{self, FileData};
use crate::model::{Case, CaseError, Declaration, Suite};
use crate::report::audience::Audience;
use crate::report::progress::ProgressSink;

/// What [`write_declared`] did. The messages hold only what its audience may see.
#[derive(Default)]
pub(crate) struct WriteSummary {
    /// The number of cases that were written.
    pub(crate) cases: usize,
    /// Why each of the other cases, or a part of the suite, was left out.
    pub(crate) errors: Vec<String>,
    /// The checks on the written files that failed or were skipped.
    pub(crate) warnings: Vec<String>,
}

/// A case that was generated in full.
struct ReadyCase<'a> {
    case: &'a Case,
    declaration: &'a Declaration,
    parts: PartFiles,
}

/// Generates the declared cases of the suite that was read from `source`, and writes them under `folder`.
///
/// Data that is on disk beside the declarations plays no part. If a file under `folder` already has other content,
/// nothing is written. Self-tests and a package's other declared files are written only if all cases are selected.
pub(crate) fn write_declared(
    context: &Context,
    suite: &Suite,
    source: &Path,
    folder: &Path,
    audience: Audience,
) -> Result<WriteSummary> {
    let (judged, mut others) = suite.declared_cases();
    if judged.is_empty() {
        let cause = "no case here is declared, so there is nothing to make; `[[generate]]` in casejudge.toml declares some";
        return Err(Error::content(source, None, cause));
    }
    let is_whole_suite = suite.cases.iter().all(|case| case.selected);
    if !is_whole_suite {
        others.clear();
    }
    let generated = {
        let mut progress = ProgressSink::default();
        generate_cases(context, &judged, &others, ExistingFiles::Ignore, &mut |event: Event| {
            progress.take(&event)
        })?
    };

    let mut summary =
        WriteSummary { warnings: generated.notes.into_iter().collect(), ..WriteSummary::default() };
    let mut ready = Vec::new();
    for (case, result) in judged.into_iter().chain(others).zip(generated.results) {
        match (result, &case.declared) {
            (
                Err(CaseError::GenerationFailed(_, cause))
                | Ok(GeneratedCase { answer_failure: Some(cause), .. }),
                _,
            ) => {
                summary.errors.push(audience.error(&case.spec, &case.id, Error::setup(cause)).to_string());
            }
            (Ok(GeneratedCase { parts, .. }), Some(declaration)) => {
                ready.push(ReadyCase { case, declaration, parts })
            }
            _ => {}
        }
    }
    summary.cases = ready.len();
    summary.errors.extend(suite.errors.iter().map(|error| error.text.clone()));
    let warnings: Result<Vec<_>> = ready.par_iter().map(|case| case.content_warnings(audience)).collect();
    summary.warnings.extend(warnings?.into_iter().flatten());

    let mut new_files = Vec::new();
    for ReadyCase { case, declaration, parts } in &ready {
        for (part, file) in parts {
            let path = relative_path(&declaration.location_of(part), case, suite);
            new_files.push((folder.join(path), FileData::File(file)));
        }
    }
    for package in suite.packages.iter().filter(|_| is_whole_suite) {
        for (path, text) in &package.extra_declared_files {
            let path = path.strip_prefix(&package.data_folder).unwrap_or(path);
            new_files.push((folder.join(&*package.scope).join(path), FileData::Bytes(text.as_bytes())));
        }
    }
    // A case may belong to several groups.
    new_files.sort_by(|left, right| left.0.cmp(&right.0));
    new_files.dedup_by(|next, first| next.0 == first.0);
    files::create_all(&new_files, context.cancel())?;
    Ok(summary)
}

impl ReadyCase<'_> {
    /// Describes each declared hash or pattern that the case's files do not match.
    fn content_warnings(&self, audience: Audience) -> Result<Vec<String>> {
        let Case { spec, id, .. } = self.case;
        let findings =
            check_contents(self.declaration, &self.parts).map_err(|error| audience.error(spec, id, error))?;
        let shown = findings.into_iter().map(|finding| audience.finding(spec, finding));
        Ok(shown.map(|finding| format!("{}: {}", finding.file, finding.message)).collect())
    }
}

/// Returns where the file that is declared at `path` goes, within the output folder.
///
/// A package's files are arranged as in its data folder, and the files of a plain set by their case's id.
fn relative_path(path: &Path, case: &Case, suite: &Suite) -> PathBuf {
    for package in &suite.packages {
        if let Ok(within) = path.strip_prefix(&package.data_folder) {
            return Path::new(&*package.scope).join(within);
        }
    }
    Path::new(&*case.id).with_file_name(path.file_name().unwrap_or_default())
}
