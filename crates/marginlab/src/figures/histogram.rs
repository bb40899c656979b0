//! How each series' values are spread.

use super::Figure;
use super::axis::{self, Axis, Limits};
use super::drawing::{Drawing, Point};
use super::facets::{self, Facets};
use super::figure::Picture;
use super::guides::Guides;
use super::legend::Key;
use super::page::Plot;
use super::theme::{DOTTED, INK, MARKER_RADIUS, Marker, Pen, SHADE, THIN};
use crate::tables::{Group, Limit, Tables, Values};

/// The bins for n values are about this times √n, within the range.
const BINS_PER_ROOT: f64 = 1.5;
const BINS: (f64, f64) = (5.0, 40.0);
/// Past this, neighbouring whole numbers are not told apart with room to spare.
const LARGEST_WHOLE: f64 = 1e15;

/// The share of a group's values in each bin.
struct Shares {
    panel: usize,
    pen: Pen,
    measured: Vec<f64>,
    /// A capped value is only a limit, so it is in no bar.
    capped: Vec<f64>,
}

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let (log, limits) = (figure.log[0], figure.limits[0]);
    let facets = Facets::new(figure, tables, &[], |_, value| axis::shows(value, log));
    let all = facets.groups().flat_map(Group::values);
    let values = Vec::from_iter(all.clone().filter(|&value| limits.hold(value)));
    let largest = facets.groups().map(|group| group.0.len()).max().unwrap_or(0);
    let bins = (BINS_PER_ROOT * (largest as f64).sqrt()).clamp(BINS.0, BINS.1);
    let edges = edges(&values, log, bins as usize);

    let (mut all_shares, mut reach) = (Vec::new(), vec![Vec::new(); facets.titles.len()]);
    for series in &facets.series {
        let groups = series.in_panel.iter().enumerate();
        for (panel, group) in groups.filter(|(_, group)| !group.0.is_empty()) {
            let [measured, capped] = shares(&facets.values[series.source], group, &edges, limits);
            let heights = measured.iter().chain(&capped).chain(&[0.0]);
            reach[panel].extend(
                values.first().into_iter().flat_map(|&x| heights.clone().map(move |&y| (x, y))),
            );
            all_shares.push(Shares { panel, pen: series.style.pen, measured, capped });
        }
    }

    let x = Axis::limited(edges.iter().copied().chain(Guides::uprights(figure)), log, limits);
    let (label, share) = (facets.value_label(figure), format!("share of {}s", facets.noun));
    let title = format!("The spread of {}", figure.label(0, &label));
    let mut guides = Guides::new(figure, &facets, |_| f64::NAN);
    let mut page = guides.page(figure, &facets, (&title, [&label, &share]), &x, &reach);
    page.legend.splice(..0, facets.legend(true).into_iter().map(|key| Key { marker: None, ..key }));
    if all_shares.iter().flat_map(|shares| &shares.capped).any(|&share| share > 0.0) {
        page.legend.push(Key::marker("capped, so only a limit", Marker::Cross, INK));
    }
    page.notes.extend(facets::out_of_range(all.count() - values.len(), "value"));

    let (mut drawing, plots) = page.draw();
    all_shares.iter().for_each(|shares| shares.draw(&mut drawing, &plots[shares.panel], &edges));
    guides.draw(&mut drawing, &plots);
    Picture::new(drawing, page, facets.pooling())
}

/// Of all the group's values, the shares in each bin that were measured, and that were capped.
fn shares(values: &Values, group: &Group, edges: &[f64], limits: Limits) -> [Vec<f64>; 2] {
    let mut counts = [vec![0.0; edges.len() - 1], vec![0.0; edges.len() - 1]];
    for (row, value) in group.present().filter(|&(_, value)| limits.hold(value)) {
        let bin = edges.partition_point(|&edge| edge <= value).clamp(1, edges.len() - 1) - 1;
        counts[usize::from(values.limit(row) != Limit::Measured)][bin] += 1.0;
    }
    counts.map(|counts| counts.into_iter().map(|count| count / group.0.len() as f64).collect())
}

impl Shares {
    fn draw(&self, drawing: &mut Drawing, plot: &Plot, edges: &[f64]) {
        let bins = || edges.windows(2);
        let steps = bins().zip(&self.measured).flat_map(|(bin, &y)| [(bin[0], y), (bin[1], y)]);
        let corners =
            [(edges[0], 0.0)].into_iter().chain(steps).chain([(edges[edges.len() - 1], 0.0)]);
        let outline: Vec<Point> = corners.map(|(x, y)| plot.at(x, y)).collect();
        drawing.fill(plot.area.clip_polygon(outline.clone()), self.pen.colour, SHADE);
        drawing.clipped_line(&outline, self.pen, plot.area);
        for (bin, &share) in bins().zip(&self.capped).filter(|(_, share)| **share > 0.0) {
            let x = plot.within(bin[0], 0.0).0.midpoint(plot.within(bin[1], 0.0).0);
            let [foot, top] = [0.0, share].map(|y| (x, plot.at(bin[0], y).1));
            drawing.clipped_line(
                &[foot, top],
                Pen { width: THIN, dashes: DOTTED, ..self.pen },
                plot.area,
            );
            if plot.area.holds(top) {
                drawing.marker(Marker::Cross, top, MARKER_RADIUS, self.pen.colour, 1.0);
            }
        }
    }
}

/// About so many bins over the values. Whole numbers get bins that hold equally many of them.
fn edges(values: &[f64], log: bool, bins: usize) -> Vec<f64> {
    let [low, high] = [f64::min, f64::max].map(|end| values.iter().copied().reduce(end));
    let is_whole = |value: &f64| value.fract() == 0.0 && value.abs() <= LARGEST_WHOLE;
    if let (Some(low), Some(high), true) = (low, high, !log && values.iter().all(is_whole)) {
        let width = ((high - low + 1.0) / bins as f64).ceil();
        let count = ((high - low) / width) as usize + 1;
        return (0..=count).map(|edge| low - 0.5 + edge as f64 * width).collect();
    }
    let range = Axis::tight(values.iter().copied(), log);
    (0..=bins).map(|edge| range.value(edge as f64 / bins as f64)).collect()
}
