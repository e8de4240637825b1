//! Lists a package's test data as a tree in lexicographic order. The tree combines the files on disk with the
//! declared ones, and each folder has its group file parsed.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::generators::{DeclaredCase, DeclaredFile, DeclaredFolder};
use super::group_file::{self, GroupFile};
use super::metadata::Metadata;
use super::version::Version;
use crate::discover::ids::join;
use crate::discover::package::MAX_FOLDER_DEPTH;
use crate::discover::settings_files::{self, is_one_of};
use crate::discover::yaml::YamlFile;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Diagnostic, FindingCode};

const OUTSIDE_THE_DATA: &str = "not used; a package's cases are in data/sample and data/secret";
/// The folders of `data` whose inputs are not for judging solutions.
const OTHER_DATA_FOLDERS: &str = "invalid_input invalid_inputs invalid_answer invalid_answers invalid_output \
    invalid_outputs valid_output valid_outputs";
/// The folders of `data` that BAPCtools has or once had for its own purposes. No solution is judged on them.
const BAPCTOOLS_FOLDERS: [&str; 3] = ["bad", "fuzz", "testing_tool_test"];

/// One folder of test data, with everything below it.
pub(super) struct DataFolder {
    pub(super) path: PathBuf,
    /// The path below `data`, which is empty for `data` itself.
    pub(super) name: String,
    pub(super) has_group_file: bool,
    /// The folder's group settings, including the inherited ones.
    pub(super) file: GroupFile,
    pub(super) entries: Vec<DataEntry>,
    /// The folders below this one that have a group file on disk but no cases.
    pub(super) empty_groups: Vec<PathBuf>,
    /// Errors for files and folders in or below this one that look like test data, but are not named as the
    /// format requires.
    pub(super) misnamed: Vec<Diagnostic>,
    /// The folder's YAML files in any spelling, by the name of the case that each would belong to.
    yaml_files: HashMap<OsString, Vec<PathBuf>>,
    /// The notes about this folder and those below it.
    pub(super) notes: Vec<Diagnostic>,
}

/// An entry of a [`DataFolder`].
pub(super) enum DataEntry {
    /// An input, with its declaration if `generators.yaml` has one.
    Input(PathBuf, Option<Box<DeclaredCase>>),
    /// An answer that has no input.
    OrphanAnswer(PathBuf),
    /// A subfolder that has at least one entry.
    Folder(Box<DataFolder>),
}

impl DataEntry {
    /// Returns whether this is an input to judge. A sample that exists only in the statement is not.
    pub(super) fn is_case(&self) -> bool {
        matches!(self, Self::Input(_, declared) if declared.as_ref().is_none_or(|declared| declared.has_input))
    }
}

impl DataFolder {
    /// Lists the folder at `path`, which need not exist if it is `declared`. `above` has the group settings
    /// to inherit.
    pub(super) fn list(
        path: &Path,
        name: &str,
        above: &GroupFile,
        declared: Option<&DeclaredFolder>,
        metadata: &Metadata,
    ) -> Result<Self> {
        if name.matches('/').count() >= MAX_FOLDER_DEPTH || is_loop(path) {
            let cause = format!("the test data loops, or is over {} folders deep", MAX_FOLDER_DEPTH);
            return Err(Error::content(path, None, cause));
        }
        let settings_file = match declared.map(|declared| &declared.group_file) {
            Some(DeclaredFile::Written(document)) => Some(GroupFile::parse(document, metadata.version)?),
            Some(DeclaredFile::Removed) => None,
            Some(DeclaredFile::Unspecified) | None => folder_file(path, metadata)?,
        };
        let mut notes = settings_file.as_ref().map(|file| file.notes.clone()).unwrap_or_default();
        let contents = contents(path, declared, metadata.version, &mut notes)?;
        let has_own_flags = settings_file.as_ref().is_some_and(|file| file.grader_flags().next().is_some());
        let mut folder = Self {
            path: path.into(),
            name: name.into(),
            has_group_file: settings_file.is_some(),
            file: settings_file.unwrap_or_default().inheriting(above).overridden_by(&metadata.grading),
            entries: Vec::new(),
            empty_groups: Vec::new(),
            misnamed: Vec::new(),
            yaml_files: HashMap::new(),
            notes,
        };
        if let Some(flag) = folder.file.unknown_grader_flag().filter(|_| has_own_flags) {
            let cause = format!("the grader flag `{flag}` is not known, and has no effect");
            let note = Diagnostic::new(&path.join("testdata.yaml"), cause);
            folder.notes.push(note.with_code(FindingCode::Unsupported));
        }
        for (path, is_folder) in contents {
            if is_folder {
                folder.add_folder(&path, declared, metadata)?;
            } else if !folder.is_root() {
                folder.add_file(path, declared);
            } else if path.extension().is_some_and(|extension| extension == "in") {
                folder.notes.push(Diagnostic::new(&path, OUTSIDE_THE_DATA));
            }
        }
        Ok(folder)
    }

