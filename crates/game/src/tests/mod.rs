mod batches;
mod copies;
mod doubts;

use std::iter::zip;

use super::deal::{Candies, Dealer};
use super::*;
use candymill_base::random::Rng;
use candymill_board::testing::{any_grid, with_holes};
use candymill_board::{Cpu, Engine, Solver};

pub fn engines() -> impl Iterator<Item = Engine> {
    Cpu::available().into_iter().map(Engine::Simd)
}

#[test]
fn the_planes_find_the_swaps_that_the_reference_does() {
    let random = &mut Rng::new(1, 0);
    let mut found = 0;
    for turn in 0..1500 {
        let sides: &[usize] = if turn % 100 == 0 { &[3, 17, 64] } else { &[1, 2, 3, 4, 7, 15, 16] };
        let mut grid = any_grid(sides, random);
        if turn % 3 == 1 {
            grid = with_holes(grid, random);
        }
        let swaps = |engine| {
            let mut solver = Solver::new(engine);
            solver.load(&grid);
            let swaps = SwapFinder::default().find(&mut solver).unwrap().to_vec();
            assert_eq!(*solver.grid(), grid);
            swaps
        };
        let expected = swaps(Engine::Scalar);
        assert!(expected.iter().all(|(_, outcome)| outcome.crushed >= 3));
        found += expected.len();
        for engine in engines() {
            assert!(swaps(engine) == expected, "{} on {grid:?}", engine.name());
        }
    }
    assert!(found > 10_000);
}

#[test]
fn actions_number_the_swaps_in_order() {
    for (rows, cols) in [(1, 1), (1, 4), (4, 1), (3, 5)] {
        let all = Vec::from_iter(Swap::all(rows, cols));
        assert!(all.is_sorted() && all.len() == 2 * rows * cols - rows - cols);
        assert!((0..all.len()).all(|action| all[action].action(rows, cols) == Some(action)));
    }
    assert_eq!(Swap::down(usize::MAX, 0).action(3, 3), None);
}

fn any_level(random: &mut Rng) -> Option<Level> {
    let [rows, cols] = [0; 2].map(|_| random.pick(&[1, 3, 4, 5, 8, 9, 16]));
    let colors = random.pick(&[3, 4, 5, 7, 8, 15]).max(if rows * cols > 100 { 5 } else { 3 });
    let mut builder = Level::builder(rows, cols, colors, 1 + random.below(12));
    let mut matrix = |choices: &[i32]| -> Vec<Vec<i32>> {
        (0..rows).map(|_| (0..cols).map(|_| random.pick(choices)).collect()).collect()
    };
    let board = matrix(&[0, 0, 0, 0, 0, 0, 0, -1, -1, 1, 3]);
    let layers = matrix(&[0, 0, 0, 1, 2, 3]);
    if random.below(2) == 0 {
        builder = builder.board(&board);
    }
    if random.below(2) == 0 {
        let weights = Vec::from_iter((0..colors).map(|_| random.pick(&[400, 700, 1000])));
        builder = builder.weights(&weights);
    }
    if random.below(2) == 0 {
        builder = builder.total(random.below(40)).collect(&[0, random.below(9), random.below(9)]);
    }
    if random.below(3) == 0 {
        let off_hole = |(&layers, &cell): (&i32, &i32)| if cell < 0 { 0 } else { layers as u32 };
        let row = |(layers, cells)| Vec::from_iter(zip(layers, cells).map(off_hole));
        builder = builder.jelly(&Vec::from_iter(zip(&layers, &board).map(row)));
    }
    builder.build().ok()
}

pub fn move_of(bot: Bot, game: &mut Game, score: &mut Score) -> (Swap, Move) {
    game.play_scored(Player::new(bot), score, &mut Trace::default()).unwrap()
}

/// Of both kinds, from so many tries at each.
pub fn any_levels(tries: usize, random: &mut Rng) -> Vec<Level> {
    let makers = [any_level, mechanics::tests::any_level].repeat(tries);
    makers.iter().filter_map(|any_level| any_level(random)).collect()
}

