//! What runs and blasts hit, and which specials runs make. `diagram.rs` explains the notation.

use crate::goal::Objective;
use crate::tests::diagram::{assert_round, assert_round_with};

#[test]
fn a_run_of_three_makes_nothing() {
    let round = assert_round(
        "a a (b) (a) => . . . b
         c d  e   f  => c d e f",
    );
    assert_eq!(round.crushed, [1, 1, 1]);
}

#[test]
fn a_run_of_four_makes_a_striped_candy_that_clears_across_it() {
    let round = assert_round(
        "a a (b) a => . . a| .
         c d (a) f => c d b  f",
    );
    assert_eq!((round.crushed.len(), round.taken[Objective::Striped]), (4, 0));
    assert_round(
        " a   c  => .  c
         (b) (a) => a- b
          a   d  => .  d
          a   e  => .  e",
    );
}

#[test]
fn crossing_runs_make_a_wrapped_candy_where_they_cross() {
    assert_round(
        "a a a a => . a+ . .
         b a c d => b .  c d
         e a f b => e .  f b",
    );
}

#[test]
fn a_run_of_five_makes_a_bomb_even_if_another_crosses_it() {
    assert_round("a a a a a a => * . . . . .");
    assert_round(
        "a a a a a => . . * . .
         b c a d e => b c . d e
         c d a e f => c d . e f",
    );
}

#[test]
fn without_specials_no_run_makes_one_but_those_on_the_board_fire() {
    assert_round_with(
        false,
        "a a a a| a => . . . . .
         b c d e  f => b c d . f",
    );
}

#[test]
fn runs_side_by_side_are_groups_of_their_own() {
    assert_round(
        "a a a a => a| . . .
         a a a a => a| . . .",
    );
}

#[test]
fn a_new_special_takes_the_lowest_place_and_then_the_leftmost() {
    assert_round(
        "b a => b .
         c a => c .
         d a => d .
         e a => e a-",
    );
    assert_round(
        "a b a => .  b .
         a c a => .  c .
         a a a => a+ . .",
    );
}

#[test]
fn a_new_special_takes_only_the_place_of_a_plain_candy() {
    assert_round("aL aL a a => a a a| .");
    assert_round("aL aL aL aL => a a a a");
}

#[test]
fn a_new_special_outlasts_the_blasts_of_its_round() {
    assert_round(
        "a a- a a b => a| . . . .
         c d  e f c => c  d e f c",
    );
}

#[test]
fn a_striped_candy_hits_its_row_or_column_over_everything() {
    let round = assert_round(
        "a a a- # b x I c => . . . # . x I .
         b c d  e f b c d => b c d e f b c d",
    );
    assert_eq!((round.crushed.len(), round.taken[Objective::Striped]), (5, 1));
    assert_round(
        "b c  d => b . d
         a a| a => . . .
         c 2  e => c 1 e
         d e  f => d . f",
    );
}

#[test]
fn a_wrapped_candy_hits_its_3x3_and_leaves_a_spark_that_hits_it_again() {
    let first = assert_round(
        "b c  d e => . . . e
         a a+ a f => . o . f
         c d  e b => . . . b
         d e  f c => d e f c",
    );
    let second = assert_round(
        "b c d e => . . . e
         c o e f => . . . f
         d e f b => . . . b",
    );
    assert_eq!([first.crushed.len(), second.crushed.len()], [9, 8]);
    assert_eq!([first.taken[Objective::Wrapped], second.taken[Objective::Wrapped]], [1, 0]);
}

#[test]
fn a_bomb_that_is_hit_takes_the_commonest_colour_and_the_lowest_of_equals() {
    let round = assert_round(
        "d d  d- * => . . . .
         c b  c  b => c . c .
         e bL e  c => e b e c",
    );
    assert_eq!((round.crushed.len(), round.taken[Objective::Bombs]), (5, 1));
    assert_round("o * I => . . I");
}

#[test]
fn specials_fire_each_other() {
    assert_round(
        "a a a- b c| => . . . . .
         b c d  e f  => b c d . .
         c d e  f b+ => c d e . o",
    );
}

#[test]
fn a_lock_is_in_runs_and_becomes_plain() {
    let round = assert_round("a aL a b => . a . b");
    assert_eq!((round.crushed.len(), round.taken[Objective::Locks]), (2, 1));
}

#[test]
fn blockers_and_chocolate_beside_a_run_lose_one_layer_however_often_they_are_reached() {
    let round = assert_round(
        "a a a 1 7 => . . . . 7
         4 C 2 C b => 3 . 1 C b
         b b b c d => . . . c d",
    );
    assert_eq!([round.taken[Objective::Blockers], round.taken[Objective::Chocolate]], [3, 1]);
}

#[test]
fn a_blast_must_land_on_a_blocker_but_a_bombs_candies_reach_those_beside_them() {
    assert_round(
        "a a a- b 3 c => . . . . 2 .
         b c d  3 C 3 => b c d 3 C 3",
    );
    assert_round(
        "(*) (a) b c a 2 => . . b c . 1
          b   3  d e C b => b 3 d e . b",
    );
}

#[test]
fn locks_blockers_chocolate_and_ingredients_shield_their_jelly() {
    let round = assert_round("a a a- bL 1 C I . c => . . . b . . I . .");
    assert_eq!(round.cleared, [0, 1, 2, 7, 8].map(|col| (0, col)));
}
