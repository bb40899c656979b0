//! The cells of a table, whatever format they came in.

use std::borrow::Cow;
use std::cell::OnceCell;

use anyhow::Result;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use marginlab_core::{LARGEST_VALUE, Matrix};

use super::Decimal;
use super::blocks::Rows;
use super::digits;
use super::number::{self, Ambiguous, Reading};
use super::records::Fields;
use super::words::{self, Value};
use crate::text::{self, quoted};

/// The spellings of so many numeric labels are remembered. Any others are written in the usual way.
const SPELLINGS: usize = 1000;

/// What a cell holds. It packs into an `f64`, all but numbers as the payload of a NaN, so that a
/// table of numbers becomes a matrix in place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Number(f64),
    /// Its place among the table's texts.
    Text(u32),
    /// Until the decimal mark is settled.
    Ambiguous(Ambiguous),
}

impl Cell {
    pub const EMPTY: Self = Self::Text(0);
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

/// What was noted of a column while it was read.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// How many of its cells are texts, and how many of those are empty.
    pub texts: u32,
    pub empty: u32,
    /// The first row, from 1, that can only have a decimal point, and a decimal comma. 0 for none.
    proofs: [u32; 2],
    pub has_ambiguous: bool,
    /// Speed only. A decimal mark that is proved, or 0: more numbers with it say nothing new.
    mark: u8,
}

impl Tally {
    #[inline]
    pub fn count(&mut self, cell: Cell) {
        self.texts += u32::from(matches!(cell, Cell::Text(_)));
        self.empty += u32::from(cell == Cell::EMPTY);
        self.has_ambiguous |= matches!(cell, Cell::Ambiguous(_));
    }

    /// The first row with a number that can only have this decimal mark.
    #[inline]
    pub fn proof(&self, mark: Decimal) -> Option<usize> {
        (self.proofs[usize::from(mark == Decimal::Comma)] as usize).checked_sub(1)
    }

    fn prove(&mut self, mark: Decimal, row: usize) {
        if self.proof(mark).is_none() {
            self.proofs[usize::from(mark == Decimal::Comma)] = row as u32 + 1;
            self.mark = mark.byte();
        }
    }
}

/// Rows of equal width.
#[derive(Clone)]
pub(super) struct Cells {
    /// Packed [`Cell`]s, row after row.
    pub packed: Vec<f64>,
    /// Every distinct text, the empty one first.
    pub texts: IndexSet<String, RandomState>,
    /// One for each column.
    pub tallies: Vec<Tally>,
    /// Each row's line in the file, from 1.
    pub lines: Vec<usize>,
    /// Lines that were passed over although they are as wide as a row.
    pub skipped: Vec<usize>,
    /// The column of labels, whose numbers keep their spelling, such as +1.
    pub spelled: Option<usize>,
    spellings: HashMap<u64, String>,
}

impl Cells {
    pub fn new(width: usize, spelled: Option<usize>) -> Self {
        Self {
            packed: Vec::new(),
            texts: IndexSet::from_iter([String::new()]),
            tallies: vec![Tally::default(); width],
            lines: Vec::new(),
            skipped: Vec::new(),
            spelled,
            spellings: HashMap::default(),
        }
    }

    /// Takes a row from the first fields, of which there must be enough.
    #[inline]
    pub fn push_fields(&mut self, fields: &Fields) {
        let (start, row, width) = (self.packed.len(), self.lines.len(), self.tallies.len());
        self.packed.resize(start + width, 0.0);
        if !read_usual(fields, &self.tallies, &mut self.packed[start..]) {
            for (column, span) in fields.spans[..width].iter().enumerate() {
                if self.packed[start + column].is_nan() {
                    let cell = match number::usual(fields.text.as_bytes(), span.start, span.end) {
                        Some(reading) => self.interpret(row, column, reading, ""),
                        None => self.read(row, column, fields.get(column)),
                    };
                    self.tallies[column].count(cell);
                    self.packed[start + column] = cell.pack();
                }
            }
        }
        self.lines.push(fields.line);
        if let Some(column) = self.spelled {
            self.note_spelling(self.packed[start + column], || fields.get(column));
        }
    }

