//! Raw bytes to UTF-8: archives and UTF-16, both told by content.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_16BE, UTF_16LE};
use flate2::bufread::GzDecoder;

type Stream = Box<dyn Read + Send>;

const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
enum Format {
    Text,
    Utf16(&'static Encoding),
    Gzip,
    Zstd,
    /// Not supported, with what to do about it.
    Foreign(&'static str),
}

/// No signature starts like JSON, so an ordinary first line is never held up to look for one.
const SIGNATURES: [(&[u8], Format); 11] = [
    (b"\x1f\x8b", Format::Gzip),
    (b"\x28\xb5\x2f\xfd", Format::Zstd),
    (b"\xff\xfe\0\0", Format::Foreign("this is UTF-32; save it as UTF-8")),
    (b"\0\0\xfe\xff", Format::Foreign("this is UTF-32; save it as UTF-8")),
    (b"\xff\xfe", Format::Utf16(UTF_16LE)),
    (b"\xfe\xff", Format::Utf16(UTF_16BE)),
    (b"\xfd7zXZ\0", Format::Foreign("this is an xz archive; pipe it through `xz -dc`")),
    (b"BZh9", Format::Foreign("this is a bzip2 archive; pipe it through `bzip2 -dc`")),
    (b"PK\x03\x04", Format::Foreign("this is a zip archive; unpack it first")),
    (b"PAR1\x15", Format::Foreign("this is a Parquet file; export it as JSON lines")),
    (
        b"\x93NUMPY",
        Format::Foreign("this is a NumPy file; write each `array.tolist()` as a line of JSON"),
    ),
];

/// The text in `raw`, and whether it comes out of an archive.
pub fn decoded(raw: Stream) -> io::Result<(Stream, bool)> {
    let (outer, stream) = sniff(raw)?;
    let is_archive = matches!(outer, Format::Gzip | Format::Zstd);
    let (inner, stream) = match outer {
        Format::Gzip => sniff(Box::new(Archive("gzip", Gzip::new(stream))))?,
        Format::Zstd => {
            let mut frames = zstd::Decoder::new(stream)?;
            frames.window_log_max(if cfg!(target_pointer_width = "64") { 31 } else { 30 })?;
            sniff(Box::new(Archive("zstd", frames)))?
        }
        _ => (outer, stream),
    };
    match inner {
        Format::Text => Ok((stream, is_archive)),
        Format::Utf16(encoding) => Ok((Box::new(Utf16::new(encoding, stream)), is_archive)),
        Format::Gzip | Format::Zstd => {
            Err(io::Error::other("this is compressed twice; unpack it once first"))
        }
        Format::Foreign(advice) => Err(io::Error::other(advice)),
    }
}

/// Reads just enough to tell the format, and gives the stream back whole.
fn sniff(mut stream: Stream) -> io::Result<(Format, Stream)> {
    let (mut head, mut len) = ([0; 8], 0);
    loop {
        let read = read_some(&mut stream, &mut head[len..])?;
        len += read;
        if let Some(format) = format_of(&head[..len], read == 0) {
            return Ok((format, Box::new(Cursor::new(head).take(len as u64).chain(stream))));
        }
    }
}

/// The format that `head` shows, or `None` if more bytes are needed to tell.
fn format_of(head: &[u8], ended: bool) -> Option<Format> {
    let Some(first) = head.first() else { return Some(Format::Text) };
    let skippable_frame = [0x50 | first & 15, 0x2a, 0x4d, 0x18];
    for (signature, format) in SIGNATURES.into_iter().chain([(&skippable_frame[..], Format::Zstd)])
    {
        if head.starts_with(signature) {
            return Some(format);
        }
        if signature.starts_with(head) {
            if !ended {
                return None;
            }
            if matches!(format, Format::Gzip | Format::Zstd) {
                // The decoder will say that the archive is cut short.
                return Some(format);
            }
        }
    }
    Some(Format::Text)
}

/// One read that a signal does not cut short.
pub fn read_some(stream: &mut impl Read, into: &mut [u8]) -> io::Result<usize> {
    loop {
        match stream.read(into) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// LargeBoard a decoder's errors.
struct Archive<R>(&'static str, R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.1.read(into).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            ErrorKind::Interrupted => error,
            ErrorKind::UnexpectedEof => {
                io::Error::other(format!("the {} archive is cut short", self.0))
            }
            _ => io::Error::other(format!("the {} archive is damaged: {error}", self.0)),
        })
    }
}

/// Every member of a gzip file. flate2's own reader for that takes zero padding for a bad header.
struct Gzip(GzDecoder<BufReader<Stream>>);

impl Gzip {
    fn new(stream: Stream) -> Self {
        Self(GzDecoder::new(BufReader::with_capacity(READ_BYTES, stream)))
    }
}

impl Read for Gzip {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.0.read(into)?;
            if read > 0 || into.is_empty() {
                return Ok(read);
            }
            let source = self.0.get_mut();
            let rest = source.fill_buf()?;
            match rest.first() {
                None => return Ok(0),
                Some(0) => {
                    let padding = rest.iter().take_while(|&&byte| byte == 0).count();
                    source.consume(padding);
                }
                Some(0x1f) => {
                    let nothing = BufReader::with_capacity(0, Box::new(io::empty()) as Stream);
                    self.0 = GzDecoder::new(std::mem::replace(source, nothing));
                }
                Some(_) => return Err(io::Error::other("other data follows its end")),
            }
        }
    }
}

/// Strict UTF-16: replacing what is malformed would change the user's data.
struct Utf16 {
    source: BufReader<Stream>,
    decoder: encoding_rs::Decoder,
    text: Cursor<Vec<u8>>,
    state: DecoderResult,
    ended: bool,
}

impl Utf16 {
    fn new(encoding: &'static Encoding, stream: Stream) -> Self {
        let source = BufReader::with_capacity(READ_BYTES, stream);
        Self {
            source,
            decoder: encoding.new_decoder_with_bom_removal(),
            text: Cursor::default(),
            state: DecoderResult::InputEmpty,
            ended: false,
        }
    }
}

impl Read for Utf16 {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            if let DecoderResult::Malformed(..) = self.state {
                return Err(io::Error::other("the UTF-16 text is damaged or cut short"));
            }
            if self.ended {
                break;
            }
            let units = self.source.fill_buf()?;
            self.ended = units.is_empty();
            let text = self.text.get_mut();
            text.resize(2 * units.len() + 8, 0);
            let (state, read, written) =
                self.decoder.decode_to_utf8_without_replacement(units, text, self.ended);
            text.truncate(written);
            self.text.set_position(0);
            self.source.consume(read);
            self.state = state;
        }
        self.text.read(into)
    }
}
