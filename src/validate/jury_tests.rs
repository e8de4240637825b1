//! Tests the validators and checkers themselves, with damaged files (probes) and with a package's self-tests, and
//! asks the validators for the bounds that no case reaches.

use std::collections::BTreeSet;
use std::iter;
use std::path::Path;

use rayon::prelude::*;

use super::jury::Jury;
use crate::error::Result;
use crate::files::Content;
use crate::hunt::probes::{BoundsProbe, ProbeDepth, probe_checker, probe_validators};
use crate::judge::OpenCase;
use crate::model::{
    ANSWER, Case, Finding, FindingCode, INPUT, JuryProgram, OUTPUT, SelfTest, SelfTestKind, Suite, Verdict,
};
use crate::report::audience::Audience;
use crate::reuse::Keep;

/// The result of one self-test.
enum SelfTestResult {
    Passed,
    /// The test failed, for this reason.
    Failed(String),
    /// A validator that the test needs cannot run here.
    NotTested(String),
}

/// Runs the probes and the self-tests. The findings hold only what `audience` may see.
pub(super) fn test_jury(
    jury: &Jury,
    suite: &Suite,
    audience: Audience,
    notes: &mut Vec<String>,
) -> Vec<Finding> {
    let selected: Vec<&Case> = suite.cases.iter().filter(|case| case.selected).collect();
    let sets: Vec<&[&Case]> = selected.chunk_by(|left, right| have_same_programs(left, right)).collect();
    let mut findings: Vec<Finding> =
        sets.into_par_iter().flat_map_iter(|cases| probe(jury, cases, audience)).collect();
    // Several sets may share a program.
    let mut reported = BTreeSet::new();
    findings.retain(|finding| reported.insert((finding.code, finding.file.clone())));

    let plain = iter::once(suite.plain_cases());
    for range in plain.chain(suite.packages.iter().map(|package| package.cases.clone())) {
        let cases = Vec::from_iter(&suite.cases[range]);
        // A case that was not asked for may be the one that reaches a bound.
        if cases.iter().all(|case| case.selected) {
            let (groups, is_out_of_time) = (&suite.groups, &|| false);
            findings.extend(
                BoundsProbe { jury: &jury.cache, cases: &cases, groups, audience, is_out_of_time }.run(notes),
            );
        }
    }

    let tests: Vec<&SelfTest> = suite.packages.iter().flat_map(|package| &package.self_tests).collect();
    let run = |test: &SelfTest| Some(audience.finding(&test.case.spec, self_test_finding(jury, test)?));
    findings.par_extend(tests.into_par_iter().filter_map(run));
    findings
}

/// Whether two cases have the same checker, interactor and input validators, perhaps with different arguments.
fn have_same_programs(left: &Case, right: &Case) -> bool {
    fn paths(case: &Case) -> impl Iterator<Item = &Path> {
        let programs = case.spec.jury_programs().chain(&case.spec.validation.validators);
        programs.map(|program| program.recipe.path.as_path())
    }
    left.shares_spec(right) || paths(left).eq(paths(right))
}

/// Probes the checker and the input validators that `cases` share.
fn probe(jury: &Jury, cases: &[&Case], audience: Audience) -> Vec<Finding> {
    let reference = jury.reference(&cases[0].spec);
    let on_checker = probe_checker(&jury.cache, cases, reference.as_deref(), ProbeDepth::Quick, audience);
    let on_validators =
        probe_validators(&jury.cache, cases, ProbeDepth::Quick).map(|leniency| leniency.finding);
    on_checker.into_iter().chain(on_validators).collect()
}

/// Runs a self-test. Unless it passes, this returns a finding on the file that it is about.
fn self_test_finding(jury: &Jury, test: &SelfTest) -> Option<Finding> {
    let (code, message) = match run_self_test(jury, test) {
        Ok(SelfTestResult::Passed) => return None,
        Ok(SelfTestResult::Failed(message)) => (FindingCode::SelfTest, message),
        Ok(SelfTestResult::NotTested(message)) => (FindingCode::Unsupported, message),
        Err(error) => (FindingCode::CannotCheck, error.to_string()),
    };
    let case = &test.case;
    let (part, file) = match &test.kind {
        SelfTestKind::ValidInput | SelfTestKind::InvalidInput => (INPUT, &*case.input),
        SelfTestKind::InvalidAnswer => (ANSWER, case.answer.as_deref().unwrap_or(&case.input)),
        SelfTestKind::RightOutput(output) | SelfTestKind::WrongOutput(output) => (OUTPUT, &**output),
    };
    // A generated file's path in the cache would mean nothing to the setter.
    let path = case.declared.as_ref().map_or(file.into(), |declaration| declaration.location_of(part));
    Some(Finding::new(code, &path, None, message))
}

fn run_self_test(jury: &Jury, test: &SelfTest) -> Result<SelfTestResult> {
    let mut open = OpenCase::open(&test.case, false)?;
    let validation = &open.spec.validation;
    let keep =
        if matches!(test.kind, SelfTestKind::InvalidInput) { Keep::AnyResult } else { Keep::Acceptance };
    Ok(match (&test.kind, jury.cache.validate_input(&open, keep)?) {
        (SelfTestKind::InvalidInput, Some(_)) | (SelfTestKind::ValidInput, None) => SelfTestResult::Passed,
        (SelfTestKind::InvalidInput, None) => not_rejected(jury, &validation.validators, "input"),
        (_, Some(rejection)) => {
            SelfTestResult::Failed(format!("its input is not valid: {}", rejection.message))
        }
        (SelfTestKind::InvalidAnswer, None) => match jury.validate_answer(&mut open, Keep::AnyResult)? {
            Some(_) => SelfTestResult::Passed,
            None => not_rejected(jury, &validation.answer_validators, "answer"),
        },
        (SelfTestKind::RightOutput(output), None) => test_checker(jury, open, output, Verdict::Accepted)?,
        (SelfTestKind::WrongOutput(output), None) => test_checker(jury, open, output, Verdict::WrongAnswer)?,
    })
}

/// The result when an invalid input or answer was not rejected. It is a failure only if all `validators` ran.
fn not_rejected(jury: &Jury, validators: &[JuryProgram], what: &str) -> SelfTestResult {
    match validators.iter().filter(|validator| jury.is_built(validator)).count() {
        0 => SelfTestResult::NotTested(format!("not tested: no {what} validator can run here")),
        built if built < validators.len() => {
            SelfTestResult::NotTested(format!("not tested: not every {what} validator can run here"))
        }
        _ => {
            SelfTestResult::Failed(format!("every {what} validator that was run accepts this invalid {what}"))
        }
    }
}

/// Tests that the checker gives the file `output` the `expected` verdict.
fn test_checker(jury: &Jury, mut open: OpenCase, output: &Path, expected: Verdict) -> Result<SelfTestResult> {
    open.prepare_answer(false)?;
    let keep = if expected == Verdict::Accepted { Keep::Acceptance } else { Keep::AnyResult };
    let result = jury.cache.check(&open, &Content::open(output)?, keep)?;
    Ok(match result.verdict {
        verdict if verdict == expected => SelfTestResult::Passed,
        Verdict::Accepted => {
            SelfTestResult::Failed("the output validator accepts this invalid output".into())
        }
        _ => SelfTestResult::Failed(format!(
            "the output validator rejects this valid output: {}",
            result.explanation()
        )),
    })
}
