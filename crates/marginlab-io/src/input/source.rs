//! What a path holds: a binary file whole, or text a block of lines at a time, so that a large
//! file is never in memory beside its numbers.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Decoder, Encoding, UTF_8};
use flate2::bufread::MultiGzDecoder;
use memchr::{memchr_iter, memchr2, memrchr2};

use super::at_line;

const MAX_LINE_BYTES: usize = 256 << 20;
const MAX_GROWTH: u64 = 500;
/// Below this size, a compressed file may grow as much as it likes.
const HARMLESS_BYTES: u64 = 100 << 20;
/// Small enough to stay in the cache while it is parsed.
const CHUNK: u64 = 1 << 18;
/// A block has at least so many lines, unless they are huge, since the first shows the layout.
const MIN_LINES: usize = 16;
const HUGE_BLOCK: usize = 32 << 20;
const UNREADABLE: &str = "cannot be read";

pub(super) enum Source {
    Parquet(Vec<u8>),
    Workbook(Vec<u8>),
    Text(Text),
}

/// Opens a file, or standard input for `-`. Its first bytes tell the format, since names and
/// extensions are unreliable.
pub(super) fn open(path: &Path, encoding: Option<&str>) -> Result<Source> {
    let mut reader: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin().lock()),
        _ => Box::new(File::open(path).context("cannot be opened")?),
    };
    let mut start = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut start).context(UNREADABLE)?;
    let mut whole =
        |mut bytes: Vec<u8>| reader.read_to_end(&mut bytes).context(UNREADABLE).map(|_| bytes);
    let text: Box<dyn Read> = match start[..] {
        [b'P', b'A', b'R', b'1'] => return whole(start).map(Source::Parquet),
        [b'P', b'K', 3, 4] => return whole(start).map(Source::Workbook),
        [0x1f, 0x8b, ..] => {
            // It is measured first, before any memory is asked for.
            let packed = whole(start)?;
            let size = unpacked_size(MultiGzDecoder::new(&packed[..]), packed.len());
            check_growth(size.context("the gzip file is truncated or damaged")?, packed.len())?;
            Box::new(MultiGzDecoder::new(Cursor::new(packed)))
        }
        _ => Box::new(Cursor::new(start).chain(reader)),
    };
    Text::new(text, encoding).map(Source::Text)
}

/// The whole of a small text file.
pub fn read_text(path: &Path) -> Result<String> {
    let Source::Text(mut text) = open(path, None)? else { bail!("the file is not text") };
    let mut whole = String::new();
    text.for_each_block(|block, _| {
        whole += block;
        Ok(())
    })?;
    Ok(whole)
}

fn growth_limit(packed: usize) -> u64 {
    HARMLESS_BYTES.max(MAX_GROWTH * packed as u64)
}

/// Counts what `reader` yields, up to just past the limit for a file of `packed` bytes.
pub(super) fn unpacked_size(reader: impl Read, packed: usize) -> io::Result<u64> {
    let limited = reader.take(growth_limit(packed) + 1);
    io::copy(&mut BufReader::with_capacity(CHUNK as usize, limited), &mut io::sink())
}

pub(super) fn check_growth(unpacked: u64, packed: usize) -> Result<()> {
    ensure!(
        unpacked <= growth_limit(packed),
        "it grows over {MAX_GROWTH}-fold and past 100 MB when decompressed, which is the limit\n  \
         If it really is data, save it uncompressed."
    );
    Ok(())
}

/// The number of the line that follows `before`, from 1.
pub fn line_number(before: &[u8]) -> usize {
    1 + Some(count(b'\n', before)).filter(|&ends| ends > 0).unwrap_or_else(|| count(b'\r', before))
}

fn count(byte: u8, bytes: &[u8]) -> usize {
    memchr_iter(byte, bytes).count()
}

/// Text, decoded by its byte-order mark, else by the named encoding, else as UTF-8.
pub(super) struct Text {
    reader: Box<dyn Read>,
    decoder: Decoder,
    bytes: Vec<u8>,
    /// The block, and then the start of the next one.
    decoded: String,
    block_end: usize,
    first_line: usize,
    at_end: bool,
}

