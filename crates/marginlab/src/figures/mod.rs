//! Figures, drawn from the stored tables alone. Each kind of chart has a file of its own.

mod axis;
mod cloud;
mod contour;
mod direction;
mod drawing;
mod facets;
mod fonts;
mod format;
mod guides;
mod heatmap;
mod histogram;
mod legend;
mod lettering;
mod lines;
mod page;
mod pairs;
mod plane;
mod raster;
mod rows;
mod scatter;
mod svg;
mod theme;
mod ticks;
mod tiles;
mod updates;

use anyhow::Result;
use serde::Deserialize;

use crate::tables::{Query, Statistic, Tables};
use drawing::Drawing;
use marginlab_io::output::signature;
use marginlab_io::text::count;
use svg::Svg;

pub use axis::Limits;
pub use format::Format;
pub use pairs::PairsPlot;
pub use rows::RowsPlot;

/// A kind of chart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Chart {
    /// Estimates with intervals along x.
    #[default]
    Lines,
    /// One mark for each row.
    Scatter,
    /// Estimates over two columns.
    Heatmap,
    /// The spread of a column.
    Histogram,
    /// Two-dimensional rows and lines.
    Plane,
    /// The perceptron's updates in two dimensions.
    Updates,
}

impl Chart {
    /// Whether it needs the table of points.
    pub fn draws_points(self) -> bool {
        matches!(self, Self::Plane | Self::Updates)
    }

    /// Of the keys that depend on the kind, those that it needs and those that it may have.
    pub fn keys(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Lines => (&["x", "y"], &["over", "between", "series", "reference"]),
            Self::Scatter => (&["x", "y"], &["over", "between", "series", "reference", "fit"]),
            Self::Heatmap => (&["x", "y", "value"], &["over", "between"]),
            Self::Histogram => (&["x"], &["over", "between", "series"]),
            Self::Plane => (&[], &["rescale"]),
            Self::Updates => (&[], &[]),
        }
    }
}

/// A curve to compare the data with.
#[derive(Clone, Debug)]
pub enum Reference {
    /// A column, summarised along x as the data is.
    Column(String),
    /// A constant.
    Level(f64),
    /// y = x
    Equality,
}

/// A figure whose columns are known to exist.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// Its kind.
    pub chart: Chart,
    /// Its file's name, without the extension.
    pub name: String,
    /// The user's title.
    pub title: Option<String>,
    /// The user's caption.
    pub caption: Option<String>,
    /// Its file's format.
    pub format: Format,
    /// The values that it shows: at least one query, all on one table.
    pub queries: Vec<Query>,
    /// The column along x.
    pub x: String,
    /// A heat map's column along y.
    pub across: String,
    /// The columns that tell series apart.
    pub series: Vec<String>,
    /// The columns that tell panels apart.
    pub panels: Vec<String>,
    /// How trials become one number.
    pub statistic: Statistic,
    /// The curves to compare with.
    pub references: Vec<Reference>,
    /// Whether a scatter plot has fitted lines.
    pub fit: bool,
    /// Whether x, y and a heat map's colours are logarithmic.
    pub log: [bool; 3],
    /// Whether each panel has its own range of y.
    pub free_y: bool,
    /// The user's labels for x and y.
    pub labels: [Option<String>; 2],
    /// The factors by which a plane figure multiplies (w, b), one panel each.
    pub rescale: Vec<f64>,
}

/// What a chart's file draws.
struct Picture {
    drawing: Drawing,
    title: String,
    /// Sentences for the caption, on the method and on what was left out.
    remarks: Vec<String>,
    /// Of an animation, if there is one.
    frames: Vec<Drawing>,
}

/// A figure, ready to be written.
pub struct Rendered {
    /// The names and contents of its files, the still picture first.
    pub files: Vec<(String, Vec<u8>)>,
    /// Its title.
    pub title: String,
    /// The user's caption, followed by the computed remarks.
    pub caption: String,
    /// What the user should hear of at once, such as characters that no font has.
    pub warnings: Vec<String>,
}

/// A single picture, ready to be written.
pub struct Plotted {
    /// The contents of its file.
    pub bytes: Vec<u8>,
    /// Sentences on how to read it, and on what it could not show.
    pub remarks: Vec<String>,
}

impl Plotted {
    fn new(drawing: &Drawing, notes: Vec<String>, format: Format, name: &str) -> Result<Self> {
        let svg = Svg::of(drawing)?;
        let remarks = notes.into_iter().chain(format::missing_glyphs(&svg)).collect();
        Ok(Self { bytes: format.encode(&svg, name, raster::SCREEN_DPI)?, remarks })
    }
}

/// Keeps the first `most` items, and words how many there were after them.
fn cut<T>(items: &mut Vec<T>, most: usize, noun: &str) -> Option<String> {
    let note = (items.len() > most)
        .then(|| format!("Left out: {} after the first {most}.", count(items.len() - most, noun)));
    items.truncate(most);
    note
}

impl Figure {
    /// Draws it. Whatever the table holds, there is a picture, which says what it left out.
    pub fn render(&self, tables: &Tables) -> Result<Rendered> {
        let picture = match self.chart {
            Chart::Lines => lines::draw(self, tables),
            Chart::Scatter => scatter::draw(self, tables),
            Chart::Heatmap => heatmap::draw(self, tables),
            Chart::Histogram => histogram::draw(self, tables),
            Chart::Plane => plane::draw(self, tables),
            Chart::Updates => updates::draw(self, tables),
        };
        let svg = Svg::of(&picture.drawing)?;
        let mut files = Vec::new();
        for (place, name) in self.file_names().enumerate() {
            let bytes = match place {
                0 => self.format.encode(&svg, &name, raster::SCREEN_DPI)?,
                _ if picture.frames.is_empty() => continue,
                _ => raster::gif(&picture.frames, &signature(&name))?,
            };
            files.push((name, bytes));
        }
        let warnings = Vec::from_iter(format::missing_glyphs(&svg));
        let remarks = picture.remarks.into_iter().chain(warnings.clone());
        let caption = Vec::from_iter(self.caption.iter().cloned().chain(remarks)).join(" ");
        Ok(Rendered { files, title: picture.title, caption, warnings })
    }

    /// The still picture's file, and the animation's if it may have one.
    pub fn file_names(&self) -> impl Iterator<Item = String> {
        let still = self.format.extension();
        let extensions = [still].into_iter().chain((self.chart == Chart::Updates).then_some("gif"));
        extensions.map(|extension| format!("{}.{extension}", self.name))
    }

    /// Whether it reads this column.
    pub fn uses(&self, column: &str) -> bool {
        let referred = self
            .references
            .iter()
            .any(|reference| matches!(reference, Reference::Column(name) if name == column));
        let mut named = [&self.x, &self.across].into_iter().chain(&self.series).chain(&self.panels);
        referred
            || named.any(|name| name == column)
            || self.queries.iter().any(|query| query.uses(column))
    }

    /// The user's labels, or else these.
    fn axis_labels(&self, x: &str, y: &str) -> [String; 2] {
        [0, 1].map(|axis| self.labels[axis].as_deref().unwrap_or([x, y][axis]).to_owned())
    }
}
