//! A picture as a list of shapes, measured in points from its upper left corner.

use std::f64::consts::TAU;

use super::lettering::{self, Type};
use super::theme::{Colour, Marker, Pen, THIN, WHITE};

/// A length that is only rounding.
const NEGLIGIBLE: f64 = 1e-6;
/// An arrowhead's length in widths of its pen, and its half width in its own lengths.
const ARROWHEAD: (f64, f64) = (4.5, 0.45);

pub(super) type Point = (f64, f64);

#[derive(Clone, Copy)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(self) -> Point {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub fn corners(self) -> Vec<Point> {
        vec![
            (self.left, self.top),
            (self.right, self.top),
            (self.right, self.bottom),
            (self.left, self.bottom),
        ]
    }

    pub fn holds(self, (x, y): Point) -> bool {
        (self.left - NEGLIGIBLE..=self.right + NEGLIGIBLE).contains(&x)
            && (self.top - NEGLIGIBLE..=self.bottom + NEGLIGIBLE).contains(&y)
    }

    /// The part of a polygon that is inside, by Sutherland and Hodgman's method.
    pub fn clip_polygon(self, mut polygon: Vec<Point>) -> Vec<Point> {
        let depths: [&dyn Fn(Point) -> f64; 4] = [
            &|(x, _)| x - self.left,
            &|(x, _)| self.right - x,
            &|(_, y)| y - self.top,
            &|(_, y)| self.bottom - y,
        ];
        for depth in depths {
            let mut kept = Vec::new();
            for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                let (a, b) = (depth(from), depth(to));
                kept.extend((a >= 0.0).then_some(from));
                kept.extend(((a < 0.0) != (b < 0.0)).then(|| between(from, to, a / (a - b))));
            }
            polygon = kept;
        }
        polygon
    }

    /// The part of a segment that is inside.
    pub fn clip(self, from: Point, to: Point) -> Option<[Point; 2]> {
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let (mut enter, mut leave) = (0.0f64, 1.0f64);
        for (start, step, low, high) in
            [(from.0, dx, self.left, self.right), (from.1, dy, self.top, self.bottom)]
        {
            if step == 0.0 && !(low..=high).contains(&start) {
                return None;
            } else if step != 0.0 {
                let (a, b) = ((low - start) / step, (high - start) / step);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            }
        }
        (enter <= leave && dx.is_finite() && dy.is_finite())
            .then(|| [enter, leave].map(|t| between(from, to, t)))
    }
}

/// The point at the share `t` of the way.
pub(super) fn between(from: Point, to: Point, t: f64) -> Point {
    (from.0 + t * (to.0 - from.0), from.1 + t * (to.1 - from.1))
}

pub(super) fn distance(from: Point, to: Point) -> f64 {
    (to.0 - from.0).hypot(to.1 - from.1)
}

pub(super) enum Shape {
    Stroke {
        points: Vec<Point>,
        colour: Colour,
        width: f64,
    },
    Fill {
        points: Vec<Point>,
        colour: Colour,
        opacity: f64,
    },
    Disc {
        centre: Point,
        radius: f64,
        colour: Colour,
        opacity: f64,
    },
    /// `at` is half-way up a capital letter.
    Text {
        text: String,
        at: Point,
        style: Type,
    },
}

pub(super) struct Drawing {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

fn regular_polygon((x, y): Point, radius: f64, sides: usize, turn: f64) -> Vec<Point> {
    let corner = |corner: usize| (TAU * (corner as f64 + turn) / sides as f64).sin_cos();
    (0..sides).map(corner).map(|(sin, cos)| (x + radius * sin, y - radius * cos)).collect()
}

impl Drawing {
    pub fn fill(&mut self, points: Vec<Point>, colour: Colour, opacity: f64) {
        if points.len() > 2 {
            self.shapes.push(Shape::Fill { points, colour, opacity });
        }
    }

