//! A picture as a list of shapes, in units of about one screen pixel.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont};

use super::theme::{Colour, INK, Marker, Pen};
use marginlab_io::text;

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
            .then(|| [enter, leave].map(|t| (from.0 + t * dx, from.1 + t * dy)))
    }
}

/// How a text is set.
#[derive(Clone, Copy)]
pub(super) struct Type {
    pub size: f64,
    pub colour: Colour,
    pub bold: bool,
    /// Which point of its length stands at the given place: 0 the start, 1 the end.
    pub anchor: f64,
    /// Reading upwards.
    pub turned: bool,
}

impl Type {
    pub const fn new(size: f64) -> Self {
        Self { size, colour: INK, bold: false, anchor: 0.0, turned: false }
    }

    pub const fn centred(self) -> Self {
        Self { anchor: 0.5, ..self }
    }

    /// The font is part of the program, so figures are the same on a machine that has none.
    pub fn font(self, scale: f64) -> PxScaleFont<&'static FontRef<'static>> {
        static FONTS: LazyLock<[FontRef; 2]> = LazyLock::new(|| {
            [dejavu::sans::regular(), dejavu::sans::bold()]
                .map(|bytes| FontRef::try_from_slice(bytes).expect("the embedded font is valid"))
        });
        let font = &FONTS[usize::from(self.bold)];
        font.as_scaled(
            (self.size * scale) as f32 * font.height_unscaled()
                / font.units_per_em().unwrap_or(2048.0),
        )
    }

    pub fn width(self, text: &str) -> f64 {
        let font = self.font(1.0);
        text.chars().map(|c| f64::from(font.h_advance(font.glyph_id(c)))).sum()
    }

    /// The text, cut short if it is longer than `width`.
    pub fn fitted(self, text: &str, width: f64) -> String {
        let mut text = text::shortened(&text::one_line(text), 300);
        while self.width(&text) > width && text.chars().count() > 2 {
            text = text::shortened(&text, text.chars().count() - 1);
        }
        text
    }

    /// The text in lines no longer than `width`.
    pub fn wrapped(self, text: &str, width: f64) -> Vec<String> {
        let mut lines = Vec::<String>::new();
        for word in text::shortened(text, 600).split_whitespace() {
            match lines.last_mut() {
                Some(line) if self.width(line) + self.width(" ") + self.width(word) <= width => {
                    *line = format!("{line} {word}")
                }
                _ => lines.push(self.fitted(word, width)),
            }
        }
        lines
    }
}

#[derive(Clone)]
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

#[derive(Clone)]
pub(super) struct Drawing {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

pub(super) fn regular_polygon((x, y): Point, radius: f64, sides: usize, turn: f64) -> Vec<Point> {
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
            self.shapes.push(Shape::Stroke { points, colour: pen.colour, width: pen.width })
        };
        let Some((dash, gap)) = pen.dash else { return stroke(points.to_vec()) };
        let (mut down, mut left) = (true, dash);
        for segment in points.windows(2) {
            let (from, to) = (segment[0], segment[1]);
            let length = (to.0 - from.0).hypot(to.1 - from.1);
            let at = |distance: f64| {
                (
                    from.0 + (to.0 - from.0) * distance / length,
                    from.1 + (to.1 - from.1) * distance / length,
                )
            };
            let mut done = 0.0;
            while done < length {
                let step = left.min(length - done);
                if down {
                    stroke(vec![at(done), at(done + step)]);
                }
                (done, left) = (done + step, left - step);
                if left <= 1e-9 {
                    down = !down;
                    left = if down { dash } else { gap };
                }
            }
        }
    }

    /// The parts of a line that are inside `area`.
    pub fn clipped_line(&mut self, points: &[Point], pen: Pen, area: Rect) {
        let mut run = Vec::<Point>::new();
        for [from, to] in points.windows(2).filter_map(|segment| area.clip(segment[0], segment[1]))
        {
            if run.last().is_none_or(|last| (last.0 - from.0).hypot(last.1 - from.1) > 1e-6) {
                self.line(&std::mem::replace(&mut run, vec![from]), pen);
            }
            run.push(to);
        }
        self.line(&run, pen);
    }

    pub fn outline(&mut self, mut corners: Vec<Point>, pen: Pen) {
        corners.extend(corners.first().copied());
        self.line(&corners, pen);
    }

    pub fn arrow(&mut self, from: Point, to: Point, pen: Pen) {
        let length = (to.0 - from.0).hypot(to.1 - from.1);
        if length > 1.0 {
            let head = (4.5 * pen.width).min(length);
            let (dx, dy) = (head * (to.0 - from.0) / length, head * (to.1 - from.1) / length);
            let base = (to.0 - dx, to.1 - dy);
            self.line(&[from, base], pen);
            self.fill(
                vec![
                    to,
                    (base.0 - 0.45 * dy, base.1 + 0.45 * dx),
                    (base.0 + 0.45 * dy, base.1 - 0.45 * dx),
                ],
                pen.colour,
                1.0,
            );
        }
    }

    pub fn marker(
        &mut self,
        marker: Marker,
        centre: Point,
        radius: f64,
        colour: Colour,
        opacity: f64,
    ) {
        let (sides, stretch, turn) = match marker {
            Marker::Circle => {
                return self.shapes.push(Shape::Disc { centre, radius, colour, opacity });
            }
            Marker::Ring => {
                return self
                    .outline(regular_polygon(centre, radius, 24, 0.0), Pen::solid(colour, 1.4));
            }
            Marker::Cross => {
                let corners = regular_polygon(centre, 1.6 * radius, 4, 0.5);
                return (0..2).for_each(|arm| {
                    self.line(&[corners[arm], corners[arm + 2]], Pen::solid(colour, 1.8))
                });
            }
            Marker::Square => (4, 1.25, 0.5),
            Marker::Diamond => (4, 1.3, 0.0),
            Marker::Triangle => (3, 1.45, 0.0),
        };
        self.fill(regular_polygon(centre, stretch * radius, sides, turn), colour, opacity);
    }

    /// Sets the f of w_f and the t of w_t as subscripts.
    pub fn text(&mut self, text: &str, at: Point, style: Type) {
        let text = text::one_line(text);
        let mut runs = Vec::new();
        let mut rest = &text[..];
        while let Some(place) = ["w_f", "w_t"].iter().filter_map(|name| rest.find(name)).min() {
            if rest[place + 3..].starts_with(char::is_alphabetic) {
                break;
            }
            runs.extend([
                (&rest[..=place], style.size),
                (&rest[place + 2..place + 3], 0.72 * style.size),
            ]);
            rest = &rest[place + 3..];
        }
        if runs.is_empty() {
            return self.shapes.push(Shape::Text { text, at, style });
        }
        runs.push((rest, style.size));
        let width = |&(run, size): &(&str, f64)| Type { size, ..style }.width(run);
        let mut along = -style.anchor * runs.iter().map(width).sum::<f64>();
        for run @ (text, size) in &runs {
            let down = 1.2 * (style.size - size);
            let at = if style.turned {
                (at.0 + down, at.1 - along)
            } else {
                (at.0 + along, at.1 + down)
            };
            self.shapes.push(Shape::Text {
                text: text.replace(' ', "\u{a0}"),
                at,
                style: Type { size: *size, anchor: 0.0, ..style },
            });
            along += width(run);
        }
    }
}
