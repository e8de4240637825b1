//! `testdata.yaml`, `test_group.yaml` and `<case>.yaml`: arguments and scoring for part of the test data.

use serde::Deserialize;

use super::super::ScoreFiles;
use super::metadata::{Metadata, Version};
use super::yaml::{Document, Words};
use crate::error::Result;
use crate::report::grade::Acceptance;
use crate::report::{Group, Scoring};

const KEYS: [&str; 3] = [
    "",
    "on_reject grading grader_flags input_validator_flags output_validator_flags accept_score reject_score range",
    "max_score score_aggregation require_pass static_validation_score args input_validator_args static_validator_args \
     output_validator_args input_visualizer_args output_visualizer_args full_feedback hint description",
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct GroupFile {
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
    pub(super) args: Option<Words>,
    max_score: Option<Words>,
    score_aggregation: Option<String>,
    pub(super) require_pass: Words,
    static_validation_score: Option<Words>,
}

impl GroupFile {
    pub(crate) fn parse(document: &Document, metadata: &Metadata) -> Result<Self> {
        document.allow_only(&document.keys()?, &metadata.version.keys(KEYS))?;
        let file: Self = document.parse()?;
        let is_one_of = |word: &str, known: &str| known.split(' ').any(|known| known == word);
        let count = |words: &Option<Words>, wanted: usize| {
            words.as_ref().is_none_or(|words| words.numbers().is_some_and(|numbers| numbers.len() == wanted))
        };
        let is_finite =
            |words: &Option<Words>| count(words, 1) && first_number(words).is_none_or(f64::is_finite);
        const GRADER_FLAGS: &str =
            "worst_error first_error always_accept sum avg min max ignore_sample accept_if_any_accepted";
        let flags_are_known =
            file.grader_flags.iter().flat_map(|flags| &flags.all).all(|flag| is_one_of(flag, GRADER_FLAGS));
        let is_unbounded = file.max_score.as_ref().is_some_and(|score| score.has("unbounded"));
        let checks = [
            (
                "on_reject",
                file.on_reject.iter().all(|word| is_one_of(word, "break continue")),
                "break or continue",
            ),
            (
                "grading",
                file.grading.iter().all(|word| is_one_of(word, "default custom")),
                "default or custom",
            ),
            ("grader_flags", flags_are_known || file.has_custom_grader(), GRADER_FLAGS),
            ("accept_score", is_finite(&file.accept_score), "a number"),
            ("reject_score", is_finite(&file.reject_score), "a number"),
            ("range", count(&file.range, 2), "two numbers"),
            (
                "max_score",
                is_unbounded
                    || (is_finite(&file.max_score)
                        && first_number(&file.max_score).is_none_or(|score| score >= 0.0)),
                "a number of 0 or more, or unbounded",
            ),
            (
                "score_aggregation",
                file.score_aggregation.iter().all(|word| is_one_of(word, "pass-fail sum min")),
                "pass-fail, sum or min",
            ),
        ];
        if let Some((key, _, wanted)) = checks.into_iter().find(|(_, holds, _)| !holds) {
            return Err(document.fault(key, format!("`{key}` takes {wanted}")));
        }
        Ok(file)
    }

    /// Fills in what a file takes from the one above it. The 2025-09 scoring keys are not inherited.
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

    pub(super) fn has_new_scoring(&self) -> bool {
        self.max_score.is_some() || self.score_aggregation.is_some() || !self.require_pass.all.is_empty()
    }

    pub(super) fn has_old_scoring(&self) -> bool {
        self.grader_flags.is_some()
            || self.accept_score.is_some()
            || self.range.is_some()
            || self.on_reject.is_some()
    }

    pub(super) fn ignores_sample(&self) -> bool {
        self.grader_flags.as_ref().is_some_and(|flags| flags.has("ignore_sample"))
    }

    /// Sets up `group` as the legacy default grader would score it.
    pub(super) fn score_by_grader(&self, group: &mut Group, metadata: &Metadata) -> ScoreFiles {
        let (mut always, mut any) = (false, false);
        for flag in self.grader_flags.iter().flat_map(|flags| &flags.all) {
            match flag.as_str() {
                "sum" => group.scoring = Scoring::Sum,
                "avg" => group.scoring = Scoring::Average,
                "min" => group.scoring = Scoring::Min,
                "max" => group.scoring = Scoring::Max,
                "always_accept" | "worst_error" | "first_error" => always = flag == "always_accept",
                other => any |= other == "accept_if_any_accepted",
            }
        }
        group.acceptance = if always {
            Acceptance::Always
        } else if any {
            Acceptance::Any
        } else {
            Acceptance::All
        };
        group.stop_at_failure = self.on_reject.as_deref() != Some("continue");
        group.case_points = first_number(&self.accept_score).unwrap_or(1.0);
        group.failed_points = first_number(&self.reject_score).unwrap_or(0.0);
        (group.unbounded, group.minimise) = (metadata.validator_scores, metadata.minimise);
        let range = self.range.as_ref().and_then(Words::numbers);
        group.points =
            range.map(|range| range[usize::from(!metadata.minimise)]).filter(|best| best.is_finite());
        if metadata.validator_scores { ScoreFiles::Required } else { ScoreFiles::Ignored }
    }

    /// Sets up `group`, which is `secret` or a group in it and has its cases counted, as 2025-09 scores it.
    pub(super) fn score_by_aggregation(
        &self,
        group: &mut Group,
        is_secret: bool,
    ) -> Result<ScoreFiles, &'static str> {
        group.scoring = match self.score_aggregation.as_deref() {
            Some("min") => Scoring::Min,
            Some("sum") => Scoring::Sum,
            None if is_secret => Scoring::Sum,
            _ => Scoring::AllOrNothing,
        };
        group.points =
            if self.max_score.is_none() && is_secret { Some(100.0) } else { first_number(&self.max_score) };
        group.unbounded = group.points.is_none();
        let shares = if group.scoring == Scoring::Min { 1 } else { group.cases.max(1) };
        group.case_points = group.points.unwrap_or(0.0) / shares as f64;
        match (group.scoring, group.unbounded) {
            (Scoring::AllOrNothing, true) => Err("a pass-fail group needs a `max_score`"),
            (Scoring::AllOrNothing, false) => Ok(ScoreFiles::Forbidden),
            (_, true) => Ok(ScoreFiles::Required),
            (_, false) => Ok(ScoreFiles::Optional),
        }
    }
}

fn first_number(words: &Option<Words>) -> Option<f64> {
    words.as_ref()?.numbers()?.first().copied()
}

/// The names that a group's file may have in `version`, the preferred one first.
pub(super) fn file_names(version: Version) -> &'static [&'static str] {
    match version {
        Version::Legacy => &["testdata.yaml"],
        Version::Draft | Version::Final => &["test_group.yaml", "testdata.yaml"],
    }
}
