//! Guesses at ways to make an input simpler, without knowing its format. Most guesses give an invalid input, which
//! the validators then reject.
//!
//! An input usually says how many lines, tokens or characters follow. So each deletion is also tried together with
//! lowering a number that could be that count.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::text::{Edit, Line, Span, Text};

/// How many positions a deletion of each size is tried at.
const MAX_POSITIONS: usize = 16;
/// How many numbers at the start of the input, and how many just before a deletion, may be its count.
const MAX_COUNT_CANDIDATES: usize = 12;
/// How many numbers are lowered one at a time.
const MAX_LOWERED_NUMBERS: usize = 100;
/// How many groups of similar lines get deletions. The largest come first.
const MAX_GROUPS: usize = 8;
/// How many lines the first test of a multi-test input may have.
const MAX_TEST_LINES: usize = 40;

/// The candidate simplifications of one input, with the largest deletions first.
///
/// Each is stored as an edit and applied on demand, because a large input has thousands of them.
pub(super) struct Simplifications {
    text: Text,
    edits: Vec<Edit>,
}

impl Simplifications {
    pub(super) fn of(input: Vec<u8>) -> Self {
        let text = Text::new(input);
        // This is more lenient than `Text::integer`, since a string of digits gets shorter by being lowered too.
        let number = |span: &Span| {
            let value = str::from_utf8(text.get(span)).ok()?.parse::<i64>().ok()?.into();
            Some(Number { span: span.clone(), value })
        };
        let numbers: Vec<Number> = text.tokens().filter_map(number).collect();
        let mut list = EditList { text: &text, numbers: &numbers, edits: Vec::new() };
        list.delete_tests();
        list.delete_lines();
        list.delete_tokens();
        list.delete_characters();
        list.delete_largest_values();
        list.lower_numbers();
        let edits = list.edits;
        Self { text, edits }
    }

    pub(super) fn count(&self) -> usize {
        self.edits.len()
    }

    /// Returns the candidate at `index`, if it is shorter than the input, or as long and lexicographically smaller.
    /// That order guarantees that shrinking ends.
    pub(super) fn get(&self, index: usize) -> Option<Vec<u8>> {
        let input = &self.text.bytes;
        let edited = self.text.edited(self.edits.get(index)?)?;
        ((edited.len(), &edited) < (input.len(), input)).then_some(edited)
    }
}

/// An integer token. Its value is widened so that arithmetic on it cannot overflow.
struct Number {
    span: Span,
    value: i128,
}

impl Number {
    /// Extends `edit` so that it also gives this number a new value.
    fn set_in(&self, edit: Edit, value: i128) -> Edit {
        edit.replacing(&self.span, value.to_string())
    }
}

/// Collects the edits for one input. Each method adds one kind.
struct EditList<'a> {
    text: &'a Text,
    numbers: &'a [Number],
    edits: Vec<Edit>,
}

