//! The description of a program that is yet to be built: its sources, its language and the tools to use.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{CommandTemplate, Limits, TestSetup, template};

/// Everything that is needed to turn a source file or folder into a runnable program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    /// The source file or project folder.
    pub(crate) path: PathBuf,
    /// The settings from the `casejudge.toml` files that apply to the program.
    pub(crate) tool_settings: Arc<ToolSettings>,
    /// The name of the language. If it is `None`, the file extensions decide.
    pub(crate) language: Option<String>,
    /// The languages that the package allows. An empty list allows all.
    pub(crate) permitted_languages: Vec<String>,
    /// Whether Python 3 runs on PyPy where that is installed.
    pub(crate) prefers_pypy: bool,
    /// The entry point of a folder: a file, a class or a build target.
    pub(crate) entry: Option<String>,
    /// The entry points of the assignment's other problems, whose solutions are in the same folder.
    pub(crate) other_entries: Vec<String>,
    /// Whether the setter chose the path. If so, it may be a link to any other program.
    pub(crate) is_jury_program: bool,
    /// Whether this is a student's submission, from `--submissions`. Such a build uses nothing of the
    /// student's from outside `path`.
    pub(crate) is_from_student: bool,
    /// Whether the answer is empty in every case, so that no output can prove that an overlay's tests ran.
    pub(crate) expects_no_output: bool,
    /// Extra flags for the build commands of built-in languages.
    pub(crate) flags: Vec<BuildFlag>,
    /// Folders to copy over the source, by language name or under [`Recipe::ANY_LANGUAGE`].
    pub(crate) overlays: BTreeMap<String, PathBuf>,
    /// The setter's sources that are compiled together with the solution.
    pub(crate) graders: Graders,
    /// More files of the program, which are copied beside its source.
    pub(crate) extra_sources: Vec<PathBuf>,
    /// Where to find the headers that are not beside the source.
    pub(crate) headers: Vec<PathBuf>,
    /// The path and text of a header that the package format's tool would generate, such as Library Checker's
    /// `params.h`. It is provided to the sources below that path's folder.
    pub(crate) generated_header: Option<(PathBuf, Arc<str>)>,
    /// One of the program's files, and the text to build in its place. `strength` builds mutants this way.
    pub(crate) replaced_source: Option<(PathBuf, Arc<[u8]>)>,
    /// The values to substitute for `{{name}}` in the setter's files.
    pub(crate) constants: Arc<Constants>,
    /// Whether a compile error may be stored in the cache and reused from it.
    pub(crate) caches_compile_errors: bool,
    /// Whether this is the second build of a solution under `--sanitize`, which has the sanitizers in it.
    pub(crate) is_sanitized: bool,
    /// The limits for the compiler, if the package sets them.
    pub(crate) build_limits: Option<Limits>,
}

/// An extra compiler flag that applies to one language.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BuildFlag {
    pub(crate) language: &'static str,
    /// The flag, as a single argument.
    pub(crate) flag: String,
}

/// IOI-style graders: the setter's sources that hold `main` and call the solution's functions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graders {
    /// The graders for all languages. A solution gets those in its language, and also the headers if that is
    /// C or C++.
    pub(crate) files: Vec<PathBuf>,
    /// The names under which a grader may import the solution.
    pub(crate) modules: Vec<String>,
}

/// The key that distinguishes the programs of one run. It includes the tool settings because two folders of
/// cases can have the same source built in different ways.
pub(crate) type RecipeId = (PathBuf, Arc<ToolSettings>);

impl ToolSettings {
    /// Lists the teacher's folders that are laid over each solution, in that order.
    pub(crate) fn teachers_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.overlay.iter().chain(self.tests.iter().flat_map(|tests| &tests.files))
    }
}

impl BuildFlag {
    pub(crate) fn new(language: &'static str, word: impl Into<String>) -> Self {
        Self { language, flag: word.into() }
    }
}

impl Recipe {
    /// The key in `overlays` for the overlay that is not specific to a language.
    pub(crate) const ANY_LANGUAGE: &str = "default";

    /// Creates a recipe for the source at `path`, with default settings.
    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub(crate) fn id(&self) -> RecipeId {
        (self.path.clone(), Arc::clone(&self.tool_settings))
    }

    /// Returns whether the build adds overlays or graders to the solution's files.
    pub(crate) fn adds_files(&self) -> bool {
        !self.overlays.is_empty() || !self.graders.files.is_empty()
    }
}

/// The settings for building and running programs on a folder's cases, collected from the `casejudge.toml`
/// files in and above that folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ToolSettings {
    /// The languages that the user defined, by name.
    pub(crate) languages: BTreeMap<String, Language>,
    /// Extra paths that programs may read.
    pub(crate) allow_read: Vec<PathBuf>,
    /// The entry point of the solutions that the user names.
    pub(crate) entry: Option<String>,
    /// The teacher's files, which are copied over each solution.
    pub(crate) overlay: Option<PathBuf>,
    /// Whether solutions in C and C++ are also built and run with sanitizers. It is `None` if nothing says.
    pub(crate) sanitize: Option<bool>,
    /// The suite of unit tests that each solution is built with, if the cases are its tests.
    pub(crate) tests: Option<TestSetup>,
}

/// A package's constants, by name. They replace `{{name}}` in the package's files.
#[derive(Debug, Default)]
pub(crate) struct Constants(pub(crate) BTreeMap<String, String>);

impl Constants {
    /// Replaces each `{{name}}` that names a constant, and leaves any other as it is.
    pub(crate) fn substitute(&self, text: &str) -> String {
        template::fill(text, "{{", "}}", |name| self.0.get(name).map(OsString::from))
            .to_string_lossy()
            .into_owned()
    }

    /// Does the same as [`Constants::substitute`], and leaves bytes that are not UTF-8 unchanged.
    pub(crate) fn substitute_in_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut filled = Vec::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            filled.extend(self.substitute(chunk.valid()).as_bytes());
            filled.extend(chunk.invalid());
        }
        filled
    }
}

/// How to build and run programs in one language. This is a `[languages.NAME]` table in `casejudge.toml` or
/// in the built-in `languages.toml`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Language {
    /// The extensions of its source files, without the dot.
    pub(crate) extensions: Vec<String>,
    /// The command that compiles the sources, if the language needs one.
    pub(crate) build: Option<CommandTemplate>,
    /// The command that starts the program.
    pub(crate) run: CommandTemplate,
    /// The text by which the runtime reports on standard error that it ran out of memory.
    #[serde(alias = "out_of_memory")]
    pub(crate) out_of_memory: Option<String>,
    /// Extra paths that its tools need to read.
    #[serde(default, alias = "allow_read", skip_serializing)]
    pub(crate) allow_read: Vec<PathBuf>,
    /// The flags for other standards of the language, which are tried when `build` fails.
    /// Only built-in languages have any.
    #[serde(skip_deserializing)]
    pub(crate) standards: Vec<String>,
}

impl Language {
    /// Returns whether `path` has one of this language's extensions.
    pub(crate) fn has_extension_of(&self, path: &Path) -> bool {
        path.extension()
            .is_some_and(|extension| self.extensions.iter().any(|known| extension == known.as_str()))
    }

    /// Returns whether the build or run command uses the named placeholder.
    pub(crate) fn mentions(&self, placeholder: &str) -> bool {
        self.run.mentions(placeholder) || self.build.as_ref().is_some_and(|build| build.mentions(placeholder))
    }

    /// Returns whether the run command takes the source files themselves.
    pub(crate) fn is_interpreted(&self) -> bool {
        self.run.mentions("main") || self.run.mentions("sources")
    }
}
