//! The cells of a table, whatever format they came in.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Decimal;
use crate::text::{self, quoted};

/// A column remembers how so many of its numbers were spelled, in case it holds the labels.
const SPELLINGS: usize = 12;

/// A number, or the index of a text, in the eight bytes of an `f64`. A table of numbers thereby
/// becomes a data set in place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Number(f64),
    Text(usize),
}

impl Cell {
    const NAN_BITS: u64 = 0x7ff8 << 48;

    #[inline]
    pub fn unpack(packed: f64) -> Self {
        if packed.is_nan() {
            Self::Text((packed.to_bits() ^ Self::NAN_BITS) as usize)
        } else {
            Self::Number(packed)
        }
    }
}

/// Every distinct text in a table.
#[derive(Default)]
pub(super) struct Texts(pub IndexSet<String, RandomState>);

impl Texts {
    /// The packed cell that holds `text`.
    pub fn cell(&mut self, text: &str) -> f64 {
        let index =
            self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.to_owned()).0);
        f64::from_bits(Cell::NAN_BITS | index as u64)
    }
}

#[derive(Clone, Default)]
pub(super) struct Column {
    /// Empty if it has none.
    pub name: String,
    /// Whether the file says that it only numbers or names the rows.
    pub is_index: bool,
    spellings: Vec<(f64, String)>,
    /// The row and the problem of a number that the file does not settle. It matters only if the
    /// column is used.
    pub doubt: Option<(usize, String)>,
}

impl Column {
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    #[inline]
    pub fn saw(&mut self, value: f64, spelling: impl AsRef<[u8]>) {
        // With no early exit, the search has no branch to mispredict on a column of labels.
        let is_known =
            || self.spellings.iter().fold(false, |known, entry| known | (entry.0 == value));
        if self.spellings.len() < SPELLINGS && !is_known() {
            self.spellings.push((value, String::from_utf8_lossy(spelling.as_ref()).into_owned()));
        }
    }

    pub fn spelling(&self, value: f64) -> String {
        let known = self.spellings.iter().find(|known| known.0 == value);
        known.map_or_else(|| text::exact(value), |known| known.1.clone())
    }
}

#[derive(Default)]
pub(super) struct Grid {
    pub columns: Vec<Column>,
    /// Packed [`Cell`]s, row after row.
    pub cells: Vec<f64>,
    pub texts: Texts,
    /// Each row's line in the file. Empty where the format has no lines.
    pub lines: Vec<usize>,
    /// The decimal mark, if the file or a flag settles it.
    pub decimal: Option<Decimal>,
    pub notices: Vec<String>,
}

impl Grid {
    pub fn rows(&self) -> usize {
        self.cells.len() / self.columns.len()
    }

    pub fn has_header(&self) -> bool {
        self.columns.iter().any(|column| !column.name.is_empty())
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = Cell> {
        self.cells.iter().skip(column).step_by(self.columns.len()).map(|&cell| Cell::unpack(cell))
    }

    pub fn spelling(&self, column: usize, cell: Cell) -> String {
        match cell {
            Cell::Number(value) => self.columns[column].spelling(value),
            Cell::Text(index) => self.texts.0[index].clone(),
        }
    }

    /// `column "income"`, or `column 3`.
    pub fn title(&self, column: usize) -> String {
        match &self.columns[column].name[..] {
            "" => format!("column {}", column + 1),
            name => format!("column {}", quoted(name)),
        }
    }

    /// What `--ignore` takes for this column.
    pub fn argument(&self, column: usize) -> String {
        let name = &self.columns[column].name;
        let simple = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        if simple { name.clone() } else { (column + 1).to_string() }
    }

    /// `line 14, column "income"`
    pub fn place(&self, row: usize, column: usize) -> String {
        let row = self
            .lines
            .get(row)
            .map_or_else(|| format!("row {}", row + 1), |line| format!("line {line}"));
        format!("{row}, {}", self.title(column))
    }
}
