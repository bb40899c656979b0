//! Pocket's count of errors on the screen, for a batch of weights at a time.
//!
//! The updates do not depend on the pocket, so their weights can wait. Then each stretch of rows is
//! fetched from memory once, for all weights that are still candidates. Only the errors that
//! the screen is sure of are tallied, and the few weights that survive that get an exact count.

use std::ops::Range;

use super::Accelerator;
use super::incumbent::Incumbent;
use super::screen::{Scale, Screen, bits};
use crate::Hyperplane;
use crate::costs::Cost;
use crate::perceptron::rows::{Rows, copy};
use crate::simd::{BLOCK, Kernel};

// All of these are for speed only.
/// The most weights in a batch, and the most values in them.
const BATCH: usize = 256;
const BATCH_VALUES: usize = 1 << 17;
/// A stretch of rows fits in this many bytes of the first cache.
const STRETCH_BYTES: usize = 16 << 10;
/// There are at least this many stretches, where the rows allow, so that poor weights drop out early.
const STRETCHES: usize = 12;
/// The most blocks in a stretch, and the bits of a row's rough cost: its tally fits in an `i32`.
const LONGEST_STRETCH: usize = 32;
const ROUGH_BITS: u32 = 20;

pub(in crate::perceptron) struct Batch {
    /// The first `waiting` are waiting, in the order of their updates.
    planes: Vec<Hyperplane>,
    waiting: usize,
    capacity: usize,
    screen: Option<Screen>,
    /// For each row on the screen, the leading bits of its cost. Empty if all cost the same.
    rough_costs: Vec<[i32; BLOCK]>,
    rough_shift: u32,
    /// The candidate in the pocket, if it is one of this batch.
    pocketed: Option<usize>,
    /// Whether the last batch improved on the pocket.
    is_improving: bool,
}

/// Waiting weights, with the errors found so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    errors: Cost,
    slot: usize,
}

impl Batch {
    pub fn new(rows: &Rows) -> Self {
        Self {
            planes: Vec::new(),
            waiting: 0,
            capacity: (BATCH_VALUES / rows.data.features().max(1)).clamp(1, BATCH),
            screen: None,
            rough_costs: Vec::new(),
            rough_shift: 0,
            pocketed: None,
            is_improving: true,
        }
    }

    #[inline(always)]
    pub fn push(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        plane: &Hyperplane,
        pocket: &mut Incumbent,
    ) {
        match self.planes.get_mut(self.waiting) {
            Some(candidate) => copy(candidate, plane),
            None => self.planes.push(plane.clone()),
        }
        self.waiting += 1;
        if self.waiting == self.capacity {
            self.flush(kernel, rows, pocket);
        }
    }

    /// Puts the best of the waiting weights in the pocket, if it is better.
    pub fn flush(&mut self, kernel: impl Kernel, rows: &Rows, pocket: &mut Incumbent) {
        if self.waiting > 0 {
            Accelerator::Batch.note_use();
            kernel.apart(
                #[inline(always)]
                || self.count_errors(kernel, rows, pocket),
            );
        }
    }

    #[inline(always)]
    fn count_errors(&mut self, kernel: impl Kernel, rows: &Rows, pocket: &mut Incumbent) {
        if pocket.is_ranking_due() {
            pocket.rank(kernel, rows, &self.sum(rows));
            // Dropped first, so that there are never two in memory.
            self.screen = None;
        }
        let mut screen = self.screen.take().unwrap_or_else(|| self.pack(kernel, rows, pocket));
        for (slot, plane) in self.planes[..self.waiting].iter().enumerate() {
            screen.load(kernel, rows, plane, slot);
        }
        let mut candidates =
            Vec::from_iter((0..self.waiting).map(|slot| Candidate { errors: 0, slot }));
        if self.is_improving {
            // A good count to beat ends all the others sooner.
            let likeliest = candidates.swap_remove(self.likeliest(kernel, rows));
            self.count_exactly(kernel, rows, &screen, vec![likeliest], pocket);
        }
        self.prune(kernel, &screen, &mut candidates, pocket.errors);
        candidates.sort_unstable();
        let rest = candidates.split_off(candidates.len().min(1));
        for candidates in [candidates, rest] {
            self.count_exactly(kernel, rows, &screen, candidates, pocket);
        }
        self.is_improving = self.pocketed.take().is_some();
        (self.screen, self.waiting) = (Some(screen), 0);
    }

    fn pack(&mut self, kernel: impl Kernel, rows: &Rows, pocket: &Incumbent) -> Screen {
        if !pocket.costs.are_equal() {
            let cost = |&row: &usize| pocket.costs.of(row);
            let heaviest = pocket.ranking.iter().map(cost).max().unwrap_or(1);
            self.rough_shift = (heaviest.ilog2() + 1).saturating_sub(ROUGH_BITS);
            let blocks = pocket.ranking.chunks(BLOCK).map(|block| {
                std::array::from_fn(|bit| {
                    (block.get(bit).map_or(0, cost) >> self.rough_shift) as i32
                })
            });
            self.rough_costs = blocks.collect();
        }
        Screen::of_all(kernel, rows, Scale::Errors, Some(&pocket.ranking)).with_slots(self.capacity)
    }

