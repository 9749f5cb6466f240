use super::{NoAnswer, Question, Rows, question, read, rows_in, scores};
use crate::board::{BoardError, CellValues};

fn right() -> Rows {
    vec![vec![0, 0, 0], vec![1, 2, 3], vec![5, 6, 7], vec![2, 1, 5]]
}

/// Puts the right matrix for `@`.
fn filled(reply: &str) -> String {
    reply.replace('@', &format!("{:?}", right()))
}

/// The replies that score, if that is not `wanted`, or else those that do not.
fn misjudged(replies: &[&str], wanted: bool) -> Vec<String> {
    let replies = replies.iter().map(|reply| filled(reply));
    replies.filter(|reply| scores(reply, &right()) != wanted).collect()
}

const NONE: [&str; 0] = [];

/// In each, `?` is the last cell.
const RARE_STYLES: [&str; 31] = [
    "[['0', '0', '0'], ['01', '02', '03'], ['5', '6', '7'], ['2', '1', '?']]",
    "[0, 0, 0]\r\n[1, 2, 3]\r\n[5, 6, 7]\r\n[2, 1, ?]\r\n",
    "\\[\\[0,0,0\\],\\[1,2,3\\],\\[5,6,7\\],\\[2,1,?\\]\\]",
    "· · ·\n1 2 3\n5 6 7\n2 1 ?",
    "array([[0. 0. 0.]\n [1. 2. 3.]\n [5. 6. 7.]\n [2. 1. ?.]])",
    "0. 0. 0.\n1. 2. 3.\n5. 6. 7.\n2. 1. ?.",
    "[[0e+00 0e+00 0e+00] [1.e+00 2.e+00 3.e+00] [5 6 7] [2 1 ?.0e+00]]",
    "[\n  [0, 0, 0,],\n  [01,\n02,\n03\n], /* two more */ [5,6,7], [2,1,?],\n]",
    "\\boxed{[[[0,0,0],[1,2,3],[5,6,7],[2,1,?]]]}",
    "\\boxed{{0,0,0},{1,2,3},{5,6,7},{2,1,?}}",
    "vec![vec![0,0,0], vec![1,2,3], vec![5,6,7], vec![2,1,?]]",
    "[[0,0,0], <- emptied\n [1,2,3], <- fell\n [5,6,7],\n [2,1,?]]",
    "[0][0][0]\n[1][2][3]\n[5][6][7]\n[2][1][?]",
    "0 0 0 / 1 2 3 / 5 6 7 / 2 1 ?",
    "Crushing 4 4 4 gives [0 0 0; 1 2 3; 5 6 7; 2 1 ?].",
    "Top: 0 0 0 (empty)\nThen: 1 2 3 (fell)\nThen: 5 6 7 (stays)\nLast: 2 1 ? (stays)",
    "Row 0:\n0 0 0\n\nRow 1:\n1 2 3\n\nRow 2:\n5 6 7\n\nRow 3:\n2 1 ?",
    "board[0] = [0,0,0]\nboard[1] = [1,2,3]\nboard[2] = [5,6,7]\nboard[3] = [2,1,?]",
    "| | Col 1 | Col 2 | Col 3 |\n|-|-|-|-|\n| Row 1 | 0 | 0 | 0 |\n| Row 2 | 1 | 2 | 3 |\n| Row 3 | 5 | 6 | 7 |\n| Row 4 | 2 | 1 | ? |",
    "| r\\c | 0 | 1 | 2 |\n|-|-|-|-|\n| 0 | 0 | 0 | 0 |\n| 1 | 1 | 2 | 3 |\n| 2 | 5 | 6 | 7 |\n| 3 | 2 | 1 | ? |",
    "| 0 | 1 | 2 |\n|-|-|-|\n| 0 | 0 | 0 |\n| 1 | 2 | 3 |\n| 5 | 6 | 7 |\n| 2 | 1 | ? |.",
    "| 0 | 0 | 0 |\n|:-:|:-:|:-:|\n| 1 | 2 | 3 |\n| 5 | 6 | 7 |\n| 2 | 1 | ? |",
    "   0  1  2\n0  0  0  0\n1  1  2  3\n2  5  6  7\n3  2  1  ?",
    "1 2 3\n4 4 4\n5 6 7\n2 1 5\n\n0 0 0\n1 2 3\n5 6 7\n2 1 ?",
    "1 2 3\n4 4 4\n5 6 7\n2 1 5\n  ↓\n0 0 0\n1 2 3\n5 6 7\n2 1 ?",
    "4 4 4\n\n0 0 0\n1 2 3\n5 6 7\n2 1 ?",
    "We crushed 4 4 4\n0 0 0\n1 2 3\n5 6 7\n2 1 ?\n4 4 4 is gone",
    "[[4,4 no, wait\n0\u{a0}0 0\n1 2 3\n5 6 7\n2 1 ?\n\nThat took\n1\nround.",
    "\\begin{pmatrix}0&0&0\\\\[2pt]1&2&3\\\\5&6&7\\\\2&1&\\color{red}{?}\\\\\\end{pmatrix}",
    "{\"board\": \"0 0 0\\n1 2 3\\n5 6 7\\n2 1 ?\"}",
    "答案是：\n０ ０ ０\n１ ２ ３\n５ ６ ７\n２ １ ?。",
];

