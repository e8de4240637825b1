//! One case of the file.

use std::path::{Path, PathBuf};

use super::section::{self, Section};
use super::{DeclaredCase, DeclaredFile, Inherited, Reader, counts};
use crate::error::Result;
use crate::formats::yaml::{Document, Entry, Value};
use crate::model::{
    ANSWER, AnswerSource, ContentCheck, Declaration, GeneratorCall, INPUT, Origin, PartSource,
};

const OWN_FILE: &str = "yaml";
/// The extensions of a case's files that can be written out in the file.
const TEXT_PARTS: [&str; 9] = [
    INPUT,
    ANSWER,
    "out",
    "in.statement",
    "ans.statement",
    "in.download",
    "ans.download",
    "interaction",
    OWN_FILE,
];
const PICTURE_PARTS: [&str; 4] = ["png", "jpg", "svg", "pdf"];
/// What `{name}` stands for.
const STEM: &str = "testcase";

/// Any other map is a folder.
pub(super) fn is_case(value: &Value) -> bool {
    let is_case_key =
        |key: &str| ["generate", "copy", "count", "match"].contains(&key) || TEXT_PARTS.contains(&key);
    match value {
        Value::Null | Value::Text(_) => true,
        _ => value.entries().iter().any(|entry| is_case_key(&entry.key)),
    }
}

impl DeclaredCase {
    pub(super) fn move_to(&mut self, folder: PathBuf, name: &str) {
        self.declaration.input_place = folder.join(format!("{name}.{INPUT}"));
        self.declaration.answer_place = folder.join(format!("{name}.{ANSWER}"));
    }
}

