//! Tests of reading a model's replies: examples of each rule, and random changes to a right reply
//! after which it must no longer read as right, and so earns no reward.

use candymill_base::random::Rng;
use candymill_board::testing::{damage, random_grid};
use candymill_board::{BoardError, CellValues};

use super::{NoAnswer, Reader, Rule};
use crate::crosscheck;

type Rows = Vec<Vec<u32>>;

/// The right answer, which the examples write as `@`.
const RIGHT: &str = "[[0,0,0],[1,2,3]]";
/// A wrong answer, which the examples write as `%`.
const WRONG: &str = "[[0,0,0],[1,2,4]]";

fn read_with(reader: Reader<'_>, reply: &str) -> Result<Rows, NoAnswer> {
    let reply = reply.replace('@', RIGHT).replace('%', WRONG);
    reader.read(reply.as_bytes()).map(|answer| answer.grid.to_rows())
}

fn read(reply: &str) -> Result<Rows, NoAnswer> {
    read_with(Reader::default(), reply)
}

fn read_loosely(reply: &str) -> Result<Rows, NoAnswer> {
    read_with(Reader { rule: Rule::Loose, ..Reader::default() }, reply)
}

fn right() -> Result<Rows, NoAnswer> {
    Ok(vec![vec![0, 0, 0], vec![1, 2, 3]])
}

#[test]
fn a_declared_answer_is_read() {
    for reply in [
        "The stable board is: @.",
        "First %, which is a slip.\n<ANSWER>final_board = @.</answer>.<|im_end|>",
        "I will use <answer></answer> tags. 3 < 4.\n<answer>@",
        "Final board after 2 rounds: @\n\n### Final Answer\nThat took 2 rounds.\n<answer>@</answer>",
        "Final board:\nRow 0: 0 0 0\nRow 1: 1 2 3\n<answer>\n$\\boxed{@}$\n</answer>",
        "Final board:\n| c0 | c1 | c2 |\n|---|\n|0|0|0|\n|1|2|3|\n<answer><|begin_of_box|>@<|end_of_box|></answer>",
        "It falls.\n{\"answer\": [[\"0\", \"0\", \"0\"], [1.0, 2.00, **3**,],]}",
        "\\[\\boxed{\\left[\\begin{array}{c|cc} 0&0&0 \\\\ \\hline 1&2&3 \\\\ \\end{array}\\right]}\\]",
        "<|begin_of_solution|>Answer：［［0，0，0］，［1，2，3］］。<|end_of_solution|><｜end▁of▁sentence｜>",
    ] {
        assert_eq!(read(reply), right(), "{reply}");
    }
}

