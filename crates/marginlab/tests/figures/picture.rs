//! What an SVG shows, as a reader of the file finds it.

use resvg::usvg::{self, Node, Paint, Rect, Tree};

/// A shape, with lengths in points.
pub struct Shape {
    pub bounds: Rect,
    pub corners: Vec<(f32, f32)>,
    pub colour: [u8; 3],
    /// None for a filled one.
    pub pen: Option<f32>,
}

impl Shape {
    pub fn middle(&self) -> (f32, f32) {
        let bounds = self.bounds;
        (bounds.left().midpoint(bounds.right()), bounds.top().midpoint(bounds.bottom()))
    }
}

pub struct Text {
    pub words: String,
    pub size: f32,
    pub bounds: Rect,
}

pub struct Picture {
    pub size: usvg::Size,
    pub shapes: Vec<Shape>,
    pub texts: Vec<Text>,
}

impl Picture {
    pub fn read(svg: impl AsRef<[u8]>) -> Self {
        let mut options = usvg::Options { dpi: 72.0, ..Default::default() };
        options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
        let tree = Tree::from_data(svg.as_ref(), &options).unwrap();
        let mut picture = Self { size: tree.size(), shapes: Vec::new(), texts: Vec::new() };
        picture.add(tree.root());
        picture
    }

    fn add(&mut self, group: &usvg::Group) {
        for node in group.children() {
            let (x, y) = node.abs_transform().get_scale();
            let (scale, bounds) = (x.midpoint(y), node.abs_bounding_box());
            match node {
                Node::Group(group) => self.add(group),
                Node::Text(text) => self.texts.push(Text {
                    words: text.chunks()[0].text().replace('\u{a0}', " "),
                    size: scale * text.chunks()[0].spans()[0].font_size().get(),
                    bounds,
                }),
                Node::Path(path) => {
                    let paint = path.fill().map(|fill| fill.paint());
                    let Some(Paint::Color(colour)) = paint.or(path.stroke().map(|pen| pen.paint()))
                    else {
                        panic!("a shape has no colour")
                    };
                    self.shapes.push(Shape {
                        bounds,
                        corners: path
                            .data()
                            .points()
                            .iter()
                            .map(|at| (scale * at.x, scale * at.y))
                            .collect(),
                        colour: [colour.red, colour.green, colour.blue],
                        pen: path.stroke().map(|pen| scale * pen.width().get()),
                    });
                }
                Node::Image(_) => panic!("a figure holds no image"),
            }
        }
    }

    /// All its text, on one line.
    pub fn words(&self) -> String {
        Vec::from_iter(self.texts.iter().map(|text| text.words.as_str())).join(" ")
    }

    /// The frame of the first panel.
    pub fn frame(&self) -> Rect {
        let is_frame = |shape: &&Shape| shape.colour == [170; 3] && shape.bounds.height() > 50.0;
        self.shapes.iter().find(is_frame).unwrap().bounds
    }

    /// The shapes whose middles are in the first panel.
    pub fn plotted(&self) -> impl Iterator<Item = &Shape> {
        let frame = self.frame();
        self.shapes.iter().filter(move |shape| {
            let (x, y) = shape.middle();
            (frame.left()..frame.right()).contains(&x) && (frame.top()..frame.bottom()).contains(&y)
        })
    }

    /// The markers of a colour in the first panel.
    pub fn marks(&self, colour: [u8; 3]) -> impl Iterator<Item = &Shape> {
        let is_mark = |shape: &&Shape| shape.pen.is_none() && shape.bounds.width() < 10.0;
        self.plotted().filter(is_mark).filter(move |shape| shape.colour == colour)
    }

    /// No text is under 7 points, leaves the page, or lies on another.
    #[track_caller]
    pub fn assert_legible(&self) {
        for (place, Text { words, size, bounds }) in self.texts.iter().enumerate() {
            assert!(*size >= 7.0, "{words:?} has {size} points");
            let page = self.size.to_rect(0.0, 0.0).unwrap();
            let inside = bounds.intersect(&page).map(|part| part.width() * part.height());
            assert!(
                inside >= Some(0.999 * bounds.width() * bounds.height()),
                "{words:?} is clipped"
            );
            for other in &self.texts[..place] {
                let common = bounds.intersect(&other.bounds);
                let depth = common.map_or(0.0, |part| part.width().min(part.height()));
                assert!(depth < 0.5, "{words:?} lies on {:?}", other.words);
            }
        }
    }
}
