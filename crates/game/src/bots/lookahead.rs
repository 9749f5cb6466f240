//! The lookahead bot, which follows each swap's cascade to its end.
//!
//! The bot runs several *rollouts* of each legal swap: trials on a copy of the board, with new
//! candies that it draws itself. After each rollout it extracts the board's [`Features`], from
//! which a heuristic estimates the *work* that is left, in candies to crush. The swap with the
//! least work wins. All swaps get the same new candies, so that luck favours none. The bot never
//! sees the game's own random numbers. Nor does it look at the moves that are left, so a lower move
//! limit only cuts its games short.
//!
//! The heuristic estimates the work of each part of the goal, scaled by the level's size and
//! colours. A move can advance several parts at once, so the total is not their sum but the root of
//! the sum of their squares. That total is dominated by the part that lags, and by the cell that is
//! hardest to hit. Whatever the next move could remove is *in reach*, and counts as partly done.
//!
//! The constants are round values near those that won in the fewest moves on the levels from
//! `scripts/random_levels.py 1 96`. The arithmetic uses only IEEE 754's correctly rounded
//! operations, so every CPU picks the same swap.

use candymill_base::random::Rng;
use candymill_board::Plane;

use crate::bots::features::{Evaluate, Features};
use crate::goal::Objective;
use crate::level::validate::{LevelSpec, Mechanics};
use crate::piece::{Coord, Piece, offset};
use crate::position::Position;
use crate::swap::SwapBit;

/// Returns the legal swap that leaves the least work, summed over `effort` rollouts. It is never
/// inlined, so that the other bots' loops do not pay for its size.
#[inline(never)]
pub fn choose<R: Evaluate>(
    rules: &R,
    position: &Position<R::Board>,
    tables: &EvalTables,
    effort: u32,
    mut random: Rng,
) -> SwapBit {
    let swaps = position.legal().to_vec();
    if let [only] = swaps[..] {
        return only;
    }
    let mut works = vec![0.0; swaps.len()];
    'rollouts: for _ in 0..effort {
        let streams = rules.new_streams(&mut random);
        for (&swap, sum) in swaps.iter().zip(&mut works) {
            match rollout(rules, position.board.clone(), swap, streams.clone(), tables) {
                Some(work) => *sum += work,
                // The cascade did not end. More rollouts could be as slow, so stop trying.
                None => break 'rollouts,
            }
        }
    }
    let least = swaps.iter().zip(works).min_by(|(_, a), (_, b)| a.total_cmp(b));
    *least.expect("a game that is not over has a swap").0
}

/// Plays a swap on a copy of the board, and returns the work that is then left. Returns `None` if
/// the cascade does not end.
#[inline(always)]
fn rollout<R: Evaluate>(
    rules: &R,
    mut board: R::Board,
    swap: SwapBit,
    mut streams: R::Streams,
    tables: &EvalTables,
) -> Option<f64> {
    let outcome = rules.play_unchecked(&mut board, swap, &mut streams, None).ok()?;
    if tables.has_goal && R::is_goal_met(&board) {
        return Some(WORK_WHEN_WON);
    }
    rules.begin_turn(&mut board, &mut streams);
    Some(work_left(&rules.features(&board, tables), tables, outcome.crushed))
}

/// The work of a board that is won. It is negative, since any other board takes at least one more
/// move.
pub const WORK_WHEN_WON: f64 = -10.0;

/// The penalty for a board that cannot be won. It is more work than any other board has in
/// practice.
const HOPELESS: f64 = 10_000.0;

/// The share of a candy, a layer of jelly or a row of a fall that counts as done if the next move
/// could take it.
const IN_REACH: f64 = 0.5;
/// The share of an obstacle that counts as done if the next move could take it.
const OBSTACLE_IN_REACH: f64 = 0.9;

/// The work added for each lock and each layer of a blocker, which hinder play whatever the goal
/// is.
const CLUTTER: f64 = 2.0;

/// The work subtracted for each crushed candy, since that stirs the board.
const STIRRING: f64 = 0.06;

/// Estimates the work that a board has left. `crushed` is the number of candies that the move
/// before it crushed, which is the measure of progress in a level without a goal.
#[inline(always)]
pub fn work_left(features: &Features, tables: &EvalTables, crushed: u32) -> f64 {
    let clutter =
        CLUTTER * f64::from(features.stock[Objective::Blockers] + features.stock[Objective::Locks]);
    let specials = worth_of_specials(features, tables);
    if !tables.has_goal {
        return clutter - specials - f64::from(crushed);
    }
    let mut squares = squared_candies(features, tables) + squared_jelly(features, tables);
    if !features.needed.objectives.are_zero() {
        squares += squared_obstacles(features, tables)
            + squared_specials(features, tables)
            + squared_ingredients(features, tables);
    }
    let mut work = squares.sqrt() + clutter;
    // Chocolate grows only from chocolate, so once it is gone the goal cannot be met.
    if features.needed.objectives[Objective::Chocolate] > 0
        && features.stock[Objective::Chocolate] == 0
    {
        work += HOPELESS;
    }
    // This is about `work - specials` while much is left, but never below 0, because holding
    // specials does not win a game.
    let with_specials = work * work / (work + specials).max(f64::MIN_POSITIVE);
    // The floor keeps a win better than any cascade, however long.
    (with_specials - STIRRING * f64::from(crushed)).max(WORK_WHEN_WON / 2.0)
}

