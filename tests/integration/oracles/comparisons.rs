//! The comparing checkers, implemented by splitting whole strings.

pub fn exact(output: &str, answer: &str) -> bool {
    without_padding(output) == without_padding(answer)
}

fn without_padding(text: &str) -> String {
    let unified = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = unified.split('\n').map(|line| line.trim_end_matches([' ', '\t'])).collect();
    lines.join("\n").trim_end_matches('\n').to_string()
}

fn is_space(character: char) -> bool {
    " \t\n\r\x0b\x0c".contains(character)
}

pub fn tokens(output: &str, answer: &str, same: impl Fn(&str, &str) -> bool) -> bool {
    let output = runs_between(output, is_space);
    let answer = runs_between(answer, is_space);
    output.len() == answer.len() && output.iter().zip(&answer).all(|(found, expected)| same(found, expected))
}

/// Returns whether the runs of whitespace are the same, including those at both ends.
pub fn same_spaces(output: &str, answer: &str) -> bool {
    let is_text = |character| !is_space(character);
    runs_between(output, is_text) == runs_between(answer, is_text)
        && output.starts_with(is_space) == answer.starts_with(is_space)
        && output.ends_with(is_space) == answer.ends_with(is_space)
}

fn runs_between(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    text.split(is_separator).filter(|run| !run.is_empty()).collect()
}

pub fn close(found: &str, expected: &str, epsilon: f64) -> bool {
    match (number(found), number(expected)) {
        (Some(found), Some(expected)) => (found - expected).abs() <= epsilon * expected.abs().max(1.0),
        _ => found == expected,
    }
}

fn number(token: &str) -> Option<f64> {
    token.parse::<f64>().ok().filter(|value| value.is_finite())
}
