//! `casejudge compare`

use std::path::PathBuf;

use clap::Args;

use super::{Exit, console};
use crate::error::Result;
use crate::report::Report;
use crate::report::compare::Changes;
use crate::report::render::terminal;

const LISTED: usize = 100;

#[derive(Args)]
#[command(after_help = "Example:\n  casejudge compare reports/latest/previous.json reports/latest

Exits with 1 if a passing case now fails or a new case fails, and with 2 if NEW is incomplete or has a JE.")]
pub(super) struct Arguments {
    /// A report.json, or the folder that holds it
    old: PathBuf,
    /// Likewise
    new: PathBuf,
    /// Print the lists as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let (old, new) = rayon::join(|| Report::load(&self.old), || Report::load(&self.new));
        let (old, new) = (old?, new?);
        for (path, _) in
            [(&self.old, &old), (&self.new, &new)].into_iter().filter(|(_, report)| !report.complete)
        {
            console::warning(&format!("{} is incomplete: its run was interrupted", path.display()));
        }
        if new.has_judge_error() {
            console::warning(&format!("{} has cases that could not be judged", self.new.display()));
        }
        let changes = Changes::between(&old, &new);
        if self.json {
            console::json(&changes);
        } else {
            let several = old.has_several_solutions() || new.has_several_solutions();
            console::print(&format!(
                "{}In all: {}\n",
                terminal::change_lists(&changes, several, LISTED),
                changes.one_line()
            ));
        }
        let exit = match () {
            _ if new.has_judge_error() || !new.complete => Exit::CouldNotJudge,
            _ if changes.is_worse() => Exit::Failed,
            _ => Exit::Passed,
        };
        // The process is about to end, and freeing the results one by one only delays that.
        std::mem::forget((old, new));
        Ok(exit)
    }
}
