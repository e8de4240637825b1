//! The table of languages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::template::Template;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Language {
    pub(crate) extensions: Vec<String>,
    pub(crate) build: Option<Template>,
    pub(crate) run: Template,
    #[serde(alias = "out_of_memory")]
    pub(super) out_of_memory: Option<String>,
    /// More paths that its tools need.
    #[serde(default, alias = "allow_read")]
    pub(crate) allow_read: Vec<PathBuf>,
}

impl Language {
    pub(super) fn owns(&self, path: &Path) -> bool {
        path.extension().is_some_and(|extension| self.extensions.iter().any(|own| extension == own.as_str()))
    }
}

/// The user's languages come first, so they win an extension.
#[derive(Debug)]
pub(crate) struct Languages(pub(crate) Vec<(String, Language)>);

impl Languages {
    pub(crate) fn with(extra: &BTreeMap<String, Language>) -> Self {
        let built_in: BTreeMap<String, Language> =
            toml::from_str(include_str!("languages.toml")).expect("the built-in table is valid");
        let built_in = built_in.into_iter().filter(|(name, _)| !extra.contains_key(name));
        Self(extra.clone().into_iter().chain(built_in).collect())
    }

    pub(super) fn named(&self, name: &str) -> Option<(&str, &Language)> {
        self.0.iter().find(|(own, _)| own == name).map(|(name, language)| (name.as_str(), language))
    }

    pub(super) fn of_file(&self, path: &Path) -> Option<(&str, &Language)> {
        let lowered = PathBuf::from(path.as_os_str().to_ascii_lowercase());
        let owner = [path, &lowered]
            .into_iter()
            .find_map(|path| self.0.iter().find(|(_, language)| language.owns(path)));
        owner.map(|(name, language)| (name.as_str(), language))
    }
}
