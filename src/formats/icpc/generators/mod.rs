//! `generators/generators.yaml`, in which BAPCtools declares a package's `data` folder.

mod case;
mod counts;
mod folder;
mod section;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::metadata::Metadata;
use crate::error::Result;
use crate::formats::package::ReadPackage;
use crate::formats::settings_files;
use crate::formats::yaml::{Document, Value};
use crate::model::{Declaration, Diagnostic, Package, Recipe};
use section::Section;

const FOLDER: &str = "generators";
const FILE: &str = "generators.yaml";

/// A folder of test data, as it is declared.
#[derive(Default)]
pub(super) struct DeclaredFolder {
    pub(super) group_file: DeclaredFile,
    pub(super) folders: BTreeMap<String, DeclaredFolder>,
    pub(super) cases: BTreeMap<String, DeclaredCase>,
}

/// A group's or a case's own YAML file.
#[derive(Clone, Default)]
pub(super) enum DeclaredFile {
    /// Whatever is on disk stands.
    #[default]
    Unsaid,
    Removed,
    /// Its lines are numbered as in the file that it stands in.
    Written(Document),
}

#[derive(Clone)]
pub(super) struct DeclaredCase {
    pub(super) declaration: Declaration,
    pub(super) own_file: DeclaredFile,
    /// What makes its answer, where that is not the package's likeliest reference. `Some(None)` is nothing.
    pub(super) solution: Option<Option<Recipe>>,
    /// False for a sample that exists only in the statement.
    pub(super) has_input: bool,
    /// The place of the original input, if its folder includes it from another.
    pub(super) included_from: Option<PathBuf>,
}

/// What a folder hands down.
#[derive(Clone)]
struct Inherited {
    solution: Option<Option<Recipe>>,
    salt: String,
    tries: u32,
}

struct Reader<'a> {
    document: &'a Document,
    metadata: &'a Metadata,
    package: &'a Package,
    /// What generators are built with.
    recipe: &'a Recipe,
    /// Those of the `generators` key, by name.
    generators: BTreeMap<String, Arc<Recipe>>,
    /// One counter runs through the whole file.
    last_number: usize,
    number_width: usize,
    /// By key, the cases that each case or folder so far stands for in an `include`.
    known: BTreeMap<String, Vec<folder::Included>>,
    case_count: usize,
    other_files: Vec<(PathBuf, String)>,
    notes: Vec<Diagnostic>,
}

/// `None` if the package has no such file.
pub(super) fn read(
    read: &mut ReadPackage,
    recipe: &Recipe,
    metadata: &Metadata,
) -> Result<Option<DeclaredFolder>> {
    let path = settings_files::locate(&read.package.path.join(FOLDER), FILE)?;
    let Some(document) = Document::read(&path, str::to_string)? else { return Ok(None) };
    let root: Value = document.parse()?;
    let mut reader = Reader {
        document: &document,
        metadata,
        package: &read.package,
        recipe,
        generators: BTreeMap::new(),
        last_number: 0,
        number_width: counts::numbered_cases(&root).to_string().len(),
        known: BTreeMap::new(),
        case_count: 0,
        other_files: Vec::new(),
        notes: Vec::new(),
    };
    let folder = reader.root(&root)?;
    let Reader { other_files, notes, .. } = reader;
    read.package.other_files.extend(other_files);
    read.notes.extend(notes);
    Ok(Some(folder))
}

impl Reader<'_> {
    /// Notes the generators that are made of several files, the first of which is where each starts.
    fn read_generators(&mut self, root: &mut Section) -> Result<()> {
        let Some(entry) = root.take("generators") else { return Ok(()) };
        for generator in Section::of(self.document, entry)?.into_entries() {
            let mut paths = Vec::new();
            for name in section::texts(self.document, generator)? {
                paths.push(self.in_generators(&name, generator.line)?);
            }
            if paths.is_empty() {
                return Err(
                    self.fault(generator.line, format!("the generator `{}` has no files", generator.key))
                );
            }
            let recipe = Recipe { path: paths.remove(0), parts: paths, ..self.generator_recipe() };
            self.generators.insert(generator.key.clone(), Arc::new(recipe));
        }
        Ok(())
    }

    fn generator(&mut self, name: &str, line: u64) -> Result<Arc<Recipe>> {
        if let Some(recipe) = self.generators.get(name) {
            return Ok(Arc::clone(recipe));
        }
        let recipe = Arc::new(Recipe { path: self.in_generators(name, line)?, ..self.generator_recipe() });
        self.generators.insert(name.into(), Arc::clone(&recipe));
        Ok(recipe)
    }

    /// BAPCtools runs Python on PyPy too, which orders a set differently.
    fn generator_recipe(&self) -> Recipe {
        Recipe { prefers_pypy: true, ..self.recipe.clone() }
    }

    fn in_generators(&self, name: &str, line: u64) -> Result<PathBuf> {
        if Path::new(name).is_absolute() {
            return Err(self.fault(line, format!("`{name}` must be a path from the `{FOLDER}` folder")));
        }
        Ok(self.package.path.join(FOLDER).join(name))
    }

    /// Takes the keys that hold for a case, or for all that lies in a folder.
    fn inherit(&self, section: &mut Section, above: &Inherited) -> Result<Inherited> {
        let mut inherited = above.clone();
        if let Some(entry) = section.take("solution") {
            inherited.solution = Some(match &entry.value {
                Value::Null => None,
                _ => Some(self.solution(&section::text(self.document, entry)?, entry.line)?),
            });
        }
        if let Some(entry) = section.take_unless_null("random_salt") {
            inherited.salt = section::text(self.document, entry)?;
        }
        if let Some(entry) = section.take_unless_null("retries") {
            inherited.tries = match entry.value.to_flow().parse() {
                Ok(tries @ 1..) => tries,
                _ => return Err(self.fault(entry.line, "`retries` takes a whole number above 0")),
            };
        }
        Ok(inherited)
    }

    /// A submission keeps the language and entry point that its rules give it.
    fn solution(&self, text: &str, line: u64) -> Result<Recipe> {
        let words = shell_words::split(text).unwrap_or_default();
        let within = match &words[..] {
            [path] => path.strip_prefix('/'),
            _ => None,
        };
        let Some(within) = within else {
            return Err(self.fault(
                line,
                "`solution` takes a path such as /submissions/accepted/a.cpp, and no arguments",
            ));
        };
        let path = self.package.path.join(within.trim_start_matches('/'));
        Ok(match self.package.solutions.iter().find(|solution| solution.recipe.path == path) {
            Some(solution) => solution.recipe.clone(),
            None => Recipe { path, is_jury_program: true, ..self.package.recipe.clone() },
        })
    }

    fn fault(&self, line: u64, cause: impl ToString) -> crate::error::Error {
        crate::error::Error::content(self.document.path(), Some(line), cause)
    }
}
