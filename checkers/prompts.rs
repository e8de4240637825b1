//! Tells a program's prompts and labels from its values, for the `values` comparison.
//!
//! A prompt is the words that lead up to a `:`, `?` or `=` on their line. The hard part is where it starts: in
//! `Name: Ann Age: 3`, the words `Ann Age` lead up to a colon, and the first of them is a value.

/// Longer text before a colon is no prompt.
const LONGEST_PROMPT: usize = 200;
/// A prompt that asks for input starts with one of these.
const REQUESTS: [&str; 8] = ["enter", "please", "input", "type", "give", "choose", "select", "provide"];
/// These start labels of several words, and are unlikely values before another label.
const LABEL_STARTS: [&str; 11] =
    ["the", "your", "first", "second", "third", "last", "next", "another", "total", "average", "number"];
/// A number after one of these is a result, as in `the sum is 3`.
const LINKING_WORDS: [&str; 4] = ["is", "are", "was", "equals"];

/// What stands just before a text on its line, apart from punctuation.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Before {
    Nothing,
    Value,
    /// A prompt for input. What the user types is not in the output, so no value need follow it.
    Request,
    /// A label whose value is still to come. Labels in a row, with no values between, are likely prompts too.
    Label {
        first_word: Vec<u8>,
        is_in_a_row: bool,
    },
}

/// The lengths of the two parts of a text that leads up to a `:`, `?` or `=`.
pub(super) struct Prompt {
    /// The words at its start that read as a value, or as a sentence of their own. It is often 0.
    pub(super) lead: usize,
    /// Up to and with the closing sign.
    pub(super) whole: usize,
    /// What it is to the text after it.
    pub(super) leaves: Before,
}

impl Prompt {
    /// The prompt that `text` starts with, if any. The first byte of `text` is a letter.
    pub(super) fn at_start(text: &[u8], before: &Before) -> Option<Self> {
        let whole = prompt_length(text)?;
        let words = words_of(&text[..whole - 1]);
        let is_question = text[whole - 1] == b'?';
        if !is_question && states_a_number(&words) {
            return None;
        }
        let start = start_of_label(&words, before, is_question);
        let first = words.get(start)?;
        let is_in_a_row = start == 0 && matches!(before, Before::Request | Before::Label { .. });
        // Alone, `Type` or `Input` is an ordinary label.
        let leaves = if first.is_among(&REQUESTS) && start + 1 < words.len() {
            Before::Request
        } else {
            Before::Label { first_word: first.text.into(), is_in_a_row }
        };
        Some(Self { lead: first.offset, whole, leaves })
    }
}

pub(super) fn is_linking_word(word: &[u8]) -> bool {
    is_among(word, &LINKING_WORDS)
}

fn is_among(word: &[u8], known: &[&str]) -> bool {
    known.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

/// What stands between blanks, with any punctuation.
struct Word<'a> {
    offset: usize,
    text: &'a [u8],
    /// Whether a tab follows it.
    ends_column: bool,
}

impl Word<'_> {
    fn is_among(&self, known: &[&str]) -> bool {
        is_among(self.text, known)
    }

    /// `Age` is, and the variable `N` is not.
    fn is_capitalized(&self) -> bool {
        let mut letters = self.text.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
        letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase)
    }

    fn ends_with_any(&self, signs: &[u8]) -> bool {
        self.text.last().is_some_and(|last| signs.contains(last))
    }
}

/// A comma, a semicolon or a bar ends a word even with no blank after it.
fn words_of(text: &[u8]) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut offset = 0;
    for piece in text.split_inclusive(|byte| byte.is_ascii_whitespace() || b",;|".contains(byte)) {
        if !piece.trim_ascii().is_empty() {
            words.push(Word { offset, text: piece.trim_ascii(), ends_column: piece.ends_with(b"\t") });
        }
        offset += piece.len();
    }
    words
}

/// Whether the words are such as `the sum is 5 and the count`, whose first clause ends with a value.
fn states_a_number(words: &[Word]) -> bool {
    let is_number = |word: &Word| matches!(word.text, [b'0'..=b'9', ..] | [b'-' | b'$', b'0'..=b'9', ..]);
    let is_instruction = |word: &Word| word.is_among(&REQUESTS) || word.text.starts_with(b"(");
    let statement = &words[..words.iter().position(is_instruction).unwrap_or(words.len())];
    statement.array_windows().any(|[verb, object]| is_linking_word(verb.text) && is_number(object))
}

/// The index of the first word that belongs to the label itself.
fn start_of_label(words: &[Word], before: &Before, is_question: bool) -> usize {
    let Some(first) = words.first().filter(|first| !first.is_among(&REQUESTS)) else { return 0 };
    let last_start = |starts_label: &dyn Fn(&Word, &Word) -> bool| {
        (1..words.len()).rev().find(|index| starts_label(&words[index - 1], &words[*index]))
    };
    let starts_afresh =
        |left: &Word, word: &Word| left.ends_column || (left.ends_with_any(b".!") && word.is_capitalized());
    if let Some(start) = last_start(&starts_afresh) {
        return start;
    }
    let capitalized = last_start(&|_, word| word.is_capitalized());
    let starts_with_capital = first.text[0].is_ascii_uppercase();
    let may_have_lower_case_label = match before {
        Before::Label { first_word, .. } if first_word.eq_ignore_ascii_case(first.text) => return 0,
        Before::Label { is_in_a_row, .. } => !(*is_in_a_row && starts_with_capital),
        Before::Request => false,
        Before::Value if !starts_with_capital => return capitalized.unwrap_or(0),
        Before::Value | Before::Nothing => return 0,
    };
    let request = words.iter().position(|word| word.is_among(&REQUESTS));
    if let Some(start) = request.or(last_start(&|left, _| left.ends_with_any(b",;|"))) {
        return start;
    }
    // In a title-case label such as `Second Number`, a capital starts nothing new.
    let follows_prompt = match before {
        Before::Label { first_word, is_in_a_row } => *is_in_a_row || is_among(first_word, &LABEL_STARTS),
        _ => true,
    };
    if first.is_among(&LABEL_STARTS) && (capitalized.is_none() || (starts_with_capital && follows_prompt)) {
        return 0;
    }
    let last = words.len() - 1;
    let is_last_a_label = may_have_lower_case_label && !is_question && !words[last].text[0].is_ascii_digit();
    capitalized.unwrap_or(if is_last_a_label { last } else { 0 })
}

/// The length of the text up to and with its first `:`, `?` or `=`, unless a line or a clause ends first.
fn prompt_length(text: &[u8]) -> Option<usize> {
    for position in 1..text.len().min(LONGEST_PROMPT) {
        let follows_digit = text[position - 1].is_ascii_digit();
        let precedes_digit = text.get(position + 1).is_some_and(u8::is_ascii_digit);
        let precedes_capital = matches!(text.get(position + 1..position + 3), Some([b' ', b'A'..=b'Z']));
        match text[position] {
            b'\n' | b'\r' => return None,
            // `12:30` and `1.5` end nothing.
            b':' | b',' | b'.' if follows_digit && precedes_digit => {}
            // In `the sum is 3, the mean: 1`, the first clause ends with a value.
            b',' | b';' | b'.' | b'!' if follows_digit => return None,
            b',' | b';' if precedes_capital => return None,
            b':' if text.get(position + 1) == Some(&b')') => {}
            // These are comparisons.
            b'=' if b"<>!".contains(&text[position - 1]) => {}
            b':' | b'?' | b'=' => return Some(position + 1),
            _ => {}
        }
    }
    None
}
