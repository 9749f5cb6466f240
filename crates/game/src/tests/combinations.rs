//! The six combinations of two swapped pieces. Each blast is centred on the swap's upper or left
//! cell. `diagram.rs` explains the notation.

use crate::goal::Objective;
use crate::tests::diagram::assert_round;

#[test]
fn two_striped_candies_hit_a_row_and_a_column() {
    let round = assert_round(
        "a  b    c   d => a . c d
         c (d|) (e|) f => . . . .
         e  f    a   b => e . a b",
    );
    assert_eq!(round.taken[Objective::Striped], 2);
    assert_round(
        "a  b   c => a . c
         c (d-) e => . . .
         e (f-) a => e . a",
    );
}

#[test]
fn a_striped_and_a_wrapped_candy_hit_three_rows_and_three_columns() {
    let round = assert_round(
        "a b  c    d   e => a . . . e
         c d  e    f   a => . . . . .
         e f (a-) (b+) c => . . . . .
         a b  c    d   e => . . . . .
         c d  e    f   a => c . . . a",
    );
    assert_eq!([round.taken[Objective::Striped], round.taken[Objective::Wrapped]], [1, 1]);
}

#[test]
fn two_wrapped_candies_hit_a_5x5_and_leave_no_spark() {
    assert_round(
        "a b c  d   e f a => a . . . . . a
         c d e  f   a b c => c . . . . . c
         e f a (b+) c d e => e . . . . . e
         a b c (d+) e f a => a . . . . . a
         c d e  f   a b c => c . . . . . c
         e f a  b   c d e => e f a b c d e",
    );
}

#[test]
fn a_bomb_and_a_plain_candy_hit_every_cell_of_that_colour() {
    let round = assert_round(
        "(*) (b) a  a  c => . . a a c
          a   c  bL d  a => a c b d a
          b-  a  c  a  d => . . . . .",
    );
    assert_eq!(
        [Objective::Bombs, Objective::Locks, Objective::Striped].map(|part| round.taken[part]),
        [1, 1, 1]
    );
}

#[test]
fn a_bomb_and_a_striped_candy_stripe_that_colour_and_all_fire() {
    let round = assert_round(
        "(*) (a|) b c d  => . . b . d
          b   c   d a aL => . c d . a
          d   e   f b c  => . e f . c",
    );
    assert_eq!(round.taken[Objective::Striped], 2);
}

#[test]
fn a_bomb_and_a_wrapped_candy_wrap_that_colour_and_all_leave_sparks() {
    let round = assert_round(
        "(a+) (*) b c d e => . o . c d e
          b    c  d e f b => . . . e . .
          d    e  f b c a => d e f b . o",
    );
    assert_eq!(round.taken[Objective::Wrapped], 2);
}

#[test]
fn two_bombs_hit_every_cell_once() {
    let round = assert_round(
        "(*) a  b+ 3 # => . . o 2 #
         (*) cL C  I x => . c . I x",
    );
    assert_eq!((round.crushed.len(), round.taken[Objective::Bombs]), (2, 2));
}

#[test]
fn a_combination_that_also_makes_a_run_makes_its_special() {
    assert_round(
        "b c  d   e f => .  . . . .
         a a (*)  a b => a| o o o .
         c d (a+) f c => .  . . . .",
    );
}

#[test]
fn a_special_and_a_plain_candy_do_not_combine() {
    assert_round(
        "a a (b+) (a) c => . . . b+ c
         c d  e    f  b => c d e f  b",
    );
}
