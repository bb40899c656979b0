//! The perceptron's line turning at each update: a grid of frames, and an animation.

use foldhash::HashMap;

use super::Figure;
use super::cloud::{self, Dot};
use super::contour::{STRAIGHT, Surface};
use super::drawing::{Drawing, Point};
use super::facets;
use super::figure::Picture;
use super::legend::Key;
use super::page::{Page, Panel, Plot};
use super::points::{self, Classes, Run};
use super::theme::{Colour, DASHED, DOTTED, HAIRLINE, INK, MUTED, Marker, Pen, Style, THICK, THIN};
use crate::tables::{Group, Name, Table, Tables};
use marginlab_io::text::{count, rounded};

const GRID_FRAMES: usize = 12;
const ANIMATED_FRAMES: usize = 40;
const ANIMATION_WIDTH: f64 = 290.0;
/// The longest arrow reaches this share of the way to the farthest row.
const LONGEST_ARROW: f64 = 0.9;
const BEFORE: Pen = Pen { colour: MUTED, width: THIN, dashes: DASHED };

/// w₁, w₂ and b.
type Weights = [f64; 3];

struct Frame {
    update: u32,
    /// The row that was a mistake.
    mistake: Point,
    before: Weights,
    after: Weights,
}

/// What all frames have in common.
struct Scene<'a> {
    dots: Vec<Dot>,
    styles: &'a [Style],
    colour: Colour,
    /// The factor by which arrows are shortened, to stay among the rows.
    shrink: f64,
}

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let page = |panels| Page {
        square: true,
        grid: false,
        ..figure.page("The line turns at each update", ["x₁", "x₂"], panels)
    };
    let Some((run, frames)) = first_traced(figure, tables) else {
        let notes = vec!["No traced two-dimensional run matches this figure.".to_owned()];
        let page = Page { notes, ..page(Vec::new()) };
        return Picture::new(page.draw().0, page, []);
    };

    let shown = &frames[..frames.len().min(ANIMATED_FRAMES)];
    let farthest = |points: &mut dyn Iterator<Item = Point>| {
        points.map(|(x, y)| x.abs().max(y.abs())).fold(0.0, f64::max)
    };
    let tips = shown.iter().map(|frame| (frame.after[0], frame.after[1]));
    let shrink =
        (LONGEST_ARROW * farthest(&mut run.points()) / farthest(&mut tips.clone())).min(1.0);
    let tips = tips.map(|(x, y)| (shrink * x, shrink * y)).chain([(0.0, 0.0)]);
    // On unequal scales, w would not look perpendicular to its line.
    let axes = cloud::axes(run.points().chain(tips), [figure.limits[0], figure.limits[1]]);
    let [x, y] = cloud::to_one_scale(axes);
    let classes = Classes::of([&run].into_iter());
    let colour = facets::algorithm_colour(run.table, run.rows.row());
    let scene = Scene { dots: classes.dots(&run), styles: &classes.styles, colour, shrink };

    let page_of = |frames: &[Frame]| {
        let panel =
            |frame: &Frame| Panel::new(format!("update {}", frame.update), x.clone(), y.clone());
        let mut legend = classes.keys();
        legend.extend([
            Key::marker("the mistake", Marker::Ring, colour),
            Key::line("w and its line", BEFORE),
            Key::line("w + yx and its line", Pen::solid(colour, THICK)),
        ]);
        Page { legend, ..page(frames.iter().map(panel).collect()) }
    };
    let drawn = |page: &Page, frames: &[Frame]| {
        let (mut drawing, plots) = page.draw();
        frames.iter().zip(&plots).for_each(|(frame, plot)| frame.draw(&mut drawing, plot, &scene));
        drawing
    };
    let animated = |frame| drawn(&Page { width: ANIMATION_WIDTH, ..page_of(frame) }, frame);

    let mut notes = vec!["The tinted side is predicted +1.".to_owned()];
    if shrink < 1.0 {
        notes.push(format!("Arrows are drawn at {} of their length.", rounded(shrink, 2)));
    }
    if frames.len() > GRID_FRAMES {
        notes.push(format!(
            "The first {GRID_FRAMES} of {}.",
            count(frames.len(), "recorded update")
        ));
    }
    let first = &frames[..frames.len().min(GRID_FRAMES)];
    let grid = Page { notes: vec![notes.join(" ")], ..page_of(first) };
    let mut picture = Picture::new(drawn(&grid, first), grid, []);
    picture.frames = shown.chunks(1).map(animated).collect();
    picture
}

