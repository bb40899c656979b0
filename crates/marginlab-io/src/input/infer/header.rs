//! Telling a header, a title and a row apart, by the cells below them.
//!
//! Each cell of a line has a vote. A number, or a word that its column has again, speaks for a row.
//! A word above numbers, or above two other words, speaks for a header. A line of only numbers is a
//! row, unless it stands out from those below it.

use std::borrow::Cow;

use anyhow::{Result, bail};
use foldhash::HashSet;

use super::is_label_name;
use crate::input::formats::sample::{Record, usual_width};
use crate::input::table::number::is_number;
use crate::input::table::words::{self, Value};
use crate::input::{Features, Options, Schema};

/// So many columns at each end are enough to tell a header from a row.
const JUDGED: usize = 50;
/// A row of data hardly counts up by chance over so many steps.
const LONG_COUNT: usize = 5;
/// Fewer rows than this say nothing of what a row looks like, and so many say much.
const FEW_ROWS: usize = 3;
const MANY_ROWS: usize = 10;

/// What is known of a file's header before it is read.
#[derive(Default)]
pub struct Hints<'a> {
    /// What `--header` says.
    pub header: Option<bool>,
    is_training: bool,
    /// Words that a header would hold, and that rows would, in the form that is compared.
    names: HashSet<Cow<'a, str>>,
    values: HashSet<Cow<'a, str>>,
    /// The training file's names of features, and its number of columns.
    features: Vec<&'a str>,
    pub width: usize,
}

impl<'a> Hints<'a> {
    pub fn for_training(options: &'a Options) -> Self {
        let names = options.label.iter().chain(&options.weight).chain(&options.group);
        let names = names.filter(|name| !matches!(&name[..], "first" | "last"));
        let names = names.map(|name| words::key(name)).collect();
        Self { header: options.dialect.header, is_training: true, names, ..Self::default() }
    }

    pub fn for_matching(schema: &'a Schema, options: &Options) -> Self {
        let none = Self { header: options.dialect.header, ..Self::default() };
        let Features::Columns { columns, label, width, .. } = &schema.features else { return none };
        let features = columns.iter().map(|source| &source.place.name[..]);
        let features = Vec::from_iter(features.filter(|name| !name.is_empty()));
        let names =
            HashSet::from_iter(features.iter().copied().chain([&label.name[..]]).map(words::key));
        let categories = columns.iter().flat_map(|source| source.categories.iter().flatten());
        let values = categories.map(String::as_str).chain(schema.classes.labels()).map(words::key);
        // A word that is both, such as y, says nothing.
        let values = values.filter(|value| !names.contains(value)).collect();
        Self { names, values, features, width: *width, ..none }
    }

    /// Whether the columns will be matched to a training file that had no names for them.
    pub fn is_by_position(&self) -> bool {
        !self.is_training && self.features.is_empty()
    }
}

/// How a record's cells compare with those below them.
#[derive(Default)]
struct Votes {
    numbers: usize,
    /// Numbers that are not whole, which a name hardly is.
    fractions: usize,
    /// Cells whose value the column has again, or that the training file had.
    familiar: usize,
    /// Words above numbers, or above a pair of other words.
    foreign: usize,
    /// Those of them above numbers.
    above_numbers: usize,
    words: usize,
    /// Words that are known to name a column.
    names: usize,
}

