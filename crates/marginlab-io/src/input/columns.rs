//! What the columns of features hold: numbers or categories, and what each cell then means.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use marginlab_core::LARGEST_VALUE;

use super::cells::Cell;
use super::grid::{ByCell, Grid};
use super::problems::Problem;
use super::tally::Occurrence;
use super::words::{self, Value};
use crate::text::{self, count, quoted};

/// More different values than this are more likely measured or unique than a set of categories.
pub(super) const MANY_VALUES: usize = 20;

/// What a cell adds to its row.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Number(f64),
    /// Its place among the column's categories.
    Category(u32),
    /// A category that the training file lacked.
    Unseen,
    Missing,
}

/// The meanings of a column's cells. Plain numbers in a column of numbers have none.
pub(super) type Meanings = ByCell<Meaning>;

/// Whether a column has more words than numbers, and not only true and false.
pub(super) fn is_text(grid: &Grid, column: usize) -> bool {
    let (numbers, mut words, mut are_truths) = (grid.numbers(column), 0, true);
    grid.cells.tallies[column].distinct().any(|(text, seen)| {
        let key = words::key(text);
        if !words::is_missing(&key, numbers > 0) {
            words += seen.rows;
            are_truths &= words::truth(&key).is_some();
        }
        words > numbers && !are_truths
    })
}

/// One of a column's distinct cells.
#[derive(Clone, Copy)]
struct Entry {
    cell: Cell,
    seen: Occurrence,
    /// The first of its rows that is wanted.
    first_wanted: Option<usize>,
}

/// The distinct cells of a column, in order of appearance: all of them for a column of categories,
/// and otherwise those that are not numbers.
pub(super) struct Census<'a> {
    grid: &'a Grid,
    column: usize,
    is_text: bool,
    entries: Vec<Entry>,
}

impl<'a> Census<'a> {
    pub fn take(grid: &'a Grid, column: usize, is_text: bool, wanted: &[Option<u32>]) -> Self {
        let texts = (0..).zip(grid.cells.tallies[column].distinct());
        let mut entries = Vec::from_iter(texts.map(|(text, (_, seen))| {
            let first_wanted = wanted[seen.first].map(|_| seen.first);
            Entry { cell: Cell::Text(text), seen, first_wanted }
        }));
        // The texts were counted as they were read, which is mostly enough.
        let has_numbers = is_text && grid.numbers(column) > 0;
        if has_numbers || entries.iter().any(|entry| entry.first_wanted.is_none()) {
            entries.clear();
            let mut places = ByCell::new(grid, column);
            let cells = grid.column(column).enumerate();
            for (row, cell) in cells.filter(|(_, cell)| is_text || matches!(cell, Cell::Text(_))) {
                let place = places.get(cell).unwrap_or_else(|| {
                    entries.push(Entry { cell, seen: Occurrence::default(), first_wanted: None });
                    places.insert(cell, entries.len() - 1)
                });
                let entry = &mut entries[place];
                entry.seen.add(row);
                entry.first_wanted = entry.first_wanted.or(wanted[row].map(|_| row));
            }
        }
        Self { grid, column, is_text, entries }
    }

    /// `line 3, column "price": "3OO"`
    fn cite(&self, row: usize, cell: Cell) -> String {
        let spelling = quoted(&self.grid.spelling(self.column, cell));
        format!("{}: {spelling}", self.grid.place(row, self.column))
    }

    fn ignoring(&self, cause: String, remedy: &str) -> Problem {
        let flag = format!("--ignore {}", self.grid.argument(self.column));
        Problem::new(cause, remedy.replace("--ignore", &flag)).with_flags(flag)
    }

