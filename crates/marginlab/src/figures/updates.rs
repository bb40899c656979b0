//! The perceptron's line turning at each update: a grid of frames, and an animation.

use super::drawing::{Drawing, Point};
use super::facets;
use super::legend::Key;
use super::page::{Page, Panel, Plot};
use super::plane::{self, Cloud, Weights};
use super::theme::{Colour, INK, MUTED, Marker, Pen};
use super::{Figure, Picture};
use crate::tables::{Name, Tables};
use marginlab_io::text::{count, rounded};

const GRID_FRAMES: usize = 12;
const ANIMATED_FRAMES: usize = 40;

struct Frame {
    update: f64,
    /// The row that was a mistake.
    mistake: Point,
    before: Weights,
    after: Weights,
}

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let title = figure.title.clone().unwrap_or_else(|| "The line turns at each update".to_owned());
    let page = |panels| Page {
        square: true,
        grid: false,
        ..Page::new(
            super::theme::USUAL_WIDTH,
            title.clone(),
            figure.axis_labels("x₁", "x₂"),
            panels,
        )
    };
    let runs = Cloud::by_data_set(figure, tables).into_iter().flat_map(|(_, runs)| runs);
    let mut traced =
        runs.map(|cloud| (frames(&cloud, tables), cloud)).filter(|(frames, _)| !frames.is_empty());
    let Some((frames, cloud)) = traced.next() else {
        let notes = vec!["No traced two-dimensional run matches this figure.".to_owned()];
        return Picture {
            drawing: Page { notes: notes.clone(), ..page(Vec::new()) }.draw().0,
            title,
            remarks: notes,
            frames: Vec::new(),
        };
    };

    // The weights' arrows start at the origin, and are shrunk to stay among the points.
    let reach = cloud.points().map(|((x, y), ..)| x.abs().max(y.abs())).fold(0.0, f64::max);
    let longest = frames
        .iter()
        .flat_map(|frame| [frame.after[0].abs(), frame.after[1].abs()])
        .fold(0.0, f64::max);
    let shrink = Some(0.9 * reach / longest).filter(|&shrink| shrink < 1.0).unwrap_or(1.0);
    let tips = frames.iter().map(|frame| (shrink * frame.after[0], shrink * frame.after[1]));
    let (x, y) = cloud.axes(&Vec::from_iter(tips.chain([(0.0, 0.0)])));
    let colour = facets::algorithm_colour(cloud.table, cloud.rows.row());
    let draw_page = |frames: &[Frame], width: f64, notes: Vec<String>| {
        let panels = frames.iter().map(|frame| Panel {
            title: format!("update {}", frame.update),
            remarks: Vec::new(),
            x: x.clone(),
            y: y.clone(),
        });
        let mut legend = Vec::from(plane::class_keys());
        legend.extend([
            Key::marker("the mistake", Marker::Ring, colour),
            Key::line("w and its line", BEFORE),
            Key::line("w + yx and its line", Pen::solid(colour, 2.0)),
        ]);
        let (mut drawing, plots) = Page { width, legend, notes, ..page(panels.collect()) }.draw();
        frames
            .iter()
            .zip(&plots)
            .for_each(|(frame, plot)| frame.draw(&mut drawing, plot, &cloud, shrink, colour));
        drawing
    };

    let mut notes = Vec::from_iter(
        (shrink < 1.0)
            .then(|| format!("Arrows are drawn at {} of their length.", rounded(shrink, 2))),
    );
    notes.push("The tinted side is predicted +1.".to_owned());
    notes.extend((frames.len() > GRID_FRAMES).then(|| {
        format!("The first {GRID_FRAMES} of {}.", count(frames.len(), "recorded update"))
    }));
    let animation = frames
        .chunks(1)
        .take(ANIMATED_FRAMES)
        .map(|frame| draw_page(frame, 280.0, Vec::new()))
        .collect();
    let drawing = draw_page(
        &frames[..frames.len().min(GRID_FRAMES)],
        super::theme::USUAL_WIDTH,
        notes.clone(),
    );
    Picture { drawing, title, remarks: notes, frames: animation }
}

const BEFORE: Pen = Pen { colour: MUTED, width: 1.6, dashes: super::theme::DASHED };

/// The consecutive updates of the cloud's run, from the first on.
fn frames(cloud: &Cloud, tables: &Tables) -> Vec<Frame> {
    let (trace, run) = (&tables[Name::Trace], cloud.rows.row());
    let keys = Vec::from_iter(
        trace
            .data_axes()
            .into_iter()
            .chain(["trial", "setting"])
            .map(|name| (trace.column(name), cloud.table.column(name))),
    );
    let same = |row: &usize| {
        keys.iter().all(|(step, own)| match own.text(run) {
            Some(text) => step.text(*row) == Some(text),
            None => step.number(*row).to_bits() == own.number(run).to_bits(),
        })
    };
    let points = Vec::from_iter(cloud.points().map(|(point, ..)| point));
    let mut before = [0.0; 3];
    let steps =
        (0..trace.rows()).filter(same).zip(1..).map_while(|(row, expected): (usize, u32)| {
            let update = Some(trace.column("update").number(row))
                .filter(|&update| update == f64::from(expected))?;
            let after = plane::weights_at(trace, row);
            Some(Frame {
                update,
                mistake: *points.get(trace.column("row").number(row) as usize)?,
                before: std::mem::replace(&mut before, after),
                after,
            })
        });
    steps.collect()
}

impl Frame {
    fn draw(&self, drawing: &mut Drawing, plot: &Plot, cloud: &Cloud, shrink: f64, colour: Colour) {
        plane::tint(drawing, plot, self.after, (0.0, f64::MAX), colour);
        plane::draw_level(drawing, plot, self.before, 0.0, BEFORE);
        plane::draw_level(drawing, plot, self.after, 0.0, Pen::solid(colour, 2.0));
        cloud.draw(drawing, plot);
        let [origin, before, after] = [[0.0; 3], self.before, self.after]
            .map(|[w1, w2, _]| plot.within(shrink * w1, shrink * w2));
        drawing
            .line(&[before, after], Pen { dashes: super::theme::DOTTED, ..Pen::solid(INK, 1.0) });
        drawing.arrow(origin, before, Pen { dashes: &[], ..BEFORE });
        drawing.arrow(origin, after, Pen::solid(colour, 2.0));
        drawing.marker(Marker::Ring, plot.at(self.mistake.0, self.mistake.1), 8.0, colour, 1.0);
    }
}
