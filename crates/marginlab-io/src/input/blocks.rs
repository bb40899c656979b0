//! Text, parsed a block of lines at a time on the threads of the current rayon pool.
//!
//! A large file is never in memory beside its numbers. Blocks are cut by size alone and joined in
//! order, so neither the rows nor the first error depend on the number of threads.

use std::borrow::Cow;
use std::io::{Cursor, Read};
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::{Encoding, UTF_8};
use memchr::memrchr2;
use rayon::prelude::*;

use super::source::{self, Reader, line_number};

const MAX_LINE_BYTES: usize = 256 << 20;
/// Speed only. A block stays in the cache while it is parsed.
const BLOCK_BYTES: usize = 1 << 18;
/// The head shows the layout, so it has at least so many lines, unless they are huge.
const HEAD_LINES: usize = 16;
const HUGE_HEAD: usize = 32 << 20;

/// A place in a text, at the start of a line.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub offset: usize,
    /// The number of lines before it.
    pub lines: usize,
}

/// An error within a block, whose own place in the file is not yet known.
pub(super) struct Fault {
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

/// What blocks are parsed into.
pub(super) trait Rows: Clone + Send + Sync {
    /// Removes the rows, to take those of a block somewhere after `earlier`.
    fn clear(&mut self, earlier: &Self);
    /// Makes room for so many times the present rows.
    fn reserve(&mut self, times: f64);
    /// Adds the rows of a block that has so many lines before it. The block is spent until it is cleared.
    fn append(&mut self, block: &mut Self, lines: usize) -> Result<()>;
}

/// Makes room for `times` the present length.
pub(super) fn reserve<T>(items: &mut Vec<T>, times: f64) {
    let expected = ((items.len() as f64 * times) as usize).min(marginlab_core::MAX_VALUES);
    items.reserve(expected.saturating_sub(items.len()));
}

/// Text, decoded by its byte-order mark, else by the named encoding, else as UTF-8.
pub(super) struct Text {
    /// The first lines.
    pub head: String,
    feed: Feed,
    encoding: &'static Encoding,
    /// In bytes; 0 if unknown.
    size: u64,
}

impl Text {
    /// `start` is what `reader` begins with.
    pub fn new(mut reader: Reader, start: &[u8], name: Option<&str>, size: u64) -> Result<Self> {
        let named = name.map_or(Ok(UTF_8), encoding_named)?;
        let (mut encoding, mark) = Encoding::for_bom(start).unwrap_or((named, 0));
        reader.read_exact(&mut vec![0; mark])?;
        if !encoding.is_ascii_compatible() {
            // Its lines cannot be told apart before it is decoded.
            let bytes = source::whole(reader, size)?;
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
        let start = &head[..head.len().min(4096)];
        let binary = start.iter().filter(|&&byte| source::is_binary(byte)).count();
        ensure!(
            binary < 3 || 50 * binary < start.len(),
            "the file is not text or any known format (delimited text, LIBSVM, parquet, xlsx, \
             gzip, bz2)\n  If it is text, name its encoding, as in --encoding utf-16le."
        );
        let head = decode(&head, encoding).map_err(|fault| fault.after(0))?.into_owned();
        Ok(Self { head, feed, encoding, size })
    }

    pub fn whole(mut self) -> Result<String> {
        let mut rest = Vec::new();
        let located = |fault: Fault| fault.after(line_number(self.head.as_bytes()) - 1);
        while !self.feed.at_end {
            self.feed.read_lines(&mut rest).map_err(located)?;
        }
        let rest = decode(&rest, self.encoding).map_err(located)?;
        Ok(self.head + &rest)
    }

    /// Parses from `start` in the head to the end. `parse` adds a block's rows to `empty` ones, and
    /// says how far it came: to the end, or to a record whose quotes are still open.
    pub fn parse<R: Rows>(
        self,
        start: Position,
        empty: &R,
        parse: impl Fn(&str, &mut R) -> Result<Position, Fault> + Sync,
    ) -> Result<R> {
        let Self { head, feed, encoding, size } = self;
        let mut joined =
            Joined { rows: empty.clone(), lines: start.lines, open: String::new(), retry_at: 0 };
        let (text, mut rows) = (&head[start.offset..], empty.clone());
        joined.add(text, parse(text, &mut rows), &mut rows, feed.at_end, &parse)?;
        if feed.at_end {
            return Ok(joined.rows);
        }
        // A little to spare saves moving all rows for the last few.
        joined.rows.reserve(1.05 * size as f64 / head.len() as f64);
        let head_rows = rows;
        drop(head);

        // `joined` is handed from each block to the next. A block that fails keeps it, which ends
        // all later ones without a word.
        let (first, turn) = sync_channel(1);
        first.send(joined).ok();
        let shared = Mutex::new((feed, turn));
        let work = |_| {
            let (mut bytes, mut rows) = (Vec::new(), empty.clone());
            while let Ok(mut guard) = shared.lock() {
                let (feed, turn) = &mut *guard;
                if feed.at_end {
                    break;
                }
                bytes.clear();
                let (read, is_last) = (feed.read_lines(&mut bytes), feed.at_end);
                let (next, next_turn) = sync_channel(1);
                let turn = std::mem::replace(turn, next_turn);
                drop(guard);

                rows.clear(&head_rows);
                let text = read.and_then(|()| decode(&bytes, encoding));
                let parsed = text.map(|text| (parse(&text, &mut rows), text));
                let Ok(mut joined) = turn.recv() else { break };
                let (reached, text) = parsed.map_err(|fault| fault.after(joined.lines_read()))?;
                joined.add(&text, reached, &mut rows, is_last, &parse)?;
                next.send(joined).ok();
            }
            anyhow::Ok(())
        };
        (0..rayon::current_num_threads()).into_par_iter().try_for_each(work)?;
        let (_, turn) = shared.into_inner().map_err(|_| anyhow!("a reading thread failed"))?;
        Ok(turn.recv().context("a reading thread failed")?.rows)
    }
}

/// The blocks so far.
struct Joined<R> {
    rows: R,
    lines: usize,
    /// The text from a quotation mark's record on, if the last block did not close it.
    open: String,
    /// `open` is parsed again when it has doubled, which keeps the time linear.
    retry_at: usize,
}

impl<R: Rows> Joined<R> {
    fn lines_read(&self) -> usize {
        self.lines + line_number(self.open.as_bytes()) - 1
    }