#[test]
fn rare_styles_are_read_whatever_came_before() {
    for style in RARE_STYLES {
        for (draft, last_cell) in [("", 5), ("Perhaps @. No:\n", 4)] {
            let reply = filled(draft) + &style.replace('?', &last_cell.to_string());
            let mut written = right();
            written[3][2] = last_cell;
            assert_eq!(rows_in(&reply, &written), Ok(Some(written.clone())), "{reply}");
        }
    }
}

#[test]
fn remarks_after_the_answer_cost_nothing() {
    let replies = [
        "@\nIt took 1 round and crushed 3 candies (4, 4, 4).",
        "@\nCrushed: [(1, 0), (1, 1), (1, 2)]",
        "@\n- (1, 0)\n- (1, 1)\n- (1, 2)",
        "@\nCrushed [1, 0], [1, 1], [1, 2], see [[the wiki]]",
        "@\nRounds:\n1",
        "@\nRound 1: 120\nRound 2: 240",
        "@\nCheck:\n- 5, 6, 7 has no run\n- 2, 1, 5 has no run",
        "@\nRow 1: [1, 2, 3]\nRow 2: [5, 6, 7]\nRow 3: [2, 1, 5]",
        "@\nRow 3: 2 1 5\nRow 2: 5 6 7\nRow 1: 1 2 3\nRow 0: 0 0 0\nAll is stable.",
        "@\nColumn 0: 0, 1, 5, 2\nColumn 1: 0, 2, 6, 1\nColumn 2: 0, 3, 7, 5",
        "@\nSpalte 1: 0, 1, 5, 2\nSpalte 2: 0, 2, 6, 1",
        "@\nRow 2: 5, 6 differ\nRow 3: 2, 1 differ",
        "@\nNo run in [board[0], board[1]]",
        "@\nCandies that fell in each column: 0, 0, 1",
        "@\nThe top row is now 0 0 0",
        "@\nThe run ([4, 4, 4]) is gone",
        "<answer>@</answer>, not [[7]], in <answer> tags",
    ];
    assert_eq!(misjudged(&replies, true), NONE);
}

