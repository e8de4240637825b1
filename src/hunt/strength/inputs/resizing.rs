//! Gives a count in an input a new value, and resizes whatever it seems to count to match.

use bstr::{ByteSlice, join};

use super::bounds::Bounds;
use super::parent::ParentInput;
use crate::hunt::text::Edit;
use crate::problems::random::Random;

/// Roughly how many bytes an input may grow by, if it should stay small and if it should become large.
const SMALL_GROWTH: usize = 1 << 15;
const LARGE_GROWTH: usize = 8 << 20;

/// Resizes `input`, which grows to one of the `bounds` if `is_large`. It returns `None` if it would grow too much.
pub(super) fn resize(
    input: &mut ParentInput,
    bounds: &Bounds,
    is_large: bool,
    random: &mut Random,
) -> Option<()> {
    let position =
        if random.one_in(4) { input.random_position(random) } else { (0, random.below(input.width(0))) };
    let (token, span) = (input.token(position), input.span(position));
    let count = token.to_str().ok()?.parse::<usize>().ok().filter(|count| (1..LARGE_GROWTH).contains(count));
    let Some(old_count) = count else {
        // The token is no count. It may be a string whose length is stated nowhere.
        let length = pick_count(token.len(), bounds, is_large, random)?;
        return input.apply(&Edit::default().replacing(&span, resized_string(token, length, random)?));
    };
    let new_count = pick_count(old_count, bounds, is_large, random)?;
    input.apply(&Edit::default().replacing(&span, new_count.to_string()))?;

    // A count may equal some other length by chance, so each kind of length is sometimes left alone.
    let [resizes_blocks, resizes_lines, resizes_strings] = [(); 3].map(|()| !random.one_in(4));
    let bytes_left = if is_large { LARGE_GROWTH } else { SMALL_GROWTH };
    let mut resizer = Resizer { old_count, new_count, bytes_left, first_line: position.0 + 1, random };
    if resizes_blocks {
        input.apply(&resizer.resize_blocks(input)?)?;
    }
    if resizes_lines {
        input.apply(&resizer.resize_lines(input)?)?;
    }
    if resizes_strings {
        input.apply(&resizer.resize_strings(input)?)?;
    }
    Some(())
}

/// Picks a new value for `count`.
fn pick_count(count: usize, bounds: &Bounds, is_large: bool, random: &mut Random) -> Option<usize> {
    let bound = bounds.pick_up_to(if is_large { 1_000_000 } else { 300 }, random);
    let picked = match random.below(8) {
        _ if is_large => bound,
        0 | 1 => count as i64 + 1,
        2 => count as i64 - 1,
        3 => random.between(1, 3),
        4 | 5 => random.between(1, 12),
        6 => bound,
        _ => random.between(1, 60),
    };
    picked.try_into().ok().filter(|picked| (1..LARGE_GROWTH).contains(picked))
}

/// Resizes the parts of an input whose length matches a count that has changed.
struct Resizer<'a> {
    old_count: usize,
    new_count: usize,
    /// How many more bytes may be added.
    bytes_left: usize,
    /// The first line that may be resized. A count comes before what it counts.
    first_line: usize,
    random: &'a mut Random,
}

impl Resizer<'_> {
    /// Returns the new length for something whose length matches the old count.
    ///
    /// It may be off by one, since a tree has n - 1 edges and a polynomial has n + 1 coefficients.
    fn new_length(&self, length: usize) -> Option<usize> {
        let matches = length.abs_diff(self.old_count) <= 1;
        matches.then(|| length + self.new_count - self.old_count).filter(|new_length| *new_length > 0)
    }

    /// Resizes a list whose items take about `item_bytes` each, if there are enough bytes left.
    fn resize_list(&mut self, items: &mut Vec<&[u8]>, length: usize, item_bytes: usize) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(length.saturating_sub(items.len()) * item_bytes)?;
        resize_with_copies(items, length, self.random);
        Some(())
    }

    /// Changes the number of lines in blocks.
    fn resize_blocks(&mut self, input: &ParentInput) -> Option<Edit> {
        let mut edit = Edit::default();
        for block in input.text.blocks(self.first_line).into_iter().rev() {
            // A single line is more likely to be a list than the only edge of a tree.
            if let Some(length) = self.new_length(block.len())
                && (block.len() > 1 || self.old_count == 1)
            {
                let mut lines = block.clone().map(|line| input.line(line)).collect();
                self.resize_list(&mut lines, length, input.line(block.start).len())?;
                edit = edit.replacing(&input.text.span_of_lines(&block), lines.concat());
            }
        }
        Some(edit)
    }

    /// Changes the number of tokens in lines.
    fn resize_lines(&mut self, input: &ParentInput) -> Option<Edit> {
        let allows_off_by_one = self.random.one_in(3);
        let mut edit = Edit::default();
        for line in &input.text.lines[self.first_line..] {
            if let Some(length) = self.new_length(line.tokens.len())
                && (line.tokens.len() == self.old_count || allows_off_by_one)
            {
                let mut tokens = line.tokens.iter().map(|token| input.text.get(token)).collect();
                self.resize_list(&mut tokens, length, line.tokens[0].len() + 1)?;
                edit = edit.replacing(&(line.span.start..line.span.end - 1), join(" ", tokens));
            }
        }
        Some(edit)
    }

    /// Changes the number of characters in strings.
    fn resize_strings(&mut self, input: &ParentInput) -> Option<Edit> {
        // If a short number has as many digits as the count says, that is chance.
        let is_string = |token: &[u8]| token.len() > 3 || token.to_str_lossy().parse::<i64>().is_err();
        let mut edit = Edit::default();
        for span in input.text.lines[self.first_line..].iter().flat_map(|line| &line.tokens) {
            let token = input.text.get(span);
            if token.len() == self.old_count && is_string(token) {
                self.bytes_left = self.bytes_left.checked_sub(self.new_count)?;
                edit = edit.replacing(span, resized_string(token, self.new_count, self.random)?);
            }
        }
        Some(edit)
    }
}

/// Returns `None` for an empty string, which has no characters to copy.
fn resized_string(string: &[u8], length: usize, random: &mut Random) -> Option<String> {
    let mut characters: Vec<char> = string.chars().collect();
    if characters.is_empty() {
        return None;
    }
    resize_with_copies(&mut characters, length, random);
    Some(characters.into_iter().collect())
}

/// Truncates `items`, or extends it with random copies of the items that it has.
fn resize_with_copies<T: Copy>(items: &mut Vec<T>, length: usize, random: &mut Random) {
    let old_length = items.len();
    items.truncate(length);
    while items.len() < length {
        items.push(items[random.below(old_length)]);
    }
}
