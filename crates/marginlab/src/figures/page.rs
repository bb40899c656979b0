//! The frame of every figure: title, legend, a grid of panels with their axes, and notes.

use super::axis::Axis;
use super::drawing::{Drawing, Point, Rect, Type};
use super::theme::{
    Colour, FRAME, GRID, INK, LABEL_SIZE, MUTED, Marker, Pen, TICK_SIZE, TITLE_SIZE,
};

pub(super) const WIDTH: f64 = 1000.0;
const MARGIN: f64 = 18.0;
const LINE: f64 = 19.0;

/// One entry of the legend.
pub(super) struct Key {
    pub label: String,
    pub pen: Option<Pen>,
    pub marker: Option<(Marker, Colour)>,
}

impl Key {
    pub fn line(label: impl Into<String>, pen: Pen) -> Self {
        Self { label: label.into(), pen: Some(pen), marker: None }
    }

    pub fn marker(label: impl Into<String>, marker: Marker, colour: Colour) -> Self {
        Self { label: label.into(), pen: None, marker: Some((marker, colour)) }
    }
}

pub(super) struct Panel {
    pub title: String,
    /// Lines under the title, where they cannot hide any data.
    pub remarks: Vec<(String, Colour)>,
    pub x: Axis,
    pub y: Axis,
}

pub(super) struct Page {
    pub width: f64,
    pub title: String,
    pub legend: Vec<Key>,
    pub labels: [String; 2],
    pub panels: Vec<Panel>,
    /// Panels side by side.
    pub columns: usize,
    /// Whether panels are as high as they are wide.
    pub square: bool,
    /// Whether every panel needs its own tick labels.
    pub own_ticks: bool,
    pub grid: bool,
    /// Room at the right, for a colour bar.
    pub reserved: f64,
    /// What the figure left out.
    pub notes: Vec<String>,
}

/// A panel's place on the page.
pub(super) struct Plot {
    pub area: Rect,
    pub x: Axis,
    pub y: Axis,
}

impl Plot {
    pub fn at(&self, x: f64, y: f64) -> Point {
        (
            self.area.left + self.x.fraction(x) * self.area.width(),
            self.area.bottom - self.y.fraction(y) * self.area.height(),
        )
    }

    /// The same, held within the panel.
    pub fn within(&self, x: f64, y: f64) -> Point {
        let (x, y) = self.at(x, y);
        (x.clamp(self.area.left, self.area.right), y.clamp(self.area.top, self.area.bottom))
    }
}

/// A tidy number of columns for so many panels.
pub(super) fn columns_for(panels: usize) -> usize {
    match panels {
        4 => 2,
        0..=6 | 9 => panels.clamp(1, 3),
        _ => 4,
    }
}

impl Page {
    pub fn new(title: String, labels: [String; 2], panels: Vec<Panel>) -> Self {
        let columns = columns_for(panels.len());
        Self {
            width: WIDTH,
            title,
            legend: Vec::new(),
            labels,
            panels,
            columns,
            square: false,
            own_ticks: false,
            grid: true,
            reserved: 0.0,
            notes: Vec::new(),
        }
    }

    /// Draws everything but the data, and says where that goes.
    pub fn draw(self) -> (Drawing, Vec<Plot>) {
        let mut drawing = Drawing { width: self.width, height: 0.0, shapes: Vec::new() };
        let mut y = MARGIN;
        let heading = Type { bold: true, ..Type::new(TITLE_SIZE) };
        for line in heading.wrapped(&self.title, self.width - 2.0 * MARGIN).iter().take(3) {
            drawing.text(line, (MARGIN, y + 10.0), heading);
            y += 26.0;
        }
        y = self.draw_legend(&mut drawing, y + 4.0);
        let plots = self.draw_panels(&mut drawing, y + 8.0);
        y = plots.last().map_or(y, |plot| plot.area.bottom + 54.0);
        let small = Type { colour: MUTED, ..Type::new(TICK_SIZE) };
        for line in small.wrapped(&self.notes.join(" "), self.width - 2.0 * MARGIN) {
            drawing.text(&line, (MARGIN, y + 12.0), small);
            y += LINE;
        }
        drawing.height = (y + 12.0).ceil();
        (drawing, plots)
    }

