//! Delimited text: finds the separator, and splits records into fields.

use anyhow::{Result, bail};
use csv_core::{ReadRecordResult, ReaderBuilder};

use super::builder::Builder;
use super::grid::Grid;
use super::layout::{self, Layout, Record};
use super::number::{self, Decimal, Reading};
use super::source::Text;
use super::{Dialect, at_line};

/// In order of preference. A space stands for any run of spaces and tabs.
const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
/// Enough records to get past any title and see the table's shape, however wide it is.
const MIN_SAMPLE: usize = 12;
const SAMPLE_BYTES: usize = 1 << 16;

pub(super) fn read(mut file: Text, dialect: &Dialect) -> Result<Grid> {
    let text = file.block();
    let candidates = SEPARATORS.into_iter().filter(|&separator| {
        separator == b' ' || text.as_bytes().iter().take(4 * SAMPLE_BYTES).any(|&b| b == separator)
    });
    let samples = candidates.map(|separator| (separator, sample(text, separator)));
    let scored = samples.map(|(separator, sample)| (plausibility(&sample), separator, sample));
    let Some((_, separator, sample)) =
        scored.reduce(|best, next| if next.0 > best.0 { next } else { best })
    else {
        unreachable!("white space is always a candidate");
    };
    // Files are separated by semicolons where the comma is the decimal mark, so there even 1.234
    // has to be settled by the other numbers.
    let presumed = (separator != b';').then_some(Decimal::Point);
    let mut builder = Builder::new(Layout::find(&sample, dialect)?, dialect, presumed);
    file.for_each_block(|block, first_line| {
        let mut records = Records::new(Lines::new(block, first_line), separator);
        while let Some((line, raw)) = records.lines.peek() {
            if builder.push_plain(line, raw, separator) {
                records.lines.next();
            } else {
                records.next(|line, fields| builder.push(line, fields))?;
            }
        }
        Ok(())
    })?;
    Ok(builder.finish())
}

fn sample(text: &str, separator: u8) -> Vec<Record> {
    let (mut records, mut sample) = (Records::new(Lines::new(text, 1), separator), Vec::new());
    while sample.len() < layout::SAMPLE
        && (sample.len() < MIN_SAMPLE || text.len() - records.lines.rest.len() < SAMPLE_BYTES)
    {
        let more = records.lines.peek().is_some()
            && records
                .next(|line, fields| {
                    sample.extend(Record::new(line, fields));
                    Ok(())
                })
                .is_ok();
        if !more {
            break;
        }
    }
    sample
}

/// How much the records look like a table: equally wide, with numbers or clean words in them.
fn plausibility(sample: &[Record]) -> f64 {
    let width = layout::usual_width(sample);
    let rows = || sample.iter().filter(|record| !record.is_comment());
    // A row whose last cells are empty looks narrower than it is.
    let regular =
        || rows().filter(|record| record.fields.len() <= width && record.written >= width);
    let merit = |field: &String| match number::plain(field)
        .map_or_else(|| number::read(field), Reading::Plain)
    {
        Reading::NotANumber if field.contains(['\t', ';', ',', '|']) => 0.0,
        // More likely two fields than one.
        Reading::NotANumber if field.split(' ').next().and_then(number::plain).is_some() => 0.25,
        Reading::NotANumber => 0.5,
        _ => 1.0,
    };
    let cells = || {
        regular().flat_map(|record| record.fields.iter().take(50)).filter(|field| !field.is_empty())
    };
    let quality = cells().map(merit).sum::<f64>() / cells().count().max(1) as f64;
    let regularity = regular().count() as f64 / rows().count().max(1) as f64;
    (0.2 + quality) * regularity * if width > 1 { 1.0 } else { 0.01 }
}

/// Lines with their numbers, whichever of \n, \r\n and \r ends them.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    rest: &'a str,
    number: usize,
    /// Where the first line of `rest` ends.
    end: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, number: usize) -> Self {
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        Self { rest: text, number, end }
    }

    fn peek(&self) -> Option<(usize, &'a str)> {
        (!self.rest.is_empty()).then(|| (self.number, &self.rest[..self.end]))
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = (usize, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let line = self.peek()?;
        let after = &self.rest[self.end..];
        let rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or("");
        *self = Self::new(rest, self.number + 1);
        Some(line)
    }
}

struct Records<'a> {
    lines: Lines<'a>,
    separator: u8,
    /// For the records that have quotes, and their text and field ends once those are removed.
    quoted: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
    fields: Vec<&'a str>,
}

impl<'a> Records<'a> {
    fn new(lines: Lines<'a>, separator: u8) -> Self {
        Self {
            lines,
            separator,
            quoted: None,
            unquoted: vec![0; 256],
            ends: vec![0; 32],
            fields: Vec::new(),
        }
    }

    /// Hands the next record's line number and trimmed fields to `visit`.
    fn next(&mut self, visit: impl FnOnce(usize, &[&str]) -> Result<()>) -> Result<()> {
        let start = self.lines.rest;
        let Some((line, raw)) = self.lines.next() else { return Ok(()) };
        if !raw.contains('"') || raw.starts_with("# ") {
            self.fields.clear();
            match self.separator {
                b' ' => self.fields.extend(raw.split_ascii_whitespace()),
                separator => self.fields.extend(raw.split(char::from(separator)).map(str::trim)),
            }
            return visit(line, &self.fields);
        }

        let quoted = self
            .quoted
            .get_or_insert_with(|| ReaderBuilder::new().delimiter(self.separator).build());
        let (mut read, mut written, mut count) = (0, 0, 0);
        loop {
            let (input, output, ends) =
                (&start.as_bytes()[read..], &mut self.unquoted[written..], &mut self.ends[count..]);
            let (result, more_read, more_written, more_ends) =
                quoted.read_record(input, output, ends);
            (read, written, count) = (read + more_read, written + more_written, count + more_ends);
            match result {
                ReadRecordResult::OutputFull => self.unquoted.resize(2 * written, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * count, 0),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        if read > raw.len() + 2 && start[..read].matches('"').count() % 2 == 1 {
            bail!(at_line(
                line,
                "a quotation mark is never closed\n  Close it, or write it twice if it is part of \
                 the text."
            ));
        }
        // A quoted field may hold line ends.
        while start.len() - self.lines.rest.len() < read {
            self.lines.next();
        }
        let text = str::from_utf8(&self.unquoted[..written])?;
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let fields = starts.zip(&self.ends[..count]).map(|(start, &end)| &text[start..end]);
        let fields = fields.filter(|field| self.separator != b' ' || !field.is_empty());
        visit(line, &Vec::from_iter(fields.map(trimmed)))
    }
}

/// After a space, a quotation mark opens no quoted field, so such marks are still there.
fn trimmed(field: &str) -> &str {
    let spaced = field.strip_prefix(' ').map(str::trim);
    spaced.and_then(|field| field.strip_prefix('"')?.strip_suffix('"')).unwrap_or(field).trim()
}
