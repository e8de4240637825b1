//! A program that is ready to run.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::protocol::Surroundings;
use super::{Needs, ProgramFiles, Role, Sandbox};
use crate::model::{Driver, INPUT_WORD, Limits};
use crate::units::Bytes;

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) role: Role,
    /// Changes when the program does, and is the same on every machine.
    pub(crate) digest: String,
    /// What its runtime prints on hitting the memory limit that we gave it.
    pub(crate) out_of_memory: Option<String>,
    pub(crate) place: Place,
    /// Set if it was built.
    pub(crate) home: Option<Home>,
    /// Set if the code of an overlay starts it.
    pub(crate) driver: Option<Arc<Driver>>,
    /// What its runtime needs besides a heap of the size of the memory limit.
    runtime_memory: Bytes,
    words: Vec<Word>,
    variables: Vec<(OsString, Word)>,
    pub(super) surroundings: Arc<Surroundings>,
}

/// The folder of the cache that holds a program.
#[derive(Clone, Debug)]
pub(crate) struct Home {
    pub(crate) folder: PathBuf,
    /// Changes when its files do, or the commands that made them.
    pub(crate) digest: [u8; 32],
}

/// All that a program is told at its start, and all that it may read.
#[derive(Serialize)]
pub(crate) struct Outfit {
    words: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    /// Each file's place in the scratch folder, and its original.
    stock: Vec<(OsString, OsString)>,
    readable: BTreeSet<OsString>,
    listable: BTreeSet<OsString>,
    runtime_memory: Bytes,
}

/// Where a program runs.
#[derive(Clone, Debug)]
pub(crate) enum Place {
    EmptyFolder,
    /// A scratch folder with a copy of these files.
    CopyOf(Arc<ProgramFiles>),
    /// This folder, which it may only read.
    Fixed(PathBuf),
    /// This folder, which it may change.
    Workshop(PathBuf),
}

/// A command line, and all that it needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Command {
    pub(crate) words: Vec<Word>,
    pub(crate) variables: Vec<(OsString, Word)>,
    pub(crate) needs: Needs,
    pub(crate) runtime_memory: Bytes,
    pub(crate) out_of_memory: Option<String>,
}

impl Command {
    pub(crate) fn push(&mut self, word: impl Into<OsString>) {
        self.words.push(Word::Fixed(word.into()));
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), Word::Fixed(value.into())));
    }
}

impl Program {
    pub(crate) fn new(sandbox: &Sandbox, role: Role, mut command: Command, place: Place) -> Self {
        if let Place::Workshop(folder) = &place {
            command.needs.writable.push(folder.clone());
        }
        Self {
            role,
            digest: String::new(),
            out_of_memory: command.out_of_memory,
            place,
            home: None,
            driver: None,
            runtime_memory: command.runtime_memory,
            words: command.words,
            variables: command.variables,
            surroundings: sandbox.surroundings(role, command.needs),
        }
    }

    pub(crate) fn with_variables(&self, more: &[(&str, String)]) -> Self {
        let mut program = self.clone();
        program.variables.extend(more.iter().map(|(name, value)| (name.into(), Word::Fixed(value.into()))));
        program
    }

    /// Whether its command line has a place for the path of the input.
    pub(crate) fn takes_input_path(&self) -> bool {
        self.words.iter().any(|word| word.text().contains(INPUT_WORD))
    }

    pub(crate) fn with_input_path(&self, path: &str) -> Self {
        let mut program = self.clone();
        for word in program.words.iter_mut().filter(|word| word.text().contains(INPUT_WORD)) {
            *word = Word::Fixed(word.text().replace(INPUT_WORD, path).into());
        }
        program
    }

    /// A shell that runs `script`, and has all that this program has to run with.
    pub(crate) fn shell_for(&self, script: String) -> Self {
        let words = ["/bin/sh", "-c", &script, "sh"].map(|word| Word::Fixed(word.into()));
        Self { words: words.into(), ..self.clone() }
    }

