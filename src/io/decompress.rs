//! Turns an input's bytes, as they are on the disk or in the pipe, into UTF-8 text.
//!
//! The [`Format`] is detected from the first bytes, and not from the file's name. An [`Archive`] (a
//! gzip or zstd file) is decompressed, and UTF-16 is converted, even inside one. Many other formats
//! are recognized only so that the error can say how to convert them.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use candymill_base::text::shell;
use encoding_rs::{DecoderResult, Encoding, UTF_16BE, UTF_16LE};

use super::archive::{Archive, Compression, ReadAhead};
use super::paths::has_parquet_name;
use super::source::STDIN_NAME;

pub type Stream = Box<dyn Read + Send>;

/// How many bytes a decoder reads from its input at a time.
pub const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// The input is the text itself, so offsets in the text are offsets in the input.
    Plain,
    Utf16,
    Archive,
    /// The input has no text. The stream yields its bytes as they are.
    Parquet,
}

/// Returns a stream of the text in `raw`, decompressed and converted from UTF-16 as needed, and
/// says how the text was stored. `read_ahead` is passed on to an [`Archive`].
///
/// Fails if the first bytes cannot be read, or if they show a format that is not supported. The
/// error's advice refers to the input as `name`. Later damage is reported by the stream's reads.
pub fn decoded(
    raw: Stream,
    name: &str,
    read_ahead: Option<Arc<ReadAhead>>,
) -> io::Result<(Stream, Storage)> {
    let (outer, stream) = sniff(raw, has_parquet_name(Path::new(name)))?;
    let is_archive = matches!(outer, Format::Archive(_));
    let (inner, stream) = match outer {
        Format::Archive(compression) => {
            sniff(Box::new(Archive::new(compression, stream, read_ahead)?), false)?
        }
        _ => (outer, stream),
    };
    let storage = |otherwise| if is_archive { Storage::Archive } else { otherwise };
    match inner {
        Format::Text => Ok((stream, storage(Storage::Plain))),
        Format::Utf16(encoding) => {
            Ok((Box::new(Utf16Reader::new(encoding, stream)), storage(Storage::Utf16)))
        }
        Format::Parquet if is_archive => {
            Err(io::Error::other("this unpacks to a Parquet file; unpack it first"))
        }
        Format::Parquet => Ok((stream, Storage::Parquet)),
        Format::Archive(_) => {
            Err(io::Error::other("this is compressed twice; unpack it once first"))
        }
        Format::Unsupported(unsupported) => {
            Err(io::Error::other(unsupported.describe(name, is_archive)))
        }
    }
}

/// Reads just enough of `stream` to detect its format. Returns the format, and a stream that starts
/// again from the first byte. With `is_named_parquet`, unknown bytes count as damaged Parquet.
fn sniff(mut stream: Stream, is_named_parquet: bool) -> io::Result<(Format, Stream)> {
    let mut head = [0; HEAD_BYTES];
    let mut len = 0;
    loop {
        let read = read_some(&mut stream, &mut head[len..])?;
        len += read;
        if let Some(format) = Format::detect(&head[..len], read == 0 || len == HEAD_BYTES) {
            let is_json = matches!(head[0], b'{' | b'[');
            let format = match format {
                Format::Text if is_named_parquet && !is_json => Format::Parquet,
                format => format,
            };
            return Ok((format, Box::new(Cursor::new(head).take(len as u64).chain(stream))));
        }
    }
}

