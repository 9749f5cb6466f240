//! Tests of `generate`: the golden sums that pin each seed's boards, and the sizes, colours, depths
//! and answers of those boards.

use std::collections::{BTreeMap, BTreeSet};

use candymill::Board;
use serde_json::{Value, from_value, json};

use crate::sandbox::{Sandbox, assert_says, crc32, exits, lines};

type Rows = Vec<Vec<u32>>;

/// Returns what `generate` writes with these flags.
fn generate(flags: &str) -> String {
    exits(0, &format!("generate {flags}"), "").out
}

/// Returns the boards that `generate` makes with these flags.
fn boards(flags: &str) -> Vec<Rows> {
    lines(&generate(flags))
        .into_iter()
        .map(|mut record| from_value(record["board"].take()).unwrap())
        .collect()
}

/// A seed keeps its corpus in every release: never change these sums.
#[test]
fn every_mode_keeps_its_bytes() {
    let golden: [(&str, u32); 11] = [
        ("-n 1000", 0x38ebaf9e),
        ("-n 200 --seed 18446744073709551615 --start 18446744073709551416 --answers", 0xdbb7e75a),
        ("-n 200 --rows 1-50 --cols 3-20 --colors 1-9 --max-value 2000", 0x4ab18dfb),
        ("-n 50 --colors 2147483647 --max-value 2147483647", 0x394e1423),
        ("-n 200 --rounds 0 --rows 1-30 --cols 1-30 --colors 2-5", 0xc8051391),
        ("-n 300 --rounds 1-8 --seed 1", 0x9bdabd4a),
        ("-n 100 --rounds 9-23 --seed 2 --max-value 99", 0x595766f2),
        ("-n 50 --rounds 2-12 --colors 3-4 --rows 8-12 --cols 8-12", 0xbe0cf976),
        ("-n 3 --rounds 100 --rows 50 --cols 50", 0x54f8479f),
        ("-n 2 --rounds 400 --rows 50 --cols 50 --colors 50", 0x9424d270),
        ("-n 2 --rounds 30 --rows 200 --cols 200 --colors 4", 0x4bee700c),
    ];
    assert_eq!(golden.map(|(flags, _)| (flags, crc32(&generate(flags)))), golden);
}

#[cfg(unix)]
#[test]
fn the_data_folder_is_what_its_readme_makes() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/data");
    let read = |name: &str| std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    let readme = read("README.md");
    let sandbox = Sandbox::new();
    sandbox.write("corners.ndjson", read("corners.ndjson"));
    let block = readme.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    let commands = block.replace("data/", "").replace("candymill ", "\"$binary\" ");
    crate::sandbox::finish(sandbox.shell(&format!("set -e; binary=$0\n{commands}")), 0, "");
    // The commands make every file but the README, the levels and the boards with pieces.
    assert_eq!(sandbox.files().len(), std::fs::read_dir(folder).unwrap().count() - 3);
    for name in sandbox.files() {
        assert!(sandbox.read(&name) == read(&name), "{name}");
    }
}

#[test]
fn a_board_depends_only_on_its_seed_and_id() {
    for shape in ["--rows 3-12 --colors 3-6 --max-value 50", "--rounds 0-9"] {
        let parts = generate(&format!("-n 100 -j 1 {shape}"))
            + &generate(&format!("--start 100 -n 200 -j 5 {shape}"));
        assert!(parts == generate(&format!("-n 300 {shape}")));
    }
    assert_eq!(BTreeSet::from_iter([boards("--seed 1"), boards("--seed 2")].concat()).len(), 2000);
}

#[test]
fn no_colour_is_favoured() {
    for flags in
        ["-n 600", "-n 600 --rounds 0", "-n 600 --rounds 12", "-n 600 --colors 2 --max-value 6"]
    {
        let mut counts = BTreeMap::new();
        boards(flags)
            .concat()
            .concat()
            .into_iter()
            .for_each(|cell| *counts.entry(cell).or_insert(0) += 1);
        assert_eq!(Vec::from_iter(counts.keys().copied()), [1, 2, 3, 4, 5, 6]);
        assert!(counts.values().all(|count| (6900..9300).contains(count)), "{flags}: {counts:?}");
    }
}

