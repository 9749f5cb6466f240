//! Swaps, deals, refills, bots and scores, mostly on levels of only candies and holes.

use candymill_base::random::Rng;
use candymill_board::Engine;

use crate::bots::{Bot, Player};
use crate::deal::{Deal, Dealer};
use crate::game::Game;
use crate::level::Level;
use crate::position::Move;
use crate::score::{Explanation, Score};
use crate::swap::Swap;
use crate::tests::{assert_share, bot_move, engines, start};

#[test]
fn actions_number_the_swaps_in_order() {
    for (rows, cols) in [(1, 1), (1, 4), (4, 1), (3, 5)] {
        let all = Vec::from_iter(Swap::all(rows, cols));
        assert!(all.is_sorted() && all.len() == 2 * rows * cols - rows - cols);
        assert!((0..all.len()).all(|action| all[action].action(rows, cols) == Some(action)));
    }
    assert_eq!(Swap::down(usize::MAX, 0).action(3, 3), None);
}

#[test]
fn new_candies_come_by_their_weights() {
    let weights = [1000, 500, 250, 1000, 1000, 1000, 1000, 250];
    let level = Level::builder(9, 9, 8, 10_000).weights(&weights).build().unwrap();
    let mut game = start(Engine::default(), &level, Bot::Random, 0, 0);
    let mut candies = Vec::new();
    while !game.is_over() {
        candies.extend(game.step(&mut Score::default()).unwrap().refill.concat());
    }
    for (color, weight) in (1..).zip(weights) {
        assert_share(&candies, color, f64::from(weight) / 6000.0);
    }
}

#[test]
fn a_deal_draws_by_weight_from_the_colours_that_complete_no_run() {
    let level = Level::builder(1, 5, 4, 1).board(&[[1, 1, 0, -1, 0]]).weights(&[12, 1, 2, 5]);
    let dealer = Dealer::new(&level.0.validate().unwrap());
    let random = &mut Rng::new(4, 0);
    let mut deals = Vec::new();
    for _ in 0..10_000 {
        let keep = |candies: &Deal| {
            deals.push(candies.clone());
            true
        };
        dealer.deal_first(random, keep).unwrap();
    }
    for (col, shares) in [(2, [0.0, 0.125, 0.25, 0.625]), (4, [0.6, 0.05, 0.1, 0.25])] {
        let candies = Vec::from_iter(deals.iter().map(|deal| deal.row(0)[col]));
        for (color, share) in (1..).zip(shares) {
            assert_share(&candies, color, share);
        }
    }
}

#[test]
fn greedy_takes_the_most_gain_then_the_most_cells_then_any_evenly() {
    // Each colour but 2 has a run of three on offer, and 3 and 4 also have one of four.
    let board = [
        [1, 1, 2, 1, -1, 3, 3, 2, 3, -1, 4, 4, 2, 4],
        [-1, -1, -1, -1, -1, -1, -1, 3, -1, -1, -1, -1, 4, -1],
    ];
    let level = || Level::builder(2, 14, 4, 1).board(&board);
    for (level, best) in [
        (level().collect(&[1]), &[Swap::right(0, 2)][..]),
        (level().collect(&[3, 0, 3]), &[Swap::down(0, 7)]),
        (level(), &[Swap::down(0, 7), Swap::down(0, 12)]),
    ] {
        let level = level.build().unwrap();
        for engine in engines().chain([Engine::Scalar]) {
            let picks = Vec::from_iter((0..1000).map(|number| {
                let mut game = start(engine, &level, Bot::Greedy, 0, number);
                bot_move(&mut game, &mut level.empty_score(false)).0
            }));
            assert!(picks.iter().all(|swap| best.contains(swap)), "{level:?}");
            assert_share(&picks, best[0], 1.0 / best.len() as f64);
        }
    }
}

#[test]
fn an_illegal_swap_costs_a_move_and_changes_nothing() {
    let level = Level::builder(2, 3, 3, 3).board(&[[1, 2, 1], [3, 1, 3]]).build().unwrap();
    let mut game = Game::new(&level, 0, 0).unwrap();
    for swap in [Swap::down(0, 0), Swap::right(7, 99)] {
        assert_eq!(game.play(swap), Ok(Move::default()));
    }
    assert_eq!((game.to_rows(), game.moves_left()), (vec![vec![1, 2, 1], vec![3, 1, 3]], 1));
}

#[test]
fn a_dead_preset_board_is_dealt_afresh_at_once() {
    let level = Level::builder(2, 4, 8, 1).board(&[[1, 2, 3, 4], [5, 6, 7, 8]]).build().unwrap();
    for engine in engines().chain([Engine::Scalar]) {
        assert_eq!(level.play_on(engine, Player::new(Bot::Random), 0, 0..10).unwrap().redeals, 10);
    }
}

#[test]
fn skill_is_the_chance_of_the_bots_own_choice() {
    // Of two swaps, greedy takes the one that wins.
    let level = Level::builder(1, 9, 4, 1).board(&[[1, 1, 2, 1, -1, 3, 3, 2, 3]]);
    let level = level.weights(&[1, 1000, 1000, 1000]).collect(&[3]).build().unwrap();
    for skill in [0.0, 0.3, 1.0] {
        let player = Player::new(Bot::Greedy).with_skill(skill).unwrap();
        let wins = |number| level.play_as(player, 0, number..number + 1).unwrap().wins;
        assert_share(&Vec::from_iter((0..2000).map(wins)), 1, (1.0 + skill) / 2.0);
    }
    for skill in [-0.1, 1.1, f64::NAN] {
        assert_eq!(Player::new(Bot::Greedy).with_skill(skill), None);
    }
}

#[test]
fn an_explanation_counts_what_lost_games_left_and_every_hit() {
    // The one swap crushes three candies under a wall, where no new ones come.
    let level = Level::builder(2, 5, 3, 1).board(&[[0; 5], [1, 1, 2, 1, 0]]);
    let level = level.pieces(&["#####", "....3"]).spawners(&[[1, 4]]).total(3);
    for colors_left in [1, 0] {
        let level = level.clone().collect(&[0, colors_left]).jelly(&[[0; 5], [2, 1, 0, 0, 3]]);
        let score = level.build().unwrap().explain(Player::new(Bot::Random), 0, 0..2).unwrap();
        let Explanation { lost, hits } = score.explanation.unwrap();
        assert_eq!(hits, [[0; 5], [2, 2, 2, 0, 0]]);
        assert_eq!((lost.games, lost.near, &lost.jelly[1][..]), (2, 0, &[2, 0, 0, 0, 2][..]));
        let last = lost.unmet.last().unwrap();
        assert_eq!((&last.part[..], last.games, last.left), ("jelly", 2, 8));
        assert_eq!(lost.unmet.len(), 2 + colors_left as usize);
    }
    let near = |blockers| {
        let level = level.clone().collect(&[3]).jelly(&[[0; 5], [1, 1, 1, 0, 0]]);
        let score =
            level.blockers(blockers).build().unwrap().explain(Player::new(Bot::Random), 0, 0..1);
        score.unwrap().explanation.unwrap().lost.near
    };
    assert_eq!([near(1), near(2)], [1, 0]);
}

#[test]
fn the_interval_is_wilsons() {
    let interval = |wins, games| Score { wins, games, ..Score::default() }.win_interval();
    assert_eq!(interval(0, 10), [0.0, 0.277533]);
    assert_eq!(interval(10, 10), [0.722467, 1.0]);
    assert_eq!(interval(105, 1000).map(|end| (end * 1e4).round()), [875.0, 1255.0]);
}
