//! Shows what `strength` found as a page: each hole with its source line and its input.

use std::io::{self, Write};
use std::path::Path;

use askama::Template;
use bstr::ByteSlice;

use super::outcome::{Hole, Strength, Witness};
use super::render::{Mood, change_line, failure_text, short};
use crate::checkers::visible::escape;
use crate::model::RunInfo;
use crate::report::html;

const MOST_INPUT_LINES: usize = 40;

#[derive(Template)]
#[template(config = "src/askama.toml", path = "strength/page.html")]
struct Page<'a> {
    found: &'a Strength,
    /// A class of the style sheet.
    mood: &'static str,
    headline: String,
    facts: Vec<(&'static str, String)>,
    folder: &'a Path,
}

impl Strength {
    pub(crate) fn write_page(&self, run_info: &RunInfo, output: &mut impl Write) -> io::Result<()> {
        let (mood, headline) = self.headline();
        let mood = match mood {
            Mood::Good => "good",
            Mood::Unsure => "odd",
            Mood::Bad => "bad",
        };
        let facts = html::facts(run_info);
        Page { found: self, mood, headline, facts, folder: &run_info.folder }.write_into(output)
    }
}

impl Page<'_> {
    /// Those in one slice have one witness.
    fn holes_by_witness(&self) -> impl Iterator<Item = &[Hole]> {
        self.found.holes.chunk_by(|left, right| left.witness.input == right.witness.input)
    }

    fn address_of(&self, file: &str) -> String {
        html::links::address_of(Path::new(file), self.folder).unwrap_or_default()
    }
}

impl Witness {
    /// `None` if it may hold some of a hidden case.
    fn opening(&self) -> Option<String> {
        let mut lines = self.text.as_ref()?.lines();
        let mut shown: Vec<String> = lines.by_ref().take(MOST_INPUT_LINES).map(short).collect();
        if lines.next().is_some() {
            shown.push("…".into());
        }
        Some(shown.join("\n"))
    }
}
