//! The folders of the file: their names and numbers, their group files, and what they include.

use std::collections::btree_map::Entry as Slot;
use std::path::PathBuf;

use super::section::{self, Section};
use super::{DeclaredCase, DeclaredFile, DeclaredFolder, Inherited, Reader, case, counts};
use crate::error::Result;
use crate::formats::MOST_CASES;
use crate::formats::join;
use crate::formats::yaml::{Entry, Value};
use crate::model::{Code, Diagnostic};

/// In the order in which they are numbered. The plural names are older.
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
/// Keys of older versions that never bore on the data.
const IDLE_KEYS: [&str; 4] = ["version", "type", "gitignore_generated", "parallel"];

/// The cases that a key stands for, each with its folder and its name.
pub(super) type Included = Vec<(String, String, DeclaredCase)>;

/// A folder while it is read.
struct Open {
    /// Below `data`.
    path: String,
    folder: DeclaredFolder,
    inherited: Inherited,
    /// All cases in it and below it, under the folders that first declare them.
    members: Included,
}

impl Reader<'_> {
    pub(super) fn root(&mut self, root: &Value) -> Result<DeclaredFolder> {
        if !matches!(root, Value::Null) && (case::is_case(root) || !matches!(root, Value::Map(_))) {
            return Err(self.fault(1, "the file must be a map that has the cases under `data`"));
        }
        let mut section = Section::new(root.entries());
        self.read_generators(&mut section)?;
        let inherited = Inherited { solution: None, salt: String::new(), tries: 1 };
        Ok(self.folder(String::new(), section, &inherited)?.folder)
    }

    fn folder(&mut self, path: String, mut section: Section, above: &Inherited) -> Result<Open> {
        let inherited = self.inherit(&mut section, above)?;
        let mut open = Open { path, folder: DeclaredFolder::default(), inherited, members: Vec::new() };
        for name in GROUP_FILES {
            if let Some(entry) = section.take(name) {
                open.folder.group_file = self.group_file(&open.path, entry)?;
            }
        }
        // A folder cannot include its own cases, so this comes first.
        let include = section.take("include");
        let included = include.map(|entry| self.included(entry)).transpose()?;
        if let Some(entry) = section.take("data") {
            self.read_data(entry, &mut open)?;
        }
        if let (Some(entry), Some(cases)) = (include, included) {
            self.include(cases, entry.line, &mut open)?;
        }
        self.note_unknown_keys(section);
        Ok(open)
    }

    pub(super) fn note_unknown_keys(&mut self, section: Section) {
        for Entry { key, line, .. } in section.into_entries() {
            let cause = match key.as_str() {
                key if IDLE_KEYS.contains(&key) => continue,
                "visualizer" => format!("line {line}: visualisers are not run"),
                _ => format!("line {line}: the key `{key}` is not known, and is passed over"),
            };
            let note = Diagnostic { code: Code::Unsupported, ..Diagnostic::new(self.document.path(), cause) };
            self.notes.push(note);
        }
    }

    pub(super) fn place(&self, path: &str) -> PathBuf {
        self.package.data_folder.join(path)
    }

    fn group_file(&mut self, path: &str, entry: &Entry) -> Result<DeclaredFile> {
        match &entry.value {
            Value::Null => Ok(DeclaredFile::Removed),
            Value::Map(keys) if keys.is_empty() => Ok(DeclaredFile::Unsaid),
            Value::Map(_) => {
                let text = section::as_file(self.document, entry);
                let file =
                    section::in_place(self.document, entry, &self.metadata.constants.substitute(&text));
                self.other_files.push((self.place(&join(path, &entry.key)), text));
                Ok(DeclaredFile::Written(file))
            }
            _ => Err(section::takes(self.document, entry, "a map")),
        }
    }

    fn read_data(&mut self, data: &Entry, open: &mut Open) -> Result<()> {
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
                return Err(section::takes(self.document, data, "a map of `sample` and `secret`"));
            }
            _ => return Err(section::takes(self.document, data, "a map or a list")),
        };
        if items.iter().any(|item| !matches!(item, Value::Map(_))) {
            return Err(section::takes(self.document, data, "items of the form `- NAME: CASE`"));
        }
        let entries: Vec<&Entry> = items.iter().flat_map(|item| by_key(item.entries())).collect();
        self.check_indents(items)?;
        let folder_width =
            entries.iter().filter(|entry| !case::is_case(&entry.value)).count().to_string().len();
        let mut folders = 0;
        for entry in entries {
            if case::is_case(&entry.value) {
                self.read_cases(entry, true, open)?;
            } else {
                folders += 1;
                self.read_folder(entry, counts::numbered_name(folders, folder_width, &entry.key), open)?;
            }
        }
        Ok(())
    }

    /// An item once could hold several cases. One whose other keys are a case's own has lost its indent.
    fn check_indents(&self, items: &[Value]) -> Result<()> {
        match items.iter().find(|item| item.entries().len() > 1 && case::is_case(item)) {
            Some(item) => {
                Err(self.fault(item.entries()[1].line, "a case's keys must be indented below its name"))
            }
            None => Ok(()),
        }
    }

    fn read_root_folders(&mut self, entries: &[Entry], open: &mut Open) -> Result<()> {
        let mut section = Section::new(entries);
        for name in ROOT_FOLDERS {
            match section.take_unless_null(name) {
                Some(entry) if case::is_case(&entry.value) => {
                    return Err(section::takes(
                        self.document,
                        entry,
                        "a folder, which has its cases under `data`",
                    ));
                }
                Some(entry) => self.read_folder(entry, name.into(), open)?,
                None => {}
            }
        }
        // Passing over a misspelt `secret` would lose its cases.
        match section.into_entries().first() {
            Some(entry) => {
                Err(self.fault(entry.line, format!("`data` has no folder called `{}`", entry.key)))
            }
            None => Ok(()),
        }
    }

    fn read_named(&mut self, entry: &Entry, open: &mut Open) -> Result<()> {
        if case::is_case(&entry.value) {
            self.read_cases(entry, false, open)
        } else {
            self.read_folder(entry, entry.key.clone(), open)
        }
    }

    fn read_folder(&mut self, entry: &Entry, name: String, open: &mut Open) -> Result<()> {
        if !matches!(entry.value, Value::Map(_)) {
            return Err(section::takes(self.document, entry, "a case or a folder"));
        }
        self.check_name(&name, entry.line)?;
        let inner =
            self.folder(join(&open.path, &name), Section::new(entry.value.entries()), &open.inherited)?;
        self.known.entry(entry.key.clone()).or_default().push(inner.members.clone());
        open.members.extend(inner.members);
        open.folder.folders.insert(name, inner.folder);
        Ok(())
    }

    fn read_cases(&mut self, entry: &Entry, is_numbered: bool, open: &mut Open) -> Result<()> {
        let count = entry.value.entries().iter().find(|own| own.key == "count");
        let values = match count {
            Some(count) => counts::values(&count.value).map_err(|cause| self.fault(count.line, cause))?,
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
            let case = self.case(entry, &join(&open.path, &name), count.map(|_| *value), &open.inherited)?;
            let member = (open.path.clone(), name.clone(), case.clone());
            self.known.entry(entry.key.clone()).or_default().push(vec![member.clone()]);
            open.members.push(member);
            if open.folder.cases.insert(name.clone(), case).is_some() {
                return Err(self.fault(entry.line, format!("there are two cases called `{name}`")));
            }
            self.count_cases(1, entry.line)?;
        }
        Ok(())
    }

    fn count_cases(&mut self, more: usize, line: u64) -> Result<()> {
        self.case_count += more;
        if self.case_count > MOST_CASES {
            return Err(self.fault(line, format!("the file declares over {MOST_CASES} cases")));
        }
        Ok(())
    }

    fn check_name(&self, name: &str, line: u64) -> Result<()> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        if name.is_empty() || name.starts_with(['.', '-']) || !name.bytes().all(is_allowed) {
            let cause = format!(
                "`{name}` cannot be a name: use letters, digits, `_`, and after the first `.` and `-`"
            );
            return Err(self.fault(line, cause));
        }
        Ok(())
    }

    fn included(&mut self, entry: &Entry) -> Result<Included> {
        let mut cases = Vec::new();
        for key in section::texts(self.document, entry)? {
            let more = match self.known.get(&key).map(Vec::as_slice) {
                Some([only]) => only.clone(),
                Some(_) => {
                    return Err(
                        self.fault(entry.line, format!("`{key}` is the key of several cases or folders"))
                    );
                }
                None => {
                    return Err(
                        self.fault(entry.line, format!("`{key}` is the key of no earlier case or folder"))
                    );
                }
            };
            self.count_cases(more.len(), entry.line)?;
            cases.extend(more);
        }
        Ok(cases)
    }

    /// The cases keep their names, and lie in the folder itself whichever subfolder they come from.
    fn include(&mut self, cases: Included, line: u64, open: &mut Open) -> Result<()> {
        for (home, name, mut case) in cases {
            let is_known =
                |(other_home, other, _): &(String, String, _)| *other_home == home && *other == name;
            match open.folder.cases.entry(name.clone()) {
                Slot::Vacant(slot) => {
                    open.members.push((home, name.clone(), case.clone()));
                    case.included_from = Some(case.declaration.input_place.clone());
                    case.move_to(self.place(&open.path), &name);
                    slot.insert(case);
                }
                Slot::Occupied(_) if open.members.iter().any(is_known) => {}
                Slot::Occupied(_) => {
                    return Err(
                        self.fault(line, format!("`{home}/{name}` would have the name of another case here"))
                    );
                }
            }
        }
        Ok(())
    }
}

fn by_key(entries: &[Entry]) -> Vec<&Entry> {
    let mut sorted: Vec<&Entry> = entries.iter().collect();
    sorted.sort_by_key(|entry| &entry.key);
    sorted
}