    /// Returns the height at which it ends.
    fn draw_legend(&self, drawing: &mut Drawing, top: f64) -> f64 {
        let font = Type::new(LABEL_SIZE - 1.0);
        let (mut x, mut y) = (MARGIN, top + 10.0);
        for key in &self.legend {
            let (label, sample) = (
                font.fitted(&key.label, self.width - 100.0),
                if key.pen.is_some() { 34.0 } else { 14.0 },
            );
            if x > MARGIN && x + sample + 7.0 + font.width(&label) > self.width - MARGIN {
                (x, y) = (MARGIN, y + 22.0);
            }
            key.pen.inspect(|&pen| drawing.line(&[(x, y), (x + sample, y)], pen));
            key.marker.inspect(|&(marker, colour)| {
                drawing.marker(
                    marker,
                    (x + sample / 2.0, y),
                    if marker == Marker::Ring { 6.0 } else { 4.0 },
                    colour,
                    1.0,
                )
            });
            drawing.text(&label, (x + sample + 7.0, y), font);
            x += sample + font.width(&label) + 29.0;
        }
        if self.legend.is_empty() { top } else { y + 13.0 }
    }

    fn draw_panels(&self, drawing: &mut Drawing, top: f64) -> Vec<Plot> {
        let (ticks, label) =
            (Type { colour: MUTED, ..Type::new(TICK_SIZE) }, Type::new(LABEL_SIZE).centred());
        let columns = self.columns.clamp(1, self.panels.len().max(1));
        let usual_height = [430.0, 330.0, 260.0, 210.0][columns.min(4) - 1];
        let y_labels = self.panels.iter().flat_map(|panel| panel.y.ticks(usual_height, false));
        let y_room = y_labels.map(|(_, text)| ticks.width(&text)).fold(0.0, f64::max) + 10.0;
        let gap = if self.own_ticks { y_room + 16.0 } else { 24.0 };
        let mut left = MARGIN + 26.0 + y_room;
        let mut width =
            (self.width - MARGIN - 10.0 - self.reserved - left - gap * (columns - 1) as f64)
                / columns as f64;
        if self.square && width > 620.0 {
            (left, width) = (left + (width - 620.0) / 2.0, 620.0);
        }
        let height = if self.square { width } else { usual_height };
        let heading = Type { bold: true, ..Type::new(TICK_SIZE + 0.5).centred() };
        let lines = |panel: &Panel| {
            heading.wrapped(&panel.title, width + 16.0).len().min(3) + panel.remarks.len()
        };
        let head = LINE * self.panels.iter().map(lines).max().unwrap_or(0) as f64 + 4.0;

        let mut plots = Vec::new();
        for (place, panel) in self.panels.iter().enumerate() {
            let x = left + (place % columns) as f64 * (width + gap);
            let y = top + head + (place / columns) as f64 * (head + height + 34.0);
            let area = Rect { left: x, top: y, right: x + width, bottom: y + height };
            let titles = heading
                .wrapped(&panel.title, width + 16.0)
                .into_iter()
                .take(3)
                .map(|line| (line, heading));
            let remarks = panel.remarks.iter().map(|(text, colour)| {
                (text.clone(), Type { colour: *colour, ..Type::new(TICK_SIZE - 0.5).centred() })
            });
            for (line, (text, font)) in titles.chain(remarks).enumerate() {
                drawing.text(
                    &font.fitted(&text, width + 16.0),
                    (area.centre().0, y - head + LINE * (line as f64 + 0.4)),
                    font,
                );
            }
            let rule = Pen::solid(GRID, 1.0);
            for (fraction, text) in panel.x.ticks(width, true) {
                let x = x + fraction * width;
                drawing
                    .line(&[(x, if self.grid { y } else { area.bottom }), (x, area.bottom)], rule);
                drawing.line(&[(x, area.bottom), (x, area.bottom + 4.0)], Pen::solid(FRAME, 1.0));
                drawing.text(&text, (x, area.bottom + 15.0), ticks.centred());
            }
            for (fraction, text) in panel.y.ticks(height, false) {
                let y = area.bottom - fraction * height;
                drawing.line(&[(x, y), (if self.grid { area.right } else { x }, y)], rule);
                drawing.line(&[(x - 4.0, y), (x, y)], Pen::solid(FRAME, 1.0));
                if self.own_ticks || place % columns == 0 {
                    drawing.text(&text, (x - 8.0, y), Type { anchor: 1.0, ..ticks });
                }
            }
            drawing.outline(area.corners(), Pen::solid(FRAME, 1.0));
            plots.push(Plot { area, x: panel.x.clone(), y: panel.y.clone() });
        }
        if let (Some(first), Some(last)) = (plots.first(), plots.last()) {
            let all = Rect {
                bottom: last.area.bottom,
                right: plots[columns - 1].area.right,
                ..first.area
            };
            drawing.text(
                &label.fitted(&self.labels[0], all.width()),
                (all.centre().0, all.bottom + 41.0),
                label,
            );
            let turned = Type { turned: true, colour: INK, ..label };
            drawing.text(
                &turned.fitted(&self.labels[1], all.height() + 90.0),
                (left - y_room - 18.0, all.centre().1),
                turned,
            );
        }
        plots
    }
}
