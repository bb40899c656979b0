//! Reference lines, and a page whose axes hold them as well as the data.

use super::Figure;
use super::axis::{self, Axis};
use super::drawing::{Drawing, Point};
use super::facets::Facets;
use super::legend::Key;
use super::page::{Page, Panel, Plot};
use super::theme::{self, HAIRLINE, INK, MUTED, Pen};
use crate::tables::Group;
use marginlab_io::text;

/// y = x is curved where only one axis is logarithmic, so it is drawn in so many pieces.
const EQUALITY_STEPS: u32 = 64;
/// Half the length of the stroke that stands for a curve of one point.
const LONE_POINT: f64 = 7.0;
/// How far a series' own reference is darkened, so that it shows on top of the series.
const DARKENING: f64 = 0.55;

/// A line to compare the data with.
#[derive(Clone, Debug)]
pub struct Reference {
    /// Where it runs.
    pub guide: Guide,
    /// The user's words for it.
    pub label: Option<String>,
}

/// Where a reference line runs.
#[derive(Clone, Debug)]
pub enum Guide {
    /// Through a column, summarised along x as the data is, and over the same runs.
    Column(String),
    /// At a constant y.
    Level(f64),
    /// At a constant x.
    Upright(f64),
    /// y = x
    Equality,
}

/// A reference line of one panel, in the data's units.
enum Line {
    /// With a gap wherever the column has no value that can be shown.
    Curve(Vec<Option<Point>>),
    Level(f64),
    Upright(f64),
    Equality,
}

/// A figure's reference lines.
pub(super) struct Guides {
    in_panel: Vec<Vec<(Pen, Line)>>,
    keys: Vec<Key>,
    notes: Vec<String>,
}

impl Guides {
    /// `place` gives a row's position along x.
    pub fn new(figure: &Figure, facets: &Facets, place: impl Fn(usize) -> f64) -> Self {
        let in_panel = facets.titles.iter().map(|_| Vec::new()).collect();
        let mut guides = Self { in_panel, keys: Vec::new(), notes: Vec::new() };
        for (number, Reference { guide, label }) in figure.references.iter().enumerate() {
            let pen = Pen::reference(number);
            let usual = match guide {
                Guide::Column(name) => facets.table.label(name).to_owned(),
                Guide::Level(at) | Guide::Upright(at) => text::rounded(*at, 6),
                Guide::Equality => "equality".to_owned(),
            };
            let label = label.as_ref().unwrap_or(&usual);
            guides.keys.extend((!label.is_empty()).then(|| Key::line(label, pen)));
            match guide {
                Guide::Column(name) => guides.add_curves(figure, facets, name, pen, &place),
                Guide::Level(level) => guides.add(pen, || Line::Level(*level)),
                Guide::Upright(at) => guides.add(pen, || Line::Upright(*at)),
                Guide::Equality => guides.add(pen, || Line::Equality),
            }
        }
        guides
    }

    /// The same, with a line at zero if the values along y are differences.
    pub fn with_zero(mut self, figure: &Figure) -> Self {
        if figure.queries[0].between.is_some() && !figure.log[1] {
            self.add(Pen::solid(MUTED, HAIRLINE), || Line::Level(0.0));
        }
        self
    }

    fn add(&mut self, pen: Pen, line: impl Fn() -> Line) {
        self.in_panel.iter_mut().for_each(|lines| lines.push((pen, line())));
    }

    /// Each series has a curve from its own runs. Curves that agree are drawn as one.
    fn add_curves(
        &mut self,
        figure: &Figure,
        facets: &Facets,
        name: &str,
        pen: Pen,
        place: impl Fn(usize) -> f64,
    ) {
        let (column, label) = (facets.table.column(name), facets.table.label(name));
        let (mut any, mut any_own) = (false, false);
        for (panel, lines) in self.in_panel.iter_mut().enumerate() {
            let point = |group: &Group| {
                let values = group.present().map(|(row, _)| column.number(row));
                let height = figure.statistic.of(values.filter(|value| value.is_finite()));
                (place(group.row()), height.filter(|&height| axis::shows(height, figure.log[1])))
            };
            let mut curves = Vec::<(_, Heights)>::new();
            for series in &facets.series {
                let groups = series.in_panel[panel].split(facets.table, &[&figure.x]);
                let curve = Vec::from_iter(groups.iter().map(point));
                if curve.iter().all(|(_, height)| height.is_none()) {
                    continue;
                }
                match curves.iter_mut().find_map(|(_, known)| Some((union(known, &curve)?, known)))
                {
                    Some((both, known)) => *known = both,
                    None => curves.push((series.style.pen.colour, curve)),
                }
            }
            let is_shared = curves.len() == 1;
            for (own, curve) in curves {
                (any, any_own) = (true, any_own || !is_shared);
                let curve = curve.into_iter().map(|(x, height)| Some((x, height?))).collect();
                let colour = if is_shared { pen.colour } else { theme::blend(own, INK, DARKENING) };
                lines.push((Pen { colour, ..pen }, Line::Curve(curve)));
            }
        }
        if !any {
            self.notes.push(format!("There is no value of {label} to draw."));
        } else if any_own {
            self.notes
                .push(format!("Each series has its own line for {label}, in a darker shade."));
        }
    }

