//! A 16-bit copy of the signed, lifted rows that settles the sign of most scores, 32 at a time.
//!
//! Rows and weights are scaled to a norm of at most [`SCALE`] and rounded. Where the integer dot
//! product is further from zero than rounding can explain, the sign of y·score is certain. Only
//! the other rows are scored in `f64`, so the screen never changes an answer.

mod lines;
mod packing;

use lines::Lines;

use super::Accelerator;
use crate::Hyperplane;
use crate::perceptron::rows::Rows;
use crate::simd::{BLOCK, Kernel, Pairs, QUAD, Quad, round};

/// Leaves room below `i16::MAX`, and keeps every partial sum within an `i32`.
const SCALE: f64 = 32_000.0;
/// A vector whose squared norm is below this may underflow in a score, so it settles nothing.
pub(in crate::perceptron) const SMALLEST_SQUARE: f64 = 1e-250;
/// Speed only. Weights are scaled to this share of [`SCALE`], which leaves them room to grow, and
/// again when their squared norm falls below [`LEAST_FILL`] of its limit.
const FRESH_FILL: f64 = 0.95;
const LEAST_FILL: f64 = 0.8;
/// Speed only. Up to this many features for each stored value, a screen is faster than sparse rows
/// and no larger than twice their size.
const SPARSEST: u64 = 12;

/// What a screen is to tell, which decides how its rows are scaled.
#[derive(Clone, Copy)]
pub(in crate::perceptron) enum Scale {
    /// The sign of y·score. Each row fills the range.
    Errors,
    /// The sign of y·score − θ·R², likewise. A threshold is one more coordinate: √(θ·R²) in the
    /// weights, and minus that in every row.
    Mistakes,
    /// Which y·score is the less. All rows are scaled alike, by R.
    Order { squared_radius: f64 },
}

pub(in crate::perceptron) struct Screen {
    /// Block after block, each `width` pairs long. Rows of zeros fill the last.
    pairs: Lines,
    width: usize,
    rows: usize,
    scale: Scale,
    /// The most by which rounding moves a sum.
    slack: i32,
    /// The threshold's coordinate.
    offset: f64,
    /// Slots for rounded weights, each `stride` long.
    weights: Vec<i16>,
    stride: usize,
    /// What the weights were last multiplied by.
    factor: f64,
}

/// What the screen knows of a block: one bit for each row.
pub(in crate::perceptron) struct Verdicts {
    /// The sign may be zero or negative.
    pub suspect: u32,
    /// It is certainly negative.
    pub wrong: u32,
}

impl Screen {
    pub fn suits(rows: &Rows) -> bool {
        let data = rows.data;
        data.rows() >= BLOCK / 2
            && data.rows() as u64 * data.features() as u64 <= SPARSEST * data.stored_values() as u64
    }

    /// An empty screen, with room for about `expected` rows.
    pub fn new(rows: &Rows, scale: Scale, expected: usize) -> Self {
        Accelerator::Screen.note_use();
        let offset = match scale {
            Scale::Mistakes => rows.required.sqrt(),
            Scale::Errors | Scale::Order { .. } => 0.0,
        };
        let lifted = rows.features + 1 + usize::from(offset > 0.0);
        let (width, stride) = (lifted.div_ceil(2), lifted.next_multiple_of(QUAD));
        // Rounding moves each coordinate by at most 1/2, so a vector by at most √d/2. By
        // Cauchy–Schwarz the integer dot product is then off by at most SCALE·√d + d/4. The
        // rest of the slack covers the rounding of the f64 score.
        let slack = SCALE * (lifted as f64).sqrt() + lifted as f64;
        Self {
            pairs: Lines::with_capacity(rows.len().min(2 * expected).div_ceil(BLOCK) * width + 1),
            width,
            rows: 0,
            scale,
            slack: slack.ceil() as i32,
            offset,
            weights: vec![0; stride],
            stride,
            factor: 0.0,
        }
    }

    /// Makes room for the weights of so many planes, in place of one.
    pub fn with_slots(mut self, slots: usize) -> Self {
        self.weights.resize(slots * self.stride, 0);
        self
    }

    /// Rounds the weights of `plane` into a slot.
    #[inline(always)]
    pub fn load(&mut self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane, slot: usize) {
        self.load_measured(kernel, rows, plane, rows.lifted_dot(kernel, plane, plane), slot);
    }