    /// The sum of the planes: as good as their mean.
    #[inline(always)]
    fn sum(&self, rows: &Rows) -> Hyperplane {
        let mut sum = rows.zero();
        for candidate in &self.planes[..self.waiting] {
            sum.weights.iter_mut().zip(&candidate.weights).for_each(|(sum, weight)| *sum += weight);
            sum.bias += candidate.bias;
        }
        sum
    }

    /// The candidate that points most nearly along the mean weights.
    #[inline(always)]
    fn likeliest(&self, kernel: impl Kernel, rows: &Rows) -> usize {
        let mean = self.sum(rows);
        let mut likeliest = (f64::NEG_INFINITY, 0);
        for (slot, plane) in self.planes[..self.waiting].iter().enumerate() {
            let along = rows.lifted_dot(kernel, plane, &mean)
                / rows.lifted_dot(kernel, plane, plane).sqrt();
            if along > likeliest.0 {
                likeliest = (along, slot);
            }
        }
        likeliest.1
    }

    /// Tallies each candidate's sure errors, and drops those that have more than `most`.
    #[inline(always)]
    fn prune(
        &self,
        kernel: impl Kernel,
        screen: &Screen,
        candidates: &mut Vec<Candidate>,
        most: Cost,
    ) {
        for blocks in stretches(screen) {
            let (pairs, odd) = candidates.as_chunks_mut::<2>();
            for pair in pairs {
                self.tally(kernel, screen, blocks.clone(), pair);
            }
            if let [last] = odd {
                self.tally(kernel, screen, blocks, std::array::from_mut(last));
            }
            candidates.retain(|candidate| candidate.errors <= most);
            if candidates.is_empty() {
                break;
            }
        }
    }

    #[inline(always)]
    fn tally<const N: usize>(
        &self,
        kernel: impl Kernel,
        screen: &Screen,
        blocks: Range<usize>,
        planes: &mut [Candidate; N],
    ) {
        let (slots, mut tallies) = (planes.map(|candidate| candidate.slot), [[0; 8]; N]);
        for block in blocks {
            let costs = self.rough_costs.get(block).unwrap_or(&[1; BLOCK]);
            let sums = screen.sums(kernel, block, slots);
            for candidate in 0..N {
                tallies[candidate] = kernel.tally(
                    tallies[candidate],
                    sums[candidate],
                    screen.surely_negative(),
                    costs,
                );
            }
        }
        for (candidate, tally) in planes.iter_mut().zip(tallies) {
            candidate.errors += Cost::from(tally.iter().sum::<i32>()) << self.rough_shift;
        }
    }

    /// Whether it has fewer errors than the pocket so far, or as few and came earlier.
    #[inline(always)]
    fn beats(&self, candidate: &Candidate, pocket: &Incumbent) -> bool {
        (candidate.errors, candidate.slot) < (pocket.errors, self.pocketed.unwrap_or(0))
    }

    /// Counts exactly the errors of those that may still beat the pocket, and pockets the best if it does then.
    #[inline(always)]
    fn count_exactly(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        screen: &Screen,
        mut candidates: Vec<Candidate>,
        pocket: &mut Incumbent,
    ) {
        candidates.retain(|candidate| self.beats(candidate, pocket));
        candidates.iter_mut().for_each(|candidate| candidate.errors = 0);
        for blocks in stretches(screen) {
            if candidates.is_empty() {
                return;
            }
            for Candidate { errors, slot } in &mut candidates {
                for block in blocks.clone() {
                    let verdicts = screen.verdicts(kernel, block, *slot);
                    let row_at = |bit: usize| pocket.ranking[block * BLOCK + bit];
                    *errors += match pocket.costs.are_equal() {
                        true => Cost::from(verdicts.wrong.count_ones()),
                        false => pocket.costs.total(bits(verdicts.wrong).map(row_at)),
                    };
                    for row in bits(verdicts.suspect & !verdicts.wrong).map(row_at) {
                        let is_error = rows.is_error(kernel, &self.planes[*slot], row);
                        *errors += Cost::from(is_error) * pocket.costs.of(row);
                    }
                }
            }
            candidates.retain(|candidate| self.beats(candidate, pocket));
        }
        if let Some(best) = candidates.into_iter().min() {
            copy(&mut pocket.plane, &self.planes[best.slot]);
            (pocket.errors, self.pocketed) = (best.errors, Some(best.slot));
        }
    }
}

/// The screen's blocks, a few at a time.
#[inline(always)]
fn stretches(screen: &Screen) -> impl Iterator<Item = Range<usize>> {
    let (blocks, cached) = (screen.blocks(), STRETCH_BYTES / screen.block_bytes());
    let length = cached.min(blocks / STRETCHES).clamp(1, LONGEST_STRETCH);
    (0..blocks).step_by(length).map(move |start| start..blocks.min(start + length))
}
