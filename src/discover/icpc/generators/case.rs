//! Reads one case of `generators.yaml`: how its files are made, and by which programs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::counts;
use super::section::{self, CASE_SETTINGS, Section, TEXT_PARTS};
use crate::discover::icpc::metadata::Metadata;
use crate::discover::yaml::{MapEntry, Value, YamlFile};
use crate::error::Result;
use crate::model::{
    ANSWER, AnswerSource, ContentCheck, Declaration, Diagnostic, FindingCode, GeneratorCall, INPUT, Package,
    PartSource, Recipe, SourceLocation,
};

/// The extensions of a case's illustrations, which can be generated or copied.
const PICTURE_PARTS: [&str; 4] = ["png", "jpg", "svg", "pdf"];
/// The text that replaces `{name}` in a command.
const STEM: &str = "testcase";

/// Keys of older versions that never affected the data, and so get no note.
const OBSOLETE_KEYS: [&str; 5] = ["version", "type", "gitignore_generated", "parallel", "visualizer"];

pub(super) const FOLDER: &str = "generators";

/// What `generators.yaml` says about the settings file of a group or a case.
#[derive(Clone, Default)]
pub(in crate::discover::icpc) enum DeclaredFile {
    /// It says nothing, so a file on disk is used if there is one.
    #[default]
    Unspecified,
    /// The key is null, so a file on disk is ignored.
    Removed,
    /// It gives the contents. Errors in them name the lines where they are written.
    Written(YamlFile),
}

/// A case as `generators.yaml` declares it.
#[derive(Clone)]
pub(in crate::discover::icpc) struct DeclaredCase {
    pub(in crate::discover::icpc) declaration: Declaration,
    pub(in crate::discover::icpc) settings_file: DeclaredFile,
    /// The solution that generates the answer. `None` leaves that to the package's reference, and
    /// `Some(None)` means that there is none.
    pub(in crate::discover::icpc) solution: Option<Option<Recipe>>,
    /// Whether the case has an input to judge. A sample that exists only in the statement has none.
    pub(in crate::discover::icpc) has_input: bool,
    /// The path of the original input, if the case is included from another folder.
    pub(in crate::discover::icpc) included_from: Option<PathBuf>,
}

impl DeclaredCase {
    /// Changes where the case's files go, for a folder that includes it.
    pub(super) fn move_to(&mut self, folder: PathBuf, name: &str) {
        self.declaration.input_location = folder.join(format!("{name}.{INPUT}"));
        self.declaration.answer_location = folder.join(format!("{name}.{ANSWER}"));
    }
}

/// The keys that a folder passes down to everything in it: `solution`, `random_salt` and `retries`.
#[derive(Clone)]
pub(super) struct InheritedKeys {
    pub(super) solution: Option<Option<Recipe>>,
    pub(super) salt: String,
    pub(super) tries: u32,
}

/// Reads cases, and the keys that folders share with cases.
pub(super) struct CaseReader<'a> {
    document: &'a YamlFile,
    metadata: &'a Metadata,
    package: &'a Package,
    /// The build settings for generators.
    recipe: &'a Recipe,
    /// The generators seen so far, by name. Cases that use the same generator share its recipe.
    generators: BTreeMap<String, Arc<Recipe>>,
    pub(super) notes: Vec<Diagnostic>,
}

impl<'a> CaseReader<'a> {
    pub(super) fn new(
        document: &'a YamlFile,
        metadata: &'a Metadata,
        package: &'a Package,
        recipe: &'a Recipe,
    ) -> Self {
        Self { document, metadata, package, recipe, generators: BTreeMap::new(), notes: Vec::new() }
    }

