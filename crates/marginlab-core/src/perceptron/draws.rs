//! The search for a mistake in random order.

use rand::RngExt;

use super::rows::Rows;
use super::run::Search;
use super::screen::{Gap, Scale, Screen};
use crate::Hyperplane;
use crate::random::Rng;
use crate::simd::{BLOCK, Kernel};

/// Speed only. Packing costs about this many plain passes, so it waits until they have been spent.
const PASSES_BEFORE_PACKING: usize = 3;
/// Speed only. Screening this many rows costs as much as drawing and scoring one.
const ROWS_PER_DRAW: usize = 16;

pub(super) struct Draws<'a> {
    rows: &'a Rows<'a>,
    rng: Rng,
    screen: Option<Screen>,
    /// Rows still to be scored one by one before a screen is packed.
    rows_before_packing: usize,
    gap: Gap,
    /// The screen's suspects in each block, once it has been asked.
    suspects: Vec<u32>,
}

impl<'a> Draws<'a> {
    pub fn new(rows: &'a Rows<'a>, rng: Rng) -> Self {
        let passes = if Screen::suits(rows) { PASSES_BEFORE_PACKING } else { usize::MAX };
        let rows_before_packing = passes.saturating_mul(rows.len());
        Self {
            rows,
            rng,
            screen: None,
            rows_before_packing,
            gap: Gap::default(),
            suspects: Vec::new(),
        }
    }

    #[inline(always)]
    fn draw(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> (Option<usize>, usize) {
        let count = self.rows.len();
        // Once all rows are screened, a draw that misses costs one look at a bit.
        let worth = count / ROWS_PER_DRAW;
        let screen_at = if self.gap.exceeds(worth) { 0 } else { worth };
        self.suspects.clear();
        for draw in 0..count {
            if draw == screen_at
                && let Some(screen) = &mut self.screen
            {
                screen.load(kernel, self.rows, plane, 0);
                for block in 0..screen.blocks() {
                    self.suspects.push(screen.verdicts(kernel, block, 0).suspect);
                }
            }
            let row = self.rng.random_range(0..count);
            if self.is_mistake(kernel, plane, row) {
                return (Some(row), draw + 1);
            }
        }
        let mut all = Vec::new();
        for row in 0..count {
            if self.is_mistake(kernel, plane, row) {
                all.push(row);
            }
        }
        ((!all.is_empty()).then(|| all[self.rng.random_range(0..all.len())]), 2 * count)
    }

    #[inline(always)]
    fn is_mistake(&self, kernel: impl Kernel, plane: &Hyperplane, row: usize) -> bool {
        let suspects = self.suspects.get(row / BLOCK).unwrap_or(&u32::MAX);
        suspects >> (row % BLOCK) & 1 == 1 && self.rows.is_mistake(kernel, plane, row)
    }
}

impl Search for Draws<'_> {
    #[inline(always)]
    fn next(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> (Option<usize>, usize) {
        if self.rows_before_packing == 0 && self.screen.is_none() && !self.gap.is_short() {
            self.screen = Some(Screen::of_all(kernel, self.rows, Scale::Mistakes, None));
        }
        let (row, visited) = self.draw(kernel, plane);
        self.rows_before_packing = self.rows_before_packing.saturating_sub(visited);
        self.gap.record(visited);
        (row, visited)
    }
}
