//! Excel workbooks: which sheet holds the table, and its cells with the types that they have.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};

use anyhow::{Context, Result, anyhow, bail};
use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use marginlab_core::Matrix;
use memchr::memmem;

use super::blocks::Position;
use super::grid::Grid;
use super::layout::Layout;
use super::sample::{Record, SAMPLE};
use super::sheet::{Field, Sheet};
use super::{Hints, source, words};
use crate::text::{self, quoted};

pub(super) const DAMAGED: &str = "the xlsx workbook is truncated or damaged";

/// The named sheet, or the first visible one that holds a table.
pub(super) fn read(bytes: &[u8], hints: &Hints) -> Result<Grid> {
    let traits = Traits::of(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context(DAMAGED)?;
    let (sheets, chosen) = (workbook.sheets_metadata().to_vec(), &hints.dialect.sheet);
    let names = || text::list(sheets.iter().map(|sheet| quoted(&sheet.name)));
    let is_wanted = |sheet: &&calamine::Sheet| match chosen {
        Some(name) => words::key(name) == words::key(&sheet.name),
        None => sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet,
    };
    for name in sheets.iter().filter(is_wanted).map(|sheet| &sheet.name) {
        let mut sheet = Sheet::new(&mut workbook, name, traits.has_merged_cells)?;
        let mut sample = Vec::new();
        sheet.for_each_row(0, |line, fields, _| {
            let [start, end] = [line - 1, line].map(|lines| Position { offset: 0, lines });
            sample.extend(Record::new(start, end, fields.iter().map(Field::text)));
            Ok(sample.len() < SAMPLE)
        })?;
        // A cover sheet has a few words, but no table.
        let is_table = sample.iter().filter(|record| record.len() > 1).count() > 1;
        let is_one_of_several = chosen.is_none() && sheets.len() > 1;
        if sample.is_empty() || (!is_table && is_one_of_several) {
            continue;
        }
        // A sheet has no ragged rows: whatever is not there is an empty cell.
        let width = sample.iter().map(|record| record.written).max().unwrap_or(0);
        sample.iter_mut().for_each(|record| record.written = width);
        let mut grid = table(&mut sheet, Layout::find(&sample, hints)?, traits.awaits_calculation)?;
        if is_one_of_several {
            let name = quoted(name);
            grid.notices
                .push(format!("read the sheet {name} of {}; --sheet picks another", names()));
        }
        return Ok(grid);
    }
    match chosen.as_deref().map(quoted) {
        Some(name) => {
            bail!("there is no sheet {name} with anything in it\n  The sheets are {}.", names())
        }
        None => bail!("no sheet holds a table\n  The sheets are {}; --sheet picks one.", names()),
    }
}

/// What the formulas of a column have for results.
struct Formulas {
    first_row: usize,
    are_all_zero: bool,
    first_without_result: Option<usize>,
}

fn table(sheet: &mut Sheet, layout: Layout, awaits_calculation: bool) -> Result<Grid> {
    let (mut cells, width) = (layout.no_cells(), layout.width);
    let (mut formulas, mut durations) = (BTreeMap::new(), BTreeSet::new());
    sheet.for_each_row(width, |line, fields, formula_columns| {
        let text = |place| fields.get(place).map(Field::text).unwrap_or_default();
        let length = if fields.is_empty() { 0 } else { width.max(fields.len()) };
        let located = |error| anyhow!("line {line}: {error}");
        if line <= layout.start.lines
            || !layout.admits(line, length, text, &mut cells).map_err(located)?
        {
            return Ok(true);
        }
        Matrix::check_size(width, (cells.rows() + 1) * width)?;
        let row = cells.rows();
        cells.add_rows([line]);
        for column in 0..width {
            let cell = match fields.get(column).unwrap_or(&Field::EMPTY) {
                Field::Number(value) => cells.number(column, *value),
                Field::Seconds(value) => {
                    durations.insert(column);
                    cells.number(column, *value)
                }
                Field::Text(text) => cells.read(row, column, words::trimmed(text)),
                Field::Uncomputed => cells.number(column, 0.0),
            };
            cells.put(column, cell);
        }
        for &column in formula_columns {
            let new = Formulas { first_row: row, are_all_zero: true, first_without_result: None };
            let formulas = formulas.entry(column).or_insert(new);
            formulas.are_all_zero &= fields[column].is_zero();
            if fields[column] == Field::Uncomputed {
                formulas.first_without_result.get_or_insert(row);
            }
        }
        Ok(true)
    })?;

    let mut grid = layout.into_grid(cells);
    for (column, formulas) in formulas {
        // Libraries that cannot calculate store 0, and ask the spreadsheet to do it on opening.
        let placeholders =
            (awaits_calculation && formulas.are_all_zero).then_some(formulas.first_row);
        grid.uncomputed
            .extend(formulas.first_without_result.or(placeholders).map(|row| (column, row)));
    }
    for column in durations {
        grid.notices.push(format!("{} holds durations, read as seconds", grid.title(column)));
    }
    Ok(grid)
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
