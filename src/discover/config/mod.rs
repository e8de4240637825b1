//! Parses `casejudge.toml`.
//!
//! [`Config`] mirrors the file. Keys that have a matching flag are parsed in `values` and become a
//! `SettingsLayer`. The larger tables each have a module: `groups`, `layout`, `generate` and `unit_tests`.
//! An unknown key is an error, so that a typo cannot silently change how cases are judged.
//!
//! The format is released: a key may be added, but never renamed, removed or given a new meaning.

mod generate;
mod groups;
mod layout;
mod unit_tests;
mod values;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use generate::GenerateEntry;
use groups::GroupEntry;
use serde::Deserialize;
use toml::Spanned;

use values::{CheckerName, InteractorName, MaskEntry, ProblemName, Size, Time, ValidatorName};

use super::archive::UnpackedArchive;
use super::settings_files;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{
    AllowedVerdicts, Checker, FindingCode, Kit, Language, PathGlob, PointScale, ProblemChoice, Recipe,
    SettingsLayer, SourceLocation, ToolSettings,
};

pub(super) use generate::GeneratedCases;
pub(super) use groups::{DeclaredGroups, GroupPoints};
pub(super) use layout::{LayoutConfig, MarkedOutputs, PathPattern};
pub(super) use unit_tests::TestsEntry;

pub(crate) const FILE_NAME: &str = "casejudge.toml";
/// The version of the file format that this release reads.
const FORMAT: i64 = 1;

/// The contents of one `casejudge.toml`. The manual describes each key. Once parsed, its paths include the
/// file's folder.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    /// The version is checked before the rest is parsed. This field only makes the key known.
    #[serde(rename = "format")]
    _format: Option<i64>,
    problem: Option<ProblemName>,
    checker: Option<CheckerName>,
    interactor: Option<InteractorName>,
    validator: Option<ValidatorName>,
    reference: Option<PathBuf>,
    entry: Option<String>,
    overlay: Option<Spanned<PathBuf>>,
    adjustments: Option<PathBuf>,
    student_kit: Option<Kit>,
    reuse: Option<bool>,
    sanitize: Option<bool>,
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
    groups: BTreeMap<Spanned<String>, GroupEntry>,
    pub(super) expect: BTreeMap<Spanned<String>, AllowedVerdicts>,
    languages: BTreeMap<String, Language>,
    validate: ValidateConfig,
    generate: Vec<Spanned<GenerateEntry>>,
    tests: Vec<Spanned<TestsEntry>>,
    /// The entries of `tests`, each with its place in the file.
    #[serde(skip)]
    pub(super) test_suites: Vec<(SourceLocation, TestsEntry)>,
    /// The path of the file.
    #[serde(skip)]
    pub(super) path: PathBuf,
    /// The cases that each entry of `generate` declares.
    #[serde(skip)]
    pub(super) generated: Vec<Arc<GeneratedCases>>,
    /// The entries of `groups`, keyed by resolved folder.
    #[serde(skip)]
    pub(super) declared_groups: Arc<DeclaredGroups>,
}

/// The `[validate]` table.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ValidateConfig {
    ignore: Vec<FindingCode>,
}

impl Config {
    /// Reads the `casejudge.toml` in `folder`, if there is one. `archive` is the archive being searched,
    /// whose folders the file's groups may name.
    pub(super) fn in_folder(folder: &Path, archive: Option<&UnpackedArchive>) -> Result<Option<Self>> {
        let Some(path) = file_in(folder)? else { return Ok(None) };
        let text = files::read_text(&path)?;
        let mut config = Self::parse(&text, &path)?;
        config.find_groups(&ConfigText { text: &text, path: &path }, archive)?;
        Ok(Some(config))
    }

