//! An input or output as lines of tokens, and the edits that change it.
//!
//! Shrinking, `strength`'s variations and the probes all use this model. Tokens are byte ranges, so an edit leaves the
//! rest of the text exactly as it was.

use std::ops::Range;

use bstr::ByteSlice;

/// A range of bytes in a [`Text`].
pub(super) type Span = Range<usize>;

/// A text, split into lines and into tokens that are separated by ASCII whitespace.
pub(super) struct Text {
    pub(super) bytes: Vec<u8>,
    pub(super) lines: Vec<Line>,
}

/// One line of a [`Text`].
pub(super) struct Line {
    /// The whole line, including its line ending.
    pub(super) span: Span,
    pub(super) tokens: Vec<Span>,
}

impl Text {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        let mut lines = Vec::new();
        let mut offset = 0;
        for line in bytes.lines_with_terminator() {
            let span = offset..offset + line.len();
            let mut tokens = Vec::new();
            for token in line.split(u8::is_ascii_whitespace) {
                if !token.is_empty() {
                    tokens.push(offset..offset + token.len());
                }
                offset += token.len() + 1;
            }
            offset = span.end;
            lines.push(Line { span, tokens });
        }
        Self { bytes, lines }
    }

    pub(super) fn get(&self, span: &Span) -> &[u8] {
        &self.bytes[span.clone()]
    }

    /// Iterates over all tokens, in order.
    pub(super) fn tokens(&self) -> impl Iterator<Item = &Span> {
        self.lines.iter().flat_map(|line| &line.tokens)
    }

    /// Reads a token as a [`Decimal`] that has no decimal places.
    pub(super) fn integer(&self, token: &Span) -> Option<i64> {
        Decimal::parse(self.get(token)).filter(|number| number.places == 0).map(|number| number.digits)
    }

    /// Groups the lines from index `first` on into blocks, and returns each block's range of line indices.
    ///
    /// A block is a run of lines with the same number of tokens. It is often a matrix, or a list of edges or queries.
    pub(super) fn blocks(&self, first: usize) -> Vec<Range<usize>> {
        let mut blocks = Vec::new();
        let mut start = first;
        for block in self.lines[first..].chunk_by(|left, right| left.tokens.len() == right.tokens.len()) {
            blocks.push(start..start + block.len());
            start += block.len();
        }
        blocks
    }

    /// Returns the bytes that a non-empty range of lines covers, including the last line ending.
    pub(super) fn span_of_lines(&self, lines: &Range<usize>) -> Span {
        self.lines[lines.start].span.start..self.lines[lines.end - 1].span.end
    }

    /// Returns a copy of the text with one span replaced.
    pub(super) fn replaced(&self, span: &Span, replacement: impl AsRef<[u8]>) -> Vec<u8> {
        [&self.bytes[..span.start], replacement.as_ref(), &self.bytes[span.end..]].concat()
    }

    /// Returns a copy of the text with `edit` applied, or `None` if the edit's spans overlap.
    pub(super) fn edited(&self, edit: &Edit) -> Option<Vec<u8>> {
        let mut replacements: Vec<&(Span, Vec<u8>)> = edit.0.iter().collect();
        replacements.sort_by_key(|(span, _)| span.start);
        let mut edited = Vec::with_capacity(self.bytes.len());
        let mut copied = 0;
        for (span, replacement) in replacements {
            edited.extend(self.bytes.get(copied..span.start)?);
            edited.extend(replacement);
            copied = span.end;
        }
        edited.extend(&self.bytes[copied..]);
        Some(edited)
    }
}

impl Line {
    /// Returns the bytes to delete in order to remove a non-empty range of this line's tokens. They include the
    /// whitespace on one side, so that the remaining tokens stay evenly spaced.
    pub(super) fn span_to_remove(&self, tokens: &Range<usize>) -> Span {
        let first = &self.tokens[tokens.start];
        match self.tokens.get(tokens.end) {
            Some(next) => first.start..next.start,
            None => {
                let previous = tokens.start.checked_sub(1).map(|index| &self.tokens[index]);
                previous.map_or(first.start, |previous| previous.end)..self.tokens[tokens.end - 1].end
            }
        }
    }
}

/// Spans of a [`Text`] that are replaced together, each with its replacement. They may be in any order.
#[derive(Clone, Default)]
pub(super) struct Edit(Vec<(Span, Vec<u8>)>);

impl Edit {
    pub(super) fn deleting(spans: impl IntoIterator<Item = Span>) -> Self {
        spans.into_iter().map(|span| (span, Vec::new())).collect()
    }

    /// Adds one more replacement.
    pub(super) fn replacing(mut self, span: &Span, replacement: impl Into<Vec<u8>>) -> Self {
        self.0.push((span.clone(), replacement.into()));
        self
    }

    /// The offset of the span that was added first.
    pub(super) fn start(&self) -> Option<usize> {
        self.0.first().map(|(span, _)| span.start)
    }
}

impl<T: Into<Vec<u8>>> FromIterator<(Span, T)> for Edit {
    fn from_iter<I: IntoIterator<Item = (Span, T)>>(replacements: I) -> Self {
        Self(replacements.into_iter().map(|(span, replacement)| (span, replacement.into())).collect())
    }
}

/// A number in fixed-point notation. `-1.25` has the digits -125 and two places.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    pub(super) digits: i64,
    pub(super) places: u32,
}

impl Decimal {
    /// Parses a number as a program would print it. A token such as `007` or `+7` is a string, not a number.
    pub(super) fn parse(token: &[u8]) -> Option<Self> {
        const MAX_PLACES: usize = 15;
        let token = token.to_str().ok()?;
        let (whole, fraction) = token.split_once('.').unwrap_or((token, ""));
        let magnitude = whole.strip_prefix('-').unwrap_or(whole);
        let is_canonical = magnitude == "0" || magnitude.starts_with(|first| matches!(first, '1'..='9'));
        if !is_canonical || fraction.len() > MAX_PLACES {
            return None;
        }
        Some(Self { digits: [whole, fraction].concat().parse().ok()?, places: fraction.len() as u32 })
    }
}

impl std::fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.places == 0 {
            return write!(formatter, "{}", self.digits);
        }
        let unit = 10u64.pow(self.places);
        let sign = if self.digits < 0 { "-" } else { "" };
        let magnitude = self.digits.unsigned_abs();
        write!(formatter, "{sign}{}.{:02$}", magnitude / unit, magnitude % unit, self.places as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_canonical_numbers_are_integers() {
        let text = Text::new(b"2 07 +7\n\n-5\t6 1.5\r\n".into());
        let integers: Vec<_> = text.tokens().map(|token| text.integer(token)).collect();
        assert_eq!(integers, [Some(2), None, None, Some(-5), Some(6), None]);
        assert_eq!(text.blocks(0), [0..1, 1..2, 2..3]);
    }

    #[test]
    fn removing_tokens_keeps_the_rest_evenly_spaced() {
        let text = Text::new(b"a b c\n".into());
        let without = |tokens: Range<usize>| text.replaced(&text.lines[0].span_to_remove(&tokens), "");
        assert_eq!([0..1, 1..2, 1..3, 0..3].map(without), [&b"b c\n"[..], b"a c\n", b"a\n", b"\n"]);
    }

    #[test]
    fn an_edit_applies_in_any_order_unless_it_overlaps() {
        let text = Text::new(b"1 2 3".into());
        assert_eq!(text.edited(&Edit::deleting(Some(3..5)).replacing(&(0..1), "x")).unwrap(), b"x 2");
        assert_eq!(text.edited(&Edit::deleting([0..3, 2..4])), None);
    }
}
