//! `casejudge doctor`, which shows the languages and build tools that are installed, and how well this system
//! can isolate programs.

use std::fmt::Write;

use rayon::prelude::*;

use super::{Exit, console};
use crate::build::tools::Tools;
use crate::cancel::Cancel;
use crate::checkers::visible::escape;
use crate::discover::config;
use crate::error::Result;
use crate::exec::{Confinement, Pool};
use crate::model::{IsolationMode, Language};
use crate::report::render::terminal::{GOOD, ODD, STRONG};
use crate::resolve::languages::Languages;
use crate::store::cache_folder;

/// The tools that build project folders, other than those that a language's row already shows.
const PROJECT_TOOLS: [&str; 4] = ["make", "cmake", "cargo", "dotnet"];

pub(super) fn execute() -> Result<Exit> {
    let languages = Languages::with(&config::nearby_tool_settings()?.languages);
    let tools = Tools::default();
    let sections = [
        languages_section(&languages, &tools),
        project_tools_section(&tools),
        isolation_section()?,
        cache_section(),
    ];
    console::print(&sections.join("\n"));
    Ok(Exit::Passed)
}

fn languages_section(languages: &Languages, tools: &Tools) -> String {
    let rows: String =
        languages.0.par_iter().map(|(name, language)| language_row(name, language, tools)).collect();
    format!("{STRONG}Languages{STRONG:#}\n{rows}")
}

fn language_row(name: &str, language: &Language, tools: &Tools) -> String {
    let needed = language.build.iter().chain([&language.run]).filter_map(|command| command.tool());
    let ToolSearch { status, detail } = ToolSearch::of(tools, needed);
    let extensions: Vec<_> = language.extensions.iter().map(|extension| format!(".{extension}")).collect();
    format!("  {status}{:12}{:24}{}\n", escape(name), escape(&extensions.join(" ")), escape(&detail))
}

fn project_tools_section(tools: &Tools) -> String {
    let mut text = format!("{STRONG}Project tools{STRONG:#}\n");
    for name in PROJECT_TOOLS {
        let ToolSearch { status, detail } = ToolSearch::of(tools, [name]);
        let _ = writeln!(text, "  {status}{name:36}{}", escape(&detail));
    }
    text
}

/// The result of looking for some tools, as two columns of a row.
struct ToolSearch {
    /// `found` or `missing`, styled and padded.
    status: String,
    /// The tools' paths, or why the first missing one was not found.
    detail: String,
}

impl ToolSearch {
    fn of<'a>(tools: &Tools, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut paths = Vec::new();
        for name in names {
            match tools.find(name) {
                Ok(tool) => paths.push(tool.path.display().to_string()),
                Err(cause) => return Self { status: odd("missing"), detail: cause },
            }
        }
        paths.dedup();
        Self { status: good("found"), detail: paths.join(", ") }
    }
}

fn isolation_section() -> Result<String> {
    let confinement = Confinement::detect(IsolationMode::Auto)?;
    let landlock = match confinement.landlock_abi {
        0 => "no Landlock".into(),
        abi => format!("Landlock ABI {abi}"),
    };
    let seccomp = if confinement.seccomp { "seccomp" } else { "no seccomp" };
    let mut text = format!("{STRONG}Isolation{STRONG:#} ({landlock}, {seccomp})\n");
    for (holds, what) in confinement.protections(IsolationMode::Auto).list() {
        let status = if holds { good("yes") } else { odd("NO") };
        let _ = writeln!(text, "  {status}solutions cannot reach {what}");
    }
    let status = if confinement.portable { odd("NO") } else { good("yes") };
    let _ = writeln!(text, "  {status}children that leave the process group are found and killed");
    let status = if confinement.is_missing_broker() { odd("no") } else { good("yes") };
    let _ = writeln!(text, "  {status}solutions may use chmod, tmpfile(), shared memory and local sockets");
    let (status, cause) = match Pool::new(IsolationMode::Auto, &Cancel::new())?.check_private_tmp() {
        Ok(()) => (good("yes"), String::new()),
        Err(cause) => (odd("no"), format!(" ({})", escape(cause))),
    };
    let _ = writeln!(text, "  {status}a solution that writes in /tmp gets a /tmp of its own{cause}");
    Ok(text)
}

fn cache_section() -> String {
    let folder = match cache_folder() {
        Some(folder) => folder.display().to_string(),
        None => "none; programs are rebuilt on each run".into(),
    };
    format!("{STRONG}Cache{STRONG:#}\n  {}\n", escape(&folder))
}

fn good(status: &str) -> String {
    format!("{GOOD}{status:8}{GOOD:#}")
}

fn odd(status: &str) -> String {
    format!("{ODD}{status:8}{ODD:#}")
}
