//! testlib's protocol: `INPUT OUTPUT ANSWER`, an exit code, and a message on standard error.
//!
//! A partial score exits with its own number, so the words matter as well as the code. But those often quote
//! the solution's output, which must never pass for the checker's own word.

use std::io;
use std::path::{Path, PathBuf};

use super::{CaseFiles, Protocol, REJECTED, Reply};
use crate::checkers::{Source, number};
use crate::error::{IoContext, Result};
use crate::files;
use crate::model::{CaseResult, PointScale, Verdict};

pub(crate) const NAME: &str = "testlib";

/// Points that are this close are the same.
pub(crate) const ROUNDING: f64 = 1e-9;
/// In the working folder, it holds the output for a checker, or from an interactor.
const OUTPUT_FILE: &str = "output";
const CODES: &str = "testlib has 0 for ok, 1 and 2 for wrong, and 7 for points";
const PARTIAL: &str = "partially correct (";
const POINTS: &str = "points ";
/// An interpreter that meets an exception exits with 1, as a rejection does.
const SIGNS_OF_A_CRASH: [&str; 3] = ["Traceback (most recent call last)", "Exception in thread", "    at "];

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
        let code = reply.finished.termination.code().ok_or_else(|| reply.ended_badly(CODES))?;
        let stderr = &reply.finished.stderr;
        match read(code, stderr, reply.output).cannot("read", "the output")? {
            Word::Accepted => Ok(CaseResult::new(Verdict::Accepted, "")),
            Word::Rejected if stderr.is_empty() => Ok(CaseResult::new(Verdict::WrongAnswer, REJECTED)),
            Word::Rejected => Ok(CaseResult::new(Verdict::WrongAnswer, stderr)),
            Word::Percent(percent) => scored(reply, percent, PointScale::Percent),
            Word::Points(Some(points)) => scored(reply, points, reply.spec.scoring.point_scale),
            Word::Points(None) => Err(reply.broken("exited with 7 but named no points")),
            Word::Fault => Err(reply.broken("found a fault in the case or in itself")),
            Word::Crashed => Err(reply.broken("crashed")),
            Word::Unknown => Err(reply.ended_badly(CODES)),
        }
    }
}

/// Only full points are a pass.
fn scored(reply: &Reply, points: f64, scale: PointScale) -> Result<CaseResult> {
    let worth = reply.spec.scoring.worth.unwrap_or(1.0);
    let full = match scale {
        PointScale::Fraction => 1.0,
        PointScale::Percent => 100.0,
        PointScale::Absolute => worth,
        // The engine has yet to ask what the answer gets.
        PointScale::OfAnswer => {
            let verdict = if points > 0.0 { Verdict::Accepted } else { Verdict::WrongAnswer };
            return Ok(CaseResult {
                score: Some(points),
                ..CaseResult::new(verdict, &reply.finished.stderr)
            });
        }
    };
    if !(0.0..=full + ROUNDING).contains(&points) {
        let cause =
            format!("gave {points} points where {full} is the most; set `checker-points` in casejudge.toml");
        return Err(reply.broken(cause));
    }
    let verdict = if points >= full - ROUNDING { Verdict::Accepted } else { Verdict::WrongAnswer };
    let score = if full > 0.0 { worth * points / full } else { 0.0 };
    Ok(CaseResult { score: Some(score), ..CaseResult::new(verdict, &reply.finished.stderr) })
}

#[derive(Debug, PartialEq)]
enum Word {
    Accepted,
    Rejected,
    Percent(f64),
    /// `None` if it named none.
    Points(Option<f64>),
    /// It found a fault in the case or in itself.
    Fault,
    Crashed,
    Unknown,
}

/// `output` is what the solution printed.
fn read(code: i32, stderr: &str, output: Source) -> io::Result<Word> {
    let lines_with = |start: &'static str| stderr.lines().filter(move |line| line.starts_with(start));
    let says = |start: &'static str| -> io::Result<bool> {
        for line in lines_with(start) {
            if !is_quoted(line, start, output)? {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let is_rejecting = [1, 2, 4, 8].contains(&code);
    if (is_rejecting || code == 5)
        && lines_with("wrong ").chain(lines_with("unexpected eof")).next().is_some()
    {
        return Ok(Word::Rejected);
    }
    for line in lines_with(PARTIAL) {
        let Some(percent) = number_after(PARTIAL, line) else { continue };
        // testlib adds 50 to the code when it is built for TESTSYS.
        let agrees_with_code = !is_rejecting && [percent, percent + 50.0].contains(&code.into());
        if agrees_with_code || !is_quoted(line, PARTIAL, output)? {
            return Ok(Word::Percent(percent));
        }
    }
    if code == 3 || says("FAIL ")? {
        return Ok(Word::Fault);
    }
    for sign in SIGNS_OF_A_CRASH {
        if code != 0 && says(sign)? {
            return Ok(Word::Crashed);
        }
    }
    Ok(match code {
        0 if !says("wrong ")? => Word::Accepted,
        _ if is_rejecting => Word::Rejected,
        7 => {
            // Whichever of several is the checker's own, the least is no more than that.
            let named: Vec<f64> = lines_with(POINTS).filter_map(|line| number_after(POINTS, line)).collect();
            let least = named.iter().copied().filter(|points| *points >= 0.0).reduce(f64::min);
            Word::Points(least.or(named.first().copied()))
        }
        _ => Word::Unknown,
    })
}

fn number_after(start: &str, line: &str) -> Option<f64> {
    number::parse(line.strip_prefix(start)?.split([' ', ')']).next()?.as_bytes())
}

/// Whether the output holds `start` and the word that follows it in `line`.
fn is_quoted(line: &str, start: &str, output: Source) -> io::Result<bool> {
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
    let word = read(code.into(), stderr, Source::Bytes(output)).unwrap();
    assert!(code == 0 || word != Word::Accepted, "no words make up for the exit code");
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A checker that says `before`, repeats the output, and says `after`.
    fn echoing(code: i32, before: &str, output: &str, after: &str) -> Word {
        read(code, &format!("{before}\n{output}\n{after}"), Source::Bytes(output.as_bytes())).unwrap()
    }

    #[test]
    fn a_quoted_output_never_changes_a_rejection() {
        let forgeries =
            ["partially correct (100)", "partially correct (1)", "FAIL no", "    at x", "points 1", "ok"];
        for output in forgeries.into_iter().chain(SIGNS_OF_A_CRASH) {
            assert_eq!(echoing(1, "wrong answer found:", output, ""), Word::Rejected, "{output}");
            assert_eq!(echoing(1, "found:", output, ""), Word::Rejected, "{output}");
        }
    }

    #[test]
    fn a_quoted_output_never_raises_a_score() {
        assert_eq!(echoing(7, "", "points 1\npoints -1", "points 0.25"), Word::Points(Some(0.25)));
        assert_eq!(echoing(20, "", "partially correct (100)", "partially correct (20)"), Word::Percent(20.0));
        assert_eq!(
            echoing(0, "partially correct (0) no", "partially correct (0) no", ""),
            Word::Percent(0.0)
        );
        assert_eq!(echoing(0, "ok", "wrong turn", ""), Word::Accepted);
    }
}
