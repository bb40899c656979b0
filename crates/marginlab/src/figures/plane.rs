//! Two-dimensional rows, with each algorithm's line and the SVM's band.

use super::axis::Axis;
use super::drawing::{Drawing, Point};
use super::facets;
use super::legend::Key;
use super::page::{Page, Panel, Plot};
use super::theme::{Colour, INK, MUTED, Marker, Pen, Style};
use super::{Figure, Picture};
use crate::tables::{Group, Table, Tables};
use marginlab_io::text::{self, rounded};

const MAX_PANELS: usize = 12;
/// More marks than this are one blot.
const MAX_POINTS: usize = 20_000;
/// More rings than this would hide the rows.
const MAX_RINGS: usize = 60;
const POSITIVE: (Marker, Colour) = (Marker::Circle, INK);
const NEGATIVE: (Marker, Colour) = (Marker::Triangle, [150, 150, 150]);

/// w₁, w₂ and b.
pub(super) type Weights = [f64; 3];

/// One run's rows of the table of points.
pub(super) struct Cloud<'a> {
    pub table: &'a Table,
    pub rows: Group,
}

impl<'a> Cloud<'a> {
    /// The runs that a figure's filter selects, grouped by data set, with each data set's title.
    pub fn by_data_set(figure: &Figure, tables: &'a Tables) -> Vec<(String, Vec<Self>)> {
        let measures = figure.queries[0].measures(tables);
        let (table, all) = (measures[0].table, &measures[0].all);
        let mut named = Vec::from_iter(figure.panels.iter().map(String::as_str));
        named.extend(measures[0].pooled(&named));
        let runs = |data: &Group| {
            data.split(table, &["setting"]).into_iter().map(|rows| Self { table, rows }).collect()
        };
        all.split(table, &[&named[..], &table.data_axes()].concat())
            .iter()
            .map(|data| (table.describe(&named, data.row()), runs(data)))
            .collect()
    }

    /// Each point, its label as ±1, and whether it is a support vector.
    pub fn points(&self) -> impl Iterator<Item = (Point, f64, bool)> + Clone {
        let [x1, x2, support] = ["x1", "x2", "support"].map(|name| self.table.column(name));
        self.rows
            .0
            .iter()
            .map(move |&(row, y)| ((x1.number(row), x2.number(row)), y, support.number(row) == 1.0))
    }

    fn support_vectors(&self) -> Vec<Point> {
        self.points().filter(|&(.., support)| support).map(|(point, ..)| point).collect()
    }

    /// Axes that hold the points and `extra`: to one scale, unless the features' sizes differ much.
    pub fn axes(&self, extra: &[Point]) -> (Axis, Axis) {
        let all = self.points().map(|(point, ..)| point).chain(extra.iter().copied());
        let ranges = [
            Axis::over(all.clone().map(|point| point.0), false),
            Axis::over(all.map(|point| point.1), false),
        ];
        let [width, height] = ranges.each_ref().map(|axis| axis.value(1.0) - axis.value(0.0));
        let [x, y] = ranges.map(|axis| match width.max(height) {
            side if side < 3.0 * width.min(height) => {
                Axis::between(axis.value(0.5) - side / 2.0, axis.value(0.5) + side / 2.0, false)
            }
            _ => axis,
        });
        (x, y)
    }

    pub fn draw(&self, drawing: &mut Drawing, plot: &Plot) {
        let radius =
            (plot.area.width() / (2.0 * self.rows.0.len() as f64).sqrt() / 7.0).clamp(1.5, 3.8);
        for ((x, y), label, _) in self.points().step_by(self.rows.0.len().div_ceil(MAX_POINTS)) {
            let (marker, colour) = if label > 0.0 { POSITIVE } else { NEGATIVE };
            drawing.marker(marker, plot.at(x, y), radius, colour, 0.85);
        }
    }
}

pub(super) fn weights_at(table: &Table, row: usize) -> Weights {
    ["w1", "w2", "bias"].map(|name| table.column(name).number(row))
}

pub(super) fn class_keys() -> [Key; 2] {
    [Key::marker("y = +1", POSITIVE.0, POSITIVE.1), Key::marker("y = −1", NEGATIVE.0, NEGATIVE.1)]
}

fn score([w1, w2, bias]: Weights, (x, y): Point) -> f64 {
    w1 * x + w2 * y + bias
}

/// The part of a polygon where `height` is not negative, and where its edges cross zero.
fn cut(polygon: &[Point], height: impl Fn(Point) -> f64) -> (Vec<Point>, Vec<Point>) {
    let (mut kept, mut crossings) = (Vec::new(), Vec::new());
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (a, b) = (height(from), height(to));
        kept.extend((a >= 0.0).then_some(from));
        if (a < 0.0) != (b < 0.0) && (a - b).is_finite() {
            let t = a / (a - b);
            crossings.push((from.0 + t * (to.0 - from.0), from.1 + t * (to.1 - from.1)));
            kept.extend(crossings.last());
        }
    }
    (kept, crossings)
}

fn corners(plot: &Plot) -> [Point; 4] {
    [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]
        .map(|(x, y)| (plot.x.value(x), plot.y.value(y)))
}

/// Draws the line where the score is `level`.
pub(super) fn draw_level(
    drawing: &mut Drawing,
    plot: &Plot,
    weights: Weights,
    level: f64,
    pen: Pen,
) {
    let ends = cut(&corners(plot), |point| score(weights, point) - level).1;
    drawing.line(&Vec::from_iter(ends.iter().map(|&(x, y)| plot.within(x, y))), pen);
}