    /// Parses and checks the `text` of the file at `path`. It does not look up the folders of the groups.
    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self> {
        let file = ConfigText { text, path };
        file.check_format()?;
        let mut config: Self = toml::from_str(text).map_err(|error| file.parse_error(&error))?;
        config.path = path.into();
        for pattern in config.expect.keys() {
            PathGlob::new(pattern.get_ref()).map_err(|cause| file.error(pattern.span().start, cause))?;
        }
        if let Some(layout) = &config.layout {
            layout.get_ref().check().map_err(|cause| file.error(layout.span().start, cause.into()))?;
            for mark in &layout.get_ref().marks {
                mark.check().map_err(|cause| file.error(layout.span().start, cause))?;
            }
        }
        let folder = files::folder_of(path);
        config.generated = file.generated(&config.generate)?;
        for (name, entry) in &config.groups {
            entry.check().map_err(|cause| file.group_error(name, cause))?;
        }
        config.test_suites = file.test_suites(std::mem::take(&mut config.tests))?;
        config.make_paths_relative_to(folder);
        if let Some(overlay) = &config.overlay
            && !overlay.get_ref().is_dir()
        {
            let cause = format!("the overlay {} is not a folder", overlay.get_ref().display());
            return Err(file.error(overlay.span().start, cause));
        }
        Ok(config)
    }

    /// Finds the folder of each entry of `groups`, and fills in `declared_groups`.
    fn find_groups(&mut self, file: &ConfigText, archive: Option<&UnpackedArchive>) -> Result<()> {
        let mut declared = DeclaredGroups::default();
        for (name, entry) in &self.groups {
            let within = files::normalize_lexically(name.get_ref().as_ref());
            let is_generated = self.generated.iter().any(|generated| generated.folder.starts_with(&within));
            let named = files::resolve(&files::folder_of(file.path).join(name.get_ref()));
            let mut folders = archive.map(|archive| archive.folders_matching(&named)).unwrap_or_default();
            if named.is_dir() || is_generated {
                folders.push(named);
            }
            // A typo in the name would otherwise expose a group that is meant to be hidden.
            if folders.is_empty() {
                return Err(file.group_error(name, "is not a folder beside this file"));
            }
            folders.into_iter().for_each(|folder| declared.add(folder, entry));
        }
        self.declared_groups = Arc::new(declared);
        Ok(())
    }

    /// Returns the keys that this file sets and that do not apply to a package in a folder below it.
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

    /// Prefixes each relative path in the file with `folder`.
    fn make_paths_relative_to(&mut self, folder: &Path) {
        let mut paths: Vec<&mut PathBuf> = Vec::new();
        if let Some(CheckerName(Checker::External(checkers))) = &mut self.checker {
            paths.extend(checkers.iter_mut().map(|program| &mut program.recipe.path));
        }
        let interactor = self.interactor.iter_mut().map(|name| &mut name.0);
        for program in interactor.chain(self.validator.iter_mut().map(|name| &mut name.0)) {
            paths.push(&mut program.recipe.path);
        }
        paths.extend(&mut self.reference);
        paths.extend(&mut self.adjustments);
        paths.extend(self.overlay.as_mut().map(Spanned::get_mut));
        paths.extend(&mut self.allow_read);
        for language in self.languages.values_mut() {
            paths.extend(&mut language.allow_read);
        }
        for path in paths {
            *path = folder.join(&path);
        }
    }

    /// Lists the folders that `[groups]` hides, relative to the file's folder.
    pub(crate) fn hidden_groups(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().filter(|(_, entry)| entry.hidden).map(|(name, _)| name.get_ref().as_str())
    }

    pub(super) fn sets_problem(&self) -> bool {
        self.problem.is_some()
    }

    /// Returns the settings that apply to each case.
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
            kit: self.student_kit.clone().map(Arc::new),
            decodes_text: self.student_kit.as_ref().map(|_| true),
            adjustments: self.adjustments.clone(),
            ignored_codes: self.validate.ignore.clone(),
            tool_settings: ToolSettings {
                languages: self.languages.clone(),
                allow_read: self.allow_read.clone(),
                entry: self.entry.clone(),
                overlay: self.overlay.as_ref().map(|folder| folder.get_ref().clone()),
                sanitize: self.sanitize,
                tests: None,
            },
            ..SettingsLayer::default()
        }
    }
}

/// Finds the `casejudge.toml` in `folder`, in any accepted spelling.
pub(crate) fn file_in(folder: &Path) -> Result<Option<PathBuf>> {
    settings_files::find(folder, FILE_NAME)
}

