//! The cells of a table: numbers, and places in each column's list of texts.

use std::mem::take;
use std::ops::Range;

use anyhow::Result;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use marginlab_core::{LARGEST_VALUE, MAX_VALUES, Matrix};

use super::number::{self, Ambiguous, Decimal, Reading};
use crate::column::LONG;

/// Speed only. A thread remembers so many of a column's texts from one block to the next.
const REMEMBERED: usize = 1 << 17;
/// Speed only. See [`Notes::place`].
const GUESSES: usize = 32;
/// Speed only. The number of rows in one of the [`strips`].
pub const STRIP: usize = 256;

/// What a cell holds. It packs into an `f64`, all but numbers as the payload of a NaN, so that a
/// table of numbers becomes a matrix in place.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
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

/// What is kept of a column's fields.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Keep {
    #[default]
    Nothing,
    /// The value of each number, and the text of any other field.
    Numbers,
    /// The text of every field, so that `007` and `7` can be told apart.
    Texts,
}

/// How a column is to be read.
#[derive(Clone, Copy, Default)]
pub struct Plan {
    pub keep: Keep,
    pub is_feature: bool,
    /// For a column of lists, the number of cells that it has in each row.
    pub list_length: Option<u32>,
}

impl Plan {
    pub fn feature(is_text: bool) -> Self {
        Self {
            keep: if is_text { Keep::Texts } else { Keep::Numbers },
            is_feature: true,
            list_length: None,
        }
    }

    fn cells_in_a_row(self) -> usize {
        if self.keep == Keep::Nothing { 0 } else { self.list_length.unwrap_or(1) as usize }
    }
}

/// What is known of a column, beside its cells.
#[derive(Clone, Default)]
pub struct Column {
    pub plan: Plan,
    /// Its place in a row of its [`Grid`].
    pub offset: u32,
    /// The first row whose number can only have a decimal point, and a decimal comma.
    proofs: [Option<u32>; 2],
    /// No row from this one on is ambiguous.
    pub settled_from: u32,
    /// Most columns of a wide table have none.
    notes: Option<Box<Notes>>,
}

#[derive(Clone, Default)]
struct Notes {
    /// In order of appearance.
    texts: IndexSet<Box<str>, RandomState>,
    /// Places among them, by a few bits of a text.
    guesses: [u8; GUESSES],
    /// In a block of rows: the places of its texts among those of the whole table.
    joined: Vec<u32>,
    /// The rows of whole numbers that an `f64` may round, with their exact values.
    long_integers: Vec<(u32, i128)>,
}

impl Column {
    /// The cell for a trimmed field.
    #[inline]
    pub fn read(&mut self, row: usize, field: &str) -> Cell {
        if self.plan.keep == Keep::Texts {
            return self.text(field);
        }
        // Speed only. Most fields are short numbers that say nothing new of the decimal mark.
        if self.proof(Decimal::Comma).is_some()
            && let Some(value) = number::with_decimal_comma(field).filter(|it| it.abs() < LONG)
        {
            return Cell::Number(value);
        }
        match number::plain(field).filter(|value| value.abs() < LONG) {
            Some(value) if self.proof(Decimal::Point).is_some() => Cell::Number(value),
            Some(value) => match Ambiguous::of(field.as_bytes(), value) {
                Some(number) => self.ambiguous(row, number),
                None if field.bytes().all(|byte| byte != b'.') => Cell::Number(value),
                None => self.proving(row, Decimal::Point, value),
            },
            None => self.number_in(row, field).unwrap_or_else(|| self.text(field)),
        }
    }

    /// The number that a field spells, if it is one that can be used.
    #[inline(never)]
    pub fn number_in(&mut self, row: usize, field: &str) -> Option<Cell> {
        if let Some(exact) = number::long_integer(field) {
            self.note_long_integer(row, exact);
        }
        let cell = match number::read(field) {
            Reading::NotANumber => return None,
            Reading::Plain(value) => Cell::Number(value),
            Reading::Proves(mark, value) => self.proving(row, mark, value),
            Reading::Ambiguous(number) => self.ambiguous(row, number),
        };
        Some(cell)
            .filter(|cell| !matches!(cell, Cell::Number(value) if value.abs() > LARGEST_VALUE))
    }

    #[inline]
    fn proving(&mut self, row: usize, mark: Decimal, value: f64) -> Cell {
        self.proofs[mark as usize].get_or_insert(row as u32);
        Cell::Number(value)
    }

