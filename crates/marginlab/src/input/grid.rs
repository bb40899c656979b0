//! The cells of a table, whatever format they came in.

use anyhow::{Result, bail};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use marginlab_core::Dataset;

use super::at_line;
use super::layout::{Layout, is_comment};
use super::number::{self, Decimal, Reading};
use crate::text::{self, count, quoted};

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
        self.cells[column..].iter().step_by(self.columns.len()).map(|&cell| Cell::unpack(cell))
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

/// What a column's numbers say about the decimal mark.
#[derive(Clone, Default)]
struct Evidence {
    /// The first row that proves a point, and the first that proves a comma.
    proofs: [Option<usize>; 2],
    /// The rows that could be read either way, with their values under a decimal comma.
    ambiguous: Vec<(usize, f64)>,
    /// The first of those whose mark cannot be presumed.
    unsettled: Option<(usize, String)>,
}

/// Turns records of text into a grid.
pub(super) struct Builder {
    grid: Grid,
    layout: Layout,
    evidence: Vec<Evidence>,
    declared: Option<Decimal>,
    /// How 1.234 is read where nothing in the file speaks against it.
    presumed: Option<Decimal>,
}

impl Builder {
    pub fn new(layout: Layout, declared: Option<Decimal>, presumed: Option<Decimal>) -> Self {
        let mut columns =
            Vec::from_iter(layout.header.iter().flatten().cloned().map(Column::named));
        columns.resize(layout.width, Column::default());
        let mut grid = Grid { columns, ..Grid::default() };
        if !layout.titles.is_empty() {
            let lines = count(layout.titles.len(), "line");
            grid.notices.push(format!(
                "skipped {lines} of titles above the table ({})",
                text::list(&layout.titles)
            ));
        }
        Self { grid, evidence: vec![Evidence::default(); layout.width], layout, declared, presumed }
    }

    /// Takes a line of nothing but plain numbers in a single scan. False, with nothing taken, for
    /// any other line.
    #[inline]
    pub fn push_plain(&mut self, line: usize, raw: &str, separator: u8) -> bool {
        let (start, row) = (self.grid.cells.len(), self.grid.lines.len());
        if line < self.layout.first_line
            || self.declared == Some(Decimal::Comma)
            || start > marginlab_core::MAX_VALUES
        {
            return false;
        }
        let separates = |&byte: &u8| byte == separator || (separator == b' ' && byte == b'\t');
        let mut rest = raw.as_bytes();
        for (column, evidence) in self.grid.columns.iter_mut().zip(&self.evidence) {
            if separator == b' ' {
                rest = rest.trim_ascii_start();
            }
            let Some((value, length)) = number::leading(rest) else { break };
            let (field, after) = rest.split_at(length);
            let ended = after.first().is_none_or(separates);
            let is_evidence =
                || evidence.proofs[0].is_none() && field.iter().any(|&byte| byte == b'.');
            if !ended || !value.is_finite() || is_evidence() {
                break;
            }
            column.saw(value, field);
            self.grid.cells.push(value);
            rest = after.get(1..).unwrap_or_default();
        }
        let whole =
            self.grid.cells.len() == (row + 1) * self.layout.width && rest.iter().all(separates);
        if whole {
            self.grid.lines.push(line);
        } else {
            self.grid.cells.truncate(start);
        }
        whole
    }

    pub fn push(&mut self, line: usize, fields: &[&str]) -> Result<()> {
        let filled = fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
        let width = self.layout.width;
        if line < self.layout.first_line || filled == 0 || is_comment(fields[0], filled) {
            return Ok(());
        }
        if self.layout.header.as_ref().is_some_and(|names| names == &fields[..filled]) {
            self.grid.notices.push(format!("skipped line {line}, which repeats the header"));
            return Ok(());
        }
        if filled > width || fields.len() < width {
            let found = count(if filled > width { filled } else { fields.len() }, "field");
            let remedy =
                "Complete the row or remove it. A value that holds the separator needs quotes.";
            bail!(at_line(line, format!("{found} found, {width} expected\n  {remedy}")));
        }
        Dataset::check_size(width, self.grid.cells.len())?;
        for (column, field) in fields[..width].iter().enumerate() {
            let cell = match self.number(column, field) {
                Some(value) => {
                    self.grid.columns[column].saw(value, field);
                    value
                }
                None => self.grid.texts.cell(field),
            };
            self.grid.cells.push(cell);
        }
        self.grid.lines.push(line);
        Ok(())
    }

    /// The field's value, for now under a decimal point if it could be read either way.
    #[inline]
    fn number(&mut self, column: usize, field: &str) -> Option<f64> {
        let (evidence, row) = (&mut self.evidence[column], self.grid.lines.len());
        let settled = evidence.proofs[0].is_some() || !field.contains('.');
        if let Some(value) = number::plain(field).filter(|_| settled) {
            return Some(value);
        }
        match (number::read(field), self.declared) {
            (Reading::NotANumber, _) => None,
            (Reading::Plain(value), _) => Some(value),
            (Reading::Proves(mark, _), Some(declared)) if mark != declared => None,
            (Reading::Proves(mark, value), _) => {
                evidence.proofs[mark as usize].get_or_insert(row);
                Some(value)
            }
            (Reading::Ambiguous { point, .. }, Some(Decimal::Point)) => Some(point),
            (Reading::Ambiguous { comma, .. }, Some(Decimal::Comma)) => Some(comma),
            (Reading::Ambiguous { point, comma }, None) => {
                evidence.ambiguous.push((row, comma));
                if evidence.unsettled.is_none() && (self.presumed.is_none() || field.contains(','))
                {
                    evidence.unsettled = Some((row, field.to_owned()));
                }
                Some(point)
            }
        }
    }

    /// Settles the ambiguous numbers: by their own column, or else by the rest of the file.
    pub fn finish(mut self) -> Grid {
        let in_file =
            [0, 1].map(|mark| self.evidence.iter().any(|column| column.proofs[mark].is_some()));
        let flag = "Say which with --decimal point or --decimal comma.";
        for (column, evidence) in self.evidence.into_iter().enumerate() {
            let doubt = &mut self.grid.columns[column].doubt;
            match (evidence.proofs, in_file) {
                ([Some(point), Some(comma)], _) => {
                    let problem = "the column has numbers with a decimal point and with a decimal comma\n  Write them all one way.";
                    *doubt = Some((point.max(comma), problem.to_owned()));
                }
                ([Some(_), None], _) | ([None, None], [true, false]) => {}
                ([None, Some(_)], _) | ([None, None], [false, true]) => {
                    for (row, value) in evidence.ambiguous {
                        self.grid.cells[row * self.layout.width + column] = value;
                    }
                }
                _ => {
                    let problem = |field: &str| {
                        format!(
                            "{} could have a decimal mark or a thousands separator, and nothing else in the file settles it\n  {flag}",
                            quoted(field)
                        )
                    };
                    *doubt = evidence.unsettled.map(|(row, field)| (row, problem(&field)));
                }
            }
        }
        self.grid
    }
}
