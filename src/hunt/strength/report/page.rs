//! Renders the report as an HTML page, which shows each hole with its source lines and its witness.

use std::io::{self, Write};
use std::path::Path;

use askama::Template;
use bstr::ByteSlice;

use super::{Rating, SavedInput, StrengthReport, shortened};
use crate::checkers::visible::escape;
use crate::model::RunInfo;
use crate::report::html;

const MAX_INPUT_LINES: usize = 40;

/// The data for `page.html`.
#[derive(Template)]
#[template(config = "src/askama.toml", path = "hunt/strength/report/page.html")]
struct StrengthPage<'a> {
    report: &'a StrengthReport,
    headline: String,
    /// The headline's CSS class.
    headline_class: &'static str,
    /// The labelled details of the run, such as its time and commit.
    facts: Vec<(&'static str, String)>,
    /// The page's folder, which links are relative to.
    folder: &'a Path,
}

impl StrengthReport {
    pub(crate) fn write_page(&self, run_info: &RunInfo, output: &mut impl Write) -> io::Result<()> {
        let (rating, headline) = self.headline();
        let headline_class = match rating {
            Rating::Good => "good",
            Rating::Inconclusive => "odd",
            Rating::Bad => "bad",
        };
        let facts = html::facts(run_info);
        StrengthPage { report: self, headline, headline_class, facts, folder: &run_info.folder }
            .write_into(output)
    }
}

impl StrengthPage<'_> {
    fn link_to(&self, file: &str) -> String {
        html::links::relative_url(Path::new(file), self.folder).unwrap_or_default()
    }
}

impl SavedInput {
    /// Returns the start of the input, or `None` if it is hidden.
    fn first_lines(&self) -> Option<String> {
        let mut lines = self.text.as_ref()?.lines();
        let mut shown: Vec<String> = lines.by_ref().take(MAX_INPUT_LINES).map(shortened).collect();
        if lines.next().is_some() {
            shown.push("…".into());
        }
        Some(shown.join("\n"))
    }
}
