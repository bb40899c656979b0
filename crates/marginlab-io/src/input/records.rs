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
        let (mut marks, mut start) = (self.marks, self.position.offset);
        let (mut doubles, mut has_singles) = (0, false);
        self.spans.clear();
        let end = loop {
            let at = marks.split(&mut start, &mut self.spans)?;
            match bytes[at] {
                b'\n' | b'\r' => break at,
                b'"' => doubles += 1,
                b'\'' => has_singles = true,
                b'\t' if separator == b' ' => {
                    self.spans.push(start..at);
                    start = at + 1;
                }
                _ => {}
            }
        };
        self.spans.push(start..end);
        if separator == b' ' {
            self.spans.retain(|span| !span.is_empty());
        }
        let next = if bytes[end..].starts_with(b"\r\n") { marks.skip(end + 1) } else { end } + 1;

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
        let written = ends.last().copied().unwrap_or(0);
        self.unquoted.truncate(written);
        self.unquoted.resize(written + digits::WINDOW, 0);
        // Only ASCII was taken out, so it is still UTF-8.
        let text = str::from_utf8(&self.unquoted).unwrap_or_default();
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

/// Finds the separators and the other marks, 64 bytes at a time. Those are all bytes up to `'`,
/// among them line ends, spaces and quotes.
#[derive(Clone, Copy)]
struct Marks<'a> {
    bytes: &'a [u8],
    separator: u8,
    start: usize,
    /// A bit for each that is left among the 64 bytes from `start`.
    separators: u64,
    others: u64,
}

impl<'a> Marks<'a> {
    #[inline(always)]
    fn new(bytes: &'a [u8], separator: u8, start: usize) -> Self {
        let mut padded = [b'x'; 64];
        let chunk = bytes[start..].first_chunk().unwrap_or_else(|| {
            padded[..bytes.len() - start].copy_from_slice(&bytes[start..]);
            &padded
        });
        let separators = bits(chunk, |byte| byte == separator);
        let others = bits(chunk, |byte| byte <= b'\'') & !separators;
        Self { bytes, separator, start, separators, others }
    }

    /// Ends a field at each separator up to the next other mark, and returns that mark's place.
    #[inline(always)]
    fn split(&mut self, field: &mut usize, spans: &mut Vec<Range<usize>>) -> Option<usize> {
        loop {
            let mut ends = self.separators & self.others.wrapping_sub(1) & !self.others;
            self.separators ^= ends;
            let (start, mut from) = (self.start, *field);
            spans.extend((0..ends.count_ones()).map(|_| {
                let end = start + ends.trailing_zeros() as usize;
                ends &= ends - 1;
                std::mem::replace(&mut from, end + 1)..end
            }));
            *field = from;
            if self.others != 0 {
                let at = start + self.others.trailing_zeros() as usize;
                self.others &= self.others - 1;
                return Some(at);
            }
            if start + 64 >= self.bytes.len() {
                return None;
            }
            *self = Self::new(self.bytes, self.separator, start + 64);
        }
    }

    /// Passes over the next mark, which is at `at`.
    fn skip(&mut self, at: usize) -> usize {
        match self.others {
            0 => *self = Self::new(self.bytes, self.separator, at + 1),
            others => self.others &= others - 1,
        }
        at
    }
}

#[inline(always)]
fn bits(chunk: &[u8; 64], test: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(chunk) {
        *flag = u8::from(test(byte));
    }
    // The product gathers the lowest bit of each of eight bytes in its highest byte.
    let gathered = |flags| u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let parts = flags.as_chunks().0.iter().enumerate();
    parts.fold(0, |bits, (part, &flags)| bits | gathered(flags) << (8 * part))
}
