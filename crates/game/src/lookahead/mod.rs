//! The bot that follows cascades.
//!
//! It plays each legal swap to its end several times, on refills that it draws itself. After each
//! trial it takes an [`Outlook`](outlook::Outlook) of the board, of which [`estimate`] makes one
//! number: the work that is left. The swap with the least wins. All swaps meet the same refills, so
//! that luck favours none.
//!
//! It is given a position without the game's draws, so it cannot see them. Nor does it look at the
//! moves that are left, so a lower limit only cuts its games short.

mod estimate;
mod guide;
mod outlook;
mod reference;
#[cfg(test)]
mod tests;
mod tuned;

pub use guide::Guide;
pub use outlook::Surveyor;

use super::position::Position;
use super::swap_set::SwapBit;
use candymill_base::random::Rng;

/// Never inlined, so that the other bots' loops do not pay for it.
#[inline(never)]
pub fn choose<R: Surveyor>(
    referee: R,
    position: Position<R::Board>,
    guide: &Guide,
    effort: u32,
    mut random: Rng,
) -> SwapBit {
    let swaps = position.legal().to_vec();
    if let [only] = swaps[..] {
        return only;
    }
    let mut works = vec![0.0; swaps.len()];
    referee.vectorize(
        #[inline(always)]
        || {
            for _ in 0..effort {
                let streams = R::new_streams(&mut random);
                for (&swap, sum) in swaps.iter().zip(&mut works) {
                    match trial(referee, position.board.clone(), swap, streams.clone(), guide) {
                        Some(work) => *sum += work,
                        // Further trials could take as long, and any swap will do for such a level.
                        None => return,
                    }
                }
            }
        },
    );
    let least = swaps.iter().zip(works).min_by(|(_, a), (_, b)| a.total_cmp(b));
    *least.expect("a game that is not over has a swap").0
}

/// The work that is left after a swap, or `None` if its cascade does not end.
#[inline(always)]
fn trial<R: Surveyor>(
    referee: R,
    mut board: R::Board,
    swap: SwapBit,
    mut streams: R::Streams,
    guide: &Guide,
) -> Option<f64> {
    let made = referee.make(&mut board, swap, &mut streams, None).ok()?;
    if guide.has_goal && R::needs_nothing(&board) {
        return Some(estimate::WORK_WHEN_WON);
    }
    referee.prepare(&mut board, &mut streams);
    Some(estimate::work_left(&referee.outlook(&board, guide), guide, made.crushed))
}