#[test]
fn a_draft_never_stands_in_for_what_cannot_be_read() {
    let replies = [
        "@ No: [[",
        "@ No: {{0, 0",
        "@ No: [7",
        "@ No:\n0 0 0",
        "@ No: listOf(listOf(0,0,0), listOf(1,2,3), listO",
        "@ No:\n1) [0, 0]\n2) [1, 2]\n3) [1, 1]\n4) [2, 1]",
        "@ No:\n0 0 <- top\n1 2 <- next\n5 6 <- next\n2 1 <- last",
        "@ No:\n0 0 0 <- top\n1 2 3 <- next\n5 6",
        "@ No:\nRow 0: 1 2 3\nRow 1: 5 6 7\nRow 2: 2 1 5\nThat is it.",
        "@ No:\nRow 0: [0,0]\nRow 1: [1,2]\nRow 2: [1,1]\nRow 3: [2,1]\nThat is it.",
        "@ No:\nTop: 0 0 0\nThen: 0 0 0\nThen: 1 2 3\nThen: 5 6 7\nLast: 2 1 5\nThat is it.",
        "@ No: listOf(listOf(1,2,3), listOf(5,6,7)), I think.",
        "@ No:\n00\n12\n56\n21\nThat is it.",
        "@ No:\nboard[0] = [0,0,0]\nboard[1] =",
        "[[0,0,0]*2,[1,2,3],[5,6,7],[2,1,5]]",
        "@ No:\n9 9",
        "@ No: \\begin{bmatrix}",
        "@ No:\nRow 0: 0 0 0\nRow 1: 1 2 3\nRo",
        "@ No:\n0 0 0\n1 2 3\n5 6 7\nThat is it.",
        "@ No:\n0 0 0\n5 6 7\n1 2 3\n2 1 5\nThat is it.",
        "@ No:\n<0> <0> <0>\n<1> <2> <3>\n<5> <6> <7>\n<2> <1> <4>\nThat is it.",
        "@ No: 0-0-0 / 1-2-3 / 5-6-7 / 2-1-4, I think.",
        "@ No: 000/123/567/214, I think.",
        "@ No: [0,0,0,1,2,3,5,6,7,2,1,4], I think.",
        "@ No:\nx x x\n1 2 3\n5 6 7\n2 1 4\nThat is it.",
        "@ No:\n0\n0\n0\n1\n2\n3\n5\n6\n7\n2\n1\n4\nThat is it.",
        "0 0 0\n1 2 3\n5 6 7\n2 1 5/4",
        "0 0 0\n1 2 3\n5 6 7\n2 1 5\n9",
        "0 0 0\n1 2 3\n5 6 7\n2 1 5\n9 9 9 (new)",
        "0 0 0\n\n1 2 3\n5 6 7\n2 1 5",
        "```\n0 0 0\n1 2 3\n```\n```\n5 6 7\n2 1 5\n```",
        "Row 0: 0 0 0\nRow 1: 1 2 3\nRow 2: 5 6 7\nRow 3: 2 1 4 (was 2 1 5)",
        "[0 0 0]\n[1 2 3]\n[5 6 7]\n[2 1 5",
        "[[0,0,0],[1,2,3],[5,6,7],[2,1,\\sqrt{5}]]",
        "[[0,0,0],[1,2,3],[5,6,7],[2,1,-5]]",
        "[[0,0,0],[1,2,3],[5,6,7],[2,1,4294967301]]",
        "[[x,x,x],\n[0,0,0],\n[1,2,3],\n[5,6,7],\n[2,1,5]]",
        "<answer>@</answer> No: <answer>Row 0: 0 0",
        "<answer>@</answer> No: <answer>0",
    ];
    assert_eq!(misjudged(&replies, false), NONE);
}

#[test]
fn thinking_is_dropped_up_to_its_last_end() {
    let finished = [
        "<think>[[9]]</think><answer>[[8]]</answer> No: <ANSWER>@</ANSWER>",
        "[[9]]</seed:think>@",
        "[THINK][[9]][/THINK]@",
        "<think>in <reasoning> tags</think>@",
        "<|channel|>analysis<|message|>[[9]]<|end|><|channel|>final<|message|>@<|return|>",
        "<answer>@</answer>\n<reasoning>Not <answer>[[9]]</answer>.</reasoning>",
        "<answer>[[8]]</answer> No: <answer>@",
        "[Think] first. @",
    ];
    assert_eq!(misjudged(&finished, true), NONE);
    let unfinished = [
        "<Thought>@",
        "</answer><reasoning>@</reasoning>",
        "</think>@<mm:thinking>or perhaps",
        "<think><reasoning>so</reasoning>@",
        "<think>@</think> I give up.",
        "<think><answer>@</answer><reasoning>so</reasoning>",
        "<answer>@</answer><reasoning>But then",
        "<answer>@</answer><think>No.</think>",
        "<answer>@</answer> Or <reasoning>no.</reasoning>",
    ];
    assert_eq!(misjudged(&unfinished, false), NONE);
}

