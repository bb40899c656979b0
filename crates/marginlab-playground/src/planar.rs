//! Rows and planes of two features, as the page writes them.

use marginlab_core::{Dataset, Error, Hyperplane, Label};
use serde::Serialize;

pub type Point = [f64; 2];

/// x₁, x₂, and y as −1 or 1.
pub type Row = [f64; 3];

/// The line w·x + b = 0. Unlike a [`Hyperplane`], it can be copied at every update for free.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Line {
    w: Point,
    b: f64,
}

impl From<&Hyperplane> for Line {
    fn from(plane: &Hyperplane) -> Self {
        Self { w: [plane.weights[0], plane.weights[1]], b: plane.bias }
    }
}

impl From<Line> for Hyperplane {
    fn from(line: Line) -> Self {
        Self::new(line.w, line.b)
    }
}

pub fn dataset(rows: &[Row]) -> Result<Dataset, Error> {
    Dataset::from_rows(rows.iter().map(|&[x1, x2, y]| ([x1, x2], Label::of(y))))
}

pub fn rows(data: &Dataset) -> Vec<Row> {
    let rows = data.iter().map(|(features, label)| {
        let mut row = [0.0, 0.0, label.sign()];
        features.for_each(|feature, value| row[feature] = value);
        row
    });
    rows.collect()
}
