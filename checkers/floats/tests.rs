//! Tests the fast path against a simple comparison of one token at a time, especially at the edge of the
//! tolerance.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::checkers::Source;
use crate::checkers::method::Method;
use crate::checkers::tokens::TokenRules;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn digit_text(most: usize) -> impl Strategy<Value = String> {
    vec(select(&b"0001234567899"[..]), 0..=most).prop_map(|digits| String::from_utf8(digits).unwrap())
}

/// Generates tokens, most of which are numbers, in every form, magnitude and length.
fn number_text() -> impl Strategy<Value = String> {
    let exponent = prop_oneof![
        3 => Just(String::new()),
        1 => (-330..330).prop_map(|exponent| format!("e{exponent}")),
        1 => (-30..30).prop_map(|exponent| format!("E{exponent:+03}")),
    ];
    let whole = prop_oneof![digit_text(3), digit_text(20)];
    (select(&["", "", "-", "+"]), whole, select(&[".", ".", ".", ""]), digit_text(24), exponent)
        .prop_map(|(sign, whole, point, decimals, exponent)| {
            format!("{sign}{whole}{point}{decimals}{exponent}")
        })
        .prop_filter("a token is not empty", |text| !text.is_empty())
}

/// The numbers near the edge are integer multiples of 10^-PLACES, so that an error can equal the tolerance
/// exactly.
const PLACES: u32 = 18;
const ONE: i128 = 10i128.pow(PLACES);

fn decimal_text(count: i128, style: u8) -> String {
    let sign = if count < 0 { "-" } else { "" };
    let full = format!("{sign}{}.{:018}", count.abs() / ONE, count.abs() % ONE);
    match style {
        0 => format!("{count}e-{PLACES}"),
        1 => full,
        _ => full.trim_end_matches('0').into(),
    }
}

/// Generates an output and an answer that differ by the absolute or relative tolerance, give or take one
/// digit.
fn near_the_edge(epsilon: i128) -> impl Strategy<Value = (String, String)> {
    let answer = (prop_oneof![-99_999_999..99_999_999i128, -2..=2i128], 4..=20u32)
        .prop_map(|(digits, zeros)| digits * 10i128.pow(zeros));
    let nudge = (-2..=1i128, 0..=11u32).prop_map(|(digit, zeros)| digit * 10i128.pow(zeros));
    (answer, any::<bool>(), nudge, select(&[-1, 1]), [0..4u8, 0..4u8]).prop_map(
        move |(answer, is_relative, nudge, direction, styles)| {
            let allowed = if is_relative && epsilon > 0 { answer.abs() / (ONE / epsilon) } else { epsilon };
            let output = answer + direction * (allowed + nudge);
            (decimal_text(output, styles[0]), decimal_text(answer, styles[1]))
        },
    )
}

/// Appends an exponent to both numbers. The exponents are usually equal, which preserves the relative error.
fn scaled_near_the_edge(epsilon: i128) -> impl Strategy<Value = (String, String)> {
    let exponent =
        || select(&["e+00", "E+00", "e+01", "e-01", "e+22", "e-30", "e+99", "e+011", "e+0x", "e+308"]);
    let exponents = prop_oneof![3 => exponent().prop_map(|same| (same, same)), 1 => (exponent(), exponent())];
    (near_the_edge(epsilon), exponents)
        .prop_map(|((output, answer), (left, right))| (output + left, answer + right))
}

fn token_pair(epsilon: i128) -> impl Strategy<Value = (String, String)> {
    let suffix = || select(&["", "", "", "0", "1", "e", "e0", "E", ".", "x", "\0", "é"]);
    let with_suffixes = (number_text(), suffix(), suffix())
        .prop_map(|(text, left, right)| (text.clone() + left, text + right));
    let word = || {
        select(&["Case", "case", "Cases", "nan", "-", ".", "-.", "0", "-0.0", "1e999"]).prop_map(String::from)
    };
    prop_oneof![12 => near_the_edge(epsilon), 6 => scaled_near_the_edge(epsilon), 4 => with_suffixes, 1 => (word(), word())]
}

/// A token of the output and one of the answer, and the whitespace that follows each.
type Row = ((String, String), (&'static str, &'static str));

