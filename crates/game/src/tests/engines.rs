//! Every SIMD instruction set against the scalar reference, on random boards and levels.

use candymill_base::random::Rng;
use candymill_board::testing::{any_random_grid, with_holes};
use candymill_board::{Engine, Solver};

use crate::bots::{Bot, Player};
use crate::finder::SwapFinder;
use crate::level::Level;
use crate::level::validate::LevelError;
use crate::playthrough::{MoveEvent, Playthrough};
use crate::position::{Move, Trace};
use crate::score::Score;
use crate::swap::Swap;
use crate::tests::{engines, random_level_with_mechanics, random_plain_level};

#[test]
fn simd_movegen_finds_the_swaps_that_the_scalar_code_does() {
    let random = &mut Rng::new(1, 0);
    let mut found = 0;
    for turn in 0..1500 {
        let sides: &[usize] = if turn % 100 == 0 { &[3, 17, 64] } else { &[1, 2, 3, 4, 7, 15, 16] };
        let mut grid = any_random_grid(sides, random);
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

/// A position's colours, pieces and legal swaps, with the move that was made in it.
type Logged = (Vec<Vec<i32>>, Vec<String>, Vec<Swap>, Option<(Swap, Move, Trace)>);

/// Plays four games, and returns every position with the score.
fn log(engine: Engine, level: &Level, player: Player) -> Result<(Vec<Logged>, Score), LevelError> {
    let mut moves = Vec::new();
    let mut score = level.empty_score(true);
    for number in 0..4 {
        let mut game = Playthrough::start(engine, level, player, 9, number, &mut score)?;
        while !game.is_over() {
            let (board, pieces, swaps) = (game.to_rows(), game.board().symbols(), game.swaps());
            let MoveEvent { swap, outcome, .. } = game.step(&mut score)?;
            moves.push((board, pieces, swaps, Some((swap, outcome, game.trace().clone()))));
        }
        moves.push((game.to_rows(), game.board().symbols(), game.swaps(), None));
    }
    Ok((moves, score))
}

/// Checks every instruction set against the scalar engine on `tries` random levels, and returns the
/// sum of their scores.
fn compare_engines(
    tries: usize,
    make_level: fn(&mut Rng) -> Option<Level>,
    random: &mut Rng,
) -> Score {
    let mut total = Score::default();
    for level in Vec::from_iter((0..tries).filter_map(|_| make_level(random))) {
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
fn every_instruction_set_plays_the_scalar_games_of_plain_levels() {
    let total = compare_engines(250, random_plain_level, &mut Rng::new(2, 0));
    assert!(total.wins > 30 && total.redeals > 30 && total.moves_made > 2000, "{total:?}");
}

#[test]
fn levels_decoded_from_random_bytes_play_alike_on_both_engines() {
    let random = &mut Rng::new(6, 0);
    let mut moves = 0;
    for _ in 0..100 {
        let bytes = Vec::from_iter((0..random.below(100)).map(|_| random.below(256) as u8));
        moves += crate::crosscheck::levels(&bytes);
    }
    assert!(moves > 300, "{moves}");
}

#[test]
fn every_instruction_set_plays_the_scalar_games_with_mechanics() {
    let total = compare_engines(700, random_level_with_mechanics, &mut Rng::new(5, 0));
    let is_varied = total.wins > 100 && total.redeals > 100 && total.stuck > Some(100);
    assert!(is_varied && total.moves_made > 8000, "{total:?}");
}
