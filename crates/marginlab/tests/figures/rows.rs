//! Pictures of a user's own rows.

use std::path::Path;

use std::sync::LazyLock;

use marginlab::figures::{Format, PairsPlot, RowsPlot};
use marginlab::learn::{Multiclass, Planes, Reduction};
use marginlab_core::{Hyperplane, Matrix};
use marginlab_io::output::signature;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::common::assert_contains;
use crate::picture::Picture;

const FIRST_CLASS: [u8; 3] = [51, 34, 136];

static AGAINST_THE_REST: LazyLock<Reduction> =
    LazyLock::new(|| Reduction::of_all(3, Multiclass::Rest));

fn uniform(rows: usize, features: usize) -> Matrix<'static> {
    let mut random = SmallRng::seed_from_u64(1);
    let values = Vec::from_iter((0..rows * features).map(|_| random.random_range(-1.0..1.0)));
    Matrix::dense(rows, features, values).unwrap()
}

fn plot<'a>(rows: &'a Matrix, classes: &'a [u32], planes: &'a [Hyperplane]) -> RowsPlot<'a> {
    RowsPlot {
        title: "Rows".to_owned(),
        rows,
        classes,
        class_names: ["ash", "elm", "oak"][..planes.len().max(2)]
            .iter()
            .map(|&name| name.to_owned())
            .collect(),
        feature_names: &|feature| format!("column{feature}"),
        degree: 1,
        planes: match planes {
            [] => None,
            [only] => Some(Planes::single(only)),
            each => Some(
                Planes::new(&AGAINST_THE_REST, each.iter().map(Hyperplane::view).collect())
                    .unwrap(),
            ),
        },
        margins: false,
        marked: &[],
        marked_label: "support vector".to_owned(),
    }
}

fn picture(plot: &RowsPlot) -> Picture {
    let picture = Picture::read(plot.render(Format::Svg, "rows.svg").unwrap().bytes);
    picture.assert_legible();
    picture
}

/// How many marks of the first class lie on the smaller side of the first line.
fn on_the_smaller_side(picture: &Picture) -> usize {
    let line = picture.plotted().find(|shape| shape.pen > Some(1.0)).unwrap();
    let [(x0, y0), (x1, y1)] = line.corners[..] else { panic!("the line is not straight") };
    let side = |(x, y): (f32, f32)| (x - x0) * (y1 - y0) > (y - y0) * (x1 - x0);
    let (one, other): (Vec<_>, Vec<_>) =
        picture.marks(FIRST_CLASS).partition(|mark| side(mark.middle()));
    assert!(one.len() + other.len() > 10);
    one.len().min(other.len())
}

#[test]
fn the_rows_on_the_wrong_side_of_the_line_are_the_errors() {
    for features in [1, 2, 7] {
        let rows = uniform(80, features);
        let planes = [Hyperplane::new(Vec::from_iter((1..=features).map(|w| w as f64)), 0.2)];
        let mut classes =
            Vec::from_iter(planes[0].scores(&rows).iter().map(|&score| u32::from(score > 0.0)));
        classes.iter_mut().filter(|class| **class == 1).take(3).for_each(|class| *class = 0);
        let picture = picture(&plot(&rows, &classes, &planes));
        assert_eq!(on_the_smaller_side(&picture), 3, "{features} features");
        let label = if features <= 2 { "column0" } else { "distance from the plane" };
        assert_contains(&picture.words(), &["ash elm", label]);
    }
}

#[test]
fn several_planes_or_none_still_give_a_picture_that_explains_itself() {
    let rows = uniform(90, 3);
    let planes =
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|w| Hyperplane::new(w, 0.0));
    let winner = |row| {
        let values = rows.row(row).values();
        (0..3).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap() as u32
    };
    let mut classes = Vec::from_iter((0..90).map(winner));
    classes.iter_mut().filter(|class| **class != 0).take(4).for_each(|class| *class = 0);
    let several = picture(&plot(&rows, &classes, &planes));
    assert_eq!(on_the_smaller_side(&several), 4);
    assert_contains(&several.words(), &["below the line are given to another class"]);

    let flat = [Hyperplane::zero(3)];
    let words = picture(&plot(&rows, &[0, 1].repeat(45), &flat)).words();
    assert_contains(&words, &["since w = 0", "second principal component"]);
}

#[test]
fn many_rows_give_a_small_file_that_keeps_a_lone_one() {
    let rows = uniform(200_000, 2);
    let mut classes = vec![1; rows.rows()];
    classes[123_457] = 0;
    let plot = plot(&rows, &classes, &[]);
    assert_eq!(picture(&plot).marks(FIRST_CLASS).count(), 1);
    assert!(plot.render(Format::Pdf, "rows.pdf").unwrap().bytes.len() < 300_000);
}

#[test]
fn the_extension_picks_the_format_and_any_name_can_be_signed() {
    let rows = uniform(2, 2);
    for (name, start) in
        [("图 & <b>--.PNG", "PNG"), ("图 & <b>--.Svg", "<svg"), ("图 & <b>--.pdf", "%PDF")]
    {
        let format = Format::of_path(Path::new(name)).unwrap();
        let bytes = plot(&rows, &[0, 1], &[]).render(format, name).unwrap().bytes;
        assert_contains(&String::from_utf8_lossy(&bytes[..4]), &[start]);
        assert_contains(&String::from_utf8_lossy(&bytes), &[&signature(name)]);
        if format == Format::Svg {
            Picture::read(bytes).assert_legible();
        }
    }
    let refusal = Format::of_path(Path::new("rows.jpg")).unwrap_err().to_string();
    assert_contains(&refusal, &["rows.jpg", ".png, .svg or .pdf"]);
}

#[test]
fn each_pair_of_classes_has_its_cell() {
    let plot = PairsPlot {
        title: "Pairs".to_owned(),
        class_names: ["ash", "elm", "oak"].map(str::to_owned).into(),
        pairs: vec![
            (0, 1, Some(true), Some(0.8176)),
            (2, 0, None, None),
            (1, 2, Some(false), None),
        ],
    };
    let picture = Picture::read(plot.render(Format::Svg, "pairs.svg").unwrap().bytes);
    picture.assert_legible();
    let places = |words: &str| {
        let texts = picture.texts.iter().filter(|text| text.words == words);
        let middle =
            |bounds: resvg::usvg::Rect| (bounds.left().midpoint(bounds.right()), bounds.top());
        Vec::from_iter(texts.map(|text| middle(text.bounds)))
    };
    for (words, column, row) in
        [("0.818", "ash", "elm"), ("undecided", "ash", "oak"), ("not separable", "elm", "oak")]
    {
        let (x, y) = places(words)[0];
        assert!(places(column).iter().any(|label| (label.0 - x).abs() < 2.0), "{words}");
        assert!(places(row).iter().any(|label| (label.1 - y).abs() < 2.0), "{words}");
    }
}
