//! One mark for each row, and, if asked, each series' least-squares line.

use foldhash::HashSet;

use super::axis::{self, Axis};
use super::facets::{self, Facets};
use super::guides::{self, Guides};
use super::theme::{Marker, Pen};
use super::{Figure, Picture};
use crate::tables::{Group, Line, Tables};
use marginlab_io::text::count;

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let [log_x, log_y, _] = figure.log;
    let column = tables[figure.queries[0].table].column(&figure.x);
    let facets = Facets::new(figure, tables, &[], |row, value| {
        axis::shows(value, log_y) && axis::shows(column.number(row), log_x)
    });
    let points =
        |group: &Group| Vec::from_iter(group.0.iter().map(|&(row, y)| (column.number(row), y)));
    let in_panel =
        |panel: usize| facets.series.iter().flat_map(move |series| &series.in_panel[panel].0);
    let xs = |panel: usize| in_panel(panel).map(|&(row, _)| column.number(row));

    let panels = 0..facets.titles.len();
    let all_guides = Vec::from_iter(
        panels.clone().map(|panel| Guides::new(figure, &facets, panel, |row| column.number(row))),
    );
    let heights = panels.clone().map(|panel| {
        in_panel(panel).map(|entry| entry.1).chain(all_guides[panel].heights(xs(panel))).collect()
    });
    let (mut legend, capped) = (facets.legend(false), facets.capped());
    legend.extend((capped > 0).then(|| facets::capped_key("capped")));
    let mut page = guides::page(
        figure,
        &facets,
        &Axis::over(panels.clone().flat_map(xs), log_x),
        &Vec::from_iter(heights),
        legend,
    );

    // Lines are fitted as they are seen: to the logarithms, on a log axis.
    let seen = |value: f64, log: bool| if log { value.log10() } else { value };
    let unseen = |value: f64, log: bool| if log { 10f64.powf(value) } else { value };
    let mut fits = Vec::new();
    for (panel, series) in panels
        .flat_map(|panel| facets.series.iter().map(move |series| (panel, series)))
        .filter(|_| figure.fit)
    {
        let points = Vec::from_iter(
            points(&series.in_panel[panel])
                .into_iter()
                .map(|(x, y)| (seen(x, log_x), seen(y, log_y))),
        );
        let Some(Line { slope, through, .. }) = Line::fit(&points) else { continue };
        let ends =
            [f64::min, f64::max].map(|end| points.iter().map(|point| point.0).fold(through.0, end));
        let colour = series.style.pen.colour;
        fits.push((
            panel,
            colour,
            ends.map(|x| {
                (unseen(x, log_x), unseen(through.1 + slope.value * (x - through.0), log_y))
            }),
        ));
        page.panels[panel].remarks.push((format!("slope {}", slope.worded()), colour));
    }

    let (title, is_capped) = (page.title.clone(), facets.table.capped());
    let (mut drawing, plots) = page.draw();
    for (panel, plot) in plots.iter().enumerate() {
        for series in &facets.series {
            // A second mark on the same spot adds nothing but time.
            let (mut taken, group) = (HashSet::default(), &series.in_panel[panel]);
            let (radius, grain) = if group.0.len() > 20_000 { (1.0, 1.0) } else { (1.5, 3.0) };
            for (&(row, _), (x, y)) in group.0.iter().zip(points(group)) {
                let (at, capped) = (plot.at(x, y), is_capped(row));
                if taken.insert(((grain * at.0) as i32, (grain * at.1) as i32, capped)) {
                    drawing.marker(
                        if capped { Marker::Cross } else { series.style.marker },
                        at,
                        radius,
                        series.style.pen.colour,
                        0.55,
                    );
                }
            }
        }
        all_guides[panel].draw(&mut drawing, plot);
    }
    for (panel, colour, ends) in &fits {
        drawing.clipped_line(
            &ends.map(|(x, y)| plots[*panel].at(x, y)),
            Pen::solid(*colour, 1.8),
            plots[*panel].area,
        );
    }
    let mut remarks = Vec::from_iter(
        (!fits.is_empty())
            .then(|| "Lines are least-squares fits; each slope has its 95% interval.".to_owned()),
    );
    remarks
        .extend((capped > 0).then(|| format!("Crosses mark the {}.", count(capped, "capped run"))));
    remarks.extend(facets.notes);
    Picture { drawing, title, remarks, frames: Vec::new() }
}
