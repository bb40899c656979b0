//! The weights in the pocket, which every later update's must beat.
//!
//! A count of errors only matters while it is below theirs, so it stops there, and it looks at the
//! hardest rows first to get there sooner.

use super::Accelerator;
use crate::Hyperplane;
use crate::costs::{Cost, Costs};
use crate::perceptron::rows::Rows;
use crate::simd::Kernel;

// All of these are for speed only.
/// Rows are ranked once there have been this many updates, and again whenever their number has
/// grown by [`RANKING_GROWTH`].
const FIRST_RANKING: u64 = 64;
const RANKING_GROWTH: u64 = 16;
/// Rows are ranked into so many grades, whose limits come from a sample of this size.
const GRADES: usize = 16;
const SAMPLE: usize = 512;

/// The best weights so far, and what it takes to count another's errors.
pub(in crate::perceptron) struct Incumbent {
    pub plane: Hyperplane,
    pub errors: Cost,
    pub costs: Costs,
    /// The rows, hardest first.
    pub ranking: Vec<usize>,
    pub updates: u64,
    next_ranking: u64,
}

impl Incumbent {
    pub fn new(rows: &Rows) -> Self {
        Self {
            plane: rows.zero(),
            errors: Cost::MAX,
            costs: Costs::new(rows.data),
            ranking: (0..rows.len()).collect(),
            updates: 0,
            next_ranking: FIRST_RANKING,
        }
    }

    /// The errors of `plane`, or any number from the pocket's up if there are that many.
    #[inline(always)]
    pub fn count(&self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane) -> Cost {
        let mut errors = 0;
        for &row in &self.ranking {
            errors += Cost::from(rows.is_error(kernel, plane, row)) * self.costs.of(row);
            if errors >= self.errors {
                break;
            }
        }
        errors
    }

    #[inline(always)]
    pub fn is_ranking_due(&self) -> bool {
        self.updates >= self.next_ranking
    }

    /// Ranks the rows by their margin under the `mean` of recent weights, which hover about it.
    pub fn rank(&mut self, kernel: impl Kernel, rows: &Rows, mean: &Hyperplane) {
        Accelerator::Ranking.note_use();
        self.next_ranking = RANKING_GROWTH * self.updates;
        kernel.apart(
            #[inline(always)]
            || self.grade(kernel, rows, mean),
        );
    }

    /// The order within a grade hardly matters, so rows stay in storage order there.
    #[inline(always)]
    fn grade(&mut self, kernel: impl Kernel, rows: &Rows, mean: &Hyperplane) {
        let mut sample = Vec::new();
        for row in (0..rows.len()).step_by(rows.len().div_ceil(SAMPLE)) {
            sample.push(rows.margin(kernel, mean, row));
        }
        sample.sort_unstable_by(f64::total_cmp);
        let mut floors = [f64::INFINITY; GRADES];
        for grade in 1..GRADES {
            floors[grade] = sample[grade * sample.len() / GRADES];
        }
        let (mut grades, mut starts) = (vec![0u8; rows.len()], [0; GRADES + 1]);
        let mut margins = vec![0.0; rows.stretch()];
        let stretch = margins.len();
        for (first, grades) in (0..).step_by(stretch).zip(grades.chunks_mut(stretch)) {
            rows.fill_margins(kernel, mean, first, &mut margins[..grades.len()]);
            for (grade, &margin) in grades.iter_mut().zip(&margins) {
                for &floors in floors.as_chunks().0 {
                    *grade += kernel.up_to(floors, margin).count_ones() as u8;
                }
                starts[usize::from(*grade) + 1] += 1;
            }
        }
        for grade in 1..GRADES {
            starts[grade] += starts[grade - 1];
        }
        for (row, grade) in grades.into_iter().map(usize::from).enumerate() {
            self.ranking[starts[grade]] = row;
            starts[grade] += 1;
        }
    }
}
