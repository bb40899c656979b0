//! Cells into the rows of a data set.

use anyhow::{Result, anyhow, bail};
use foldhash::HashMap;
use marginlab_core::{LARGEST_VALUE, Matrix};

use super::examples::Examples;
use super::grid::{Cell, Grid};
use super::libsvm::Pairs;
use super::schema::Source;
use super::{Missing, number};
use crate::text::{self, count, quoted};

/// Each row's class, or none for a row that is left out.
pub(super) type Wanted = Vec<Option<u32>>;

/// Writes rows one after another, and remembers where values are missing.
struct Encoder<'a> {
    grid: &'a Grid,
    keys: &'a [String],
    missing: Option<Missing>,
    /// The entries of the row in hand.
    entries: Vec<(u32, f64)>,
    gaps: Vec<usize>,
    unseen: usize,
}

/// Encodes the wanted rows, and marks those dropped for a missing value as not wanted.
pub(super) fn table(
    mut grid: Grid,
    keys: &[String],
    sources: &[(&Source, usize)],
    wanted: &mut Wanted,
    missing: Option<Missing>,
    notices: &mut Vec<String>,
) -> Result<Examples<'static>> {
    for &(_, column) in sources.iter().filter(|(source, _)| source.categories.is_none()) {
        if let Some((row, problem)) = &grid.columns[column].doubt {
            bail!("{}: {problem}", grid.place(*row, column));
        }
    }
    let (width, features) =
        (grid.columns.len(), sources.iter().map(|(source, _)| source.width()).sum());
    if let Some(examples) = in_place(&mut grid, sources, wanted)? {
        return Ok(examples);
    }
    let sparse = features > 4 * sources.len();
    Matrix::check_size(features, grid.rows() * if sparse { sources.len() } else { features })?;
    let codes = |categories: &Vec<String>| {
        HashMap::from_iter(categories.iter().map(|category| number::key(category)).zip(0u32..))
    };
    let codes =
        Vec::from_iter(sources.iter().map(|(source, _)| source.categories.as_ref().map(codes)));

    let mut encoder =
        Encoder { grid: &grid, keys, missing, entries: Vec::new(), gaps: Vec::new(), unseen: 0 };
    let (mut starts, mut indices, mut values, mut labels, mut gaps) =
        (vec![0], Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut dropped = 0;
    for (row, cells) in grid.cells.chunks(width).enumerate() {
        let Some(label) = wanted[row] else { continue };
        encoder.entries.clear();
        encoder.gaps.clear();
        let mut first = 0;
        for (&(source, column), codes) in sources.iter().zip(&codes) {
            encoder
                .push(Cell::unpack(cells[column]), first, codes.as_ref())
                .map_err(|problem| encoder.refusal(problem, row, column))?;
            first += source.width() as u32;
        }
        if !encoder.gaps.is_empty() && missing == Some(Missing::Drop) {
            wanted[row] = None;
            dropped += 1;
            continue;
        }
        gaps.extend(encoder.gaps.iter().map(|&feature| (labels.len(), feature)));
        labels.push(label);
        if sparse {
            indices.extend(encoder.entries.iter().map(|entry| entry.0));
            values.extend(encoder.entries.iter().map(|entry| entry.1));
            starts.push(values.len());
        } else {
            let start = values.len();
            values.resize(start + features, 0.0);
            encoder
                .entries
                .iter()
                .for_each(|&(feature, value)| values[start + feature as usize] = value);
        }
    }
    if dropped > 0 {
        notices.push(format!("left out {} with a missing value", count(dropped, "row")));
    }
    if !gaps.is_empty() {
        notices.push(format!(
            "filled the missing values of {} with means",
            count(gaps.chunk_by(|a, b| a.0 == b.0).count(), "row")
        ));
    }
    if encoder.unseen > 0 {
        notices.push(format!(
            "{} with a text that the training file lacked: it has weight zero",
            count(encoder.unseen, "cell")
        ));
    }
    let data = if sparse {
        Matrix::sparse(features, starts, indices, values)
    } else {
        Matrix::dense(labels.len(), features, values)
    };
    Ok(Examples { matrix: data?, classes: labels, weights: None, gaps })
}

/// Columns of nothing but good numbers, in their order, are packed together where they lie.
fn in_place(
    grid: &mut Grid,
    sources: &[(&Source, usize)],
    wanted: &Wanted,
) -> Result<Option<Examples<'static>>> {
    let columns = Vec::from_iter(sources.iter().map(|&(_, column)| column));
    let width = grid.columns.len();
    let runs = Vec::from_iter(columns.chunk_by(|a, b| a + 1 == *b));
    // With no early exit, the test vectorises.
    let in_range =
        |values: &[f64]| values.iter().fold(true, |good, x| good & (x.abs() <= LARGEST_VALUE));
    let good = |row: &[f64]| runs.iter().all(|run| in_range(&row[run[0]..][..run.len()]));
    if !columns.is_sorted()
        || sources.iter().any(|(source, _)| source.categories.is_some())
        || !grid.cells.chunks(width).all(good)
    {
        return Ok(None);
    }
    let (mut cells, mut length) = (std::mem::take(&mut grid.cells), 0);
    for row in (0..wanted.len()).filter(|&row| wanted[row].is_some()) {
        for run in &runs {
            let start = row * width + run[0];
            cells.copy_within(start..start + run.len(), length);
            length += run.len();
        }
    }
    cells.truncate(length);
    let classes = Vec::from_iter(wanted.iter().flatten().copied());
    let matrix = Matrix::dense(classes.len(), columns.len(), cells)?;
    Ok(Some(Examples { matrix, classes, weights: None, gaps: Vec::new() }))
}

