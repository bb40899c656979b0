//! Excel workbooks.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use calamine::{DataRef, Reader, SheetVisible, Xlsx};

use super::builder::Builder;
use super::grid::Grid;
use super::layout::{self, Layout, Record};
use super::number::{self, Decimal};
use super::{Dialect, source};
use crate::text::{self, quoted};

pub(super) const DAMAGED: &str = "the file is not an xlsx workbook, or is damaged";

/// The named sheet, or the first visible one that holds a table.
pub(super) fn read(bytes: &[u8], dialect: &Dialect) -> Result<Grid> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        unpacked += source::unpacked_size(archive.by_index(index).context(DAMAGED)?, bytes.len())
            .context(DAMAGED)?;
        source::check_growth(unpacked, bytes.len())?;
    }

    let mut workbook = Xlsx::new(Cursor::new(bytes)).context(DAMAGED)?;
    let sheets = workbook.sheets_metadata().to_vec();
    let names = || text::list(sheets.iter().map(|sheet| quoted(&sheet.name)));
    for sheet in &sheets {
        let wanted = match &dialect.sheet {
            Some(name) => number::key(name) == number::key(&sheet.name),
            None => {
                sheet.visible == SheetVisible::Visible
                    && sheet.typ == calamine::SheetType::WorkSheet
            }
        };
        let mut sample = Vec::new();
        if wanted {
            for_each_row(&mut workbook, &sheet.name, |line, fields| {
                sample.extend(Record::new(line, fields));
                Ok(sample.len() < layout::SAMPLE)
            })?;
        }
        // A cover sheet has a few words, but no table.
        let is_table = sample.iter().filter(|record| record.fields.len() > 1).count() > 1;
        if sample.is_empty() || (!is_table && dialect.sheet.is_none() && sheets.len() > 1) {
            continue;
        }
        // A sheet has no ragged rows: whatever is not there is an empty cell.
        let width = sample.iter().map(|record| record.written).max().unwrap_or(0);
        sample.iter_mut().for_each(|record| record.written = width);
        let layout = Layout::find(&sample, dialect)?;
        let width = layout.width;
        let mut builder = Builder::new(layout, dialect, Some(Decimal::Point));
        for_each_row(&mut workbook, &sheet.name, |line, fields| {
            let mut fields = fields.to_vec();
            fields.resize(if fields.is_empty() { 0 } else { width.max(fields.len()) }, "");
            builder.push(line, &fields).map(|()| true)
        })?;
        let mut grid = builder.finish();
        if sheets.len() > 1 && dialect.sheet.is_none() {
            grid.notices.push(format!(
                "read the sheet {} of {}; --sheet picks another",
                quoted(&sheet.name),
                names()
            ));
        }
        return Ok(grid);
    }
    match &dialect.sheet {
        Some(name) => bail!(
            "there is no sheet {} with anything in it\n  The sheets are {}.",
            quoted(name),
            names()
        ),
        None => bail!("no sheet holds a table\n  The sheets are {}; --sheet picks one.", names()),
    }
}

/// Streams a sheet's rows as text while `visit` wants more, so that one stray cell far away costs
/// no memory.
fn for_each_row(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    mut visit: impl FnMut(usize, &[&str]) -> Result<bool>,
) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet).context(DAMAGED)?;
    let (mut line, mut fields) = (0, Vec::<String>::new());
    loop {
        let cell = cells.next_cell().context(DAMAGED)?;
        let position = cell.as_ref().map(|cell| cell.get_position());
        if position.is_none_or(|(row, _)| row as usize + 1 != line) {
            if !visit(line, &Vec::from_iter(fields.iter().map(|field| field.trim())))? {
                return Ok(());
            }
            fields.clear();
        }
        let (Some(cell), Some((row, column))) = (cell, position) else { return Ok(()) };
        anyhow::ensure!(column < 1 << 14, DAMAGED);
        line = row as usize + 1;
        let text = match cell.get_value() {
            DataRef::Empty => continue,
            DataRef::Float(value) if value.fract() == 0.0 => text::exact(*value),
            // With an exponent, a number cannot be taken for one with thousands separators.
            DataRef::Float(value) => format!("{value:e}"),
            DataRef::Bool(value) => value.to_string().to_uppercase(),
            DataRef::DateTime(date) => {
                let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
            other => calamine::Data::from(other.clone()).to_string(),
        };
        fields.resize(fields.len().max(column as usize + 1), String::new());
        fields[column as usize] = text;
    }
}
