//! The pocket: the weights with the fewest training errors so far.
//!
//! A count only matters while it is below the pocket's, so it stops there, and it looks at the
//! hardest rows first to get there sooner.

use super::contest::Contest;
use super::mean::Mean;
use super::rows::{Rows, copy};
use super::running::RunningScores;
use super::screen::Screen;
use crate::Hyperplane;
use crate::costs::{Cost, Costs};
use crate::simd::Kernel;

// All of these are for speed only.
/// Rows are ranked once there have been this many updates, and again whenever their number has
/// grown by [`RANKING_GROWTH`].
const FIRST_RANKING: u64 = 64;
const RANKING_GROWTH: u64 = 16;
/// Rows are ranked into so many grades, whose limits come from a sample of this size.
const GRADES: usize = 16;
const SAMPLE: usize = 512;
/// Adding a stored value to a weight takes as long as copying this many weights.
const COPIES_PER_ADDITION: usize = 8;

pub(super) struct Best {
    pocket: Pocketed,
    judge: Judge,
    /// The rows added since the pocket's weights were taken, while replaying them beats a copy.
    pending: Vec<usize>,
    replay_limit: usize,
}

/// The best weights so far, and what it takes to count another's errors.
pub(super) struct Pocketed {
    pub plane: Hyperplane,
    pub errors: Cost,
    pub costs: Costs,
    /// The rows, hardest first.
    pub ranking: Vec<usize>,
    updates: u64,
    next_ranking: u64,
}

enum Judge {
    Screened(Contest),
    Running(RunningScores),
    OneByOne(Mean),
}

impl Best {
    pub fn new(rows: &Rows) -> Self {
        let data = rows.data;
        let judge = match Screen::suits(rows) {
            true => Judge::Screened(Contest::new(rows)),
            false => RunningScores::new(data)
                .map_or_else(|| Judge::OneByOne(Mean::new(rows)), Judge::Running),
        };
        let pocket = Pocketed {
            plane: rows.zero(),
            errors: Cost::MAX,
            costs: Costs::new(data),
            ranking: (0..rows.len()).collect(),
            updates: 0,
            next_ranking: FIRST_RANKING,
        };
        let additions = (COPIES_PER_ADDITION * data.stored_values()).max(1);
        let replay_limit = data.rows() * data.features() / additions;
        Self { pocket, judge, pending: Vec::new(), replay_limit }
    }

    /// `plane` has just been updated on `row`.
    #[inline(always)]
    pub fn offer(&mut self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane, row: usize) {
        let pocket = &mut self.pocket;
        pocket.updates += 1;
        let errors = match &mut self.judge {
            Judge::Screened(contest) => return contest.enter(kernel, rows, plane, pocket),
            Judge::Running(scores) => {
                scores.follow(rows.data, plane, row);
                scores.errors(kernel, rows, &pocket.costs, plane)
            }
            Judge::OneByOne(mean) => {
                mean.record(kernel, rows, row, pocket.updates);
                if pocket.is_ranking_due() {
                    pocket.rank(kernel, rows, &mean.so_far(plane.clone()));
                }
                pocket.count(kernel, rows, plane)
            }
        };
        if self.pending.len() <= self.replay_limit {
            self.pending.push(row);
        }
        if errors < pocket.errors {
            pocket.errors = errors;
            if self.pending.len() > self.replay_limit {
                copy(&mut pocket.plane, plane);
            } else {
                for &row in &self.pending {
                    rows.add(kernel, &mut pocket.plane, row, 1.0);
                }
            }
            self.pending.clear();
        }
    }

    /// The best of all weights offered.
    pub fn plane(&mut self, kernel: impl Kernel, rows: &Rows) -> &mut Hyperplane {
        if let Judge::Screened(contest) = &mut self.judge {
            contest.settle(kernel, rows, &mut self.pocket);
        }
        &mut self.pocket.plane
    }
}

impl Pocketed {
    /// The errors of `plane`, or any number from the pocket's up if there are that many.
    #[inline(always)]
    fn count(&self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane) -> Cost {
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
