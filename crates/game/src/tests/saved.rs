//! `Game::branch`, `Game::bot_swap` (called *advice* here), and saved games.

use std::collections::BTreeSet;

use candymill_base::random::Rng;

use crate::bots::{Bot, Player};
use crate::game::Game;
use crate::level::Level;
use crate::tests::{assert_share, random_levels};

fn levels() -> [Level; 2] {
    let plain = Level::builder(9, 9, 6, 5);
    [plain.build().unwrap(), plain.specials(true).build().unwrap()]
}

fn after_first_swap(mut game: Game) -> Vec<Vec<i32>> {
    game.play(game.swaps()[0]).unwrap();
    game.to_rows()
}

#[test]
fn a_branch_has_the_position_and_a_future_of_its_own() {
    for level in levels() {
        let game = Game::new(&level, 0, 0).unwrap();
        assert_eq!(game.branch(0).to_rows(), game.to_rows());
        assert_eq!(game.branch(1).branch(2).save(), game.branch(2).save());
        let futures = (0..20).map(|seed| game.branch(seed)).chain([game.clone()]);
        assert!(BTreeSet::from_iter(futures.clone().map(after_first_swap)).len() > 15);
        assert_eq!(BTreeSet::from_iter(futures.map(|game| game.save())).len(), 21);
    }
}

#[test]
fn advice_does_not_depend_on_the_future() {
    for level in levels() {
        let game = Game::new(&level, 0, 0).unwrap();
        for bot in [Bot::Random, Bot::Greedy, Bot::Lookahead] {
            let advice = |game: Game| game.bot_swap(Player::new(bot), 0).unwrap();
            assert!(game.swaps().contains(&advice(game.clone())));
            assert!((0..5).all(|seed| advice(game.branch(seed)) == advice(game.clone())));
        }
    }
}

#[test]
fn random_advice_under_one_seed_is_even_over_a_game() {
    let mut game = Game::new(&Level::builder(9, 9, 6, 2000).build().unwrap(), 0, 0).unwrap();
    let mut is_early = Vec::new();
    while let Some(swap) = game.bot_swap(Player::new(Bot::Random), 0) {
        let swaps = game.swaps();
        if swaps.len().is_multiple_of(2) {
            is_early.push(swaps[..swaps.len() / 2].contains(&swap));
        }
        game.play(swap).unwrap();
    }
    assert_share(&is_early, true, 0.5);
}

#[test]
fn a_restored_game_goes_on_as_it_would_have() {
    let mut endings = BTreeSet::new();
    for level in random_levels(150, &mut Rng::new(5, 0)) {
        let Ok(mut game) = Game::new(&level, 1, 2) else { continue };
        loop {
            let mut twin = Game::restore(&level, &game.save()).unwrap();
            let ending = |game: &Game| (game.is_over(), game.is_won(), game.is_stuck());
            assert_eq!(ending(&twin), ending(&game), "{level:?}");
            let Some(swap) = game.bot_swap(Player::new(Bot::Greedy), 0) else {
                endings.insert(ending(&game));
                break;
            };
            assert_eq!((twin.play(swap), twin.save()), (game.play(swap), game.save()), "{level:?}");
        }
    }
    assert_eq!(endings.len(), 3);
}

#[test]
fn a_saved_game_that_does_not_fit_is_refused() {
    let [plain, with_specials] = levels();
    let text = Game::new(&plain, 0, 0).unwrap().save();
    let smaller = Level::builder(8, 9, 6, 5).build().unwrap();
    for (level, text, cause) in [
        (&with_specials, text.clone(), "another level"),
        (&smaller, text.clone(), "another level"),
        (&plain, text.replacen('.', "*", 1), "damaged"),
        (&plain, text.replacen("..", "é", 1), "damaged"),
        (&plain, text.replace("\"total\":0", "\"total\":1"), "damaged"),
        (&plain, text.replace("\"moves_left\":5", "\"moves_left\":6"), "damaged"),
        (&plain, text.replace("\"version\":1", "\"version\":2"), "later release"),
        (&plain, text[..100].into(), "EOF"),
    ] {
        let error = Game::restore(level, &text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
