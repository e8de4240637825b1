//! Makes all declared data, holds what is on disk against it, and lends the suite what is not there.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::hiding::FullFinding;
use super::inspection::Inspection;
use super::writing::{NewContent, NewFile, Proposal};
use super::{Options, Validator};
use crate::build::Builder;
use crate::engine::making::{self, Kept, MadeCase, Maker, first_difference};
use crate::engine::{Event, OpenCase};
use crate::error::Result;
use crate::exec::Sandbox;
use crate::files::{Content, FileData};
use crate::model::{
    ANSWER, Case, CaseSpec, Code, Declaration, Fault, Finding, INPUT, OUTPUT, Package, SelfTest,
    SelfTestKind, Severity, Suite,
};
use crate::parallel::lock;
use crate::report::progress::ProgressSink;
use crate::store::FileHashes;

#[derive(Default)]
pub(super) struct Audit {
    pub(super) findings: Vec<FullFinding>,
    /// The files to write for the judged cases, by id. Each case is inspected as it will be once they are written.
    pub(super) pending: HashMap<Arc<str>, PendingFiles>,
    /// The files to write that belong to no judged case.
    pub(super) proposals: Vec<Proposal>,
}

/// The files of a declared case that are missing or out of date, and that the user asked to have written.
#[derive(Default)]
pub(super) struct PendingFiles {
    proposal: Proposal,
    /// Whether the input changes in more than its blanks, so that the answer on disk says nothing about it.
    changes_input: bool,
}

pub(super) fn audit(
    suite: &mut Suite,
    sandbox: &Sandbox,
    builder: &Builder,
    options: Options,
) -> Result<Audit> {
    let hashes = FileHashes::default();
    let mut progress = ProgressSink::default();
    let mut sink = |event: Event| progress.take(&event);
    let (judged, others) = suite.declared_cases();
    let outcomes = Maker::new(sandbox, builder, &hashes, Kept::Ignored).make(&judged, &others, &mut sink)?;

    let mut audit = Audit::default();
    let cases: Vec<&Case> = judged.iter().chain(&others).copied().collect();
    let compare = |(case, outcome): (&&Case, _)| compare_case(case, outcome);
    let compared: Vec<_> = cases.par_iter().zip(&outcomes).map(compare).collect();
    let mut made_files = HashMap::new();
    for (index, (found, mut pending)) in compared.into_iter().enumerate() {
        let case = cases[index];
        if !options.refresh {
            audit.add(std::mem::take(&mut pending.proposal.findings), &case.spec);
        } else if index >= judged.len() {
            audit.proposals.push(pending.proposal);
        } else if let Ok(made) = &outcomes[index]
            && !pending.proposal.files.is_empty()
        {
            made_files.insert(case.id.clone(), made.parts.clone());
            audit.pending.insert(case.id.clone(), pending);
        }
        audit.add(found.findings, &case.spec);
    }
    for package in &suite.packages {
        audit.compare_other_files(package, options);
    }

    let of_self_tests = outcomes.into_iter().skip(judged.len());
    let self_tests = suite.packages.iter_mut().flat_map(|package| &mut package.self_tests);
    for (test, outcome) in self_tests.filter(|test| test.case.declared.is_some()).zip(of_self_tests) {
        lend(test, outcome);
    }
    let declared = suite.selected_declared();
    let mut wanted = Vec::new();
    for index in &declared {
        let case = &mut suite.cases[*index];
        match made_files.remove(&case.id) {
            Some(parts) => case.take(Ok(MadeCase { parts, answer_failure: None })),
            None => wanted.push(*index),
        }
    }
    let notes_before = suite.notes.len();
    making::supply(suite, &wanted, Kept::Taken, sandbox, builder, &hashes, &mut sink)?;
    // A validator that cannot run gets a finding of its own.
    suite.notes.truncate(notes_before);
    if options.write_answers {
        declared.into_iter().for_each(|index| audit.add_missing_answer(&suite.cases[index]));
    }
    Ok(audit)
}

impl Audit {
    fn add(&mut self, findings: Vec<Finding>, spec: &CaseSpec) {
        self.findings.extend(findings.into_iter().map(|finding| FullFinding::on_case(spec, finding)));
    }

    fn compare_other_files(&mut self, package: &Package, options: Options) {
        let mut found = Inspection::default();
        for (place, text) in &package.other_files {
            if !differs(FileData::Bytes(text.as_bytes()), place, &mut found) {
                continue;
            }
            let message = "this differs from its declaration, which is what counts";
            let finding = Finding {
                severity: Severity::Warning,
                ..Finding::new(Code::NotAsDeclared, place, None, message)
            };
            if options.refresh {
                let content = NewContent::Bytes(text.clone().into());
                let files = vec![NewFile { path: place.clone(), content, replaces: true }];
                self.proposals.push(Proposal { files, reference: None, findings: vec![finding] });
            } else {
                found.findings.push(finding);
            }
        }
        self.findings.extend(found.findings.into_iter().map(FullFinding::general));
    }

    /// Proposes to keep a made answer beside an input that the setter keeps.
    fn add_missing_answer(&mut self, case: &Case) {
        if let (Some(declaration), Some(answer), None) = (&case.declared, &case.answer, &case.fault)
            && declaration.input_place.exists()
            && !declaration.answer_place.exists()
        {
            let proposal = &mut self.pending.entry(case.id.clone()).or_default().proposal;
            let content = NewContent::Cached(answer.to_path_buf());
            proposal.files.push(NewFile { path: declaration.answer_place.clone(), content, replaces: false });
            proposal.reference = reference_of(case, declaration);
        }
    }
}

