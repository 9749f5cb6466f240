//! The unit tests of the crate, and the helpers that they share.

mod batch;
mod blasts;
mod combinations;
mod diagram;
mod engines;
mod lint;
mod lookahead;
mod mechanics;
mod plain;
mod saved;
mod settling;

use std::iter::zip;

use candymill_base::random::Rng;
use candymill_board::{Cpu, Engine};

use crate::bots::{Bot, Player};
use crate::level::Level;
use crate::level::builder::LevelBuilder;
use crate::playthrough::Playthrough;
use crate::position::Move;
use crate::score::Score;
use crate::swap::Swap;

/// Returns a SIMD engine for every instruction set that this machine has.
pub fn engines() -> impl Iterator<Item = Engine> {
    Cpu::available().into_iter().map(Engine::Simd)
}

/// Returns a random level of only candies and holes, or `None` if it came out invalid.
fn random_plain_level(random: &mut Rng) -> Option<Level> {
    let [rows, cols] = [0; 2].map(|_| random.pick(&[1, 3, 4, 5, 8, 9, 16]));
    // A large board with few colours would have very long cascades.
    let colors = random.pick(&[3, 4, 5, 7, 8, 15]).max(if rows * cols > 100 { 5 } else { 3 });
    let mut builder = Level::builder(rows, cols, colors, 1 + random.below(12));
    let mut matrix = |choices: &[i32]| -> Vec<Vec<i32>> {
        (0..rows).map(|_| (0..cols).map(|_| random.pick(choices)).collect()).collect()
    };
    let board = matrix(&[0, 0, 0, 0, 0, 0, 0, -1, -1, 1, 3]);
    let layers = matrix(&[0, 0, 0, 1, 2, 3]);
    if random.below(2) == 0 {
        builder = builder.board(&board);
    }
    if random.below(2) == 0 {
        let weights = Vec::from_iter((0..colors).map(|_| random.pick(&[400, 700, 1000])));
        builder = builder.weights(&weights);
    }
    if random.below(2) == 0 {
        builder = builder.total(random.below(40)).collect(&[0, random.below(9), random.below(9)]);
    }
    if random.below(3) == 0 {
        let off_hole = |(&layers, &cell): (&i32, &i32)| if cell < 0 { 0 } else { layers as u32 };
        let row = |(layers, cells)| Vec::from_iter(zip(layers, cells).map(off_hole));
        builder = builder.jelly(&Vec::from_iter(zip(&layers, &board).map(row)));
    }
    builder.build().ok()
}

/// Deals a game on any engine, for a test that inspects it or chooses its swaps.
pub fn start(engine: Engine, level: &Level, bot: Bot, seed: u64, number: u64) -> Playthrough {
    let score = &mut level.empty_score(false);
    Playthrough::start(engine, level, Player::new(bot), seed, number, score).unwrap()
}

pub fn bot_move(game: &mut Playthrough, score: &mut Score) -> (Swap, Move) {
    let event = game.step(score).unwrap();
    (event.swap, event.outcome)
}

/// Returns the valid levels among `tries` random plain ones and as many with mechanics.
pub fn random_levels(tries: usize, random: &mut Rng) -> Vec<Level> {
    let makers = [random_plain_level, random_level_with_mechanics].repeat(tries);
    makers.iter().filter_map(|make| make(random)).collect()
}

/// Asserts that `value` makes up about `share` of `drawn`, within four standard deviations.
#[track_caller]
pub fn assert_share<T: PartialEq + std::fmt::Debug>(drawn: &[T], value: T, share: f64) {
    let expected = drawn.len() as f64 * share;
    let count = drawn.iter().filter(|&other| *other == value).count() as f64;
    let deviation = (expected * (1.0 - share)).sqrt();
    assert!((count - expected).abs() <= 4.0 * deviation, "{count} of {value:?}, not {expected}");
}

/// The sets of symbols from which the pieces of a random level are drawn.
const MIXES: [&str; 7] = [
    ".",
    "..........-|+*",
    "............xxx#",
    "..........LL1237C",
    "..............II#1x",
    "..................-|+*L1234567CI#x",
    "...-|+*LCI#x1",
];

/// Returns a random level with mechanics, or `None` if it came out invalid.
fn random_level_with_mechanics(random: &mut Rng) -> Option<Level> {
    let [rows, cols] = [0; 2].map(|_| random.pick(&[1, 2, 3, 4, 5, 6, 8, 9, 15, 16]));
    let colors = random.pick(&[3, 4, 5, 7, 8, 15]).max(if rows * cols > 50 { 5 } else { 3 });
    let mix = random.pick(&MIXES).as_bytes();
    let pieces = Vec::from_iter((0..rows * cols).map(|_| random.pick(mix)));
    let symbols = pieces.chunks(cols as usize).map(String::from_utf8_lossy);
    let mut level = Level::builder(rows, cols, colors, 1 + random.below(12))
        .pieces(&Vec::from_iter(symbols))
        .specials(random.below(4) > 0)
        .max_ingredients(random.below(4));

    let is_open = |at: &u32| !b"#x".contains(&pieces[*at as usize]);
    let some_cells = |random: &mut Rng| {
        let cells = (0..rows * cols).filter(is_open).filter(|_| random.below(rows) == 0);
        Vec::from_iter(cells.map(|at| [at / cols, at % cols]))
    };
    let lists = [LevelBuilder::spawners, LevelBuilder::ingredient_spawners, LevelBuilder::exits];
    for set in lists {
        let cells = some_cells(random);
        if random.below(3) == 0 && !cells.is_empty() {
            level = set(level, &cells);
        }
    }
    if random.below(3) == 0 {
        let layers = |at| if is_open(&at) { random.pick(&[0, 0, 0, 1, 2, 3]) } else { 0 };
        let jelly = Vec::from_iter((0..rows * cols).map(layers));
        level = level.jelly(&Vec::from_iter(jelly.chunks(cols as usize)));
    }
    if random.below(4) == 0 {
        let preset =
            |piece| if b".-|+L".contains(piece) { random.pick(&[0, 0, 0, 0, 1, 3]) } else { 0 };
        let board = Vec::from_iter(pieces.iter().map(preset));
        level = level.board(&Vec::from_iter(board.chunks(cols as usize)));
    }
    if random.below(3) == 0 {
        level = level.total(1 + random.below(60)).collect(&[0, random.below(9), random.below(9)]);
    }
    let objectives = [
        LevelBuilder::blockers,
        LevelBuilder::locks,
        LevelBuilder::chocolate,
        LevelBuilder::ingredients,
        LevelBuilder::striped,
        LevelBuilder::wrapped,
        LevelBuilder::bombs,
    ];
    for set in objectives {
        if random.below(5) == 0 {
            level = set(level, 1 + random.below(4));
        }
    }
    level.build().ok()
}
