//! What one source says about cases. From the bottom up, the layers are the package, `casejudge.toml`, and the flags.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{CaseSpec, Checker, Code, JuryProgram, Limits, Mask, PointScale, Recipe, ToolSettings};
use crate::problems::Problem;
use crate::units::Bytes;

/// What it leaves as `None` or empty stays as the layers below have it.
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
    pub(crate) jury_limits: Option<Limits>,
    /// Changes only the time among the helpers' limits.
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
    pub(crate) ignored_codes: Vec<Code>,

    pub(crate) tool_settings: ToolSettings,
    pub(crate) reuse: Option<bool>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ProblemChoice {
    /// A file says which built-in problem its folder holds, if any. A checker from farther out does not carry over.
    Declared(Option<&'static dyn Problem>),
    /// A flag names one for all folders. A checker carries over if it may have been chosen for that problem.
    Named(&'static dyn Problem),
}

impl CaseSpec {
    pub(crate) fn under(mut self, layer: &SettingsLayer) -> Self {
        self.lay_io(layer);
        self.lay_limits(layer);
        self.lay_checking(layer);
        self.lay_validation(layer);
        self.apply_tool_settings(&layer.tool_settings);
        replace(&mut self.reuse, &layer.reuse);
        self
    }

    /// The spec to judge by, once the last layer is on it.
    pub(crate) fn settled(mut self) -> Self {
        if let Some(Checker::OfProblem(problem)) = self.checking.checker {
            self.checking.problem = Some(problem);
            self.checking.checker = None;
        }
        let checkers = match &mut self.checking.checker {
            Some(Checker::Outside(helpers)) => &mut helpers[..],
            _ => &mut [],
        };
        let validators = self.validation.validators.iter_mut().chain(&mut self.validation.answer_validators);
        let helpers = checkers.iter_mut().chain(&mut self.checking.interactor).chain(validators);
        for recipe in helpers.map(|helper| &mut helper.recipe).chain(&mut self.validation.reference) {
            recipe.tool_settings = Arc::clone(&self.tool_settings);
        }
        self
    }

    fn lay_io(&mut self, layer: &SettingsLayer) {
        replace(&mut self.io.arguments, &layer.arguments);
        set(&mut self.io.files, &layer.files);
        set(&mut self.io.input_file, &layer.input_file);
        set(&mut self.io.output_file, &layer.output_file);
        replace(&mut self.io.decodes_text, &layer.decodes_text);
    }

    fn lay_limits(&mut self, layer: &SettingsLayer) {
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

    fn lay_checking(&mut self, layer: &SettingsLayer) {
        let checking = &mut self.checking;
        match layer.problem {
            Some(ProblemChoice::Declared(problem)) => {
                checking.problem = problem;
                checking.never_guess = problem.is_none();
                checking.checker = None;
            }
            Some(ProblemChoice::Named(problem)) => {
                let keeps_checker = match checking.problem {
                    Some(own) => own.name() == problem.name(),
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

    fn lay_validation(&mut self, layer: &SettingsLayer) {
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
    }
}

fn set<T: Clone>(field: &mut Option<T>, value: &Option<T>) {
    if value.is_some() {
        field.clone_from(value);
    }
}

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
        layers.iter().fold(CaseSpec::default(), CaseSpec::under).settled()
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
