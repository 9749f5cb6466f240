//! The tuned game against the reference, on random levels.

use crate::tests::compare_engines;
use crate::{Level, LevelBuilder};
use candymill_base::random::Rng;

/// What the cells of a level are drawn from.
const MIXES: [&str; 7] = [
    ".",
    "..........-|+*",
    "............xxx#",
    "..........LL1237C",
    "..............II#1x",
    "..................-|+*L1234567CI#x",
    "...-|+*LCI#x1",
];

pub fn any_level(random: &mut Rng) -> Option<Level> {
    let [rows, cols] = [0; 2].map(|_| random.pick(&[1, 2, 3, 4, 5, 6, 8, 9, 15, 16]));
    let colors = random.pick(&[3, 4, 5, 7, 8, 15]).max(if rows * cols > 50 { 5 } else { 3 });
    let mix = random.pick(&MIXES).as_bytes();
    let pieces = Vec::from_iter((0..rows * cols).map(|_| random.pick(mix)));
    let symbols = pieces.chunks(cols as usize).map(String::from_utf8_lossy);
    let mut level = Level::builder(rows, cols, colors, 1 + random.below(12))
        .pieces(&Vec::from_iter(symbols))
        .specials(random.below(4) > 0)
        .max_ingredients(random.below(4));

    let is_open = |at: &u32| !b"#x".contains(&pieces[*at as usize]);
    let some_cells = |random: &mut Rng| {
        let cells = (0..rows * cols).filter(is_open).filter(|_| random.below(rows) == 0);
        Vec::from_iter(cells.map(|at| [at / cols, at % cols]))
    };
    let lists = [LevelBuilder::spawners, LevelBuilder::ingredient_spawners, LevelBuilder::exits];
    for set in lists {
        let cells = some_cells(random);
        if random.below(3) == 0 && !cells.is_empty() {
            level = set(level, &cells);
        }
    }
    if random.below(3) == 0 {
        let layers = |at| if is_open(&at) { random.pick(&[0, 0, 0, 1, 2, 3]) } else { 0 };
        let jelly = Vec::from_iter((0..rows * cols).map(layers));
        level = level.jelly(&Vec::from_iter(jelly.chunks(cols as usize)));
    }
    if random.below(4) == 0 {
        let preset =
            |piece| if b".-|+L".contains(piece) { random.pick(&[0, 0, 0, 0, 1, 3]) } else { 0 };
        let board = Vec::from_iter(pieces.iter().map(preset));
        level = level.board(&Vec::from_iter(board.chunks(cols as usize)));
    }
    if random.below(3) == 0 {
        level = level.total(1 + random.below(60)).collect(&[0, random.below(9), random.below(9)]);
    }
    let parts = [
        LevelBuilder::blockers,
        LevelBuilder::locks,
        LevelBuilder::chocolate,
        LevelBuilder::ingredients,
        LevelBuilder::striped,
        LevelBuilder::wrapped,
        LevelBuilder::bombs,
    ];
    for set in parts {
        if random.below(5) == 0 {
            level = set(level, 1 + random.below(4));
        }
    }
    level.build().ok()
}

#[test]
fn the_levels_that_bytes_spell_are_played_alike() {
    let random = &mut Rng::new(6, 0);
    let mut moves = 0;
    for _ in 0..100 {
        let bytes = Vec::from_iter((0..random.below(100)).map(|_| random.below(256) as u8));
        moves += crate::crosscheck::levels(&bytes);
    }
    assert!(moves > 300, "{moves}");
}

#[test]
fn every_instruction_level_plays_the_games_of_the_reference() {
    let total = compare_engines(700, any_level, &mut Rng::new(5, 0));
    let is_varied = total.wins > 100 && total.redeals > 100 && total.stuck > Some(100);
    assert!(is_varied && total.moves_made > 8000, "{total:?}");
}