#[test]
fn ranges_are_covered_and_answers_are_right() {
    let corpus = generate("-n 200 --rows 5-7 --colors 4 --max-value 2000 --rounds 2-5 --answers");
    let records = lines(&corpus);
    let results = lines(&exits(0, "run --kernel reference", &corpus).out);
    let seen = |part: fn(&Value) -> Option<u64>| {
        Vec::from_iter(BTreeSet::from_iter(records.iter().filter_map(part)))
    };
    assert_eq!(seen(|record| Some(record["board"].as_array()?.len() as u64)), [5, 6, 7]);
    assert_eq!(seen(|record| record["rounds"].as_u64()), [2, 3, 4, 5]);
    assert_eq!([records.len(), results.len()], [200; 2]);
    for (record, result) in records.iter().zip(results) {
        assert_eq!(
            json!([record["expected"], record["rounds"], record["crushed"]]),
            json!([result["board"], result["rounds"], result["crushed"]])
        );
    }
}

#[test]
fn boards_are_full_distinct_and_exactly_as_deep_as_asked() {
    let small = (0..=20).map(|rounds| (9, 9, 6, rounds, 20));
    let others = [
        (9, 9, 4, 12, 20),
        (50, 50, 6, 100, 2),
        (50, 50, 50, 400, 2),
        (300, 200, 2, 0, 2),
        (40, 1, 5, 8, 9),
        (2, 40, 5, 3, 9),
        (1, 3, 1, 1, 1),
        (2, 2, 1, 0, 1),
    ];
    for (rows, cols, colors, rounds, count) in small.chain(others) {
        let made = BTreeSet::from_iter(boards(&format!(
            "-n {count} --rows {rows} --cols {cols} --colors {colors} --rounds {rounds}"
        )));
        assert_eq!(made.len(), count);
        for cells in made {
            let mut board = Board::from_rows(&cells).unwrap();
            assert!(cells.concat().iter().all(|cell| (1..=colors).contains(cell)));
            assert_eq!(
                (board.rows(), board.cols(), board.stabilize().rounds),
                (rows, cols, rounds)
            );
        }
    }
}

#[test]
fn impossible_requests_are_refused_and_hopeless_ones_given_up() {
    for (flags, advice) in [
        ("--rounds 28", "at most 27"),
        ("--rounds 0-10 --rows 3-9", "3x9"),
        ("--rows 2 --cols 2 --rounds 1", "at most 0"),
        ("--rows 1 --rounds 2", "at most 1"),
        ("--colors 1-6 --rounds 0", "--colors"),
        ("--colors 0", "--colors"),
        ("--rows 9-3", "low to high"),
        ("--cols 4097", "4096"),
        ("--colors 3-6 --max-value 5", "--max-value"),
        ("--start 18446744073709551615 -n 2", "last id"),
        ("-n 1 --rows 3000 --cols 3000 --colors 2 --rounds 2000", "gave up on board 0"),
    ] {
        let printed = exits(2, &format!("generate {flags}"), "");
        assert_says(&printed.err, &[advice]);
        assert_eq!(printed.out, "");
    }
}

/// Returns the cells of all runs in one direction: `(1, 0)` for columns or `(0, 1)` for rows.
fn runs(board: &Rows, (down, right): (usize, usize)) -> BTreeSet<(usize, usize)> {
    let starts = (0..board.len() - 2 * down)
        .flat_map(|row| (0..board[0].len() - 2 * right).map(move |col| (row, col)));
    let lines =
        starts.map(|(row, col)| [0, 1, 2].map(|step| (row + step * down, col + step * right)));
    lines
        .filter(|line| {
            line.iter().all(|&(row, col)| {
                board[row][col] != 0 && board[row][col] == board[line[0].0][line[0].1]
            })
        })
        .flatten()
        .collect()
}

fn clear(board: &mut Rows, cells: impl IntoIterator<Item = (usize, usize)>) {
    cells.into_iter().for_each(|(row, col)| board[row][col] = 0);
}

/// Crushes as a faulty solver does that removes the runs of only one colour in each round.
fn one_colour_at_a_time(board: &mut Rows) {
    let matched = &runs(board, (0, 1)) | &runs(board, (1, 0));
    let first = matched.first().map(|&(row, col)| board[row][col]);
    clear(
        board,
        Vec::from_iter(matched.into_iter().filter(|&(row, col)| Some(board[row][col]) == first)),
    );
}

/// Crushes as a faulty solver does that removes the runs in rows before it looks at columns.
fn rows_first(board: &mut Rows) {
    clear(board, runs(board, (0, 1)));
    clear(board, runs(board, (1, 0)));
}

