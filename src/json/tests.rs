//! Tests of the parser, the decoders and the encoders, mostly against serde_json and each other.

use candymill_base::random::Rng;
use candymill_board::testing::{SIDES, any_random_grid, damage, with_holes};
use candymill_board::{CellValues, Cpu, Engine, Planes, Solver, vectorized};

use super::*;
use crate::buffer::{Buffer, SLACK};
use crate::crosscheck;

/// Returns the board of a valid line, after checking that all decoders agree on it.
fn decoded_rows(line: &str) -> Vec<Vec<u32>> {
    crosscheck::decoders(line.as_bytes());
    crosscheck::decode(line.as_bytes(), Notation::default(), Engine::default())
        .expect(line)
        .to_rows()
}

/// Returns the error message for a bad line, after checking that all decoders agree on it.
fn error_message(line: impl AsRef<[u8]>) -> String {
    crosscheck::decoders(line.as_ref());
    crosscheck::decode(line.as_ref(), Notation::default(), Engine::default())
        .unwrap_err()
        .describe(crate::cli::flag_name)
}

/// Returns the text of a matrix as Python writes it, with loose spacing, and as compact JSON.
fn spacings(rows: &[Vec<u32>]) -> [String; 3] {
    let compact = serde_json::to_string(rows).unwrap();
    [
        compact.replace(',', ", "),
        compact.replace(',', " ,\t").replace('[', "[\r\n ").replace(']', " ]"),
        compact,
    ]
}

#[test]
fn the_fast_path_accepts_every_plain_board_on_every_instruction_set() {
    let random = &mut Rng::new(1, 0);
    let mut solvers: Vec<_> =
        Cpu::available().into_iter().map(|cpu| Solver::new(Engine::Simd(cpu))).collect();
    for _ in 0..400 {
        let grid = any_random_grid(&SIDES[..20], random);
        for text in spacings(&grid.to_rows()) {
            let padded = [text.as_bytes(), &[b'1'; SLACK]].concat();
            // The solvers are reused, so that nothing may be left over from the last board.
            for solver in &mut solvers {
                let decoded =
                    Notation::default().decode_fast(&padded, solver, &mut Scratch::default());
                assert_eq!(decoded, Some((text.len(), Form::Rows)), "{text}");
                assert_eq!(*solver.grid(), grid);
                let mut written = Buffer::default();
                Notation::default().encode(solver, Form::Rows, &mut written);
                assert_eq!(*written, serde_json::to_vec(&grid.to_rows()).unwrap());
            }
        }
    }
}

#[test]
fn damaged_boards_are_judged_as_serde_json_judges_them() {
    let random = &mut Rng::new(2, 0);
    for _ in 0..1500 {
        for text in spacings(&any_random_grid(&[1, 2, 3, 5, 9, 17], random).to_rows()) {
            let damaged = damage(text.as_bytes(), random);
            crosscheck::validator(&damaged);
            crosscheck::decoders(&damaged);
        }
    }
}

#[test]
fn every_wrong_byte_in_a_fixed_stride_board_is_noticed() {
    for text in &spacings(&vec![vec![5; 18]; 2]) {
        for (at, wrong) in (0..text.len()).flat_map(|at| b"/:0, ]\x15\xb5".map(|wrong| (at, wrong)))
        {
            let mut damaged = text.clone().into_bytes();
            damaged[at] = wrong;
            crosscheck::decoders(&damaged);
        }
    }
}

#[test]
fn damaged_records_are_judged_as_serde_json_judges_them() {
    let record = r#"{"id": -1.5e+10,"s":"a\u00e9\"é😀 and plain text","m":{"board":[true,false,null,{},[]],"x":[NaN,-Infinity]},"board":[[1,2],[3,4]]}"#;
    assert_eq!(decoded_rows(record), [[1, 2], [3, 4]]);
    let random = &mut Rng::new(3, 0);
    for _ in 0..20_000 {
        let damaged = damage(record.as_bytes(), random);
        crosscheck::validator(&damaged);
        crosscheck::decoders(&damaged);
    }
}