/// Reads once, and tries again if a signal interrupts the read.
pub fn read_some(stream: &mut impl Read, into: &mut [u8]) -> io::Result<usize> {
    loop {
        match stream.read(into) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// A reader that converts UTF-16 to UTF-8, and fails on malformed text.
///
/// Neither of the crates for this job fits. encoding_rs_io replaces what is malformed, which would
/// change the user's data. encoding_rs_rw waits for more input when it has only a few bytes, which
/// would hold back the end of a line on a slow pipe.
struct Utf16Reader {
    source: BufReader<Stream>,
    decoder: encoding_rs::Decoder,
    /// The converted text that has not been read yet.
    text: Cursor<Vec<u8>>,
    /// The result of the latest conversion. An error is reported only once `text` has been read.
    state: DecoderResult,
    at_eof: bool,
}

impl Utf16Reader {
    fn new(encoding: &'static Encoding, stream: Stream) -> Self {
        Self {
            source: BufReader::with_capacity(READ_BYTES, stream),
            decoder: encoding.new_decoder_with_bom_removal(),
            text: Cursor::default(),
            state: DecoderResult::InputEmpty,
            at_eof: false,
        }
    }
}

impl Read for Utf16Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            if let DecoderResult::Malformed(..) = self.state {
                return Err(io::Error::other(
                    "the UTF-16 text is damaged or cut short, or text in another encoding was added to it",
                ));
            }
            if self.at_eof {
                break;
            }
            let units = self.source.fill_buf()?;
            self.at_eof = units.is_empty();
            let text = self.text.get_mut();
            // Two bytes become at most three. The extra is for a character that spanned two reads.
            text.resize(2 * units.len() + 8, 0);
            let (state, read, written) =
                self.decoder.decode_to_utf8_without_replacement(units, text, self.at_eof);
            text.truncate(written);
            self.text.set_position(0);
            self.source.consume(read);
            self.state = state;
        }
        self.text.read(into)
    }
}

/// The number of bytes that is enough to recognize any format. tar's `ustar` ends last.
const HEAD_BYTES: usize = 262;

