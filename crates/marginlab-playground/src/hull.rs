//! Convex hulls in the plane. They are only drawn: the verdict comes from the core.

use crate::planar::{Point, Row};

/// The corners of the negative rows' hull, and of the positive rows'.
pub fn of_classes(rows: &[Row]) -> [Vec<Point>; 2] {
    [-1.0, 1.0].map(|class| {
        hull(rows.iter().filter(|&&[.., y]| y == class).map(|&[x1, x2, _]| [x1, x2]).collect())
    })
}

/// Andrew's monotone chain.
fn hull(mut points: Vec<Point>) -> Vec<Point> {
    points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    points.dedup();
    if points.len() < 3 {
        return points;
    }
    [half_hull(points.iter()), half_hull(points.iter().rev())].concat()
}

/// The chain that only turns left, without its last point, where the other half begins.
fn half_hull<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<Point> {
    let mut chain: Vec<Point> = Vec::new();
    for &c in points {
        while let [.., a, b] = chain[..]
            && (b[0] - a[0]) * (c[1] - a[1]) <= (b[1] - a[1]) * (c[0] - a[0])
        {
            chain.pop();
        }
        chain.push(c);
    }
    chain.pop();
    chain
}
