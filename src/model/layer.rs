//! Settings layers, and how they combine into a [`CaseSpec`].
//!
//! A spec starts from the defaults. The package's layer is applied first, then each `casejudge.toml` from the
//! outermost folder inwards, and the command-line flags last.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{
    CaseSpec, Checker, FindingCode, JuryProgram, Kit, Limits, Mask, PointScale, Recipe, ToolSettings,
};
use crate::problems::Problem;
use crate::units::Bytes;

/// The settings from one source: a package, a `casejudge.toml` or the command line.
///
/// A field that is `None` or empty leaves the earlier layers' value unchanged. Each field sets the field of
/// the same name in [`CaseSpec`] or its parts, where it is documented.
#[derive(Clone, Debug, Default)]
pub(crate) struct SettingsLayer {
    pub(crate) arguments: Option<Vec<String>>,
    pub(crate) files: Option<PathBuf>,
    pub(crate) input_file: Option<String>,
    pub(crate) output_file: Option<String>,
    pub(crate) decodes_text: Option<bool>,

    pub(crate) time: Option<Duration>,
    pub(crate) memory: Option<Bytes>,
    pub(crate) output: Option<Bytes>,
    pub(crate) output_is_total: Option<bool>,
    /// Replaces all the limits for checkers, interactors and validators.
    pub(crate) jury_limits: Option<Limits>,
    /// Replaces only their time limit.
    pub(crate) jury_time: Option<Duration>,

    pub(crate) problem: Option<ProblemChoice>,
    pub(crate) checker: Option<Checker>,
    pub(crate) interactor: Option<JuryProgram>,
    pub(crate) point_scale: Option<PointScale>,
    pub(crate) masks: Option<Arc<[Mask]>>,
    pub(crate) checks_stderr: Option<bool>,

    pub(crate) validators: Option<Vec<JuryProgram>>,
    pub(crate) answer_validators: Option<Vec<JuryProgram>>,
    pub(crate) reference: Option<Recipe>,
    /// These add to the codes that earlier layers ignore.
    pub(crate) ignored_codes: Vec<FindingCode>,

    /// Languages and readable paths add to those of earlier layers. The other tool settings replace theirs.
    pub(crate) tool_settings: ToolSettings,
    pub(crate) reuse: Option<bool>,
    pub(crate) adjustments: Option<PathBuf>,
    pub(crate) kit: Option<Arc<Kit>>,
}