    /// A training column's categories in order, or none for a column of numbers. Unless its words
    /// are `literal`, one that looks like names or quantities is refused.
    pub fn categories(&self, literal: bool) -> Result<Option<Vec<String>>, Problem> {
        let (grid, column) = (self.grid, self.column);
        let among_numbers = grid.numbers(column) > 0 && !literal;
        let mut values =
            IndexMap::with_capacity_and_hasher(self.entries.len(), RandomState::default());
        let mut present = if self.is_text { 0 } else { grid.numbers(column) };
        for &Entry { cell, seen, .. } in &self.entries {
            let value = grid.value(column, cell);
            let is_dash = |word| among_numbers && words::is_missing(word, true);
            if !value.is_missing(literal) && !value.as_word().is_some_and(is_dash) {
                present += seen.rows;
                values.entry(value).or_insert((seen.first, cell));
            }
        }
        if present == 0 {
            let cause = format!("{} has no numbers or texts", grid.title(column));
            return Err(self.ignoring(cause, "Leave it out with --ignore."));
        }
        if !self.is_text {
            return Ok(None);
        }
        if !literal {
            self.check_categories(&values, present)?;
        }
        let mut categories = Vec::from_iter(values.into_iter().map(|(value, (_, cell))| {
            let spelling = grid.spelling(column, cell).into_owned();
            match value {
                Value::Word(key) => (key, spelling),
                Value::Number(_) => (spelling.clone(), spelling),
            }
        }));
        categories.sort_unstable();
        Ok(Some(categories.into_iter().map(|(_, spelling)| spelling).collect()))
    }

    fn check_categories(
        &self,
        values: &IndexMap<Value, (usize, Cell), RandomState>,
        present: usize,
    ) -> Result<(), Problem> {
        let remedy = format!(
            "Leave the column out with --ignore, or keep each value as a category with --text {}.",
            self.grid.argument(self.column)
        );
        let first_word = values.iter().find(|(value, _)| value.as_word().is_some());
        let example = first_word.map(|(_, &(row, cell))| self.cite(row, cell)).unwrap_or_default();
        // Quantities in a notation that is not understood must not quietly become categories.
        let is_quantity = |value: &&Value| {
            let bare = |word: &str| word.chars().find(|c| c.is_alphanumeric());
            value.as_word().is_none_or(|word| bare(word).is_some_and(|c| c.is_ascii_digit()))
        };
        let (distinct, quantities) = (values.len(), values.keys().filter(is_quantity).count());
        let fractions = values.keys().filter_map(Value::as_number).filter(|x| x.fract() != 0.0);
        if (quantities == distinct && 2 * distinct > present)
            || (quantities > MANY_VALUES && 4 * quantities > 3 * distinct)
            || fractions.count() > 2
        {
            let remedy = format!("Write the column as plain numbers. {remedy}");
            return Err(self.ignoring(format!("{example} is not a number"), &remedy));
        }
        if distinct > 2
            && (distinct == present || (distinct > MANY_VALUES && 2 * distinct > present))
        {
            let (texts, rows) = (count(distinct, "different text"), count(present, "row"));
            let cause =
                format!("{example} looks like a unique ID, as the column has {texts} in {rows}");
            return Err(self.ignoring(cause, &remedy));
        }
        for (value, &(row, cell)) in values {
            let bare = value.as_word().and_then(|word| word.strip_suffix('.'));
            if let Some(&(_, twin)) =
                bare.and_then(|word| values.get(&Value::Word(word.to_owned())))
            {
                let twin = quoted(&self.grid.spelling(self.column, twin));
                let flag = format!("--text {}", self.grid.argument(self.column));
                return Err(Problem::new(
                    format!("{} differs from {twin} only by a full stop", self.cite(row, cell)),
                    format!("Spell them alike. If they are different categories, say {flag}."),
                ));
            }
        }
        Ok(())
    }