    #[inline]
    pub fn note_spelling<'a>(&mut self, packed: f64, spelling: impl FnOnce() -> &'a str) {
        if self.spellings.len() < SPELLINGS && !packed.is_nan() {
            self.spellings.entry(packed.to_bits()).or_insert_with(|| spelling().to_owned());
        }
    }

    /// The cell for a trimmed text, which may spell a number. It is not yet counted.
    pub fn read(&mut self, row: usize, column: usize, text: &str) -> Cell {
        self.interpret(row, column, number::read(text), text)
    }

    fn interpret(&mut self, row: usize, column: usize, reading: Reading, text: &str) -> Cell {
        match reading {
            Reading::Plain(value) => self.number(value),
            Reading::Proves(mark, value) => {
                self.tallies[column].prove(mark, row);
                self.number(value)
            }
            Reading::Ambiguous(number) => Cell::Ambiguous(number),
            Reading::NotANumber => self.text(text),
        }
    }

    /// A number that cannot be used is kept as a text, to be refused if its column is needed.
    #[inline]
    pub fn number(&mut self, value: f64) -> Cell {
        if value.abs() <= LARGEST_VALUE {
            Cell::Number(value)
        } else if value.is_nan() {
            Cell::EMPTY
        } else {
            self.text(&format!("{value:e}"))
        }
    }

    pub fn text(&mut self, text: &str) -> Cell {
        let known = self.texts.get_index_of(text);
        Cell::Text(known.unwrap_or_else(|| self.texts.insert_full(text.to_owned()).0) as u32)
    }
}

/// Reads each number that says nothing new about its column, and puts NaN for any other field. True
/// if there was none.
#[inline(never)]
fn read_usual(fields: &Fields, tallies: &[Tally], cells: &mut [f64]) -> bool {
    let (bytes, mut are_all_read) = (fields.text.as_bytes(), true);
    for ((cell, span), tally) in cells.iter_mut().zip(fields.spans).zip(tallies) {
        *cell = digits::value(bytes, span.start, span.end, tally.mark).unwrap_or_else(|| {
            are_all_read = false;
            f64::NAN
        });
    }
    are_all_read
}

impl Rows for Cells {
    fn clear(&mut self, earlier: &Self) {
        self.packed.clear();
        self.texts.truncate(1);
        for (tally, earlier) in self.tallies.iter_mut().zip(&earlier.tallies) {
            *tally = Tally { mark: earlier.mark, ..Tally::default() };
        }
        self.lines.clear();
        self.skipped.clear();
        self.spellings.clear();
    }

    fn reserve(&mut self, times: f64) {
        reserve(&mut self.packed, times);
        reserve(&mut self.lines, times);
    }

    fn append(&mut self, block: &Self, lines: usize) -> Result<()> {
        Matrix::check_size(self.tallies.len(), self.packed.len() + block.packed.len())?;
        if block.texts.len() == 1 {
            self.packed.extend_from_slice(&block.packed);
        } else {
            let texts = Vec::from_iter(block.texts.iter().map(|text| self.text(text).pack()));
            self.packed.extend(block.packed.iter().map(|&packed| match Cell::unpack(packed) {
                Cell::Text(index) => texts[index as usize],
                Cell::Number(_) | Cell::Ambiguous(_) => packed,
            }));
        }
        for (tally, more) in self.tallies.iter_mut().zip(&block.tallies) {
            tally.texts += more.texts;
            tally.empty += more.empty;
            tally.has_ambiguous |= more.has_ambiguous;
            for mark in [Decimal::Point, Decimal::Comma] {
                if let Some(row) = more.proof(mark) {
                    tally.prove(mark, self.lines.len() + row);
                }
            }
        }
        self.lines.extend(block.lines.iter().map(|line| lines + line));
        self.skipped.extend(block.skipped.iter().map(|line| lines + line));
        // All or none, so that nothing depends on the order within a hash map.
        if self.spellings.len() < SPELLINGS {
            for (&bits, spelling) in &block.spellings {
                self.spellings.entry(bits).or_insert_with(|| spelling.clone());
            }
        }
        Ok(())
    }
}