    pub fn line(&mut self, points: &[Point], pen: Pen) {
        let mut stroke = |points: Vec<Point>| {
            if points.len() > 1 {
                self.shapes.push(Shape::Stroke { points, colour: pen.colour, width: pen.width });
            }
        };
        // plotters has no dashes, so each is a stroke of its own.
        let mut pattern = pen.dashes.iter().zip([true, false].into_iter().cycle()).cycle();
        let Some((&first, mut down)) = pattern.next() else { return stroke(points.to_vec()) };
        let (mut left, mut dash) = (first, Vec::from_iter(points.first().copied()));
        for segment in points.windows(2) {
            let (length, mut done) = (distance(segment[0], segment[1]), 0.0);
            while length - done > left {
                done += left;
                let end = between(segment[0], segment[1], done / length);
                dash.push(end);
                let finished = std::mem::replace(&mut dash, vec![end]);
                if down {
                    stroke(finished);
                }
                (left, down) = pattern.next().map_or((length, down), |(&left, down)| (left, down));
            }
            left -= length - done;
            dash.push(segment[1]);
        }
        if down {
            stroke(dash);
        }
    }

    /// The parts of a line that are inside `area`.
    pub fn clipped_line(&mut self, points: &[Point], pen: Pen, area: Rect) {
        let mut run = Vec::<Point>::new();
        for [from, to] in points.windows(2).filter_map(|segment| area.clip(segment[0], segment[1]))
        {
            if run.last().is_none_or(|&last| distance(last, from) > NEGLIGIBLE) {
                self.line(&std::mem::replace(&mut run, vec![from]), pen);
            }
            run.push(to);
        }
        self.line(&run, pen);
    }

    pub fn outline(&mut self, mut corners: Vec<Point>, pen: Pen) {
        // Past the first corner, so that it is joined like the others.
        corners.extend_from_within(..corners.len().min(2));
        self.line(&corners, pen);
    }

    pub fn arrow(&mut self, from: Point, to: Point, pen: Pen) {
        let length = distance(from, to);
        if length > pen.width {
            let base = between(to, from, (ARROWHEAD.0 * pen.width / length).min(1.0));
            let (dx, dy) = (ARROWHEAD.1 * (to.0 - base.0), ARROWHEAD.1 * (to.1 - base.1));
            self.line(&[from, base], pen);
            let head = vec![to, (base.0 - dy, base.1 + dx), (base.0 + dy, base.1 - dx)];
            self.fill(head, pen.colour, 1.0);
        }
    }

    pub fn marker(&mut self, marker: Marker, at: Point, radius: f64, colour: Colour, opacity: f64) {
        // Each polygon is stretched to look as large as the circle.
        let polygon =
            |sides, stretch: f64, turn| regular_polygon(at, stretch * radius, sides, turn);
        let corners = match marker {
            Marker::Circle => {
                return self.shapes.push(Shape::Disc { centre: at, radius, colour, opacity });
            }
            Marker::Ring => return self.outline(polygon(20, 1.0, 0.0), Pen::solid(colour, THIN)),
            Marker::Cross => {
                let ends = polygon(4, 1.6, 0.5);
                for arm in [[ends[0], ends[2]], [ends[1], ends[3]]] {
                    self.line(&arm, Pen::solid(colour, radius / 2.0));
                }
                return;
            }
            Marker::AtLeast | Marker::AtMost => {
                let (pen, (x, y)) = (Pen::solid(colour, THIN), at);
                let reach = if marker == Marker::AtLeast { -3.2 * radius } else { 3.2 * radius };
                self.line(&[(x - 1.2 * radius, y), (x + 1.2 * radius, y)], pen);
                return self.arrow(at, (x, y + reach), pen);
            }
            Marker::Square => polygon(4, 1.25, 0.5),
            Marker::Diamond => polygon(4, 1.3, 0.0),
            Marker::Triangle => polygon(3, 1.45, 0.0),
            Marker::Wedge => polygon(3, 1.45, 0.5),
        };
        self.fill(corners, colour, opacity);
    }

    /// A marker with a white middle.
    pub fn hollow_marker(&mut self, marker: Marker, at: Point, radius: f64, colour: Colour) {
        self.marker(marker, at, 1.2 * radius, colour, 1.0);
        self.marker(marker, at, 0.7 * radius, WHITE, 1.0);
    }

    pub fn text(&mut self, text: &str, at: Point, style: Type) {
        self.shapes.push(Shape::Text { text: lettering::plain(text), at, style });
    }

    /// Lines of text from `top` down, or from the left if they are turned. Returns their end.
    pub fn paragraph(&mut self, lines: &[String], along: f64, top: f64, style: Type) -> f64 {
        for (number, line) in lines.iter().enumerate() {
            let across = top + (number as f64 + 0.5) * style.line_height();
            self.text(line, if style.turned { (across, along) } else { (along, across) }, style);
        }
        top + lines.len() as f64 * style.line_height()
    }
}
