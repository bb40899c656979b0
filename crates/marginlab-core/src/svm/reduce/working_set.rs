//! Tall data: only the rows near the margin need a method's attention.
//!
//! A subsample gives a first plane. The rows nearest its margin are kept. Those safely outside are
//! dropped, and those well inside are merged into one mean row for each class, which is exact as
//! long as they stay inside (Portnoy and Koenker, 1997). A pass over all rows then checks that.

use rand::RngExt;

use crate::random::Stream;
use crate::simd::vectorized;
use crate::svm::point::{Outcome, Point};
use crate::svm::problem::{CLEAR_OF_CAP, Method, Problem, WARM_GAP, band_width};
use crate::{Hyperplane, Label, Matrix, Row, vector};

// Only the speed depends on these.
/// A subsample holds one row in so many, but of each class at least so many for each unknown.
const THINNING: usize = 8;
/// A row of over so many typical lengths moves the plane more than others, so its chance to be in the
/// subsample grows with its length.
const LONG: f64 = 2.0;
/// The subsample is solved to this gap, which is about its own sampling error.
const SUBSAMPLE_GAP: f64 = 1e-3;
/// The band holds so many times √(rows·features) rows.
const BAND: f64 = 7.0;
/// It is widened by this factor if it misplaces too many, or after so many attempts.
const WIDENING: usize = 3;
/// The share of the tolerance that the reduced problem may use.
const REDUCED_SHARE: f64 = 0.5;
/// The margin is crowded if one row in so many has a weight above zero and clear of its cap.
const CROWDED: usize = 3;

/// How many rows a subsample's plane may leave on the wrong side of the margin.
fn band_rows(data: &Matrix) -> usize {
    (BAND * (data.rows() as f64 * (data.features() + 1) as f64).sqrt()) as usize
}

pub(in crate::svm) fn pays(data: &Matrix) -> bool {
    // A subsample says nothing of the rare features of sparse rows, so those gain less.
    (if data.is_sparse() { 3 } else { 2 }) * band_rows(data) < data.rows()
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Near,
    Inside,
}

/// Solves by `method` on one working set after another.
pub(in crate::svm) fn solve(
    problem: &Problem,
    start: Option<&Point>,
    tolerance: f64,
    method: Method,
) -> Point {
    let lengths = relative_lengths(problem);
    let (is_crowded, mut current) =
        match start.filter(|start| start.is_guess() || start.gap() <= WARM_GAP) {
            Some(start) => (has_crowded_margin(problem, start), start.clone()),
            None => solve_subsample(problem, &lengths, method),
        };
    if current.outcome == Outcome::Overlap {
        return current;
    }
    if is_crowded {
        return method(problem, Some(&current), tolerance);
    }
    let mut near_rows = band_rows(problem.data);
    let mut reference = problem.margins(&current.plane);
    let mut places = band(&lengths, &reference, near_rows);
    for attempt in 1.. {
        let mut found =
            solve_reduced(problem, &places, &current, REDUCED_SHARE * tolerance, method);
        if found.outcome == Outcome::Overlap {
            return found;
        }
        let margins = problem.margins(&found.plane);
        let mut misplaced = 0;
        for (place, &margin) in places.iter_mut().zip(&margins) {
            if (*place == Place::Outside && margin < 1.0)
                || (*place == Place::Inside && margin > 1.0)
            {
                *place = Place::Near;
                misplaced += 1;
            }
        }
        let reduced_gap = found.gap();
        problem.evaluate_plane(&mut found, margins, tolerance);
        if found.gap() <= tolerance.max(reduced_gap) || misplaced == 0 || problem.is_out_of_budget()
        {
            return found;
        }
        if misplaced <= near_rows && attempt % WIDENING != 0 {
            (current.plane, reference) = (found.plane, found.margins.unwrap_or(reference));
        } else {
            near_rows *= WIDENING;
            places = band(&lengths, &reference, near_rows);
        }
        if near_rows >= problem.data.rows() / 2 {
            break;
        }
    }
    method(problem, Some(&current), tolerance)
}

/// Each row's length with a bias, as a multiple of the typical row's.
fn relative_lengths(problem: &Problem) -> Vec<f64> {
    let (mut lengths, unit) = (problem.data.squared_norms(), 0.5 / problem.squared_norm);
    problem.watch.spend(problem.data.pass_work());
    vectorized(
        #[inline(always)]
        || lengths.iter_mut().for_each(|length| *length = (0.5 + *length * unit).sqrt()),
    );
    lengths
}

/// Whether so many rows are on the margin that no band would hold them. Where w vanishes, as for a
/// class that lies between the others, a whole class is there.
fn has_crowded_margin(problem: &Problem, found: &Point) -> bool {
    let free = found
        .alpha
        .iter()
        .zip(problem.caps)
        .filter(|&(&alpha, &cap)| 0.0 < alpha && alpha < CLEAR_OF_CAP * cap);
    CROWDED * free.count() > problem.data.rows()
}