    /// Takes a block that was parsed as if it began with a record. If it did not, it is parsed anew.
    fn add(
        &mut self,
        text: &str,
        reached: Result<Position, Fault>,
        rows: &mut R,
        is_last: bool,
        parse: impl Fn(&str, &mut R) -> Result<Position, Fault>,
    ) -> Result<()> {
        let reached = if self.open.is_empty() {
            reached.inspect(|reached| self.open += &text[reached.offset..])
        } else {
            self.open += text;
            if self.open.len() < self.retry_at && !is_last {
                return Ok(());
            }
            rows.clear(&self.rows);
            parse(&self.open, rows).inspect(|reached| drop(self.open.drain(..reached.offset)))
        };
        let reached = reached.map_err(|fault| fault.after(self.lines))?;
        self.rows.append(rows, self.lines)?;
        self.lines += reached.lines;
        self.retry_at = MAX_LINE_BYTES.min(2 * self.open.len());
        ensure!(
            self.open.is_empty() || (!is_last && self.open.len() < MAX_LINE_BYTES),
            "line {}: a quotation mark is never closed\n  Close it, or write it twice if it is \
             part of the text.",
            self.lines + 1
        );
        Ok(())
    }
}

struct Feed {
    reader: Reader,
    /// The start of the next line.
    rest: Vec<u8>,
    at_end: bool,
}

impl Feed {
    /// Adds whole lines to `block`. The last line of the file gets a line end if it has none.
    fn read_lines(&mut self, block: &mut Vec<u8>) -> Result<(), Fault> {
        let start = block.len();
        block.append(&mut self.rest);
        // Any return but one leaves nothing more to read.
        self.at_end = true;
        while block.len() - start <= MAX_LINE_BYTES {
            let before = block.len();
            block.reserve(BLOCK_BYTES + 1);
            let read = self.reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(block);
            let read =
                read.map_err(|error| Fault { line: None, error: source::cannot_read(error) });
            if read? < BLOCK_BYTES {
                if block.len() > start && !block.ends_with(b"\n") {
                    block.push(b'\n');
                }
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

fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Result<Cow<'a, str>, Fault> {
    let (text, malformed) = encoding.decode_without_bom_handling(bytes);
    if !malformed {
        return Ok(text);
    }
    let line = line_number(&text.as_bytes()[..text.find('\u{fffd}').unwrap_or(0)]);
    let remedy = "Name its encoding, as in --encoding windows-1252.";
    Err(Fault::at(line, anyhow!("the text is not valid {}\n  {remedy}", encoding.name())))
}
