//! Defines which tokens are numbers, and when two numbers are close enough.

/// Parses a whole token of the form `[+-]?(digits[.digits?]|.digits)([eE][+-]?digits)?`.
///
/// Hexadecimal, `inf`, `nan` and anything that overflows are not numbers.
pub(crate) fn parse(token: &[u8]) -> Option<f64> {
    let (value, length) = parse_prefix(token)?;
    if length == token.len() { Some(value) } else { None }
}

/// Parses a tolerance that a user wrote, which must be 0 or more.
pub(super) fn parse_epsilon(text: &str) -> Option<f64> {
    parse(text.as_bytes()).filter(|epsilon| *epsilon >= 0.0)
}

/// Parses the number that `text` starts with, and returns it with its length in bytes.
#[inline]
pub(super) fn parse_prefix(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial::<f64, _>(text).ok().filter(|(value, _)| value.is_finite())
}

/// The error that a number may have. It passes if it is within either the absolute or the relative tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tolerance {
    pub(super) absolute: f64,
    /// The allowed error as a fraction of the expected value.
    pub(super) relative: f64,
    /// Whether to allow for rounding to binary, so that an error of exactly the tolerance passes.
    pub(super) inclusive: bool,
}

impl Tolerance {
    /// Returns the tolerance of `float:EPS`.
    pub(super) fn inclusive(epsilon: f64) -> Self {
        Self { absolute: epsilon, relative: epsilon, inclusive: true }
    }

    /// Returns the largest error that passes, before any allowance for rounding.
    #[inline]
    fn allowed(self, expected: f64) -> f64 {
        self.absolute.max(self.relative * expected.abs())
    }

    #[inline]
    pub(super) fn accepts(self, found: f64, expected: f64) -> bool {
        let allowed = self.allowed(expected);
        let error = (found - expected).abs();
        error <= allowed
            || (self.inclusive && error - allowed <= rounding(found, expected).min(allowed / 8.0))
    }
}

/// Returns an upper bound on the error that converting both numbers to binary adds to their difference.
fn rounding(found: f64, expected: f64) -> f64 {
    2.0 * f64::EPSILON * found.abs().max(expected.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_finite_decimals_parse() {
        assert_eq!(parse(b"-1.5e2"), Some(-150.0));
        assert_eq!(parse(b"+.5"), Some(0.5));
        for text in ["", "1e", "1 ", "0x10", "inf", "nan", "1e999"] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn the_larger_of_the_two_tolerances_applies() {
        let tolerance = Tolerance { absolute: 1.0, relative: 0.25, inclusive: false };
        assert!(tolerance.accepts(1.0, 0.0));
        assert!(tolerance.accepts(125.0, 100.0));
        assert!(!tolerance.accepts(126.0, 100.0));
    }

    #[test]
    fn only_an_inclusive_tolerance_allows_for_rounding() {
        let inclusive = Tolerance::inclusive(1e-6);
        assert!(inclusive.accepts(0.100001, 0.1));
        assert!(!Tolerance { inclusive: false, ..inclusive }.accepts(0.100001, 0.1));
        assert!(!Tolerance::inclusive(0.0).accepts(1.0 + f64::EPSILON, 1.0));
    }
}