impl Text {
    fn new(reader: Box<dyn Read>, encoding: Option<&str>) -> Result<Self> {
        let encoding = encoding.map_or(Ok(UTF_8), |name| {
            Encoding::for_label(name.as_bytes()).with_context(|| {
                format!(
                    "--encoding {name:?} is no known encoding, such as windows-1252 or utf-16le"
                )
            })
        })?;
        let (decoder, bytes, decoded) = (encoding.new_decoder(), Vec::new(), String::new());
        let mut text =
            Self { reader, decoder, bytes, decoded, block_end: 0, first_line: 1, at_end: false };
        text.advance()?;
        Ok(text)
    }

    /// The block in hand: at first, the start of the file.
    pub fn block(&self) -> &str {
        &self.decoded[..self.block_end]
    }

    /// Calls `visit` with each block, and the number of its first line.
    pub fn for_each_block(
        &mut self,
        mut visit: impl FnMut(&str, usize) -> Result<()>,
    ) -> Result<()> {
        while self.block_end > 0 {
            visit(self.block(), self.first_line)?;
            self.advance()?;
        }
        Ok(())
    }

    /// Reads on to the end of a line that is not within quotes.
    fn advance(&mut self) -> Result<()> {
        self.first_line += line_number(self.block().as_bytes()) - 1;
        self.decoded.drain(..self.block_end);
        let (mut line_start, mut lines, mut quotes) = (0, 0, 0);
        while !self.at_end {
            let before = self.decoded.len();
            self.decode_more()?;
            // A \r at the very end may be half of a line end.
            let text = self.decoded.strip_suffix('\r').unwrap_or(&self.decoded).as_bytes();
            let (before, fresh) = (before.min(text.len()), &text[before.min(text.len())..]);
            if before + memchr2(b'\n', b'\r', fresh).unwrap_or(fresh.len()) - line_start
                > MAX_LINE_BYTES
            {
                let problem = "the line is longer than the limit of 256 MB\n  Put each row on a line of its own.";
                bail!(at_line(self.line_at(line_start), problem));
            }
            let Some(last) = memrchr2(b'\n', b'\r', fresh) else { continue };
            let whole_lines =
                &text[std::mem::replace(&mut line_start, before + last + 1)..line_start];
            lines += line_number(whole_lines) - 1;
            quotes += count(b'"', whole_lines);
            if !self.at_end && quotes % 2 == 0 && (lines >= MIN_LINES || line_start > HUGE_BLOCK) {
                self.block_end = line_start;
                return Ok(());
            }
        }
        self.block_end = self.decoded.len();
        Ok(())
    }

    fn line_at(&self, place: usize) -> usize {
        self.first_line + line_number(&self.decoded.as_bytes()[..place]) - 1
    }

    fn decode_more(&mut self) -> Result<()> {
        let is_start = self.bytes.is_empty();
        self.bytes.clear();
        let read =
            self.reader.by_ref().take(CHUNK).read_to_end(&mut self.bytes).context(UNREADABLE)?;
        self.at_end = (read as u64) < CHUNK;
        self.decoded.reserve(self.decoder.max_utf8_buffer_length(read).unwrap_or(0));
        let (_, _, malformed) =
            self.decoder.decode_to_string(&self.bytes, &mut self.decoded, self.at_end);

        let start = self.decoded.chars().take(if is_start { 4096 } else { 0 });
        let controls = start.filter(|c| c.is_ascii_control() && !c.is_whitespace()).count();
        ensure!(
            controls < 3 || 50 * controls < self.decoded.len().min(4096),
            "the file is not text or any known format (delimited text, LIBSVM, parquet, xlsx, gzip)\n  \
             If it is text, name its encoding, as in --encoding utf-16le."
        );
        if malformed {
            let name = self.decoder.encoding().name();
            let problem = format!(
                "the text is not valid {name}\n  Name its encoding, as in --encoding windows-1252."
            );
            bail!(at_line(self.line_at(self.decoded.find('\u{fffd}').unwrap_or(0)), problem));
        }
        Ok(())
    }
}
