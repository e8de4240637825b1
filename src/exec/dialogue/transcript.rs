//! Keeps the first lines of a dialogue for the report, and counts its messages.

use crate::checkers::visible;

const KEPT_LINES: usize = 40;
const KEPT_LINE_BYTES: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sender {
    Solution,
    Interactor,
}

struct Line {
    sender: Sender,
    start: Vec<u8>,
    is_complete: bool,
}

#[derive(Default)]
pub(super) struct Transcript {
    lines: Vec<Line>,
    is_cut_short: bool,
    last_sender: Option<Sender>,
    /// How often the sender changed.
    pub(super) messages: u32,
    pub(super) solution_words: usize,
}

impl Transcript {
    pub(super) fn push(&mut self, sender: Sender, chunk: &[u8]) {
        if self.last_sender.replace(sender) != Some(sender) {
            self.messages = self.messages.saturating_add(1);
        }
        if sender == Sender::Solution {
            self.solution_words += memchr::memchr2_iter(b'\n', b' ', chunk).count();
        }
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            if self.is_cut_short {
                return;
            }
            self.push_piece(sender, piece);
        }
    }

    fn push_piece(&mut self, sender: Sender, piece: &[u8]) {
        let continued = self.lines.pop_if(|line| line.sender == sender && !line.is_complete);
        if self.lines.len() == KEPT_LINES {
            self.is_cut_short = true;
            return;
        }
        let mut start = continued.map(|line| line.start).unwrap_or_default();
        // One byte more shows that the line was cut.
        let free_bytes = KEPT_LINE_BYTES + 1 - start.len();
        start.extend(piece.strip_suffix(b"\n").unwrap_or(piece).iter().take(free_bytes));
        self.lines.push(Line { sender, start, is_complete: piece.ends_with(b"\n") });
    }

    /// Escaped lines that start with `> ` from the solution, or `< ` to it.
    pub(super) fn into_lines(self) -> Vec<String> {
        let mut lines = Vec::new();
        for Line { sender, start, .. } in &self.lines {
            let mark = if *sender == Sender::Solution { '>' } else { '<' };
            let more = if start.len() > KEPT_LINE_BYTES { "…" } else { "" };
            lines
                .push(format!("{mark} {}{more}", visible::escape_line(visible::cut(start, KEPT_LINE_BYTES))));
        }
        if self.is_cut_short {
            lines.push("… the rest of the dialogue is left out".into());
        }
        lines
    }
}
