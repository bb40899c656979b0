//! Lines of text, split into fields.

use std::borrow::Cow;
use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use memchr::memchr2;

use super::blocks::Position;
use super::digits::BATCH;
use super::scan::{Index, Start, Syntax};
use super::source::line_number;
use super::words;

/// A line, or several if a quoted field holds line ends.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub text: &'a str,
    /// Where it starts, and where the next one does.
    pub starts: &'a [Start; 2],
    /// As in [`Index::bounds`].
    bounds: &'a [u32],
}

impl<'a> Fields<'a> {
    /// Its first line, from 1.
    pub fn line(&self) -> usize {
        self.starts[0].position.lines + 1
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Where a field is in `text`, with any quotes and any spaces before it.
    #[inline(always)]
    pub fn raw(&self, place: usize) -> Range<usize> {
        let (next, start) = (self.bounds[place + 1], self.bounds[place]);
        start as usize..next as usize - 1
    }

    /// The same without the spaces.
    #[inline(always)]
    pub fn written(&self, place: usize) -> Range<usize> {
        let Range { mut start, end } = self.raw(place);
        while start < end && self.text.as_bytes()[start].is_ascii_whitespace() {
            start += 1;
        }
        start..end
    }

    /// The same without the quotes around it. Those within it are still doubled.
    #[inline(always)]
    pub fn span(&self, place: usize) -> Range<usize> {
        self.span_in(self.text.as_bytes(), place)
    }

    /// Speed only: for a caller that has the `bytes` of the text at hand.
    #[inline(always)]
    pub fn span_in(&self, bytes: &[u8], place: usize) -> Range<usize> {
        let Range { mut start, end } = self.raw(place);
        // Spaces come before quotes in ASCII.
        while bytes[start] <= b'"' && start < end {
            match bytes[start] {
                b'"' => return start + 1..end - 1,
                b' ' | b'\t' | b'\n' | b'\r' => start += 1,
                _ => break,
            }
        }
        start..end
    }

    /// A field's trimmed text. Empty past the end.
    pub fn get(&self, place: usize) -> Cow<'a, str> {
        let field = if place < self.len() { &self.text[self.span(place)] } else { "" };
        if field.contains('"') {
            words::trimmed(&field.replace("\"\"", "\"")).to_owned().into()
        } else {
            words::trimmed(field).into()
        }
    }

    /// Whether one field opens a single quote and a later one closes it. Anywhere else it is an
    /// apostrophe, or goes with the spaces when the field is trimmed.
    fn splits_single_quotes(&self, separator: u8) -> bool {
        let fields = (0..self.len()).map(|place| &self.text.as_bytes()[self.written(place)]);
        let mut open =
            fields.clone().skip_while(|field| !field.starts_with(b"'") || field.ends_with(b"'"));
        open.any(|field| field.ends_with(b"'") && !field.starts_with(b"'"))
            && (0..self.len()).all(|place| {
                let inner = &self.text.as_bytes()[self.span(place)];
                !inner.iter().any(|byte| [separator, b'"', b'\n', b'\r'].contains(byte))
            })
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
    index: Index,
    /// Speed only. Batches start small after an untidy record, since the next may be one too.
    wanted: usize,
    /// For double and for single quotes. Each is built when it is first needed.
    readers: [Option<Reader>; 2],
    /// An untidy record, written again.
    tidied: String,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: u8, quotes: Quotes) -> Self {
        let (position, index, readers, tidied) = Default::default();
        Self { text, separator, quotes, position, index, wanted: BATCH, readers, tidied }
    }

