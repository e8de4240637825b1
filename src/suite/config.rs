//! `casejudge.toml`. A key may be added here, but never renamed, removed or given a new meaning.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::{Checker, Helper, PointScale, Settings};
use crate::error::{Error, Result};
use crate::exec::Limits;
use crate::exec::program::Recipe;
use crate::exec::program::languages::Language;
use crate::files;
use crate::problems::{self, Problem};
use crate::report::expectation::PathGlob;
use crate::report::{Scoring, VerdictChoice};
use crate::units::{self, Bytes};

pub(super) const FILE_NAME: &str = "casejudge.toml";
const FORMAT: i64 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    /// Checked before the rest is read.
    #[serde(rename = "format")]
    _format: Option<i64>,
    problem: Option<ProblemChoice>,
    checker: Option<Checker>,
    interactor: Option<Helper>,
    validator: Option<Helper>,
    reference: Option<PathBuf>,
    #[serde(alias = "time_limit")]
    time_limit: Option<Time>,
    #[serde(alias = "memory_limit")]
    memory_limit: Option<Size>,
    #[serde(alias = "output_limit")]
    output_limit: Option<Size>,
    #[serde(alias = "checker_time_limit")]
    checker_time_limit: Option<Time>,
    #[serde(alias = "checker_points")]
    checker_points: Option<PointScale>,
    #[serde(alias = "allow_read")]
    pub(super) allow_read: Vec<PathBuf>,
    groups: BTreeMap<Spanned<String>, GroupConfig>,
    pub(super) expect: BTreeMap<Spanned<String>, VerdictChoice>,
    pub(super) languages: BTreeMap<String, Language>,
    validate: ValidateConfig,
    /// The entries of `groups`, by folder.
    #[serde(skip)]
    pub(super) group_folders: Vec<(PathBuf, GroupConfig)>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GroupConfig {
    pub(super) points: Option<f64>,
    pub(super) scoring: Option<Scoring>,
    pub(super) hidden: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ValidateConfig {
    ignore: Vec<crate::findings::Code>,
}

/// `None` is "none": not a built-in problem, whatever the folder is called.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct ProblemChoice(Option<&'static dyn Problem>);

impl TryFrom<String> for ProblemChoice {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Ok(Self(if name == "none" {
            None
        } else {
            Some(problems::parse_name(&name).map_err(|error| error + ", or none")?)
        }))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Time(Duration);

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Size(Bytes);

fn value_text(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl TryFrom<toml::Value> for Time {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        units::parse_time(&value_text(&value)).map(Self)
    }
}

impl TryFrom<toml::Value> for Size {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        value_text(&value).parse().map(Self)
    }
}

impl Config {
    /// The file in `folder`, if there is one.
    pub(super) fn in_folder(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        path.symlink_metadata().is_ok().then(|| Self::parse(&files::read_text(&path)?, &path)).transpose()
    }

    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self> {
        let fault = |offset: usize, cause: String| {
            Error::content(path, Some(files::line_at(text.as_bytes(), offset)), cause)
        };
        let format = text.parse::<toml::Table>().ok().and_then(|table| table.get("format")?.as_integer());
        if let Some(format) = format.filter(|format| *format != FORMAT) {
            let cause = format!(
                "format {format} is not known to this casejudge, which reads format {FORMAT}; upgrade it"
            );
            return Err(fault(text.find("format").unwrap_or(0), cause));
        }
        let mut config: Self = toml::from_str(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            fault(start, format!("{}{}", error.message(), typing_hint(text, start)))
        })?;
        for pattern in config.expect.keys() {
            PathGlob::new(pattern.get_ref()).map_err(|cause| fault(pattern.span().start, cause))?;
        }
        let folder = files::folder_of(path);
        for (name, group) in &config.groups {
            // A slip in the name would leave a hidden group on show.
            let cause = match (group.points, group.scoring) {
                _ if !folder.join(name.get_ref()).is_dir() => "is not a folder beside this file",
                (Some(points), _) if !(0.0..1e12).contains(&points) => "needs points of 0 or more",
                (None, Some(_)) => "has `scoring` but no `points`",
                _ => {
                    config.group_folders.push((files::resolve(&folder.join(name.get_ref())), *group));
                    continue;
                }
            };
            return Err(fault(name.span().start, format!("the group `{}` {cause}", name.get_ref())));
        }
        config.anchor_paths(folder);
        Ok(config)
    }

    /// Paths in the file are relative to it.
    fn anchor_paths(&mut self, folder: &Path) {
        let checkers =
            if let Some(Checker::Outside(helpers)) = &mut self.checker { &mut helpers[..] } else { &mut [] };
        checkers
            .iter_mut()
            .chain(&mut self.interactor)
            .chain(&mut self.validator)
            .for_each(|helper| helper.relative_to(folder));
        let of_languages = self.languages.values_mut().flat_map(|language| &mut language.allow_read);
        for path in self.reference.iter_mut().chain(&mut self.allow_read).chain(of_languages) {
            *path = folder.join(&path);
        }
    }

    pub(super) fn names_problem(&self) -> bool {
        self.problem.is_some()
    }

    /// Lays this file over the settings of the folders above.
    pub(super) fn apply(&self, mut settings: Settings) -> Settings {
        if let Some(ProblemChoice(problem)) = self.problem {
            (settings.problem, settings.never_guess, settings.checker) = (problem, problem.is_none(), None);
        }
        settings.ignored_codes.extend(&self.validate.ignore);
        let helper = settings.helper_limits();
        Settings {
            checker: self.checker.clone().or(settings.checker),
            interactor: self.interactor.clone().or(settings.interactor),
            validators: self.validator.clone().map_or(settings.validators, |validator| vec![validator]),
            reference: self.reference.clone().map(Recipe::at).or(settings.reference),
            time: self.time_limit.map(|time| time.0).or(settings.time),
            memory: self.memory_limit.map(|size| size.0).or(settings.memory),
            output: self.output_limit.map(|size| size.0).or(settings.output),
            helper_limits: (self.checker_time_limit)
                .map(|time| Limits::new(time.0, helper.memory, helper.output))
                .or(settings.helper_limits),
            point_scale: self.checker_points.unwrap_or(settings.point_scale),
            ..settings
        }
    }
}

/// The languages added in or above the current folder, for commands that have no cases to start from.
pub(crate) fn nearby_languages() -> Result<BTreeMap<String, Language>> {
    let mut languages = BTreeMap::new();
    for folder in files::resolve(Path::new(".")).ancestors() {
        for (name, language) in Config::in_folder(folder)?.into_iter().flat_map(|config| config.languages) {
            languages.entry(name).or_insert(language);
        }
    }
    Ok(languages)
}

/// Names the look-alike character that a word processor put on the faulty line.
fn typing_hint(text: &str, offset: usize) -> &'static str {
    let line = text.lines().nth(files::line_at(text.as_bytes(), offset) as usize - 1).unwrap_or_default();
    match () {
        _ if line.contains(['“', '”', '‘', '’']) => {
            "; this line has curly quotes, where TOML needs straight ones"
        }
        _ if line.contains(['\u{a0}', '\u{200b}', '\u{3000}', '\u{feff}']) => {
            "; this line has a no-break or invisible space"
        }
        _ => "",
    }
}
