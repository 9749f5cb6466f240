//! The lookahead bot and its features.

use candymill_base::random::Rng;
use candymill_board::Engine;

use crate::bots::features::Features;
use crate::bots::lookahead::{WORK_WHEN_WON, work_left};
use crate::bots::{Bot, Player};
use crate::game::Game;
use crate::goal::Objective;
use crate::level::Level;
use crate::playthrough::Playthrough;
use crate::swap::Swap;
use crate::tests::{engines, random_levels};

fn lookahead(effort: u32) -> Player {
    Player::new(Bot::Lookahead).with_effort(effort).unwrap()
}

/// Returns the features of the board before each move of a random game.
fn all_features(engine: Engine, level: &Level) -> Vec<Features> {
    let mut all = Vec::new();
    let score = &mut level.empty_score(false);
    let started = Playthrough::start(engine, level, Player::new(Bot::Random), 0, 0, score);
    let Ok(mut game) = started else { return all };
    while !game.is_over() {
        all.push(game.features());
        if game.step(score).is_err() {
            break;
        }
    }
    all
}

#[test]
fn every_instruction_set_extracts_the_scalar_features() {
    let mut all = Vec::new();
    for level in random_levels(80, &mut Rng::new(7, 0)) {
        let expected = all_features(Engine::Scalar, &level);
        for engine in engines() {
            assert_eq!(all_features(engine, &level), expected, "{} on {level:?}", engine.name());
        }
        all.extend(expected);
    }
    for part in Objective::ALL {
        assert!(all.iter().any(|seen| seen.in_reach[part] + seen.makeable[part] > 0), "{part:?}");
    }
    assert!(all.iter().any(|seen| seen.jelly_in_reach > 0 && seen.collect_in_reach[1] > 0));
}

#[test]
fn every_instruction_set_makes_the_scalar_choices() {
    let player = lookahead(2).with_skill(0.8).unwrap();
    let mut moves = 0;
    let levels = random_levels(40, &mut Rng::new(8, 0));
    for level in levels.iter().filter(|level| level.rows() * level.cols() < 50) {
        let expected = level.explain_on(Engine::Scalar, player, 3, 0..2);
        for engine in engines() {
            assert_eq!(level.explain_on(engine, player, 3, 0..2), expected, "{level:?}");
        }
        moves += expected.map_or(0, |score| score.moves_made);
    }
    assert!(moves > 100, "{moves}");
}

#[test]
fn lookaheads_choice_does_not_follow_the_games_own_draws() {
    // Every game has this board. A bot that saw the refills would crush more than its swap
    // deserves.
    let board = [[1, 2, 1, 3], [2, 1, 3, 1], [3, 2, 1, 2], [1, 3, 2, 3]];
    let level = Level::builder(4, 4, 3, 1).board(&board).build().unwrap();
    let swaps = Game::new(&level, 0, 0).unwrap().swaps();
    let crushed_by = |&swap: &Swap| -> u64 {
        let game = |number| Game::new(&level, 0, number).unwrap();
        (0..2000).map(|number| u64::from(game(number).play(swap).unwrap().crushed)).sum()
    };
    let best_blind = swaps.iter().map(crushed_by).max().unwrap();
    let crushed = level.play_as(lookahead(1), 0, 0..2000).unwrap().crushed;
    assert!(swaps.len() > 3 && crushed < best_blind + best_blind / 20, "{crushed} {best_blind}");
}

#[test]
fn no_board_is_better_than_a_win() {
    let level = Level::builder(9, 9, 3, 1).total(1).build().unwrap();
    let mut features = Features::default();
    features.needed.total = 1;
    features.stock[Objective::Bombs] = 50;
    assert!(work_left(&features, level.eval_tables(), u32::MAX) > WORK_WHEN_WON);
}

#[test]
fn a_lower_limit_only_cuts_lookaheads_games_short() {
    let wins = |moves| {
        let level = Level::builder(6, 6, 4, moves).specials(true).striped(3).build().unwrap();
        level.play_as(lookahead(2), 0, 0..60).unwrap().wins_by_move
    };
    assert!(wins(4).iter().sum::<u64>() > 5);
    assert_eq!(wins(4), wins(40)[..4]);
}

#[test]
fn lookahead_wins_sooner_than_greedy_whatever_the_goal() {
    let mut corners = [[0; 7]; 7];
    corners[6] = [1, 0, 0, 0, 0, 0, 1];
    let plain = || Level::builder(7, 7, 5, 100);
    let with_floor = |floor| plain().pieces(&[&["......."; 6][..], &[floor]].concat());
    for level in [
        plain().total(150),
        plain().collect(&[40]),
        plain().jelly(&corners),
        plain().specials(true).wrapped(2),
        plain().specials(false).ingredients(2),
        with_floor("3.3.3.3").blockers(12),
        with_floor("L..L..L").locks(3),
        with_floor("C.....C").chocolate(6),
    ] {
        let level = level.build().unwrap();
        let moves = |bot| level.play(bot, 0, 0..60).unwrap().moves_made;
        assert!(10 * moves(Bot::Lookahead) < 9 * moves(Bot::Greedy), "{level:?}");
    }
}

#[test]
fn the_path_to_an_exit_goes_round_walls_and_through_holes() {
    let level = Level::builder(4, 3, 4, 1).pieces(&["...", "#x.", "..2", "..."]).ingredients(1);
    let level = level.exits(&[[3, 1], [3, 2]]).build().unwrap();
    assert_eq!(level.eval_tables().exit_distances[..3], [5, 2, 5]);
}
