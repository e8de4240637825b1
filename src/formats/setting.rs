//! The settings that hold for a case that is not there yet.

use std::path::{Path, PathBuf};

use super::context::Context;
use super::{PACKAGE_FORMATS, config, discover, settings_files};
use crate::error::Result;
use crate::files;
use crate::model::{CaseSpec, SettingsLayer, Suite};

pub(crate) struct Setting {
    pub(crate) spec: CaseSpec,
    /// Set inside a package: all of that, and the index of the case whose spec this is.
    pub(crate) package: Option<(Suite, usize)>,
    /// The package, or the folder of the nearest `casejudge.toml`.
    pub(crate) home: PathBuf,
}

/// What a case in `folder` would be judged by. `None` if no package or `casejudge.toml` is around it.
pub(crate) fn setting_in(folder: &Path, flags: &SettingsLayer) -> Result<Option<Setting>> {
    let resolved = files::resolve(folder);
    let is_package = |folder: &&Path| PACKAGE_FORMATS.iter().any(|format| format.is_format_of(folder));
    let configured = resolved.ancestors().find(|folder| settings_files::exists(folder, config::FILE_NAME));
    let package = resolved.ancestors().find(is_package);
    if let Some(package) =
        package.filter(|package| configured.is_none_or(|folder| package.starts_with(folder)))
    {
        let suite = discover(&[package.into()], flags, &[])?;
        // The last case tends to be in the group with the widest constraints.
        let neighbour = suite.cases.iter().rposition(|case| case.input_place().starts_with(&resolved));
        let index = neighbour.unwrap_or(suite.cases.len() - 1);
        let spec = CaseSpec::clone(&suite.cases[index].spec);
        return Ok(Some(Setting { spec, package: Some((suite, index)), home: package.into() }));
    }
    let Some(home) = configured else { return Ok(None) };
    // A run of the configured set, or of this folder, would take in these.
    let spec = Context::of(&resolved, |folder| folder.starts_with(home))?.spec.clone().under(flags).settled();
    Ok(Some(Setting { spec, package: None, home: home.into() }))
}
