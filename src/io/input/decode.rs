//! Raw bytes to UTF-8: archives and UTF-16, both told by content.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs::{DecoderResult, Encoding};
use flate2::bufread::GzDecoder;

use super::format::{Format, HEAD_BYTES};

type Stream = Box<dyn Read + Send>;

const READ_BYTES: usize = 64 << 10;

/// What text was taken out of.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    /// Nothing: its offsets are those of the input.
    None,
    Utf16,
    Archive,
}

/// The text in `raw`. `name` is for advice.
pub fn decoded(raw: Stream, name: &str) -> io::Result<(Stream, Packing)> {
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
    let packing = |otherwise| if is_archive { Packing::Archive } else { otherwise };
    match inner {
        Format::Text => Ok((stream, packing(Packing::None))),
        Format::Utf16(encoding) => {
            Ok((Box::new(Utf16::new(encoding, stream)), packing(Packing::Utf16)))
        }
        Format::Gzip | Format::Zstd => {
            Err(io::Error::other("this is compressed twice; unpack it once first"))
        }
        Format::Foreign(foreign) => Err(io::Error::other(foreign.describe(name, is_archive))),
    }
}

/// Reads just enough to tell the format, and gives the stream back whole.
fn sniff(mut stream: Stream) -> io::Result<(Format, Stream)> {
    let mut head = [0; HEAD_BYTES];
    let mut len = 0;
    loop {
        let read = read_some(&mut stream, &mut head[len..])?;
        len += read;
        if let Some(format) = Format::of(&head[..len], read == 0 || len == HEAD_BYTES) {
            return Ok((format, Box::new(Cursor::new(head).take(len as u64).chain(stream))));
        }
    }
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

/// A decoder whose errors are put in plain words, with the name of its format.
struct Archive<R>(&'static str, R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.1.read(into).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            ErrorKind::Interrupted => error,
            ErrorKind::UnexpectedEof => {
                io::Error::other(format!("the {} archive is cut short", self.0))
            }
            _ if error.to_string().contains("Dictionary mismatch") => io::Error::other(
                "the zstd archive needs a dictionary; pipe it through `zstd -dc -D DICTIONARY`",
            ),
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

/// Strict UTF-16. encoding_rs_io only replaces what is malformed, which would change the user's data.
struct Utf16 {
    source: BufReader<Stream>,
    decoder: encoding_rs::Decoder,
    text: Cursor<Vec<u8>>,
    state: DecoderResult,
    ended: bool,
}

impl Utf16 {
    fn new(encoding: &'static Encoding, stream: Stream) -> Self {
        Self {
            source: BufReader::with_capacity(READ_BYTES, stream),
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
                return Err(io::Error::other(
                    "the UTF-16 text is damaged or cut short, or text in another encoding was added to it",
                ));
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