#[test]
fn an_unreadable_reply_is_told_the_step_that_it_fails() {
    let unknown = |mark: &str| NoAnswer::UnknownMark(mark.into());
    for (reply, cause) in [
        ("I cannot say.", NoAnswer::NoMatrix),
        ("It leaves @.", NoAnswer::Undeclared),
        ("% or @", NoAnswer::Undeclared),
        ("Answer: % or @", NoAnswer::NotOneMatrix),
        ("Answer: maybe @", NoAnswer::NotOneMatrix),
        ("Answer: @\nNo, the last cell is 4.", NoAnswer::NotOneMatrix),
        ("Answer: [[0,0,0]] [[1,2,3]]", NoAnswer::NotOneMatrix),
        ("Answer: [[],[0,0,0],[1,2,3]]", NoAnswer::NotOneMatrix),
        ("Answer: [[0,0,0],[1,,2,3]]", NoAnswer::NotOneMatrix),
        ("Answer: [[0,0,0],[1,2,3,,]]", NoAnswer::NotOneMatrix),
        ("Answer:\n_ _ _\n0 0 0\n1 2 3", NoAnswer::NotOneMatrix),
        ("Answer:\n| | | |\n|0|0|0|\n|1|2|3|", NoAnswer::NotOneMatrix),
        ("Answer:\n0 0 0\n1 2-3", NoAnswer::NotOneMatrix),
        ("Answer:\n0 0 0\n1 2 3..", NoAnswer::NotOneMatrix),
        ("Answer:\n[0,0,0],\n[1,2,3],", NoAnswer::CutOff),
        ("Answer: @\n```json", NoAnswer::CutOff),
        ("Answer: [[0,0,0],[1,2,3])", NoAnswer::CutOff),
        ("\\begin{bmatrix} 0&0&0 \\\\ 1&2&3", NoAnswer::CutOff),
        ("<answer>% or @</answer>\nAnswer: @", NoAnswer::Hedge),
        ("<answer>\nFirst guess:\n%\nor \\boxed{@}</answer>", NoAnswer::Hedge),
        ("Answer: 1 2 4 in the last row\nAnswer: @", NoAnswer::Hedge),
        ("Answer:\n| a | b | c |\n|---|\n|0|0|0|\n|1|2|4|\nAnswer: @", NoAnswer::Hedge),
        ("\\fbox{%} or \\boxed{@}", NoAnswer::Hedge),
        ("<|begin_of_box|>%<|end_of_box|>\n<answer>@</answer>", NoAnswer::Hedge),
        ("最终答案：%\n<answer>@</answer>", NoAnswer::Hedge),
        ("<think></reasoning>\nAnswer: @", NoAnswer::StillThinking("<think>".into())),
        ("```thinking\nAnswer: @", unknown("```thinking")),
        ("&lt;think&gt;\nAnswer: @", unknown("&lt;think&gt;")),
        ("[BEGIN REASONING]\nAnswer: @", unknown("[BEGIN REASONING]")),
        ("Thinking...\nAnswer: @", unknown("Thinking...")),
        ("I give up.\nHuman: Look.\nAnswer: @", unknown("Human:")),
        ("<scratchpad>\nAnswer: @", unknown("<scratchpad>")),
        ("<|inner_monologue|>\nAnswer: @", unknown("<|inner_monologue|>")),
        ("[PLAN]\nAnswer: @", unknown("[PLAN]")),
        ("[Thinking]\nAnswer: @", unknown("[Thinking]")),
        ("<!--\nAnswer: @", unknown("<!--")),
        ("</think><think>\nAnswer: @", unknown("<think>")),
        ("[[0,0,0],[1,2,3.5]]", NoAnswer::NotACell { row: 1, col: 2 }),
        ("[[0,-1,0]]", NoAnswer::NotACell { row: 0, col: 1 }),
        ("[[4294967296]]", NoAnswer::NotACell { row: 0, col: 0 }),
        ("0 0 0\n1 2", NoAnswer::Shape(BoardError::Ragged { row: 1, len: 2, cols: 3 })),
        (&"1 ".repeat(4097), NoAnswer::Shape(BoardError::TooLarge)),
    ] {
        assert_eq!(read(reply), Err(cause), "{reply}");
    }
}

