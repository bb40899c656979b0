//! A 16-bit copy of the signed, lifted rows that settles the sign of most scores, 32 at a time.
//!
//! Rows and weights are scaled to a norm of at most [`SCALE`] and rounded. Where the integer dot
//! product is further from zero than rounding can explain, the sign of y·score is certain. Only
//! the other rows are scored in `f64`, so the screen never changes an answer.

use super::rule::Rule;
use crate::simd::{BLOCK, Kernel, Pairs, WithKernel, round, with_best_kernel};
use crate::vector::{self, LANES};
use crate::{DatasetView, Hyperplane, Row};

/// Leaves room below `i16::MAX`, and keeps every partial sum within an `i32`.
const SCALE: f64 = 32_000.0;
/// A vector whose squared norm is below this may underflow in a score. It becomes zeros, which
/// settle nothing.
const SMALLEST_SQUARE: f64 = 1e-250;
/// Speed only. The weights are scaled to this share of [`SCALE`], which leaves them room to grow,
/// and again when their squared norm falls below [`LEAST_FILL`] of its limit.
const FRESH_FILL: f64 = 0.95;
const LEAST_FILL: f64 = 0.8;
/// Speed only. Up to this many features for each stored value, a screen is faster than sparse rows
/// and no larger than twice their size.
const SPARSEST: usize = 12;

/// How the rows are scaled.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    /// Each to the full range, which settles the most signs.
    EachRow,
    /// All alike, so that their scores can be compared.
    Common { squared_radius: f64 },
}

pub(super) struct Screen {
    /// Block after block, each `width` pairs long.
    pairs: Vec<Pairs>,
    width: usize,
    rows: usize,
    slack: i32,
    weights: Vec<i16>,
    /// What the weights were last multiplied by.
    factor: f64,
    scale: Scale,
    lift: f64,
    /// √(θ·R²). A threshold is one more coordinate: this in the weights, and minus this in a row.
    offset: f64,
}

/// What the screen knows of a block: one bit for each row.
pub(super) struct Verdicts {
    /// y·score may be zero or less.
    pub suspect: u32,
    /// y·score is certainly negative.
    pub wrong: u32,
}

impl Screen {
    pub fn suits(data: &DatasetView) -> bool {
        data.rows() >= BLOCK / 2 && data.rows() * data.features() <= SPARSEST * data.stored_values()
    }

    /// Packs the rows in the given order, or else as stored.
    #[inline(never)]
    pub fn new(data: &DatasetView, order: Option<&[usize]>, rule: Rule, scale: Scale) -> Self {
        let lifted = data.features() + 1 + usize::from(rule.required > 0.0);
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
            scale,
            lift: rule.lift,
            offset: rule.required.sqrt(),
        };
        with_best_kernel(Packing { screen: &mut screen, data, order });
        screen
    }

    #[inline(always)]
    fn pack(&mut self, kernel: impl Kernel, data: &DatasetView, order: Option<&[usize]>) {
        let row_at = |place: usize| order.map_or(place, |order| order[place]);
        let length = self.weights.len();
        let added = self.lift * self.lift + self.offset * self.offset;
        let mut rounded = vec![0; BLOCK * length];
        for start in (0..self.rows).step_by(BLOCK) {
            let places = start..self.rows.min(start + BLOCK);
            let mut factors = [0.0; BLOCK];
            for (factor, place) in factors.iter_mut().zip(places.clone()) {
                *factor = match self.scale {
                    Scale::EachRow => data.row(row_at(place)).squared_norm() + added,
                    Scale::Common { squared_radius } => squared_radius,
                };
            }
            for factor in &mut factors {
                *factor = factor_for(*factor);
            }
            for ((target, size), place) in rounded.chunks_mut(length).zip(factors).zip(places) {
                let factor = size * data.sign(row_at(place));
                match data.row(row_at(place)) {
                    Row::Dense(values) => round_all(kernel, target, values, factor),
                    sparse => {
                        target.fill(0);
                        sparse.for_each(|feature, x| target[feature] = round(x * factor));
                    }
                }
                target[data.features()] = round(factor * self.lift);
                if self.offset > 0.0 {
                    target[data.features() + 1] = round(-size * self.offset);
                }
            }
            // Copies of a row fill the last block, so that its least sum is a real row's.
            for spare in self.rows - start..BLOCK {
                rounded.copy_within(..length, spare * length);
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
        let bias = if self.lift > 0.0 { plane.bias / self.lift } else { 0.0 };
        let added = bias * bias + self.offset * self.offset;
        let squared = vector::dot(&plane.weights, &plane.weights) + added;
        let fill = squared * (self.factor / SCALE).powi(2);
        if !(LEAST_FILL..=1.0).contains(&fill) {
            self.factor = FRESH_FILL * factor_for(squared);
        }
        round_all(kernel, &mut self.weights, &plane.weights, self.factor);
        self.weights[plane.weights.len()] = round(bias * self.factor);
        if self.offset > 0.0 {
            self.weights[plane.weights.len() + 1] = round(self.offset * self.factor);
        }
    }

    #[inline(always)]
    pub fn blocks(&self) -> usize {
        self.rows.div_ceil(BLOCK)
    }

    /// One bit for each row that the block has.
    #[inline(always)]
    pub fn present(&self, block: usize) -> u32 {
        u32::MAX >> ((block + 1) * BLOCK).saturating_sub(self.rows)
    }

    /// The integer dot products of a block.
    #[inline(always)]
    pub fn sums(&self, kernel: impl Kernel, block: usize) -> [i32; BLOCK] {
        let mut sums = [0; BLOCK];
        let pairs = &self.pairs[block * self.width..][..self.width];
        for (rows, &weights) in pairs.iter().zip(self.weights.as_chunks().0) {
            sums = kernel.accumulate(sums, rows, weights);
        }
        sums
    }

    #[inline(always)]
    pub fn verdicts(&self, kernel: impl Kernel, block: usize) -> Verdicts {
        let (sums, present) = (self.sums(kernel, block), self.present(block));
        Verdicts {
            suspect: kernel.at_most(sums, self.slack) & present,
            wrong: kernel.at_most(sums, -self.slack - 1) & present,
        }
    }

    /// The most by which the sums of two rows differ, if their scores differ by up to `width`.
    #[inline(always)]
    pub fn spread(&self, width: f64) -> i32 {
        match self.scale {
            Scale::EachRow => i32::MAX,
            Scale::Common { squared_radius } => {
                let exact = width * factor_for(squared_radius) * self.factor;
                (exact + 2.0 * f64::from(self.slack) + 1.0) as i32
            }
        }
    }
}

/// What takes a vector with this squared norm to a norm of [`SCALE`].
#[inline(always)]
fn factor_for(squared_norm: f64) -> f64 {
    if squared_norm > SMALLEST_SQUARE { SCALE / squared_norm.sqrt() } else { 0.0 }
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
