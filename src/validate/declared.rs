//! Generates all declared data, and compares it with the files on disk.
//!
//! It also points the suite at the files that the later steps are to check. Those are the files on disk, with
//! generated ones in place of any that are missing or that `--refresh` is about to replace.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::options::ValidateOptions;
use super::report::Findings;
use super::write::{NewContent, NewFile, Proposal};
use crate::context::Context;
use crate::error::Result;
use crate::event::Event;
use crate::files::FileData;
use crate::generate::{self, ExistingFiles, GeneratedCase, PartFiles};
use crate::model::{
    ANSWER, Case, CaseError, Declaration, Finding, FindingCode, GeneratorCall, INPUT, OUTPUT, Package,
    SelfTest, SelfTestKind, Severity, Suite,
};
use crate::parallel::lock;
use crate::report::progress::ProgressSink;

/// How the data on disk differs from the declared data.
#[derive(Default)]
pub(super) struct DeclaredComparison {
    /// These hold only what the audience may see.
    pub(super) findings: Vec<Finding>,
    pub(super) updates: PendingUpdates,
    /// The files to write that belong to no judged case.
    pub(super) other_proposals: Vec<Proposal>,
}

/// The updates of the judged cases, by case id. Each is proposed only once its case has been inspected.
#[derive(Default)]
pub(super) struct PendingUpdates(Mutex<HashMap<Arc<str>, Update>>);

impl PendingUpdates {
    pub(super) fn take(&self, case: &Case) -> Option<Update> {
        lock(&self.0).remove(&case.id)
    }
}

/// The files of a declared case that are missing or out of date, with their new content.
#[derive(Default)]
pub(super) struct Update {
    pub(super) proposal: Proposal,
    /// Whether the input changes in more than its whitespace, so that the old answer says nothing about the new one.
    pub(super) changes_input: bool,
}

/// Compares the declared data with what is on disk, and points the suite's cases and self-tests at their files.
pub(super) fn compare_with_disk(
    context: &Context,
    suite: &mut Suite,
    options: ValidateOptions,
) -> Result<DeclaredComparison> {
    let mut progress = ProgressSink::default();
    let mut sink = |event: Event| progress.take(&event);
    let (judged, others) = suite.declared_cases();
    let results =
        generate::generate_cases(context, &judged, &others, ExistingFiles::Ignore, &mut sink)?.results;
    let judged_count = judged.len();
    let cases: Vec<&Case> = judged.into_iter().chain(others).collect();
    let differences: Vec<_> =
        cases.par_iter().zip(&results).map(|(case, result)| compare_case(case, result)).collect();

    let unstable = nondeterministic_generators(context, &cases, &results)?;
    let mut comparison =
        DeclaredComparison { findings: unstable.values().cloned().collect(), ..Default::default() };
    let mut updates = HashMap::new();
    let mut refreshed_files = HashMap::new();
    for (index, (findings, update)) in differences.into_iter().enumerate() {
        let case = cases[index];
        let redact = |finding| options.audience.finding(&case.spec, finding);
        if generator_of(case).is_some_and(|call| unstable.contains_key(&*call.recipe.path)) {
            // Its files are bound to differ, and rewriting them would lose the only copy of the data.
        } else if !options.refresh {
            comparison.findings.extend(update.proposal.findings.into_iter().map(redact));
        } else if index >= judged_count {
            comparison.other_proposals.push(update.proposal);
        } else if let Ok(generated) = &results[index]
            && !update.proposal.files.is_empty()
        {
            refreshed_files.insert(case.id.clone(), generated.parts.clone());
            updates.insert(case.id.clone(), update);
        }
        comparison.findings.extend(findings.into_vec().into_iter().map(redact));
    }
    for package in &suite.packages {
        comparison.compare_other_files(package, options.refresh);
    }

    // The self-tests come first among the cases that are not judged.
    let self_tests = suite.packages.iter_mut().flat_map(|package| &mut package.self_tests);
    let declared_tests = self_tests.filter(|test| test.case.declared.is_some());
    for (test, result) in declared_tests.zip(results.into_iter().skip(judged_count)) {
        complete_self_test(test, result);
    }

    let declared = suite.selected_declared();
    let mut not_refreshed = Vec::new();
    for &index in &declared {
        let case = &mut suite.cases[index];
        match refreshed_files.remove(&case.id) {
            Some(parts) => generate::use_generated_files(case, parts),
            None => not_refreshed.push(index),
        }
    }
    let notes_before = suite.notes.len();
    generate::prepare_cases(context, suite, &not_refreshed, ExistingFiles::Trust, &mut sink)?;
    // The new notes are about validators that cannot run, and each of those gets a finding when it is built.
    suite.notes.truncate(notes_before);

    if options.write_answers {
        declared.into_iter().for_each(|index| add_missing_answer(&suite.cases[index], &mut updates));
    }
    Ok(DeclaredComparison { updates: PendingUpdates(Mutex::new(updates)), ..comparison })
}

