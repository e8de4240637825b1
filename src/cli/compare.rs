//! `casejudge compare`

use std::path::PathBuf;

use clap::Args;

use super::{Exit, console};
use crate::error::Result;
use crate::model::Report;
use crate::report::compare::Changes;
use crate::report::outcome::{self, Outcome};
use crate::report::render::terminal;

const LISTED: usize = 100;

#[derive(Args)]
#[command(after_help = "Example:\n  casejudge compare reports/latest/previous.json reports/latest

Exits with 1 if a passing case now fails, a score has fallen or a new case fails,
and with 2 if NEW has a JE or did not judge all that it was asked for.")]
pub(super) struct Arguments {
    /// A report.json, or the folder that holds it
    old: PathBuf,
    /// Likewise
    new: PathBuf,
    /// Print the lists as JSON
    #[arg(long)]
    json: bool,
    /// Count a removed case as a regression
    #[arg(long)]
    fail_removed: bool,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let (old, new) = rayon::join(|| Report::load(&self.old), || Report::load(&self.new));
        let old = old?;
        let new = new?;
        let exit = self.compare(&old, &new);
        // Freeing a million results takes a while, so the two reports go side by side.
        rayon::join(|| drop(old), || drop(new));
        Ok(exit)
    }

    fn compare(&self, old: &Report, new: &Report) -> Exit {
        if !old.complete {
            console::warning(&format!("{} is incomplete: its run was interrupted", self.old.display()));
        }
        let mut changes = Changes::between(old, new);
        changes.forbids_removal = self.fail_removed;
        for gap in outcome::coverage(new, Some(&changes)).gaps {
            console::warning(&format!("{} is incomplete: {gap}", self.new.display()));
        }
        if self.json {
            console::json(&changes);
        } else {
            let several = old.has_several_solutions() || new.has_several_solutions();
            let lists = terminal::change_lists(&changes, several, LISTED);
            console::print(&format!("{lists}In all: {}\n", changes.one_line()));
        }
        Outcome::of(new, Some(&changes)).into()
    }
}
