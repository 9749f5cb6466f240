//! Tests that the cases in `data/judge.ndjson` pass a right solution and fail plausible wrong ones.
//!
//! The solver here shares no code with the library. It takes a `Fault`, and makes that one mistake.

use std::collections::BTreeSet;

use Fault::*;
use serde_json::{Value, from_value};

type Rows = Vec<Vec<u32>>;
type Cell = (usize, usize);

struct Case {
    id: u64,
    board: Rows,
    expected: Rows,
}

fn cases() -> Vec<Case> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/judge.ndjson");
    let text = std::fs::read_to_string(path).unwrap();
    assert!((1..1_000_000).contains(&text.len()));
    let case = |line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        Case {
            id: record["id"].as_u64().unwrap(),
            board: from_value(record["board"].take()).unwrap(),
            expected: from_value(record["expected"].take()).unwrap(),
        }
    };
    text.lines().map(case).collect()
}

/// Declares the enum `Fault` and the list `FAULTS`. A fault that has a parameter is listed once for
/// each of the values given.
macro_rules! faults {
    ($($plain:ident),+; $($numbered:ident($kind:ty = $($number:literal),+)),+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        enum Fault { Faultless, $($plain,)+ $($numbered($kind),)+ }
        const FAULTS: &[Fault] = &[$($plain,)+ $($($numbered($number),)+)+];
    };
}

faults! {
    // Faults in which cells the solver scans.
    AssumesSquare,
    SkipsTopRow,
    SkipsBottomRow,
    SkipsLeftColumn,
    SkipsRightColumn,
    MasksOf32Bits,
    RowsRunOn,
    ColumnsRunOn,
    WrapsRound,
    Diagonals,
    // Faults in what it counts as a run.
    LosesRunAtLineEnd,
    OneRunALine,
    SmallValuesOnly,
    // Faults in how it removes runs.
    RowsFirst,
    ColumnsFirst,
    OneRunARound,
    OneColourARound,
    TakesNeighbours,
    // Faults in how candies fall, and in when it stops.
    FallsOneCell,
    FallsUp,
    LeavesTopCell,
    RescansFallenColumnsOnly,
    StopsWithoutRowRun;
    // Limits and marker values that it wrongly assumes to be large enough.
    LongestRun(usize = 3, 49),
    ComparesModulo(u32 = 256),
    MarksWith(u32 = 255, 2000),
    MaxRounds(usize = 1, 512)
}

/// Returns the rows and the columns that the solver scans, each as a list of cells.
fn lines(rows: usize, cols: usize, fault: Fault) -> [Vec<Vec<Cell>>; 2] {
    let (rows, cols) = match fault {
        AssumesSquare => (rows.min(cols), rows.min(cols)),
        MasksOf32Bits => (rows, cols.min(32)),
        _ => (rows, cols),
    };
    let mut across = Vec::from_iter((0..rows).map(|r| Vec::from_iter((0..cols).map(|c| (r, c)))));
    let mut down = Vec::from_iter((0..cols).map(|c| Vec::from_iter((0..rows).map(|r| (r, c)))));
    match fault {
        SkipsTopRow => across[0].clear(),
        SkipsBottomRow => across[rows - 1].clear(),
        SkipsLeftColumn => down[0].clear(),
        SkipsRightColumn => down[cols - 1].clear(),
        RowsRunOn => across = vec![across.concat()],
        ColumnsRunOn => down = vec![down.concat()],
        // In Python, the index -1 wraps round like this.
        WrapsRound => across.iter_mut().for_each(|line| line.insert(0, line[cols - 1])),
        Diagonals => {
            for r in 2..rows {
                down.extend((2..cols).map(|c| vec![(r - 2, c - 2), (r - 1, c - 1), (r, c)]));
            }
        }
        _ => {}
    }
    [across, down]
}

/// Returns the runs that the solver finds along `lines`.
fn runs(board: &Rows, lines: &[Vec<Cell>], fault: Fault) -> Vec<Vec<Cell>> {
    let value = |&(r, c): &Cell| board[r][c];
    let same = |a: &Cell, b: &Cell| match (fault, value(a), value(b)) {
        (_, 0, _) | (_, _, 0) => false,
        (ComparesModulo(modulus), a, b) => a % modulus == b % modulus,
        // In Python, `is` compares only small integers by value.
        (SmallValuesOnly, a, b) => a == b && a <= 256,
        (_, a, b) => a == b,
    };
    let mut runs = Vec::new();
    for line in lines {
        for run in line.chunk_by(same).filter(|run| run.len() >= 3) {
            match fault {
                LosesRunAtLineEnd if run.last() == line.last() => {}
                LongestRun(max) => runs.push(run[..max.min(run.len())].to_vec()),
                _ => runs.push(run.to_vec()),
            }
            if fault == OneRunALine {
                break;
            }
        }
    }
    runs
}

