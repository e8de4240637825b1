//! Decides which files `--refresh` and `--write-answers` may write, and writes them.
//!
//! Each case only proposes its new files. They are written after all cases have been inspected, because a later case
//! may show that the reference solution is wrong, or that it shares one of the files.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::{NamedTempFile, TempPath};

use super::Validator;
use super::hiding::{Facts, FullFinding};
use super::second_opinion::SecondOpinion;
use crate::engine::{Clock, OpenCase};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content, FileData};
use crate::model::{Case, CaseSpec, Code, Finding, Suite, Verdict};

/// The files of one case that are to be written, all or none.
#[derive(Default)]
pub(super) struct Proposal {
    pub(super) files: Vec<NewFile>,
    /// The path of the reference solution, if the new answer is its output.
    pub(super) reference: Option<PathBuf>,
    /// The findings that writing the files resolves. They are reported if the files are not written.
    pub(super) findings: Vec<Finding>,
}

pub(super) struct NewFile {
    pub(super) path: PathBuf,
    pub(super) content: NewContent,
    /// Whether it takes the place of an existing file.
    pub(super) replaces: bool,
}

pub(super) enum NewContent {
    Bytes(Vec<u8>),
    Cached(PathBuf),
    Temporary(TempPath),
}

impl NewContent {
    /// Copies a program's output to disk, since a large set's outputs fit neither in memory nor in open files.
    pub(super) fn of_output(output: &Content) -> Result<Self> {
        let copy = NamedTempFile::new().and_then(|mut file| {
            files::for_each_chunk(output.source(), |chunk| file.write_all(chunk))?;
            Ok(Self::Temporary(file.into_temp_path()))
        });
        copy.cannot("store", "the reference solution's output")
    }

    fn original(&self) -> FileData<'_> {
        match self {
            Self::Bytes(bytes) => FileData::Bytes(bytes),
            Self::Cached(path) => FileData::File(path),
            Self::Temporary(path) => FileData::File(path),
        }
    }

    fn equals(&self, other: &Self) -> bool {
        match (self.original(), other.original()) {
            (FileData::Bytes(left), FileData::Bytes(right)) => left == right,
            (content, FileData::File(path)) | (FileData::File(path), content) => {
                content.is_at(path).unwrap_or(false)
            }
        }
    }
}

impl Validator<'_> {
    /// Fails, with the reason, unless an answer that a program made may be written for the case.
    ///
    /// `overrules` says that the reference solution fails the answer that this one would replace.
    pub(super) fn approve_answer(
        &self,
        open: &mut OpenCase,
        answer: &Content,
        overrules: bool,
    ) -> Result<()> {
        let refuse = |cause: String| Err(Error::setup(format!("no answer was written, since {cause}")));
        if !self.can_check(open.spec) {
            return refuse("the checker did not build".into());
        }
        open.answer = Some(answer.try_clone().cannot("read", "the new answer")?);
        open.answer_path = None;
        open.settle_answer(false)?;
        if let Some(objection) = self.judge.objection_to_answer(open, answer)? {
            return refuse(objection.message);
        }
        // A built-in comparison accepts any output against itself, but an outside checker need not.
        if let Some(reference) = self.reference(open.spec)
            && open.spec.jury_programs().next().is_some()
        {
            let result = self.judge.attempt(open, "", reference, Clock::PATIENT)?;
            if result.verdict != Verdict::Accepted {
                let (verdict, cause) = (result.verdict, result.explanation());
                return refuse(format!(
                    "the reference solution gets {verdict} even with the new one: {cause}"
                ));
            }
        }
        let remedy = "name the one that is right with --reference";
        match self.second_opinion(open)? {
            SecondOpinion::Disagrees(other) => {
                refuse(format!("{other} disagrees with the reference solution; {remedy}"))
            }
            SecondOpinion::CannotRun(other) if overrules => {
                refuse(format!("{other} cannot run here to confirm the reference solution; {remedy}"))
            }
            _ => Ok(()),
        }
    }
}

/// A proposal, with the settings of the case that it is for.
pub(super) type CaseProposal<'a> = (Option<&'a CaseSpec>, Proposal);

