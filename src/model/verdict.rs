//! Verdicts, and counts of them.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The judgement on one solution for one case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Verdict {
    /// `AC`: the output is right.
    #[serde(rename = "AC")]
    Accepted,
    /// `WA`: the output is wrong.
    #[serde(rename = "WA")]
    WrongAnswer,
    /// `TLE`: over the CPU or wall time limit.
    #[serde(rename = "TLE")]
    TimeLimit,
    /// `MLE`: over the memory limit.
    #[serde(rename = "MLE")]
    MemoryLimit,
    /// `OLE`: wrote too much to a stream or to files.
    #[serde(rename = "OLE")]
    OutputLimit,
    /// `RTE`: crashed, or exited with a code other than 0.
    #[serde(rename = "RTE")]
    RuntimeError,
    /// `CE`: did not build.
    #[serde(rename = "CE")]
    CompileError,
    /// `SKIP`: not run.
    #[default]
    #[serde(rename = "SKIP")]
    Skipped,
    /// `JE`: could not be judged. The fault is in the case, the checker or the set-up.
    #[serde(rename = "JE")]
    JudgeError,
}

impl Verdict {
    pub(crate) const ALL: [Self; 9] = [
        Self::Accepted,
        Self::WrongAnswer,
        Self::TimeLimit,
        Self::MemoryLimit,
        Self::OutputLimit,
        Self::RuntimeError,
        Self::CompileError,
        Self::Skipped,
        Self::JudgeError,
    ];

    /// The ways in which a program that did build can fail.
    pub(crate) const RUN_FAILURES: [Self; 5] =
        [Self::WrongAnswer, Self::TimeLimit, Self::MemoryLimit, Self::OutputLimit, Self::RuntimeError];

    /// The short name, such as `AC`.
    pub fn code(self) -> &'static str {
        ["AC", "WA", "TLE", "MLE", "OLE", "RTE", "CE", "SKIP", "JE"][self as usize]
    }

    /// Such as `AC or TLE`.
    pub(crate) fn either(verdicts: &[Self]) -> String {
        verdicts.iter().map(|verdict| verdict.code()).collect::<Vec<_>>().join(" or ")
    }

    /// Whether it says anything about the solution.
    pub(crate) fn is_judged(self) -> bool {
        !matches!(self, Self::JudgeError | Self::Skipped)
    }

    pub(crate) fn is_failure(self) -> bool {
        !matches!(self, Self::Accepted | Self::Skipped)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.code())
    }
}

/// What a user may write as an expected verdict: codes joined by `|`, or `fail` for any failure at run time.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct VerdictChoice(pub(crate) Vec<Verdict>);

impl FromStr for VerdictChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("fail") {
            return Ok(Self(Verdict::RUN_FAILURES.into()));
        }
        let expectable = || Verdict::ALL.into_iter().take_while(|verdict| *verdict != Verdict::Skipped);
        let named =
            |code: &str| expectable().find(|verdict| verdict.code().eq_ignore_ascii_case(code.trim()));
        let verdicts = text.split('|').map(named).collect::<Option<_>>();
        verdicts
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not AC, WA, TLE, MLE, OLE, RTE, CE, `TLE|RTE` or `fail`"))
    }
}

impl TryFrom<String> for VerdictChoice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VerdictCounts([usize; Verdict::ALL.len()]);

impl VerdictCounts {
    pub(crate) fn of<'a>(results: impl IntoIterator<Item = &'a super::CaseResult>) -> Self {
        let mut tally = Self::default();
        results.into_iter().for_each(|result| tally.0[result.verdict as usize] += 1);
        tally
    }

    pub(crate) fn present(&self) -> impl Iterator<Item = (Verdict, usize)> {
        Verdict::ALL.into_iter().zip(self.0).filter(|(_, count)| *count > 0)
    }
}

impl fmt::Display for VerdictCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<_> = self.present().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        formatter.write_str(&if parts.is_empty() { "no results".into() } else { parts.join(", ") })
    }
}