    /// Reads the top-level `generators` key, which lists the generators that consist of several files. The
    /// first file of each is its entry point.
    pub(super) fn read_generators(&mut self, root: &mut Section) -> Result<()> {
        let Some(entry) = root.take("generators") else { return Ok(()) };
        for generator in Section::of(self.document, entry)?.into_entries() {
            let mut paths = Vec::new();
            for name in section::texts(self.document, generator)? {
                paths.push(self.in_generators(&name, generator.line)?);
            }
            if paths.is_empty() {
                return Err(self.document.error_on_line(
                    generator.line,
                    format!("the generator `{}` has no files", generator.key),
                ));
            }
            let recipe = Recipe { path: paths.remove(0), extra_sources: paths, ..self.generator_recipe() };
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

    /// Returns the build settings for a generator. Python generators prefer PyPy, as in BAPCtools, because it
    /// iterates over a set in a different order than CPython.
    fn generator_recipe(&self) -> Recipe {
        Recipe { prefers_pypy: true, ..self.recipe.clone() }
    }

    /// Resolves a path that is relative to the `generators` folder.
    fn in_generators(&self, name: &str, line: u64) -> Result<PathBuf> {
        if Path::new(name).is_absolute() {
            return Err(self
                .document
                .error_on_line(line, format!("`{name}` must be a path from the `{FOLDER}` folder")));
        }
        Ok(self.package.path.join(FOLDER).join(name))
    }

    /// Takes the inheritable keys from `section`, and combines them with those from `above`.
    pub(super) fn inherit(&self, section: &mut Section, above: &InheritedKeys) -> Result<InheritedKeys> {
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
                _ => {
                    return Err(self
                        .document
                        .error_on_line(entry.line, "`retries` takes a whole number above 0"));
                }
            };
        }
        Ok(inherited)
    }

