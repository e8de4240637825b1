//! Chooses the files of an upload, and their names in the zip.
//!
//! The zip is built up from the folders that the format defines. So reports, earlier zips and notes stay behind, and so
//! do the generators, whose data the zip has in full.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use super::settings::{self, GROUP_FILES, PROBLEM_YAML};
use super::{ContestSystem, Upload};
use crate::context::Context;
use crate::discover::icpc::DOMJUDGE_INI_FILE;
use crate::discover::settings_files;
use crate::discover::yaml::YamlFile;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::generate::{self, ExistingFiles};
use crate::model::{ANSWER, Case, CaseError, template};
use crate::pack::contents::Item;
use crate::resolve::languages::has_extension;

const DATA: &str = "data";
const CASE_FOLDERS: [&str; 2] = ["sample", "secret"];
/// The extensions of the sources that DOMjudge can build an output validator from.
const DOMJUDGE_SOURCES: [&str; 7] = ["c", "cc", "cpp", "java", "py", "py2", "py3"];
/// Kattis's tools reject a submission in any other folder.
const KATTIS_SUBMISSIONS: [&str; 5] =
    ["accepted", "partially_accepted", "wrong_answer", "time_limit_exceeded", "run_time_error"];

/// The files of an upload.
pub(super) struct Layout<'a> {
    upload: Upload<'a>,
    /// The files, by their paths within the package.
    pub(super) items: BTreeMap<PathBuf, Item>,
    pub(super) notes: Vec<String>,
}

/// Returns the folder that all files of the zip are in. DOMjudge wants none, and Kattis one with a short name.
pub(super) fn top_folder(upload: Upload) -> PathBuf {
    if upload.system == ContestSystem::Domjudge {
        return PathBuf::new();
    }
    let name = files::name_of(&files::resolve(&upload.package.path)).to_ascii_lowercase();
    let short_name: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    if short_name.is_empty() { "problem".into() } else { short_name.into() }
}

/// Returns the package's folder of statements. A draft of 2025-09 may have it under either name.
pub(super) fn statement_folder(upload: Upload) -> PathBuf {
    let folders =
        [statement_name(upload), "problem_statement", "statement"].map(|name| upload.package.path.join(name));
    folders.iter().find(|folder| folder.is_dir()).unwrap_or(&folders[0]).clone()
}

fn statement_name(upload: Upload) -> &'static str {
    if upload.yaml.is_legacy() { "problem_statement" } else { "statement" }
}

impl<'a> Layout<'a> {
    pub(super) fn of(upload: Upload<'a>, context: &Context, time_limit: Duration) -> Result<Self> {
        let mut layout = Self { upload, items: BTreeMap::new(), notes: Vec::new() };
        layout.add_programs()?;
        layout.add_folder(&statement_folder(upload), statement_name(upload))?;
        layout.fill_in_constants()?;
        layout.add_own_folder("attachments")?;
        layout.add_data(context)?;
        layout.rewrite_group_files()?;

        let (text, dropped) = settings::problem_yaml(upload, time_limit);
        layout.items.insert(PROBLEM_YAML.into(), Item::Text(text));
        if !dropped.is_empty() {
            layout
                .notes
                .push(format!("{PROBLEM_YAML} leaves out keys that Kattis rejects: {}", dropped.join(", ")));
        }
        // DOMjudge 9 reads the time limit from nowhere else, and the legacy version has no key for it.
        if upload.system == ContestSystem::Domjudge || upload.yaml.is_legacy() {
            layout.items.insert(".timelimit".into(), Item::Text(format!("{}\n", time_limit.as_secs_f64())));
        }
        match upload.system {
            ContestSystem::Domjudge => layout.finish_for_domjudge()?,
            ContestSystem::Kattis => layout.check_names()?,
        }
        Ok(layout)
    }

