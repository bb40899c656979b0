//! What lines and scatter plots share: reference curves, and axes that hold everything drawn.

use super::axis::{self, Axis};
use super::drawing::{Drawing, Point};
use super::facets::Facets;
use super::legend::Key;
use super::page::{Page, Panel, Plot};
use super::theme::{MUTED, Pen};
use super::{Figure, Reference};
use crate::tables::{Estimate, Group};
use marginlab_io::text;

/// A panel's reference curves, in the data's units.
pub(super) struct Guides(Vec<(Pen, Guide)>);

enum Guide {
    Curve(Vec<Point>),
    Level(f64),
    Equality,
}

impl Guides {
    /// `place` gives a row's position along x.
    pub fn new(
        figure: &Figure,
        facets: &Facets,
        panel: usize,
        place: impl Fn(usize) -> f64,
    ) -> Self {
        let table = facets.table;
        let mut guides = Vec::new();
        if facets.measures.iter().any(|measure| measure.pair.is_some()) && !figure.log[1] {
            guides.push((Pen::solid(MUTED, 1.0), Guide::Level(0.0)));
        }
        for (number, reference) in figure.references.iter().enumerate() {
            let pen = Pen::reference(number);
            let Reference::Column(name) = reference else {
                guides.push((
                    pen,
                    if let Reference::Level(level) = reference {
                        Guide::Level(*level)
                    } else {
                        Guide::Equality
                    },
                ));
                continue;
            };
            let column = table.column(name);
            // Each series has its own curve, though often they are the same.
            let mut curves = Vec::new();
            for series in &facets.series {
                let point = |group: &Group| {
                    let values = group
                        .0
                        .iter()
                        .map(|&(row, _)| column.number(row))
                        .filter(|value| value.is_finite());
                    Some((
                        place(group.row()),
                        Estimate::of(figure.statistic, values.collect())?.value,
                    ))
                    .filter(|point| axis::shows(point.1, figure.log[1]))
                };
                let curve = Vec::from_iter(
                    series.in_panel[panel].split(table, &[&figure.x]).iter().filter_map(point),
                );
                if !curves.contains(&curve) {
                    curves.push(curve);
                }
            }
            guides.extend(curves.into_iter().map(|curve| (pen, Guide::Curve(curve))));
        }
        Self(guides)
    }

    /// The heights that the y axis should reach.
    pub fn heights(&self, xs: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
        let heights = |guide: &Guide| match guide {
            Guide::Curve(points) => points.iter().map(|point| point.1).collect(),
            Guide::Level(level) => vec![*level],
            Guide::Equality => Vec::from_iter(xs.clone()),
        };
        self.0.iter().flat_map(|(_, guide)| heights(guide)).collect()
    }

    pub fn draw(&self, drawing: &mut Drawing, plot: &Plot) {
        let across = || (0..=64).map(|step| plot.x.value(f64::from(step) / 64.0));
        for (pen, guide) in &self.0 {
            let points: Vec<Point> = match guide {
                // One point alone would be invisible.
                Guide::Curve(points) if points.len() == 1 => [-12.0, 12.0]
                    .map(|dx| (plot.at(points[0].0, 0.0).0 + dx, plot.at(0.0, points[0].1).1))
                    .into(),
                Guide::Curve(points) => points.iter().map(|&(x, y)| plot.at(x, y)).collect(),
                Guide::Level(level) => across().map(|x| plot.at(x, *level)).collect(),
                Guide::Equality => across().map(|x| plot.at(x, x)).collect(),
            };
            drawing.clipped_line(&points, *pen, plot.area);
        }
    }
}

/// A page with a panel for each facet. `heights` has, for each, the values that its y axis must hold.
pub(super) fn page(
    figure: &Figure,
    facets: &Facets,
    x: &Axis,
    heights: &[Vec<f64>],
    mut legend: Vec<Key>,
) -> Page {
    let shared = Axis::over(heights.iter().flatten().copied(), figure.log[1]);
    let panels = facets.titles.iter().zip(heights).map(|(title, heights)| Panel {
        title: title.clone(),
        remarks: Vec::new(),
        x: x.clone(),
        y: if figure.free_y {
            Axis::over(heights.iter().copied(), figure.log[1])
        } else {
            shared.clone()
        },
    });
    let labels = figure.axis_labels(facets.table.label(&figure.x), &facets.value_label(figure));
    legend.extend(figure.references.iter().enumerate().map(|(number, reference)| {
        let label = match reference {
            Reference::Column(name) => facets.table.label(name).to_owned(),
            Reference::Level(level) => text::rounded(*level, 6),
            Reference::Equality => "equality".to_owned(),
        };
        Key::line(label, Pen::reference(number))
    }));
    let title = figure
        .title
        .clone()
        .unwrap_or_else(|| text::capitalised(&format!("{} against {}", labels[1], labels[0])));
    Page {
        legend,
        columns: facets.columns,
        own_ticks: figure.free_y,
        notes: facets.notes.clone(),
        ..Page::new(super::theme::USUAL_WIDTH, title, labels, panels.collect())
    }
}
