//! Records of text → a grid, with each number read as its file means it.

use anyhow::{Result, bail};
use marginlab_core::Matrix;

use super::grid::{Column, Grid};
use super::layout::{Layout, is_comment};
use super::number::{self, Decimal, Reading};
use super::{Dialect, at_line};
use crate::text::{self, count, quoted};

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
    /// The training file's mark, for what this file does not settle.
    inherited: Option<Decimal>,
    /// Lines that are passed over although they are as wide as a row.
    passed_over: Vec<usize>,
}

impl Builder {
    pub fn new(mut layout: Layout, dialect: &Dialect, presumed: Option<Decimal>) -> Self {
        let mut columns =
            Vec::from_iter(layout.header.iter().flatten().cloned().map(Column::named));
        columns.resize(layout.width, Column::default());
        Self {
            grid: Grid { columns, notices: std::mem::take(&mut layout.notices), ..Grid::default() },
            evidence: vec![Evidence::default(); layout.width],
            layout,
            declared: dialect.decimal,
            presumed,
            inherited: dialect.hints.decimal,
            passed_over: Vec::new(),
        }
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
            let is_evidence = || evidence.proofs[0].is_none() && field.contains(&b'.');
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
        if line < self.layout.first_line {
            return Ok(());
        }
        let repeats_header =
            || self.layout.header.as_ref().is_some_and(|names| names == &fields[..filled]);
        if filled == 0 || is_comment(fields[0], filled) || repeats_header() {
            self.passed_over.extend((fields.len() >= width && width > 1).then_some(line));
            return Ok(());
        }
        if filled > width || fields.len() < width {
            let found = count(if filled > width { filled } else { fields.len() }, "field");
            let remedy =
                "Complete the row or remove it. A value that holds the separator needs quotes.";
            bail!(at_line(line, format!("{found} found, {width} expected\n  {remedy}")));
        }
        Matrix::check_size(width, self.grid.cells.len())?;
        self.push_cells(line, &fields[..width]);
        Ok(())
    }

    /// Takes one field for each column.
    #[inline]
    pub fn push_cells(&mut self, line: usize, fields: &[&str]) {
        for (column, field) in fields.iter().enumerate() {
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
        self.passed_over.retain(|line| Some(line) < self.grid.lines.last());
        if !self.passed_over.is_empty() {
            let lines = text::list(&self.passed_over);
            self.grid
                .notices
                .push(format!("skipped empty rows, comments or repeated headers, at line {lines}"));
        }
        let proved =
            [0, 1].map(|mark| self.evidence.iter().any(|column| column.proofs[mark].is_some()));
        self.grid.decimal = self.declared.or(match proved {
            [true, false] => Some(Decimal::Point),
            [false, true] => Some(Decimal::Comma),
            _ => self.inherited,
        });
        let flag = "Say which with --decimal point or --decimal comma.";
        for (column, evidence) in self.evidence.into_iter().enumerate() {
            let doubt = &mut self.grid.columns[column].doubt;
            match (evidence.proofs, self.grid.decimal) {
                ([Some(point), Some(comma)], _) => {
                    let problem = "the column has numbers with a decimal point and with a decimal \
                                   comma\n  Write them all one way.";
                    *doubt = Some((point.max(comma), problem.to_owned()));
                }
                ([Some(_), None], _) | ([None, None], Some(Decimal::Point)) => {}
                ([None, Some(_)], _) | ([None, None], Some(Decimal::Comma)) => {
                    for (row, value) in evidence.ambiguous {
                        self.grid.cells[row * self.layout.width + column] = value;
                    }
                }
                _ => {
                    let problem = |field: &str| {
                        format!(
                            "{} could have a decimal mark or a thousands separator, and nothing \
                             else in the file settles it\n  {flag}",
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
