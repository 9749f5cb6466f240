//! The confidence interval of a measured rate, such as a win rate or a share of right answers.

/// Returns the lower and upper end of the 95% Wilson score interval for `successes` in `trials`,
/// each rounded to six significant digits. With no trials, the interval is 0 to 1.
pub fn wilson(successes: u64, trials: u64) -> [f64; 2] {
    const Z: f64 = 1.959_963_984_540_054;
    let hits = successes as f64;
    let rate = hits / trials.max(1) as f64;
    let half_width = Z * (hits * (1.0 - rate) + Z * Z / 4.0).sqrt();
    let end = |offset: f64| {
        let exact = (hits + Z * Z / 2.0 + offset) / (trials as f64 + Z * Z);
        format!("{exact:.5e}").parse().unwrap_or(exact)
    };
    [if successes == 0 { 0.0 } else { end(-half_width) }, end(half_width)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_stays_between_zero_and_one() {
        assert_eq!(wilson(1, 2), [0.0945312, 0.905469]);
        assert_eq!(wilson(0, 10), [0.0, 0.277533]);
        assert_eq!(wilson(10, 10), [0.722467, 1.0]);
        assert_eq!(wilson(0, 0), [0.0, 1.0]);
    }
}
