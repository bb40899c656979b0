//! The rows that can become mistakes while the weights stay near one direction.
//!
//! Late in a run the weights turn slowly. While they are within an angle φ of an axis, no row that
//! is within 90° − φ of that axis can be a mistake, so only the others need a place on the screen.
//! The angle is checked before each search, so a poor guess of φ costs time and nothing else.

use std::collections::VecDeque;

use super::rows::{Rows, copy};
use super::screen::{SMALLEST_SQUARE, Scale, Screen};
use crate::Hyperplane;
use crate::simd::{BLOCK, Kernel, QUAD, Quad};

/// The least sin φ, and the factor by which a row must clear it. Together they exceed anything that
/// rounding can do to the two angles.
const LEAST_SINE: f64 = 1e-3;
const CLEARANCE: f64 = 1.01;

// The rest is for speed only. Work is counted in rows on the screen.
/// The work of scoring a row in `f64`.
const SCORING: usize = 5;
/// The further work of packing it.
const PACKING: usize = 6;
/// A screen with more values than this lands on fresh pages, which makes packing so many times dearer.
const LARGE_SCREEN: usize = 1 << 23;
const FRESH_PAGES: usize = 4;
/// The work of checking the angle, for each search.
const CHECKING: usize = 24;
/// What each search before the first list is let off.
const EARLY_DISCOUNT: usize = BLOCK / 2;
/// A run that has made so many updates while its visits doubled has several passes to go.
const BRISK: usize = 16;
/// Beside its values, packing a row costs as much as this many more, so short rows need more passes.
const PACKING_OVERHEAD: usize = 24;
/// While mistakes are fewer visits apart than this, a screen would seldom be asked.
const THICK: usize = 6;
/// The first such doubling ends after one part in this many of a pass.
const FIRST_LOOK: usize = 4;
/// A screen saves nothing in fewer passes than this.
const FEWEST_PASSES: u64 = 2;
/// The weights are noted whenever the updates have grown by one part in this many.
const NOTE_EVERY: u64 = 10;
/// φ is guessed from so many notes.
const NOTES: usize = 4;
/// The first guess is this many times the angle to the farthest note.
const FIRST_CAUTION: f64 = 1.2;
/// Guesses grow by this factor after one that failed.
const MORE_CAUTION: f64 = 1.2;
/// The length of a list is estimated from one row in this many, up to [`SAMPLE`] rows.
const SAMPLE_EVERY: usize = 16;
const SAMPLE: usize = 256;
/// A list that would save less than this share of the work keeps all rows, and never expires.
const LEAST_SAVING: f64 = 0.2;
/// Fewer rows than this are all kept.
const FEWEST_ROWS: usize = 256;

pub(super) struct Shortlist {
    pub screen: Screen,
    /// The weights for which the list is complete, and its places in the cycle. None if it has all.
    near: Option<(Cone, Vec<usize>)>,
}

impl Shortlist {
    fn new(
        kernel: impl Kernel,
        rows: &Rows,
        order: Option<&[usize]>,
        scale: Scale,
        cone: Option<Cone>,
        length: usize,
    ) -> Self {
        let Some(cone) = cone else {
            return Self { screen: Screen::of_all(kernel, rows, scale, order), near: None };
        };
        let (mut screen, mut places) =
            (Screen::new(rows, scale, length), Vec::with_capacity(length));
        screen.pack(
            kernel,
            rows,
            order,
            #[inline(always)]
            |four, squared_norms| cone.sift(kernel, rows, four, squared_norms),
            |place| places.push(place),
        );
        Self { screen, near: Some((cone, places)) }
    }

    /// Takes `plane` onto the screen, if all its mistakes are on the list, and says whether.
    #[inline(always)]
    pub fn load(&mut self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane) -> bool {
        let squared = rows.lifted_dot(kernel, plane, plane);
        if let Some((cone, _)) = &self.near
            && !cone.holds(kernel, rows, plane, squared)
        {
            return false;
        }
        self.screen.load_measured(kernel, rows, plane, squared, 0);
        true
    }

    #[inline(always)]
    pub fn place(&self, entry: usize) -> usize {
        self.near.as_ref().map_or(entry, |(_, places)| places[entry])
    }

    /// The first entry at `place` or after it.
    #[inline(always)]
    pub fn entry_from(&self, place: usize) -> usize {
        self.near.as_ref().map_or(place, |(_, places)| places.partition_point(|&at| at < place))
    }
}

/// The weights within φ of an axis. As on the screen, a threshold is one more coordinate.
struct Cone {
    /// Scaled so that with that coordinate it has length 1.
    axis: Hyperplane,
    /// θ·R², scaled likewise.
    required: f64,
    squared_sine: f64,
}