    /// `respell` is applied to all that may hold a path.
    pub(crate) fn outfit(&self, limits: &Limits, respell: impl Fn(&OsStr) -> OsString) -> Outfit {
        let Surroundings { environment, readable, listable, .. } = &*self.surroundings;
        let variables = environment.iter().cloned().chain(self.variables(limits));
        let mut stock = Vec::new();
        if let Place::CopyOf(own) = &self.place {
            for (place, original) in own.files.iter().chain(&own.links) {
                stock.push((place.into(), respell(original.as_os_str())));
            }
            stock.extend(own.folders.iter().map(|folder| (folder.into(), OsString::new())));
        }
        Outfit {
            words: self.command_line(limits).iter().map(|word| respell(word)).collect(),
            variables: variables.map(|(name, value)| (name, respell(&value))).collect(),
            stock,
            readable: readable.iter().map(|path| respell(path)).collect(),
            listable: listable.iter().map(|path| respell(path)).collect(),
            runtime_memory: self.runtime_memory,
        }
    }

    /// Whether isolation lets it read a file or list a folder. `path` must be resolved.
    pub(crate) fn may_read(&self, path: &Path, is_folder: bool) -> bool {
        let Surroundings { readable, listable, .. } = &*self.surroundings;
        let is_within = |roots: &[OsString]| roots.iter().any(|root| path.starts_with(root));
        is_within(readable) || (is_folder && is_within(listable))
    }

    pub(crate) fn command_line(&self, limits: &Limits) -> Vec<OsString> {
        self.words.iter().map(|word| word.under(limits)).collect()
    }

    pub(super) fn variables(&self, limits: &Limits) -> Vec<(OsString, OsString)> {
        self.variables.iter().map(|(name, value)| (name.clone(), value.under(limits))).collect()
    }

    /// The limits for its supervisor.
    pub(crate) fn enforced(&self, limits: Limits) -> Limits {
        if self.runtime_memory == Bytes(0) {
            return limits;
        }
        // A collector's own tables grow with the heap.
        let tables = limits.memory.0 / 16;
        Limits { memory: Bytes(limits.memory.0 + self.runtime_memory.0 + tables), ..limits }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Word {
    Fixed(OsString),
    /// Limits differ from case to case, so [`Word::LIMITS`] are filled in last.
    WithLimits(String),
}

impl Word {
    pub(crate) const LIMITS: [&str; 5] =
        ["{memory_mib}", "{stack_kib}", "{nursery_mib}", "{heap_goal_mib}", "{memory_hex}"];

    pub(crate) fn text(&self) -> std::borrow::Cow<'_, str> {
        match self {
            Self::Fixed(word) => word.to_string_lossy(),
            Self::WithLimits(text) => text.into(),
        }
    }

    fn under(&self, limits: &Limits) -> OsString {
        /// The most that a JVM takes.
        const LARGEST_STACK_KIB: u64 = 1 << 20;
        let mut text = match self {
            Self::Fixed(word) => return word.clone(),
            Self::WithLimits(text) => text.clone(),
        };
        let memory_mib = (limits.usable_memory().in_kib() >> 10).max(8);
        // Node crashes if it is promised all of the stack that there is.
        let stack_kib = (limits.stack().in_kib() - Bytes::mib(8).in_kib()).clamp(1024, LARGEST_STACK_KIB);
        // One large array has to fit in the rest of the heap.
        let nursery_mib = (memory_mib / 8).clamp(2, 96);
        // For a collector that takes a size to aim at, and may go a little past it.
        let heap_goal_mib = memory_mib - memory_mib / 8;
        let values = [memory_mib, stack_kib, nursery_mib, heap_goal_mib].map(|value| value.to_string());
        let values = values.into_iter().chain([format!("{:x}", memory_mib << 20)]);
        for (placeholder, value) in Self::LIMITS.into_iter().zip(values) {
            text = text.replace(placeholder, &value);
        }
        text.into()
    }
}
