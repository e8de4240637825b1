//! Lists a folder of test data, on disk and as declared, in lexicographic order and with its group files read.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::generators::{DeclaredCase, DeclaredFile, DeclaredFolder};
use super::groups::{self, GroupFile};
use super::metadata::Metadata;
use super::version::Version;
use crate::error::{Error, Result};
use crate::files;
use crate::formats::words::is_one_of;
use crate::formats::yaml::Document;
use crate::formats::{join, settings_files, walk};
use crate::model::Diagnostic;

const OUTSIDE_THE_DATA: &str = "not used; a package's cases are in data/sample and data/secret";
/// The folders of `data` that hold inputs for other purposes than judging solutions.
const OTHER_DATA_FOLDERS: &str = "invalid_input invalid_inputs invalid_answer invalid_answers invalid_output \
    invalid_outputs valid_output valid_outputs";

pub(super) struct DataFolder {
    pub(super) path: PathBuf,
    /// Below `data`.
    pub(super) name: String,
    pub(super) has_own_file: bool,
    /// With what it inherits filled in.
    pub(super) file: GroupFile,
    pub(super) entries: Vec<Entry>,
    /// The folders in and below it that have a group file on disk, and no case.
    pub(super) hollow_groups: Vec<PathBuf>,
    /// What lies in and below it that is meant as test data, and is not named as the format demands.
    pub(super) misnamed: Vec<Diagnostic>,
    /// Its YAML files, in any spelling, by the name of the case that each would belong to.
    yaml_files: HashMap<OsString, Vec<PathBuf>>,
    /// About it and all below it.
    pub(super) notes: Vec<Diagnostic>,
}

pub(super) enum Entry {
    Input(PathBuf, Option<Box<DeclaredCase>>),
    /// An answer that has no input.
    LoneAnswer(PathBuf),
    /// It is not empty.
    Folder(Box<DataFolder>),
}

impl Entry {
    /// False for a sample that exists only in the statement.
    pub(super) fn is_case(&self) -> bool {
        matches!(self, Self::Input(_, declared) if declared.as_ref().is_none_or(|declared| declared.has_input))
    }
}

impl DataFolder {
    /// A folder that is declared need not exist.
    pub(super) fn list(
        path: &Path,
        name: &str,
        above: &GroupFile,
        declared: Option<&DeclaredFolder>,
        metadata: &Metadata,
    ) -> Result<Self> {
        if name.matches('/').count() >= walk::DEEPEST || is_loop(path) {
            let cause = format!("the test data loops, or is over {} folders deep", walk::DEEPEST);
            return Err(Error::content(path, None, cause));
        }
        let own_file = match declared.map(|declared| &declared.group_file) {
            Some(DeclaredFile::Written(document)) => Some(GroupFile::parse(document, metadata.version)?),
            Some(DeclaredFile::Removed) => None,
            Some(DeclaredFile::Unsaid) | None => folder_file(path, metadata)?,
        };
        let mut notes = own_file.as_ref().map(|file| file.notes.clone()).unwrap_or_default();
        let contents = contents(path, declared, metadata.version, &mut notes)?;
        let mut folder = Self {
            path: path.into(),
            name: name.into(),
            has_own_file: own_file.is_some(),
            file: own_file.unwrap_or_default().inheriting(above),
            entries: Vec::new(),
            hollow_groups: Vec::new(),
            misnamed: Vec::new(),
            yaml_files: HashMap::new(),
            notes,
        };
        if let Some(cause) = folder.file.unknown_grader_flag() {
            return Err(Error::content(&path.join("testdata.yaml"), None, cause));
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
            } else if !is_one_of(&name, OTHER_DATA_FOLDERS) && holds_inputs(path) {
                self.notes.push(Diagnostic::new(path, OUTSIDE_THE_DATA));
            }
            return Ok(());
        }
        let declared = declared.and_then(|declared| declared.folders.get(&name));
        let mut folder = Self::list(path, &join(&self.name, &name), &self.file, declared, metadata)?;
        self.hollow_groups.append(&mut folder.hollow_groups);
        self.misnamed.append(&mut folder.misnamed);
        self.notes.append(&mut folder.notes);
        if !folder.entries.is_empty() {
            self.entries.push(Entry::Folder(folder.into()));
        } else if folder.has_own_file && declared.is_none() && folder.name.starts_with("secret/") {
            self.hollow_groups.push(folder.path);
        }
        Ok(())
    }

    fn add_file(&mut self, path: PathBuf, declared: Option<&DeclaredFolder>) {
        let extension = path.extension().unwrap_or_default();
        let case = declared.and_then(|declared| declared.cases.get(path.file_stem()?.to_str()?));
        if extension == "in" {
            self.entries.push(Entry::Input(path, case.cloned().map(Box::new)));
        } else if extension == "ans"
            && case.is_none()
            && path.with_extension("in").symlink_metadata().is_err()
        {
            self.entries.push(Entry::LoneAnswer(path));
        } else {
            self.add_other_file(path);
        }
    }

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

    /// The settings file of the case whose input has this `stem`.
    pub(super) fn file_of_case(&self, stem: &OsStr) -> Result<Option<PathBuf>> {
        settings_files::only_one(self.yaml_files.get(stem).cloned().unwrap_or_default())
    }

    /// Whether it is `data` itself.
    pub(super) fn is_root(&self) -> bool {
        self.name.is_empty()
    }

    /// Whether `holds` is true of its group file, or of any below it.
    pub(super) fn any_file(&self, holds: fn(&GroupFile) -> bool) -> bool {
        holds(&self.file)
            || self.entries.iter().any(|entry| matches!(entry, Entry::Folder(inner) if inner.any_file(holds)))
    }
}

/// The folder's own group file, if it has one, before it inherits anything.
fn folder_file(folder: &Path, metadata: &Metadata) -> Result<Option<GroupFile>> {
    let mut found = Vec::new();
    for name in groups::file_names(metadata.version) {
        found.extend(settings_files::find(folder, name)?);
    }
    let Some((path, others)) = found.split_first() else { return Ok(None) };
    let Some(document) = Document::read(path, |text| metadata.constants.substitute(text))? else {
        return Ok(None);
    };
    let mut file = GroupFile::parse(&document, metadata.version)?;
    let cause = format!("not used, because this version of the format reads {}", files::name_of(path));
    file.notes.extend(others.iter().map(|other| Diagnostic::new(other, &cause)));
    Ok(Some(file))
}

fn holds_inputs(folder: &Path) -> bool {
    let mut entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "in"))
}

fn is_loop(path: &Path) -> bool {
    if !path.is_symlink() {
        return false;
    }
    let target = files::resolve(path);
    path.ancestors().skip(1).any(|above| files::resolve(above) == target)
}

/// Each path, and whether it is a folder. They are ordered by their names, which for a case is without the extension.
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