/// Returns whether `name` is an accepted spelling of `casejudge.toml`.
pub(crate) fn is_file_name(name: &OsStr) -> bool {
    settings_files::name_matches(name, FILE_NAME)
}

/// Collects the languages that are defined in or above the current directory, for commands that have no cases
/// to take settings from.
pub(crate) fn nearby_tool_settings() -> Result<Arc<ToolSettings>> {
    let mut languages = BTreeMap::new();
    for folder in files::resolve(Path::new(".")).ancestors() {
        let Some(path) = file_in(folder)? else { continue };
        for (name, language) in Config::parse(&files::read_text(&path)?, &path)?.languages {
            languages.entry(name).or_insert(language);
        }
    }
    Ok(Arc::new(ToolSettings { languages, ..ToolSettings::default() }))
}

/// The text being parsed, which turns byte offsets into errors with line numbers.
struct ConfigText<'a> {
    text: &'a str,
    path: &'a Path,
}

impl ConfigText<'_> {
    /// Refuses a file of another format version. This comes first, because a newer file's unknown keys would
    /// give a less helpful error.
    fn check_format(&self) -> Result<()> {
        let Ok(table) = self.text.parse::<toml::Table>() else { return Ok(()) };
        let format = table.get("format").and_then(toml::Value::as_integer).unwrap_or(FORMAT);
        if format == FORMAT {
            return Ok(());
        }
        let cause = format!(
            "format {format} is not known to this casejudge, which reads format {FORMAT}; upgrade it"
        );
        Err(self.error(self.text.find("format").unwrap_or(0), cause))
    }

    /// Expands the `[[generate]]` entries into cases, and refuses two cases with one name.
    fn generated(&self, entries: &[Spanned<GenerateEntry>]) -> Result<Vec<Arc<GeneratedCases>>> {
        let mut all = Vec::new();
        let mut inputs = HashSet::new();
        for entry in entries {
            let offset = entry.span().start;
            let origin = SourceLocation {
                file: self.path.into(),
                line: Some(files::line_at(self.text.as_bytes(), offset)),
            };
            let generated = entry.get_ref().cases(&origin).map_err(|cause| self.error(offset, cause))?;
            for (stem, declaration) in &generated.cases {
                if !inputs.insert(declaration.input_location.clone()) {
                    return Err(
                        self.error(offset, format!("an earlier entry has a case called `{stem}` too"))
                    );
                }
            }
            all.push(Arc::new(generated));
        }
        Ok(all)
    }

    /// Checks the `[[tests]]` entries, and finds the line of each.
    fn test_suites(&self, entries: Vec<Spanned<TestsEntry>>) -> Result<Vec<(SourceLocation, TestsEntry)>> {
        let mut suites = Vec::new();
        for entry in entries {
            let (offset, mut entry) = (entry.span().start, entry.into_inner());
            let checked = entry.check(files::folder_of(self.path));
            checked.map_err(|cause| self.error(offset, format!("the suite `{}` {cause}", entry.name)))?;
            let line = Some(files::line_at(self.text.as_bytes(), offset));
            suites.push((SourceLocation { file: self.path.into(), line }, entry));
        }
        Ok(suites)
    }

    fn error(&self, offset: usize, cause: String) -> Error {
        Error::content(self.path, Some(files::line_at(self.text.as_bytes(), offset)), cause)
    }

    fn group_error(&self, name: &Spanned<String>, cause: &str) -> Error {
        self.error(name.span().start, format!("the group `{}` {cause}", name.get_ref()))
    }

    fn parse_error(&self, error: &toml::de::Error) -> Error {
        let offset = error.span().map_or(0, |span| span.start);
        let number = files::line_at(self.text.as_bytes(), offset);
        let line = self.text.lines().nth(number as usize - 1).unwrap_or_default();
        self.error(offset, format!("{}{}", error.message(), typing_hint(line)))
    }
}

/// Returns a hint if a line that failed to parse has a look-alike character from a word processor.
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
    fn an_error_has_its_line_and_cause() {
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