enum Problem {
    Missing,
    NotANumber,
    TooLarge,
}

impl Encoder<'_> {
    #[inline]
    fn push(
        &mut self,
        cell: Cell,
        first: u32,
        codes: Option<&HashMap<String, u32>>,
    ) -> Result<(), Problem> {
        let spelled;
        let key = match (cell, codes) {
            (Cell::Number(value), None) if value.abs() > LARGEST_VALUE => {
                return Err(Problem::TooLarge);
            }
            (Cell::Number(value), None) => {
                self.entries.push((first, value));
                return Ok(());
            }
            (Cell::Number(value), Some(_)) => {
                spelled = text::exact(value);
                &spelled
            }
            (Cell::Text(text), _) => &self.keys[text],
        };
        match (codes, codes.and_then(|codes| codes.get(key))) {
            (_, Some(code)) => self.entries.push((first + code, 1.0)),
            _ if number::is_missing(key, codes.is_none()) => {
                self.missing.ok_or(Problem::Missing)?;
                let features = first..first + codes.map_or(1, HashMap::len) as u32;
                self.entries.extend(features.clone().map(|feature| (feature, 0.0)));
                self.gaps.extend(features.map(|feature| feature as usize));
            }
            (Some(_), None) => self.unseen += 1,
            (None, _) if key == "true" || key == "false" => {
                self.entries.push((first, f64::from(key == "true")))
            }
            (None, _) => return Err(Problem::NotANumber),
        }
        Ok(())
    }

    fn refusal(&self, problem: Problem, row: usize, column: usize) -> anyhow::Error {
        let grid = self.grid;
        let (place, argument) = (grid.place(row, column), grid.argument(column));
        let value =
            grid.spelling(column, Cell::unpack(grid.cells[row * grid.columns.len() + column]));
        let shown = quoted(&value);
        match problem {
            Problem::Missing => {
                let written = if value.is_empty() { String::new() } else { format!(" ({shown})") };
                anyhow!(
                    "{place}: the value is missing{written}\n  Leave such rows out with --missing \
                     drop, or fill in the column's mean with --missing mean."
                )
            }
            Problem::TooLarge => {
                anyhow!(
                    "{place}: {shown} is too large to square safely; the limit is \
                     {LARGEST_VALUE:e}\n  Rescale the column."
                )
            }
            Problem::NotANumber => {
                let finite = if value.parse::<f64>().is_ok() { "finite " } else { "" };
                let numbers = count(
                    grid.column(column).filter(|cell| matches!(cell, Cell::Number(_))).count(),
                    "number",
                );
                anyhow!(
                    "{place}: {shown} is not a {finite}number\n  The column has {numbers}. \
                     Correct the value, leave the column out with --ignore {argument}, or read it \
                     as categories with --text {argument}."
                )
            }
        }
    }
}

/// LIBSVM rows over `features` features from index `first` on. Other indices, and those that are
/// `ignored`, are left out.
pub(super) fn pairs(
    pairs: Pairs,
    first: u32,
    features: usize,
    ignored: &[u32],
    wanted: &Wanted,
    notices: &mut Vec<String>,
) -> Result<Examples<'static>> {
    let Pairs { starts: old_starts, mut indices, mut values, .. } = pairs;
    let (mut starts, mut length, mut unseen) = (vec![0], 0, None);
    for (range, _) in old_starts.windows(2).zip(wanted).filter(|(_, label)| label.is_some()) {
        for entry in range[0]..range[1] {
            let feature = indices[entry].wrapping_sub(first);
            if feature as usize >= features {
                unseen.get_or_insert(indices[entry]);
            } else if !ignored.contains(&indices[entry]) {
                (indices[length], values[length]) = (feature, values[entry]);
                length += 1;
            }
        }
        starts.push(length);
    }
    if let Some(index) = unseen {
        notices.push(format!(
            "indices that the training file lacked, such as {index}, have weight zero"
        ));
    }
    indices.truncate(length);
    values.truncate(length);
    let data = Matrix::sparse(features, starts, indices, values)?;
    // Past half full, dense rows are about as small and much faster.
    let dense =
        data.rows().saturating_mul(features) <= (2 * length).min(marginlab_core::MAX_VALUES);
    let matrix = if dense { data.to_dense()? } else { data };
    let classes = wanted.iter().flatten().copied().collect();
    Ok(Examples { matrix, classes, weights: None, gaps: Vec::new() })
}
