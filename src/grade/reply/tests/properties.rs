use super::styles::Style;
use super::{NoAnswer, Rows, question, read, rows_in, scores};
use crate::crosscheck;
use crate::testing::{Random, damage, grid_of};

const POSITIONS: &str = "The candies at (1, 0), (1, 1) and (1, 2) are gone.";
const REMARKS: [&str; 12] = [
    "",
    "That took 2 rounds, and crushed 7 candies.",
    POSITIONS,
    "Rounds: 3\nCrushed: 12",
    "Column 0: 1, 2, 3, 4, 5\nColumn 1: 5, 4, 3, 2, 1",
    "1. Find the runs.\n2. Crush 3 or more.\n3. Let the rest fall.",
    "See [the rules] (section 2), or cell [0, 1].",
    "---",
    "...",
    "### Check\nNo 3x3 square holds a run.",
    "不再有可消除的糖果。",
    "Let me know if you want the 2nd step in detail!",
];

fn any_remark(board: &Rows, random: &mut Random) -> &'static str {
    let remark = random.pick(&REMARKS);
    // To a board two wide, these are rows.
    if remark == POSITIONS && board[0].len() == 2 { "" } else { remark }
}

fn any_board(random: &mut Random) -> Rows {
    let palette =
        random.pick(&[&[0, 1, 2, 3][..], &[0, 0, 4, 5, 6, 7, 8, 9], &[0, 7, 12, 410, 2000]]);
    loop {
        let grid = grid_of(1 + random.index(6), 1 + random.index(6), palette, random);
        if grid.candies() > 0 {
            return grid.to_rows();
        }
    }
}

fn with_one_cell_changed(board: &Rows, random: &mut Random) -> Rows {
    let mut changed = board.clone();
    let row = &mut changed[random.index(board.len())];
    let cell = &mut row[random.index(board[0].len())];
    *cell = (*cell % 9) + 1;
    changed
}

#[test]
fn a_board_in_any_style_between_any_remarks_is_read_back() {
    let random = &mut Random::new(1, 0);
    for _ in 0..30_000 {
        let board = any_board(random);
        let (text, _) = Style::any(&board, random).write(&board);
        let reply = [any_remark(&board, random), &text, any_remark(&board, random)].join("\n\n");
        assert_eq!(rows_in(&reply, &board), Ok(Some(board.clone())), "{reply}");
    }
}

/// A right draft, and the style of the answer that follows it.
fn redraft(random: &mut Random) -> (Rows, String, Style) {
    loop {
        let right = any_board(random);
        let draft_style = Style::any(&right, random);
        if !draft_style.has_answer_tags() {
            let draft = format!("{}\n\nNo, wait.\n", draft_style.write(&right).0);
            let style = Style::any(&right, random);
            return (right, draft, style);
        }
    }
}

#[test]
fn a_right_draft_never_scores_for_an_answer_with_a_changed_cell() {
    let random = &mut Random::new(2, 0);
    for _ in 0..30_000 {
        let (right, draft, style) = redraft(random);
        let (answer, _) = style.write(&with_one_cell_changed(&right, random));
        let reply = format!("{draft}{answer}\n\n{}", random.pick(&REMARKS));
        assert!(!scores(&reply, &right), "{reply}");
    }
}

#[test]
fn a_right_draft_never_scores_for_an_answer_that_is_cut_off() {
    let random = &mut Random::new(3, 0);
    for _ in 0..3_000 {
        let (right, draft, style) = redraft(random);
        // Fewer than three numbers could be anything.
        if !style.has_spaced_numbers() || right[0].len() < 3 {
            continue;
        }
        let (answer, begun) = style.write(&with_one_cell_changed(&right, random));
        for end in (begun..answer.len()).filter(|&end| answer.is_char_boundary(end)) {
            // A number that loses its last digits can turn right.
            let cut = &answer[..end];
            assert!(!scores(&(draft.clone() + cut), &right) || scores(cut, &right), "{draft}{cut}");
        }
    }
}

#[test]
fn any_reply_is_read_and_yields_to_a_final_matrix() {
    let random = &mut Random::new(4, 0);
    for _ in 0..20_000 {
        let board = any_board(random);
        let (text, _) = Style::any(&board, random).write(&board);
        let mut reply = vec![random.below(64) as u8];
        reply.extend(damage(text.as_bytes(), random));
        crosscheck::replies(&reply);
    }
}

#[test]
fn so_does_any_jumble_of_brackets_and_tags() {
    const PIECES: [&str; 16] = [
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
        "<reasoning>",
        "</reasoning>",
    ];
    let random = &mut Random::new(5, 0);
    for _ in 0..30_000 {
        let mut reply = vec![random.below(64) as u8];
        for _ in 0..random.below(14) {
            reply.extend(random.pick(&PIECES).bytes());
        }
        crosscheck::replies(&reply);
    }
}

/// Quadratic work on any of these would take hours.
#[test]
fn long_hostile_replies_end() {
    let pieces = [
        "[",
        "[[1,",
        "[ ",
        "[[x ",
        "[1],",
        "1\n",
        "<answer>",
        "</answer>",
        " ",
        "(",
        "{",
        "[#",
        "/*",
        "Row 1: 1 ",
        "\\begin{",
        "1 2 3\n",
        "| - ",
        "<think",
        "<td ",
        "1 & ",
        ". ",
        ".",
        "1",
        "a1",
        "\\",
        "1 2 3\n1 2 3\nx\n",
    ];
    for piece in pieces {
        let reply = format!("[{}\nSo:\nit is [[0,0,0],[1,2,3]]", piece.repeat(100_000));
        let answer = read(reply.as_bytes(), None, &question(2, 3));
        assert_eq!(answer.unwrap().grid.cells, [0, 0, 0, 1, 2, 3], "{piece}");
    }
}

/// Reading the long part again for each of the short ones would take hours.
#[test]
fn one_long_part_before_many_short_ones_is_read_once() {
    const TIMES: usize = 500_000;
    let long_cell = "_".repeat(TIMES) + &"1. ".repeat(TIMES);
    let long_row = format!("Row 1: 1{}2 3 # {}", " ".repeat(TIMES), "1 2 3 so ".repeat(TIMES));
    for later in [long_cell, long_row] {
        let reply = format!("[[0,0,0],[1,2,3]]\n{later}");
        assert_eq!(read(reply.as_bytes(), None, &question(2, 3)), Err(NoAnswer::Lookalike));
    }
}
