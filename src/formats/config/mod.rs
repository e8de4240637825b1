//! `casejudge.toml`. A key may be added here, but never renamed, removed or given a new meaning.

mod generate;
mod groups;
mod layout;
mod marks;
mod values;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use generate::GenerateConfig;
pub(super) use generate::Generated;
use groups::GroupConfig;
pub(super) use groups::{DeclaredGroups, GroupPoints};
pub(super) use layout::{LayoutConfig, PathPattern};
pub(super) use marks::Marked;
use serde::Deserialize;
use toml::Spanned;
use values::{CheckerName, InteractorName, MaskEntry, ProblemName, Size, Time, ValidatorName};

use super::archive::Unpacked;
use super::settings_files;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{
    Checker, Code, Language, Origin, PathGlob, PointScale, ProblemChoice, Recipe, SettingsLayer,
    ToolSettings, VerdictChoice,
};

pub(crate) const FILE_NAME: &str = "casejudge.toml";
const FORMAT: i64 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    /// Checked before the rest is read.
    #[serde(rename = "format")]
    _format: Option<i64>,
    problem: Option<ProblemName>,
    checker: Option<CheckerName>,
    interactor: Option<InteractorName>,
    validator: Option<ValidatorName>,
    reference: Option<PathBuf>,
    entry: Option<String>,
    overlay: Option<Spanned<PathBuf>>,
    reuse: Option<bool>,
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
    mask: Option<Vec<MaskEntry>>,
    #[serde(alias = "check_stderr")]
    check_stderr: Option<bool>,
    pub(super) layout: Option<Spanned<Arc<LayoutConfig>>>,
    groups: BTreeMap<Spanned<String>, GroupConfig>,
    pub(super) expect: BTreeMap<Spanned<String>, VerdictChoice>,
    languages: BTreeMap<String, Language>,
    validate: ValidateConfig,
    generate: Vec<Spanned<GenerateConfig>>,
    /// The file that it was read from.
    #[serde(skip)]
    pub(super) path: PathBuf,
    /// The cases of each entry of `generate`.
    #[serde(skip)]
    pub(super) generated: Vec<Arc<Generated>>,
    /// The entries of `groups`, by folder.
    #[serde(skip)]
    pub(super) declared_groups: Arc<DeclaredGroups>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ValidateConfig {
    ignore: Vec<Code>,
}

impl Config {
    /// The file in `folder`, if there is one. `archive` is the one being searched, whose folders it may name.
    pub(super) fn in_folder(folder: &Path, archive: Option<&Unpacked>) -> Result<Option<Self>> {
        let Some(path) = file_in(folder)? else { return Ok(None) };
        let text = files::read_text(&path)?;
        let mut config = Self::parse(&text, &path)?;
        config.find_groups(&File { text: &text, path: &path }, archive)?;
        Ok(Some(config))
    }

    /// Reads all but the folders of the groups.
    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self> {
        let file = File { text, path };
        file.check_format()?;
        let mut config: Self = toml::from_str(text).map_err(|error| file.parse_fault(&error))?;
        config.path = path.into();
        for pattern in config.expect.keys() {
            PathGlob::new(pattern.get_ref()).map_err(|cause| file.fault(pattern.span().start, cause))?;
        }
        if let Some(layout) = &config.layout {
            layout.get_ref().check().map_err(|cause| file.fault(layout.span().start, cause.into()))?;
            for mark in &layout.get_ref().marks {
                mark.check().map_err(|cause| file.fault(layout.span().start, cause))?;
            }
        }
        let folder = files::folder_of(path);
        config.generated = file.generated(&config.generate)?;
        for (name, entry) in &config.groups {
            entry.check().map_err(|cause| file.group_fault(name, cause))?;
        }
        config.anchor_paths(folder);
        if let Some(overlay) = &config.overlay
            && !overlay.get_ref().is_dir()
        {
            let cause = format!("the overlay {} is not a folder", overlay.get_ref().display());
            return Err(file.fault(overlay.span().start, cause));
        }
        Ok(config)
    }

