//! One entry of `results` in `report.json`. A field may be added, but never renamed, removed or given a new
//! meaning.

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Fingerprint, Verdict, is_default};

/// The result of one solution on one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CaseResult {
    /// The case's id: a `/`-separated path without the extension.
    pub(crate) case: Arc<str>,
    /// The solution's name.
    pub(crate) solution: Arc<str>,
    pub(crate) verdict: Verdict,
    /// Whether this is a failure that the solution is expected or permitted to have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) expected: bool,
    /// The name of the rule that the output broke, for checkers that have named rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rule: Option<Box<str>>,
    /// The number of the first wrong line of the output, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<NonZeroU64>,
    /// Why the case failed, or the checker's comment on an accepted output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<Arc<str>>,
    /// Which of the messages that the package's expectations ask for were written by the checker. This is
    /// recorded separately because `message` may be shortened or hidden.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expected_messages: Option<Box<[String]>>,
    /// The user and system time of the whole process tree, in milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cpu_ms: Option<f32>,
    /// The elapsed time, in milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) wall_ms: Option<f32>,
    /// The peak resident memory, in KiB.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) peak_kib: Option<u32>,
    /// Whether the time was so close to the limit that the case was run again with nothing else running.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rerun_alone: bool,
    /// Whether the run, or the compile error, was taken from the cache, so that the solution was not started.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) reused: bool,
    /// Whether repeated runs disagreed on passing or on the score, in this run or in the baseline.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) flaky: bool,
    /// Whether `--lazy` skipped the case because the other results had already decided the solution's grade.
    #[serde(rename = "spared", default, skip_serializing_if = "is_default")]
    pub(crate) skipped_by_lazy: bool,
    /// The points earned, if a checker or the case itself sets them. If it is absent, the case earns its
    /// group's `case_points` for `AC` and `failed_points` otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    /// The most that the case can earn, if that is not its group's `case_points`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_score: Option<f64>,
    /// Whether `score` is only part of the case's maximum.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) partial: bool,
    /// How right a partly right output is, in parts per million, according to a checker that scores in percent.
    /// This credit can affect a group with `partial_credit` even if the case itself is worth no points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) credit_ppm: Option<NonZeroU32>,
    /// The name of the case's group.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) group: Arc<str>,
    /// Whether the case's data is withheld from reports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) hidden: bool,
    /// Whether the case is in a package and is not one of its samples. Reports show such a case, but exports
    /// treat it as hidden.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) secret: bool,
    /// Whether the result was decided without looking at the case, as a `CE` or a `SKIP` is. Its message then cannot
    /// reveal a hidden case, it gets no hints about the input, and `--repeat` does not repeat it.
    #[serde(skip)]
    pub(crate) is_independent_of_case: bool,
    /// A hash of the input and the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<Fingerprint>,
    /// In a shard's report, the index that this result has in the whole run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) position: Option<u32>,
    /// The path of the input file. It is present only for a failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<Box<str>>,
    /// Excerpts that show why the case failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) evidence: Option<Box<Evidence>>,
}

impl CaseResult {
    /// The prefix of a message that refers to another case for the compiler's output. That case's id follows
    /// it.
    pub(crate) const BUILD_LOG_REFERENCE: &str = "it did not build; the compiler's message is with case ";
    /// The message of a `SKIP` caused by `--fail-fast`. Such results are recognised in stored reports by this
    /// text, so it must not change.
    pub(crate) const SKIPPED_BY_FAIL_FAST: &str = "not run, because of --fail-fast";

    /// The start of a message's line that suggests to the setter what else may have caused the failure.
    pub(crate) const HINT_LABEL: &str = "hint: ";
    /// The start of a message's line that gives the case's arguments.
    pub(crate) const ARGUMENTS_LABEL: &str = "arguments: ";
    /// The message of a failure whose case is withheld.
    pub(crate) const HIDDEN_MESSAGE: &str = "this case is hidden";

    /// The value that `credit_ppm` would have for a right output.
    pub(crate) const FULL_CREDIT_PPM: f64 = 1e6;

    /// Returns the case's id: a `/`-separated path without the extension.
    pub fn case(&self) -> &str {
        &self.case
    }

    /// Returns the solution's name.
    pub fn solution(&self) -> &str {
        &self.solution
    }

    /// Returns the verdict.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Returns why the case failed, or the checker's comment on an accepted output.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// Returns the user and system time of the solution's whole process tree.
    ///
    /// It is `None` if no process ran, as for a compile error, a skipped case or a built-in solver.
    pub fn cpu_time(&self) -> Option<Duration> {
        self.cpu_ms.and_then(duration_from_ms)
    }