/// Estimates how much of the work the specials on the board will do. Those that a swap would make
/// count half.
#[inline(always)]
fn worth_of_specials(features: &Features, tables: &EvalTables) -> f64 {
    let held = |objective| {
        f64::from(features.stock[objective]) + 0.5 * f64::from(features.makeable[objective])
    };
    let side = tables.cells.sqrt();
    let per_color = tables.cells / tables.colors;
    side * held(Objective::Striped)
        + 2.0 * side * held(Objective::Wrapped)
        + 5.0 * per_color * held(Objective::Bombs)
}

#[inline(always)]
fn squared_candies(features: &Features, tables: &EvalTables) -> f64 {
    /// A player who aims at a colour crushes only this share of the candies that random play needs.
    const AIM: f64 = 0.3;
    let mut squares = square(features.needed.total.into());
    for (color, rarity) in tables.rarity.iter().enumerate() {
        let left =
            discounted(features.needed.collect[color], IN_REACH, features.collect_in_reach[color]);
        squares += square(AIM * rarity * left);
    }
    squares
}

#[inline(always)]
fn squared_jelly(features: &Features, tables: &EvalTables) -> f64 {
    let layers =
        discounted(features.jelly, IN_REACH, features.jelly_in_reach) / f64::from(MEAN_DIFFICULTY);
    layers * square(0.25 * tables.cells)
}

#[inline(always)]
fn squared_obstacles(features: &Features, tables: &EvalTables) -> f64 {
    let left = |objective| {
        discounted(
            features.needed.objectives[objective],
            OBSTACLE_IN_REACH,
            features.in_reach[objective],
        )
    };
    (left(Objective::Blockers) + left(Objective::Locks) + left(Objective::Chocolate))
        * square(0.4 * tables.cells)
}

/// Returns the squared work of the specials that are needed. A special is far harder to make than
/// to hit, so one that is on the board counts as mostly done.
#[inline(always)]
fn squared_specials(features: &Features, tables: &EvalTables) -> f64 {
    const MADE: f64 = 0.8;
    const MAKEABLE: f64 = 0.3;
    let left = |objective| {
        let needed = features.needed.objectives[objective];
        let on_board = features.stock[objective].min(needed);
        discounted(needed - on_board, MAKEABLE, features.makeable[objective])
            + (1.0 - MADE) * f64::from(on_board)
    };
    square(6.0 * tables.colors * left(Objective::Striped))
        + square(16.0 * tables.colors * left(Objective::Wrapped))
        + square(5.0 * square(tables.colors) * left(Objective::Bombs))
}

/// Returns the squared work of the ingredients that are needed, from the rows that they must still
/// fall.
#[inline(always)]
fn squared_ingredients(features: &Features, tables: &EvalTables) -> f64 {
    /// The extra cost, in rows, of bringing one out: the last rows are the hardest to fall.
    const LEAVING: f64 = 3.0;
    const MAX_ROWS_PER_MOVE: u32 = 4;
    let needed = features.needed.objectives[Objective::Ingredients];
    let on_board = features.stock[Objective::Ingredients];
    let falling = features.in_reach[Objective::Ingredients].min(MAX_ROWS_PER_MOVE);
    // If the board has more ingredients than are needed, count only that share of their rows.
    let wanted_share = f64::from(needed) / f64::from(on_board.max(needed).max(1));
    let rows = wanted_share * discounted(features.ingredient_distance, IN_REACH, falling)
        + f64::from(needed.saturating_sub(on_board)) * f64::from(tables.entry_distance)
        + LEAVING * f64::from(needed);
    square(0.7 * tables.cols as f64 * rows)
}

/// Returns `needed`, with up to `in_reach` of its units each counted as `share` done. For example,
/// 10 needed with 4 in reach at a share of 0.5 leaves 8.
#[inline(always)]
fn discounted(needed: u32, share: f64, in_reach: u32) -> f64 {
    f64::from(needed) - share * f64::from(in_reach.min(needed))
}

#[inline(always)]
fn square(number: f64) -> f64 {
    number * number
}

