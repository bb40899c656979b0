//! A figure of an experiment, and its files.

use anyhow::Result;
use serde::Deserialize;

use super::drawing::Drawing;
use super::page::{Page, Panel};
use super::raster::{self, PRINT_DPI, SCREEN_DPI};
use super::svg::Svg;
use super::theme::{POINTS_PER_MM, USUAL_WIDTH};
use super::{Format, Guide, Limits, Reference};
use super::{heatmap, histogram, lines, plane, scatter, updates};
use crate::tables::{Name, Query, Statistic, Tables};
use marginlab_io::output::signature;

/// The extension of an animation.
const ANIMATION: &str = "gif";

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
    #[rustfmt::skip]
    pub fn keys(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Lines => (&["x", "y"], &["over", "between", "series", "reference", "x_range", "y_range"]),
            Self::Scatter => (&["x", "y"], &["over", "between", "series", "reference", "fit", "x_range", "y_range"]),
            Self::Heatmap => (&["x", "y", "value"], &["over", "between", "value_range"]),
            Self::Histogram => (&["x"], &["over", "between", "series", "reference", "x_range", "y_range"]),
            Self::Plane => (&[], &["rescale", "x_range", "y_range"]),
            Self::Updates => (&[], &["x_range", "y_range"]),
        }
    }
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
    /// The formats that the user asked for.
    pub formats: Vec<Format>,
    /// Its width on paper, if the user set one.
    pub width_mm: Option<f64>,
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
    /// The lines to compare with.
    pub references: Vec<Reference>,
    /// Whether a scatter plot has fitted lines.
    pub fit: bool,
    /// Whether x, y and a heat map's colours are logarithmic.
    pub log: [bool; 3],
    /// The ranges of x, y and a heat map's colours.
    pub limits: [Limits; 3],
    /// Whether each panel has its own range of y.
    pub free_y: bool,
    /// The user's labels for x and y.
    pub labels: [Option<String>; 2],
    /// The factors by which a plane figure multiplies (w, b), one panel each.
    pub rescale: Vec<f64>,
}

/// What a chart's file draws.
pub(super) struct Picture {
    drawing: Drawing,
    title: String,
    /// Sentences for the caption.
    remarks: Vec<String>,
    /// Of an animation, if there is one.
    pub frames: Vec<Drawing>,
}

impl Picture {
    /// The caption has the sentences on the `method`, and then the page's own notes.
    pub fn new(drawing: Drawing, page: Page, method: impl IntoIterator<Item = String>) -> Self {
        let remarks = method.into_iter().chain(page.notes).collect();
        Self { drawing, title: page.title, remarks, frames: Vec::new() }
    }
}

/// A figure, ready to be written.
pub struct Rendered {
    /// The names and contents of its files. One is always a PNG or an SVG, which a page can show.
    pub files: Vec<(String, Vec<u8>)>,
    /// The names of those that a page should show: one still picture, and any animation.
    pub shown: Vec<String>,
    /// Its title.
    pub title: String,
    /// The user's caption, followed by the computed remarks.
    pub caption: String,
    /// What the user should hear of at once, such as characters that no font has.
    pub warnings: Vec<String>,
}