    /// The next records, from 1 to [`BATCH`] of them. They share one text.
    #[inline]
    pub fn next(&mut self) -> Option<impl Iterator<Item = Fields<'_>>> {
        let syntax =
            Syntax { separator: self.separator, has_quotes: self.quotes != Quotes::Nothing };
        self.index.scan(self.text.as_bytes(), self.position, syntax, self.wanted);
        let untidy = if syntax.has_quotes { self.first_untidy() } else { None };
        if let Some((place, _)) = untidy {
            self.index.starts.truncate(place + 1);
        }
        let found = self.index.starts.len() - 1;
        self.wanted = (2 * found).clamp(1, BATCH);
        if found == 0 {
            self.tidy(untidy.map_or(b'"', |(_, quote)| quote))?;
        }
        self.position = self.index.starts.last()?.position;
        Some(fields(if found == 0 { &self.tidied } else { self.text }, &self.index))
    }

    /// The place of the first record that the scan has misjudged, and the quote that it has.
    fn first_untidy(&self) -> Option<(usize, u8)> {
        let Index { starts, has_singles, .. } = &self.index;
        let lines = starts.last()?.position.lines - self.position.lines;
        if !has_singles && lines < starts.len() {
            return None;
        }
        fields(self.text, &self.index).enumerate().find_map(|(place, fields)| {
            let [start, end] = fields.starts.map(|start| start.position);
            if end.lines > fields.line() && is_comment(&self.text.as_bytes()[start.offset..]) {
                return Some((place, b'"'));
            }
            let is_split = *has_singles && fields.splits_single_quotes(self.separator);
            is_split.then_some((place, b'\''))
        })
    }

    /// Has the CSV library read the next record. None at the end, or if its quotes stay open.
    fn tidy(&mut self, quote: u8) -> Option<()> {
        let (start, rest) = (self.position, &self.text.as_bytes()[self.position.offset..]);
        let first_line = &rest[..=memchr2(b'\n', b'\r', rest)?];
        let is_one_line = quote == b'\'' || is_comment(rest);
        let across_lines = if is_one_line { None } else { self.rewrite(rest, quote, false) };
        let read = match across_lines {
            Some(read) => read,
            None if !is_one_line && self.quotes == Quotes::StopIfOpen => return None,
            None => self.rewrite(first_line, quote, true)?,
        };
        let read = read + usize::from(rest[read - 1..].starts_with(b"\r\n"));
        let lines = start.lines + line_number(&rest[..read]) - 1;
        let position = Position { offset: start.offset + read, lines };
        self.index.starts.push(Start { position, fields: self.index.bounds.len() - 1 });
        Some(())
    }

    /// Writes the first record of `input` in the form that is scanned, and returns its length. None
    /// if its quotes are still open at the end, unless that is to `close` them.
    fn rewrite(&mut self, input: &[u8], quote: u8, close: bool) -> Option<usize> {
        let build = || ReaderBuilder::new().delimiter(self.separator).quote(quote).build();
        let reader = self.readers[usize::from(quote == b'\'')].get_or_insert_with(build);
        reader.reset();
        self.tidied.clear();
        self.index.bounds.splice(.., [0]);
        let (mut read, mut field, mut piece) = (0, Vec::new(), [0; 256]);
        while close || read < input.len() {
            let (result, more, written) = reader.read_field(&input[read..], &mut piece);
            read += more;
            field.extend_from_slice(&piece[..written]);
            let is_last = match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
                ReadFieldResult::Field { record_end } => record_end,
                ReadFieldResult::End => true,
            };
            // Only ASCII was taken out, so it is still UTF-8.
            let text = str::from_utf8(&field).unwrap_or_default();
            if text.contains('"') {
                self.tidied.extend(["\"", &text.replace('"', "\"\""), "\""]);
            } else {
                self.tidied += text;
            }
            if self.separator != b' ' || !text.is_empty() {
                self.tidied.push('\n');
                self.index.bounds.push(self.tidied.len() as u32);
            }
            if is_last {
                return Some(read);
            }
            field.clear();
        }
        None
    }
}

fn fields<'a>(text: &'a str, index: &'a Index) -> impl Iterator<Item = Fields<'a>> {
    index.starts.array_windows().map(move |starts: &[Start; 2]| Fields {
        text,
        starts,
        bounds: &index.bounds[starts[0].fields..starts[1].fields + 1],
    })
}

/// A quotation mark in a comment must not swallow the rows below it.
fn is_comment(record: &[u8]) -> bool {
    record.starts_with(b"# ")
}
