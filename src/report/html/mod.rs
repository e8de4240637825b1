//! `index.html`: the report as a single page that needs no network and no server.
//!
//! The header is ordinary markup, filled in from `page.html`. Everything else is drawn in the browser by the
//! scripts in `script/`, from data that is embedded in the page as compressed JSON. That keeps a report of
//! 100,000 results under 5 MB, and means that no user's text is ever parsed as markup.
//!
//! The data has two parts. The `index` has a short row for each result, with its `marks`, and the
//! `standings`; it is unpacked when the page opens. The `detail` of each failure is unpacked only when the
//! reader opens it. `contents` chooses what to leave out of a large report, and `packing` encodes the rest.
//!
//! The pages of `strength` and `export` share `frame.html` and the base style.

mod contents;
mod detail;
mod index;
pub(crate) mod links;
mod marks;
mod packing;
mod standings;

use std::io::{self, Write};

use askama::Template;

use super::outcome::{Evaluation, Outcome};
use super::render::decisions::Decisions;
use super::render::notices::{Notice, NoticeKind, notices};
use super::render::problem_table::{self, is_alarming};
use super::render::table::Table;
use super::render::wording::{caveats, totals};
use crate::checkers::visible::shortened;
use crate::model::{EarlierRun, Report, RunInfo, Verdict, VerdictCounts};
use contents::Contents;
use packing::{MAX_LINE_BYTES, Omissions, one_line};

pub(crate) const FILE_NAME: &str = "index.html";

/// The style sheet that all of casejudge's pages share.
pub(crate) const BASE_STYLE: &str = include_str!("style/base.css");

const STYLES: [&str; 3] =
    [include_str!("style/overview.css"), include_str!("style/grid.css"), include_str!("style/detail.css")];

/// The page's scripts. They are concatenated in this order and share one scope, and the last one starts the
/// page.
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

const MAX_NOTES: usize = 100;
const MAX_DECISIONS: usize = 500;
/// If there are more notes than this, their list starts collapsed.
const OPEN_NOTES: usize = 2;

/// The values for the `page.html` template.
#[derive(Template)]
#[template(config = "src/askama.toml", path = "report/html/page.html")]
struct Page<'a> {
    outcome: Outcome,
    totals: String,
    counts: Vec<(Verdict, usize)>,
    facts: Vec<(&'static str, String)>,
    shows_hidden: bool,
    /// The sentence that says what the page omits, or an empty string.
    left_out: String,
    /// The notices that are always visible. The others are in `notes`.
    warnings: Vec<Notice>,
    notes: Vec<Notice>,
    problems: Option<Table>,
    earlier_runs: &'a [EarlierRun],
    decisions: Option<Decisions>,
    /// The packed index, which like `detail_blocks` is Base64.
    index: String,
    detail_blocks: Vec<String>,
}

pub(super) fn write(evaluation: &Evaluation, output: &mut impl Write) -> io::Result<()> {
    let Evaluation { report, outcome, .. } = *evaluation;
    let mut left_out = Omissions::default();
    let Contents { index, detail_blocks } = Contents::of(report, evaluation.changes.as_ref(), &mut left_out)?;
    let (warnings, notes) = shortened_notices(report, &mut left_out).into_iter().partition(is_warning);
    let page = Page {
        outcome,
        totals: totals(report) + &caveats(evaluation),
        counts: VerdictCounts::of(&report.results).present().collect(),
        facts: facts(&report.run_info),
        shows_hidden: report.shows_hidden,
        left_out: left_out.sentence(),
        warnings,
        notes,
        problems: problem_table::of_run(report),
        earlier_runs: &report.run_info.earlier_runs,
        decisions: Decisions::of(report).map(|decisions| decisions.first(MAX_DECISIONS)),
        index,
        detail_blocks,
    };
    page.write_into(output)
}

/// Returns the labelled details of a run for a page's header: its time, commit, machine and command.
pub(crate) fn facts(run_info: &RunInfo) -> Vec<(&'static str, String)> {
    let RunInfo { time, commit, machine, command, .. } = run_info;
    let mut facts = vec![("When", one_line(time))];
    facts.extend(commit.as_deref().map(|commit| ("Commit", one_line(commit))));
    facts.extend([("Machine", one_line(machine)), ("Command", one_line(command))]);
    facts
}

fn shortened_notices(report: &Report, left_out: &mut Omissions) -> Vec<Notice> {
    let mut notices = notices(report);
    // The page's tables and lists already show these in full.
    notices.retain(|notice| !matches!(notice.label, NoticeKind::Unexpected | NoticeKind::Slower));
    left_out.add(notices.len().saturating_sub(MAX_NOTES), "notes");
    notices.truncate(MAX_NOTES);
    for Notice { text, .. } in &mut notices {
        *text = shortened(text, MAX_LINE_BYTES);
    }
    notices
}

fn is_warning(notice: &Notice) -> bool {
    matches!(notice.label, NoticeKind::Error | NoticeKind::Skipped)
}
