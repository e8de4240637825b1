//! Reads `generators/generators.yaml`, in which BAPCtools declares a package's `data` folder.
//!
//! The result is a tree of [`DeclaredFolder`]s, which `icpc::tree` merges with the files on disk. No
//! generator runs here. This file handles the folders: their names and numbering, their group files and their
//! `include`s. `case` handles one case, `counts` works out names and seeds, and `section` has the accessors
//! for the YAML tree. `adding` writes a new case into the file.
//!
//! Names, numbers and seeds must match those of BAPCtools exactly, so that both tools generate the same data.

mod adding;
mod case;
mod counts;
mod section;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use case::{CaseReader, FOLDER, InheritedKeys};
use section::{Section, is_case};

use super::metadata::Metadata;
use crate::discover::ids::join;
use crate::discover::package::{LoadedPackage, MAX_CASES};
use crate::discover::settings_files;
use crate::discover::yaml::{MapEntry, Value, YamlFile};
use crate::error::Result;
use crate::model::Recipe;

pub(crate) use adding::Declarations;
pub(super) use case::{DeclaredCase, DeclaredFile};

const FILE: &str = "generators.yaml";

/// A folder of test data as `generators.yaml` declares it.
#[derive(Default)]
pub(super) struct DeclaredFolder {
    pub(super) group_file: DeclaredFile,
    pub(super) folders: BTreeMap<String, DeclaredFolder>,
    pub(super) cases: BTreeMap<String, DeclaredCase>,
}

/// Reads the package's `generators.yaml`, or returns `None` if it has none. `recipe` has the build settings
/// for generators.
pub(super) fn read(
    loaded: &mut LoadedPackage,
    recipe: &Recipe,
    metadata: &Metadata,
) -> Result<Option<DeclaredFolder>> {
    let path = settings_files::locate(&loaded.package.path.join(FOLDER), FILE)?;
    let Some(document) = YamlFile::read(&path, str::to_string)? else { return Ok(None) };
    let root: Value = document.parse()?;
    let mut reader = FolderReader {
        document: &document,
        metadata,
        cases: CaseReader::new(&document, metadata, &loaded.package, recipe),
        last_number: 0,
        number_width: counts::numbered_cases(&root).to_string().len(),
        known: BTreeMap::new(),
        case_count: 0,
        extra_declared_files: Vec::new(),
    };
    let folder = reader.root(&root)?;
    let FolderReader { extra_declared_files, cases: CaseReader { notes, .. }, .. } = reader;
    loaded.package.extra_declared_files.extend(extra_declared_files);
    loaded.notes.extend(notes);
    Ok(Some(folder))
}

/// The folders that `data` may contain, in the order in which their cases are numbered. The plurals are older
/// names.
const ROOT_FOLDERS: [&str; 12] = [
    "sample",
    "secret",
    "invalid_output",
    "invalid_outputs",
    "invalid_answer",
    "invalid_answers",
    "invalid_input",
    "invalid_inputs",
    "valid_output",
    "valid_outputs",
    "testing_tool_test",
    "fuzz",
];
const GROUP_FILES: [&str; 2] = ["test_group.yaml", "testdata.yaml"];

/// The cases that one key of an `include` stands for, each as its original folder, its name and the case
/// itself.
type Included = Vec<(String, String, DeclaredCase)>;

/// A folder that is being read.
struct FolderInProgress {
    /// The path below `data`.
    path: String,
    folder: DeclaredFolder,
    inherited: InheritedKeys,
    /// All cases in and below the folder, each with the folder that first declares it.
    members: Included,
}

/// Walks the folders of the file, and keeps the state that spans them.
struct FolderReader<'a> {
    document: &'a YamlFile,
    metadata: &'a Metadata,
    cases: CaseReader<'a>,
    /// The number of the last numbered case. One counter runs through the whole file.
    last_number: usize,
    /// How many digits every case's number is padded to.
    number_width: usize,
    /// For each key read so far, the cases that it stands for in an `include`. A key with several entries is
    /// ambiguous.
    known: BTreeMap<String, Vec<Included>>,
    case_count: usize,
    /// The path and the text of each declared group file.
    extra_declared_files: Vec<(PathBuf, String)>,
}

