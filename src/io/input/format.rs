//! Tells an input's format by its first bytes.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::source::STDIN_NAME;
use candymill_base::shell;

/// Enough for any signature. That of tar ends here, after the first member's name.
pub const HEAD_BYTES: usize = 262;

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Utf16(&'static Encoding),
    Gzip,
    Zstd,
    Foreign(Foreign),
}

/// A format that is not read.
#[derive(Clone, Copy)]
pub struct Foreign {
    what: &'static str,
    advice: Advice,
}

#[derive(Clone, Copy)]
enum Advice {
    Fixed(&'static str),
    /// Takes the file's name, and gives `None` if that cannot be put in a command.
    Command(fn(&str) -> Option<String>),
}

const fn foreign(what: &'static str, advice: &'static str) -> Format {
    Format::Foreign(Foreign { what, advice: Advice::Fixed(advice) })
}

const fn convertible(what: &'static str, command: fn(&str) -> Option<String>) -> Format {
    Format::Foreign(Foreign { what, advice: Advice::Command(command) })
}

const TAR: Format = convertible("a tar archive", |file| {
    // Without the option, GNU tar takes what comes before a colon for a host.
    let local = if file.contains(':') { " --force-local" } else { "" };
    Some(format!("unpack it with `tar{local} -xf {}`, and name the folder", shell::word(file)?))
});
const UTF_32: Format = foreign("UTF-32", "save it as UTF-8");
const BZIP2: Format = foreign("a bzip2 archive", "pipe it through `bzip2 -dc`");
const ZLIB: Format = foreign("zlib data", "pipe it through `pigz -dz`");
const PICKLE: Format = foreign("a Python pickle", "write each record with `json.dumps`");
const ARROW: Format = foreign("an Arrow file", "export it as JSON lines");
const PARQUET: Format = convertible("a Parquet file", |file| {
    let file = file.replace('\'', "''");
    let query = format!("COPY (FROM read_parquet('{file}')) TO 'boards.ndjson'");
    Some(format!("convert it: duckdb -c {}", shell::word(&query)?))
});
const NUMPY: Format = convertible("a NumPy file", |file| {
    Some(format!(
        "convert it: python -c \"import numpy, sys; [print(board.tolist()) for board in \
         numpy.array(numpy.load(sys.argv[1]), ndmin=3)]\" {} > boards.ndjson",
        shell::word(file)?
    ))
});

/// Each is some bytes, then one of a few more. The first that fits counts.
const SIGNATURES: [(&[u8], &[u8], Format); 27] = [
    (b"\x1f", b"\x8b", Format::Gzip),
    (b"\x28\xb5\x2f", b"\xfd", Format::Zstd),
    (b"\xff\xfe\0", b"\0", UTF_32),
    (b"\0\0\xfe", b"\xff", UTF_32),
    (b"\xff", b"\xfe", Format::Utf16(UTF_16LE)),
    (b"\xfe", b"\xff", Format::Utf16(UTF_16BE)),
    (b"\xfd7zXZ", b"\0", foreign("an xz archive", "pipe it through `xz -dc`")),
    (b"\x5d\0", b"\0", foreign("an LZMA archive", "pipe it through `xz -dc`")),
    (b"BZh", b"123456789", BZIP2),
    (b"\x78", b"\x01\x5e\x9c\xda", ZLIB),
    (b"\x1f", b"\x9d", foreign("an archive of `compress`", "pipe it through `gzip -dc`")),
    (b"\x04\x22\x4d", b"\x18", foreign("an LZ4 archive", "pipe it through `lz4 -dc`")),
    (b"\xff\x06\0\0sNaPp", b"Y", foreign("a Snappy archive", "unpack it first")),
    (b"PK\x03", b"\x04", foreign("a zip archive, as .npz and .xlsx are too", "unpack it first")),
    (b"7z\xbc\xaf\x27", b"\x1c", foreign("a 7z archive", "unpack it first")),
    (b"Rar!\x1a", b"\x07", foreign("a RAR archive", "unpack it first")),
    (b"PAR1", b"\x15", PARQUET),
    (b"\x93NUMP", b"Y", NUMPY),
    (b"ARROW1", b"\0", ARROW),
    (b"\xff\xff\xff", b"\xff", ARROW),
    (b"Obj", b"\x01", foreign("an Avro file", "export it as JSON lines")),
    (b"\x89HDF", b"\r", foreign("an HDF5 file", "write each `array.tolist()` as a line")),
    (b"SQLite format 3", b"\0", foreign("an SQLite database", "export it with `sqlite3 -json`")),
    (b"\x80", b"\x02\x03\x04\x05", PICKLE),
    (b"\x89PN", b"G", foreign("a PNG picture", "boards are read from JSON only")),
    (
        b"\x1e",
        b"{[",
        foreign("JSON with an RS before each record", "pipe it through `tr -d '\\036'`"),
    ),
    (
        b"version https://git-lfs.github.com/spec",
        b"/",
        foreign("a Git LFS pointer, not the data", "fetch that with `git lfs pull`"),
    ),
];

impl Format {
    /// The format that `head` shows, or `None` if more bytes are needed and some may come.
    /// No more than a line is asked for, so a slow pipe is not held up.
    pub fn of(head: &[u8], is_all: bool) -> Option<Self> {
        let first = match head.first() {
            None | Some(b'{' | b'[') => return Some(Self::Text),
            Some(&first) => first,
        };
        // To a zstd decoder, any of sixteen first bytes can open a skippable frame.
        let skippable_frame = (&[0x50 | first & 15, 0x2a, 0x4d][..], &b"\x18"[..], Self::Zstd);
        for (start, lasts, format) in SIGNATURES.into_iter().chain([skippable_frame]) {
            if head.starts_with(start)
                && head.get(start.len()).is_some_and(|last| lasts.contains(last))
            {
                return Some(format);
            }
            if start.starts_with(head) && !is_all {
                return None;
            }
            if start.starts_with(head) && matches!(format, Self::Gzip | Self::Zstd) {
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
        is_all.then_some(Self::Text)
    }
}

impl Foreign {
    pub fn describe(self, name: &str, in_archive: bool) -> String {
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
