//! What the three stages hand on: a table of cells, and how its parts are named in messages.

pub mod cells;
pub mod number;
pub mod problems;
pub mod words;

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use crate::text::{self, quoted};
use cells::{Cell, Cells, Column};
use number::Decimal;
use problems::Problem;

/// Each row's class, or none for a row that is left out.
pub type Wanted = Vec<Option<u32>>;

/// What a cell adds to its row.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Number(f64),
    /// Its place among the column's categories.
    Category(u32),
    /// A category that the training file lacked.
    Unseen,
    Missing,
}

/// How a column gives its features. A number stands for itself.
pub struct Encoding {
    pub column: usize,
    /// How many categories it has, unless it holds numbers.
    pub categories: Option<usize>,
    /// One for each of its texts.
    pub meanings: Vec<Meaning>,
}

/// How many cells of a column hold a text, and the first of their rows.
#[derive(Clone, Copy, Default)]
pub struct Occurrence {
    pub cells: usize,
    pub first_row: usize,
}

impl Occurrence {
    #[inline]
    fn add(&mut self, row: usize) {
        if self.cells == 0 {
            self.first_row = row;
        }
        self.cells += 1;
    }
}

/// A table, with what its file says about it.
pub struct Table {
    pub cells: Cells,
    pub names: Names,
    /// Of delimited text.
    pub separator: Option<u8>,
    /// What the file calls the place of a row: `line`, or `row`.
    pub row_word: &'static str,
    /// The columns that are stored as categories.
    pub categorical: HashSet<usize>,
    /// Why a column cannot be used.
    pub faults: HashMap<usize, Problem>,
    /// What was assumed or left out so far.
    pub notices: Vec<String>,
    /// For each text of each column.
    occurrences: Vec<Vec<Occurrence>>,
}

impl Table {
    pub fn new(cells: Cells, names: Names) -> Self {
        let (categorical, faults, notices) = Default::default();
        let (separator, row_word) = (None, "line");
        let occurrences = vec![Vec::new(); cells.columns.len()];
        let mut table =
            Self { cells, names, separator, row_word, categorical, faults, notices, occurrences };
        let has_texts = |&column: &usize| table.column(column).texts().next().is_some();
        table.count_texts(&Vec::from_iter((0..table.names.len()).filter(has_texts)));
        table
    }

    fn count_texts(&mut self, columns: &[usize]) {
        for &column in columns {
            let texts = self.column(column).texts().count();
            self.occurrences[column] = vec![Occurrence::default(); texts];
        }
        for strip in cells::strips(self.rows()) {
            for &column in columns {
                let occurrences = &mut self.occurrences[column][..];
                for (row, cell) in self.cells.of(column, strip.clone()) {
                    if let Cell::Text(text) = cell {
                        occurrences[text as usize].add(row);
                    }
                }
            }
        }
    }

    pub fn rows(&self) -> usize {
        self.cells.rows()
    }

    pub fn column(&self, column: usize) -> &Column {
        &self.cells.columns[column]
    }

    /// A column's cells from the top down, each with its row.
    pub fn cells_of(&self, column: usize) -> impl Iterator<Item = (usize, Cell)> {
        self.cells.of(column, 0..self.rows())
    }

    /// A column's distinct texts, in the order of their places.
    pub fn texts(&self, column: usize) -> impl Iterator<Item = (&str, Occurrence)> + Clone {
        self.column(column).texts().zip(self.occurrences[column].iter().copied())
    }

    /// For each text of a column, the first of its rows that is wanted.
    pub fn first_wanted(&self, column: usize, wanted: &Wanted) -> Vec<Option<usize>> {
        let first = |seen: &Occurrence| (seen.cells > 0).then_some(seen.first_row);
        let mut firsts = Vec::from_iter(self.occurrences[column].iter().map(first));
        if firsts.iter().flatten().any(|&row| wanted[row].is_none()) {
            firsts.fill(None);
            for (row, cell) in self.cells_of(column).filter(|(row, _)| wanted[*row].is_some()) {
                if let Cell::Text(text) = cell {
                    firsts[text as usize].get_or_insert(row);
                }
            }
        }
        firsts
    }