#[test]
fn unusual_formats_give_the_plain_board() {
    for line in [
        r#"{"board":[[3.0,0.12e2,-0.0,1200E-2]]}"#,
        r#"{"board":[["3","12.0"," 0 ","\u00312"]]}"#,
        r#"{"board":[[3e0,12,0e999999999999999999999,120e-1]]}"#,
        r#"{"board":"[[3, 12, 0, 12]]"}"#,
        r#"{"board":"board = [[3,12,0,12]]\n"}"#,
        r#"{"bo\u0061rd":[[3,12,0,12]]}"#,
        r#"{"BOARD":[[3,12,0,12]]}"#,
        r#"{"Board":1,"BOARD":2,"board":[[3,12,0,12]],"\ud800":3}"#,
        " board=[[3,12,0,12]] ",
    ] {
        assert_eq!(decoded_rows(line), [[3, 12, 0, 12]], "{line}");
    }
    assert_eq!(decoded_rows("[[2147483647.0,2.147483647e9]]"), [[2147483647; 2]]);
}

#[test]
fn bad_records_name_the_spot_the_cause_and_the_fix() {
    for (line, cause) in [
        ("[[1,2],[3]]", "ragged rows: row 1 has length 1, but row 0 has length 2"),
        ("[[],[3]]", "ragged rows: row 1"),
        (
            "[[1,2],[3,-1]]",
            "row 1, column 1: `-1` is negative; if it marks a hole or an empty cell, say so with --hole or --empty",
        ),
        ("[[1.5]]", "not a whole number"),
        ("[[3.0000000000000000001]]", "not a whole number"),
        ("[[1e-400]]", "not a whole number"),
        ("[[2147483648]]", "too large"),
        ("[[4294967297]]", "too large"),
        ("[[1e99999999999999999999]]", "too large"),
        ("[[1,null]]", "row 0, column 1: `null` is not a number"),
        ("[[true]]", "`true` is not a number"),
        (r#"[["R"]]"#, "is not a number"),
        (r#"[[""]]"#, "is not a number"),
        ("[[1],[NaN]]", "row 1, column 0: NaN"),
        ("[1,2,3]", "flat list; give its width with --cols"),
        (r#"{"board":["RGB","RRR"]}"#, r#"row 0 is a string, "RGB""#),
        (r#"{"board":[{"a":1}]}"#, "row 0 is an object"),
        (r#"{"n":1,"data":[{"board":[[1]]}]}"#, "jq -c '.data[]'"),
        (r#"[["03"]]"#, "leading zero"),
        ("[[03]]", "leading zeros"),
        ("[[1,]]", "byte column 4: a trailing comma"),
        ("\x01\x02junk", "binary data"),
        ("[[1],2]", "row 1 is not a list"),
        (r#"{"board":[[[1]]]}"#, "nested too deep"),
        ("[[]]", "no cells"),
        (r#"{"board":null}"#, "expected a matrix"),
        (r#"{"board":"[[1 2]\n [3 4]]"}"#, "tolist()"),
        (r#"{"board":"array([[1, 2]])"}"#, "tolist()"),
        ("[[1 2]", "tolist()"),
        (r#"{"board":{"0":[[1]]}}"#, r#"orient="records""#),
        (r#"{"id":1,"grid":[[1]]}"#, r#"(found "id", "grid"); name the board's key with --field"#),
        (r#"{"board":[[1]],"board":[[1]]}"#, "two board fields"),
        (r#"{"Board":[[1]],"BOARD":[[1]]}"#, "two board fields"),
        (r#"{"board":[[1]]} x"#, "byte column 17: expected nothing after the record"),
        ("[[1]]\r[[2]]", "CR alone"),
        ("{'board':[[1]]}", "json.dumps"),
        (r#"{"board":[[1,2"#, "cut off"),
        ("```json", "code fences"),
        (",id,board", "CSV"),
        ("[[1,2],", "more lines"),
        (r#"{"0":{"board":[[1]]}}"#, r#"orient="records""#),
        ("{\0\"\0", "UTF-16"),
        ("42", "an object or a matrix"),
    ] {
        assert!(error_message(line).contains(cause), "{line}: {}", error_message(line));
    }
    assert!(!error_message(r#"{"board":{"cells":[[1]]}}"#).contains("pandas"));
    assert!(error_message(b"{\"s\":\"caf\xe9\"}").contains("not UTF-8 at byte column 10"));
}

#[test]
fn rows_of_numbers_are_judged_as_their_text_is() {
    let odd = [vec![], vec![vec![]], vec![vec![], vec![1]], vec![vec![1], vec![2, -1]]];
    let large = [vec![vec![1, i64::MIN]], vec![vec![1 << 31]], vec![vec![1; 4097]]];
    for rows in odd.into_iter().chain(large).chain([vec![vec![1]; 4097], vec![vec![7, 0]; 2]]) {
        let text = format!("{rows:?}");
        let decoded = crosscheck::decode(text.as_bytes(), Notation::default(), Engine::default());
        assert_eq!(grid_from_rows(&rows, CellValues::default()), decoded, "{text}");
    }
}

#[test]
fn limits_are_exact() {
    for (rows, cols, cell) in [(1, 4096, 1), (4096, 1, 1), (1, 4096, 10), (4096, 1, 10)] {
        let line = |extra: usize| {
            let row = vec![cell; cols + extra * (cols / 4096)];
            serde_json::to_string(&vec![row; rows + extra * (rows / 4096)]).unwrap()
        };
        assert_eq!(decoded_rows(&line(0)).concat().len(), 4096);
        assert!(error_message(line(1)).contains("4096"));
    }
    let nested =
        |depth| format!(r#"{{"board":[[1]],"x":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    assert_eq!(decoded_rows(&nested(127)), [[1]]);
    assert!(error_message(nested(128)).contains("limit of 128"));
    assert!(error_message(nested(1_000_000)).contains("limit of 128"));
}

#[test]
fn other_values_and_flat_lists_take_the_fast_path_and_are_written_back_alike() {
    let random = &mut Rng::new(4, 0);
    let mut solver = Solver::default();
    for _ in 0..2000 {
        let (empty, hole) =
            random.pick(&[(0, -1), (-1, -2), (-9, 0), (-65_535, -65_536), (-i32::MAX, -12)]);
        let values = CellValues::new(empty, Some(hole)).unwrap();
        let grid = with_holes(any_random_grid(&[1, 2, 5, 9, 17, 40], random), random);
        let notation = Notation { values, cols: Some(grid.cols) };
        let flat: Vec<i32> = grid.cells.iter().map(|&cell| values.value(cell)).collect();
        let form = random.pick(&[Form::Rows, Form::Flat]);
        let compact = match form {
            Form::Rows => serde_json::to_string(&Vec::from_iter(flat.chunks(grid.cols))).unwrap(),
            Form::Flat => serde_json::to_string(&flat).unwrap(),
        };
        let text = compact.replace(',', random.pick(&[",", ", ", " , "]));
        let padded = [text.as_bytes(), &[b'1'; SLACK]].concat();
        let decoded = notation.decode_fast(&padded, &mut solver, &mut Scratch::default());
        assert_eq!(decoded, Some((text.len(), form)), "{text}");
        assert_eq!(*solver.grid(), grid);
        let mut written = Buffer::default();
        notation.encode(&mut solver, form, &mut written);
        assert_eq!(*written, *compact.as_bytes());
        crosscheck::decoders(&damage(text.as_bytes(), random));
    }
}

#[test]
fn values_of_two_characters_take_their_own_decoder_and_nothing_else_passes_for_them() {
    let values = CellValues::new(-1, Some(-2)).unwrap();
    let cpu = Cpu::best();
    let coded_len = |text: &str| {
        let padded = [text.as_bytes(), &[b']'; SLACK]].concat();
        let mut codes = Buffer::default();
        let len = vectorized!(cpu, simd => normalize::to_codes(simd, &padded, values, &mut codes))?;
        vectorized!(cpu, simd => one_digit::decode_codes(simd, codes.with_slack(), &mut Planes::default()))?;
        Some(len)
    };
    let board = "[[14,-1, 0,-2,10,1,11,1,1,1,1,1,1], [-0,1,1,1,1,1,1,1,1,1,1,1,1]]";
    assert_eq!(coded_len(board), Some(board.len()));
    const PIECES: [&str; 9] = ["", "-", "0", "1", "2", "5", " ", "\u{80}", ":"];
    for at in 0..20 {
        for [a, b, c] in (0..9 * 9 * 9)
            .map(|index| [index / 81, index / 9 % 9, index % 9].map(|piece| PIECES[piece]))
        {
            crosscheck::decoders(format!("[[{}{a}{b}{c},1]]", "1,".repeat(at)).as_bytes());
        }
    }
}

#[test]
fn a_key_template_changes_no_result() {
    let records = [
        r#"{"id":7,"board":[[1,2]],"s":"a"}"#,
        r#"{"n":[1, 2],"board":[[1,22]]}"#,
        r#" {"i\u0064": 7, "board": [[1, 2]] , "a key that is too long to be guessed": 1} "#,
        r#"{"id": -7, "board": [[1, 2]], "s": {"board": 1}}"#,
    ];
    let random = &mut Rng::new(5, 0);
    for _ in 0..20_000 {
        let before = random.pick(&records).as_bytes();
        crosscheck::key_templates(before, &damage(before, random));
        crosscheck::key_templates(before, random.pick(&records).as_bytes());
    }
}

/// Returns the text of a list with each number put between `before` and `after`.
fn with_wrapped_numbers(list: &str, before: &str, after: &str) -> String {
    let pieces = list.as_bytes().chunk_by(|a, b| b"[], ".contains(a) == b"[], ".contains(b));
    let wrap = |piece: &[u8]| match str::from_utf8(piece).unwrap() {
        marks if b"[], ".contains(&piece[0]) => marks.into(),
        number => format!("{before}{number}{after}"),
    };
    pieces.map(wrap).collect()
}

#[test]
fn floats_quoted_cells_and_strings_take_the_fast_path() {
    let random = &mut Rng::new(6, 0);
    for _ in 0..400 {
        let values = CellValues::FOR_LEVELS;
        let mut grid = any_random_grid(&[1, 2, 5, 9, 17], random);
        if random.below(3) == 0 {
            grid = with_holes(grid, random);
        }
        let notation = Notation { values, cols: Some(grid.cols) };
        let flat = Vec::from_iter(grid.cells.iter().map(|&cell| values.value(cell)));
        let form = random.pick(&[Form::Rows, Form::Rows, Form::Flat]);
        let list = match form {
            Form::Rows => format!("{:?}", Vec::from_iter(flat.chunks(grid.cols))),
            Form::Flat => format!("{flat:?}"),
        };
        let list = list.replace(", ", random.pick(&[",", ", "]));
        let floats = with_wrapped_numbers(&list, "", ".0");
        let strings = [format!(r#""{list}""#), format!(r#""board = {floats}""#)];
        for text in [floats, with_wrapped_numbers(&list, "\"", "\"")].iter().chain(&strings) {
            let padded = [text.as_bytes(), &[b'"'; SLACK]].concat();
            for cpu in Cpu::available() {
                let mut solver = Solver::new(Engine::Simd(cpu));
                let decoded = notation.decode_fast(&padded, &mut solver, &mut Scratch::default());
                assert_eq!((decoded, solver.grid()), (Some((text.len(), form)), &grid), "{text}");
            }
            for _ in 0..4 {
                crosscheck::decoders(&damage(format!(r#"{{"board":{text}}}"#).as_bytes(), random));
            }
        }
    }
}

#[test]
fn nothing_else_passes_for_a_float_a_quoted_cell_or_a_string() {
    const PIECES: [&str; 8] = ["", "1", "0", ".", "\"", ",", "-", "\t"];
    let frames =
        [("[[1.0,", "]]"), ("[[\"1\",", "]]"), ("[", "\"]"), ("[", ".0]"), ("\"[[", "]]\"")];
    for (before, after) in frames {
        for index in 0..1 << 15 {
            let cells = [0, 3, 6, 9, 12].map(|shift| PIECES[(index >> shift) & 7]).concat();
            let line = format!(r#"{{"board":{before}{cells}{after}}}"#);
            let notation = Notation { values: CellValues::FOR_LEVELS, cols: Some(1) };
            let decode = |engine| crosscheck::decode(line.as_bytes(), notation, engine);
            assert_eq!(decode(Engine::default()), decode(Engine::Scalar), "{line}");
        }
    }
}
