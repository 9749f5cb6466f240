//! Falls, spawners, slides and exits. `diagram.rs` explains the notation.

use std::convert::identity;

use crate::tests::diagram::assert_settles;

#[test]
fn loose_pieces_fall_through_holes_and_new_candies_follow() {
    assert_settles(
        identity,
        "a+ x => ?  x
         x  * => x  ?
         .  x => ?  x
         b  x => a+ x
         .  . => b  *",
    );
}

#[test]
fn what_is_not_loose_cuts_a_column_and_cells_that_nothing_reaches_stay_empty() {
    for cut in ["#", "3", "C", "bL"] {
        assert_settles(
            identity,
            &format!(
                "a     => ?
                 .     => a
                 {cut} => {cut}
                 c     => .
                 .     => c"
            ),
        );
    }
}

#[test]
fn a_spawner_feeds_its_own_cell_and_those_under_it_in_its_segment() {
    assert_settles(
        |level| level.spawners(&[[1, 0]]),
        ". => .
         . => ?
         x => x
         . => ?
         1 => 1
         . => .",
    );
}

#[test]
fn a_spawner_under_a_blocker_gives_nothing() {
    assert_settles(
        identity,
        "1 => 1
         . => .",
    );
}

#[test]
fn an_empty_cell_takes_from_the_upper_right_before_the_upper_left() {
    assert_settles(
        identity,
        "a+ 1 b+ => a+ 1  ?
         #  . #  => #  b+ #",
    );
    assert_settles(
        identity,
        "a+ 1 bL => ? 1  bL
         #  . #  => # a+ #",
    );
}

#[test]
fn pieces_fall_before_they_slide_and_again_after() {
    assert_settles(
        |level| level.spawners(&[[3, 1]]),
        "1 a => 1 .
         . . => . .
         . b => a .
         . 2 => b 2",
    );
}

#[test]
fn a_slide_from_the_left_waits_while_any_from_the_right_is_possible() {
    assert_settles(
        |level| level.spawners(&[[0, 1]]),
        "a 1 1 b => . 1 1 .
         # . . # => # . . #
         # . # # => # a # #
         # . # # => # b # #",
    );
}

#[test]
fn ingredients_leave_once_they_rest_on_an_exit() {
    let exited = assert_settles(
        identity,
        "I I => ? ?
         I . => ? I
         . a => ? a",
    );
    assert_eq!(exited, 2);
    let exited = assert_settles(
        |level| level.exits(&[[1, 0]]),
        "I => ?
         . => ?
         . => I",
    );
    assert_eq!(exited, 0);
}
