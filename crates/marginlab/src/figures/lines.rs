//! An estimate for each value of x, joined by lines, with its interval as a band.

use foldhash::HashMap;

use super::axis::{self, Axis};
use super::drawing::Drawing;
use super::facets::{self, Facets};
use super::guides::{self, Guides};
use super::page::Plot;
use super::theme::{Marker, Pen, Style};
use super::{Figure, Picture};
use crate::tables::{Estimate, Group, Tables};
use marginlab_io::text::count;

/// With more points than this, markers would hide the line.
const MOST_MARKERS: usize = 30;

struct Dot {
    x: f64,
    estimate: Estimate,
    capped: bool,
}

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let (table, name, log_y) = (&tables[figure.queries[0].table], &figure.x[..], figure.log[1]);
    let column = table.column(name);
    let has_place = |row| column.is_categorical() || axis::shows(column.number(row), figure.log[0]);
    let mut facets =
        Facets::new(figure, tables, &[name], |row, value| !value.is_nan() && has_place(row));
    let shown = facets
        .series
        .iter()
        .flat_map(|series| &series.in_panel)
        .flat_map(|group| group.0.iter().copied());
    let levels = Group(shown.collect()).split(table, &[name]);
    let categories = HashMap::from_iter(
        levels
            .iter()
            .enumerate()
            .map(|(place, level)| (column.number(level.row()).to_bits(), place as f64)),
    );
    let place = |row: usize| {
        if column.is_categorical() {
            categories[&column.number(row).to_bits()]
        } else {
            column.number(row)
        }
    };
    let xs = Vec::from_iter(levels.iter().map(|level| place(level.row())));
    let x = if column.is_categorical() {
        Axis::of_names(levels.iter().map(|level| table.level(name, level.row())).collect())
    } else {
        Axis::over(xs.iter().copied(), figure.log[0]).marking(&xs)
    };

    let (mut curves, mut heights, mut all_guides, mut too_low) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for panel in 0..facets.titles.len() {
        let guides = Guides::new(figure, &facets, panel, place);
        let mut reach = guides.heights(xs.iter().copied());
        for (number, series) in facets.series.iter().enumerate() {
            // Side by side within a category, so that intervals do not hide one another.
            let aside = f64::from(column.is_categorical())
                * 0.5
                * ((number as f64 + 0.5) / facets.series.len() as f64 - 0.5);
            let dot = |group: &Group| {
                let estimate = facets.measures[series.measure].estimate(group, figure.statistic)?;
                Some(Dot {
                    x: place(group.row()) + aside,
                    estimate,
                    capped: group.capped(table) > 0,
                })
            };
            let mut dots =
                Vec::from_iter(series.in_panel[panel].split(table, &[name]).iter().filter_map(dot));
            too_low += dots.extract_if(.., |dot| !axis::shows(dot.estimate.value, log_y)).count();
            reach.extend(dots.iter().flat_map(|dot| {
                dot.estimate
                    .interval
                    .map_or([dot.estimate.value; 3], |(low, high)| [dot.estimate.value, low, high])
            }));
            if matches!(name, "setting" | "algorithm") && facets.series.len() == 1 {
                // Along an axis of algorithms, each keeps its colour.
                let own = |dot: &Dot| {
                    Style::new(
                        facets::algorithm_colour(table, levels[dot.x.round() as usize].row()),
                        0,
                        0,
                    )
                };
                curves.extend(dots.into_iter().map(|dot| (panel, own(&dot), vec![dot])));
            } else {
                curves.push((panel, series.style, dots));
            }
        }
        heights.push(reach);
        all_guides.push(guides);
    }
    if too_low > 0 {
        facets.notes.push(format!(
            "Left out: {} at or below zero, which a log axis cannot show.",
            count(too_low, "point")
        ));
    }

    let mut legend = facets.legend(!column.is_categorical());
    let capped = facets.capped();
    legend.extend((capped > 0).then(|| facets::capped_key("includes capped runs")));
    let page = guides::page(figure, &facets, &x, &heights, legend);
    let title = page.title.clone();
    let (mut drawing, plots) = page.draw();
    curves.iter().for_each(|(panel, style, dots)| {
        draw_intervals(&mut drawing, &plots[*panel], *style, dots, column.is_categorical())
    });
    curves.iter().for_each(|(panel, style, dots)| {
        draw_curve(&mut drawing, &plots[*panel], *style, dots, column.is_categorical())
    });
    all_guides.iter().zip(&plots).for_each(|(guides, plot)| guides.draw(&mut drawing, plot));

    let mut remarks = Vec::new();
    if curves.iter().flat_map(|(.., dots)| dots).any(|dot| dot.estimate.interval.is_some()) {
        remarks.push(format!(
            "Each point is a {} over trials, with its 95% interval.",
            figure.statistic.name()
        ));
    }
    remarks.extend(facets.pooling());
    remarks.extend((capped > 0).then(|| {
        format!("Crosses mark the points that include some of the {}.", count(capped, "capped run"))
    }));
    remarks.extend(facets.notes);
    Picture { drawing, title, remarks, frames: Vec::new() }
}

fn draw_intervals(drawing: &mut Drawing, plot: &Plot, style: Style, dots: &[Dot], apart: bool) {
    let ends = |dot: &Dot| {
        dot.estimate.interval.map(|(low, high)| [plot.within(dot.x, low), plot.within(dot.x, high)])
    };
    let ends = Vec::from_iter(dots.iter().map(ends));
    for run in ends.chunk_by(|a, b| !apart && a.is_some() && b.is_some()) {
        let edge = |side: usize| run.iter().flatten().map(move |ends| ends[side]);
        match run {
            [Some(bar)] => drawing.line(bar, Pen::solid(style.pen.colour, 1.6)),
            _ => drawing.fill(edge(0).chain(edge(1).rev()).collect(), style.pen.colour, 0.18),
        }
    }
}

fn draw_curve(drawing: &mut Drawing, plot: &Plot, style: Style, dots: &[Dot], apart: bool) {
    let mut points = Vec::from_iter(dots.iter().map(|dot| plot.at(dot.x, dot.estimate.value)));
    for (dot, &point) in dots.iter().zip(&points) {
        if dot.capped {
            drawing.marker(Marker::Cross, point, 2.0, style.pen.colour, 1.0);
        } else if apart || dots.len() <= MOST_MARKERS {
            drawing.marker(
                style.marker,
                point,
                if apart { 2.6 } else { 2.0 },
                style.pen.colour,
                1.0,
            );
        }
    }
    if !apart {
        points.dedup_by(|next, last| (next.0 - last.0).hypot(next.1 - last.1) < 0.5);
        drawing.line(&points, style.pen);
    }
}