/// Returns the cells that the solver removes in one round.
fn crushed_cells(board: &Rows, [across, down]: &[Vec<Vec<Cell>>; 2], fault: Fault) -> Vec<Cell> {
    let (first, second) = if fault == ColumnsFirst { (down, across) } else { (across, down) };
    let mut found = runs(board, first, fault);
    let mut seen = board.clone();
    if matches!(fault, RowsFirst | ColumnsFirst) {
        found.iter().flatten().for_each(|&(r, c)| seen[r][c] = 0);
    }
    found.extend(runs(&seen, second, fault));
    if fault == OneRunARound {
        found.truncate(1);
    }
    let mut cells = found.concat();
    match (fault, cells.first()) {
        (OneColourARound, Some(&(row, col))) => {
            cells.retain(|&(r, c)| board[r][c] == board[row][col]);
        }
        (TakesNeighbours, _) => {
            for (r, c) in found.concat() {
                if r > 0 && board[r - 1][c] == board[r][c] {
                    cells.push((r - 1, c));
                }
            }
        }
        (MarksWith(mark), Some(_)) => {
            cells.extend(across.iter().flatten().filter(|&&(r, c)| board[r][c] == mark));
        }
        _ => {}
    }
    cells
}

/// Lets the candies of one column fall.
fn fall(board: &mut Rows, col: usize, fault: Fault) {
    let mut column = Vec::from_iter(board.iter().map(|row| row[col]));
    match fault {
        FallsOneCell => {
            if let Some(gap) = column.iter().rposition(|&cell| cell == 0) {
                column[..=gap].rotate_right(1);
            }
        }
        FallsUp => column.sort_by_key(|&cell| cell == 0),
        LeavesTopCell => column[1..].sort_by_key(|&cell| cell != 0),
        _ => column.sort_by_key(|&cell| cell != 0),
    }
    board.iter_mut().zip(column).for_each(|(row, cell)| row[col] = cell);
}

/// Returns the solver's answer for `board`.
fn solve(mut board: Rows, fault: Fault) -> Rows {
    let rows = board.len();
    let cols = board[0].len();
    let mut scanned = lines(rows, cols, fault);
    for round in 1.. {
        let cells = crushed_cells(&board, &scanned, fault);
        let last = match fault {
            MaxRounds(max) => round == max,
            StopsWithoutRowRun => runs(&board, &scanned[0], fault).is_empty(),
            _ => false,
        };
        cells.iter().for_each(|&(r, c)| board[r][c] = 0);
        let fallen = BTreeSet::from_iter(cells.iter().map(|&(_, c)| c));
        fallen.iter().for_each(|&col| fall(&mut board, col, fault));
        if last || cells.is_empty() {
            break;
        }
        if fault == RescansFallenColumnsOnly {
            let span = *fallen.first().unwrap()..=*fallen.last().unwrap();
            scanned = lines(rows, cols, fault);
            scanned[0].iter_mut().for_each(|line| line.retain(|(_, c)| span.contains(c)));
        }
    }
    board
}

#[test]
fn ids_are_unique_and_boards_keep_to_leetcodes_limits() {
    let cases = cases();
    assert_eq!(BTreeSet::from_iter(cases.iter().map(|case| case.id)).len(), cases.len());
    for Case { id, board, .. } in cases {
        let rows = board.len();
        let cols = board[0].len();
        assert!((3..=50).contains(&rows) && (3..=50).contains(&cols), "{id}");
        assert!(board.iter().all(|row| row.len() == cols), "{id}");
        assert!(board.iter().flatten().all(|cell| (1..=2000).contains(cell)), "{id}");
    }
}

#[test]
fn a_right_solution_passes() {
    for Case { id, board, expected } in cases() {
        assert!(solve(board, Faultless) == expected, "{id}");
    }
}

#[test]
fn wrong_solutions_fail() {
    let cases = cases();
    for &fault in FAULTS {
        let caught = cases.iter().any(|case| solve(case.board.clone(), fault) != case.expected);
        assert!(caught, "{fault:?} passes");
    }
}

#[test]
fn one_board_fails_every_modulus() {
    let case = cases().into_iter().rfind(|case| case.id < 1000).unwrap();
    let [across, _] = lines(50, 50, Faultless);
    assert_eq!(case.board, case.expected);
    for modulus in 1..2000 {
        assert!(!runs(&case.board, &across, ComparesModulo(modulus)).is_empty(), "{modulus}");
    }
}
