//! Two-dimensional rows, with each algorithm's boundary and the SVM's band.

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};
use marginlab_core::{Hyperplane, Monomials};

use super::Figure;
use super::boundary;
use super::cloud::{self, MOST_RINGS};
use super::drawing::{Drawing, Point};
use super::facets::{self, MOST_SERIES};
use super::figure::Picture;
use super::legend::Key;
use super::page::{Page, Panel, Plot, cut};
use super::points::{self, Classes, Run};
use super::theme::{HAIRLINE, MUTED, Marker, Pen, Style};
use crate::learn::Planes;
use crate::tables::Tables;
use marginlab_io::text::{self, rounded};

const MOST_PANELS: usize = 12;

/// What one setting learned.
struct Boundary {
    /// Over the monomials of the degree.
    plane: Hyperplane,
    degree: usize,
    pen: Pen,
    support_vectors: Vec<Point>,
}

/// What the panels have in common.
#[derive(Default)]
struct Shared {
    /// By the setting, as it is printed.
    pens: IndexMap<String, Pen>,
    /// How many settings have each algorithm's colour.
    variants: foldhash::HashMap<[u8; 3], usize>,
    notes: IndexSet<String>,
}

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Result<Picture> {
    let mut data_sets = points::data_sets(figure, tables);
    let mut shared = Shared::default();
    for data in &mut data_sets {
        shared.notes.extend(cut(&mut data.runs, MOST_SERIES, "setting"));
    }
    let mut factors = Vec::from_iter(figure.rescale.iter().copied().map(Some));
    factors.resize(factors.len().max(1), None);
    let views = data_sets.iter().flat_map(|data| factors.iter().map(move |&factor| (data, factor)));
    let mut views = Vec::from_iter(views);
    shared.notes.extend(cut(&mut views, MOST_PANELS, "panel"));
    if views.is_empty() {
        shared.notes.insert("No two-dimensional run matches this figure.".to_owned());
    }

    let (mut panels, mut boundaries, mut beyond) = (Vec::new(), Vec::new(), 0);
    for &(data, factor) in &views {
        let scaled = factor.map(|factor| format!("{} × (w, b)", rounded(factor, 4)));
        let title = facets::joined([&data.title, &scaled.unwrap_or_default()], ", ");
        let (rows, [x_limits, y_limits, _]) = (&data.runs[0], figure.limits);
        let [x, y] = cloud::axes(rows.points(), [x_limits, y_limits]);
        beyond += rows.points().filter(|&(x, y)| !(x_limits.hold(x) && y_limits.hold(y))).count();
        shared.notes.extend(cloud::crowding(rows.rows.0.len()));
        let mut panel = Panel::new(title, x, y);
        let own = data.runs.iter().map(|run| shared.boundary(run, factor, &mut panel).transpose());
        boundaries.push(own.flatten().collect::<Result<Vec<_>>>()?);
        panels.push(panel);
    }
    shared.notes.extend(facets::out_of_range(beyond, "row"));

    let classes = Classes::of(views.iter().map(|(data, _)| &data.runs[0]));
    let mut legend = classes.keys();
    legend.extend(shared.keys(boundaries.iter().flatten()));
    let page = Page {
        legend,
        square: true,
        own_ticks: true,
        grid: false,
        notes: Vec::from_iter(shared.notes),
        ..figure.page("The training rows and the lines", ["x₁", "x₂"], panels)
    };
    let (mut drawing, plots) = page.draw();
    for (((data, _), boundaries), plot) in views.iter().zip(&boundaries).zip(&plots) {
        let dots = classes.dots(&data.runs[0]);
        cloud::draw(&mut drawing, plot, &dots, &classes.styles);
        for boundary in boundaries {
            boundary.draw(&mut drawing, plot, dots.len())?;
        }
    }
    Ok(Picture::new(drawing, page, ["It shows the first trial.".to_owned()]))
}

