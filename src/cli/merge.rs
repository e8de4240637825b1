//! `casejudge merge`: joins the reports of a run's shards into the report of the whole run.

use std::path::PathBuf;

use clap::Args;

use super::Exit;
use super::conclusion::ReportingFlags;
use crate::error::Result;
use crate::report::merge::merge;

#[derive(Args)]
#[command(after_help = "Example:\n  casejudge merge shards/* --report-dir reports/latest")]
pub(super) struct Arguments {
    /// Each shard's report.json, or the folder that holds it
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    reporting: ReportingFlags,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let earlier = self.reporting.earlier()?;
        let (publisher, report) = merge(&self.reports, &self.reporting.report_dir)?;
        self.reporting.conclude(publisher, report, false, earlier, None)
    }
}
