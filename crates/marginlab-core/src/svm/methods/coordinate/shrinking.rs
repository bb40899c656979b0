//! Shrinking: which rows a pass visits, and which are set aside.

use rand::RngExt;

use crate::random::Rng;

/// Speed only. A row is fetched so many visits before its turn.
pub(super) const PREFETCH: usize = 4;

pub(super) struct Shrinking {
    /// The rows that were set aside, the latest last, and then the active ones.
    order: Vec<usize>,
    /// The number that were set aside.
    aside: usize,
    /// No row before this place was visited in the last pass.
    unvisited: usize,
    kept: Vec<usize>,
}

impl Shrinking {
    /// With all rows active.
    pub fn new(rows: usize) -> Self {
        Self { order: (0..rows).collect(), aside: 0, unvisited: 0, kept: vec![0; rows] }
    }

    pub fn rows(&self) -> &[usize] {
        &self.order[self.aside..]
    }

    /// The rows of the last pass, and perhaps a few others.
    pub fn visited(&self) -> &[usize] {
        &self.order[self.unvisited.min(self.aside)..]
    }

    /// The number of rows that were set aside.
    pub fn aside(&self) -> usize {
        self.aside
    }

    pub fn set_all_aside(&mut self) {
        self.aside = self.order.len();
    }

    /// Visits the active rows in random order, and sets aside those that `visit` finds settled.
    #[inline(always)]
    pub fn pass(&mut self, rng: &mut Rng, visit: impl FnMut(usize, usize) -> bool) {
        let active = &mut self.order[self.aside..];
        // On short rows, `shuffle`'s care for exact odds would be a good part of a visit.
        for place in 1..active.len() {
            active.swap(
                place,
                ((u64::from(rng.random::<u32>()) * (place as u64 + 1)) >> 32) as usize,
            );
        }
        self.unvisited = self.aside;
        self.sort_out(self.aside, self.order.len(), visit);
    }

    /// Takes back those of the last `count` rows set aside that are no longer settled.
    #[inline(always)]
    pub fn recall(&mut self, count: usize, is_settled: impl FnMut(usize, usize) -> bool) {
        let before = self.aside;
        self.sort_out(before.saturating_sub(count), before, is_settled);
        self.unvisited = self.unvisited.saturating_sub(before - self.aside);
    }

    /// Takes back all rows that are not settled. Of the others, those that are not far away
    /// become the last that were set aside.
    #[inline(always)]
    pub fn recall_all(
        &mut self,
        is_far: impl Fn(usize) -> bool,
        is_settled: impl Fn(usize) -> bool,
    ) {
        let before = self.aside;
        self.recall(before, |row, _| is_far(row));
        self.sort_out(self.aside, before, |row, _| is_settled(row));
    }

    /// Sets aside the settled rows between two places of the order, and makes the others active.
    /// `is_settled` is also told of a row that comes soon.
    #[inline(always)]
    fn sort_out(
        &mut self,
        first: usize,
        end: usize,
        mut is_settled: impl FnMut(usize, usize) -> bool,
    ) {
        let (rows, kept) = (&mut self.order[first..end], &mut self.kept[..]);
        let mut settled = 0;
        for place in 0..rows.len() {
            let (row, soon) = (rows[place], rows[(place + PREFETCH).min(rows.len() - 1)]);
            // Without a branch, which would often be mispredicted.
            (rows[settled], kept[place - settled]) = (row, row);
            settled += usize::from(is_settled(row, soon));
        }
        let count = rows.len() - settled;
        rows[settled..].copy_from_slice(&kept[..count]);
        self.aside = first + settled;
    }
}
