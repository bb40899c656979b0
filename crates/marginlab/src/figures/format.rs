//! The formats of a figure's file.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use resvg::usvg::Tree;
use serde::Deserialize;
use svg2pdf::{ConversionOptions, PageOptions};

use super::drawing::Drawing;
use super::raster;
use super::svg::Svg;
use marginlab_io::output::signature;
use marginlab_io::text;

/// A figure's file format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// For screens.
    #[default]
    Png,
    /// For web pages and editors.
    Svg,
    /// For papers, with its fonts inside.
    Pdf,
}

impl Format {
    pub(super) const ALL: [Self; 3] = [Self::Png, Self::Svg, Self::Pdf];

    /// The format that a file's extension names, in any letter case.
    ///
    /// # Errors
    /// If it names none.
    pub fn of_path(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let mut formats = Self::ALL.into_iter();
        match formats.find(|format| extension.eq_ignore_ascii_case(format.extension())) {
            Some(format) => Ok(format),
            None => {
                bail!("cannot draw {}: a picture's name ends in .png, .svg or .pdf", path.display())
            }
        }
    }

    /// Its files' extension, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Svg => "svg",
            Self::Pdf => "pdf",
        }
    }

    /// The contents of the file `name`. Only a PNG has a use for `dots_per_inch`.
    pub(super) fn encode(self, svg: &Svg, name: &str, dots_per_inch: f64) -> Result<Vec<u8>> {
        let signature = text::one_line(&signature(name));
        match self {
            Self::Png => raster::png(&svg.tree()?, dots_per_inch, &signature),
            Self::Svg => Ok(svg.signed(&signature).into_bytes()),
            Self::Pdf => pdf(&svg.tree()?, &signature),
        }
    }
}

fn pdf(tree: &Tree, signature: &str) -> Result<Vec<u8>> {
    let convert = |embed_text| {
        let options = ConversionOptions { embed_text, ..ConversionOptions::default() };
        svg2pdf::to_pdf(tree, options, PageOptions::default())
    };
    // Some fonts of a system cannot be embedded, but their outlines can still be drawn.
    let bytes = convert(true)
        .or_else(|_| convert(false))
        .map_err(|error| anyhow!("cannot make a PDF: {error}"))?;
    let mut bytes = sort_resources(&bytes);
    // No offset in the file points past here, so a comment moves nothing.
    let end = memchr::memmem::rfind(&bytes, b"startxref").context("the PDF has no end")?;
    bytes.splice(end..end, format!("% {signature}\n").into_bytes());
    Ok(bytes)
}

/// svg2pdf lists a page's resources in an order that changes from run to run. Each has a line such
/// as `/gs0 12 0 R`, and sorting those moves no object.
fn sort_resources(pdf: &[u8]) -> Vec<u8> {
    let is_resource = |line: &[u8]| {
        let name = line.trim_ascii_start().strip_prefix(b"/");
        line.ends_with(b" 0 R\n") && name.is_some_and(|name| name[0].is_ascii_lowercase())
    };
    let mut lines = Vec::from_iter(pdf.split_inclusive(|&byte| byte == b'\n'));
    lines.chunk_by_mut(|a, b| is_resource(a) && is_resource(b)).for_each(<[_]>::sort_unstable);
    lines.concat()
}

/// A single picture, ready to be written.
pub struct Plotted {
    /// The contents of its file.
    pub bytes: Vec<u8>,
    /// Sentences on how to read it, and on what it could not show.
    pub remarks: Vec<String>,
}

impl Plotted {
    pub(super) fn new(
        drawing: &Drawing,
        notes: Vec<String>,
        format: Format,
        name: &str,
    ) -> Result<Self> {
        let svg = Svg::of(drawing)?;
        let remarks = notes.into_iter().chain(svg.missing_glyphs()).collect();
        Ok(Self { bytes: format.encode(&svg, name, raster::SCREEN_DPI)?, remarks })
    }
}
