//! `casejudge doctor`

use std::fmt::Write;

use rayon::prelude::*;

use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::exec::program::cache_folder;
use crate::exec::program::languages::{Language, Languages};
use crate::exec::program::tools::Tools;
use crate::exec::{Confinement, IsolationMode};
use crate::report::render::terminal::{GOOD, ODD, STRONG};
use crate::suite::config;

pub(super) fn execute() -> Result<Exit> {
    let mark = |holds: bool, yes: &str, no: &str| {
        if holds { format!("{GOOD}{yes:8}{GOOD:#}") } else { format!("{ODD}{no:8}{ODD:#}") }
    };
    let (languages, tools) = (Languages::with(&config::nearby_languages()?), Tools::default());
    let describe = |(name, language): &(String, Language)| {
        let needed = language.build.iter().chain([&language.run]).filter_map(|command| command.tool());
        let found: Result<Vec<_>, _> =
            needed.map(|tool| tools.find(tool).map(|tool| tool.path.display().to_string())).collect();
        let status = mark(found.is_ok(), "found", "missing");
        let detail = found.map_or_else(
            |cause| cause,
            |mut paths| {
                paths.dedup();
                paths.join(", ")
            },
        );
        let extensions: Vec<_> =
            language.extensions.iter().map(|extension| format!(".{extension}")).collect();
        format!("  {status}{:12}{:24}{}\n", escape(name), escape(&extensions.join(" ")), escape(&detail))
    };
    let mut text =
        format!("{STRONG}Languages{STRONG:#}\n{}", languages.0.par_iter().map(describe).collect::<String>());

    let confinement = Confinement::detect(IsolationMode::Auto)?;
    let landlock = if confinement.landlock_abi == 0 {
        "no Landlock".into()
    } else {
        format!("Landlock ABI {}", confinement.landlock_abi)
    };
    let _ = writeln!(
        text,
        "\n{STRONG}Isolation{STRONG:#} ({landlock}, {}seccomp)",
        if confinement.seccomp { "" } else { "no " }
    );
    for (holds, what) in confinement.protections(IsolationMode::Auto).each() {
        let _ = writeln!(text, "  {}solutions are kept from {what}", mark(holds, "yes", "NO"));
    }
    let _ = writeln!(
        text,
        "  {}children that leave the process group are found and ended",
        mark(!confinement.portable, "yes", "NO")
    );
    let cache = cache_folder()
        .map_or("none; programs are rebuilt on each run".into(), |folder| folder.display().to_string());
    console::print(&format!("{text}\n{STRONG}Build cache{STRONG:#}\n  {}\n", escape(&cache)));
    Ok(Exit::Passed)
}
