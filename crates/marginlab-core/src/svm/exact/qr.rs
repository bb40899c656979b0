//! A thin QR factorisation that gains and loses columns one at a time.

use crate::vector::{add_scaled, dot, norm, scale};

/// Gram–Schmidt, repeated until it stops cancelling. Its errors stay in proportion to each
/// feature's own size, which is what lets features of size 10⁻⁶ stand beside ones of 10⁶.
pub(super) struct Qr {
    q: Vec<Vec<f64>>,
    /// Column `j` holds its `j + 1` entries down to the diagonal.
    r: Vec<Vec<f64>>,
    /// One more vector, kept split along Q as the columns change.
    pub follower: Split,
}

/// A vector as Q·`along` + `across`.
pub(super) struct Split {
    pub along: Vec<f64>,
    pub across: Vec<f64>,
}

impl Qr {
    /// No columns yet. `follower` may be empty, and then costs nothing.
    pub fn new(follower: Vec<f64>) -> Self {
        let follower = Split { along: Vec::new(), across: follower };
        Self { q: Vec::new(), r: Vec::new(), follower }
    }

    /// Appends a column, or, if the others span it, returns its coefficients in them.
    #[inline(always)]
    pub fn push(&mut self, mut column: Vec<f64>) -> Result<(), Vec<f64>> {
        let mut along = vec![0.0; self.q.len()];
        let mut length = norm(&column);
        for _ in 0..4 {
            for (q, along) in self.q.iter().zip(&mut along) {
                let part = dot(q, &column);
                add_scaled(&mut column, -part, q);
                *along += part;
            }
            let before = std::mem::replace(&mut length, norm(&column));
            if self.q.len() == column.len() || !length.is_normal() {
                break;
            }
            if length > 0.5 * before {
                scale(&mut column, 1.0 / length);
                along.push(length);
                let part = dot(&self.follower.across, &column);
                let followed = self.follower.across.len();
                add_scaled(&mut self.follower.across, -part, &column[..followed]);
                self.follower.along.push(part);
                if self.q.len() + 1 == column.len() {
                    self.follower.across.fill(0.0);
                }
                self.q.push(column);
                self.r.push(along);
                return Ok(());
            }
        }
        Err(self.solve(along))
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
            for column in self.r[j..].iter_mut().chain([&mut self.follower.along]) {
                (column[j], column[j + 1]) = rotate(column[j], column[j + 1]);
            }
            self.r[j].pop();
            let (left, right) = self.q.split_at_mut(j + 1);
            for (x, y) in left[j].iter_mut().zip(&mut right[0]) {
                (*x, *y) = rotate(*x, *y);
            }
        }
        if let (Some(q), Some(part)) = (self.q.pop(), self.follower.along.pop()) {
            let followed = self.follower.across.len();
            add_scaled(&mut self.follower.across, part, &q[..followed]);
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
