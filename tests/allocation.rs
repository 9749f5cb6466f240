//! Tests that stabilizing a board makes no heap allocation, and that a run allocates only for each
//! batch. The allocation counter is global, so this file must have only one test.

use std::alloc::System;
use std::io::{Cursor, sink};

use candymill::{Corpus, Options, process};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Returns the number of allocations and reallocations that happen while `work` runs.
fn allocations<T>(work: impl FnOnce() -> T) -> usize {
    let region = Region::new(ALLOCATOR);
    work();
    region.change().allocations + region.change().reallocations
}

#[test]
fn kernels_never_allocate_and_a_run_allocates_by_the_batch() {
    for (side, max_value) in
        [(9, 4), (9, 2000), (50, 4), (50, 2000), (200, 4), (200, 2_000_000_000)]
    {
        let mut corpus = Corpus::default();
        (corpus.rows, corpus.cols, corpus.colors, corpus.max_value) =
            (side..=side, side..=side, 4..=4, Some(max_value));
        let mut board = corpus.board(0).unwrap();
        // The test harness allocates while this test starts, so the quietest of a few tries counts.
        let tries = [board.clone(), board.clone(), board.clone()]
            .map(|mut board| allocations(|| assert!(board.stabilize().rounds > 0)));
        assert_eq!(tries.into_iter().min(), Some(0));
        assert_eq!(allocations(|| board.settle()), 0);
    }

    let wide = format!("[[{}1]]", "1,1,2,".repeat(7));
    let records = format!(
        "{{\"id\":\"a\",\"caf\\u00e9\":[1],\"board\":[[1, 1, 1]]}}\n[[10,2000],[1,70000]]\n{wide}\n{{\"board\":[[3.0]],\"rounds\":0.0}}\n"
    );
    let mut options = Options::default();
    options.threads = 2;
    let [few, many] = [10_000, 60_000].map(|copies| {
        let input = Cursor::new(records.repeat(copies));
        allocations(|| {
            assert_eq!(process(input, sink(), &options).unwrap().boards, 4 * copies as u64)
        })
    });
    assert!(
        many.saturating_sub(few) < 200_000 / 100,
        "{few} allocations for 40,000 boards, {many} for 240,000"
    );
}
