//! A user's own rows, with the boundary that was fitted to them.

use anyhow::{Result, ensure};
use marginlab_core::{Hyperplane, HyperplaneView, Matrix};

use super::axis::{Axis, Limits};
use super::boundary;
use super::cloud::{self, Dot, MOST_RINGS};
use super::contour::{STRAIGHT, Surface};
use super::direction;
use super::drawing::{Drawing, Point};
use super::legend::Key;
use super::page::{Page, Panel, cut};
use super::theme::{DASHED, INK, Marker, Pen, Style, THICK, THIN, USUAL_WIDTH};
use super::{Format, Plotted};
use crate::learn::Planes;
use marginlab_io::text::{grouped, shortened};

const MOST_KEYS: usize = 40;
const BOUNDARY: Pen = Pen::solid(INK, THICK);
const MARGIN: Pen = Pen { colour: INK, width: THIN, dashes: DASHED };
/// The share of its strip over which a class's rows are spread, where there is one feature.
const STRIP: f64 = 0.6;
/// A direction is named after a feature that has this share of its squared length.
const DOMINANT: f64 = 0.75;
const LONGEST_NAME: usize = 40;

/// Rows and the planes that classify them, in one picture.
///
/// One or two features are drawn as they are. With more, the picture has each row's distance from
/// the plane against the main direction within the plane.
///
/// ```
/// use marginlab::figures::{Format, RowsPlot};
/// use marginlab::learn::Planes;
/// use marginlab_core::{Hyperplane, Matrix};
///
/// let plane = Hyperplane::new([0.5, 0.5], -1.0);
/// let plot = RowsPlot {
///     title: "Two rows".to_owned(),
///     rows: &Matrix::dense(2, 2, vec![0.0, 0.0, 2.0, 2.0])?,
///     classes: &[0, 1],
///     class_names: vec!["no".to_owned(), "yes".to_owned()],
///     feature_names: &|feature| format!("x{}", feature + 1),
///     degree: 1,
///     planes: Some(Planes::single(&plane)),
///     margins: true,
///     marked: &[0, 1],
///     marked_label: "support vector".to_owned(),
/// };
/// assert!(plot.render(Format::Pdf, "rows.pdf")?.bytes.starts_with(b"%PDF"));
/// # Ok::<(), anyhow::Error>(())
/// ```
pub struct RowsPlot<'a> {
    /// Its heading.
    pub title: String,
    /// The rows, in the file's units.
    pub rows: &'a Matrix<'a>,
    /// Each row's place in `class_names`.
    pub classes: &'a [u32],
    /// The classes. Of two, the negative one is first.
    pub class_names: Vec<String>,
    /// The name of each feature.
    pub feature_names: &'a dyn Fn(usize) -> String,
    /// The highest degree of the monomials that the planes weigh.
    pub degree: u32,
    /// In the file's units, if there are any.
    pub planes: Option<Planes<'a>>,
    /// Whether to draw where a single plane's score is ±1.
    pub margins: bool,
    /// The rows to ring.
    pub marked: &'a [usize],
    /// What such a row is, such as "support vector".
    pub marked_label: String,
}

/// Where the rows stand in the picture.
struct View {
    points: Vec<Point>,
    labels: [String; 2],
    boundary: Boundary,
    remark: Option<String>,
}

enum Boundary {
    Absent,
    /// The axes are the features, so the planes can score any point of the picture.
    AmongFeatures,
    /// The score is the height times this.
    Level(f64),
}

