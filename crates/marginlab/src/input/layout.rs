//! Where in a sheet of cells the table is: titles, then perhaps a header, then the rows.

use anyhow::{Result, ensure};

use super::number::{self, Reading};
use super::{Dialect, LABEL_NAMES};

/// The layout is judged from at most so many records.
pub(super) const SAMPLE: usize = 200;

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
        Some(Self {
            line,
            fields: fields[..=last].iter().map(|&field| field.to_owned()).collect(),
            written: fields.len(),
        })
    }

    pub fn is_comment(&self) -> bool {
        is_comment(&self.fields[0], self.fields.len())
    }

    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }
}

/// `#N/A` and `#ff0000` are cells, so a comment's `#` stands apart or is alone on its line.
pub(super) fn is_comment(first: &str, fields: usize) -> bool {
    first == "#"
        || first.starts_with("# ")
        || first.starts_with("```")
        || (first.starts_with('#') && fields == 1)
}

/// The most common number of fields; the larger among equals.
pub(super) fn usual_width(sample: &[Record]) -> usize {
    let mut widths = Vec::from_iter(
        sample.iter().filter(|record| !record.is_comment()).map(|record| record.fields.len()),
    );
    widths.sort_unstable();
    widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0])
}

pub(super) struct Layout {
    pub header: Option<Vec<String>>,
    pub width: usize,
    /// The line of the first row.
    pub first_line: usize,
    /// The lines above it that are neither header nor comment.
    pub titles: Vec<usize>,
}

impl Layout {
    pub fn find(sample: &[Record], dialect: &Dialect) -> Result<Self> {
        ensure!(!sample.is_empty(), "the file is empty");
        let body = Body::new(sample);
        let records = Vec::from_iter(sample.iter().filter(|record| !record.is_comment()));
        let mut first =
            records.iter().position(|record| body.holds(record, dialect)).unwrap_or(records.len());
        if first == records.len() && body.rows.len() > 2 {
            // Words that never repeat give no hint, so the usual layout is the best guess.
            first = records
                .iter()
                .position(|record| record.fields.len() == body.width)
                .map_or(0, |header| header + 1);
        }
        while first > 0 && body.is_ragged_row(records[first - 1]) {
            first -= 1;
        }
        let names_columns = |record: &&Record| {
            record.fields.len() + 1 >= body.width && 2 * record.filled() >= body.filled
        };
        match dialect.header {
            Some(true) if !records[..first].iter().any(names_columns) => {
                first = (first + 1).min(records.len())
            }
            Some(false) => first = records.iter().position(names_columns).unwrap_or(0).min(first),
            _ => {}
        }
        ensure!(first < records.len(), "there are no data rows, only a header or titles");
        let first_line = records[first].line;

        // Of several rows above the data (groups, names, units), the names are the fullest.
        let merit = |record: &&Record| {
            let labelled = record.fields.iter().any(|field| is_label_name(field, dialect));
            let worded = record
                .fields
                .iter()
                .filter(|field| field.starts_with(char::is_alphanumeric))
                .count();
            (record.fields.len() <= body.width + 1, labelled, worded.min(body.width))
        };
        let header = records[..first].iter().copied().filter(names_columns).max_by_key(merit);
        // A title may split into as many words as there are columns, or more.
        let header = header.filter(|header| {
            body.written >= header.fields.len()
                || header.line + 1 == first_line && body.width + 1 == header.fields.len()
        });
        let titles = records[..first]
            .iter()
            .map(|record| record.line)
            .filter(|&line| header.is_none_or(|header| header.line != line));
        let mut names = header
            .map(|header| header.fields.clone())
            .or_else(|| commented_header(sample, first_line, body.width));
        if let (Some(names), Some(header)) = (&mut names, header)
            && header.written + 1 == body.width
        {
            // R leaves the row names' column without even an empty name.
            names.insert(0, String::new());
        }
        let width = names.as_ref().map_or(body.width, |names| names.len().max(body.width));
        Ok(Self { header: names, width, first_line, titles: titles.collect() })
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

fn is_label_name(field: &str, dialect: &Dialect) -> bool {
    let key = number::key(field);
    LABEL_NAMES.contains(&&key[..])
        || key == "y"
        || dialect.label_name.as_ref().is_some_and(|name| number::key(name) == key)
}

/// What the rows of the table look like.
struct Body<'a> {
    rows: Vec<&'a Record>,
    width: usize,
    written: usize,
    filled: usize,
}

impl<'a> Body<'a> {
    /// So many columns at each end are enough to tell a header from a row.
    const JUDGED: usize = 50;