#[test]
fn deep_boards_catch_faulty_solvers_and_their_first_runs_cover_every_cell() {
    for rounds in [5, 12] {
        let corpus = boards(&format!("-n 200 --rounds {rounds}"));
        for faulty_round in [one_colour_at_a_time, rows_first] {
            let is_caught = |start: &&Rows| {
                let mut right = Board::from_rows(start).unwrap();
                let mut wrong = (*start).clone();
                right.stabilize();
                for _ in 0..27 {
                    faulty_round(&mut wrong);
                    let mut fallen = Board::from_rows(&wrong).unwrap();
                    fallen.settle();
                    wrong = fallen.to_rows();
                }
                wrong != right.to_rows()
            };
            assert!(corpus.iter().filter(is_caught).count() >= 30);
        }
        let first_crushed = BTreeSet::from_iter(
            corpus.iter().flat_map(|board| &runs(board, (0, 1)) | &runs(board, (1, 0))),
        );
        assert_eq!(first_crushed.len(), 81);
    }
}

#[test]
fn a_board_drawn_too_small_for_its_rounds_gets_the_largest_sides_and_colours() {
    let flags = "-n 1 --start 108 --rows 4-8 --cols 4-8 --colors 3-6 --rounds 1-5";
    let mut board = Board::from_rows(&boards(flags)[0]).unwrap();
    assert_eq!((board.rows(), board.cols(), board.stabilize().rounds), (8, 8, 5));
}

#[test]
fn batched_answers_match_the_scalar_kernel() {
    let flags = "-n 900 --start 7 --rows 1-16 --cols 1-16 --colors 2-9";
    let reference = exits(0, "run --kernel reference --output-field expected", generate(flags)).out;
    assert_eq!(generate(&format!("{flags} --answers")), reference);
}

#[test]
fn parts_hold_the_corpus_in_order_and_statistics_are_those_of_a_run() {
    for flags in ["-n 1001", "-n 1001 --answers", "-n 50 --rows 3-30 --fingerprint", "-n 2"] {
        let sandbox = Sandbox::new();
        let whole = generate(&format!("{flags} --start 7"));
        for output in ["one.ndjson", "parts/ --parts 3", "packed/ --parts 2 --format ndjson.zst"] {
            sandbox.exits(0, &format!("generate {flags} --start 7 -o {output} --stats made"), "");
            let path = output.split(' ').next().unwrap();
            sandbox.exits(0, &format!("run {path} -o /dev/null --stats ran"), "");
            let [mut made, mut ran] = ["made", "ran"].map(|name| sandbox.json(name));
            assert_eq!(made["run"].take()["input_bytes"], ran["run"].take()["input_bytes"]);
            assert_eq!(made, ran);
        }
        let parts = sandbox.tree("parts");
        let names = [0, 1, 2].map(|part| format!("boards-0000{part}-of-00003.ndjson"));
        assert!(parts.keys().eq(&names));
        assert!(String::from_iter(parts.into_values()) == whole);
        assert!(sandbox.read("one.ndjson") == whole);
    }
}

#[test]
fn a_folder_holds_one_corpus_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.write("out/notes.json", "mine").exits(0, "generate -n 9 -o out --parts 2", "");
    let written = sandbox.tree("out");
    for flags in ["--parts 3", "--parts 2 --start 9", "--parts 2 --format ndjson.gz"] {
        let printed = sandbox.exits(2, &format!("generate -n 9 -o out {flags}"), "");
        assert_says(&printed.err, &["boards-00000-of-00002.ndjson belongs to a corpus that"]);
    }
    sandbox.exits(0, "generate -n 9 -o out/ --parts 2 -j 1", "");
    assert_eq!(sandbox.tree("out"), written);

    sandbox.exits(2, "generate -o new/ --stats new/boards-00000-of-00001.ndjson", "");
    for flag in ["--parts 2", "--format ndjson"] {
        assert_says(&sandbox.exits(2, &format!("generate {flag}"), "").err, &["-o FOLDER/"]);
    }
}

#[cfg(unix)]
#[test]
fn no_part_appears_if_one_fails() {
    let sandbox = Sandbox::new();
    // The first part has two boards and outgrows the limit, and the second has one and does not.
    let script = "ulimit -f 8; trap '' XFSZ; exec \"$0\" generate -n 3 --rows 40 --cols 40 -o out/ --parts 2";
    let printed = crate::sandbox::finish(sandbox.shell(script), 2, "");
    assert_says(&printed.err, &["cannot write out/boards-00000-of-00002.ndjson"]);
    assert!(sandbox.tree("out").is_empty());
}
