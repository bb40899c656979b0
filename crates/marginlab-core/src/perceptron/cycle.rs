//! The search for the next mistake in a cycle through the rows.

use std::ops::Range;

use super::accelerate::Accelerator;
use super::accelerate::schedule::Schedule;
use super::accelerate::score_cache::ScoreCache;
use super::accelerate::screen::{Scale, bits};
use super::accelerate::search_length::SearchLength;
use super::accelerate::working_set::WorkingSet;
use super::rows::{Rows, row_at};
use super::run::Search;
use crate::Hyperplane;
use crate::simd::{BLOCK, Kernel, QUAD, Quad};
use crate::vector::least_of;

/// Speed only. While mistakes are frequent, so many rows are scored before the screen is asked.
const SCORED_FIRST: usize = 16;
/// Speed only. Rows are fetched so many values before they are scored.
const LOOK_AHEAD: usize = 1024;
/// Speed only. The most rows that are scored at once.
const MOST_AT_ONCE: usize = 1 << 14;

pub(super) struct Cycle<'a> {
    rows: &'a Rows<'a>,
    /// The row at each place, unless they are in stored order.
    permutation: Option<Vec<usize>>,
    /// The place at which the search goes on.
    cursor: usize,
    search_length: SearchLength,
    /// After so many rows without a mistake, scoring many at once wastes little.
    near: usize,
    working_set: Option<WorkingSet>,
    /// The first entry of the working set from the cursor on, if that is known.
    entry: Option<usize>,
    schedule: Schedule,
    score_cache: Option<ScoreCache>,
    /// The updates at which a score cache is next considered.
    next_cache_check: u64,
}

impl<'a> Cycle<'a> {
    /// The run will end by its `last_visit` to a row.
    pub fn new(rows: &'a Rows<'a>, permutation: Option<Vec<usize>>, last_visit: u64) -> Self {
        let (search_length, schedule) =
            (SearchLength::default(), Schedule::new(rows, Scale::Mistakes, last_visit));
        let near = if rows.is_large { rows.stretch() } else { usize::MAX };
        Self {
            rows,
            permutation,
            cursor: 0,
            search_length,
            near,
            working_set: None,
            entry: None,
            schedule,
            score_cache: None,
            next_cache_check: ScoreCache::FIRST_CHECK,
        }
    }

    #[inline(always)]
    fn first_mistake(&self, kernel: impl Kernel, margins: Quad) -> Option<usize> {
        bits(kernel.up_to(margins, self.rows.required)).next()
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
        let in_fours = rows.suit_fours(self.search_length.is_short());
        if let (true, Some(order)) = (in_fours, order) {
            while places.start + QUAD <= places.end {
                let four = rows.at(Some(order), [0, 1, 2, 3].map(|lane| places.start + lane));
                if let Some(lane) = self.first_mistake(kernel, rows.margins(kernel, plane, four)) {
                    return Some(places.start + lane);
                }
                places.start += QUAD;
            }
        } else if in_fours {
            let near_end = places.end.min(places.start.saturating_add(self.near));
            while places.start + QUAD <= near_end
                && let Some(four) = rows.four(places.start)
            {
                rows.look_ahead(places.start, QUAD, LOOK_AHEAD);
                if let Some(lane) = self.first_mistake(kernel, four.margins(kernel, plane)) {
                    return Some(places.start + lane);
                }
                places.start += QUAD;
            }
            if near_end < places.end {
                return self.score_far(kernel, plane, places);
            }
        }
        for place in places {
            if order.is_none() {
                rows.look_ahead(place, 1, LOOK_AHEAD);
            }
            if rows.is_mistake(kernel, plane, rows.at(order, [place])[0]) {
                return Some(place);
            }
        }
        None
    }

    /// The same, in stretches that grow, for rows in stored order.
    fn score_far(
        &self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        mut places: Range<usize>,
    ) -> Option<usize> {
        Accelerator::LongStretches.note_use();
        let (rows, mut margins) = (self.rows, Vec::new());
        kernel.apart(
            #[inline(always)]
            || {
                while !places.is_empty() {
                    let length =
                        (margins.len() + self.near / 2).min(MOST_AT_ONCE).min(places.len());
                    margins.resize(length, 0.0);
                    rows.fill_margins(kernel, plane, places.start, &mut margins);
                    if least_of([&margins], |[margin]| margin) <= rows.required {
                        return places
                            .zip(&margins)
                            .find(|&(_, &margin)| margin <= rows.required)
                            .map(|(place, _)| place);
                    }
                    places.start += length;
                }
                None
            },
        )
    }

    /// The first mistake from the cursor on, by the working set if that can tell, or else by scores.
    #[inline(always)]
    fn find(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> Option<usize> {
        let (rows, entry) = (self.rows, self.entry.take());
        let mut places = self.cursor..rows.len();
        let mut uses_working_set = self.working_set.is_some();
        if uses_working_set {
            let patience = if self.search_length.is_short() { SCORED_FIRST } else { 0 };
            places.end = places.end.min(self.cursor + patience);
        }
        loop {
            if !places.is_empty()
                && let Some(place) = self.score(kernel, plane, places.clone())
            {
                self.schedule.scored(self.visits_to(place));
                return Some(place);
            }
            if std::mem::take(&mut uses_working_set) {
                if let Some(found) = self.search_working_set(kernel, plane, entry) {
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

    /// What the working set finds, unless `plane` may have mistakes that are not on it.
    #[inline(always)]
    fn search_working_set(
        &mut self,
        kernel: impl Kernel,
        plane: &Hyperplane,
        entry: Option<usize>,
    ) -> Option<Option<usize>> {
        let (rows, order, list) =
            (self.rows, self.permutation.as_deref(), self.working_set.as_mut()?);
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
                self.schedule.screened((list.screen.blocks() - from) * BLOCK);
                (from, ahead) = (0, u32::MAX);
                continue;
            };
            self.schedule.screened((block + 1 - from) * BLOCK);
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
        if self.schedule.updates() == self.next_cache_check && self.score_cache.is_none() {
            if ScoreCache::pays(rows, self.next_cache_check, self.search_length.mean()) {
                self.score_cache = ScoreCache::new(kernel, rows, order);
            }
            self.next_cache_check += self.next_cache_check / 2;
        }
        let found = if let Some(score_cache) = &mut self.score_cache {
            score_cache.find(kernel, rows, order, plane, self.cursor)
        } else {
            if !self.search_length.is_short() && self.schedule.is_due() {
                self.schedule.review(kernel, rows, order, plane, &mut self.working_set);
                self.entry = None;
            }
            self.find(kernel, plane)
        };
        let Some(place) = found else { return (None, rows.len()) };
        let visited = self.visits_to(place);
        self.cursor = if place + 1 == rows.len() { 0 } else { place + 1 };
        self.search_length.record(visited);
        self.schedule.updated(plane, visited);
        (Some(row_at(self.permutation.as_deref(), place)), visited)
    }
}