#[test]
fn each_failure_has_its_cause() {
    let ragged = NoAnswer::Shape(BoardError::Ragged { row: 1, len: 2, cols: 3 });
    for (reply, cause) in [
        ("@ No: [[0,0,0],[1,2]]", ragged),
        ("@ No: [[0,0,0],[]]", NoAnswer::Shape(BoardError::Ragged { row: 1, len: 0, cols: 3 })),
        ("@ No: [[4,4", NoAnswer::Broken),
        ("<answer>@</answer><answer>[[0,", NoAnswer::Broken),
        ("@ No: [\n[0,0,0],\n[1,2,3],\n", NoAnswer::Broken),
        ("@ No: [[0,0,0],[1,2,3.5]]", NoAnswer::NotACell { row: 1, col: 2 }),
        ("@ No: 9-9-9 / 8-8-8", NoAnswer::Lookalike),
        ("@ <answer>none</answer>", NoAnswer::NoMatrix),
        ("[THINK]@", NoAnswer::StillThinking("[THINK]".into())),
    ] {
        assert_eq!(rows_in(&filled(reply), &right()), Err(cause), "{reply}");
    }
}

#[test]
fn only_what_follows_the_last_marker_counts() {
    let cells = |reply: &str| {
        read(reply.as_bytes(), Some("FINAL:"), &question(1, 1)).map(|answer| answer.grid.cells)
    };
    assert_eq!(cells("FINAL: [[1]] Oops. FINAL: [[2]]"), Ok(vec![2]));
    assert_eq!(cells("[[1]] FINAL: none"), Err(NoAnswer::NoMatrix));
    assert_eq!(cells("FINAL: [[1]]</think>"), Err(NoAnswer::NoMatrix));
    assert_eq!(cells("[[1]]"), Err(NoAnswer::NoMarker));
    let explained = "<answer>[[1]]</answer><reasoning>FINAL: [[2]]</reasoning>";
    assert_eq!(cells(explained), Err(NoAnswer::NoMarker));
}

#[test]
fn flat_lists_and_other_values_are_read_where_boards_have_them() {
    let values = CellValues::new(-1, Some(-2)).unwrap();
    let question = Question { values, flat_cols: Some(2), ..question(2, 2) };
    for (reply, is_flat) in [
        ("So [row 1] goes: [., \u{2212}2, 0, 7]", true),
        ("[1, 1, 1, 1] becomes\n[-1, -2]\n[0, 7]", false),
        ("[-1, -2, 0, 7] has the bottom row [0, 7].", true),
        ("<tr><td>-1</td><td>-2</td></tr><tr><td>0</td><td>7</td></tr>", false),
        ("- -1 -2\n- 0 7", false),
    ] {
        let answer = read(reply.as_bytes(), None, &question).unwrap();
        let read: Vec<_> = answer.grid.cells.iter().map(|&cell| values.value(cell)).collect();
        assert_eq!((read, answer.is_flat), (vec![-1, -2, 0, 7], is_flat), "{reply}");
    }
}

#[test]
fn a_large_matrix_keeps_its_size_and_only_a_corner_of_its_cells() {
    let reply = ("7 ".repeat(50) + "\n").repeat(40);
    let answer = read(reply.as_bytes(), None, &question(2, 3)).unwrap();
    assert_eq!((answer.size, answer.grid.cells.len()), ((40, 50), 3 * 4));
}

#[test]
fn one_cell_is_no_header() {
    assert_eq!(rows_in("0\n0\n0\n7", &vec![vec![0], vec![0], vec![7]]), Ok(None));
}