/// Returns the call that makes a case's input, if one does.
fn generator_of(case: &Case) -> Option<&GeneratorCall> {
    let declaration =
        case.declared.as_ref().filter(|declaration| !declaration.provided_parts.contains_key(INPUT))?;
    declaration.generator.as_ref()
}

/// Runs each generator call again. Returns a finding, by path, for each generator that fails or gives another input.
fn nondeterministic_generators(
    context: &Context,
    cases: &[&Case],
    results: &[Result<GeneratedCase, CaseError>],
) -> Result<BTreeMap<PathBuf, Finding>> {
    let check = |(case, result): (&&Case, &Result<GeneratedCase, CaseError>)| {
        let (call, input) = (generator_of(case)?, result.as_ref().ok()?.parts.get(INPUT)?);
        if case.spec.validation.ignored_codes.contains(&FindingCode::NondeterministicGenerator) {
            return None;
        }
        let difference = generate::difference_on_second_run(context, case, call, input).transpose()?;
        let path = &call.recipe.path;
        Some(difference.map(|difference| {
            let message = format!(
                "a second run {difference} for {}, so another machine may not judge the same data",
                case.id
            );
            (path.clone(), Finding::new(FindingCode::NondeterministicGenerator, path, None, message))
        }))
    };
    let findings: Vec<_> = cases.par_iter().zip(results).filter_map(check).collect::<Result<_>>()?;
    Ok(findings.into_iter().rev().collect())
}

impl DeclaredComparison {
    /// Compares the files that a package declares besides its cases, such as the settings of its groups.
    fn compare_other_files(&mut self, package: &Package, refresh: bool) {
        let mut findings = Findings::default();
        for (path, text) in &package.extra_declared_files {
            if !differs_on_disk(FileData::Bytes(text.as_bytes()), path, &mut findings) {
                continue;
            }
            let message = "this file differs from its declaration, which is used instead";
            let finding = Finding {
                severity: Severity::Warning,
                ..Finding::new(FindingCode::NotAsDeclared, path, None, message)
            };
            if refresh {
                let content = NewContent::Bytes(text.clone().into());
                let files = vec![NewFile { path: path.clone(), content, replaces: true }];
                self.other_proposals.push(Proposal { files, reference: None, findings: vec![finding] });
            } else {
                findings.push(finding);
            }
        }
        self.findings.extend(findings.into_vec());
    }
}

