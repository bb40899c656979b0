//! Excel workbooks: which sheet holds the table, and its cells with the types that they have.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};

use anyhow::{Context, Result, anyhow, bail};
use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use memchr::memmem;

use super::layout::Layout;
use super::sample::{Record, SAMPLE};
use super::sheet::{Book, DAMAGED, Field, Sheet};
use super::source;
use super::text::Position;
use crate::input::table::cells::{Cells, Keep, Plan};
use crate::input::table::problems::Problem;
use crate::input::table::{Table, words};
use crate::panics;
use crate::text::{self, quoted};

pub struct Workbook {
    book: Book,
    sheet: Sheet,
    awaits_calculation: bool,
    /// Which sheet was read, if there was a choice.
    notice: Option<String>,
}

/// What the formulas of a column have for results.
struct Formulas {
    first_row: usize,
    are_all_zero: bool,
    first_without_result: Option<usize>,
}

/// The library panics on some damaged files, and the user is owed a message.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    panics::contained(read).ok().context(DAMAGED)?
}

impl Workbook {
    /// Finds the `chosen` sheet, or else the first visible one that holds a table, and its first
    /// records.
    pub fn open(bytes: Vec<u8>, chosen: Option<&str>) -> Result<(Self, Vec<Record>)> {
        let Traits { has_merged_cells, awaits_calculation } = guarded(|| Traits::of(&bytes))?;
        let mut book = guarded(|| Xlsx::new(Cursor::new(bytes)).context(DAMAGED))?;
        let sheets = book.sheets_metadata().to_vec();
        let names = text::list(sheets.iter().map(|sheet| quoted(&sheet.name)));
        let is_wanted = |sheet: &&calamine::Sheet| match chosen {
            Some(name) => words::key(name) == words::key(&sheet.name),
            None => sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet,
        };
        let is_one_of_several = chosen.is_none() && sheets.len() > 1;
        for name in sheets.iter().filter(is_wanted).map(|sheet| &sheet.name) {
            let sheet = guarded(|| Sheet::new(&mut book, name, has_merged_cells))?;
            let sample = guarded(|| sample(&sheet, &mut book))?;
            // A cover sheet has a few words, but no table.
            let is_table = sample.iter().filter(|record| record.len() > 1).count() > 1;
            if is_table || !(sample.is_empty() || is_one_of_several) {
                let notice = is_one_of_several.then(|| {
                    format!("read the sheet {} of {names}; --sheet picks another", quoted(name))
                });
                return Ok((Self { book, sheet, awaits_calculation, notice }, sample));
            }
        }
        match chosen.map(quoted) {
            Some(name) => {
                bail!("there is no sheet {name} with anything in it\n  The sheets are {names}.")
            }
            None => bail!("no sheet holds a table\n  The sheets are {names}; --sheet picks one."),
        }
    }

