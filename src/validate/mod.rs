//! `casejudge validate`: finds the errors in a suite's test data and jury programs, and fixes those that it is asked to.
//!
//! [`validate`] turns a suite into a [`ValidationReport`], which is mainly a list of findings. It does not stop at an
//! error, and a check that could not be made is itself a finding that rules out a pass. The steps are:
//!
//! 1. `declared` generates the declared cases, and compares them with the files on disk.
//! 2. `jury` builds the validators, checkers and reference solutions. Later steps run them through it.
//! 3. `inspection` checks each case by itself, in parallel. It uses `normalize` for encodings and whitespace, and
//!    `built_in` for what the built-in problems know.
//! 4. `duplicates` and `coverage` look at the cases together, in order.
//! 5. `write` writes the files that steps 1 and 3 proposed. It waits until now because a later case may show that the
//!    reference solution, which made them, is wrong.
//! 6. `jury_tests` tests the validators and checkers themselves, and the reference solution is run on any unit tests.
//!
//! `report` collects the findings and withholds the details of hidden cases, and `render` formats the report.

mod built_in;
mod coverage;
mod declared;
mod duplicates;
mod inspection;
mod jury;
mod jury_tests;
pub(crate) mod normalize;
mod options;
mod render;
mod report;
mod write;

use std::iter;
use std::ops::ControlFlow;

pub(crate) use options::ValidateOptions;
pub(crate) use render::REPORT_FILES;
pub(crate) use report::ValidationReport;

use crate::context::Context;
use crate::error::Result;
use crate::files;
use crate::model::{Diagnostic, Finding, FindingCode, Severity, Suite};
use crate::parallel::{self, Pace};
use crate::plan::test_weights;
use crate::report::progress::Progress;
use crate::run::test_lists;
use declared::PendingUpdates;
use duplicates::DuplicateFinder;
use inspection::Inspection;
use jury::Jury;
use write::WritePlan;

/// Validates the selected cases of `suite`, and its jury programs.
///
/// It changes no file unless `options` ask for that. The suite's declared cases are left pointing at generated files.
pub(crate) fn validate(
    context: &Context,
    suite: &mut Suite,
    options: ValidateOptions,
) -> Result<ValidationReport> {
    let declared = declared::compare_with_disk(context, suite, options)?;
    let suite = &*suite;
    let jury = Jury::new(context, suite, options.trust_reference);
    let build_failures = jury.build_all()?;

    let mut report = ValidationReport::new(options.audience);
    let mut write_plan = inspect_cases(&jury, suite, &declared.updates, options, &mut report);
    report.complete = !context.cancel().is_cancelled();
    write_plan.proposals.extend(declared.other_proposals.into_iter().map(|proposal| (None, proposal)));
    write_plan.execute(suite, &mut report);

    let mut suite_findings = declared.findings;
    suite_findings.extend(build_failures);
    suite_findings.extend(discovery_errors(suite));
    if report.complete {
        let mut findings = jury_tests::test_jury(&jury, suite, options.audience, &mut report.notes);
        findings.extend(check_unit_tests(context, suite, options, &mut report));
        // A program that was interrupted looks like one that failed.
        report.complete = !context.cancel().is_cancelled();
        if report.complete {
            suite_findings.extend(findings);
        }
    }
    let is_enabled = |finding: &Finding| !is_ignored_everywhere(suite, finding.code);
    report.findings.extend(suite_findings.into_iter().filter(is_enabled));
    report.merge_failures_to_check(suite);
    report.count_unchecked();

    // These come after the count. An unknown key, for one, has the code `unsupported` but leaves nothing unchecked.
    report.findings.extend(discovery_warnings(suite).filter(is_enabled));
    if options.strict {
        report.findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
    }
    report.sum_up_packages(suite);
    report.name_archives(suite);
    Ok(report)
}

