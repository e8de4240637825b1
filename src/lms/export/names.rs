//! Compares the name of a person or a group in a download with its name in a sheet.
//!
//! Names are compared in composed form, since macOS may store an accent in a file's name as a character of its own.

use unicode_normalization::UnicodeNormalization;

use super::sheet::letters;

/// The characters that Moodle leaves out of a file's name.
const LEFT_OUT_BY_MOODLE: &str = "&<>\"`|':\\/";

/// A group's name as Moodle's download spells it. All else in the name counts: `Team 1-12` is not `Team 11-2`.
pub(super) fn group_key(name: &str) -> String {
    let kept: String = name.nfc().filter(|character| !LEFT_OUT_BY_MOODLE.contains(*character)).collect();
    kept.replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `written` is the name `full`, apart from letter case, punctuation and words that are run together.
///
/// `annalee` and `anna_lee` are spellings of `Anna Lee`, and `ann_alee` is not. Numbers may not be run together.
pub(super) fn is_spelling_of(written: &str, full: &str) -> bool {
    let mut parts = words(full);
    let is_made_of_parts = |word: String| {
        let mut joined = String::new();
        while joined.len() < word.len() {
            let Some(part) = parts.next() else { return false };
            if joined.ends_with(char::is_numeric) && part.starts_with(char::is_numeric) {
                return false;
            }
            joined += &part;
        }
        joined == word
    };
    words(written).all(is_made_of_parts) && parts.next().is_none()
}

/// Whether two names share a word. A number or an initial is no word, unless it is the whole name.
pub(super) fn have_a_common_word(left: &str, right: &str) -> bool {
    let is_telling = |word: &String| word.len() > 1 && word.contains(char::is_alphabetic);
    letters(left) == letters(right)
        || words(left).filter(is_telling).any(|word| words(right).any(|other| other == word))
}

/// Whether one name has every word of the other, in any order, as when one of them leaves out a middle name.
pub(super) fn is_one_name(left: &str, right: &str) -> bool {
    let has_words_of =
        |full: &str, short: &str| words(short).all(|word| words(full).any(|other| other == word));
    letters(left) == letters(right)
        || (have_a_common_word(left, right) && (has_words_of(left, right) || has_words_of(right, left)))
}

/// Whether the name has lost letters, as it does in a sheet that was not saved as UTF-8.
pub(super) fn is_garbled(name: &str) -> bool {
    name.contains([char::REPLACEMENT_CHARACTER, '?'])
}

/// The runs of letters and digits, in lower case.
fn words(name: &str) -> impl Iterator<Item = String> {
    let composed: String = name.nfc().collect();
    let words =
        composed.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(letters).collect::<Vec<_>>().into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_may_be_run_together_but_not_cut_elsewhere() {
        for (written, full) in
            [("annalee", "Anna Lee"), ("anna_lee", "Anna Lee"), ("obrien.pat", "O'Brien, Pat")]
        {
            assert!(is_spelling_of(written, full), "{written}");
        }
        for (written, full) in [("ann_alee", "Anna Lee"), ("anna", "Anna Lee"), ("team112", "Team 1-12")] {
            assert!(!is_spelling_of(written, full), "{written}");
        }
    }

    #[test]
    fn a_group_keeps_all_that_moodle_keeps() {
        assert_eq!(group_key("R&D_team:  A/B"), "RD team AB");
        assert_ne!(group_key("C++"), group_key("C#"));
    }

    #[test]
    fn an_accent_is_the_same_in_either_form() {
        assert!(is_one_name("Ann Lee", "Lee, Ann Marie") && !is_one_name("Ann Lee", "Tom Lee"));
        assert!(have_a_common_word("Jose\u{301} Mun\u{303}oz", "Mu\u{f1}oz"));
        assert_eq!(group_key("E\u{301}quipe 1"), group_key("\u{c9}quipe 1"));
    }
}
