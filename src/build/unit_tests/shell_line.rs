//! Makes the command for a suite's `run` line, and lets it use the programs that it names.

use std::collections::BTreeSet;

use super::{Site, TOP_VARIABLE};
use crate::build::runtimes::{self, RuntimeStart};
use crate::build::tools::Tool;
use crate::build::{BuildError, sanitize};
use crate::error::IoContext;
use crate::exec::{Argument, Command};
use crate::files::{Content, folder_of};
use crate::model::REPORT_PLACEHOLDER;
use crate::resolve::languages::Syntax;
use crate::resolve::plan::is_build_file;
use crate::resolve::script;
use crate::resolve::tree::SourceTree;
use crate::resolve::unit_tests::TeachersFiles;

/// The report goes beside the working folder, where no file of the solution's can stand in for it.
pub(crate) const REPORT_NAME: &str = ".casejudge-report.xml";
/// The environment variable that holds the report's path.
pub(crate) const REPORT_VARIABLE: &str = "CASEJUDGE_TEST_REPORT";

pub(super) fn command(site: Site, line: &str, files: &TeachersFiles) -> Result<Command, BuildError> {
    let mut command = Command::default();
    command.push("/bin/sh");
    command.push("-c");
    // The path is a variable, so that it stays one word however the line quotes it.
    let variable = format!("\"${REPORT_VARIABLE}\"");
    let unquoted = line.replace(&format!("'{REPORT_PLACEHOLDER}'"), &variable);
    let script =
        format!("cd \"${TOP_VARIABLE}\" || exit; {}", unquoted.replace(REPORT_PLACEHOLDER, &variable));
    command.argv.push(Argument::FromCase(script.into()));

    let tree = files.tree();
    let scripts = tree.paths().filter(|path| Syntax::of(path) == Syntax::Shell || is_build_file(path));
    let text: String = scripts.map(|path| tree.text(path) + "\n").chain([line.into()]).collect();
    let is_separator = |character: char| character.is_whitespace() || "'\";|&()`".contains(character);
    let words: BTreeSet<&str> = text.split(is_separator).collect();
    let is_name = |word: &&str| word.starts_with(char::is_alphabetic) && !word.contains('/');
    // Cargo starts the compiler by its name.
    for name in words.iter().copied().filter(is_name).chain(words.contains("cargo").then_some("rustc")) {
        if let Ok(tool) = site.builder.tools.find(name) {
            offer(site, &behind_python_shim(site, tool, name), &mut command)?;
        }
    }
    // The system's folders come last, so that they hide no tool that the user's own PATH would find.
    command
        .needs
        .search_path
        .sort_by_key(|folder| ["/bin", "/usr/bin"].iter().any(|system| folder.as_path() == *system));
    Ok(command)
}

/// Returns `command` with scripts first on its search path that call the C and C++ compilers with sanitizers.
pub(super) fn with_sanitizers(site: Site, mut command: Command) -> Result<Command, BuildError> {
    let mut scripts = SourceTree::default();
    for name in sanitize::C_COMPILERS {
        let Ok(tool) = site.builder.tools.find(name) else { continue };
        let path = shell_words::quote(&tool.path.to_string_lossy()).into_owned();
        scripts.put_over(
            name.into(),
            format!("#!/bin/sh\n{}exec {path} \"$@\"\n", sanitize::script_lines()).into(),
        );
        tool.offer_to(&mut command);
    }
    let folder = site.store(&scripts, &(), |_| Ok(None))?.folder;
    command.needs.search_path.insert(0, folder.clone());
    command.needs.readable.push(folder);
    Ok(command)
}

/// Returns the program that a shim of pyenv or its kind stands for. It is in the same folder as the real Python.
fn behind_python_shim(site: Site, tool: Tool, name: &str) -> Tool {
    let beside_python = || {
        let path = folder_of(&site.runtime("python3").ok()?.path).join(name);
        site.builder.tools.find(path.to_str()?).ok()
    };
    folder_of(&tool.path).ends_with("shims").then(beside_python).flatten().unwrap_or(tool)
}

/// Lets `command` run `tool`, and the interpreter that its `#!` line names.
fn offer(site: Site, tool: &Tool, command: &mut Command) -> Result<(), BuildError> {
    let start = Content::open(&tool.path)?.head(script::START_BYTES).cannot("read", &tool.path)?;
    let interpreter =
        script::interpreter_words(&start).first().and_then(|name| site.builder.tools.find(name).ok());
    for tool in [tool].into_iter().chain(&interpreter) {
        tool.offer_to(command);
        runtimes::fit(tool, RuntimeStart::ThroughScript, command, || site.builder.cache())?;
    }
    Ok(())
}
