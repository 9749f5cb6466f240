//! Turns counts into lengths and shades.

use super::bins::round_numbers;

/// From this ratio of the largest count to the least, the least would be too small to see.
const WIDE_RATIO: u64 = 100;

#[derive(Clone, Copy)]
pub struct Scale {
    /// The count that takes the whole length.
    pub top: u64,
    pub is_log: bool,
}

impl Scale {
    /// Logarithmic if the counts span orders of magnitude.
    pub fn of(counts: impl Iterator<Item = u64> + Clone) -> Self {
        let top = counts.clone().max().unwrap_or(0).max(1);
        let least = counts.filter(|&count| count > 0).min().unwrap_or(top);
        Self { top, is_log: top / least >= WIDE_RATIO }
    }

    /// From 0 to 1.
    pub fn length(self, count: u64) -> f64 {
        if self.is_log && count > 0 {
            // It starts at a half, so that a count of one has a length.
            (2.0 * count as f64).ln() / (2.0 * self.top as f64).ln()
        } else {
            count as f64 / self.top as f64
        }
    }

    /// Round counts to mark on an axis.
    pub fn ticks(self) -> Vec<u64> {
        const MOST: u32 = 8;
        if self.is_log {
            let highest = self.top.ilog10();
            let powers = (0..=highest).step_by((highest / MOST + 1) as usize);
            return powers.map(|power| 10u64.pow(power)).collect();
        }
        let step = round_numbers().find(|step| self.top / step < MOST.into()).unwrap_or(self.top);
        (0..=self.top / step).map(|line| line * step).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_counts_keep_their_proportions() {
        let scale = Scale::of([0, 2, 90, 180].into_iter());
        assert_eq!([0, 90, 180].map(|count| scale.length(count)), [0.0, 0.5, 1.0]);
        assert_eq!(scale.ticks(), [0, 50, 100, 150]);
    }

    #[test]
    fn one_among_millions_is_still_seen() {
        let scale = Scale::of([0, 1, 3_000_000].into_iter());
        assert_eq!([0, 3_000_000].map(|count| scale.length(count)), [0.0, 1.0]);
        assert!(scale.length(1) > 0.04 && scale.length(10) > 4.0 * scale.length(1));
        assert_eq!(scale.ticks(), [1, 10, 100, 1000, 10_000, 100_000, 1_000_000]);
    }
}
