//! The settings that say how a case is run, checked, scored and validated.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{CaseExtras, FindingCode, Limits, Mask, Recipe, ToolSettings, UnitTest};
use crate::checkers::Comparison;
use crate::problems::Problem;
use crate::units::Bytes;

const DEFAULT_TIME: Duration = Duration::from_secs(2);
const DEFAULT_MEMORY: Bytes = Bytes::mib(1024);
const DEFAULT_OUTPUT: Bytes = Bytes::mib(64);
const DEFAULT_JURY_TIME: Duration = Duration::from_secs(10);
const DEFAULT_JURY_MEMORY: Bytes = Bytes::mib(2048);

/// All the settings of a case.
///
/// A spec is computed by applying [`SettingsLayer`](super::SettingsLayer)s to the defaults. Neighbouring
/// cases with the same settings share one through an `Arc`.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaseSpec {
    pub(crate) io: CaseIo,
    /// What the case has beyond an input and an answer. It is set for a case from a custom layout, and for
    /// one with extra files.
    pub(crate) extras: Option<Arc<CaseExtras>>,
    /// Set if the case is one test of a `[[tests]]` suite. It then has neither an input nor an answer.
    pub(crate) unit_test: Option<UnitTest>,
    pub(crate) limits: CaseLimits,
    pub(crate) checking: Checking,
    pub(crate) scoring: CaseScoring,
    pub(crate) validation: Validation,
    /// How to build and run programs for this case.
    pub(crate) tool_settings: Arc<ToolSettings>,
    /// Whether the case's data is withheld from the authors of the solutions.
    pub(crate) hidden: bool,
    /// What the user has said about reusing results on this case. See [`CaseSpec::reuses_results`].
    pub(crate) reuse: Option<bool>,
    /// The sheet with the teacher's decisions about the class that is judged on this case.
    pub(crate) adjustments: Option<PathBuf>,
    /// Whether the case belongs to a problem package.
    pub(crate) is_in_package: bool,
    /// It is set if the case is in a kit for students, where any solution is judged as a student's submission.
    pub(crate) kit: Option<Arc<Kit>>,
}

/// What a kit for students has to know about the whole assignment.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Kit {
    /// The `entry` of each problem if there are several, including those whose cases are all hidden.
    #[serde(default)]
    pub(crate) entries: Vec<String>,
}

/// How a solution receives its input and delivers its output.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaseIo {
    /// The command-line arguments for the solution.
    pub(crate) arguments: Vec<String>,
    /// A folder whose content is copied into the solution's working folder.
    pub(crate) files: Option<PathBuf>,
    /// The name of the file that the solution reads instead of standard input.
    pub(crate) input_file: Option<String>,
    /// The name of the file that the solution writes instead of standard output.
    pub(crate) output_file: Option<String>,
    /// Whether carriage returns are removed when the input and the answer are read.
    pub(crate) drops_carriage_returns: bool,
    /// Whether the case's files are converted to plain text. A file that starts with a byte order mark is
    /// converted to UTF-8 with no mark and Unix line endings. A text input without a mark gets those line
    /// endings too. This is set for a class, whose programs expect plain text.
    pub(crate) decodes_text: bool,
}

/// The limits that the settings state for a case. Each is `None` if no layer set it, and
/// [`CaseSpec::solution_limits`] and [`CaseSpec::jury_limits`] fill in the defaults.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaseLimits {
    /// The CPU time limit.
    pub(crate) time: Option<Duration>,
    pub(crate) memory: Option<Bytes>,
    pub(crate) output: Option<Bytes>,
    /// Whether the output limit applies to the sum of both streams and all files, and not to each.
    pub(crate) output_is_total: bool,
    /// The limits for checkers, interactors and validators.
    pub(crate) for_jury: Option<Limits>,
}

