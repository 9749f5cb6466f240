//! Drawn boards, and what every engine makes of them.
//!
//! A drawing has a board before and after, side by side with `=>` between them. `a` to `f` are
//! plain candies, and a piece with a colour follows its letter: `a+`, `bL`. `.` is an empty cell, `o`
//! a spark and `?` a new candy. The two cells in brackets are swapped first.

use fearless_simd::prelude::*;

use crate::exchange::Exchange;
use crate::goal::Part;
use crate::mechanics::reference::round::Round;
use crate::mechanics::tuned::level::PieceLevel;
use crate::mechanics::tuned::pieces::Pieces;
use crate::mechanics::tuned::runs::Runs;
use crate::mechanics::tuned::stored::StoredPieces;
use crate::mechanics::{reference, tuned};
use crate::piece::{Cell, Piece};
use crate::piece_grid::PieceGrid;
use crate::reference::ScalarRefills;
use crate::refill::{Bounds, Generators};
use crate::swap_set::SwapBit;
use crate::{Level, LevelBuilder, Swap};
use candymill_base::random::Rng;
use candymill_board::{Cpu, Plane, vectorized_up_to_avx2};

const NEW_CANDY: Cell = Cell::plain(u32::MAX);

fn cell(word: &str) -> Cell {
    let piece = |symbol| Piece::of_symbol(symbol).unwrap();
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

/// One side of a drawing, and its swap.
pub fn read(drawing: &str, side: usize) -> (PieceGrid, Option<Swap>) {
    let rows =
        Vec::from_iter(drawing.trim().lines().map(|line| line.split("=>").nth(side).unwrap()));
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

/// A level of six colours with these pieces, whose colours are dealt.
fn shaped_like(grid: &PieceGrid) -> LevelBuilder {
    Level::builder(grid.rows as u32, grid.cols as u32, 6, 9).pieces(&grid.symbols())
}

/// A level that begins with this board.
pub fn level(drawing: &str) -> LevelBuilder {
    let (grid, _) = read(drawing, 0);
    let colors = Vec::from_iter(grid.cells.iter().map(|cell| cell.color as i32));
    shaped_like(&grid).board(&Vec::from_iter(colors.chunks(grid.cols)))
}

#[track_caller]
pub fn assert_round(drawing: &str) -> Round {
    assert_round_with(true, drawing)
}

/// Holds every engine to a round without its fall, and to what the reference says that it took.
#[track_caller]
pub fn assert_round_with(makes_specials: bool, drawing: &str) -> Round {
    let (before, swap) = read(drawing, 0);
    let mut grid = before.clone();
    if let Some(swap) = swap {
        assert!(reference::legal::is_legal(&grid, swap));
        grid.exchange(swap.first(), swap.second());
    }
    let round = reference::round::crush(&mut grid, makes_specials, swap);
    assert_eq!(grid, read(drawing, 1).0);

    for cpu in Cpu::available() {
        let (after, crushed, taken) =
            vectorized_up_to_avx2!(cpu, simd => tuned_round(simd, &before, makes_specials, swap));
        assert_eq!(after, grid, "{}", cpu.name());
        assert_eq!(crushed as usize, round.crushed.len(), "{}", cpu.name());
        assert_eq!(taken, Part::ALL.map(|part| round.taken[part]), "{}", cpu.name());
    }
    round
}

fn tuned_round<S: Simd>(
    simd: S,
    grid: &PieceGrid,
    makes_specials: bool,
    swap: Option<Swap>,
) -> (PieceGrid, u32, [u32; 7]) {
    let mut stored = StoredPieces::of(grid);
    let mut pieces = Pieces::<S, 3>::load(simd, &stored);
    let swap = swap.map(|swap| Exchange::new(simd, SwapBit::of(swap, grid.rows)));
    if let Some(swap) = swap {
        pieces.exchange(swap);
    }
    let runs = Runs::of(&pieces);
    let hits = tuned::hits::crush(&mut pieces, runs, makes_specials, swap);
    pieces.store(&mut stored);
    let taken = Part::ALL.map(|part| Plane::of(hits.taken(part)).count());
    (stored.to_grid(grid), Plane::of(hits.crushed()).count(), taken)
}

/// Holds every engine to how a board settles, and gives the ingredients that left.
#[track_caller]
pub fn assert_settles(with: fn(LevelBuilder) -> LevelBuilder, drawing: &str) -> u32 {
    let (before, _) = read(drawing, 0);
    let rules = with(shaped_like(&before)).0.check().unwrap();
    let mechanics = rules.mechanics.as_ref().unwrap();
    let mut grid = before.clone();
    let mut refills = ScalarRefills::new(&mut Rng::new(0, 0));
    let draw = |counts: &[usize]| refills.draw(counts, &rules.refill_bounds(), None);
    let left = reference::settle::settle(&mut grid, mechanics, draw);

    let (mut expected, _) = read(drawing, 1);
    for (expected, &found) in expected.cells.iter_mut().zip(&grid.cells) {
        if *expected == NEW_CANDY && found.is_plain() {
            *expected = found;
        }
    }
    assert_eq!(grid, expected);

    let level = PieceLevel::new(&rules, mechanics);
    let bounds = Bounds::new(&rules);
    for cpu in Cpu::available() {
        let mut stored = StoredPieces::of(&before);
        let mut refills = Generators::new(&mut Rng::new(0, 0));
        vectorized_up_to_avx2!(cpu, simd => {
            let mut pieces = Pieces::<_, 3>::load(simd, &stored);
            assert_eq!(tuned::settle::settle(&mut pieces, &level, &bounds, &mut refills, None), left);
            pieces.store(&mut stored);
        });
        assert_eq!(stored.to_grid(&before), grid, "{}", cpu.name());
    }
    left
}
