//! The third stage: cells with their meanings become the rows of a matrix. Nothing is guessed here.

pub mod pairs;

use anyhow::{Result, ensure};
use marginlab_core::Matrix;
use rayon::prelude::*;

use super::table::cells::{Cell, Grid};
use super::table::{Encoding, Meaning, Table, Wanted};
use super::{Examples, Missing};
use crate::text::count;

/// Speed only. Rows are stored sparse if a cell gives more features than this on average.
const SPARSE_FROM: usize = 4;

/// A cell of each row, and the `count` features from the `first` on that it gives.
struct Slot<'a> {
    offset: usize,
    meanings: &'a [Meaning],
    first: usize,
    count: usize,
}

impl Slot<'_> {
    #[inline]
    fn meaning(&self, row: &[f64]) -> Meaning {
        match Cell::unpack(row[self.offset]) {
            Cell::Text(text) => self.meanings[text as usize],
            _ => Meaning::Number(row[self.offset]),
        }
    }

    /// Has `put` store each feature and its value. A missing value is a stored zero.
    #[inline]
    fn write(&self, row: &[f64], mut put: impl FnMut(usize, f64)) {
        match self.meaning(row) {
            Meaning::Number(value) => put(self.first, value),
            Meaning::Category(place) => put(self.first + place as usize, 1.0),
            Meaning::Missing => (self.first..self.first + self.count).for_each(|it| put(it, 0.0)),
            Meaning::Unseen => {}
        }
    }
}

/// Encodes the wanted rows, and marks those dropped for a missing value as not wanted. It takes the
/// table's cells of features.
pub fn table(
    table: &mut Table,
    encodings: &[Encoding],
    wanted: &mut Wanted,
    missing: Option<Missing>,
) -> Result<Examples<'static>> {
    let (mut slots, mut features) = (Vec::new(), 0);
    for Encoding { column, categories, meanings } in encodings {
        let (column, count) = (table.column(*column), categories.unwrap_or(1));
        for item in 0..column.plan.list_length.unwrap_or(1) {
            slots.push(Slot {
                offset: (column.offset + item) as usize,
                meanings,
                first: features,
                count,
            });
            features += count;
        }
    }
    let mut grid = std::mem::take(&mut table.cells.grids[1]);
    let gaps = find_gaps(&grid, &slots, wanted, missing, &mut table.notices)?;
    let rows = keep_wanted(&mut grid, wanted);

    let matrix = if features > SPARSE_FROM * slots.len() {
        let for_gaps: usize = gaps.iter().map(|(_, slot)| slot.count - 1).sum();
        sparse(&grid, &slots, features, rows * slots.len() + for_gaps)?
    } else {
        Matrix::check_size(features, rows.saturating_mul(features))?;
        let are_numbers = encodings.iter().all(|encoding| encoding.categories.is_none());
        let lie_in_order = slots.iter().map(|slot| slot.offset).eq(0..grid.width);
        let values = if are_numbers && lie_in_order {
            in_place(grid, &slots)
        } else {
            dense(&grid, &slots, features)
        };
        Matrix::dense(rows, features, values)?
    };
    let gaps =
        gaps.iter().flat_map(|&(row, slot)| (0..slot.count).map(move |it| (row, slot.first + it)));
    Ok(Examples { gaps: gaps.collect(), ..examples(matrix, wanted) })
}

fn examples(matrix: Matrix<'static>, wanted: &Wanted) -> Examples<'static> {
    let classes = wanted.iter().flatten().copied().collect();
    Examples { matrix, classes, weights: None, gaps: Vec::new() }
}

/// The missing cells, each with its row among those that are kept. Under `--missing drop` their
/// rows are no longer wanted instead.
fn find_gaps<'a>(
    grid: &Grid,
    slots: &'a [Slot<'a>],
    wanted: &mut Wanted,
    missing: Option<Missing>,
    notices: &mut Vec<String>,
) -> Result<Vec<(usize, &'a Slot<'a>)>> {
    let is_irregular = |meaning: &Meaning| matches!(meaning, Meaning::Missing | Meaning::Unseen);
    let slots = Vec::from_iter(slots.iter().filter(|slot| slot.meanings.iter().any(is_irregular)));
    let (mut gaps, mut kept, mut dropped, mut unseen) = (Vec::new(), 0, 0, 0);
    for (row, class) in
        grid.cells.chunks(grid.width).zip(wanted).filter(|(_, class)| class.is_some())
    {
        let with = |meaning| slots.iter().filter(move |slot| slot.meaning(row) == meaning);
        if missing == Some(Missing::Drop) && with(Meaning::Missing).next().is_some() {
            (*class, dropped) = (None, dropped + 1);
            continue;
        }
        gaps.extend(with(Meaning::Missing).map(|&slot| (kept, slot)));
        unseen += with(Meaning::Unseen).count();
        kept += 1;
    }
    ensure!(kept > 0, "every row has a missing value\n  --missing mean keeps such rows.");
    if dropped > 0 {
        notices.push(format!("left out {} with a missing value", count(dropped, "row")));
    }
    if !gaps.is_empty() {
        let filled = count(gaps.chunk_by(|a, b| a.0 == b.0).count(), "row");
        notices.push(format!("filled the missing values of {filled} with means"));
    }
    if unseen > 0 {
        let cells = count(unseen, "cell");
        notices
            .push(format!("{cells} with a text that the training file lacked: it has weight zero"));
    }
    Ok(gaps)
}

/// Moves the wanted rows together, and counts them.
fn keep_wanted(grid: &mut Grid, wanted: &Wanted) -> usize {
    let mut kept = 0;
    for row in (0..wanted.len()).filter(|&row| wanted[row].is_some()) {
        if row > kept {
            grid.cells.copy_within(row * grid.width..(row + 1) * grid.width, kept * grid.width);
        }
        kept += 1;
    }
    grid.cells.truncate(kept * grid.width);
    kept
}

/// Where each cell is one feature, the cells are the matrix, so that they are never in memory twice.
fn in_place(mut grid: Grid, slots: &[Slot]) -> Vec<f64> {
    let with_texts = Vec::from_iter(slots.iter().filter(|slot| !slot.meanings.is_empty()));
    if !with_texts.is_empty() {
        grid.cells.par_chunks_mut(grid.width).for_each(|row| {
            for slot in &with_texts {
                row[slot.offset] =
                    if let Meaning::Number(value) = slot.meaning(row) { value } else { 0.0 };
            }
        });
    }
    grid.cells.shrink_to_fit();
    grid.cells
}

fn dense(grid: &Grid, slots: &[Slot], features: usize) -> Vec<f64> {
    let mut values = vec![0.0; grid.cells.len() / grid.width * features];
    values.par_chunks_mut(features).zip(grid.cells.par_chunks(grid.width)).for_each(
        |(values, row)| {
            slots.iter().for_each(|slot| slot.write(row, |feature, value| values[feature] = value));
        },
    );
    values
}

/// At most so many values are `stored`.
fn sparse(grid: &Grid, slots: &[Slot], features: usize, stored: usize) -> Result<Matrix<'static>> {
    Matrix::check_size(features, stored)?;
    let (mut starts, mut indices, mut values) =
        (vec![0], Vec::with_capacity(stored), Vec::with_capacity(stored));
    for row in grid.cells.chunks(grid.width) {
        for slot in slots {
            slot.write(row, |feature, value| {
                indices.push(feature as u32);
                values.push(value);
            });
        }
        starts.push(values.len());
    }
    Ok(Matrix::sparse(features, starts, indices, values)?)
}
