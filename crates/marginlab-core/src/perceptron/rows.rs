//! The rows as a perceptron sees them: their y·score, whether that is a mistake, and the update.
//!
//! Weights are padded with zeros to whole [`Quad`]s, and a dense row is read on into the next one
//! to match. So no loop has a ragged end, and the bits are still those of [`crate::Row::dot`].

use crate::simd::{self, Kernel, QUAD, Quad};
use crate::{DatasetView, Hyperplane, Label, theory};

/// Speed only. So many values stay in the cache from one pass to the next.
const CACHED_VALUES: usize = 1 << 20;
const VALUES_IN_LINE: usize = 8;

pub(super) struct Rows<'a> {
    pub data: &'a DatasetView<'a>,
    /// Rows are lifted to (`lift`, x).
    pub lift: f64,
    /// θ·R², which y·score must exceed.
    pub required: f64,
    /// What the inner loops need of `data` and `lift`, with nothing to look up or work out.
    pub features: usize,
    pub is_sparse: bool,
    labels: &'a [Label],
    squared_lift: f64,
    inverse_lift: f64,
    /// The length of padded weights.
    padded: usize,
    /// The values of dense rows, and a copy of the last few that can be read past its end.
    values: &'a [f64],
    last_values: Vec<f64>,
    /// 1 for each lane of the last quad that belongs to the row, otherwise 0.
    own_lanes: Quad,
}

impl<'a> Rows<'a> {
    pub fn new(data: &'a DatasetView<'a>, lift: f64, threshold: f64) -> Self {
        let padded = data.features().max(1).next_multiple_of(QUAD);
        let values = data.dense_values().unwrap_or_default();
        let last_values = match data.is_sparse() {
            true => Vec::new(),
            false => [&values[values.len().saturating_sub(padded)..], &[0.0; QUAD]].concat(),
        };
        Self {
            data,
            lift,
            required: theory::required_margin(data, lift, threshold),
            features: data.features(),
            is_sparse: data.is_sparse(),
            labels: data.labels(),
            squared_lift: lift * lift,
            inverse_lift: if lift > 0.0 { 1.0 / lift } else { 0.0 },
            padded,
            values,
            last_values,
            own_lanes: std::array::from_fn(|lane| {
                f64::from(padded - QUAD + lane < data.features())
            }),
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// y
    #[inline(always)]
    pub fn sign(&self, row: usize) -> f64 {
        self.labels[row].sign()
    }

    /// Padded weights of zero. All planes that these methods take are padded.
    pub fn zero(&self) -> Hyperplane {
        Hyperplane::zero(self.padded)
    }

    /// The plane without its padding.
    pub fn trimmed(&self, mut plane: Hyperplane) -> Hyperplane {
        plane.weights.truncate(self.features);
        plane
    }

    /// A dense row, and then other finite numbers.
    #[inline(always)]
    pub fn quads(&self, row: usize) -> &[Quad] {
        let start = row * self.features;
        let values = match self.values.get(start..start + self.padded) {
            Some(values) => values,
            None => {
                let copied_from = self.values.len().saturating_sub(self.padded);
                &self.last_values[start - copied_from..][..self.padded]
            }
        };
        values.as_chunks().0
    }

    #[inline(always)]
    fn score(&self, kernel: impl Kernel, plane: &Hyperplane, row: usize) -> f64 {
        let product = match self.is_sparse {
            true => self.data.row(row).dot(&plane.weights),
            false => kernel.dot(self.quads(row), plane.weights.as_chunks().0),
        };
        product + plane.bias
    }

    /// y·score
    #[inline(always)]
    pub fn margin(&self, kernel: impl Kernel, plane: &Hyperplane, row: usize) -> f64 {
        self.sign(row) * self.score(kernel, plane, row)
    }

    /// Four dense rows from anywhere.
    #[inline(always)]
    pub fn gather(&self, [a, b, c, d]: [usize; QUAD]) -> Four<'_> {
        Four {
            quads: [self.quads(a), self.quads(b), self.quads(c), self.quads(d)],
            labels: [self.labels[a], self.labels[b], self.labels[c], self.labels[d]],
        }
    }

    /// The four rows from `first` on, if they are dense and can be read past.
    #[inline(always)]
    pub fn four(&self, first: usize) -> Option<Four<'_>> {
        let (features, padded) = (self.features, self.padded / QUAD * QUAD);
        let values = self.values.get(first * features..)?.get(..3 * features + padded)?;
        let quads = |lane: usize| values[lane * features..][..padded].as_chunks().0;
        Some(Four {
            quads: [quads(0), quads(1), quads(2), quads(3)],
            labels: *self.labels.get(first..)?.first_chunk()?,
        })
    }

