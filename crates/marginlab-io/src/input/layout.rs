//! Where in a sheet of cells the table is: titles, then perhaps a header, then the rows.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

use super::Hints;
use super::blocks::Position;
use super::cells::Cells;
use super::grid::Grid;
use super::header::Body;
use super::number::is_number;
use super::roles::Columns;
use super::sample::{Record, starts_comment};
use crate::text::{self, count};

pub(super) struct Layout {
    /// Empty if there is no header.
    names: Vec<String>,
    pub width: usize,
    /// Where the rows begin.
    pub start: Position,
    has_numbers: bool,
    /// The column of labels, as far as the sample shows it.
    label: Option<usize>,
    /// What was assumed.
    notices: Vec<String>,
}

impl Layout {
    pub fn find(sample: &[Record], hints: &Hints) -> Result<Self> {
        ensure!(!sample.is_empty(), "the file is empty");
        let body = Body::new(sample, hints);
        let records = Vec::from_iter(sample.iter().filter(|record| !record.is_comment));
        let (header, first) = body.header_and_first_row(&records)?;
        ensure!(first < records.len(), "there are no data rows, only a header or titles");
        let rows = &records[first..];

        let mut notices = Vec::new();
        let titles = (0..first).filter(|&place| Some(place) != header);
        let titles = Vec::from_iter(titles.map(|place| records[place].line()));
        if !titles.is_empty() {
            let lines = count(titles.len(), "line");
            let places = text::list(titles);
            notices.push(format!("skipped {lines} of titles above the table ({places})"));
        }
        let (names, start) = match header.map(|header| records[header]) {
            Some(header) => {
                if hints.dialect.header.is_none() && header.fields().any(is_number) {
                    let line = header.line();
                    notices.push(format!(
                        "took line {line} for the header; --header no reads it as a row"
                    ));
                }
                (names_in(header, rows, body.width)?, records[first - 1].end)
            }
            None => (commented_header(sample, rows[0].line(), body.width), rows[0].start),
        };
        // Where a training file had more columns, empty cells at the end are missing values.
        let written = rows.iter().map(|row| row.written).min().unwrap_or(0);
        let known = if names.is_empty() { written.min(hints.width) } else { names.len() };
        let width = body.width.max(known);

        let has_numbers = rows.iter().any(|row| row.fields().any(is_number));
        let mut layout = Self { names, width, start, has_numbers, label: None, notices };
        if let Some(options) = hints.training {
            let length = layout.names.len();
            layout.names.resize(width, String::new());
            let is_blank = |column| rows.iter().all(|row| row.field(column).is_empty());
            let columns = Columns::new(&layout.names, is_blank, |_| true, &[]);
            layout.label = columns.roles(options).ok().map(|roles| roles.label);
            layout.names.truncate(length);
        }
        Ok(layout)
    }

    pub fn no_cells(&self) -> Cells {
        Cells::new(self.width, self.label)
    }

    /// Speed only. Whether the start of its `first` field, trimmed or not, shows that a record is one
    /// that [`Self::admits`].
    #[inline]
    pub fn is_plainly_a_row<'a>(&self, length: usize, first: impl FnOnce() -> &'a [u8]) -> bool {
        let name = self.names.first().map_or(&[][..], String::as_bytes);
        let is_plain = |first: &[u8]| match first {
            [initial @ (b'('..=b'_' | b'a'..=b'~'), ..] => {
                name.first() != Some(initial) || !first.starts_with(name)
            }
            _ => false,
        };
        length == self.width && is_plain(first())
    }

    /// Whether a record of `length` fields is a row, and no blank line, comment or repeated header.
    /// One of the wrong width is an error.
    pub fn admits<'a>(
        &self,
        line: usize,
        length: usize,
        field: impl Fn(usize) -> Cow<'a, str>,
        cells: &mut Cells,
    ) -> Result<bool> {
        let (width, first) = (self.width, field(0));
        if self.is_plainly_a_row(length, || first.as_bytes()) {
            return Ok(true);
        }
        let filled =
            (0..length).rfind(|&place| !field(place).is_empty()).map_or(0, |last| last + 1);
        let fits = (filled..=length).contains(&width);
        let is_like_a_row = || {
            let has_numbers = (1..filled).any(|place| is_number(&field(place)));
            fits && filled > 1 && (has_numbers || !self.has_numbers)
        };
        let is_header = || (0..filled).map(&field).eq(self.names.iter().map(String::as_str));
        if filled == 0 || (starts_comment(&first, filled) && !is_like_a_row()) || is_header() {
            cells.skipped.extend((length >= width && width > 1).then_some(line));
            return Ok(false);
        }
        ensure!(
            fits,
            "{} found, {width} expected\n  Complete the row or remove it. A value that holds the \
             separator needs quotes.",
            count(if filled > width { filled } else { length }, "field")
        );
        Ok(true)
    }

    pub fn into_grid(mut self, cells: Cells) -> Grid {
        let within = cells.skipped.partition_point(|line| Some(line) < cells.lines.last());
        if within > 0 {
            let lines = text::list(&cells.skipped[..within]);
            self.notices
                .push(format!("skipped empty rows, comments or repeated headers, at line {lines}"));
        }
        Grid { notices: self.notices, ..Grid::new(cells, self.names) }
    }
}

/// R leaves the column of row names without even an empty name. Those never repeat.
fn names_in(header: &Record, rows: &[&Record], width: usize) -> Result<Vec<String>> {
    let names = header.fields().map(str::to_owned);
    if header.written + 1 != width {
        return Ok(names.collect());
    }
    let mut firsts = Vec::from_iter(rows.iter().map(|row| row.field(0)));
    firsts.sort_unstable();
    let is_fraction = |field: &&str| is_number(field) && field.contains(['.', ',']);
    if firsts.windows(2).any(|pair| pair[0] == pair[1]) && !firsts.iter().any(is_fraction) {
        bail!(
            "line {}: the header has {} for {width} columns\n  Name each column, or remove the line.",
            header.line(),
            count(header.written, "name")
        );
    }
    Ok([String::new()].into_iter().chain(names).collect())
}

/// NumPy writes its header as a comment.
fn commented_header(sample: &[Record], first_line: usize, width: usize) -> Vec<String> {
    let above = sample.iter().take_while(|record| record.line() < first_line);
    let Some(comment) = above.filter(|record| record.field(0).starts_with('#')).last() else {
        return Vec::new();
    };
    let mut names = Vec::from_iter(comment.fields().map(str::to_owned));
    names[0] = names[0].trim_start_matches(['#', ' ']).to_owned();
    if names[0].is_empty() && names.len() > width {
        names.remove(0);
    }
    if names.len() == width && !names.iter().any(|name| is_number(name)) {
        names
    } else {
        Vec::new()
    }
}
