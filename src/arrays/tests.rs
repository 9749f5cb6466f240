//! Tests of [`BoardArray`] against the scalar reference and the pipeline.

use candymill_base::random::Rng;
use candymill_board::testing::{PALETTES, random_grid, with_holes};
use candymill_board::{Engine, scalar};
use serde_json::{Value, json};

use super::*;
use crate::pipeline::{Options, process};

fn agrees_with_the_scalar_reference<T: Integer + std::fmt::Debug>(seed: u64) {
    let random = &mut Rng::new(seed, 0);
    for _ in 0..120 {
        let [rows, cols] = [0; 2].map(|_| random.pick(&[1, 3, 9, 16, 17]));
        let marks =
            [(0, None), (0, None), (-1, None), (0, Some(-1)), (-1, Some(0)), (-7, Some(-1))];
        let (empty, hole) = random.pick(&marks);
        let values = CellValues::new(empty, hole).unwrap();
        let settle_first = random.below(2) == 0;
        let palette = random.pick(&PALETTES);
        let mut grids = Vec::from_iter(
            (0..random.pick(&[0, 1, 47, 48, 256, 600]))
                .map(|_| random_grid(rows, cols, palette, random)),
        );
        if let (Some(_), Some(last)) = (hole, grids.pop()) {
            grids.push(with_holes(last, random));
        }
        let flat = |grids: &[Grid]| -> Option<Vec<T>> {
            let cells = grids.iter().flat_map(|grid| &grid.cells);
            cells.map(|&cell| T::try_from(values.value(cell)).ok()).collect()
        };
        let (Some(cells), Ok(_)) = (flat(&grids), T::try_from(empty)) else { continue };
        let mut stable = cells.clone();
        let mut rounds = vec![-1; grids.len()];
        let mut crushed = vec![-1; grids.len()];
        let boards = BoardArray::new(&cells, rows, cols, values).unwrap();
        boards.stabilize(settle_first, &mut stable, &mut rounds, &mut crushed).unwrap();
        for (board, grid) in grids.iter_mut().enumerate() {
            let outcome = scalar::stabilize(grid, settle_first);
            assert_eq!(rounds[board], outcome.rounds as i32);
            assert_eq!(crushed[board], outcome.crushed as i32);
        }
        assert_eq!(Some(stable), flat(&grids));
    }
}

#[test]
fn arrays_of_any_type_agree_with_the_scalar_reference() {
    agrees_with_the_scalar_reference::<u8>(1);
    agrees_with_the_scalar_reference::<i8>(2);
    agrees_with_the_scalar_reference::<i32>(3);
    agrees_with_the_scalar_reference::<u64>(4);
}

#[test]
fn a_bad_cell_is_named_with_its_board() {
    for (value, cause) in [(-5, "`-5` is negative"), ((1 << 32) + 1, "`4294967297` is too large")] {
        let mut cells = [1i64; 9000];
        cells[777 * 9 + 5] = value;
        let boards = BoardArray::new(&cells, 3, 3, CellValues::default()).unwrap();
        let error =
            boards.stabilize(false, &mut [0; 9000], &mut [0; 1000], &mut [0; 1000]).unwrap_err();
        let start = format!("board 777, row 1, column 2: {cause}");
        assert!(error.to_string().starts_with(&start), "{error}");
        assert_eq!(boards.swaps(&mut [], &mut []), Err(ArrayError::Length));
    }
}

#[test]
fn swaps_that_are_tried_together_agree_with_the_scalar_reference() {
    let random = &mut Rng::new(6, 0);
    let values = CellValues::FOR_LEVELS;
    for _ in 0..30 {
        let [rows, cols] = [0; 2].map(|_| random.pick(&[1, 4, 9, 16]));
        let actions = Swap::count(rows, cols);
        let mut cells = Vec::new();
        let mut expected = vec![(0, 0); 20 * actions];
        for board in 0..20 {
            let mut grid = random_grid(rows, cols, random.pick(&PALETTES), random);
            if random.below(8) == 0 {
                grid = with_holes(grid, random);
            }
            cells.extend(grid.cells.iter().map(|&cell| values.value(cell)));
            let mut solver = Solver::new(Engine::Scalar);
            solver.load(&grid);
            for (swap, outcome) in SwapFinder::default().find(&mut solver).unwrap() {
                let at = board * actions + swap.action(rows, cols).unwrap();
                expected[at] = (outcome.rounds as i32, outcome.crushed as i32);
            }
        }
        let mut rounds = vec![-1; expected.len()];
        let mut crushed = rounds.clone();
        BoardArray::new(&cells, rows, cols, values)
            .unwrap()
            .swaps(&mut rounds, &mut crushed)
            .unwrap();
        assert!(rounds.into_iter().zip(crushed).eq(expected));
    }
}

#[test]
fn a_trace_and_a_fingerprint_are_those_of_a_run() {
    let cells: [i8; 18] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 0, -2, 5, 4, -1, 6, -1, 4, 4];
    let values = CellValues::new(-1, Some(-2)).unwrap();
    let boards = BoardArray::new(&cells, 3, 3, values).unwrap();
    let mut fingerprints = [0; 2];
    boards.fingerprints(&mut fingerprints).unwrap();
    let mut steps = Vec::new();
    let ended = boards.trace(1, true, |removed, board| {
        steps.push(json!({"removed": removed, "board": Vec::from_iter(board.chunks(3))}));
        ControlFlow::<()>::Continue(())
    });
    assert_eq!((ended, steps.len()), (Ok(ControlFlow::Continue(())), 1));

    let options = Options {
        values,
        settle_first: true,
        trace: true,
        fingerprint: true,
        ..Options::default()
    };
    let mut line = Vec::new();
    process(&b"[[0,-2,5],[4,-1,6],[-1,4,4]]"[..], &mut line, &options).unwrap();
    let record: Value = serde_json::from_slice(&line).unwrap();
    assert_eq!(record["trace"], json!(steps));
    assert_eq!(record["fingerprint"], format!("{:032x}", fingerprints[1]));
}

#[test]
fn a_trace_or_a_fingerprint_of_a_bad_or_missing_board_is_refused() {
    let boards = BoardArray::new(&[1, -5], 1, 1, CellValues::default()).unwrap();
    let trace = |board| boards.trace(board, false, |_, _| ControlFlow::Break(()));
    assert!(matches!(trace(1), Err(ArrayError::Cell { board: 1, .. })));
    assert_eq!(trace(2), Err(ArrayError::Length));
    assert!(matches!(boards.fingerprints(&mut [0; 2]), Err(ArrayError::Cell { board: 1, .. })));
    assert_eq!(boards.fingerprints(&mut [0]), Err(ArrayError::Length));
}
