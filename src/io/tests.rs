//! Tests of reading from end to end: bytes go through decompression and framing, at many read
//! sizes, and must come out as the expected records.

use std::io::Write;

use candymill_base::random::Rng;
use candymill_board::testing::damage;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Chunk, Input, Reader};
use crate::crosscheck::{self, Framed, frames_with};
use crate::pipeline::Records;

const LIMIT: usize = 1 << 20;

fn frames(bytes: &[u8], read_bytes: usize, chunk_bytes: usize, limit: usize) -> Framed {
    frames_with(Records::new, bytes, read_bytes, chunk_bytes, limit)
}

/// Returns the records of `bytes`, after checking that many read sizes give the same ones.
fn framed(bytes: impl AsRef<[u8]>, limit: usize) -> Framed {
    for read_bytes in (1..24).chain([1000]) {
        crosscheck::framing(bytes.as_ref(), read_bytes, limit);
    }
    frames(bytes.as_ref(), usize::MAX, 4096, limit)
}

#[track_caller]
fn assert_records(bytes: impl AsRef<[u8]>, expected: &[(u64, &str)]) {
    let records = expected
        .iter()
        .zip(1..)
        .map(|(&(line, text), number)| (line, number, text.into()))
        .collect();
    assert_eq!(framed(bytes, LIMIT), Framed { records, broken_at: None, undecodable: false });
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut member = GzEncoder::new(Vec::new(), Compression::default());
    member.write_all(text).unwrap();
    member.finish().unwrap()
}