    fn add_programs(&mut self) -> Result<()> {
        let Upload { system, package, yaml, .. } = self.upload;
        self.add_folder(&package.path.join("input_format_validators"), "input_validators")?;
        ["input_validators", "include", "graders"].iter().try_for_each(|name| self.add_own_folder(name))?;
        // DOMjudge runs any output validator that it finds, so one that the package does not use is left out.
        if let Some(program) = self.upload.cases()[0].spec.jury_programs().next() {
            let path = &program.recipe.path;
            let folder = if path.is_dir() { path } else { files::folder_of(path) };
            let name = match folder.strip_prefix(package.path.join("output_validators")) {
                // problemtools takes each entry of the folder for a program.
                _ if !yaml.is_legacy() && system == ContestSystem::Kattis => {
                    "output_validator/validator".into()
                }
                _ if !yaml.is_legacy() => "output_validator".into(),
                Ok(within) if path.is_dir() || system == ContestSystem::Kattis => {
                    Path::new("output_validators").join(within)
                }
                _ => PathBuf::from("output_validators/validator"),
            };
            self.add_folder(folder, name)?;
        }
        if system == ContestSystem::Domjudge {
            return ["submissions", "answer_validators"]
                .iter()
                .try_for_each(|name| self.add_own_folder(name));
        }
        KATTIS_SUBMISSIONS.iter().try_for_each(|name| self.add_own_folder(&format!("submissions/{name}")))?;
        self.leave_out_submissions_with_settings()?;
        let folders =
            package.solutions.iter().map(|solution| files::name_of(files::folder_of(&solution.recipe.path)));
        let others = BTreeSet::from_iter(folders.filter(|name| !KATTIS_SUBMISSIONS.contains(&&**name)));
        if !others.is_empty() {
            let names = Vec::from_iter(others).join(", ");
            self.notes
                .push(format!("the zip leaves out folders of submissions that Kattis rejects: {names}"));
        }
        Ok(())
    }

    /// Leaves out the submissions that Kattis would judge differently, since it does not read `submissions.yaml`.
    fn leave_out_submissions_with_settings(&mut self) -> Result<()> {
        let package = self.upload.package;
        let mut names = Vec::new();
        for solution in package.solutions.iter().filter(|solution| solution.needs_its_settings) {
            let name = solution.recipe.path.strip_prefix(&package.path).unwrap_or(&solution.recipe.path);
            if self.items.extract_if(.., |path, _| path.starts_with(name)).count() > 0 {
                names.push(files::name_text(name));
            }
        }
        if names.is_empty() {
            return Ok(());
        }
        if !self.items.keys().any(|path| path.starts_with("submissions/accepted")) {
            let cause =
                "it does not read this file, and needs an accepted submission that does not depend on it";
            return Err(self.upload.refusal(&package.path.join("submissions/submissions.yaml"), cause));
        }
        let names = names.join(", ");
        self.notes.push(format!(
            "the zip leaves out what depends on submissions.yaml, which Kattis does not read: {names}"
        ));
        Ok(())
    }

    fn add_own_folder(&mut self, name: &str) -> Result<()> {
        self.add_folder(&self.upload.package.path.join(name), name)
    }

    /// Adds a copy of the files in `folder`, if it exists, under `name`. A link becomes the file that it leads to.
    fn add_folder(&mut self, folder: &Path, name: impl AsRef<Path>) -> Result<()> {
        if !folder.is_dir() {
            return Ok(());
        }
        let entries = WalkDir::new(folder).follow_links(true).into_iter();
        for entry in entries.filter_entry(|entry| !files::is_junk(entry.file_name())) {
            let entry = match entry {
                // The link to an included case dangles until that case is generated.
                Err(_) if name.as_ref().starts_with(DATA) => continue,
                entry => entry.cannot("read", folder)?,
            };
            if let (true, Ok(within)) = (entry.file_type().is_file(), entry.path().strip_prefix(folder)) {
                self.items.insert(name.as_ref().join(within), Item::Copy(entry.path().into()));
            }
        }
        Ok(())
    }

