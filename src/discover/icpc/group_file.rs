//! Parses `testdata.yaml`, `test_group.yaml` and `NAME.yaml`, which set the arguments and the scoring for
//! part of the test data.

use serde::Deserialize;

use super::metadata::Metadata;
use super::version::{KnownKeys, Version};
use crate::discover::settings_files::is_one_of;
use crate::discover::yaml::{Words, YamlFile};
use crate::error::Result;
use crate::model::{Acceptance, Diagnostic, Group, ScoreFiles, Scoring};

const KEYS: KnownKeys = KnownKeys {
    common: "answer_validator_args answer_validator_flags",
    legacy: "on_reject grading grader_flags input_validator_flags output_validator_flags accept_score \
             reject_score range",
    new: "max_score score_aggregation require_pass static_validation_score args input_validator_args \
          static_validator_args output_validator_args input_visualizer_args output_visualizer_args \
          full_feedback hint description",
};
const GRADER_FLAGS: &str =
    "worst_error first_error always_accept sum avg min max ignore_sample accept_if_any_accepted";
/// The default `max_score` of `secret`.
const FULL_SCORE: f64 = 100.0;

/// The settings of one group or case. It has the keys of all versions, because drafts mix them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct GroupFile {
    on_reject: Option<String>,
    grading: Option<String>,
    grader_flags: Option<Words>,
    accept_score: Option<Words>,
    reject_score: Option<Words>,
    range: Option<Words>,
    #[serde(alias = "input_validator_flags")]
    pub(super) input_validator_args: Option<Words>,
    #[serde(alias = "output_validator_flags")]
    pub(super) output_validator_args: Option<Words>,
    #[serde(alias = "answer_validator_flags")]
    pub(super) answer_validator_args: Option<Words>,
    pub(super) args: Option<Words>,
    max_score: Option<Words>,
    score_aggregation: Option<String>,
    pub(super) require_pass: Words,
    static_validation_score: Option<Words>,
    /// Notes about the unknown keys in the file.
    #[serde(skip)]
    pub(super) notes: Vec<Diagnostic>,
}

impl GroupFile {
    pub(super) fn parse(document: &YamlFile, version: Version) -> Result<Self> {
        let notes = version.unexpected_keys(document, &[], &document.keys()?, &KEYS);
        let file = Self { notes, ..document.parse()? };
        file.check_values(document)?;
        Ok(file)
    }

    fn check_values(&self, document: &YamlFile) -> Result<()> {
        let refuse = |key: &str, wanted: &str| Err(document.error(&[key], format!("`{key}` takes {wanted}")));
        if self.on_reject.as_ref().is_some_and(|word| !is_one_of(word, "break continue")) {
            return refuse("on_reject", "break or continue");
        }
        if self.grading.as_ref().is_some_and(|word| !is_one_of(word, "default custom")) {
            return refuse("grading", "default or custom");
        }
        if self.accept_score.as_ref().is_some_and(|score| score.number().is_none()) {
            return refuse("accept_score", "a number");
        }
        if self.reject_score.as_ref().is_some_and(|score| score.number().is_none()) {
            return refuse("reject_score", "a number");
        }
        if self.range.is_some() && self.range().is_none() {
            return refuse("range", "two numbers");
        }
        if self.max_score.as_ref().is_some_and(|score| !is_max_score(score)) {
            return refuse("max_score", "a number of 0 or more, or unbounded");
        }
        if self.score_aggregation.as_ref().is_some_and(|word| !is_one_of(word, "pass-fail sum min")) {
            return refuse("score_aggregation", "pass-fail, sum or min");
        }
        Ok(())
    }

    /// Fills in unset keys from the file of the parent folder. The 2025-09 scoring keys are not inherited.
    pub(super) fn inheriting(self, above: &Self) -> Self {
        let above = above.clone();
        Self {
            on_reject: self.on_reject.or(above.on_reject),
            grading: self.grading.or(above.grading),
            grader_flags: self.grader_flags.or(above.grader_flags),
            accept_score: self.accept_score.or(above.accept_score),
            reject_score: self.reject_score.or(above.reject_score),
            range: self.range.or(above.range),
            input_validator_args: self.input_validator_args.or(above.input_validator_args),
            output_validator_args: self.output_validator_args.or(above.output_validator_args),
            answer_validator_args: self.answer_validator_args.or(above.answer_validator_args),
            args: self.args.or(above.args),
            ..self
        }
    }

