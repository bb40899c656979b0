//! The search for the next mistake, where nearly all of PLA's time goes.

use rand::RngExt;

use super::Order;
use super::least::Least;
use super::rule::Rule;
use super::screen::{Scale, Screen, bits};
use crate::random::{Rng, Stream};
use crate::simd::{BLOCK, Kernel};
use crate::{DatasetView, Hyperplane};

/// Below this mean distance between mistakes, scoring rows one by one beats the screen.
const SHORT_GAP: f32 = 5.0;
/// While mistakes come that thick, so many rows are scored before the screen is asked.
const PATIENCE: usize = 16;
/// Packing costs about this many plain passes, so it waits until they have been spent.
const PASSES_BEFORE_PACKING: usize = 4;

pub(super) struct Mistakes<'a> {
    data: &'a DatasetView<'a>,
    order: Order,
    rule: Rule,
    least: Option<Least<'a>>,
    rng: Rng,
    permutation: Option<Vec<usize>>,
    /// The place in the cycle at which the search goes on.
    cursor: usize,
    screen: Option<Screen>,
    /// Rows still to be scored one by one before a screen is packed.
    rows_before_packing: usize,
    /// A running mean of the rows visited for each mistake.
    gap: f32,
    /// In random order, the screen's suspects in each block.
    suspects: Vec<u32>,
}

impl<'a> Mistakes<'a> {
    pub fn new(data: &'a DatasetView<'a>, order: Order, rule: Rule, seed: u64) -> Self {
        let mut rng = Stream::Visits.of(seed);
        let passes = if Screen::suits(data) { PASSES_BEFORE_PACKING } else { usize::MAX };
        Self {
            data,
            order,
            rule,
            least: (order == Order::Worst).then(|| Least::new(data, rule)),
            permutation: order.permutation(data.rows(), &mut rng),
            rng,
            cursor: 0,
            screen: None,
            rows_before_packing: passes.saturating_mul(data.rows()),
            gap: 0.0,
            suspects: Vec::new(),
        }
    }

    /// The next mistake of `plane`, if there is one, and how many rows a plain search scores.
    #[inline(always)]
    pub fn next(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> (Option<usize>, usize) {
        let rows = self.data.rows();
        if let Some(least) = &mut self.least {
            let (row, margin) = least.find(kernel, plane);
            return ((margin <= self.rule.required).then_some(row), rows);
        }
        if self.rows_before_packing == 0 && self.screen.is_none() && self.gap >= SHORT_GAP {
            let order = self.permutation.as_deref();
            self.screen = Some(Screen::new(self.data, order, self.rule, Scale::EachRow));
        }
        let (found, in_vain) = match self.order.has_passes() {
            true => (self.next_in_cycle(kernel, plane), rows),
            false => (self.next_at_random(kernel, plane), 2 * rows),
        };
        let Some((row, visited)) = found else { return (None, in_vain) };
        self.rows_before_packing = self.rows_before_packing.saturating_sub(visited);
        self.gap += (visited.min(256) as f32 - self.gap) / 32.0;
        (Some(row), visited)
    }

    #[inline(always)]
    fn row_at(&self, place: usize) -> usize {
        self.permutation.as_ref().map_or(place, |rows| rows[place])
    }

    /// The mistake, and the number of rows visited to find it.
    #[inline(always)]
    fn next_in_cycle(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> Option<(usize, usize)> {
        let (rows, start) = (self.data.rows(), self.cursor);
        let one_by_one = match self.screen {
            None => rows,
            Some(_) if self.gap < SHORT_GAP => PATIENCE,
            Some(_) => 0,
        };
        let after = |place: usize| if place + 1 == rows { 0 } else { place + 1 };
        for visited in 1..=one_by_one {
            let row = self.row_at(self.cursor);
            self.cursor = after(self.cursor);
            if self.rule.is_mistake(self.data, plane, row) {
                return Some((row, visited));
            }
        }

        self.screen.as_mut()?.load(kernel, plane);
        let screen = self.screen.as_ref()?;
        let mut block = self.cursor / BLOCK;
        let mut ahead = u32::MAX << (self.cursor % BLOCK);
        // The first block comes up again at the end, for its rows before the cursor.
        for _ in 0..=screen.blocks() {
            for bit in bits(screen.verdicts(kernel, block).suspect & ahead) {
                let place = block * BLOCK + bit;
                let row = self.row_at(place);
                if self.rule.is_mistake(self.data, plane, row) {
                    self.cursor = after(place);
                    let lap = if place < start { rows } else { 0 };
                    return Some((row, place + lap + 1 - start));
                }
            }
            block = if block + 1 == screen.blocks() { 0 } else { block + 1 };
            ahead = u32::MAX;
        }
        None
    }

    #[inline(always)]
    fn next_at_random(
        &mut self,
        kernel: impl Kernel,
        plane: &Hyperplane,
    ) -> Option<(usize, usize)> {
        let rows = self.data.rows();
        // Screening all rows costs about as much as scoring one in sixteen. After that, a draw
        // that misses costs one look at a bit.
        let screen_at = if self.gap as usize > rows / 16 { 0 } else { rows / 16 };
        self.suspects.clear();
        for draw in 0..rows {
            if let Some(screen) = self.screen.as_mut().filter(|_| draw == screen_at) {
                screen.load(kernel, plane);
                for block in 0..screen.blocks() {
                    self.suspects.push(screen.verdicts(kernel, block).suspect);
                }
            }
            let row = self.rng.random_range(0..rows);
            if self.is_mistake(plane, row) {
                return Some((row, draw + 1));
            }
        }
        let mut all = Vec::new();
        for row in 0..rows {
            if self.is_mistake(plane, row) {
                all.push(row);
            }
        }
        (!all.is_empty()).then(|| (all[self.rng.random_range(0..all.len())], 2 * rows))
    }

    #[inline(always)]
    fn is_mistake(&self, plane: &Hyperplane, row: usize) -> bool {
        let suspects = self.suspects.get(row / BLOCK).unwrap_or(&u32::MAX);
        suspects >> (row % BLOCK) & 1 == 1 && self.rule.is_mistake(self.data, plane, row)
    }
}
