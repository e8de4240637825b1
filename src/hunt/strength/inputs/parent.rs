//! A valid input that new ones are derived from, and random choices of the parts of it that tend to belong together.

use std::ops::Range;

use bstr::ByteSlice;

use crate::hunt::text::{Decimal, Edit, Span, Text};
use crate::problems::random::Random;

/// The position of a token: the index of its line, and its index in that line.
pub(super) type Position = (usize, usize);

/// An input that is being varied. Every line ends with `\n` and has at least one token, which may be empty.
pub(super) struct ParentInput {
    pub(super) text: Text,
}

impl ParentInput {
    /// Returns `None` if `input` is blank or is not UTF-8.
    pub(super) fn new(input: &[u8]) -> Option<Self> {
        if !input.is_utf8() || input.trim_ascii().is_empty() {
            return None;
        }
        let mut bytes = Vec::with_capacity(input.len() + 1);
        for line in input.lines() {
            // Many generators print a space after each number, including the last.
            let trimmed = line.trim_ascii_end();
            let is_padded_list = trimmed.len() < line.len()
                && line
                    .fields_with(|character| character.is_ascii_whitespace())
                    .all(|token| Decimal::parse(token).is_some());
            bytes.extend(if is_padded_list { trimmed } else { line });
            bytes.push(b'\n');
        }

        // A line whose tokens are not separated by single spaces, such as a row of a map, counts as one token.
        let mut text = Text::new(bytes);
        for line in &mut text.lines {
            let content = line.span.start..line.span.end - 1;
            let spaces = text.bytes[content.clone()].iter().filter(|byte| **byte == b' ').count();
            let in_tokens: usize = line.tokens.iter().map(Span::len).sum();
            if line.tokens.len() != spaces + 1 || in_tokens + spaces != content.len() {
                line.tokens = vec![content];
            }
        }
        Some(Self { text })
    }

    /// Applies `edit` in place. It returns `None` and changes nothing if the result would be no use as an input.
    pub(super) fn apply(&mut self, edit: &Edit) -> Option<()> {
        if edit.start().is_some() {
            *self = Self::new(&self.text.edited(edit)?)?;
        }
        Some(())
    }

    pub(super) fn span(&self, (line, index): Position) -> Span {
        self.text.lines[line].tokens[index].clone()
    }

    pub(super) fn token(&self, position: Position) -> &[u8] {
        self.text.get(&self.span(position))
    }

    /// Returns a line with its line ending.
    pub(super) fn line(&self, line: usize) -> &[u8] {
        self.text.get(&self.text.lines[line].span)
    }

    /// Returns the number of tokens in a line.
    pub(super) fn width(&self, line: usize) -> usize {
        self.text.lines[line].tokens.len()
    }

    /// Picks a block of lines. The first line usually counts as a header, even if it looks like the lines below it.
    pub(super) fn random_block(&self, random: &mut Random) -> Range<usize> {
        if self.text.lines.len() == 1 || random.one_in(6) {
            return if random.one_in(2) { 0..1 } else { self.text.blocks(0).swap_remove(0) };
        }
        let mut blocks = self.text.blocks(1);
        blocks.swap_remove(random.below(blocks.len()))
    }

    /// Picks one token, with a bias towards the first line.
    pub(super) fn random_position(&self, random: &mut Random) -> Position {
        let block = if random.one_in(3) { 0..1 } else { self.random_block(random) };
        let line = block.start + random.below(block.len());
        (line, random.below(self.width(line)))
    }

    /// Picks a row, a column or the whole of one block.
    pub(super) fn random_positions(&self, random: &mut Random) -> Vec<Position> {
        let mut lines = self.random_block(random);
        let mut columns = 0..self.width(lines.start);
        match random.below(4) {
            0 => {
                let line = lines.start + random.below(lines.len());
                lines = line..line + 1;
            }
            1 | 2 if lines.len() > 1 => {
                let column = random.below(columns.len());
                columns = column..column + 1;
            }
            _ => {}
        }
        lines.flat_map(|line| columns.clone().map(move |column| (line, column))).collect()
    }

    /// Reads the numbers among the tokens at `positions`. It returns `None` if there are none, or if one overflows.
    pub(super) fn numbers(&self, positions: &[Position]) -> Option<Numbers> {
        let parse =
            |position: &Position| Some((self.span(*position), Decimal::parse(self.token(*position))?));
        let (spans, numbers): (Vec<Span>, Vec<Decimal>) = positions.iter().filter_map(parse).unzip();
        let places = numbers.iter().map(|number| number.places).max()?;
        let scale = |number: &Decimal| number.digits.checked_mul(10i64.pow(places - number.places));
        Some(Numbers { spans, values: numbers.iter().map(scale).collect::<Option<_>>()?, places })
    }
}

/// Some of an input's numbers, scaled to a common number of decimal places so that they can be treated as integers.
pub(super) struct Numbers {
    spans: Vec<Span>,
    /// The values, in units of the last decimal place.
    pub(super) values: Vec<i64>,
    places: u32,
}

impl Numbers {
    /// Converts a whole number to the unit of `values`.
    pub(super) fn scaled(&self, whole: i64) -> i64 {
        whole.saturating_mul(10i64.pow(self.places))
    }

    /// Returns the edit that writes the current values back to the input.
    pub(super) fn into_edit(self) -> Edit {
        let tokens =
            self.values.into_iter().map(|digits| Decimal { digits, places: self.places }.to_string());
        self.spans.into_iter().zip(tokens).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_share_their_decimal_places_and_other_tokens_stay() {
        let mut input = ParentInput::new(b"-0.5 2 1.25 007 a.b\n#  #\n\n").unwrap();
        let mut numbers = input.numbers(&[0, 1, 2, 3, 4].map(|index| (0, index))).unwrap();
        assert_eq!(numbers.values, [-50, 200, 125]);
        numbers.values[2] = numbers.scaled(3) + 1;
        input.apply(&numbers.into_edit()).unwrap();
        assert_eq!(input.text.bytes, b"-0.50 2.00 3.01 007 a.b\n#  #\n\n");
        assert_eq!(input.text.blocks(0), [0..1, 1..3]);
    }

    #[test]
    fn a_trailing_space_is_dropped_from_a_list_and_kept_in_a_map() {
        let input = ParentInput::new(b"1 2 \r\n# \n").unwrap();
        let tokens: Vec<&[u8]> = input.text.tokens().map(|token| input.text.get(token)).collect();
        assert_eq!(tokens, [&b"1"[..], b"2", b"# "]);
    }
}
