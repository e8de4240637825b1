//! Runs the sanitized build of a program, and words what the sanitizers have found.
//!
//! The usual build has been run by then, and decides everything else. So the sanitized one gets far wider limits.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::time_policy::RunLimits;
use crate::error::{Error, Result};
use crate::exec::{Program, Termination};
use crate::model::Limits;
use crate::units::Bytes;

/// Unoptimised C++ with both sanitizers can be this many times slower.
const TIME_FACTOR: u32 = 50;
const MEMORY_FACTOR: u64 = 4;
/// What the sanitizers' own start and tables may take.
const ALLOWANCE: (Duration, Bytes) = (Duration::from_secs(5), Bytes::mib(512));
/// These findings can be caused by the sanitizers' own needs.
const EXHAUSTIONS: [&str; 4] =
    ["stack-overflow", "allocation-size-too-big", "out-of-memory", "failed to allocate"];
/// How many lines of a report are shown after the first.
const SHOWN_LINES: usize = 16;

/// Returns the limits for the sanitized build, given how the `usual` one ended under `limits`.
///
/// If that exceeded a limit, its failure is certain, and the sanitizers only get as long to show a better reason.
pub(super) fn limits_after(usual: &Termination, limits: Limits) -> RunLimits {
    let is_within_limits = usual.exceeded.is_none() && usual.cpu <= limits.cpu;
    let time = if is_within_limits { limits.cpu * TIME_FACTOR + ALLOWANCE.0 } else { limits.cpu };
    let memory = Bytes(limits.memory.0.saturating_mul(MEMORY_FACTOR).saturating_add(ALLOWANCE.1.0));
    let widened = Limits::new(time, memory, Bytes(limits.output.0.saturating_add(ALLOWANCE.1.0)));
    RunLimits { judged: widened, enforced: widened }
}

/// Returns what the sanitizers found in a run of `program` that printed `stderr`.
///
/// It is an error if the `usual` build exited by itself and the sanitized one could not get to its end.
pub(super) fn finding(
    program: &Program,
    stderr: &str,
    ended: &Termination,
    usual: &Termination,
) -> Result<Option<String>> {
    let finding = describe(stderr, program.sanitized_sources.as_deref().unwrap_or_default());
    let is_exhausted = |text: &String| {
        EXHAUSTIONS.iter().any(|kind| text.lines().next().is_some_and(|line| line.contains(kind)))
    };
    let has_stopped_early = match &finding {
        Some(text) => is_exhausted(text),
        None => {
            ended.exceeded.is_some()
                || stderr.contains("Sanitizer:DEADLYSIGNAL")
                || stderr.contains("ASan cannot proceed")
        }
    };
    match (has_stopped_early, usual.code()) {
        (true, Some(_)) => Err(Error::setup(
            "the sanitized build could not run to its end, so memory errors were not ruled out",
        )),
        (true, None) if usual.exceeded.is_some() => Ok(None),
        _ => Ok(finding),
    }
}

/// Condenses a sanitizer's report to its kind, its description, and its frames in the files called `own`.
fn describe(stderr: &str, own: &[String]) -> Option<String> {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"==\d+==ERROR: AddressSanitizer: (.*?)(?: on |: |\n| at pc)",
            r"(?m)[^\s:]+:\d+(?::\d+)?: runtime error: (.*)$",
            r"^ +#\d+ (?:\S*/)?([^/:]+):(\d+)\S* in (.*)",
            r"(?: (?:at|on|of) (?:address |pc )?)?\[?0x[0-9a-f]+(?:, ?0x[0-9a-f]+\))?| (?:by |of )?thread T\d+|==\d+==",
        ]
        .map(|pattern| Regex::new(pattern).expect("the built-in patterns are valid"))
    });
    let [address_error, undefined_behaviour, frame, varying] = &*PATTERNS;
    // An interpreter that a student has written may report a "runtime error" of its own.
    let is_undefined = stderr.contains("SUMMARY: UndefinedBehaviorSanitizer");
    let (tool, found) = match undefined_behaviour.captures_iter(stderr).last().filter(|_| is_undefined) {
        Some(found) => ("UndefinedBehaviorSanitizer", found),
        None => ("AddressSanitizer", address_error.captures(stderr)?),
    };

    let (mut place, mut lines) = (String::new(), Vec::new());
    let report = stderr[found.get(0)?.start()..].lines().skip(1);
    for line in report.take_while(|line| !line.starts_with("SUMMARY") && !line.starts_with("HINT")) {
        match frame.captures(line) {
            Some(frame) if own.iter().any(|name| *name == frame[1]) => {
                let text = format!("at {}:{} in {}", &frame[1], &frame[2], &frame[3]);
                if place.is_empty() {
                    place = format!(", {text}");
                }
                lines.push(format!("    {text}"));
            }
            None if line.starts_with(|first: char| !first.is_whitespace()) => {
                lines.push(varying.replace_all(line, "").trim().to_string());
            }
            _ => {}
        }
    }
    lines.dedup();
    lines.truncate(SHOWN_LINES);
    let kind = varying.replace_all(&found[1], "");
    Some(format!("{tool}: {}{place}\n{}", kind.trim(), lines.join("\n")).trim_end().into())
}