/// How a solution's output is checked.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checking {
    /// The built-in problem that the case belongs to.
    pub(crate) problem: Option<&'static dyn Problem>,
    /// Whether the user said that the case belongs to no built-in problem, so that none may be guessed.
    pub(crate) never_guess: bool,
    /// The checker. `None` means the built-in problem's checker, or `exact` if there is no such problem.
    pub(crate) checker: Option<Checker>,
    /// The interactor, for an interactive problem.
    pub(crate) interactor: Option<JuryProgram>,
    /// The masks that are applied before a comparing checker runs.
    pub(crate) masks: Arc<[Mask]>,
    /// Whether standard error is checked even if the case specifies no exit code.
    pub(crate) checks_stderr: bool,
    /// For a multi-pass problem, the maximum number of passes. After each pass, the checker or interactor may
    /// supply a new input for the solution.
    pub(crate) max_passes: Option<u32>,
    /// The checker messages that the expectations of the package's solutions ask for.
    pub(crate) expected_messages: Arc<[String]>,
}

/// How a case earns points.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaseScoring {
    /// The name of the case's group.
    pub(crate) group: Arc<str>,
    /// The most that the case can earn, or `None` if the settings do not say.
    pub(crate) max_score: Option<f64>,
    /// Whether `max_score` was set for this case in particular, and not taken from its group.
    pub(crate) has_explicit_max_score: bool,
    /// How an ICPC output validator's score files are treated.
    pub(crate) score_files: ScoreFiles,
    /// How a testlib checker's points are scaled.
    pub(crate) point_scale: PointScale,
}

/// The settings for verifying a case's data. `validate` uses them, and they do not affect a verdict.
#[derive(Clone, Debug, Default)]
pub(crate) struct Validation {
    /// The programs that check the input.
    pub(crate) validators: Vec<JuryProgram>,
    /// The programs that check the answer.
    pub(crate) answer_validators: Vec<JuryProgram>,
    /// Whether the package format requires the checker to accept each answer as an output.
    pub(crate) answer_is_output: bool,
    /// The reference solution, whose outputs are the answers.
    pub(crate) reference: Option<Recipe>,
    /// The findings that are not reported for this case.
    pub(crate) ignored_codes: Vec<FindingCode>,
    /// The folder of the package or `casejudge.toml` that the case belongs to.
    pub(crate) root_folder: Option<PathBuf>,
}

impl CaseSpec {
    /// Whether results on this case are stored in the cache and reused from it.
    ///
    /// That is the default in a package, and for an assignment with adjustments, which is judged after each decision.
    pub(crate) fn reuses_results(&self) -> bool {
        self.reuse.unwrap_or(self.is_in_package || self.adjustments.is_some())
    }

    /// Returns the limits for a solution. Each comes from the settings, or else from the built-in problem, or
    /// else from the defaults.
    pub(crate) fn solution_limits(&self) -> Limits {
        let (time, memory) = self.checking.problem.map_or((DEFAULT_TIME, DEFAULT_MEMORY), Problem::limits);
        Limits::new(
            self.limits.time.unwrap_or(time),
            self.limits.memory.unwrap_or(memory),
            self.limits.output.unwrap_or(DEFAULT_OUTPUT),
        )
    }

    /// Returns the limits for checkers, interactors and validators.
    pub(crate) fn jury_limits(&self) -> Limits {
        self.limits.for_jury.unwrap_or(Limits::new(DEFAULT_JURY_TIME, DEFAULT_JURY_MEMORY, DEFAULT_OUTPUT))
    }

    /// Returns whether an output can be judged without running the solution, which is not so for interactive
    /// and multi-pass problems.
    pub(crate) fn is_batch(&self) -> bool {
        self.checking.interactor.is_none() && self.checking.max_passes.is_none()
    }

    /// Returns whether an output is judged by comparing it with the answer, so that an output could be saved
    /// as the new answer.
    pub(crate) fn compares_with_answer(&self) -> bool {
        let is_compared = match self.checking.checker {
            Some(Checker::Compare(ref comparison)) => comparison.matches_whole_output(),
            Some(_) => false,
            None => self.checking.problem.is_none_or(Problem::has_answers),
        };
        is_compared && self.is_batch()
    }

    /// Returns whether the checker is `ignore`, so that the case needs no answer.
    pub(crate) fn ignores_output(&self) -> bool {
        matches!(&self.checking.checker, Some(Checker::Compare(comparison)) if comparison.ignores_output())
    }