    /// The positions that the x axis should reach.
    pub fn uprights(figure: &Figure) -> impl Iterator<Item = f64> {
        figure.references.iter().filter_map(|reference| match reference.guide {
            Guide::Upright(at) => Some(at),
            Guide::Column(_) | Guide::Level(_) | Guide::Equality => None,
        })
    }

    /// A page with a panel for each facet. `points` has, for each, the data that it must hold.
    pub fn page(
        &mut self,
        figure: &Figure,
        facets: &Facets,
        (title, labels): (&str, [&str; 2]),
        x: &Axis,
        points: &[Vec<Point>],
    ) -> Page {
        let heights = |panel: usize| {
            let mut all = points[panel].clone();
            let mut levels = Vec::new();
            for (_, line) in &self.in_panel[panel] {
                match line {
                    Line::Curve(curve) => all.extend(curve.iter().flatten()),
                    Line::Level(level) => levels.push(*level),
                    Line::Equality => all.extend(points[panel].iter().map(|&(x, _)| (x, x))),
                    Line::Upright(_) => {}
                }
            }
            let in_view = all.into_iter().filter(|&(x, _)| figure.limits[0].hold(x));
            in_view.map(|(_, y)| y).chain(levels)
        };
        let y_axis = |panels: std::ops::Range<usize>| {
            Axis::limited(panels.flat_map(heights), figure.log[1], figure.limits[1])
        };
        let shared = y_axis(0..points.len());
        let panels = facets.titles.iter().enumerate().map(|(panel, title)| {
            let y = if figure.free_y { y_axis(panel..panel + 1) } else { shared.clone() };
            Panel::new(title.clone(), x.clone(), y)
        });
        let page = figure.page(title, labels, panels.collect());
        Page {
            legend: std::mem::take(&mut self.keys),
            across: facets.across,
            own_ticks: figure.free_y,
            notes: [&facets.notes[..], &self.notes].concat(),
            ..page
        }
    }

    /// The same, for y against x.
    pub fn xy_page(
        &mut self,
        figure: &Figure,
        facets: &Facets,
        x: &Axis,
        points: &[Vec<Point>],
    ) -> Page {
        let values = facets.value_label(figure);
        let labels = [figure.label(0, facets.table.label(&figure.x)), figure.label(1, &values)];
        let title = text::capitalised(&format!("{} against {}", labels[1], labels[0]));
        self.page(figure, facets, (&title, labels), x, points)
    }

    pub fn draw(&self, drawing: &mut Drawing, plots: &[Plot]) {
        for (lines, plot) in self.in_panel.iter().zip(plots) {
            for (pen, line) in lines {
                for piece in line.pieces(plot) {
                    drawing.clipped_line(&piece, *pen, plot.area);
                }
            }
        }
    }
}

/// A curve's height at each x, in rising order.
type Heights = Vec<(f64, Option<f64>)>;

/// One curve through both, if they agree wherever both have a height, and that is no coincidence:
/// in two points, or in all of the second's.
fn union(first: &Heights, second: &Heights) -> Option<Heights> {
    let mut all = [&first[..], second].concat();
    all.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.is_none().cmp(&b.1.is_none())));
    let common = all.windows(2).filter(|two| two[0].0 == two[1].0);
    let common = Vec::from_iter(common.filter_map(|two| two[0].1.zip(two[1].1)));
    let needed = second.iter().filter(|(_, height)| height.is_some()).take(2).count();
    all.dedup_by_key(|(x, _)| *x);
    (common.len() >= needed && common.iter().all(|(a, b)| a == b)).then_some(all)
}

impl Line {
    /// Its unbroken parts, on the page.
    fn pieces(&self, plot: &Plot) -> Vec<Vec<Point>> {
        let area = plot.area;
        match *self {
            Self::Curve(ref curve) => {
                let piece = |piece: &[Option<Point>]| {
                    let points =
                        Vec::from_iter(piece.iter().flatten().map(|&(x, y)| plot.at(x, y)));
                    match points[..] {
                        [(x, y)] => vec![(x - LONE_POINT, y), (x + LONE_POINT, y)],
                        _ => points,
                    }
                };
                // Names have no order, so nothing lies between two of them.
                let is_joined = plot.x.names().is_empty();
                curve.chunk_by(|a, b| is_joined && a.is_some() && b.is_some()).map(piece).collect()
            }
            Self::Level(level) => {
                let y = plot.at(level, level).1;
                vec![vec![(area.left, y), (area.right, y)]]
            }
            Self::Upright(at) => {
                let x = plot.at(at, at).0;
                vec![vec![(x, area.bottom), (x, area.top)]]
            }
            Self::Equality => {
                let at = |step| plot.x.value(f64::from(step) / f64::from(EQUALITY_STEPS));
                vec![(0..=EQUALITY_STEPS).map(at).map(|x| plot.at(x, x)).collect()]
            }
        }
    }
}
