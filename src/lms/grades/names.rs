//! Compares a person's name in a download with a name in a gradebook.
//!
//! Downloads change letter case, drop punctuation and run words together, so none of these functions is a plain
//! equality. All of them compare in Unicode's composed form (NFC), because macOS may store an accent in a file's name
//! as a separate character.

use unicode_normalization::UnicodeNormalization;

/// Returns only the letters and digits of `text`, in lower case.
pub(crate) fn normalise(text: &str) -> String {
    text.nfc().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Returns whether `written` is the name `full`, apart from letter case, punctuation and words that are run together.
///
/// `annalee` and `anna_lee` are spellings of `Anna Lee`, but `ann_alee` is not. Two numbers may not be run together.
pub(crate) fn is_spelling_of(written: &str, full: &str) -> bool {
    let mut remaining = words(full);
    let consumes_whole_words = |word: String| {
        let mut joined = String::new();
        while joined.len() < word.len() {
            let Some(next) = remaining.next() else { return false };
            if joined.ends_with(char::is_numeric) && next.starts_with(char::is_numeric) {
                return false;
            }
            joined += &next;
        }
        joined == word
    };
    words(written).all(consumes_whole_words) && remaining.next().is_none()
}

/// Returns whether two names have a word in common. A number or an initial counts only if it is the whole name.
pub(crate) fn share_a_word(left: &str, right: &str) -> bool {
    let is_distinctive = |word: &String| word.len() > 1 && word.contains(char::is_alphabetic);
    normalise(left) == normalise(right)
        || words(left).filter(is_distinctive).any(|word| words(right).any(|other| other == word))
}

/// Returns whether one name has every word of the other, in any order, as when one of them omits a middle name.
pub(crate) fn is_same_name(left: &str, right: &str) -> bool {
    let includes = |full: &str, short: &str| words(short).all(|word| words(full).any(|other| other == word));
    normalise(left) == normalise(right)
        || (share_a_word(left, right) && (includes(left, right) || includes(right, left)))
}

/// Returns whether a name has lost letters, as happens in a sheet that was not saved as UTF-8.
pub(crate) fn is_garbled(name: &str) -> bool {
    name.contains([char::REPLACEMENT_CHARACTER, '?'])
}

/// Splits a name into its runs of letters and digits, in lower case.
fn words(name: &str) -> impl Iterator<Item = String> {
    let composed: String = name.nfc().collect();
    let words =
        composed.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(normalise).collect::<Vec<_>>().into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_may_be_run_together_but_not_split_elsewhere() {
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
    fn an_accent_is_the_same_in_either_form() {
        assert!(is_same_name("Ann Lee", "Lee, Ann Marie") && !is_same_name("Ann Lee", "Tom Lee"));
        assert!(share_a_word("Jose\u{301} Mun\u{303}oz", "Mu\u{f1}oz"));
    }
}
