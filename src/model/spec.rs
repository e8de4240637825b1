//! How one case is to be run, checked, scored and validated.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{CaseExtras, Code, Limits, Mask, Recipe, ToolSettings};
use crate::checkers::Comparison;
use crate::problems::Problem;
use crate::units::Bytes;

const DEFAULT_TIME: Duration = Duration::from_secs(2);
const DEFAULT_MEMORY: Bytes = Bytes::mib(1024);
const DEFAULT_OUTPUT: Bytes = Bytes::mib(64);
const DEFAULT_HELPER_TIME: Duration = Duration::from_secs(10);
const DEFAULT_HELPER_MEMORY: Bytes = Bytes::mib(2048);

/// The defaults, with one [`SettingsLayer`](super::Layer) after another laid over them. Neighbouring cases share one.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaseSpec {
    pub(crate) io: CaseIo,
    /// Set for a case of a layout, or one with more files than an input and an answer.
    pub(crate) extras: Option<Arc<CaseExtras>>,
    pub(crate) limits: CaseLimits,
    pub(crate) checking: Checking,
    pub(crate) scoring: CaseScoring,
    pub(crate) validation: Validation,
    pub(crate) tool_settings: Arc<ToolSettings>,
    /// Whether its data is kept from those who wrote the solutions.
    pub(crate) hidden: bool,
    /// Whether results on it are stored, and taken from the store.
    pub(crate) reuse: bool,
}

/// What a solution is given besides its standard input, and where it answers.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaseIo {
    pub(crate) arguments: Vec<String>,
    /// A folder to copy into the solution's working folder.
    pub(crate) files: Option<PathBuf>,
    /// Files that the solution uses in place of standard input and output.
    pub(crate) input_file: Option<String>,
    pub(crate) output_file: Option<String>,
    /// Whether the input and the answer are read without their carriage returns.
    pub(crate) drops_carriage_returns: bool,
    /// Whether a case's file that starts with a byte order mark is read as the text that it holds: in UTF-8,
    /// without the mark, and with Unix line ends. A text input without a mark gets those line ends too.
    /// It is set for a class, whose programs expect plain text.
    pub(crate) decodes_text: bool,
}

