//! Every row's y·score − θ·R² in fixed point, for long runs on few rows.
//!
//! An update on the signed, lifted row zᵢ adds zᵢ·zⱼ to the y·score of each row j. With those
//! products in a table, their Gram matrix, a search reads no row and no weight. Only where rounding leaves the sign in
//! doubt is a row scored in `f64`, so the cache never changes an answer.

use super::Accelerator;
use super::screen::{SMALLEST_SQUARE, bits};
use crate::perceptron::rows::{Rows, row_at};
use crate::simd::{BLOCK, Kernel};
use crate::solver::row_cost;
use crate::{Hyperplane, theory};

/// R² in the cache's units, and so the most that an update moves a score by.
const UNIT: f64 = (1 << 19) as f64;
/// The rows are scored afresh after so many updates, which move a score by 2²⁹ at most.
const PERIOD: usize = 1 << 10;
/// Fresh scores are held within this, so that none overflows and a held one keeps its sign.
const LIMIT: f64 = (1 << 30) as f64;

// The rest is for speed only. Work is counted in values of a row that is scored.
/// The most rows, whose Gram matrix takes 4 MB.
const MOST_ROWS: usize = 1024;
/// Thanks to the screen, no search costs more than scoring this many rows.
const LONGEST_SEARCH: usize = 12;
/// Keeping the scores of so many rows is a unit of work.
const SCORES_PER_UNIT: usize = 2;

/// One for each row of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Scores([i32; BLOCK]);

pub(in crate::perceptron) struct ScoreCache {
    /// For each place in the cycle. Those past the last row stay at the limit.
    scores: Vec<Scores>,
    /// For each place, what an update on its row adds to the scores.
    gram: Vec<Scores>,
    squared_radius: f64,
    /// The most by which a score is off, until the rows are scored again.
    slack: i32,
    updates_left: usize,
    /// The place of the last mistake.
    last: usize,
}

impl ScoreCache {
    /// The updates after which to ask first whether one pays.
    pub const FIRST_CHECK: u64 = PERIOD as u64;

    /// Whether a cache would have paid for itself in so many updates, `search_length` visits apart.
    pub fn pays(rows: &Rows, updates: u64, search_length: usize) -> bool {
        let (count, work) = (rows.len(), row_cost(rows.data));
        let saving = (search_length.min(LONGEST_SEARCH) * work)
            .saturating_sub(work + count / SCORES_PER_UNIT);
        count <= MOST_ROWS
            && updates.saturating_mul(saving as u64) >= (count * count) as u64 * work as u64
    }

    /// None if the rows are too small for their products to be told from zero.
    pub fn new(kernel: impl Kernel, rows: &Rows, order: Option<&[usize]>) -> Option<Self> {
        let squared_radius = theory::squared_radius(rows.data, rows.lift);
        if squared_radius <= SMALLEST_SQUARE {
            return None;
        }
        Accelerator::ScoreCache.note_use();
        let (blocks, factor) = (rows.len().div_ceil(BLOCK), UNIT / squared_radius);
        let mut gram = vec![Scores([0; BLOCK]); rows.len() * blocks];
        for (place, products) in gram.chunks_mut(blocks).enumerate() {
            let mut update = rows.zero();
            rows.add(kernel, &mut update, row_at(order, place), 1.0);
            store(kernel, rows, order, &update, |margin| margin * factor, products);
        }
        let scores = vec![Scores([LIMIT as i32; BLOCK]); blocks];
        Some(Self { scores, gram, squared_radius, slack: 0, updates_left: 0, last: 0 })
    }

    /// The place of the first mistake from `cursor` on. Each plane that it is asked about must be
    /// the last one, updated on the row found.
    #[inline(always)]
    pub fn find(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        order: Option<&[usize]>,
        plane: &Hyperplane,
        cursor: usize,
    ) -> Option<usize> {
        let blocks = self.scores.len();
        if self.updates_left == 0 {
            self.refresh(kernel, rows, order, plane);
        } else {
            self.updates_left -= 1;
            let steps = &self.gram[self.last * blocks..][..blocks];
            for (scores, steps) in self.scores.iter_mut().zip(steps) {
                *scores = Scores(std::array::from_fn(|bit| scores.0[bit] + steps.0[bit]));
            }
        }
        let (mut block, mut ahead) = (cursor / BLOCK, u32::MAX << (cursor % BLOCK));
        for _ in 0..=blocks {
            let Scores(scores) = &self.scores[block];
            let suspects = kernel.at_most(std::array::from_fn(|bit| scores[bit]), self.slack);
            for bit in bits(suspects & ahead) {
                self.last = block * BLOCK + bit;
                if scores[bit] < -self.slack
                    || rows.is_mistake(kernel, plane, row_at(order, self.last))
                {
                    return Some(self.last);
                }
            }
            (block, ahead) = (if block + 1 == blocks { 0 } else { block + 1 }, u32::MAX);
        }
        None
    }

    /// Scores the rows afresh.
    #[inline(never)]
    fn refresh(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        order: Option<&[usize]>,
        plane: &Hyperplane,
    ) {
        let factor = UNIT / self.squared_radius;
        // In units of ε·R·‖w‖, each update rounds the weights by at most 1, and each score, whether
        // taken now or by the plain loop later, is off by at most the number of its terms.
        let norm = plane.norm().hypot(rows.lifted_bias(plane)) / self.squared_radius.sqrt();
        let roundings = (PERIOD + 3 * (rows.features + 2)) as f64;
        let slack = roundings * f64::EPSILON * (norm + PERIOD as f64) * UNIT;
        // Each term of a score is cut to a whole number. Past a quarter of the limit, a score
        // that was held there could mislead, so all rows are in doubt, for this search alone.
        let slack = slack + (PERIOD + 2) as f64;
        let limit = if slack < LIMIT / 4.0 { LIMIT } else { 0.0 };
        self.slack = slack.min(LIMIT / 4.0) as i32;
        self.updates_left = if limit > 0.0 { PERIOD } else { 0 };
        let score = |margin: f64| ((margin - rows.required) * factor).clamp(-limit, limit);
        store(kernel, rows, order, plane, score, &mut self.scores);
    }
}

/// Writes the fixed-point `score` that each row's y·score comes to.
fn store(
    kernel: impl Kernel,
    rows: &Rows,
    order: Option<&[usize]>,
    plane: &Hyperplane,
    score: impl Fn(f64) -> f64,
    target: &mut [Scores],
) {
    let mut margins = vec![0.0; rows.len()];
    kernel.apart(
        #[inline(always)]
        || rows.fill_margins(kernel, plane, 0, &mut margins),
    );
    for place in 0..rows.len() {
        target[place / BLOCK].0[place % BLOCK] = score(margins[row_at(order, place)]) as i32;
    }
}
