//! Chooses what to draw of a game: the board before each move, and the last.

use super::cascade::{Cascade, Panel};
use super::pieces::wrap;
use super::window::{Cell, Mark, Window};
use crate::board::{CellValues, Engine};
use crate::game::{Game, Level, LevelError, Move, Player, Trace};
use crate::text::counted;

/// Characters of a caption's line.
const CAPTION_WIDTH: usize = 32;

/// Plays the game that `play` has under this number.
pub fn of_play(
    engine: Engine,
    level: &Level,
    player: Player,
    seed: u64,
    number: u64,
) -> Result<Cascade, LevelError> {
    let window = Window { rows: 0..level.rows(), cols: 0..level.cols() };
    let mut score = level.empty_score(false);
    let mut game = Game::start_scored(engine, level, seed, number, &mut score)?;
    let mut panels = Vec::new();
    let mut is_redealt = score.redeals > 0;
    while !game.is_over() {
        let mut title = format!("Move {} of {}", game.moves_made() + 1, level.moves());
        if is_redealt {
            title += ", dealt afresh";
        }
        let mut rows = cells(&game, &window);
        let (swap, made) = game.play_scored(player, &mut score, &mut Trace::default())?;
        window.mark(&mut rows, [swap.first(), swap.second()], Mark::Swapped);
        panels.push(Panel { title, rows, caption: caption(made, &game) });
        is_redealt = made.redealt;
    }
    let ending = match level.goal() {
        _ if game.is_stuck() => "Stuck",
        Some(_) if game.is_won() => "Won",
        Some(_) => "Lost",
        None => "Over",
    };
    panels.push(Panel::new(ending.into(), cells(&game, &window)));
    let headline = format!(
        "game {number} of seed {seed}, by {}: {} after {}",
        player.bot().name(),
        ending.to_lowercase(),
        counted(game.moves_made().into(), "move")
    );
    let marks = vec![Mark::Swapped];
    Ok(Cascade::of_panels(headline, panels, window, Vec::new(), CellValues::OF_LEVELS, marks))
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
