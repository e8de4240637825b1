//! Finds the faults in a suite, and mends those that it is asked to.
//!
//! Each case is inspected by itself, in parallel, and `survey` sets the inspections side by side. Then the helpers
//! are tested. `writing` decides which answers may be written. All of that gathers the full facts; `hiding` comes
//! last, and decides what the reader may see.

mod building;
mod coverage;
mod declared;
mod guessing;
mod helper_tests;
mod hiding;
pub(crate) mod hygiene;
mod inspection;
pub(crate) mod probes;
mod programs;
pub(crate) mod render;
mod second_opinion;
mod survey;
mod tidying;
mod writing;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use serde::Serialize;

use crate::context::Context;
use crate::engine::{Judge, SolutionForm};
use crate::error::Result;
use crate::model::{Code, Diagnostic, Finding, RecipeId, Severity, Suite};
use crate::report::audience::Audience;
use building::Programs;
use coverage::Coverage;
use declared::PendingFiles;
use hiding::FullFinding;
use second_opinion::AcceptedSubmissions;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) fix: bool,
    pub(crate) write_answers: bool,
    pub(crate) refresh: bool,
    pub(crate) strict: bool,
    /// Whether the user named the reference solution, so that it overrules a package's accepted submissions.
    pub(crate) trust_reference: bool,
    pub(crate) audience: Audience,
}

/// What the reader is told.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Validation {
    pub(crate) findings: Vec<Finding>,
    /// False if it was interrupted.
    complete: bool,
    cases: usize,
    /// How many of the findings say that something was not checked. Any rules out a pass.
    pub(crate) unchecked: usize,
    fixed: Vec<String>,
    written: Vec<String>,
    notes: Vec<String>,
    coverage: Vec<Coverage>,
}

impl Validation {
    pub(crate) fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

struct Validator<'a> {
    judge: &'a Judge<'a>,
    /// The reference solutions that were built.
    references: BTreeMap<RecipeId, SolutionForm>,
    accepted: AcceptedSubmissions<'a>,
    /// The declared files that are to be written, by the id of their case. Inspecting a case takes its entry.
    pending: Mutex<HashMap<Arc<str>, PendingFiles>>,
    options: Options,
}

pub(crate) fn validate(suite: &mut Suite, context: &Context, options: Options) -> Result<Validation> {
    let Context { sandbox, builder, .. } = context;
    let audit = declared::audit(suite, sandbox, builder, options)?;
    let suite = &*suite;
    let Programs { judge, references, failures, pace } = Programs::build(suite, sandbox, builder)?;
    let accepted = AcceptedSubmissions::new(&suite.packages, builder);
    let validator =
        Validator { judge: &judge, references, accepted, pending: Mutex::new(audit.pending), options };

    let mut facts = validator.survey(suite, pace, audit.proposals);

    for package in suite.packages.iter().filter(|package| !package.left_aside.is_empty()) {
        let names = package.left_aside.join(", ");
        facts
            .notes
            .push(format!("{}: statements and visualisers are not checked: {names}", package.path.display()));
    }
    let mut general = audit.findings;
    general.extend(failures.into_iter().chain(faults_in_reading(suite)).map(FullFinding::general));
    if facts.complete {
        let findings = validator.test_helpers(suite);
        // An interrupted helper looks like one that fails.
        facts.complete = judge.cancel().check().is_ok();
        if facts.complete {
            general.extend(findings);
        }
    }
    general.retain(|full| !is_ignored_everywhere(suite, full.finding.code));
    facts.findings.extend(general);

    let mut validation = facts.disclose(options.audience);
    for finding in &mut validation.findings {
        if matches!(finding.code, Code::CannotCheck | Code::Unsupported) {
            finding.severity = Severity::Error;
            validation.unchecked += 1;
        }
    }
    // These may have the code `unsupported` too, as an unknown key has, but they leave nothing unchecked.
    let notes = suite.notes.iter().chain(suite.packages.iter().flat_map(|package| &package.lacks));
    let notes = notes.filter(|remark| !is_ignored_everywhere(suite, remark.code));
    validation.findings.extend(notes.map(|remark| finding_of(remark.code, remark)));
    if options.strict {
        for finding in &mut validation.findings {
            finding.severity = Severity::Error;
        }
    }
    Ok(validation)
}

/// The parts of the suite that could not be read, or that cannot be run.
fn faults_in_reading(suite: &Suite) -> impl Iterator<Item = Finding> {
    let errors = suite.errors.iter().map(|remark| match remark.code {
        Code::UnusedFile => Finding {
            fix: "mend what the message names, or remove it",
            ..finding_of(Code::Unreadable, remark)
        },
        own => finding_of(own, remark),
    });
    let unsupported = suite.packages.iter().flat_map(|package| &package.unsupported);
    errors.chain(unsupported.map(|remark| finding_of(Code::Unsupported, remark)))
}

fn finding_of(code: Code, remark: &Diagnostic) -> Finding {
    let (line, cause) = remark.line_and_cause();
    Finding::new(code, &remark.path, line, cause)
}

fn is_ignored_everywhere(suite: &Suite, code: Code) -> bool {
    suite.specs().all(|spec| spec.validation.ignored_codes.contains(&code))
}
