//! Many marks in one panel, as few as still show the same picture.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::axis::{Axis, Limits};
use super::direction::scattered;
use super::drawing::{Drawing, Point};
use super::page::Plot;
use super::theme::{Colour, MARKER_RADIUS, Marker, Style};

/// With more rows than this in a panel, those that overlap share a mark.
pub(super) const MOST_MARKS: usize = 6000;
/// More rings than this would hide the rows.
pub(super) const MOST_RINGS: usize = 150;
const RING_GAP: f64 = 2.2;
/// The least side of a square in which the rows of a kind share a mark, and how it grows.
const FINEST_GRAIN: f64 = 1.0;
const GRAIN_STEP: f64 = 1.3;
const SMALLEST_RADIUS: f64 = 1.0;
/// Even one row among thousands of another kind can be seen.
const OUTNUMBERED_RADIUS: f64 = 0.8;
/// The share of a panel that the marks would cover if none overlapped.
const COVERAGE: f64 = 0.06;
const OPACITY: f64 = 0.75;
/// More marks than this are opaque, since each translucent one adds an object to a PDF.
const MOST_TRANSLUCENT: usize = 300;
/// Ranges that differ by less than this factor are drawn to one scale.
const SIMILAR_RANGES: f64 = 3.0;

/// A row in the data's units, and its kind: a class or a series.
pub(super) type Dot = (Point, usize);

/// Axes that hold the points: to one scale, unless the features' sizes differ much.
pub(super) fn axes(points: impl Iterator<Item = Point> + Clone, limits: [Limits; 2]) -> [Axis; 2] {
    let axes = [
        Axis::limited(points.clone().map(|point| point.0), false, limits[0]),
        Axis::limited(points.map(|point| point.1), false, limits[1]),
    ];
    let [width, height] = axes.each_ref().map(length);
    let differ = width.max(height) >= SIMILAR_RANGES * width.min(height);
    if differ || limits != [Limits::default(); 2] { axes } else { to_one_scale(axes) }
}

fn length(axis: &Axis) -> f64 {
    axis.value(1.0) - axis.value(0.0)
}

/// Widens the shorter axis, so that a square panel shows angles as they are.
pub(super) fn to_one_scale(axes: [Axis; 2]) -> [Axis; 2] {
    let side = length(&axes[0]).max(length(&axes[1]));
    axes.map(|axis| {
        Axis::between(axis.value(0.5) - side / 2.0, axis.value(0.5) + side / 2.0, false)
    })
}

/// A note for a figure whose fullest panel has so many rows.
pub(super) fn crowding(rows: usize) -> Option<String> {
    (rows > MOST_MARKS).then(|| {
        "Rows that overlap share a mark, which is smaller where others outnumber them.".to_owned()
    })
}

/// The radius of a mark among so many.
pub(super) fn radius(plot: &Plot, rows: usize) -> f64 {
    let each = COVERAGE * plot.area.width() * plot.area.height() / rows as f64;
    (each / std::f64::consts::PI).sqrt().clamp(SMALLEST_RADIUS, MARKER_RADIUS)
}

/// Rings the rows at these points, among so many, unless there are too many to ring.
pub(super) fn ring(drawing: &mut Drawing, plot: &Plot, points: &[Point], rows: usize, ink: Colour) {
    if points.len() <= MOST_RINGS {
        for at in points.iter().map(|&(x, y)| plot.at(x, y)).filter(|&at| plot.area.holds(at)) {
            drawing.marker(Marker::Ring, at, radius(plot, rows) + RING_GAP, ink, 1.0);
        }
    }
}

#[derive(Clone, Copy)]
struct Mark {
    at: Point,
    kind: usize,
    rows: usize,
}

/// Draws the dots that are in view, the rarer kinds on top. No kind is ever thinned out of a place.
pub(super) fn draw(drawing: &mut Drawing, plot: &Plot, dots: &[Dot], styles: &[Style]) {
    let marks = dots.iter().map(|&((x, y), kind)| Mark { at: plot.at(x, y), kind, rows: 1 });
    let mut marks = Vec::from_iter(marks.filter(|mark| plot.area.holds(mark.at)));
    let mut totals = vec![0usize; styles.len()];
    marks.iter().for_each(|mark| totals[mark.kind] += 1);

    let mut grain = None;
    while marks.len() > MOST_MARKS.max(4 * styles.len()) {
        let side = grain.map_or(FINEST_GRAIN, |side| side * GRAIN_STEP);
        let mut merged = IndexMap::<_, Mark, RandomState>::default();
        for mark in marks {
            let key = (square(mark.at, side), mark.kind);
            merged.entry(key).or_insert(Mark { rows: 0, ..mark }).rows += mark.rows;
        }
        (marks, grain) = (merged.into_values().collect(), Some(side));
    }
    let mut most = foldhash::HashMap::<_, usize>::default();
    if let Some(side) = grain {
        for mark in &marks {
            let rows = most.entry(square(mark.at, side)).or_default();
            *rows = mark.rows.max(*rows);
        }
    }

    let full = radius(plot, dots.len()).max(grain.unwrap_or(0.0) / 2.0);
    let opacity = if marks.len() > MOST_TRANSLUCENT { 1.0 } else { OPACITY };
    let share = |mark: &Mark| {
        grain.map_or(1.0, |side| mark.rows as f64 / most[&square(mark.at, side)] as f64)
    };
    // Kinds of like size are shuffled together, so that none seems to be the commoner.
    let depth = |(place, mark): (usize, &Mark)| {
        (totals[mark.kind] as f64 * share(mark)).log10() + scattered(place)
    };
    let mut order = Vec::from_iter(marks.iter().enumerate().map(depth).zip(&marks));
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, mark @ &Mark { at, kind, .. }) in order {
        let share = share(mark);
        let radius = (full * share.sqrt()).max(OUTNUMBERED_RADIUS);
        drawing.marker(styles[kind].marker, at, radius, styles[kind].pen.colour, opacity);
    }
}

fn square((x, y): Point, side: f64) -> (i32, i32) {
    ((x / side) as i32, (y / side) as i32)
}
