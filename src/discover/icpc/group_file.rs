//! Parses `testdata.yaml`, `test_group.yaml` and `NAME.yaml`, which set the arguments and the scoring for
//! part of the test data.

use serde::Deserialize;

use super::metadata::{Grading, Metadata};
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
/// The default grader's modes for the verdict. `no_errors` is problemtools' older name for `worst_error`.
const VERDICT_MODES: &str = "worst_error no_errors first_error always_accept";
const OTHER_GRADER_FLAGS: &str = "sum avg min max ignore_sample accept_if_any_accepted";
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
    pub(super) input_validator_args: Option<Words>,
    pub(super) output_validator_args: Option<Words>,
    pub(super) answer_validator_args: Option<Words>,
    // These are the legacy names of the three keys above, into which `parse` moves them.
    input_validator_flags: Option<Words>,
    output_validator_flags: Option<Words>,
    answer_validator_flags: Option<Words>,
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
        let keys = document.keys()?;
        if keys.iter().any(|key| key == "scoring") {
            let cause =
                "`scoring` is from an early draft of the format; write `max_score` and `score_aggregation`";
            return Err(document.error(&["scoring"], cause));
        }
        let notes = version.unexpected_keys(document, &[], &keys, &KEYS);
        let mut file = Self { notes, ..document.parse()? };
        file.check_values(document, &[])?;
        // A file that is meant for several tools may have both names. The one of its own version counts.
        for (arguments, flags) in [
            (&mut file.input_validator_args, file.input_validator_flags.take()),
            (&mut file.output_validator_args, file.output_validator_flags.take()),
            (&mut file.answer_validator_args, file.answer_validator_flags.take()),
        ] {
            if flags.is_some() && (arguments.is_none() || version == Version::Legacy) {
                *arguments = flags.map(by_validator_name);
            }
        }
        Ok(file)
    }

    /// Reads the scoring keys that the oldest packages have under `grading` in `problem.yaml`.
    pub(super) fn of_grading(grading: Grading, document: &YamlFile) -> Result<Self> {
        let Grading { accept_score, reject_score, range, on_reject, objective: _ } = grading;
        let on_reject = match on_reject.as_deref() {
            Some("first_error") => Some("break".into()),
            Some("grade") => Some("continue".into()),
            Some("worst_error") | None => None,
            Some(_) => {
                let cause = "`on_reject` takes first_error, worst_error or grade";
                return Err(document.error(&["grading", "on_reject"], cause));
            }
        };
        let file = Self { on_reject, accept_score, reject_score, range, ..Self::default() };
        file.check_values(document, &["grading"])?;
        Ok(file)
    }

    /// Applies the result of [`Self::of_grading`]. As in problemtools, it wins over a group's own file.
    pub(super) fn overridden_by(self, grading: &Self) -> Self {
        let grading = grading.clone();
        Self {
            on_reject: grading.on_reject.or(self.on_reject),
            accept_score: grading.accept_score.or(self.accept_score),
            reject_score: grading.reject_score.or(self.reject_score),
            range: grading.range.or(self.range),
            ..self
        }
    }

    /// `parents` is the path to the map that holds the keys.
    fn check_values(&self, document: &YamlFile, parents: &[&str]) -> Result<()> {
        let refuse = |key: &str, wanted: &str| {
            Err(document.error(&[parents, &[key]].concat(), format!("`{key}` takes {wanted}")))
        };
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

    /// Returns a flag that the default grader would get, and would ignore. Call this after
    /// [`Self::inheriting`], because `grading: custom` may be inherited.
    pub(super) fn unknown_grader_flag(&self) -> Option<&str> {
        let is_known = |flag: &str| is_one_of(flag, VERDICT_MODES) || is_one_of(flag, OTHER_GRADER_FLAGS);
        self.grader_flags().find(|flag| !self.has_custom_grader() && !is_known(flag))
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
        let modes = self.grader_flags().filter(|flag| is_one_of(flag, VERDICT_MODES));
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

/// Rewrites the legacy form `{name: NAME, flags: FLAGS}` as `{NAME: FLAGS}`, the form of 2025-09.
fn by_validator_name(mut words: Words) -> Words {
    if words.by_name.keys().all(|key| is_one_of(key, "name flags"))
        && let Some(name) = words.by_name.remove("name")
    {
        let flags = words.by_name.remove("flags").unwrap_or_default();
        words.by_name.insert(name.all.join(" "), flags);
    }
    words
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
    fn the_key_of_the_files_own_version_wins() {
        let document = YamlFile::of("output_validator_flags: old\noutput_validator_args: [new]");
        let arguments =
            |version| GroupFile::parse(&document, version).unwrap().output_validator_args.unwrap().all;
        assert_eq!([Version::Legacy, Version::Final].map(arguments), [["old"], ["new"]]);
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
