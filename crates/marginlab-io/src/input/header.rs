//! Telling a header, a title and a row apart, by the cells below them.

use anyhow::{Result, bail};
use foldhash::HashSet;

use super::number::is_number;
use super::roles::is_label_name;
use super::sample::{Record, usual_width};
use super::words::Value;
use super::{Hints, words};

/// So many columns at each end are enough to tell a header from a row.
const JUDGED: usize = 50;
/// A row of data hardly counts up by chance over so many steps.
const LONG_COUNT: usize = 5;

/// Among so many rows, it is hardly by chance that only the first is 0, 1, 2.
const MANY_ROWS: usize = 10;

/// How a record's cells compare with those below them.
#[derive(Default)]
struct Likeness {
    numbers: usize,
    /// Numbers that are not whole, which a name hardly is.
    fractions: usize,
    /// Cells whose value the column has again, or that the training file had.
    familiar: usize,
    /// Words above numbers, or above a pair of labels.
    foreign: usize,
    words: usize,
    /// Words that are known to name a column.
    names: usize,
}

/// What the rows of the table look like.
pub(super) struct Body<'a> {
    /// The records of the usual width.
    rows: Vec<&'a Record>,
    pub width: usize,
    hints: &'a Hints<'a>,
}

impl<'a> Body<'a> {
    pub fn new(sample: &'a [Record], hints: &'a Hints) -> Self {
        let width = usual_width(sample);
        Self { rows: sample.iter().filter(|record| record.fits(width)).collect(), width, hints }
    }

    /// The places among `records` of the header, if there is one, and of the first row.
    pub fn header_and_first_row(&self, records: &[&Record]) -> Result<(Option<usize>, usize)> {
        let said = self.hints.dialect.header;
        let first_row = records.iter().position(|record| self.holds(record));
        let above = &records[..first_row.unwrap_or(records.len())];
        let first_wide = || records.iter().position(|record| self.is_wide(record));
        let header = match said {
            Some(false) => None,
            Some(true) => self.best_header(above).or_else(first_wide),
            None => self.best_header(above),
        };
        let mut first = match (header, said) {
            // Below the names, only a row of units or a rule is not data.
            (Some(header), _) => (header + 1..records.len())
                .find(|&place| place >= above.len() || !self.is_decoration(records[place]))
                .unwrap_or(records.len()),
            (None, Some(false)) => first_wide().unwrap_or(0).min(above.len()),
            (None, _) => above.len(),
        };
        while first > header.map_or(0, |header| header + 1)
            && self.is_ragged_row(records[first - 1])
        {
            first -= 1;
        }
        let doubtful = match header {
            Some(header) => Some(records[header]).filter(|record| self.may_be_a_row(record)),
            None => records
                .get(first)
                .copied()
                .filter(|record| self.may_be_numbering(record) || self.may_be_a_scale(record)),
        };
        if let (Some(record), None) = (doubtful, said) {
            bail!(
                "line {}: it could be a header or a row\n  Say which with --header yes or --header no.",
                record.line()
            );
        }
        Ok((header, first))
    }

    fn rows_below(&self, record: &Record) -> &[&'a Record] {
        &self.rows[self.rows.partition_point(|row| row.line() <= record.line())..]
    }

