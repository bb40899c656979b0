//! The cells of a table, whatever format they came in.

use std::borrow::Cow;

use anyhow::Result;
use foldhash::HashMap;
use marginlab_core::{LARGEST_VALUE, Matrix};

use super::blocks::{Rows, reserve};
use super::number::{self, Ambiguous, Reading};
use super::tally::Tally;

/// The spellings of so many numeric labels are remembered. Any others are written in the usual way.
const SPELLINGS: usize = 1000;
/// Speed only. A thread remembers so many texts from one block to the next.
const REMEMBERED: usize = 1 << 17;

/// What a cell holds. It packs into an `f64`, all but numbers as the payload of a NaN, so that a
/// table of numbers becomes a matrix in place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Number(f64),
    /// Its place among its column's texts.
    Text(u32),
    /// Until the decimal mark is settled.
    Ambiguous(Ambiguous),
}

impl Cell {
    const NAN: u64 = 0x7ff8 << 48;
    const IS_AMBIGUOUS: u64 = 1 << 32;

    #[inline]
    pub fn pack(self) -> f64 {
        match self {
            Self::Number(value) => value,
            Self::Text(index) => f64::from_bits(Self::NAN | u64::from(index)),
            Self::Ambiguous(number) => {
                f64::from_bits(Self::NAN | Self::IS_AMBIGUOUS | u64::from(number.0))
            }
        }
    }

    #[inline]
    pub fn unpack(packed: f64) -> Self {
        let bits = packed.to_bits();
        if !packed.is_nan() {
            Self::Number(packed)
        } else if bits & Self::IS_AMBIGUOUS == 0 {
            Self::Text(bits as u32)
        } else {
            Self::Ambiguous(Ambiguous(bits as u32))
        }
    }
}

/// Packed [`Cell`]s. The column of labels lies aside, so that the others need not move to become a
/// matrix.
#[derive(Clone)]
pub(super) struct Packed {
    /// Row after row, each of `step` cells.
    pub rows: Vec<f64>,
    pub step: usize,
    pub aside: Option<usize>,
    pub labels: Vec<f64>,
}

impl Packed {
    /// A column's place in a row, unless it lies aside.
    #[inline]
    pub fn place(&self, column: usize) -> Option<usize> {
        let is_after = self.aside.is_some_and(|aside| column > aside);
        (self.aside != Some(column)).then_some(column - usize::from(is_after))
    }

    /// The cells from a column's first on, and the step from each of its own to the next.
    #[inline]
    pub fn column(&self, column: usize) -> (&[f64], usize) {
        self.place(column).map_or((&self.labels, 1), |place| (&self.rows[place..], self.step))
    }

    #[inline]
    pub fn column_mut(&mut self, column: usize) -> (&mut [f64], usize) {
        match self.place(column) {
            Some(place) => (&mut self.rows[place..], self.step),
            None => (&mut self.labels, 1),
        }
    }

    /// Takes the cells at these rising `places` of the wanted rows, moved together where they lie.
    pub fn take(&mut self, places: &[usize], wanted: &[Option<u32>]) -> Vec<f64> {
        let mut cells = std::mem::take(&mut self.rows);
        if places.len() < self.step || wanted.contains(&None) {
            let runs = Vec::from_iter(places.chunk_by(|a, b| a + 1 == *b));
            let mut length = 0;
            for row in (0..wanted.len()).filter(|&row| wanted[row].is_some()) {
                for run in &runs {
                    let start = row * self.step + run[0];
                    cells.copy_within(start..start + run.len(), length);
                    length += run.len();
                }
            }
            cells.truncate(length);
        }
        cells.shrink_to_fit();
        cells
    }

    /// Overwrites a column from a row down.
    #[inline]
    pub fn write(&mut self, row: usize, column: usize, cells: &[f64]) {
        let (own, step) = self.column_mut(column);
        let own = &mut own[row * step..];
        cells.iter().enumerate().for_each(|(row, &cell)| own[row * step] = cell);
    }
}

/// Rows of equal width.
#[derive(Clone)]
pub(super) struct Cells {
    pub packed: Packed,
    /// One for each column.
    pub tallies: Vec<Tally>,
    /// Each row's line in the file, from 1.
    pub lines: Vec<usize>,
    /// Lines that were passed over although they are as wide as a row.
    pub skipped: Vec<usize>,
    /// How the numbers in the column of labels are written, such as +1.
    pub spellings: HashMap<u64, String>,
}

