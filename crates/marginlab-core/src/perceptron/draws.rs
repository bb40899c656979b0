//! The search for a mistake in random order.

use super::accelerate::screen::{Scale, Screen, bits};
use super::accelerate::search_length::SearchLength;
use super::lottery::Lottery;
use super::rows::Rows;
use super::run::Search;
use crate::Hyperplane;
use crate::random::Rng;
use crate::simd::{BLOCK, Kernel, QUAD};

/// Speed only. Packing costs about this many plain passes, so it waits until they have been spent.
const PASSES_BEFORE_PACKING: usize = 3;
/// Speed only. Screening this many rows costs as much as drawing and scoring one.
const ROWS_PER_DRAW: usize = 16;
/// Speed only. Rows are drawn so many at a time.
const AHEAD: usize = 128;

pub(super) struct Draws<'a> {
    rows: &'a Rows<'a>,
    upcoming: Upcoming<'a>,
    screen: Option<Screen>,
    /// Rows still to be scored one by one before a screen is packed.
    rows_before_packing: usize,
    search_length: SearchLength,
    /// The screen's suspects in each block, once it has been asked.
    suspects: Vec<u32>,
}

impl<'a> Draws<'a> {
    pub fn new(rows: &'a Rows<'a>, lottery: Lottery<'a>, rng: Rng) -> Self {
        let passes = if Screen::suits(rows) { PASSES_BEFORE_PACKING } else { usize::MAX };
        let rows_before_packing = passes.saturating_mul(rows.len());
        Self {
            rows,
            upcoming: Upcoming::new(lottery, rng),
            screen: None,
            rows_before_packing,
            search_length: SearchLength::default(),
            suspects: Vec::new(),
        }
    }

    #[inline(always)]
    fn draw(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> (Option<usize>, usize) {
        let (rows, count) = (self.rows, self.rows.len());
        let in_fours = rows.suit_fours(self.search_length.is_short());
        // Once all rows are screened, a draw that misses costs one look at a bit.
        let worth = count / ROWS_PER_DRAW;
        let screen_at = if self.search_length.exceeds(worth) { 0 } else { worth };
        self.suspects.clear();
        let mut draws = 0;
        while draws < count {
            if draws >= screen_at
                && self.suspects.is_empty()
                && let Some(screen) = &mut self.screen
            {
                screen.load(kernel, rows, plane, 0);
                for block in 0..screen.blocks() {
                    self.suspects.push(screen.verdicts(kernel, block, 0).suspect);
                }
            }
            self.upcoming.refill();
            let upcoming = self.upcoming.rows();
            let upcoming = &upcoming[..upcoming.len().min(count - draws)];
            let (found, length) = if !self.suspects.is_empty() {
                (self.first_mistake(kernel, plane, upcoming), upcoming.len())
            } else if in_fours && upcoming.len() >= QUAD {
                let margins = rows.margins(kernel, plane, rows.at(Some(upcoming), [0, 1, 2, 3]));
                (bits(kernel.up_to(margins, rows.required)).next(), QUAD)
            } else {
                (self.first_mistake(kernel, plane, &rows.at(Some(upcoming), [0])), 1)
            };
            if let Some(place) = found {
                let row = upcoming[place];
                self.upcoming.used += place + 1;
                return (Some(row), draws + place + 1);
            }
            self.upcoming.used += length;
            draws += length;
        }
        let mut all = Vec::new();
        for row in 0..count {
            if self.is_mistake(kernel, plane, row) {
                all.push(row);
            }
        }
        (self.upcoming.pick(&all), 2 * count)
    }

    #[inline(always)]
    fn first_mistake(
        &self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        rows: &[usize],
    ) -> Option<usize> {
        for (place, &row) in rows.iter().enumerate() {
            if self.is_mistake(kernel, plane, row) {
                return Some(place);
            }
        }
        None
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
        if self.rows_before_packing == 0 && self.screen.is_none() && !self.search_length.is_short()
        {
            self.screen = Some(Screen::of_all(kernel, self.rows, Scale::Mistakes, None));
        }
        let (row, visited) = self.draw(kernel, plane);
        self.rows_before_packing = self.rows_before_packing.saturating_sub(visited);
        self.search_length.record(visited);
        (row, visited)
    }
}

/// Rows that are drawn before they are needed, so that several can be fetched and scored at once.
struct Upcoming<'a> {
    lottery: Lottery<'a>,
    rows: Vec<usize>,
    used: usize,
    /// The stream before these rows were drawn, and after.
    before: Rng,
    after: Rng,
}

impl<'a> Upcoming<'a> {
    fn new(lottery: Lottery<'a>, rng: Rng) -> Self {
        Self { lottery, rows: Vec::with_capacity(AHEAD), used: 0, before: rng.clone(), after: rng }
    }

    #[inline(always)]
    fn rows(&self) -> &[usize] {
        &self.rows[self.used..]
    }

    /// Draws more if none is left.
    #[inline(always)]
    fn refill(&mut self) {
        if self.used == self.rows.len() {
            self.restart(self.after.clone());
            let mut rng = self.after.clone();
            self.rows.extend((0..AHEAD).map(|_| self.lottery.draw(&mut rng)));
            self.after = rng;
        }
    }

    /// One of these rows, as if no row had been drawn before it was used.
    fn pick(&mut self, rows: &[usize]) -> Option<usize> {
        let mut rng = self.before.clone();
        for _ in 0..self.used {
            self.lottery.draw(&mut rng);
        }
        let picked = self.lottery.draw_among(rows, &mut rng);
        self.restart(rng);
        picked
    }

    fn restart(&mut self, rng: Rng) {
        self.rows.clear();
        (self.used, self.before, self.after) = (0, rng.clone(), rng);
    }
}