impl EditList<'_> {
    /// Adds `deletion`, which removes `removed` out of `total` items. It is added once with each earlier number that
    /// could be their count lowered to match, and once by itself.
    fn add_with_counts(&mut self, deletion: Edit, removed: usize, total: usize) {
        let start = deletion.start().unwrap_or(0);
        let before = &self.numbers[..self.numbers.partition_point(|number| number.span.end <= start)];
        let first = before.iter().take(MAX_COUNT_CANDIDATES);
        let nearest = before.iter().skip(MAX_COUNT_CANDIDATES).rev().take(MAX_COUNT_CANDIDATES);
        // A count may be off by one: a tree has n - 1 edges, and a header line may look like the lines below it.
        let counts = first.chain(nearest).filter(|number| number.value.abs_diff(total as i128) <= 1);
        for count in counts.take(3) {
            self.edits.push(count.set_in(deletion.clone(), count.value - removed as i128));
        }
        self.edits.push(deletion);
    }

    /// For an input that starts with its number of tests, keeps only the first test or deletes it. Where that test
    /// ends is unknown, so each line is tried.
    fn delete_tests(&mut self) {
        let lines = &self.text.lines;
        let Some(count) = self.numbers.first().filter(|count| count.value > 1 && lines[0].tokens.len() == 1)
        else {
            return;
        };
        for second_test in lines.iter().skip(2).take(MAX_TEST_LINES).map(|line| line.span.start) {
            self.edits.push(count.set_in(Edit::deleting(Some(second_test..self.text.bytes.len())), 1));
            self.edits
                .push(count.set_in(Edit::deleting(Some(lines[1].span.start..second_test)), count.value - 1));
        }
    }

    /// Deletes lines from each of the longest blocks, and then from the input as a whole.
    fn delete_lines(&mut self) {
        let mut blocks = self.text.blocks(0);
        blocks.sort_by_key(|block| Reverse(block.len()));
        blocks.truncate(MAX_GROUPS);
        if blocks.len() > 1 {
            blocks.push(0..self.text.lines.len());
        }
        for block in blocks {
            let only_line = (block.len() == 1).then_some(0..1);
            for chunk in chunks_to_delete(block.len()).into_iter().chain(only_line) {
                let span = self.text.span_of_lines(&(block.start + chunk.start..block.start + chunk.end));
                self.add_with_counts(Edit::deleting(Some(span)), chunk.len(), block.len());
            }
        }
    }

    /// Deletes tokens. Lines with equally many may be the rows of a matrix or parallel arrays, so they also lose the
    /// same columns together.
    fn delete_tokens(&mut self) {
        let mut by_length: BTreeMap<usize, Vec<&Line>> = BTreeMap::new();
        for line in &self.text.lines {
            by_length.entry(line.tokens.len()).or_default().push(line);
        }
        self.delete_columns(by_length, Line::span_to_remove);
    }

    /// Deletes characters from the lines that are a single token, such as strings and the rows of a grid.
    fn delete_characters(&mut self) {
        let mut by_length: BTreeMap<usize, Vec<&Line>> = BTreeMap::new();
        for line in &self.text.lines {
            if let [token] = &line.tokens[..] {
                by_length.entry(token.len()).or_default().push(line);
            }
        }
        self.delete_columns(by_length, |line, columns| {
            let start = line.tokens[0].start;
            start + columns.start..start + columns.end
        });
    }

    /// Deletes ranges of columns from lines of the same length. `span_of` locates such a range in one line.
    fn delete_columns(
        &mut self,
        lines_by_length: BTreeMap<usize, Vec<&Line>>,
        span_of: impl Fn(&Line, &Range<usize>) -> Span,
    ) {
        for (length, lines) in lines_by_length.into_iter().rev().take(MAX_GROUPS) {
            for lines in subsets_to_edit(&lines) {
                for columns in chunks_to_delete(length) {
                    let deletion = Edit::deleting(lines.iter().map(|line| span_of(line, &columns)));
                    self.add_with_counts(deletion, columns.len(), length);
                }
            }
        }
    }

    /// Lowers a number in the first line, and deletes the values that then exceed it, or their whole lines. This
    /// shrinks permutations and graphs.
    fn delete_largest_values(&mut self) {
        let lines = &self.text.lines;
        let Some(header) = lines.first() else { return };
        let in_header = self.numbers.partition_point(|number| number.span.end <= header.span.end);
        let (bounds, values) = self.numbers.split_at(in_header);
        for bound in bounds.iter().take(3).filter(|bound| bound.value > 1) {
            for new_bound in [bound.value / 2, bound.value - 1] {
                let too_large: Vec<&Number> =
                    values.iter().filter(|number| number.value > new_bound).collect();
                let line_of =
                    |number: &&Number| lines.partition_point(|line| line.span.end <= number.span.start);
                let mut rows: Vec<usize> = too_large.iter().map(line_of).collect();
                rows.dedup();

                let tokens = rows.iter().flat_map(|row| spans_to_remove(&lines[*row], &too_large));
                self.edits.push(bound.set_in(Edit::deleting(tokens), new_bound));

                let without_lines = Edit::deleting(rows.iter().map(|row| lines[*row].span.clone()));
                let without_lines = bound.set_in(without_lines, new_bound);
                for count in bounds.iter().take(3).filter(|count| count.span != bound.span) {
                    self.edits.push(count.set_in(without_lines.clone(), count.value - rows.len() as i128));
                }
                self.edits.push(without_lines);
            }
        }
    }

    /// Halves all numbers below the first line at once, and then moves single numbers towards zero.
    fn lower_numbers(&mut self) {
        let header_end = self.text.lines.first().map_or(0, |line| line.span.end);
        let values = self.numbers.iter().filter(|number| number.span.start >= header_end);
        let halve = |edit, number: &Number| number.set_in(edit, number.value - number.value / 2);
        self.edits.push(values.fold(Edit::default(), halve));
        for number in self.numbers.iter().take(MAX_LOWERED_NUMBERS) {
            let value = number.value;
            let mut lower = vec![0, 1, value / 10, value / 2, value - value / 8, value - value.signum()];
            lower.retain(|other| other.unsigned_abs() < value.unsigned_abs());
            lower.dedup();
            self.edits.extend(lower.into_iter().map(|other| number.set_in(Edit::default(), other)));
        }
    }
}

