//! Where in a sheet of cells the table is: titles, then perhaps a header, then the rows.

use anyhow::{Result, ensure};

use super::number::{self, Reading};
use super::{Dialect, LABEL_NAMES};
use crate::text::{self, count};

/// The layout is judged from at most so many records.
pub(super) const SAMPLE: usize = 200;
/// So many columns at each end are enough to tell a header from a row.
const JUDGED: usize = 50;

/// A record that is not blank.
pub(super) struct Record {
    pub line: usize,
    /// Without the empty ones at the end.
    pub fields: Vec<String>,
    /// The number of fields, those empty ones included.
    pub written: usize,
}

impl Record {
    pub fn new(line: usize, fields: &[&str]) -> Option<Self> {
        let last = fields.iter().rposition(|field| !field.is_empty())?;
        let kept = fields[..=last].iter().map(|&field| field.to_owned()).collect();
        Some(Self { line, fields: kept, written: fields.len() })
    }

    pub fn is_comment(&self) -> bool {
        is_comment(&self.fields[0], self.fields.len())
    }

    /// Nothing but dashes, as under a heading.
    fn is_rule(&self) -> bool {
        self.fields.iter().all(|field| field.chars().all(|c| "-=_".contains(c)))
            && self.filled() > 1
    }

    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }
}

/// `#N/A` and `#ff0000` are cells, so a comment's `#` stands apart or is alone on its line.
pub(super) fn is_comment(first: &str, fields: usize) -> bool {
    let alone = first.starts_with('#') && fields == 1;
    alone || first == "#" || first.starts_with("# ") || first.starts_with("```")
}

/// The most common number of fields; the larger among equals. A record whose last cells are empty
/// also speaks for the widths up to the one that it was written with.
pub(super) fn usual_width(sample: &[Record]) -> usize {
    let records = || sample.iter().filter(|record| !record.is_comment());
    let support = |width: usize| {
        records().filter(|record| (record.fields.len()..=record.written).contains(&width)).count()
    };
    let mut widths = Vec::from_iter(records().map(|record| record.fields.len()));
    widths.sort_unstable();
    // A lone cell far to the side is a stray, unless a header vouches for it.
    let header = records().take(1).map(|record| record.fields.len());
    let candidates = widths
        .chunk_by(|a, b| a == b)
        .filter(|run| run.len() > 1)
        .map(|run| run[0])
        .chain(header)
        .chain(widths.get(widths.len() / 2).copied());
    candidates.max_by_key(|&width| (support(width), width)).unwrap_or(0)
}

#[derive(Default)]
pub(super) struct Layout {
    pub header: Option<Vec<String>>,
    pub width: usize,
    /// The line of the first row.
    pub first_line: usize,
    /// What was assumed.
    pub notices: Vec<String>,
}

impl Layout {
    pub fn find(sample: &[Record], dialect: &Dialect) -> Result<Self> {
        ensure!(!sample.is_empty(), "the file is empty");
        let body = Body::new(sample, dialect);
        let records = Vec::from_iter(sample.iter().filter(|record| !record.is_comment()));
        let first_row = records.iter().position(|record| body.holds(record));
        let above = &records[..first_row.unwrap_or(records.len())];
        let header = match dialect.header {
            Some(false) => None,
            Some(true) => {
                body.best_header(above).or(records.iter().position(|record| body.is_wide(record)))
            }
            None => body.best_header(above),
        };

        let mut first = match (header, dialect.header) {
            // Below the names, only a row of units or a rule is not data.
            (Some(header), _) => (header + 1..records.len())
                .find(|&place| place >= above.len() || !body.is_decoration(records[place]))
                .unwrap_or(records.len()),
            (None, Some(false)) => {
                records.iter().position(|record| body.is_wide(record)).unwrap_or(0).min(above.len())
            }
            (None, _) => above.len(),
        };
        while first > header.map_or(0, |header| header + 1)
            && body.is_ragged_row(records[first - 1])
        {
            first -= 1;
        }
        ensure!(first < records.len(), "there are no data rows, only a header or titles");
        let first_line = records[first].line;

        let mut notices = Vec::new();
        let titles = Vec::from_iter(
            (0..first).filter(|&place| Some(place) != header).map(|place| records[place].line),
        );
        if !titles.is_empty() {
            notices.push(format!(
                "skipped {} of titles above the table ({})",
                count(titles.len(), "line"),
                text::list(titles)
            ));
        }
        let names = header.map(|header| {
            let Record { line, fields, written } = records[header];
            if dialect.header.is_none() && fields.iter().any(|field| is_number(field)) {
                notices.push(format!(
                    "took line {line} for the header; --header no reads it as a row"
                ));
            }
            // R leaves the row names' column without even an empty name.
            let unnamed = (written + 1 == body.width).then(String::new);
            Vec::from_iter(unnamed.into_iter().chain(fields.iter().cloned()))
        });
        let names = names.or_else(|| commented_header(sample, first_line, body.width));
        let width = names.as_ref().map_or(body.width, |names| names.len().max(body.width));
        Ok(Self { header: names, width, first_line, notices })
    }
}

