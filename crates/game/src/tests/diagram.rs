//! Boards written as text diagrams, and assertions that every engine does what a diagram shows.
//!
//! A diagram has a board before and after, side by side with `=>` between them. `a` to `f` are
//! plain candies, and a piece with a colour follows its letter: `a+`, `bL`. `.` is an empty cell,
//! `o` the spark that a wrapped candy leaves, and `?` a new candy. Other symbols are those of
//! [`LevelBuilder::pieces`]. The two cells in brackets are swapped first.

use candymill_base::random::Rng;
use candymill_board::{Cpu, Plane, vectorized_up_to_avx2};
use fearless_simd::prelude::*;

use crate::goal::Objective;
use crate::level::Level;
use crate::level::builder::LevelBuilder;
use crate::piece::{Cell, Piece, PieceGrid};
use crate::scalar::blasts::Round;
use crate::scalar::{self, ScalarRefillRng};
use crate::simd::bitboard::SwapMasks;
use crate::simd::blasts::{self, Runs};
use crate::simd::mechanics::MechanicsPlanes;
use crate::simd::pieces::{Pieces, StoredPieces};
use crate::simd::refill::{RefillBounds, RefillRng};
use crate::simd::settling;
use crate::swap::{Swap, SwapBit};

const NEW_CANDY: Cell = Cell::plain(u32::MAX);

fn cell(word: &str) -> Cell {
    let piece = |symbol| Piece::from_symbol(symbol).unwrap();
    let color = |letter| u32::from(letter) - u32::from('a') + 1;
    match Vec::from_iter(word.trim_matches(['(', ')']).chars())[..] {
        ['o'] => Cell::colorless(Piece::Spark),
        ['?'] => NEW_CANDY,
        [letter @ 'a'..='f'] => Cell::plain(color(letter)),
        [symbol] => Cell::colorless(piece(symbol)),
        [letter, symbol] => Cell { piece: piece(symbol), color: color(letter) },
        _ => panic!("{word} is no cell"),
    }
}

/// Parses one side of a diagram, 0 for before and 1 for after, and returns its board and its swap.
pub fn read(diagram: &str, side: usize) -> (PieceGrid, Option<Swap>) {
    let rows =
        Vec::from_iter(diagram.trim().lines().map(|line| line.split("=>").nth(side).unwrap()));
    let words = Vec::from_iter(rows.iter().flat_map(|row| row.split_whitespace()));
    let cols = words.len() / rows.len();
    let swapped = Vec::from_iter((0..words.len()).filter(|&at| words[at].starts_with('(')));
    let swap = swapped.first().map(|&at| Swap {
        is_horizontal: swapped[1] != at + cols,
        row: at / cols,
        col: at % cols,
    });
    (PieceGrid { rows: rows.len(), cols, cells: words.into_iter().map(cell).collect() }, swap)
}

/// Describes a level of six colours that has these pieces, and whose colours are dealt.
fn shaped_like(grid: &PieceGrid) -> LevelBuilder {
    Level::builder(grid.rows as u32, grid.cols as u32, 6, 9).pieces(&grid.symbols())
}

/// Describes a level that begins with the diagram's board.
pub fn level(diagram: &str) -> LevelBuilder {
    let (grid, _) = read(diagram, 0);
    let colors = Vec::from_iter(grid.cells.iter().map(|cell| cell.color as i32));
    shaped_like(&grid).board(&Vec::from_iter(colors.chunks(grid.cols)))
}

#[track_caller]
pub fn assert_round(diagram: &str) -> Round {
    assert_round_with(true, diagram)
}

/// Asserts that every engine plays a round up to its fall as the diagram shows, and counts the same
/// pieces as the scalar rules. Returns the scalar rules' round.
#[track_caller]
pub fn assert_round_with(makes_specials: bool, diagram: &str) -> Round {
    let (before, swap) = read(diagram, 0);
    let mut grid = before.clone();
    if let Some(swap) = swap {
        assert!(scalar::is_legal_with_pieces(&grid, swap));
        grid.exchange(swap.first(), swap.second());
    }
    let round = scalar::blasts::crush(&mut grid, makes_specials, swap);
    assert_eq!(grid, read(diagram, 1).0);

    for cpu in Cpu::available() {
        let (after, crushed, taken) =
            vectorized_up_to_avx2!(cpu, simd => simd_round(simd, &before, makes_specials, swap));
        assert_eq!(after, grid, "{}", cpu.name());
        assert_eq!(crushed as usize, round.crushed.len(), "{}", cpu.name());
        assert_eq!(taken, Objective::ALL.map(|part| round.taken[part]), "{}", cpu.name());
    }
    round
}

fn simd_round<S: Simd>(
    simd: S,
    grid: &PieceGrid,
    makes_specials: bool,
    swap: Option<Swap>,
) -> (PieceGrid, u32, [u32; 7]) {
    let mut stored = StoredPieces::from_grid(grid);
    let mut pieces = Pieces::<S, 3>::load(simd, &stored);
    let swap = swap.map(|swap| SwapMasks::new(simd, SwapBit::new(swap, grid.rows)));
    if let Some(swap) = swap {
        pieces.exchange(swap);
    }
    let runs = Runs::find(&pieces);
    let hits = blasts::crush(&mut pieces, runs, makes_specials, swap);
    pieces.store(&mut stored);
    let taken = Objective::ALL.map(|part| Plane::from_vector(hits.taken(part)).count());
    (stored.to_grid(grid), Plane::from_vector(hits.crushed()).count(), taken)
}

/// Asserts that every engine settles a board as the diagram shows, and returns the number of
/// ingredients that left.
#[track_caller]
pub fn assert_settles(with: fn(LevelBuilder) -> LevelBuilder, diagram: &str) -> u32 {
    let (before, _) = read(diagram, 0);
    let spec = with(shaped_like(&before)).0.validate().unwrap();
    let mechanics = spec.mechanics.as_ref().unwrap();
    let mut grid = before.clone();
    let mut refills = ScalarRefillRng::new(&mut Rng::new(0, 0));
    let draw = |counts: &[usize]| refills.draw(counts, &spec.refill_bounds(), None);
    let exited = scalar::settle(&mut grid, mechanics, draw);

    let (mut expected, _) = read(diagram, 1);
    for (expected, &found) in expected.cells.iter_mut().zip(&grid.cells) {
        if *expected == NEW_CANDY && found.is_plain() {
            *expected = found;
        }
    }
    assert_eq!(grid, expected);

    let level = MechanicsPlanes::new(mechanics);
    let bounds = RefillBounds::new(&spec);
    for cpu in Cpu::available() {
        let mut stored = StoredPieces::from_grid(&before);
        let mut refills = RefillRng::new(&mut Rng::new(0, 0));
        vectorized_up_to_avx2!(cpu, simd => {
            let mut pieces = Pieces::<_, 3>::load(simd, &stored);
            assert_eq!(settling::settle(&mut pieces, &level, &bounds, &mut refills, None), exited);
            pieces.store(&mut stored);
        });
        assert_eq!(stored.to_grid(&before), grid, "{}", cpu.name());
    }
    exited
}