    fn find_groups(&mut self, file: &File, archive: Option<&Unpacked>) -> Result<()> {
        let mut declared = DeclaredGroups::default();
        for (name, entry) in &self.groups {
            let within = files::without_dots(name.get_ref().as_ref());
            let is_generated = self.generated.iter().any(|generated| generated.folder.starts_with(&within));
            let named = files::resolve(&files::folder_of(file.path).join(name.get_ref()));
            let mut folders = archive.map(|archive| archive.folders_meant_by(&named)).unwrap_or_default();
            if named.is_dir() || is_generated {
                folders.push(named);
            }
            // A slip in the name would leave a hidden group on show.
            if folders.is_empty() {
                return Err(file.group_fault(name, "is not a folder beside this file"));
            }
            folders.into_iter().for_each(|folder| declared.add(folder, entry));
        }
        self.declared_groups = Arc::new(declared);
        Ok(())
    }

    /// The keys that it sets and that a package below its folder has for itself.
    pub(super) fn keys_that_packages_ignore(&self) -> Vec<&'static str> {
        let keys = [
            ("checker", self.checker.is_some()),
            ("interactor", self.interactor.is_some()),
            ("validator", self.validator.is_some()),
            ("reference", self.reference.is_some()),
            ("time-limit", self.time_limit.is_some()),
            ("memory-limit", self.memory_limit.is_some()),
            ("output-limit", self.output_limit.is_some()),
            ("checker-time-limit", self.checker_time_limit.is_some()),
            ("checker-points", self.checker_points.is_some()),
            ("mask", self.mask.is_some()),
            ("check-stderr", self.check_stderr.is_some()),
        ];
        keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).collect()
    }

    /// Paths in the file are relative to it.
    fn anchor_paths(&mut self, folder: &Path) {
        let mut paths: Vec<&mut PathBuf> = Vec::new();
        if let Some(CheckerName(Checker::Outside(helpers))) = &mut self.checker {
            paths.extend(helpers.iter_mut().map(|helper| &mut helper.recipe.path));
        }
        let interactor = self.interactor.iter_mut().map(|name| &mut name.0);
        for helper in interactor.chain(self.validator.iter_mut().map(|name| &mut name.0)) {
            paths.push(&mut helper.recipe.path);
        }
        paths.extend(&mut self.reference);
        paths.extend(self.overlay.as_mut().map(Spanned::get_mut));
        paths.extend(&mut self.allow_read);
        for language in self.languages.values_mut() {
            paths.extend(&mut language.allow_read);
        }
        for path in paths {
            *path = folder.join(&path);
        }
    }

    pub(super) fn names_problem(&self) -> bool {
        self.problem.is_some()
    }

    pub(super) fn layer(&self) -> SettingsLayer {
        SettingsLayer {
            problem: self.problem.as_ref().map(|name| ProblemChoice::Declared(name.0)),
            checker: self.checker.as_ref().map(|name| name.0.clone()),
            interactor: self.interactor.as_ref().map(|name| name.0.clone()),
            validators: self.validator.as_ref().map(|name| vec![name.0.clone()]),
            reference: self.reference.clone().map(Recipe::at),
            time: self.time_limit.map(|time| time.0),
            memory: self.memory_limit.map(|size| size.0),
            output: self.output_limit.map(|size| size.0),
            jury_time: self.checker_time_limit.map(|time| time.0),
            point_scale: self.checker_points,
            masks: self.mask.as_ref().map(|masks| masks.iter().map(|entry| entry.0.clone()).collect()),
            checks_stderr: self.check_stderr,
            reuse: self.reuse,
            ignored_codes: self.validate.ignore.clone(),
            tool_settings: ToolSettings {
                languages: self.languages.clone(),
                allow_read: self.allow_read.clone(),
                entry: self.entry.clone(),
                overlay: self.overlay.as_ref().map(|folder| folder.get_ref().clone()),
            },
            ..SettingsLayer::default()
        }
    }
}

/// The `casejudge.toml` of `folder`, under any spelling of that name.
pub(crate) fn file_in(folder: &Path) -> Result<Option<PathBuf>> {
    settings_files::find(folder, FILE_NAME)
}

/// Whether `name` is a spelling of `casejudge.toml`.
pub(crate) fn is_file_name(name: &OsStr) -> bool {
    settings_files::is_called(name, FILE_NAME)
}

/// The languages added in or above the current folder, for commands that have no cases to start from.
pub(crate) fn nearby_toolset() -> Result<Arc<ToolSettings>> {
    let mut languages = BTreeMap::new();
    for folder in files::resolve(Path::new(".")).ancestors() {
        let Some(path) = file_in(folder)? else { continue };
        for (name, language) in Config::parse(&files::read_text(&path)?, &path)?.languages {
            languages.entry(name).or_insert(language);
        }
    }
    Ok(Arc::new(ToolSettings { languages, ..ToolSettings::default() }))
}

