//! Cells into the rows of a matrix.

use anyhow::{Result, ensure};
use marginlab_core::Matrix;

use super::Missing;
use super::columns::{Meaning, Meanings};
use super::examples::Examples;
use super::grid::Grid;
use crate::text::count;

/// Speed only. Rows are stored sparse if a column gives more features than this on average.
const SPARSE_FROM: usize = 4;

/// Each row's class, or none for a row that is left out.
pub(super) type Wanted = Vec<Option<u32>>;

/// How a column gives its features.
pub(super) struct Encoding {
    pub column: usize,
    pub features: usize,
    /// None if every cell is a number that stands for itself.
    pub meanings: Option<Box<Meanings>>,
    pub is_text: bool,
}

/// Encodes the wanted rows, and marks those dropped for a missing value as not wanted. It takes the
/// grid's cells.
pub(super) fn table(
    grid: &mut Grid,
    encodings: &[Encoding],
    wanted: &mut Wanted,
    missing: Option<Missing>,
    notices: &mut Vec<String>,
) -> Result<Examples<'static>> {
    let (cells, width) = (std::mem::take(&mut grid.cells.packed), grid.width());
    let are_plain = encodings.iter().all(|encoding| encoding.meanings.is_none());
    if are_plain && encodings.is_sorted_by_key(|encoding| encoding.column) {
        return Ok(examples(in_place(cells, width, encodings, wanted)?, wanted, Vec::new()));
    }

    let mut rows = Encoder::new(encodings, wanted.iter().flatten().count())?;
    let mut dropped = 0;
    for (cells, class) in cells.chunks_exact(width).zip(wanted.iter_mut()) {
        if class.is_some() && !rows.push(cells, missing == Some(Missing::Drop)) {
            *class = None;
            dropped += 1;
        }
    }
    if dropped > 0 {
        notices.push(format!("left out {} with a missing value", count(dropped, "row")));
    }
    if !rows.gaps.is_empty() {
        let filled = count(rows.gaps.chunk_by(|a, b| a.0 == b.0).count(), "row");
        notices.push(format!("filled the missing values of {filled} with means"));
    }
    if rows.unseen > 0 {
        let cells = count(rows.unseen, "cell");
        notices
            .push(format!("{cells} with a text that the training file lacked: it has weight zero"));
    }
    let Encoder { features, is_sparse, starts, indices, values, gaps, .. } = rows;
    ensure!(
        starts.len() > 1 || dropped == 0,
        "every row has a missing value\n  --missing mean keeps such rows."
    );
    let matrix = if is_sparse {
        Matrix::sparse(features, starts, indices, values)
    } else {
        Matrix::dense(starts.len() - 1, features, values)
    };
    Ok(examples(matrix?, wanted, gaps))
}

pub(super) fn examples(
    matrix: Matrix<'static>,
    wanted: &Wanted,
    gaps: Vec<(usize, usize)>,
) -> Examples<'static> {
    let mut classes = Vec::with_capacity(matrix.rows());
    classes.extend(wanted.iter().flatten());
    Examples { matrix, classes, weights: None, gaps }
}

/// Columns of nothing but numbers, in their order, are packed together where they lie.
fn in_place(
    mut cells: Vec<f64>,
    width: usize,
    encodings: &[Encoding],
    wanted: &Wanted,
) -> Result<Matrix<'static>> {
    let runs = encodings.chunk_by(|a, b| a.column + 1 == b.column);
    let runs = Vec::from_iter(runs.map(|run| (run[0].column, run.len())));
    let mut length = 0;
    for row in (0..wanted.len()).filter(|&row| wanted[row].is_some()) {
        for &(column, count) in &runs {
            let start = row * width + column;
            cells.copy_within(start..start + count, length);
            length += count;
        }
    }
    cells.truncate(length);
    cells.shrink_to_fit();
    Ok(Matrix::dense(length / encodings.len().max(1), encodings.len(), cells)?)
}

/// Writes rows one after another, and remembers where values are missing.
struct Encoder<'a> {
    encodings: &'a [Encoding],
    features: usize,
    is_sparse: bool,
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    gaps: Vec<(usize, usize)>,
    unseen: usize,
}

impl<'a> Encoder<'a> {
    fn new(encodings: &'a [Encoding], rows: usize) -> Result<Self> {
        let features = encodings.iter().map(|encoding| encoding.features).sum();
        let is_sparse = features > SPARSE_FROM * encodings.len();
        let stored = rows.saturating_mul(if is_sparse { encodings.len() } else { features });
        Matrix::check_size(features, stored)?;
        Ok(Self {
            encodings,
            features,
            is_sparse,
            starts: vec![0],
            indices: Vec::with_capacity(if is_sparse { stored } else { 0 }),
            values: Vec::with_capacity(stored),
            gaps: Vec::new(),
            unseen: 0,
        })
    }

    /// False, with nothing written, for a row that is to be dropped.
    fn push(&mut self, cells: &[f64], drop_missing: bool) -> bool {
        let (row, start, mut first) = (self.starts.len() - 1, self.values.len(), 0);
        if !self.is_sparse {
            self.values.resize(start + self.features, 0.0);
        }
        for encoding in self.encodings {
            let cell = cells[encoding.column];
            let meaning = match &encoding.meanings {
                Some(meanings) if encoding.is_text || cell.is_nan() => meanings[&cell.to_bits()],
                _ => Meaning::Number(cell),
            };
            match meaning {
                Meaning::Number(value) => self.put(start, first, value),
                Meaning::Category(code) => self.put(start, first + code as usize, 1.0),
                Meaning::Unseen => self.unseen += 1,
                Meaning::Missing if drop_missing => {
                    self.values.truncate(start);
                    self.indices.truncate(start);
                    return false;
                }
                Meaning::Missing => {
                    for feature in first..first + encoding.features {
                        self.put(start, feature, 0.0);
                        self.gaps.push((row, feature));
                    }
                }
            }
            first += encoding.features;
        }
        self.starts.push(self.values.len());
        true
    }

    #[inline]
    fn put(&mut self, start: usize, feature: usize, value: f64) {
        if self.is_sparse {
            self.indices.push(feature as u32);
            self.values.push(value);
        } else {
            self.values[start + feature] = value;
        }
    }
}