    #[inline]
    fn ambiguous(&mut self, row: usize, number: Ambiguous) -> Cell {
        if self.proof(number.mark()).is_some() {
            return Cell::Number(number.value(number.mark()));
        }
        self.settled_from = self.settled_from.max(row as u32 + 1);
        Cell::Ambiguous(number)
    }

    /// The cell for a stored number. One that cannot be used is kept as a text, to be refused.
    #[inline]
    pub fn number(&mut self, value: f64) -> Cell {
        if value.abs() <= LARGEST_VALUE {
            Cell::Number(value)
        } else if value.is_nan() {
            self.text("")
        } else {
            self.text(&format!("{value:e}"))
        }
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> Cell {
        Cell::Text(match &mut self.notes {
            Some(notes) => notes.place(text),
            none => none.insert(Box::default()).place(text),
        })
    }

    pub fn note_long_integer(&mut self, row: usize, exact: i128) {
        self.notes.get_or_insert_default().long_integers.push((row as u32, exact));
    }

    pub fn long_integers(&self) -> &[(u32, i128)] {
        self.notes.as_ref().map_or(&[], |notes| &notes.long_integers)
    }

    /// Its distinct texts, in the order of their places.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.notes.iter().flat_map(|notes| notes.texts.iter().map(|text| &**text))
    }

    pub fn text_at(&self, place: u32) -> &str {
        self.notes.as_ref().map_or("", |notes| &notes.texts[place as usize])
    }

    /// The first row with a number that can only have this decimal mark.
    #[inline]
    pub fn proof(&self, mark: Decimal) -> Option<usize> {
        self.proofs[mark as usize].map(|row| row as usize)
    }

    /// The decimal mark that its numbers prove.
    pub fn mark(&self) -> Option<Decimal> {
        [Decimal::Point, Decimal::Comma].into_iter().find(|&mark| self.proof(mark).is_some())
    }

    /// Takes in the notes of a block that begins at `first_row`, and gives the texts among the
    /// block's `cells` their places in this column.
    fn join<'a>(
        &mut self,
        block: &mut Self,
        cells: impl Iterator<Item = &'a mut f64>,
        first_row: u32,
    ) {
        for (own, theirs) in self.proofs.iter_mut().zip(block.proofs) {
            *own = own.or(theirs.map(|row| first_row + row));
        }
        if block.settled_from > 0 {
            self.settled_from = first_row + take(&mut block.settled_from);
        }
        let Some(theirs) = &mut block.notes else { return };
        let own = self.notes.get_or_insert_default();
        let long_integers = theirs.long_integers.drain(..);
        own.long_integers.extend(long_integers.map(|(row, exact)| (first_row + row, exact)));
        let new_texts = theirs.texts.as_slice()[theirs.joined.len()..].iter();
        theirs.joined.extend(new_texts.map(|text| own.place(text)));
        for cell in cells {
            if let Cell::Text(text) = Cell::unpack(*cell) {
                *cell = Cell::Text(theirs.joined[text as usize]).pack();
            }
        }
        if theirs.texts.len() > REMEMBERED {
            block.notes = None;
        }
    }
}

impl Notes {
    #[inline(always)]
    fn place(&mut self, text: &str) -> u32 {
        // Speed only. Among a few texts, the length and two letters mostly tell which it is.
        let letter = |byte: Option<&u8>| usize::from(*byte.unwrap_or(&0));
        let bytes = text.as_bytes();
        let guess = (text.len() + 3 * letter(bytes.first()) + 5 * letter(bytes.last())) % GUESSES;
        let guess = &mut self.guesses[guess];
        if self.texts.get_index(usize::from(*guess)).is_some_and(|known| **known == *text) {
            return u32::from(*guess);
        }
        let place = intern(&mut self.texts, text);
        *guess = u8::try_from(place).unwrap_or(*guess);
        place as u32
    }
}

#[inline(never)]
fn intern(texts: &mut IndexSet<Box<str>, RandomState>, text: &str) -> usize {
    texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.into()).0)
}

/// Packed [`Cell`]s, row after row.
#[derive(Clone, Default)]
pub struct Grid {
    pub cells: Vec<f64>,
    pub width: usize,
}

impl Grid {
    fn column_mut(&mut self, offset: u32) -> impl Iterator<Item = &mut f64> {
        self.cells.iter_mut().skip(offset as usize).step_by(self.width.max(1))
    }
}