/// The text being parsed, for errors that name a line of it.
struct File<'a> {
    text: &'a str,
    path: &'a Path,
}

impl File<'_> {
    /// A later format may have keys that we do not know, and this says why.
    fn check_format(&self) -> Result<()> {
        let Ok(table) = self.text.parse::<toml::Table>() else { return Ok(()) };
        let format = table.get("format").and_then(toml::Value::as_integer).unwrap_or(FORMAT);
        if format == FORMAT {
            return Ok(());
        }
        let cause = format!(
            "format {format} is not known to this casejudge, which reads format {FORMAT}; upgrade it"
        );
        Err(self.fault(self.text.find("format").unwrap_or(0), cause))
    }

    fn generated(&self, entries: &[Spanned<GenerateConfig>]) -> Result<Vec<Arc<Generated>>> {
        let mut all = Vec::new();
        let mut places = HashSet::new();
        for entry in entries {
            let offset = entry.span().start;
            let origin =
                Origin { file: self.path.into(), line: Some(files::line_at(self.text.as_bytes(), offset)) };
            let generated = entry.get_ref().cases(&origin).map_err(|cause| self.fault(offset, cause))?;
            for (stem, declaration) in &generated.cases {
                if !places.insert(declaration.input_place.clone()) {
                    return Err(
                        self.fault(offset, format!("an earlier entry has a case called `{stem}` too"))
                    );
                }
            }
            all.push(Arc::new(generated));
        }
        Ok(all)
    }

    fn fault(&self, offset: usize, cause: String) -> Error {
        Error::content(self.path, Some(files::line_at(self.text.as_bytes(), offset)), cause)
    }

    fn group_fault(&self, name: &Spanned<String>, cause: &str) -> Error {
        self.fault(name.span().start, format!("the group `{}` {cause}", name.get_ref()))
    }

    fn parse_fault(&self, error: &toml::de::Error) -> Error {
        let offset = error.span().map_or(0, |span| span.start);
        let number = files::line_at(self.text.as_bytes(), offset);
        let line = self.text.lines().nth(number as usize - 1).unwrap_or_default();
        self.fault(offset, format!("{}{}", error.message(), typing_hint(line)))
    }
}

/// Names the look-alike character that a word processor put on a faulty line.
fn typing_hint(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’']) {
        "; this line has curly quotes, where TOML needs straight ones"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{3000}', '\u{feff}']) {
        "; this line has a no-break or invisible space"
    } else {
        ""
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::units::Bytes;

    fn layer(text: &str) -> SettingsLayer {
        Config::parse(text, Path::new("set/casejudge.toml")).unwrap().layer()
    }

    #[test]
    fn keys_may_have_dashes_or_underscores() {
        let layer = layer("format = 1\ntime-limit = '250ms'\nmemory_limit = '64MiB'");
        assert_eq!(layer.time, Some(Duration::from_millis(250)));
        assert_eq!(layer.memory, Some(Bytes::mib(64)));
        assert_eq!(layer.output, None);
    }

    #[test]
    fn paths_are_relative_to_the_file() {
        let layer = layer("reference = 'a.c'\nallow-read = ['lib', '/opt']\nvalidator = 'testlib:v.cpp'");
        assert_eq!(layer.reference.unwrap().path, Path::new("set/a.c"));
        assert_eq!(layer.tool_settings.allow_read, [Path::new("set/lib"), Path::new("/opt")]);
        assert_eq!(layer.validators.unwrap()[0].recipe.path, Path::new("set/v.cpp"));
    }

    #[test]
    fn a_fault_has_its_line_and_cause() {
        for (line, cause) in [
            ("format = 2\nnew-key = 1", "format 2 is not known"),
            ("entry\u{a0}= 'a'", "a no-break or invisible space"),
            ("problem = 'chess'", ", or none"),
            ("expect.'[' = 'WA'", "error parsing glob"),
            ("groups.'.'.points = -1", "the group `.` needs points of 0 or more"),
            ("groups.'.'.scoring = 'min'", "the group `.` has `scoring` but no `points`"),
        ] {
            let error = Config::parse(&format!("\n{line}"), Path::new("c.toml")).unwrap_err().to_string();
            assert!(error.starts_with("c.toml:2: ") && error.contains(cause), "{error}");
        }
    }
}
