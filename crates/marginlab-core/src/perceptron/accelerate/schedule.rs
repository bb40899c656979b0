//! When to pack a screen, and for which working set of rows, called a list here. No answer depends
//! on anything in this file.

use std::collections::VecDeque;

use super::screen::{Scale, Screen};
use super::working_set::{Cone, WorkingSet};
use crate::Hyperplane;
use crate::perceptron::rows::{Rows, copy};
use crate::simd::{BLOCK, Kernel, QUAD};

// Work is counted in rows on the screen.
/// The work of scoring a row in `f64`.
const SCORING: u64 = 5;
/// The further work of packing it.
const PACKING: u64 = 6;
/// Beside its values, a row costs as much to score, and to pack, as so many more.
const SCORING_OVERHEAD: u64 = 8;
const PACKING_OVERHEAD: u64 = 32;
/// A screen with more values than this lands on fresh pages, so packing costs so many times as much.
const LARGE_SCREEN: u64 = 1 << 23;
const FRESH_PAGES: u64 = 4;
/// The work of checking the angle, for each search.
const CHECKING: u64 = 24;
/// What each search before the first list is let off.
const EARLY_DISCOUNT: u64 = BLOCK as u64 / 2;
/// A run that has made so many updates while its visits doubled has passes enough to go to pay for
/// [`PACKING`].
const LONG_RUN: u64 = 16;
/// While mistakes are fewer visits apart than this, a screen would seldom be asked.
const FREQUENT: u64 = 6;
/// The first such doubling ends after one part in this many of a pass.
const FIRST_LOOK: u64 = 4;
/// A screen saves nothing in fewer passes than this.
const FEWEST_PASSES: u64 = 2;
/// The weights are saved whenever the updates have grown by one part in this many.
const SNAPSHOT_EVERY: u64 = 10;
/// φ is guessed from so many snapshots.
const SNAPSHOTS: usize = 4;
/// The first guess is this many times the angle to the farthest snapshot, and guesses grow by
/// this factor after one that failed.
const WIDENING: f64 = 1.2;
/// The length of a list is estimated from one row in this many, up to [`SAMPLE`] rows.
const SAMPLE_EVERY: usize = 16;
const SAMPLE: usize = 256;
/// A list that would save less than this share of the work keeps all rows, and never expires.
const LEAST_SAVING: f64 = 0.2;
/// Fewer rows than this are all kept.
const FEWEST_ROWS: u64 = 256;

/// Makes a new list once it would have paid for itself by now. So the lists cost no more than the
/// searches do, however long the run turns out to be. Only the first may come sooner, in a run that
/// promises to be long.
pub(in crate::perceptron) struct Schedule {
    scale: Scale,
    updates: u64,
    /// The visits that the run has left at most.
    visits_left: u64,
    next_snapshot: u64,
    snapshots: VecDeque<Hyperplane>,
    widening: f64,
    /// Since the last list was made: the searches, the visits, and the work on the screen and off it.
    searches: u64,
    visits: u64,
    screened: u64,
    scored: u64,
    next_review: u64,
    /// The searches and the visits at the last review, before the first list.
    reviewed: Option<(u64, u64)>,
}

impl Schedule {
    pub fn new(rows: &Rows, scale: Scale, last_visit: u64) -> Self {
        let (suits, count) = (Screen::suits(rows), rows.len() as u64);
        Self {
            scale,
            updates: 0,
            visits_left: last_visit,
            reviewed: None,
            next_snapshot: if suits && count >= FEWEST_ROWS { 1 } else { u64::MAX },
            snapshots: VecDeque::new(),
            widening: WIDENING,
            searches: 0,
            visits: 0,
            screened: 0,
            scored: 0,
            next_review: if suits { SCORING * count / (2 * FIRST_LOOK) } else { u64::MAX },
        }
    }

    #[inline(always)]
    pub fn updates(&self) -> u64 {
        self.updates
    }

    #[inline(always)]
    pub fn scored(&mut self, rows: usize) {
        self.scored += SCORING * (rows + QUAD / 2) as u64;
    }

    #[inline(always)]
    pub fn screened(&mut self, rows: usize) {
        self.screened += rows as u64;
    }

    /// `plane` has made a mistake after so many visits.
    #[inline(always)]
    pub fn updated(&mut self, plane: &Hyperplane, visits: usize) {
        self.searches += 1;
        self.visits += visits as u64;
        self.updates += 1;
        if self.updates == self.next_snapshot {
            self.snapshot(plane);
        }
    }