/// A run's plane and its degree, if it has one.
fn stored_plane(run: &Run) -> Result<Option<(Hyperplane, usize)>> {
    let (weights, degree) = match run.table.column("weights").text(run.rows.row()) {
        Some(list) => (
            serde_json::from_str(list).context("the weights in points.parquet are damaged")?,
            run.number("degree") as usize,
        ),
        None => (vec![run.number("w1"), run.number("w2")], 1),
    };
    let plane = Hyperplane::new(weights, run.number("bias"));
    let is_known = plane.weights.iter().chain([&plane.bias]).all(|weight| weight.is_finite());
    Ok(is_known.then_some((plane, degree)))
}

impl Shared {
    /// The boundary that a run has in a panel, whose remarks get its margins if it is rescaled.
    fn boundary(
        &mut self,
        run: &Run,
        factor: Option<f64>,
        panel: &mut Panel,
    ) -> Result<Option<Boundary>> {
        if !run.has_two_classes() {
            self.notes.insert("With several classes, no line is drawn.".to_owned());
            return Ok(None);
        }
        let name = run.table.level("setting", run.rows.row());
        let subject = text::capitalised(&name);
        let Some((plane, degree)) = stored_plane(run)? else {
            self.notes.insert(format!("{subject} has no line to draw."));
            return Ok(None);
        };
        let plane = plane.scaled(factor.unwrap_or(1.0));
        let pen = *self.pens.entry(name).or_insert_with(|| {
            let colour = facets::algorithm_colour(run.table, run.rows.row());
            let count = self.variants.entry(colour).or_default();
            *count += 1;
            Style::new(colour, *count - 1, 0).pen
        });

        if !boundary::is_in_view(panel, 2, degree, &Planes::single(&plane))? {
            let place = if panel.title.is_empty() { "" } else { " at " };
            self.notes.insert(format!("{subject} has no line in view{place}{}.", panel.title));
        }
        if factor.is_some() && plane.norm() > 0.0 {
            let monomials = Monomials::new(2, degree)?;
            let scores = run.points().map(|(x, y)| plane.score(&monomials.expand_row(&[x, y])[..]));
            let margins = scores.zip(run.rows.values()).map(|(score, label)| label * score);
            let functional = margins.fold(f64::INFINITY, f64::min);
            for (kind, margin) in
                [("functional", functional), ("geometric", functional / plane.norm())]
            {
                panel.remarks.push((format!("{kind} margin {}", rounded(margin, 3)), pen.colour));
            }
        }
        Ok(Some(Boundary { plane, degree, pen, support_vectors: run.support_vectors() }))
    }

    fn keys<'b>(&mut self, boundaries: impl Iterator<Item = &'b Boundary>) -> Vec<Key> {
        let mut keys = Vec::from_iter(self.pens.iter().map(|(name, pen)| Key::line(name, *pen)));
        self.notes.extend(cut(&mut keys, MOST_SERIES, "name"));
        let counts = boundaries.map(|boundary| boundary.support_vectors.len());
        let counts = Vec::from_iter(counts.filter(|&count| count > 0));
        if !counts.is_empty() {
            keys.push(Key::line("score = ±1", Pen::solid(MUTED, HAIRLINE)));
        }
        if counts.iter().any(|&count| count <= MOST_RINGS) {
            keys.push(Key::marker("support vector", Marker::Ring, MUTED));
        }
        if counts.iter().any(|&count| count > MOST_RINGS) {
            let note =
                format!("Support vectors are not ringed where there are more than {MOST_RINGS}.");
            self.notes.insert(note);
        }
        keys
    }
}

impl Boundary {
    fn draw(&self, drawing: &mut Drawing, plot: &Plot, rows: usize) -> Result<()> {
        let colour = self.pen.colour;
        for surface in boundary::surfaces(plot, 2, self.degree, &Planes::single(&self.plane))? {
            if !self.support_vectors.is_empty() {
                surface.tint(drawing, (-1.0, 1.0), colour);
                surface.draw_level(drawing, -1.0, Pen::solid(colour, HAIRLINE));
                surface.draw_level(drawing, 1.0, Pen::solid(colour, HAIRLINE));
            }
            surface.draw_level(drawing, 0.0, self.pen);
        }
        cloud::ring(drawing, plot, &self.support_vectors, rows, colour);
        Ok(())
    }
}