/// Inspects the selected cases in parallel, and adds their findings to `report` in the order of the cases.
///
/// Returns the files that they propose to write.
fn inspect_cases<'a>(
    jury: &Jury,
    suite: &'a Suite,
    updates: &PendingUpdates,
    options: ValidateOptions,
    report: &mut ValidationReport,
) -> WritePlan<'a> {
    let subjects = built_in::assign_problems(suite, report);
    let cancel = jury.context.cancel();
    let pace = if jury.has_programs() { Pace::Slow } else { Pace::Quick };
    let mut progress = Progress::start("validating", subjects.len());
    let mut duplicates = DuplicateFinder::new(subjects.len(), &suite.groups);
    let mut write_plan = WritePlan::default();

    let files_of = |index: usize| iter::once(&subjects[index].case.input).chain(&subjects[index].case.answer);
    let inspect = |index: usize| inspection::inspect(jury, subjects[index], updates, options);
    let collect = |index: usize, mut inspection: Inspection| {
        let (case, problem) = (subjects[index].case, subjects[index].problem);
        let findings_before = report.findings.len();
        duplicates.check(case, &mut inspection, report);
        // The findings on a case that was interrupted may be due to the interruption.
        if !inspection.was_interrupted {
            report.add_case_findings(&case.spec, inspection.findings.into_vec());
        }
        progress.advance(report.findings.len() > findings_before);
        report.cases += 1;
        report.fixed.extend(inspection.fixed.iter().map(files::name_text));
        if let (Some(problem), Some(classes)) = (problem, inspection.classes) {
            report.add_coverage(&case.spec, problem, classes);
        }
        write_plan.proposals.extend(inspection.proposal.map(|proposal| (Some(&*case.spec), *proposal)));
        if inspection.refutes_reference {
            write_plan.distrust_reference(case);
        }
        ControlFlow::Continue(())
    };
    parallel::in_order_reading(subjects.len(), pace, cancel, files_of, inspect, collect);
    write_plan
}

/// Lists the tests of each `[[tests]]` suite as a run would, and returns a finding for each that nobody could be graded on.
fn check_unit_tests(
    context: &Context,
    suite: &Suite,
    options: ValidateOptions,
    report: &mut ValidationReport,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for tests in &suite.test_suites {
        let list = test_lists::list_tests(context, tests, &[], options.audience);
        match list.and_then(|list| test_weights(tests, &list)) {
            Ok(weights) => {
                report.cases += weights.len();
                if tests.setup().reference.is_none() {
                    report.add_note(
                        tests.error("was not run, since it has no `reference` solution").to_string(),
                    );
                }
            }
            Err(error) => {
                findings.push(to_finding(FindingCode::CannotCheck, &Diagnostic::from_error(&error)))
            }
        }
    }
    findings
}

/// Returns a finding for each part of the suite that could not be read, or that cannot be run.
fn discovery_errors(suite: &Suite) -> impl Iterator<Item = Finding> {
    let errors = suite.errors.iter().map(|error| match error.code {
        FindingCode::UnusedFile => Finding {
            fix: "fix what the message names, or remove it",
            ..to_finding(FindingCode::Unreadable, error)
        },
        code => to_finding(code, error),
    });
    let unsupported = suite.packages.iter().flat_map(|package| &package.unsupported);
    errors.chain(unsupported.map(|diagnostic| to_finding(FindingCode::Unsupported, diagnostic)))
}

/// Returns a finding for each unused file or setting, and for each thing that a package should have but does not.
fn discovery_warnings(suite: &Suite) -> impl Iterator<Item = Finding> {
    let warnings =
        suite.notes.iter().chain(suite.packages.iter().flat_map(|package| &package.format_departures));
    warnings.map(|warning| to_finding(warning.code, warning))
}

fn to_finding(code: FindingCode, diagnostic: &Diagnostic) -> Finding {
    let (line, cause) = diagnostic.line_and_cause();
    Finding::new(code, &diagnostic.path, line, cause)
}

/// A finding that belongs to no one case is dropped only if every case's settings ignore its code.
fn is_ignored_everywhere(suite: &Suite, code: FindingCode) -> bool {
    suite.specs().all(|spec| spec.validation.ignored_codes.contains(&code))
}
