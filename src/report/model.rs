//! What `report.json` holds. A field may be added here, but never renamed, removed or given a new meaning.

use std::num::NonZeroU64;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expectation::Expectation;
use super::{Evidence, Grade, Group, Verdict, is_default};
use crate::exec::Protections;

/// The results of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub(crate) format: u32,
    /// False if the run was interrupted.
    pub complete: bool,
    /// Whether a filter left cases out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) filtered: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// Absent if no outside program was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) isolation: Option<Protections>,
    /// Faults in the set-up that belong to no one case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) errors: Vec<String>,
    /// What else the reader should know, such as how a time limit was derived.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// The tree of groups, each after its parent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) groups: Vec<Group>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) solutions: Vec<Solution>,
    /// One for each solution, worked out from the other fields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) grades: Vec<Grade>,
    /// Solution by solution, in case order.
    pub results: Vec<CaseResult>,
}

/// Which part of a run a report is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Shard {
    /// Counted from 1.
    pub(crate) index: u32,
    pub(crate) count: u32,
    /// A hash of all the case ids. Equal in all shards of a run.
    pub(crate) cases: Fingerprint,
    /// A hash of the checkers and limits. Equal in all shards of a run.
    pub(crate) settings: Fingerprint,
}

/// A program that was judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Solution {
    pub(crate) name: Arc<str>,
    /// The group that it is judged on, if not all cases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) scope: Arc<str>,
    /// A hash of its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) digest: Option<String>,
    /// What it must do. With none, it must pass every case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) expect: Vec<Expectation>,
    /// The compiler's message, if it did not build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) build_log: Option<String>,
}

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
    /// The points earned, where they are not simply the group's points for a case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    /// The name of the case's group.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) group: Arc<str>,
    /// Whether the case's data is kept out of reports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) hidden: bool,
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

    /// A failure that nobody said to expect.
    pub(crate) fn is_surprise(&self) -> bool {
        self.verdict.is_failure() && !self.expected
    }

    pub(crate) fn add_hint(&mut self, hint: &str) {
        self.message = Some(format!("{}\nhint: {hint}", self.message().unwrap_or_default()).into());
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

/// A 64-bit hash, as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
#[schemars(with = "String")]
pub(crate) struct Fingerprint(NonZeroU64);

impl Fingerprint {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(NonZeroU64::new(xxhash_rust::xxh3::xxh3_64(bytes)).unwrap_or(NonZeroU64::MIN))
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let digits: [u8; 16] =
            std::array::from_fn(|at| b"0123456789abcdef"[(self.0.get() >> (60 - 4 * at)) as usize % 16]);
        serializer.serialize_str(str::from_utf8(&digits).unwrap_or_default())
    }
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value =
            u64::from_str_radix(&String::deserialize(deserializer)?, 16).map_err(serde::de::Error::custom)?;
        Ok(Self(NonZeroU64::new(value).unwrap_or(NonZeroU64::MIN)))
    }
}

impl Report {
    /// The only format so far.
    pub(crate) const FORMAT: u32 = 1;

    /// Whether every case of the suite was meant to be run here, and was.
    pub(crate) fn is_whole(&self) -> bool {
        self.complete && !self.filtered && self.shard.as_ref().is_none_or(|shard| shard.count == 1)
    }

    /// The results of each solution.
    pub(crate) fn by_solution(&self) -> impl Iterator<Item = &[CaseResult]> {
        self.results.chunk_by(|left, right| left.solution == right.solution)
    }

    pub(crate) fn has_several_solutions(&self) -> bool {
        self.solutions.len() > 1 || self.by_solution().nth(1).is_some()
    }

    /// Whether something could not be judged.
    pub(crate) fn has_judge_error(&self) -> bool {
        !self.errors.is_empty() || self.results.iter().any(|result| result.verdict == Verdict::JudgeError)
    }

    /// Whether a solution failed a case or did not do what was expected of it.
    pub(crate) fn has_failure(&self) -> bool {
        self.results.iter().any(CaseResult::is_surprise)
            || self.grades.iter().any(|grade| !grade.unmet.is_empty())
    }
}
