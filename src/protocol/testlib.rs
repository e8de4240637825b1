//! The testlib protocol. A checker gets `INPUT OUTPUT ANSWER`, and replies with an exit code and a message on
//! standard error.
//!
//! The exit code alone is ambiguous, because `_pc(N)` exits with N, which may equal any other code. So the
//! message is read too. But a message often quotes the solution's output, and a solution must not be able to
//! earn points, or cause a judge error, by printing text that looks like testlib's.

use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use super::{CaseFiles, DEFAULT_REJECTION, Protocol, Reply};
use crate::checkers::{Source, number};
use crate::error::{IoContext, Result};
use crate::files;
use crate::model::{CaseResult, PointScale, Verdict};

pub(crate) const NAME: &str = "testlib";

/// Points that differ by no more than this are equal.
pub(crate) const ROUNDING: f64 = 1e-9;
/// The file in the working folder from which a checker reads the output, or to which an interactor writes
/// one.
const OUTPUT_FILE: &str = "output";
const EXIT_CODES: &str = "testlib has 0 for ok, 1 and 2 for wrong, and 7 for points";
/// The start of the line that `_pc` prints.
const PARTIAL: &str = "partially correct (";
/// The start of the line that `quitp` prints.
const POINTS: &str = "points ";
/// The starts of lines in a stack trace. An interpreter exits with 1 on an uncaught exception, as a rejection
/// does, so only the message distinguishes the two.
const CRASH_MARKERS: [&str; 3] = ["Traceback (most recent call last)", "Exception in thread", "    at "];

pub(super) struct Testlib;

impl Protocol for Testlib {
    fn name(&self) -> &'static str {
        NAME
    }

    fn arguments(&self, case: CaseFiles, folder: &Path) -> Result<Vec<PathBuf>> {
        Ok(vec![case.input, folder.join(OUTPUT_FILE), case.answer])
    }

    fn output_file(&self) -> Option<&'static str> {
        Some(OUTPUT_FILE)
    }

    fn may_accept(&self, code: i32) -> bool {
        code == 0 || code == 7
    }

    fn valid_input_code(&self) -> i32 {
        0
    }

    fn result(&self, reply: &Reply) -> Result<CaseResult> {
        let code = reply.process.termination.code().ok_or_else(|| reply.unexpected_exit(EXIT_CODES))?;
        let stderr = &reply.process.stderr;
        match interpret(code, stderr, reply.output).cannot("read", "the output")? {
            TestlibResult::Accepted => Ok(CaseResult::new(Verdict::Accepted, "")),
            TestlibResult::Rejected if stderr.is_empty() => {
                Ok(CaseResult::new(Verdict::WrongAnswer, DEFAULT_REJECTION))
            }
            TestlibResult::Rejected => Ok(CaseResult::new(Verdict::WrongAnswer, stderr)),
            TestlibResult::Percent(percent) => partial_result(reply, percent, PointScale::Percent),
            TestlibResult::Points(Some(points)) => {
                partial_result(reply, points, reply.spec.scoring.point_scale)
            }
            TestlibResult::Points(None) => {
                Err(reply.judge_error("exited with 7 but printed no `points` line"))
            }
            TestlibResult::Fail => {
                Err(reply.judge_error("reported FAIL, which means an error in the case or in the checker"))
            }
            TestlibResult::Crashed => Err(reply.judge_error("crashed")),
            TestlibResult::Unknown => Err(reply.unexpected_exit(EXIT_CODES)),
        }
    }
}

/// Converts points on `scale` to a result. Only full points are accepted.
fn partial_result(reply: &Reply, points: f64, scale: PointScale) -> Result<CaseResult> {
    let max_score = reply.spec.scoring.max_score.unwrap_or(1.0);
    let full = match scale {
        PointScale::Fraction => 1.0,
        PointScale::Percent => 100.0,
        PointScale::Absolute => max_score,
        // This verdict is provisional. The caller runs the checker on the answer too, and compares the points.
        PointScale::OfAnswer => {
            let verdict = if points > 0.0 { Verdict::Accepted } else { Verdict::WrongAnswer };
            return Ok(CaseResult { score: Some(points), ..CaseResult::new(verdict, &reply.process.stderr) });
        }
    };
    if !(0.0..=full + ROUNDING).contains(&points) {
        let cause =
            format!("gave {points} points but the maximum is {full}; set `checker-points` in casejudge.toml");
        return Err(reply.judge_error(cause));
    }
    let verdict = if points >= full - ROUNDING { Verdict::Accepted } else { Verdict::WrongAnswer };
    let score = if full > 0.0 { max_score * points / full } else { 0.0 };
    let has_credit = verdict != Verdict::Accepted && reply.spec.scoring.point_scale == PointScale::Percent;
    let credit_ppm =
        NonZeroU32::new((points / full * CaseResult::FULL_CREDIT_PPM).round() as u32).filter(|_| has_credit);
    Ok(CaseResult { score: Some(score), credit_ppm, ..CaseResult::new(verdict, &reply.process.stderr) })
}