/// Lists ranges of `0..length` to try deleting: halves, then quarters, and so on down to single items.
fn chunks_to_delete(length: usize) -> Vec<Range<usize>> {
    let mut chunks = Vec::new();
    let mut size = length;
    while size > 1 {
        size = size.div_ceil(2);
        let count = length.div_ceil(size);
        let starts = (0..count).rev().step_by(count.div_ceil(MAX_POSITIONS)).map(|index| index * size);
        chunks.extend(starts.map(|start| start..length.min(start + size)));
    }
    chunks
}

/// Lists the subsets of `items` to edit together: all of them, all but the first (which may be a header), and each of
/// the first three by itself.
fn subsets_to_edit<T>(items: &[T]) -> Vec<&[T]> {
    const MAX_TOGETHER: usize = 2000;
    let mut subsets = Vec::new();
    if (2..=MAX_TOGETHER).contains(&items.len()) {
        subsets.push(items);
    }
    if (3..=MAX_TOGETHER).contains(&items.len()) {
        subsets.push(&items[1..]);
    }
    subsets.extend(items.chunks(1).take(3));
    subsets
}

/// Returns the spans to delete in order to remove the `unwanted` numbers from a line. They must be in text order.
fn spans_to_remove(line: &Line, unwanted: &[&Number]) -> Vec<Span> {
    let is_unwanted =
        |token: &Span| unwanted.binary_search_by_key(&token.start, |number| number.span.start).is_ok();
    let mut spans = Vec::new();
    let mut start = 0;
    for run in line.tokens.chunk_by(|left, right| is_unwanted(left) == is_unwanted(right)) {
        if is_unwanted(&run[0]) {
            spans.push(line.span_to_remove(&(start..start + run.len())));
        }
        start += run.len();
    }
    spans
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn simpler(input: &str) -> Vec<String> {
        let simplifications = Simplifications::of(input.into());
        let edited = (0..simplifications.count()).filter_map(|index| simplifications.get(index));
        edited.map(|bytes| String::from_utf8(bytes).unwrap()).collect()
    }

    #[test]
    fn a_count_is_lowered_when_its_items_are_removed() {
        for (input, wanted) in [
            ("4\n7 8 9 6\n", "2\n7 8\n"),
            ("3 5\n7 8 9\n4 4 6\n", "2 5\n8 9\n4 6\n"),
            ("9 3\n1 2\n3 4\n5 6\n", "9 2\n1 2\n5 6\n"),
            ("2 3\n#.#\n..#\n", "2 2\n##\n.#\n"),
            ("5\n3 5 1 4 2\n", "2\n1 2\n"),
            ("4\n1 2\n1 4\n2 3\n", "3\n1 2\n2 3\n"),
            ("3 2\n1 3\n1 2\n", "2 1\n1 2\n"),
            ("2\n1\n5\n2\n6 7\n", "1\n2\n6 7\n"),
            ("-1000 7", "-100 7"),
        ] {
            assert!(simpler(input).contains(&wanted.to_string()), "{input:?}: {:?}", simpler(input));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_only_gets_simpler(input in "(-?[0-9]{1,2}|[a ]{1,3}|\n|\r\n| |9{38}){0,24}") {
            for edited in simpler(&input) {
                prop_assert!((edited.len(), &edited) < (input.len(), &input));
            }
        }
    }
}
