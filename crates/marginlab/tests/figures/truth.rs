//! What a figure says of tables whose every number is known.

use std::sync::Arc;

use marginlab::figures::{Chart, Figure, Format, Guide, Limits, Reference};
use marginlab::tables::{
    Column, Field, Legend, Look, Numeric, Quantity, Query, Role, Storage, Table, Tables,
};

use crate::common::assert_contains;
use crate::picture::Picture;

const RED: [u8; 3] = [200, 0, 0];
const INK: [u8; 3] = [34; 3];
const NULL: f64 = f64::NAN;

/// Tables that all have these columns, of which `a` is the only algorithm unless they name others.
fn tables(numbers: &[(&str, Vec<f64>)], texts: &[(&str, Vec<&str>)]) -> Tables {
    let rows = numbers[0].1.len();
    let learner = ["algorithm", "setting"].map(|name| (name, vec!["a"; rows]));
    let texts = learner.iter().chain(texts);
    let texts =
        texts.map(|(name, texts)| (*name, Storage::Text, Column::texts(texts.iter().map(Some))));
    let numbers = numbers.iter().map(|(name, values)| {
        (*name, Storage::Float, Column::Numbers(Numeric::Float, values.clone()))
    });
    let columns = Vec::from_iter(texts.chain(numbers));
    let fields = columns.iter().map(|&(name, storage, _)| Field {
        name: name.to_owned(),
        label: name.to_owned(),
        storage,
        role: match name {
            "rows" | "noise" => Role::DataAxis,
            "trial" | "algorithm" | "setting" => Role::Identity,
            _ => Role::Outcome,
        },
        quantity: if name == "updates" { Quantity::Effort } else { Quantity::Plain },
        derivation: None,
    });
    let mut legend = Legend::default();
    legend.algorithms.insert("a".to_owned(), Look { title: "A".to_owned(), colour: RED });
    let mut table = Table::new(rows, fields, Arc::new(legend));
    columns.into_iter().for_each(|(name, _, column)| table.insert(name, column));
    Tables::new([table.clone(), table.clone(), table])
}

/// Against `rows`, with y from 0 to 100.
fn figure(chart: Chart, ys: &[&str]) -> Figure {
    let hundred = Limits { low: Some(0.0), high: Some(100.0) };
    Figure {
        chart,
        formats: vec![Format::Svg],
        queries: ys.iter().map(|&of| Query { of: of.to_owned(), ..Query::default() }).collect(),
        x: "rows".to_owned(),
        limits: [Limits::default(), hundred, Limits::default()],
        ..Figure::default()
    }
}

fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let files = figure.render(tables).unwrap().files;
    assert!(figure.file_names().eq(files.iter().map(|(name, _)| name.clone())));
    Picture::read(&files[0].1)
}

/// The heights of the circles of a colour, on an axis from 0 to 100.
fn heights(picture: &Picture, colour: [u8; 3]) -> Vec<f32> {
    let frame = picture.frame();
    let height = |y: f32| (100.0 * (frame.bottom() - y) / frame.height()).round();
    picture.marks(colour).map(|mark| height(mark.middle().1)).collect()
}

#[test]
fn lines_that_are_compared_use_the_same_runs() {
    let tables = tables(
        &[
            ("rows", vec![1.0, 1.0, 1.0, 2.0, 2.0, 2.0]),
            ("trial", vec![0.0, 1.0, 2.0, 0.0, 1.0, 2.0]),
            ("work", vec![10.0, 20.0, 30.0, 20.0, 40.0, 210.0]),
            ("bound", vec![50.0, 50.0, 50.0, 50.0, 50.0, NULL]),
        ],
        &[],
    );
    let alone = figure(Chart::Lines, &["work"]);
    assert_eq!(heights(&draw(&alone, &tables), RED), [20.0, 90.0]);

    let bound = Reference { guide: Guide::Column("bound".to_owned()), label: None };
    let with_reference = Figure { references: vec![bound], ..alone };
    for figure in [with_reference, figure(Chart::Lines, &["work", "bound"])] {
        let picture = draw(&figure, &tables);
        assert_eq!(heights(&picture, RED), [20.0, 30.0]);
        assert_contains(&picture.words(), &["1 run with no bound", "some of its runs left out"]);
    }
}

/// Updates that are exactly rows², in two trials, under a cap of 30.
fn capped() -> Tables {
    let rows = Vec::from_iter((1..=7).flat_map(|rows| [f64::from(rows); 2]));
    let status = rows.iter().map(|rows| if rows * rows > 30.0 { "capped" } else { "converged" });
    tables(
        &[
            ("updates", rows.iter().map(|rows| (rows * rows).min(30.0)).collect()),
            ("trial", [0.0, 1.0].repeat(7)),
            ("separable", vec![0.0; 14]),
            ("rows", rows.clone()),
        ],
        &[("status", status.collect())],
    )
}

