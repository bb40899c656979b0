//! Pocket's count of errors on the screen, for a batch of weights at a time.
//!
//! The updates do not depend on the pocket, so their weights can wait. Then each stretch of rows is
//! fetched from memory once, for all weights that are still in the running. Only the errors that
//! the screen is sure of are tallied, and the few weights that survive that get an exact count.

use std::ops::Range;

use super::best::Pocketed;
use super::rows::{Rows, copy};
use super::screen::{Scale, Screen, bits};
use crate::Hyperplane;
use crate::costs::Cost;
use crate::simd::{BLOCK, Kernel};

// All of these are for speed only.
/// The most weights in a batch, and the most values in them.
const BATCH: usize = 256;
const BATCH_VALUES: usize = 1 << 17;
/// A stretch of rows fits in this many bytes of the first cache.
const STRETCH_BYTES: usize = 16 << 10;
/// There are at least this many stretches, where the rows allow, so that losers drop out early.
const STRETCHES: usize = 12;
/// The most blocks in a stretch, and the bits of a row's rough cost: its tally fits in an `i32`.
const LONGEST_STRETCH: usize = 32;
const ROUGH_BITS: u32 = 20;

pub(super) struct Contest {
    /// The first `entered` are waiting, in the order of their updates.
    entrants: Vec<Hyperplane>,
    entered: usize,
    batch: usize,
    screen: Option<Screen>,
    /// For each row on the screen, the leading bits of its cost. Empty if all cost the same.
    rough_costs: Vec<[i32; BLOCK]>,
    rough_shift: u32,
    /// The entrant in the pocket, if it is one of this batch.
    holder: Option<usize>,
    /// Whether the last batch improved on the pocket.
    is_improving: bool,
}

/// Waiting weights, with the errors found so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entrant {
    errors: Cost,
    slot: usize,
}

impl Contest {
    pub fn new(rows: &Rows) -> Self {
        Self {
            entrants: Vec::new(),
            entered: 0,
            batch: (BATCH_VALUES / rows.data.features().max(1)).clamp(1, BATCH),
            screen: None,
            rough_costs: Vec::new(),
            rough_shift: 0,
            holder: None,
            is_improving: true,
        }
    }

    #[inline(always)]
    pub fn enter(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        plane: &Hyperplane,
        pocket: &mut Pocketed,
    ) {
        match self.entrants.get_mut(self.entered) {
            Some(entrant) => copy(entrant, plane),
            None => self.entrants.push(plane.clone()),
        }
        self.entered += 1;
        if self.entered == self.batch {
            self.settle(kernel, rows, pocket);
        }
    }

    /// Puts the best of the waiting weights in the pocket, if it is better.
    pub fn settle(&mut self, kernel: impl Kernel, rows: &Rows, pocket: &mut Pocketed) {
        if self.entered > 0 {
            kernel.apart(
                #[inline(always)]
                || self.judge(kernel, rows, pocket),
            );
        }
    }

    #[inline(always)]
    fn judge(&mut self, kernel: impl Kernel, rows: &Rows, pocket: &mut Pocketed) {
        if pocket.is_ranking_due() {
            pocket.rank(kernel, rows, &self.sum(rows));
            // Dropped first, so that there are never two in memory.
            self.screen = None;
        }
        let mut screen = self.screen.take().unwrap_or_else(|| self.pack(kernel, rows, pocket));
        for (slot, plane) in self.entrants[..self.entered].iter().enumerate() {
            screen.load(kernel, rows, plane, slot);
        }
        let mut field = Vec::from_iter((0..self.entered).map(|slot| Entrant { errors: 0, slot }));
        if self.is_improving {
            // A good count to beat ends all the others sooner.
            let favourite = field.swap_remove(self.favourite(kernel, rows));
            self.decide(kernel, rows, &screen, vec![favourite], pocket);
        }
        self.thin_out(kernel, &screen, &mut field, pocket.errors);
        field.sort_unstable();
        let rest = field.split_off(field.len().min(1));
        for field in [field, rest] {
            self.decide(kernel, rows, &screen, field, pocket);
        }
        self.is_improving = self.holder.take().is_some();
        (self.screen, self.entered) = (Some(screen), 0);
    }

