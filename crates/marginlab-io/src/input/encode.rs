//! Cells into the rows of a matrix.

use anyhow::{Result, ensure};
use marginlab_core::Matrix;

use super::Missing;
use super::columns::Meanings;
use super::encoder::Encoder;
use super::examples::Examples;
use super::grid::Grid;
use crate::text::count;

/// Each row's class, or none for a row that is left out.
pub(super) type Wanted = Vec<Option<u32>>;

/// How a column gives its features.
pub(super) struct Encoding {
    pub column: usize,
    pub features: usize,
    /// None if every cell is a number that stands for itself.
    pub meanings: Option<Box<Meanings>>,
    pub is_text: bool,
}

/// Encodes the wanted rows, and marks those dropped for a missing value as not wanted. It may take
/// the grid's cells.
pub(super) fn table(
    grid: &mut Grid,
    encodings: &[Encoding],
    wanted: &mut Wanted,
    missing: Option<Missing>,
    notices: &mut Vec<String>,
) -> Result<Examples<'static>> {
    let encoder = Encoder::new(encodings);
    let strips = encoder.survey(&grid.cells.packed, wanted, missing == Some(Missing::Drop));
    let dropped: usize = strips.iter().map(|strip| strip.dropped).sum();
    let unseen: usize = strips.iter().map(|strip| strip.unseen).sum();
    ensure!(
        dropped == 0 || wanted.iter().any(Option::is_some),
        "every row has a missing value\n  --missing mean keeps such rows."
    );
    let matrix = encoder.matrix(&mut grid.cells.packed, &strips, wanted)?;
    let gaps = encoder.gaps(&strips);

    if dropped > 0 {
        notices.push(format!("left out {} with a missing value", count(dropped, "row")));
    }
    if !gaps.is_empty() {
        let filled = count(gaps.chunk_by(|a, b| a.0 == b.0).count(), "row");
        notices.push(format!("filled the missing values of {filled} with means"));
    }
    if unseen > 0 {
        let cells = count(unseen, "cell");
        notices
            .push(format!("{cells} with a text that the training file lacked: it has weight zero"));
    }
    Ok(examples(matrix, wanted, gaps))
}

pub(super) fn examples(
    matrix: Matrix<'static>,
    wanted: &Wanted,
    gaps: Vec<(usize, usize)>,
) -> Examples<'static> {
    let mut classes = Vec::with_capacity(matrix.rows());
    if matrix.rows() == wanted.len() {
        classes.extend(wanted.iter().map(|class| class.unwrap_or(0)));
    } else {
        classes.extend(wanted.iter().flatten());
    }
    Examples { matrix, classes, weights: None, gaps }
}