    /// Resolves the value of `solution`. If it is a submission, it keeps the language and entry point from
    /// `submissions.yaml`.
    fn solution(&self, text: &str, line: u64) -> Result<Recipe> {
        let words = shell_words::split(text).unwrap_or_default();
        let within = match &words[..] {
            [path] => path.strip_prefix('/'),
            _ => None,
        };
        let Some(within) = within else {
            return Err(self.document.error_on_line(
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

    /// Adds a note for each key that was not taken from `section`.
    pub(super) fn note_unknown_keys(&mut self, section: Section) {
        for MapEntry { key, line, .. } in section.into_entries() {
            if OBSOLETE_KEYS.contains(&key.as_str()) {
                continue;
            }
            let cause = format!("line {line}: the key `{key}` is not known, and has no effect");
            let note =
                Diagnostic { code: FindingCode::Unsupported, ..Diagnostic::new(self.document.path(), cause) };
            self.notes.push(note);
        }
    }

    pub(super) fn data_path(&self, path: &str) -> PathBuf {
        self.package.data_folder.join(path)
    }

    /// Reads the case that `entry` declares. `path` is its path below `data`, without an extension, and
    /// `value` is its value of `count`.
    pub(super) fn case(
        &mut self,
        entry: &MapEntry,
        path: &str,
        value: Option<i64>,
        above: &InheritedKeys,
    ) -> Result<DeclaredCase> {
        let long_form = long_form(entry).unwrap_or_default();
        let mut section = Section::new(&long_form);
        let inherited = self.inherit(&mut section, above)?;
        let origin = SourceLocation { file: self.document.path().into(), line: Some(entry.line) };
        let path_of = |part: &str| self.data_path(&format!("{path}.{part}"));
        let mut declaration = Declaration::new(origin, path_of(INPUT), path_of(ANSWER));
        declaration.answer = self.answer_source(path);
        if long_form.is_empty() {
            // Older versions of BAPCtools list a case that is kept in `data` itself by its name alone.
            let input = declaration.input_location.clone();
            if !input.is_file() {
                let cause = format!("this case is empty, and there is no {}", input.display());
                return Err(self.document.error_on_line(entry.line, cause));
            }
            declaration.provided_parts.insert(INPUT, PartSource::Copy(input));
        }
        section.take("count");
        if let Some(command) = section.take_unless_null("generate") {
            declaration.generator = Some(self.call(command, value, &inherited)?);
        }
        if let Some(copy) = section.take_unless_null("copy") {
            self.add_copies(copy, &mut declaration)?;
        }
        let mut settings_file = self.copied_file(&declaration)?;
        for part in TEXT_PARTS {
            let Some(given) = section.take_unless_null(part) else { continue };
            let content = self.given(given)?;
            if let (CASE_SETTINGS, PartSource::Text(text)) = (part, &content) {
                let filled = self.metadata.constants.substitute(text);
                settings_file =
                    DeclaredFile::Written(section::with_line_numbers(self.document, given, &filled));
            }
            declaration.provided_parts.insert(part, content);
        }
        if let Some(patterns) = section.take_unless_null("match") {
            declaration.content_checks = self.patterns(patterns)?;
        }
        self.note_unknown_keys(section);

        let has_input = declaration.generator.is_some() || declaration.provided_parts.contains_key(INPUT);
        let is_for_statement =
            path.starts_with("sample/") && declaration.provided_parts.contains_key("in.download");
        if !has_input && !is_for_statement {
            return Err(self.document.error_on_line(
                entry.line,
                "this case has no `generate`, `copy` or `in` that gives it an input",
            ));
        }
        Ok(DeclaredCase {
            declaration,
            settings_file,
            solution: inherited.solution,
            has_input,
            included_from: None,
        })
    }

    /// Returns how the answer of the case at `path` is made, if the file does not give it.
    fn answer_source(&self, path: &str) -> AnswerSource {
        if !["sample/", "secret/", "fuzz/"].iter().any(|folder| path.starts_with(folder)) {
            AnswerSource::None
        } else if self.metadata.is_interactive || self.metadata.is_multi_pass {
            AnswerSource::Empty
        } else {
            AnswerSource::Reference
        }
    }

    /// Parses a `generate` command, and fills in its placeholders and its seed.
    fn call(
        &mut self,
        entry: &MapEntry,
        value: Option<i64>,
        inherited: &InheritedKeys,
    ) -> Result<GeneratorCall> {
        let mut command = self.metadata.constants.substitute(&section::text(self.document, entry)?);
        if let Some(value) = value {
            command = command.replace("{count}", &value.to_string());
        }
        let words = split(&command).map_err(|cause| self.document.error_on_line(entry.line, cause))?;
        let Some((name, arguments)) = words.split_first() else {
            return Err(self.document.error_on_line(entry.line, "this case's command is empty"));
        };
        let arguments: Vec<String> =
            arguments.iter().map(|word| with_plain_seed(word).replace("{name}", STEM)).collect();
        let seeds: usize = arguments.iter().map(|word| word.matches(GeneratorCall::SEED).count()).sum();
        if seeds > 1 {
            return Err(self
                .document
                .error_on_line(entry.line, "`{seed}` may appear only once in a command"));
        }
        let parts = TEXT_PARTS.into_iter().chain(PICTURE_PARTS);
        Ok(GeneratorCall {
            seed: (seeds == 1).then(|| counts::seed(&inherited.salt, value.unwrap_or(1), &command)),
            tries: inherited.tries,
            time: self.metadata.limits.generator_time,
            writes: parts.map(|part| (format!("{STEM}.{part}"), part)).collect(),
            check_part: Some(check_generated_file),
            ..GeneratorCall::new(self.generator(name, entry.line)?, arguments)
        })
    }

    /// Handles `copy`, which takes every file of a case that exists under the given name.
    fn add_copies(&self, entry: &MapEntry, declaration: &mut Declaration) -> Result<()> {
        let stem = section::text(self.document, entry)?;
        for part in TEXT_PARTS.into_iter().chain(PICTURE_PARTS) {
            let path = self.in_generators(&format!("{stem}.{part}"), entry.line)?;
            if path.is_file() {
                declaration.provided_parts.insert(part, PartSource::Copy(path));
            }
        }
        if declaration.provided_parts.is_empty() && declaration.generator.is_none() {
            // Generating this case will then name the missing file, and the other cases can still be judged.
            declaration
                .provided_parts
                .insert(INPUT, PartSource::Copy(self.in_generators(&format!("{stem}.{INPUT}"), entry.line)?));
        }
        Ok(())
    }

    /// Reads the case's settings file, if `copy` brought one.
    fn copied_file(&self, declaration: &Declaration) -> Result<DeclaredFile> {
        let Some(PartSource::Copy(path)) = declaration.provided_parts.get(CASE_SETTINGS) else {
            return Ok(DeclaredFile::Unspecified);
        };
        let document = YamlFile::read(path, |text| self.metadata.constants.substitute(text))?;
        Ok(document.map_or(DeclaredFile::Unspecified, DeclaredFile::Written))
    }

    /// Reads the contents of one of a case's files from `entry`.
    fn given(&self, entry: &MapEntry) -> Result<PartSource> {
        if let Value::Map(_) = &entry.value {
            if entry.key == CASE_SETTINGS {
                return Ok(PartSource::Text(section::as_standalone_file(self.document, entry)));
            }
            let target = TEXT_PARTS
                .into_iter()
                .find(|part| matches!(entry.value.get("link"), Some(Value::Text(link)) if link == part));
            return match target {
                Some(target) if entry.key.contains('.') => Ok(PartSource::SameAs(target)),
                _ => Err(section::type_error(
                    self.document,
                    entry,
                    "text or, for a statement's file, `link: PART`",
                )),
            };
        }
        let mut text = section::text(self.document, entry)?;
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        Ok(PartSource::Text(text))
    }

    /// Reads `match`, which has regular expressions that the input or the answer must match.
    fn patterns(&mut self, entry: &MapEntry) -> Result<Vec<ContentCheck>> {
        let mut by_part = vec![(INPUT, Some(entry))];
        if let Value::Map(entries) = &entry.value {
            let mut section = Section::new(entries);
            by_part = vec![(INPUT, section.take(INPUT)), (ANSWER, section.take(ANSWER))];
            self.note_unknown_keys(section);
        }
        let mut content_checks = Vec::new();
        for (part, entry) in by_part {
            let Some(entry) = entry else { continue };
            let patterns = section::texts(self.document, entry)?;
            content_checks
                .extend(patterns.into_iter().map(|pattern| ContentCheck::Matches { part, pattern }));
        }
        Ok(content_checks)
    }
}

/// Expands the short forms of a case into keys. A bare command means `generate`, and a bare path to an input
/// is the old way to write `copy`.
fn long_form(entry: &MapEntry) -> Option<Vec<MapEntry>> {
    let with = |key: &str, text: &str| MapEntry {
        key: key.into(),
        value: Value::Text(text.into()),
        ..entry.clone()
    };
    match &entry.value {
        Value::Map(entries) => Some(entries.clone()),
        Value::Text(text) => match text.strip_suffix(".in") {
            Some(stem) if !stem.contains(' ') => Some(vec![with("copy", stem)]),
            _ => Some(vec![with("generate", text)]),
        },
        _ => None,
    }
}

/// Splits a command as Python's `shlex.split` does. Unlike in a shell, `#` does not start a comment, which
/// matters when the arguments are the cells of a grid.
fn split(command: &str) -> Result<Vec<String>, String> {
    const STAND_IN: char = '\0';
    let words = shell_words::split(&command.replace('#', &STAND_IN.to_string()));
    let words = words.map_err(|error| format!("cannot split `{}` into words: {error}", command.trim()))?;
    Ok(words.iter().map(|word| word.replace(STAND_IN, "#")).collect())
}

/// Replaces `{seed:DIGITS}` with `{seed}`. The digits only serve to change the hash of the command.
fn with_plain_seed(word: &str) -> String {
    let mut pieces = word.split("{seed:");
    let mut plain = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let after_digits = piece.trim_start_matches(|character: char| character.is_ascii_digit());
        match after_digits.strip_prefix('}') {
            Some(rest) if after_digits.len() < piece.len() => plain.extend([GeneratorCall::SEED, rest]),
            _ => plain.extend(["{seed:", piece]),
        }
    }
    plain
}

/// Returns an error message if a generator wrote a settings file that sets arguments. How a case is judged is
/// decided before any generator runs, so they would be ignored.
fn check_generated_file(part: &str, file: &Path) -> Option<String> {
    if part != CASE_SETTINGS {
        return None;
    }
    let keys = YamlFile::read(file, str::to_string)
        .and_then(|document| document.map(|file| file.keys()).transpose());
    let key = match keys {
        Ok(keys) => keys?.into_iter().find(|key| key.ends_with("args") && !key.contains("visualizer"))?,
        Err(error) => return Some(format!("cannot be read: {}", error.without_file().1)),
    };
    Some(format!("sets `{key}`; declare that under the case's `yaml` key instead"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seeds_digits_are_dropped() {
        assert_eq!(with_plain_seed("s={seed:01},"), "s={seed},");
        assert_eq!(with_plain_seed("{seed:}{seed:x}"), "{seed:}{seed:x}");
    }

    #[test]
    fn a_hash_is_an_ordinary_character() {
        assert_eq!(split("grid.py #. 'a #b'\n2").unwrap(), ["grid.py", "#.", "a #b", "2"]);
    }
}