/// Tints the region where the score is from `low` to `high`.
pub(super) fn tint(
    drawing: &mut Drawing,
    plot: &Plot,
    weights: Weights,
    (low, high): (f64, f64),
    colour: Colour,
) {
    let above = cut(&corners(plot), |point| score(weights, point) - low).0;
    let between = cut(&above, |point| high - score(weights, point)).0;
    drawing.fill(between.into_iter().map(|(x, y)| plot.within(x, y)).collect(), colour, 0.1);
}

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let data_sets = Cloud::by_data_set(figure, tables);
    let factors = if figure.rescale.is_empty() {
        vec![None]
    } else {
        figure.rescale.iter().copied().map(Some).collect()
    };
    let mut views = Vec::from_iter(
        data_sets
            .iter()
            .flat_map(|(title, runs)| factors.iter().map(move |&factor| (title, runs, factor))),
    );
    let mut notes = Vec::from_iter(super::cut(&mut views, MAX_PANELS, "panel"));
    notes
        .extend(views.is_empty().then(|| "No two-dimensional run matches this figure.".to_owned()));

    let (mut legend, mut styles) = (Vec::from(class_keys()), Vec::<(String, Pen)>::new());
    let mut panels = Vec::new();
    for &(title, runs, factor) in &views {
        let mut remarks = Vec::new();
        for run in runs {
            let (table, row) = (run.table, run.rows.row());
            let (name, colour) =
                (table.level("setting", row), facets::algorithm_colour(table, row));
            let weights = weights_at(table, row).map(|weight| weight * factor.unwrap_or(1.0));
            let (x, y) = run.axes(&[]);
            let scores = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]
                .map(|(u, v)| score(weights, (x.value(u), y.value(v))));
            if !(scores.iter().any(|&score| score < 0.0) && scores.iter().any(|&score| score > 0.0))
            {
                notes.push(format!(
                    "{} has no line in view{}.",
                    text::capitalised(&name),
                    if title.is_empty() { String::new() } else { format!(" at {title}") }
                ));
            }
            if styles.iter().all(|(known, _)| *known != name) {
                let variant = styles.iter().filter(|(_, pen)| pen.colour == colour).count();
                styles.push((name, Style::new(colour, variant, 0).pen));
            }
            if factor.is_some() && weights[0].hypot(weights[1]) > 0.0 {
                let functional = run
                    .points()
                    .map(|(point, y, _)| y * score(weights, point))
                    .fold(f64::INFINITY, f64::min);
                remarks.push((format!("functional margin {}", rounded(functional, 3)), colour));
                remarks.push((
                    format!(
                        "geometric margin {}",
                        rounded(functional / weights[0].hypot(weights[1]), 3)
                    ),
                    colour,
                ));
            }
        }
        notes.extend(
            (runs[0].rows.0.len() > MAX_POINTS)
                .then(|| format!("Left out: all but about {} rows.", text::grouped(MAX_POINTS))),
        );
        let scaled = factor.map(|factor| format!("{} × (w, b)", rounded(factor, 4)));
        let (x, y) = runs[0].axes(&[]);
        panels.push(Panel {
            title: Vec::from_iter(
                Some(title.clone()).filter(|title| !title.is_empty()).into_iter().chain(scaled),
            )
            .join(", "),
            remarks,
            x,
            y,
        });
    }
    legend.extend(styles.iter().take(24).map(|(name, pen)| Key::line(name, *pen)));
    let supports = Vec::from_iter(
        views.iter().flat_map(|(_, runs, _)| *runs).map(|run| run.support_vectors().len()),
    );
    legend.extend(
        supports
            .iter()
            .any(|&count| count > 0)
            .then(|| Key::line("score = ±1", Pen::solid(MUTED, 0.9))),
    );
    legend.extend(
        supports
            .iter()
            .any(|count| (1..=MAX_RINGS).contains(count))
            .then(|| Key::marker("support vector", Marker::Ring, MUTED)),
    );
    notes.extend(
        supports.iter().any(|&count| count > MAX_RINGS).then(|| {
            format!("Support vectors are not ringed where there are more than {MAX_RINGS}.")
        }),
    );

    let title =
        figure.title.clone().unwrap_or_else(|| "The training rows and the lines".to_owned());
    let page = Page {
        legend,
        square: true,
        own_ticks: true,
        grid: false,
        notes: notes.clone(),
        ..Page::new(
            super::theme::USUAL_WIDTH,
            title.clone(),
            figure.axis_labels("x₁", "x₂"),
            panels,
        )
    };
    let (mut drawing, plots) = page.draw();
    for ((_, runs, factor), plot) in views.iter().zip(&plots) {
        for run in *runs {
            let weights =
                weights_at(run.table, run.rows.row()).map(|weight| weight * factor.unwrap_or(1.0));
            let name = run.table.level("setting", run.rows.row());
            let Some(&(_, pen)) = styles.iter().find(|(known, _)| *known == name) else { continue };
            let support = run.support_vectors();
            if !support.is_empty() {
                tint(&mut drawing, plot, weights, (-1.0, 1.0), pen.colour);
                for level in [-1.0, 1.0] {
                    draw_level(&mut drawing, plot, weights, level, Pen::solid(pen.colour, 0.9));
                }
            }
            draw_level(&mut drawing, plot, weights, 0.0, pen);
            for &(x, y) in support.iter().filter(|_| support.len() <= MAX_RINGS) {
                drawing.marker(Marker::Ring, plot.at(x, y), 8.0, pen.colour, 1.0);
            }
        }
        runs[0].draw(&mut drawing, plot);
    }
    Picture {
        drawing,
        title,
        remarks: ["It shows the first trial.".to_owned()].into_iter().chain(notes).collect(),
        frames: Vec::new(),
    }
}
