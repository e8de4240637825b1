//! Writes the files that `--refresh` and `--write-answers` ask for, where that is safe.
//!
//! A case only *proposes* its new files. They are written after all cases have been inspected, because a later case
//! may show that the reference solution is wrong, or may share one of the files through a link.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::mem;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::{NamedTempFile, TempPath};

use super::report::ValidationReport;
use crate::error::{IoContext, Result};
use crate::files::{self, Content, FileData};
use crate::model::{Case, CaseSpec, Finding, FindingCode, Suite};

/// The new files of one case, which are approved or refused together.
#[derive(Default)]
pub(super) struct Proposal {
    pub(super) files: Vec<NewFile>,
    /// The path of the reference solution, if the new answer is its output.
    pub(super) reference: Option<PathBuf>,
    /// The findings that writing the files resolves. They are reported only if the files are not written.
    pub(super) findings: Vec<Finding>,
}

/// A file that is to be written.
pub(super) struct NewFile {
    pub(super) path: PathBuf,
    pub(super) content: NewContent,
    /// Whether it replaces an existing file. If not, it is an error to find one there.
    pub(super) replaces: bool,
}

/// Where the content of a [`NewFile`] is held until it is written.
pub(super) enum NewContent {
    Bytes(Vec<u8>),
    /// A generated file in the cache.
    Cached(PathBuf),
    Temporary(TempPath),
}

impl NewContent {
    /// Copies a program's output to disk, since a large set's outputs fit neither in memory nor in open files.
    pub(super) fn from_output(output: &Content) -> Result<Self> {
        let copy = NamedTempFile::new().and_then(|mut file| {
            files::for_each_chunk(output.source(), |chunk| file.write_all(chunk))?;
            Ok(Self::Temporary(file.into_temp_path()))
        });
        copy.cannot("store", "the reference solution's output")
    }

    fn data(&self) -> FileData<'_> {
        match self {
            Self::Bytes(bytes) => FileData::Bytes(bytes),
            Self::Cached(path) => FileData::File(path),
            Self::Temporary(path) => FileData::File(path),
        }
    }

    fn equals(&self, other: &Self) -> bool {
        match (self.data(), other.data()) {
            (FileData::Bytes(left), FileData::Bytes(right)) => left == right,
            (data, FileData::File(path)) | (FileData::File(path), data) => data.is_at(path).unwrap_or(false),
        }
    }
}

/// A proposal, with the settings of its case if it is for a judged case.
type CaseProposal<'a> = (Option<&'a CaseSpec>, Proposal);

/// All of the proposals of one validation.
#[derive(Default)]
pub(super) struct WritePlan<'a> {
    pub(super) proposals: Vec<CaseProposal<'a>>,
    /// The paths of the reference solutions that were shown to be wrong, each with the first case that showed it.
    wrong_references: BTreeMap<&'a Path, &'a Case>,
}

impl<'a> WritePlan<'a> {
    /// Records that `case` shows its reference solution to be wrong, so that no answer from it is written.
    pub(super) fn distrust_reference(&mut self, case: &'a Case) {
        if let Some(reference) = &case.spec.validation.reference {
            self.wrong_references.entry(&reference.path).or_insert(case);
        }
    }

