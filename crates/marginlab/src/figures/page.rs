//! The frame of every figure: title, legend, a grid of panels with their axes, and notes.
//!
//! The width is given and text keeps its size, so the panels give way, and the height follows.

use std::collections::BTreeMap;

use super::axis::Axis;
use super::drawing::{Drawing, Point, Rect};
use super::legend::{self, ColourBar, Key};
use super::lettering::Type;
use super::theme::{
    Colour, FRAME, HAIRLINE, LABEL_SIZE, MUTED, Pen, SMALLEST_SIZE, TICK_SIZE, TITLE_SIZE,
};
use super::ticks::{self, OVERHANG, Ticks};
use marginlab_io::text::count;

const MARGIN: f64 = 6.0;
/// Between the parts of a page.
const SPACE: f64 = 4.0;
/// Between panels, where the labels of both may overhang.
const PANEL_GAP: f64 = 2.0 * OVERHANG + 3.0;
/// Panels that would be narrower than this go into fewer columns.
const NARROWEST_PANEL: f64 = 76.0;
const TALLEST_PANEL: f64 = 240.0;
/// A panel's height is at most this share of its width, and at most the base plus the slope times
/// the width, so that a wide one is flatter.
const TALLEST_SHAPE: f64 = 0.95;
const HEIGHT_BASE: f64 = 75.0;
const HEIGHT_SLOPE: f64 = 0.42;
/// The same share, of panels that stand one above another.
const STACKED_SHAPE: f64 = 0.6;
/// The least and most height for each name along y.
const NAME_HEIGHTS: (f64, f64) = (ticks::FONT.line_height() + 1.0, 60.0);
/// Past so many names along y a panel grows no taller, and some are passed over.
pub(super) const MOST_NAMES: usize = 60;
const LARGEST_SQUARE: f64 = 340.0;
/// The share of the width that names along y may take.
const NAMES_SHARE: f64 = 0.25;
const TITLE_LINES: usize = 8;
const LABEL_LINES: usize = 4;

const TITLE: Type = Type::new(TITLE_SIZE);
const HEADING: Type = Type::new(TICK_SIZE + 0.5).centred();
const REMARK: Type = Type::new(SMALLEST_SIZE).centred();
const LABEL: Type = Type::new(LABEL_SIZE).centred();
const NOTE: Type = Type::new(TICK_SIZE).coloured(MUTED);

pub(super) struct Panel {
    pub title: String,
    /// Lines under the title, where they cannot hide any data.
    pub remarks: Vec<(String, Colour)>,
    pub x: Axis,
    pub y: Axis,
}

impl Panel {
    pub fn new(title: String, x: Axis, y: Axis) -> Self {
        Self { title, remarks: Vec::new(), x, y }
    }

    /// The lines above it.
    fn head(&self, width: f64) -> Vec<(String, Type)> {
        let remarks = self.remarks.iter().map(|(text, colour)| (text, REMARK.coloured(*colour)));
        let lines = [(&self.title, HEADING)].into_iter().chain(remarks).flat_map(|(text, font)| {
            font.balanced(text, width, LABEL_LINES).into_iter().map(move |line| (line, font))
        });
        lines.collect()
    }
}

pub(super) struct Page {
    pub width: f64,
    pub title: String,
    pub legend: Vec<Key>,
    pub bar: Option<ColourBar>,
    pub labels: [String; 2],
    pub panels: Vec<Panel>,
    /// If the panels are the cells of a table, the number of its columns.
    pub across: Option<usize>,
    /// The width that a panel needs for what it holds.
    pub panel_width: f64,
    /// Whether panels are as high as they are wide.
    pub square: bool,
    /// Whether every panel needs its own labels along y.
    pub own_ticks: bool,
    pub grid: bool,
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

/// Keeps the first `most` items, and words how many there were after them.
pub(super) fn cut<T>(items: &mut Vec<T>, most: usize, noun: &str) -> Option<String> {
    let note = (items.len() > most)
        .then(|| format!("Left out: {} after the first {most}.", count(items.len() - most, noun)));
    items.truncate(most);
    note
}

/// A tidy number of columns for so many panels.
fn columns_for(panels: usize) -> usize {
    match panels {
        4 => 2,
        0..=6 | 9 => panels.clamp(1, 3),
        _ => 4,
    }
}

/// The places of the panels across the page.
struct Grid {
    columns: usize,
    left: f64,
    gap: f64,
    width: f64,
    height: f64,
    y_ticks: Vec<Ticks>,
    /// How far the labels along y reach from their panel.
    y_depth: f64,
}

impl Page {
    pub fn new(width: f64, title: String, labels: [String; 2], panels: Vec<Panel>) -> Self {
        Self {
            width,
            title,
            legend: Vec::new(),
            bar: None,
            labels,
            across: None,
            panels,
            panel_width: NARROWEST_PANEL,
            square: false,
            own_ticks: false,
            grid: true,
            notes: Vec::new(),
        }
    }

