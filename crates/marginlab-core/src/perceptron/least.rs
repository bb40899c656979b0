//! The rows with the least y·score: the one that the worst order picks, and those that the smooth
//! perceptron's softmax does not round away.

use super::rule::{Rule, margin};
use super::screen::{Scale, Screen, bits};
use crate::simd::{BLOCK, Kernel};
use crate::{DatasetView, Hyperplane, theory};

pub(super) struct Least<'a> {
    data: &'a DatasetView<'a>,
    scores: Scores,
}

/// Every row's y·score under the latest plane.
enum Scores {
    Screened { screen: Screen, sums: Vec<[i32; BLOCK]>, least: i32 },
    Exact { margins: Vec<f64>, least: f64 },
}

impl<'a> Least<'a> {
    pub fn new(data: &'a DatasetView<'a>, rule: Rule) -> Self {
        let scores = if Screen::suits(data) {
            let scale = Scale::Common { squared_radius: theory::squared_radius(data, rule.lift) };
            let screen = Screen::new(data, None, rule.without_threshold(), scale);
            Scores::Screened { sums: vec![[0; BLOCK]; screen.blocks()], screen, least: 0 }
        } else {
            Scores::Exact { margins: vec![0.0; data.rows()], least: 0.0 }
        };
        Self { data, scores }
    }

    /// The earliest row with the least y·score, and that score.
    #[inline(always)]
    pub fn find(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> (usize, f64) {
        match &mut self.scores {
            Scores::Screened { screen, sums, least } => {
                screen.load(kernel, plane);
                let mut lanes = [i32::MAX; BLOCK];
                for (block, sums) in sums.iter_mut().enumerate() {
                    *sums = screen.sums(kernel, block);
                    for (lane, &sum) in lanes.iter_mut().zip(&*sums) {
                        *lane = sum.min(*lane);
                    }
                }
                *least = lanes.into_iter().fold(i32::MAX, i32::min);
            }
            Scores::Exact { margins, least } => {
                *least = f64::INFINITY;
                for (row, entry) in margins.iter_mut().enumerate() {
                    *entry = margin(self.data, plane, row);
                    *least = least.min(*entry);
                }
            }
        }
        let mut worst = (0, f64::INFINITY);
        self.for_each_within(
            kernel,
            plane,
            0.0,
            #[inline(always)]
            |row, margin| {
                if margin < worst.1 {
                    worst = (row, margin);
                }
            },
        );
        worst
    }

    /// After [`Self::find`], calls `visit` in order with each row whose y·score is within `width`
    /// of the least, perhaps with a few more, and with that score.
    #[inline(always)]
    pub fn for_each_within(
        &self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        width: f64,
        mut visit: impl FnMut(usize, f64),
    ) {
        match &self.scores {
            Scores::Screened { screen, sums, least } => {
                let limit = match screen.spread(width) {
                    i32::MAX => i32::MAX,
                    spread => least.saturating_add(spread),
                };
                for (block, &sums) in sums.iter().enumerate() {
                    for bit in bits(kernel.at_most(sums, limit) & screen.present(block)) {
                        let row = block * BLOCK + bit;
                        visit(row, margin(self.data, plane, row));
                    }
                }
            }
            Scores::Exact { margins, least } => {
                for (row, &margin) in margins.iter().enumerate() {
                    if margin - least <= width {
                        visit(row, margin);
                    }
                }
            }
        }
    }
}
