//! One mark for each row, and, if asked, each series' least-squares line.

use std::f64::consts::LN_10;

use super::Figure;
use super::axis::{self, Axis};
use super::cloud::{self, Dot};
use super::drawing::Point;
use super::facets::{self, Facets};
use super::figure::Picture;
use super::guides::Guides;
use super::legend::Key;
use super::page::Page;
use super::theme::{INK, Marker, Pen, Style, THICK, THIN, WHITE};
use crate::tables::{Fit, Group, Limit, Line, Query, Role, Tables};
use marginlab_io::text::{count, grouped};

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let ([log_x, log_y, _], query) = (figure.log, &figure.queries[0]);
    let column = tables[query.table].column(&figure.x);
    // A series runs along an axis of the settings, such as the budget.
    let role = tables[query.table].role(&figure.x);
    let axes = if role == Some(Role::SettingAxis) { &[figure.x.as_str()][..] } else { &[] };
    let facets = Facets::new(figure, tables, axes, |row, value| {
        axis::shows(value, log_y) && axis::shows(column.number(row), log_x)
    });
    let along = Query { of: figure.x.clone(), over: None, between: None, ..query.clone() };
    let along = &along.values(tables)[0];

    // Each series is two kinds of dot: measured, and capped along either axis.
    let mut dots = vec![Vec::<Dot>::new(); facets.titles.len()];
    for (number, series) in facets.series.iter().enumerate() {
        let values = [&facets.values[series.source], along];
        for (dots, group) in dots.iter_mut().zip(&series.in_panel) {
            dots.extend(group.present().map(|(row, y)| {
                let is_capped = values.iter().any(|values| values.limit(row) != Limit::Measured);
                ((column.number(row), y), 2 * number + usize::from(is_capped))
            }));
        }
    }
    let styles = facets.series.iter().map(|series| series.style);
    let styles =
        Vec::from_iter(styles.flat_map(|style| [style, Style { marker: Marker::Cross, ..style }]));
    let points =
        Vec::from_iter(dots.iter().map(|dots| Vec::from_iter(dots.iter().map(|dot| dot.0))));

    let xs = points.iter().flatten().map(|point| point.0).chain(Guides::uprights(figure));
    let x = Axis::limited(xs, log_x, figure.limits[0]);
    let mut guides = Guides::new(figure, &facets, |row| column.number(row)).with_zero(figure);
    let mut page = guides.xy_page(figure, &facets, &x, &points);
    page.legend.splice(..0, facets.legend(false));
    let capped = dots.iter().flatten().filter(|dot| dot.1 % 2 == 1).count();
    if capped > 0 {
        let label = format!("capped, so only a limit ({})", grouped(capped));
        page.legend.push(Key::marker(label, Marker::Cross, INK));
    }
    let in_view = |&&(x, y): &&Point| figure.limits[0].hold(x) && figure.limits[1].hold(y);
    let beyond = points.iter().flatten().filter(|point| !in_view(point)).count();
    page.notes.extend(facets::out_of_range(beyond, "mark"));
    page.notes.extend(cloud::crowding(dots.iter().map(Vec::len).max().unwrap_or(0)));
    let lines = if figure.fit { fit(figure, &facets, &mut page) } else { Vec::new() };

    let (mut drawing, plots) = page.draw();
    plots.iter().zip(&dots).for_each(|(plot, dots)| cloud::draw(&mut drawing, plot, dots, &styles));
    guides.draw(&mut drawing, &plots);
    for &(panel, pen, ends) in &lines {
        let ends = ends.map(|(x, y)| plots[panel].at(x, y));
        // A white edge, since the line runs through marks of its own colour.
        drawing.clipped_line(&ends, Pen::solid(WHITE, THICK + THIN), plots[panel].area);
        drawing.clipped_line(&ends, pen, plots[panel].area);
    }
    let method = "Lines are least-squares fits, and square brackets hold 95% intervals.";
    Picture::new(drawing, page, (!lines.is_empty()).then(|| method.to_owned()))
}

/// Words each series' slope above its panel, and returns the panel, pen and ends of each line.
fn fit(figure: &Figure, facets: &Facets, page: &mut Page) -> Vec<(usize, Pen, [Point; 2])> {
    let log = [figure.log[0], figure.log[1]];
    let unscaled = |value: f64, log: bool| if log { value.exp() } else { value };
    let (mut lines, mut beside) = (Vec::new(), 0);
    for series in &facets.series {
        for (panel, group) in series.in_panel.iter().enumerate() {
            let group = Group([&group.0[..], &series.unplaced[panel].0].concat());
            let fit = facets.values[series.source].fit(&group, &figure.x, log);
            let pen = series.style.pen;
            let remark = worded(&fit, log, group.values().count(), facets.noun);
            page.panels[panel].remarks.extend(remark.map(|remark| (remark, pen.colour)));
            if let Some(Line { slope, through, span }) = fit.line {
                let height = |x: f64| through.1 + slope.value * (x - through.0);
                let end = |x: f64| (unscaled(x, log[0]), unscaled(height(x), log[1]));
                lines.push((panel, pen, [end(span.0), end(span.1)]));
                beside += fit.beside;
            }
        }
    }
    page.notes.extend((beside > 0).then(|| {
        format!(
            "A line is fitted only where no run was capped or at zero, which leaves out a further {}.",
            count(beside, facets.noun)
        )
    }));
    lines
}

/// The slope as the axes show it, and what it leaves out of so many runs.
fn worded(fit: &Fit, log: [bool; 2], runs: usize, noun: &str) -> Option<String> {
    let (capped, runs) = (fit.tally.capped, count(runs, noun));
    let Some(Line { slope, .. }) = fit.line else {
        return match (capped, fit.zeros) {
            (0, 0) => None,
            (0, zeros) => {
                Some(format!("no slope: {} of {runs} are not above zero", grouped(zeros)))
            }
            _ => Some(format!("no slope: {} of {runs} hit the cap", grouped(capped))),
        };
    };
    let (before, estimate, after) = match log {
        [false, true] => ("factor", slope.map(f64::exp), " for each unit"),
        [true, false] => ("change", slope.map(|slope| slope * LN_10), " for each factor of 10"),
        [false, false] | [true, true] => ("slope", slope, ""),
    };
    let before = if fit.is_of_means { format!("means' {before}") } else { before.to_owned() };
    // An interval is not broken over two lines.
    let words = format!("{before} {}{after}", estimate.worded().replace(", ", ",\u{a0}"));
    Some(match capped + fit.zeros {
        0 => words,
        _ => format!("{words}, from {} of {runs}", grouped(slope.count)),
    })
}
