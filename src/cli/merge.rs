//! `casejudge merge`

use std::path::PathBuf;

use clap::Args;

use super::Exit;
use super::conclusion::Reporting;
use crate::error::Result;
use crate::report::merge::{Merged, MergedResult, merge};
use crate::report::publisher::Publisher;

#[derive(Args)]
#[command(after_help = "Example:\n  casejudge merge shards/* --report-dir reports/latest")]
pub(super) struct Arguments {
    /// Each shard's report.json, or the folder that holds it
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let earlier = self.reporting.earlier()?;
        let Merged { mut report, results, folders } = merge(&self.reports)?;
        let mut publisher = Publisher::open(&self.reporting.report_dir)?;
        for MergedResult { result, origin } in results {
            publisher.record(&mut report, result, Some(&folders[origin]));
        }
        report.regrade();
        self.reporting.conclude(publisher, report, false, earlier, None)
    }
}
