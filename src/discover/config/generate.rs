//! The `[[generate]]` entries of `casejudge.toml`, which declare cases that a generator makes.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::discover::package::MAX_CASES;
use crate::files;
use crate::model::{ANSWER, Declaration, GeneratorCall, INPUT, Recipe, SourceLocation};

/// One `[[generate]]` entry as it is written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GenerateEntry {
    name: String,
    command: String,
    count: Option<usize>,
}

/// The cases that one entry declares.
#[derive(Debug)]
pub(crate) struct GeneratedCases {
    /// The folder of the cases, relative to the `casejudge.toml`. It may be empty.
    pub(crate) folder: PathBuf,
    /// Each case's file name without an extension, and how its files are made.
    pub(crate) cases: Vec<(String, Declaration)>,
}

impl GenerateEntry {
    /// Expands the entry into its cases, with seeds counted from 1. The caller adds the line to an error.
    pub(super) fn cases(&self, origin: &SourceLocation) -> Result<GeneratedCases, String> {
        let name = Path::new(&self.name);
        let is_plain = |part| matches!(part, Component::Normal(part) if !files::is_junk(part));
        if self.name.is_empty() || self.name.ends_with('/') || !name.components().all(is_plain) {
            return Err(format!("`{}` is not a name such as `random` or `large/random`", self.name));
        }
        let config_folder = files::folder_of(&origin.file);
        let call = self.call(config_folder)?;
        let folder = name.parent().unwrap_or(Path::new(""));
        let mut cases = Vec::new();
        for (seed, stem) in (1..).zip(self.stems(&files::name_of(name))?) {
            let path_of = |part: &str| config_folder.join(folder).join(format!("{stem}.{part}"));
            let mut declaration = Declaration::new(origin.clone(), path_of(INPUT), path_of(ANSWER));
            declaration.generator =
                Some(GeneratorCall { seed: self.has_seed().then_some(seed), ..call.clone() });
            cases.push((stem, declaration));
        }
        Ok(GeneratedCases { folder: folder.into(), cases })
    }

    fn has_seed(&self) -> bool {
        self.command.contains(GeneratorCall::SEED)
    }

    fn call(&self, config_folder: &Path) -> Result<GeneratorCall, String> {
        let words = shell_words::split(&self.command);
        let words = words.map_err(|error| format!("cannot split `{}` into words: {error}", self.command))?;
        let Some((program, arguments)) = words.split_first() else {
            return Err("the command is empty".into());
        };
        let path = config_folder.join(program);
        if !path.exists() {
            return Err(format!(
                "the command must start with the path of the generator, and there is no {}",
                path.display()
            ));
        }
        Ok(GeneratorCall::new(Arc::new(Recipe::at(path)), arguments.to_vec()))
    }

    /// Returns the names of the cases. Their numbers are not padded, so that a case keeps its name when
    /// `count` grows.
    fn stems(&self, stem: &str) -> Result<Vec<String>, String> {
        match self.count {
            None => Ok(vec![stem.into()]),
            Some(2..=MAX_CASES) if !self.has_seed() => Err(format!(
                "without {} in the command, all of these cases would be the same",
                GeneratorCall::SEED
            )),
            Some(count @ 1..=MAX_CASES) => Ok((1..=count).map(|number| format!("{stem}-{number}")).collect()),
            Some(_) => Err(format!("`count` must be from 1 to {MAX_CASES}")),
        }
    }
}
