//! Tests the rules on known boards, and compares the SIMD kernels with the scalar reference.

use candymill_base::random::Rng;

use super::*;
use crate::testing::{PALETTES, SIDES, any_random_grid, deep_grid, random_grid, with_holes};

fn grid<const N: usize>(rows: &[[u32; N]]) -> Grid {
    Grid { rows: rows.len(), cols: N, cells: rows.concat() }
}

/// Asserts that the SIMD kernels agree with the scalar reference on every instruction set, and
/// returns the stable board and its outcome.
fn stabilize_everywhere(start: &Grid, settle_first: bool) -> (Grid, Outcome) {
    let mut expected = start.clone();
    let outcome = scalar::stabilize(&mut expected, settle_first);
    for cpu in Cpu::available() {
        let mut solver = Solver::new(Engine::Simd(cpu));
        solver.load(start);
        let context = format!("{} on {}x{}", cpu.name(), start.rows, start.cols);
        assert_eq!(solver.holes(), start.holes(), "{context}");
        assert_eq!(solver.stabilize(settle_first), outcome, "{context}");
        let got = solver.to_grid();
        assert!(got == expected, "{context}: {start:?}");
    }
    (expected, outcome)
}

#[test]
fn crossing_runs_share_a_cell_that_counts_once() {
    let (board, outcome) = stabilize_everywhere(&grid(&[[2, 1, 3], [1, 1, 1], [4, 1, 5]]), false);
    assert_eq!(board, grid(&[[0, 0, 0], [2, 0, 3], [4, 0, 5]]));
    assert_eq!((outcome.rounds, outcome.crushed), (1, 5));
}

#[test]
fn all_runs_go_before_anything_falls() {
    let (board, outcome) = stabilize_everywhere(&grid(&[[0, 0, 2, 2, 2], [1, 1, 1, 3, 4]]), false);
    assert_eq!(board, grid(&[[0; 5], [0, 0, 0, 3, 4]]));
    assert_eq!((outcome.rounds, outcome.crushed), (1, 6));
}

#[test]
fn a_fall_can_make_the_next_run() {
    let (board, outcome) = stabilize_everywhere(&grid(&[[7], [7], [1], [1], [1], [7]]), false);
    assert_eq!(board, grid(&[[0]; 6]));
    assert_eq!(outcome, Outcome { rounds: 2, crushed: 6, floating: false, cleared: true });
}

#[test]
fn rounds_yield_the_removed_cells_and_change_the_board() {
    let mut solver = Solver::default();
    solver.load(&grid(&[[7], [7], [1], [1], [1], [7]]));
    let mut rounds = Rounds::new(&mut solver, false);
    assert_eq!(rounds.next(), Some(vec![(2, 0), (3, 0), (4, 0)]));
    assert_eq!(rounds.to_rows(), [[0], [0], [0], [7], [7], [7]]);
    assert_eq!(rounds.count(), 1);
    assert_eq!(solver.get(5, 0), Some(0));
}

#[test]
fn candies_float_until_something_is_crushed() {
    let diagonal = grid(&[[1, 0, 0], [0, 1, 0], [0, 0, 1]]);
    let untouched = Outcome { floating: true, ..Outcome::default() };
    assert_eq!(stabilize_everywhere(&diagonal, false), (diagonal.clone(), untouched));
    let (_, outcome) = stabilize_everywhere(&diagonal, true);
    assert_eq!(outcome, Outcome { rounds: 1, crushed: 3, floating: true, cleared: true });
}

#[test]
fn one_crush_lets_every_column_fall() {
    let mut wide = Grid::default();
    wide.reset(70, 300);
    wide.cells[..3].fill(1);
    for (row, col) in [(0, 290), (40, 291), (69, 292)] {
        wide.cells[row * 300 + col] = 2;
    }
    let (_, outcome) = stabilize_everywhere(&wide, false);
    assert_eq!(outcome, Outcome { rounds: 2, crushed: 6, floating: true, cleared: true });
}

#[test]
fn empty_cells_are_no_run_and_an_empty_board_is_not_cleared() {
    assert_eq!(stabilize_everywhere(&grid(&[[0; 4]; 4]), false).1, Outcome::default());
}

#[test]
fn results_are_stable_and_conserve_candies_at_every_boundary() {
    let random = &mut Rng::new(1, 0);
    for (rows, cols) in SIDES.into_iter().flat_map(|rows| SIDES.map(|cols| (rows, cols))) {
        for _ in 0..(2000 / (rows * cols)).clamp(2, 12) {
            let start = random_grid(rows, cols, random.pick(&PALETTES), random);
            let (mut end, outcome) = stabilize_everywhere(&start, random.below(4) == 0);
            let empty = |grid: &Grid| grid.cells.iter().filter(|&&cell| cell == 0).count() as u64;
            assert_eq!(empty(&end) - empty(&start), outcome.crushed);
            for col in 0..cols {
                let mut before = start.iter_rows().map(|row| row[col]);
                let mut survivors = end.iter_rows().map(|row| row[col]).filter(|&cell| cell != 0);
                let keeps_its_order = survivors.all(|candy| before.any(|cell| cell == candy));
                assert!(keeps_its_order, "column {col}");
            }
            assert!(!scalar::mark(&mut end));
        }
    }
}