    fn pack(&mut self, kernel: impl Kernel, rows: &Rows, pocket: &Pocketed) -> Screen {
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
        Screen::of_all(kernel, rows, Scale::Errors, Some(&pocket.ranking)).with_slots(self.batch)
    }

    /// The sum of the entrants: as good as their mean.
    #[inline(always)]
    fn sum(&self, rows: &Rows) -> Hyperplane {
        let mut sum = rows.zero();
        for entrant in &self.entrants[..self.entered] {
            sum.weights.iter_mut().zip(&entrant.weights).for_each(|(sum, weight)| *sum += weight);
            sum.bias += entrant.bias;
        }
        sum
    }

    /// The entrant that points most nearly along the mean weights.
    #[inline(always)]
    fn favourite(&self, kernel: impl Kernel, rows: &Rows) -> usize {
        let mean = self.sum(rows);
        let mut favourite = (f64::NEG_INFINITY, 0);
        for (slot, plane) in self.entrants[..self.entered].iter().enumerate() {
            let along = rows.lifted_dot(kernel, plane, &mean)
                / rows.lifted_dot(kernel, plane, plane).sqrt();
            if along > favourite.0 {
                favourite = (along, slot);
            }
        }
        favourite.1
    }

    /// Tallies each entrant's sure errors, and drops those that have more than `most`.
    #[inline(always)]
    fn thin_out(&self, kernel: impl Kernel, screen: &Screen, field: &mut Vec<Entrant>, most: Cost) {
        for blocks in stretches(screen) {
            let (pairs, odd) = field.as_chunks_mut::<2>();
            for pair in pairs {
                self.tally(kernel, screen, blocks.clone(), pair);
            }
            if let [last] = odd {
                self.tally(kernel, screen, blocks, std::array::from_mut(last));
            }
            field.retain(|entrant| entrant.errors <= most);
            if field.is_empty() {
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
        entrants: &mut [Entrant; N],
    ) {
        let (slots, mut tallies) = (entrants.map(|entrant| entrant.slot), [[0; 8]; N]);
        for block in blocks {
            let costs = self.rough_costs.get(block).unwrap_or(&[1; BLOCK]);
            let sums = screen.sums(kernel, block, slots);
            for entrant in 0..N {
                tallies[entrant] =
                    kernel.tally(tallies[entrant], sums[entrant], screen.surely_negative(), costs);
            }
        }
        for (entrant, tally) in entrants.iter_mut().zip(tallies) {
            entrant.errors += Cost::from(tally.iter().sum::<i32>()) << self.rough_shift;
        }
    }

    /// Whether it has fewer errors than the pocket so far, or as few and came earlier.
    #[inline(always)]
    fn leads(&self, entrant: &Entrant, pocket: &Pocketed) -> bool {
        (entrant.errors, entrant.slot) < (pocket.errors, self.holder.unwrap_or(0))
    }

    /// Counts exactly the errors of those that still lead, and pockets the best if it does then.
    #[inline(always)]
    fn decide(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        screen: &Screen,
        mut field: Vec<Entrant>,
        pocket: &mut Pocketed,
    ) {
        field.retain(|entrant| self.leads(entrant, pocket));
        field.iter_mut().for_each(|entrant| entrant.errors = 0);
        for blocks in stretches(screen) {
            if field.is_empty() {
                return;
            }
            for Entrant { errors, slot } in &mut field {
                for block in blocks.clone() {
                    let verdicts = screen.verdicts(kernel, block, *slot);
                    let row_at = |bit: usize| pocket.ranking[block * BLOCK + bit];
                    *errors += match pocket.costs.are_equal() {
                        true => Cost::from(verdicts.wrong.count_ones()),
                        false => pocket.costs.total(bits(verdicts.wrong).map(row_at)),
                    };
                    for row in bits(verdicts.suspect & !verdicts.wrong).map(row_at) {
                        let is_error = rows.is_error(kernel, &self.entrants[*slot], row);
                        *errors += Cost::from(is_error) * pocket.costs.of(row);
                    }
                }
            }
            field.retain(|entrant| self.leads(entrant, pocket));
        }
        if let Some(winner) = field.into_iter().min() {
            copy(&mut pocket.plane, &self.entrants[winner.slot]);
            (pocket.errors, self.holder) = (winner.errors, Some(winner.slot));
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