    /// What each cell means. A word among numbers is refused, if its row is wanted.
    pub fn meanings(
        &self,
        categories: Option<&[String]>,
        is_training: bool,
    ) -> Result<Meanings, Problem> {
        let codes = categories.iter().copied().flatten().map(|category| Value::of(category));
        let codes = HashMap::from_iter(codes.zip(0..));
        let mut meanings = Meanings::new(self.grid, self.column);
        for &Entry { cell, first_wanted, .. } in &self.entries {
            let Some(row) = first_wanted else { continue };
            let value = self.grid.value(self.column, cell);
            let word = value.as_word().unwrap_or("0");
            let meaning = match (codes.get(&value), words::truth(word)) {
                (Some(&code), _) => Meaning::Category(code),
                _ if words::is_missing(word, !self.is_text) => Meaning::Missing,
                _ if self.is_text => Meaning::Unseen,
                (None, Some(truth)) => Meaning::Number(truth),
                (None, None) => return Err(self.not_a_number(row, cell, is_training)),
            };
            meanings.insert(cell, meaning);
        }
        Ok(meanings)
    }

    fn not_a_number(&self, row: usize, cell: Cell, is_training: bool) -> Problem {
        let (grid, column, cited) = (self.grid, self.column, self.cite(row, cell));
        let finite = match grid.spelling(column, cell).parse::<f64>() {
            Ok(value) if value.is_finite() => {
                let limit =
                    format!("is too large to square safely; the limit is {LARGEST_VALUE:e}");
                return Problem::new(format!("{cited} {limit}"), "Rescale the column.");
            }
            Ok(_) => "finite ",
            Err(_) => "",
        };
        let cause = format!("{cited} is not a {finite}number");
        if !is_training {
            return Problem::new(cause, "The training file had numbers there. Correct the value.");
        }
        // Categories are a remedy for codes such as 1, 2 and 3+, and a wrong model for measurements.
        let mut codes = HashSet::default();
        let are_codes = grid.column(column).all(|cell| {
            codes.insert(cell.pack().to_bits());
            codes.len() <= MANY_VALUES.min(grid.rows() / 2)
                && !matches!(cell, Cell::Number(value) if value.fract() != 0.0)
        });
        let mut remedy = format!(
            "The column has {}. Correct the value, or leave the column out with --ignore.",
            count(grid.numbers(column), "number")
        );
        if are_codes {
            remedy += &format!(" If they are categories, say --text {}.", grid.argument(column));
        }
        self.ignoring(cause, &remedy)
    }

    /// The first row with each kind of missing value, and its cell.
    pub fn missing(&self, meanings: &Meanings) -> impl Iterator<Item = (usize, Cell)> {
        let entries = self.entries.iter();
        let missing =
            entries.filter(|entry| matches!(meanings.get(entry.cell), Some(Meaning::Missing)));
        missing.filter_map(|entry| Some((entry.first_wanted?, entry.cell)))
    }

    /// Among categories, a word such as NA that was not taken as one.
    pub fn possible_name(&self, meanings: &Meanings) -> Option<(usize, Cell)> {
        self.missing(meanings).find(|&(_, cell)| {
            self.grid.value(self.column, cell).as_word().is_some_and(words::may_be_a_name)
        })
    }

    /// The refusal of such a word. Among other codes in capitals, NA is most likely one of them.
    pub fn doubt_about(&self, row: usize, cell: Cell, categories: &[String]) -> Problem {
        let flag = format!("--text {}", self.grid.argument(self.column));
        let others = text::list(categories.iter().map(|category| quoted(category)));
        let cause = format!(
            "{} could be a missing value, or a category like {others}",
            self.cite(row, cell)
        );
        let is_code =
            |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
        if is_code(&self.grid.spelling(self.column, cell))
            && categories.iter().all(|word| is_code(word))
        {
            let remedy = format!(
                "Keep it as a category with {flag}. Where it means missing, empty the cell."
            );
            return Problem::new(cause, remedy).with_flags(flag);
        }
        let remedy = format!(
            "If it is a category, say {flag}. If it is missing, say --missing drop or --missing mean."
        );
        Problem::new(cause, remedy)
    }
}