impl RowsPlot<'_> {
    /// Draws it, as the contents of a file of this name.
    ///
    /// # Errors
    /// If the classes, the marked rows or the planes do not match the rows.
    pub fn render(&self, format: Format, file_name: &str) -> Result<Plotted> {
        let (rows, classes) = (self.rows.rows(), self.class_names.len());
        ensure!(
            self.classes.len() == rows
                && self.classes.iter().all(|&class| (class as usize) < classes)
                && self.marked.iter().all(|&row| row < rows)
                && self
                    .planes
                    .iter()
                    .all(|planes| planes.only().is_some()
                        || planes.reduction().class_count() == classes),
            "the classes, marked rows or planes of a picture do not match its rows"
        );
        let view = self.view()?;
        let styles = Vec::from_iter((0..classes.max(2)).map(Style::of_class));
        let mut page = self.page(&view, &styles);
        let (features, degree) = (self.rows.features(), self.degree as usize);
        if matches!(view.boundary, Boundary::AmongFeatures)
            && let Some(planes) = &self.planes
            && !boundary::is_in_view(&page.panels[0], features, degree, planes)?
        {
            page.notes.push("The boundary is out of view: every row gets one class.".to_owned());
        }
        let (mut drawing, plots) = page.draw();
        let plot = &plots[0];

        let surfaces = match (view.boundary, &self.planes) {
            (Boundary::Absent, _) | (_, None) => Vec::new(),
            (Boundary::Level(slope), _) => vec![Surface::of(plot, STRAIGHT, |[_, y]| slope * y)],
            (Boundary::AmongFeatures, Some(planes)) => {
                boundary::surfaces(plot, features, degree, planes)?
            }
        };
        match &surfaces[..] {
            [single] if self.only_plane().is_some() => {
                single.tint(&mut drawing, (f64::NEG_INFINITY, 0.0), styles[0].pen.colour);
                single.tint(&mut drawing, (0.0, f64::INFINITY), styles[1].pen.colour);
            }
            // One line for several classes has no class on either side.
            [_] => {}
            several => several.iter().zip(&styles).for_each(|(surface, style)| {
                surface.tint(&mut drawing, (0.0, f64::INFINITY), style.pen.colour);
            }),
        }
        let classes = self.classes.iter().map(|&class| class as usize);
        let dots: Vec<Dot> = view.points.iter().copied().zip(classes).collect();
        cloud::draw(&mut drawing, plot, &dots, &styles);
        surfaces.iter().for_each(|surface| self.draw_boundary(&mut drawing, surface));
        let marked = Vec::from_iter(self.marked.iter().map(|&row| view.points[row]));
        cloud::ring(&mut drawing, plot, &marked, rows, INK);
        Plotted::new(&drawing, page.notes, format, file_name)
    }

    fn only_plane(&self) -> Option<HyperplaneView<'_>> {
        self.planes.as_ref()?.only()
    }

    fn has_margins(&self) -> bool {
        self.margins && self.only_plane().is_some()
    }

    fn draw_boundary(&self, drawing: &mut Drawing, surface: &Surface) {
        surface.draw_level(drawing, 0.0, BOUNDARY);
        if self.has_margins() {
            surface.draw_level(drawing, -1.0, MARGIN);
            surface.draw_level(drawing, 1.0, MARGIN);
        }
    }

    fn page(&self, view: &View, styles: &[Style]) -> Page {
        let names = self.class_names.iter().zip(styles);
        let keys = names.map(|(name, style)| Key::marker(name, style.marker, style.pen.colour));
        let mut legend = Vec::from_iter(keys);
        let mut notes = Vec::from_iter(view.remark.clone());
        notes.extend(cut(&mut legend, MOST_KEYS, "class name"));
        notes.extend(cloud::crowding(self.rows.rows()));
        if !matches!(view.boundary, Boundary::Absent) {
            legend.push(Key::line("boundary", BOUNDARY));
            legend.extend(self.has_margins().then(|| Key::line("score = ±1", MARGIN)));
        }
        let (label, marked) = (&self.marked_label, grouped(self.marked.len()));
        match self.marked.len() {
            0 => {}
            1..=MOST_RINGS => {
                legend.push(Key::marker(format!("{label} ({marked})"), Marker::Ring, INK));
            }
            _ => notes.push(format!("The {marked} {label}s are too many to ring.")),
        }

        let (xs, ys) = (view.points.iter().map(|at| at.0), view.points.iter().map(|at| at.1));
        let [x, y] = match (self.rows.features(), &view.boundary) {
            (2, _) => cloud::axes(view.points.iter().copied(), [Limits::default(); 2]),
            (0 | 1, _) => [Axis::over(xs, false), Axis::of_names(self.class_names.clone())],
            (_, Boundary::Level(_)) => [Axis::over(xs, false), Axis::over(ys.chain([0.0]), false)],
            _ => [Axis::over(xs, false), Axis::over(ys, false)],
        };
        let panels = vec![Panel::new(String::new(), x, y)];
        let page = Page::new(USUAL_WIDTH, self.title.clone(), view.labels.clone(), panels);
        Page { legend, notes, square: self.rows.features() == 2, grid: false, ..page }
    }

    /// Gives `height` each row's number and its leads.
    fn heights(&self, planes: &Planes, height: impl Fn(usize, &[f64]) -> f64) -> Result<Vec<f64>> {
        let mut heights = Vec::with_capacity(self.rows.rows());
        boundary::each_lead(self.rows, self.degree as usize, planes, |leads| {
            heights.push(height(heights.len(), leads));
        })?;
        Ok(heights)
    }

    fn view(&self) -> Result<View> {
        let is_flat = self.planes.as_ref().is_some_and(|planes| {
            planes.each().iter().flat_map(|plane| plane.weights).all(|&weight| weight == 0.0)
        });
        let mut view = match (self.planes.as_ref().filter(|_| !is_flat), self.only_plane()) {
            (planes, _) if self.rows.features() <= 2 => self.as_they_are(planes.is_some()),
            (None, _) => self.along_components(),
            (Some(_), Some(plane)) => {
                self.beside_the_plane(&Hyperplane::new(plane.weights, plane.bias))?
            }
            (Some(planes), None) => self.by_lead(planes)?,
        };
        if is_flat {
            let remarks = ["There is no boundary, since w = 0."].into_iter();
            view.remark = Some(Vec::from_iter(remarks.chain(view.remark.as_deref())).join(" "));
        }
        Ok(view)
    }

    fn as_they_are(&self, has_boundary: bool) -> View {
        let features = self.rows.features();
        let point = |index: usize| {
            let jitter = STRIP * (direction::scattered(index) - 0.5);
            let strip = if features < 2 { f64::from(self.classes[index]) + jitter } else { 0.0 };
            let mut point = [0.0, strip];
            self.rows.row(index).for_each(|feature, value| point[feature] = value);
            point.into()
        };
        let name = |feature| {
            if feature < features { (self.feature_names)(feature) } else { String::new() }
        };
        View {
            points: (0..self.rows.rows()).map(point).collect(),
            labels: [name(0), name(1)],
            boundary: if has_boundary { Boundary::AmongFeatures } else { Boundary::Absent },
            remark: (features < 2)
                .then(|| "Within a class, the height only keeps the rows apart.".to_owned()),
        }
    }

    fn along_components(&self) -> View {
        let first = direction::principal(self.rows, None);
        let second = direction::principal(self.rows, Some(&first));
        View {
            points: self.along(&first).zip(self.along(&second)).collect(),
            labels: [
                self.named("first principal component", &first),
                self.named("second principal component", &second),
            ],
            boundary: Boundary::Absent,
            remark: Some(format!(
                "With no plane to show, the {} features are seen along the two directions in which \
                 the rows vary most. Classes that overlap here may be apart in another.",
                grouped(self.rows.features())
            )),
        }
    }

    fn beside_the_plane(&self, plane: &Hyperplane) -> Result<View> {
        // A curved boundary has no directions within it, and its score is no distance.
        let (normal, slope) = match self.degree {
            1 => (direction::unit(plane.weights.clone()), plane.norm()),
            _ => (None, 1.0),
        };
        let heights = self.heights(&Planes::single(plane), |_, scores| scores[0] / slope)?;
        let main = direction::principal(self.rows, normal.as_deref());
        let (x, y, seen) = match normal {
            Some(_) => (
                "main direction within the plane",
                "distance from the plane",
                "The plane is seen edge on, so each row's distance from it is exact.",
            ),
            None => (
                "first principal component",
                "score",
                "The boundary is curved, so the height is each row's score.",
            ),
        };
        Ok(View {
            points: self.along(&main).zip(heights).collect(),
            labels: [self.named(x, &main), y.to_owned()],
            boundary: Boundary::Level(slope),
            remark: Some(seen.to_owned()),
        })
    }

    fn by_lead(&self, planes: &Planes) -> Result<View> {
        let heights = self.heights(planes, |row, leads| leads[self.classes[row] as usize])?;
        let main = direction::principal(self.rows, None);
        Ok(View {
            points: self.along(&main).zip(heights).collect(),
            labels: [
                self.named("first principal component", &main),
                "own class's lead over its closest rival".to_owned(),
            ],
            boundary: Boundary::Level(1.0),
            remark: Some("The rows below the line are given to another class.".to_owned()),
        })
    }

    /// Each row's place along a direction, from the mean row.
    fn along(&self, direction: &[f64]) -> impl Iterator<Item = f64> {
        let places = (0..self.rows.rows()).map(|index| self.rows.row(index).dot(direction));
        let places = Vec::from_iter(places);
        let mean = places.iter().sum::<f64>() / places.len() as f64;
        places.into_iter().map(move |place| place - mean)
    }

    /// A direction's label, with the feature that it nearly is.
    fn named(&self, label: &str, direction: &[f64]) -> String {
        match direction::heaviest(direction) {
            Some((feature, entry)) if entry * entry >= DOMINANT => {
                let name = shortened(&(self.feature_names)(feature), LONGEST_NAME);
                format!("{label} (mostly {name})")
            }
            _ => label.to_owned(),
        }
    }
}
