//! Chooses what to draw of a game: the board before each move, and the last.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::cascade::{Cascade, Panel};
use super::pieces::wrap;
use super::window::{Cell, Mark, Window};
use candymill_base::text::counted;
use candymill_board::{CellValues, Engine};
use candymill_game::{Game, Level, LevelError, Move, Player, Trace};

/// Characters of a caption's line.
const CAPTION_WIDTH: usize = 32;

/// Of a long game, the moves that are drawn from its start and from its end, unless others are asked for.
const FIRST_MOVES: usize = 75;
const LAST_MOVES: usize = 25;

/// Plays the game that `play` has under this number, and draws the `wanted` moves, counted from 1.
pub fn of_play(
    engine: Engine,
    level: &Level,
    player: Player,
    seed: u64,
    number: u64,
    wanted: Option<RangeInclusive<u32>>,
) -> Result<Cascade, LevelError> {
    let window = Window { rows: 0..level.rows(), cols: 0..level.cols() };
    let mut score = level.empty_score(false);
    let mut game = Game::start_scored(engine, level, seed, number, &mut score)?;
    let mut panels = VecDeque::new();
    let mut hidden = 0;
    let mut is_redealt = score.redeals > 0;
    while !game.is_over() {
        let mut title = format!("Move {} of {}", game.moves_made() + 1, level.moves());
        if is_redealt {
            title += ", dealt afresh";
        }
        let mut rows = cells(&game, &window);
        let (swap, made) = game.play_scored(player, &mut score, &mut Trace::default())?;
        window.mark(&mut rows, [swap.first(), swap.second()], Mark::Swapped);
        if wanted.as_ref().is_none_or(|wanted| wanted.contains(&game.moves_made())) {
            panels.push_back(Panel { title, rows, caption: caption(made, &game) });
        }
        if wanted.is_none() && panels.len() > FIRST_MOVES + LAST_MOVES {
            panels.remove(FIRST_MOVES);
            hidden += 1;
        }
        is_redealt = made.redealt;
    }
    let ending = match level.goal() {
        _ if game.is_stuck() => "Stuck",
        Some(_) if game.is_won() => "Won",
        Some(_) => "Lost",
        None => "Over",
    };
    panels.push_back(Panel::new(ending.into(), cells(&game, &window)));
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
    Ok(Cascade::of_panels(
        headline,
        panels.into(),
        window,
        Vec::from_iter(note),
        CellValues::OF_LEVELS,
        marks,
    ))
}

fn cells(game: &Game, window: &Window) -> Vec<Vec<Cell>> {
    let mut rows = window.cut_out_pieces(&game.piece_grid());
    for (cell, layers) in rows.iter_mut().flatten().zip(game.jelly().concat()) {
        cell.jelly = layers as u8;
    }
    rows
}

/// What a move did, and what the goal needs `after` it.
fn caption(made: Move, after: &Game) -> Vec<String> {
    let unmet = after.needed().into_iter().filter(|&(_, left)| left > 0);
    let mut needs = Vec::from_iter(unmet.map(|(part, left)| format!("{part}: {left}")));
    if let Some(first) = needs.first_mut() {
        first.insert_str(0, "leaves ");
    }
    let mut lines =
        vec![format!("crushes {} in {}", made.crushed, counted(made.rounds.into(), "round"))];
    lines.extend(wrap(&needs, CAPTION_WIDTH));
    lines
}