    /// Replaces the package's constants in the files that have been added so far, since neither system does.
    fn fill_in_constants(&mut self) -> Result<()> {
        let constants = &self.upload.package.recipe.constants;
        if constants.0.is_empty() {
            return Ok(());
        }
        for item in self.items.values_mut() {
            let Item::Copy(path) = item else { continue };
            let Content::Small(original) = Content::open(path)? else { continue };
            let bytes = match str::from_utf8(&original) {
                Ok(text) if has_extension(path, &["tex"]) => {
                    let value_of = |name: &str| constants.0.get(name).map(OsString::from);
                    template::fill(text, "\\constant{", "}", value_of).into_encoded_bytes()
                }
                _ if has_extension(path, &["pdf", "png", "jpg", "jpeg"]) => continue,
                _ => constants.substitute_in_bytes(&original),
            };
            *item = Item::Edited { bytes, is_executable: files::is_executable(path) };
        }
        Ok(())
    }

    /// Adds the samples and the secret cases: what is on disk, and over that what is declared.
    fn add_data(&mut self, context: &Context) -> Result<()> {
        let package = self.upload.package;
        CASE_FOLDERS.iter().try_for_each(|name| self.add_own_folder(&format!("{DATA}/{name}")))?;
        let name_of = |path: &Path| {
            let within = path.strip_prefix(&package.data_folder).ok()?;
            let is_wanted =
                within.iter().count() == 1 || CASE_FOLDERS.iter().any(|name| within.starts_with(name));
            is_wanted.then(|| Path::new(DATA).join(within))
        };
        for path in files::visible_entries(&package.data_folder).unwrap_or_default() {
            self.items.extend(
                name_of(&path).filter(|name| settings::is_group_file(name)).zip(Some(Item::Copy(path))),
            );
        }
        for (path, text) in &package.extra_declared_files {
            self.items.extend(name_of(path).zip(Some(Item::Text(text.clone()))));
        }

        let is_declared = |case: &&Case| case.declared.is_some() && name_of(case.input_location()).is_some();
        let judged = Vec::from_iter(self.upload.cases().iter().filter(is_declared));
        let others = Vec::from_iter(package.unjudged_cases.iter().filter(is_declared));
        let existing = ExistingFiles::Verify { judged_solutions: &[] };
        let generated = generate::generate_cases(context, &judged, &others, existing, &mut |_| {})?;
        for (case, result) in judged.iter().chain(&others).zip(generated.results) {
            let parts = match (result, &case.declared) {
                (Ok(generated), Some(declaration)) => {
                    generated.parts.into_iter().map(|(part, file)| (declaration.location_of(part), file))
                }
                (Err(CaseError::GenerationFailed(_, cause)), _) => return Err(Error::setup(cause)),
                _ => continue,
            };
            self.items.extend(parts.filter_map(|(path, file)| name_of(&path).zip(Some(Item::Copy(file)))));
        }
        // An interactor may do without an answer, but DOMjudge skips such a case and Kattis rejects it.
        for name in self.upload.cases().iter().filter_map(|case| name_of(case.input_location())) {
            self.items.entry(name.with_extension(ANSWER)).or_insert(Item::Text(String::new()));
        }
        Ok(())
    }

    fn rewrite_group_files(&mut self) -> Result<()> {
        let Upload { system, package, yaml, .. } = self.upload;
        let is_settings = |name: &PathBuf, _: &mut Item| {
            name.starts_with(DATA) && (settings::is_group_file(name) || has_extension(name, &["yaml"]))
        };
        for (name, item) in Vec::from_iter(self.items.extract_if(.., is_settings)) {
            let mut text = match item {
                Item::Copy(path) => files::read_text(&path)?,
                Item::Text(text) => text,
                Item::Edited { .. } | Item::EmptyFolder => continue,
            };
            let path = package.path.join(&name);
            let new_name = match settings::is_group_file(&name) {
                true => {
                    text = package.recipe.constants.substitute(&text);
                    name.with_file_name(
                        GROUP_FILES[usize::from(system == ContestSystem::Domjudge && !yaml.is_legacy())],
                    )
                }
                // Kattis reads no settings of a single case.
                false if system == ContestSystem::Kattis || yaml.is_legacy() => continue,
                false => name,
            };
            if let Some(text) = settings::group_file(system, &YamlFile::new(&path, text))? {
                self.items.entry(new_name).or_insert(Item::Text(text));
            }
        }
        Ok(())
    }

