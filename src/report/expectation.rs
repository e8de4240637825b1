//! What a solution is expected to do, so that a known-wrong one must fail.

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::grade::GroupGrade;
use super::{CaseResult, Solution, Verdict, VerdictChoice, is_default};

/// One requirement on a solution. All of a solution's requirements apply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Expectation {
    /// A glob for the cases or groups it applies to, within the solution's scope. Absent for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cases: Option<String>,
    /// Every case must get one of these.
    pub(crate) permitted: Vec<Verdict>,
    /// If there are any, some case must get one of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) required: Vec<Verdict>,
    /// The least and the greatest score.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<[f64; 2]>,
    /// It must be accepted as a whole, without the best score.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) partial: bool,
    /// Some case's message must hold this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<String>,
}

impl Expectation {
    /// Some case gets one of `required`; the others may also get AC or one of `tolerated`.
    pub(crate) fn new(required: &[Verdict], tolerated: &[Verdict]) -> Self {
        let is_permitted = |verdict: &Verdict| {
            *verdict == Verdict::Accepted || required.contains(verdict) || tolerated.contains(verdict)
        };
        Self {
            permitted: Verdict::ALL.into_iter().filter(is_permitted).collect(),
            required: required.into(),
            ..Self::default()
        }
    }
}

impl From<&VerdictChoice> for Expectation {
    fn from(choice: &VerdictChoice) -> Self {
        Self::new(&choice.0, &[])
    }
}

/// A glob in which `*` stops at `/`, and which also matches whatever lies below a match.
#[derive(Clone, Debug)]
pub(crate) struct PathGlob(GlobMatcher);

impl PathGlob {
    pub(crate) fn new(pattern: &str) -> Result<Self, String> {
        let glob = GlobBuilder::new(pattern.trim_end_matches('/'))
            .literal_separator(true)
            .empty_alternates(true)
            .build();
        glob.map(|glob| Self(glob.compile_matcher())).map_err(|error| error.to_string())
    }

    pub(crate) fn covers(&self, path: &str) -> bool {
        self.0.is_match(path) || path.match_indices('/').any(|(end, _)| self.0.is_match(&path[..end]))
    }
}

/// A solution's expectations, ready to be applied.
pub(crate) struct Expectations<'a> {
    scope: &'a str,
    rules: Vec<(&'a Expectation, Option<PathGlob>)>,
}

/// `name` without the leading group `scope`.
pub(crate) fn within<'a>(scope: &str, name: &'a str) -> &'a str {
    name.strip_prefix(scope).map_or(name, |rest| rest.trim_start_matches('/'))
}

impl<'a> Expectations<'a> {
    pub(crate) fn of(solution: &'a Solution) -> Self {
        let compile =
            |rule: &'a Expectation| (rule, rule.cases.as_ref().and_then(|glob| PathGlob::new(glob).ok()));
        Self { scope: &solution.scope, rules: solution.expect.iter().map(compile).collect() }
    }

    fn applies(&self, glob: &Option<PathGlob>, case: &str) -> bool {
        glob.as_ref().is_none_or(|glob| glob.covers(within(self.scope, case)))
    }

    /// Whether a failure was foreseen.
    pub(crate) fn excuse(&self, result: &CaseResult) -> bool {
        let mut rules = self.rules.iter().filter(|(_, glob)| self.applies(glob, &result.case)).peekable();
        result.verdict.is_failure()
            && rules.peek().is_some()
            && rules.all(|(rule, _)| rule.permitted.contains(&result.verdict))
    }

    /// How the results fall short. `groups` starts with the scope's; it is `None` if some cases were not run.
    pub(super) fn unmet(&self, results: &[CaseResult], groups: Option<&[GroupGrade]>) -> Vec<String> {
        let list = |verdicts: &[Verdict]| {
            verdicts.iter().map(|verdict| verdict.code()).collect::<Vec<_>>().join(" or ")
        };
        let mut unmet = Vec::new();
        for (rule, glob) in &self.rules {
            let judged = |result: &&CaseResult| result.verdict.is_judged();
            let covered = || results.iter().filter(judged).filter(|result| self.applies(glob, &result.case));
            let place = rule.cases.as_ref().map(|cases| format!(" in {cases}")).unwrap_or_default();
            if let Some(result) = covered().find(|result| !rule.permitted.contains(&result.verdict)) {
                unmet.push(format!(
                    "got {} on {}, but may only get {}",
                    result.verdict,
                    result.case,
                    list(&rule.permitted)
                ));
                continue;
            }
            let Some(groups) = groups else { continue };
            if !rule.required.is_empty() && !covered().any(|result| rule.required.contains(&result.verdict)) {
                unmet.push(format!("must get {} on some case{place}, but did not", list(&rule.required)));
            }
            if let Some(text) = &rule.message
                && !covered().any(|result| result.message().is_some_and(|message| message.contains(text)))
            {
                unmet.push(format!("no checker message{place} holds `{text}`"));
            }
            let is_meant = |(index, group): &(usize, &GroupGrade)| {
                glob.as_ref().map_or(*index == 0, |glob| glob.0.is_match(within(self.scope, &group.name)))
            };
            for (_, group) in groups.iter().enumerate().filter(is_meant) {
                if let Some([least, most]) =
                    rule.score.filter(|[least, most]| group.score < least - 1e-6 || group.score > most + 1e-6)
                {
                    unmet.push(format!(
                        "scored {}{place}, but must score from {least} to {most}",
                        group.score
                    ));
                }
                if rule.partial && (!group.accepted || group.is_best) {
                    unmet
                        .push(format!("must be accepted without the best score, but scored {}", group.score));
                }
            }
        }
        unmet
    }
}