impl FolderReader<'_> {
    fn root(&mut self, root: &Value) -> Result<DeclaredFolder> {
        if !matches!(root, Value::Null) && (is_case(root) || !matches!(root, Value::Map(_))) {
            return Err(self
                .document
                .error_on_line(1, "the file must be a map that has the cases under `data`"));
        }
        let mut section = Section::new(root.entries());
        self.cases.read_generators(&mut section)?;
        let inherited = InheritedKeys { solution: None, salt: String::new(), tries: 1 };
        Ok(self.folder(String::new(), section, &inherited)?.folder)
    }

    /// Reads the folder at `path` below `data`, from the keys in `section`.
    fn folder(
        &mut self,
        path: String,
        mut section: Section,
        above: &InheritedKeys,
    ) -> Result<FolderInProgress> {
        let inherited = self.cases.inherit(&mut section, above)?;
        let mut open =
            FolderInProgress { path, folder: DeclaredFolder::default(), inherited, members: Vec::new() };
        for name in GROUP_FILES {
            if let Some(entry) = section.take(name) {
                open.folder.group_file = self.group_file(&open.path, entry)?;
            }
        }
        // Includes are resolved before `data` is read, because a folder cannot include its own cases.
        let include = section.take("include");
        let included = include.map(|entry| self.included(entry)).transpose()?;
        if let Some(entry) = section.take("data") {
            self.read_data(entry, &mut open)?;
        }
        if let (Some(entry), Some(cases)) = (include, included) {
            self.include(cases, entry.line, &mut open)?;
        }
        self.cases.note_unknown_keys(section);
        Ok(open)
    }

    /// Reads the group file that `entry` declares for the folder at `path`.
    fn group_file(&mut self, path: &str, entry: &MapEntry) -> Result<DeclaredFile> {
        match &entry.value {
            Value::Null => Ok(DeclaredFile::Removed),
            Value::Map(keys) if keys.is_empty() => Ok(DeclaredFile::Unspecified),
            Value::Map(_) => {
                let text = section::as_standalone_file(self.document, entry);
                let file = section::with_line_numbers(
                    self.document,
                    entry,
                    &self.metadata.constants.substitute(&text),
                );
                self.extra_declared_files.push((self.cases.data_path(&join(path, &entry.key)), text));
                Ok(DeclaredFile::Written(file))
            }
            _ => Err(section::type_error(self.document, entry, "a map")),
        }
    }

    /// Reads a folder's `data` key. The entries of a list are numbered, and those of a map are not.
    fn read_data(&mut self, data: &MapEntry, open: &mut FolderInProgress) -> Result<()> {
        let is_root = open.path.is_empty();
        let items = match &data.value {
            Value::Null => return Ok(()),
            Value::Map(entries) if is_root => return self.read_root_folders(entries, open),
            Value::Map(entries) => {
                for entry in by_key(entries) {
                    self.read_named(entry, open)?;
                }
                return Ok(());
            }
            Value::List(items) if !is_root => items,
            _ if is_root => {
                return Err(section::type_error(self.document, data, "a map of `sample` and `secret`"));
            }
            _ => return Err(section::type_error(self.document, data, "a map or a list")),
        };
        if items.iter().any(|item| !matches!(item, Value::Map(_))) {
            return Err(section::type_error(self.document, data, "items of the form `- NAME: CASE`"));
        }
        let entries: Vec<&MapEntry> = items.iter().flat_map(|item| by_key(item.entries())).collect();
        self.check_indents(items)?;
        let folder_width = entries.iter().filter(|entry| !is_case(&entry.value)).count().to_string().len();
        let mut folders = 0;
        for entry in entries {
            if is_case(&entry.value) {
                self.read_cases(entry, true, open)?;
            } else {
                folders += 1;
                self.read_folder(entry, counts::numbered_name(folders, folder_width, &entry.key), open)?;
            }
        }
        Ok(())
    }

    /// Refuses a list item whose case keys are not indented below the case's name. Without this check they
    /// would be read as more cases, since older versions allowed several in one item.
    fn check_indents(&self, items: &[Value]) -> Result<()> {
        match items.iter().find(|item| item.entries().len() > 1 && is_case(item)) {
            Some(item) => Err(self
                .document
                .error_on_line(item.entries()[1].line, "a case's keys must be indented below its name")),
            None => Ok(()),
        }
    }

    fn read_root_folders(&mut self, entries: &[MapEntry], open: &mut FolderInProgress) -> Result<()> {
        let mut section = Section::new(entries);
        for name in ROOT_FOLDERS {
            match section.take_unless_null(name) {
                Some(entry) if is_case(&entry.value) => {
                    return Err(section::type_error(
                        self.document,
                        entry,
                        "a folder, which has its cases under `data`",
                    ));
                }
                Some(entry) => self.read_folder(entry, name.into(), open)?,
                None => {}
            }
        }
        // Ignoring a misspelt `secret` would lose its cases.
        match section.into_entries().first() {
            Some(entry) => Err(self
                .document
                .error_on_line(entry.line, format!("`data` has no folder called `{}`", entry.key))),
            None => Ok(()),
        }
    }

    fn read_named(&mut self, entry: &MapEntry, open: &mut FolderInProgress) -> Result<()> {
        if is_case(&entry.value) {
            self.read_cases(entry, false, open)
        } else {
            self.read_folder(entry, entry.key.clone(), open)
        }
    }

    fn read_folder(&mut self, entry: &MapEntry, name: String, open: &mut FolderInProgress) -> Result<()> {
        if !matches!(entry.value, Value::Map(_)) {
            return Err(section::type_error(self.document, entry, "a case or a folder"));
        }
        self.check_name(&name, entry.line)?;
        let inner =
            self.folder(join(&open.path, &name), Section::new(entry.value.entries()), &open.inherited)?;
        self.known.entry(entry.key.clone()).or_default().push(inner.members.clone());
        open.members.extend(inner.members);
        open.folder.folders.insert(name, inner.folder);
        Ok(())
    }

    /// Reads one entry for a case. With a `count`, it stands for several.
    fn read_cases(&mut self, entry: &MapEntry, is_numbered: bool, open: &mut FolderInProgress) -> Result<()> {
        let count = entry.value.entries().iter().find(|entry| entry.key == "count");
        let values = match count {
            Some(count) => counts::values(&count.value)
                .map_err(|cause| self.document.error_on_line(count.line, cause))?,
            None => vec![1],
        };
        for (value, suffix) in values.iter().zip(counts::suffixes(&values)) {
            let mut name = entry.key.clone();
            if is_numbered {
                self.last_number += 1;
                name = counts::numbered_name(self.last_number, self.number_width, &entry.key);
            }
            if count.is_some() {
                name += &suffix;
            }
            self.check_name(&name, entry.line)?;
            let case =
                self.cases.case(entry, &join(&open.path, &name), count.map(|_| *value), &open.inherited)?;
            let member = (open.path.clone(), name.clone(), case.clone());
            self.known.entry(entry.key.clone()).or_default().push(vec![member.clone()]);
            open.members.push(member);
            if open.folder.cases.insert(name.clone(), case).is_some() {
                return Err(self
                    .document
                    .error_on_line(entry.line, format!("there are two cases called `{name}`")));
            }
            self.count_cases(1, entry.line)?;
        }
        Ok(())
    }

    fn count_cases(&mut self, more: usize, line: u64) -> Result<()> {
        self.case_count += more;
        if self.case_count > MAX_CASES {
            return Err(self
                .document
                .error_on_line(line, format!("the file declares over {MAX_CASES} cases")));
        }
        Ok(())
    }

    fn check_name(&self, name: &str, line: u64) -> Result<()> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        if name.is_empty() || name.starts_with(['.', '-']) || !name.bytes().all(is_allowed) {
            let cause = format!(
                "`{name}` cannot be a name: use letters, digits, `_`, `.` and `-`, and do not start with `.` or `-`"
            );
            return Err(self.document.error_on_line(line, cause));
        }
        Ok(())
    }

    /// Looks up the cases that an `include` names.
    fn included(&mut self, entry: &MapEntry) -> Result<Included> {
        let mut cases = Vec::new();
        for key in section::texts(self.document, entry)? {
            let more = match self.known.get(&key).map(Vec::as_slice) {
                Some([only]) => only.clone(),
                Some(_) => {
                    return Err(self.document.error_on_line(
                        entry.line,
                        format!("`{key}` is the key of several cases or folders"),
                    ));
                }
                None => {
                    return Err(self.document.error_on_line(
                        entry.line,
                        format!("`{key}` is the key of no earlier case or folder"),
                    ));
                }
            };
            self.count_cases(more.len(), entry.line)?;
            cases.extend(more);
        }
        Ok(cases)
    }

    /// Adds included cases to a folder. They keep their names, and go directly into the folder even if they
    /// come from a subfolder.
    fn include(&mut self, cases: Included, line: u64, open: &mut FolderInProgress) -> Result<()> {
        for (origin_folder, name, mut case) in cases {
            let is_known = |(other_folder, other, _): &(String, String, _)| {
                *other_folder == origin_folder && *other == name
            };
            match open.folder.cases.entry(name.clone()) {
                Entry::Vacant(slot) => {
                    open.members.push((origin_folder, name.clone(), case.clone()));
                    case.included_from = Some(case.declaration.input_location.clone());
                    case.move_to(self.cases.data_path(&open.path), &name);
                    slot.insert(case);
                }
                Entry::Occupied(_) if open.members.iter().any(is_known) => {}
                Entry::Occupied(_) => {
                    return Err(self.document.error_on_line(
                        line,
                        format!("`{origin_folder}/{name}` would have the name of another case here"),
                    ));
                }
            }
        }
        Ok(())
    }
}

fn by_key(entries: &[MapEntry]) -> Vec<&MapEntry> {
    let mut sorted: Vec<&MapEntry> = entries.iter().collect();
    sorted.sort_by_key(|entry| &entry.key);
    sorted
}