    /// Returns the recipe for a generator that the user names. It gets the same headers and flags as the
    /// package's first validator.
    pub(crate) fn recipe_for_generator(&self, path: PathBuf) -> Recipe {
        let base =
            self.validation.validators.first().map(|validator| validator.recipe.clone()).unwrap_or_default();
        Recipe {
            path,
            language: None,
            is_jury_program: true,
            tool_settings: Arc::clone(&self.tool_settings),
            ..base
        }
    }

    /// Returns the external checkers and the interactor that judging this case needs.
    pub(crate) fn jury_programs(&self) -> impl Iterator<Item = &JuryProgram> {
        let checkers = match &self.checking.checker {
            Some(Checker::External(programs)) => &programs[..],
            _ => &[],
        };
        checkers.iter().chain(&self.checking.interactor)
    }
}

impl Validation {
    /// Returns the input validators followed by the answer validators.
    pub(crate) fn all_validators(&self) -> impl Iterator<Item = &JuryProgram> {
        self.validators.iter().chain(&self.answer_validators)
    }
}

/// How the `score.txt` and `score_multiplier.txt` of an ICPC output validator are treated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) enum ScoreFiles {
    /// The validator may write one of them for an accepted output.
    #[default]
    Optional,
    /// The validator must write `score.txt` for an accepted output.
    Required,
    /// The same as `Required`, and the score must not be negative.
    Unbounded,
    /// The files are not used.
    Ignored,
    /// Writing either file is a judge error, because the case is pass-fail.
    Forbidden,
}

/// The number of points that means full marks when a testlib checker reports points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PointScale {
    /// Full marks are 1.
    #[default]
    Fraction,
    /// Full marks are 100.
    Percent,
    /// Full marks are the case's maximum score.
    Absolute,
    /// Full marks are what the checker gives to the answer. This is for a case that has no points of its own.
    #[serde(skip_deserializing)]
    OfAnswer,
}

/// What decides whether an output is correct.
#[derive(Clone, Debug)]
pub(crate) enum Checker {
    /// A built-in comparison of the output with the answer.
    Compare(Comparison),
    /// The checker of a built-in problem. [`CaseSpec::settled`] turns this into [`Checking::problem`].
    BuiltIn(&'static dyn Problem),
    /// External checker programs, all of which must accept the output.
    External(Vec<JuryProgram>),
}

/// A program that the setter provides: a checker, an interactor, a validator or a grader.
#[derive(Clone, Debug)]
pub(crate) struct JuryProgram {
    /// The name of the protocol, in `protocol/`, that defines its arguments and the meaning of its exit code.
    pub(crate) protocol: &'static str,
    pub(crate) recipe: Recipe,
    /// Extra arguments from the settings, such as an ICPC validator's flags.
    pub(crate) arguments: Vec<String>,
    /// Extra environment variables. Only input validators use them.
    pub(crate) environment: Vec<(&'static str, String)>,
    /// Files to copy into its working folder. Only input validators use them.
    pub(crate) files: Vec<PathBuf>,
}

impl JuryProgram {
    /// The placeholder for the input's path among a validator's arguments. It cannot collide with a real
    /// argument, which never holds a NUL.
    pub(crate) const INPUT_PATH: &str = "\0input";

    pub(crate) fn new(protocol: &'static str, recipe: Recipe) -> Self {
        Self { protocol, recipe, arguments: Vec::new(), environment: Vec::new(), files: Vec::new() }
    }

    /// Returns the program's file name, for messages.
    pub(crate) fn name(&self) -> String {
        crate::files::name_text(self.recipe.path.file_name().unwrap_or_default())
    }
}

impl fmt::Display for Checker {
    /// Describes the checker without any folder, so that the text is the same on every machine.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Compare(comparison) => comparison.fmt(formatter),
            Self::BuiltIn(problem) => formatter.write_str(problem.name()),
            Self::External(programs) => {
                let described: BTreeMap<_, _> =
                    programs.iter().map(|program| (program.name(), &program.arguments)).collect();
                write!(formatter, "{described:?}")
            }
        }
    }
}
