//! Compares the bit-sliced batch with the scalar reference, on every instruction set.

use candymill_base::random::Rng;

use super::{BitSlicedBatch, SmallBoard};
use crate::testing::{deep_grid, random_grid};
use crate::{Cpu, Grid, scalar, vectorized};

fn push(cpu: Cpu, batch: &mut BitSlicedBatch, grid: &Grid) {
    vectorized!(cpu, simd => batch.push(&SmallBoard::from_grid(simd, grid)));
}

fn grid_at(cpu: Cpu, batch: &BitSlicedBatch, index: usize) -> Grid {
    vectorized!(cpu, simd => {
        let board @ SmallBoard { rows, cols, .. } = batch.board(simd, index);
        let cells = (0..rows * cols).map(|at| board.row(at / cols)[at % cols].into()).collect();
        Grid { rows, cols, cells }
    })
}

#[track_caller]
fn assert_agrees(batch: &mut BitSlicedBatch, grids: &[Grid], settle_first: bool) {
    let mut stable = grids.to_vec();
    let outcomes =
        Vec::from_iter(stable.iter_mut().map(|grid| scalar::stabilize(grid, settle_first)));
    for cpu in Cpu::available() {
        batch.clear();
        for grid in grids {
            push(cpu, batch, grid);
        }
        batch.stabilize(cpu, settle_first);
        for (index, start) in grids.iter().enumerate() {
            let got = (&grid_at(cpu, batch, index), batch.outcome(index));
            assert_eq!(got, (&stable[index], outcomes[index]), "{} on {start:?}", cpu.name());
        }
    }
}

#[test]
fn boards_of_any_mix_of_sizes_agree_with_the_scalar_reference_whatever_came_before() {
    const PALETTES: [&[u32]; 7] = [
        &[1],
        &[1, 2, 3],
        &[0, 1, 2, 4],
        &[0, 0, 0, 0, 0, 0, 1, 7],
        &[1, 2, 3, 4, 5, 6],
        &[0, 1, 8, 9],
        &[7, 11, 13, 14, 15],
    ];
    let random = &mut Rng::new(1, 0);
    let mut batch = BitSlicedBatch::default();
    for _ in 0..150 {
        let count = random.pick(&[1, 2, 5, 63, 64, 65, 255, 256]);
        let longest_side = 1 + random.index(16);
        let palettes = &PALETTES[..1 + random.index(PALETTES.len())];
        let grids = Vec::from_iter((0..count).map(|_| {
            let [rows, cols] = [0; 2].map(|_| 1 + random.index(longest_side));
            random_grid(rows, cols, random.pick(palettes), random)
        }));
        assert_agrees(&mut batch, &grids, random.below(3) == 0);
    }
}

#[test]
fn a_deep_cascade_and_the_largest_counts_leave_their_neighbours_alone() {
    let random = &mut Rng::new(2, 0);
    let mut grids =
        Vec::from_iter((0..256).map(|_| random_grid(9, 9, &[0, 1, 2, 3, 4, 5], random)));
    grids[100] = deep_grid(16, 16, 45, 0);
    grids[255] = random_grid(16, 16, &[15], random);
    let mut batch = BitSlicedBatch::default();
    assert_agrees(&mut batch, &grids, false);
    assert_eq!((batch.outcome(100).rounds, batch.outcome(255).crushed), (45, 256));
}

#[test]
fn bytes_go_through_a_batch_on_every_instruction_set() {
    let random = &mut Rng::new(3, 0);
    let mut batch = BitSlicedBatch::default();
    for (rows, cols) in [(1, 1), (3, 2), (1, 16), (9, 9), (16, 3), (16, 16)] {
        let mut grids =
            Vec::from_iter((0..256).map(|_| random_grid(rows, cols, &[0, 1, 15, 15], random)));
        let bytes = |grids: &[Grid]| {
            Vec::from_iter(grids.iter().flat_map(|grid| &grid.cells).map(|&cell| cell as u8))
        };
        let boards =
            [bytes(&grids), vec![BitSlicedBatch::MAX_CELL; BitSlicedBatch::BYTE_SLACK]].concat();
        let outcomes = Vec::from_iter(grids.iter_mut().map(|grid| scalar::stabilize(grid, false)));
        for cpu in Cpu::available() {
            let mut stable = boards.clone();
            assert!(batch.stabilize_bytes(cpu, (rows, cols), false, &boards, &mut stable));
            assert!(stable.starts_with(&bytes(&grids)));
            assert_eq!(Vec::from_iter((0..256).map(|index| batch.outcome(index))), outcomes);

            let mut too_large = boards.clone();
            too_large[random.index(256 * rows * cols)] = BitSlicedBatch::MAX_CELL + 1;
            assert!(!batch.stabilize_bytes(cpu, (rows, cols), false, &too_large, &mut stable));
        }
    }
}
