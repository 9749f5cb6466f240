//! Holds reading with read-ahead to its reference, which is to stream every frame.

use std::io::{Cursor, Write};
use std::sync::mpsc::channel;
use std::thread;

use candymill_base::random::Rng;
use flate2::write::GzEncoder;

use super::*;
use crate::io::{Codec, Compressor};

/// What came out of an archive.
#[derive(Debug, PartialEq)]
struct Unpacked {
    text: Vec<u8>,
    error: Option<String>,
}

fn open(compression: Compression, stored: &[u8], read_ahead: Option<&Arc<ReadAhead>>) -> Archive {
    Archive::new(compression, Box::new(Cursor::new(stored.to_vec())), read_ahead.cloned()).unwrap()
}

fn new_read_ahead() -> Arc<ReadAhead> {
    Arc::new(ReadAhead::new(WindowBudget::new(1)))
}

/// Reads an archive to its end or its error. Before each read, a helper takes groups until
/// `max_groups` are waiting; with `None`, there is no read-ahead. Also returns how many it took.
fn unpack(compression: Compression, stored: &[u8], max_groups: Option<usize>) -> (Unpacked, usize) {
    let read_ahead = new_read_ahead();
    let stream = Box::new(Cursor::new(stored.to_vec()));
    let mut text = Vec::new();
    let mut helped = 0;
    let mut block = vec![0; 100_000];
    let opened = Archive::new(compression, stream, max_groups.map(|_| Arc::clone(&read_ahead)));
    let result = opened.and_then(|mut archive| {
        loop {
            while read_ahead.help(max_groups.unwrap_or(0)) {
                helped += 1;
            }
            match archive.read(&mut block)? {
                0 => return Ok(()),
                read => text.extend(&block[..read]),
            }
        }
    });
    (Unpacked { text, error: result.err().map(|error| error.to_string()) }, helped)
}

fn ours(codec: Codec, text: &[u8]) -> Vec<u8> {
    Compressor::new(codec).compress(text).unwrap().to_vec()
}

/// Returns a zstd frame that does not state the length of its text.
fn zstd_with_window(window_log: u32, text: &[u8]) -> Vec<u8> {
    let mut frame = zstd::Encoder::new(Vec::new(), 1).unwrap();
    frame.window_log(window_log).unwrap();
    frame.write_all(text).unwrap();
    frame.finish().unwrap()
}

/// Returns an archive of every kind of frame, and its text.
fn random_archive(compression: Compression, random: &mut Rng) -> (Vec<u8>, Vec<u8>) {
    let (mut stored, mut whole) = (Vec::new(), Vec::new());
    for _ in 0..1 + random.index(8) {
        let len = random.pick(&[0, 1, 255, 256, 3000, 70_000, 300_000]);
        let pattern = Vec::from_iter((0..random.pick(&[1, 900])).map(|_| random.index(256) as u8));
        let text = Vec::from_iter(pattern.into_iter().cycle().take(len));
        stored.extend(match (compression, random.index(5)) {
            (Compression::Gzip, 0) => {
                let mut member = GzEncoder::new(Vec::new(), flate2::Compression::fast());
                member.write_all(&text).unwrap();
                [member.finish().unwrap(), vec![0; random.index(3)]].concat()
            }
            (Compression::Gzip, _) => {
                let mut compressor = Compressor::new(Codec::Gzip);
                [&ours(Codec::Gzip, &text), compressor.ending(false).unwrap()].concat()
            }
            (Compression::Zstd, 0) => {
                [b"\x53\x2a\x4d\x18\x02\0\0\0hi".to_vec(), ours(Codec::Zstd, &text)].concat()
            }
            (Compression::Zstd, 1) => zstd_with_window(random.pick(&[10, 20, 30]), &text),
            (Compression::Zstd, _) => ours(Codec::Zstd, &text),
        });
        whole.extend(text);
    }
    (stored, whole)
}

#[test]
fn read_ahead_changes_neither_the_text_nor_the_error() {
    let random = &mut Rng::new(1, 0);
    let (mut groups, mut errors) = (0, 0);
    for _ in 0..400 {
        let compression = random.pick(&[Compression::Gzip, Compression::Zstd]);
        let (mut stored, text) = random_archive(compression, random);
        let (sound, helped) = unpack(compression, &stored, Some(3));
        assert!(sound == Unpacked { text, error: None });
        groups += helped;

        let at = random.index(stored.len());
        match random.index(3) {
            0 => stored.truncate(at),
            _ => stored[at] ^= 1 << random.index(8),
        }
        let [streamed, alone, helped] =
            [None, Some(0), Some(3)].map(|max_groups| unpack(compression, &stored, max_groups).0);
        assert!(alone == helped);
        assert_eq!(alone.error, streamed.error);
        // A decoder drops the text of the read that fails, and the two read in different sizes.
        let shared = alone.text.len().min(streamed.text.len());
        assert!(alone.text[..shared] == streamed.text[..shared]);
        assert!(alone.error.is_some() || alone.text.len() == streamed.text.len());
        errors += usize::from(alone.error.is_some());
    }
    assert!(groups > 200 && errors > 200, "{groups} groups, {errors} errors");
}

