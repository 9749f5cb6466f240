//! Writes a board in a style whose every part is drawn apart from the others.

use super::Rows;
use crate::testing::Random;

/// In these, `@` is what is wrapped, `#` is the row's number from 0, and `%` from 1.
const CELLS: [&str; 10] =
    ["@", "@", "@", "@", "**@**", "`@`", "\"@\"", "@.0", "np.int64(@)", "\\mathbf{@}"];
const GAPS: [&str; 8] = [" ", "  ", "\t", ",", ", ", " | ", " & ", "，"];
const BRACKETS: [&str; 5] = ["[@]", "[ @ ]", "(@)", "{@}", "［@］"];
const ROWS: [&str; 10] =
    ["@", "@", "@", "[@]", "(@)", "{@},", "| @ |", "│ @ │", "$@$", "<tr><td>@</td></tr>"];
const LABELS: [&str; 14] = [
    "",
    "",
    "",
    "",
    "- ",
    "* ",
    "> ",
    "%. ",
    "%) ",
    "#: ",
    "Row #: ",
    "- **Row %:** ",
    "r# = ",
    "第%行：",
];
const ROW_ENDS: [&str; 11] =
    ["\n", "\n", "\n", "\r\n", "\n\n", "\\n", "; ", ";\n", " \\\\ ", " \\\\\n", "\n+---+---+\n"];
const NEST_GAPS: [&str; 6] = [",", ", ", " ", ",\n  ", "\n", ", // next row\n"];
const FRAMES: [&str; 12] = [
    "@",
    "@",
    "@.",
    "Final answer: @",
    "**Result**\n@",
    "```text\n@\n```",
    "```@```",
    "<answer>\n@\n</answer>",
    "$$\\boxed{@}$$",
    "\\[\n\\begin{array}{ccc}\n@\n\\end{array}\n\\]",
    "@<|im_end|>",
    "After 2 rounds, the board is\n@\nand nothing else moves.",
];

#[derive(Debug)]
pub struct Style {
    cell: &'static str,
    gap: &'static str,
    empty: &'static str,
    row: &'static str,
    between_rows: &'static str,
    label: &'static str,
    outside: &'static str,
    frame: &'static str,
}

impl Style {
    pub fn any(board: &Rows, random: &mut Random) -> Self {
        let mut style = Self {
            cell: random.pick(&CELLS),
            gap: random.pick(&GAPS),
            empty: random.pick(&["0", "0", "0", ".", "_"]),
            row: random.pick(&ROWS),
            between_rows: random.pick(&ROW_ENDS),
            label: random.pick(&LABELS),
            outside: "@",
            frame: random.pick(&FRAMES),
        };
        if random.below(3) == 0 || board.len() == 1 || board[0].len() == 1 {
            style.row = random.pick(&BRACKETS);
            style.outside = random.pick(&["[@]", "[\n@\n]", style.row]);
            style.between_rows = random.pick(&NEST_GAPS);
            style.label = "";
        } else if random.below(8) == 0 && board.iter().flatten().all(|&cell| cell < 10) {
            style.cell = "@";
            style.gap = "";
            style.row = "@";
            // `1. 3.` is how numpy writes two cells.
            style.label = if style.label == "%. " { "" } else { style.label };
        }
        if style.empty != "0" {
            style.cell = "@";
        }
        style
    }

    /// The text, and the place in it by which three cells have been written.
    pub fn write(&self, board: &Rows) -> (String, usize) {
        const THIRD_CELL_END: char = '\0';
        let mut written = 0;
        let mut rows = Vec::new();
        for (index, row) in board.iter().enumerate() {
            let mut cells = Vec::new();
            for &cell in row {
                let number = if cell == 0 { self.empty.into() } else { cell.to_string() };
                let mut text = self.cell.replace('@', &number);
                written += 1;
                text.extend((written == 3).then_some(THIRD_CELL_END));
                cells.push(text);
            }
            let label =
                self.label.replace('#', &index.to_string()).replace('%', &(index + 1).to_string());
            rows.push(label + &self.row.replace('@', &cells.join(self.gap)));
        }
        let matrix = self.outside.replace('@', &rows.join(self.between_rows));
        let text = self.frame.replace('@', &matrix);
        (text.replace(THIRD_CELL_END, ""), text.find(THIRD_CELL_END).unwrap_or(text.len()))
    }

    pub fn has_spaced_numbers(&self) -> bool {
        self.empty == "0" && !self.gap.is_empty()
    }

    pub fn has_answer_tags(&self) -> bool {
        self.frame.contains("<answer>")
    }
}