/// The difficulty of a cell that is hit as often as the average cell.
pub const MEAN_DIFFICULTY: u32 = 4;
pub const DIFFICULTY_BITS: usize = 6;

/// What the heuristic knows about a level. It is computed once, before the bot's first move.
pub struct EvalTables {
    pub rows: usize,
    pub cols: usize,
    /// The number of cells that can hold a candy.
    pub cells: f64,
    pub colors: f64,
    pub has_goal: bool,
    pub makes_specials: bool,
    /// For each colour, the expected number of new candies until one has it: 1 / its probability.
    pub rarity: Vec<f64>,
    /// For each cell in reading order, how hard it is to hit: the square of the expected time until
    /// a hit, relative to [`MEAN_DIFFICULTY`].
    pub difficulty: Vec<u32>,
    /// The bit planes of `difficulty`, lowest first.
    pub difficulty_planes: [Plane; DIFFICULTY_BITS],
    /// For each cell in reading order, how far an ingredient there is from an exit, in rows to
    /// fall.
    pub exit_distances: Vec<u32>,
    /// The distance to an exit for an ingredient that has yet to enter, at the farthest spawner.
    pub entry_distance: u32,
}

impl EvalTables {
    /// Builds a level's tables. `hits` counts, for each cell, how often random play hit it.
    pub fn new(spec: &LevelSpec, hits: &[u64]) -> Self {
        let start = spec.start();
        let cells = start.find(|cell| cell.piece.is_open()).len() as f64;
        let all_weights = f64::from(spec.weights.iter().sum::<u32>());
        let rarity = spec.weights.iter().map(|&weight| all_weights / f64::from(weight)).collect();
        let difficulty = difficulty(hits, cells);
        let plane = |bit: usize| {
            Plane::from_cells(&difficulty, start.cols, |value| (value >> bit) & 1 != 0)
        };
        let mechanics = spec.mechanics.as_ref();
        let exit_distances = mechanics.map(exit_distances).unwrap_or_default();
        let spawners = mechanics.map_or(&[][..], |mechanics| &mechanics.ingredient_spawners);
        let entry_distance =
            spawners.iter().map(|&(row, col)| exit_distances[row * start.cols + col]).max();
        Self {
            rows: start.rows,
            cols: start.cols,
            cells,
            colors: spec.weights.len() as f64,
            has_goal: spec.goal.is_some(),
            makes_specials: mechanics.is_some_and(|mechanics| mechanics.makes_specials),
            rarity,
            difficulty_planes: std::array::from_fn(plane),
            difficulty,
            exit_distances,
            entry_distance: entry_distance.unwrap_or(0),
        }
    }
}

/// Returns each cell's difficulty, given how often it was hit and how many cells can hold a candy.
fn difficulty(hits: &[u64], cells: f64) -> Vec<u32> {
    let mean_hits = hits.iter().sum::<u64>() as f64 / cells.max(1.0);
    let cell_difficulty = |&hits: &u64| {
        let time = (mean_hits + 1.0) / (hits as f64 + 1.0);
        let difficulty = (f64::from(MEAN_DIFFICULTY) * time * time).round() as u32;
        difficulty.clamp(1, (1 << DIFFICULTY_BITS) - 1)
    };
    hits.iter().map(cell_difficulty).collect()
}

/// Returns the cost of the shortest path from each cell to an exit. A fall of one row costs 1.
/// Moving an ingredient sideways or up costs more, because it takes a swap that makes a run.
fn exit_distances(Mechanics { start, exits, .. }: &Mechanics) -> Vec<u32> {
    const ASIDE: u32 = 3;
    const UP: u32 = 9;
    const UNREACHABLE: u32 = 99;
    let index = |(row, col): Coord| row * start.cols + col;
    let mut distances = vec![UNREACHABLE; start.cells.len()];
    for &exit in exits {
        distances[index(exit)] = 0;
    }
    loop {
        let before = distances.clone();
        for coord in start.find(|cell| cell.piece.is_open()) {
            let mut under = (coord.0 + 1..start.rows).map(|row| (row, coord.1));
            let below = under.find(|&cell| start[cell].piece != Piece::Hole);
            let swaps = [(0, -1, ASIDE), (0, 1, ASIDE), (-1, 0, UP)];
            let swaps = swaps.map(|(down, right, cost)| (offset(coord, down, right), cost));
            for (next, cost) in swaps.into_iter().chain(below.map(|below| (below, 1))) {
                let layers = match start[next].piece {
                    Piece::Wall | Piece::Hole => continue,
                    Piece::Blocker(layers) => layers.into(),
                    _ => 0,
                };
                distances[index(coord)] =
                    distances[index(coord)].min(cost + layers + distances[index(next)]);
            }
        }
        if distances == before {
            return distances;
        }
    }
}
