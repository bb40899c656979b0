//! What a figure's marks and colours mean: keys, and a colour bar.

use super::axis::Axis;
use super::drawing::{Drawing, Rect};
use super::lettering::Type;
use super::theme::{Colour, FRAME, HAIRLINE, MARKER_RADIUS, Marker, Pen, TICK_SIZE};
use super::ticks::{OVERHANG, Ticks};

const FONT: Type = Type::new(TICK_SIZE + 0.5);
const LABEL_LINES: usize = 3;
/// The length of the sample of a line, and of a marker alone.
const LINE_SAMPLE: f64 = 20.0;
const MARKER_SAMPLE: f64 = 8.0;
/// After a sample, and after a label.
const SAMPLE_GAP: f64 = 4.0;
const KEY_GAP: f64 = 11.0;
const BAR_LENGTH: f64 = 220.0;
const BAR_HEIGHT: f64 = 7.0;
const BAR_STEPS: u32 = 48;

/// One entry of the legend.
pub(super) struct Key {
    pub label: String,
    pub pen: Option<Pen>,
    pub marker: Option<(Marker, Colour)>,
    pub hollow: bool,
}

impl Key {
    pub fn line(label: impl Into<String>, pen: Pen) -> Self {
        Self { label: label.into(), pen: Some(pen), marker: None, hollow: false }
    }

    pub fn marker(label: impl Into<String>, marker: Marker, colour: Colour) -> Self {
        Self { label: label.into(), pen: None, marker: Some((marker, colour)), hollow: false }
    }
}

/// Sets the keys in rows from the top of `space`, and returns the height at which they end.
pub(super) fn draw_keys(drawing: &mut Drawing, keys: &[Key], space: Rect) -> f64 {
    let (mut x, mut top, mut bottom) = (space.left, space.top, space.top);
    for key in keys {
        let sample = if key.pen.is_some() { LINE_SAMPLE } else { MARKER_SAMPLE };
        let indent = sample + SAMPLE_GAP;
        let lines = FONT.wrapped(&key.label, space.width() - indent, LABEL_LINES);
        let width = indent + lines.iter().map(|line| FONT.width(line)).fold(0.0, f64::max);
        if x > space.left && (x + width > space.right || lines.len() > 1) {
            (x, top) = (space.left, bottom);
        }
        let middle = (x + sample / 2.0, top + FONT.line_height() / 2.0);
        if let Some(pen) = key.pen {
            drawing.line(&[(x, middle.1), (x + sample, middle.1)], pen);
        }
        match key.marker {
            Some((marker, colour)) if key.hollow => {
                drawing.hollow_marker(marker, middle, MARKER_RADIUS, colour);
            }
            Some((marker, colour)) => {
                // An arrow starts from its place, and a ring stands around a mark.
                let (drop, enlarged) = match marker {
                    Marker::AtLeast => (1.6 * MARKER_RADIUS, 1.0),
                    Marker::AtMost => (-1.6 * MARKER_RADIUS, 1.0),
                    Marker::Ring => (0.0, 1.7),
                    _ => (0.0, 1.15),
                };
                drawing.marker(
                    marker,
                    (middle.0, middle.1 + drop),
                    enlarged * MARKER_RADIUS,
                    colour,
                    1.0,
                );
            }
            None => {}
        }
        bottom = bottom.max(drawing.paragraph(&lines, x + indent, top, FONT));
        x += width + KEY_GAP;
    }
    bottom
}

/// The scale of a heat map.
pub(super) struct ColourBar {
    label: String,
    axis: Axis,
    steps: Vec<Colour>,
}

impl ColourBar {
    /// `colour` is given a fraction of the axis.
    pub fn new(label: String, axis: Axis, colour: impl Fn(f64) -> Colour) -> Self {
        let step = |step| colour((f64::from(step) + 0.5) / f64::from(BAR_STEPS));
        Self { label, axis, steps: (0..BAR_STEPS).map(step).collect() }
    }

    /// Draws it from the top of `space`, and returns the height at which it ends.
    pub fn draw(&self, drawing: &mut Drawing, space: Rect) -> f64 {
        let lines = FONT.wrapped(&self.label, space.width(), LABEL_LINES);
        let top = drawing.paragraph(&lines, space.left, space.top, FONT) + HAIRLINE;
        let right = (space.left + BAR_LENGTH).min(space.right - OVERHANG);
        let bar = Rect { left: space.left, top, right, bottom: top + BAR_HEIGHT };
        for (step, &colour) in (0..BAR_STEPS).zip(&self.steps) {
            // Each step reaches to the end, so that no seam shows between two.
            let left = bar.left + bar.width() * f64::from(step) / f64::from(BAR_STEPS);
            drawing.fill(Rect { left, ..bar }.corners(), colour, 1.0);
        }
        drawing.outline(bar.corners(), Pen::solid(FRAME, HAIRLINE));
        let ticks = Ticks::horizontal(&self.axis, bar.width());
        ticks.draw_below(drawing, bar, false);
        bar.bottom + ticks.depth()
    }
}
