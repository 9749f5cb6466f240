//! Batches of games, and the arrays that they write.

use candymill_base::random::Rng;
use candymill_board::Engine;

use crate::batch::GameBatch;
use crate::bots::Bot;
use crate::game::Game;
use crate::level::Level;
use crate::piece::Piece;
use crate::playthrough::Playthrough;
use crate::swap::Swap;
use crate::tests::{random_levels, start};

/// Flattens a matrix, and pads it to the size of a batch's boards.
fn padded(rows: Vec<Vec<i32>>, (all_rows, cols): (usize, usize), padding: i32) -> Vec<i32> {
    let cell = |at: usize| rows.get(at / cols).and_then(|row| row.get(at % cols)).copied();
    (0..all_rows * cols).map(|at| cell(at).unwrap_or(padding)).collect()
}

/// Returns the boards, pieces, jelly, masks and needed counts, read from each game in turn.
fn expected(games: &[Playthrough], size: (usize, usize)) -> [Vec<i32>; 5] {
    let mut arrays = [const { Vec::new() }; 5];
    for game in games {
        let number = |symbol| Piece::SYMBOLS.find(symbol).unwrap() as i32;
        let pieces =
            game.board().symbols().iter().map(|row| row.chars().map(number).collect()).collect();
        let signed = |row: Vec<u32>| row.into_iter().map(|layers| layers as i32).collect();
        let legal = game.swaps();
        let needs = game.remaining_goal().counts;
        let needed = [&[needs.total][..], &needs.collect, &needs.objectives.0].concat();
        arrays[0].extend(padded(game.to_rows(), size, -1));
        arrays[1].extend(padded(pieces, size, 16));
        arrays[2].extend(padded(game.jelly().into_iter().map(signed).collect(), size, 0));
        arrays[3].extend(Swap::all(size.0, size.1).map(|swap| i32::from(legal.contains(&swap))));
        arrays[4].extend(signed(needed));
    }
    arrays
}

/// Returns the arrays of [`expected`] as the batch writes them.
fn written(batch: &GameBatch) -> [Vec<i32>; 5] {
    let (rows, cols) = batch.size();
    let count = batch.games().len();
    let cells = |write: fn(&GameBatch, &mut [i8]), len: usize| {
        let mut out = vec![9; count * len];
        write(batch, &mut out);
        Vec::from_iter(out.into_iter().map(i32::from))
    };
    let mut needed = vec![9; count * 23];
    batch.write_needed(&mut needed);
    [
        cells(GameBatch::write_boards, rows * cols),
        cells(GameBatch::write_pieces, rows * cols),
        cells(GameBatch::write_jelly, rows * cols),
        cells(GameBatch::write_action_masks, Swap::count(rows, cols)),
        needed,
    ]
}

#[test]
fn a_batch_writes_what_its_games_say_and_starts_them_anew() {
    let all = random_levels(60, &mut Rng::new(3, 0));
    let mut later_levels = Vec::new();
    for levels in all.chunks(1).chain(all.chunks_exact(3)) {
        let Ok(mut batch) = GameBatch::from_levels(levels, 5, &[0, levels.len() - 1, 0]) else {
            continue;
        };
        // A twin is the same game under the scalar rules, stepped alongside the batch.
        let twin_of =
            |index: usize, number| start(Engine::Scalar, &levels[index], Bot::Random, 5, number);
        let mut twins = [0, 1, 2].map(|index| twin_of(batch.level_indices()[index], index as u64));
        let mut begun = 3;
        for _ in 0..15 {
            assert_eq!(written(&batch), expected(&twins, batch.size()), "{levels:?}");
            batch = GameBatch::restore(levels, &batch.save()).unwrap();
            let swaps = twins.each_ref().map(|twin| twin.swaps().pop().unwrap_or(Swap::down(0, 0)));
            let Ok(moves) = batch.step(swaps).map(<[_]>::to_vec) else { break };
            for (index, twin) in twins.iter_mut().enumerate() {
                let was_over = twin.is_over();
                assert_eq!(twin.play(swaps[index]), Ok(moves[index]));
                if was_over {
                    *twin = twin_of(batch.level_indices()[index], begun);
                    begun += 1;
                    later_levels
                        .extend((levels.len() == 3).then_some(batch.level_indices()[index]));
                }
            }
        }
    }
    assert!((0..3).all(|index| later_levels.contains(&index)));
}

#[test]
fn a_short_chunk_gets_the_first_of_the_needed_counts() {
    let level = Level::builder(5, 5, 4, 9).total(7).collect(&[0, 5]).build().unwrap();
    let mut needed = [9; 10];
    GameBatch::new(&level, 0, 2).unwrap().write_needed(&mut needed);
    assert_eq!(needed, [7, 0, 5, 0, 0, 7, 0, 5, 0, 0]);
}

#[test]
fn a_game_that_is_cut_off_starts_anew() {
    let mut batch = GameBatch::new(&Level::builder(5, 5, 4, 9).build().unwrap(), 0, 1).unwrap();
    batch.limit_steps(2);
    for expected in [(8, false), (7, true), (9, false)] {
        batch.step([Swap::down(0, 0)]).unwrap();
        let game = &batch.games()[0];
        assert_eq!((game.moves_left(), batch.is_cut_off(game)), expected);
    }
}

#[test]
fn a_first_level_must_be_among_the_levels() {
    let error = GameBatch::from_levels(&[], 0, &[0]).unwrap_err();
    assert_eq!(error.to_string(), "there is no level 0 among 0, counted from 0");
}

#[test]
fn a_batch_steps_as_many_games_as_it_has_swaps_for() {
    let mut batch = GameBatch::new(&Level::builder(5, 5, 4, 9).build().unwrap(), 0, 3).unwrap();
    for (swaps, moves_left) in [(0, [9, 9, 9]), (2, [8, 8, 9]), (usize::MAX, [7, 7, 8])] {
        let moves = batch.step(std::iter::repeat_n(Swap::right(usize::MAX, 0), swaps)).unwrap();
        assert_eq!(moves.len(), swaps.min(3));
        assert_eq!(Vec::from_iter(batch.games().iter().map(Game::moves_left)), moves_left);
    }
}

#[test]
fn a_game_that_is_left_as_it_ended_restarts_with_its_own_seed() {
    let levels = [Level::builder(5, 5, 4, 1).build().unwrap()];
    let mut batch = GameBatch::from_seeds(&levels, &[(7, 0), (8, 0)]).unwrap();
    for _ in 0..2 {
        batch.play([Swap::down(0, 0)]).unwrap();
        assert_eq!(Vec::from_iter(batch.games().iter().map(Game::is_over)), [true, false]);
    }
    batch = GameBatch::restore(&levels, &batch.save()).unwrap();
    batch.restart_ended().unwrap();
    let expected = [(7, 1), (8, 0)].map(|(seed, number)| Game::new(&levels[0], seed, number));
    assert!(batch.games().iter().map(Game::save).eq(expected.map(|game| game.unwrap().save())));
}
