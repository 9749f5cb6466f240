use super::reply::NoAnswer;
use super::*;
use crate::board::{Grid, reference};
use crate::crosscheck;
use crate::testing::{Random, damage};

const RIGHT: &str = "[[0,0,0],[1,2,3]]";

#[test]
fn everyday_styles_give_their_matrix() {
    for reply in [
        "```json\n@\n```",
        "The board [[1,2,3],[4,4,4]] has a run [row 1].\nOutput: @. See cell [1, 2], or [[the wiki]].",
        "<think>[[9]]</think><answer>[[8]]</answer> No: <answer>@</answer>, not [[7]], in <answer> tags",
        "<answer>[[8]]</answer> No: <answer>@",
        "\\boxed{[@]}",
        "[\n  [0, 0, 0,],\n  [1,\n2,\n3\n],\n]",
        "array([[0. 0. 0.]\n [1. 2. 3.]])",
        "[['0', '0', '0'], ['01', '02', '03']]",
        "[0, 0, 0]\r\n[1, 2, 3]\r\n",
        "[[4,4 no, wait\n0\u{a0}0 0\n1 2 3\n\nThat took\n1\nround.",
        "| 0 | 1 | 2 |\n|---|---|---|\n| 0 | 0 | 0 |\n| 1 | 2 | 3 |",
    ] {
        for may_be_flat in [false, true] {
            // With flat lists allowed, a cell's position after the answer is one.
            if !(may_be_flat && reply.contains("[1, 2],")) {
                let matrix = extract(&reply.replace('@', RIGHT), may_be_flat);
                assert_eq!(matrix.as_deref(), Ok(RIGHT), "{reply}");
            }
        }
    }
    assert_eq!(extract("So [row 1] goes: [0, \u{2212}1, 2]", true).as_deref(), Ok("[0,-1,2]"));
}

#[test]
fn an_earlier_matrix_never_stands_in_for_the_last() {
    for (reply, outcome) in [
        ("@ No: [[0,0,0],[1,2]]", Ok("[[0,0,0],[1,2]]")),
        ("@ No: [[0,0,0],[]]", Ok("[[0,0,0],[]]")),
        ("@ No: [[4,4", Err(NoAnswer::Broken)),
        ("@ No: [[", Err(NoAnswer::Broken)),
        ("@ No: [\n[0,0,0],\n[1,2,3],\n", Err(NoAnswer::Broken)),
        ("@ No: [[_,_,_],[1,2,3]]", Err(NoAnswer::Broken)),
        ("@ No: [[0,0,0],[1,2,3.5]]", Err(NoAnswer::Broken)),
        ("<answer>@</answer><answer>[[0,", Err(NoAnswer::Broken)),
        ("@ <answer>none</answer>", Err(NoAnswer::NoMatrix)),
        ("<think>@</think> I give up.", Err(NoAnswer::NoMatrix)),
        ("</think>@<think>or perhaps", Err(NoAnswer::StillThinking)),
    ] {
        let matrix = extract(&reply.replace('@', RIGHT), false);
        assert_eq!(matrix, outcome.map(String::from), "{reply}");
    }
}

#[test]
fn any_reply_gives_json_and_yields_to_a_final_matrix() {
    const PIECES: [&str; 14] = [
        "[",
        "[[",
        "]",
        "]]",
        "1",
        "-20",
        ",",
        " ",
        "\n",
        "|",
        "é",
        "<answer>",
        "</answer>",
        "</think>",
    ];
    let random = &mut Random::new(1, 0);
    for _ in 0..30_000 {
        let reply: String = (0..random.below(14)).map(|_| random.pick(&PIECES)).collect();
        crosscheck::replies(reply.as_bytes());
        crosscheck::replies(&damage(reply.as_bytes(), random));
    }
}

/// Quadratic work on any of these would take hours.
#[test]
fn long_hostile_replies_end() {
    for piece in ["[", "[[1,", "[ ", "[[x ", "[1],", "1\n", "<answer>", "</answer>", " "] {
        let reply = format!("[{}\nso {RIGHT}", piece.repeat(300_000));
        assert_eq!(extract(&reply, true).as_deref(), Ok(RIGHT), "{piece}");
    }
}

#[test]
fn each_mistake_is_named() {
    let grid = |rows: &str| Grid {
        rows: rows.split(' ').count(),
        cols: rows.find(' ').unwrap(),
        cells: rows.chars().filter_map(|cell| cell.to_digit(10)).collect(),
    };
    let cross = "213 111 415";
    let chain = "132 222 131 113";
    for (input, answer, mistake) in [
        (cross, cross, Mistake::Unchanged),
        (chain, "000 132 131 113", Mistake::StoppedEarly),
        ("100 010 001", "000 000 000", Mistake::SettleRule),
        (cross, "000 213 415", Mistake::RowsFirst),
        (cross, "203 101 405", Mistake::ColumnsFirst),
        (cross, "000 403 205", Mistake::Invented),
        (cross, "203 000 405", Mistake::NotFallen),
        (cross, "010 213 415", Mistake::RunLeft),
        (cross, "000 000 405", Mistake::Other),
    ] {
        let mut stable = grid(input);
        reference::stabilize(&mut stable, false);
        let named = Explainer::default().explain(&grid(input), &stable, &grid(answer), false);
        assert_eq!(named, mistake);
    }
}
