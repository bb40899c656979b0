//! What planes over the monomials of one or two features make of a panel.

use anyhow::Result;
use marginlab_core::{Matrix, Monomials, Unwatched};

use super::contour::{CURVED, STRAIGHT, Surface};
use super::drawing::Rect;
use super::page::{Panel, Plot};
use crate::learn::Planes;

/// For two classes, their plane's score. For several, one surface each, which is positive where it wins.
pub(super) fn surfaces<'p>(
    plot: &'p Plot,
    features: usize,
    degree: usize,
    planes: &Planes,
) -> Result<Vec<Surface<'p>>> {
    let cells = if planes.only().is_some() && degree == 1 { STRAIGHT } else { CURVED };
    let corners = Vec::from_iter(Surface::corners(plot, cells));
    let values = Vec::from_iter(corners.iter().flat_map(|corner| &corner[..features]).copied());
    let mut heights = Vec::<Vec<f64>>::new();
    each_lead(&Matrix::dense(corners.len(), features, values)?, degree, planes, |leads| {
        heights.resize(leads.len(), Vec::new());
        heights.iter_mut().zip(leads).for_each(|(heights, &lead)| heights.push(lead));
    })?;
    Ok(heights.into_iter().map(|heights| Surface::new(plot, cells, heights)).collect())
}

/// Whether a boundary between two classes passes through the panel.
pub(super) fn is_in_view(
    panel: &Panel,
    features: usize,
    degree: usize,
    planes: &Planes,
) -> Result<bool> {
    let area = Rect { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 };
    let plot = Plot { area, x: panel.x.clone(), y: panel.y.clone() };
    Ok(surfaces(&plot, features, degree, planes)?.iter().any(|surface| surface.crosses(0.0)))
}

/// Gives `take` each row's [leads](crate::learn::Reduction::leads) in turn.
pub(super) fn each_lead(
    rows: &Matrix,
    degree: usize,
    planes: &Planes,
    mut take: impl FnMut(&[f64]),
) -> Result<()> {
    let expanded = match degree {
        1 => rows.view(),
        degree => Monomials::new(rows.features(), degree)?.expand(rows)?,
    };
    planes.each_batch(&expanded, &Unwatched, |batch| {
        for scores in batch.chunks_exact(planes.each().len()) {
            take(&planes.reduction().leads(scores));
        }
    })
}
