//! The flags of the ICPC default output validator.

use super::number;
use super::tokens::TokenRules;

/// A repeated tolerance takes its last value, as in the legacy format.
pub(super) fn parse(flags: &[String]) -> Result<TokenRules, String> {
    let mut rules = TokenRules { fold_case: true, raw: true, ..Default::default() };
    let mut flags = flags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        match flag {
            "case_sensitive" => rules.fold_case = false,
            "space_change_sensitive" => rules.exact_space = true,
            "float_tolerance" | "float_absolute_tolerance" | "float_relative_tolerance" => {
                let epsilon = flags
                    .next()
                    .and_then(|value| number::parse(value.as_bytes()))
                    .filter(|epsilon| *epsilon >= 0.0)
                    .ok_or_else(|| format!("`{flag}` must be followed by a number of 0 or more"))?;
                let tolerance = rules.tolerance.get_or_insert_default();
                if flag != "float_relative_tolerance" {
                    tolerance.absolute = epsilon;
                }
                if flag != "float_absolute_tolerance" {
                    tolerance.relative = epsilon;
                }
            }
            _ => return Err(format!("the default output validator has no flag `{flag}`")),
        }
    }
    Ok(rules)
}