/// Compares one case with its files on disk.
///
/// Returns the findings that rewriting the files would not resolve, and an update for the files that differ.
fn compare_case(case: &Case, result: &Result<GeneratedCase, CaseError>) -> (Findings, Update) {
    let (mut findings, mut update) = (Findings::default(), Update::default());
    let Some(declaration) = &case.declared else { return (findings, update) };
    let input_path = &declaration.input_location;
    let not_compared = |cause: &str| format!("not compared with its declaration: {cause}");
    let generated = match result {
        Ok(generated) => generated,
        Err(CaseError::GenerationFailed(code, cause)) if input_path.exists() => {
            findings.add(*code, input_path, None, not_compared(cause));
            return (findings, update);
        }
        // A case that is not on disk either reports the error when it is inspected.
        Err(_) => return (findings, update),
    };
    if let Some(cause) = &generated.answer_failure {
        findings.add(FindingCode::Unsupported, &declaration.answer_location, None, not_compared(cause));
    }
    let failed_checks = generate::check_contents(declaration, &generated.parts);
    if let Some(failed_checks) = findings.or_report(FindingCode::CannotCheck, input_path, failed_checks) {
        findings.extend(failed_checks);
    }

    for (&part, file) in &generated.parts {
        let path = declaration.location_of(part);
        // Such a format's files may be saved with either kind of line end.
        let is_equivalent = case.spec.io.drops_carriage_returns
            && path.exists()
            && generate::first_difference(file, &path).is_ok_and(|line| line.is_none());
        if is_equivalent || !differs_on_disk(FileData::File(file), &path, &mut findings) {
            continue;
        }
        let line = findings
            .or_report(FindingCode::CannotCheck, &path, generate::first_difference(file, &path))
            .flatten();
        let message = format!("this is not what {} declares", declaration.origin);
        let mut finding = Finding::new(FindingCode::NotAsDeclared, &path, line, message);
        if line.is_none() {
            finding.message += ", but it differs only in blanks or line ends";
        }
        // Another answer may be as right as the program's. If it is not, the checker says so later.
        if line.is_none() || (part == ANSWER && has_computed_answer(declaration)) {
            finding.severity = Severity::Warning;
        }
        update.changes_input |= part == INPUT && line.is_some();
        if part == ANSWER {
            update.proposal.reference = answering_reference(case, declaration);
        }
        update.proposal.findings.push(finding);
        update.proposal.files.push(NewFile {
            path,
            content: NewContent::Cached(file.clone()),
            replaces: true,
        });
    }
    (findings, update)
}

/// Whether there is a file at `path`, and it is not the `declared` one.
fn differs_on_disk(declared: FileData, path: &Path, findings: &mut Findings) -> bool {
    path.exists() && findings.or_report(FindingCode::Unreadable, path, declared.is_at(path)) == Some(false)
}

/// Whether a program makes the answer, as opposed to the declaration spelling it out.
pub(super) fn has_computed_answer(declaration: &Declaration) -> bool {
    !declaration.provided_parts.contains_key(ANSWER)
}

/// Returns the path of the reference solution, if that makes the case's answer.
fn answering_reference(case: &Case, declaration: &Declaration) -> Option<PathBuf> {
    let reference = case.spec.validation.reference.as_ref().filter(|_| has_computed_answer(declaration))?;
    Some(reference.path.clone())
}

/// Adds the generated answer to the case's update, if its input is on disk and its answer is not.
fn add_missing_answer(case: &Case, updates: &mut HashMap<Arc<str>, Update>) {
    if let (Some(declaration), Some(answer), None) = (&case.declared, &case.answer, &case.error)
        && declaration.input_location.exists()
        && !declaration.answer_location.exists()
    {
        let proposal = &mut updates.entry(case.id.clone()).or_default().proposal;
        let content = NewContent::Cached(answer.to_path_buf());
        proposal.files.push(NewFile { path: declaration.answer_location.clone(), content, replaces: false });
        proposal.reference = answering_reference(case, declaration);
    }
}

/// Points a self-test at generated files in place of those that are not on disk.
fn complete_self_test(test: &mut SelfTest, result: Result<GeneratedCase, CaseError>) {
    let case = &mut test.case;
    let mut parts = match result {
        Ok(generated) => generated.parts,
        Err(error) if !case.input.exists() => {
            case.error = Some(error.into());
            return;
        }
        Err(_) => PartFiles::new(),
    };
    let mut file_for =
        |part: &str, path: &Path| if path.exists() { Some(path.into()) } else { parts.remove(part) };
    if let Some(input) = file_for(INPUT, &case.input) {
        case.input = input.into();
    }
    case.answer = case.answer.as_deref().and_then(|path| file_for(ANSWER, path)).map(Into::into);
    if let SelfTestKind::RightOutput(output) | SelfTestKind::WrongOutput(output) = &mut test.kind
        && let Some(file) = file_for(OUTPUT, output)
    {
        *output = file;
    }
}
