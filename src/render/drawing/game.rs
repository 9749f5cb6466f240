//! Builds the drawing of `candymill play --show`: a panel for the board before each move of a game,
//! and one for the board at its end.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use candymill_base::text::counted;
use candymill_board::{CellValues, Engine};
use candymill_game::{Level, LevelError, Move, MoveEvent, Player, Playthrough};

use super::{Drawing, Mark, Panel, Tile, Viewport, wrap};

/// The number of characters at which a caption wraps.
const CAPTION_WIDTH: usize = 32;

/// The number of moves that are drawn from the start of a long game, unless others are asked for.
const FIRST_MOVES: usize = 75;
/// The number of moves that are drawn from the end of a long game, unless others are asked for.
const LAST_MOVES: usize = 25;

/// Replays game `number` of `candymill play --seed SEED`, and draws the `wanted` moves, which count
/// from 1. Fails if the level cannot be played.
pub fn draw_game(
    engine: Engine,
    level: &Level,
    player: Player,
    seed: u64,
    number: u64,
    wanted: Option<RangeInclusive<u32>>,
) -> Result<Drawing, LevelError> {
    let viewport = Viewport::for_level(level);
    // The game needs a score to add to, but nothing reads it, so it has no explanation.
    let mut score = level.empty_score(false);
    let mut game = Playthrough::start(engine, level, player, seed, number, &mut score)?;
    let mut panels = VecDeque::new();
    let mut hidden = 0;
    while !game.is_over() {
        let mut rows = tiles(&game, &viewport);
        let MoveEvent { number: move_index, follows_redeal, swap, outcome, .. } =
            game.step(&mut score)?;
        let mut title = format!("Move {} of {}", move_index + 1, level.moves());
        if follows_redeal {
            title += ", dealt afresh";
        }
        viewport.mark(&mut rows, [swap.first(), swap.second()], Mark::Swapped);
        if wanted.as_ref().is_none_or(|wanted| wanted.contains(&game.moves_made())) {
            panels.push_back(Panel { title, rows, caption: caption(outcome, &game) });
        }
        // The game's length is not known yet, so the oldest of the last moves gives way to the
        // newest.
        if wanted.is_none() && panels.len() > FIRST_MOVES + LAST_MOVES {
            panels.remove(FIRST_MOVES);
            hidden += 1;
        }
    }
    let ending = match level.goal() {
        _ if game.is_stuck() => "Stuck",
        Some(_) if game.is_won() => "Won",
        Some(_) => "Lost",
        None => "Over",
    };
    panels.push_back(Panel::new(ending.into(), tiles(&game, &viewport)));
    let headline = format!(
        "game {number} of seed {seed}, by {}: {} after {}",
        player.bot().name(),
        ending.to_lowercase(),
        counted(game.moves_made().into(), "move")
    );
    let span = format!("{}-{}", FIRST_MOVES + 1, FIRST_MOVES + hidden);
    let note =
        (hidden > 0).then(|| format!("Moves {span} are left out; --show-moves {span} draws them."));
    let marks = vec![Mark::Swapped];
    Ok(Drawing::new(
        headline,
        panels.into(),
        viewport,
        Vec::from_iter(note),
        CellValues::FOR_LEVELS,
        marks,
    ))
}

/// Returns the tiles of a game's board, with their jelly. The viewport must cover the whole board.
fn tiles(game: &Playthrough, viewport: &Viewport) -> Vec<Vec<Tile>> {
    let mut rows = viewport.crop_pieces(&game.board());
    for (tile, layers) in rows.iter_mut().flatten().zip(game.jelly().concat()) {
        tile.jelly = layers as u8;
    }
    rows
}

/// Returns the lines that say what a move did, and what the goal still needs `after` it.
fn caption(made: Move, after: &Playthrough) -> Vec<String> {
    let unmet = after.needed().into_iter().filter(|&(_, left)| left > 0);
    let mut needs = Vec::from_iter(unmet.map(|(objective, left)| format!("{objective}: {left}")));
    if let Some(first) = needs.first_mut() {
        first.insert_str(0, "leaves ");
    }
    let mut lines =
        vec![format!("crushes {} in {}", made.crushed, counted(made.rounds.into(), "round"))];
    lines.extend(wrap(&needs, CAPTION_WIDTH));
    lines
}