    /// Writes the proposals that are safe. For the others, it reports the findings that they would have resolved.
    pub(super) fn execute(self, suite: &Suite, report: &mut ValidationReport) {
        let mut approved = Vec::new();
        for (spec, proposal) in self.proposals {
            if let Some(reference) = proposal.reference.as_deref()
                && let Some(case) = self.wrong_references.get(reference)
            {
                report.add_note(format!(
                    "no answer of {} was written, since it fails {}; if it is right, name it with --reference",
                    reference.display(),
                    case.id
                ));
                add_findings(report, spec, proposal.findings);
            } else if report.complete {
                approved.push((spec, proposal));
            } else {
                // The cases that were not inspected might have shown the reference solution to be wrong.
                add_findings(report, spec, proposal.findings);
            }
        }
        drop_link_conflicts(suite, &mut approved, report);

        let write_all = |(_, proposal): &CaseProposal| proposal.files.iter().map(write_file).collect();
        let results: Vec<Vec<Result<()>>> = approved.par_iter().map(write_all).collect();
        for ((spec, proposal), results) in approved.into_iter().zip(results) {
            for (file, result) in proposal.files.iter().zip(results) {
                match result {
                    Ok(()) => report.written.push(files::name_text(&file.path)),
                    Err(error) => add_findings(
                        report,
                        spec,
                        [Finding::new(FindingCode::CannotCheck, &file.path, None, error)],
                    ),
                }
            }
        }
    }
}

fn write_file(file: &NewFile) -> Result<()> {
    file.content.data().with_source(|source| {
        if !file.replaces {
            return files::create(&file.path, source);
        }
        files::replace(&file.path, |target| files::for_each_chunk(source, |chunk| target.write_all(chunk)))
    })
}

fn add_findings(
    report: &mut ValidationReport,
    spec: Option<&CaseSpec>,
    findings: impl IntoIterator<Item = Finding>,
) {
    match spec {
        Some(spec) => report.add_case_findings(spec, findings),
        None => report.findings.extend(findings),
    }
}

/// Drops, and reports, the proposals that would change another case's file through a link.
///
/// A file that has several names is replaced only if the same content is proposed under all of them, as it is when a
/// group includes another's cases.
fn drop_link_conflicts(suite: &Suite, proposals: &mut Vec<CaseProposal>, report: &mut ValidationReport) {
    if !proposals.iter().flat_map(|(_, proposal)| &proposal.files).any(|file| file.replaces) {
        return;
    }
    let mut links_to: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
    for link in suite.cases.iter().flat_map(files_on_disk).filter(|path| path.is_symlink()) {
        links_to.entry(files::resolve(link)).or_default().push(files::resolve_parent(link));
    }
    // Dropping one proposal may put another in conflict, so this repeats until none is.
    loop {
        let new_files = proposals.iter().flat_map(|(_, proposal)| &proposal.files);
        let proposed: HashMap<PathBuf, &NewContent> =
            new_files.map(|file| (files::resolve_parent(&file.path), &file.content)).collect();
        let conflict = |file: &NewFile| {
            let (location, target) = (files::resolve_parent(&file.path), files::resolve(&file.path));
            let mut names = links_to.get(&target).into_iter().flatten().chain([&target]);
            let agrees = |name: &PathBuf| proposed.get(name).is_some_and(|new| new.equals(&file.content));
            let other = names.find(|name| **name != location && !agrees(name))?;
            let other = files::relative_to_current_dir(other).display();
            let message = format!("it was not replaced, since a link makes it the same file as {other}");
            let fix = "replace the link with a copy of the file";
            Some(Finding { fix, ..Finding::new(FindingCode::CannotCheck, &file.path, None, message) })
        };
        let conflicts: Vec<Option<Finding>> = proposals
            .iter()
            .map(|(_, proposal)| proposal.files.iter().filter(|file| file.replaces).find_map(conflict))
            .collect();
        if conflicts.iter().all(Option::is_none) {
            return;
        }
        for ((spec, proposal), conflict) in mem::take(proposals).into_iter().zip(conflicts) {
            match conflict {
                Some(finding) => add_findings(report, spec, proposal.findings.into_iter().chain([finding])),
                None => proposals.push((spec, proposal)),
            }
        }
    }
}

/// Lists a case's files. A declared case may point at files in the cache, and still have copies on disk.
fn files_on_disk(case: &Case) -> impl Iterator<Item = &Path> {
    let declared = case
        .declared
        .iter()
        .flat_map(|declaration| [&declaration.input_location, &declaration.answer_location]);
    case.files().chain(declared.map(PathBuf::as_path))
}