impl Validator<'_> {
    /// Proposes the case's pending files, unless they hold an answer that may not be written.
    pub(super) fn propose_declared_files(&self, case: &Case, found: &mut Inspection) {
        let (Some(declaration), Some(pending)) = (&case.declared, lock(&self.pending).remove(&case.id))
        else {
            return;
        };
        let approval = self.approve_declared_answer(case, declaration, &pending, found);
        if found.or_report(Code::CannotCheck, &declaration.answer_place, approval) == Some(true) {
            found.proposal = Some(pending.proposal.into());
        } else {
            found.findings.extend(pending.proposal.findings);
        }
    }

    /// Returns whether the pending files may be written. If not, `found` or the error says why.
    fn approve_declared_answer(
        &self,
        case: &Case,
        declaration: &Declaration,
        pending: &PendingFiles,
        found: &mut Inspection,
    ) -> Result<bool> {
        let place = declaration.answer_place.as_path();
        let new_answer = pending.proposal.files.iter().find(|file| file.path == place);
        let (Some(file), Some(made), true) = (new_answer, &case.answer, is_from_a_solution(declaration))
        else {
            return Ok(true);
        };
        if found.findings.iter().any(|finding| finding.code == Code::InvalidInput) {
            return Ok(false);
        }
        let mut open = OpenCase::open(case, false)?;
        let mut overrules = false;
        if file.replaces && !pending.changes_input {
            (open.answer, open.answer_path) = (Some(Content::open(place)?), Some(place));
            match self.check_with_reference(&mut open, place, found) {
                Some(finding) if finding.code == Code::WrongAnswer => overrules = true,
                Some(finding) => {
                    found.findings.push(finding);
                    return Ok(false);
                }
                None => {}
            }
        }
        self.approve_answer(&mut open, &Content::open(made)?, overrules)?;
        Ok(true)
    }
}

/// Returns what is wrong with a case's declaration, and the files on disk that differ from it.
fn compare_case(case: &Case, outcome: &Result<MadeCase, Fault>) -> (Inspection, PendingFiles) {
    let mut pending = PendingFiles::default();
    let mut found = Inspection::default();
    let Some(declaration) = &case.declared else { return (found, pending) };
    let place = &declaration.input_place;
    let made = match outcome {
        Ok(made) => made,
        Err(Fault::Unmade(code, cause)) if place.exists() => {
            found.add(*code, place, None, format!("not compared with its declaration: {cause}"));
            return (found, pending);
        }
        // A missing case says why when it is inspected.
        Err(_) => return (found, pending),
    };
    if let Some(cause) = &made.answer_failure {
        let message = format!("not compared with its declaration: {cause}");
        found.add(Code::Unsupported, &declaration.answer_place, None, message);
    }
    let broken = found.or_report(Code::CannotCheck, place, made.broken_promises(declaration));
    found.findings.extend(broken.into_iter().flatten());
    for (part, file) in &made.parts {
        let place = declaration.place_of(part);
        if case.spec.io.drops_carriage_returns
            && place.exists()
            && first_difference(file, &place).is_ok_and(|line| line.is_none())
        {
            continue;
        }
        let message = format!("this is not what {} declares", declaration.origin);
        if !differs(FileData::File(file), &place, &mut found) {
            continue;
        }
        let mut finding = Finding::new(Code::NotAsDeclared, &place, None, message);
        let line = found.or_report(Code::CannotCheck, &place, first_difference(file, &place)).flatten();
        finding.line = line;
        if line.is_none() {
            finding.message += ", but only in its blanks or line ends";
        }
        if line.is_none() || (*part == ANSWER && is_from_a_solution(declaration)) {
            finding.severity = Severity::Warning;
        }
        pending.changes_input |= *part == INPUT && line.is_some();
        if *part == ANSWER {
            pending.proposal.reference = reference_of(case, declaration);
        }
        pending.proposal.findings.push(finding);
        pending.proposal.files.push(NewFile {
            path: place,
            content: NewContent::Cached(file.clone()),
            replaces: true,
        });
    }
    (found, pending)
}

/// The path of the reference solution, if that makes the case's answer.
fn reference_of(case: &Case, declaration: &Declaration) -> Option<PathBuf> {
    let reference = case.spec.validation.reference.as_ref().filter(|_| is_from_a_solution(declaration))?;
    Some(reference.path.clone())
}

/// Another answer may be as right as the solution's. If it is not, the checker says so.
fn is_from_a_solution(declaration: &Declaration) -> bool {
    !declaration.given.contains_key(ANSWER)
}

/// Whether there is a file at `place` that is not the declared one.
fn differs(declared: FileData, place: &Path, found: &mut Inspection) -> bool {
    place.exists() && found.or_report(Code::Unreadable, place, declared.is_at(place)) == Some(false)
}

/// Points a self-test at the made files that stand in for its missing ones.
fn lend(test: &mut SelfTest, outcome: Result<MadeCase, Fault>) {
    let case = &mut test.case;
    let mut parts = match outcome {
        Ok(made) => made.parts,
        Err(fault) if !case.input.exists() => {
            case.fault = Some(fault.into());
            return;
        }
        Err(_) => Default::default(),
    };
    let mut file_for =
        |part: &str, place: &Path| if place.exists() { Some(place.into()) } else { parts.remove(part) };
    if let Some(input) = file_for(INPUT, &case.input) {
        case.input = input.into();
    }
    case.answer = case.answer.as_deref().and_then(|place| file_for(ANSWER, place)).map(Into::into);
    if let SelfTestKind::RightOutput(output) | SelfTestKind::WrongOutput(output) = &mut test.claim
        && let Some(file) = file_for(OUTPUT, output)
    {
        *output = file;
    }
}