/// What the rows of the table look like.
pub struct Body<'a> {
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
        let said = self.hints.header;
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
            None => records.get(first).copied().filter(|record| self.may_be_names(record)),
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

    fn votes(&self, record: &Record) -> Votes {
        let mut votes = Votes::default();
        for column in self.judged() {
            let field = record.field(column);
            let key = words::key(field);
            if words::is_missing(&key, false) {
                continue;
            }
            let is_familiar = self.recurs(record, column);
            if is_number(field) {
                votes.numbers += 1;
                votes.fractions += usize::from(!field.bytes().all(|byte| byte.is_ascii_digit()));
                votes.familiar += usize::from(is_familiar);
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
            votes.words += usize::from(!(is_typo && tops_numbers));
            votes.familiar += usize::from(is_familiar);
            votes.above_numbers += usize::from(tops_numbers && !is_typo);
            votes.names += usize::from(is_name && !is_familiar);
            votes.foreign += usize::from(
                !is_typo && !is_familiar && (tops_numbers || self.tops_labels(record, column)),
            );
        }
        votes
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
        let Votes { numbers, fractions, familiar, foreign, words, names, .. } = self.votes(record);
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

    /// Whether a header's vote is close: `1.5,abc` above numbers, or `purple,huge,yes` above words
    /// of which one is `yes`.
    fn may_be_a_row(&self, header: &Record) -> bool {
        let Votes { numbers, fractions, familiar, foreign, above_numbers, names, .. } =
            self.votes(header);
        let is_close = (fractions > 0 && numbers + familiar >= foreign)
            || (familiar > 0 && above_numbers == 0 && foreign > 0);
        is_close && names == 0 && !self.has_trained_names(header)
    }

    /// Whether a header needs no mention: it has no numbers, and some word that no row could have.
    pub fn is_plainly_a_header(&self, header: &Record) -> bool {
        let Votes { above_numbers, names, .. } = self.votes(header);
        above_numbers + names > 0 && !header.fields().any(is_number)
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
            let Votes { names, numbers, .. } = self.votes(record);
            (names, record.len() <= self.width, worded.count().min(self.width), numbers == 0, order)
        };
        (0..above.len()).filter(|&place| fits(above[place])).max_by_key(merit)
    }

    fn is_decoration(&self, record: &Record) -> bool {
        let votes = self.votes(record);
        record.is_rule() || (votes.above_numbers > 0 && votes.numbers + votes.familiar == 0)
    }

    /// Numbers and labels just above the first whole row are a row to be refused, and no title.
    fn is_ragged_row(&self, record: &Record) -> bool {
        let is_label = |field| self.below(record, self.width - 1).any(|label| label == field);
        record.fields().all(|field| field.is_empty() || is_number(field) || is_label(field))
            && record.fields().any(is_number)
    }

    /// How many of a record's whole numbers stand above fractions only, or above two other values.
    fn standing_out(&self, record: &Record) -> usize {
        let is_fraction = |cell: &str| cell.contains(['.', ',']);
        let stands_out = |&column: &usize| {
            let mut below = self.below(record, column).peekable();
            let tops_fractions = below.peek().is_some() && below.all(is_fraction);
            !is_fraction(record.field(column))
                && (tops_fractions
                    || (self.tops_labels(record, column) && !self.recurs(record, column)))
        };
        let has_rows = self.rows_below(record).len() >= FEW_ROWS;
        self.judged().filter(|_| has_rows).filter(stands_out).count()
    }

    /// pandas names unnamed columns 0, 1, 2 and so on. A row of data could count up as well, but
    /// would look like the rows below it.
    fn is_numbering(&self, record: &Record) -> bool {
        let names = record.fields().skip_while(|field| field.is_empty());
        names.enumerate().all(|(place, name)| name == place.to_string())
            && record.len() == self.width
            && self.standing_out(record) > 1
    }

    /// Whether a first line of numbers could name the columns, as years or wavelengths do: it counts
    /// up as no row does, or it lies far from the rows in all columns but one.
    fn may_be_names(&self, record: &Record) -> bool {
        let below = self.rows_below(record);
        if below.len() < FEW_ROWS {
            return false;
        }
        let counts_up = counting(record).is_some_and(|(steps, from_zero)| {
            let is_alike =
                |row: &&Record| counting(row).is_some_and(|(_, zero)| zero || !from_zero);
            let is_telling = steps >= LONG_COUNT
                || (from_zero
                    && steps > 1
                    && steps + 1 == record.filled
                    && below.len() >= MANY_ROWS)
                || ((from_zero || steps > 2) && self.standing_out(record) > 0);
            is_telling && !below.iter().any(is_alike)
        });
        counts_up || (self.hints.is_training && self.is_far(record))
    }

    /// An outlier is far from the other rows too, so the numbers must also be whole above
    /// fractions, or rise from left to right.
    fn is_far(&self, record: &Record) -> bool {
        let number = |field: &str| Value::of(field).as_number();
        let numbers = self.judged().map(|column| number(record.field(column)));
        let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return false };
        let enough = numbers.len().saturating_sub(1).max(1);
        let is_far = |&(column, &own): &(usize, &f64)| {
            let below = self.below(record, column).filter_map(number);
            let (least, most) =
                below.fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(x), most.max(x)));
            // A few rows say little of a column's range.
            let is_few = self.rows_below(record).len() < MANY_ROWS;
            let reach = if is_few { 2.0 * most.max(-least) } else { most - least };
            // Rows often start at the origin, and names hardly do.
            own != 0.0 && least <= most && !(least - reach..=most + reach).contains(&own)
        };
        let are_distinct =
            HashSet::from_iter(numbers.iter().map(|it| it.to_bits())).len() >= enough;
        let rise = enough > 2 && numbers.windows(enough).any(|run| run.is_sorted_by(|a, b| a < b));
        self.judged().zip(&numbers).filter(is_far).count() >= enough
            && are_distinct
            && (rise || self.standing_out(record) >= enough)
    }
}

/// The number of steps by which whole numbers rise, and whether they count from 0. They may count
/// anew twice, as where pandas joined tables. Otherwise all must rise but a label at one end.
fn counting(record: &Record) -> Option<(usize, bool)> {
    let fields = record.fields().skip_while(|field| field.is_empty());
    let numbers = fields.map(|field| field.parse().ok()).collect::<Option<Vec<u32>>>()?;
    let runs = numbers.chunk_by(|a, b| a < b);
    let steps = numbers.len() - runs.clone().count();
    let from_zero = runs.clone().all(|run| run.iter().copied().eq(0..run.len() as u32));
    let is_one_run = runs.clone().any(|run| run.len() + 1 >= numbers.len());
    (steps > 0 && ((from_zero && runs.count() <= 3) || is_one_run)).then_some((steps, from_zero))
}
