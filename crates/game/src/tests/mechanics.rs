//! Whole games with mechanics: legal swaps, what happens between moves, and how games end.

use candymill_board::Engine;

use crate::bots::{Bot, Player};
use crate::game::Game;
use crate::level::Level;
use crate::level::builder::LevelBuilder;
use crate::level::validate::LevelErrorKind;
use crate::playthrough::Playthrough;
use crate::position::Move;
use crate::swap::Swap;
use crate::tests::diagram::level;
use crate::tests::{assert_share, bot_move, engines, start};

fn all_engines() -> impl Iterator<Item = Engine> {
    engines().chain([Engine::Scalar])
}

/// Returns the first 600 games of a level, taking the engines in turn.
fn games(level: LevelBuilder) -> impl Iterator<Item = Playthrough> {
    let level = level.build().unwrap();
    let engines = Vec::from_iter(all_engines()).into_iter().cycle();
    (0..600).zip(engines).map(move |(number, engine)| start(engine, &level, Bot::Greedy, 0, number))
}

/// Returns the cells that hold a piece, in reading order.
fn coords(game: &Playthrough, symbol: char) -> Vec<(usize, usize)> {
    let grid = game.board();
    grid.find(|cell| cell.piece.symbol() == symbol)
}

#[track_caller]
fn assert_swaps(diagram: &str, swaps: &[Swap]) {
    assert!(games(level(diagram)).all(|game| game.swaps() == swaps));
}

#[test]
fn only_loose_pieces_swap_but_runs_go_by_colour() {
    let diagram = "aL a| I a  # a a 1  a # a a C a
                   d  d  b dL # e e cL e # # # # #";
    assert_swaps(diagram, &[Swap::right(0, 2)]);
}

#[test]
fn specials_combine_with_each_other_and_a_bomb_with_a_plain_candy() {
    let swaps = [0, 3, 6, 9].map(|col| Swap::right(0, col));
    let diagram = "a- b+ # * *  # *  a # a| *
                   #  #  # # #  # #  # # #  #
                   *  I  # * aL # a+ b # I  I";
    assert_swaps(diagram, &swaps);
}

#[test]
fn chocolate_spreads_evenly_after_a_move_that_took_none() {
    let diagram = "a  a b a # d  # #
                   #  # # # e C  f #
                   bL C # # # c+ # #";
    let mut spread = Vec::new();
    for mut game in games(level(diagram).spawners(&[[2, 0]])) {
        game.play(Swap::down(0, 0)).unwrap();
        assert_eq!(coords(&game, 'C').len(), 2, "an illegal swap costs a move and nothing else");
        game.play(Swap::right(0, 2)).unwrap();
        let mut chocolate = coords(&game, 'C');
        chocolate.retain(|coord| ![(1, 5), (2, 1)].contains(coord));
        assert_eq!(chocolate.len(), 1);
        spread.push(chocolate[0]);
    }
    for coord in [(0, 5), (1, 4), (1, 6)] {
        assert_share(&spread, coord, 1.0 / 3.0);
    }
}

#[test]
fn chocolate_rests_after_a_move_that_took_some() {
    for mut game in games(level("C a a b a # d C e").spawners(&[[0, 8]])) {
        game.play(Swap::right(0, 3)).unwrap();
        assert_eq!(coords(&game, 'C'), [(0, 7)]);
    }
}

#[test]
fn an_ingredient_enters_evenly_on_the_plain_candies_of_its_spawners() {
    let level = level("* * # a b c- dL e").ingredient_spawners(&[[0, 3], [0, 4], [0, 5], [0, 6]]);
    let entered = Vec::from_iter(games(level.ingredients(2)).map(|game| coords(&game, 'I')));
    assert!(entered.iter().all(|coords| matches!(coords[..], [(0, 3 | 4)])));
    assert_share(&entered, vec![(0, 3)], 0.5);
}

#[test]
fn no_more_ingredients_enter_than_the_goal_needs_or_the_level_allows() {
    for (needed, most, on_board) in [(1, 2, 1), (3, 1, 1), (3, 0, 1), (2, 2, 2)] {
        let level = level("* * I a b").ingredients(needed).max_ingredients(most);
        assert!(games(level).all(|game| coords(&game, 'I').len() == on_board));
    }
}

#[test]
fn a_dead_board_keeps_all_but_its_plain_candies() {
    let level = level("aL a+ b c 2 I");
    for game in games(level.clone()) {
        assert_eq!(game.board().symbols(), ["L+..2I"]);
        assert!(matches!(game.to_rows()[0][..], [1, 1, 2..=6, 1, 0, 0]) || game.is_stuck());
    }
    let score = level.build().unwrap().play(Bot::Random, 0, 0..10).unwrap();
    assert!(score.redeals >= 10 && score.moves_made >= 10);
}

#[test]
fn a_board_that_no_deal_mends_is_stuck_and_stays_as_it_was() {
    for mut game in games(level("a a b a # c d").spawners(&[[0, 6]])) {
        assert!(!game.play(Swap::right(0, 2)).unwrap().redealt);
        assert!(game.is_stuck() && game.is_over() && !game.is_won());
        assert_eq!(game.to_rows(), [[0, 0, 0, 2, 0, 3, 4]]);
        assert_eq!((game.play(Swap::right(0, 5)), game.moves_made()), (Ok(Move::default()), 1));
    }
}