    /// Draws everything but the data, and says where that goes.
    pub fn draw(&self) -> (Drawing, Vec<Plot>) {
        let mut drawing = Drawing { width: self.width, height: 0.0, shapes: Vec::new() };
        let (left, right) = (MARGIN, self.width - MARGIN);
        let below = |top: f64| Rect { left, top: top + SPACE / 2.0, right, bottom: f64::INFINITY };
        let title = TITLE.balanced(&self.title, right - left, TITLE_LINES);
        let mut y = drawing.paragraph(&title, left, SPACE, TITLE);
        y = legend::draw_keys(&mut drawing, &self.legend, below(y));
        if let Some(bar) = &self.bar {
            y = bar.draw(&mut drawing, below(y));
        }
        let mut plots = Vec::new();
        if !self.panels.is_empty() {
            (plots, y) = self.draw_panels(&mut drawing, y);
        }
        for note in &self.notes {
            y = drawing.paragraph(&NOTE.wrapped(note, right - left, usize::MAX), left, y, NOTE);
        }
        drawing.height = (y + SPACE).ceil();
        (drawing, plots)
    }

    /// The most columns that leave the panels wide enough, beside a label of so many lines.
    fn arrange(&self, label_lines: usize) -> Grid {
        let wanted = self.across.unwrap_or(columns_for(self.panels.len())).min(self.panels.len());
        // Fewer columns should keep the rows of the wanted grid apart.
        let fewer = (2..=wanted).rev().filter(|&n| wanted.is_multiple_of(n) || wanted % 2 == 1);
        let mut grids = fewer.map(|columns| self.grid_of(columns, label_lines));
        grids
            .find(|grid| grid.width >= self.panel_width.max(NARROWEST_PANEL))
            .unwrap_or_else(|| self.grid_of(1, label_lines))
    }

    fn grid_of(&self, columns: usize, label_lines: usize) -> Grid {
        let start = MARGIN + label_lines as f64 * LABEL.line_height() + SPACE / 2.0;
        let mut y_depth = 0.0;
        // The labels narrow the panels, and so lower them, which may change the labels.
        loop {
            let gap = if self.own_ticks { y_depth + OVERHANG + SPACE } else { PANEL_GAP };
            let room = self.width - MARGIN - OVERHANG / 2.0 - start - y_depth;
            let full = ((room + gap) / columns as f64 - gap).max(PANEL_GAP);
            let width = if self.square { full.min(LARGEST_SQUARE) } else { full };
            let height = self.panel_height(width, columns);
            let ticks = |panel: &Panel| Ticks::vertical(&panel.y, height, NAMES_SHARE * self.width);
            let y_ticks = Vec::from_iter(self.panels.iter().map(ticks));
            let needed = y_ticks.iter().map(Ticks::depth).fold(0.0, f64::max);
            if needed <= y_depth {
                let left = start + y_depth + (full - width) * columns as f64 / 2.0;
                return Grid { columns, left, gap, width, height, y_ticks, y_depth };
            }
            y_depth = needed;
        }
    }