impl Cells {
    /// `labels` is the column that most likely holds them.
    pub fn new(width: usize, labels: Option<usize>) -> Self {
        let step = width - usize::from(labels.is_some());
        let packed = Packed { rows: Vec::new(), step, aside: labels, labels: Vec::new() };
        let (lines, skipped, spellings) = Default::default();
        Self { packed, tallies: vec![Tally::default(); width], lines, skipped, spellings }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Adds a row of zeros for each line.
    #[inline]
    pub fn add_rows(&mut self, lines: impl IntoIterator<Item = usize>) {
        self.lines.extend(lines);
        self.packed.rows.resize(self.lines.len() * self.packed.step, 0.0);
        if self.packed.aside.is_some() {
            self.packed.labels.resize(self.lines.len(), 0.0);
        }
    }

    /// Counts a cell, and puts it in the last row.
    #[inline]
    pub fn put(&mut self, column: usize, cell: Cell) {
        let row = self.rows() - 1;
        self.packed.write(row, column, &[self.tallies[column].count(row, cell)]);
    }

    #[inline]
    pub fn note_spellings<'a>(&mut self, labels: &[f64], spelling: impl Fn(usize) -> Cow<'a, str>) {
        // Speed only. Most labels are one of two, and all but the first of each need no look.
        let bits = |place: usize| labels[place].to_bits();
        let other = (1..labels.len()).find(|&place| bits(place) != bits(0)).unwrap_or(0);
        let pair = [bits(0), bits(other)];
        for (place, label) in labels.iter().enumerate() {
            let is_of_pair = (label.to_bits() ^ pair[0]).min(label.to_bits() ^ pair[1]) == 0;
            if is_of_pair && place != 0 && place != other {
                continue;
            }
            if !self.spellings.contains_key(&label.to_bits())
                && self.spellings.len() < SPELLINGS
                && !label.is_nan()
            {
                self.spellings.insert(label.to_bits(), spelling(place).into_owned());
            }
        }
    }

    /// The cell for a trimmed text, which may spell a number. It is not yet counted.
    pub fn read(&mut self, row: usize, column: usize, text: &str) -> Cell {
        self.interpret(row, column, number::read(text), text)
    }

    #[inline]
    pub fn interpret(&mut self, row: usize, column: usize, reading: Reading, text: &str) -> Cell {
        let tally = &mut self.tallies[column];
        match reading {
            Reading::Plain(value) => self.number(column, value),
            Reading::Proves(mark, value) => {
                tally.prove(mark, row);
                self.number(column, value)
            }
            Reading::Ambiguous(number) if tally.mark == Some(number.mark()) => {
                Cell::Number(number.value(number.mark()))
            }
            Reading::Ambiguous(number) => {
                tally.settled_from = tally.settled_from.max(row as u32 + 1);
                Cell::Ambiguous(number)
            }
            Reading::NotANumber => self.text(column, text),
        }
    }

    /// A number that cannot be used is kept as a text, to be refused if its column is needed.
    #[inline]
    pub fn number(&mut self, column: usize, value: f64) -> Cell {
        if value.abs() <= LARGEST_VALUE {
            Cell::Number(value)
        } else if value.is_nan() {
            self.text(column, "")
        } else {
            self.text(column, &format!("{value:e}"))
        }
    }

    pub fn text(&mut self, column: usize, text: &str) -> Cell {
        self.tallies[column].text(text)
    }

    /// Whether the texts are forgotten when a block is cleared.
    pub fn has_many_texts(&self) -> bool {
        self.tallies.iter().map(Tally::distinct_count).sum::<usize>() > REMEMBERED
    }
}

impl Rows for Cells {
    fn clear(&mut self, earlier: &Self) {
        let forgets = self.has_many_texts();
        for (tally, earlier) in self.tallies.iter_mut().zip(&earlier.tallies) {
            tally.clear(earlier, forgets);
        }
        self.packed.rows.clear();
        self.packed.labels.clear();
        self.lines.clear();
        self.skipped.clear();
        self.spellings.clear();
    }

    fn reserve(&mut self, times: f64) {
        reserve(&mut self.packed.rows, times);
        reserve(&mut self.packed.labels, times);
        reserve(&mut self.lines, times);
    }

    fn append(&mut self, block: &mut Self, lines: usize) -> Result<()> {
        let (first, width) = (self.rows(), self.tallies.len());
        Matrix::check_size(width, (first + block.rows()) * width)?;
        if block.rows() > 0 {
            for (column, (own, theirs)) in
                self.tallies.iter_mut().zip(&mut block.tallies).enumerate()
            {
                let (cells, step) = block.packed.column_mut(column);
                own.join(theirs, cells.iter_mut().step_by(step), first);
            }
        }
        self.packed.rows.extend_from_slice(&block.packed.rows);
        self.packed.labels.extend_from_slice(&block.packed.labels);
        self.lines.extend(block.lines.iter().map(|line| lines + line));
        self.skipped.extend(block.skipped.iter().map(|line| lines + line));
        // All or none, so that nothing depends on the order within a hash map.
        if self.spellings.len() < SPELLINGS {
            for (bits, spelling) in block.spellings.drain() {
                self.spellings.entry(bits).or_insert(spelling);
            }
        }
        Ok(())
    }
}