    /// The cells of a column below a record that are not empty.
    fn below(&self, record: &Record, column: usize) -> impl Iterator<Item = &'a str> + Clone {
        let cells = self.rows_below(record).iter().map(move |&row| row.field(column));
        cells.filter(|cell| !cell.is_empty())
    }

    fn recurs(&self, record: &Record, column: usize) -> bool {
        self.below(record, column).any(|cell| cell.eq_ignore_ascii_case(record.field(column)))
    }

    /// Whether the cells below are two values, each repeated.
    fn tops_labels(&self, record: &Record, column: usize) -> bool {
        let mut cells = Vec::from_iter(self.below(record, column));
        cells.sort_unstable();
        let counts = Vec::from_iter(cells.chunk_by(|a, b| a == b).map(<[_]>::len));
        matches!(counts[..], [a, b] if a > 1 && b > 1)
    }

    fn judged(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let left = self.width.min(JUDGED);
        (0..left).chain(self.width.saturating_sub(JUDGED).max(left)..self.width)
    }

    fn likeness(&self, record: &Record) -> Likeness {
        let mut likeness = Likeness::default();
        for column in self.judged() {
            let field = record.field(column);
            let key = words::key(field);
            if words::is_missing(&key, false) {
                continue;
            }
            let is_familiar = self.recurs(record, column);
            if is_number(field) {
                likeness.numbers += 1;
                likeness.fractions += usize::from(!field.bytes().all(|byte| byte.is_ascii_digit()));
                likeness.familiar += usize::from(is_familiar);
                continue;
            }
            let below = self.below(record, column);
            let tops_numbers =
                2 * below.clone().filter(|cell| is_number(cell)).count() > below.count();
            let is_familiar = (is_familiar && !tops_numbers) || self.hints.values.contains(&key);
            let is_name = is_label_name(&key)
                || self.hints.names.contains(&key)
                || (key == "y" && tops_numbers);
            // "12.5x" is more likely a typo than a name.
            let is_typo = field.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
            likeness.words += usize::from(!(is_typo && tops_numbers));
            likeness.familiar += usize::from(is_familiar);
            likeness.names += usize::from(is_name && !is_familiar);
            likeness.foreign += usize::from(
                !is_typo && !is_familiar && (tops_numbers || self.tops_labels(record, column)),
            );
        }
        likeness
    }

    /// Whether a record spans the table, as a title does not.
    fn is_wide(&self, record: &Record) -> bool {
        let usually_filled = self.rows.last().map_or(0, |row| row.filled);
        record.len() + 1 >= self.width
            && 2 * record.filled >= usually_filled
            && (record.filled > 1 || self.width == 1 || record.len() == self.width)
    }

    /// Whether a record is a row of the table, by the vote of its cells.
    fn holds(&self, record: &Record) -> bool {
        let Likeness { numbers, fractions, familiar, foreign, words, names } =
            self.likeness(record);
        // Years and the like may be names, beside a word that can be nothing else.
        let names_by_number = foreign > 0 && familiar + fractions == 0;
        let spans = self.is_wide(record) || (record.written >= self.width && words <= familiar);
        spans
            && names == 0
            && !names_by_number
            && (words == 0 || numbers + familiar > foreign)
            && !record.is_rule()
            && !self.is_numbering(record)
            && !self.has_trained_names(record)
    }

    /// Whether the vote on a header is a tie, as in `1.5,abc` above numbers.
    fn may_be_a_row(&self, header: &Record) -> bool {
        let Likeness { numbers, fractions, familiar, foreign, names, .. } = self.likeness(header);
        fractions > 0
            && names == 0
            && numbers + familiar >= foreign
            && !self.has_trained_names(header)
    }

    /// Whether the first record names every feature of the training file, be it with numbers.
    fn has_trained_names(&self, record: &Record) -> bool {
        let features = &self.hints.features;
        let is_first = self.rows.first().is_some_and(|first| first.line() == record.line());
        if features.len() < 2 || !is_first {
            return false;
        }
        let fields = HashSet::from_iter(record.fields());
        features.iter().all(|name| fields.contains(name))
    }

    /// Of several rows above the data (groups, names, units), the place of the names.
    fn best_header(&self, above: &[&Record]) -> Option<usize> {
        // A title may split into more words than there are columns.
        let written = self.rows.iter().map(|row| row.written).max().unwrap_or(0);
        let fits = |record: &Record| self.is_wide(record) && record.len() <= written + 1;
        // Where words never repeat, nothing marks the first row, and the first line is the best guess.
        let nothing_below =
            above.last().zip(self.rows.last()).is_some_and(|(a, b)| a.line() >= b.line());
        let merit = |&place: &usize| {
            let record = above[place];
            let worded = record.fields().filter(|field| field.starts_with(char::is_alphanumeric));
            let order = if nothing_below { above.len() - place } else { place };
            let Likeness { names, numbers, .. } = self.likeness(record);
            (names, record.len() <= self.width, worded.count().min(self.width), numbers == 0, order)
        };
        (0..above.len()).filter(|&place| fits(above[place])).max_by_key(merit)
    }

    fn is_decoration(&self, record: &Record) -> bool {
        let likeness = self.likeness(record);
        record.is_rule() || (likeness.foreign > 0 && likeness.numbers + likeness.familiar == 0)
    }

    /// Numbers and labels just above the first whole row are a row to be refused, and no title.
    fn is_ragged_row(&self, record: &Record) -> bool {
        let is_label = |field| self.below(record, self.width - 1).any(|label| label == field);
        record.fields().all(|field| field.is_empty() || is_number(field) || is_label(field))
            && record.fields().any(is_number)
    }

    /// How many of a record's whole numbers stand above fractions only, or above two other values.
    fn standing_out(&self, record: &Record) -> usize {
        let stands_out = |&column: &usize| {
            let mut below = self.below(record, column).peekable();
            let tops_fractions =
                below.peek().is_some() && below.all(|cell| cell.contains(['.', ',']));
            tops_fractions || (self.tops_labels(record, column) && !self.recurs(record, column))
        };
        if self.rows.len() < 4 { 0 } else { self.judged().filter(stands_out).count() }
    }

    /// pandas names unnamed columns 0, 1, 2 and so on. A row of data could count up as well, but
    /// would look like the rows below it.
    fn is_numbering(&self, record: &Record) -> bool {
        counts_from_zero(record)
            && record.len() == self.width
            && record.filled > 1
            && self.standing_out(record) > 1
    }

    /// Whether a record counts up as no other does: years, say, or the 0, 0, 1, 2 of two tables that
    /// pandas joined.
    fn may_be_numbering(&self, record: &Record) -> bool {
        let Some((steps, from_zero)) = counting(record) else { return false };
        let below = self.rows_below(record);
        let is_unique = below.len() >= MANY_ROWS && !below.iter().any(|row| counts_from_zero(row));
        if steps > 1 && counts_from_zero(record) && is_unique {
            return true;
        }
        if below.len() < 3 || below.iter().any(|row| counting(row).is_some()) {
            return false;
        }
        steps >= LONG_COUNT || ((from_zero || steps > 2) && self.standing_out(record) > 0)
    }

    /// Whether a training file's first numbers could name its columns, as wavelengths or years do.
    /// A row may show one of three signs by chance, but hardly two in all columns beside the labels:
    /// whole numbers above fractions, numbers far from those below, and numbers that rise as
    /// most rows do not.
    fn may_be_a_scale(&self, record: &Record) -> bool {
        let number = |field: &str| Value::of(field).as_number();
        let is_fraction = |field: &&str| field.contains(['.', ',']);
        let numbers_in = |record: &Record| -> Option<Vec<f64>> {
            self.judged().map(|column| number(record.field(column))).collect()
        };
        let Some(numbers) = numbers_in(record) else { return false };
        let (rows, enough) =
            (self.rows_below(record).len(), numbers.len().saturating_sub(1).max(1));
        let distinct = HashSet::from_iter(numbers.iter().map(|number| number.to_bits())).len();
        if self.hints.training.is_none() || rows < 3 || distinct < enough {
            return false;
        }

        let tops_fractions = |&column: &usize| {
            10 * self.below(record, column).filter(is_fraction).count() >= 9 * rows
        };
        let are_whole = !record.fields().any(|field| is_fraction(&field))
            && self.judged().filter(tops_fractions).count() >= enough;
        let rises =
            |numbers: &[f64]| numbers.windows(enough).any(|run| run.is_sorted_by(|a, b| a < b));
        let rising = || {
            self.rows_below(record)
                .iter()
                .filter_map(|row| numbers_in(row))
                .filter(|row| rises(row))
        };
        let rise = enough > 2 && rises(&numbers) && 2 * rising().count() < rows;
        let is_far = |&(column, &own): &(usize, &f64)| {
            let below = self.below(record, column).filter_map(number);
            let (least, most) =
                below.fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(x), most.max(x)));
            // A few rows say little of a column's range.
            let reach = if rows < MANY_ROWS { 2.0 * most.max(-least) } else { most - least };
            // Rows often start at the origin, and names hardly do.
            own != 0.0 && least <= most && !(least - reach..=most + reach).contains(&own)
        };
        let are_far = || self.judged().zip(&numbers).filter(is_far).count() >= enough;
        (are_whole && rise && enough > 3 && rows >= MANY_ROWS) || ((are_whole || rise) && are_far())
    }
}

fn counts_from_zero(record: &Record) -> bool {
    let names = record.fields().skip_while(|field| field.is_empty());
    names.enumerate().all(|(place, name)| name == place.to_string())
}

/// For whole numbers that count up, in at most three runs: the steps, and whether each run is from 0.
fn counting(record: &Record) -> Option<(usize, bool)> {
    let fields = record.fields().skip_while(|field| field.is_empty());
    let numbers = fields.map(|field| field.parse().ok()).collect::<Option<Vec<u32>>>()?;
    let runs = numbers.chunk_by(|a, b| b.checked_sub(*a) == Some(1));
    let steps = numbers.len() - runs.clone().count();
    (steps > 0 && runs.clone().count() <= 3).then(|| (steps, runs.clone().all(|run| run[0] == 0)))
}