    /// How many of a column's cells are numbers.
    pub fn numbers(&self, column: usize) -> usize {
        let cells = self.rows() * self.column(column).plan.list_length.unwrap_or(1) as usize;
        cells - self.occurrences[column].iter().map(|seen| seen.cells).sum::<usize>()
    }

    pub fn check_usable(&self, column: usize) -> Result<(), Problem> {
        self.faults.get(&column).cloned().map_or(Ok(()), Err)
    }

    pub fn is_blank(&self, column: usize) -> bool {
        self.numbers(column) == 0 && self.column(column).texts().all(str::is_empty)
    }

    /// Makes texts of a column's numbers, for a column of labels, groups or categories.
    pub fn spell_numbers(&mut self, column: usize) {
        if self.numbers(column) == 0 {
            return;
        }
        let exact = HashMap::from_iter(self.column(column).long_integers().iter().copied());
        let mark = self.column(column).mark().unwrap_or(Decimal::Point);
        let mut spelled = HashMap::default();
        self.cells.update(column, 0..self.rows(), |column, row, cell| {
            let value = match (cell, exact.get(&(row as u32))) {
                (Cell::Text(_), _) => return cell,
                (_, Some(digits)) => return column.text(&digits.to_string()),
                (Cell::Number(value), None) => value + 0.0,
                (Cell::Ambiguous(number), None) => number.value(mark),
            };
            *spelled.entry(value.to_bits()).or_insert_with(|| column.text(&text::exact(value)))
        });
        self.count_texts(&[column]);
    }

    /// Makes numbers of a column's texts where they spell one, for a column of numbers.
    pub fn parse_texts(&mut self, column: usize) {
        if !self.column(column).texts().any(number::is_number) {
            return;
        }
        let mut numbers = vec![None; self.occurrences[column].len()];
        self.cells.update(column, 0..self.rows(), |column, row, cell| {
            let Cell::Text(text) = cell else { return cell };
            let parsed = *numbers[text as usize].get_or_insert_with(|| {
                let field = column.text_at(text).to_owned();
                column.number_in(row, &field).unwrap_or(cell)
            });
            if matches!(parsed, Cell::Ambiguous(_)) {
                column.settled_from = column.settled_from.max(row as u32 + 1);
            }
            parsed
        });
        self.count_texts(&[column]);
    }

    /// `line 14, column "income"`
    pub fn place(&self, row: usize, column: usize) -> String {
        format!("{} {}, {}", self.row_word, self.cells.lines[row], self.names.title(column))
    }
}

/// A name for each column, which is empty if it has none.
#[derive(Clone, Default)]
pub struct Names {
    names: Vec<String>,
    /// The names that several columns have. It is filled when a message first asks.
    namesakes: OnceLock<HashSet<String>>,
}

impl From<Vec<String>> for Names {
    fn from(names: Vec<String>) -> Self {
        Self { names, namesakes: OnceLock::new() }
    }
}

impl std::ops::Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.names
    }
}

impl Names {
    /// Whether the file has a header.
    pub fn are_given(&self) -> bool {
        self.iter().any(|name| !name.is_empty())
    }

    /// `column "income"`, or `column 3`.
    pub fn title(&self, column: usize) -> String {
        match &self[column][..] {
            "" => format!("column {}", column + 1),
            name => format!("column {}", quoted(name)),
        }
    }

    /// A flag with this column as its value, such as `--ignore income`.
    pub fn flag(&self, flag: &str, column: usize) -> String {
        let namesakes = || {
            let mut seen = HashSet::default();
            self.iter().filter(|&name| !seen.insert(name)).cloned().collect()
        };
        let name = &self[column];
        let is_simple = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
            && !matches!(&name[..], "first" | "last")
            && !self.namesakes.get_or_init(namesakes).contains(name);
        if is_simple { format!("{flag} {name}") } else { format!("{flag} {}", column + 1) }
    }

    /// A problem that leaving the column out gets past. In `remedy`, `--ignore` gets its value.
    pub fn ignorable(&self, column: usize, cause: String, remedy: &str) -> Problem {
        let flag = self.flag("--ignore", column);
        Problem::new(cause, remedy.replace("--ignore", &flag)).with_flags(flag)
    }
}