fn comparisons() -> impl Strategy<Value = (TokenRules, Vec<Row>)> {
    let epsilons =
        [0, 1_000, 1_000_000, ONE / 1_000_000_000, ONE / 50_000_000, ONE / 1_000_000, ONE / 1_000, ONE / 2];
    let spaces = [(" ", " "), (" ", " "), ("\n", "\n"), ("\r\n", "\r\n"), ("\r\n", "\n"), ("\t", "\x0b")];
    select(epsilons.to_vec()).prop_flat_map(move |epsilon| {
        (rules(epsilon), vec((token_pair(epsilon), select(spaces.to_vec())), 1..6))
    })
}

fn rules(epsilon: i128) -> impl Strategy<Value = TokenRules> {
    let epsilon: f64 = decimal_text(epsilon, 0).parse().unwrap();
    let kinds = vec![(epsilon, epsilon), (epsilon, epsilon), (epsilon, 0.0), (0.0, epsilon)];
    (select(kinds), any::<[bool; 3]>()).prop_map(
        |((absolute, relative), [inclusive, fold_case, exact_space])| {
            let tolerance = Some(Tolerance { absolute, relative, inclusive });
            TokenRules { fold_case, exact_space, tolerance, ..TokenRules::default() }
        },
    )
}

fn matches_by_definition(rules: TokenRules, output: &str, answer: &str) -> bool {
    if output == answer || (rules.fold_case && output.eq_ignore_ascii_case(answer)) {
        return true;
    }
    match (number::parse(output.as_bytes()), number::parse(answer.as_bytes())) {
        (Some(found), Some(expected)) => rules.tolerance.unwrap().accepts(found, expected),
        _ => false,
    }
}

/// Returns the output, the answer, and the offsets at which they first differ by definition.
fn joined(rules: TokenRules, rows: &[Row]) -> (String, String, Option<[usize; 2]>) {
    let mut output = String::new();
    let mut answer = String::new();
    let mut mismatch = None;
    for ((found, expected), (output_space, answer_space)) in rows {
        if !matches_by_definition(rules, found, expected) {
            mismatch.get_or_insert([output.len(), answer.len()]);
        }
        output += found;
        answer += expected;
        if rules.exact_space && output_space != answer_space {
            mismatch.get_or_insert([output.len(), answer.len()]);
        }
        output += output_space;
        answer += answer_space;
    }
    // The fast path does not handle tokens near the end.
    let tail = "z".repeat(LOOKAHEAD_BYTES);
    (output + &tail, answer + &tail, mismatch)
}

proptest! {
    #![proptest_config(config(30_000))]

    #[test]
    fn the_fast_path_finds_the_same_first_mismatch((rules, rows) in comparisons()) {
        // Each row comes first once, so that no earlier mismatch hides it.
        for start in 0..rows.len() {
            let (output, answer, expected) = joined(rules, &rows[start..]);
            let found = Method::Tokens(rules)
                .first_mismatch(Source::Bytes(output.as_bytes()), Source::Bytes(answer.as_bytes()))
                .unwrap()
                .map(|at| [at.output as usize, at.answer as usize]);
            prop_assert_eq!(found, expected, "{:?} for {:?}", output, answer);
        }
    }
}

#[test]
fn the_usual_shapes_take_the_fast_path() {
    let output = "-12.345679 Case #1: 1.0000001e+30\r\n123456789.5 0.100001 7";
    let answer = "-12.3456789012\nCase #1: 1E30 123456790 0.1\t7.000";
    let padded = |text: &str| format!("{text}{:LOOKAHEAD_BYTES$}", "").into_bytes();
    let lengths = matching_lengths(&padded(output), &padded(answer), Tolerance::inclusive(1e-6), false);
    assert_eq!(lengths, [output.len(), answer.len()]);
}

#[test]
fn a_number_cut_by_the_end_of_the_window_is_left_alone() {
    let output = format!("0.5{}", "0".repeat(LOOKAHEAD_BYTES));
    let answer = format!("0.5{:LOOKAHEAD_BYTES$}", "");
    for cut in 1..=output.len() {
        let lengths =
            matching_lengths(&output.as_bytes()[..cut], answer.as_bytes(), Tolerance::inclusive(1.0), false);
        assert_eq!(lengths, [0, 0]);
    }
}