    pub(super) fn has_custom_grader(&self) -> bool {
        self.grading.as_deref() == Some("custom")
    }

    pub(super) fn has_static_validation(&self) -> bool {
        self.static_validation_score.is_some()
    }

    /// Returns whether any 2025-09 scoring key is set.
    pub(super) fn has_new_scoring(&self) -> bool {
        self.max_score.is_some() || self.score_aggregation.is_some() || !self.require_pass.all.is_empty()
    }

    /// Returns whether any legacy scoring key is set.
    pub(super) fn has_old_scoring(&self) -> bool {
        self.grader_flags.is_some()
            || self.grading.is_some()
            || self.accept_score.is_some()
            || self.range.is_some()
            || self.on_reject.is_some()
    }

    pub(super) fn ignores_sample(&self) -> bool {
        !self.has_custom_grader() && self.grader_flags().any(|flag| flag == "ignore_sample")
    }

    /// Returns an error message if the default grader would get a flag that it does not know. Call this after
    /// [`Self::inheriting`], because `grading: custom` may be inherited.
    pub(super) fn unknown_grader_flag(&self) -> Option<String> {
        let flag =
            self.grader_flags().find(|flag| !self.has_custom_grader() && !is_one_of(flag, GRADER_FLAGS))?;
        Some(format!("`{flag}` is not one of the `grader_flags`: {GRADER_FLAGS}"))
    }

    pub(super) fn grader_flags(&self) -> impl Iterator<Item = &str> {
        self.grader_flags.iter().flat_map(|flags| &flags.all).map(String::as_str)
    }

    /// Returns the lowest and the highest score.
    fn range(&self) -> Option<[f64; 2]> {
        self.range.as_ref()?.numbers()?.try_into().ok()
    }

    /// Configures `group` for scoring by the legacy grader, and returns whether its cases must have score
    /// files.
    pub(super) fn score_by_grader(&self, group: &mut Group, metadata: &Metadata) -> ScoreFiles {
        for flag in self.grader_flags() {
            match flag {
                "sum" => group.scoring = Scoring::Sum,
                "avg" => group.scoring = Scoring::Average,
                "min" => group.scoring = Scoring::Min,
                "max" => group.scoring = Scoring::Max,
                _ => {}
            }
        }
        group.acceptance = self.acceptance();
        if self.has_custom_grader() {
            // Only the custom grader can say what a failed case means for the group.
            group.has_grader = true;
            group.scoring = Scoring::Sum;
            group.acceptance = Acceptance::Always;
        }
        group.stop_at_failure = self.on_reject.as_deref() != Some("continue");
        group.case_points = self.accept_score.as_ref().and_then(Words::number).unwrap_or(1.0);
        group.failed_points = self.reject_score.as_ref().and_then(Words::number).unwrap_or(0.0);
        group.unbounded = metadata.validator_scores || group.has_grader;
        group.minimise = metadata.minimise;
        let best = self.range().map(|[lowest, highest]| if metadata.minimise { lowest } else { highest });
        group.points = best.filter(|best| best.is_finite());
        if metadata.validator_scores { ScoreFiles::Required } else { ScoreFiles::Forbidden }
    }

    /// Returns the rule by which the group is accepted. If several flags choose a verdict mode, the last one
    /// counts.
    fn acceptance(&self) -> Acceptance {
        let modes =
            self.grader_flags().filter(|flag| is_one_of(flag, "always_accept worst_error first_error"));
        if modes.last() == Some("always_accept") {
            Acceptance::Always
        } else if self.grader_flags().any(|flag| flag == "accept_if_any_accepted") {
            Acceptance::Any
        } else {
            Acceptance::All
        }
    }

