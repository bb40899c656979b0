//! Lines of text, split into fields.

use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::blocks::Position;
use super::{digits, words};

/// A line, or several if a quoted field holds line ends.
pub(super) struct Fields<'a> {
    /// Its first line, from 1.
    pub line: usize,
    pub text: &'a str,
    /// Where each field is in `text`, with any spaces around it.
    pub spans: &'a [Range<usize>],
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn get(&self, place: usize) -> &'a str {
        self.spans.get(place).map_or("", |span| words::trimmed(&self.text[span.clone()]))
    }
}

/// What quotation marks mean.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quotes {
    Nothing,
    /// The records end before one whose quotes are not closed.
    StopIfOpen,
    /// Quotes that are not closed end with their line.
    CloseIfOpen,
}

/// The records of a text whose every line is ended, by any of \n, \r\n and \r.
pub(super) struct Records<'a> {
    text: &'a str,
    /// A space stands for any run of spaces and tabs.
    separator: u8,
    quotes: Quotes,
    /// Where the next record starts.
    pub position: Position,
    marks: Marks<'a>,
    spans: Vec<Range<usize>>,
    /// For double and for single quotes. Each is built when it is first needed.
    readers: [Option<Reader>; 2],
    unquoted: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: u8, quotes: Quotes) -> Self {
        Self {
            text,
            separator,
            quotes,
            position: Position::default(),
            marks: Marks::new(text.as_bytes(), separator, 0),
            spans: Vec::new(),
            readers: [None, None],
            unquoted: vec![0; 256],
            ends: vec![0; 32],
        }
    }

    #[inline]
    pub fn next(&mut self) -> Option<Fields<'_>> {
        let (bytes, separator) = (self.text.as_bytes(), self.separator);
        let mut marks = self.marks;
        let Line { end, doubles, has_singles } =
            marks.split_line(self.position.offset, &mut self.spans)?;
        if separator == b' ' {
            self.spans.retain(|span| !span.is_empty());
        }
        let next = if bytes[end..].starts_with(b"\r\n") { marks.next()? } else { end } + 1;

        if self.quotes != Quotes::Nothing {
            if doubles > 0 && !self.strip_simple_quotes(doubles) {
                return self.quoted(b'"', next);
            }
            if has_singles && self.splits_single_quotes() {
                return self.quoted(b'\'', next);
            }
        }
        self.marks = marks;
        self.position = Position { offset: next, lines: self.position.lines + 1 };
        Some(Fields { line: self.position.lines, text: self.text, spans: &self.spans })
    }

    /// Takes off quotes that stand around whole fields, and says whether those were all `count`.
    /// Speed only: the CSV library would do the same.
    fn strip_simple_quotes(&mut self, mut count: usize) -> bool {
        for span in &mut self.spans {
            if let [b'"', .., b'"'] = self.text.as_bytes()[span.clone()] {
                *span = span.start + 1..span.end - 1;
                count -= 2;
                if count == 0 {
                    return true;
                }
            }
        }
        false
    }

    /// Whether one field opens a single quote and a later one closes it. Anywhere else it is an
    /// apostrophe, or goes with the spaces when the field is trimmed.
    fn splits_single_quotes(&self) -> bool {
        let bytes = self.text.as_bytes();
        let is_bare = |span: &&Range<usize>| bytes[span.end] != b'"';
        let fields = self.spans.iter().filter(is_bare).map(|span| &bytes[span.clone()]);
        let mut ends = fields.map(|field| (field.starts_with(b"'"), field.ends_with(b"'")));
        ends.any(|ends| ends == (true, false)) && ends.any(|ends| ends == (false, true))
    }

    /// Has the CSV library read the record, whose first line ends before `next_line`.
    fn quoted(&mut self, quote: u8, next_line: usize) -> Option<Fields<'_>> {
        let (bytes, start) = (self.text.as_bytes(), self.position.offset);
        // A quotation mark in a comment must not swallow the rows below it.
        let is_one_line = quote == b'\'' || bytes[start..].starts_with(b"# ");
        let across_lines = if is_one_line { None } else { self.unquote(quote, bytes.len(), false) };
        let (read, count) = match across_lines {
            Some(record) => record,
            None if !is_one_line && self.quotes == Quotes::StopIfOpen => return None,
            None => self.unquote(quote, next_line, true)?,
        };
        let end = start + read;
        let end = end + usize::from(bytes[end - 1..].starts_with(b"\r\n"));
        let line = self.position.lines + 1;
        let lines = self.position.lines + super::source::line_number(&bytes[start..end]) - 1;
        self.position = Position { offset: end, lines };
        self.marks = Marks::new(bytes, self.separator, end);

        let ends = &self.ends[..count];
        let spans = [0].iter().chain(ends).zip(ends).map(|(&start, &end)| start..end);
        self.spans.clear();
        self.spans.extend(spans.filter(|span| self.separator != b' ' || !span.is_empty()));
        // Only ASCII was taken out, so it is still UTF-8.
        let written = ends.last().copied().unwrap_or(0);
        let text = str::from_utf8(&self.unquoted[..written]).unwrap_or_default();
        Some(Fields { line, text, spans: &self.spans })
    }

    /// The record's length and its number of fields. None if its quotes are still open at `limit`,
    /// unless that is to `close` them.
    fn unquote(&mut self, quote: u8, limit: usize, close: bool) -> Option<(usize, usize)> {
        let build = || ReaderBuilder::new().delimiter(self.separator).quote(quote).build();
        let reader = self.readers[usize::from(quote == b'\'')].get_or_insert_with(build);
        reader.reset();
        let input = &self.text.as_bytes()[self.position.offset..limit];
        let (mut read, mut written, mut count) = (0, 0, 0);
        loop {
            let (output, ends) = (&mut self.unquoted[written..], &mut self.ends[count..]);
            let (result, more_read, more_written, more_ends) =
                reader.read_record(&input[read..], output, ends);
            (read, written, count) = (read + more_read, written + more_written, count + more_ends);
            match result {
                ReadRecordResult::OutputFull => self.unquoted.resize(2 * written, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * count, 0),
                ReadRecordResult::InputEmpty if close => {}
                ReadRecordResult::InputEmpty => return None,
                ReadRecordResult::Record | ReadRecordResult::End => return Some((read, count)),
            }
        }
    }
}

