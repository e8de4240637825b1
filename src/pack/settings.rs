//! Writes the `casejudge.toml` files of a kit.
//!
//! Each is made anew from the keys that decide a verdict on a visible case, so the teacher's comments, the hidden groups
//! and the names of other programs are not in it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::contents::place_of;
use super::visible::{VisiblePart, VisibleSuite};
use crate::discover::config::{self, Config};
use crate::error::{Error, Result};
use crate::model::{Case, Checker, FromReference, Scoring, Suite, TestList, TestSuite};
use crate::scoring::rounded;
use crate::{files, plan, protocol};

/// The keys that are copied as they are. They name no file, apart from the patterns of `layout`.
const PLAIN_KEYS: [&str; 13] = [
    "format",
    "problem",
    "entry",
    "sanitize",
    "time-limit",
    "memory-limit",
    "output-limit",
    "checker-time-limit",
    "checker-points",
    "check-stderr",
    "mask",
    "layout",
    "languages",
];

/// The settings of a kit.
#[derive(Default)]
pub(super) struct KitSettings {
    /// The text of each `casejudge.toml`, by its place.
    pub(super) files: BTreeMap<PathBuf, String>,
    /// What those files allow solutions to read, by a relative path.
    pub(super) allowed: Vec<PathBuf>,
}

/// Lists the folders that any settings of the suite's cases and tests mark as hidden.
pub(super) fn hidden_groups(suite: &Suite) -> Result<Vec<PathBuf>> {
    let mut hidden = Vec::new();
    for path in settings_files(suite.cases.iter(), suite.test_suites.iter())? {
        let config = Config::parse(&files::read_text(&path)?, &path)?;
        hidden.extend(config.hidden_groups().map(|name| files::folder_of(&path).join(name)));
    }
    Ok(hidden)
}

/// Rewrites the settings that apply to the visible cases and suites.
pub(super) fn rewrite(visible: &VisiblePart) -> Result<KitSettings> {
    let VisiblePart { root, whole, cases, suites } = visible;
    let used = visible.jury_programs().chain(visible.teachers_folders());
    let used: BTreeSet<PathBuf> = used.map(|path| place_of(path)).collect();

    let mut settings = KitSettings::default();
    let mut tables = BTreeMap::new();
    for path in settings_files(cases.iter().copied(), suites.iter().map(|visible| visible.suite))? {
        let file = SettingsFile { path: &path, folder: files::folder_of(&path), used: &used };
        tables.insert(file.folder.to_path_buf(), file.visible_part(suites, &mut settings.allowed)?);
    }
    let top = tables.entry(root.to_path_buf()).or_default();
    let entries = Vec::from_iter(plan::entries_if_several(whole));
    let kit = Table::from_iter((!entries.is_empty()).then(|| ("entries".into(), entries.into())));
    top.insert("student-kit".into(), kit.into());
    let groups = visible_groups(whole, cases);
    if !groups.is_empty() {
        top.insert("groups".into(), groups.into());
    }
    for (folder, table) in tables.into_iter().filter(|(_, table)| table.keys().any(|key| key != "format")) {
        settings.files.insert(folder.join(config::FILE_NAME), table.to_string());
    }
    Ok(settings)
}

/// Finds each `casejudge.toml` in or above the folder of one of the `cases` or `suites`.
fn settings_files<'a>(
    cases: impl Iterator<Item = &'a Case>,
    suites: impl Iterator<Item = &'a TestSuite>,
) -> Result<Vec<PathBuf>> {
    let paths = cases.map(Case::input_location).chain(suites.map(|suite| &*suite.origin.file));
    let nearest: BTreeSet<PathBuf> = paths.map(|path| place_of(files::folder_of(path))).collect();
    let folders: BTreeSet<&Path> = nearest.iter().flat_map(|folder| folder.ancestors()).collect();
    folders.into_iter().filter_map(|folder| config::file_in(folder).transpose()).collect()
}

