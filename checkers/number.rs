//! Decimal numbers and tolerances.

/// Parses `[+-]?(digits[.digits?]|.digits)([eE][+-]?digits)?`. No hex, `inf` or `nan`, and nothing that overflows.
pub(crate) fn parse(token: &[u8]) -> Option<f64> {
    parse_prefix(token).filter(|(_, length)| *length == token.len()).map(|(value, _)| value)
}

/// The number that `text` starts with, and its length.
#[inline]
pub(super) fn parse_prefix(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial::<f64, _>(text).ok().filter(|(value, _)| value.is_finite())
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tolerance {
    pub(super) absolute: f64,
    pub(super) relative: f64,
    /// Whether to allow for rounding to binary, so that an error of exactly the tolerance passes.
    pub(super) inclusive: bool,
}

impl Tolerance {
    pub(super) fn inclusive(epsilon: f64) -> Self {
        Self { absolute: epsilon, relative: epsilon, inclusive: true }
    }

    #[inline]
    pub(super) fn accepts(self, found: f64, expected: f64) -> bool {
        let allowed = self.absolute.max(self.relative * expected.abs());
        let error = (found - expected).abs();
        error <= allowed
            || (self.inclusive && error - allowed <= rounding(found, expected).min(allowed / 8.0))
    }
}

fn rounding(found: f64, expected: f64) -> f64 {
    2.0 * f64::EPSILON * found.abs().max(expected.abs())
}