fn zstd(text: &[u8]) -> Vec<u8> {
    zstd::encode_all(text, 0).unwrap()
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn blank_lines_count_and_boms_and_line_ends_are_dropped() {
    assert_records(
        "\u{feff}\r\n[[1]]\r\n \t\n\u{feff}\u{feff}[[2]]",
        &[(2, "[[1]]"), (4, "[[2]]")],
    );
    assert_records("\u{feff} \n\n", &[]);
}

#[test]
fn unicode_line_separators_end_no_line() {
    assert_records("{\"a\":\"\u{2028}\u{85}\"}\n", &[(1, "{\"a\":\"\u{2028}\u{85}\"}")]);
}

#[test]
fn a_document_holds_records_and_arrays_of_them() {
    assert_records(
        "[\n {\"a\":\"]\\\"\"},\n [[1],\n[2]], 7 ,\"x\"]\n[]\u{feff}[[[3]]] [[4]]",
        &[
            (2, "{\"a\":\"]\\\"\"}"),
            (3, "[[1],\n[2]]"),
            (4, "7"),
            (4, "\"x\""),
            (5, "[[3]]"),
            (5, "[[4]]"),
        ],
    );
    assert_records(" [ ]", &[]);
}

#[test]
fn a_first_value_that_completes_over_several_lines_makes_a_document() {
    assert_records("\n[[1],\n [2]]\n{\n}{}", &[(2, "[[1],\n [2]]"), (4, "{\n}"), (5, "{}")]);
}

#[test]
fn a_first_value_that_breaks_spoils_only_its_line() {
    assert_records("{\"board\":[[1,\n{}\n{}\n", &[(1, "{\"board\":[[1,"), (2, "{}"), (3, "{}")]);
    assert_records("{\"a\":\"cut\n{}", &[(1, "{\"a\":\"cut"), (2, "{}")]);
    assert_records("[[1],\n", &[(1, "[[1],")]);
}

#[test]
fn bad_utf8_does_not_hide_that_the_first_value_breaks() {
    assert_records(b"{\"a\":\"caf\xc3\n{}", &[(1, "{\"a\":\"caf\u{fffd}"), (2, "{}")]);
    assert_records(
        b"{\"\xe9\":[[1,2\n[[1]]\n2]]}",
        &[(1, "{\"\u{fffd}\":[[1,2"), (2, "[[1]]"), (3, "2]]}")],
    );
}

#[test]
fn bad_utf8_does_not_hide_that_a_document_breaks() {
    let text = b"[\n{\"\xff\":1,\n\"board\" [[1]]},\n{}]";
    for read_bytes in [1, usize::MAX] {
        assert_eq!(frames(text, read_bytes, 1 << 16, 1 << 20).broken_at, Some((2, 1)));
    }
}

#[test]
fn a_label_takes_the_matrix_under_it_and_nothing_else() {
    assert_records(
        "board =\n[[1]]\nboard =\n{}\nInput:\n\nx =\n [[2]]\ntitle\n[[3]]",
        &[
            (1, "board =\n[[1]]"),
            (3, "board ="),
            (4, "{}"),
            (5, "Input:\n\nx =\n [[2]]"),
            (9, "title"),
            (10, "[[3]]"),
        ],
    );
}

#[test]
fn a_labelled_matrix_may_span_lines_unless_it_breaks() {
    for pasted in [
        "Input: board =\n[[1,2,3],\n[4,4,4]]",
        "board = [[1,2,3],\r\n         [4,4,4]]",
        "board =\n[\n  [1,2,3]\n ,[4,4,4]\n]",
        &format!("Output: [{}[2]]", format!("[{}1],\n", "1,".repeat(200)).repeat(2)),
    ] {
        let next_line = pasted.lines().count() as u64 + 1;
        assert_records(pasted, &[(1, pasted)]);
        assert_records(format!("\u{feff}{pasted}\r\n[[5]]"), &[(1, pasted), (next_line, "[[5]]")]);
    }
    assert_records(
        "board = [[1],\n{}\n{}\nboard =\n[[2],\nboard = [[3],\n[4]",
        &[
            (1, "board = [[1],"),
            (2, "{}"),
            (3, "{}"),
            (4, "board =\n[[2],"),
            (6, "board = [[3],"),
            (7, "[4]"),
        ],
    );
}

#[test]
fn a_labelled_matrix_past_the_limit_is_one_bad_record() {
    let text = format!("board = [\n{}[1]]\n{{}}", "[1],\n".repeat(50_000));
    for read_bytes in [1000, usize::MAX] {
        let records = frames(text.as_bytes(), read_bytes, 4096, 2000).records;
        assert_eq!(records, [(1, 1, text[..1024].into()), (50_003, 2, "{}".into())]);
    }
}

#[test]
fn text_that_was_read_far_ahead_is_carried_a_chunk_at_a_time() {
    let text = format!("{{\"a\":[\n{}", "1,\n".repeat(50_000));
    let input = Input::from_stream("input", std::io::Cursor::new(text));
    let mut reader = Reader::new(vec![input], LIMIT, 20_000);
    let mut records = 0;
    let mut copied = 0;
    loop {
        let mut chunk = Chunk::default();
        if !reader.fill(&mut chunk).unwrap() {
            break;
        }
        records += std::iter::from_fn(|| chunk.next_frame()).count();
        copied += chunk.bytes.footprint();
    }
    assert_eq!(records, 50_001);
    assert!(copied < 4 * 150_000, "{copied} bytes");
}

#[test]
fn a_line_of_several_records_gives_each() {
    assert_records(
        "{}\n{\"a\":\"}{\"}{\"b\":{}} \u{feff}[[1]][[2]]\r\n [3]\t{}{\"cut\":\n{\"a\":\"}{\"}\n{},{}\n{1}{}",
        &[
            (1, "{}"),
            (2, "{\"a\":\"}{\"}"),
            (2, "{\"b\":{}}"),
            (2, "[[1]]"),
            (2, "[[2]]"),
            (3, " [3]"),
            (3, "{}"),
            (3, "{\"cut\":"),
            (4, "{\"a\":\"}{\"}"),
            (5, "{},{}"),
            (6, "{1}{}"),
        ],
    );
}

#[test]
fn the_limit_is_for_each_record_of_a_line() {
    let text = format!("{{}}\n{}\n{{}}", "{\"a\":1}[[2]]".repeat(20_000));
    for (read_bytes, chunk_bytes) in
        [(7, 22), (5000, 4096), (usize::MAX, 50_000), (usize::MAX, LIMIT)]
    {
        let records = frames(text.as_bytes(), read_bytes, chunk_bytes, 10).records;
        assert_eq!(records[40_000..], [(2, 40_001, "[[2]]".into()), (3, 40_002, "{}".into())]);
    }
}

#[test]
fn framing_is_decided_once() {
    assert_records(
        "[[1]]\n[[1],\n[2]]\n[{}]",
        &[(1, "[[1]]"), (2, "[[1],"), (3, "[2]]"), (4, "[{}]")],
    );
}

#[test]
fn broken_syntax_ends_a_document_at_its_line_and_record() {
    for rest in [
        "",
        ",",
        ",]",
        " {}]",
        ",{\"a\":1\n2}]",
        ",{\"a\":\"x\n\"}]",
        ",{\"a\":[1},{}]",
        ",{\"a\":",
        ",tru]",
        "]]",
        "]x",
    ] {
        let Framed { records, broken_at, .. } = framed(format!("[{{}}\n{rest}"), LIMIT);
        assert_eq!((records.len(), broken_at), (1, Some((2, 2))), "{rest}");
    }
}

#[test]
fn an_oversized_record_keeps_its_start_and_spoils_no_other() {
    let long = format!("{{\"a\":\"{}\"}}", "x".repeat(3 * LIMIT));
    for input in [format!("{{}}\n{long}\n{{}}"), format!("[{{}},\n{long},\n{{}}]")] {
        let records = vec![(1, 1, "{}".into()), (2, 2, long[..1024].into()), (3, 3, "{}".into())];
        assert_eq!(frames(input.as_bytes(), 5000, 4096, 2000).records, records);
    }
}

#[test]
fn archives_and_utf16_give_the_same_text() {
    let text = "{\"a\":\"é😀\"}\n[[2]]\n";
    let (start, rest) = text.as_bytes().split_at(8);
    for bytes in [
        [gzip(start), gzip(b""), vec![0; 9], gzip(rest), vec![0; 600]].concat(),
        [b"\x5a\x2a\x4d\x18\x02\0\0\0hi".to_vec(), zstd(start), zstd(rest)].concat(),
        utf16(text, u16::to_le_bytes),
        gzip(&utf16(text, u16::to_be_bytes)),
    ] {
        assert_records(bytes, &[(1, "{\"a\":\"é😀\"}"), (2, "[[2]]")]);
    }
}

#[test]
fn an_archive_cut_at_any_byte_is_an_error() {
    for archive in [gzip(b"[[1]]\n[[2]]"), zstd(b"[[1]]\n[[2]]")] {
        for len in 1..archive.len() {
            assert!(frames(&archive[..len], usize::MAX, 4096, LIMIT).undecodable, "{len}");
        }
    }
}

#[test]
fn what_cannot_be_decoded_is_an_error() {
    let text = utf16("[[1]]", u16::to_le_bytes);
    let trailing_junk = [gzip(b"[[1]]"), b"and then some junk".to_vec()].concat();
    for bytes in [
        &text[..text.len() - 1],
        b"\xff\xfe\x00\xd8a\0",
        b"\xff\xfe\0\0[\0\0\0",
        b"PK\x03\x04",
        // A zstd frame with a line in its first block, and damage in its second.
        b"(\xb5/\xfdPY], \0\0\0\0\xef\n<\0;\n\0\xfd",
        &trailing_junk,
    ] {
        assert!(framed(bytes, LIMIT).undecodable, "{bytes:?}");
    }
}

#[test]
fn damaged_inputs_are_framed_the_same_however_they_arrive() {
    let random = &mut Rng::new(1, 0);
    let inputs = [
        "\u{feff}{\"board\":[[1]]}\r\n\n[[2,3]]\n",
        "[\n{\"a\":\"\\\"]\",\n\"board\":[[1]]},[[2]],3]\n[]",
        "{\"board\":\n[[1]]}\n[\n[2]]",
        "{\n\"a\":1}\n{}",
        "[[1]]\n{\"a\":\"}{\"}{}\u{feff}[[2]] [3]{\"b\":{}}\r\n{}{}",
        "{\"a\":1}{\"b\":[2]} {}\n{\"c\":\n3}[{},{}]\nx\n{}",
        "Input: board =\n[[1]]\nOutput:\n\n[[2]]\nboard =",
        "board = [[1,2],\n[3,4]\n]\nInput: board =\n[\n[\"5\"]]\n{}",
        "[[[1000, 2000, 3000, 4000, 5000, 6000, 7000]],\n[[1,2,3,4,5,6,7,8,9]]]",
    ];
    for _ in 0..10_000 {
        let damaged = damage(random.pick(&inputs).as_bytes(), random);
        crosscheck::framing(&damaged, 1 + random.index(9), random.pick(&[4, 12, LIMIT]));
    }
}

/// Frames the records as a level file, each on a line of its own, and expects to get them back.
#[track_caller]
fn assert_levels(records: &[&str]) {
    for (start, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let records = Vec::from_iter(records.iter().map(|record| record.replace('\n', line_end)));
        let text = format!("{start}{}", records.join(line_end));
        framed(&text, LIMIT);
        let mut line = 1;
        let mut expected = Vec::new();
        for (record, number) in records.iter().zip(1..) {
            expected.push((line, number, record.trim().to_owned()));
            line += record.split('\n').count() as u64;
        }
        let found = frames_with(Records::for_levels, text.as_bytes(), usize::MAX, 4096, LIMIT);
        assert_eq!((found.records, found.broken_at), (expected, None));
    }
}

#[test]
fn levels_take_one_line_or_many_in_any_mix() {
    let pretty = "{\n \"a\": [\n  {}\n ]\n}";
    assert_levels(&["{}", pretty, "{\"a\":1,\n\"b\":\n{}}\n", "  {}", pretty, "7", "{}"]);

    let text = b"{}{\n} {}\n[\n {\n },\n {}\n] {}\n[{}]";
    framed(text, LIMIT);
    let found = frames_with(Records::for_levels, text, usize::MAX, 4096, LIMIT).records;
    assert_eq!(Vec::from_iter(found.iter().map(|record| record.0)), [1, 1, 2, 4, 6, 7, 8]);
}

#[test]
fn a_broken_level_is_one_record_and_takes_no_other_with_it() {
    for broken in [
        "{\"a\":",
        "{\"a\":[[1,",
        "{\"a\":\"cut",
        "{\"a\":1,}",
        "{\"a\":1},",
        "{\"a\":1 \"b\":2,\n \"c\":3}",
        "{\"a\":{}},\n \"b\":2}",
        "{\n \"a\": [\n  {},\n  {},\n ]\n}",
        "{\n\"a\": [\n[1],\n[2]\n}",
        "{\n \"a\": 1",
    ] {
        assert_levels(&[broken, "{}", broken, broken, "{\n}", broken]);
        assert_levels(&[&format!("  {}", broken.replace('\n', "\n  ")), "  {}"]);
    }
}

#[test]
fn a_level_past_the_limit_is_one_bad_record() {
    for (rows, ending) in [(1000, "[1]]}"), (1000, "]}"), (300_000, "[1]]}"), (300_000, "")] {
        let text = format!("{{\"a\":[\n{}{ending}\n{{}}", "[1],\n".repeat(rows));
        for read_bytes in [1000, usize::MAX] {
            let found = frames_with(Records::for_levels, text.as_bytes(), read_bytes, 4096, 2000);
            let expected = [(1, 1, text[..1024].into()), (rows as u64 + 3, 2, "{}".into())];
            assert_eq!(found.records, expected);
        }
    }
}
