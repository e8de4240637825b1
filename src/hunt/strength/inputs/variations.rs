//! Makes random changes to a valid input, without knowing its format. The validators then say if it is still valid.
//!
//! The changes aim at what test sets tend to miss: ties, extreme values, sorted orders, degenerate trees and small
//! alphabets.

use bstr::ByteSlice;

use super::bounds::Bounds;
use super::parent::{Numbers, ParentInput, Position};
use super::resizing;
use crate::hunt::simplify::Simplifications;
use crate::hunt::text::Edit;
use crate::problems::random::Random;

/// A kind of change to an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Variation {
    /// Changes one number.
    OneNumber,
    /// Refills a row, a column or a block of numbers.
    ManyNumbers,
    /// Reorders lines or tokens.
    Order,
    /// Overwrites a line or a token with a copy of another.
    Duplicate,
    /// Changes the characters of strings.
    Characters,
    /// Replaces a list of edges with another graph.
    Graph,
    /// Changes a count together with what it counts.
    Size,
    /// Applies one of the shrinker's edits.
    Simplify,
}

impl Variation {
    pub(crate) const ALL: [Self; 8] = [
        Self::OneNumber,
        Self::ManyNumbers,
        Self::Order,
        Self::Duplicate,
        Self::Characters,
        Self::Graph,
        Self::Size,
        Self::Simplify,
    ];
}

/// Applies [`Variation`]s to inputs.
pub(crate) struct Variator<'a> {
    pub(crate) random: &'a mut Random,
    pub(crate) bounds: &'a Bounds,
    /// Whether [`Variation::Size`] should grow the input to one of the bounds.
    pub(crate) is_large: bool,
}

