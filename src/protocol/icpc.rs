//! The ICPC protocol. An output validator gets `INPUT ANSWER FEEDBACK_DIR/` and reads the output from
//! standard input. It exits with 42 to accept or 43 to reject, and may write messages and a score to the
//! feedback folder.

use std::path::{Path, PathBuf};

use super::{CaseFiles, DEFAULT_REJECTION, Protocol, Reply};
use crate::checkers::{number, visible};
use crate::error::{IoContext, Result};
use crate::exec;
use crate::model::{CaseResult, CaseScoring, ScoreFiles, Verdict};

pub(crate) const NAME: &str = "icpc";
/// The name of the feedback folder, inside the program's working folder.
pub(crate) const FEEDBACK_FOLDER: &str = "feedback";
/// The file in the feedback folder that holds the input for the next pass of a multi-pass problem.
pub(crate) const NEXT_INPUT: &str = "nextpass.in";

const EXIT_ACCEPTED: i32 = 42;
const EXIT_REJECTED: i32 = 43;
const JUDGE_MESSAGE: &str = "judgemessage.txt";
const MAX_MESSAGE_BYTES: usize = 4096;

pub(super) struct Icpc;

impl Protocol for Icpc {
    fn name(&self) -> &'static str {
        NAME
    }

    fn arguments(&self, case: CaseFiles, folder: &Path) -> Result<Vec<PathBuf>> {
        // Joining "" adds the trailing separator that the protocol requires.
        let feedback = folder.join(FEEDBACK_FOLDER).join("");
        std::fs::create_dir(&feedback).cannot("create", &feedback)?;
        Ok(vec![case.input, case.answer, feedback])
    }

    fn output_file(&self) -> Option<&'static str> {
        None
    }

    fn may_accept(&self, code: i32) -> bool {
        code == EXIT_ACCEPTED
    }

    fn valid_input_code(&self) -> i32 {
        EXIT_ACCEPTED
    }

    fn result(&self, reply: &Reply) -> Result<CaseResult> {
        let verdict = match reply.process.termination.code() {
            Some(EXIT_ACCEPTED) => Verdict::Accepted,
            Some(EXIT_REJECTED) => Verdict::WrongAnswer,
            _ => return Err(reply.unexpected_exit("the ICPC protocol has only 42 and 43")),
        };
        let message = message(reply, verdict)?;
        let result =
            CaseResult { expected_messages: expected_messages(reply)?, ..CaseResult::new(verdict, message) };
        if reply.folder.join(FEEDBACK_FOLDER).join(NEXT_INPUT).exists() {
            return match (reply.spec.checking.max_passes, verdict) {
                (None, _) => {
                    Err(reply.judge_error(format!("wrote {NEXT_INPUT}, but the problem is not multi-pass")))
                }
                // Only the last pass is scored.
                (_, Verdict::Accepted) => Ok(result),
                _ => Err(reply.judge_error(format!("wrote {NEXT_INPUT} for an output that it rejected"))),
            };
        }
        let written = ScoreFileContents {
            score: feedback(reply, "score.txt")?,
            multiplier: feedback(reply, "score_multiplier.txt")?,
        };
        let score = written.earned(verdict, &reply.spec.scoring).map_err(|cause| reply.judge_error(cause))?;
        Ok(CaseResult { score, ..result })
    }
}

/// Returns the escaped start of a file in the feedback folder, or `None` if the program did not write it.
fn feedback(reply: &Reply, name: &str) -> Result<Option<String>> {
    let Some(file) = exec::open_working_file(&reply.folder.join(FEEDBACK_FOLDER), name)? else {
        return Ok(None);
    };
    let start = file.head(MAX_MESSAGE_BYTES + 1).cannot("read", name)?;
    Ok(Some(visible::escape_block(&start, MAX_MESSAGE_BYTES)))
}

/// Returns which of the messages that expectations ask for occur in `judgemessage.txt`. This searches the
/// whole file, because a result stores only its escaped start.
fn expected_messages(reply: &Reply) -> Result<Option<Box<[String]>>> {
    let wanted = &reply.spec.checking.expected_messages;
    if wanted.is_empty() {
        return Ok(None);
    }
    let whole = match exec::open_working_file(&reply.folder.join(FEEDBACK_FOLDER), JUDGE_MESSAGE)? {
        Some(file) => file.head(reply.spec.jury_limits().output.0 as usize).cannot("read", JUDGE_MESSAGE)?,
        None => Vec::new(),
    };
    let was_written = |text: &&String| memchr::memmem::find(&whole, text.as_bytes()).is_some();
    Ok(Some(wanted.iter().filter(was_written).cloned().collect()))
}