#[test]
fn a_capped_run_is_counted_and_is_never_a_measurement() {
    let fitted = Figure {
        fit: true,
        log: [true, true, false],
        limits: Default::default(),
        ..figure(Chart::Scatter, &["updates"])
    };
    let words = draw(&fitted, &capped()).words();
    assert_contains(&words, &["slope 2, from 10 of 14 runs", "4 of 14 runs hit the cap"]);

    let lines = draw(&figure(Chart::Lines, &["updates"]), &capped());
    assert_contains(&lines.words(), &["at least (capped runs)", "4 of 14 runs hit the cap"]);
    let solid = lines.plotted().filter(|shape| shape.colour == RED && shape.pen > Some(1.0));
    assert_eq!(Vec::from_iter(solid.map(|line| line.corners.len())), [5]);

    let map = Figure { across: "separable".to_owned(), ..figure(Chart::Heatmap, &["updates"]) };
    assert_contains(&draw(&map, &capped()).words(), &["1 4 9 16 25 ≥30 ≥30"]);
}

#[test]
fn only_a_difference_that_survives_the_correction_is_decided() {
    // Ten trials of ±1 around a mean m give t = 3m. At m = 0.85, p = 0.03: enough alone, and not
    // among four.
    let means = [0.0, 0.0, 0.85, 9.0];
    let each = |value: &dyn Fn(usize, usize, usize) -> f64| {
        Vec::from_iter((0..80).map(|run| value(run / 20, run / 2 % 10, run % 2)))
    };
    let error = each(&|cell, trial, second| {
        if second == 1 { 0.0 } else { means[cell] + [1.0, -1.0][trial % 2] }
    });
    let tables = tables(
        &[
            ("rows", each(&|cell, _, _| cell as f64)),
            ("noise", vec![0.0; 80]),
            ("trial", each(&|_, trial, _| trial as f64)),
            ("error", error),
        ],
        &[("setting", ["first", "second"].repeat(40))],
    );
    let difference = |chart| {
        let mut figure = Figure {
            across: "noise".to_owned(),
            limits: Default::default(),
            ..figure(chart, &["error"])
        };
        figure.queries[0].between = Some(["first", "second"].map(str::to_owned));
        draw(&figure, &tables)
    };
    assert_contains(
        &difference(Chart::Heatmap).words(),
        &["(3 cells): too close to tell", "? ? ? 9"],
    );
    assert_eq!(difference(Chart::Lines).marks([255; 3]).count(), 3);
}

#[test]
fn thousands_of_settings_are_cut_short_and_those_shown_all_differ() {
    let names = Vec::from_iter((0..4000).map(|number| format!("s{number}")));
    let numbers = [
        ("rows", [1.0, 2.0].repeat(4000)),
        ("work", (0..8000).map(|run| f64::from(run / 2)).collect()),
    ];
    let tables = tables(
        &numbers,
        &[("setting", names.iter().flat_map(|name| [name.as_str(); 2]).collect())],
    );
    let picture = draw(&figure(Chart::Lines, &["work"]), &tables);
    assert_contains(&picture.words(), &["all but the first 24 of 4,000 series"]);
    picture.assert_legible();
    let frame = picture.frame();
    let samples = picture.shapes.iter().skip(1).filter(|shape| shape.bounds.bottom() < frame.top());
    let samples = Vec::from_iter(samples);
    // Each key is the dashes of its line, and then its marker.
    let looks = samples.split_inclusive(|shape| shape.pen.is_none()).map(|key| {
        let (first, marker) = (key[0], key[key.len() - 1]);
        let lean = marker.corners[0].1 - first.corners[0].1;
        format!("{:?} {:.0} {} {lean:.0}", first.colour, first.bounds.width(), marker.corners.len())
    });
    assert_eq!(std::collections::HashSet::<String>::from_iter(looks).len(), 24);
}

#[test]
fn a_plane_figure_draws_a_curve_and_names_several_classes() {
    let points = [("x1", vec![-2.0, 2.0, 0.0]), ("x2", vec![-2.0, 2.0, 0.0])];
    let plane = Figure { limits: Default::default(), ..figure(Chart::Plane, &["y"]) };
    // x₁² + x₂² = 1, among the monomials x₁, x₂, x₁², x₁x₂, x₂².
    let circle = [("y", vec![1.0, 1.0, -1.0]), ("degree", vec![2.0; 3]), ("bias", vec![-1.0; 3])];
    let weights = [("weights", vec!["[0, 0, 1, 0, 1]"; 3])];
    let picture = draw(&plane, &tables(&[&points[..], &circle].concat(), &weights));
    let [low, high] = &Vec::from_iter(picture.marks(INK).map(|mark| mark.middle().0))[..] else {
        panic!()
    };
    let curve = picture.plotted().find(|shape| shape.colour == RED).unwrap();
    let ((x0, y0), unit) = (curve.middle(), (high - low).abs() / 4.0);
    assert!(curve.corners.iter().all(|(x, y)| ((x - x0).hypot(y - y0) / unit - 1.0).abs() < 0.01));

    let numbered = [&points[..], &[("y", vec![0.0, 1.0, 2.0])]].concat();
    let picture = draw(&plane, &tables(&numbered, &[("class", vec!["ash", "elm", "oak"])]));
    assert_contains(&picture.words(), &["ash elm oak", "With several classes, no line is drawn."]);
}
