use crate::sandbox::{assert_says, exits};

#[test]
fn a_board_comes_out_as_it_went_in_with_its_swaps_in_action_order() {
    let input = "{\"best\":null,\"board\":[[1, 2, 1, 1], [2, 1, 2, 2]]}\n[[1,2]]\n[[3,3,3]]";
    let said = exits(0, "swaps", input);
    let swaps = [("0,1,1,1", 1, 8), ("0,0,0,1", 1, 3), ("1,0,1,1", 1, 3)].into_iter().map(
        |(swap, rounds, crushed)| {
            format!(r#"{{"swap":[{swap}],"rounds":{rounds},"crushed":{crushed}}}"#)
        },
    );
    let expected = format!(
        "{{\"board\":[[1,2,1,1],[2,1,2,2]],\"swaps\":[{}],\"best\":[0,1,1,1]}}\n\
         {{\"board\":[[1,2]],\"swaps\":[],\"best\":null}}\n\
         {{\"board\":[[3,3,3]],\"swaps\":[],\"best\":null}}\n",
        Vec::from_iter(swaps).join(",")
    );
    assert_eq!(said.out, expected);
    assert_says(
        &said.err,
        &["1.00 a board", "2 boards (66.7%)", "1 board (33.3%) came in with a run"],
    );
}

#[test]
fn a_side_over_64_is_a_bad_record() {
    exits(0, "swaps", format!("[{:?}]", [1; 64]));
    assert_says(&exits(1, "swaps", format!("[{:?}]", [1; 65])).err, &["longer than 64"]);
}

#[test]
fn show_draws_a_legal_swap_and_refuses_any_other() {
    let board = "[[1,2,1],[3,1,3]]";
    let drawn = exits(0, "show --swap 1,1,0,1", board).out;
    assert_says(&drawn, &["1 (2) 1", "[1][1][1]", "3 crushed", "(n) is swapped"]);
    for swap in ["0,0,1,0", "0,0,1,1", "5,5,5,6", "0,1"] {
        exits(2, &format!("show --swap {swap}"), board);
    }
}
