//! Separates a program's prompts and labels from its values, for the `values` comparison.
//!
//! A prompt is the words that lead up to a `:`, `?` or `=` on their line. The hard part is to find where it
//! starts. In `Name: Ann Age: 3`, the words `Ann Age` lead up to a colon, but only `Age` is a label. The
//! words before the label, here `Ann`, are called the lead.

/// Longer text before a colon is not a prompt.
const MAX_PROMPT_BYTES: usize = 200;
/// The words that start a request for input.
const REQUESTS: [&str; 8] = ["enter", "please", "input", "type", "give", "choose", "select", "provide"];
/// Words that often start a label of several words, and are unlikely to be a value in front of another label.
const LABEL_STARTS: [&str; 11] =
    ["the", "your", "first", "second", "third", "last", "next", "another", "total", "average", "number"];
/// Verbs after which a number is a result, as in `the sum is 3`.
const LINKING_WORDS: [&str; 4] = ["is", "are", "was", "equals"];

/// What comes immediately before a piece of text on its line, ignoring punctuation.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Preceding {
    /// The text is at the start of its line.
    Nothing,
    Value,
    /// A request for input. What the user types is not in the output, so no value has to follow it.
    Request,
    /// A label whose value has not appeared yet.
    Label {
        first_word: Vec<u8>,
        /// Whether it directly follows another prompt. Such labels are probably requests for input too.
        is_in_a_row: bool,
    },
}

/// A piece of text that leads up to a `:`, `?` or `=`.
pub(super) struct Prompt {
    /// The length of the lead: the words at the start that may be a value or a separate sentence. It is often
    /// 0.
    pub(super) lead_length: usize,
    /// The length of the whole text, including the lead and the closing sign.
    pub(super) length: usize,
    /// The context for the text that follows the prompt.
    pub(super) next_context: Preceding,
}

impl Prompt {
    /// Returns the prompt that `text` starts with, if there is one. The first byte of `text` must be a
    /// letter.
    pub(super) fn at_start(text: &[u8], preceding: &Preceding) -> Option<Self> {
        let length = prompt_length(text)?;
        let words = words_of(&text[..length - 1]);
        let is_question = text[length - 1] == b'?';
        if !is_question && reports_a_number(&words) {
            return None;
        }
        let start = start_of_label(&words, preceding, is_question);
        let first = words.get(start)?;
        let is_in_a_row = start == 0 && matches!(preceding, Preceding::Request | Preceding::Label { .. });
        // On its own, `Type` or `Input` is an ordinary label and not a request.
        let next_context = if first.is_among(&REQUESTS) && start + 1 < words.len() {
            Preceding::Request
        } else {
            Preceding::Label { first_word: first.text.into(), is_in_a_row }
        };
        Some(Self { lead_length: first.offset, length, next_context })
    }
}

pub(super) fn is_linking_word(word: &[u8]) -> bool {
    is_among(word, &LINKING_WORDS)
}

fn is_among(word: &[u8], known: &[&str]) -> bool {
    known.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

/// One word of a prompt, including any punctuation that is attached to it.
struct PromptWord<'a> {
    offset: usize,
    text: &'a [u8],
    /// Whether a tab follows it.
    ends_column: bool,
}

impl PromptWord<'_> {
    fn is_among(&self, known: &[&str]) -> bool {
        is_among(self.text, known)
    }

    /// Returns true for a word such as `Age`, and false for a variable such as `N`.
    fn is_capitalized(&self) -> bool {
        let mut letters = self.text.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
        letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase)
    }

    fn ends_with_any(&self, signs: &[u8]) -> bool {
        self.text.last().is_some_and(|last| signs.contains(last))
    }
}

/// Splits `text` at whitespace, and after each comma, semicolon or vertical bar.
fn words_of(text: &[u8]) -> Vec<PromptWord<'_>> {
    let mut words = Vec::new();
    let mut offset = 0;
    for piece in text.split_inclusive(|byte| byte.is_ascii_whitespace() || b",;|".contains(byte)) {
        if !piece.trim_ascii().is_empty() {
            words.push(PromptWord { offset, text: piece.trim_ascii(), ends_column: piece.ends_with(b"\t") });
        }
        offset += piece.len();
    }
    words
}

