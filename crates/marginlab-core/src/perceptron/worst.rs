//! The search for the row with the least y·score.

use super::accelerate::running_scores::RunningScores;
use super::accelerate::schedule::Schedule;
use super::accelerate::screen::{Scale, Screen};
use super::accelerate::working_set::WorkingSet;
use super::rows::Rows;
use super::run::Search;
use crate::simd::{BLOCK, Kernel};
use crate::vector::least_of;
use crate::{Hyperplane, theory};

/// Each plane that it is asked about must be the last one, updated on the row found.
pub(super) struct Worst<'a> {
    rows: &'a Rows<'a>,
    /// The worst row matters only if it is a mistake, and so is in the working set.
    working_set: Option<WorkingSet>,
    schedule: Schedule,
    sums: Vec<[i32; BLOCK]>,
    /// For very sparse rows.
    running: Option<RunningScores>,
    candidates: Vec<usize>,
    last: Option<usize>,
}

impl<'a> Worst<'a> {
    pub fn new(rows: &'a Rows<'a>) -> Self {
        let scale = Scale::Order { squared_radius: theory::squared_radius(rows.data, rows.lift) };
        Self {
            rows,
            working_set: None,
            schedule: Schedule::new(rows, scale, u64::MAX),
            sums: Vec::new(),
            running: if Screen::suits(rows) { None } else { RunningScores::new(rows.data) },
            candidates: Vec::new(),
            last: None,
        }
    }

    /// Lists the few rows that may be the worst, unless that takes scoring them all.
    #[inline(always)]
    fn narrow(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> bool {
        if let Some(scores) = &mut self.running {
            if let Some(added) = self.last {
                scores.follow(self.rows.data, plane, added);
            }
            scores.list_least(self.rows.data, plane, &mut self.candidates);
            return true;
        }
        let Some(list) = &mut self.working_set else { return false };
        if !list.load(kernel, self.rows, plane) {
            return false;
        }
        self.schedule.screened(list.screen.blocks() * BLOCK);
        list.screen.list_least(kernel, &mut self.sums, &mut self.candidates);
        self.candidates.iter_mut().for_each(|entry| *entry = list.place(*entry));
        true
    }
}

impl Search for Worst<'_> {
    #[inline(always)]
    fn next(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> (Option<usize>, usize) {
        let (rows, mut worst) = (self.rows, (0, f64::INFINITY));
        if self.schedule.is_due() {
            self.schedule.review(kernel, rows, None, plane, &mut self.working_set);
        }
        if self.narrow(kernel, plane) {
            for &row in &self.candidates {
                let margin = rows.margin(kernel, plane, row);
                if margin < worst.1 {
                    worst = (row, margin);
                }
            }
        } else {
            self.schedule.scored(rows.len());
            let mut margins = vec![0.0; rows.stretch()];
            for first in (0..rows.len()).step_by(margins.len()) {
                let length = margins.len().min(rows.len() - first);
                rows.fill_margins(kernel, plane, first, &mut margins[..length]);
                note_worst(first, &margins[..length], &mut worst);
            }
        }
        self.schedule.updated(plane, rows.len());
        self.last = (worst.1 <= rows.required).then_some(worst.0);
        (self.last, rows.len())
    }
}

/// Updates the earliest `worst` row and its y·score, given those of the rows from `first` on.
#[inline(always)]
pub(super) fn note_worst(first: usize, margins: &[f64], worst: &mut (usize, f64)) {
    let least = least_of([margins], |[margin]| margin);
    if least < worst.1
        && let Some(place) = margins.iter().position(|&margin| margin == least)
    {
        *worst = (first + place, margins[place]);
    }
}
