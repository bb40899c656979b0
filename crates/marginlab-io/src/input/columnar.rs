//! Users' parquet files.

use anyhow::{Result, ensure};
use foldhash::HashSet;
use marginlab_core::Matrix;
use rayon::prelude::*;
use serde_json::Value;

use super::grid::{Cell, Cells, Grid};
use super::{source, words};
use crate::parquet::{self, Stored};
use crate::{Column, Numeric};

/// Speed only. Rows are copied so many at a time, to stay within the cache.
const STRIP: usize = 256;

pub(super) fn read(bytes: Vec<u8>) -> Result<Grid> {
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

    let mut cells = Cells::new(columns.len(), None);
    let columns =
        columns.into_iter().enumerate().map(|(place, column)| packed(column, place, &mut cells));
    let columns = Vec::from_iter(columns);
    let (rows, width) = (columns.first().map_or(0, Vec::len), columns.len());
    ensure!(rows > 0, "there are no data rows");
    cells.lines = (1..=rows).collect();
    cells.packed = vec![0.0; rows * width];
    cells.packed.par_chunks_mut(STRIP * width).enumerate().for_each(|(strip, cells)| {
        for (place, column) in columns.iter().enumerate() {
            let cells = cells[place..].iter_mut().step_by(width);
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
    let count = |cells: &mut Cells, cell: Cell| {
        if !matches!(cell, Cell::Number(_)) {
            cells.tallies[place].count(cell);
        }
        cell.pack()
    };
    match column {
        Column::Numbers(kind, mut values) => {
            let truths =
                (kind == Numeric::Boolean).then(|| ["false", "true"].map(|word| cells.text(word)));
            for value in &mut values {
                let cell = match truths {
                    Some(truths) if !value.is_nan() => truths[usize::from(*value != 0.0)],
                    _ => cells.number(*value),
                };
                *value = count(cells, cell);
            }
            values
        }
        // Texts are read as those of a text file are, since numbers are often stored so.
        Column::Texts { codes, levels } => {
            let mut known = vec![None; levels.len()];
            let cell = |(row, &code): (usize, &u32)| {
                let cell = known.get_mut(code as usize).map_or(Cell::EMPTY, |known| {
                    let text = || words::trimmed(&levels[code as usize]);
                    *known.get_or_insert_with(|| cells.read(row, place, text()))
                });
                count(cells, cell)
            };
            codes.iter().enumerate().map(cell).collect()
        }
    }
}
