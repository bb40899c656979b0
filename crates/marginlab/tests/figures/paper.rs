//! Formats, sizes, fonts, and the keys of a `[[figure]]`.

use std::fs;

use marginlab_io::output::signature;

use crate::common::{Lab, assert_contains};
use crate::picture::Picture;

const EXPERIMENT: &str = "trials = 4
[data]
generator = ['ball', 'slab']
rows = 40
test_rows = 100
dimension = [2, 3, 5]
margin = [0.003, 0.03, 0.3]
[[algorithm]]
kind = 'pla'
trace = 'every'
max_updates = 60
name = 'the perceptron under a name that is far too long for any legend or for any axis'
[[algorithm]]
kind = 'soft-svm'
c = [0.01, 1]
";
const LINES: &str = "x = 'margin'\ny = 'test_error'\n";

/// A folder with the experiment and these figures.
fn lab(figures: &[impl AsRef<str>]) -> Lab {
    let blocks = figures.iter().map(|keys| format!("[[figure]]\n{}\n", keys.as_ref()));
    Lab::with("e.toml", format!("{EXPERIMENT}{}", String::from_iter(blocks)))
}

fn bytes(lab: &Lab, name: &str) -> Vec<u8> {
    fs::read(lab.path(&format!("results/e/{name}"))).unwrap()
}

#[test]
fn every_format_has_the_width_asked_for_and_the_same_bytes_each_time() {
    let lab = lab(&[format!("{LINES}name = 'f'\nformat = ['pdf', 'png', 'svg']\nwidth_mm = 85")]);
    lab.run("sweep e.toml");
    let names = ["f.pdf", "f.png", "f.svg"];
    let files @ [pdf, png, svg] = &names.map(|name| bytes(&lab, name));

    let pdf = String::from_utf8_lossy(pdf);
    let corners = pdf.split_once("/MediaBox [").unwrap().1;
    let points: f32 = corners.split(' ').nth(2).unwrap().parse().unwrap();
    let png = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let metres = png.info().width as f32 / png.info().pixel_dims.unwrap().xppu as f32;
    for mm in [points / 72.0 * 25.4, 1000.0 * metres, Picture::read(svg).size.width() / 72.0 * 25.4]
    {
        assert!((mm - 85.0).abs() < 0.01, "{mm}");
    }
    assert!(pdf.contains("/FontFile2") && pdf.ends_with("%%EOF"));

    for (name, file) in names.iter().zip(files) {
        assert_contains(&String::from_utf8_lossy(file), &[&signature(name)]);
        fs::remove_file(lab.path(&format!("results/e/{name}"))).unwrap();
    }
    lab.run("report");
    assert!(names.map(|name| bytes(&lab, name)) == *files);
}

#[test]
fn a_pdf_alone_still_appears_in_the_report() {
    let lab = lab(&[format!("{LINES}name = 'f'\nformat = 'pdf'")]);
    lab.run("sweep e.toml");
    assert_contains(&lab.text("results/e/README.md"), &["](f.png)", "](f.pdf)"]);
    assert!(
        bytes(&lab, "f.png").starts_with(b"\x89PNG") && bytes(&lab, "f.pdf").starts_with(b"%PDF")
    );
}

