//! How each series' values are spread.

use super::axis::{self, Axis};
use super::facets::Facets;
use super::legend::Key;
use super::page::{Page, Panel};
use super::theme::Pen;
use super::{Figure, Picture};
use crate::tables::{Group, Tables};
use marginlab_io::text::count;

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let [log_x, log_y, _] = figure.log;
    let mut facets = Facets::new(figure, tables, &[], |_, value| axis::shows(value, log_x));
    let groups = || facets.series.iter().flat_map(|series| &series.in_panel);
    let values = Vec::from_iter(groups().flat_map(Group::values));
    let largest = groups().map(|group| group.0.len()).max().unwrap_or(0);
    let edges = edges(&values, log_x, (1.5 * (largest as f64).sqrt()).clamp(5.0, 40.0) as usize);
    let shares = |group: &Group| {
        let mut shares = vec![0.0; edges.len() - 1];
        for value in group.values() {
            shares[edges.partition_point(|&edge| edge <= value).clamp(1, edges.len() - 1) - 1] +=
                1.0 / group.0.len() as f64;
        }
        shares
    };
    let x = Axis::over(edges.iter().copied(), log_x);
    let y_axis = |groups: &mut dyn Iterator<Item = &Group>| {
        Axis::over(groups.flat_map(shares).chain([0.0]), log_y)
    };
    let shared = y_axis(&mut groups());
    let panels = facets.titles.iter().enumerate().map(|(panel, title)| {
        let y = if figure.free_y {
            y_axis(&mut facets.series.iter().map(|series| &series.in_panel[panel]))
        } else {
            shared.clone()
        };
        Panel { title: title.clone(), remarks: Vec::new(), x: x.clone(), y }
    });
    let panels = panels.collect();

    let capped = facets.capped();
    facets.notes.extend((capped > 0).then(|| format!("Includes {}.", count(capped, "capped run"))));
    let labels = figure.axis_labels(&facets.value_label(figure), "share of runs");
    let title = figure.title.clone().unwrap_or_else(|| format!("The spread of {}", labels[0]));
    let legend = facets.legend(true).into_iter().map(|key| Key { marker: None, ..key }).collect();
    let page = Page {
        legend,
        columns: facets.columns,
        own_ticks: figure.free_y,
        notes: facets.notes.clone(),
        ..Page::new(super::theme::USUAL_WIDTH, title.clone(), labels, panels)
    };
    let (mut drawing, plots) = page.draw();
    for series in &facets.series {
        for (group, plot) in
            series.in_panel.iter().zip(&plots).filter(|(group, _)| !group.0.is_empty())
        {
            let steps = edges
                .windows(2)
                .zip(shares(group))
                .flat_map(|(bin, share)| [(bin[0], share), (bin[1], share)]);
            let outline = Vec::from_iter(
                [(edges[0], 0.0)]
                    .into_iter()
                    .chain(steps)
                    .chain([(edges[edges.len() - 1], 0.0)])
                    .map(|(x, y)| plot.within(x, y)),
            );
            drawing.fill(outline.clone(), series.style.pen.colour, 0.2);
            drawing.line(&outline, Pen { width: 1.6, ..series.style.pen });
        }
    }
    Picture {
        drawing,
        title,
        remarks: facets.pooling().into_iter().chain(facets.notes).collect(),
        frames: Vec::new(),
    }
}

/// About so many bins over the values. Whole numbers get bins that hold equally many of them.
fn edges(values: &[f64], log: bool, bins: usize) -> Vec<f64> {
    let range = Axis::over(values.iter().copied(), log);
    if log
        || values.is_empty()
        || values.iter().any(|value| value.fract() != 0.0 || value.abs() > 1e15)
    {
        return (0..=bins)
            .map(|edge| range.value(0.04 + 0.92 * edge as f64 / bins as f64))
            .collect();
    }
    let [low, high] = [f64::min, f64::max].map(|end| values.iter().copied().fold(values[0], end));
    let width = ((high - low + 1.0) / bins as f64).ceil();
    (0..=((high - low) / width) as usize + 1).map(|edge| low - 0.5 + edge as f64 * width).collect()
}
