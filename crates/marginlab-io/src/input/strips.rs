//! Fields into cells, down one column of a few rows at a time, since a column's fields are alike.

use anyhow::Result;

use super::Decimal;
use super::blocks::Rows;
use super::cells::{Cell, Cells};
use super::digits::{Found, Numbers, ones};
use super::known::{self, Known};
use super::number::Reading;
use super::records::Fields;

/// Cells, with what speeds up the reading of more.
#[derive(Clone)]
pub(super) struct Strips {
    pub cells: Cells,
    numbers: Numbers,
    known: Known,
}

impl Strips {
    pub fn new(cells: Cells) -> Self {
        Self { cells, numbers: Numbers::new(), known: Known::default() }
    }

    /// Takes a batch of rows, each with enough fields.
    pub fn push(&mut self, rows: &[Fields]) {
        let Some(bytes) = rows.first().map(|row| row.text.as_bytes()) else { return };
        let (first, all) = (self.cells.rows(), u64::MAX >> (64 - rows.len()));
        self.cells.add_rows(rows.iter().map(Fields::line));
        for column in 0..self.cells.tallies.len() {
            let unread = if self.cells.tallies[column].is_wordy {
                all
            } else {
                self.read_numbers(bytes, rows, first, column)
            };
            let texts = if unread == 0 { 0 } else { self.read_others(rows, unread, first, column) };
            let tally = &mut self.cells.tallies[column];
            tally.texts += texts as u32;
            tally.is_wordy = texts == rows.len();

            let values = &self.numbers.values[..rows.len()];
            self.cells.packed.write(first, column, values);
            if self.cells.packed.aside == Some(column) && texts < rows.len() {
                self.cells.note_spellings(values, |place| rows[place].get(column));
            }
        }
    }

    /// Returns a bit for each field that is no number of a usual form.
    #[inline(never)]
    fn read_numbers(&mut self, bytes: &[u8], rows: &[Fields], first: usize, column: usize) -> u64 {
        let proved = self.cells.tallies[column].mark;
        let has_comma = || bytes[rows[0].span(column)].contains(&b',');
        let mark =
            proved.unwrap_or_else(|| if has_comma() { Decimal::Comma } else { Decimal::Point });
        // The last row decides whether it pays to look for quotes and spaces.
        let (count, last) = (rows.len(), rows[rows.len() - 1]);
        let Found { unread, marked } = if last.span(column) == last.raw(column) {
            self.numbers.read(bytes, count, move |place| rows[place].raw(column), mark.byte())
        } else {
            self.numbers.read(
                bytes,
                count,
                #[inline(always)]
                move |place| rows[place].span_in(bytes, column),
                mark.byte(),
            )
        };
        if proved.is_some() || marked == 0 {
            return unread;
        }
        // The other mark may be proved in an earlier row that was not read, which is noted later.
        for place in ones(marked & !unread) {
            let value = &mut self.numbers.values[place];
            let reading = Reading::of(&bytes[rows[place].span(column)], *value, Some(mark));
            *value = self.cells.interpret(first + place, column, reading, "").pack();
        }
        unread
    }

    /// Reads the fields that are `unread`, and returns how many of them are texts.
    #[inline(never)]
    fn read_others(
        &mut self,
        rows: &[Fields],
        mut unread: u64,
        first: usize,
        column: usize,
    ) -> usize {
        let (bytes, mut texts) = (rows[0].text.as_bytes(), unread.count_ones() as usize);
        for place in ones(unread) {
            let key = known::key(bytes, rows[place].span_in(bytes, column), column);
            if let Some(cell) = key.and_then(|key| self.known.get(key)) {
                self.numbers.values[place] = cell;
                unread ^= 1 << place;
            }
        }
        for place in ones(unread) {
            let cell = self.cells.read(first + place, column, &rows[place].get(column));
            self.numbers.values[place] = cell.pack();
            if !matches!(cell, Cell::Text(_)) {
                texts -= 1;
            } else if let Some(key) = known::key(bytes, rows[place].span(column), column) {
                self.known.insert(key, cell.pack());
            }
        }
        texts
    }
}

impl Rows for Strips {
    fn clear(&mut self, earlier: &Self) {
        if self.cells.has_many_texts() {
            self.known = Known::default();
        }
        self.cells.clear(&earlier.cells);
    }

    fn reserve(&mut self, times: f64) {
        self.cells.reserve(times);
    }

    fn append(&mut self, block: &mut Self, lines: usize) -> Result<()> {
        self.cells.append(&mut block.cells, lines)
    }
}
