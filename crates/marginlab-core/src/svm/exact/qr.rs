//! A thin QR factorisation that gains and loses columns one at a time.

use crate::vector::{add_scaled, dot, norm, scale};

/// A column that keeps this share of its length in a sweep is orthogonal to within rounding.
const NO_CANCELLATION: f64 = 0.5;
/// One that still cancels after so many sweeps is spanned by the others.
const MAX_SWEEPS: usize = 4;

/// Gram–Schmidt, repeated until it stops cancelling. Its errors stay in proportion to each
/// feature's own size, which is what lets features of size 10⁻⁶ stand beside ones of 10⁶.
pub(super) struct Qr {
    q: Vec<Vec<f64>>,
    /// Column `j` holds its `j + 1` entries down to the diagonal.
    r: Vec<Vec<f64>>,
    /// One more vector, kept projected on Q as the columns change.
    pub projected: Projection,
}

/// A vector as Q·`coordinates` + `residual`.
pub(super) struct Projection {
    pub coordinates: Vec<f64>,
    pub residual: Vec<f64>,
}

impl Qr {
    /// No columns yet. `projected` may be empty, and then costs nothing.
    pub fn new(projected: Vec<f64>) -> Self {
        let projected = Projection { coordinates: Vec::new(), residual: projected };
        Self { q: Vec::new(), r: Vec::new(), projected }
    }

    /// Appends a column, or, if the others span it, returns its coefficients in them.
    #[inline(always)]
    pub fn push(&mut self, mut column: Vec<f64>) -> Result<(), Vec<f64>> {
        let mut coordinates = vec![0.0; self.q.len()];
        let mut length = norm(&column);
        for _ in 0..MAX_SWEEPS {
            for (q, coordinates) in self.q.iter().zip(&mut coordinates) {
                let part = dot(q, &column);
                add_scaled(&mut column, -part, q);
                *coordinates += part;
            }
            let before = std::mem::replace(&mut length, norm(&column));
            if self.q.len() == column.len() || !length.is_normal() {
                break;
            }
            if length > NO_CANCELLATION * before {
                scale(&mut column, 1.0 / length);
                coordinates.push(length);
                let part = dot(&self.projected.residual, &column);
                let dimension = self.projected.residual.len();
                add_scaled(&mut self.projected.residual, -part, &column[..dimension]);
                self.projected.coordinates.push(part);
                if self.q.len() + 1 == column.len() {
                    self.projected.residual.fill(0.0);
                }
                self.q.push(column);
                self.r.push(coordinates);
                return Ok(());
            }
        }
        Err(self.solve(coordinates))
    }

    /// Removes a column, and restores the triangle with Givens rotations.
    #[inline(always)]
    pub fn remove(&mut self, index: usize) {
        self.r.remove(index);
        for j in index..self.r.len() {
            let (a, b) = (self.r[j][j], self.r[j][j + 1]);
            let length = norm(&[a, b]);
            let (cos, sin) = (a / length, b / length);
            let rotate = |x: f64, y: f64| (cos * x + sin * y, cos * y - sin * x);
            for column in self.r[j..].iter_mut().chain([&mut self.projected.coordinates]) {
                (column[j], column[j + 1]) = rotate(column[j], column[j + 1]);
            }
            self.r[j].pop();
            let (left, right) = self.q.split_at_mut(j + 1);
            for (x, y) in left[j].iter_mut().zip(&mut right[0]) {
                (*x, *y) = rotate(*x, *y);
            }
        }
        if let (Some(q), Some(part)) = (self.q.pop(), self.projected.coordinates.pop()) {
            let dimension = self.projected.residual.len();
            add_scaled(&mut self.projected.residual, part, &q[..dimension]);
        }
    }

    /// R⁻¹ `values`
    #[inline(always)]
    pub fn solve(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (j, column) in self.r.iter().enumerate().rev() {
            values[j] /= column[j];
            let solved = values[j];
            add_scaled(&mut values, -solved, &column[..j]);
        }
        values
    }

    /// R⁻ᵀ `values`
    #[inline(always)]
    pub fn solve_transposed(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (j, column) in self.r.iter().enumerate() {
            values[j] = (values[j] - dot(&column[..j], &values)) / column[j];
        }
        values
    }

    /// `target += Q·coordinates`
    #[inline(always)]
    pub fn add_combination(&self, target: &mut [f64], coordinates: &[f64]) {
        for (q, &coordinate) in self.q.iter().zip(coordinates) {
            add_scaled(target, coordinate, q);
        }
    }

    /// Qᵀ `vector`
    #[inline(always)]
    pub fn coordinates(&self, vector: &[f64]) -> Vec<f64> {
        let mut coordinates = Vec::with_capacity(self.q.len());
        for q in &self.q {
            coordinates.push(dot(q, vector));
        }
        coordinates
    }
}
