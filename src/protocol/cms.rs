//! The protocol of CMS and task-maker. A checker gets `INPUT ANSWER OUTPUT`. It prints an outcome from 0 to 1
//! on standard output and a message on standard error.

use std::path::{Path, PathBuf};

use super::{CaseFiles, DEFAULT_REJECTION, Protocol, Reply};
use crate::checkers::{number, visible};
use crate::error::{IoContext, Result};
use crate::model::{CaseResult, JuryProgram, Verdict};

pub(crate) const NAME: &str = "cms";

const OUTPUT_FILE: &str = "output";
const MAX_OUTCOME_BYTES: usize = 1024;
/// The codes that CMS translates into the contestant's language, with the text to show for each.
const STANDARD_MESSAGES: [(&str, &str); 3] = [
    ("translate:success", ""),
    ("translate:partial", "the output is partially correct"),
    ("translate:wrong", DEFAULT_REJECTION),
];

pub(super) struct Cms;

impl Protocol for Cms {
    fn name(&self) -> &'static str {
        NAME
    }

    fn arguments(&self, case: CaseFiles, folder: &Path) -> Result<Vec<PathBuf>> {
        Ok(vec![case.input, case.answer, folder.join(OUTPUT_FILE)])
    }

    fn output_file(&self) -> Option<&'static str> {
        Some(OUTPUT_FILE)
    }

    fn may_accept(&self, code: i32) -> bool {
        code == 0
    }

    fn valid_input_code(&self) -> i32 {
        0
    }

    /// The second argument is the subtask. task-maker passes 0 for an input that is in none.
    fn default_validator_arguments(&self) -> Vec<String> {
        vec![JuryProgram::INPUT_PATH.into(), "0".into()]
    }

    fn result(&self, reply: &Reply) -> Result<CaseResult> {
        if reply.process.termination.code() != Some(0) {
            return Err(reply.unexpected_exit("a CMS checker always exits with 0"));
        }
        let printed = reply.stdout.head(MAX_OUTCOME_BYTES).cannot("read", "the checker's output")?;
        let outcome = outcome(&printed).map_err(|cause| reply.judge_error(cause))?;
        let message = translated(&reply.process.stderr);
        if outcome == 1.0 {
            return Ok(CaseResult::new(Verdict::Accepted, message));
        }
        let max_score = reply.spec.scoring.max_score.unwrap_or(1.0);
        let score = (outcome > 0.0).then_some(outcome * max_score);
        let message = if message.is_empty() { DEFAULT_REJECTION } else { message };
        Ok(CaseResult { score, ..CaseResult::new(Verdict::WrongAnswer, message) })
    }
}

/// Parses the outcome from the first line of standard output. The error describes what the checker printed
/// instead.
pub(super) fn outcome(printed: &[u8]) -> Result<f64, String> {
    let line = printed.split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii();
    match number::parse(line) {
        Some(outcome) if (0.0..=1.0).contains(&outcome) => Ok(outcome),
        None if line.is_empty() => Err("printed no outcome from 0 to 1 on its first line".into()),
        _ => Err(format!("printed {}, which is not an outcome from 0 to 1", visible::quote(line))),
    }
}

/// Returns the checker's message, with a standard code replaced by its text.
fn translated(stderr: &str) -> &str {
    let standard = STANDARD_MESSAGES.iter().find(|(code, _)| stderr.lines().next() == Some(code));
    standard.map_or(stderr, |(_, text)| text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outcome_is_the_first_line() {
        assert_eq!(outcome(b" 0.25\r\nmore"), Ok(0.25));
        assert_eq!(outcome(b"1"), Ok(1.0));
        for printed in ["", "\n1", "1.5", "-0.1", "nan", "ok", "1 1"] {
            assert!(outcome(printed.as_bytes()).is_err(), "{printed}");
        }
    }

    #[test]
    fn only_a_standard_message_is_translated() {
        assert_eq!(translated("translate:wrong\n"), DEFAULT_REJECTION);
        assert_eq!(translated("translate:wrongly"), "translate:wrongly");
    }
}
