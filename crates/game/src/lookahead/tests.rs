use super::*;
use crate::goal::Part;
use crate::rules::Trace;
use crate::state::{State, with};
use crate::tests::{any_levels, engines};
use crate::{Bot, Level, Player};
use candymill_board::{Engine, vectorized_up_to_avx2};

fn lookahead(effort: u32) -> Player {
    Player::new(Bot::Lookahead).with_effort(effort).unwrap()
}

/// Before each move of a random game.
fn outlooks(engine: Engine, level: &Level) -> Vec<outlook::Outlook> {
    let mut outlooks = Vec::new();
    let Ok(mut game) = State::begin(engine, &level.0, 0, 0) else { return outlooks };
    let policy = level.policy(Player::new(Bot::Random));
    let guide = level.guide();
    while !game.is_over() {
        outlooks.push(
            with!(&game, level.0, referee, position, _ => referee.outlook(&position.board, guide)),
        );
        let score = &mut level.empty_score(false);
        if game.play_scored(&level.0, policy, score, &mut Trace::default()).is_err() {
            break;
        }
    }
    outlooks
}

#[test]
fn every_instruction_level_has_the_outlook_of_the_reference() {
    let mut all = Vec::new();
    for level in any_levels(80, &mut Rng::new(7, 0)) {
        let expected = outlooks(Engine::Scalar, &level);
        for engine in engines() {
            assert_eq!(outlooks(engine, &level), expected, "{} on {level:?}", engine.name());
        }
        all.extend(expected);
    }
    for part in Part::ALL {
        assert!(all.iter().any(|seen| seen.in_reach[part] + seen.on_offer[part] > 0), "{part:?}");
    }
    assert!(all.iter().any(|seen| seen.jelly_in_reach > 0 && seen.collect_in_reach[1] > 0));
}

#[test]
fn every_instruction_level_makes_the_choices_of_the_reference() {
    let player = lookahead(2).with_skill(0.8).unwrap();
    let mut moves = 0;
    let levels = any_levels(40, &mut Rng::new(8, 0));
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
fn its_choice_does_not_follow_the_games_own_draws() {
    // Every game has this board. A bot that saw the refills would crush more than its swap deserves.
    let board = [[1, 2, 1, 3], [2, 1, 3, 1], [3, 2, 1, 2], [1, 3, 2, 3]];
    let level = Level::builder(4, 4, 3, 1).board(&board).build().unwrap();
    let swaps = crate::Game::new(&level, 0, 0).unwrap().swaps();
    let crushed_by = |&swap: &crate::Swap| -> u64 {
        let game = |number| crate::Game::new(&level, 0, number).unwrap();
        (0..2000).map(|number| u64::from(game(number).play(swap).unwrap().crushed)).sum()
    };
    let best_blind = swaps.iter().map(crushed_by).max().unwrap();
    let crushed = level.play_as(lookahead(1), 0, 0..2000).unwrap().crushed;
    assert!(swaps.len() > 3 && crushed < best_blind + best_blind / 20, "{crushed} {best_blind}");
}

#[test]
fn no_board_is_better_than_a_win() {
    let level = Level::builder(9, 9, 3, 1).total(1).build().unwrap();
    let mut outlook = outlook::Outlook { total: 1, ..Default::default() };
    outlook.stock[Part::Bombs] = 50;
    assert!(estimate::work_left(&outlook, level.guide(), u32::MAX) > estimate::WORK_WHEN_WON);
}

#[test]
fn a_lower_limit_only_cuts_its_games_short() {
    let wins = |moves| {
        let level = Level::builder(6, 6, 4, moves).specials(true).striped(3).build().unwrap();
        level.play_as(lookahead(2), 0, 0..60).unwrap().wins_by_move
    };
    assert!(wins(4).iter().sum::<u64>() > 5);
    assert_eq!(wins(4), wins(40)[..4]);
}

#[test]
fn it_wins_sooner_than_greedy_whatever_the_goal() {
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
fn an_ingredients_way_out_goes_round_walls_and_through_holes() {
    let level = Level::builder(4, 3, 4, 1).pieces(&["...", "#x.", "..2", "..."]).ingredients(1);
    let level = level.exits(&[[3, 1], [3, 2]]).build().unwrap();
    assert_eq!(level.guide().ways_out[..3], [5, 2, 5]);
}