#[test]
fn every_kind_is_legible_at_every_width() {
    let long = "words that go on for longer than any axis of a narrow figure has room for them";
    let kinds = [
        format!(
            "{LINES}panels = ['generator', 'dimension']\nlog_x = true\ntitle = '{long} {long}'"
        ),
        format!("{LINES}between = ['pla', 'soft-svm']\nx_label = '{long}'\ny_label = '{long}'"),
        "x = 'setting'\ny = 'test_error'\npanels = 'dimension'\nfree_y = true".to_owned(),
        "table = 'trace'\nx = 'update'\ny = 'alignment'\nreference = 'alignment_floor'".to_owned(),
        "kind = 'scatter'\nx = 'rho'\ny = 'updates'\nfit = true\nlog_x = true\nlog_y = true\n\
         series = 'generator'\npanels = 'dimension'\nwhere = { algorithm = 'pla' }"
            .to_owned(),
        "kind = 'heatmap'\nx = 'margin'\ny = 'setting'\nvalue = 'test_error'\npanels = 'generator'"
            .to_owned(),
        "kind = 'histogram'\nx = 'test_error'\nreference = { x = 0.1, label = 'a tenth' }"
            .to_owned(),
        "kind = 'plane'\nrescale = [1, 2]\nwhere = { margin = 0.3 }".to_owned(),
        "kind = 'updates'\nwhere = { margin = 0.3 }".to_owned(),
    ];
    let figures = [50, 85, 190].iter().flat_map(|width| {
        kinds.iter().map(move |keys| format!("{keys}\nformat = 'svg'\nwidth_mm = {width}"))
    });
    let figures = Vec::from_iter(figures);
    let lab = lab(&figures);
    lab.run("sweep e.toml");
    for (number, keys) in (1..).zip(&figures) {
        println!("{keys}");
        let picture = Picture::read(bytes(&lab, &format!("figure-{number}.svg")));
        assert!(picture.texts.len() > 8);
        picture.assert_legible();
    }
}

#[test]
fn ranges_and_labelled_references_are_drawn_where_they_say() {
    let keys = "format = 'svg'\nx_range = [0, 0.2]\ny_range = [0, 2]\n\
                reference = [{ y = 0.5, label = 'chance' }, { x = 0.15, label = 'here' }]";
    let lab = lab(&[format!("{LINES}{keys}")]);
    lab.run("sweep e.toml");
    let picture = Picture::read(bytes(&lab, "figure-1.svg"));
    assert_contains(&picture.words(), &["chance", "here", "3 points beyond the range of an axis"]);
    let frame = picture.frame();
    let dashes = Vec::from_iter(picture.plotted().filter(|shape| shape.colour == [34; 3]));
    assert!(dashes.len() > 50);
    for dash in dashes {
        let (x, y) = dash.middle();
        let (x, y) = ((x - frame.left()) / frame.width(), (frame.bottom() - y) / frame.height());
        assert!((x - 0.75).abs() < 1e-3 || (y - 0.25).abs() < 1e-3, "{x} {y}");
    }
}

#[test]
fn a_character_that_no_font_has_is_reported() {
    // Unicode will never assign this one.
    let lab = lab(&[format!("{LINES}title = 'a \u{fdd0} b'\nformat = ['png', 'pdf']")]);
    let words = ["No font on this machine has a glyph for \u{fdd0}"];
    assert_contains(&lab.run("sweep e.toml").err, &words);
    assert_contains(&lab.text("results/e/README.md"), &words);
}

#[test]
fn a_figure_that_would_be_empty_or_wrong_is_refused_before_the_work() {
    let cases = [
        (
            "kind = 'plane'\nwhere = { dimension = [3, 5] }".to_owned(),
            "two features, and its runs have 3 and 5",
        ),
        (
            "kind = 'updates'\nwhere = { dimension = 5 }".to_owned(),
            "two features, and its runs have 5",
        ),
        (format!("{LINES}where = {{ rows = 41 }}"), "no cell has rows = 41"),
        (
            "x = 'c'\ny = 'test_error'\nwhere = { algorithm = 'pla' }".to_owned(),
            "no run would have a value of c",
        ),
        ("x = 'noise'\ny = 'test_error'\nlog_x = true".to_owned(), "noise is never above 0"),
        (format!("{LINES}x_range = [1, 2]"), "no cell has a value of margin within x_range"),
        (format!("{LINES}y_range = [1, 0]"), "the lower first"),
        (format!("{LINES}y_range = [0, 1]\nlog_y = true"), "must lie above 0"),
        (format!("{LINES}width_mm = 8.5"), "width_mm must be from 50 to 400"),
        (format!("{LINES}format = ['png', 'jpg']"), "jpg"),
        (format!("{LINES}reference = {{ label = 'chance' }}"), "either x or y"),
        (format!("{LINES}reference = {{ y = 1, lable = 'one' }}"), "lable"),
    ];
    for (keys, cause) in cases {
        let lab = lab(&[keys]);
        lab.refuses("sweep e.toml", &[cause]);
        assert!(!lab.path("results/e").exists());
    }
}
