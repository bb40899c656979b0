//! Fitting an axis's labels into the length that a panel gives them.

use super::axis::Axis;
use super::drawing::{Drawing, Rect};
use super::lettering::{Anchor, Type};
use super::theme::{FRAME, GRID, HAIRLINE, MUTED, Pen, TICK_SIZE};

pub(super) const FONT: Type = Type::new(TICK_SIZE).coloured(MUTED);
/// How far a label may reach past the end of its axis.
pub(super) const OVERHANG: f64 = 5.0;
const TICK_LENGTH: f64 = 2.5;
/// From the axis to its labels.
const LABEL_OFFSET: f64 = 4.0;
/// The least space between labels: of names or preferred values, and of round numbers.
const TIGHT: f64 = 3.5;
const ROOMY: f64 = 8.0;
/// A name has at most so many lines, and if it is turned, this length.
const NAME_LINES: usize = 3;
const TURNED_LENGTH: f64 = 100.0;

struct Tick {
    /// Where it stands along the axis, from 0 to 1.
    fraction: f64,
    lines: Vec<String>,
}

/// An axis's ticks, with labels that do not touch.
pub(super) struct Ticks {
    ticks: Vec<Tick>,
    /// Whether the lines of the labels run away from the axis, not along it.
    across: bool,
}

/// The middle of a label of this width, moved in from the ends of the axis if need be.
fn middle(fraction: f64, width: f64, length: f64) -> f64 {
    let inset = (width / 2.0 - OVERHANG).min(length / 2.0);
    (fraction * length).clamp(inset, length - inset)
}

impl Ticks {
    /// For the lower edge of a panel. Names are wrapped, or else turned.
    pub fn horizontal(axis: &Axis, length: f64) -> Self {
        let names = axis.names();
        if names.is_empty() {
            return Self::of_numbers(axis, length, false);
        }
        let room = length / names.len() as f64 - TIGHT;
        let wrapped = |(place, name): (usize, &String)| {
            let lines = FONT.wrapped(name, room, NAME_LINES);
            let is_whole = lines.join(" ") == *name;
            is_whole.then(|| Tick { fraction: axis.fraction(place as f64), lines })
        };
        match names.iter().enumerate().map(wrapped).collect() {
            Some(ticks) => Self { ticks, across: false },
            None => Self::of_names(axis, length, TURNED_LENGTH),
        }
    }

    /// For the left edge of a panel, with names no longer than `room`.
    pub fn vertical(axis: &Axis, length: f64, room: f64) -> Self {
        if axis.names().is_empty() {
            Self::of_numbers(axis, length, true)
        } else {
            Self::of_names(axis, length, room)
        }
    }

    fn of_numbers(axis: &Axis, length: f64, across: bool) -> Self {
        let span = |(fraction, label): &(f64, String)| {
            let extent = if across { FONT.line_height() } else { FONT.width(label) };
            let middle = middle(*fraction, extent, length);
            (middle - extent / 2.0, middle + extent / 2.0)
        };
        let ticks = axis.ticks(|ticks, preferred| {
            let gap = if preferred { TIGHT } else { ROOMY };
            ticks.windows(2).all(|pair| span(&pair[0]).1 + gap <= span(&pair[1]).0)
        });
        let tick = |(fraction, label)| Tick { fraction, lines: vec![label] };
        Self { ticks: ticks.into_iter().map(tick).collect(), across }
    }

    /// Where there is no room for all, names are passed over evenly.
    fn of_names(axis: &Axis, length: f64, room: f64) -> Self {
        let lines_each = length / axis.names().len() as f64 / FONT.line_height();
        let most_lines = (lines_each as usize).clamp(1, NAME_LINES);
        let shown = axis.names().iter().enumerate().step_by(lines_each.recip().ceil() as usize);
        let ticks = shown.map(|(place, name)| Tick {
            fraction: axis.fraction(place as f64),
            lines: FONT.wrapped(name, room, most_lines),
        });
        Self { ticks: ticks.collect(), across: true }
    }

    /// How far the labels reach from the axis.
    pub fn depth(&self) -> f64 {
        let depth = |tick: &Tick| {
            if self.across {
                tick.lines.iter().map(|line| FONT.width(line)).fold(0.0, f64::max)
            } else {
                tick.lines.len() as f64 * FONT.line_height()
            }
        };
        LABEL_OFFSET + self.ticks.iter().map(depth).fold(0.0, f64::max)
    }

    pub fn draw_below(&self, drawing: &mut Drawing, area: Rect, grid: bool) {
        for Tick { fraction, lines } in &self.ticks {
            let (x, top) = (area.left + fraction * area.width(), area.bottom + LABEL_OFFSET);
            if grid {
                drawing.line(&[(x, area.top), (x, area.bottom)], Pen::solid(GRID, HAIRLINE));
            }
            let mark = [(x, area.bottom), (x, area.bottom + TICK_LENGTH)];
            drawing.line(&mark, Pen::solid(FRAME, HAIRLINE));
            if self.across {
                let font = Type { turned: true, anchor: Anchor::End, ..FONT };
                drawing.paragraph(lines, top, x - half_height(lines), font);
            } else {
                let width = lines.iter().map(|line| FONT.width(line)).fold(0.0, f64::max);
                let x = area.left + middle(*fraction, width, area.width());
                drawing.paragraph(lines, x, top, FONT.centred());
            }
        }
    }

    pub fn draw_left(&self, drawing: &mut Drawing, area: Rect, grid: bool, labelled: bool) {
        for Tick { fraction, lines } in &self.ticks {
            let y = area.bottom - fraction * area.height();
            if grid {
                drawing.line(&[(area.left, y), (area.right, y)], Pen::solid(GRID, HAIRLINE));
            }
            let mark = [(area.left - TICK_LENGTH, y), (area.left, y)];
            drawing.line(&mark, Pen::solid(FRAME, HAIRLINE));
            if labelled {
                let font = Type { anchor: Anchor::End, ..FONT };
                drawing.paragraph(lines, area.left - LABEL_OFFSET, y - half_height(lines), font);
            }
        }
    }
}

fn half_height(lines: &[String]) -> f64 {
    lines.len() as f64 * FONT.line_height() / 2.0
}