/// The format of an input, as its first bytes show it.
#[derive(Clone, Copy)]
pub enum Format {
    /// UTF-8, or anything else that has no known signature.
    Text,
    Utf16(&'static Encoding),
    Archive(Compression),
    Parquet,
    Unsupported(Unsupported),
}

/// A format that is recognized only to tell the user how to convert it.
#[derive(Clone, Copy)]
pub struct Unsupported {
    /// The format's name as a message words it, such as "a tar archive".
    what: &'static str,
    advice: Advice,
}

#[derive(Clone, Copy)]
enum Advice {
    Fixed(&'static str),
    /// A function that words a command for the file of the given name. It returns `None` if the
    /// name cannot be quoted for a shell.
    Command(fn(&str) -> Option<String>),
}

const fn unsupported(what: &'static str, advice: &'static str) -> Format {
    Format::Unsupported(Unsupported { what, advice: Advice::Fixed(advice) })
}

const fn convertible(what: &'static str, command: fn(&str) -> Option<String>) -> Format {
    Format::Unsupported(Unsupported { what, advice: Advice::Command(command) })
}

const ZSTD: Format = Format::Archive(Compression::Zstd);
const TAR: Format = convertible("a tar archive", |file| {
    // Without `--force-local`, GNU tar takes what comes before a colon for a host. The tar of
    // Windows and macOS does not, and refuses that flag.
    let local = if cfg!(target_os = "linux") && file.contains(':') { " --force-local" } else { "" };
    Some(format!("unpack it with `tar{local} -xf {}`, and name the folder", shell::word(file)?))
});
const UTF_32: Format = unsupported("UTF-32", "save it as UTF-8");
const BZIP2: Format = unsupported("a bzip2 archive", "pipe it through `bzip2 -dc`");
const ZLIB: Format = unsupported("zlib data", "pipe it through `pigz -dz`");
const PICKLE: Format = unsupported("a Python pickle", "write each record with `json.dumps`");
const ARROW: Format = unsupported("an Arrow file", "export it as JSON lines");
const NUMPY: Format = convertible("a NumPy file", |file| {
    Some(format!(
        "convert it: python -c \"import numpy, sys; [print(board.tolist()) for board in \
         numpy.array(numpy.load(sys.argv[1]), ndmin=3)]\" {} > boards.ndjson",
        shell::word(file)?
    ))
});

/// The magic numbers of formats, as a prefix, the choices for the byte after it, and the format.
/// For example, bzip2 is `BZh` and then a digit from 1 to 9. The first entry that matches wins.
const SIGNATURES: [(&[u8], &[u8], Format); 28] = [
    (b"\x1f", b"\x8b", Format::Archive(Compression::Gzip)),
    (b"\x28\xb5\x2f", b"\xfd", ZSTD),
    (b"\xff\xfe\0", b"\0", UTF_32),
    (b"\0\0\xfe", b"\xff", UTF_32),
    (b"\xff", b"\xfe", Format::Utf16(UTF_16LE)),
    (b"\xfe", b"\xff", Format::Utf16(UTF_16BE)),
    (b"\xfd7zXZ", b"\0", unsupported("an xz archive", "pipe it through `xz -dc`")),
    (b"\x5d\0", b"\0", unsupported("an LZMA archive", "pipe it through `xz -dc`")),
    (b"BZh", b"123456789", BZIP2),
    (b"\x78", b"\x01\x5e\x9c\xda", ZLIB),
    (b"\x1f", b"\x9d", unsupported("an archive of `compress`", "pipe it through `gzip -dc`")),
    (b"\x04\x22\x4d", b"\x18", unsupported("an LZ4 archive", "pipe it through `lz4 -dc`")),
    (b"\xff\x06\0\0sNaPp", b"Y", unsupported("a Snappy archive", "unpack it first")),
    (
        b"PK\x03",
        b"\x04",
        unsupported("a zip archive, as .npz and .xlsx are too", "unpack it first"),
    ),
    (b"7z\xbc\xaf\x27", b"\x1c", unsupported("a 7z archive", "unpack it first")),
    (b"Rar!\x1a", b"\x07", unsupported("a RAR archive", "unpack it first")),
    (b"PAR", b"1", Format::Parquet),
    (b"PAR", b"E", unsupported("an encrypted Parquet file", "decrypt it first")),
    (b"\x93NUMP", b"Y", NUMPY),
    (b"ARROW1", b"\0", ARROW),
    (b"\xff\xff\xff", b"\xff", ARROW),
    (b"Obj", b"\x01", unsupported("an Avro file", "export it as JSON lines")),
    (b"\x89HDF", b"\r", unsupported("an HDF5 file", "write each `array.tolist()` as a line")),
    (
        b"SQLite format 3",
        b"\0",
        unsupported("an SQLite database", "export it with `sqlite3 -json`"),
    ),
    (b"\x80", b"\x02\x03\x04\x05", PICKLE),
    (b"\x89PN", b"G", unsupported("a PNG picture", "boards are read from JSON only")),
    (
        b"\x1e",
        b"{[",
        unsupported("JSON with an RS before each record", "pipe it through `tr -d '\\036'`"),
    ),
    (
        b"version https://git-lfs.github.com/spec",
        b"/",
        unsupported("a Git LFS pointer, not the data", "fetch that with `git lfs pull`"),
    ),
];

impl Format {
    /// Returns the format of an input that starts with `head`, or `None` if more bytes are needed.
    /// `is_complete` says that no more will be offered.
    ///
    /// This never asks for more than one line of text, so a slow pipe is not held up.
    pub fn detect(head: &[u8], is_complete: bool) -> Option<Self> {
        let first = match head.first() {
            None | Some(b'{' | b'[') => return Some(Self::Text),
            Some(&first) => first,
        };
        // A zstd file may open with a skippable frame, whose first byte is any of 0x50 to 0x5f.
        let skippable_frame = (&[0x50 | first & 15, 0x2a, 0x4d][..], &b"\x18"[..], ZSTD);
        for (start, last_bytes, format) in SIGNATURES.into_iter().chain([skippable_frame]) {
            if head.starts_with(start)
                && head.get(start.len()).is_some_and(|last| last_bytes.contains(last))
            {
                return Some(format);
            }
            if start.starts_with(head) && !is_complete {
                return None;
            }
            if start.starts_with(head) && matches!(format, Self::Archive(_)) {
                // The decoder will say that the archive is cut short.
                return Some(format);
            }
        }
        // A tar header opens with a name, which NULs pad.
        let end_of_name = head.iter().find(|&&byte| matches!(byte, 0 | b'\n' | b'{' | b'['));
        if end_of_name.is_some_and(|&byte| byte != 0) {
            return Some(Self::Text);
        }
        if head.len() == HEAD_BYTES && head.ends_with(b"ustar") {
            return Some(TAR);
        }
        is_complete.then_some(Self::Text)
    }
}

impl Unsupported {
    /// Returns the error message for the input called `name`. `in_archive` says that the format was
    /// found inside gzip or zstd.
    fn describe(self, name: &str, in_archive: bool) -> String {
        let advice = match self.advice {
            Advice::Fixed(advice) => advice.into(),
            Advice::Command(command) => {
                let named = if name == STDIN_NAME { None } else { command(name) };
                named.or_else(|| command("FILE")).unwrap_or_default()
            }
        };
        let verb = if in_archive { "unpacks to" } else { "is" };
        format!("this {verb} {}; {advice}", self.what)
    }
}
