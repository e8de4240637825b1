//! How one case is to be run, checked and scored.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use crate::checkers::Comparison;
use crate::exec::Limits;
use crate::exec::program::Recipe;
use crate::problems::{self, Problem};
use crate::units::Bytes;

const DEFAULT_TIME: Duration = Duration::from_secs(2);
const DEFAULT_MEMORY: Bytes = Bytes::mib(1024);
const DEFAULT_OUTPUT: Bytes = Bytes::mib(64);

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) problem: Option<&'static dyn Problem>,
    /// Set where the user said that the cases belong to no built-in problem.
    pub(crate) never_guess: bool,
    /// `None` is the problem's own checker, or `exact`.
    pub(crate) checker: Option<Checker>,
    pub(crate) interactor: Option<Helper>,
    pub(crate) time: Option<Duration>,
    pub(crate) memory: Option<Bytes>,
    pub(crate) output: Option<Bytes>,
    /// Whether the output limit is for both streams and all files together.
    pub(crate) output_is_total: bool,
    /// For checkers, interactors and validators.
    pub(crate) helper_limits: Option<Limits>,
    /// The solution's command-line arguments.
    pub(crate) arguments: Vec<String>,
    /// A folder to copy into the solution's working folder.
    pub(crate) files: Option<PathBuf>,
    /// Files that the solution uses in place of standard input and output.
    pub(crate) input_file: Option<String>,
    pub(crate) output_file: Option<String>,
    /// The package or `casejudge.toml` folder that the case belongs to.
    pub(crate) home: Option<PathBuf>,
    pub(crate) group: Arc<str>,
    pub(crate) hidden: bool,
    /// The most that the case can earn; `None` if nobody said.
    pub(crate) worth: Option<f64>,
    /// Whether `worth` is the case's own, and not its group's points for a case.
    pub(crate) has_own_worth: bool,
    pub(crate) score_files: ScoreFiles,
    pub(crate) point_scale: PointScale,
    pub(crate) validators: Vec<Helper>,
    pub(crate) reference: Option<Recipe>,
    pub(crate) ignored_codes: Vec<crate::findings::Code>,
}

impl Settings {
    /// The limits for a solution: as set, or the problem's, or ours.
    pub(crate) fn limits(&self) -> Limits {
        let (time, memory) = self.problem.map_or((DEFAULT_TIME, DEFAULT_MEMORY), Problem::limits);
        Limits::new(
            self.time.unwrap_or(time),
            self.memory.unwrap_or(memory),
            self.output.unwrap_or(DEFAULT_OUTPUT),
        )
    }

    pub(crate) fn helper_limits(&self) -> Limits {
        self.helper_limits.unwrap_or(Limits::new(Duration::from_secs(10), Bytes::mib(2048), DEFAULT_OUTPUT))
    }

    /// The outside programs that judging needs.
    pub(crate) fn judging_helpers(&self) -> impl Iterator<Item = &Helper> {
        let checkers = if let Some(Checker::Outside(helpers)) = &self.checker { &helpers[..] } else { &[] };
        checkers.iter().chain(&self.interactor)
    }
}

/// What an ICPC validator's `score.txt` and `score_multiplier.txt` mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum ScoreFiles {
    #[default]
    Optional,
    Required,
    Ignored,
    Forbidden,
}

/// What a testlib checker's points are out of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PointScale {
    /// 1 is full marks.
    #[default]
    Fraction,
    Percent,
    /// The case's own points.
    Absolute,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Checker {
    Compare(Comparison),
    /// The problem's own way of checking.
    OfProblem(&'static dyn Problem),
    /// All must accept.
    Outside(Vec<Helper>),
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Protocol {
    /// INPUT ANSWER FEEDBACK_DIR [FLAGS...], with the output on standard input; exits 42 or 43
    Icpc,
    /// INPUT OUTPUT ANSWER [REPORT [-appes]]; exits 0, 1, or 3 for a judge error
    Testlib,
}

/// A setter's program: a checker, an interactor or an input validator.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Helper {
    pub(crate) protocol: Protocol,
    pub(crate) recipe: Recipe,
    pub(crate) arguments: Vec<String>,
}

impl FromStr for Helper {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (protocol, path) = match text.split_once(':') {
            Some(("icpc", path)) if !path.is_empty() => (Protocol::Icpc, path),
            Some(("testlib", path)) if !path.is_empty() => (Protocol::Testlib, path),
            _ => return Err(format!("`{text}` is not `icpc:PATH` or `testlib:PATH`")),
        };
        Ok(Self { protocol, recipe: Recipe::at(path), arguments: Vec::new() })
    }
}

impl FromStr for Checker {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match problems::named(text) {
            Some(problem) => Ok(Self::OfProblem(problem)),
            None if text.starts_with("icpc:") || text.starts_with("testlib:") => {
                Ok(Self::Outside(vec![text.parse()?]))
            }
            None => text.parse::<Comparison>().map(Self::Compare).map_err(|error| error.to_string()),
        }
    }
}

impl TryFrom<String> for Helper {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl TryFrom<String> for Checker {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl Helper {
    pub(crate) fn name(&self) -> String {
        crate::files::name_text(self.recipe.path.file_name().unwrap_or_default())
    }

    pub(super) fn relative_to(&mut self, folder: &Path) {
        self.recipe.path = folder.join(&self.recipe.path);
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

/// Flags, which win over every file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    pub(crate) problem: Option<&'static dyn Problem>,
    pub(crate) checker: Option<Checker>,
    pub(crate) interactor: Option<Helper>,
    pub(crate) validator: Option<Helper>,
    pub(crate) reference: Option<PathBuf>,
    pub(crate) time: Option<Duration>,
    pub(crate) memory: Option<Bytes>,
    pub(crate) output: Option<Bytes>,
}

impl Overrides {
    pub(crate) fn apply(&self, mut settings: Settings) -> Settings {
        if let Some(problem) = self.problem {
            // A checker that was chosen for another problem does not carry over.
            if settings.problem.map_or(!problem.has_answers(), |own| own.name() != problem.name()) {
                settings.checker = None;
            }
            settings.problem = Some(problem);
        }
        settings.checker = self.checker.clone().or(settings.checker);
        if let Some(Checker::OfProblem(problem)) = settings.checker {
            (settings.problem, settings.checker) = (Some(problem), None);
        }
        Settings {
            interactor: self.interactor.clone().or(settings.interactor),
            validators: self.validator.clone().map_or(settings.validators, |validator| vec![validator]),
            reference: self.reference.clone().map(Recipe::at).or(settings.reference),
            time: self.time.or(settings.time),
            memory: self.memory.or(settings.memory),
            output: self.output.or(settings.output),
            ..settings
        }
    }
}
