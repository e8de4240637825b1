//! A ratio and its confidence interval, from pairs of times.
//!
//! It is the 20% trimmed mean of the ratios' logarithms, with Tukey and McLaughlin's interval. Trimming keeps a few
//! disturbed runs from moving or widening it.

/// Student's t for a two-sided 99% interval, by degrees of freedom from 1.
const T_99: [f64; 24] = [
    63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169, 3.106, 3.055, 3.012, 2.977, 2.947,
    2.921, 2.898, 2.878, 2.861, 2.845, 2.831, 2.819, 2.807, 2.797,
];

/// A ratio of new time to old, with the ends of its 99% confidence interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub(super) ratio: f64,
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Estimate {
    /// Estimates the true ratio from measured ones, of which there must be at least two.
    pub(super) fn of(ratios: impl Iterator<Item = f64>) -> Self {
        let mut logs: Vec<f64> = ratios.map(f64::ln).collect();
        logs.sort_by(f64::total_cmp);
        let count = logs.len();
        let trimmed = count / 5;
        let middle = &logs[trimmed..count - trimmed];
        let kept = middle.len();
        let centre = mean(middle);

        let winsorised: Vec<f64> = logs.iter().map(|log| log.clamp(middle[0], middle[kept - 1])).collect();
        let winsorised_mean = mean(&winsorised);
        let squares: f64 = winsorised.iter().map(|log| (log - winsorised_mean).powi(2)).sum();
        let standard_error = (squares / (kept * (kept - 1)) as f64).sqrt();
        let reach = T_99[(kept - 2).min(T_99.len() - 1)] * standard_error;
        Self { ratio: centre.exp(), low: (centre - reach).exp(), high: (centre + reach).exp() }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_trimming_it_is_students_interval() {
        // The logarithms have mean 0.2 and standard deviation 0.1.
        let estimate = Estimate::of([0.1f64, 0.2, 0.3].map(f64::exp).into_iter());
        assert!((estimate.ratio.ln() - 0.2).abs() < 1e-9);
        assert!((estimate.high.ln() - (0.2 + 9.925 * 0.1 / 3f64.sqrt())).abs() < 1e-9);
    }

    #[test]
    fn one_disturbed_run_changes_nothing() {
        let with = |last: f64| Estimate::of([1.0, 1.01, 1.02, 1.03, last].into_iter());
        assert_eq!((with(1.04).ratio, with(1.04).high), (with(9.0).ratio, with(9.0).high));
    }
}