/// Returns whether the words report a result before they reach the label, as `the sum is 5 and the count`
/// does.
fn reports_a_number(words: &[PromptWord]) -> bool {
    let is_number =
        |word: &PromptWord| matches!(word.text, [b'0'..=b'9', ..] | [b'-' | b'$', b'0'..=b'9', ..]);
    let is_instruction = |word: &PromptWord| word.is_among(&REQUESTS) || word.text.starts_with(b"(");
    let statement = &words[..words.iter().position(is_instruction).unwrap_or(words.len())];
    statement.array_windows().any(|[verb, object]| is_linking_word(verb.text) && is_number(object))
}

/// Returns the index of the first word that belongs to the label and not to the lead.
///
/// The strongest evidence is tried first: a tab or the end of a sentence, then what precedes the words, then
/// a request or a separator such as a comma, and then capital letters. Failing those, the label is the last
/// word if a value is due, and all the words otherwise.
fn start_of_label(words: &[PromptWord], preceding: &Preceding, is_question: bool) -> usize {
    let Some(first) = words.first().filter(|first| !first.is_among(&REQUESTS)) else { return 0 };
    let last_start = |starts_label: &dyn Fn(&PromptWord, &PromptWord) -> bool| {
        (1..words.len()).rev().find(|index| starts_label(&words[index - 1], &words[*index]))
    };
    let starts_sentence = |left: &PromptWord, word: &PromptWord| {
        left.ends_column || (left.ends_with_any(b".!") && word.is_capitalized())
    };
    if let Some(start) = last_start(&starts_sentence) {
        return start;
    }
    let capitalized = last_start(&|_, word| word.is_capitalized());
    let starts_with_capital = first.text[0].is_ascii_uppercase();
    let may_have_lower_case_label = match preceding {
        Preceding::Label { first_word, .. } if first_word.eq_ignore_ascii_case(first.text) => return 0,
        Preceding::Label { is_in_a_row, .. } => !(*is_in_a_row && starts_with_capital),
        Preceding::Request => false,
        Preceding::Value if !starts_with_capital => return capitalized.unwrap_or(0),
        Preceding::Value | Preceding::Nothing => return 0,
    };
    let request = words.iter().position(|word| word.is_among(&REQUESTS));
    if let Some(start) = request.or(last_start(&|left, _| left.ends_with_any(b",;|"))) {
        return start;
    }
    // In a title-case label such as `Second Number`, a capital letter does not start a new label.
    let follows_prompt = match preceding {
        Preceding::Label { first_word, is_in_a_row } => *is_in_a_row || is_among(first_word, &LABEL_STARTS),
        _ => true,
    };
    if first.is_among(&LABEL_STARTS) && (capitalized.is_none() || (starts_with_capital && follows_prompt)) {
        return 0;
    }
    let last = words.len() - 1;
    let is_last_a_label = may_have_lower_case_label && !is_question && !words[last].text[0].is_ascii_digit();
    capitalized.unwrap_or(if is_last_a_label { last } else { 0 })
}

/// Returns the length of `text` up to and including its first `:`, `?` or `=`, unless a line or a clause ends
/// before that.
fn prompt_length(text: &[u8]) -> Option<usize> {
    for position in 1..text.len().min(MAX_PROMPT_BYTES) {
        let follows_digit = text[position - 1].is_ascii_digit();
        let precedes_digit = text.get(position + 1).is_some_and(u8::is_ascii_digit);
        let precedes_capital = matches!(text.get(position + 1..position + 3), Some([b' ', b'A'..=b'Z']));
        match text[position] {
            b'\n' | b'\r' => return None,
            // The punctuation in `12:30` and `1.5` is part of a value.
            b':' | b',' | b'.' if follows_digit && precedes_digit => {}
            // In `the sum is 3, the mean: 1`, the first clause ends with a value.
            b',' | b';' | b'.' | b'!' if follows_digit => return None,
            b',' | b';' if precedes_capital => return None,
            // `:)` is a smiley.
            b':' if text.get(position + 1) == Some(&b')') => {}
            // `<=`, `>=` and `!=` are comparisons.
            b'=' if b"<>!".contains(&text[position - 1]) => {}
            b':' | b'?' | b'=' => return Some(position + 1),
            _ => {}
        }
    }
    None
}