impl Cone {
    /// About `plane`, and `caution` times as wide as it takes to hold the `others`.
    #[inline(always)]
    fn about(
        kernel: impl Kernel,
        rows: &Rows,
        plane: &Hyperplane,
        others: &VecDeque<Hyperplane>,
        caution: f64,
    ) -> Option<Self> {
        let squared = rows.lifted_dot(kernel, plane, plane) + rows.required;
        let factor = (squared > SMALLEST_SQUARE).then_some(1.0 / squared.sqrt())?;
        let (axis, required) = (plane.clone().scaled(factor), rows.required * factor);
        let mut cone = Self { axis, required, squared_sine: LEAST_SINE.powi(2) };
        for other in others {
            let squared = rows.lifted_dot(kernel, other, other) + rows.required;
            let squared_sine = 1.0 - cone.squared_height(kernel, rows, other) / squared;
            cone.squared_sine = cone.squared_sine.max(caution * caution * squared_sine);
        }
        (cone.squared_sine < 1.0).then_some(cone)
    }

    /// The square of the weights' part along the axis, with its sign.
    #[inline(always)]
    fn squared_height(&self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane) -> f64 {
        let height = rows.lifted_dot(kernel, &self.axis, plane) + self.required;
        height * height.abs()
    }

    /// `squared` is the squared norm of the lifted weights.
    #[inline(always)]
    fn holds(&self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane, squared: f64) -> bool {
        let squared = squared + rows.required;
        squared > SMALLEST_SQUARE
            && self.squared_height(kernel, rows, plane) >= (1.0 - self.squared_sine) * squared
    }

    /// The squared norms of four rows, with −1 for those on which no weights in the cone can err.
    #[inline(always)]
    fn sift(
        &self,
        kernel: impl Kernel,
        rows: &Rows,
        four: [usize; QUAD],
        mut squared_norms: Quad,
    ) -> Quad {
        let margins = rows.margins(kernel, &self.axis, four);
        for (squared_norm, margin) in squared_norms.iter_mut().zip(margins) {
            let (height, squared) = (margin - self.required, *squared_norm + rows.required);
            let is_far = height * height.abs() > CLEARANCE.powi(2) * self.squared_sine * squared;
            *squared_norm = if is_far & (squared > SMALLEST_SQUARE) { -1.0 } else { *squared_norm };
        }
        squared_norms
    }
}

/// Makes a new list once it would have paid for itself by now. So the lists cost no more than the
/// searches do, however long the run turns out to be. Only the first may come sooner, in a run that
/// promises to be long.
pub(super) struct Planner {
    scale: Scale,
    updates: u64,
    /// The visits that the run has left at most.
    visits_left: u64,
    next_note: u64,
    notes: VecDeque<Hyperplane>,
    caution: f64,
    /// Since the last list was made: the searches, the visits, and the work on the screen and off it.
    searches: usize,
    visits: usize,
    screened: usize,
    scored: usize,
    next_review: usize,
    /// The searches and the visits at the last review, before the first list.
    reviewed: Option<(usize, usize)>,
}

impl Planner {
    pub fn new(rows: &Rows, scale: Scale, last_visit: u64) -> Self {
        let suits = Screen::suits(rows);
        Self {
            scale,
            updates: 0,
            visits_left: last_visit,
            reviewed: None,
            next_note: if suits && rows.len() >= FEWEST_ROWS { 1 } else { u64::MAX },
            notes: VecDeque::new(),
            caution: FIRST_CAUTION,
            searches: 0,
            visits: 0,
            screened: 0,
            scored: 0,
            next_review: if suits { SCORING * rows.len() / (2 * FIRST_LOOK) } else { usize::MAX },
        }
    }

    #[inline(always)]
    pub fn updates(&self) -> u64 {
        self.updates
    }

    #[inline(always)]
    pub fn scored(&mut self, rows: usize) {
        self.scored += SCORING * (rows + QUAD / 2);
    }

    #[inline(always)]
    pub fn screened(&mut self, rows: usize) {
        self.screened += rows;
    }

    /// `plane` has made a mistake after so many visits.
    #[inline(always)]
    pub fn updated(&mut self, plane: &Hyperplane, visits: usize) {
        self.searches += 1;
        self.visits += visits;
        self.updates += 1;
        if self.updates == self.next_note {
            self.note(plane);
        }
    }

