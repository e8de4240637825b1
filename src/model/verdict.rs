//! Verdicts, the syntax in which a user writes expected ones, and counts of them.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The verdict for one solution on one case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Verdict {
    /// `AC`: the output is correct.
    #[serde(rename = "AC")]
    Accepted,
    /// `WA`: the output is wrong.
    #[serde(rename = "WA")]
    WrongAnswer,
    /// `TLE`: the solution exceeded the CPU or wall time limit.
    #[serde(rename = "TLE")]
    TimeLimit,
    /// `MLE`: the solution exceeded the memory limit.
    #[serde(rename = "MLE")]
    MemoryLimit,
    /// `OLE`: the solution wrote too much to a stream or to files.
    #[serde(rename = "OLE")]
    OutputLimit,
    /// `RTE`: the solution crashed, or exited with a code other than 0.
    #[serde(rename = "RTE")]
    RuntimeError,
    /// `CE`: the solution did not build.
    #[serde(rename = "CE")]
    CompileError,
    /// `SKIP`: the case was not run.
    #[default]
    #[serde(rename = "SKIP")]
    Skipped,
    /// `JE`: the case could not be judged, because of an error in the case, the checker or the set-up.
    #[serde(rename = "JE")]
    JudgeError,
}

impl Verdict {
    /// All the verdicts, in the order of their declaration.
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

    /// The ways in which a solution can fail once it has been built.
    pub(crate) const RUN_FAILURES: [Self; 5] =
        [Self::WrongAnswer, Self::TimeLimit, Self::MemoryLimit, Self::OutputLimit, Self::RuntimeError];

    /// Returns the short name, such as `AC`.
    pub fn code(self) -> &'static str {
        ["AC", "WA", "TLE", "MLE", "OLE", "RTE", "CE", "SKIP", "JE"][self as usize]
    }

    /// Lists alternatives for a message, as in `AC or TLE`.
    pub(crate) fn either(verdicts: &[Self]) -> String {
        verdicts.iter().map(|verdict| verdict.code()).collect::<Vec<_>>().join(" or ")
    }

    /// Returns whether the verdict says anything about the solution, which `JE` and `SKIP` do not.
    pub(crate) fn is_judged(self) -> bool {
        !matches!(self, Self::JudgeError | Self::Skipped)
    }

    /// Returns whether the verdict is anything but `AC` or `SKIP`. A `JE` counts as a failure.
    pub(crate) fn is_failure(self) -> bool {
        !matches!(self, Self::Accepted | Self::Skipped)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.code())
    }
}

/// An expected verdict as a user writes it: codes joined by `|`, or `fail` for any failure at run time.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct AllowedVerdicts(pub(crate) Vec<Verdict>);

impl FromStr for AllowedVerdicts {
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

impl TryFrom<String> for AllowedVerdicts {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// The number of results that have each verdict. It is displayed as in `3 AC, 1 WA`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VerdictCounts([usize; Verdict::ALL.len()]);

impl VerdictCounts {
    pub(crate) fn of<'a>(results: impl IntoIterator<Item = &'a super::CaseResult>) -> Self {
        let mut counts = Self::default();
        results.into_iter().for_each(|result| counts.0[result.verdict as usize] += 1);
        counts
    }

    /// Returns each verdict that occurs, with its count.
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