    /// Refuses an output validator that DOMjudge cannot build.
    ///
    /// It puts all the files into one folder. Unless there is a script, it then compiles whichever source it finds first.
    fn check_validator_for_domjudge(&self) -> Result<()> {
        let Some(program) = self.upload.cases()[0].spec.jury_programs().next() else { return Ok(()) };
        let names = Vec::from_iter(
            self.items.keys().filter(|name| files::name_text(name).starts_with("output_validator")),
        );
        let has_script = names.iter().any(|name| name.ends_with("build") || name.ends_with("run"));
        let sources = names.iter().filter(|name| has_extension(name, &DOMJUDGE_SOURCES)).count();
        let cause = if names.iter().any(|name| name.parent() != names[0].parent()) {
            "it cannot build an output validator that has subfolders"
        } else if !has_script && sources != 1 {
            "it needs a `build` or `run` script, unless the output validator is one source in C, C++, Java or Python"
        } else {
            return Ok(());
        };
        Err(self.upload.refusal(&program.recipe.path, cause))
    }

    /// Adds the ini file, a statement that DOMjudge can show, and the entries by which it finds submissions that are folders.
    fn finish_for_domjudge(&mut self) -> Result<()> {
        self.check_validator_for_domjudge()?;
        let folder = &self.upload.package.path;
        for solution in self.upload.package.solutions.iter().filter(|solution| solution.recipe.path.is_dir())
        {
            self.items.extend(
                solution.recipe.path.strip_prefix(folder).map(|name| (name.into(), Item::EmptyFolder)),
            );
        }

        let ini = settings_files::locate(folder, DOMJUDGE_INI_FILE)?;
        if ini.is_file() {
            let text = files::read_text(&ini)?;
            let others =
                text.lines().filter(|line| !line.trim_start().to_ascii_lowercase().starts_with("timelimit"));
            self.items
                .insert(DOMJUDGE_INI_FILE.into(), Item::Text(others.flat_map(|line| [line, "\n"]).collect()));
        }

        let statements = statement_folder(self.upload);
        for (kind, shown_as) in [("pdf", "pdf"), ("html", "html"), ("txt", "txt"), ("md", "txt")] {
            let names = [format!("problem.{kind}"), format!("problem.en.{kind}")];
            let mut paths = [folder, &statements]
                .into_iter()
                .flat_map(|folder| names.iter().map(|name| folder.join(name)));
            if let Some(path) = paths.find(|path| path.is_file()) {
                let in_zip = Path::new(statement_name(self.upload)).join(files::name_of(&path));
                let item = self.items.get(&in_zip).filter(|_| path.starts_with(&statements)).cloned();
                self.items.insert(format!("problem.{shown_as}").into(), item.unwrap_or(Item::Copy(path)));
                return Ok(());
            }
        }
        self.notes.push("DOMjudge will show no statement; for one, put problem.pdf into the package".into());
        Ok(())
    }

    /// Refuses a name that Kattis's tools reject.
    fn check_names(&self) -> Result<()> {
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
        let is_valid = |name: &[u8]| !name.starts_with(b"-") && name.iter().all(is_allowed);
        match self.items.keys().find(|path| !path.iter().all(|name| is_valid(name.as_encoded_bytes()))) {
            Some(path) => {
                let cause = "it takes only names of letters, digits, `_`, `.` and `-`";
                Err(self.upload.refusal(&self.upload.package.path.join(path), cause))
            }
            None => Ok(()),
        }
    }
}