impl Figure {
    /// Draws it. Whatever values the tables hold, there is a picture, which says what it left out.
    ///
    /// # Errors
    /// If the weights of a curved boundary are damaged, or the picture cannot be encoded.
    pub fn render(&self, tables: &Tables) -> Result<Rendered> {
        let aligned = self.aligned(tables);
        let tables = aligned.as_ref().unwrap_or(tables);
        let picture = match self.chart {
            Chart::Lines => lines::draw(self, tables),
            Chart::Scatter => scatter::draw(self, tables),
            Chart::Heatmap => heatmap::draw(self, tables),
            Chart::Histogram => histogram::draw(self, tables),
            Chart::Plane => plane::draw(self, tables)?,
            Chart::Updates => updates::draw(self, tables),
        };
        let svg = Svg::of(&picture.drawing)?;
        let dots_per_inch = if self.width_mm.is_some() { PRINT_DPI } else { SCREEN_DPI };
        let mut files = Vec::new();
        for format in self.stills() {
            let name = self.file_name(format.extension());
            let bytes = format.encode(&svg, &name, dots_per_inch)?;
            files.push((name, bytes));
        }
        let mut shown = vec![files[0].0.clone()];
        if !picture.frames.is_empty() {
            let name = self.file_name(ANIMATION);
            files.push((name.clone(), raster::gif(&picture.frames, &signature(&name))?));
            shown.push(name);
        }
        let missing = svg.missing_glyphs();
        let warnings = missing.iter().map(|remark| format!("figure {}: {remark}", self.name));
        let caption = self.caption.iter().chain(&picture.remarks).chain(&missing);
        Ok(Rendered {
            files,
            shown,
            title: picture.title,
            caption: Vec::from_iter(caption.map(String::as_str)).join(" "),
            warnings: warnings.collect(),
        })
    }

    /// Every file that it may write.
    pub fn file_names(&self) -> impl Iterator<Item = String> {
        let animation = (self.chart == Chart::Updates).then_some(ANIMATION);
        self.stills().map(Format::extension).chain(animation).map(|end| self.file_name(end))
    }

    fn file_name(&self, extension: &str) -> String {
        format!("{}.{extension}", self.name)
    }

    /// The formats asked for. The first is one that a page can show, if need be a PNG unasked.
    fn stills(&self) -> impl Iterator<Item = Format> {
        Format::ALL.into_iter().filter(|format| {
            self.formats.contains(format)
                || (*format == Format::Png && !self.formats.contains(&Format::Svg))
        })
    }

    /// The tables with the trace aligned, if it summarises or compares runs along their updates or
    /// seconds. Otherwise it draws the rows as they were recorded.
    pub fn aligned(&self, tables: &Tables) -> Option<Tables> {
        let (query, trace) = (&self.queries[0], &tables[Name::Trace]);
        let is_along_a_clock = trace.clock_of(&self.x).is_some();
        let is_paired = query.between.is_some();
        let is_raw = matches!(self.chart, Chart::Scatter | Chart::Histogram) && is_along_a_clock;
        let has_levels = is_paired || (self.chart == Chart::Lines && is_along_a_clock);
        (is_paired || !is_raw).then(|| tables.aligned(&self.queries, has_levels))?
    }

    /// Whether it reads this column.
    pub fn uses(&self, column: &str) -> bool {
        let mut named = [&self.x, &self.across].into_iter().chain(&self.series).chain(&self.panels);
        named.any(|name| name == column)
            || self.reference_columns().any(|name| name == column)
            || self.queries.iter().any(|query| query.uses(column))
    }

    /// The columns that are drawn as references.
    pub fn reference_columns(&self) -> impl Iterator<Item = &str> {
        self.references.iter().filter_map(|reference| match &reference.guide {
            Guide::Column(name) => Some(name.as_str()),
            Guide::Level(_) | Guide::Upright(_) | Guide::Equality => None,
        })
    }

    /// A page of its width, with the user's title and labels, or else these.
    pub(super) fn page(&self, title: &str, labels: [&str; 2], panels: Vec<Panel>) -> Page {
        let width = self.width_mm.map_or(USUAL_WIDTH, |width| width * POINTS_PER_MM);
        let labels = [0, 1].map(|axis| self.label(axis, labels[axis]).to_owned());
        Page::new(width, self.title.as_deref().unwrap_or(title).to_owned(), labels, panels)
    }

    /// The user's label for x (0) or y (1), or else this one.
    pub(super) fn label<'a>(&'a self, axis: usize, usual: &'a str) -> &'a str {
        self.labels[axis].as_deref().unwrap_or(usual)
    }
}
