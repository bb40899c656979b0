//! Rounding rows into a screen's blocks.

use super::{Scale, Screen, factor_for};
use crate::perceptron::rows::{Rows, row_at};
use crate::simd::{BLOCK, Kernel, Pairs, QUAD, Quad, in_streams, round};

impl Screen {
    /// The screen of all rows, in this order or as they are stored.
    pub fn of_all(kernel: impl Kernel, rows: &Rows, scale: Scale, order: Option<&[usize]>) -> Self {
        let mut screen = Self::new(rows, scale, rows.len());
        screen.pack(
            kernel,
            rows,
            order,
            #[inline(always)]
            |_, squared_norms| squared_norms,
            |_| (),
        );
        screen
    }

    /// Fills an empty screen with some of the rows, and tells `packed` their places in the `order`.
    /// `choose` is given four rows and their squared norms, and makes negative those to leave out.
    pub fn pack(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        order: Option<&[usize]>,
        choose: impl Fn([usize; QUAD], Quad) -> Quad,
        mut packed: impl FnMut(usize),
    ) {
        let stretch = rows.stretch();
        let mut squared_norms = vec![0.0; stretch];
        let (mut waiting, mut count) = (vec![(0, 0.0); stretch + BLOCK], 0);
        kernel.apart(
            #[inline(always)]
            || {
                for first in (0..rows.len()).step_by(stretch) {
                    let squared_norms = &mut squared_norms[..stretch.min(rows.len() - first)];
                    in_streams(
                        first,
                        squared_norms,
                        #[inline(always)]
                        |places| {
                            let four = rows.at(order, places);
                            choose(four, rows.squared_norms(kernel, four))
                        },
                    );
                    for (place, &squared_norm) in (first..).zip(&*squared_norms) {
                        waiting[count] = (place, squared_norm);
                        count += usize::from(squared_norm >= 0.0);
                    }
                    let is_last = first + stretch >= rows.len();
                    let ready = if is_last { count } else { count - count % BLOCK };
                    for block in waiting[..ready].chunks(BLOCK) {
                        block.iter().for_each(|&(place, _)| packed(place));
                        self.push(kernel, rows, order, block);
                    }
                    waiting.copy_within(ready..count, 0);
                    count -= ready;
                }
            },
        );
    }

    /// Adds a block, from its rows' places and squared norms.
    #[inline(always)]
    fn push(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        order: Option<&[usize]>,
        entries: &[(usize, f64)],
    ) {
        // Rows that are lacking have a factor of zero.
        let (mut members, mut signs, mut sizes) = ([0; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
        for (bit, &(place, squared_norm)) in entries.iter().enumerate().take(BLOCK) {
            members[bit] = row_at(order, place);
            signs[bit] = rows.sign(members[bit]);
            sizes[bit] = match self.scale {
                Scale::Errors | Scale::Mistakes => squared_norm + self.offset * self.offset,
                Scale::Order { squared_radius } => squared_radius,
            };
        }
        let mut factors = signs;
        for (size, factor) in sizes.iter_mut().zip(&mut factors) {
            *size = factor_for(*size);
            *factor *= *size;
        }
        // A dense row's last quad may reach one pair further than the block.
        let block = self.pairs.grow(self.width + 1);
        if rows.is_sparse {
            for (bit, &row) in members[..entries.len()].iter().enumerate() {
                rows.data.row(row).for_each(|feature, x| {
                    block[feature / 2][bit][feature % 2] = round(x * factors[bit]);
                });
            }
        } else {
            for group in 0..BLOCK / QUAD {
                let four = rows.dense.gather(members.as_chunks().0[group]);
                kernel.pack(four, factors.as_chunks().0[group], block, group);
            }
        }
        // Whatever was read past a row's end and is not overwritten meets weights of zero.
        set_coordinate(block, rows.features, &factors, rows.lift);
        if self.offset > 0.0 {
            set_coordinate(block, rows.features + 1, &sizes, -self.offset);
        }
        self.pairs.pop();
        self.rows += entries.len();
    }
}

/// Gives each row of a block the coordinate `value`, times its factor.
#[inline(always)]
fn set_coordinate(block: &mut [Pairs], coordinate: usize, factors: &[f64; BLOCK], value: f64) {
    for (pair, factor) in block[coordinate / 2].iter_mut().zip(factors) {
        pair[coordinate % 2] = round(factor * value);
    }
}