    /// Starts to fetch four dense rows, `distance` values on from `first`, unless all rows fit in the cache.
    #[inline(always)]
    pub fn look_ahead(&self, first: usize, distance: usize) {
        if self.values.len() > CACHED_VALUES
            && let Some(ahead) = self.values.get(first * self.features + distance..)
        {
            for value in ahead.iter().take(QUAD * self.features).step_by(VALUES_IN_LINE) {
                simd::prefetch(std::slice::from_ref(value));
            }
        }
    }

    /// Writes y·score of the rows from `first` on.
    #[inline(always)]
    pub fn fill_margins(
        &self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        first: usize,
        margins: &mut [f64],
    ) {
        let mut done = 0;
        for margins in margins.as_chunks_mut().0 {
            let Some(four) = self.four(first + done) else { break };
            *margins = four.margins(kernel, plane);
            done += QUAD;
        }
        for (row, margin) in (first + done..).zip(&mut margins[done..]) {
            *margin = self.margin(kernel, plane, row);
        }
    }

    /// Adds the rows from `first` on, each so many `times`, none negative.
    #[inline(always)]
    pub fn add_all(
        &self,
        kernel: impl Kernel,
        plane: &mut Hyperplane,
        first: usize,
        times: &[f64],
    ) {
        let (mut done, all) = (0, times.len());
        for &(mut times) in times.as_chunks::<QUAD>().0 {
            let Some(four) = self.four(first + done) else { break };
            self.look_ahead(first + done, all * self.features);
            if kernel.up_to(times, 0.0) != 0b1111 {
                for (times, label) in times.iter_mut().zip(four.labels) {
                    *times *= label.sign();
                    plane.bias += *times * self.squared_lift;
                }
                kernel.add(plane.weights.as_chunks_mut().0, four.quads, times, self.own_lanes);
            }
            done += QUAD;
        }
        for (row, &times) in (first + done..).zip(&times[done..]) {
            if times > 0.0 {
                self.add(kernel, plane, row, times);
            }
        }
    }

    #[inline(always)]
    pub fn is_mistake(&self, kernel: impl Kernel, plane: &Hyperplane, row: usize) -> bool {
        self.margin(kernel, plane, row) <= self.required
    }

    /// Not the same as a mistake: a negative row with a score of zero is predicted correctly.
    #[inline(always)]
    pub fn is_error(&self, kernel: impl Kernel, plane: &Hyperplane, row: usize) -> bool {
        Label::of(self.score(kernel, plane, row)) != self.labels[row]
    }

    /// Adds so many `times` y·(lift, x) to the lifted weights (b/lift, w).
    #[inline(always)]
    pub fn add(&self, kernel: impl Kernel, plane: &mut Hyperplane, row: usize, times: f64) {
        let times = times * self.sign(row);
        plane.bias += times * self.squared_lift;
        match self.is_sparse {
            true => self.data.row(row).add_to(&mut plane.weights, times),
            false => kernel.add(
                plane.weights.as_chunks_mut().0,
                [self.quads(row)],
                [times],
                self.own_lanes,
            ),
        }
    }

    /// ‖(lift, x)‖², in any order of summation.
    #[inline(always)]
    pub fn squared_norm(&self, kernel: impl Kernel, row: usize) -> f64 {
        let squares = match self.is_sparse {
            true => self.data.row(row).values().iter().map(|x| x * x).sum(),
            false => kernel.squares(self.quads(row), self.own_lanes),
        };
        squares + self.squared_lift
    }

    /// The lifted weight b/lift.
    #[inline(always)]
    pub fn lifted_bias(&self, plane: &Hyperplane) -> f64 {
        plane.bias * self.inverse_lift
    }

    /// The dot product of two planes' lifted weights.
    #[inline(always)]
    pub fn lifted_dot(&self, kernel: impl Kernel, a: &Hyperplane, b: &Hyperplane) -> f64 {
        let product = kernel.dot(a.weights.as_chunks().0, b.weights.as_chunks().0);
        product + self.lifted_bias(a) * self.lifted_bias(b)
    }
}

/// Four dense rows. If they are short, they take little longer to score than one.
pub(super) struct Four<'a> {
    quads: [&'a [Quad]; QUAD],
    labels: [Label; QUAD],
}

impl Four<'_> {
    #[inline(always)]
    pub fn first_mistake(
        &self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        required: f64,
    ) -> Option<usize> {
        let mistakes = kernel.up_to(self.margins(kernel, plane), required);
        (mistakes != 0).then_some(mistakes.trailing_zeros() as usize)
    }

    /// y·score
    #[inline(always)]
    pub fn margins(&self, kernel: impl Kernel, plane: &Hyperplane) -> Quad {
        let weights = &plane.weights.as_chunks().0[..self.quads[0].len()];
        kernel.margins(self.quads, weights, plane.bias, self.labels)
    }
}

/// Copies padded weights without allocating.
#[inline(always)]
pub(super) fn copy(target: &mut Hyperplane, source: &Hyperplane) {
    target.weights.copy_from_slice(&source.weights);
    target.bias = source.bias;
}
