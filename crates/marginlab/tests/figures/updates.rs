//! The frames of a perceptron's updates.

use crate::common::Lab;
use crate::picture::Picture;

/// The first update is w = (1, 10) and b = 1, whose line crosses the rows.
#[test]
fn w_is_perpendicular_to_its_line_whatever_the_features_sizes() {
    const VERMILION: [u8; 3] = [213, 94, 0];
    let lab = Lab::with("rows.csv", "a,b,y\n1,10,1\n-1,-10,0\n-2,30,1\n2,-30,0\n");
    for range in ["", ", x_range = [-3, 3]"] {
        let figure = format!("figure = {{ kind = 'updates', format = 'svg'{range} }}");
        lab.write(
            "e.toml",
            format!(
                "data.file = 'rows.csv'\nalgorithm = {{ kind = 'pla', trace = 'every' }}\n{figure}"
            ),
        );
        lab.run("sweep e.toml");
        let picture = Picture::read(lab.text("results/e/figure-1.svg"));
        let strokes =
            picture.plotted().filter(|shape| shape.colour == VERMILION && shape.pen.is_some());
        let sides = strokes.map(|shape| (shape.bounds.width(), shape.bounds.height()));
        let slopes = Vec::from_iter(sides.map(|(width, height)| height / width));
        for slope in [10.0, 0.1] {
            assert!(slopes.iter().any(|found| (found / slope - 1.0).abs() < 0.02), "{slopes:?}");
        }
    }
}
