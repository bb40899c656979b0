//! Text, decoded and handed out in blocks of whole lines.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memchr_iter, memrchr2};

pub const MAX_LINE_BYTES: usize = 256 << 20;
/// Speed only. A block stays in the cache while it is parsed.
const BLOCK_BYTES: usize = 1 << 18;
/// The head shows the layout, so it has at least so many lines, unless they are huge.
const HEAD_LINES: usize = 16;
const HUGE_HEAD: usize = 32 << 20;
/// A file is not text if one in `BINARY_SHARE` of its first `JUDGED_BYTES` is a control character.
const JUDGED_BYTES: usize = 4096;
const BINARY_SHARE: usize = 50;

pub type Reader = Box<dyn Read + Send>;

/// A place in a text, at the start of a line.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub offset: usize,
    /// The number of lines before it.
    pub lines: usize,
}

/// An error within a block, whose own place in the file is not yet known.
pub struct Fault {
    /// Counted from 1 within the block.
    line: Option<usize>,
    error: anyhow::Error,
}

impl Fault {
    pub fn at(line: usize, error: anyhow::Error) -> Self {
        Self { line: Some(line), error }
    }

    pub fn after(self, lines: usize) -> anyhow::Error {
        match self.line {
            Some(line) => anyhow!("line {}: {}", lines + line, self.error),
            None => self.error,
        }
    }
}

/// Text, decoded by its byte-order mark, else by the named encoding, else as UTF-8. Every line ends
/// in `\n` or `\r\n`.
pub struct Text {
    /// The first lines.
    pub head: String,
    /// The others.
    pub feed: Feed,
    pub encoding: &'static Encoding,
    /// In bytes; 0 if unknown.
    pub size: u64,
}

impl Text {
    /// `start` is what `reader` begins with.
    pub fn new(mut reader: Reader, start: &[u8], name: Option<&str>, size: u64) -> Result<Self> {
        let named = name.map_or(Ok(UTF_8), encoding_named)?;
        let (mut encoding, mark) = Encoding::for_bom(start).unwrap_or((named, 0));
        reader.read_exact(&mut vec![0; mark])?;
        if !encoding.is_ascii_compatible() {
            // Its lines cannot be told apart before it is decoded.
            let bytes = whole(reader, size)?;
            let text = decode(&bytes, encoding).map_err(|fault| fault.after(0))?;
            (reader, encoding) = (Box::new(Cursor::new(text.into_owned())), UTF_8);
        }

        let (mut feed, mut head, mut lines) =
            (Feed { reader, rest: Vec::new(), at_end: false }, Vec::new(), 0);
        while !feed.at_end && lines < HEAD_LINES && head.len() < HUGE_HEAD {
            let before = head.len();
            feed.read_lines(&mut head).map_err(|fault| fault.after(lines))?;
            lines += line_number(&head[before..]) - 1;
        }
        let start = &head[..head.len().min(JUDGED_BYTES)];
        let binary = start.iter().filter(|&&byte| is_binary(byte)).count();
        ensure!(
            binary < 3 || BINARY_SHARE * binary < start.len(),
            "the file is not text or any known format (delimited text, LIBSVM, parquet, xlsx, \
             gzip, bz2)\n  If it is text, name its encoding, as in --encoding utf-16le."
        );
        let head = decode(&head, encoding).map_err(|fault| fault.after(0))?.into_owned();
        Ok(Self { head, feed, encoding, size })
    }

    pub fn into_string(mut self) -> Result<String> {
        let mut rest = Vec::new();
        let located = |fault: Fault| fault.after(line_number(self.head.as_bytes()) - 1);
        while !self.feed.at_end {
            self.feed.read_lines(&mut rest).map_err(located)?;
        }
        let rest = decode(&rest, self.encoding).map_err(located)?;
        Ok(self.head + &rest)
    }
}

pub struct Feed {
    reader: Reader,
    /// The start of the next line.
    rest: Vec<u8>,
    pub at_end: bool,
}

impl Feed {
    /// Adds whole lines to `block`, and ends with `\n` any that have a lone `\r` or nothing.
    pub fn read_lines(&mut self, block: &mut Vec<u8>) -> Result<(), Fault> {
        let mut next = block.len();
        self.read_as_written(block)?;
        while let Some(found) = memchr(b'\r', &block[next..]) {
            next += found + 1;
            if block.get(next) != Some(&b'\n') {
                block[next - 1] = b'\n';
            }
        }
        if block.last().is_some_and(|&last| last != b'\n') {
            block.push(b'\n');
        }
        Ok(())
    }

    fn read_as_written(&mut self, block: &mut Vec<u8>) -> Result<(), Fault> {
        let start = block.len();
        block.append(&mut self.rest);
        // Any return but one leaves nothing more to read.
        self.at_end = true;
        while block.len() - start <= MAX_LINE_BYTES {
            let before = block.len();
            block.reserve(BLOCK_BYTES + 1);
            let read = self.reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(block);
            if read.map_err(|error| Fault { line: None, error: cannot_read(error) })? < BLOCK_BYTES
            {
                return Ok(());
            }
            // The very last byte may be half of a line end.
            if let Some(last) = memrchr2(b'\n', b'\r', &block[before..block.len() - 1]) {
                let last = before + last;
                let end = last + 1 + usize::from(block[last..].starts_with(b"\r\n"));
                self.rest.extend(block.drain(end..));
                self.at_end = false;
                return Ok(());
            }
        }
        let problem =
            "the line is longer than the limit of 256 MB\n  Put each row on a line of its own.";
        Err(Fault::at(1, anyhow!(problem)))
    }
}

/// The number of the line that follows `before`, from 1.
pub fn line_number(before: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', before).filter(|at| before.get(at + 1) != Some(&b'\n'));
    1 + memchr_iter(b'\n', before).count() + lone_returns.count()
}

pub fn is_binary(byte: u8) -> bool {
    byte.is_ascii_control() && !byte.is_ascii_whitespace()
}

pub fn cannot_read(error: std::io::Error) -> anyhow::Error {
    anyhow!("cannot be read: {error}")
}

/// All that is left to read. `size` is 0 if it is unknown.
pub fn whole(mut reader: Reader, size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size as usize);
    reader.read_to_end(&mut bytes).map_err(cannot_read)?;
    Ok(bytes)
}

/// Takes the spellings of Python and R too, such as latin-1, euc_kr and utf-8-sig.
fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let dashed = name.to_lowercase().replace('_', "-").replace("-sig", "").replace("-bom", "");
    let spellings = [name, &dashed, &dashed.replace('-', ""), &dashed.replace("16-", "16")];
    let found =
        spellings.iter().find_map(|name| Encoding::for_label_no_replacement(name.as_bytes()));
    found.with_context(|| {
        format!("--encoding {name:?} is no known encoding, such as windows-1252 or utf-16le")
    })
}

pub fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Result<Cow<'a, str>, Fault> {
    let (text, malformed) = encoding.decode_without_bom_handling(bytes);
    if !malformed {
        return Ok(text);
    }
    let line = line_number(&text.as_bytes()[..text.find('\u{fffd}').unwrap_or(0)]);
    let remedy = "Name its encoding, as in --encoding windows-1252.";
    Err(Fault::at(line, anyhow!("the text is not valid {}\n  {remedy}", encoding.name())))
}