#[test]
fn thinking_is_dropped_and_must_end() {
    for (start, end) in [
        ("<think>", "</think>"),
        ("<seed:Thinking>", "</seed:THINKING>"),
        ("◁thought▷", "◁/thought▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|START_REASONING|>", "<|END_REASONING|>"),
        ("[THINK]", "[/THINK]"),
        ("<|channel>thought", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("\nanalysis", "assistantfinal"),
    ] {
        for read in [read, read_loosely] {
            assert_eq!(read(&format!("{start}<answer>%</answer>{end}@")), right(), "{start}");
            assert_eq!(read(&format!("<answer>%</answer>{end}@")), right(), "{start}");
            assert_eq!(read(&format!("{start}<answer>@</answer>{end}")), Err(NoAnswer::NoMatrix));
            let cut = read(&format!("{start}\n<answer>@</answer>"));
            assert!(matches!(cut, Err(NoAnswer::StillThinking(_))), "{start}");
        }
    }
}

#[test]
fn the_readers_settings_count() {
    let after = Reader { answer_after: Some("FINAL："), ..Reader::default() };
    assert_eq!(read_with(after, "FINAL: % Oops. FINAL: @"), right());
    assert_eq!(read_with(after, "@"), Err(NoAnswer::NoMarker));

    let flat = Reader { flat_cols: Some(3), ..Reader::default() };
    assert_eq!(read_with(flat, "Answer: [0,0,0,1,2,3]"), right());
    assert_eq!(read_with(Reader { rule: Rule::Loose, ..flat }, "So (0,0,0,1,2,3), then."), right());
    assert_eq!(read_with(flat, "[[0,0,0,1,2,3]]"), Ok(vec![vec![0, 0, 0, 1, 2, 3]]));
    assert_eq!(read_with(flat, "[0,0,0,1]"), Err(NoAnswer::PartialRow { cells: 4, cols: 3 }));

    let values = CellValues { empty: -1, hole: None };
    assert_eq!(read_with(Reader { values, ..Reader::default() }, "-1 -1 -1\n0 1 2"), right());
}

#[test]
fn the_loose_rule_takes_the_last_matrix() {
    for reply in [
        "One run goes (see (1, 0)), which leaves @. It took 1 round [2].",
        "% or rather @, I think",
        "%\n@\nDone.",
        "Maybe %? No, in round 2\n0 0 0\n1 2 3.\n3 candies went.",
        "9 9 9\n9 9 9\nWe get: 0 0 0\n1 2 3\nDone.",
        "| a | b | c |\n|---|---|---|\n| 0 | 0 | 0 |\n| 1 | 2 | 3 |\n\nDone.",
        "(It is [0 0 0; 1 2 3] then.)",
        "It is\n[\n  [\n0,\n0,\n0\n],\n  [\n1,\n2,\n3\n]\n]\nthen.",
        "<answer>%</answer><answer>Surely @!</answer> It was %.",
        "No <answer></answer> tags, but @ it is.",
    ] {
        assert!(read(reply).is_err(), "{reply}");
        assert_eq!(read_loosely(reply), right(), "{reply}");
    }
    assert_eq!(read_loosely("@ <answer>7 8</answer> Done."), Ok(vec![vec![7, 8]]));
    assert!(matches!(read_loosely("@ or [[0,0,0],[1,2]]"), Err(NoAnswer::Shape(_))));
}

/// The ways to write a matrix. Each gives the text around all rows, between two rows, around each
/// row, and between two cells.
const STYLES: [[&str; 4]; 9] = [
    ["[@]", ", ", "[@]", ", "],
    ["[@]", "\n ", "[@]", " "],
    ["(\n@,\n)", ",\n", "  (@)", ","],
    ["［@］", "，", "［@］", "，"],
    ["[@]", "; ", "@", " "],
    ["\\begin{bmatrix} @ \\end{bmatrix}", " \\\\ ", "@", " & "],
    ["@", "\r\n", "@", "\t"],
    ["@", ",\n", "[@]", ","],
    ["@", "\n|:-:|\n", "| @ |", " | "],
];

/// The ways to declare a matrix, each as the text before and after it.
const DECLARATIONS: [[&str; 2]; 6] = [
    ["<answer>", "</answer>"],
    ["<answer>\n```json\n", "\n```\n</answer>"],
    ["So $\\boxed{", "}$."],
    ["**Final answer:** ", ""],
    ["## The final board is\n```\n", "\n```"],
    ["Answer =\n$$", "$$"],
];

/// The kinds of working that a model may show before its answer.
const WORKING: [&str; 4] = [
    "",
    "The run at (1, 0), (1, 1) and (1, 2) goes.\n",
    "Start:\n7 7 7\n8 9 8\nThen the candies fall.\n",
    "<think><answer>[[5,5,5]]</answer>, or not?</think>",
];

fn any_board(random: &mut Rng) -> Rows {
    let palette = random.pick(&[&[0, 1, 2, 3][..], &[0, 7, 12, 410, 2000]]);
    random_grid(1 + random.index(5), 1 + random.index(5), palette, random).to_rows()
}

/// Declares a board in a random style. Also returns the offset at which its matrix ends, which for
/// one without brackets around it is the end of its last cell.
fn declared(board: &Rows, random: &mut Rng) -> (String, usize) {
    let [around, between, around_row, gap] = random.pick(&STYLES);
    let row = |row: &Vec<u32>| {
        around_row.replace('@', &Vec::from_iter(row.iter().map(u32::to_string)).join(gap))
    };
    let matrix = around.replace('@', &Vec::from_iter(board.iter().map(row)).join(between));
    let [before, after] = random.pick(&DECLARATIONS);
    let end = before.len() + matrix.trim_end_matches([' ', '|']).len();
    (format!("{before}{matrix}{after}"), end)
}

/// Runs a check on many right replies, each with its board and the offset at which its matrix ends.
fn for_right_replies(count: usize, check: impl Fn(&str, &Rows, usize, &mut Rng)) {
    let random = &mut Rng::new(1, 0);
    for _ in 0..count {
        let board = any_board(random);
        let working = random.pick(&WORKING);
        let (answer, end) = declared(&board, random);
        let reply = format!("{working}{answer}");
        assert_eq!(read(&reply).as_ref(), Ok(&board), "{reply}");
        check(&reply, &board, working.len() + end, random);
    }
}

#[test]
fn any_text_after_a_right_answer_but_closing_marks_removes_the_reward() {
    const CLOSING: [&str; 8] = ["", " ", "\n", "**", "```", "$$", "<|im_end|>", "</s>"];
    #[rustfmt::skip]
    const TEXTS: [&str; 24] = [
        "no", "Done.", "the", "Answer:", "不对", "7", "-1", "?", "!", "...", "*", "~~", "✗", "\n---",
        "[", "()", "]", ",", "\\[", "<answer>", "\\boxed{", "<think>", "</think>", "<!-- -->",
    ];
    for_right_replies(20_000, |reply, board, _, random| {
        let [before, after] = [(); 2].map(|()| random.pick(&CLOSING));
        assert_eq!(read(&format!("{reply}{before}{after}")).as_ref(), Ok(board), "{reply}");
        let text = random.pick(&TEXTS);
        // A comma before a closing mark is a trailing comma, and says nothing.
        let longer = format!("{reply}{before} {text}{}", if text == "," { "" } else { after });
        assert_ne!(read(&longer).as_ref(), Ok(board), "{longer}");
    });
}

#[test]
fn a_cut_before_the_end_of_a_right_answer_removes_the_reward() {
    for_right_replies(2000, |reply, board, end, _| {
        for cut in (0..end).filter(|&cut| reply.is_char_boundary(cut)) {
            assert_ne!(read(&reply[..cut]).as_ref(), Ok(board), "{}", &reply[..cut]);
        }
    });
}

#[test]
fn a_second_and_different_declared_answer_removes_the_reward() {
    for_right_replies(20_000, |_, board, _, random| {
        let mut other = board.clone();
        match random.below(3) {
            0 => other.push(board[0].clone()),
            _ => other[random.index(board.len())][random.index(board[0].len())] += 1,
        }
        let [right, same, wrong] = [board, board, &other].map(|rows| declared(rows, random).0);
        let between = random.pick(&["\n", "\n\nOr perhaps:\n", "\nNo, wait.\n"]);
        assert_eq!(read(&format!("{same}{between}{right}")).as_ref(), Ok(board), "{same}{right}");
        for reply in [format!("{wrong}{between}{right}"), format!("{right}{between}{wrong}")] {
            assert_eq!(read(&reply), Err(NoAnswer::Hedge), "{reply}");
        }
    });
}

#[test]
fn damaged_replies_keep_the_properties_of_the_fuzz_target() {
    for_right_replies(5000, |reply, _, _, random| {
        let settings = random.below(64) as u8;
        crosscheck::replies(&[&[settings], &damage(reply.as_bytes(), random)[..]].concat());
    });
}

/// Checks that reading takes linear time. Quadratic work on any of these replies would take hours.
#[test]
fn long_hostile_replies_end() {
    #[rustfmt::skip]
    const FRAGMENTS: [&str; 25] = [
        "[", "[[1,", "[1],", "(1)", "{", "#", "\n", "1\n", "1", "1.", "| - ", "[a", "<a", "<seed:",
        "<answer>", "</answer>", "\\boxed{", "\\begin{array}{c", "the ", "Answer: 1\n",
        "[AAAA ", "&lt;a", "| a\n", "\\fbox", " ",
    ];
    for fragment in FRAGMENTS {
        let reply = format!("{} x\n<answer>@</answer> x", fragment.repeat(200_000));
        assert_eq!(read_loosely(&reply), right(), "{fragment}");
        assert_ne!(read(&fragment.repeat(200_000)), right(), "{fragment}");
    }
}