    fn panel_height(&self, width: f64, columns: usize) -> f64 {
        let shape =
            if columns == 1 && self.panels.len() > 1 { STACKED_SHAPE } else { TALLEST_SHAPE };
        let usual = (shape * width).min(HEIGHT_BASE + HEIGHT_SLOPE * width).min(TALLEST_PANEL);
        match self.panels[0].y.names().len().min(MOST_NAMES) as f64 {
            _ if self.square => width,
            0.0 => usual,
            names => {
                usual.min(names * NAME_HEIGHTS.1).max(names * NAME_HEIGHTS.0).max(NARROWEST_PANEL)
            }
        }
    }

    /// The panels in reading order. A table of them that is too wide is turned, if that fits.
    fn order(&self, columns: usize) -> Vec<usize> {
        let places = 0..self.panels.len();
        match self.across {
            Some(across) if across != columns && across * columns == places.len() => {
                places.map(|place| place % columns * across + place / columns).collect()
            }
            _ => places.collect(),
        }
    }

    /// Returns the panels' places, and the height at which their label ends.
    fn draw_panels(&self, drawing: &mut Drawing, top: f64) -> (Vec<Plot>, f64) {
        let y_label = |grid: &Grid, lines: usize| {
            let rows = self.panels.len().div_ceil(grid.columns) as f64;
            LABEL.balanced(&self.labels[1], rows * (grid.height + 2.0 * SPACE), lines)
        };
        let mut grid = self.arrange(1);
        let mut lines = 1;
        while lines < LABEL_LINES && y_label(&grid, lines + 1).len() > lines {
            lines += 1;
            grid = self.arrange(lines);
        }

        let (order, mut y) = (self.order(grid.columns), top);
        let mut plots = BTreeMap::new();
        for row in order.chunks(grid.columns) {
            y = self.draw_row(drawing, &grid, row, y + SPACE, &mut plots);
        }
        let [first, rightmost, last] =
            [0, grid.columns - 1, order.len() - 1].map(|place| plots[&order[place]].area);
        let all = Rect { right: rightmost.right, bottom: last.bottom, ..first };
        let (middle, y_label) = (all.centre(), y_label(&grid, lines));
        let left = all.left - grid.y_depth - SPACE / 2.0 - lines as f64 * LABEL.line_height();
        drawing.paragraph(&y_label, middle.1, left, Type { turned: true, ..LABEL });
        let room = 2.0 * (middle.0.min(self.width - middle.0) - MARGIN);
        let x_label = LABEL.balanced(&self.labels[0], room, LABEL_LINES);
        let end = drawing.paragraph(&x_label, middle.0, y + SPACE / 2.0, LABEL);
        (plots.into_values().collect(), end + SPACE / 2.0)
    }

    /// Draws the panels with these numbers side by side, and returns the height at their end.
    fn draw_row(
        &self,
        drawing: &mut Drawing,
        grid: &Grid,
        row: &[usize],
        top: f64,
        plots: &mut BTreeMap<usize, Plot>,
    ) -> f64 {
        let heads = Vec::from_iter(
            row.iter().map(|&number| self.panels[number].head(grid.width + OVERHANG)),
        );
        let most_lines = heads.iter().map(Vec::len).max().unwrap_or(0);
        let frame_top = top + most_lines as f64 * HEADING.line_height() + SPACE / 2.0;
        let mut end = frame_top;
        for (column, (&number, head)) in row.iter().zip(&heads).enumerate() {
            let panel = &self.panels[number];
            let left = grid.left + column as f64 * (grid.width + grid.gap);
            let (right, bottom) = (left + grid.width, frame_top + grid.height);
            let area = Rect { left, top: frame_top, right, bottom };
            for (count, (line, font)) in head.iter().enumerate() {
                let y = top + (count as f64 + 0.5) * HEADING.line_height();
                drawing.text(line, (area.centre().0, y), *font);
            }
            let x_ticks = Ticks::horizontal(&panel.x, grid.width);
            x_ticks.draw_below(drawing, area, self.grid);
            let labelled = self.own_ticks || column == 0;
            grid.y_ticks[number].draw_left(drawing, area, self.grid, labelled);
            drawing.outline(area.corners(), Pen::solid(FRAME, HAIRLINE));
            end = end.max(bottom + x_ticks.depth());
            plots.insert(number, Plot { area, x: panel.x.clone(), y: panel.y.clone() });
        }
        end
    }
}
