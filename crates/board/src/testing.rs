//! Seeded random boards and corrupted text, for the unit tests of every crate in the workspace.

use candymill_base::random::Rng;

use crate::{Grid, HOLE, MAX_CANDY};

/// Side lengths at or near the vector, tile, group and word boundaries.
pub const SIDES: [usize; 22] =
    [1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 15, 16, 17, 31, 32, 33, 50, 63, 64, 65, 128, 130];

/// Sets of cells to draw boards from. The sets include candies that differ in one bit plane only,
/// candies at each nibble boundary, and in some cases empty cells.
pub const PALETTES: [&[u32]; 16] = [
    &[1],
    &[1, 2],
    &[1, 2, 3],
    &[0, 1, 2, 3],
    &[0, 0, 0, 0, 0, 0, 0, 1, 9],
    &[1, 2, 3, 4, 5, 6],
    &[1, 2, 3, 4, 5, 6, 7, 8, 9],
    &[7, 8, 15],
    // The first has 15 colours, the most that a `Palette` holds, and the second has 16.
    &[0, 65_535, 256, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14],
    &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
    &[1, 16, 17, 10],
    &[0, 1, 127, 129, 257],
    &[5, 99, 100, 1029, 9999],
    &[1, 10_000, 32_769, 65_537],
    &[99_999_999, 100_000_000, 12_345_678],
    &[0, 1, (1 << 30) + 1, MAX_CANDY],
];

/// Returns a board of the given size whose cells are drawn from `palette`.
pub fn random_grid(rows: usize, cols: usize, palette: &[u32], random: &mut Rng) -> Grid {
    Grid { rows, cols, cells: (0..rows * cols).map(|_| random.pick(palette)).collect() }
}

/// Returns a board whose sides are drawn from `sides`, and whose cells come from one of
/// [`PALETTES`].
pub fn any_random_grid(sides: &[usize], random: &mut Rng) -> Grid {
    random_grid(random.pick(sides), random.pick(sides), random.pick(&PALETTES), random)
}

/// Turns a random share of the cells into holes: about 10%, 30% or 70% of them.
pub fn with_holes(mut grid: Grid, random: &mut Rng) -> Grid {
    let tenths = random.pick(&[1, 1, 3, 7]);
    for cell in &mut grid.cells {
        if random.below(10) < tenths {
            *cell = HOLE;
        }
    }
    grid
}

/// Returns `text` with a few bytes dropped, added or changed, or with its end cut off. Most new
/// bytes mean something in JSON.
pub fn damage(text: &[u8], random: &mut Rng) -> Vec<u8> {
    const MEANINGFUL: &[u8] = b"[]{},:\"\\ \t\r\n0019-+.eEuN/;\0\x7f\xc3\xef";
    let mut text = text.to_vec();
    for _ in 0..=random.below(2) {
        let at = random.index(text.len() + 1);
        match random.below(7) {
            0 => text.truncate(at),
            1 | 2 if at < text.len() => drop(text.remove(at)),
            3 | 4 if at < text.len() => text[at] = random.pick(MEANINGFUL),
            _ => text.insert(at, random.pick(MEANINGFUL)),
        }
    }
    text
}

/// Returns generated board number `id` of the given size, with six colours, that takes exactly
/// `rounds` rounds.
#[cfg(test)]
pub(crate) fn deep_grid(rows: u32, cols: u32, rounds: u32, id: u64) -> Grid {
    use crate::generate::{BoardGenerator, CorpusSpec};

    let spec = CorpusSpec {
        count: 1,
        start: id,
        seed: 0,
        rows: rows..=rows,
        cols: cols..=cols,
        colors: 6..=6,
        max_value: None,
        rounds: Some(rounds..=rounds),
    };
    BoardGenerator::default()
        .generate(&spec, id)
        .expect("the tests ask for depths within reach")
        .clone()
}
