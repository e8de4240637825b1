//! The `values` comparison, for programs that print prompts and labels around their results.
//!
//! Prompts, punctuation and letter case are dropped from both sides. The numbers and words that remain must
//! be the same, except that the output's words are ignored if the answer has only numbers.
//!
//! The words before a label, such as `Ann` in `Name: Ann Age: 3`, are called a lead. A lead may be a value or
//! part of the label. In the answer it is always a value, so that the ambiguity cannot make a wrong output
//! pass. In the output, both readings are tried.

use std::io;

use crate::checkers::Source;
use crate::checkers::number::{self, Tolerance};
use crate::checkers::prompts::{self, Preceding, Prompt};
use crate::checkers::tokens::TokenRules;
use crate::checkers::window::{self, Decoding, Mismatch, Window};

/// A longer number or word is split into pieces of this size.
const MAX_VALUE_BYTES: usize = 4096;
/// Symbols that count as words, because one may be the only difference, as between `B+` and `B-`.
const SYMBOLS: &[u8] = b"+-*/<>^&|#@~\\";
/// Operators that count as one word. Without the `=`, each would be read as another operator or as
/// punctuation.
const COMPARISONS: [&str; 3] = ["<=", ">=", "!="];
/// The forms of a minus sign. Some locales print U+2212 or an en dash.
const MINUS_SIGNS: [&str; 3] = ["-", "\u{2212}", "\u{2013}"];
const CURRENCY_SIGNS: [&str; 5] = ["$", "£", "€", "¥", "₹"];

/// The options of the `values` comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct ValueRules {
    /// The tolerance for numbers. Without one, their exact decimal values must be equal.
    pub(super) tolerance: Option<Tolerance>,
}

/// What an answer contains besides prompts and punctuation.
#[derive(Clone, Copy, Debug, PartialEq)]
enum AnswerKind {
    Nothing,
    /// Only numbers.
    Numbers,
    /// At least one word, and possibly numbers.
    Words,
}

/// How the leads of an output are read.
#[derive(Clone, Copy, PartialEq)]
enum LeadMode {
    /// Leads are part of their labels, and so are ignored.
    AsLabels,
    /// Leads are values, as far as they match the answer.
    AsValues,
}

/// One number or word.
struct Value {
    /// The offset of its first byte in the stream.
    offset: u64,
    is_number: bool,
    /// The text. A number is normalised by [`plain_number`].
    text: Vec<u8>,
    /// If the value is part of a lead, the offset at which that lead ends, which identifies the lead.
    lead: Option<u64>,
}

/// An iterator over the values of a stream.
struct ValueReader<'a, 'w> {
    window: &'a mut Window<'w>,
    preceding: Preceding,
    /// The label that follows the lead that is being read.
    pending_label: Option<PendingLabel>,
    /// Whether a number ends here, so that a dash is not a minus sign, as in `1-5`.
    follows_number: bool,
    /// Whether a value or a point ends here, so that a point does not start a fraction, as in `is...5`.
    is_attached: bool,
}

/// A label whose lead is being read as values. The label itself is skipped when the lead ends.
struct PendingLabel {
    /// The offset at which the lead ends and the label starts.
    start: u64,
    /// The offset after the label's `:`, `?` or `=`.
    end: u64,
    /// The context for the text after the label.
    next_context: Preceding,
}

fn values<'a, 'w>(window: &'a mut Window<'w>) -> ValueReader<'a, 'w> {
    ValueReader {
        window,
        preceding: Preceding::Nothing,
        pending_label: None,
        follows_number: false,
        is_attached: false,
    }
}

impl AnswerKind {
    fn of(answer: Source) -> io::Result<Self> {
        let mut window = Window::open(answer, Decoding::Decoded);
        let mut kind = Self::Nothing;
        for value in values(&mut window) {
            if !value.is_number {
                kind = Self::Words;
                break;
            }
            kind = Self::Numbers;
        }
        window.finish()?;
        Ok(kind)
    }
}

