//! The named parts of a training set, such as `train` and `test`, and their shares of its tasks.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// The name and the percentage of each split, in the user's order. The percentages add up to 100.
#[derive(Clone, Debug)]
pub struct Splits(Vec<(String, f64)>);

/// One split of a training set, with the ids of its tasks.
pub struct Split<'a> {
    pub name: &'a str,
    pub ids: Range<u32>,
}

impl Splits {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Divides `count` tasks, which must be no fewer than the splits. Each split gets at least one,
    /// because `datasets` cannot load an empty split.
    pub fn divide(&self, count: u32) -> Vec<Split<'_>> {
        let percent = |index: usize| self.0[index].1;
        let mut smallest_first = Vec::from_iter(0..self.len());
        smallest_first.sort_by(|&one, &other| percent(one).total_cmp(&percent(other)));
        // Each split takes its share of what is left, so the rounding errors do not add up.
        let mut sizes = vec![0; self.len()];
        let mut left = count;
        for (place, &index) in smallest_first.iter().enumerate() {
            let percent_left: f64 = smallest_first[place..].iter().map(|&it| percent(it)).sum();
            sizes[index] =
                ((f64::from(left) * percent(index) / percent_left).round() as u32).max(1);
            left -= sizes[index];
        }
        let mut end = 0;
        let splits = self.0.iter().zip(sizes).map(|((name, _), size)| {
            end += size;
            Split { name, ids: end - size..end }
        });
        splits.collect()
    }
}

impl FromStr for Splits {
    type Err = String;

    /// Parses a list such as `train=99.5,test=0.5`. A name must suit both `datasets` and a file.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut splits: Vec<(String, f64)> = Vec::new();
        for split in text.split(',') {
            let (name, percent) =
                split.split_once('=').ok_or("expected a list such as train=90,test=10")?;
            let name = name.trim();
            let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name
                    .chars()
                    .all(|character| character.is_ascii_alphanumeric() || character == '_');
            if !is_word {
                return Err(
                    "a name must be a letter, and then letters, digits or _, in ASCII".into()
                );
            }
            if name.eq_ignore_ascii_case("all") {
                return Err(
                    "`datasets` keeps the name `all` for the whole set; choose another".into()
                );
            }
            // Some file systems ignore letter case.
            if splits.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)) {
                return Err(format!("the name `{name}` is given twice"));
            }
            match percent.trim().trim_end_matches('%').parse() {
                Ok(percent) if percent > 0.0 => splits.push((name.into(), percent)),
                _ => return Err(format!("the percentage of `{name}` must be a number above 0")),
            }
        }
        let sum: f64 = splits.iter().map(|(_, percent)| percent).sum();
        if (sum - 100.0).abs() > 1e-9 {
            return Err(format!(
                "the percentages add up to {}, and not to 100",
                (sum * 1e9).round() / 1e9
            ));
        }
        Ok(Self(splits))
    }
}

impl fmt::Display for Splits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let splits = self.0.iter().map(|(name, percent)| format!("{name}={percent}"));
        f.write_str(&Vec::from_iter(splits).join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(splits: &str, count: u32) -> Vec<Range<u32>> {
        let splits: Splits = splits.parse().unwrap();
        splits.divide(count).into_iter().map(|split| split.ids).collect()
    }

    #[test]
    fn ids_follow_the_order_of_the_list() {
        assert_eq!(ids("a=90,b=5,c=5", 10_000), [0..9000, 9000..9500, 9500..10_000]);
        assert_eq!(ids("a=0.1, b=99.9%", 2000), [0..2, 2..2000]);
        assert_eq!(ids("a=50,b=50", u32::MAX), [0..1 << 31, 1 << 31..u32::MAX]);
    }

    #[test]
    fn every_task_has_a_split_and_every_split_a_task() {
        for splits in ["a=25,b=25,c=25,d=25", "a=97,b=1,c=1,d=1", "a=33.3,b=0.1,c=33.3,d=33.3"] {
            for count in 4..300 {
                let ids = ids(splits, count);
                assert!(ids.iter().all(|ids| !ids.is_empty()), "{splits}: {ids:?}");
                assert!(ids.into_iter().flatten().eq(0..count), "{splits}: {count}");
            }
        }
    }

    #[test]
    fn a_bad_list_is_refused_with_its_cause() {
        for (splits, cause) in [
            ("train", "expected a list"),
            ("../a=100", "a name must be"),
            ("a-b=100", "a name must be"),
            ("All=100", "keeps the name"),
            ("a=50,A=50", "given twice"),
            ("a=100,b=0", "of `b` must be a number above 0"),
            ("a=nan", "of `a` must be a number above 0"),
            ("a=0.1,b=0.2", "add up to 0.3,"),
        ] {
            let error = splits.parse::<Splits>().unwrap_err();
            assert!(error.contains(cause), "{splits}: {error}");
        }
    }
}