type Logged = (Vec<Vec<i32>>, Vec<String>, Vec<Swap>, Option<(Swap, Move, Trace)>);

/// Every position of four games, each with the move that was made in it.
fn log(engine: Engine, level: &Level, player: Player) -> Result<(Vec<Logged>, Score), LevelError> {
    let mut moves = Vec::new();
    let mut score = level.empty_score(true);
    for number in 0..4 {
        let mut game = Game::start_scored(engine, level, 9, number, &mut score)?;
        while !game.is_over() {
            let (board, pieces, swaps) = (game.to_rows(), game.pieces(), game.swaps());
            let mut trace = Trace::default();
            let (swap, made) = game.play_scored(player, &mut score, &mut trace)?;
            moves.push((board, pieces, swaps, Some((swap, made, trace))));
        }
        moves.push((game.to_rows(), game.pieces(), game.swaps(), None));
    }
    Ok((moves, score))
}

/// Holds every instruction level to the reference on so many tries at a level, and sums their games.
pub fn compare_engines(
    tries: usize,
    any_level: fn(&mut Rng) -> Option<Level>,
    random: &mut Rng,
) -> Score {
    let mut total = Score::default();
    for level in Vec::from_iter((0..tries).filter_map(|_| any_level(random))) {
        let player = Player::new(random.pick(&[Bot::Random, Bot::Greedy]));
        let expected = log(Engine::Scalar, &level, player);
        let score = expected.clone().map(|(_, score)| score);
        for engine in engines() {
            let context = format!("{} on {level:?}", engine.name());
            assert!(log(engine, &level, player) == expected, "{context}");
            assert_eq!(level.explain_on(engine, player, 9, 0..4), score, "{context}");
            let unexplained = score.clone().map(|score| Score { explanation: None, ..score });
            assert_eq!(level.play_on(engine, player, 9, 0..4), unexplained, "{context}");
        }
        total.merge(&score.unwrap_or_default());
    }
    total
}

#[test]
fn every_instruction_level_plays_the_games_of_the_reference() {
    let total = compare_engines(250, any_level, &mut Rng::new(2, 0));
    assert!(total.wins > 30 && total.redeals > 30 && total.moves_made > 2000, "{total:?}");
}

/// Allows four standard deviations.
#[track_caller]
pub fn assert_share<T: PartialEq + std::fmt::Debug>(drawn: &[T], one: T, share: f64) {
    let expected = drawn.len() as f64 * share;
    let count = drawn.iter().filter(|&other| *other == one).count() as f64;
    let deviation = (expected * (1.0 - share)).sqrt();
    assert!((count - expected).abs() <= 4.0 * deviation, "{count} of {one:?}, not {expected}");
}

#[test]
fn new_candies_come_by_their_weights() {
    let weights = [1000, 500, 250, 1000, 1000, 1000, 1000, 250];
    let level = Level::builder(9, 9, 8, 10_000).weights(&weights).build().unwrap();
    let mut game = Game::new(&level, 0, 0).unwrap();
    let mut trace = Trace::default();
    let mut candies = Vec::new();
    while !game.is_over() {
        game.play_scored(Player::new(Bot::Random), &mut Score::default(), &mut trace).unwrap();
        candies.extend(trace.refill.concat());
    }
    for (color, weight) in (1..).zip(weights) {
        assert_share(&candies, color, f64::from(weight) / 6000.0);
    }
}

#[test]
fn a_deal_draws_by_weight_from_the_colours_that_complete_no_run() {
    let level = Level::builder(1, 5, 4, 1).board(&[[1, 1, 0, -1, 0]]).weights(&[12, 1, 2, 5]);
    let dealer = Dealer::new(&level.0.check().unwrap());
    let random = &mut Rng::new(4, 0);
    let mut deals = Vec::new();
    for _ in 0..10_000 {
        let keep = |candies: &Candies| {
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
                let mut game = Game::on(engine, &level, 0, number).unwrap();
                move_of(Bot::Greedy, &mut game, &mut level.empty_score(false)).0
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