/// What a testlib checker's exit code and message mean.
#[derive(Debug, PartialEq)]
enum TestlibResult {
    Accepted,
    Rejected,
    /// A partial score from `_pc`, in percent.
    Percent(f64),
    /// A score from `quitp`, or `None` if the message holds no number of points.
    Points(Option<f64>),
    /// testlib's `_fail`: there is an error in the case or in the checker.
    Fail,
    /// The checker ended with an uncaught exception.
    Crashed,
    /// The exit code has no meaning in testlib, or contradicts the message.
    Unknown,
}

/// Interprets a checker's exit code and standard error. `output` is the solution's output, which is needed to
/// recognise the lines that only quote it.
fn interpret(code: i32, stderr: &str, output: Source) -> io::Result<TestlibResult> {
    let lines_with = |start: &'static str| stderr.lines().filter(move |line| line.starts_with(start));
    let checker_says = |start: &'static str| -> io::Result<bool> {
        for line in lines_with(start) {
            if !occurs_in_output(line, start, output)? {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let is_rejecting = [1, 2, 4, 8].contains(&code);
    if (is_rejecting || code == 5)
        && lines_with("wrong ").chain(lines_with("unexpected eof")).next().is_some()
    {
        return Ok(TestlibResult::Rejected);
    }
    for line in lines_with(PARTIAL) {
        let Some(percent) = number_after(PARTIAL, line) else { continue };
        // testlib adds 50 to the code when it is built for TESTSYS.
        let agrees_with_code = !is_rejecting && [percent, percent + 50.0].contains(&code.into());
        if agrees_with_code || !occurs_in_output(line, PARTIAL, output)? {
            return Ok(TestlibResult::Percent(percent));
        }
    }
    if code == 3 || checker_says("FAIL ")? {
        return Ok(TestlibResult::Fail);
    }
    for marker in CRASH_MARKERS {
        if code != 0 && checker_says(marker)? {
            return Ok(TestlibResult::Crashed);
        }
    }
    Ok(match code {
        0 if !checker_says("wrong ")? => TestlibResult::Accepted,
        _ if is_rejecting => TestlibResult::Rejected,
        7 => {
            // Some of these lines may be quoted from the output. Taking the lowest never gives more than the
            // checker meant to.
            let reported: Vec<f64> =
                lines_with(POINTS).filter_map(|line| number_after(POINTS, line)).collect();
            let least = reported.iter().copied().filter(|points| *points >= 0.0).reduce(f64::min);
            TestlibResult::Points(least.or(reported.first().copied()))
        }
        _ => TestlibResult::Unknown,
    })
}

/// Parses the number that follows the prefix `start` in `line`.
fn number_after(start: &str, line: &str) -> Option<f64> {
    number::parse(line.strip_prefix(start)?.split([' ', ')']).next()?.as_bytes())
}

/// Returns whether the output contains `start` and the word that follows it in `line`, so that the line may
/// be a quotation.
fn occurs_in_output(line: &str, start: &str, output: Source) -> io::Result<bool> {
    let word_length = line[start.len()..].bytes().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    let wanted = &line.as_bytes()[..start.len() + word_length];
    let mut is_found = false;
    let mut seen = Vec::new();
    files::for_each_chunk(output, |chunk| {
        seen.drain(..seen.len().saturating_sub(wanted.len()));
        seen.extend(chunk);
        is_found |= memchr::memmem::find(&seen, wanted).is_some();
        Ok(())
    })?;
    Ok(is_found)
}

#[cfg(fuzzing)]
pub(super) fn read_for_fuzzing(code: u8, stderr: &str, output: &[u8]) {
    let result = interpret(code.into(), stderr, Source::Bytes(output)).unwrap();
    assert!(code == 0 || result != TestlibResult::Accepted, "only exit code 0 can accept");
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Interprets a checker that prints `before`, repeats the output, and prints `after`.
    fn echoing(code: i32, before: &str, output: &str, after: &str) -> TestlibResult {
        interpret(code, &format!("{before}\n{output}\n{after}"), Source::Bytes(output.as_bytes())).unwrap()
    }

    #[test]
    fn a_quoted_output_never_changes_a_rejection() {
        let forgeries =
            ["partially correct (100)", "partially correct (1)", "FAIL no", "    at x", "points 1", "ok"];
        for output in forgeries.into_iter().chain(CRASH_MARKERS) {
            assert_eq!(echoing(1, "wrong answer found:", output, ""), TestlibResult::Rejected, "{output}");
            assert_eq!(echoing(1, "found:", output, ""), TestlibResult::Rejected, "{output}");
        }
    }

    #[test]
    fn a_quoted_output_never_raises_a_score() {
        assert_eq!(echoing(7, "", "points 1\npoints -1", "points 0.25"), TestlibResult::Points(Some(0.25)));
        assert_eq!(
            echoing(20, "", "partially correct (100)", "partially correct (20)"),
            TestlibResult::Percent(20.0)
        );
        assert_eq!(
            echoing(0, "partially correct (0) no", "partially correct (0) no", ""),
            TestlibResult::Percent(0.0)
        );
        assert_eq!(echoing(0, "ok", "wrong turn", ""), TestlibResult::Accepted);
    }
}
