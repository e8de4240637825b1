//! Shows what accepting would change.

use std::fmt::Write;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::Proposal;
use super::capture::CapturedFile;
use crate::checkers::visible::{escape, shortened};
use crate::error::Result;
use crate::files::{self, Content};
use crate::report::render::terminal::{BAD, GOOD, STRONG};
use crate::units::{Bytes, counted};

/// After this many diffs, files are only named.
const MOST_DIFFS: usize = 50;
const MOST_LINES: usize = 20;
const LONGEST_LINE: usize = 200;

impl Proposal {
    /// A diff of each file that would change, for the terminal. A hidden case's files are only named.
    pub(crate) fn preview(&self) -> Result<String> {
        let mut text = String::new();
        let mut diffs = 0;
        for change in &self.changes {
            for file in &change.files {
                let old = Content::open(file.path()).ok();
                let verb = if old.is_some() { "change" } else { "create" };
                let name = files::name_text(files::relative_to_current_dir(file.path()));
                let size = Bytes(file.range.end - file.range.start);
                let _ = writeln!(text, "{STRONG}{verb} {}{STRONG:#} ({size})", escape(&name));
                if !change.is_hidden && diffs < MOST_DIFFS {
                    diffs += 1;
                    text += &self.diff(old, file)?;
                }
            }
        }
        Ok(text)
    }

    fn diff(&self, old: Option<Content>, file: &CapturedFile) -> Result<String> {
        let old = old.unwrap_or(Content::Small(Vec::new()));
        match (old, self.saved.content(file)?) {
            (Content::Small(old), Content::Small(new)) => Ok(changed_lines(&old, &new)),
            _ => Ok("    too large to show; the run's report has the first difference\n".into()),
        }
    }
}

fn changed_lines(old: &[u8], new: &[u8]) -> String {
    let old = visible_lines(old);
    let new = visible_lines(new);
    let old: Vec<&str> = old.iter().map(String::as_str).collect();
    let new: Vec<&str> = new.iter().map(String::as_str).collect();
    let diff = TextDiff::configure().timeout(Duration::from_millis(200)).diff_slices(&old, &new);
    let mut changes = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
    let mut text = String::new();
    for change in changes.by_ref().take(MOST_LINES) {
        let (style, sign) = if change.tag() == ChangeTag::Delete { (BAD, '-') } else { (GOOD, '+') };
        let line = shortened(change.value(), LONGEST_LINE);
        let _ = writeln!(text, "    {style}{sign}{line}{style:#}");
    }
    let others = changes.count();
    if others > 0 {
        let _ = writeln!(text, "    … and {}", counted(others, "more line"));
    }
    text
}

fn visible_lines(bytes: &[u8]) -> Vec<String> {
    let visible = |line: &[u8]| match line.strip_suffix(b"\n") {
        Some(line) => escape(line).into(),
        None => format!("{} (no line end)", escape(line)),
    };
    bytes.split_inclusive(|byte| *byte == b'\n').map(visible).collect()
}