    /// The same, where the squared norm of the lifted weights is at hand.
    #[inline(always)]
    pub fn load_measured(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        plane: &Hyperplane,
        squared: f64,
        slot: usize,
    ) {
        // The norm drifts slowly, so the last factor usually still fits, and the rounding need
        // not wait for a square root.
        let squared = squared + self.offset * self.offset;
        let fill = squared * (self.factor * (1.0 / SCALE)).powi(2);
        if !(LEAST_FILL..=1.0).contains(&fill) {
            self.factor = FRESH_FILL * factor_for(squared);
        }
        let (features, target) = (rows.features, &mut self.weights[slot * self.stride..]);
        round_all(kernel, target, plane.weights.as_chunks().0, self.factor);
        target[features] = round(rows.lifted_bias(plane) * self.factor);
        if self.offset > 0.0 {
            target[features + 1] = round(self.offset * self.factor);
        }
    }

    #[inline(always)]
    pub fn blocks(&self) -> usize {
        self.rows.div_ceil(BLOCK)
    }

    /// The size of a block in memory.
    pub fn block_bytes(&self) -> usize {
        self.width * size_of::<Pairs>()
    }

    /// One bit for each row that the block has.
    #[inline(always)]
    pub fn present(&self, block: usize) -> u32 {
        u32::MAX >> ((block + 1) * BLOCK).saturating_sub(self.rows)
    }

    /// The integer dot products of a block with the weights in each of `slots`.
    #[inline(always)]
    pub fn sums<const N: usize>(
        &self,
        kernel: impl Kernel,
        block: usize,
        slots: [usize; N],
    ) -> [[i32; BLOCK]; N] {
        let pairs = &self.pairs.all()[block * self.width..][..self.width];
        let mut weights: [&[[i16; 2]]; N] = [&[]; N];
        for (weights, slot) in weights.iter_mut().zip(slots) {
            *weights = &self.weights[slot * self.stride..].as_chunks().0[..pairs.len()];
        }
        kernel.products(pairs, weights)
    }

    /// The greatest sum whose sign is certainly negative.
    #[inline(always)]
    pub fn surely_negative(&self) -> i32 {
        -self.slack - 1
    }

    #[inline(always)]
    pub fn verdicts(&self, kernel: impl Kernel, block: usize, slot: usize) -> Verdicts {
        let [sums] = self.sums(kernel, block, [slot]);
        Verdicts {
            suspect: kernel.at_most(sums, self.slack) & self.present(block),
            wrong: kernel.at_most(sums, self.surely_negative()),
        }
    }

    /// The first block from `first` on with suspects under the weights in slot 0, and those. In
    /// `first` itself only the rows in `ahead` count.
    #[inline(always)]
    pub fn next_suspects(
        &self,
        kernel: impl Kernel,
        first: usize,
        mut ahead: u32,
    ) -> Option<(usize, u32)> {
        let weights = &self.weights.as_chunks().0[..self.width];
        let (mut block, mut rest) = (first, &self.pairs.all()[first * self.width..]);
        while let Some((pairs, after)) = rest.split_at_checked(self.width) {
            let [sums] = kernel.products(pairs, [weights]);
            let suspects = kernel.at_most(sums, self.slack) & ahead;
            if suspects != 0 {
                return Some((block, suspects & self.present(block)));
            }
            (block, rest, ahead) = (block + 1, after, u32::MAX);
        }
        None
    }

    /// Lists the rows that may have the least y·score under the weights in slot 0, rising. It needs
    /// [`Scale::Order`], and room for the `sums`.
    #[inline(always)]
    pub fn list_least(
        &self,
        kernel: impl Kernel,
        sums: &mut Vec<[i32; BLOCK]>,
        rows: &mut Vec<usize>,
    ) {
        sums.resize(self.blocks(), [0; BLOCK]);
        let weights = &self.weights.as_chunks().0[..self.width];
        for (sums, pairs) in sums.iter_mut().zip(self.pairs.all().chunks_exact(self.width)) {
            [*sums] = kernel.products(pairs, [weights]);
        }
        let least =
            sums.as_flattened()[..self.rows].iter().fold(i32::MAX, |least, &sum| least.min(sum));
        let limit = least.saturating_add(2 * self.slack);
        rows.clear();
        for (block, &sums) in sums.iter().enumerate() {
            let near = kernel.at_most(sums, limit);
            if near != 0 {
                rows.extend(bits(near & self.present(block)).map(|bit| block * BLOCK + bit));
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
pub(in crate::perceptron) fn bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
            mask &= mask.wrapping_sub(1);
            lowest
        },
    )
}

#[inline(always)]
fn round_all(kernel: impl Kernel, target: &mut [i16], values: &[Quad], factor: f64) {
    for (target, &values) in target.as_chunks_mut().0.iter_mut().zip(values) {
        *target = kernel.round(values, factor);
    }
}
