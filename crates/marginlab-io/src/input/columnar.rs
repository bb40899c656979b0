//! Users' parquet files.

use anyhow::{Result, ensure};
use marginlab_core::Matrix;
use serde_json::Value;

use super::builder::Builder;
use super::grid::{self, Cell, Grid};
use super::layout::Layout;
use super::{Decimal, Dialect, source};
use crate::{Column, Numeric, parquet};

/// Rows are copied so many at a time, to stay within the cache.
const STRIP: usize = 256;

pub(super) fn read(bytes: Vec<u8>, dialect: &Dialect) -> Result<Grid> {
    let file = parquet::File::open(&bytes)?;
    let (rows, width) = (file.rows, file.columns);
    ensure!(rows > 0 && width > 0, "there are no data rows");
    Matrix::check_size(width, rows.saturating_mul(width))?;
    // The narrowest value takes a byte.
    source::check_growth((rows * width) as u64, bytes.len())?;
    let pandas = file
        .notes
        .iter()
        .find(|(key, _)| key == "pandas")
        .and_then(|(_, json)| serde_json::from_str::<Value>(json).ok());
    let index =
        pandas.and_then(|pandas| pandas["index_columns"].as_array().cloned()).unwrap_or_default();
    let table = file.read()?;
    drop(bytes);

    let mut grid = Grid::default();
    let mut sources = Vec::new();
    for (name, column) in table {
        let mut described = grid::Column::default();
        let missing = grid.texts.cell("");
        sources.push(match column {
            Column::Numbers(kind, mut values) => {
                let truths = (kind == Numeric::Boolean)
                    .then(|| ["false", "true"].map(|word| grid.texts.cell(word)));
                for value in &mut values {
                    match truths {
                        _ if value.is_nan() => *value = missing,
                        Some(truths) => *value = truths[*value as usize],
                        None if value.is_infinite() => *value = grid.texts.cell(&value.to_string()),
                        None => {}
                    }
                }
                values
            }
            Column::Texts { codes, levels } => {
                // The distinct texts are read as a column of a text file would be.
                let mut builder = Builder::new(
                    Layout { width: 1, ..Layout::default() },
                    dialect,
                    Some(Decimal::Point),
                );
                levels.iter().for_each(|text| builder.push_cells(0, &[text.trim()]));
                let mut read = builder.finish();
                let cell = |cell| match cell {
                    Cell::Number(value) => value,
                    Cell::Text(text) => grid.texts.cell(&read.texts.0[text]),
                };
                let cells = Vec::from_iter(read.column(0).map(cell));
                described = read.columns.remove(0);
                if let Some((level, _)) = &mut described.doubt {
                    *level = codes.iter().position(|&code| code as usize == *level).unwrap_or(0);
                }
                codes
                    .iter()
                    .map(|&code| cells.get(code as usize).copied().unwrap_or(missing))
                    .collect()
            }
        });
        described.is_index = index.iter().any(|index| *index == name);
        described.name = name;
        grid.columns.push(described);
    }
    let rows = sources[0].len();
    grid.cells = vec![0.0; rows * sources.len()];
    for (strip, cells) in grid.cells.chunks_mut(STRIP * sources.len()).enumerate() {
        for (column, source) in sources.iter().enumerate() {
            for (cell, &value) in
                cells[column..].iter_mut().step_by(sources.len()).zip(&source[strip * STRIP..])
            {
                *cell = value;
            }
        }
    }
    Ok(grid)
}