impl ValueRules {
    /// Returns where the output first differs from the answer, or `None` if it matches in either [`LeadMode`].
    pub(super) fn first_mismatch(self, output: Source, answer: Source) -> io::Result<Option<Mismatch>> {
        let answer_kind = AnswerKind::of(answer)?;
        if answer_kind == AnswerKind::Nothing {
            // The answer may be a drawing made of punctuation, and any other drawing would match it.
            return window::compare(output, answer, Decoding::Decoded, |output, answer| {
                TokenRules::default().compare(output, answer)
            });
        }
        let compare_with = |lead_mode| {
            window::compare(output, answer, Decoding::Decoded, |output, answer| {
                self.compare(output, answer, answer_kind, lead_mode)
            })
        };
        match compare_with(LeadMode::AsLabels)? {
            None => Ok(None),
            Some(_) => compare_with(LeadMode::AsValues),
        }
    }

    fn compare(
        self,
        output: &mut Window,
        answer: &mut Window,
        answer_kind: AnswerKind,
        lead_mode: LeadMode,
    ) -> Option<Mismatch> {
        let (found, expected) = self.first_difference(output, answer, answer_kind, lead_mode)?;
        Some(Mismatch {
            output: found.map_or(output.offset(), |value| value.offset),
            answer: expected.map_or(answer.offset(), |value| value.offset),
        })
    }

    /// Returns the first pair of values that differ, as found and expected. A side is `None` if it ended
    /// first.
    fn first_difference(
        self,
        output: &mut Window,
        answer: &mut Window,
        answer_kind: AnswerKind,
        lead_mode: LeadMode,
    ) -> Option<(Option<Value>, Option<Value>)> {
        let mut expected = values(answer).peekable();
        // The lead whose remaining words are taken as part of the label, and the lead that must match in full.
        let (mut skipped_lead, mut binding_lead) = (None, None);
        // A word of a lead that was found where the next value was expected. A rejection points at it.
        let mut unmatched = None;
        for found in values(output).filter(|value| value.is_number || answer_kind != AnswerKind::Numbers) {
            if found.lead.is_some() && (lead_mode == LeadMode::AsLabels || found.lead == skipped_lead) {
                continue;
            }
            match expected.next_if(|expected| self.are_same(&found, expected)) {
                // If both sides have a lead here, a longer one is a different value: `Ann Lee` is not `Ann`.
                Some(matched) => (binding_lead, unmatched) = (matched.lead.and(found.lead), None),
                None if found.lead.is_some() && found.lead != binding_lead => {
                    skipped_lead = found.lead;
                    if expected.peek().is_some_and(|expected| !expected.is_number) {
                        unmatched = Some(found);
                    }
                }
                None => return Some((unmatched.or(Some(found)), expected.next())),
            }
        }
        expected.next().map(|expected| (unmatched, Some(expected)))
    }

    fn are_same(self, found: &Value, expected: &Value) -> bool {
        if !found.is_number || !expected.is_number {
            return found.text.eq_ignore_ascii_case(&expected.text)
                || are_same_in_lower_case(found, expected);
        }
        let is_close =
            |tolerance: Tolerance| match (number::parse(&found.text), number::parse(&expected.text)) {
                (Some(found), Some(expected)) => tolerance.accepts(found, expected),
                _ => false,
            };
        Decimal::of(&found.text) == Decimal::of(&expected.text) || self.tolerance.is_some_and(is_close)
    }
}

fn are_same_in_lower_case(left: &Value, right: &Value) -> bool {
    match (str::from_utf8(&left.text), str::from_utf8(&right.text)) {
        (Ok(left), Ok(right)) => left.to_lowercase() == right.to_lowercase(),
        _ => false,
    }
}

/// The exact value of a number. An `f64` would lose the digits after the 15th.
#[derive(Default, PartialEq)]
struct Decimal {
    is_negative: bool,
    /// The significant digits, without zeros at either end.
    digits: String,
    /// The power of ten of the last digit.
    exponent: i64,
}

