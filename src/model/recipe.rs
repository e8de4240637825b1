//! What a program is made from, and with which tools.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Limits, Template, template};

/// Where a program's source is, and what a package adds to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    pub(crate) path: PathBuf,
    pub(crate) tool_settings: Arc<ToolSettings>,
    /// Layer the choice by file extension.
    pub(crate) language: Option<String>,
    /// Empty for all.
    pub(crate) permitted_languages: Vec<String>,
    /// Whether Python 3 runs on PyPy where that is installed.
    pub(crate) prefers_pypy: bool,
    /// The file, class or target that a folder starts from.
    pub(crate) entry: Option<String>,
    /// Those of the assignment's other problems, which the same folder holds solutions to.
    pub(crate) other_entries: Vec<String>,
    /// The setter chose the path, so it may be a link to any other program.
    pub(crate) is_jury_program: bool,
    /// Whether it is a student's, from `--submissions`. It then takes in nothing from outside its own path.
    pub(crate) is_from_student: bool,
    /// Whether every answer of its cases is empty, so that no output can show that an overlay's tests have run.
    pub(crate) expects_no_output: bool,
    /// For the build commands of built-in languages.
    pub(crate) flags: Vec<BuildFlag>,
    /// By language, or for [`Recipe::ANY_LANGUAGE`]: a folder that is copied over the source.
    pub(crate) overlays: BTreeMap<String, PathBuf>,
    pub(crate) graders: Graders,
    /// More files of the program, which are laid beside its source.
    pub(crate) parts: Vec<PathBuf>,
    /// Where headers that are not beside the source are found.
    pub(crate) headers: Vec<PathBuf>,
    /// The place and text of a header that the package's own tool would write, for the sources below its folder.
    pub(crate) made_header: Option<(PathBuf, Arc<str>)>,
    /// One of the program's files, with the text that it is built from in place of its own.
    pub(crate) altered: Option<(PathBuf, Arc<[u8]>)>,
    /// They are filled in in the setter's files.
    pub(crate) constants: Arc<Constants>,
    /// Whether a compile error is stored, and taken from the store.
    pub(crate) reuses: bool,
    pub(crate) build_limits: Option<Limits>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BuildFlag {
    pub(crate) language: &'static str,
    pub(crate) word: String,
}

/// The setter's sources that call a solution, which then has no start of its own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graders {
    /// A solution gets those in its own language, and the headers if that is C or C++.
    pub(crate) files: Vec<PathBuf>,
    /// The names under which a grader may import the solution.
    pub(crate) modules: Vec<String>,
}

/// Tells apart the programs of one run. One source can be built in two ways, for two folders of cases.
pub(crate) type RecipeId = (PathBuf, Arc<ToolSettings>);

impl BuildFlag {
    pub(crate) fn new(language: &'static str, word: impl Into<String>) -> Self {
        Self { language, word: word.into() }
    }
}

impl Recipe {
    pub(crate) const ANY_LANGUAGE: &str = "default";

    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub(crate) fn id(&self) -> RecipeId {
        (self.path.clone(), Arc::clone(&self.tool_settings))
    }

    /// Whether a solution that is built by it is more than its own files.
    pub(crate) fn adds_files(&self) -> bool {
        !self.overlays.is_empty() || !self.graders.files.is_empty()
    }
}

/// What the `casejudge.toml` files in and above a folder say about the programs that run on its cases.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ToolSettings {
    pub(crate) languages: BTreeMap<String, Language>,
    pub(crate) allow_read: Vec<PathBuf>,
    /// For the solutions that the user names.
    pub(crate) entry: Option<String>,
    /// The teacher's files, which are laid over each solution.
    pub(crate) overlay: Option<PathBuf>,
}

/// Values for `{{name}}` in a package's files.
#[derive(Debug, Default)]
pub(crate) struct Constants(pub(crate) BTreeMap<String, String>);

impl Constants {
    pub(crate) fn substitute(&self, text: &str) -> String {
        template::fill(text, "{{", "}}", |name| self.0.get(name).map(OsString::from))
            .to_string_lossy()
            .into_owned()
    }

    /// Bytes that are not UTF-8 stay as they are.
    pub(crate) fn substitute_in_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut filled = Vec::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            filled.extend(self.substitute(chunk.valid()).as_bytes());
            filled.extend(chunk.invalid());
        }
        filled
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Language {
    pub(crate) extensions: Vec<String>,
    pub(crate) build: Option<Template>,
    pub(crate) run: Template,
    #[serde(alias = "out_of_memory")]
    pub(crate) out_of_memory: Option<String>,
    /// More paths that its tools need.
    #[serde(default, alias = "allow_read", skip_serializing)]
    pub(crate) allow_read: Vec<PathBuf>,
    /// Flags to try when `build` fails. Only built-in languages have any.
    #[serde(skip_deserializing)]
    pub(crate) dialects: Vec<String>,
}

impl Language {
    pub(crate) fn owns(&self, path: &Path) -> bool {
        path.extension().is_some_and(|extension| self.extensions.iter().any(|own| extension == own.as_str()))
    }

    pub(crate) fn mentions(&self, placeholder: &str) -> bool {
        self.run.mentions(placeholder) || self.build.as_ref().is_some_and(|build| build.mentions(placeholder))
    }

    /// Whether it runs its source as it is.
    pub(crate) fn is_interpreted(&self) -> bool {
        self.run.mentions("main") || self.run.mentions("sources")
    }
}