impl Variator<'_> {
    /// Returns a changed copy of `original`, or `None` if it has nothing that can be changed in this way.
    pub(crate) fn vary(&mut self, variation: Variation, original: &[u8]) -> Option<Vec<u8>> {
        let mut input = ParentInput::new(original)?;
        let edit = match variation {
            Variation::OneNumber => self.change_number(&input)?,
            Variation::ManyNumbers => self.fill_numbers(&input)?,
            Variation::Order => self.reorder(&input),
            Variation::Duplicate => self.duplicate(&input),
            Variation::Characters => self.change_characters(&input)?,
            Variation::Graph => self.replace_graph(&input)?,
            Variation::Size => {
                resizing::resize(&mut input, self.bounds, self.is_large, self.random)?;
                self.refill(&mut input);
                return Some(input.text.bytes);
            }
            Variation::Simplify => {
                let simplifications = Simplifications::of(original.into());
                return simplifications.get(self.random.below(simplifications.count().max(1)));
            }
        };
        input.text.edited(&edit)
    }

    /// Makes up to two more changes after resizing. The new items are copies of old ones, which few problems allow.
    fn refill(&mut self, input: &mut ParentInput) {
        for _ in 0..self.random.below(3) {
            let edit = match self.random.below(5) {
                0 => self.replace_graph(input),
                1 => self.change_characters(input),
                _ => self.fill_numbers(input),
            };
            input.apply(&edit.unwrap_or_default());
        }
    }

    /// Picks a bound, in the unit of `numbers`.
    fn bound_for(&mut self, numbers: &Numbers) -> i64 {
        numbers.scaled(self.bounds.pick_up_to(i64::MAX, self.random))
    }

    /// Moves one number to a value near itself, another number, zero or a bound.
    fn change_number(&mut self, input: &ParentInput) -> Option<Edit> {
        let mut number = input.numbers(&[input.random_position(self.random)])?;
        let old = number.values[0];
        let other = input.numbers(&[input.random_position(self.random)]).map_or(old, |other| other.values[0]);
        let step = self.random.between(-1, 1);
        number.values[0] = match self.random.below(10) {
            0 | 1 => old.saturating_add(self.random.pick(&[-1, 1, -2, 2])),
            2 => number.scaled(self.random.between(-1, 3)),
            3 => other.saturating_add(step),
            4 => self.random.pick(&[
                old / 2,
                old.saturating_mul(2),
                old.saturating_neg(),
                old.saturating_add(other),
            ]),
            5 => self.random.between(0, old.saturating_mul(2)),
            6 => number.scaled(self.random.between(0, 40)),
            7 => {
                let start = self.random.between(0, 1);
                let bound = self.bound_for(&number);
                start.saturating_add(self.random.between(0, bound))
            }
            _ => self.bound_for(&number).saturating_sub(step.max(0)) * self.random.pick(&[1, 1, 1, -1]),
        };
        Some(number.into_edit())
    }

    /// Refills some numbers with equal, extreme, distinct, nearby or uniformly random values, and may sort them.
    fn fill_numbers(&mut self, input: &ParentInput) -> Option<Edit> {
        let mut numbers = input.numbers(&input.random_positions(self.random))?;
        let (min, max) = self.pick_range(&numbers, input)?;
        let values = &mut numbers.values;
        match self.random.below(8) {
            0 => values.fill(self.random.pick(&[min, max, max])),
            1 => values.fill_with(|| self.random.pick(&[min, max])),
            2 | 3 => self.fill_distinct(values, min, max),
            4 => {
                for value in values.iter_mut() {
                    *value = value.saturating_add(self.random.between(-1, 1)).clamp(min, max);
                }
            }
            _ => values.fill_with(|| self.random.between(min, max)),
        }
        match self.random.below(8) {
            0 | 1 => values.sort_unstable(),
            2 => values.sort_unstable_by(|left, right| right.cmp(left)),
            _ => {}
        }
        Some(numbers.into_edit())
    }

    /// Picks an inclusive range for new values of `numbers`. Narrow ranges cause ties, and wide ones overflows.
    fn pick_range(&mut self, numbers: &Numbers, input: &ParentInput) -> Option<(i64, i64)> {
        let min = *numbers.values.iter().min()?;
        let max = *numbers.values.iter().max()?;
        let width = self.random.pick(&[1, 2, 3, 5, 10, 30]);
        let start = numbers.scaled(self.random.between(0, 1));
        let bound = self.bound_for(numbers);
        let in_header = input.numbers(&[(0, self.random.below(input.width(0)))]);
        let count = in_header.map_or(max, |number| number.values[0]);
        let (one, other) = match self.random.below(10) {
            0 | 1 => (min, max),
            2 => (min, min.saturating_add(width)),
            3 => (max.saturating_sub(width), max),
            4 => (start, numbers.scaled(width)),
            5 => (start, count.saturating_add(start - 1)),
            6 => (min.min(start), bound),
            7 => (bound.saturating_sub(width), bound),
            8 => (numbers.scaled(-width), numbers.scaled(width)),
            _ => (if min < 0 { -bound } else { start }, bound),
        };
        Some((one.min(other), one.max(other)))
    }

    /// Fills `values` with distinct numbers. If the range is too narrow, they are a permutation that starts at `min`.
    fn fill_distinct(&mut self, values: &mut [i64], min: i64, max: i64) {
        let slack = max.saturating_sub(min).saturating_sub(values.len() as i64 - 1).max(0);
        values.fill_with(|| self.random.between(0, slack));
        values.sort_unstable();
        for (index, value) in values.iter_mut().enumerate() {
            *value = value.saturating_add(min).saturating_add(index as i64);
        }
        self.random.shuffle(values);
    }

    /// Permutes the lines of a block, or some of its tokens.
    fn reorder(&mut self, input: &ParentInput) -> Edit {
        let spans: Vec<_> = if self.random.one_in(2) {
            input.text.lines[input.random_block(self.random)].iter().map(|line| line.span.clone()).collect()
        } else {
            input.random_positions(self.random).into_iter().map(|position| input.span(position)).collect()
        };
        let mut contents: Vec<&[u8]> = spans.iter().map(|span| input.text.get(span)).collect();
        self.permute(&mut contents);
        spans.into_iter().zip(contents).collect()
    }

    fn permute<T>(&mut self, items: &mut [T]) {
        match self.random.below(3) {
            0 => items.reverse(),
            1 => items.swap(self.random.below(items.len()), self.random.below(items.len())),
            _ => self.random.shuffle(items),
        }
    }

    /// Makes two lines or two tokens of a block the same.
    fn duplicate(&mut self, input: &ParentInput) -> Edit {
        let positions = input.random_positions(self.random);
        let from = self.random.pick(&positions);
        let to = self.random.pick(&positions);
        if self.random.one_in(3) {
            Edit::default().replacing(&input.text.lines[to.0].span, input.line(from.0))
        } else {
            Edit::default().replacing(&input.span(to), input.token(from))
        }
    }

    /// Changes the characters of some tokens and keeps their lengths. Single digits are left alone.
    fn change_characters(&mut self, input: &ParentInput) -> Option<Edit> {
        let mut positions = input.random_positions(self.random);
        positions.retain(|position| !matches!(input.token(*position), [b'0'..=b'9']));
        let mut characters: Vec<char> =
            positions.iter().flat_map(|position| input.token(*position).chars()).collect();
        if characters.is_empty() {
            return None;
        }
        match self.random.below(5) {
            0 => self.permute(&mut characters),
            1 => {
                let index = self.random.below(characters.len());
                characters[index] = self.similar_character(&characters);
            }
            _ => self.fill_characters(&mut characters),
        }
        let mut characters = characters.into_iter();
        let replacement = |position: Position| {
            let length = input.token(position).chars().count();
            (input.span(position), characters.by_ref().take(length).collect::<String>())
        };
        Some(positions.into_iter().map(replacement).collect())
    }

    /// Picks one of `characters`, or sometimes another letter of the same case or another digit.
    fn similar_character(&mut self, characters: &[char]) -> char {
        let character = self.random.pick(characters);
        let same_class = match character {
            _ if !self.random.one_in(4) => return character,
            'a'..='z' => b"abcz",
            'A'..='Z' => b"ABCZ",
            '0'..='9' => b"0159",
            _ => return character,
        };
        self.random.pick(same_class).into()
    }

    /// Refills `characters` from a random alphabet. Half the time it keeps those that occur only once, such as the
    /// start of a maze.
    fn fill_characters(&mut self, characters: &mut [char]) {
        let size = self.random.pick(&[1, 2, 2, 3, 8, 30]);
        let alphabet: Vec<char> = (0..size).map(|_| self.similar_character(characters)).collect();
        let mut sorted = characters.to_vec();
        sorted.sort_unstable();
        let unique: Vec<char> =
            sorted.chunk_by(char::eq).filter(|same| same.len() == 1).map(|same| same[0]).collect();
        let keeps_unique = self.random.one_in(2);
        for character in
            characters.iter_mut().filter(|character| !keeps_unique || !unique.contains(character))
        {
            *character = self.random.pick(&alphabet);
        }
    }

    /// Treats a block's first two columns as edges, and the input's first number as the number of vertices. The new
    /// edges form a tree, and any that are left over are random.
    fn replace_graph(&mut self, input: &ParentInput) -> Option<Edit> {
        let block = input.random_block(self.random);
        let vertices = input.text.integer(&input.span((0, 0))).filter(|count| *count > 1)?;
        if block.start == 0 || input.width(block.start) < 2 {
            return None;
        }
        let positions: Vec<Position> = block.flat_map(|line| [(line, 0), (line, 1)]).collect();
        let mut ends = input.numbers(&positions).filter(|ends| ends.values.len() == positions.len())?;
        let first_vertex = i64::from(!ends.values.contains(&0));
        // A vertex's parent is at most this far before it. So 1 gives a path, and `vertices` a shallow tree.
        let max_distance = self.random.pick(&[1, 2, vertices, vertices]);
        for (edge, pair) in (1..).zip(ends.values.chunks_mut(2)) {
            let child = if edge < vertices { edge } else { self.random.between(1, vertices - 1) };
            let min_parent = if edge < vertices { (child - max_distance).max(0) } else { 0 };
            pair.copy_from_slice(&[
                first_vertex + self.random.between(min_parent, child - 1),
                first_vertex + child,
            ]);
        }
        Some(ends.into_edit())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn variations_of(input: &str, variation: Variation, is_large: bool, tries: u64) -> Vec<String> {
        let bounds = &Bounds::in_sources(&[b"1000".into()]);
        let one = |stream| {
            let mut variator = Variator { random: &mut Random::new(1, stream), bounds, is_large };
            String::from_utf8(variator.vary(variation, input.as_bytes())?).ok()
        };
        (0..tries).filter_map(one).collect()
    }

    #[test]
    fn the_usual_edge_cases_come_up() {
        for (input, variation, wanted) in [
            ("3\n4 9 6\n", Variation::ManyNumbers, "3\n1000 1000 1000\n"),
            ("3\n4 9 6\n", Variation::ManyNumbers, "3\n1 2 3\n"),
            ("3\n4 9 6\n", Variation::Duplicate, "3\n4 4 6\n"),
            ("3\n4 9 6\n", Variation::Order, "3\n6 9 4\n"),
            ("3\n4 9 6\n", Variation::Size, "1\n4\n"),
            ("2 2\nS.\n.#\n", Variation::Size, "1 2\nS.\n"),
            ("7 0.25\n", Variation::OneNumber, "7 0.26\n"),
            ("abca\n", Variation::Characters, "aaaa\n"),
            ("4\n1 2\n1 3\n1 4\n", Variation::Graph, "4\n1 2\n2 3\n3 4\n"),
        ] {
            assert!(variations_of(input, variation, false, 1000).contains(&wanted.into()), "{wanted}");
        }
    }

    #[test]
    fn a_count_grows_to_a_bound_together_with_its_items() {
        let has_grown = |input: &str, lines: usize, tokens: usize| {
            let fits =
                |text: &String| text.lines().count() == lines && text.split_whitespace().count() == tokens;
            variations_of(input, Variation::Size, true, 60)
                .iter()
                .any(|text| text.starts_with("1000") && fits(text))
        };
        assert!(has_grown("3\n1 2 3\n4 5 6\n", 3, 2001));
        assert!(has_grown("4\n1 2\n1 3\n1 4\n", 1000, 1999));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_varied_input_can_be_varied_again(input in "(-?[0-3]|-?9223372036854775807|0\\.5|[aé#]| | |\n|\n|\r\n){0,24}") {
            for variation in Variation::ALL {
                for once in variations_of(&input, variation, false, 4) {
                    prop_assert!(once.len() < 1 << 20);
                    variations_of(&once, Variation::ManyNumbers, false, 1);
                }
            }
        }
    }
}
