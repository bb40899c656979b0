//! Users' parquet files.

use anyhow::{Result, ensure};
use marginlab_core::Dataset;

use super::grid::{self, Grid};
use super::{number, source};
use crate::parquet;
use crate::tables::{Column, Numeric};

/// Rows are copied so many at a time, to stay within the cache.
const STRIP: usize = 256;

pub(super) fn read(bytes: &[u8]) -> Result<Grid> {
    let file = parquet::File::open(bytes)?;
    let (rows, width) = (file.rows, file.columns);
    ensure!(rows > 0 && width > 0, "there are no data rows");
    Dataset::check_size(width, rows.saturating_mul(width))?;
    // The narrowest value takes a byte.
    source::check_growth((rows * width) as u64, bytes.len())?;
    let table = file.read()?;

    let mut grid = Grid::default();
    let mut sources = Vec::new();
    for (name, column) in table.into_columns() {
        let mut described = grid::Column::named(name);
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
                let mut cell = |text: &str| {
                    let value = number::plain(text).inspect(|&value| described.saw(value, text));
                    value.unwrap_or_else(|| grid.texts.cell(text))
                };
                let cells = Vec::from_iter(levels.iter().map(|text| cell(text.trim())));
                codes
                    .iter()
                    .map(|&code| cells.get(code as usize).copied().unwrap_or(missing))
                    .collect()
            }
        });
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