/// A layer's choice of built-in problem. Its source decides whether an earlier layer's checker still applies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ProblemChoice {
    /// A file says which built-in problem its folder holds, or that it holds none. A checker from an outer
    /// folder no longer applies.
    Declared(Option<&'static dyn Problem>),
    /// A flag names the problem for all folders. An earlier checker still applies if it may have been chosen
    /// for that problem.
    Named(&'static dyn Problem),
}

impl CaseSpec {
    /// Returns the spec with `layer` applied on top of it.
    pub(crate) fn with_layer(mut self, layer: &SettingsLayer) -> Self {
        self.apply_io(layer);
        self.apply_limits(layer);
        self.apply_checking(layer);
        self.apply_validation(layer);
        self.apply_tool_settings(&layer.tool_settings);
        set(&mut self.reuse, &layer.reuse);
        set(&mut self.adjustments, &layer.adjustments);
        set(&mut self.kit, &layer.kit);
        self
    }

    /// Finishes the spec after the last layer has been applied.
    ///
    /// A checker that names a built-in problem becomes the choice of that problem, and every jury program and
    /// the reference solution get the final tool settings.
    pub(crate) fn finish(mut self) -> Self {
        if let Some(Checker::BuiltIn(problem)) = self.checking.checker {
            self.checking.problem = Some(problem);
            self.checking.checker = None;
        }
        let checkers = match &mut self.checking.checker {
            Some(Checker::External(programs)) => &mut programs[..],
            _ => &mut [],
        };
        let validators = self.validation.validators.iter_mut().chain(&mut self.validation.answer_validators);
        let programs = checkers.iter_mut().chain(&mut self.checking.interactor).chain(validators);
        for recipe in programs.map(|program| &mut program.recipe).chain(&mut self.validation.reference) {
            recipe.tool_settings = Arc::clone(&self.tool_settings);
        }
        self
    }

    fn apply_io(&mut self, layer: &SettingsLayer) {
        replace(&mut self.io.arguments, &layer.arguments);
        set(&mut self.io.files, &layer.files);
        set(&mut self.io.input_file, &layer.input_file);
        set(&mut self.io.output_file, &layer.output_file);
        replace(&mut self.io.decodes_text, &layer.decodes_text);
    }

    fn apply_limits(&mut self, layer: &SettingsLayer) {
        set(&mut self.limits.time, &layer.time);
        set(&mut self.limits.memory, &layer.memory);
        set(&mut self.limits.output, &layer.output);
        replace(&mut self.limits.output_is_total, &layer.output_is_total);
        set(&mut self.limits.for_jury, &layer.jury_limits);
        if let Some(time) = layer.jury_time {
            let Limits { memory, output, .. } = self.jury_limits();
            self.limits.for_jury = Some(Limits::new(time, memory, output));
        }
    }

    fn apply_checking(&mut self, layer: &SettingsLayer) {
        let checking = &mut self.checking;
        match layer.problem {
            Some(ProblemChoice::Declared(problem)) => {
                checking.problem = problem;
                checking.never_guess = problem.is_none();
                checking.checker = None;
            }
            Some(ProblemChoice::Named(problem)) => {
                let keeps_checker = match checking.problem {
                    Some(earlier) => earlier.name() == problem.name(),
                    None => problem.has_answers(),
                };
                if !keeps_checker {
                    checking.checker = None;
                }
                checking.problem = Some(problem);
            }
            None => {}
        }
        set(&mut checking.checker, &layer.checker);
        set(&mut checking.interactor, &layer.interactor);
        replace(&mut checking.masks, &layer.masks);
        replace(&mut checking.checks_stderr, &layer.checks_stderr);
        replace(&mut self.scoring.point_scale, &layer.point_scale);
    }

    fn apply_validation(&mut self, layer: &SettingsLayer) {
        replace(&mut self.validation.validators, &layer.validators);
        replace(&mut self.validation.answer_validators, &layer.answer_validators);
        set(&mut self.validation.reference, &layer.reference);
        self.validation.ignored_codes.extend(&layer.ignored_codes);
    }

    fn apply_tool_settings(&mut self, more: &ToolSettings) {
        if *more == ToolSettings::default() {
            return;
        }
        let tool_settings = Arc::make_mut(&mut self.tool_settings);
        tool_settings.languages.extend(more.languages.clone());
        tool_settings.allow_read.extend(more.allow_read.iter().cloned());
        set(&mut tool_settings.entry, &more.entry);
        set(&mut tool_settings.overlay, &more.overlay);
        set(&mut tool_settings.sanitize, &more.sanitize);
    }
}

/// Overrides an optional setting if the layer has a value for it.
fn set<T: Clone>(field: &mut Option<T>, value: &Option<T>) {
    if value.is_some() {
        field.clone_from(value);
    }
}

/// Overrides a setting that has a default if the layer has a value for it.
fn replace<T: Clone>(field: &mut T, value: &Option<T>) {
    if let Some(value) = value {
        field.clone_from(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkers::Comparison;
    use crate::problems;

    fn folded(layers: &[SettingsLayer]) -> CaseSpec {
        layers.iter().fold(CaseSpec::default(), CaseSpec::with_layer).finish()
    }

    #[test]
    fn a_higher_layer_wins_key_by_key() {
        let second = Duration::from_secs(1);
        let package = SettingsLayer {
            time: Some(second),
            memory: Some(Bytes::mib(64)),
            jury_limits: Some(Limits::generous(Bytes::mib(8))),
            ..SettingsLayer::default()
        };
        let file =
            SettingsLayer { time: Some(second * 3), jury_time: Some(second), ..SettingsLayer::default() };
        let spec = folded(&[package, file]);
        assert_eq!(spec.solution_limits(), Limits::new(second * 3, Bytes::mib(64), Bytes::mib(64)));
        assert_eq!(spec.jury_limits(), Limits::new(second, Bytes::mib(2048), Bytes::mib(8)));
    }

    #[test]
    fn a_checker_does_not_carry_over_to_another_problem() {
        let [rush_hour, gentlebots] = problems::ALL;
        let checker = SettingsLayer {
            checker: Some(Checker::Compare(Comparison::exact())),
            ..SettingsLayer::default()
        };
        let survives = |choice| {
            let problem = SettingsLayer { problem: Some(choice), ..SettingsLayer::default() };
            folded(&[checker.clone(), problem]).checking.checker.is_some()
        };
        assert!(survives(ProblemChoice::Named(rush_hour)));
        assert!(!survives(ProblemChoice::Named(gentlebots)));
        assert!(!survives(ProblemChoice::Declared(Some(rush_hour))));
    }
}
