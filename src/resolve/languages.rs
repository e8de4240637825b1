//! The table of languages, and the families of syntax that the scans know.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::script;
use crate::model::{Language, Recipe};

pub(crate) const CLASS_PATH_FLAGS: [&str; 3] = ["-cp", "-classpath", "--class-path"];

static BUILT_IN: LazyLock<Languages> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        languages: BTreeMap<String, Language>,
        standards: BTreeMap<String, Vec<String>>,
    }
    let mut table: Table =
        toml::from_str(include_str!("languages.toml")).expect("the built-in table is valid");
    for (name, language) in &mut table.languages {
        language.standards = table.standards.remove(name).unwrap_or_default();
    }
    Languages(table.languages.into_iter().collect())
});

/// The languages that a program may be in, by name. The user's come first, so that they win an extension.
#[derive(Debug)]
pub(crate) struct Languages(pub(crate) Vec<(String, Language)>);

impl Languages {
    pub(crate) fn with(extra: &BTreeMap<String, Language>) -> Self {
        let built_in = BUILT_IN.0.iter().filter(|(name, _)| !extra.contains_key(name)).cloned();
        Self(extra.clone().into_iter().chain(built_in).collect())
    }

    /// Returns the languages with the flags that a package asks for. The user's own commands stay as they are written.
    pub(crate) fn for_recipe(recipe: &Recipe) -> Self {
        let own = &recipe.tool_settings.languages;
        let mut languages = Self::with(own);
        for (name, language) in languages.0.iter_mut().filter(|(name, _)| !own.contains_key(name)) {
            for flag in recipe.flags.iter().filter(|flag| flag.language == name) {
                add_flag(language, &flag.flag);
            }
        }
        languages
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Language> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, language)| language)
    }

    /// Returns the name of the language that a file's extension belongs to.
    pub(crate) fn of_file(&self, path: &Path) -> Option<&str> {
        let owner = |path: &Path| self.0.iter().find(|(_, language)| language.has_extension_of(path));
        let (name, _) = owner(path).or_else(|| owner(path.as_os_str().to_ascii_lowercase().as_ref()))?;
        Some(name)
    }

    /// Returns the name of the language that a source is built as.
    ///
    /// A package's own rule comes first. Otherwise a `#!` line fixes the implementation and the major version. If that
    /// is no built-in language's, this returns `None`, and the file is started by that line.
    pub(crate) fn of_source<'a>(&'a self, path: &Path, source: &[u8], recipe: &'a Recipe) -> Option<&'a str> {
        let by_extension = self.of_file(path);
        if let Some(name) = recipe.language.as_deref() {
            let has_no_extension = self.named(name).is_some_and(|language| language.extensions.is_empty());
            let is_same_family = Syntax::of_language(name) == Syntax::of(path);
            if (is_same_family && (by_extension.is_some() || has_no_extension))
                || self.named(name)?.has_extension_of(path)
            {
                return Some(name);
            }
        }
        let name = by_extension?;
        let words = script::interpreter_words(source);
        let is_built_in_script =
            !recipe.tool_settings.languages.contains_key(name) && self.named(name)?.is_interpreted();
        let Some(interpreter) = words.first().filter(|_| is_built_in_script) else { return Some(name) };
        match (name, interpreter.rsplit('/').next()?.split('.').next()?) {
            ("python2" | "python3", "python2") => Some("python2"),
            ("python2" | "python3", "pypy" | "pypy2") if !recipe.prefers_pypy => Some("pypy2"),
            ("python2" | "python3", "pypy3") if !recipe.prefers_pypy => Some("pypy3"),
            ("python2" | "python3", "python3") => Some("python3"),
            (_, "python" | "pypy" | "pypy3" | "node" | "nodejs" | "ruby" | "sh" | "bash") => Some(name),
            _ => None,
        }
    }

    /// Returns whether a file is a source or a header.
    pub(crate) fn is_code(&self, path: &Path) -> bool {
        is_header(path) || self.of_file(path).is_some()
    }
}

fn add_flag(language: &mut Language, flag: &str) {
    let Some(build) = &mut language.build else { return };
    if flag.starts_with("-l") {
        // The linker takes from a library only what is wanted before it.
        build.words.push(flag.into());
    } else {
        *build = build.with_flag(flag);
    }
    if flag.starts_with("-std=") {
        language.standards.retain(|standard| !standard.starts_with("-std="));
    }
}

pub(crate) fn is_header(path: &Path) -> bool {
    has_extension(path, &["h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc", "tpp"])
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// How a file's text is read. It goes by the extension, whichever command the user builds that with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Syntax {
    /// C and C++.
    C,
    CSharp,
    Go,
    Haskell,
    Java,
    JavaScript,
    Kotlin,
    Pascal,
    Python,
    Ruby,
    Rust,
    Shell,
    Unknown,
}

impl Syntax {
    pub(crate) fn of(path: &Path) -> Self {
        match BUILT_IN.of_file(path) {
            Some(name) => Self::of_language(name),
            None if is_header(path) => Self::C,
            None => Self::Unknown,
        }
    }

    /// Returns the syntax of the scripts of an interpreter, given its [`kind`](super::tools::Tool::kind).
    pub(crate) fn of_tool(kind: &str) -> Self {
        match kind {
            "python" | "pypy" => Self::Python,
            "node" | "nodejs" => Self::JavaScript,
            "ruby" => Self::Ruby,
            "sh" | "bash" | "dash" | "zsh" | "ksh" => Self::Shell,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn of_language(name: &str) -> Self {
        match name {
            "c" | "cpp" => Self::C,
            "csharp" => Self::CSharp,
            "go" => Self::Go,
            "haskell" => Self::Haskell,
            "java" => Self::Java,
            "javascript" => Self::JavaScript,
            "kotlin" => Self::Kotlin,
            "pascal" => Self::Pascal,
            "python2" | "python3" | "pypy2" | "pypy3" => Self::Python,
            "ruby" => Self::Ruby,
            "rust" => Self::Rust,
            "bash" => Self::Shell,
            _ => Self::Unknown,
        }
    }
}