    fn new(sample: &'a [Record]) -> Self {
        let width = usual_width(sample);
        let rows = Vec::from_iter(
            sample.iter().filter(|record| !record.is_comment() && record.fields.len() == width),
        );
        let (written, filled) = rows.last().map_or((0, 0), |row| (row.written, row.filled()));
        Self { rows, width, written, filled }
    }

    fn recurs(&self, record: &Record, column: usize) -> bool {
        let same = |row: &&Record| {
            row.line != record.line
                && row.fields[column].eq_ignore_ascii_case(&record.fields[column])
        };
        self.rows.iter().any(same)
    }

    /// pandas names unnamed columns 0, 1, 2 and so on. A row of data could count up as well, but
    /// its label would come again.
    fn is_numbering(&self, record: &Record) -> bool {
        let names = Vec::from_iter(record.fields.iter().skip_while(|field| field.is_empty()));
        let counts = names.iter().enumerate().all(|(place, name)| **name == place.to_string());
        let labels_repeat = || {
            self.rows.iter().filter(|row| self.recurs(row, self.width - 1)).count() + 2
                >= self.rows.len()
        };
        counts
            && names.len() >= 3
            && self.rows.len() > 3
            && record.fields.len() == self.width
            && !self.recurs(record, self.width - 1)
            && labels_repeat()
    }

    /// Numbers and labels just above the first whole row are a row to be refused, and no title.
    fn is_ragged_row(&self, record: &Record) -> bool {
        let is_label = |field: &String| {
            self.rows.iter().any(|row| row.line != record.line && row.fields.last() == Some(field))
        };
        let like_data = |field: &String| field.is_empty() || is_number(field) || is_label(field);
        record.fields.iter().all(like_data)
            && record.fields.iter().any(|field| is_number(field))
            && !self.is_numbering(record)
    }

    /// Whether a record is a row of the table, by the vote of its cells.
    fn holds(&self, record: &Record, dialect: &Dialect) -> bool {
        if 2 * record.filled() <= self.filled.min(self.width) && record.fields.len() < self.width
            || self.is_numbering(record)
        {
            return false;
        }
        let (mut alike, mut unlike) = (0, 0);
        let judged = |&(column, _): &(usize, _)| {
            column < Self::JUDGED || column + Self::JUDGED >= self.width
        };
        for (column, field) in record.fields.iter().take(self.width).enumerate().filter(judged) {
            if is_number(field) {
                // A name may be a number, such as a year, but hardly one that its column holds.
                alike += 1 + usize::from(self.recurs(record, column));
                continue;
            }
            if number::is_missing(&number::key(field), false) {
                continue;
            }
            let later = || self.rows.iter().filter(|row| row.line > record.line);
            let numeric =
                2 * later().filter(|row| is_number(&row.fields[column])).count() > later().count();
            let recurs = self.recurs(record, column);
            if is_label_name(field, dialect)
                && (numeric || !recurs && !field.eq_ignore_ascii_case("y"))
            {
                return false;
            } else if numeric {
                // "12.5x" is more likely a typo than a name.
                unlike += usize::from(
                    !field.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)),
                );
            } else if recurs {
                alike += 1;
            }
        }
        alike > unlike
    }
}