    /// Returns the elapsed time of the solution's run, or `None` if it was not run.
    pub fn wall_time(&self) -> Option<Duration> {
        self.wall_ms.and_then(duration_from_ms)
    }

    /// Returns the peak resident memory of the solution's process tree, or `None` if no process ran.
    pub fn peak_memory_bytes(&self) -> Option<u64> {
        self.peak_kib.map(|kib| u64::from(kib) * 1024)
    }

    /// Returns the points that a checker, or the case's own setting, gave to this result.
    ///
    /// `None` does not mean 0. It means that the case earns what its [group](Self::group) gives to every
    /// passed or failed case, which is 1 or 0 unless the settings assign points.
    pub fn score(&self) -> Option<f64> {
        self.score
    }

    /// Returns the name of the case's group. The root group's name is empty.
    pub fn group(&self) -> &str {
        &self.group
    }

    /// Creates a result that names no case or solution yet. An empty message is stored as none.
    pub(crate) fn new(verdict: Verdict, message: impl ToString) -> Self {
        let message = Some(message.to_string()).filter(|message| !message.is_empty());
        Self { verdict, message: message.map(Arc::from), ..Self::default() }
    }

    /// Returns whether the checker wrote `wanted`, which is a text that an expectation asks for.
    pub(crate) fn has_message(&self, wanted: &str) -> bool {
        match &self.expected_messages {
            Some(found) => found.iter().any(|text| text == wanted),
            None => self.message().is_some_and(|message| message.contains(wanted)),
        }
    }

    /// Returns whether this is a compile error that only refers to an earlier case's.
    pub(crate) fn repeats_build_log(&self) -> bool {
        self.verdict == Verdict::CompileError
            && self.message().is_some_and(|message| message.starts_with(Self::BUILD_LOG_REFERENCE))
    }

    /// Returns whether this is a failure that no expectation permits.
    pub(crate) fn is_unexpected_failure(&self) -> bool {
        self.verdict.is_failure() && !self.expected
    }

    /// Returns the time to show: the CPU time, or the wall time if the solution timed out without exceeding
    /// the CPU limit.
    pub(crate) fn displayed_ms(&self, limit_ms: Option<f64>) -> Option<f32> {
        let cpu_ms = self.cpu_ms?;
        if self.hit_wall_limit(limit_ms) { self.wall_ms } else { Some(cpu_ms) }
    }

    /// Whether the solution timed out without exceeding the CPU time limit, which is `limit_ms`.
    pub(crate) fn hit_wall_limit(&self, limit_ms: Option<f64>) -> bool {
        self.verdict == Verdict::TimeLimit
            && self.cpu_ms.zip(limit_ms).is_some_and(|(cpu_ms, limit)| f64::from(cpu_ms) <= limit)
    }

    /// Appends a `hint:` line to the message.
    pub(crate) fn add_hint(&mut self, hint: &str) {
        self.add_line(&format!("{}{hint}", Self::HINT_LABEL));
    }

    /// Appends a line to the message.
    pub(crate) fn add_line(&mut self, line: &str) {
        self.message = Some(format!("{}\n{line}", self.message().unwrap_or_default()).into());
    }

    pub(crate) fn evidence_mut(&mut self) -> &mut Evidence {
        self.evidence.get_or_insert_default()
    }

    /// Returns the line number, the rule and the message as escaped text, which may have several lines.
    pub(crate) fn explanation(&self) -> String {
        let line = self.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        let rule = self.rule.as_ref().map(|rule| format!("{rule}: ")).unwrap_or_default();
        let rerun =
            if self.rerun_alone { " (the time was borderline, so it was run again alone)" } else { "" };
        let text = format!("{line}{rule}{}{rerun}", self.message().unwrap_or_default());
        crate::checkers::visible::escape_block(text.trim_start().as_bytes(), 8192)
    }
}

/// Converts a stored time to whole microseconds, which hides the rounding error of `f32`.
///
/// A report that was read from a file may hold a negative time, which gives `None`.
fn duration_from_ms(ms: f32) -> Option<Duration> {
    (ms >= 0.0).then(|| Duration::from_micros((f64::from(ms) * 1000.0).round() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn getters_convert_the_stored_units() {
        let stored = r#"{"case": "g/1", "solution": "a.c", "verdict": "AC", "group": "g", "score": 2.5,
                         "cpu_ms": 1.2, "wall_ms": -1, "peak_kib": 4194304}"#;
        let result: CaseResult = serde_json::from_str(stored).unwrap();
        assert_eq!(result.cpu_time(), Some(Duration::from_micros(1200)));
        assert_eq!(result.wall_time(), None);
        assert_eq!(result.peak_memory_bytes(), Some(4 << 30));
        assert_eq!((result.score(), result.group()), (Some(2.5), "g"));
    }
}