impl Reader<'_> {
    /// `path` is below `data`, and `value` is that of its `count`.
    pub(super) fn case(
        &mut self,
        entry: &Entry,
        path: &str,
        value: Option<i64>,
        above: &Inherited,
    ) -> Result<DeclaredCase> {
        let long_form = long_form(entry).ok_or_else(|| self.fault(entry.line, "this case is empty"))?;
        let mut section = Section::new(&long_form);
        let inherited = self.inherit(&mut section, above)?;
        let origin = Origin { file: self.document.path().into(), line: Some(entry.line) };
        let place = |part: &str| self.place(&format!("{path}.{part}"));
        let mut declaration = Declaration::new(origin, place(INPUT), place(ANSWER));
        declaration.answer = self.answer_source(path);
        section.take("count");
        if let Some(command) = section.take_unless_null("generate") {
            declaration.generator = Some(self.call(command, value, &inherited)?);
        }
        if let Some(copy) = section.take_unless_null("copy") {
            self.add_copies(copy, &mut declaration)?;
        }
        let mut own_file = self.copied_file(&declaration)?;
        for part in TEXT_PARTS {
            let Some(given) = section.take_unless_null(part) else { continue };
            let content = self.given(given)?;
            if let (OWN_FILE, PartSource::Text(text)) = (part, &content) {
                let filled = self.metadata.constants.substitute(text);
                own_file = DeclaredFile::Written(section::in_place(self.document, given, &filled));
            }
            declaration.given.insert(part, content);
        }
        if let Some(patterns) = section.take_unless_null("match") {
            declaration.content_checks = self.patterns(patterns)?;
        }
        self.note_unknown_keys(section);

        let has_input = declaration.generator.is_some() || declaration.given.contains_key(INPUT);
        let is_for_statement = path.starts_with("sample/") && declaration.given.contains_key("in.download");
        if !has_input && !is_for_statement {
            return Err(
                self.fault(entry.line, "this case has no `generate`, `copy` or `in` that gives it an input")
            );
        }
        Ok(DeclaredCase {
            declaration,
            own_file,
            solution: inherited.solution,
            has_input,
            included_from: None,
        })
    }

    fn answer_source(&self, path: &str) -> AnswerSource {
        if !["sample/", "secret/", "fuzz/"].iter().any(|folder| path.starts_with(folder)) {
            AnswerSource::None
        } else if self.metadata.is_interactive || self.metadata.is_multi_pass {
            AnswerSource::Empty
        } else {
            AnswerSource::Reference
        }
    }

    fn call(&mut self, entry: &Entry, value: Option<i64>, inherited: &Inherited) -> Result<GeneratorCall> {
        let mut command = self.metadata.constants.substitute(&section::text(self.document, entry)?);
        if let Some(value) = value {
            command = command.replace("{count}", &value.to_string());
        }
        let words = split(&command).map_err(|cause| self.fault(entry.line, cause))?;
        let Some((name, arguments)) = words.split_first() else {
            return Err(self.fault(entry.line, "this case's command is empty"));
        };
        let arguments: Vec<String> =
            arguments.iter().map(|word| with_plain_seed(word).replace("{name}", STEM)).collect();
        let seeds: usize = arguments.iter().map(|word| word.matches(GeneratorCall::SEED).count()).sum();
        if seeds > 1 {
            return Err(self.fault(entry.line, "`{seed}` may stand only once in a command"));
        }
        let parts = TEXT_PARTS.into_iter().chain(PICTURE_PARTS);
        Ok(GeneratorCall {
            seed: (seeds == 1).then(|| counts::seed(&inherited.salt, value.unwrap_or(1), &command)),
            tries: inherited.tries,
            time: self.metadata.limits.generator_time,
            writes: parts.map(|part| (format!("{STEM}.{part}"), part)).collect(),
            vet: Some(vet_written),
            ..GeneratorCall::new(self.generator(name, entry.line)?, arguments)
        })
    }

    fn add_copies(&self, entry: &Entry, declaration: &mut Declaration) -> Result<()> {
        let stem = section::text(self.document, entry)?;
        for part in TEXT_PARTS.into_iter().chain(PICTURE_PARTS) {
            let path = self.in_generators(&format!("{stem}.{part}"), entry.line)?;
            if path.is_file() {
                declaration.given.insert(part, PartSource::Copy(path));
            }
        }
        if declaration.given.is_empty() && declaration.generator.is_none() {
            // Making the case then says which file is missing, and the others can still be judged.
            declaration
                .given
                .insert(INPUT, PartSource::Copy(self.in_generators(&format!("{stem}.{INPUT}"), entry.line)?));
        }
        Ok(())
    }

    fn copied_file(&self, declaration: &Declaration) -> Result<DeclaredFile> {
        let Some(PartSource::Copy(path)) = declaration.given.get(OWN_FILE) else {
            return Ok(DeclaredFile::Unsaid);
        };
        let document = Document::read(path, |text| self.metadata.constants.substitute(text))?;
        Ok(document.map_or(DeclaredFile::Unsaid, DeclaredFile::Written))
    }

    fn given(&self, entry: &Entry) -> Result<PartSource> {
        if let Value::Map(_) = &entry.value {
            if entry.key == OWN_FILE {
                return Ok(PartSource::Text(section::as_file(self.document, entry)));
            }
            let target = TEXT_PARTS
                .into_iter()
                .find(|part| matches!(entry.value.get("link"), Some(Value::Text(link)) if link == part));
            return match target {
                Some(target) if entry.key.contains('.') => Ok(PartSource::SameAs(target)),
                _ => {
                    Err(section::takes(self.document, entry, "text or, for a statement's file, `link: PART`"))
                }
            };
        }
        let mut text = section::text(self.document, entry)?;
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        Ok(PartSource::Text(text))
    }

    fn patterns(&mut self, entry: &Entry) -> Result<Vec<ContentCheck>> {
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

/// A bare command is short for `generate`, and a bare input's path is the old way to say `copy`.
fn long_form(entry: &Entry) -> Option<Vec<Entry>> {
    let with =
        |key: &str, text: &str| Entry { key: key.into(), value: Value::Text(text.into()), ..entry.clone() };
    match &entry.value {
        Value::Map(entries) => Some(entries.clone()),
        Value::Text(text) => match text.strip_suffix(".in") {
            Some(stem) if !stem.contains(' ') => Some(vec![with("copy", stem)]),
            _ => Some(vec![with("generate", text)]),
        },
        _ => None,
    }
}

/// As Python's `shlex.split` does it, to which `#` starts no comment: a grid's cells may be arguments.
fn split(command: &str) -> Result<Vec<String>, String> {
    const STAND_IN: char = '\0';
    let words = shell_words::split(&command.replace('#', &STAND_IN.to_string()));
    let words = words.map_err(|error| format!("cannot split `{}` into words: {error}", command.trim()))?;
    Ok(words.iter().map(|word| word.replace(STAND_IN, "#")).collect())
}

/// The digits of `{seed:DIGITS}` have done their work once the seed is hashed.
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

/// How a case is judged is settled before any generator runs.
fn vet_written(part: &str, file: &Path) -> Option<String> {
    if part != OWN_FILE {
        return None;
    }
    let keys =
        Document::read(file, str::to_string).and_then(|document| document.map(|own| own.keys()).transpose());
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
