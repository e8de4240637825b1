//! Tells what this machine lacks from what the author got wrong. Only the second may cost a grade.

use std::path::{Path, PathBuf};

use super::{BEFORE_CAUSE, Product};
use crate::build::BuildError;
use crate::checkers::encoding;
use crate::files::name_text;
use crate::model::Recipe;
use crate::resolve::languages::{Syntax, has_extension};
use crate::resolve::scan::code;
use crate::resolve::tree::SourceTree;

/// Returns the error for a compiler that failed with `log`.
pub(super) fn blame(log: &str, tree: &SourceTree, recipe: &Recipe) -> BuildError {
    let is_unmarked =
        |path: &&Path| Syntax::of(path) != Syntax::Unknown && encoding::has_nuls_like_utf16(tree.bytes(path));
    // A package's submissions are meant for these very compilers.
    let cause = if let Some(name) = windows_only_name(log).filter(|_| !recipe.is_jury_program) {
        format!("it uses {name}, which only compilers for Windows have")
    } else if let Some(path) =
        tree.paths().find(|path| asks_for_libraries(tree, path) && may_lack_a_library(log, tree))
    {
        let files = if has_extension(path, &["xml", "gradle", "kts"]) { ".jar" } else { "source" };
        format!(
            "{} asks for libraries, which are not fetched; put their {files} files in the folder. Without them, {log}",
            name_text(path)
        )
    } else if let Some(path) = tree.paths().find(is_unmarked) {
        format!("{} {}", name_text(path), encoding::UNMARKED_UTF16)
    } else if log.contains("Missing parentheses in call to 'print'")
        && tree.paths().any(|path| tree.text(path).contains("raw_input("))
    {
        "it is written in Python 2; give it the ending .py2, or the first line `#!/usr/bin/env python2`"
            .into()
    } else {
        return BuildError::Rejected(log.into());
    };
    BuildError::Unsupported(cause)
}

fn windows_only_name(log: &str) -> Option<&'static str> {
    const NAMES: [&str; 8] =
        ["windows.h", "conio.h", "tchar.h", "sdkddkver.h", "scanf_s", "printf_s", "strcpy_s", "strcat_s"];
    const SIGNS: [&str; 3] = ["no such file or directory", "undefined reference", "was not declared"];
    let log = log.to_lowercase();
    let mut errors = log.lines().filter(|line| SIGNS.iter().any(|sign| line.contains(sign)));
    errors.find_map(|line| NAMES.into_iter().find(|name| line.contains(name)))
}

/// Returns whether the compiler missed something that a library could provide. None provides a package below `java`,
/// or a misspelling of one of the project's own.
fn may_lack_a_library(log: &str, tree: &SourceTree) -> bool {
    let owner = |package: &str| package.split('.').take(2).collect::<Vec<_>>().join(".");
    let java_files = tree.paths().filter(|path| Syntax::of(path) == Syntax::Java);
    let own: Vec<String> = java_files
        .map(|path| owner(code::package_of(&code::blanked(Syntax::Java, tree.bytes(path)))))
        .collect();
    let mut packages =
        log.lines().filter_map(|line| line.split_once("package ")?.1.strip_suffix(" does not exist"));
    packages.any(|package| !package.starts_with("java.") && !own.contains(&owner(package)))
        || ["nresolved reference", "CS0246", "Could not find module"].iter().any(|sign| log.contains(sign))
}

/// Returns whether Maven, Gradle, NuGet or Cabal would have fetched something for the program itself.
fn asks_for_libraries(tree: &SourceTree, path: &Path) -> bool {
    if path.ends_with("pom.xml") {
        tree.text(path).split("<dependency>").skip(1).any(|rest| !rest.contains("<scope>test"))
    } else if has_extension(path, &["csproj"]) {
        tree.text(path).contains("<PackageReference") && !tree.text(path).contains("Microsoft.NET.Test.Sdk")
    } else if has_extension(path, &["cabal"]) || path.ends_with("package.yaml") {
        true
    } else if has_extension(path, &["gradle", "kts"]) {
        tree.text(path)
            .lines()
            .any(|line| ["implementation", "compile"].iter().any(|word| line.trim().starts_with(word)))
    } else {
        false
    }
}

/// Returns why a run that wrote `stderr` cannot be judged, if it missed one of the `packages` that its project declares.
pub(crate) fn missing_package(stderr: &str, packages: &[(String, PathBuf)]) -> Option<String> {
    let signs = ["No module named '", "Cannot find module '", "Cannot find package '"];
    let name = signs.iter().find_map(|sign| stderr.rsplit_once(sign)?.1.split('\'').next())?;
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    let is_it = |package: &str| {
        plain(name)
            .strip_prefix(&plain(package))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
    };
    let (package, manifest) = packages.iter().find(|(package, _)| is_it(package))?;
    Some(format!(
        "{} asks for the package {package}, which is not fetched; install it, or put it in the folder",
        name_text(manifest)
    ))
}

pub(super) fn has_compiler_error(text: &str) -> bool {
    [": error", ": fatal error", "error[", "undefined reference"].iter().any(|sign| text.contains(sign))
}

/// Returns whether a failed build's `log` is safe to cache. A failure that the machine may have caused is not, since
/// nothing would show when that is fixed.
pub(crate) fn is_about_the_source(log: &str) -> bool {
    const SIGNS_OF_THE_MACHINE: [&str; 10] = [
        "no such file",
        "not found",
        "cannot find -l",
        "could not find",
        "denied",
        "refused",
        "killed",
        "signal",
        "memory",
        "internal compiler error",
    ];
    let lowered = log.to_lowercase();
    (has_compiler_error(log)
        || ["SyntaxError", "IndentationError", "TabError"].iter().any(|sign| log.contains(sign)))
        && !SIGNS_OF_THE_MACHINE.iter().any(|sign| lowered.contains(sign))
}

/// Records in `product` that the project's own `tool` was tried first, and failed with `error`.
pub(super) fn add_tool_failure(product: &mut Product, tool: &str, error: &BuildError) {
    use BuildError::{Failed, Rejected, Unclear, Unsupported};
    let text = error.to_string();
    let Err(own) = &mut product.start else {
        let telling = text
            .lines()
            .find(|line| has_compiler_error(line) || line.contains("***") || line.contains("Error"));
        let cause = telling.or(text.lines().next()).unwrap_or_default().trim();
        product.summary.note =
            Some(format!("built without {tool}{BEFORE_CAUSE}{}", &cause[..cause.floor_char_boundary(300)]));
        return;
    };
    *own = match (error, &*own) {
        (_, Failed(_) | Unclear(_)) => return,
        (Rejected(log), Unsupported(cause)) => Unsupported(format!("{cause}, and with {tool} {log}")),
        (Rejected(log), Rejected(other)) if !has_compiler_error(log) => {
            Rejected(format!("{log}\n\nWithout {tool}, {other}"))
        }
        _ => error.clone(),
    };
}
