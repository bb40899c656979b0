//! Pocket's count of training errors after each update.
//!
//! The count only matters while it is below the pocket's, so it stops there, and it looks at the
//! hardest rows first to get there sooner.

use super::averaged::Sums;
use super::rule::{Rule, is_error};
use super::running::RunningScores;
use super::screen::{Scale, Screen, bits};
use crate::costs::{Cost, Costs};
use crate::simd::{BLOCK, Kernel};
use crate::{DatasetView, Hyperplane};

/// Rows are ranked after this many updates, and again whenever the count has grown eightfold.
const FIRST_RANKING: u64 = 64;

pub(super) struct ErrorCounter<'a> {
    data: &'a DatasetView<'a>,
    /// The rows, hardest first.
    ranking: Vec<usize>,
    method: Method,
    updates: u64,
    next_ranking: u64,
    sums: Sums<'a>,
    rule: Rule,
    costs: Costs,
}

enum Method {
    Screened(Screen),
    Running(RunningScores),
    OneByOne,
}

impl<'a> ErrorCounter<'a> {
    pub fn new(data: &'a DatasetView<'a>, rule: Rule) -> Self {
        let method = if Screen::suits(data) {
            Method::Screened(Screen::new(data, None, rule, Scale::EachRow))
        } else {
            RunningScores::new(data).map_or(Method::OneByOne, Method::Running)
        };
        Self {
            data,
            ranking: (0..data.rows()).collect(),
            method,
            updates: 0,
            next_ranking: FIRST_RANKING,
            sums: Sums::new(data, rule),
            rule,
            costs: Costs::new(data),
        }
    }

    /// The errors of `plane`, which has just been updated on `row`, or any number from `limit`
    /// up if there are that many.
    #[inline(always)]
    pub fn count_up_to(
        &mut self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        row: usize,
        limit: Cost,
    ) -> Cost {
        let data = self.data;
        if let Method::Running(scores) = &mut self.method {
            return scores.count(data, &self.costs, plane, row);
        }
        self.updates += 1;
        self.sums.record(row, self.updates);
        if self.updates == self.next_ranking {
            self.rank(plane);
        }

        let mut errors = 0;
        if let Method::Screened(screen) = &mut self.method {
            screen.load(kernel, plane);
            for block in 0..screen.blocks() {
                let verdicts = screen.verdicts(kernel, block);
                let row_at = |bit: usize| self.ranking[block * BLOCK + bit];
                errors += match self.costs.are_equal() {
                    true => Cost::from(verdicts.wrong.count_ones()),
                    false => self.costs.total(bits(verdicts.wrong).map(row_at)),
                };
                for row in bits(verdicts.suspect & !verdicts.wrong).map(row_at) {
                    errors += Cost::from(is_error(data, plane, row)) * self.costs.of(row);
                }
                if errors >= limit {
                    break;
                }
            }
        } else {
            for &row in &self.ranking {
                errors += Cost::from(is_error(data, plane, row)) * self.costs.of(row);
                if errors >= limit {
                    break;
                }
            }
        }
        errors
    }

    /// Ranks rows by their margin under the averaged weights, which the current ones hover about.
    #[inline(never)]
    fn rank(&mut self, plane: &Hyperplane) {
        self.next_ranking *= 8;
        let mean = self.sums.mean(plane.clone(), self.updates).margins(self.data);
        // The order within a sixteenth of the rows hardly matters, so there is no full sort, and
        // rows stay in storage order there, which packs faster.
        let mut sample: Vec<f64> = mean.iter().step_by(mean.len().div_ceil(512)).copied().collect();
        sample.sort_by(f64::total_cmp);
        let cuts: [f64; 15] = std::array::from_fn(|cut| sample[(cut + 1) * sample.len() / 16]);
        let mut grades = vec![Vec::new(); cuts.len() + 1];
        for (row, margin) in mean.iter().enumerate() {
            grades[cuts.iter().filter(|&cut| cut < margin).count()].push(row);
        }
        self.ranking = grades.concat();
        if let Method::Screened(_) = self.method {
            // Dropped first, so that there are never two in memory.
            self.method = Method::OneByOne;
            self.method = Method::Screened(Screen::new(
                self.data,
                Some(&self.ranking),
                self.rule,
                Scale::EachRow,
            ));
        }
    }
}
