//! A thin QR factorisation that gains and loses columns one at a time.

use crate::simd::{self, Padded};
use crate::vector::{add_scaled, dot, norm, scale};

/// A column that keeps this share of its length in a sweep is orthogonal to within rounding.
const NO_CANCELLATION: f64 = 0.5;
/// One that still cancels after so many sweeps is spanned by the others.
const MAX_SWEEPS: usize = 4;

/// Gram–Schmidt, repeated until it stops cancelling. Its errors stay in proportion to each
/// feature's own size, which is what lets features of size 10⁻⁶ stand beside ones of 10⁶.
///
/// A small problem takes a few microseconds, so no step allocates once the lists have grown.
pub(super) struct Qr {
    features: usize,
    /// Of a vector, with its padding.
    length: usize,
    columns: usize,
    /// One column after another.
    q: Vec<f64>,
    /// Likewise. Column `j` holds its `j + 1` entries down to the diagonal.
    r: Vec<f64>,
    /// One more vector, kept projected on Q as the columns change.
    pub projected: Projection,
    scratch: Vec<f64>,
}

/// A vector as Q·`coordinates` + `residual`. Both are empty if there is no such vector.
#[derive(Default)]
pub(super) struct Projection {
    pub coordinates: Vec<f64>,
    pub residual: Vec<f64>,
}

/// Where column `j` of R begins.
#[inline(always)]
fn start(j: usize) -> usize {
    j * (j + 1) / 2
}

impl Qr {
    /// For vectors that are padded to `length`, with room for so many `columns`.
    pub fn new(features: usize, length: usize, columns: usize) -> Self {
        Self {
            features,
            length,
            columns: 0,
            q: Vec::with_capacity(columns * length),
            r: Vec::with_capacity(start(columns)),
            projected: Projection::default(),
            scratch: Vec::with_capacity(2 * columns),
        }
    }

    /// Drops all columns, and takes another vector to keep projected, which may be empty.
    pub fn restart(&mut self, projected: &[f64]) {
        self.columns = 0;
        self.q.clear();
        self.r.clear();
        self.projected.coordinates.clear();
        projected.clone_into(&mut self.projected.residual);
    }

    /// Appends a column, unless the others span it: `coordinates` are then its own in Q.
    #[inline(always)]
    pub fn push(&mut self, column: &mut [f64], coordinates: &mut Vec<f64>) -> bool {
        coordinates.clear();
        coordinates.resize(self.columns, 0.0);
        let (mut length, mut parts) = (norm(column), std::mem::take(&mut self.scratch));
        let mut is_new = false;
        for _ in 0..MAX_SWEEPS {
            self.coordinates(column, &mut parts);
            for (coordinate, part) in coordinates.iter_mut().zip(&mut parts) {
                *coordinate += *part;
                *part = -*part;
            }
            self.add_combination(column, &parts);
            let before = std::mem::replace(&mut length, norm(column));
            let is_spanned = self.columns == self.features || !length.is_normal();
            is_new = !is_spanned && length > NO_CANCELLATION * before;
            if is_spanned || is_new {
                break;
            }
        }
        self.scratch = parts;
        if is_new {
            scale(column, 1.0 / length);
            self.q.extend_from_slice(column);
            self.r.extend_from_slice(coordinates);
            self.r.push(length);
            self.columns += 1;
            let Projection { coordinates, residual } = &mut self.projected;
            if !residual.is_empty() {
                coordinates.push(dot(residual, column));
                add_scaled(residual, -coordinates[self.columns - 1], column);
                if self.columns == self.features {
                    residual.fill(0.0);
                }
            }
        }
        is_new
    }

    /// Removes a column, and restores the triangle with Givens rotations.
    #[inline(always)]
    pub fn remove(&mut self, index: usize) {
        let Self { q, r, projected, scratch: rotations, length, .. } = self;
        let rotate = |[cos, sin]: [f64; 2], x: f64, y: f64| (cos * x + sin * y, cos * y - sin * x);
        self.columns -= 1;
        rotations.clear();
        for j in index..self.columns {
            let column = &mut r[start(j + 1)..start(j + 2)];
            for (i, &rotation) in (index..).zip(rotations.as_chunks().0) {
                (column[i], column[i + 1]) = rotate(rotation, column[i], column[i + 1]);
            }
            let diagonal = norm(&column[j..]);
            let rotation = [column[j] / diagonal, column[j + 1] / diagonal];
            column[j] = diagonal;
            r.copy_within(start(j + 1)..=start(j + 1) + j, start(j));
            rotations.extend(rotation);
            let (left, right) = q[j * *length..].split_at_mut(*length);
            for (x, y) in left.iter_mut().zip(right) {
                (*x, *y) = rotate(rotation, *x, *y);
            }
            if let Some([x, y]) = projected.coordinates.get_mut(j..j + 2) {
                (*x, *y) = rotate(rotation, *x, *y);
            }
        }
        if let Some(part) = projected.coordinates.pop() {
            add_scaled(&mut projected.residual, part, &q[self.columns * *length..]);
        }
        q.truncate(self.columns * *length);
        r.truncate(start(self.columns));
    }

    /// Multiplies `values` by R⁻¹.
    #[inline(always)]
    pub fn solve(&self, values: &mut [f64]) {
        for j in (0..self.columns).rev() {
            let column = &self.r[start(j)..start(j + 1)];
            // The reciprocal does not wait for the value.
            let solved = values[j] * (1.0 / column[j]);
            values[..j].iter_mut().zip(column).for_each(|(value, r)| *value -= solved * r);
            values[j] = solved;
        }
    }

    /// Multiplies `values` by R⁻ᵀ.
    #[inline(always)]
    pub fn solve_transposed(&self, values: &mut [f64]) {
        for j in 0..self.columns {
            let column = &self.r[start(j)..start(j + 1)];
            let known: f64 = column[..j].iter().zip(&*values).map(|(r, value)| r * value).sum();
            values[j] = (values[j] - known) * (1.0 / column[j]);
        }
    }

    /// `target += Q·coordinates`
    #[inline(always)]
    pub fn add_combination(&self, target: &mut [f64], coordinates: &[f64]) {
        simd::add_combination(target, &self.q, coordinates);
    }

    /// Sets `coordinates` to Qᵀ·`vector`.
    #[inline(always)]
    pub fn coordinates(&self, vector: &[f64], coordinates: &mut Vec<f64>) {
        coordinates.resize(self.columns, 0.0);
        Padded::new(&self.q, self.length).products(None, vector, coordinates);
    }
}