/// Writes the proposed files, apart from those that would do harm. For these it reports the findings that remain.
///
/// `refuted` maps each reference solution that was shown to be wrong to the id of a case that it fails.
pub(super) fn write_files(
    suite: &Suite,
    proposals: Vec<CaseProposal>,
    refuted: &BTreeMap<PathBuf, String>,
    facts: &mut Facts,
) {
    let mut approved = Vec::new();
    for (spec, proposal) in proposals {
        match proposal.reference.as_ref().and_then(|reference| refuted.get_key_value(reference)) {
            Some((reference, case)) => {
                let note = format!(
                    "no answer of {} was written, since it fails {case}; if it is right, name it with --reference",
                    reference.display()
                );
                if !facts.notes.contains(&note) {
                    facts.notes.push(note);
                }
                report(spec, proposal.findings, facts);
            }
            None if facts.complete => approved.push((spec, proposal)),
            // The cases that were not inspected might have refuted the reference solution.
            None => report(spec, proposal.findings, facts),
        }
    }
    drop_shared_files(suite, &mut approved, facts);

    let write_all = |(_, proposal): &CaseProposal| proposal.files.iter().map(write).collect();
    let outcomes: Vec<Vec<Result<()>>> = approved.par_iter().map(write_all).collect();
    for ((spec, proposal), outcomes) in approved.into_iter().zip(outcomes) {
        for (file, outcome) in proposal.files.iter().zip(outcomes) {
            match outcome {
                Ok(()) => facts.written.push(files::name_text(&file.path)),
                Err(error) => report(spec, [Finding::new(Code::CannotCheck, &file.path, None, error)], facts),
            }
        }
    }
}

fn write(file: &NewFile) -> Result<()> {
    file.content.original().with_source(|source| {
        if !file.replaces {
            return files::create(&file.path, source);
        }
        files::replace(&file.path, |target| files::for_each_chunk(source, |chunk| target.write_all(chunk)))
    })
}

fn report(spec: Option<&CaseSpec>, findings: impl IntoIterator<Item = Finding>, facts: &mut Facts) {
    for finding in findings {
        match spec {
            Some(spec) if spec.validation.ignored_codes.contains(&finding.code) => {}
            Some(spec) => facts.findings.push(FullFinding::on_case(spec, finding)),
            None => facts.findings.push(FullFinding::general(finding)),
        }
    }
}

/// Drops the proposals that would change another file by way of a link.
///
/// A file that has several names is replaced only if the same content is proposed under all of them, as it is where a
/// group includes another's cases.
fn drop_shared_files(suite: &Suite, proposals: &mut Vec<CaseProposal>, facts: &mut Facts) {
    if !proposals.iter().flat_map(|(_, proposal)| &proposal.files).any(|file| file.replaces) {
        return;
    }
    let mut links_to: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
    for link in suite.cases.iter().flat_map(files_on_disk).filter(|path| path.is_symlink()) {
        links_to.entry(files::resolve(link)).or_default().push(files::location(link));
    }
    // Dropping one proposal may leave another without the partner that it needs.
    loop {
        let new_files = proposals.iter().flat_map(|(_, proposal)| &proposal.files);
        let proposed: HashMap<PathBuf, &NewContent> =
            new_files.map(|file| (files::location(&file.path), &file.content)).collect();
        let conflict = |file: &NewFile| {
            let (own, target) = (files::location(&file.path), files::resolve(&file.path));
            let mut names = links_to.get(&target).into_iter().flatten().chain([&target]);
            let agrees = |name: &PathBuf| proposed.get(name).is_some_and(|new| new.equals(&file.content));
            let other = names.find(|name| **name != own && !agrees(name))?;
            let other = files::from_here(other).display();
            let message = format!("it was not replaced, since a link makes it the same file as {other}");
            let fix = "replace the link with a copy of the file";
            Some(Finding { fix, ..Finding::new(Code::CannotCheck, &file.path, None, message) })
        };
        let conflicts: Vec<Option<Finding>> = proposals
            .iter()
            .map(|(_, proposal)| proposal.files.iter().filter(|file| file.replaces).find_map(conflict))
            .collect();
        if conflicts.iter().all(Option::is_none) {
            return;
        }
        for ((spec, proposal), conflict) in std::mem::take(proposals).into_iter().zip(conflicts) {
            match conflict {
                Some(finding) => report(spec, proposal.findings.into_iter().chain([finding]), facts),
                None => proposals.push((spec, proposal)),
            }
        }
    }
}

/// A declared case may be inspected on files in the cache, and still have its own on disk.
fn files_on_disk(case: &Case) -> impl Iterator<Item = &Path> {
    let places = case.declared.iter().flat_map(|own| [own.input_place.as_path(), own.answer_place.as_path()]);
    case.files().chain(places)
}
