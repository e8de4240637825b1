//! Builds a program in a Go module, or among packages that lack only their `go.mod`.

use std::path::{Path, PathBuf};

use super::language::Job;
use super::project::as_argument;
use crate::build::build_dir::BuildDir;
use crate::build::{BuildError, tool_cache};
use crate::files::name_text;
use crate::resolve::languages::Syntax;
use crate::resolve::scan::code;
use crate::resolve::tree::{SourceTree, parent};

const FILE_NAME: &str = "go.mod";

/// It returns `None` if the program is in no module.
pub(super) fn build(dir: &mut BuildDir, tree: &SourceTree, job: &Job) -> Option<Result<(), BuildError>> {
    let (root, text) = match parent(job.main).ancestors().find(|folder| tree.has(folder.join(FILE_NAME))) {
        Some(root) => (root.into(), tree.text(root.join(FILE_NAME)).into_owned()),
        None => {
            implied_module(tree, job.main).map(|(root, name)| (root, format!("module {name}\ngo 1.999\n")))?
        }
    };
    Some(match build_in_module(dir, tree, job, &root, &text) {
        Err(BuildError::Rejected(log))
            if text.contains("require") && (log.contains("GOPROXY=off") || log.contains("go.sum")) =>
        {
            Err(BuildError::Unsupported(format!(
                "{FILE_NAME} asks for modules, which are not fetched; `go mod vendor` puts them in the folder. \
                 Without them, {log}"
            )))
        }
        result => result,
    })
}

fn build_in_module(
    dir: &mut BuildDir,
    tree: &SourceTree,
    job: &Job,
    root: &Path,
    module: &str,
) -> Result<(), BuildError> {
    let go = dir.tool("go")?;
    let installed = go.ask(&["version"]).ok().and_then(|answer| minor_version(answer.split_once(" go1.")?.1));
    dir.write(root.join(FILE_NAME), for_version(module, installed.unwrap_or(u32::MAX)).as_bytes())?;
    // Naming the files allows two programs in one folder, but makes Go ignore build constraints.
    let is_left_out = |path: &Path| {
        parent(path) == parent(job.main)
            && Syntax::of(path) == Syntax::Go
            && !job.sources.iter().any(|source| source == path)
            && !name_text(path).ends_with("_test.go")
    };
    let package = [parent(job.main).to_path_buf()];
    let targets = if tree.paths().any(is_left_out) { &job.sources[..] } else { &package };
    let targets: Vec<String> =
        targets.iter().map(|path| as_argument(path.strip_prefix(root).unwrap_or(path))).collect();
    let shared_cache = dir.cache()?.tool_folder("go");
    tool_cache::with(dir, &shared_cache, |dir, cache| {
        // Older versions of Go have no flag for the folder to work in.
        let script = ["-c", "cd \"$0\" && exec go \"$@\"", &as_argument(root), "build", "-trimpath", "-o"];
        let mut command = dir.tool("sh")?.command(&script);
        go.offer_to(&mut command);
        command.push(dir.folder.join(&job.binary));
        targets.iter().for_each(|target| command.push(target));
        for (name, value) in
            [("GO111MODULE", "on"), ("GOPROXY", "off"), ("GOTOOLCHAIN", "local"), ("CGO_ENABLED", "0")]
        {
            command.set(name, value);
        }
        command.set("GOCACHE", cache);
        command.needs.writable.push(cache.into());
        let result = dir.run(command);
        dir.steps = vec![format!("go build -trimpath -o {} {}", name_text(&job.binary), targets.join(" "))];
        result
    })
}

/// Returns the folder and the name of the module, if an import such as `sum/calc` ends in one of the project's folders.
fn implied_module(tree: &SourceTree, main: &Path) -> Option<(PathBuf, String)> {
    let text = tree.text(main);
    let packages: Vec<&Path> =
        tree.paths().filter(|path| Syntax::of(path) == Syntax::Go).map(parent).collect();
    for import in code::quoted(&text).filter(|import| !import.starts_with('.')) {
        for root in parent(main).ancestors() {
            let folders = packages.iter().filter_map(|package| package.strip_prefix(root).ok());
            if let Some(name) =
                folders.filter_map(|folder| import.strip_suffix(&format!("/{}", name_text(folder)))).min()
            {
                return Some((root.into(), name.into()));
            }
        }
    }
    None
}

/// Returns the `21` of `21.3`.
fn minor_version(text: &str) -> Option<u32> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

/// Lowers the version in a `go.mod` to the installed one. `go mod init` writes down the author's own version,
/// which an older Go refuses or cannot even read.
fn for_version(module: &str, installed: u32) -> String {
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
        let sources = SourceTree::of(&[
            ("cmd/main.go", "import (\"fmt\"\n\"x.org/sum/lib/calc\")"),
            ("lib/calc/a.go", ""),
        ]);
        assert_eq!(implied_module(&sources, Path::new("cmd/main.go")), Some(("".into(), "x.org/sum".into())));
    }
}
