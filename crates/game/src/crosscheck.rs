//! Checks that the SIMD rules play the same games as the scalar reference. The unit tests and the
//! fuzz target both call this.

use candymill_board::Engine;

use crate::bots::{Bot, Player};
use crate::level::Level;
use crate::level::validate::LevelErrorKind;

/// Reads `bytes` both as a level's JSON and as a compact encoding of a level, and plays each level
/// that results on the best engine and on the scalar one. Returns the number of moves that were
/// compared. Panics if the games differ.
pub fn levels(bytes: &[u8]) -> u64 {
    let from_json = str::from_utf8(bytes).ok().and_then(|text| text.parse::<Level>().ok());
    let mut moves = 0;
    for level in
        from_json.filter(|level| level.moves() <= 30).into_iter().chain(decode_level(bytes))
    {
        for bot in [Bot::Random, Bot::Greedy] {
            let play = |engine| level.explain_on(engine, Player::new(bot), 0, 0..1);
            let score = play(Engine::default());
            // Skip very long cascades, over which the scalar rules would take seconds.
            let is_long = match &score {
                Ok(score) => score.rounds > 300,
                Err(error) => error.0 == LevelErrorKind::EndlessMove,
            };
            if !is_long {
                assert_eq!(play(Engine::Scalar), score, "{level:?}");
                moves += score.map_or(0, |score| score.moves_made);
            }
        }
    }
    moves
}

/// Decodes any bytes as a level's size, colours, goal, spawner, exit and pieces. Returns `None` if
/// that level is invalid.
fn decode_level(bytes: &[u8]) -> Option<Level> {
    // The dots make plain candies common enough for a board to have legal swaps.
    const PIECES: &[u8] = b"................-|+*L1237CI#x";
    let (&[size, colors, goal, spawner, exit], cells) = bytes.split_first_chunk()?;
    let [rows, cols] = [size / 16, size % 16].map(|side| u32::from(side) + 1);
    let piece = |byte: &u8| char::from(PIECES[usize::from(*byte) % PIECES.len()]);
    let mut pieces = cells.iter().map(piece).chain(std::iter::repeat('.'));
    let pieces =
        Vec::from_iter((0..rows).map(|_| String::from_iter(pieces.by_ref().take(cols as usize))));
    let needed = |bit: u8| 3 * u32::from((goal >> bit) & 1);
    let mut level = Level::builder(rows, cols, 3 + u32::from(colors % 13), 6)
        .pieces(&pieces)
        .specials(colors < 200)
        .total(1 + 20 * needed(0))
        .blockers(needed(1))
        .locks(needed(2))
        .chocolate(needed(3))
        .ingredients(needed(4))
        .striped(needed(5))
        .wrapped(needed(6))
        .bombs(needed(7));
    let cell = |byte: u8| [[u32::from(byte) / cols % rows, u32::from(byte) % cols]];
    if spawner >= 128 {
        level = level.spawners(&cell(spawner));
    }
    if exit >= 128 {
        level = level.exits(&cell(exit));
    }
    level.build().ok()
}