    #[inline(never)]
    fn snapshot(&mut self, plane: &Hyperplane) {
        self.next_snapshot += 1 + self.updates / SNAPSHOT_EVERY;
        let oldest =
            if self.snapshots.len() == SNAPSHOTS { self.snapshots.pop_front() } else { None };
        let mut snapshot = oldest.unwrap_or_else(|| plane.clone());
        copy(&mut snapshot, plane);
        self.snapshots.push_back(snapshot);
    }

    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.screened + self.scored >= self.next_review
    }

    /// Replaces `list` if that pays.
    pub fn review(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        order: Option<&[usize]>,
        plane: &Hyperplane,
        list: &mut Option<WorkingSet>,
    ) {
        let (count, spent) = (rows.len() as u64, self.screened + self.scored);
        if self.visits_left.saturating_sub(self.visits) < FEWEST_PASSES * count {
            self.next_review = u64::MAX;
            return;
        }
        let has_failed = list.is_some() && self.scored > self.screened / 2;
        let widening = self.widening * if has_failed { WIDENING } else { 1.0 };
        self.next_review = spent + spent.min(SCORING * count).max(spent / 2);
        let mut recent = 0;
        if list.is_none() {
            let Some((searches, visits)) = self.reviewed.replace((self.searches, self.visits))
            else {
                return;
            };
            recent = self.searches - searches;
            let are_frequent = self.visits - visits < FREQUENT * recent;
            if are_frequent || (recent < LONG_RUN && spent < SCORING * count) {
                return;
            }
        }
        let (cone, length) = kernel.apart(
            #[inline(always)]
            || self.propose(kernel, rows, plane, widening),
        );
        let is_same = cone.is_none() && list.as_ref().is_some_and(WorkingSet::has_all);
        // Searches lengthen as a run goes on, so the ends of the early ones are no guide.
        let discount = if list.is_none() { self.searches * EARLY_DISCOUNT } else { 0 };
        let packing = packing_work(rows, length);
        let cost = SCORING * count + packing * length as u64;
        let is_long_run = recent * PACKING >= LONG_RUN * packing;
        let pays = is_long_run || spent + discount >= self.work_on(rows, length) + cost;
        if is_same || !pays {
            return;
        }
        self.visits_left -= self.visits;
        // Dropped first, so that there are never two in memory.
        *list = None;
        *list = Some(WorkingSet::new(kernel, rows, order, self.scale, cone, length));
        (self.visits, self.screened, self.scored, self.searches) = (0, 0, 0, 0);
        (self.next_review, self.widening) = (SCORING * count, widening);
    }

    /// A cone for the coming updates, unless it would spare few rows, and about how many it lists.
    #[inline(always)]
    fn propose(
        &self,
        kernel: impl Kernel,
        rows: &Rows,
        plane: &Hyperplane,
        widening: f64,
    ) -> (Option<Cone>, usize) {
        let count = rows.len();
        if self.snapshots.len() < SNAPSHOTS {
            return (None, count);
        }
        let Some(cone) = Cone::about(kernel, rows, plane, &self.snapshots, widening) else {
            return (None, count);
        };
        let (sample, mut near) = (SAMPLE.min(count / SAMPLE_EVERY).next_multiple_of(QUAD), 1);
        let step = count / sample;
        for index in (0..sample).step_by(QUAD) {
            let four = [0, 1, 2, 3].map(|lane| (index + lane) * step);
            let filtered = cone.filter(kernel, rows, four, rows.squared_norms(kernel, four));
            near += filtered.iter().filter(|&&squared_norm| squared_norm >= 0.0).count();
        }
        let length = (count as u64 * near.min(sample) as u64 / sample as u64) as usize;
        let saving = 1.0 - self.work_on(rows, length) as f64 / self.work_on(rows, count) as f64;
        if saving < LEAST_SAVING { (None, count) } else { (Some(cone), length) }
    }

    /// What the searches since the last list would have cost on one of this length. Each wastes
    /// about a block, at its two ends.
    fn work_on(&self, rows: &Rows, length: usize) -> u64 {
        let each = BLOCK as u64 + if length < rows.len() { CHECKING } else { 0 };
        (self.visits / rows.len() as u64 + 1) * length as u64 + self.searches * each
    }
}

/// The work of packing each of so many rows.
fn packing_work(rows: &Rows, length: usize) -> u64 {
    let features = rows.features as u64;
    let page_cost = if length as u64 * features > LARGE_SCREEN { FRESH_PAGES } else { 1 };
    page_cost * PACKING * (features + PACKING_OVERHEAD) / (features + SCORING_OVERHEAD)
}
