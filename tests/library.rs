//! Tests of the library's public API that its doctests do not cover, mostly of its errors.

use std::io::{self, Write};

use candymill::{Board, BoardError, Error, Options, process};

#[test]
fn invalid_rows_give_an_error_that_says_why() {
    assert_eq!(Board::from_rows::<[u32; 1]>(&[]), Err(BoardError::Empty));
    assert_eq!(Board::from_rows(&[[]]), Err(BoardError::Empty));
    assert_eq!(Board::from_rows(&[[1; 4097]]), Err(BoardError::TooLarge));
    assert!(matches!(
        Board::from_rows(&[vec![1], vec![1, 2]]),
        Err(BoardError::Ragged { row: 1, len: 2, cols: 1, .. })
    ));
    assert!(matches!(
        Board::from_rows(&[[1, 1 << 31]]),
        Err(BoardError::CellTooLarge { row: 0, col: 1, .. })
    ));
}

#[test]
fn boards_are_equal_by_their_cells() {
    let mut board = Board::from_rows(&[[900, 900, 900, 1]]).unwrap();
    board.stabilize();
    assert_eq!(board, Board::from_rows(&[[0, 0, 0, 1]]).unwrap());
    assert_ne!(board, Board::from_rows(&[[0, 0], [0, 1]]).unwrap());
}

#[test]
fn a_bad_record_is_reported_with_its_line_after_the_earlier_results_are_written() {
    let mut output = Vec::new();
    let result = process(&b"[[1]]\n\n[[-1]]\n[[2]]"[..], &mut output, &Options::default());
    assert!(matches!(result, Err(Error::BadRecord(bad)) if (bad.line, bad.record) == (3, 2)));
    assert_eq!(output, b"{\"board\":[[1]],\"rounds\":0,\"crushed\":0}\n");
}

#[test]
fn a_write_error_seen_only_at_the_end_is_an_error() {
    struct FailsOnFlush;
    impl Write for FailsOnFlush {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Err(io::ErrorKind::StorageFull.into())
        }
    }
    assert!(matches!(
        process(&b"[[1]]"[..], FailsOnFlush, &Options::default()),
        Err(Error::Write { .. })
    ));
}

#[test]
fn advice_names_a_setting_without_a_shells_quotes() {
    let record = br#"{"a b":{"board":[[1]]}}"#;
    let error = candymill::process(&record[..], std::io::sink(), &Default::default()).unwrap_err();
    assert!(error.to_string().ends_with("set `field` to a b.board"), "{error}");
}