    #[inline(never)]
    fn note(&mut self, plane: &Hyperplane) {
        self.next_note += 1 + self.updates / NOTE_EVERY;
        let oldest = if self.notes.len() == NOTES { self.notes.pop_front() } else { None };
        let mut note = oldest.unwrap_or_else(|| plane.clone());
        copy(&mut note, plane);
        self.notes.push_back(note);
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
        list: &mut Option<Shortlist>,
    ) {
        let (count, spent) = (rows.len(), self.screened + self.scored);
        if self.visits_left.saturating_sub(self.visits as u64) < FEWEST_PASSES * count as u64 {
            self.next_review = usize::MAX;
            return;
        }
        let has_failed = list.is_some() && self.scored > self.screened / 2;
        let caution = self.caution * if has_failed { MORE_CAUTION } else { 1.0 };
        self.next_review = spent + spent.min(SCORING * count).max(spent / 2);
        let mut recent = 0;
        if list.is_none() {
            let Some((searches, visits)) = self.reviewed.replace((self.searches, self.visits))
            else {
                return;
            };
            recent = self.searches - searches;
            let is_thick = self.visits - visits < THICK * recent;
            if is_thick || (recent < BRISK && spent < SCORING * count) {
                return;
            }
        }
        let (cone, length) = kernel.apart(
            #[inline(always)]
            || self.propose(kernel, rows, plane, caution),
        );
        let is_same = cone.is_none() && list.as_ref().is_some_and(|list| list.near.is_none());
        // Searches lengthen as a run goes on, so the ends of the early ones are no guide.
        let discount = if list.is_none() { self.searches * EARLY_DISCOUNT } else { 0 };
        let dearness = if length * rows.features > LARGE_SCREEN { FRESH_PAGES } else { 1 };
        let price = SCORING * count + dearness * PACKING * length;
        let is_brisk =
            recent >= dearness * (BRISK + BRISK * PACKING_OVERHEAD / rows.features.max(1));
        let pays =
            (is_brisk && list.is_none()) || spent + discount >= self.work_on(rows, length) + price;
        if is_same || !pays {
            return;
        }
        self.visits_left -= self.visits as u64;
        // Dropped first, so that there are never two in memory.
        *list = None;
        *list = Some(Shortlist::new(kernel, rows, order, self.scale, cone, length));
        (self.visits, self.screened, self.scored, self.searches) = (0, 0, 0, 0);
        (self.next_review, self.caution) = (SCORING * count, caution);
    }

    /// A cone for the coming updates, unless it would spare few rows, and about how many it lists.
    #[inline(always)]
    fn propose(
        &self,
        kernel: impl Kernel,
        rows: &Rows,
        plane: &Hyperplane,
        caution: f64,
    ) -> (Option<Cone>, usize) {
        let count = rows.len();
        if self.notes.len() < NOTES {
            return (None, count);
        }
        let Some(cone) = Cone::about(kernel, rows, plane, &self.notes, caution) else {
            return (None, count);
        };
        let (sample, mut near) = (SAMPLE.min(count / SAMPLE_EVERY).next_multiple_of(QUAD), 1);
        let step = count / sample;
        for index in (0..sample).step_by(QUAD) {
            let four = [0, 1, 2, 3].map(|lane| (index + lane) * step);
            let sifted = cone.sift(kernel, rows, four, rows.squared_norms(kernel, four));
            near += sifted.iter().filter(|&&squared_norm| squared_norm >= 0.0).count();
        }
        let length = count * near.min(sample) / sample;
        let saving = 1.0 - self.work_on(rows, length) as f64 / self.work_on(rows, count) as f64;
        if saving < LEAST_SAVING { (None, count) } else { (Some(cone), length) }
    }

    /// What the searches since the last list would have cost on one of this length. Each wastes
    /// about a block, at its two ends.
    fn work_on(&self, rows: &Rows, length: usize) -> usize {
        let each = BLOCK + if length < rows.len() { CHECKING } else { 0 };
        (self.visits / rows.len() + 1) * length + self.searches * each
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::Stream;
    use crate::simd::Portable;
    use crate::synthetic::{Generator, Recipe};

    #[test]
    fn no_weights_in_a_cone_err_on_the_rows_that_it_leaves_out() {
        let data = Recipe::new(Generator::RandomLabels { rows: 300, dimension: 1 })
            .sample(1)
            .unwrap()
            .train;
        let mut rng = Stream::Plane.of(1);
        let mut draw = || {
            Hyperplane::new(
                [rng.random_range(-9.0..9.0), 0.0, 0.0, 0.0],
                rng.random_range(-9.0..9.0),
            )
        };
        let mut vouched_for = 0;
        for (lift, threshold) in [(1.0, 0.0), (0.5, 0.0), (2.0, 0.2)] {
            let rows = Rows::new(&data, lift, threshold);
            for _ in 0..3000 {
                let (axis, other, plane) = (draw(), draw(), draw());
                let squared = rows.lifted_dot(Portable, &plane, &plane);
                let cone = Cone::about(Portable, &rows, &axis, &[other].into(), 1.0);
                if let Some(cone) = cone
                    && cone.holds(Portable, &rows, &plane, squared)
                {
                    let is_left_out = |&row: &usize| {
                        let squared_norms = rows.squared_norms(Portable, [row; QUAD]);
                        cone.sift(Portable, &rows, [row; QUAD], squared_norms)[0] < 0.0
                    };
                    for row in (0..300).filter(is_left_out) {
                        assert!(!rows.is_mistake(Portable, &plane, row));
                        vouched_for += 1;
                    }
                }
            }
        }
        assert!(vouched_for > 10_000);
    }
}
