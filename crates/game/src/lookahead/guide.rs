//! What the bot knows of a level before it plays.

use crate::piece::Piece;
use crate::piece_grid::{Place, offset};
use crate::rules::{Mechanics, Rules};
use candymill_board::Plane;

/// The difficulty of a cell that is hit as often as the average one, and the bits of the greatest.
pub const USUAL_DIFFICULTY: u32 = 4;
pub const DIFFICULTY_BITS: usize = 6;

pub struct Guide {
    pub rows: usize,
    pub cols: usize,
    /// Cells that can hold a candy.
    pub cells: f64,
    pub colors: f64,
    pub has_goal: bool,
    pub makes_specials: bool,
    /// For each colour, the candies among which there is one of it.
    pub rarity: Vec<f64>,
    /// For each cell in reading order, the square of the time until it is hit.
    pub difficulty: Vec<u32>,
    pub difficulty_planes: [Plane; DIFFICULTY_BITS],
    /// For each cell, how far an ingredient there is from an exit, in rows to fall.
    pub ways_out: Vec<u32>,
    /// The same for one that has yet to enter.
    pub whole_way: u32,
}

impl Guide {
    /// `hits` counts for each cell how often random play hit it.
    pub fn new(rules: &Rules, hits: &[u64]) -> Self {
        let start = rules.start();
        let cells = start.find(|cell| cell.piece.is_open()).len() as f64;
        let all_weights = f64::from(rules.weights.iter().sum::<u32>());
        let rarity = rules.weights.iter().map(|&weight| all_weights / f64::from(weight)).collect();
        let difficulty = difficulty(hits, cells);
        let plane =
            |bit: usize| Plane::of_cells(&difficulty, start.cols, |of| (of >> bit) & 1 != 0);
        let mechanics = rules.mechanics.as_ref();
        let ways_out = mechanics.map(ways_out).unwrap_or_default();
        let spawners = mechanics.map_or(&[][..], |mechanics| &mechanics.ingredient_spawners);
        let whole_way = spawners.iter().map(|&(row, col)| ways_out[row * start.cols + col]).max();
        Self {
            rows: start.rows,
            cols: start.cols,
            cells,
            colors: rules.weights.len() as f64,
            has_goal: rules.goal.is_some(),
            makes_specials: mechanics.is_some_and(|mechanics| mechanics.makes_specials),
            rarity,
            difficulty_planes: std::array::from_fn(plane),
            difficulty,
            ways_out,
            whole_way: whole_way.unwrap_or(0),
        }
    }
}

fn difficulty(hits: &[u64], cells: f64) -> Vec<u32> {
    let usual_hits = hits.iter().sum::<u64>() as f64 / cells.max(1.0);
    let of_cell = |&hits: &u64| {
        let time = (usual_hits + 1.0) / (hits as f64 + 1.0);
        let difficulty = (f64::from(USUAL_DIFFICULTY) * time * time).round() as u32;
        difficulty.clamp(1, (1 << DIFFICULTY_BITS) - 1)
    };
    hits.iter().map(of_cell).collect()
}

/// Shortest paths to the exits. To move an ingredient aside or up takes a swap that makes a run,
/// which is rarer than a fall.
fn ways_out(Mechanics { start, exits, .. }: &Mechanics) -> Vec<u32> {
    const ASIDE: u32 = 3;
    const UP: u32 = 9;
    const NO_WAY: u32 = 99;
    let index = |(row, col): Place| row * start.cols + col;
    let mut ways = vec![NO_WAY; start.cells.len()];
    for &exit in exits {
        ways[index(exit)] = 0;
    }
    loop {
        let before = ways.clone();
        for place in start.find(|cell| cell.piece.is_open()) {
            let mut under = (place.0 + 1..start.rows).map(|row| (row, place.1));
            let below = under.find(|&cell| start[cell].piece != Piece::Hole);
            let swaps = [(0, -1, ASIDE), (0, 1, ASIDE), (-1, 0, UP)];
            let swaps = swaps.map(|(down, right, cost)| (offset(place, down, right), cost));
            for (next, cost) in swaps.into_iter().chain(below.map(|below| (below, 1))) {
                let layers = match start[next].piece {
                    Piece::Wall | Piece::Hole => continue,
                    Piece::Blocker(layers) => layers.into(),
                    _ => 0,
                };
                ways[index(place)] = ways[index(place)].min(cost + layers + ways[index(next)]);
            }
        }
        if ways == before {
            return ways;
        }
    }
}
