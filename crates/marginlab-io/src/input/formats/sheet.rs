//! The rows of a worksheet, as a spreadsheet shows them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use calamine::{DataRef, Dimensions, Xlsx};

use crate::input::table::words;
use crate::text;

pub const DAMAGED: &str = "the xlsx workbook is truncated or damaged";
/// The most that Excel allows.
const MAX_COLUMNS: u32 = 1 << 14;
const MILLISECONDS_IN_A_DAY: f64 = 86_400_000.0;

#[derive(Clone, PartialEq)]
pub enum Field<'a> {
    Number(f64),
    /// A duration.
    Seconds(f64),
    Text(Cow<'a, str>),
    /// A formula that has no result.
    Uncomputed,
}

impl<'a> Field<'a> {
    pub const EMPTY: Self = Self::Text(Cow::Borrowed(""));

    fn of(value: DataRef<'a>) -> Self {
        Self::Text(match value {
            DataRef::Float(value) => return Self::Number(value),
            DataRef::Int(value) => return Self::Number(value as f64),
            DataRef::Empty => return Self::Uncomputed,
            DataRef::DateTime(days) if days.is_duration() => {
                return Self::Seconds((days.as_f64() * MILLISECONDS_IN_A_DAY).round() / 1000.0);
            }
            DataRef::DateTime(date) => {
                let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").into()
            }
            DataRef::Bool(value) => if value { "TRUE" } else { "FALSE" }.into(),
            DataRef::SharedString(text) => text.into(),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                text.into()
            }
            DataRef::Error(error) => match error.to_string() {
                shown if words::is_error(&words::key(&shown)) => shown.into(),
                _ => "#N/A".into(),
            },
        })
    }

    /// For telling titles and names from rows.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Number(value) | Self::Seconds(value) => text::exact(*value).into(),
            Self::Text(text) => words::trimmed(text).into(),
            Self::Uncomputed => "0".into(),
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Number(0.0) | Self::Seconds(0.0))
    }
}

pub type Book = Xlsx<Cursor<Vec<u8>>>;

pub struct Sheet {
    name: String,
    /// From the top down.
    merged: Vec<Dimensions>,
}

impl Sheet {
    pub fn new(book: &mut Book, name: &str, may_have_merged_cells: bool) -> Result<Self> {
        let mut merged = Vec::new();
        if may_have_merged_cells {
            merged = book.merge_cells_by_sheet_name(name).context(DAMAGED)?;
            merged.sort_by_key(|range| range.start);
        }
        Ok(Self { name: name.to_owned(), merged })
    }

    /// Streams the rows while `visit` wants more, so that one stray cell far away costs no memory.
    /// It gets each row's line, its fields, and the columns that have formulas.
    ///
    /// A merged cell's value is in each of its rows, and in each of its columns below `width`. With
    /// a width of 0, a title across the table stays one cell.
    pub fn for_each_row(
        &self,
        book: &mut Book,
        width: usize,
        mut visit: impl FnMut(usize, &[Field], &[usize]) -> Result<bool>,
    ) -> Result<()> {
        let mut cells = book.worksheet_cells_reader(&self.name).context(DAMAGED)?;
        let (mut row, mut fields, mut formulas) = (0, Vec::new(), Vec::new());
        let mut ranges = self.merged.iter().peekable();
        // The ranges that reach this row, with their values, by their first column.
        let mut open = BTreeMap::new();
        loop {
            let cell = cells.next_cell_with_formula_metadata().context(DAMAGED)?;
            if cell.as_ref().is_none_or(|cell| cell.pos.0 != row) && !fields.is_empty() {
                while let Some(range) = ranges.next_if(|range| range.start.0 <= row) {
                    let first = range.start.1 as usize;
                    if range.start.0 == row
                        && let Some(value) = fields.get(first)
                    {
                        open.insert(first, (range.end, Field::clone(value)));
                    }
                }
                open.retain(|_, (end, _)| end.0 >= row);
                for (&first, (end, value)) in &open {
                    let last = (end.1 as usize).min(width.saturating_sub(1)).max(first);
                    fields.resize(fields.len().max(last + 1), Field::EMPTY);
                    fields[first..=last].fill(value.clone());
                }
                if !visit(row as usize + 1, &fields, &formulas)? {
                    return Ok(());
                }
                fields.clear();
                formulas.clear();
            }
            let Some(cell) = cell else { return Ok(()) };
            ensure!(cell.pos.1 < MAX_COLUMNS, DAMAGED);
            let column = cell.pos.1 as usize;
            row = cell.pos.0;
            if cell.formula.is_some() {
                formulas.push(column);
            } else if cell.value == DataRef::Empty {
                continue;
            }
            if fields.len() <= column {
                fields.resize(column + 1, Field::EMPTY);
            }
            fields[column] = Field::of(cell.value);
        }
    }
}
