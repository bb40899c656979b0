//! A 16-bit copy of the signed, lifted rows that settles the sign of most scores, 32 at a time.
//!
//! Rows and weights are scaled to a norm of at most [`SCALE`] and rounded. Where the integer dot
//! product is further from zero than rounding can explain, the sign of y·score is certain. Only
//! the other rows are scored in `f64`, so the screen never changes an answer.

use crate::simd::{BLOCK, Kernel, Pairs, WithKernel, round, with_best_kernel};
use crate::vector::{self, LANES};
use crate::{DatasetView, Hyperplane, Row};

/// Leaves room below `i16::MAX`, and keeps every partial sum within an `i32`.
const SCALE: f64 = 32_000.0;

pub(super) struct Screen {
    /// Block after block, each `width` pairs long.
    pairs: Vec<Pairs>,
    width: usize,
    rows: usize,
    slack: i32,
    weights: Vec<i16>,
    /// What the weights were last multiplied by.
    factor: f64,
}

/// What the screen knows of a block: one bit for each row.
pub(super) struct Verdicts {
    /// y·score may be zero or less.
    pub suspect: u32,
    /// y·score is certainly negative.
    pub wrong: u32,
}

impl Screen {
    /// Whether a screen can be faster than the rows, and no larger than twice their size.
    pub fn suits(data: &DatasetView) -> bool {
        data.rows() >= BLOCK / 2 && data.rows() * data.features() <= 12 * data.stored_values()
    }

    /// Packs the rows in the given order, or else as stored.
    #[inline(never)]
    pub fn new(data: &DatasetView, order: Option<&[usize]>) -> Self {
        let lifted = data.features() + 1;
        let width = lifted.div_ceil(2);
        // Rounding moves each coordinate by at most 1/2, so a vector by at most √d/2. By
        // Cauchy–Schwarz the integer dot product is then off by at most SCALE·√d + d/4. The
        // rest of the slack covers the rounding of the f64 score.
        let slack = SCALE * (lifted as f64).sqrt() + lifted as f64;
        let mut screen = Self {
            pairs: Vec::with_capacity(data.rows().div_ceil(BLOCK) * width),
            width,
            rows: data.rows(),
            slack: slack.ceil() as i32,
            weights: vec![0; lifted.next_multiple_of(LANES)],
            factor: 0.0,
        };
        with_best_kernel(Packing { screen: &mut screen, data, order });
        screen
    }

    #[inline(always)]
    fn pack(&mut self, kernel: impl Kernel, data: &DatasetView, order: Option<&[usize]>) {
        let row_at = |place: usize| order.map_or(place, |order| order[place]);
        let length = self.weights.len();
        let mut rounded = vec![0; BLOCK * length];
        for start in (0..self.rows).step_by(BLOCK) {
            let places = start..self.rows.min(start + BLOCK);
            let mut factors = [0.0; BLOCK];
            for (factor, place) in factors.iter_mut().zip(places.clone()) {
                *factor = data.row(row_at(place)).squared_norm();
            }
            for factor in &mut factors {
                *factor = SCALE / (1.0 + *factor).sqrt();
            }
            for ((target, factor), place) in rounded.chunks_mut(length).zip(factors).zip(places) {
                let factor = factor * data.sign(row_at(place));
                match data.row(row_at(place)) {
                    Row::Dense(values) => round_all(kernel, target, values, factor),
                    sparse => {
                        target.fill(0);
                        sparse.for_each(|feature, x| target[feature] = round(x * factor));
                    }
                }
                target[data.features()] = round(factor);
            }
            let by_row = rounded.as_chunks::<2>().0;
            for pair in 0..self.width {
                let column = std::array::from_fn(|row| by_row[row * length / 2 + pair]);
                self.pairs.push(Pairs(column));
            }
        }
    }

    /// Takes the weights that the next verdicts are about.
    #[inline(always)]
    pub fn load(&mut self, kernel: impl Kernel, plane: &Hyperplane) {
        // The norm drifts slowly, so the last factor usually still fits, and the rounding need
        // not wait for a square root.
        let squared = vector::dot(&plane.weights, &plane.weights) + plane.bias * plane.bias;
        let fill = squared * (self.factor / SCALE).powi(2);
        if !(0.8..=1.0).contains(&fill) {
            // Weights too small to square reliably become zeros, which settle nothing.
            let usable = squared > 1e-250;
            self.factor = if usable { 0.95 * SCALE / squared.sqrt() } else { 0.0 };
        }
        round_all(kernel, &mut self.weights, &plane.weights, self.factor);
        self.weights[plane.weights.len()] = round(plane.bias * self.factor);
    }

    #[inline(always)]
    pub fn blocks(&self) -> usize {
        self.rows.div_ceil(BLOCK)
    }

    #[inline(always)]
    pub fn verdicts(&self, kernel: impl Kernel, block: usize) -> Verdicts {
        let mut sums = [0; BLOCK];
        let pairs = &self.pairs[block * self.width..][..self.width];
        for (rows, &weights) in pairs.iter().zip(self.weights.as_chunks().0) {
            sums = kernel.accumulate(sums, rows, weights);
        }
        let present = u32::MAX >> ((block + 1) * BLOCK).saturating_sub(self.rows);
        Verdicts {
            suspect: kernel.at_most(sums, self.slack) & present,
            wrong: kernel.at_most(sums, -self.slack - 1) & present,
        }
    }
}

/// The positions of the bits that are set, rising.
#[inline(always)]
pub(super) fn bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
            mask &= mask.wrapping_sub(1);
            lowest
        },
    )
}

/// `target` is padded to whole chunks.
#[inline(always)]
fn round_all(kernel: impl Kernel, target: &mut [i16], values: &[f64], factor: f64) {
    let (target, (chunks, rest)) = (target.as_chunks_mut::<LANES>().0, values.as_chunks::<LANES>());
    for (target, values) in target.iter_mut().zip(chunks) {
        *target = kernel.round(values, factor);
    }
    if !rest.is_empty() {
        target[chunks.len()] = kernel.round(rest, factor);
    }
}

struct Packing<'a> {
    screen: &'a mut Screen,
    data: &'a DatasetView<'a>,
    order: Option<&'a [usize]>,
}

impl WithKernel for Packing<'_> {
    type Output = ();

    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) {
        self.screen.pack(kernel, self.data, self.order);
    }
}
