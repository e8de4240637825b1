//! Data that a package should have and has not. Judging the rest of it must not look like a pass.

use std::path::{Path, PathBuf};

use super::tree::DataFolder;
use crate::error::{Error, Result};
use crate::files;
use crate::formats::package::ReadPackage;
use crate::model::{Code, Diagnostic, lies_within};

/// `is_declared` says whether a `generators.yaml` lists the cases.
pub(super) fn check(data: &DataFolder, is_declared: bool, read: &mut ReadPackage) -> Result<()> {
    let advice = match script_that_makes_data(&read.package.path) {
        Some(script) if !is_declared => {
            format!("; casejudge does not run {}, so run that first if it makes them", script.display())
        }
        _ => String::new(),
    };
    if read.cases.is_empty() {
        let cause = format!("no cases: looked for NAME.in under sample and secret{advice}");
        return Err(Error::content(&data.path, None, cause));
    }
    read.errors.extend(data.misnamed.iter().cloned());
    let secret = read.full_name("secret");
    let lack = |path: &Path, cause: &str| Diagnostic {
        code: Code::NoSecretData,
        ..Diagnostic::new(path, format!("{cause}{advice}"))
    };
    if !read.cases.iter().any(|case| lies_within(&secret, &case.id)) {
        read.errors.push(lack(&data.path.join("secret"), "the package has no secret cases"));
    } else {
        read.errors.extend(data.hollow_groups.iter().map(|group| lack(group, "this group has no cases")));
    }
    if is_declared && read.cases.iter().any(|case| case.declared.is_some()) {
        for case in read.cases.iter().filter(|case| case.declared.is_none()) {
            let cause =
                "judged, although generators.yaml does not declare it; it may be left from an older version";
            read.notes.push(Diagnostic::new(&case.input, cause));
        }
    }
    Ok(())
}

/// Such a script writes into the package, and may call anything.
fn script_that_makes_data(package: &Path) -> Option<PathBuf> {
    let folders = ["data", "data/secret", "generators", "data_generation", ""];
    let entries = folders
        .into_iter()
        .flat_map(|folder| files::visible_entries(&package.join(folder)).unwrap_or_default());
    let is_likely = |path: &PathBuf| {
        let name = files::name_of(path).to_lowercase();
        path.is_file() && (name.contains("gen") || name == "makefile")
    };
    entries.filter(is_likely).min_by_key(|path| path.extension().is_none_or(|extension| extension != "sh"))
}
