//! Users' parquet files.

use anyhow::{Result, ensure};
use foldhash::HashSet;
use marginlab_core::{LARGEST_VALUE, Matrix};
use rayon::prelude::*;
use serde_json::Value;

use super::cells::{Cell, Cells};
use super::grid::Grid;
use super::roles::Columns;
use super::{Hints, source, words};
use crate::parquet::{self, Stored};
use crate::{Column, Numeric};

/// Speed only. Rows are copied so many at a time, to stay within the cache.
const STRIP: usize = 256;

pub(super) fn read(bytes: Vec<u8>, hints: &Hints) -> Result<Grid> {
    let file = parquet::File::open(&bytes)?;
    let (rows, width) = (file.rows, file.columns);
    ensure!(rows > 0 && width > 0, "there are no data rows");
    Matrix::check_size(width, rows.saturating_mul(width))?;
    // The narrowest value takes a byte.
    source::check_growth((rows * width) as u64, bytes.len() as u64)?;
    let pandas = file.notes.iter().find(|(key, _)| key == "pandas");
    let pandas: Value =
        pandas.and_then(|(_, json)| serde_json::from_str(json).ok()).unwrap_or_default();
    let stored = file.stored.clone();
    let (names, columns): (Vec<_>, Vec<_>) = file.read()?.into_iter().unzip();
    drop(bytes);

    let roles = |options| Columns::new(&names, |_| false, |_| true, &[]).roles(options).ok();
    let labels = hints.training.and_then(roles).map(|roles| roles.label);
    let mut cells = Cells::new(columns.len(), labels);
    let columns =
        columns.into_iter().enumerate().map(|(place, column)| packed(column, place, &mut cells));
    let mut columns = Vec::from_iter(columns);
    let (rows, width) = (columns.first().map_or(0, Vec::len), columns.len());
    ensure!(rows > 0, "there are no data rows");
    cells.lines = (1..=rows).collect();
    cells.packed.labels = labels.map_or(Vec::new(), |labels| columns.remove(labels));
    let step = columns.len();
    cells.packed.rows = vec![0.0; rows * step];
    cells.packed.rows.par_chunks_mut(STRIP * step).enumerate().for_each(|(strip, cells)| {
        for (place, column) in columns.iter().enumerate() {
            let cells = cells[place..].iter_mut().step_by(step);
            cells.zip(&column[strip * STRIP..]).for_each(|(cell, &value)| *cell = value);
        }
    });

    let listed = |key: &str| pandas[key].as_array().into_iter().flatten();
    // Arrow keeps categories of numbers as plain numbers, and only pandas' own note tells.
    let categorical = listed("columns").filter(|column| column["pandas_type"] == "categorical");
    let categorical =
        HashSet::from_iter(categorical.filter_map(|column| column["field_name"].as_str()));
    let mut grid = Grid { row_word: "row", ..Grid::new(cells, names) };
    for (column, stored) in stored.into_iter().enumerate().take(width) {
        let name = &grid.names[column];
        if listed("index_columns").any(|index| index == name) {
            grid.index.push(column);
        }
        if stored == Stored::Categories || categorical.contains(&name[..]) {
            grid.categorical.push(column);
        }
        if matches!(stored, Stored::Duration { .. }) {
            grid.notices.push(format!("{} holds durations, read as seconds", grid.title(column)));
        }
    }
    Ok(grid)
}

/// A column's cells, packed and counted.
fn packed(column: Column, place: usize, cells: &mut Cells) -> Vec<f64> {
    match column {
        Column::Numbers(kind, mut values) => {
            for (row, value) in values.iter_mut().enumerate() {
                let cell = match kind {
                    Numeric::Boolean if !value.is_nan() => {
                        cells.text(place, if *value == 0.0 { "false" } else { "true" })
                    }
                    _ if value.abs() <= LARGEST_VALUE => continue,
                    _ => cells.number(place, *value),
                };
                *value = cells.tallies[place].count(row, cell);
            }
            values
        }
        // Texts are read as those of a text file are, since numbers are often stored so.
        Column::Texts { codes, levels } => {
            let mut known = vec![None; levels.len() + 1];
            let cell = |(row, &code): (usize, &u32)| {
                let level = levels.len().min(code as usize);
                let text = || levels.get_index(level).map_or("", |text| words::trimmed(text));
                let cell = *known[level].get_or_insert_with(|| cells.read(row, place, text()));
                // It is read only once, so that would not be noted.
                if matches!(cell, Cell::Ambiguous(_)) {
                    cells.tallies[place].settled_from = row as u32 + 1;
                }
                cells.tallies[place].count(row, cell)
            };
            codes.iter().enumerate().map(cell).collect()
        }
    }
}
