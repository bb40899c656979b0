//! A table that has been read, and how its parts are named in messages.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::Decimal;
use super::cells::{Cell, Cells};
use super::words::{self, Value};
use crate::text::{self, quoted};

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
        self.cells.rows()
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
        let (cells, step) = self.cells.packed.column(column);
        (0..self.rows()).map(move |row| Cell::unpack(cells[row * step]))
    }

    pub fn is_blank(&self, column: usize) -> bool {
        self.numbers(column) == 0
            && self.cells.tallies[column].distinct().all(|(text, _)| text.is_empty())
    }

    pub fn value(&self, column: usize, cell: Cell) -> Value {
        match cell {
            Cell::Number(value) => Value::number(value),
            Cell::Text(index) => {
                Value::Word(words::key(self.cells.tallies[column].spelling(index)).into_owned())
            }
            Cell::Ambiguous(number) => Value::number(number.value(Decimal::Point)),
        }
    }

    /// A cell as it was written, or else in a form that reads back as the same value.
    pub fn spelling(&self, column: usize, cell: Cell) -> Cow<'_, str> {
        match cell {
            Cell::Number(value) => match self.cells.spellings.get(&value.to_bits()) {
                Some(spelling)
                    if self.cells.packed.aside == Some(column)
                        && Value::of(spelling) == Value::number(value) =>
                {
                    spelling.into()
                }
                _ => text::exact(value).into(),
            },
            Cell::Text(index) => self.cells.tallies[column].spelling(index).into(),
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

/// Something for each distinct cell of a column.
pub(super) struct ByCell<T> {
    texts: Vec<Option<T>>,
    numbers: HashMap<u64, T>,
}

impl<T: Copy> ByCell<T> {
    pub fn new(grid: &Grid, column: usize) -> Self {
        let texts = vec![None; grid.cells.tallies[column].distinct_count()];
        Self { texts, numbers: HashMap::default() }
    }

    #[inline(always)]
    pub fn get(&self, cell: Cell) -> Option<T> {
        match cell {
            Cell::Text(text) => self.texts[text as usize],
            Cell::Number(_) | Cell::Ambiguous(_) => {
                self.numbers.get(&cell.pack().to_bits()).copied()
            }
        }
    }

    /// Returns the item.
    pub fn insert(&mut self, cell: Cell, item: T) -> T {
        match cell {
            Cell::Text(text) => self.texts[text as usize] = Some(item),
            Cell::Number(_) | Cell::Ambiguous(_) => {
                self.numbers.insert(cell.pack().to_bits(), item);
            }
        }
        item
    }

    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.texts.iter().flatten().chain(self.numbers.values())
    }
}