/// Where a line ends, how many double quotes it has, and whether it has single ones.
struct Line {
    end: usize,
    doubles: usize,
    has_singles: bool,
}

/// The places of the separator and of all bytes up to `'`, among them line ends, spaces and quotes.
/// They are found 64 bytes at a time.
#[derive(Clone, Copy)]
struct Marks<'a> {
    bytes: &'a [u8],
    separator: u8,
    start: usize,
    /// A bit for each mark that is left among the 64 bytes from `start`.
    bits: u64,
}

impl<'a> Marks<'a> {
    #[inline(always)]
    fn new(bytes: &'a [u8], separator: u8, start: usize) -> Self {
        let bits = match bytes[start..].first_chunk() {
            Some(chunk) => digits::marks(chunk, separator, b'\''),
            None => last_marks(&bytes[start..], separator),
        };
        Self { bytes, separator, start, bits }
    }

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            if self.start + 64 >= self.bytes.len() {
                return None;
            }
            *self = Self::new(self.bytes, self.separator, self.start + 64);
        }
        let at = self.start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(at)
    }

    /// Splits the line from `start` at every separator, whatever the quotes.
    #[inline(never)]
    fn split_line(&mut self, mut start: usize, spans: &mut Vec<Range<usize>>) -> Option<Line> {
        // Locals stay in registers, and a slice has no length to keep up.
        let (mut marks, mut count) = (*self, 0);
        let (mut doubles, mut has_singles) = (0, false);
        loop {
            for span in &mut spans[count..] {
                let (at, byte) = loop {
                    let at = marks.next()?;
                    match marks.bytes[at] {
                        byte if byte == marks.separator => break (at, byte),
                        byte @ (b'\n' | b'\r') => break (at, byte),
                        b'\t' if marks.separator == b' ' => break (at, b' '),
                        b'"' => doubles += 1,
                        byte => has_singles |= byte == b'\'',
                    }
                };
                (*span, start, count) = (start..at, at + 1, count + 1);
                if byte != marks.separator {
                    *self = marks;
                    spans.truncate(count);
                    return Some(Line { end: at, doubles, has_singles });
                }
            }
            spans.resize(2 * count + 1, 0..0);
        }
    }
}

#[cold]
fn last_marks(bytes: &[u8], separator: u8) -> u64 {
    let mut padded = [b'x'; 64];
    padded[..bytes.len()].copy_from_slice(bytes);
    digits::marks(&padded, separator, b'\'')
}