/// `None` where nobody has said.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaseLimits {
    pub(crate) time: Option<Duration>,
    pub(crate) memory: Option<Bytes>,
    pub(crate) output: Option<Bytes>,
    /// Whether the output limit is for both streams and all files together.
    pub(crate) output_is_total: bool,
    /// For checkers, interactors and validators.
    pub(crate) for_jury: Option<Limits>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Checking {
    pub(crate) problem: Option<&'static dyn Problem>,
    /// Set where the user said that the cases belong to no built-in problem.
    pub(crate) never_guess: bool,
    /// `None` is the problem's own checker, or `exact`.
    pub(crate) checker: Option<Checker>,
    pub(crate) interactor: Option<JuryProgram>,
    /// For the checkers that compare.
    pub(crate) masks: Arc<[Mask]>,
    /// Whether standard error counts also in a case that names no exit code.
    pub(crate) checks_stderr: bool,
    /// Set where the checker or interactor may have the solution run again, on an input of its own.
    pub(crate) most_passes: Option<u32>,
    /// The texts that some solution is expected to make the checker say.
    pub(crate) sought_messages: Arc<[String]>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CaseScoring {
    pub(crate) group: Arc<str>,
    /// The most that the case can earn; `None` if nobody said.
    pub(crate) worth: Option<f64>,
    /// Whether `worth` is the case's own, and not its group's points for a case.
    pub(crate) has_own_worth: bool,
    pub(crate) score_files: ScoreFiles,
    pub(crate) point_scale: PointScale,
}

/// What only `validate` looks at.
#[derive(Clone, Debug, Default)]
pub(crate) struct Validation {
    pub(crate) validators: Vec<JuryProgram>,
    pub(crate) answer_validators: Vec<JuryProgram>,
    /// Set where the format wants the checker to accept each answer as an output.
    pub(crate) answer_is_output: bool,
    pub(crate) reference: Option<Recipe>,
    pub(crate) ignored_codes: Vec<Code>,
    /// The package or `casejudge.toml` folder that the case belongs to.
    pub(crate) home: Option<PathBuf>,
}

impl CaseSpec {
    /// As set, or the problem's, or ours.
    pub(crate) fn solution_limits(&self) -> Limits {
        let (time, memory) = self.checking.problem.map_or((DEFAULT_TIME, DEFAULT_MEMORY), Problem::limits);
        Limits::new(
            self.limits.time.unwrap_or(time),
            self.limits.memory.unwrap_or(memory),
            self.limits.output.unwrap_or(DEFAULT_OUTPUT),
        )
    }

    pub(crate) fn jury_limits(&self) -> Limits {
        self.limits.for_jury.unwrap_or(Limits::new(
            DEFAULT_HELPER_TIME,
            DEFAULT_HELPER_MEMORY,
            DEFAULT_OUTPUT,
        ))
    }

    /// Whether an output can be judged by itself, without the program that made it.
    pub(crate) fn checks_one_output(&self) -> bool {
        self.checking.interactor.is_none() && self.checking.most_passes.is_none()
    }

    /// Whether an output is judged by how it compares with the answer, so that it could be one itself.
    pub(crate) fn compares_with_answer(&self) -> bool {
        let is_compared = match self.checking.checker {
            Some(Checker::Compare(_)) => true,
            Some(_) => false,
            None => self.checking.problem.is_none_or(Problem::has_answers),
        };
        is_compared && self.checks_one_output()
    }

    /// For one that the user names. It may use what the package's other helpers do.
    pub(crate) fn recipe_for_generator(&self, path: PathBuf) -> Recipe {
        let like =
            self.validation.validators.first().map(|validator| validator.recipe.clone()).unwrap_or_default();
        Recipe {
            path,
            language: None,
            is_jury_program: true,
            tool_settings: Arc::clone(&self.tool_settings),
            ..like
        }
    }

    /// The outside programs that judging needs.
    pub(crate) fn jury_programs(&self) -> impl Iterator<Item = &JuryProgram> {
        let checkers = match &self.checking.checker {
            Some(Checker::Outside(helpers)) => &helpers[..],
            _ => &[],
        };
        checkers.iter().chain(&self.checking.interactor)
    }
}

impl Validation {
    /// Those of inputs, and then those of answers.
    pub(crate) fn all_validators(&self) -> impl Iterator<Item = &JuryProgram> {
        self.validators.iter().chain(&self.answer_validators)
    }
}

/// What an ICPC validator's `score.txt` and `score_multiplier.txt` mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) enum ScoreFiles {
    #[default]
    Optional,
    Required,
    /// Required, and not below 0.
    Unbounded,
    Ignored,
    Forbidden,
}

/// What a testlib checker's points are out of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PointScale {
    /// 1 is full marks.
    #[default]
    Fraction,
    Percent,
    /// The case's own points.
    Absolute,
    /// As many as it gives the answer, for a case that has none of its own.
    #[serde(skip_deserializing)]
    OfAnswer,
}

#[derive(Clone, Debug)]
pub(crate) enum Checker {
    Compare(Comparison),
    /// The problem's own way of checking.
    OfProblem(&'static dyn Problem),
    /// All must accept.
    Outside(Vec<JuryProgram>),
}

/// A setter's program: a checker, an interactor or an input validator.
#[derive(Clone, Debug)]
pub(crate) struct JuryProgram {
    /// The name of the way in which it is called, and answers.
    pub(crate) protocol: &'static str,
    pub(crate) recipe: Recipe,
    pub(crate) arguments: Vec<String>,
    /// For an input validator, like the next.
    pub(crate) environment: Vec<(&'static str, String)>,
    /// They are copied into its working folder.
    pub(crate) files: Vec<PathBuf>,
}

impl JuryProgram {
    /// As a validator's argument it stands for the input's path. No real argument can hold a NUL.
    pub(crate) const INPUT_PATH: &str = "\0input";

    pub(crate) fn new(protocol: &'static str, recipe: Recipe) -> Self {
        Self { protocol, recipe, arguments: Vec::new(), environment: Vec::new(), files: Vec::new() }
    }

    pub(crate) fn name(&self) -> String {
        crate::files::name_text(self.recipe.path.file_name().unwrap_or_default())
    }
}

impl fmt::Display for Checker {
    /// It holds no folder, so it is the same on every machine.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Compare(comparison) => comparison.fmt(formatter),
            Self::OfProblem(problem) => formatter.write_str(problem.name()),
            Self::Outside(helpers) => {
                let described: BTreeMap<_, _> =
                    helpers.iter().map(|helper| (helper.name(), &helper.arguments)).collect();
                write!(formatter, "{described:?}")
            }
        }
    }
}
