//! Writing the values of a matrix, a strip of rows at a time on the threads of the current pool.

use std::ops::Range;

use anyhow::Result;
use marginlab_core::Matrix;
use rayon::prelude::*;

use super::cells::{Cell, Packed};
use super::columns::{Meaning, Meanings};
use super::encode::{Encoding, Wanted};

/// Speed only. Rows are stored sparse if a column gives more features than this on average.
const SPARSE_FROM: usize = 4;
/// Speed only. A strip has about so many cells, in at least so many rows.
const STRIP_CELLS: usize = 1 << 10;
const FEWEST_ROWS: usize = 16;

/// Counts what each strip comes to, and then writes them side by side.
pub(super) struct Encoder<'a> {
    sources: Vec<Source<'a>>,
    /// Those that may be missing or unseen.
    irregular: Vec<Source<'a>>,
    features: usize,
    is_sparse: bool,
}

/// An [`Encoding`] that knows its place: it gives `count` features from the `first` on.
#[derive(Clone, Copy)]
struct Source<'a> {
    column: usize,
    meanings: Option<&'a Meanings>,
    is_text: bool,
    first: usize,
    count: usize,
}

impl Source<'_> {
    #[inline(always)]
    fn meaning(&self, cell: f64) -> Meaning {
        match self.meanings {
            Some(meanings) if self.is_text || cell.is_nan() => {
                meanings.get(Cell::unpack(cell)).unwrap_or(Meaning::Unseen)
            }
            _ => Meaning::Number(cell),
        }
    }

    fn all_meanings(&self) -> impl Iterator<Item = &Meaning> {
        self.meanings.iter().flat_map(|meanings| meanings.items())
    }

    fn features(&self) -> Range<usize> {
        self.first..self.first + self.count
    }

    /// Goes down `rows`, and has `put` write each feature and its value to the row's target.
    #[inline(never)]
    fn write<T>(
        self,
        packed: &Packed,
        rows: &[usize],
        codes: &mut Vec<u32>,
        targets: impl Iterator<Item = T>,
        mut put: impl FnMut(&mut T, usize, f64),
    ) {
        const NONE: u32 = u32::MAX;
        let (cells, step) = packed.column(self.column);
        if self.meanings.is_none() {
            for (mut target, &row) in targets.zip(rows) {
                put(&mut target, self.first, cells[row * step]);
            }
            return;
        }
        // Speed only. In a loop of their own, the look-ups need not wait for the stores.
        codes.resize(rows.len(), NONE);
        for (code, &row) in codes.iter_mut().zip(rows) {
            *code = if let Meaning::Category(code) = self.meaning(cells[row * step]) {
                code
            } else {
                NONE
            };
        }
        for ((mut target, &code), &row) in targets.zip(&codes[..]).zip(rows) {
            if code != NONE {
                put(&mut target, self.first + code as usize, 1.0);
                continue;
            }
            match self.meaning(cells[row * step]) {
                Meaning::Number(value) => put(&mut target, self.first, value),
                Meaning::Missing => {
                    self.features().for_each(|feature| put(&mut target, feature, 0.0))
                }
                Meaning::Category(_) | Meaning::Unseen => {}
            }
        }
    }
}

/// What some rows that follow one another come to.
#[derive(Default)]
pub(super) struct Strip {
    in_grid: Range<usize>,
    /// How many are kept, and their values and unseen cells.
    rows: usize,
    values: usize,
    pub unseen: usize,
    pub dropped: usize,
    /// Where each starts among those values, if they are sparse.
    starts: Vec<usize>,
    /// For each missing cell, its place among the kept rows and among the irregular sources.
    gaps: Vec<(u32, u32)>,
}

impl<'a> Encoder<'a> {
    pub fn new(encodings: &'a [Encoding]) -> Self {
        let mut features = 0;
        let sources = Vec::from_iter(encodings.iter().map(|encoding| {
            let (&Encoding { column, is_text, features: count, .. }, first) = (encoding, features);
            features += count;
            Source { column, meanings: encoding.meanings.as_deref(), is_text, first, count }
        }));
        let is_irregular = |source: &Source| {
            source
                .all_meanings()
                .any(|meaning| matches!(meaning, Meaning::Missing | Meaning::Unseen))
        };
        let irregular = sources.iter().copied().filter(is_irregular).collect();
        Self { sources, irregular, features, is_sparse: features > SPARSE_FROM * encodings.len() }
    }

    fn strip_rows(&self) -> usize {
        STRIP_CELLS.div_ceil(self.sources.len()).max(FEWEST_ROWS)
    }

    /// Rows that are dropped for a missing value are no longer wanted.
    pub fn survey(&self, packed: &Packed, wanted: &mut Wanted, drop_missing: bool) -> Vec<Strip> {
        let columns =
            Vec::from_iter(self.irregular.iter().map(|source| packed.column(source.column)));
        let strips = wanted.par_chunks_mut(self.strip_rows()).enumerate();
        strips
            .map(|(place, wanted)| {
                self.strip(&columns, place * self.strip_rows(), wanted, drop_missing)
            })
            .collect()
    }

