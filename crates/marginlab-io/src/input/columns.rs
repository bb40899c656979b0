//! What the columns of features hold: numbers or categories, and what each cell then means.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use marginlab_core::LARGEST_VALUE;

use super::grid::{Cell, Grid};
use super::problems::Problem;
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

/// The meanings of a column's cells, by their bits. Plain numbers in a column of numbers have none.
pub(super) type Meanings = HashMap<u64, Meaning>;

/// For each of `columns`, whether it has more words than numbers, and not only true and false.
pub(super) fn are_text(grid: &Grid, columns: &[usize]) -> Vec<bool> {
    let mixed = (0..columns.len()).filter(|&place| grid.numbers(columns[place]) < grid.rows());
    // The place, and the cells that are words, and that are neither true nor false.
    let mut counts = Vec::from_iter(mixed.map(|place| (place, 0, 0)));
    let mut kinds = vec![None; if counts.is_empty() { 0 } else { grid.cells.texts.len() }];
    for row in grid.cells.packed.chunks_exact(grid.width()) {
        for (place, present, others) in &mut counts {
            let column = columns[*place];
            let Cell::Text(text) = Cell::unpack(row[column]) else { continue };
            let (is_missing, is_truth) = *kinds[text as usize].get_or_insert_with(|| {
                let key = words::key(&grid.cells.texts[text as usize]);
                let is_missing = [false, true].map(|numeric| words::is_missing(&key, numeric));
                (is_missing, words::truth(&key).is_some())
            });
            let is_word = !is_missing[usize::from(grid.numbers(column) > 0)];
            *present += usize::from(is_word);
            *others += usize::from(is_word && !is_truth);
        }
    }
    let mut are_text = vec![false; columns.len()];
    for (place, present, others) in counts {
        are_text[place] = others > 0 && present > grid.numbers(columns[place]);
    }
    are_text
}

#[derive(Clone, Copy)]
struct Occurrence {
    rows: usize,
    first: usize,
    /// The first among the rows that are wanted.
    first_wanted: Option<usize>,
}

/// The distinct cells of a column, in order of appearance: all of them for a column of categories,
/// and otherwise those that are not numbers.
pub(super) struct Census<'a> {
    grid: &'a Grid,
    column: usize,
    is_text: bool,
    cells: IndexMap<u64, Occurrence, RandomState>,
}

impl<'a> Census<'a> {
    /// Counts the given columns, each of categories or not, in one pass over the rows.
    pub fn take(
        grid: &'a Grid,
        columns: impl Iterator<Item = (usize, bool)>,
        wanted: &[Option<u32>],
    ) -> Vec<Self> {
        let new = |(column, is_text)| Self { grid, column, is_text, cells: IndexMap::default() };
        let mut all = Vec::from_iter(columns.map(new));
        for (row, cells) in grid.cells.packed.chunks_exact(grid.width()).enumerate() {
            for census in &mut all {
                let cell = cells[census.column];
                if census.is_text || cell.is_nan() {
                    let new = Occurrence { rows: 0, first: row, first_wanted: None };
                    let seen = census.cells.entry(cell.to_bits()).or_insert(new);
                    seen.rows += 1;
                    seen.first_wanted = seen.first_wanted.or(wanted[row].map(|_| row));
                }
            }
        }
        all
    }

    fn iter(&self) -> impl Iterator<Item = (Cell, Occurrence)> {
        self.cells.iter().map(|(&bits, &seen)| (Cell::unpack(f64::from_bits(bits)), seen))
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
        let mut values = IndexMap::<_, _, RandomState>::default();
        let mut present = if self.is_text { 0 } else { grid.numbers(column) };
        for (cell, seen) in self.iter() {
            let value = grid.value(cell);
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
            (value.as_word().unwrap_or(&spelling).to_owned(), spelling)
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
        let mut meanings = Meanings::default();
        for (cell, seen) in self.iter() {
            let Some(row) = seen.first_wanted else { continue };
            let value = self.grid.value(cell);
            let word = value.as_word().unwrap_or("0");
            let meaning = match (codes.get(&value), words::truth(word)) {
                (Some(&code), _) => Meaning::Category(code),
                _ if words::is_missing(word, !self.is_text) => Meaning::Missing,
                _ if self.is_text => Meaning::Unseen,
                (None, Some(truth)) => Meaning::Number(truth),
                (None, None) => return Err(self.not_a_number(row, cell, is_training)),
            };
            meanings.insert(cell.pack().to_bits(), meaning);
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

    /// The first row with a missing value, and its cell.
    pub fn first_missing(&self, meanings: &Meanings) -> Option<(usize, Cell)> {
        let is_missing =
            |cell: Cell| matches!(meanings.get(&cell.pack().to_bits()), Some(Meaning::Missing));
        let missing = self.iter().filter(|(cell, _)| is_missing(*cell));
        missing
            .filter_map(|(cell, seen)| Some((seen.first_wanted?, cell)))
            .min_by_key(|found| found.0)
    }

    /// Among categories, a word such as NA that was not taken as one.
    pub fn possible_name(&self, meanings: &Meanings) -> Option<(usize, Cell)> {
        let is_candidate = |cell: Cell| {
            matches!(meanings.get(&cell.pack().to_bits()), Some(Meaning::Missing))
                && self.grid.value(cell).as_word().is_some_and(words::may_be_a_name)
        };
        let (cell, seen) = self.iter().find(|(cell, _)| self.is_text && is_candidate(*cell))?;
        Some((seen.first_wanted?, cell))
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