#[test]
fn the_longest_sides_agree() {
    let random = &mut Rng::new(2, 0);
    let sizes = [(4096, 1), (4096, 5), (1, 4096), (7, 4096), (40, 255), (40, 257), (200, 520)];
    for (rows, cols) in sizes {
        for palette in [&[1, 2, 3][..], &[0, 1, 2, 3, 4, 70_000]] {
            stabilize_everywhere(&random_grid(rows, cols, palette, random), false);
        }
    }
}

#[test]
fn deep_cascades_agree_while_most_columns_sleep() {
    let cases = [(9, 9, 15, 50), (30, 21, 40, 20), (140, 30, 60, 8), (10, 262, 80, 30)];
    for (rows, cols, rounds, count) in cases {
        for id in 0..count {
            let start = deep_grid(rows, cols, rounds, id);
            assert_eq!(stabilize_everywhere(&start, false).1.rounds, u64::from(rounds));
        }
    }
}

#[test]
fn a_board_settles_and_reads_back_cell_by_cell() {
    let random = &mut Rng::new(3, 0);
    for _ in 0..150 {
        let mut grid = any_random_grid(&SIDES, random);
        let mut solver = Solver::default();
        solver.load(&grid);
        solver.settle();
        scalar::fall(&mut grid);
        for (index, &cell) in grid.cells.iter().enumerate() {
            let (row, col) = grid.position(index);
            assert_eq!(solver.get(row, col), Some(cell));
        }
        assert_eq!((solver.get(grid.rows, 0), solver.get(0, grid.cols)), (None, None));
    }
}

#[test]
fn stepping_removes_what_the_scalar_reference_does_in_every_round() {
    let random = &mut Rng::new(4, 0);
    for turn in 0..200 {
        let start = match turn {
            0..5 => deep_grid(70, 30, 40, turn),
            5..40 => with_holes(any_random_grid(&SIDES[..13], random), random),
            40..70 => with_holes(any_random_grid(&SIDES, random), random),
            _ => any_random_grid(&SIDES, random),
        };
        let settle_first = random.below(4) == 0;
        let trace = |engine| {
            let mut solver = Solver::new(engine);
            solver.load(&start);
            let mut rounds = Rounds::new(&mut solver, settle_first);
            let steps: Vec<_> =
                std::iter::from_fn(|| Some((rounds.next()?, rounds.to_rows()))).collect();
            (steps, solver.to_grid())
        };
        let expected = trace(Engine::Scalar);
        let (stable, outcome) = stabilize_everywhere(&start, settle_first);
        assert_eq!((expected.0.len() as u64, &expected.1), (outcome.rounds, &stable));
        for cpu in Cpu::available() {
            assert!(trace(Engine::Simd(cpu)) == expected, "{} on {start:?}", cpu.name());
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn pext_is_tested_wherever_the_cpu_has_it_even_if_it_is_slow() {
    let has_pext = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2");
    assert_eq!(Cpu::available().iter().any(|cpu| cpu.use_pext), has_pext);
}

#[test]
fn candies_fall_through_holes_and_runs_do_not_cross_them() {
    const H: u32 = HOLE;
    let start = grid(&[[5, 5, H, 5], [H, 6, 7, 8], [1, 1, 1, H]]);
    let (board, outcome) = stabilize_everywhere(&start, false);
    assert_eq!(board, grid(&[[0, 0, H, 5], [H, 5, 0, 8], [5, 6, 7, H]]));
    assert_eq!((outcome.crushed, outcome.floating), (3, false));
    assert!(stabilize_everywhere(&grid(&[[1], [H], [0]]), false).1.floating);
    assert!(!stabilize_everywhere(&grid(&[[H], [0], [1]]), false).1.floating);
}

#[test]
fn boards_with_holes_agree() {
    let random = &mut Rng::new(5, 0);
    for turn in 0..3000 {
        let sides = if turn % 10 == 0 { &SIDES[..] } else { &SIDES[..13] };
        let start = with_holes(any_random_grid(sides, random), random);
        stabilize_everywhere(&start, random.below(4) == 0);
        let mut solver = Solver::default();
        solver.load(&start);
        let index = random.index(start.cells.len());
        let (row, col) = start.position(index);
        assert_eq!(solver.get(row, col), Some(start.cells[index]));
    }
}

#[test]
fn candies_fall_through_whole_bands_of_holes() {
    let random = &mut Rng::new(6, 0);
    for palette in [&[1, 2, 3][..], &[0, 1, 2, 70_000]] {
        let mut tall = random_grid(300, 6, palette, random);
        tall.cells[6 * 40..6 * 240].fill(HOLE);
        assert!(stabilize_everywhere(&tall, false).1.rounds > 1);
    }
}