    /// `columns` has the cells of the irregular sources.
    fn strip(
        &self,
        columns: &[(&[f64], usize)],
        first: usize,
        wanted: &mut [Option<u32>],
        drop_missing: bool,
    ) -> Strip {
        let mut strip = Strip { in_grid: first..first + wanted.len(), ..Strip::default() };
        strip.starts.reserve(if self.is_sparse { wanted.len() } else { 0 });
        for (row, class) in (first..).zip(wanted).filter(|(_, class)| class.is_some()) {
            let (gaps, mut unseen, mut values) = (strip.gaps.len(), 0, self.sources.len());
            for (place, (source, (cells, step))) in (0..).zip(self.irregular.iter().zip(columns)) {
                match source.meaning(cells[row * step]) {
                    Meaning::Missing => {
                        strip.gaps.push((strip.rows as u32, place));
                        values += source.count - 1;
                    }
                    Meaning::Unseen => unseen += 1,
                    Meaning::Number(_) | Meaning::Category(_) => {}
                }
            }
            if drop_missing && strip.gaps.len() > gaps {
                strip.gaps.truncate(gaps);
                strip.dropped += 1;
                *class = None;
                continue;
            }
            if self.is_sparse {
                strip.starts.push(strip.values);
            }
            strip.values += if self.is_sparse { values - unseen } else { self.features };
            strip.rows += 1;
            strip.unseen += unseen;
        }
        strip
    }

    /// The row and the feature of each missing value.
    pub fn gaps(&self, strips: &[Strip]) -> Vec<(usize, usize)> {
        let mut gaps = Vec::with_capacity(strips.iter().map(|strip| strip.gaps.len()).sum());
        let mut rows = 0;
        for strip in strips {
            for &(row, source) in &strip.gaps {
                let features = self.irregular[source as usize].features();
                gaps.extend(features.map(|feature| (rows + row as usize, feature)));
            }
            rows += strip.rows;
        }
        gaps
    }

    /// It may take the cells.
    pub fn matrix(
        &self,
        packed: &mut Packed,
        strips: &[Strip],
        wanted: &Wanted,
    ) -> Result<Matrix<'static>> {
        let (rows, stored) =
            strips.iter().fold((0, 0), |sum, strip| (sum.0 + strip.rows, sum.1 + strip.values));
        Matrix::check_size(self.features, stored)?;
        let if_sparse = |count: usize| if self.is_sparse { count } else { 0 };
        let (mut starts, mut before) = (Vec::with_capacity(if_sparse(rows + 1)), 0);
        for strip in strips {
            starts.extend(strip.starts.iter().map(|start| before + start));
            before += strip.values;
        }
        starts.push(stored);

        let is_one_for_one = if self.is_sparse {
            stored == rows * self.sources.len() && strips.iter().all(|strip| strip.unseen == 0)
        } else {
            self.sources.iter().all(|source| {
                !source.is_text
                    && source.all_meanings().all(|meaning| matches!(meaning, Meaning::Missing))
            })
        };
        let places = self.sources.iter().map(|source| packed.place(source.column));
        let mut indices = vec![0; if_sparse(stored)];
        let values = match places.collect::<Option<Vec<_>>>() {
            Some(places) if is_one_for_one && places.is_sorted_by(|a, b| a < b) => {
                self.in_place(packed.take(&places, wanted), &mut indices)
            }
            _ => self.copied(packed, strips, wanted, &mut indices),
        };
        if self.is_sparse {
            Ok(Matrix::sparse(self.features, starts, indices, values)?)
        } else {
            Ok(Matrix::dense(rows, self.features, values)?)
        }
    }

    /// Where each cell gives one stored value, it need not move. Dense cells must be numbers or gaps.
    fn in_place(&self, mut cells: Vec<f64>, indices: &mut [u32]) -> Vec<f64> {
        let (width, length) = (self.sources.len(), self.sources.len() * self.strip_rows());
        if self.is_sparse {
            let strips = cells.par_chunks_mut(length).zip(indices.par_chunks_mut(length));
            strips.for_each(|(cells, indices)| {
                for (cells, indices) in cells.chunks_mut(width).zip(indices.chunks_mut(width)) {
                    for ((source, cell), index) in self.sources.iter().zip(cells).zip(indices) {
                        let (code, value) = match source.meaning(*cell) {
                            Meaning::Category(code) => (code, 1.0),
                            Meaning::Number(value) => (0, value),
                            Meaning::Missing | Meaning::Unseen => (0, 0.0),
                        };
                        (*index, *cell) = (source.first as u32 + code, value);
                    }
                }
            });
        } else if !self.irregular.is_empty() {
            cells.par_chunks_mut(length).for_each(|cells| {
                cells.iter_mut().for_each(|cell| *cell = if cell.is_nan() { 0.0 } else { *cell });
            });
        }
        cells
    }

    fn copied(
        &self,
        packed: &Packed,
        strips: &[Strip],
        wanted: &Wanted,
        indices: &mut [u32],
    ) -> Vec<f64> {
        let mut values = vec![0.0; strips.iter().map(|strip| strip.values).sum()];
        let mut rest = (indices, &mut values[..]);
        let shares = Vec::from_iter(strips.iter().map(|strip| {
            // Dense rows have no indices.
            let indices = rest.0.split_off_mut(..strip.values).unwrap_or_default();
            (strip, indices, rest.1.split_off_mut(..strip.values).unwrap_or_default())
        }));
        shares.into_par_iter().for_each(|(strip, indices, values)| {
            let mut rows = Vec::from_iter(strip.in_grid.clone());
            if strip.rows < rows.len() {
                rows.retain(|&row| wanted[row].is_some());
            }
            let mut codes = Vec::new();
            if self.is_sparse {
                let mut next = strip.starts.clone();
                for source in &self.sources {
                    let (indices, values) = (&mut indices[..values.len()], &mut *values);
                    source.write(
                        packed,
                        &rows,
                        &mut codes,
                        next.iter_mut(),
                        move |next, feature, value| {
                            (indices[**next], values[**next]) = (feature as u32, value);
                            **next += 1;
                        },
                    );
                }
            } else {
                for source in &self.sources {
                    let own = values.chunks_exact_mut(self.features);
                    source.write(packed, &rows, &mut codes, own, |own, feature, value| {
                        own[feature] = value
                    });
                }
            }
        });
        values
    }
}