/// Makes room for `times` the present length.
pub(super) fn reserve<T>(items: &mut Vec<T>, times: f64) {
    let expected = ((items.len() as f64 * times) as usize).min(marginlab_core::MAX_VALUES);
    items.reserve(expected.saturating_sub(items.len()));
}

/// A table, with what its file says about it.
pub(super) struct Grid {
    pub cells: Cells,
    /// One for each column; empty if it has none.
    pub names: Vec<String>,
    /// Of delimited text.
    pub separator: Option<u8>,
    /// What the file calls the place of a row: `line`, or `row`.
    pub row_word: &'static str,
    /// The columns that are stored as an index, and as categories.
    pub index: Vec<usize>,
    pub categorical: Vec<usize>,
    /// For a column whose formulas were never computed, the first of their rows.
    pub uncomputed: HashMap<usize, usize>,
    pub notices: Vec<String>,
    /// The names that several columns have. It is filled when a message first asks.
    pub namesakes: OnceCell<HashSet<String>>,
}

impl Grid {
    pub fn new(cells: Cells, mut names: Vec<String>) -> Self {
        names.resize(cells.tallies.len(), String::new());
        Self {
            cells,
            names,
            separator: None,
            row_word: "line",
            index: Vec::new(),
            categorical: Vec::new(),
            uncomputed: HashMap::default(),
            notices: Vec::new(),
            namesakes: OnceCell::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.cells.lines.len()
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn has_header(&self) -> bool {
        self.names.iter().any(|name| !name.is_empty())
    }

    /// How many of a column's cells are numbers.
    pub fn numbers(&self, column: usize) -> usize {
        self.rows() - self.cells.tallies[column].texts as usize
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = Cell> {
        self.cells.packed.chunks_exact(self.width()).map(move |row| Cell::unpack(row[column]))
    }

    pub fn value(&self, cell: Cell) -> Value {
        match cell {
            Cell::Number(value) => Value::number(value),
            Cell::Text(index) => {
                Value::Word(words::key(&self.cells.texts[index as usize]).into_owned())
            }
            Cell::Ambiguous(number) => Value::number(number.value(Decimal::Point)),
        }
    }

    /// A cell as it was written, or else in a form that reads back as the same value.
    pub fn spelling(&self, column: usize, cell: Cell) -> Cow<'_, str> {
        match cell {
            Cell::Number(value) => match self.cells.spellings.get(&value.to_bits()) {
                Some(spelling)
                    if self.cells.spelled == Some(column)
                        && Value::of(spelling) == Value::number(value) =>
                {
                    spelling.into()
                }
                _ => text::exact(value).into(),
            },
            Cell::Text(index) => (&self.cells.texts[index as usize]).into(),
            Cell::Ambiguous(number) => number.spelling().into(),
        }
    }

    /// `column "income"`, or `column 3`.
    pub fn title(&self, column: usize) -> String {
        match &self.names[column][..] {
            "" => format!("column {}", column + 1),
            name => format!("column {}", quoted(name)),
        }
    }

    /// What `--ignore` takes for this column.
    pub fn argument(&self, column: usize) -> String {
        let namesakes = || {
            let mut seen = HashSet::default();
            self.names.iter().filter(|&name| !seen.insert(name)).cloned().collect()
        };
        let name = &self.names[column];
        let is_simple = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
            && !matches!(&name[..], "first" | "last")
            && !self.namesakes.get_or_init(namesakes).contains(name);
        if is_simple { name.clone() } else { (column + 1).to_string() }
    }

    /// `line 14, column "income"`
    pub fn place(&self, row: usize, column: usize) -> String {
        format!("{} {}, {}", self.row_word, self.cells.lines[row], self.title(column))
    }
}
