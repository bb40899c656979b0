//! Delimited text: finds the separator and the quotes, and reads the rows.

use std::convert::Infallible;

use anyhow::{Result, ensure};

use super::blocks::{self, Rows};
use super::layout::Layout;
use super::records::{IfOpen, Syntax, for_each_record};
use super::sample::{Record, SAMPLE, usual_width};
use super::source;
use super::text::{Fault, Text};
use crate::input::table::Table;
use crate::input::table::cells::{Cells, Column, Plan};
use crate::input::table::number::{self, is_number};

/// In order of preference. A space stands for any run of spaces and tabs.
const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
/// Enough records to get past any title and see the table's shape, however wide it is.
const MIN_SAMPLE: usize = 12;
const SAMPLE_BYTES: usize = 1 << 16;
/// So many fields of each record show whether a separator is the right one.
const JUDGED_FIELDS: usize = 50;

pub struct Delimited {
    text: Text,
    syntax: Syntax,
}

impl Delimited {
    /// The file and its first records, split in the way that makes them most like a table.
    pub fn open(text: Text) -> Result<(Self, Vec<Record>)> {
        ensure!(
            !is_arff(&text.head),
            "it is an ARFF file, which marginlab does not read\n  {}",
            source::CONVERT
        );
        let occurs =
            |&separator: &u8| separator == b' ' || text.head.contains(char::from(separator));
        let mut best = (f64::MIN, Syntax { separator: b' ', quote: b'"' }, Vec::new());
        for separator in SEPARATORS.into_iter().filter(occurs) {
            let (syntax, sample) = with_best_quote(&text.head, separator);
            let score = plausibility(&sample);
            if score > best.0 {
                best = (score, syntax, sample);
            }
        }
        Ok((Self { text, syntax: best.1 }, best.2))
    }

    pub fn read(self, layout: &Layout, plans: &[Plan]) -> Result<Table> {
        let Self { text, syntax } = self;
        let cells = blocks::parse(text, layout.start, &Cells::new(plans), |block, cells| {
            for_each_record(block, syntax, IfOpen::Stop, |start, _, fields| {
                let line = start.lines + 1;
                if layout.admits(line, fields, cells).map_err(|error| Fault::at(line, error))? {
                    cells.push_row(line, fields.iter().copied(), Column::read);
                }
                Ok(true)
            })
        })?;
        let mut table = layout.table(cells);
        table.separator = Some(syntax.separator);
        Ok(table)
    }
}

impl Rows for Cells {
    fn reserve(&mut self, times: f64) {
        self.reserve(times);
    }

    fn append(&mut self, block: &mut Self, lines: usize) -> Result<()> {
        self.append(block, lines)
    }
}

fn is_arff(text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('%'));
    let keyword = first.and_then(|line| line.split_whitespace().next());
    keyword.is_some_and(|word| word.eq_ignore_ascii_case("@relation"))
}

/// Single quotes are the file's quotes if a field opens with one, and the records are no less
/// regular for it. Otherwise they are apostrophes, as in `'70s`.
fn with_best_quote(text: &str, separator: u8) -> (Syntax, Vec<Record>) {
    let split = |quote| {
        let syntax = Syntax { separator, quote };
        (syntax, sample(text, syntax))
    };
    let opens = |quote: char| {
        let is_at_start =
            |at: usize| at == 0 || [separator, b'\n'].contains(&text.as_bytes()[at - 1]);
        text.match_indices(quote).any(|(at, _)| is_at_start(at))
    };
    let double = split(b'"');
    if opens('\'') && !opens('"') && text.matches('\'').nth(1).is_some() {
        let single = split(b'\'');
        if regularity(&single.1) >= regularity(&double.1) {
            return single;
        }
    }
    double
}

fn sample(text: &str, syntax: Syntax) -> Vec<Record> {
    let mut sample = Vec::new();
    let Ok(_) = for_each_record::<Infallible>(text, syntax, IfOpen::Keep, |start, end, fields| {
        sample.extend(Record::new(start, end, fields.iter()));
        Ok(sample.len() < MIN_SAMPLE || (sample.len() < SAMPLE && end.offset < SAMPLE_BYTES))
    });
    sample
}

/// The share of the records that have the usual width.
fn regularity(sample: &[Record]) -> f64 {
    let width = usual_width(sample);
    let rows = sample.iter().filter(|record| !record.is_comment).count();
    sample.iter().filter(|record| record.fits(width)).count() as f64 / rows.max(1) as f64
}

/// How much the records look like a table: equally wide, with numbers or clean words in them.
fn plausibility(sample: &[Record]) -> f64 {
    let width = usual_width(sample);
    let regular = || sample.iter().filter(|record| record.fits(width));
    let merit = |field: &str| {
        if is_number(field) {
            1.0
        } else if field.contains(['\t', ';', ',', '|']) {
            0.0
        } else if field.split(' ').next().and_then(number::plain).is_some() {
            // More likely two fields than one.
            0.25
        } else {
            0.5
        }
    };
    let cells = || {
        regular()
            .flat_map(|record| record.fields().take(JUDGED_FIELDS))
            .filter(|field| !field.is_empty())
    };
    let quality = cells().map(merit).sum::<f64>() / cells().count().max(1) as f64;
    (0.2 + quality) * regularity(sample) * if width > 1 { 1.0 } else { 0.01 }
}