impl Decimal {
    fn of(number: &[u8]) -> Self {
        let text = String::from_utf8_lossy(number);
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole.trim_start_matches('-'), fraction].concat();
        let significant = all.trim_end_matches('0');
        if significant.is_empty() {
            return Self::default();
        }
        let shift = (all.len() - significant.len()) as i64 - fraction.len() as i64;
        Self {
            is_negative: whole.starts_with('-'),
            digits: significant.trim_start_matches('0').into(),
            exponent: exponent.parse::<i64>().unwrap_or(0) + shift,
        }
    }
}

impl Iterator for ValueReader<'_, '_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        loop {
            let offset = self.window.offset();
            let view = self.window.at_least(MAX_VALUE_BYTES);
            let view = &view[..view.len().min(MAX_VALUE_BYTES)];
            let first = *view.first()?;
            if let Some(label) = self.pending_label.take_if(|label| offset >= label.start) {
                self.window.advance(label.end.saturating_sub(offset) as usize);
                (self.preceding, self.follows_number, self.is_attached) = (label.next_context, false, false);
                continue;
            }
            let minus = sign_length(view, &MINUS_SIGNS);
            let starts_no_number = (minus > 0 && self.follows_number) || (first == b'.' && self.is_attached);
            let number = if starts_no_number { None } else { number_length(view) };
            let (length, is_value) = match number {
                Some(length) => (length, true),
                None if minus > 0 => (minus, true),
                None if is_letter(first) => {
                    if self.pending_label.is_none()
                        && let Some(prompt) = Prompt::at_start(view, &self.preceding)
                    {
                        self.pending_label = Some(PendingLabel {
                            start: offset + prompt.lead_length as u64,
                            end: offset + prompt.length as u64,
                            next_context: prompt.next_context,
                        });
                        continue;
                    }
                    (word_length(view), true)
                }
                None => match sign_length(view, &COMPARISONS) {
                    0 => (colour_code_length(view).unwrap_or(1), SYMBOLS.contains(&first)),
                    length => (length, true),
                },
            };
            let text = is_value.then(|| {
                if number.is_some() { plain_number(&view[..length]) } else { view[..length].into() }
            });
            self.window.advance(length);
            (self.follows_number, self.is_attached) = (number.is_some(), is_value || first == b'.');
            if let Some(text) = text {
                self.preceding = Preceding::Value;
                let lead = self.pending_label.as_ref().map(|label| label.start);
                return Some(Value { offset, is_number: number.is_some(), text, lead });
            }
            if matches!(first, b'\n' | b'\r') {
                self.preceding = Preceding::Nothing;
            }
        }
    }
}

/// Returns the length of whichever of `signs` starts `text`, or 0 if none does.
fn sign_length(text: &[u8], signs: &[&str]) -> usize {
    signs.iter().find(|sign| text.starts_with(sign.as_bytes())).map_or(0, |sign| sign.len())
}

/// Returns a number with an ASCII minus sign, and without its currency sign and thousands separators.
fn plain_number(number: &[u8]) -> Vec<u8> {
    let minus = sign_length(number, &MINUS_SIGNS);
    let digits = &number[minus + sign_length(&number[minus..], &CURRENCY_SIGNS)..];
    (minus > 0)
        .then_some(b'-')
        .into_iter()
        .chain(digits.iter().copied().filter(|byte| *byte != b','))
        .collect()
}

/// Returns the length of the terminal control sequence that `text` starts with, if there is one.
fn colour_code_length(text: &[u8]) -> Option<usize> {
    let parameters = text.strip_prefix(b"\x1b[")?;
    let end = parameters.iter().position(|byte| !(b'0'..=b'?').contains(byte))?;
    Some(end + 3)
}

/// Returns whether `byte` is an ASCII letter or part of any non-ASCII character.
fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}