/// NumPy writes its header as a comment.
fn commented_header(sample: &[Record], first_line: usize, width: usize) -> Option<Vec<String>> {
    let comment = sample
        .iter()
        .rfind(|record| record.line < first_line && record.fields[0].starts_with('#'))?;
    let mut names = comment.fields.clone();
    names[0] = names[0].trim_start_matches(['#', ' ']).to_owned();
    if names[0].is_empty() && names.len() > width {
        names.remove(0);
    }
    (names.len() == width && !names.iter().any(|name| is_number(name))).then_some(names)
}

fn is_number(field: &str) -> bool {
    number::plain(field).is_some() || number::read(field) != Reading::NotANumber
}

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
struct Body<'a> {
    /// The records of the usual width.
    rows: Vec<&'a Record>,
    width: usize,
    dialect: &'a Dialect,
}

impl<'a> Body<'a> {
    fn new(sample: &'a [Record], dialect: &'a Dialect) -> Self {
        let width = usual_width(sample);
        let is_row = |record: &&Record| {
            !record.is_comment() && (record.fields.len()..=record.written).contains(&width)
        };
        Self { rows: sample.iter().filter(is_row).collect(), width, dialect }
    }

    /// The cells of a column below a record that are not empty.
    fn below(&self, record: &Record, column: usize) -> impl Iterator<Item = &'a String> + Clone {
        let (line, rows) = (record.line, self.rows.clone());
        rows.into_iter()
            .filter(move |row| row.line > line)
            .filter_map(move |row| row.fields.get(column))
            .filter(|cell| !cell.is_empty())
    }

    fn recurs(&self, record: &Record, column: usize) -> bool {
        self.below(record, column).any(|cell| cell.eq_ignore_ascii_case(&record.fields[column]))
    }

    /// Whether the cells below are two values, each repeated.
    fn tops_labels(&self, record: &Record, column: usize) -> bool {
        let mut cells = Vec::from_iter(self.below(record, column));
        cells.sort_unstable();
        matches!(Vec::from_iter(cells.chunk_by(|a, b| a == b).map(<[_]>::len))[..], [a, b] if a > 1 && b > 1)
    }

    fn likeness(&self, record: &Record) -> Likeness {
        let (mut likeness, hints) = (Likeness::default(), &self.dialect.hints);
        let judged = |&(column, _): &(usize, _)| column < JUDGED || column + JUDGED >= self.width;
        for (column, field) in record.fields.iter().take(self.width).enumerate().filter(judged) {
            let key = number::key(field);
            if number::is_missing(&key, false) {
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
            let is_familiar = (is_familiar && !tops_numbers) || hints.values.contains(&key);
            let is_name = LABEL_NAMES.contains(&&key[..])
                || hints.names.contains(&key)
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
        let usually_filled = self.rows.last().map_or(0, |row| row.filled());
        record.fields.len() + 1 >= self.width
            && 2 * record.filled() >= usually_filled
            && (record.filled() > 1 || self.width == 1 || record.fields.len() == self.width)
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
    }

    /// Of several rows above the data (groups, names, units), the place of the names.
    fn best_header(&self, above: &[&Record]) -> Option<usize> {
        // A title may split into more words than there are columns.
        let written = self.rows.iter().map(|row| row.written).max().unwrap_or(0);
        let fits = |record: &Record| self.is_wide(record) && record.fields.len() <= written + 1;
        // Where words never repeat, nothing marks the first row, and the first line is the best guess.
        let nothing_below =
            above.last().zip(self.rows.last()).is_some_and(|(a, b)| a.line >= b.line);
        let merit = |&place: &usize| {
            let worded = above[place]
                .fields
                .iter()
                .filter(|field| field.starts_with(char::is_alphanumeric))
                .count();
            let order = if nothing_below { above.len() - place } else { place };
            (
                self.likeness(above[place]).names,
                above[place].fields.len() <= self.width,
                worded.min(self.width),
                order,
            )
        };
        (0..above.len()).filter(|&place| fits(above[place])).max_by_key(merit)
    }

    fn is_decoration(&self, record: &Record) -> bool {
        let likeness = self.likeness(record);
        record.is_rule() || (likeness.foreign > 0 && likeness.numbers + likeness.familiar == 0)
    }

    /// Numbers and labels just above the first whole row are a row to be refused, and no title.
    fn is_ragged_row(&self, record: &Record) -> bool {
        let is_label =
            |field: &String| self.below(record, self.width - 1).any(|label| label == field);
        let like_data = |field: &String| field.is_empty() || is_number(field) || is_label(field);
        record.fields.iter().all(like_data) && record.fields.iter().any(|field| is_number(field))
    }

    /// pandas names unnamed columns 0, 1, 2 and so on. A row of data could count up as well, but
    /// would look like the rows below it.
    fn is_numbering(&self, record: &Record) -> bool {
        let start = record.fields.iter().take_while(|field| field.is_empty()).count();
        let counts = record.fields[start..]
            .iter()
            .enumerate()
            .all(|(place, name)| *name == place.to_string());
        if !counts
            || record.fields.len() != self.width
            || self.width < start + 2
            || self.rows.len() < 4
        {
            return false;
        }
        let judged = (start..self.width).rev().take(JUDGED);
        let unique = Vec::from_iter(judged.clone().filter(|&column| !self.recurs(record, column)));
        let stands_out = |&&column: &&usize| {
            self.tops_labels(record, column)
                || self.below(record, column).all(|cell| cell.contains('.'))
        };
        let odd = unique.iter().filter(stands_out).count();
        odd >= 2 || (odd == 1 && unique.len() == judged.len())
    }
}
