//! The cells of a table, whatever format they came in.

use std::borrow::Cow;

use anyhow::Result;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use marginlab_core::{LARGEST_VALUE, Matrix};

use super::Decimal;
use super::blocks::{Rows, reserve};
use super::number::{self, Ambiguous, Reading};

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

/// How many cells of a column hold the same, and the first of their rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Occurrence {
    pub rows: usize,
    pub first: usize,
}

impl Occurrence {
    #[inline]
    pub fn add(&mut self, row: usize) {
        if self.rows == 0 {
            self.first = row;
        }
        self.rows += 1;
    }
}

/// The distinct texts of a column, in order of appearance.
#[derive(Clone, Default)]
struct Texts {
    spellings: IndexSet<Box<str>, RandomState>,
    occurrences: Vec<Occurrence>,
    /// Of a block: their places among the texts of the whole table, once they have one.
    joined: Vec<Option<u32>>,
}

impl Texts {
    #[inline(never)]
    fn place(&mut self, text: &str) -> u32 {
        self.spellings.get_index_of(text).unwrap_or_else(|| {
            self.occurrences.push(Occurrence::default());
            self.spellings.insert_full(text.into()).0
        }) as u32
    }
}

/// What was noted of a column while it was read.
#[derive(Clone, Default)]
pub(super) struct Tally {
    /// How many of its cells are texts.
    pub texts: u32,
    distinct: Option<Box<Texts>>,
    /// The first row, from 1, that can only have a decimal point, and a decimal comma. 0 for none.
    proofs: [u32; 2],
    /// No row from this one on is ambiguous.
    pub settled_from: u32,
    /// Speed only. A decimal mark that is proved: more numbers with it say nothing new.
    pub mark: Option<Decimal>,
    /// Speed only. Whether its latest rows had no numbers.
    pub is_wordy: bool,
}

impl Tally {
    /// Counts a cell that was read.
    #[inline]
    pub fn count(&mut self, row: usize, cell: Cell) -> f64 {
        if let (Cell::Text(text), Some(distinct)) = (cell, &mut self.distinct) {
            self.texts += 1;
            distinct.occurrences[text as usize].add(row);
        }
        cell.pack()
    }

    /// Its distinct texts, in the order of their places.
    pub fn distinct(&self) -> impl Iterator<Item = (&str, Occurrence)> {
        self.distinct.iter().flat_map(|texts| {
            texts.spellings.iter().map(|text| &**text).zip(texts.occurrences.iter().copied())
        })
    }

    pub fn distinct_count(&self) -> usize {
        self.distinct.as_ref().map_or(0, |texts| texts.spellings.len())
    }

    pub fn spelling(&self, text: u32) -> &str {
        self.distinct.as_ref().map_or("", |texts| &texts.spellings[text as usize])
    }

    /// The first row with a number that can only have this decimal mark.
    #[inline]
    pub fn proof(&self, mark: Decimal) -> Option<usize> {
        (self.proofs[usize::from(mark == Decimal::Comma)] as usize).checked_sub(1)
    }

    fn prove(&mut self, mark: Decimal, row: usize) {
        if self.proof(mark).is_none_or(|first| row < first) {
            self.proofs[usize::from(mark == Decimal::Comma)] = row as u32 + 1;
            self.mark = Some(mark);
        }
    }

    /// Takes in the `cells` of a block from the row `first` on, and gives their texts its own places.
    fn join<'a>(
        &mut self,
        block: &mut Self,
        cells: impl Iterator<Item = &'a mut f64>,
        first: usize,
    ) {
        if let Some(theirs) = &mut block.distinct
            && block.texts > 0
        {
            let own = self.distinct.get_or_insert_default();
            theirs.joined.resize(theirs.spellings.len(), None);
            let (joined, mut counts) = (&mut theirs.joined[..], &mut own.occurrences[..]);
            for (row, cell) in (first..).zip(cells) {
                let Cell::Text(text) = Cell::unpack(*cell) else { continue };
                let text = match joined[text as usize] {
                    Some(place) => place,
                    None => {
                        let place = own.place(&theirs.spellings[text as usize]);
                        counts = &mut own.occurrences;
                        *joined[text as usize].insert(place)
                    }
                };
                counts[text as usize].add(row);
                *cell = Cell::Text(text).pack();
            }
        }
        self.texts += block.texts;
        if block.settled_from > 0 {
            self.settled_from = first as u32 + block.settled_from;
        }
        for mark in [Decimal::Point, Decimal::Comma] {
            if let Some(row) = block.proof(mark) {
                self.prove(mark, first + row);
            }
        }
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
        for (place, label) in labels.iter().enumerate() {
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
        Cell::Text(self.tallies[column].distinct.get_or_insert_default().place(text))
    }

    /// Whether the texts are forgotten when a block is cleared.
    pub fn has_many_texts(&self) -> bool {
        self.tallies.iter().map(Tally::distinct_count).sum::<usize>() > REMEMBERED
    }
}

impl Rows for Cells {
    fn clear(&mut self, earlier: &Self) {
        let forgets = self.has_many_texts();
        for (tally, &Tally { mark, is_wordy, .. }) in self.tallies.iter_mut().zip(&earlier.tallies)
        {
            let distinct = if forgets { None } else { tally.distinct.take() };
            *tally = Tally { distinct, mark, is_wordy, ..Tally::default() };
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