/// Returns the length of the word that `text` starts with.
///
/// A digit continues a word such as `x1`. It starts a number in `is3`, and after a non-ASCII letter, because
/// some scripts put no space before a number.
fn word_length(text: &[u8]) -> usize {
    let continues = |end: &usize| match text[*end] {
        b'0'..=b'9' => text[end - 1].is_ascii() && !prompts::is_linking_word(&text[..*end]),
        byte => is_letter(byte) && sign_length(&text[*end..], &MINUS_SIGNS) == 0,
    };
    1 + (1..text.len()).take_while(continues).count()
}

/// Returns the length of the number that `text` starts with, such as `-1.5e3`, `.5`, `7` or `-$1,200`. A
/// point that ends a sentence is not included.
fn number_length(text: &[u8]) -> Option<usize> {
    let digits_at = |start: usize| text.iter().skip(start).take_while(|byte| byte.is_ascii_digit()).count();
    let minus = sign_length(text, &MINUS_SIGNS);
    let sign = minus + sign_length(&text[minus..], &CURRENCY_SIGNS);
    let is_money = sign > minus;
    let mut end = sign + digits_at(sign);
    let mut grouped = end;
    while (1..=3).contains(&(end - sign)) && text.get(grouped) == Some(&b',') && digits_at(grouped + 1) == 3 {
        grouped += 4;
    }
    // Without a currency sign or decimals, `100,200` is more likely to be a list.
    if is_money || (text.get(grouped) == Some(&b'.') && digits_at(grouped + 1) > 0) {
        end = grouped;
    }
    if text.get(end) == Some(&b'.') && digits_at(end + 1) > 0 {
        end += 1 + digits_at(end + 1);
    }
    if end == sign {
        return None;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        let start = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        if (1..=4).contains(&digits_at(start)) {
            end = start + digits_at(start);
        }
    }
    Some(end)
}

#[cfg(test)]
mod tests {
    use crate::checkers::{Comparison, Outcome};

    fn accepts(name: &str, output: &str, answer: &str) -> bool {
        name.parse::<Comparison>().unwrap().check(output.as_bytes(), answer.as_bytes()) == Outcome::Accepted
    }

    #[test]
    fn prompts_and_labels_do_not_count() {
        for (output, answer) in [
            ("Enter 2 numbers (1-100): The sum is 3.\nGoodbye!", "3"),
            ("Number 1? Number 2? min: -1 max=5", "-1 5"),
            ("The sum is 3, the mean: 1.50", "3 1.5"),
            ("Total: $7.00 (tax .5)", "Price? 7 0.5"),
            ("It takes 12:30", "12 30"),
            ("Is it even or odd? ODD!", "odd"),
            ("和是3", "3"),
            ("x1 is 1e3, x2 is -0.0", "1000 0"),
            ("Ответ: ДА", "да"),
            ("range 1-5", "1 5"),
            ("Balance: -$1,200 or 1,234.50", "-1200 1234.5"),
            ("100,200", "100 200"),
            ("Summa: \u{2212}3", "-3"),
            ("Sum is...5 :)", "5"),
            ("Name: Al, Score: 90", "Al 90"),
            ("The sum is-3", "-3"),
            ("The sum is3", "3"),
            ("Name: Ann Age: 3", "Ann 3"),
            ("Name: Ann Age: 3", "Who: Ann Years: 3"),
            ("Ann 3", "Name: Ann Age: 3"),
            ("Name: Ann Lee Final Score: 3", "Ann Lee 3"),
            ("name=ann age=3", "ann 3"),
            ("name: ann, date of birth: 3", "ann 3"),
            ("Prime? yes Count: 3", "yes 3"),
            ("7 is prime. Again? ", "7 is prime"),
            ("Welcome! Enter n: Prime check: prime", "prime"),
            ("n: Prime check: prime", "prime"),
            ("The sum is 5 and the count: 3", "5 3"),
            ("Choose a number (the limit is 10): 3", "3"),
            ("Student 1 Name: Student 2 Name: Best: Al", "Al"),
            ("a? b? 3", "Enter a: Enter b: The sum is: 3"),
            ("3", "First number: Second number: Sum of both: 3"),
            ("3", "First Number: Second Number: Sum: 3"),
            ("3", "Side a: Side b: Side c: Longest side: 3"),
            ("3", "Width: Height: Surface area: 3"),
            ("Enter n (n >= 0): 3", "3"),
            ("Owed: £1,200", "1200"),
            (">>> \x1b[1;32m5\x1b[0m", "5"),
        ] {
            assert!(accepts("values", output, answer), "{output} for {answer}");
        }
    }

