//! The working set: the rows that can become mistakes while the weights stay near one direction.
//!
//! Late in a run the weights turn slowly. While they are within an angle φ of an axis, no row that
//! is within 90° − φ of that axis can be a mistake, so only the others need a place on the screen.
//! The angle is checked before each search, so a poor guess of φ costs time and nothing else.

use std::collections::VecDeque;

use super::Accelerator;
use super::screen::{SMALLEST_SQUARE, Scale, Screen};
use crate::Hyperplane;
use crate::perceptron::rows::Rows;
use crate::simd::{Kernel, QUAD, Quad};

/// The least sin φ, and the factor by which a row must clear it. Together they exceed anything that
/// rounding can do to the two angles.
const LEAST_SINE: f64 = 1e-3;
const CLEARANCE: f64 = 1.01;

pub(in crate::perceptron) struct WorkingSet {
    pub screen: Screen,
    /// The weights for which the list is complete, and its places in the cycle. None if it has all.
    near: Option<(Cone, Vec<usize>)>,
}

impl WorkingSet {
    pub fn new(
        kernel: impl Kernel,
        rows: &Rows,
        order: Option<&[usize]>,
        scale: Scale,
        cone: Option<Cone>,
        length: usize,
    ) -> Self {
        let Some(cone) = cone else {
            return Self { screen: Screen::of_all(kernel, rows, scale, order), near: None };
        };
        Accelerator::WorkingSet.note_use();
        let (mut screen, mut places) =
            (Screen::new(rows, scale, length), Vec::with_capacity(length));
        screen.pack(
            kernel,
            rows,
            order,
            #[inline(always)]
            |four, squared_norms| cone.filter(kernel, rows, four, squared_norms),
            |place| places.push(place),
        );
        Self { screen, near: Some((cone, places)) }
    }

    pub fn has_all(&self) -> bool {
        self.near.is_none()
    }

    /// Takes `plane` onto the screen, if all its mistakes are on the list, and says whether.
    #[inline(always)]
    pub fn load(&mut self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane) -> bool {
        let squared = rows.lifted_dot(kernel, plane, plane);
        if let Some((cone, _)) = &self.near
            && !cone.holds(kernel, rows, plane, squared)
        {
            return false;
        }
        self.screen.load_measured(kernel, rows, plane, squared, 0);
        true
    }

    #[inline(always)]
    pub fn place(&self, entry: usize) -> usize {
        self.near.as_ref().map_or(entry, |(_, places)| places[entry])
    }

    /// The first entry at `place` or after it.
    #[inline(always)]
    pub fn entry_from(&self, place: usize) -> usize {
        self.near.as_ref().map_or(place, |(_, places)| places.partition_point(|&at| at < place))
    }
}

/// The weights within φ of an axis. As on the screen, a threshold is one more coordinate.
pub(in crate::perceptron) struct Cone {
    /// Scaled so that with that coordinate it has length 1.
    axis: Hyperplane,
    /// θ·R², scaled likewise.
    required: f64,
    squared_sine: f64,
}

impl Cone {
    /// About `plane`, and `widening` times as wide as it takes to hold the `others`.
    #[inline(always)]
    pub fn about(
        kernel: impl Kernel,
        rows: &Rows,
        plane: &Hyperplane,
        others: &VecDeque<Hyperplane>,
        widening: f64,
    ) -> Option<Self> {
        let squared = rows.lifted_dot(kernel, plane, plane) + rows.required;
        let factor = (squared > SMALLEST_SQUARE).then_some(1.0 / squared.sqrt())?;
        let (axis, required) = (plane.clone().scaled(factor), rows.required * factor);
        let mut cone = Self { axis, required, squared_sine: LEAST_SINE.powi(2) };
        for other in others {
            let squared = rows.lifted_dot(kernel, other, other) + rows.required;
            let squared_sine = 1.0 - cone.squared_height(kernel, rows, other) / squared;
            cone.squared_sine = cone.squared_sine.max(widening * widening * squared_sine);
        }
        (cone.squared_sine < 1.0).then_some(cone)
    }

    /// The square of the weights' part along the axis, with its sign.
    #[inline(always)]
    fn squared_height(&self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane) -> f64 {
        let height = rows.lifted_dot(kernel, &self.axis, plane) + self.required;
        height * height.abs()
    }

    /// `squared` is the squared norm of the lifted weights.
    #[inline(always)]
    fn holds(&self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane, squared: f64) -> bool {
        let squared = squared + rows.required;
        squared > SMALLEST_SQUARE
            && self.squared_height(kernel, rows, plane) >= (1.0 - self.squared_sine) * squared
    }

    /// The squared norms of four rows, with −1 for those on which no weights in the cone can err.
    #[inline(always)]
    pub fn filter(
        &self,
        kernel: impl Kernel,
        rows: &Rows,
        four: [usize; QUAD],
        mut squared_norms: Quad,
    ) -> Quad {
        let margins = rows.margins(kernel, &self.axis, four);
        for (squared_norm, margin) in squared_norms.iter_mut().zip(margins) {
            let (height, squared) = (margin - self.required, *squared_norm + rows.required);
            let is_far = height * height.abs() > CLEARANCE.powi(2) * self.squared_sine * squared;
            *squared_norm = if is_far & (squared > SMALLEST_SQUARE) { -1.0 } else { *squared_norm };
        }
        squared_norms
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::Stream;
    use crate::simd::Portable;
    use crate::synthetic::{Generator, Recipe};

    #[test]
    fn no_weights_in_a_cone_err_on_the_rows_that_it_leaves_out() {
        let data = Recipe::new(Generator::RandomLabels { rows: 300, dimension: 1 })
            .sample(1)
            .unwrap()
            .train;
        let mut rng = Stream::Plane.of(1);
        let mut draw = || {
            Hyperplane::new(
                [rng.random_range(-9.0..9.0), 0.0, 0.0, 0.0],
                rng.random_range(-9.0..9.0),
            )
        };
        let mut vouched_for = 0;
        for (lift, threshold) in [(1.0, 0.0), (0.5, 0.0), (2.0, 0.2)] {
            let rows = Rows::new(&data, lift, threshold);
            for _ in 0..3000 {
                let (axis, other, plane) = (draw(), draw(), draw());
                let squared = rows.lifted_dot(Portable, &plane, &plane);
                let cone = Cone::about(Portable, &rows, &axis, &[other].into(), 1.0);
                if let Some(cone) = cone
                    && cone.holds(Portable, &rows, &plane, squared)
                {
                    let is_left_out = |&row: &usize| {
                        let squared_norms = rows.squared_norms(Portable, [row; QUAD]);
                        cone.filter(Portable, &rows, [row; QUAD], squared_norms)[0] < 0.0
                    };
                    for row in (0..300).filter(is_left_out) {
                        assert!(!rows.is_mistake(Portable, &plane, row));
                        vouched_for += 1;
                    }
                }
            }
        }
        assert!(vouched_for > 10_000);
    }
}
