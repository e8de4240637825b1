//! One of the results in `report.json`. A field may be added here, but never renamed, removed or given a new meaning.

use std::num::NonZeroU64;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Fingerprint, Verdict, is_default};

/// One solution's result on one case.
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
    /// The rule that was broken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rule: Option<Box<str>>,
    /// The first faulty line of the output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<NonZeroU64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<Arc<str>>,
    /// Those of the texts that solutions are expected to make the checker say which it said, however long its message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expected_messages: Option<Box<[String]>>,
    /// User and system time of the whole process tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cpu_ms: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) wall_ms: Option<f32>,
    /// Peak resident memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) peak_kib: Option<u32>,
    /// Whether a borderline time made the judge run the case again with nothing else running.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rerun_alone: bool,
    /// Whether the solution was not started, since the cache held its run on this case, or its compile error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) reused: bool,
    /// Whether it passed in some runs and failed in others, or its scores differed, in this run or in the baseline.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) flaky: bool,
    /// Whether this is a SKIP by `--lazy`: the other results had settled the solution's grade.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) spared: bool,
    /// The points earned, where they are not simply the group's points for a case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    /// Whether that score is only a part of what the case is worth.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) partial: bool,
    /// The name of the case's group.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) group: Arc<str>,
    /// Whether the case's data is kept out of reports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) hidden: bool,
    /// Whether the case is a package's and not one of its samples. Reports show it, and exports treat it as hidden.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) secret: bool,
    /// Whether the message is about the solution alone, as a compiler's is, and so gives no hidden case away.
    #[serde(skip)]
    pub(crate) is_about_solution: bool,
    /// A hash of the input and the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<Fingerprint>,
    /// In a shard, the result's place in the whole run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) position: Option<u32>,
    /// For a failure, the input file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) evidence: Option<Box<Evidence>>,
}

impl CaseResult {
    /// The start of a message that stands for the compiler's. The id of the case that has that follows.
    pub(crate) const LOG_IS_WITH: &str = "it did not build; the compiler's message is with case ";
    /// The message of a `SKIP` after `--fail-fast`. Stored reports tell such a result by it.
    pub(crate) const SKIPPED_BY_FAIL_FAST: &str = "not run, because of --fail-fast";

    /// The case's id: a `/`-separated path without the extension.
    pub fn case(&self) -> &str {
        &self.case
    }

    /// The solution's name.
    pub fn solution(&self) -> &str {
        &self.solution
    }

    /// The judgement.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Why the case failed, or what the checker had to say.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    pub(crate) fn new(verdict: Verdict, message: impl ToString) -> Self {
        let message = Some(message.to_string()).filter(|message| !message.is_empty());
        Self { verdict, message: message.map(Arc::from), ..Self::default() }
    }

    pub(crate) fn has_message(&self, wanted: &str) -> bool {
        match &self.expected_messages {
            Some(found) => found.iter().any(|text| text == wanted),
            None => self.message().is_some_and(|message| message.contains(wanted)),
        }
    }

    /// Whether it adds nothing to the compile error of an earlier case.
    pub(crate) fn repeats_build_log(&self) -> bool {
        self.verdict == Verdict::CompileError
            && self.message().is_some_and(|message| message.starts_with(Self::LOG_IS_WITH))
    }

    /// A failure that nobody said to expect.
    pub(crate) fn is_unexpected_failure(&self) -> bool {
        self.verdict.is_failure() && !self.expected
    }

    /// Its CPU time, or its wall time if it slept until the wall limit.
    pub(crate) fn displayed_ms(&self, limit_ms: Option<f64>) -> Option<f32> {
        let cpu_ms = self.cpu_ms?;
        let is_within_limit = limit_ms.is_some_and(|limit| f64::from(cpu_ms) <= limit);
        if self.verdict == Verdict::TimeLimit && is_within_limit { self.wall_ms } else { Some(cpu_ms) }
    }

    pub(crate) fn add_hint(&mut self, hint: &str) {
        self.add_line(&format!("hint: {hint}"));
    }

    pub(crate) fn add_line(&mut self, line: &str) {
        self.message = Some(format!("{}\n{line}", self.message().unwrap_or_default()).into());
    }

    pub(crate) fn evidence_mut(&mut self) -> &mut Evidence {
        self.evidence.get_or_insert_default()
    }

    /// The line, the rule and the message, escaped. It may have several lines.
    pub(crate) fn explanation(&self) -> String {
        let line = self.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        let rule = self.rule.as_ref().map(|rule| format!("{rule}: ")).unwrap_or_default();
        let rerun =
            if self.rerun_alone { " (the time was borderline, so it was run again alone)" } else { "" };
        let text = format!("{line}{rule}{}{rerun}", self.message().unwrap_or_default());
        crate::checkers::visible::escape_block(text.trim_start().as_bytes(), 8192)
    }
}