/// Whether the margin is crowded, and a rough solution, from a share of each class that is weighted
/// up to stand for all of it.
fn solve_subsample(problem: &Problem, lengths: &[f64], method: Method) -> (bool, Point) {
    let data = problem.data;
    let mut rng = Stream::Solver.of(0);
    let strides = [Label::Negative, Label::Positive].map(|class| {
        // A rare class is all near the margin, so it is thinned less.
        (data.count(class) / (THINNING * (data.features() + 1))).clamp(1, THINNING)
    });
    let (mut rows, mut caps, mut waits) = (Vec::new(), Vec::new(), [0; 2]);
    for (row, (&label, &length)) in data.labels().iter().zip(lengths).enumerate() {
        let (wait, stride) = (&mut waits[label.index()], strides[label.index()]);
        if length > LONG {
            let stands_for = (stride as f64 / length).max(1.0);
            if rng.random::<f64>() * stands_for < 1.0 {
                rows.push(row);
                caps.push(problem.caps[row] * stands_for);
            }
            continue;
        }
        if *wait == 0 {
            rows.push(row);
            caps.push(problem.caps[row] * stride as f64);
            // Random gaps, in case the rows repeat with a period.
            *wait = rng.random_range(1..2 * stride);
        }
        *wait -= 1;
    }
    let sample = data.select(&rows);
    let typical_cap = problem.typical_cap * data.rows() as f64 / rows.len() as f64;
    let thinned = Problem { data: &sample, caps: &caps, typical_cap, ..*problem };
    let found = problem.watch.aside(|| match pays(&sample) && 2 * rows.len() < data.rows() {
        true => solve(&thinned, None, SUBSAMPLE_GAP, method),
        false => method(&thinned, None, SUBSAMPLE_GAP),
    });
    let (is_crowded, mut alpha) = (has_crowded_margin(&thinned, &found), vec![0.0; data.rows()]);
    for ((&row, weight), cap) in rows.iter().zip(found.alpha).zip(&caps) {
        // Each row stood for several. A witness must be scaled as a whole.
        let share = if problem.is_hard() { 1.0 / THINNING as f64 } else { problem.caps[row] / cap };
        alpha[row] = weight * share;
    }
    (is_crowded, Point { outcome: found.outcome, ..Point::guess(found.plane, alpha) })
}

/// Marks about `near_rows` rows as near: those whose margins are nearest to 1. A long row's margin
/// moves further with the plane, so it counts as nearer.
fn band(lengths: &[f64], margins: &[f64], near_rows: usize) -> Vec<Place> {
    let scaled = margins.iter().zip(lengths).map(|(margin, length)| 1.0 + (margin - 1.0) / length);
    let scaled = Vec::from_iter(scaled);
    let width = band_width(&scaled, near_rows);
    let place = |margin: &f64| match margin - 1.0 {
        offset if offset > width => Place::Outside,
        offset if offset < -width => Place::Inside,
        _ => Place::Near,
    };
    scaled.iter().map(place).collect()
}

/// Solves on the near rows and the mean inside rows. The weights are given for all rows, and have
/// the same dual objective there.
fn solve_reduced(
    problem: &Problem,
    places: &[Place],
    start: &Point,
    tolerance: f64,
    method: Method,
) -> Point {
    let data = problem.data;
    let class = |row: usize| data.labels()[row].index();
    let share = |row: usize| if problem.is_hard() { 1.0 } else { problem.caps[row] };
    let mut near = Vec::new();
    let mut sums = [Hyperplane::zero(data.features()), Hyperplane::zero(data.features())];
    let mut inside_weights = [0.0; 2];
    let mut seen = [false; 2];
    vectorized(
        #[inline(always)]
        || {
            for (row, &place) in places.iter().enumerate() {
                if place == Place::Inside {
                    sums[class(row)].add(data.row(row), share(row));
                    inside_weights[class(row)] += start.alpha[row];
                } else if place == Place::Near {
                    near.push(row);
                } else if !seen[class(row)] {
                    // Without a row of each class the bias would be unbounded.
                    seen[class(row)] = true;
                    near.push(row);
                }
            }
        },
    );
    let mut reduced = data.select(&near);
    let mut caps = Vec::from_iter(near.iter().map(|&row| problem.caps[row]));
    let mut alpha = Vec::from_iter(near.iter().map(|&row| start.alpha[row]));
    let merged = Vec::from_iter((0..2).filter(|&class| sums[class].bias > 0.0));
    for &class in &merged {
        let total = sums[class].bias;
        vector::scale(&mut sums[class].weights, 1.0 / total);
        reduced.push(Row::Dense(&sums[class].weights), Label::from(class == 1));
        caps.push(if problem.is_hard() { f64::INFINITY } else { total });
        alpha.push(if problem.is_hard() { inside_weights[class] } else { total });
    }

    let start = Point::guess(start.plane.clone(), alpha);
    let mut found = problem.watch.aside(|| {
        method(&Problem { data: &reduced, caps: &caps, ..*problem }, Some(&start), tolerance)
    });
    let weights = std::mem::replace(&mut found.alpha, vec![0.0; data.rows()]);
    (found.margins, found.remainders) = (None, Vec::new());
    let mut fill = [0.0; 2];
    for (&class, alpha) in merged.iter().zip(&weights[near.len()..]) {
        fill[class] = alpha / sums[class].bias;
    }
    for (row, alpha) in found.alpha.iter_mut().enumerate() {
        *alpha = f64::from(places[row] == Place::Inside) * fill[class(row)] * share(row);
    }
    near.iter().zip(weights).for_each(|(&row, alpha)| found.alpha[row] = alpha);
    found
}