    fn add_folder(
        &mut self,
        path: &Path,
        declared: Option<&DeclaredFolder>,
        metadata: &Metadata,
    ) -> Result<()> {
        let name = files::name_of(path);
        let belongs_to_a_case = path.extension().is_some_and(|extension| extension == "files");
        if belongs_to_a_case {
            return Ok(());
        }
        if self.is_root() && name != "sample" && name != "secret" {
            if ["sample", "secret"].contains(&name.to_lowercase().trim_end_matches('s')) {
                let cause = "not judged: the format's folders of cases are data/sample and data/secret";
                self.misnamed.push(Diagnostic::new(path, cause));
            } else if !is_one_of(&name, OTHER_DATA_FOLDERS)
                && !BAPCTOOLS_FOLDERS.contains(&name.as_str())
                && holds_inputs(path)
            {
                self.notes.push(Diagnostic::new(path, OUTSIDE_THE_DATA));
            }
            return Ok(());
        }
        let declared = declared.and_then(|declared| declared.folders.get(&name));
        let mut folder = Self::list(path, &join(&self.name, &name), &self.file, declared, metadata)?;
        self.empty_groups.append(&mut folder.empty_groups);
        self.misnamed.append(&mut folder.misnamed);
        self.notes.append(&mut folder.notes);
        if !folder.entries.is_empty() {
            self.entries.push(DataEntry::Folder(folder.into()));
        } else if folder.has_group_file && declared.is_none() && folder.name.starts_with("secret/") {
            self.empty_groups.push(folder.path);
        }
        Ok(())
    }

    fn add_file(&mut self, path: PathBuf, declared: Option<&DeclaredFolder>) {
        let extension = path.extension().unwrap_or_default();
        let case = declared.and_then(|declared| declared.cases.get(path.file_stem()?.to_str()?));
        if extension == "in" {
            self.entries.push(DataEntry::Input(path, case.cloned().map(Box::new)));
        } else if extension == "ans"
            && case.is_none()
            && path.with_extension("in").symlink_metadata().is_err()
        {
            self.entries.push(DataEntry::OrphanAnswer(path));
        } else {
            self.add_other_file(path);
        }
    }

    /// Handles a file that is neither an input nor an orphan answer. It may be a case's settings, or a
    /// misnamed input.
    fn add_other_file(&mut self, path: PathBuf) {
        let name = Path::new(settings_files::without_txt(path.file_name().unwrap_or_default()));
        let (Some(stem), Some(extension)) = (name.file_stem(), name.extension()) else { return };
        if extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml") {
            self.yaml_files.entry(stem.into()).or_default().push(path);
        } else if extension.eq_ignore_ascii_case("in") {
            let proper_name = format!("{}.in", files::name_text(stem));
            if !self.path.join(&proper_name).exists() {
                self.misnamed.push(Diagnostic::new(
                    &path,
                    format!("not judged: the format needs the name {proper_name}"),
                ));
            }
        }
    }

    /// Returns the settings file of the case whose input has this `stem`.
    pub(super) fn file_of_case(&self, stem: &OsStr) -> Result<Option<PathBuf>> {
        settings_files::only_one(self.yaml_files.get(stem).cloned().unwrap_or_default())
    }

    /// Returns whether this is `data` itself.
    pub(super) fn is_root(&self) -> bool {
        self.name.is_empty()
    }

    /// Returns whether `holds` is true for the group settings of this folder or any folder below it.
    pub(super) fn any_group_file(&self, holds: fn(&GroupFile) -> bool) -> bool {
        holds(&self.file)
            || self
                .entries
                .iter()
                .any(|entry| matches!(entry, DataEntry::Folder(inner) if inner.any_group_file(holds)))
    }
}

/// Reads the group file in `folder`, if there is one, without inherited settings.
fn folder_file(folder: &Path, metadata: &Metadata) -> Result<Option<GroupFile>> {
    let mut found = Vec::new();
    for name in group_file::file_names(metadata.version) {
        found.extend(settings_files::find(folder, name)?);
    }
    let Some((path, others)) = found.split_first() else { return Ok(None) };
    let Some(document) = YamlFile::read(path, |text| metadata.constants.substitute(text))? else {
        return Ok(None);
    };
    let mut file = GroupFile::parse(&document, metadata.version)?;
    let cause = format!("not used, because this version of the format reads {}", files::name_of(path));
    file.notes.extend(others.iter().map(|other| Diagnostic::new(other, &cause)));
    Ok(Some(file))
}

pub(super) fn holds_inputs(folder: &Path) -> bool {
    let mut entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "in"))
}

/// Returns whether `path` is a link to a folder above itself.
fn is_loop(path: &Path) -> bool {
    if !path.is_symlink() {
        return false;
    }
    let target = files::resolve(path);
    path.ancestors().skip(1).any(|above| files::resolve(above) == target)
}

/// Returns each path in a folder, on disk or declared, and whether it is a folder. The paths are sorted by
/// name, ignoring the extensions of files.
fn contents(
    path: &Path,
    declared: Option<&DeclaredFolder>,
    version: Version,
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<(PathBuf, bool)>> {
    let mut all = BTreeSet::new();
    if declared.is_none() || path.symlink_metadata().is_ok() {
        all.extend(version.entries(path, notes)?.into_iter().map(|entry| (entry.is_dir(), entry)));
    }
    if let Some(declared) = declared {
        all.extend(declared.folders.keys().map(|name| (true, path.join(name))));
        all.extend(declared.cases.keys().map(|name| (false, path.join(format!("{name}.in")))));
    }
    let mut contents: Vec<(PathBuf, bool)> =
        all.into_iter().map(|(is_folder, path)| (path, is_folder)).collect();
    contents.sort_by_cached_key(|(path, is_folder)| {
        let name = if *is_folder { path.file_name() } else { path.file_stem() };
        (name.map(OsString::from), path.clone())
    });
    Ok(contents)
}
