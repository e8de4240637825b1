//! `index.html`: one file that needs no network. The header is markup; scripts draw the rest from packed data.

mod contents;
mod detail;
mod index;
pub(crate) mod links;
mod marks;
mod packing;
mod standings;

use std::io::{self, Write};

use askama::Template;

use super::compare::Changes;
use super::outcome::Outcome;
use super::render::{Label, Remark, caveats, remarks, totals};
use crate::checkers::visible::{escape, shortened};
use crate::model::{EarlierRun, Report, RunInfo, Verdict, VerdictCounts};
use contents::Contents;

pub(crate) const FILE_NAME: &str = "index.html";

/// What every page of ours looks like.
pub(crate) const BASE_STYLE: &str = include_str!("style/base.css");

const STYLES: [&str; 3] =
    [include_str!("style/overview.css"), include_str!("style/grid.css"), include_str!("style/detail.css")];

/// They share one scope, and the last one starts the page.
const SCRIPTS: [&str; 15] = [
    include_str!("script/dom.js"),
    include_str!("script/data.js"),
    include_str!("script/address.js"),
    include_str!("script/changes.js"),
    include_str!("script/times.js"),
    include_str!("script/sorting.js"),
    include_str!("script/standings.js"),
    include_str!("script/trouble.js"),
    include_str!("script/filtering.js"),
    include_str!("script/grid.js"),
    include_str!("script/stepper.js"),
    include_str!("script/board.js"),
    include_str!("script/paths.js"),
    include_str!("script/detail.js"),
    include_str!("script/page.js"),
];

const MOST_REMARKS: usize = 100;
const LONGEST_LINE: usize = 500;
/// More notes than this are folded away.
const OPEN_NOTES: usize = 2;

#[derive(Template)]
#[template(config = "src/askama.toml", path = "report/html/page.html")]
struct Page<'a> {
    is_good: bool,
    status: Outcome,
    totals: String,
    counts: Vec<(Verdict, usize)>,
    facts: Vec<(&'static str, String)>,
    shows_hidden: bool,
    left_out: String,
    alarms: Vec<Remark>,
    notes: Vec<Remark>,
    earlier_runs: &'a [EarlierRun],
    index: String,
    detail_blocks: Vec<String>,
}

pub(super) fn write(report: &Report, changes: Option<&Changes>, output: &mut impl Write) -> io::Result<()> {
    let mut left_out = LeftOut::default();
    let Contents { index, detail_blocks } = Contents::of(report, changes, &mut left_out)?;
    let (alarms, notes) = short_remarks(report, &mut left_out).into_iter().partition(is_alarming);
    let outcome = Outcome::of(report, changes);
    let page = Page {
        is_good: outcome.is_pass(),
        status: outcome,
        totals: totals(report) + &caveats(report, changes),
        counts: VerdictCounts::of(&report.results).present().collect(),
        facts: facts(&report.run_info),
        shows_hidden: report.shows_hidden,
        left_out: left_out.sentence(),
        alarms,
        notes,
        earlier_runs: &report.run_info.earlier_runs,
        index,
        detail_blocks,
    };
    page.write_into(output)
}

/// Each with its name.
pub(crate) fn facts(run_info: &RunInfo) -> Vec<(&'static str, String)> {
    let RunInfo { time, commit, machine, command, .. } = run_info;
    let mut facts = vec![("When", one_line(time))];
    facts.extend(commit.as_deref().map(|commit| ("Commit", one_line(commit))));
    facts.extend([("Machine", one_line(machine)), ("Command", one_line(command))]);
    facts
}

fn short_remarks(report: &Report, left_out: &mut LeftOut) -> Vec<Remark> {
    let mut remarks = remarks(report);
    // The tables and lists of the page have these in full.
    remarks.retain(|remark| !matches!(remark.label, Label::Unexpected | Label::Slower));
    left_out.add(remarks.len().saturating_sub(MOST_REMARKS), "notes");
    remarks.truncate(MOST_REMARKS);
    for Remark { text, .. } in &mut remarks {
        *text = shortened(text, LONGEST_LINE);
    }
    remarks
}

fn is_alarming(remark: &Remark) -> bool {
    matches!(remark.label, Label::Error | Label::Skipped)
}

fn one_line(text: &str) -> String {
    shortened(&escape(text), LONGEST_LINE)
}

/// What the page has no room for.
#[derive(Default)]
struct LeftOut(Vec<String>);

impl LeftOut {
    fn add(&mut self, count: usize, what: &str) {
        if count > 0 {
            self.name(format!("{count} {what}"));
        }
    }

    fn name(&mut self, what: String) {
        self.0.push(what);
    }

    /// Empty if nothing is left out.
    fn sentence(&self) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        format!("Left out to keep this page small: {}. See report.json and diffs/.", self.0.join("; "))
    }
}