/// The first run that has its first updates in the trace, with those updates.
fn first_traced<'a>(figure: &Figure, tables: &'a Tables) -> Option<(Run<'a>, Vec<Frame>)> {
    let trace = &tables[Name::Trace];
    let columns = [trace.data_axes(), vec!["trial", "setting"]].concat();
    // Two tables number their texts differently.
    let key = |table: &'a Table, row: usize| {
        let columns = columns.iter().map(|name| table.column(name));
        Vec::from_iter(columns.map(|column| column.text(row).ok_or(column.identity(row))))
    };
    let w1 = trace.original("w1");
    let lines = Group((0..trace.rows()).map(|row| (row, w1.number(row))).collect());
    let traces = Group(lines.present().collect()).split(trace, &columns);
    let traces = HashMap::from_iter(traces.iter().map(|steps| (key(trace, steps.row()), steps)));
    let mut runs = points::data_sets(figure, tables).into_iter().flat_map(|data| data.runs);
    runs.find_map(|run| {
        let frames = frames(&run, trace, traces.get(&key(run.table, run.rows.row()))?);
        (!frames.is_empty() && run.has_two_classes()).then_some((run, frames))
    })
}

/// The consecutive updates of a run, from the first on.
fn frames(run: &Run, trace: &Table, steps: &Group) -> Vec<Frame> {
    let points = Vec::from_iter(run.points());
    let mut before = [0.0; 3];
    let frame = |(&(row, _), update): (&(usize, f64), u32)| {
        let [recorded, mistake, w1, w2, bias] =
            ["update", "row", "w1", "w2", "bias"].map(|name| trace.original(name).number(row));
        if recorded != f64::from(update) || mistake.is_nan() {
            return None;
        }
        let (mistake, after) = (*points.get(mistake as usize)?, [w1, w2, bias]);
        Some(Frame { update, mistake, before: std::mem::replace(&mut before, after), after })
    };
    steps.0.iter().zip(1..).map_while(frame).collect()
}

impl Frame {
    fn draw(&self, drawing: &mut Drawing, plot: &Plot, scene: &Scene) {
        let after_pen = Pen::solid(scene.colour, THICK);
        let [before, after] = [self.before, self.after]
            .map(|[w1, w2, bias]| Surface::of(plot, STRAIGHT, |[x, y]| w1 * x + w2 * y + bias));
        after.tint(drawing, (0.0, f64::INFINITY), scene.colour);
        cloud::draw(drawing, plot, &scene.dots, scene.styles);
        before.draw_level(drawing, 0.0, BEFORE);
        after.draw_level(drawing, 0.0, after_pen);

        let [origin, before, after] = [[0.0; 3], self.before, self.after]
            .map(|[w1, w2, _]| plot.at(scene.shrink * w1, scene.shrink * w2));
        let step = Pen { colour: INK, width: HAIRLINE, dashes: DOTTED };
        drawing.clipped_line(&[before, after], step, plot.area);
        for (tip, pen) in [(before, Pen::solid(MUTED, THIN)), (after, after_pen)] {
            match plot.area.clip(origin, tip) {
                Some([from, to]) if plot.area.holds(tip) => drawing.arrow(from, to, pen),
                Some(shaft) => drawing.line(&shaft, pen),
                None => {}
            }
        }
        cloud::ring(drawing, plot, &[self.mistake], scene.dots.len(), scene.colour);
    }
}