#[test]
fn a_game_that_is_won_or_out_of_moves_is_not_stuck() {
    let one_move =
        |moves| Level::builder(1, 6, 3, moves).board(&[[1, 1, 2, 1, -1, 3]]).spawners(&[[0, 5]]);
    for (level, wins, stuck) in
        [(one_move(1), 0, 0), (one_move(2).total(3), 5, 0), (one_move(2), 0, 5)]
    {
        for engine in all_engines() {
            let score =
                level.build().unwrap().play_on(engine, Player::new(Bot::Greedy), 0, 0..5).unwrap();
            assert_eq!((score.wins, score.stuck, score.redeals), (wins, Some(stuck), 0));
        }
    }
}

#[test]
fn greedy_counts_every_part_of_the_goal_in_the_first_round() {
    let diagram = "2 a  a b a # bL b c b # C c c d c
                   # #  # # # # #  # # # # # # # # #
                   d d| e d # # f+ f b f # * e # # #";
    let goals = [
        (LevelBuilder::locks as fn(_, _) -> _, Swap::right(0, 8)),
        (LevelBuilder::chocolate, Swap::right(0, 14)),
        (LevelBuilder::striped, Swap::right(2, 2)),
        (LevelBuilder::wrapped, Swap::right(2, 8)),
        (LevelBuilder::bombs, Swap::right(2, 11)),
        (LevelBuilder::blockers, Swap::right(0, 3)),
    ];
    for (goal, best) in goals {
        let level = goal(level(diagram), 1);
        for mut game in games(level.clone()).take(12) {
            let score = &mut level.build().unwrap().empty_score(false);
            assert_eq!(bot_move(&mut game, score).0, best);
            assert!(game.is_won());
        }
    }
}

#[test]
fn the_swaps_alone_replay_a_game_whichever_bot_made_them() {
    let pieces = ["C...", "....", "....", "...1"];
    let level = Level::builder(4, 4, 5, 20).pieces(&pieces).ingredients(9).build().unwrap();
    let mut score = level.empty_score(false);
    for (number, bot) in (0..20).zip([Bot::Random, Bot::Greedy, Bot::Lookahead].repeat(7)) {
        let mut game = start(Engine::default(), &level, bot, 1, number);
        let mut replay = Game::new(&level, 1, number).unwrap();
        while !game.is_over() {
            let (swap, made) = bot_move(&mut game, &mut score);
            assert_eq!(
                (replay.play(swap), replay.state.piece_grid(&level.0)),
                (Ok(made), game.board())
            );
        }
    }
    assert!(score.redeals > 20);
}

#[test]
fn a_board_of_walls_or_holes_is_stuck_before_its_first_move() {
    for row in ["################", "xxxxxxxxxxxxxxxx", "7C#xI7C#xI7C#xI7"] {
        let level = Level::builder(16, 16, 3, 10_000).pieces(&[row; 16]).total(1).build().unwrap();
        for engine in all_engines() {
            let score = level.play_on(engine, Player::new(Bot::Greedy), 0, 0..2).unwrap();
            assert_eq!((score.stuck, score.moves_made, score.redeals), (Some(2), 0, 0));
        }
    }
}

#[test]
fn with_sealed_spawners_a_game_drains_until_it_is_stuck() {
    let level =
        Level::builder(5, 5, 4, 10_000).pieces(&["..7..", "..#..", ".....", ".....", "....."]);
    let level = level.spawners(&[[0, 2]]).specials(true).build().unwrap();
    let score = level.play(Bot::Random, 0, 0..50).unwrap();
    assert!(score.stuck == Some(50) && score.crushed < 50 * 25, "{score:?}");
}

#[test]
fn ingredients_that_can_never_leave_only_lose_the_game() {
    let level = Level::builder(6, 5, 4, 10_000)
        .pieces(&[".....", ".....", ".....", ".....", "#####", "....."]);
    let level = level.exits(&[[5, 0]]).ingredients(1000).max_ingredients(256).build().unwrap();
    let score = level.play(Bot::Greedy, 0, 0..20).unwrap();
    assert_eq!((score.wins, score.stuck), (0, Some(20)));
}

#[test]
fn a_cascade_that_does_not_end_is_an_error() {
    let level = Level::builder(5, 5, 3, 9).weights(&[1000, 1, 1]).specials(true).build().unwrap();
    let wide = Level::builder(16, 16, 3, 9).weights(&[1000, 1, 1]).specials(true).build().unwrap();
    for engine in engines() {
        let error = wide.play_on(engine, Player::new(Bot::Random), 0, 0..9).unwrap_err();
        assert_eq!(error.0, LevelErrorKind::EndlessMove);
    }
    let simd = level.play(Bot::Random, 0, 0..1);
    assert_eq!(level.play_on(Engine::Scalar, Player::new(Bot::Random), 0, 0..1), simd);
}
