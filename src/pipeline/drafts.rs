//! The lines of `run` whose boards wait in a bundle.
//!
//! Such a line is written at once, as a *draft* with gaps for its stable board and its counts. Lines
//! that took the ordinary way are kept in their places between the drafts. When the bundle is full,
//! or the turn ends, its boards are stabilized together and the gaps are filled.
//!
//! Drafting only accepts or declines: whatever needs an error takes the ordinary way.

use fearless_simd::Simd;

use super::batch::RecordBatch;
use super::options::Options;
use crate::buffer::{Buffer, Room};
use crate::io::input::CHUNK_BYTES;
use crate::json::encode::{LONGEST_COUNTS, put_counts};
use crate::json::{Layout, bundled, rewrite};
use crate::location::Location;
use crate::stats::Tally;
use candymill_base::json::syntax;
use candymill_board::{Bundle, Cpu, Engine, vectorized};

/// The room that one call has for drafts. A record that does not fit is declined.
const ROOM_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Default)]
struct Draft {
    location: Location,
    /// Places in the text. A bare line has no counts.
    board_gap: usize,
    counts_gap: usize,
}

/// What the options make of a line.
struct Wording {
    bare: bool,
    /// What a record that is only a matrix gets before it.
    matrix_opening: String,
    /// A comma and the key of the stable board, if the input board is kept.
    output_lead: Option<String>,
}

pub struct Drafts {
    cpu: Cpu,
    settle_first: bool,
    wording: Wording,
    bundle: Bundle,
    /// One for each board of the bundle.
    drafts: Box<[Draft; Bundle::CAPACITY]>,
    text: Buffer,
    /// The length of the output that comes before `text`.
    written: usize,
}

impl Drafts {
    /// `None` if the options rule bundles out.
    pub fn new(options: &Options) -> Option<Self> {
        let Engine::Simd(cpu) = options.engine else { return None };
        let digits_are_cells = options.values.empty == 0;
        let adds_more = options.trace
            || options.fingerprint
            || options.source_field.is_some()
            || !options.prefix.is_empty();
        if !digits_are_cells || adds_more || options.output_field.as_ref() == Some(&options.field) {
            return None;
        }
        let output_key = options.output_field.as_deref().map(rewrite::key);
        let wording = Wording {
            bare: options.bare,
            matrix_opening: format!("{{{}", rewrite::key(&options.field)),
            output_lead: output_key.map(|key| format!(",{key}")),
        };
        Some(Self {
            cpu,
            settle_first: options.settle_first,
            wording,
            bundle: Bundle::default(),
            drafts: Box::new([Draft::default(); _]),
            text: Buffer::default(),
            written: 0,
        })
    }

    /// Whether to go on drafting, with about so many records left in the batch.
    pub fn is_worthwhile(&self, records_left: usize) -> bool {
        self.bundle.len() > 0 || records_left >= Bundle::FEWEST_WORTHWHILE
    }

    pub fn is_full(&self) -> bool {
        self.bundle.len() == Bundle::CAPACITY || self.text.len() >= CHUNK_BYTES
    }

    /// Drafts the batch's next records, while they are like the one that `layout` parsed last and
    /// there is room. That one must have had no `pieces`, and no field that the output leaves out.
    #[inline(never)]
    pub fn add(&mut self, batch: &mut RecordBatch, layout: &Layout) {
        self.take_other_lines(&mut batch.out);
        let boards_before = self.bundle.len();
        vectorized!(self.cpu, simd => self.add_with(simd, batch, layout));
        batch.records += (self.bundle.len() - boards_before) as u64;
    }

    /// Moves the lines that were written after the latest draft to their place behind it.
    fn take_other_lines(&mut self, out: &mut Buffer) {
        if self.bundle.len() == 0 {
            self.written = out.len();
        }
        self.text.push(&out[self.written..]);
        out.truncate(self.written);
    }

