//! The formats of a figure's file.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use resvg::usvg::Tree;
use serde::Deserialize;
use svg2pdf::{ConversionOptions, PageOptions};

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
    /// The format that a file's extension names, in any letter case.
    ///
    /// # Errors
    /// If it names none.
    pub fn of_path(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let mut formats = [Self::Png, Self::Svg, Self::Pdf].into_iter();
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
    let mut bytes = convert(true)
        .or_else(|_| convert(false))
        .map_err(|error| anyhow!("cannot make a PDF: {error}"))?;
    // No offset in the file points past here, so a comment moves nothing.
    let end = memchr::memmem::rfind(&bytes, b"startxref").context("the PDF has no end")?;
    bytes.splice(end..end, format!("% {signature}\n").into_bytes());
    Ok(bytes)
}

/// A sentence on the characters that no font has, if there are any.
pub(super) fn missing_glyphs(svg: &Svg) -> Option<String> {
    (!svg.missing.is_empty()).then(|| {
        format!(
            "No font on this machine has a glyph for {}; install one that has, such as Noto Sans \
             for that script, to replace the empty boxes.",
            text::list(&svg.missing)
        )
    })
}
