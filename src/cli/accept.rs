//! `casejudge accept`

use std::path::PathBuf;

use clap::Args;
use globset::Glob;

use super::{Exit, console};
use crate::accept::{self, Acceptable, Refusal, Selection};
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::report::render::terminal::BAD;
use crate::units::{counted, list_first_few};

const MOST_NAMED: usize = 5;
const MOST_REFUSALS: usize = 50;

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge accept --dry-run                 show what would change
  casejudge accept tests --filter 'parse-*'  take the outputs of some cases

Exits with 1 if a chosen case failed and its output is refused, and with 2 if the whole run is.")]
pub(super) struct Arguments {
    /// Only the cases in these folders, or with these files [default: all of the last run]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the cases whose id, or a part of it, matches; repeatable
    #[arg(long, value_name = "GLOB")]
    filter: Vec<Glob>,
    /// Where the last run wrote its report
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    report_dir: PathBuf,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let selection = Selection { paths: &self.paths, filter: &self.filter };
        let (accepted, refusals) = match accept::propose(&self.report_dir, &selection)? {
            Acceptable::NothingFailed => (0, Vec::new()),
            Acceptable::NothingCaptured(refusals) => (0, refusals),
            Acceptable::Proposed(proposal) => {
                console::print(&proposal.preview()?);
                if !self.dry_run {
                    proposal.apply()?;
                }
                show_kept_answers(&proposal.kept_answers);
                (proposal.changes.len(), proposal.refusals)
            }
        };
        show(&refusals);
        let mut line = match (accepted, self.dry_run) {
            (0, _) => "Nothing to accept".into(),
            (_, true) => format!("Would accept {}", counted(accepted, "case")),
            (_, false) => format!("Accepted {}", counted(accepted, "case")),
        };
        if !refusals.is_empty() {
            line += &format!("; {} refused", refusals.len());
        }
        console::print(&format!("{line}.\n"));
        Ok(if refusals.is_empty() { Exit::Passed } else { Exit::Failed })
    }
}

fn show_kept_answers(ids: &[String]) {
    if !ids.is_empty() {
        let count = counted(ids.len(), "known failure");
        let names = list_first_few(ids.iter().map(|id| escape(id)), MOST_NAMED);
        console::print(&format!(
            "Kept the answers of {count} of the baseline: {names}. To accept one, name its file.\n"
        ));
    }
}

fn show(refusals: &[Refusal]) {
    for Refusal { case, cause } in refusals.iter().take(MOST_REFUSALS) {
        console::print(&format!("{BAD}refused{BAD:#} {}: {}\n", escape(case), escape(cause)));
    }
    if refusals.len() > MOST_REFUSALS {
        console::print(&format!("… and {} more\n", refusals.len() - MOST_REFUSALS));
    }
}
