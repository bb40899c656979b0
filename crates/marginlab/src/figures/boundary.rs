//! What planes over the monomials of one or two features make of a panel.

use anyhow::Result;
use marginlab_core::{Hyperplane, Monomials};

use super::contour::{CURVED, STRAIGHT, Surface};
use super::drawing::Rect;
use super::page::{Panel, Plot};

/// For a single plane, its score. For several, one surface each, which is positive where it wins.
pub(super) fn surfaces<'p>(
    plot: &'p Plot,
    features: usize,
    degree: usize,
    planes: &[Hyperplane],
) -> Result<Vec<Surface<'p>>> {
    let monomials = Monomials::new(features, degree)?;
    let cells = if planes.len() == 1 && degree == 1 { STRAIGHT } else { CURVED };
    let mut heights = vec![Vec::new(); planes.len()];
    for corner in Surface::corners(plot, cells) {
        let row = monomials.expand_row(&corner[..features]);
        let scores = planes.iter().map(|plane| plane.try_score(&row[..]));
        let scores = scores.collect::<Result<Vec<_>, _>>()?;
        let lead = leads(&scores);
        heights.iter_mut().enumerate().for_each(|(class, heights)| heights.push(lead(class)));
    }
    Ok(heights.into_iter().map(|heights| Surface::new(plot, cells, heights)).collect())
}

/// Whether a boundary between two classes passes through the panel.
pub(super) fn is_in_view(
    panel: &Panel,
    features: usize,
    degree: usize,
    planes: &[Hyperplane],
) -> Result<bool> {
    let area = Rect { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 };
    let plot = Plot { area, x: panel.x.clone(), y: panel.y.clone() };
    Ok(surfaces(&plot, features, degree, planes)?.iter().any(|surface| surface.crosses(0.0)))
}

/// Gives a class's score less the best of the others. A single score is its own lead.
pub(super) fn leads(scores: &[f64]) -> impl Fn(usize) -> f64 {
    let lowest = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    let (best, second) = scores
        .iter()
        .fold(lowest, |(best, second), &score| (best.max(score), second.max(best.min(score))));
    move |class| match scores[class] {
        score if scores.len() == 1 => score,
        score if score == best => score - second,
        score => score - best,
    }
}
