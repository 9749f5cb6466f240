use super::*;
use candymill_board::{Grid, scalar};

#[test]
fn each_mistake_is_named() {
    let grid = |rows: &str| Grid {
        rows: rows.split(' ').count(),
        cols: rows.find(' ').unwrap(),
        cells: rows.chars().filter_map(|cell| cell.to_digit(10)).collect(),
    };
    let cross = "213 111 415";
    let chain = "132 222 131 113";
    for (input, answer, mistake) in [
        (cross, cross, Mistake::Unchanged),
        (chain, "000 132 131 113", Mistake::StoppedEarly),
        ("100 010 001", "000 000 000", Mistake::SettleRule),
        (cross, "000 213 415", Mistake::RowsFirst),
        (cross, "203 101 405", Mistake::ColumnsFirst),
        (cross, "000 403 205", Mistake::Invented),
        (cross, "203 000 405", Mistake::NotFallen),
        (cross, "010 213 415", Mistake::RunLeft),
        (cross, "000 000 405", Mistake::Other),
    ] {
        let mut stable = grid(input);
        scalar::stabilize(&mut stable, false);
        let named = Explainer::default().explain(&grid(input), &stable, &grid(answer), false);
        assert_eq!(named, mistake);
    }
}