    pub fn read(mut self, layout: &Layout, plans: &[Plan]) -> Result<Table> {
        let (mut cells, width) = (Cells::new(plans), plans.len());
        let (mut formulas, mut durations) = (BTreeMap::new(), BTreeSet::new());
        let add_row = |line, fields: &[Field], formula_columns: &[usize]| {
            let texts = Vec::from_iter(fields.iter().map(Field::text));
            let mut texts = Vec::from_iter(texts.iter().map(|text| &**text));
            texts.resize(width.max(fields.len()), "");
            let located = |error| anyhow!("line {line}: {error}");
            if line <= layout.start.lines
                || !layout.admits(line, &texts, &mut cells).map_err(located)?
            {
                return Ok(true);
            }
            let row = cells.rows();
            cells.check_size(row + 1)?;
            cells.push_row(line, 0..width, |column, row, place| {
                match fields.get(place).unwrap_or(&Field::EMPTY) {
                    Field::Number(value) => column.number(*value),
                    Field::Seconds(value) => {
                        durations.insert(place);
                        column.number(*value)
                    }
                    Field::Text(text) => column.read(row, words::trimmed(text)),
                    Field::Uncomputed => column.number(0.0),
                }
            });
            for &column in formula_columns {
                let new =
                    Formulas { first_row: row, are_all_zero: true, first_without_result: None };
                let formulas = formulas.entry(column).or_insert(new);
                formulas.are_all_zero &= fields[column].is_zero();
                if fields[column] == Field::Uncomputed {
                    formulas.first_without_result.get_or_insert(row);
                }
            }
            Ok(true)
        };
        guarded(|| self.sheet.for_each_row(&mut self.book, width, add_row))?;

        let mut table = layout.table(cells);
        formulas
            .retain(|&column, _| plans.get(column).is_some_and(|plan| plan.keep != Keep::Nothing));
        for (column, formulas) in formulas {
            // Libraries that cannot calculate store 0, and ask the spreadsheet to do it on opening.
            let placeholders =
                (self.awaits_calculation && formulas.are_all_zero).then_some(formulas.first_row);
            if let Some(row) = formulas.first_without_result.or(placeholders) {
                let cause = format!("{}: the formula was never computed", table.place(row, column));
                let remedy = "Open the workbook in a spreadsheet, recalculate it and save it.";
                table.faults.insert(column, Problem::new(cause, remedy));
            }
        }
        for column in durations {
            let title = table.names.title(column);
            table.notices.push(format!("{title} holds durations, read as seconds"));
        }
        table.notices.extend(self.notice);
        Ok(table)
    }
}

fn sample(sheet: &Sheet, book: &mut Book) -> Result<Vec<Record>> {
    let mut sample = Vec::new();
    sheet.for_each_row(book, 0, |line, fields, _| {
        let [start, end] = [line - 1, line].map(|lines| Position { offset: 0, lines });
        sample.extend(Record::new(start, end, fields.iter().map(Field::text)));
        Ok(sample.len() < SAMPLE)
    })?;
    // A sheet has no ragged rows: whatever is not there is an empty cell.
    let width = sample.iter().map(|record| record.written).max().unwrap_or(0);
    sample.iter_mut().for_each(|record| record.written = width);
    Ok(sample)
}

/// What one pass over the archive shows, in which its growth is checked before anything is kept.
#[derive(Default)]
struct Traits {
    /// Speed only: finding them takes as long as reading the cells.
    has_merged_cells: bool,
    awaits_calculation: bool,
}

impl Traits {
    fn of(bytes: &[u8]) -> Result<Self> {
        let damaged = "the xlsx or zip file is truncated or damaged";
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(damaged)?;
        let has = |name: &str| archive.index_for_name(name).is_some();
        if has("xl/workbook.bin") || has("content.xml") {
            bail!(
                "it is an xlsb or ods workbook, which marginlab does not read\n  {}",
                source::CONVERT
            );
        } else if !has("[Content_Types].xml") && !has("xl/workbook.xml") {
            bail!(
                "it is a zip archive (or NumPy's npz), which marginlab does not read\n  {}",
                source::UNPACK
            );
        }

        /// Longer than what is looked for, so that it is found across chunks.
        const OVERLAP: usize = 32;
        let (mut traits, mut unpacked, mut chunk) = (Self::default(), 0, Vec::new());
        for index in 0..archive.len() {
            let mut part = archive.by_index(index).context(DAMAGED)?;
            while let read @ 1.. =
                part.by_ref().take(1 << 18).read_to_end(&mut chunk).context(DAMAGED)?
            {
                unpacked += read as u64;
                source::check_growth(unpacked, bytes.len() as u64)?;
                let holds = |words: &str| memmem::find(&chunk, words.as_bytes()).is_some();
                traits.has_merged_cells |= holds("mergeCell");
                traits.awaits_calculation |=
                    holds("fullCalcOnLoad=\"1") || holds("fullCalcOnLoad=\"t");
                chunk.drain(..chunk.len().saturating_sub(OVERLAP));
            }
        }
        Ok(traits)
    }
}
