//! Saves a failing input so that it stays a case, for `stress --out` and `strength --out`.
//!
//! In an ICPC package the files go into a folder of secret cases. If the package declares its data, they go among its
//! generators and are declared too, since BAPCtools deletes whatever `generators.yaml` does not list.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::discover::icpc::Declarations;
use crate::discover::{self, icpc};
use crate::error::Result;
use crate::files;
use crate::model::{Case, INPUT, Package, PartSource, SettingsLayer};

/// Where a new case is saved.
pub(super) struct CaseDestination {
    /// The folder that its files are written to.
    pub(super) folder: PathBuf,
    /// The package's declarations if it has any, and the names of the folders below `data` that the case belongs in.
    declared_in: Option<(Declarations, Vec<String>)>,
}

impl CaseDestination {
    /// Chooses the place for a case that the user wants saved in `out`, and that was judged by the settings of `model`.
    ///
    /// `cases` are those of `package`. If `out` only contains folders of cases, the case joins the group of `model`,
    /// since a case outside every subtask would change the scoring.
    pub(super) fn choose(
        out: &Path,
        package: Option<&Package>,
        cases: &[&Case],
        model: &Case,
    ) -> Result<Self> {
        let resolved = files::resolve(out);
        let package = package.filter(|package| {
            icpc::is_package(&package.path) && resolved.starts_with(files::resolve(&package.path))
        });
        let Some(package) = package else { return Ok(Self { folder: out.into(), declared_in: None }) };

        let folder_of = |case: &&Case| files::resolve(files::folder_of(case.input_location()));
        let mut within = PathBuf::new();
        if !cases.iter().any(|case| folder_of(case) == resolved) {
            let secret = [&model].into_iter().chain(cases.iter().rev()).filter(|case| case.is_secret);
            let below =
                secret.map(folder_of).find_map(|folder| Some(folder.strip_prefix(&resolved).ok()?.into()));
            within = below.unwrap_or_default();
        }
        let in_data =
            resolved.join(&within).strip_prefix(files::resolve(&package.data_folder)).map(Path::to_path_buf);
        let holds_cases = |path: &&PathBuf| path.starts_with("secret") || path.starts_with("sample");
        Ok(match (Declarations::of_package(&package.path)?, in_data.as_ref().ok().filter(holds_cases)) {
            (Some(declarations), Some(path)) => Self {
                folder: files::relative_to_current_dir(&declarations.folder_for_files()).into(),
                declared_in: Some((declarations, path.iter().map(files::name_text).collect())),
            },
            _ => Self { folder: out.iter().chain(&within).collect(), declared_in: None },
        })
    }

    /// Declares the case whose files, called `name`, have been written to the folder, if the package needs that.
    pub(super) fn declare(&self, name: &str) -> Result<()> {
        let Some((declarations, folder)) = &self.declared_in else { return Ok(()) };
        let text = declarations.with_case(folder, name)?;
        files::replace(declarations.path(), |file| file.write_all(text.as_bytes()))
    }
}

/// Returns the path by which `run` selects the case that has the saved file `input`, if one under `paths` now has it.
pub(super) fn find_saved(input: &Path, paths: &[PathBuf], flags: &SettingsLayer) -> Option<PathBuf> {
    let saved = files::resolve(input);
    let is_saved = |case: &&Case| {
        let copied = case.declared.as_ref().and_then(|declaration| declaration.provided_parts.get(INPUT));
        let source = if let Some(PartSource::Copy(path)) = copied { path } else { &*case.input };
        source.file_name() == saved.file_name() && files::resolve(source) == saved
    };
    let cases = discover::discover(paths, flags, &[]).map(|suite| suite.cases).unwrap_or_default();
    Some(files::relative_to_current_dir(cases.iter().find(is_saved)?.input_location()).into())
}
