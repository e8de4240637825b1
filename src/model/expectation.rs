//! Expected verdicts, which let a known-wrong solution be required to fail, and the globs that select their
//! cases.

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AllowedVerdicts, Verdict, is_default};

/// One requirement on a solution's results. A solution must meet all of its requirements.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Expectation {
    /// A glob for the cases or groups that the requirement applies to, relative to the solution's `scope`. If
    /// it is absent, the requirement applies to all cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cases: Option<String>,
    /// Folders among those cases that are exempt because a different expectation applies to them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) except: Vec<String>,
    /// Every case must get one of these verdicts.
    pub(crate) permitted: Vec<Verdict>,
    /// If this is not empty, at least one case must get one of these verdicts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) required: Vec<Verdict>,
    /// The lowest and the highest score that the solution may get.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<[f64; 2]>,
    /// Whether the solution must be accepted overall but get less than the maximum score.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) partial: bool,
    /// A text that must occur in the message of at least one case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<String>,
}

impl Expectation {
    /// Creates the expectation that some case gets one of `required`, and that every other case gets `AC` or
    /// a verdict from either list.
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

    /// Describes the expectation for a user, as in `TLE, perhaps WA, in secret`.
    pub(crate) fn describe(&self) -> String {
        let is_tolerated = |verdict: &Verdict| verdict.is_failure() && !self.required.contains(verdict);
        let tolerated: Vec<Verdict> = self.permitted.iter().copied().filter(is_tolerated).collect();
        let mut parts = Vec::new();
        if self.required.is_empty() {
            parts.push(Verdict::either(&self.permitted));
        } else {
            parts.push(Verdict::either(&self.required));
            if !tolerated.is_empty() {
                parts.push(format!("perhaps {}", Verdict::either(&tolerated)));
            }
        }
        match self.score {
            Some([least, most]) if least == most => parts.push(format!("{least} points")),
            Some([least, most]) => parts.push(format!("{least} to {most} points")),
            None => {}
        }
        if self.partial {
            parts.push("some of the points".into());
        }
        parts.extend(self.message.iter().map(|message| format!("the message `{message}`")));
        parts.extend(self.cases.iter().map(|cases| format!("in {cases}")));
        parts.join(", ")
    }

    /// Returns false if the expectation permits every verdict that a run can get and requires nothing else.
    pub(crate) fn can_fail(&self) -> bool {
        let Self { cases: _, except: _, permitted, required, score, partial, message } = self;
        let permits_all = Verdict::RUN_FAILURES.iter().all(|verdict| permitted.contains(verdict));
        !permits_all || !required.is_empty() || score.is_some() || *partial || message.is_some()
    }

    pub(crate) fn permits_a_failure(&self) -> bool {
        self.permitted.iter().any(|verdict| verdict.is_failure())
    }
}

impl From<&AllowedVerdicts> for Expectation {
    fn from(choice: &AllowedVerdicts) -> Self {
        Self::new(&choice.0, &[])
    }
}

/// A glob for `/`-separated case ids, group names and solution names. `*` does not match `/`.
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

    /// Returns whether the glob matches the whole of `path`.
    pub(crate) fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    /// Returns whether the glob matches `path` or any folder that contains it.
    pub(crate) fn covers(&self, path: &str) -> bool {
        self.0.is_match(path) || path.match_indices('/').any(|(end, _)| self.0.is_match(&path[..end]))
    }
}

/// Returns `name` relative to the group `scope`, or unchanged if it does not start with `scope`.
pub(crate) fn relative_to<'a>(scope: &str, name: &'a str) -> &'a str {
    name.strip_prefix(scope).map_or(name, |rest| rest.trim_start_matches('/'))
}

/// Returns whether the case or group `name` is `folder` or is inside it. The empty folder contains
/// everything.
pub(crate) fn is_within(folder: &str, name: &str) -> bool {
    folder.is_empty()
        || name.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
