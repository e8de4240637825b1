//! Regular expressions from the user's settings, and the masks that are built from them.

use std::borrow::Cow;

use regex::bytes::{Regex, RegexBuilder};
use regex_automata::util::interpolate;

/// Compiles a user's regular expression, in which `^` and `$` match at the ends of each line.
///
/// A pattern that matches the empty text is refused, because it would match everywhere.
pub(crate) fn parse_pattern(text: &str) -> Result<Regex, String> {
    let pattern = RegexBuilder::new(text).multi_line(true).crlf(true).build().map_err(|error| {
        let error = error.to_string();
        let cause = error.rsplit("error: ").next().unwrap_or_default();
        format!("`{text}` is not a regular expression: {cause}")
    })?;
    if pattern.is_match(b"") {
        return Err(format!("`{text}` matches the empty text, and so everywhere"));
    }
    Ok(pattern)
}

/// A substitution that hides text which varies from run to run, such as a time. It is applied to both the
/// output and the answer before they are compared.
#[derive(Clone, Debug)]
pub(crate) struct Mask {
    pub(crate) pattern: Regex,
    /// The text that replaces each match. `$1` stands for the pattern's first group.
    pub(crate) replacement: String,
}

impl Mask {
    /// The replacement for a mask that does not specify one.
    pub(crate) const DEFAULT_REPLACEMENT: &str = "[masked]";

    pub(crate) fn parse(pattern: &str, replacement: &str) -> Result<Self, String> {
        let pattern = parse_pattern(pattern)?;
        Self::check_replacement(&pattern, replacement)?;
        Ok(Self { pattern, replacement: replacement.into() })
    }

    /// Refuses a replacement that names a group which `pattern` does not have. The `regex` crate would expand
    /// it to nothing, and so erase text that was meant to be compared.
    pub(crate) fn check_replacement(pattern: &Regex, replacement: &str) -> Result<(), String> {
        let mut unknown_number = None;
        let mut unknown_name = None;
        interpolate::string(
            replacement,
            |number, _| {
                if number >= pattern.captures_len() {
                    unknown_number = Some(number.to_string());
                }
            },
            |name| {
                let number = pattern.capture_names().position(|known| known == Some(name));
                if number.is_none() {
                    unknown_name = Some(name.to_string());
                }
                number
            },
            &mut String::new(),
        );
        match unknown_name.or(unknown_number) {
            Some(group) => Err(format!(
                "`{replacement}` names the group `{group}`, which `{pattern}` does not have; write `${{1}}` where \
                 a letter or digit follows the number, and `$$` for a dollar sign"
            )),
            None => Ok(()),
        }
    }

    /// Applies `masks` to `text` in order.
    pub(crate) fn apply_all(masks: &[Self], mut text: Vec<u8>) -> Vec<u8> {
        for mask in masks {
            if let Cow::Owned(masked) = mask.pattern.replace_all(&text, mask.replacement.as_bytes()) {
                text = masked;
            }
        }
        text
    }

    /// Returns each mask's pattern and replacement, for hashing into a cache key.
    pub(crate) fn texts(masks: &[Self]) -> Vec<(&str, &str)> {
        masks.iter().map(|mask| (mask.pattern.as_str(), mask.replacement.as_str())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_apply_in_order_and_anchor_to_lines() {
        let mask = |pattern, replacement| Mask::parse(pattern, replacement).unwrap();
        let masks = [mask(r"\d+ ms$", "TIME"), mask(r"^(\w+) TIME", "$1")];
        assert_eq!(
            Mask::apply_all(&masks, b"took 12 ms\r\n\xff 3 ms ago\n".into()),
            b"took\r\n\xff 3 ms ago\n"
        );
    }

    #[test]
    fn an_invalid_pattern_gets_a_one_line_error() {
        assert_eq!(parse_pattern("(a").unwrap_err(), "`(a` is not a regular expression: unclosed group");
        assert!(parse_pattern(r"\d*").unwrap_err().contains("matches the empty text"));
    }
}
