//! The levels that `play` lists in its summary.

use super::table;
use crate::pipeline::play::{Curve, Listed, Play};
use candymill_base::text::{excerpt, percent};
use candymill_game::Score;

/// One bot gets its figures, and each of several its win rate.
pub fn draw(play: &Play, levels: &[Listed]) -> String {
    let mut header = vec!["level"];
    if play.reported > 1 {
        header.extend(play.players[..play.reported].iter().map(|player| player.bot().name()));
    } else {
        header.extend([
            "win rate",
            "95% interval",
            "half won by",
            "candies a move",
            "swaps on offer",
        ]);
    }
    let numeric = 1..header.len();
    if play.explain {
        header.push("most often unmet");
    }
    let row = |listed: &Listed| {
        let mut row = vec![excerpt(listed.name.as_bytes())];
        let has_goal = listed.level.goal().is_some();
        let rate = |score: &Score| {
            if has_goal { percent(score.wins, score.games) } else { "no goal".into() }
        };
        let scores = &listed.scores[..play.reported];
        row.extend(scores.iter().map(rate));
        if let [only] = scores {
            row.extend(figures(only, has_goal));
        }
        if play.explain {
            row.push(listed.most_unmet(play.reported).unwrap_or_default());
        }
        row
    };
    table::of_any_width(Some(header), levels.iter().map(row), numeric)
}

pub fn interval(score: &Score) -> String {
    let [low, high] = score.win_interval().map(|end| 100.0 * end);
    format!("{low:.1}-{high:.1}%")
}

fn figures(score: &Score, has_goal: bool) -> [String; 4] {
    let per_move = |sum: u64| match score.moves_made {
        0 => String::new(),
        moves => format!("{:.2}", sum as f64 / moves as f64),
    };
    [
        if has_goal { interval(score) } else { String::new() },
        Curve::of(score).limit_for(50).map(|limit| format!("move {limit}")).unwrap_or_default(),
        per_move(score.crushed),
        per_move(score.choices),
    ]
}
