//! Tests the helpers themselves: by probes of ours, and by a package's own tests.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use super::Validator;
use super::hiding::FullFinding;
use super::probes::{CheckerFault, Depth, probe_checker, probe_validators};
use crate::engine::OpenCase;
use crate::error::Result;
use crate::files::Content;
use crate::model::{
    ANSWER, Case, Code, Finding, INPUT, JuryProgram, OUTPUT, SelfTest, SelfTestKind, Suite, Verdict,
};

/// How a self-test went wrong.
type Failure = Option<(Code, String)>;

impl Validator<'_> {
    pub(super) fn test_helpers(&self, suite: &Suite) -> Vec<FullFinding> {
        let selected: Vec<&Case> = suite.cases.iter().filter(|case| case.selected).collect();
        let sets: Vec<&[&Case]> = selected.chunk_by(|left, right| have_same_helpers(left, right)).collect();
        let mut findings: Vec<FullFinding> =
            sets.into_par_iter().flat_map_iter(|cases| self.probe(cases)).collect();
        // Several sets may share a helper.
        let mut named = BTreeSet::new();
        findings.retain(|full| named.insert((full.finding.code, full.finding.file.clone())));

        let tests: Vec<&SelfTest> = suite.packages.iter().flat_map(|package| &package.self_tests).collect();
        let failure =
            |test: &SelfTest| Some(FullFinding::on_case(&test.case.spec, self.run_self_test(test)?));
        findings.par_extend(tests.into_par_iter().filter_map(failure));
        findings
    }

    fn probe(&self, cases: &[&Case]) -> Vec<FullFinding> {
        let mut findings = Vec::new();
        let reference = self.reference_program(&cases[0].spec);
        if let Some(CheckerFault { case, mut finding, error }) =
            probe_checker(self.judge, cases, reference, Depth::Quick)
        {
            // The finding itself is in our own words, but the checker's error may quote the case.
            if let Some(error) = error.filter(|_| self.options.audience.sees(&case.spec)) {
                finding.message += &format!(": {error}");
            }
            findings.push(FullFinding::general(finding));
        }
        if let Some(leniency) = probe_validators(self.judge, cases, Depth::Quick) {
            findings.push(FullFinding::general(leniency.finding));
        }
        findings
    }

    fn run_self_test(&self, test: &SelfTest) -> Option<Finding> {
        let case = &test.case;
        let (part, file) = match &test.claim {
            SelfTestKind::ValidInput | SelfTestKind::InvalidInput => (INPUT, &*case.input),
            SelfTestKind::InvalidAnswer => (ANSWER, case.answer.as_deref().unwrap_or(&case.input)),
            SelfTestKind::RightOutput(output) | SelfTestKind::WrongOutput(output) => (OUTPUT, &**output),
        };
        let (code, message) =
            self.try_claim(test).unwrap_or_else(|error| Some((Code::CannotCheck, error.to_string())))?;
        // A made file lies in the cache, under a name that says nothing.
        let place = case.declared.as_ref().map_or(file.into(), |declaration| declaration.place_of(part));
        Some(Finding::new(code, &place, None, message))
    }

    fn try_claim(&self, test: &SelfTest) -> Result<Failure> {
        let mut open = OpenCase::open(&test.case, false)?;
        let validation = &open.spec.validation;
        let objection = self.judge.objection_to_input(&open)?;
        match (&test.claim, objection) {
            (SelfTestKind::InvalidInput, Some(_)) => Ok(None),
            (SelfTestKind::InvalidInput, None) => Ok(Some(self.accepted_by(&validation.validators, "input"))),
            (_, Some(objection)) => Ok(failed(format!("its input is not valid: {}", objection.message))),
            (SelfTestKind::ValidInput, None) => Ok(None),
            (SelfTestKind::InvalidAnswer, None) => {
                let is_rejected = self.objection_to_answer(&mut open)?.is_some();
                Ok((!is_rejected).then(|| self.accepted_by(&validation.answer_validators, "answer")))
            }
            (SelfTestKind::RightOutput(output), None) => self.test_output(open, output, Verdict::Accepted),
            (SelfTestKind::WrongOutput(output), None) => self.test_output(open, output, Verdict::WrongAnswer),
        }
    }

    /// For an invalid input or answer that got through. A validator that cannot run here might have caught it.
    fn accepted_by(&self, validators: &[JuryProgram], what: &str) -> (Code, String) {
        if !validators.is_empty() && validators.iter().all(|validator| self.was_built(validator)) {
            return (
                Code::SelfTest,
                format!("every {what} validator that was run accepts this invalid {what}"),
            );
        }
        let cause =
            if validators.iter().any(|validator| self.was_built(validator)) { "not every" } else { "no" };
        (Code::Unsupported, format!("not tested: {cause} {what} validator can run here"))
    }

    fn test_output(&self, mut open: OpenCase, output: &Path, expected: Verdict) -> Result<Failure> {
        open.settle_answer(false)?;
        let result = self.judge.check(&open, &Content::open(output)?)?;
        Ok(match result.verdict {
            verdict if verdict == expected => None,
            Verdict::Accepted => failed("the output validator accepts this invalid output".into()),
            _ => failed(format!("the output validator rejects this valid output: {}", result.explanation())),
        })
    }
}

/// Their arguments may differ.
fn have_same_helpers(left: &Case, right: &Case) -> bool {
    fn paths(case: &Case) -> impl Iterator<Item = &Path> {
        let helpers = case.spec.jury_programs().chain(&case.spec.validation.validators);
        helpers.map(|helper| helper.recipe.path.as_path())
    }
    left.shares_spec(right) || paths(left).eq(paths(right))
}

fn failed(message: String) -> Failure {
    Some((Code::SelfTest, message))
}