/// Rows of equal width.
#[derive(Clone, Default)]
pub struct Cells {
    /// One for each column of the file.
    pub columns: Vec<Column>,
    /// The cells of labels, weights and groups, and those of features. The features lie apart so
    /// that they need not move to become a matrix.
    pub grids: [Grid; 2],
    /// Each row's line in the file, from 1.
    pub lines: Vec<usize>,
    /// Lines that were passed over although they are as wide as a row.
    pub skipped: Vec<usize>,
}

impl Cells {
    pub fn new(plans: &[Plan]) -> Self {
        let mut cells = Self::default();
        for &plan in plans {
            let grid = &mut cells.grids[usize::from(plan.is_feature)];
            cells.columns.push(Column { plan, offset: grid.width as u32, ..Column::default() });
            grid.width += plan.cells_in_a_row();
        }
        cells
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Refuses so many rows if they are past the limits.
    pub fn check_size(&self, rows: usize) -> Result<()> {
        let width = self.grids[0].width + self.grids[1].width;
        Ok(Matrix::check_size(width, rows.saturating_mul(width))?)
    }

    /// Adds a row with a field for each column. `cell` reads one for a column and a row.
    #[inline]
    pub fn push_row<F>(
        &mut self,
        line: usize,
        fields: impl Iterator<Item = F>,
        mut cell: impl FnMut(&mut Column, usize, F) -> Cell,
    ) {
        let row = self.rows();
        self.lines.push(line);
        for (column, field) in self.columns.iter_mut().zip(fields) {
            if column.plan.keep != Keep::Nothing {
                let packed = cell(column, row, field).pack();
                self.grids[usize::from(column.plan.is_feature)].cells.push(packed);
            }
        }
    }

    /// A column's cells in some rows, each with its row. A list gives several.
    #[inline]
    pub fn of(&self, column: usize, rows: Range<usize>) -> impl Iterator<Item = (usize, Cell)> {
        let Column { plan, offset, .. } = self.columns[column];
        let (grid, length) = (&self.grids[usize::from(plan.is_feature)], plan.cells_in_a_row());
        (rows.start * length..rows.end * length).map(move |place| {
            let (row, item) =
                if length == 1 { (place, 0) } else { (place / length, place % length) };
            (row, Cell::unpack(grid.cells[row * grid.width + offset as usize + item]))
        })
    }

    /// Replaces the cells of a column that holds no lists, in some rows.
    #[inline]
    pub fn update(
        &mut self,
        column: usize,
        rows: Range<usize>,
        mut new: impl FnMut(&mut Column, usize, Cell) -> Cell,
    ) {
        let column = &mut self.columns[column];
        let grid = &mut self.grids[usize::from(column.plan.is_feature)];
        for row in rows {
            let cell = &mut grid.cells[row * grid.width + column.offset as usize];
            *cell = new(column, row, Cell::unpack(*cell)).pack();
        }
    }

    /// Makes room for so many times the present rows.
    pub fn reserve(&mut self, times: f64) {
        self.grids.iter_mut().for_each(|grid| reserve(&mut grid.cells, times));
        reserve(&mut self.lines, times);
    }

    /// Moves the rows out of a block that has so many `lines` before it.
    pub fn append(&mut self, block: &mut Self, lines: usize) -> Result<()> {
        let first_row = self.rows();
        self.check_size(first_row + block.rows())?;
        for (own, theirs) in self.columns.iter_mut().zip(&mut block.columns) {
            let cells = block.grids[usize::from(own.plan.is_feature)].column_mut(own.offset);
            own.join(theirs, cells, first_row as u32);
        }
        for (own, theirs) in self.grids.iter_mut().zip(&mut block.grids) {
            own.cells.append(&mut theirs.cells);
        }
        self.lines.extend(block.lines.drain(..).map(|line| lines + line));
        self.skipped.extend(block.skipped.drain(..).map(|line| lines + line));
        Ok(())
    }
}

/// Makes room for `times` the present length.
pub fn reserve<T>(items: &mut Vec<T>, times: f64) {
    let expected = ((items.len() as f64 * times) as usize).min(MAX_VALUES);
    items.reserve(expected.saturating_sub(items.len()));
}

/// Speed only. The rows before `end` in strips, which stay in the cache for one column after another.
pub fn strips(end: usize) -> impl Iterator<Item = Range<usize>> {
    (0..end).step_by(STRIP).map(move |start| start..end.min(start + STRIP))
}