/// Returns the judge message and the team message. A rejection that has neither uses standard error.
fn message(reply: &Reply, verdict: Verdict) -> Result<String> {
    let mut messages = Vec::new();
    for name in [JUDGE_MESSAGE, "teammessage.txt"] {
        messages.extend(feedback(reply, name)?.filter(|text| !text.is_empty()));
    }
    if !messages.is_empty() || verdict == Verdict::Accepted {
        return Ok(messages.join("\n"));
    }
    let stderr = &reply.process.stderr;
    Ok(if stderr.is_empty() { DEFAULT_REJECTION.into() } else { stderr.clone() })
}

/// The contents of `score.txt` and `score_multiplier.txt`, if the checker wrote them.
struct ScoreFileContents {
    score: Option<String>,
    multiplier: Option<String>,
}

impl ScoreFileContents {
    /// Returns the points that the files award, if any. The error describes the rule that the checker broke.
    fn earned(&self, verdict: Verdict, scoring: &CaseScoring) -> Result<Option<f64>, String> {
        let is_accepted = verdict == Verdict::Accepted;
        if scoring.score_files == ScoreFiles::Ignored {
            return Ok(None);
        }
        let is_required = matches!(scoring.score_files, ScoreFiles::Required | ScoreFiles::Unbounded);
        if is_required && is_accepted && self.score.is_none() {
            return Err("accepted the output but wrote no score.txt".into());
        }
        match (&self.score, &self.multiplier) {
            (None, None) => Ok(None),
            _ if !is_accepted => Err("wrote a score for an output that it rejected".into()),
            _ if scoring.score_files == ScoreFiles::Forbidden => {
                Err("wrote a score for a pass-fail case, or without `validation: custom score`".into())
            }
            (Some(_), Some(_)) => Err("wrote both score.txt and score_multiplier.txt".into()),
            (Some(score), None) => in_points(parse(score)?, scoring).map(Some),
            (None, Some(multiplier)) => by_multiplier(parse(multiplier)?, scoring.max_score).map(Some),
        }
    }
}

fn parse(text: &str) -> Result<f64, String> {
    number::parse(text.trim().as_bytes()).ok_or_else(|| format!("wrote {} as a score", visible::quote(text)))
}

/// Checks that the score from `score.txt` is in range.
fn in_points(score: f64, scoring: &CaseScoring) -> Result<f64, String> {
    match scoring.max_score {
        None if score < 0.0 && scoring.score_files == ScoreFiles::Unbounded => {
            Err(format!("gave a score of {score}, which is below 0"))
        }
        Some(max_score) if !(0.0..=max_score + 1e-9).contains(&score) => {
            Err(format!("gave a score of {score}, but the case is worth {max_score}"))
        }
        _ => Ok(score),
    }
}

/// Converts the fraction from `score_multiplier.txt` to points.
fn by_multiplier(multiplier: f64, max_score: Option<f64>) -> Result<f64, String> {
    if !(0.0..=1.0).contains(&multiplier) {
        return Err(format!("gave a score multiplier of {multiplier}, which is not from 0 to 1"));
    }
    Ok(multiplier * max_score.unwrap_or(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn earned(
        score_files: ScoreFiles,
        score: Option<&str>,
        multiplier: Option<&str>,
    ) -> Result<Option<f64>, String> {
        let scoring = CaseScoring { score_files, max_score: Some(10.0), ..CaseScoring::default() };
        ScoreFileContents { score: score.map(String::from), multiplier: multiplier.map(String::from) }
            .earned(Verdict::Accepted, &scoring)
    }

    #[test]
    fn score_files_count_as_the_group_says() {
        assert_eq!(earned(ScoreFiles::Optional, Some("2.5\n"), None), Ok(Some(2.5)));
        assert_eq!(earned(ScoreFiles::Optional, None, Some("0.5")), Ok(Some(5.0)));
        assert_eq!(earned(ScoreFiles::Ignored, Some("junk"), None), Ok(None));
        assert!(earned(ScoreFiles::Required, None, Some("1")).unwrap_err().contains("no score.txt"));
        assert!(earned(ScoreFiles::Forbidden, Some("1"), None).unwrap_err().contains("pass-fail"));
        assert!(earned(ScoreFiles::Optional, Some("1"), Some("1")).unwrap_err().contains("both"));
    }
}
