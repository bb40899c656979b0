//! Delimited text: finds the separator, and reads the rows.

use anyhow::{Result, ensure};

use super::blocks::{Fault, Text};
use super::grid::Grid;
use super::layout::Layout;
use super::number::{self, is_number};
use super::records::{Fields, Quotes, Records};
use super::sample::{Record, SAMPLE, usual_width};
use super::strips::Strips;
use super::{Hints, source};

/// In order of preference. A space stands for any run of spaces and tabs.
const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
/// Enough records to get past any title and see the table's shape, however wide it is.
const MIN_SAMPLE: usize = 12;
const SAMPLE_BYTES: usize = 1 << 16;

pub(super) fn read(file: Text, hints: &Hints) -> Result<Grid> {
    ensure!(
        !is_arff(&file.head),
        "it is an ARFF file, which marginlab does not read\n  {}",
        source::CONVERT
    );
    let (separator, sample) = best_separator(&file.head);
    let layout = Layout::find(&sample, hints)?;
    drop(sample);
    let strips = file.parse(layout.start, &Strips::new(layout.no_cells()), |block, strips| {
        let mut records = Records::new(block, separator, Quotes::StopIfOpen);
        while let Some(batch) = records.next() {
            let mut rows = Vec::from_iter(batch);
            let is_plain = |fields: &Fields| {
                layout.is_plainly_a_row(fields.len(), || &fields.text.as_bytes()[fields.span(0)])
            };
            if !rows.iter().all(is_plain) {
                for fields in std::mem::take(&mut rows) {
                    let (line, cells) = (fields.line(), &mut strips.cells);
                    let admitted =
                        layout.admits(line, fields.len(), |place| fields.get(place), cells);
                    rows.extend(
                        admitted.map_err(|error| Fault::at(line, error))?.then_some(fields),
                    );
                }
            }
            strips.push(&rows);
        }
        Ok(records.position)
    })?;
    Ok(Grid { separator: Some(separator), ..layout.into_grid(strips.cells) })
}

fn is_arff(text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('%'));
    let keyword = first.and_then(|line| line.split_whitespace().next());
    keyword.is_some_and(|word| word.eq_ignore_ascii_case("@relation"))
}

fn best_separator(text: &str) -> (u8, Vec<Record>) {
    let mut best = (f64::MIN, b' ', Vec::new());
    for separator in SEPARATORS {
        if separator == b' ' || memchr::memchr(separator, text.as_bytes()).is_some() {
            let sample = sample(text, separator);
            let score = plausibility(&sample);
            if score > best.0 {
                best = (score, separator, sample);
            }
        }
    }
    (best.1, best.2)
}

fn sample(text: &str, separator: u8) -> Vec<Record> {
    let (mut records, mut sample) =
        (Records::new(text, separator, Quotes::CloseIfOpen), Vec::new());
    while let Some(batch) = records.next() {
        for fields in batch {
            let [start, end] = fields.starts.map(|start| start.position);
            if sample.len() == SAMPLE
                || (sample.len() >= MIN_SAMPLE && start.offset >= SAMPLE_BYTES)
            {
                return sample;
            }
            sample.extend(Record::new(
                start,
                end,
                (0..fields.len()).map(|place| fields.get(place)),
            ));
        }
    }
    sample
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
    let cells =
        || regular().flat_map(|record| record.fields().take(50)).filter(|field| !field.is_empty());
    let quality = cells().map(merit).sum::<f64>() / cells().count().max(1) as f64;
    let rows = sample.iter().filter(|record| !record.is_comment).count();
    let regularity = regular().count() as f64 / rows.max(1) as f64;
    (0.2 + quality) * regularity * if width > 1 { 1.0 } else { 0.01 }
}
