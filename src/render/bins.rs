//! Groups whole numbers into a readable number of bins.

/// Equal bins of a round width, which start at a multiple of it, and perhaps wider ones after them.
pub struct Binning {
    /// The first value of each bin.
    starts: Vec<u64>,
    /// The last value of the last bin.
    end: u64,
    /// Of the equal bins.
    pub width: u64,
    /// How many of those there are.
    pub equal: usize,
}

impl Binning {
    /// At most `most` equal bins that suit the bulk of a table, and then bins that end at 20, 50, 100
    /// and so on, so that a far value does not squeeze all the others into one. Takes pairs of a
    /// value and its count.
    pub fn widening(table: &[(u64, u64)], most: u64) -> Self {
        let mut table = table.to_vec();
        table.sort_unstable();
        let values = || table.iter().map(|&(value, _)| value);
        let low = values().next().unwrap_or(0);
        let high = values().next_back().unwrap_or(0);
        // The lowest quarter sets the width, since even most of the values may be far ones.
        let for_bulk = narrowest(low, lower_quartile(&table), most / 4);
        let width = for_bulk.min(narrowest(low, high, most));
        let last_near = values().rfind(|value| value / width - low / width < most).unwrap_or(low);
        let mut binning = Self::of_width(width, low, last_near);
        if binning.end < high {
            let first_wider = binning.end + 1;
            let later = first_wider.saturating_add(width)..=high;
            binning.starts.push(first_wider);
            binning.starts.extend(round_numbers().filter(|start| later.contains(start)));
            binning.end = high;
        }
        binning
    }

    /// Equal bins alone.
    pub fn of_width(width: u64, low: u64, high: u64) -> Self {
        let starts = Vec::from_iter((low / width..=high / width).map(|bin| bin * width));
        let end = (high / width * width).saturating_add(width - 1);
        Self { equal: starts.len(), starts, end, width }
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    pub fn index(&self, value: u64) -> usize {
        self.starts.partition_point(|&start| start <= value).saturating_sub(1)
    }

    pub fn first_of(&self, bin: usize) -> u64 {
        self.starts[bin]
    }

    /// `7`, or `10-19`.
    pub fn label(&self, bin: usize) -> String {
        let first = self.starts[bin];
        let last = self.starts.get(bin + 1).map_or(self.end, |next| next - 1);
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    }

    /// The counts of each bin, from pairs of a value and its count.
    pub fn sums(&self, table: &[(u64, u64)]) -> Vec<u64> {
        let mut sums = vec![0u64; self.count()];
        for &(value, count) in table {
            let sum = &mut sums[self.index(value)];
            *sum = sum.saturating_add(count);
        }
        sums
    }
}

/// 1, 2, 5, 10, 20, 50 and so on.
pub fn round_numbers() -> impl Iterator<Item = u64> {
    (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)))
}

/// The least round width of which at most `most` bins reach from `low` to `high`.
fn narrowest(low: u64, high: u64, most: u64) -> u64 {
    round_numbers().find(|width| high / width - low / width < most).unwrap_or(u64::MAX)
}

/// Of a sorted table.
fn lower_quartile(table: &[(u64, u64)]) -> u64 {
    let all: u128 = table.iter().map(|&(_, count)| u128::from(count)).sum();
    let mut so_far = 0;
    for &(value, count) in table {
        so_far += u128::from(count);
        if 4 * so_far >= all {
            return value;
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bins that hold anything, each as `label:count`.
    fn filled(table: impl IntoIterator<Item = (u64, u64)>) -> String {
        let table = Vec::from_iter(table);
        let binning = Binning::widening(&table, 20);
        let bins = binning.sums(&table).into_iter().enumerate().filter(|&(_, sum)| sum > 0);
        Vec::from_iter(bins.map(|(bin, sum)| format!("{}:{sum}", binning.label(bin)))).join(" ")
    }

    #[test]
    fn few_values_get_a_bin_each_and_many_share_round_ones() {
        assert_eq!(filled([]), "");
        assert_eq!(filled([(3, 1), (5, 7)]), "3:1 5:7");
        let even = filled((0..800).map(|rounds| (rounds, 1)));
        assert!(even.starts_with("0-49:50 50-99:50 ") && even.ends_with(" 750-799:50"), "{even}");
    }

    #[test]
    fn far_values_get_wider_bins_and_leave_the_others_theirs() {
        assert_eq!(filled([(1, 1), (5000, 1)]), "1:1 5000:1");
        assert_eq!(
            filled([(0, 50), (1, 30), (7, 2), (25, 1), (49, 1), (3412, 1)]),
            "0:50 1:30 7:2 20-49:2 2000-3412:1"
        );
        assert_eq!(filled([(1, 9), (2, 9), (900, 50)]), "1:9 2:9 500-900:50");
        assert_eq!(filled([(100, 9), (101, 9), (130, 1)]), "100:9 101:9 102-130:1");
    }

    #[test]
    fn the_widest_span_still_fits() {
        let most = u64::MAX;
        assert_eq!(filled([(0, 1), (most, 1)]), format!("0:1 5000000000000000000-{most}:1"));
        assert!(filled([(0, 1), (most, most)]).ends_with(&format!("-{most}:{most}")));
    }
}
