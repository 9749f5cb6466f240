//! Groups whole numbers into a readable number of equal bins.

/// Bins of a round width, which start at a multiple of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binning {
    pub start: u64,
    pub width: u64,
    pub count: usize,
}

impl Binning {
    /// The narrowest bins of which at most `most` cover all of `values`.
    pub fn covering(values: impl Iterator<Item = u64> + Clone, most: u64) -> Self {
        let low = values.clone().min().unwrap_or(0);
        let high = values.max().unwrap_or(0);
        let width =
            round_numbers().find(|width| high / width - low / width < most).unwrap_or(u64::MAX);
        Self { start: low / width * width, width, count: (high / width - low / width) as usize + 1 }
    }

    pub fn index(self, value: u64) -> usize {
        ((value - self.start) / self.width) as usize
    }

    pub fn first_of(self, bin: usize) -> u64 {
        self.start + bin as u64 * self.width
    }

    /// `7`, or `10-19`.
    pub fn label(self, bin: usize) -> String {
        match (self.first_of(bin), self.width) {
            (value, 1) => value.to_string(),
            (first, width) => format!("{first}-{}", first.saturating_add(width - 1)),
        }
    }
}

/// 1, 2, 5, 10, 20, 50 and so on.
pub fn round_numbers() -> impl Iterator<Item = u64> {
    (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)))
}

/// Boards by some whole number.
pub struct Histogram {
    pub binning: Binning,
    pub boards: Vec<u64>,
}

impl Histogram {
    /// Takes pairs of a value and its boards.
    pub fn new(table: &[(u64, u64)], most_bins: u64) -> Self {
        let binning = Binning::covering(table.iter().map(|&(value, _)| value), most_bins);
        let mut boards = vec![0u64; binning.count];
        for &(value, count) in table {
            let bin = &mut boards[binning.index(value)];
            *bin = bin.saturating_add(count);
        }
        Self { binning, boards }
    }

    pub fn tallest(&self) -> u64 {
        self.boards.iter().copied().max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_values_get_a_bin_each_and_many_share_round_ones() {
        let few = Histogram::new(&[(3, 1), (5, 7)], 20);
        assert_eq!((few.binning.label(0), few.boards), ("3".into(), vec![1, 0, 7]));
        let many = Histogram::new(&Vec::from_iter((0..800).map(|rounds| (rounds, 1))), 20);
        assert_eq!((many.binning.label(15), many.boards), ("750-799".into(), vec![50; 16]));
    }

    #[test]
    fn the_widest_span_still_fits() {
        let extreme = Histogram::new(&[(0, 1), (u64::MAX, u64::MAX)], 20);
        assert_eq!(extreme.binning.label(18), format!("18000000000000000000-{}", u64::MAX));
    }
}
