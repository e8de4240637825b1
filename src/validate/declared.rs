//! Makes all declared data, holds what is on disk against it, and lends the suite what is not there.

use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use super::Options;
use super::hiding::FullFinding;
use super::inspection::Inspection;
use crate::build::Builder;
use crate::engine::Event;
use crate::engine::making::{self, Kept, MadeCase, Maker, first_difference};
use crate::error::Result;
use crate::exec::Sandbox;
use crate::files::{self, Original};
use crate::model::{
    ANSWER, Case, Claim, Code, Declaration, Fault, Finding, INPUT, OUTPUT, Package, SelfTest, Severity, Suite,
};
use crate::report::progress::ProgressSink;
use crate::store::FileHashes;

#[derive(Default)]
pub(super) struct Audit {
    pub(super) findings: Vec<FullFinding>,
    pub(super) written: Vec<String>,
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
    let compare = |(case, outcome): (&&Case, _)| compare_case(case, outcome, options);
    for (case, found) in cases.iter().zip(cases.par_iter().zip(&outcomes).map(compare).collect::<Vec<_>>()) {
        audit.add(found, |finding| FullFinding::on_case(&case.spec, finding));
    }
    for package in &suite.packages {
        audit.add(compare_other_files(package, options), FullFinding::general);
    }

    let of_self_tests = outcomes.into_iter().skip(judged.len());
    let self_tests = suite.packages.iter_mut().flat_map(|package| &mut package.self_tests);
    for (test, outcome) in self_tests.filter(|test| test.case.declared.is_some()).zip(of_self_tests) {
        lend(test, outcome);
    }
    let wanted = suite.selected_declared();
    let notes_before = suite.notes.len();
    making::supply(suite, &wanted, Kept::Taken, sandbox, builder, &hashes, &mut sink)?;
    // A validator that cannot run gets a finding of its own.
    suite.notes.truncate(notes_before);
    if options.write_answers {
        for index in wanted {
            let case = &suite.cases[index];
            audit.add(write_answer(case), |finding| FullFinding::on_case(&case.spec, finding));
        }
    }
    Ok(audit)
}

impl Audit {
    fn add(&mut self, found: Inspection, in_full: impl Fn(Finding) -> FullFinding) {
        self.findings.extend(found.findings.into_iter().map(in_full));
        self.written.extend(found.written.iter().map(files::name_text));
    }
}

fn compare_case(case: &Case, outcome: &Result<MadeCase, Fault>, options: Options) -> Inspection {
    let mut found = Inspection::default();
    let Some(declaration) = &case.declared else { return found };
    let place = &declaration.input_place;
    let made = match outcome {
        Ok(made) => made,
        Err(Fault::Unmade(code, cause)) if place.exists() => {
            found.add(*code, place, None, format!("not compared with its declaration: {cause}"));
            return found;
        }
        // A missing case says why when it is inspected.
        Err(_) => return found,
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
        let Some(mut finding) = compare(Original::File(file), &place, message, options, &mut found) else {
            continue;
        };
        let line = found.or_report(Code::CannotCheck, &place, first_difference(file, &place)).flatten();
        finding.line = line;
        if line.is_none() {
            finding.message += ", but only in its blanks or line ends";
        }
        if line.is_none() || (*part == ANSWER && is_from_a_solution(declaration)) {
            finding.severity = Severity::Warning;
        }
        found.findings.push(finding);
    }
    found
}

/// Another answer may be as right as the solution's. If it is not, the checker says so.
fn is_from_a_solution(declaration: &Declaration) -> bool {
    !declaration.given.contains_key(ANSWER)
}

fn compare_other_files(package: &Package, options: Options) -> Inspection {
    let mut found = Inspection::default();
    for (place, text) in &package.other_files {
        let message = "this differs from its declaration, which is what counts".into();
        let finding = compare(Original::Bytes(text.as_bytes()), place, message, options, &mut found);
        found.findings.extend(finding.map(|finding| Finding { severity: Severity::Warning, ..finding }));
    }
    found
}

/// A finding if there is a file at `place` that differs, and is left so.
fn compare(
    declared: Original,
    place: &Path,
    message: String,
    options: Options,
    found: &mut Inspection,
) -> Option<Finding> {
    if !place.exists() || found.or_report(Code::Unreadable, place, declared.is_at(place))? {
        return None;
    }
    if !options.refresh {
        return Some(Finding::new(Code::NotAsDeclared, place, None, message));
    }
    let rewrite = declared.with_source(|source| {
        files::replace(place, |file| files::for_each_chunk(source, |chunk| file.write_all(chunk)))
    });
    found.or_report(Code::CannotCheck, place, rewrite)?;
    found.written.push(place.into());
    None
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
    if let Claim::RightOutput(output) | Claim::WrongOutput(output) = &mut test.claim
        && let Some(file) = file_for(OUTPUT, output)
    {
        *output = file;
    }
}

/// Keeps a made answer beside an input that the setter keeps.
fn write_answer(case: &Case) -> Inspection {
    let mut found = Inspection::default();
    if let (Some(declaration), Some(answer), None) = (&case.declared, &case.answer, &case.fault)
        && declaration.input_place.exists()
        && !declaration.answer_place.exists()
    {
        let place = &declaration.answer_place;
        let written = Original::File(answer).with_source(|source| files::create(place, source));
        if found.or_report(Code::CannotCheck, place, written).is_some() {
            found.written.push(place.clone());
        }
    }
    found
}