    /// Configures `group` for 2025-09 scoring, and returns whether its cases may have score files. The
    /// group's cases must already be counted. `name` is `secret` or a folder below it.
    pub(super) fn score_by_aggregation(
        &self,
        group: &mut Group,
        name: &str,
    ) -> Result<ScoreFiles, &'static str> {
        let is_secret = name == "secret";
        group.scoring = match self.score_aggregation.as_deref() {
            Some("min") => Scoring::Min,
            Some("sum") => Scoring::Sum,
            None if is_secret => Scoring::Sum,
            _ => Scoring::AllOrNothing,
        };
        group.points = match &self.max_score {
            Some(score) => score.number(),
            None if is_secret => Some(FULL_SCORE),
            None => None,
        };
        group.unbounded = group.points.is_none();
        let shares = if group.scoring == Scoring::Min { 1 } else { group.cases.max(1) };
        group.case_points = group.points.unwrap_or(0.0) / shares as f64;
        match (group.scoring, group.points) {
            (Scoring::AllOrNothing, None) => Err("a pass-fail group needs a `max_score`"),
            (Scoring::AllOrNothing, Some(_)) => Ok(ScoreFiles::Forbidden),
            (_, None) => Ok(ScoreFiles::Unbounded),
            (_, Some(_)) => Ok(ScoreFiles::Optional),
        }
    }
}

fn is_max_score(words: &Words) -> bool {
    words.has("unbounded") || words.number().is_some_and(|score| score >= 0.0)
}

/// Returns the names that a group file may have in `version`, preferred name first.
pub(super) fn file_names(version: Version) -> &'static [&'static str] {
    match version {
        Version::Legacy => &["testdata.yaml", "test_group.yaml"],
        Version::Draft | Version::Final => &["test_group.yaml", "testdata.yaml"],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<GroupFile> {
        GroupFile::parse(&YamlFile::of(text), Version::Draft)
    }

    fn graded(text: &str, problem: &str) -> Group {
        let mut group = Group::default();
        parse(text).unwrap().score_by_grader(&mut group, &Metadata::parse(&YamlFile::of(problem)).unwrap());
        group
    }

    #[test]
    fn the_last_grader_flag_of_a_kind_counts() {
        let group = graded("grader_flags: always_accept min first_error avg accept_if_any_accepted", "");
        assert_eq!((group.scoring, group.acceptance), (Scoring::Average, Acceptance::Any));
        assert_eq!(graded("grader_flags: first_error always_accept", "").acceptance, Acceptance::Always);
    }

    #[test]
    fn the_best_score_is_an_end_of_the_range() {
        assert_eq!(graded("range: 5 30", "").points, Some(30.0));
        assert_eq!(graded("range: 5 30", "grading: {objective: min}").points, Some(5.0));
        assert_eq!(graded("range: 0 inf", "").points, None);
    }

    #[test]
    fn aggregation_decides_what_a_case_earns() {
        for (text, name, expected) in [
            ("", "secret", Ok((25.0, ScoreFiles::Optional))),
            ("max_score: 20", "secret/a", Ok((5.0, ScoreFiles::Forbidden))),
            ("max_score: 20\nscore_aggregation: min", "secret/a", Ok((20.0, ScoreFiles::Optional))),
            ("max_score: unbounded", "secret", Ok((0.0, ScoreFiles::Unbounded))),
            ("", "secret/a", Err("a pass-fail group needs a `max_score`")),
        ] {
            let mut group = Group { cases: 4, ..Group::default() };
            let score_files = parse(text).unwrap().score_by_aggregation(&mut group, name);
            assert_eq!(score_files.map(|files| (group.case_points, files)), expected, "{text}");
        }
    }

    #[test]
    fn arguments_are_inherited_but_new_scores_are_not() {
        let above = parse("args: [a]\noutput_validator_flags: b\nmax_score: 5").unwrap();
        let file = parse("args: [c]").unwrap().inheriting(&above);
        assert!(!file.has_new_scoring());
        assert_eq!(file.args.unwrap().all, ["c"]);
        assert_eq!(file.output_validator_args.unwrap().all, ["b"]);
    }

    #[test]
    fn a_bad_value_is_refused_on_its_line() {
        for (line, cause) in [
            ("range: 1", "`range` takes two numbers"),
            ("accept_score: inf", "`accept_score` takes a number"),
            ("max_score: -1", "`max_score` takes a number of 0 or more, or unbounded"),
            ("on_reject: stop", "`on_reject` takes break or continue"),
        ] {
            let error = parse(&format!("hint: range accept_score max_score on_reject\n{line}")).unwrap_err();
            assert_eq!(error.to_string(), format!("f.yaml:2: {cause}"));
        }
    }
}
