//! The task of `run`: write each record with its stable board.

use super::{Applied, Options, Task};
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::kernel::{Outcome, reference};
use crate::record::spell::{push_grid, push_number};
use crate::record::write::{self, Rewriter};
use crate::record::{Fault, Layout, Record, Slot};

pub struct Stabilize {
    options: Options,
    rewriter: Rewriter,
    output_key: Option<String>,
}

impl Stabilize {
    pub fn new(options: &Options) -> Result<Self> {
        if options.bare && (options.trace || options.output_field.is_some()) {
            return Err(Error::Request(
                "--bare writes only the matrix, so it cannot go with --trace or --output-field"
                    .into(),
            ));
        }
        let mut added = vec!["rounds", "crushed"];
        added.extend(options.trace.then_some("trace"));
        let output_field = options.output_field.as_deref();
        if !options.bare {
            refuse_added_name("--field", &options.field, &added)?;
        }
        output_field.map_or(Ok(()), |name| refuse_added_name("--output-field", name, &added))?;
        added.extend(output_field);
        Ok(Self {
            options: options.clone(),
            rewriter: Rewriter::new(&options.field, &added),
            output_key: output_field.map(write::key),
        })
    }

    /// Steps the reference kernel through `grid`, writing each round.
    #[inline(never)]
    fn write_trace(&self, grid: &mut Grid, out: &mut Buffer) -> Result<(), Fault> {
        out.push(b",\"trace\":");
        let start = out.len();
        // With the closing bracket that is still to come.
        let check_limit = |out: &Buffer| match self.options.max_record_bytes {
            limit if out.len() - start >= limit => Err(Fault::too_long("the trace", limit)),
            _ => Ok(()),
        };
        out.push(b"[");
        if self.options.settle_first {
            reference::fall(grid);
        }
        while reference::mark(grid) {
            out.push(if out.len() == start + 1 { b"{\"removed\":[" } else { b",{\"removed\":[" });
            for index in
                (0..grid.cells.len()).filter(|&index| grid.cells[index] & reference::DOOMED != 0)
            {
                let (row, col) = grid.position(index);
                out.push(b"[");
                push_number(row as u64, out);
                out.push(b",");
                push_number(col as u64, out);
                out.push(b"],");
                check_limit(out)?;
            }
            out.replace_last(b"],\"board\":");
            reference::fall(grid);
            push_grid(grid, out);
            out.push(b"}");
            check_limit(out)?;
        }
        out.push(b"]");
        Ok(())
    }
}

pub fn refuse_added_name(flag: &str, name: &str, added: &[&str]) -> Result<()> {
    if added.contains(&name) {
        return Err(Error::Request(format!(
            "{flag} cannot be `{name}`: the output adds a field of that name"
        )));
    }
    Ok(())
}

#[inline(always)]
pub fn write_board(slot: &mut Slot, out: &mut Buffer) {
    slot.encode(out);
    out.push(b",");
}

#[inline(always)]
pub fn write_counts(outcome: &Outcome, out: &mut Buffer) {
    out.push(b"\"rounds\":");
    push_number(outcome.rounds, out);
    out.push(b",\"crushed\":");
    push_number(outcome.crushed, out);
}

impl Task for Stabilize {
    /// The board that a trace starts from.
    type State = Grid;

    fn rewriter(&self) -> &Rewriter {
        &self.rewriter
    }

    #[inline(always)]
    fn apply(
        &self,
        traced: &mut Grid,
        record: Record<'_>,
        layout: &Layout,
        slot: &mut Slot,
        out: &mut Buffer,
    ) -> Result<Applied, Fault> {
        let Options { bare, trace, settle_first, .. } = self.options;
        if trace {
            traced.copy_from(slot.grid());
        }
        if bare {
            let outcome = slot.stabilize(settle_first);
            slot.encode(out);
            out.push(b"\n");
            return Ok(Applied { outcome, replaced: false });
        }
        let (outcome, replaced);
        if let Some(key) = &self.output_key {
            replaced = self.rewriter.open(record, layout, out, |out| write_board(slot, out));
            outcome = slot.stabilize(settle_first);
            out.push(key.as_bytes());
            write_board(slot, out);
        } else {
            outcome = slot.stabilize(settle_first);
            replaced = self.rewriter.open(
                record,
                layout,
                out,
                #[inline(always)]
                |out| write_board(slot, out),
            );
        }
        write_counts(&outcome, out);
        if trace {
            self.write_trace(traced, out)?;
        }
        out.push(b"}\n");
        Ok(Applied { outcome, replaced })
    }
}
