//! Writes generated boards as Parquet, with a column for each field that their lines would have.

use std::ops::Range;

use candymill_base::error::Result;
use candymill_board::CellValues;
use parquet::basic::Compression;

use super::{Generate, LineWriter, count};
use crate::Corpus;
use crate::parquet::{Content, RowGroup, RowGroupBuilder, Schema, internal_error};
use crate::stats::Tally;

/// The most cells that a row group should have. That is about 50,000 boards of 9x9.
const GROUP_CELLS: u64 = 4 << 20;

/// The number of row groups that a corpus of deep boards has at least, so that it keeps all cores
/// busy however small it is.
const MIN_DEEP_GROUPS: u64 = 64;

/// Returns the number of boards in each of a corpus's row groups.
pub fn boards_per_group(corpus: &Corpus) -> u64 {
    let cells = u64::from(*corpus.rows.end()) * u64::from(*corpus.cols.end());
    let is_deep = corpus.rounds.as_ref().is_some_and(|rounds| *rounds.end() > 0);
    let most = if is_deep { corpus.count.div_ceil(MIN_DEEP_GROUPS) } else { u64::MAX };
    (GROUP_CELLS / cells).min(most).max(1)
}

pub fn schema(corpus: &Corpus) -> Result<Schema> {
    let has_large_ids = corpus.start.saturating_add(corpus.count) > 1 << 63;
    let id = if has_large_ids { Content::Unsigned } else { Content::Integer };
    let mut columns = vec![("id", id), ("board", Content::Matrix)];
    if corpus.answers {
        let counts = ["rounds", "crushed"].map(|name| (name, Content::Integer));
        columns.extend([("expected", Content::Matrix)].into_iter().chain(counts));
    }
    if corpus.fingerprint {
        columns.push(("fingerprint", Content::Text));
    }
    Schema::new(None, &columns).map_err(internal_error)
}

/// Generates the boards with these numbers as one row group, and adds them to any `tally`.
pub fn encode(
    work: &Generate,
    LineWriter { corpus, spec, generator, solver, fingerprinter, .. }: &mut LineWriter<'_>,
    numbers: Range<u64>,
    mut tally: Option<&mut Tally>,
) -> Result<RowGroup> {
    let mut group = RowGroupBuilder::new(schema(corpus)?.into(), Compression::SNAPPY);
    for number in numbers {
        let id = corpus.start + number;
        let board = generator.generate(spec, id).map_err(|error| error.into_error(work.naming))?;
        group.next_leaf().push_integer(id);
        group.next_leaf().push_cells(&board.cells, board.cols, CellValues::default());
        if corpus.answers || tally.is_some() {
            solver.load(board);
            let outcome = solver.stabilize(false);
            count(tally.as_deref_mut(), number, solver.size(), &outcome);
            if corpus.answers {
                group.next_leaf().push_cells(
                    &solver.grid().cells,
                    board.cols,
                    CellValues::default(),
                );
                group.next_leaf().push_integer(outcome.rounds);
                group.next_leaf().push_integer(outcome.crushed);
            }
        }
        if corpus.fingerprint {
            group
                .next_leaf()
                .push_text(format!("{:032x}", fingerprinter.fingerprint(board)).as_bytes());
        }
        group.end_row(board.cells.len())?;
    }
    group.finish()
}
