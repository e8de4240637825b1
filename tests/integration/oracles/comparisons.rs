//! The comparisons, done by splitting whole strings.

pub fn exact(output: &str, answer: &str) -> bool {
    let normal = |text: &str| {
        let unified = text.replace("\r\n", "\n").replace('\r', "\n");
        unified
            .split('\n')
            .map(|line| line.trim_end_matches([' ', '\t']))
            .collect::<Vec<_>>()
            .join("\n")
            .trim_end_matches('\n')
            .to_string()
    };
    normal(output) == normal(answer)
}

pub fn is_space(character: char) -> bool {
    " \t\n\r\x0b\x0c".contains(character)
}

pub fn tokens(output: &str, answer: &str, same: impl Fn(&str, &str) -> bool) -> bool {
    let split = |text: &str| {
        text.split(is_space).filter(|token| !token.is_empty()).map(String::from).collect::<Vec<_>>()
    };
    let (output, answer) = (split(output), split(answer));
    output.len() == answer.len() && output.iter().zip(&answer).all(|(found, expected)| same(found, expected))
}

pub fn close(found: &str, expected: &str, epsilon: f64) -> bool {
    let number = |token: &str| token.parse::<f64>().ok().filter(|value| value.is_finite());
    found == expected
        || number(found)
            .zip(number(expected))
            .is_some_and(|(found, expected)| (found - expected).abs() <= epsilon * expected.abs().max(1.0))
}
