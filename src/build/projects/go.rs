//! A Go module, or packages that lack only their `go.mod`.

use std::path::{Path, PathBuf};

use super::{Project, ToolOutcome, as_word};
use crate::build::build_dir::BuildDir;
use crate::build::evidence::mentions;
use crate::build::languages::Syntax;
use crate::build::placeholders::BINARY;
use crate::build::sources::{Sources, parent};
use crate::build::start::{ByLanguage, Start};
use crate::build::{BuildError, tool_cache};
use crate::files::name_text;

const FILE_NAME: &str = "go.mod";

pub(super) fn build(build_dir: &mut BuildDir, project: &Project) -> Result<ToolOutcome, BuildError> {
    let Some(main) = project.entry.file().filter(|file| file.syntax == Syntax::Go) else {
        return Ok(ToolOutcome::NotItsKind);
    };
    let (file, text) = match project.file_called(&[FILE_NAME]) {
        Some(file) => (file.clone(), project.sources.text(&file).into_owned()),
        None => match implied_module(project.sources, main.path) {
            Some((root, name)) => (root.join(FILE_NAME), format!("module {name}\ngo 1.999\n")),
            None => return Ok(ToolOutcome::NotItsKind),
        },
    };
    let go = build_dir.tool("go")?;
    let installed = go.ask(&["version"]).ok().and_then(|answer| minor_version(answer.split_once(" go1.")?.1));
    let mut sources = project.sources.clone();
    sources.files.insert(file.clone(), for_version(&text, installed.unwrap_or(u32::MAX)).into_bytes());
    // Two programs in one folder are a habit that `go run FILE` allows.
    let rivals = project.survey.files.iter().filter(|other| other.can_start && other.path != main.path);
    for rival in rivals.filter(|other| other.syntax == Syntax::Go && parent(other.path) == parent(main.path))
    {
        sources.files.remove(rival.path);
    }
    let root = parent(&file);
    let package = as_word(parent(main.path).strip_prefix(root).unwrap_or(Path::new("")));
    let shared_cache = build_dir.cache()?.tool_folder("go");
    let built = tool_cache::with(build_dir, &shared_cache, |build_dir, tool_cache| {
        // Older versions of Go have no flag for the folder to work in.
        let mut command =
            build_dir.tool("sh")?.command(&["-c", "cd \"$0\" && exec go \"$@\"", &as_word(root)]);
        go.offer_to(&mut command);
        for word in ["build", "-trimpath", "-o"] {
            command.push(word);
        }
        command.push(build_dir.folder.join(BINARY));
        command.push(&package);
        for (name, value) in
            [("GO111MODULE", "on"), ("GOPROXY", "off"), ("GOTOOLCHAIN", "local"), ("CGO_ENABLED", "0")]
        {
            command.set(name, value);
        }
        command.set("GOCACHE", tool_cache);
        command.needs.writable.push(tool_cache.into());
        build_dir.lay_out(&sources)?;
        build_dir.run(command)?;
        build_dir.steps = vec![format!("go build -trimpath -o {BINARY} {package}")];
        Ok(())
    });
    match built {
        Ok(()) => Ok(ToolOutcome::Program(Start::Language(ByLanguage {
            language: "go".into(),
            main: main.path.into(),
            ..ByLanguage::default()
        }))),
        Err(BuildError::Rejected(log))
            if text.contains("require") && (log.contains("GOPROXY=off") || log.contains("go.sum")) =>
        {
            Err(BuildError::Unsupported(format!(
                "{FILE_NAME} asks for modules, which are not fetched; `go mod vendor` puts them in the folder. \
                 Without them, {log}"
            )))
        }
        Err(error) => Err(error),
    }
}

/// The module's folder and name, where an import such as `sum/calc` ends in one of the project's folders.
pub(super) fn implied_module(sources: &Sources, main: &Path) -> Option<(PathBuf, String)> {
    let text = sources.text(main);
    let packages: Vec<&Path> =
        sources.paths().filter(|path| Syntax::of(path) == Syntax::Go).map(parent).collect();
    for import in mentions::quoted(&text).filter(|import| !import.starts_with('.')) {
        for root in parent(main).ancestors() {
            let folders = packages.iter().filter_map(|package| package.strip_prefix(root).ok());
            let name =
                folders.filter_map(|folder| import.strip_suffix(&format!("/{}", name_text(folder)))).min();
            if let Some(name) = name {
                return Some((root.into(), name.into()));
            }
        }
    }
    None
}

/// `21` of `21.3`.
fn minor_version(text: &str) -> Option<u32> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

/// `go mod init` writes down the author's own version, which an older Go refuses or cannot even read.
pub(super) fn for_version(module: &str, installed: u32) -> String {
    let mut fitted = String::new();
    for line in module.lines().filter(|line| !line.starts_with("toolchain ")) {
        match line.strip_prefix("go 1.").and_then(minor_version) {
            Some(wanted) if wanted >= installed => fitted += &format!("go 1.{installed}"),
            _ => fitted += line,
        }
        fitted.push('\n');
    }
    fitted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_fitted_to_the_installed_go() {
        assert_eq!(for_version("module a\r\ngo 1.22.3\r\ntoolchain go1.23\r\n", 19), "module a\ngo 1.19\n");
        assert_eq!(for_version("go 1.16\n", 19), "go 1.16\n");
    }

    #[test]
    fn imports_give_away_the_modules_name() {
        let sources = Sources::of(&[
            ("cmd/main.go", "import (\"fmt\"\n\"x.org/sum/lib/calc\")"),
            ("lib/calc/a.go", ""),
        ]);
        assert_eq!(implied_module(&sources, Path::new("cmd/main.go")), Some(("".into(), "x.org/sum".into())));
    }
}
