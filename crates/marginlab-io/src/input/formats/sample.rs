//! The first records of a table, from which its separator and its layout are judged.

use super::text::Position;
use crate::input::table::number::is_number;
use crate::input::table::words;

/// At most so many records are looked at.
pub const SAMPLE: usize = 200;

/// A record that is not blank.
pub struct Record {
    /// Where it starts, and where the next one does.
    pub start: Position,
    pub end: Position,
    /// The number of fields, with the empty ones at the end.
    pub written: usize,
    /// How many are not empty.
    pub filled: usize,
    pub is_comment: bool,
    /// The fields up to the last that is not empty, and where each ends.
    text: String,
    ends: Vec<u32>,
}

impl Record {
    pub fn new(
        start: Position,
        end: Position,
        fields: impl Iterator<Item = impl AsRef<str>>,
    ) -> Option<Self> {
        let (mut text, mut filled) = (String::new(), 0);
        let mut ends = Vec::from_iter(fields.map(|field| {
            filled += usize::from(!field.as_ref().is_empty());
            text += field.as_ref();
            text.len() as u32
        }));
        if text.is_empty() {
            return None;
        }
        let written = ends.len();
        ends.truncate(ends.partition_point(|&end| (end as usize) < text.len()) + 1);
        let mut record = Self { start, end, written, filled, is_comment: false, text, ends };
        // `# 12` may be the first cell of a row.
        let is_row = || record.field(0) != "#" && record.fields().skip(1).any(is_number);
        record.is_comment = starts_comment(record.field(0), record.len()) && !is_row();
        Some(record)
    }

    pub fn line(&self) -> usize {
        self.start.lines + 1
    }

    /// The number of fields, without the empty ones at the end.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Empty past the end.
    pub fn field(&self, place: usize) -> &str {
        let Some(&end) = self.ends.get(place) else { return "" };
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..end as usize]
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|place| self.field(place))
    }

    /// Whether it could be a row of so many columns. One whose last cells are empty looks narrower
    /// than it is.
    pub fn fits(&self, width: usize) -> bool {
        !self.is_comment && (self.len()..=self.written).contains(&width)
    }

    /// Nothing but dashes, as under a heading.
    pub fn is_rule(&self) -> bool {
        self.text.chars().all(|c| "-=_".contains(c)) && self.filled > 1
    }
}

/// `#N/A` and `#ff0000` are cells, so a comment's `#` stands apart or is alone on its line.
pub fn starts_comment(first: &str, fields: usize) -> bool {
    let is_alone = first.starts_with('#') && fields == 1 && !words::is_error(&words::key(first));
    is_alone || first == "#" || first.starts_with("# ") || first.starts_with("```")
}

/// The number of fields that most records fit; the larger among equals.
pub fn usual_width(sample: &[Record]) -> usize {
    let lengths = || sample.iter().filter(|record| !record.is_comment).map(Record::len);
    let mut widths = Vec::from_iter(lengths());
    widths.sort_unstable();
    // A lone cell far to the side is a stray, unless a header vouches for it.
    let candidates = widths
        .chunk_by(|a, b| a == b)
        .filter(|run| run.len() > 1)
        .map(|run| run[0])
        .chain(lengths().take(1))
        .chain(widths.get(widths.len() / 2).copied());
    let support = |width| sample.iter().filter(|record| record.fits(width)).count();
    candidates.max_by_key(|&width| (support(width), width)).unwrap_or(0)
}
