//! Corrects a verdict by the status that the teacher's driver reported.
//!
//! With an overlay, the teacher's code calls the student's. A matching output then proves little: the student's code
//! may have exited before any test ran, or the driver may itself be broken. See [`Driver`] for the statuses.

use super::case::OpenCase;
use crate::exec::ProcessResult;
use crate::files::Content;
use crate::model::{CaseResult, Driver, Verdict};
use crate::resolve;

/// An answer of more bytes than this is taken to hold text.
const LONGEST_BLANK_ANSWER: usize = 64;

/// Whether an answer is empty or only whitespace.
pub(crate) fn is_blank(answer: &Content) -> bool {
    let start = answer.head(LONGEST_BLANK_ANSWER + 1);
    start.is_ok_and(|start| start.len() <= LONGEST_BLANK_ANSWER && start.trim_ascii().is_empty())
}

/// Whether a test framework has passed the solution and the case asks for nothing more. What the solution printed
/// then does not count.
pub(super) fn has_passed_tests(case: &OpenCase, process: &ProcessResult) -> bool {
    process.driver_status.as_deref() == Some(Driver::PASSED)
        && case.spec.extras.is_none()
        && case.spec.compares_with_answer()
        && case.answer_path.is_some_and(|path| path.is_file())
        && case.answer.as_ref().is_some_and(is_blank)
}

/// Returns the result that replaces one with `verdict`: `JE` if the set-up caused it, and `RTE` if the output is right
/// but the driver did not get through its checks. It is `None` if the verdict stands.
pub(super) fn overrule(
    verdict: Verdict,
    driver: &Driver,
    case: &OpenCase,
    process: &ProcessResult,
) -> Option<CaseResult> {
    let unjudged = |cause: &str| Some(CaseResult::new(Verdict::JudgeError, cause));
    let status = process.driver_status.as_deref();
    let is_failure = matches!(verdict, Verdict::WrongAnswer | Verdict::RuntimeError);
    if is_failure && let Some(cause) = resolve::setup_fault_in_run(&process.stderr, driver) {
        return unjudged(&cause);
    }
    if let Some(cause) = status.and_then(|status| status.strip_prefix(Driver::UNJUDGED))
        && (is_failure || verdict == Verdict::Accepted)
    {
        return unjudged(&crate::checkers::visible::escape(cause));
    }
    // A run that exited with its expected non-zero code needs no status from the driver.
    if verdict != Verdict::Accepted || !driver.writes_status || process.termination.code() != Some(0) {
        return None;
    }
    let must_finish = driver.has_assertions || case.answer.as_ref().is_some_and(is_blank);
    match status {
        Some(Driver::UNCHECKED) if driver.expects_no_output => {
            unjudged("none of the assertions in the overlay's driver ran, and the case expects no output")
        }
        Some(Driver::FINISHED | Driver::PASSED | Driver::UNCHECKED) => None,
        Some(Driver::FAILED) => must_finish.then(|| {
            CaseResult::new(
                Verdict::RuntimeError,
                "a check in another thread or process failed or did not finish",
            )
        }),
        Some(Driver::WAITING) => must_finish.then(|| {
            CaseResult::new(
                Verdict::RuntimeError,
                "the teacher's code waited for a promise that never settled",
            )
        }),
        _ => must_finish.then(|| {
            CaseResult::new(
                Verdict::RuntimeError,
                "the solution ended the program before the teacher's code had finished",
            )
        }),
    }
}
