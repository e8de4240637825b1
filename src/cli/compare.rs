//! `casejudge compare`: lists what changed between two reports, and fails on regressions.

use std::path::PathBuf;

use clap::Args;

use super::{Exit, console};
use crate::error::Result;
use crate::model::Report;
use crate::report::compare::Changes;
use crate::report::outcome::Evaluation;
use crate::report::render::terminal;

/// How many results of each kind of change are printed. `--json` prints them all.
const MAX_LISTED: usize = 100;

#[derive(Args)]
#[command(after_help = "Example:\n  casejudge compare reports/latest/previous.json reports/latest

Exits with 1 if a passing case now fails, a score has fallen or a new case fails,
and with 2 if NEW has a JE or did not judge all that it was asked for.")]
pub(super) struct Arguments {
    /// The older report.json, or the folder that holds it
    old: PathBuf,
    /// The newer report.json, or the folder that holds it
    new: PathBuf,
    /// Print the changes as JSON
    #[arg(long)]
    json: bool,
    /// Also fail if a case in OLD no longer exists
    #[arg(long)]
    fail_removed: bool,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let (old, new) = rayon::join(|| Report::load(&self.old), || Report::load(&self.new));
        let old = old?;
        let new = new?;
        let exit = self.compare(&old, &new);
        // Freeing a million results takes long enough to be worth doing in parallel.
        rayon::join(|| drop(old), || drop(new));
        Ok(exit)
    }

    fn compare(&self, old: &Report, new: &Report) -> Exit {
        if !old.complete {
            console::warning(&format!("{} is incomplete: its run was interrupted", self.old.display()));
        }
        let evaluation = Evaluation::with_changes(new, Changes::between(old, new), self.fail_removed);
        for gap in &evaluation.coverage.gaps {
            console::warning(&format!("{} is incomplete: {gap}", self.new.display()));
        }
        if let Some(changes) = &evaluation.changes {
            self.print(changes, old.has_several_solutions() || new.has_several_solutions());
        }
        evaluation.outcome.into()
    }

    fn print(&self, changes: &Changes, several_solutions: bool) {
        if self.json {
            console::json(changes);
        } else {
            let lists = terminal::change_lists(changes, several_solutions, MAX_LISTED);
            console::print(&format!("{lists}In all: {}\n", changes.one_line()));
        }
    }
}
