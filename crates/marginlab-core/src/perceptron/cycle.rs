//! The search for the next mistake in a cycle through the rows.

use std::ops::Range;

use super::rows::Rows;
use super::run::Search;
use super::screen::{Gap, Scale, bits};
use super::shortlist::{Planner, Shortlist};
use crate::Hyperplane;
use crate::simd::{BLOCK, Kernel, QUAD};

/// Speed only. While mistakes come thick, so many rows are scored before the screen is asked.
const PATIENCE: usize = 16;
/// Speed only. Up to this many features, scoring four rows pays even if the first is a mistake.
const SHORT_ROW: usize = 40;
/// Speed only. Rows are fetched so many values before they are scored.
const LOOK_AHEAD: usize = 1024;

pub(super) struct Cycle<'a> {
    rows: &'a Rows<'a>,
    /// The row at each place, unless they are in stored order.
    permutation: Option<Vec<usize>>,
    /// The place at which the search goes on.
    cursor: usize,
    gap: Gap,
    shortlist: Option<Shortlist>,
    /// The first entry of the shortlist from the cursor on, if that is known.
    entry: Option<usize>,
    planner: Planner,
}

impl<'a> Cycle<'a> {
    pub fn new(rows: &'a Rows<'a>, permutation: Option<Vec<usize>>) -> Self {
        let (gap, planner) = (Gap::default(), Planner::new(rows, Scale::Mistakes));
        Self { rows, permutation, cursor: 0, gap, shortlist: None, entry: None, planner }
    }

    /// The first mistake at these places, by their scores.
    #[inline(always)]
    fn score(
        &self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        mut places: Range<usize>,
    ) -> Option<usize> {
        let (rows, order) = (self.rows, self.permutation.as_deref());
        let in_fours = !rows.is_sparse && (rows.features <= SHORT_ROW || !self.gap.is_short());
        if let (true, Some(order)) = (in_fours, order) {
            for &four in order[places.clone()].as_chunks().0 {
                if let Some(lane) = rows.gather(four).first_mistake(kernel, plane, rows.required) {
                    return Some(places.start + lane);
                }
                places.start += QUAD;
            }
        } else if in_fours {
            while places.start + QUAD <= places.end
                && let Some(four) = rows.four(places.start)
            {
                rows.look_ahead(places.start, LOOK_AHEAD);
                if let Some(lane) = four.first_mistake(kernel, plane, rows.required) {
                    return Some(places.start + lane);
                }
                places.start += QUAD;
            }
        }
        #[allow(clippy::manual_find, reason = "a closure would lose the kernel's instructions")]
        for place in places {
            if rows.is_mistake(kernel, plane, row_at(order, place)) {
                return Some(place);
            }
        }
        None
    }

    /// The first mistake from the cursor on, by the shortlist if that can tell, or else by scores.
    #[inline(always)]
    fn find(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> Option<usize> {
        let (rows, entry) = (self.rows, self.entry.take());
        let mut places = self.cursor..rows.len();
        let mut asks_list = self.shortlist.is_some();
        if asks_list {
            let patience = if self.gap.is_short() { PATIENCE } else { 0 };
            places.end = places.end.min(self.cursor + patience);
        }
        loop {
            if !places.is_empty()
                && let Some(place) = self.score(kernel, plane, places.clone())
            {
                self.planner.scored(self.visits_to(place));
                return Some(place);
            }
            if std::mem::take(&mut asks_list) {
                if let Some(found) = self.ask_list(kernel, plane, entry) {
                    return found;
                }
                places = places.end..rows.len();
            } else if places.end > self.cursor {
                places = 0..self.cursor;
            } else {
                return None;
            }
        }
    }

    /// What the shortlist finds, unless `plane` may have mistakes that are not on it.
    #[inline(always)]
    fn ask_list(
        &mut self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        entry: Option<usize>,
    ) -> Option<Option<usize>> {
        let (rows, order, list) =
            (self.rows, self.permutation.as_deref(), self.shortlist.as_mut()?);
        if !list.load(kernel, rows, plane) {
            return None;
        }
        let entry = entry.unwrap_or_else(|| list.entry_from(self.cursor));
        let (mut from, mut ahead, mut is_first_lap) =
            (entry / BLOCK, u32::MAX << (entry % BLOCK), true);
        loop {
            let Some((block, suspects)) = list.screen.next_suspects(kernel, from, ahead) else {
                if !std::mem::take(&mut is_first_lap) {
                    return Some(None);
                }
                self.planner.screened((list.screen.blocks() - from) * BLOCK);
                (from, ahead) = (0, u32::MAX);
                continue;
            };
            self.planner.screened((block + 1 - from) * BLOCK);
            for bit in bits(suspects) {
                let place = list.place(block * BLOCK + bit);
                if rows.is_mistake(kernel, plane, row_at(order, place)) {
                    self.entry = Some(block * BLOCK + bit + 1);
                    return Some(Some(place));
                }
            }
            (from, ahead) = (block + 1, u32::MAX);
        }
    }

    /// The visits from the cursor to `place`, both included.
    #[inline(always)]
    fn visits_to(&self, place: usize) -> usize {
        place + 1 + if place < self.cursor { self.rows.len() } else { 0 } - self.cursor
    }
}

impl Search for Cycle<'_> {
    #[inline(always)]
    fn next(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> (Option<usize>, usize) {
        let (rows, order) = (self.rows, self.permutation.as_deref());
        if !self.gap.is_short() && self.planner.is_due() {
            self.planner.review(kernel, rows, order, plane, &mut self.shortlist);
            self.entry = None;
        }
        let Some(place) = self.find(kernel, plane) else { return (None, rows.len()) };
        let visited = self.visits_to(place);
        self.cursor = if place + 1 == rows.len() { 0 } else { place + 1 };
        self.gap.record(visited);
        self.planner.updated(plane, visited);
        (Some(row_at(self.permutation.as_deref(), place)), visited)
    }
}

#[inline(always)]
pub(super) fn row_at(order: Option<&[usize]>, place: usize) -> usize {
    order.map_or(place, |rows| rows[place])
}