    #[inline(always)]
    fn add_with<S: Simd>(&mut self, simd: S, batch: &mut RecordBatch, layout: &Layout) {
        let Self { wording, bundle, drafts, text, .. } = self;
        let mut drafted = text.len();
        let mut room = text.room(ROOM_BYTES);
        while let Some(draft) = drafts.get_mut(bundle.len())
            && let Some((ahead, location)) = batch.chunk.look_ahead()
        {
            let boards = bundle.len();
            draft.location = location;
            let len = wording.draft(simd, ahead, layout, bundle, draft, &mut room);
            if !len.is_some_and(|len| batch.chunk.pass_record(len)) {
                bundle.truncate(boards);
                break;
            }
            drafted = room.len();
        }
        text.advance(drafted - text.len());
    }

    /// Fills every gap and counts the boards. Gives the first that came in with floating candies.
    #[inline(never)]
    pub fn finish(&mut self, out: &mut Buffer, tally: &mut Tally) -> Option<Location> {
        if self.bundle.len() == 0 {
            return None;
        }
        self.take_other_lines(out);
        self.bundle.stabilize(self.cpu, self.settle_first);
        vectorized!(self.cpu, simd => self.fill_gaps(simd, out)).expect("all was made room for");
        let mut first_floating = None;
        for (index, draft) in self.drafts[..self.bundle.len()].iter().enumerate() {
            let outcome = self.bundle.outcome(index);
            tally.add(self.bundle.size(index), 0, &outcome, &draft.location);
            if first_floating.is_none() && outcome.floating {
                first_floating = Some(draft.location);
            }
        }
        self.bundle.clear();
        self.text.clear();
        first_floating
    }

    #[inline(always)]
    fn fill_gaps<S: Simd>(&self, simd: S, out: &mut Buffer) -> Option<()> {
        let Self { wording, bundle, drafts, .. } = self;
        let most_in_gaps =
            bundle.len() * (bundled::longest_text(bundle) + ",".len() + LONGEST_COUNTS);
        let mut room = out.room(self.text.len() + most_in_gaps);
        let text = self.text.padded();
        let mut copied = 0;
        for (index, draft) in drafts[..bundle.len()].iter().enumerate() {
            room.push_part(text, copied..draft.board_gap)?;
            copied = draft.board_gap;
            bundled::encode(simd, bundle, index, &mut room)?;
            if !wording.bare {
                if draft.counts_gap > copied {
                    room.push_part(text, copied..draft.counts_gap)?;
                    copied = draft.counts_gap;
                }
                room.push(b",")?;
                let len = put_counts(&bundle.outcome(index), room.window()?);
                room.advance(len);
            }
        }
        room.push(&self.text[copied..])?;
        let len = room.len();
        out.advance(len - out.len());
        Some(())
    }
}

impl Wording {
    /// Drafts the record that `text` opens with and gives its length, or declines. What it accepts
    /// has no line break that the record before it lacked.
    #[inline(always)]
    fn draft<S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        layout: &Layout,
        bundle: &mut Bundle,
        draft: &mut Draft,
        room: &mut Room<'_>,
    ) -> Option<usize> {
        let line_start = room.len();
        let index = bundle.len();
        let len = layout.walk_like_last(
            text,
            #[inline(always)]
            |lead, start| {
                match lead {
                    Some(lead) => room.push_part(&lead.compact, 0..lead.compact_len)?,
                    None => room.push(self.matrix_opening.as_bytes())?,
                }
                if lead.is_some_and(|lead| !lead.is_board) {
                    let end = syntax::value_on_one_line(text, start, 1)?;
                    room.push_part(text, start..end)?;
                    return Some(end);
                }
                let end = start + bundled::decode(simd, text.get(start..)?, bundle)?;
                draft.board_gap = room.len();
                if self.output_lead.is_some() {
                    bundled::encode(simd, bundle, index, room)?;
                }
                Some(end)
            },
        )?;
        if self.bare {
            room.truncate(line_start);
            draft.board_gap = line_start;
            room.push(b"\n")?;
            return Some(len);
        }
        if let Some(lead) = &self.output_lead {
            room.push(lead.as_bytes())?;
            draft.board_gap = room.len();
        }
        draft.counts_gap = room.len();
        room.push(b"}\n")?;
        Some(len)
    }
}
