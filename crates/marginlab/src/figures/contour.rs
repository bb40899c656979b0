//! Where a score passes a level within a panel, by marching squares.

use std::collections::BTreeMap;

use super::drawing::{Drawing, Point, between};
use super::page::Plot;
use super::theme::{Colour, Pen, TINT};

/// Cells along each side of a panel. One is exact for a linear score.
pub(super) const STRAIGHT: usize = 1;
pub(super) const CURVED: usize = 160;

/// A score at the corners of a grid of cells over a panel.
pub(super) struct Surface<'a> {
    plot: &'a Plot,
    cells: usize,
    scores: Vec<f64>,
}

/// A point of a contour, and whether it is only there to close the contour along the frame.
type Crossing = (Point, bool);

impl<'a> Surface<'a> {
    /// The corners of the grid in the data's units, in the order of [`Self::new`]'s scores.
    pub fn corners(plot: &Plot, cells: usize) -> impl Iterator<Item = [f64; 2]> {
        let steps = move || (0..=cells).map(move |step| step as f64 / cells as f64);
        steps().flat_map(move |v| steps().map(move |u| [plot.x.value(u), plot.y.value(v)]))
    }

    pub fn new(plot: &'a Plot, cells: usize, scores: Vec<f64>) -> Self {
        Self { plot, cells, scores }
    }

    pub fn of(plot: &'a Plot, cells: usize, score: impl FnMut([f64; 2]) -> f64) -> Self {
        Self::new(plot, cells, Self::corners(plot, cells).map(score).collect())
    }

    /// Whether the score is above `level` in one part of the panel, and below it in another.
    pub fn crosses(&self, level: f64) -> bool {
        self.scores.iter().any(|&score| score > level)
            && self.scores.iter().any(|&score| score < level)
    }

    /// Draws the curve where the score is `level`.
    pub fn draw_level(&self, drawing: &mut Drawing, level: f64, pen: Pen) {
        for mut contour in self.contours(level) {
            match contour.iter().position(|&(_, on_frame)| on_frame) {
                Some(start) => contour.rotate_left(start),
                None => contour.push(contour[0]),
            }
            for curve in contour.split(|&(_, on_frame)| on_frame) {
                drawing.line(&Vec::from_iter(curve.iter().map(|&(point, _)| point)), pen);
            }
        }
    }

    /// Tints the region where the score is above `low` and not above `high`.
    pub fn tint(&self, drawing: &mut Drawing, (low, high): (f64, f64), colour: Colour) {
        let mut holes = self.contours(high);
        holes.iter_mut().for_each(|hole| hole.reverse());
        // plotters fills one polygon at a time, so the contours are joined by bridges of no width.
        let mut polygon = Vec::new();
        for contour in self.contours(low).into_iter().chain(holes) {
            polygon.extend(contour.iter().chain(&contour[..1]).map(|&(point, _)| point));
            polygon.push(polygon[0]);
        }
        drawing.fill(polygon, colour, TINT);
    }

    /// The closed curves around the region above `level`, all with that region on the same side.
    fn contours(&self, level: f64) -> Vec<Vec<Crossing>> {
        // A border of corners that are outside, and stand on the frame, closes every curve.
        let side = self.cells + 3;
        let height = |corner: usize| {
            let [column, row] = [corner % side, corner / side].map(|step| step.wrapping_sub(1));
            (column.max(row) <= self.cells)
                .then(|| self.scores[row * (self.cells + 1) + column] - level)
        };
        let inside = Vec::from_iter((0..side * side).map(|corner| height(corner) > Some(0.0)));
        let place = |corner: usize| {
            let [u, v] = [corner % side, corner / side]
                .map(|step| (step.clamp(1, self.cells + 1) - 1) as f64 / self.cells as f64);
            let area = self.plot.area;
            (area.left + u * area.width(), area.bottom - v * area.height())
        };
        let crossing = |(inner, outer): (usize, usize)| match (height(inner), height(outer)) {
            (Some(a), Some(b)) if (a - b).is_finite() => {
                (between(place(inner), place(outer), a / (a - b)), false)
            }
            _ => (place(inner), true),
        };

        // An edge is named by its inner and outer corner. Each cell leads from one to another.
        let mut next = BTreeMap::new();
        for first in (0..side * (side - 1)).filter(|corner| corner % side < side - 1) {
            let cell = [first, first + 1, first + side + 1, first + side];
            let edge = |from: usize, to: usize| (cell[from % 4], cell[to % 4]);
            for exit in (4..8).filter(|k| inside[cell[k % 4]] && !inside[cell[(k + 1) % 4]]) {
                let inner = (0..3).take_while(|back| inside[cell[(exit - back) % 4]]).count();
                next.insert(edge(exit, exit + 1), edge(exit + 1 - inner, exit - inner));
            }
        }
        let mut contours = Vec::new();
        while let Some((start, mut edge)) = next.pop_first() {
            let mut contour = vec![crossing(start)];
            while let Some(following) = next.remove(&edge) {
                contour.push(crossing(edge));
                edge = following;
            }
            contours.push(contour);
        }
        contours
    }
}

#[cfg(test)]
mod tests {
    use super::super::axis::Axis;
    use super::super::drawing::{Rect, Shape};
    use super::*;

    /// The tinted area, by the shoelace formula, on a panel from −1 to 1.
    fn tinted(cells: usize, band: (f64, f64), score: fn([f64; 2]) -> f64) -> f64 {
        let axis = Axis::between(-1.0, 1.0, false);
        let area = Rect { left: 0.0, top: 0.0, right: 2.0, bottom: 2.0 };
        let plot = Plot { area, x: axis.clone(), y: axis };
        let mut drawing = Drawing { width: 2.0, height: 2.0, shapes: Vec::new() };
        Surface::of(&plot, cells, score).tint(&mut drawing, band, [0; 3]);
        let [Shape::Fill { points, .. }] = &drawing.shapes[..] else { panic!("not one polygon") };
        let twice: f64 = points.windows(2).map(|p| p[0].0 * p[1].1 - p[1].0 * p[0].1).sum();
        twice.abs() / 2.0
    }

    #[test]
    fn regions_have_their_true_areas() {
        assert!((tinted(STRAIGHT, (1.0, f64::INFINITY), |[x, y]| x + y) - 0.5).abs() < 1e-12);
        assert!((tinted(STRAIGHT, (-1.0, 1.0), |[x, y]| x + y) - 3.0).abs() < 1e-12);
        let ring = tinted(CURVED, (0.25, 0.81), |[x, y]| x * x + y * y);
        assert!((ring - 0.56 * std::f64::consts::PI).abs() < 1e-3, "{ring}");
    }
}