    #[test]
    fn wrong_values_are_rejected_whatever_surrounds_them() {
        for (output, answer) in [
            ("Enter 2 numbers: ", "2"),
            ("1 2 3 4", "3"),
            ("The sum is 13", "3"),
            ("The sum is -3", "3"),
            ("The sum is \u{2212}3", "3"),
            ("The sum is 3.5", "3"),
            ("not prime", "prime"),
            ("yes\nno", "yes"),
            ("Is it even or odd? odd", "even"),
            ("9007199254740993", "9007199254740992"),
            ("5 1", "1 5"),
            ("*", "***"),
            ("..", "..."),
            ("Balance: -$5.00", "5"),
            ("Grade: B-", "B+"),
            ("Grade: A-", "A"),
            ("3 > 5", "3 < 5"),
            ("Oops", ""),
            ("The sum is-3", "3"),
            ("The sum is...-3", "3"),
            ("The sum is\u{2212}3", "3"),
            ("Balance: -€5", "5"),
            ("Name: Bob Age: 3", "Name: Ann Age: 3"),
            ("Name: Bob Age: 3", "Ann 3"),
            ("Name: Age: 3", "Name: Ann Age: 3"),
            ("Name: Ann Lee Age: 3", "Name: Ann Age: 3"),
            ("Name: Ann Kim Age: 3", "Name: Ann Lee Age: 3"),
            ("Enter n: Name: Bob Age: 3", "Enter n: Name: Ann Age: 3"),
            ("Enter n: no Count: 3", "Enter n: yes Count: 3"),
            ("Type: dog age: 3", "Type: cat age: 3"),
            ("Place: Second Time: 3", "Place: First Time: 3"),
            ("Ann\tBob\tTotal: 2", "Ann\tCid\tTotal: 2"),
            ("name=bob age=3", "name=ann age=3"),
            ("name=bob,age=3", "name=ann,age=3"),
            ("Name: Bob age: 3", "Name: Ann age: 3"),
            ("Grade: B- Score: 3", "Grade: B+ Score: 3"),
            ("Result: not prime Count: 3", "prime 3"),
            ("Stock: 3 pears Cost: 5", "Stock: 3 apples Cost: 5"),
            ("7 is not prime. Again?", "7 is prime. Again?"),
            ("Sum is 6 Count: 3", "Sum is 5 Count: 3"),
            ("Even or odd? ", "even"),
            ("3 <= 5", "3 < 5"),
            ("a != b", "a == b"),
        ] {
            assert!(!accepts("values", output, answer), "{output}");
        }
    }

    #[test]
    fn a_rejection_points_at_the_word_before_a_label() {
        let outcome = "values".parse::<Comparison>().unwrap().check(b"Name: Bob Age: 3", b"Ann 3");
        assert!(matches!(outcome, Outcome::Rejected(why) if why.message == "expected `Ann`, found `Bob`"));
    }

    #[test]
    fn a_tolerance_holds_for_each_number() {
        assert!(accepts("values:0.01", "Mean: 0.333", "0.33"));
        assert!(!accepts("values:0.01", "Mean: 0.35", "0.33"));
        assert!(!accepts("values", "Mean: 0.333", "0.33"));
    }
}