#[test]
fn a_wrong_length_in_a_header_hides_no_member() {
    let member = ours(Codec::Gzip, b"[[1]]\n");
    let mut stored = member.repeat(4);
    stored[member.len() + BGZF_HEADER.len()] += member.len() as u8;
    let unpacked = unpack(Compression::Gzip, &stored, Some(1)).0;
    assert_eq!(unpacked, Unpacked { text: b"[[1]]\n".repeat(4), error: None });
}

#[test]
fn ordinary_members_with_one_header_are_read_ahead_even_if_their_text_has_that_header() {
    let member = |text: &[u8]| {
        let mut member = GzEncoder::new(Vec::new(), flate2::Compression::none());
        member.write_all(text).unwrap();
        member.finish().unwrap()
    };
    let plain = vec![b'a'; 200_000];
    let texts = [&plain[..], &plain, &plain, &plain, &member(b"inner"), &plain];
    let (unpacked, helped) = unpack(Compression::Gzip, &texts.map(member).concat(), Some(2));
    assert!(unpacked == Unpacked { text: texts.concat(), error: None } && helped >= 2);
}

#[test]
fn a_lone_frame_and_huge_frames_are_streamed() {
    let small = ours(Codec::Zstd, &vec![b'a'; 300_000]);
    assert_eq!(unpack(Compression::Zstd, &small, Some(9)).1, 0);

    let text = vec![b'b'; 40 << 20];
    // Each of the last two needs the whole budget for its window, so the first must give it back.
    let huge = [ours(Codec::Zstd, &text), zstd_with_window(30, &text).repeat(2)].concat();
    let stored = [&small[..], &huge, &small.repeat(5)].concat();
    let (unpacked, helped) = unpack(Compression::Zstd, &stored, Some(9));
    assert_eq!((unpacked.text.len(), unpacked.error), (6 * 300_000 + 3 * text.len(), None));
    // The reader itself takes the first group after a streamed frame.
    assert_eq!(helped, 4);
}

#[test]
fn helpers_go_no_further_ahead_than_they_are_told() {
    let read_ahead = new_read_ahead();
    let stored = ours(Codec::Gzip, &vec![b'a'; 4 << 20]);
    let mut archive = open(Compression::Gzip, &stored, Some(&read_ahead));
    archive.read_exact(&mut vec![0; 100_000]).unwrap();
    assert_eq!(
        [2, 2, 2, 3].map(|max_groups| read_ahead.help(max_groups)),
        [true, true, false, true]
    );
}

#[test]
fn only_one_archive_at_a_time_has_a_window_that_fills_the_budget() {
    let windows = WindowBudget::new(2);
    let [first, second, third] = [(); 3].map(|()| Arc::new(ReadAhead::new(Arc::clone(&windows))));
    let huge = zstd_with_window(30, &vec![b'a'; 40 << 20]);
    let holder = open(Compression::Zstd, &huge, Some(&first));
    // A small frame needs no window, whatever its header asks for.
    open(Compression::Zstd, &zstd_with_window(30, b"[[1]]"), Some(&third));

    let (events, seen) = channel();
    thread::scope(|scope| {
        scope.spawn(|| {
            open(Compression::Zstd, &huge, Some(&second));
            events.send("opened").unwrap();
        });
        // This gives the other thread time to get past the budget, if it wrongly can.
        unpack(Compression::Zstd, &huge, None);
        events.send("released").unwrap();
        drop(holder);
    });
    assert_eq!(Vec::from_iter(seen.try_iter()), ["released", "opened"]);
}

#[test]
fn a_failed_read_comes_after_the_text_before_it() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::from_raw_os_error(5))
        }
    }
    let stream = Cursor::new(ours(Codec::Zstd, b"[[1]]\n").repeat(3)).chain(Broken);
    let opened = Archive::new(Compression::Zstd, Box::new(stream), Some(new_read_ahead()));
    let mut text = String::new();
    let error = opened.unwrap().read_to_string(&mut text).unwrap_err();
    assert_eq!((text, error.raw_os_error()), ("[[1]]\n".repeat(3), Some(5)));
}
