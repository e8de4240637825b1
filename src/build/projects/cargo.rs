//! A Cargo package or workspace.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::{Project, ToolOutcome, as_word, programs};
use crate::build::BuildError;
use crate::build::build_dir::{BuildDir, OWN_PREFIX};
use crate::build::placeholders::BINARY;
use crate::build::sources::{Sources, parent};
use crate::build::start::Start;
use crate::error::IoContext;

const FILE_NAME: &str = "Cargo.toml";

pub(super) fn build(build_dir: &mut BuildDir, project: &Project) -> Result<ToolOutcome, BuildError> {
    let Some(file) = project.file_called(&[FILE_NAME]) else { return Ok(ToolOutcome::NotItsKind) };
    let manifest: Table = project.sources.text(&file).parse().unwrap_or_default();
    let sources = without_test_dependencies(project.sources);
    let target = PathBuf::from(format!("{OWN_PREFIX}-target"));
    let arguments = ["build", "--release", "--offline", "--quiet", "--manifest-path", &as_word(&file)];
    let mut command = build_dir.tool("cargo")?.command(&arguments);
    build_dir.tool("rustc")?.offer_to(&mut command);
    build_dir.offer_tools("cc", &mut command);
    command.set("CARGO_TARGET_DIR", build_dir.folder.join(&target));
    command.set("CARGO_HOME", build_dir.folder.join(format!("{OWN_PREFIX}-cargo")));
    build_dir.inputs.built_at = Some(build_dir.folder.clone().into());
    build_dir.lay_out(&sources)?;
    let ran = match build_dir.run(command) {
        Err(BuildError::Rejected(log)) if needs_registry(&sources) && !log.contains("could not compile") => {
            return Err(BuildError::Unsupported(format!(
                "{FILE_NAME} asks for crates, which are not fetched; `cargo vendor` puts them in the folder. \
                 Without them, {log}"
            )));
        }
        ran => ran,
    };
    let release = target.join("release");
    let mut programs = build_dir.products(&sources);
    programs.retain(|path| parent(path) == release && programs::is_runnable(build_dir, path));
    let default = manifest.get("package").and_then(|package| package.get("default-run")?.as_str());
    let project = Project { wanted: project.wanted.or(default), ..*project };
    match project.settle(build_dir, parent(&file), programs, ran)? {
        ToolOutcome::Program(Start::File(program)) => {
            let binary = parent(&file).join(BINARY);
            std::fs::rename(build_dir.folder.join(program), build_dir.folder.join(&binary))
                .cannot("keep", &binary)?;
            Ok(ToolOutcome::Program(Start::File(binary.into())))
        }
        other => Ok(other),
    }
}

fn manifests(sources: &Sources) -> impl Iterator<Item = (&Path, Table)> {
    let paths =
        sources.paths().filter(|path| path.ends_with(FILE_NAME) && !path.iter().any(|part| part == "vendor"));
    paths.filter_map(|path| Some((path, sources.text(path).parse().ok()?)))
}

/// Cargo looks even these up before it builds anything.
pub(super) fn without_test_dependencies(sources: &Sources) -> Sources {
    let mut trimmed = sources.clone();
    for (path, mut manifest) in manifests(sources) {
        if manifest.remove("dev-dependencies").is_some() {
            // Their files are gone too if they lay among the cases.
            manifest.remove("test");
            manifest.remove("bench");
            trimmed.files.insert(path.into(), manifest.to_string().into_bytes());
        }
    }
    trimmed
}

pub(super) fn needs_registry(sources: &Sources) -> bool {
    let is_fetched = |dependency: &Value| dependency.get("path").is_none();
    manifests(sources).any(|(_, manifest)| {
        let mut lists = ["dependencies", "build-dependencies"]
            .into_iter()
            .filter_map(|key| manifest.get(key)?.as_table());
        lists.any(|list| list.values().any(is_fetched))
    })
}