/// Makes the `[groups]` table. A group of which some cases are hidden keeps the points of the others.
fn visible_groups(suite: &Suite, cases: &[&Case]) -> Table {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for case in cases {
        *counts.entry(&case.spec.scoring.group).or_default() += 1;
    }
    let mut table = Table::new();
    for group in &suite.groups {
        let (Some(points), Some(count)) = (group.points, counts.get(&*group.name)) else { continue };
        let mut entry = Table::new();
        if group.scoring == Scoring::Sum {
            entry.insert("points".into(), rounded(group.case_points * *count as f64).into());
        } else {
            entry.insert("points".into(), points.into());
            entry.extend(Value::try_from(group.scoring).ok().map(|scoring| ("scoring".into(), scoring)));
        }
        table.insert(group.name.to_string(), entry.into());
    }
    table
}

/// One of the teacher's `casejudge.toml` files. Discovery has checked it.
struct SettingsFile<'a> {
    path: &'a Path,
    folder: &'a Path,
    /// The places of the programs and folders that the visible cases and tests use.
    used: &'a BTreeSet<PathBuf>,
}

impl SettingsFile<'_> {
    /// Returns the keys for the kit, and adds the relative paths that they let solutions read to `allowed`.
    fn visible_part(&self, suites: &[VisibleSuite], allowed: &mut Vec<PathBuf>) -> Result<Table> {
        let text = files::read_text(self.path)?;
        let written: Table = text.parse().map_err(|error| Error::content(self.path, None, error))?;
        let languages =
            written.get("languages").and_then(Value::as_table).into_iter().flat_map(Table::values);
        for table in languages.filter_map(Value::as_table).chain([&written]) {
            let lists = ["allow-read", "allow_read"].into_iter().filter_map(|key| table.get(key)?.as_array());
            let paths = lists.flatten().filter_map(Value::as_str).map(Path::new);
            allowed.extend(paths.filter(|path| path.is_relative()).map(|path| self.folder.join(path)));
        }

        let mut table = Table::new();
        for (key, value) in written {
            let key = key.replace('_', "-");
            let text = value.as_str().unwrap_or_default();
            let kept = match &*key {
                "checker" if !matches!(protocol::parse_checker(text), Ok(Checker::External(_))) => {
                    Some(value)
                }
                "checker" | "interactor" => {
                    let (protocol, path) = text.split_once(':').unwrap_or_default();
                    self.path_if_used(path).map(|path| format!("{protocol}:{path}").into())
                }
                "overlay" => self.path_if_used(text).map(Value::from),
                "tests" => self.visible_tests(&value, suites),
                "allow-read" => Some(value),
                _ => PLAIN_KEYS.contains(&&*key).then_some(value),
            };
            table.extend(kept.map(|value| (key, value)));
        }
        Ok(table)
    }

    /// Returns a path as the kit has it, or `None` if only hidden cases use what is there.
    fn path_if_used(&self, written: &str) -> Option<String> {
        let place = place_of(&self.folder.join(written));
        let relative = files::name_text(files::relative_path(self.folder, &place));
        self.used.contains(&place).then(|| if relative.is_empty() { ".".into() } else { relative })
    }

    /// Returns the `[[tests]]` tables of the visible suites, each with what its reference solution has shown.
    fn visible_tests(&self, written: &Value, suites: &[VisibleSuite]) -> Option<Value> {
        let mut tables = Vec::new();
        for table in written.as_array()?.iter().filter_map(Value::as_table) {
            let name = table.get("name")?.as_str()?;
            let is_this_one = |visible: &&VisibleSuite| {
                place_of(&visible.suite.origin.file) == self.path && visible.suite.name == name
            };
            let Some(VisibleSuite { suite, list, solution_files }) = suites.iter().find(is_this_one) else {
                continue;
            };
            let mut table = table.clone();
            if let Some(files) = table.get("files").and_then(Value::as_str) {
                table.insert("files".into(), self.path_if_used(files)?.into());
            }
            if suite.setup().has_reference() {
                let TestList { tests, disabled, weights, .. } = list.clone();
                let shown = FromReference { files: solution_files.clone(), tests, disabled, weights };
                table.insert("from-reference".into(), Value::try_from(shown).ok()?);
            }
            tables.push(table);
        }
        (!tables.is_empty()).then(|| tables.into())
    }
}
