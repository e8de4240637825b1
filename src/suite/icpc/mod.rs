//! Reads ICPC/Kattis problem packages: `legacy`, `2025-09` and its drafts.

mod data;
pub(crate) mod groups;
pub(crate) mod metadata;
pub(crate) mod submissions;
pub(crate) mod yaml;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Checker, Finish, Helper, Protocol, ReadPackage, Remark, Settings};
use crate::error::{Error, Result};
use crate::exec::program::Recipe;
use crate::{files, units};
use data::DataReader;
use metadata::{Metadata, Version};
use yaml::Document;

pub(super) const FILE_NAME: &str = "problem.yaml";

pub(super) fn read(folder: &Path, scope: &str, base: Settings, finish: Finish) -> Result<ReadPackage> {
    let path = folder.join(FILE_NAME);
    let document = Document::new(&path, files::read_text(&path)?);
    let mut metadata = Metadata::parse(&document)?;
    let refuse = |feature: &str| {
        Error::content(&path, None, format!("not judged: {feature} problems are not supported"))
    };
    metadata.unsupported.map_or(Ok(()), |kind| Err(refuse(kind)))?;
    let constants = Arc::new(std::mem::take(&mut metadata.constants));
    let recipe = Recipe {
        constants: Arc::clone(&constants),
        build_limits: Some(metadata.build_limits),
        ..Recipe::default()
    };
    let helper = |path: PathBuf| Helper {
        protocol: Protocol::Icpc,
        recipe: Recipe { path, ..recipe.clone() },
        arguments: Vec::new(),
    };

    let mut read = ReadPackage::new(folder, scope);
    let overlays = Some(folder.join("include")).filter(|include| include.is_dir());
    read.package.recipe = Recipe {
        overlays,
        prefers_pypy: true,
        permitted_languages: metadata.languages.clone(),
        ..recipe.clone()
    };
    (read.package.timing, read.package.code_limit) = (Some(metadata.timing), metadata.code);
    submissions::read(&folder.join("submissions"), &metadata, &mut read)?;

    let mut checkers: Vec<Helper> = output_validators(folder, &metadata)?.into_iter().map(helper).collect();
    if checkers.is_empty() && (metadata.says_custom || metadata.is_interactive)
        || checkers.len() > 1 && metadata.is_interactive
    {
        let key = if metadata.says_custom { "validation" } else { "type" };
        return Err(document
            .fault(key, format!("this needs an output validator, but the package has {}", checkers.len())));
    }
    let (scripts, validators): (Vec<_>, Vec<_>) =
        programs_in(folder, &["input_validators", "input_format_validators"])?.into_iter().partition(
            |path| path.extension().is_some_and(|extension| extension == "ctd" || extension == "viva"),
        );
    let skipped = scripts
        .iter()
        .map(|path| Remark::new(path, "not run: Checktestdata and VIVA validators are not supported"));
    read.package.unsupported.extend(skipped);
    if folder.join("static_validator").exists() {
        return Err(refuse("static validation"));
    }
    let is_accepted = |path: &Path| files::folder_of(path).ends_with("accepted");
    let base = Settings {
        interactor: checkers.pop_if(|_| metadata.is_interactive),
        checker: (metadata.is_interactive || !checkers.is_empty()).then_some(Checker::Outside(checkers)),
        validators: validators.into_iter().map(helper).collect(),
        reference: likely_reference(
            read.package
                .submissions
                .iter()
                .map(|submission| &submission.recipe)
                .filter(|recipe| is_accepted(&recipe.path)),
        ),
        time: metadata.time.map_or_else(|| time_limit_file(folder), |time| Ok(Some(time)))?,
        memory: Some(metadata.memory),
        output: Some(metadata.output),
        output_is_total: metadata.version != Version::Legacy,
        helper_limits: Some(metadata.helper_limits),
        ..base
    };
    let unsupported =
        DataReader { metadata: &metadata, constants: &constants, base, finish, read: &mut read }
            .read(&folder.join("data"))?;
    unsupported.map_or(Ok(()), |feature| Err(refuse(feature)))?;
    if read.cases.is_empty() {
        return Err(Error::content(
            &folder.join("data"),
            None,
            "no cases: looked for NAME.in under sample and secret",
        ));
    }
    Ok(read)
}

fn programs_in(package: &Path, folders: &[&str]) -> Result<Vec<PathBuf>> {
    let folders = folders.iter().map(|name| package.join(name)).filter(|folder| folder.is_dir());
    let mut entries =
        folders.map(|folder| files::visible_entries(&folder)).collect::<Result<Vec<_>>>()?.concat();
    let is_readme = |path: &Path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
    entries.retain(|path| !crate::exec::program::is_header(path) && !is_readme(path));
    Ok(entries)
}

fn output_validators(package: &Path, metadata: &Metadata) -> Result<Vec<PathBuf>> {
    if metadata.version == Version::Legacy && !metadata.says_custom {
        return Ok(Vec::new());
    }
    Ok(match &programs_in(package, &["output_validator"])?[..] {
        [] => programs_in(package, &["output_validators"])?,
        // The drafts kept the program one folder further down.
        [only] if only.is_dir() => vec![only.clone()],
        _ => vec![package.join("output_validator")],
    })
}

/// The accepted submission that is the most likely to be quick and to have its language installed.
fn likely_reference<'a>(accepted: impl Iterator<Item = &'a Recipe>) -> Option<Recipe> {
    let rank = |recipe: &&Recipe| {
        let extension = recipe.path.extension().unwrap_or_default();
        ["cpp", "cc", "c", "rs", "py", "java"]
            .iter()
            .position(|known| extension == *known)
            .unwrap_or(usize::MAX)
    };
    accepted.min_by_key(rank).cloned()
}

/// DOMjudge's `.timelimit`.
fn time_limit_file(package: &Path) -> Result<Option<std::time::Duration>> {
    let path = package.join(".timelimit");
    let parse = || {
        units::parse_time(&files::read_text(&path)?).map_err(|cause| Error::content(&path, Some(1), cause))
    };
    path.is_file().then(parse).transpose()
}
