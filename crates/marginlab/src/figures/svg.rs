//! A drawing as SVG, through plotters. Every other format is made from this one.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use plotters::backend::{DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{
    Color, FontDesc, FontFamily, FontStyle, FontTransform, RGBAColor, TextStyle,
};
use resvg::usvg::Tree;

use super::drawing::{Drawing, Point, Shape};
use super::lettering::{Anchor, Run, Type};
use super::shaping;
use super::theme::{Colour, POINTS_PER_MM, WHITE};
use marginlab_io::text;

/// plotters takes whole coordinates, so there are this many to a point.
const UNITS_PER_POINT: f64 = 20.0;
/// plotters divides a font's size by this.
const PLOTTERS_FONT_FACTOR: f64 = 1.24;
/// From the middle of a capital down to the baseline, in units of the size.
const HALF_CAPITAL: f64 = 0.36;

/// An SVG with no signature yet.
pub(super) struct Svg {
    /// The attributes of its root.
    attributes: String,
    /// All that follows the root's opening tag.
    body: String,
    needs_system: bool,
    is_shaped: bool,
    /// The characters that no font has.
    missing: BTreeSet<char>,
}

fn paint([red, green, blue]: Colour, opacity: f64) -> RGBAColor {
    RGBAColor(red, green, blue, opacity)
}

fn units(length: f64) -> i32 {
    (length * UNITS_PER_POINT).round() as i32
}

fn whole(&(x, y): &Point) -> (i32, i32) {
    (units(x), units(y))
}

impl Svg {
    pub fn of(drawing: &Drawing) -> Result<Self> {
        let (width, height) = whole(&(drawing.width, drawing.height));
        let [width_mm, height_mm] = [drawing.width, drawing.height].map(|pt| pt / POINTS_PER_MM);
        let mut svg = Self {
            attributes: format!(
                "xmlns=\"http://www.w3.org/2000/svg\" width=\"{}mm\" height=\"{}mm\" \
                 viewBox=\"0 0 {width} {height}\" stroke-linejoin=\"round\"",
                width_mm as f32, height_mm as f32
            ),
            body: String::new(),
            needs_system: false,
            is_shaped: false,
            missing: BTreeSet::new(),
        };
        let mut text = String::new();
        let mut backend = SVGBackend::with_string(&mut text, (width as u32, height as u32));
        backend.draw_rect((0, 0), (width, height), &paint(WHITE, 1.0), true)?;
        for shape in &drawing.shapes {
            match shape {
                Shape::Stroke { points, colour, width } => backend.draw_path(
                    points.iter().map(whole),
                    &paint(*colour, 1.0).stroke_width(units(*width) as u32),
                )?,
                Shape::Fill { points, colour, opacity } => {
                    backend.fill_polygon(points.iter().map(whole), &paint(*colour, *opacity))?;
                }
                Shape::Disc { centre, radius, colour, opacity } => {
                    let style = paint(*colour, *opacity);
                    backend.draw_circle(whole(centre), units(*radius) as u32, &style, true)?;
                }
                Shape::Text { text, at, style } => svg.set(&mut backend, text, *at, *style)?,
            }
        }
        backend.present()?;
        drop(backend);
        // `opacity` would give each mark a layer of its own, which is slow and makes a PDF large.
        // `dy` would lower only the first letter of a text that runs from right to left.
        // No user's text can match, since plotters escapes quotation marks.
        let (_, body) = text.split_once('>').context("plotters wrote no SVG")?;
        svg.body = body
            .replace(" dy=\"0.5ex\"", "")
            .replace(" opacity=\"1\"", "")
            .replace(" opacity=\"", " fill-opacity=\"")
            .replace(" stroke=\"none\" stroke-width=\"1\"", "");
        Ok(svg)
    }

    fn set(&mut self, backend: &mut SVGBackend, line: &str, at: Point, style: Type) -> Result<()> {
        let runs = style.runs(line);
        // A line in one font is left to the viewer to align, which may have another font.
        let (anchor, mut along) = match (&runs[..], style.anchor) {
            ([_], Anchor::Start) => (HPos::Left, 0.0),
            ([_], Anchor::Middle) => (HPos::Center, 0.0),
            ([_], Anchor::End) => (HPos::Right, 0.0),
            _ => (HPos::Left, -style.anchor.share() * runs.iter().map(Run::width).sum::<f64>()),
        };
        for run in &runs {
            self.needs_system |= run.stretch.needs_system();
            self.is_shaped |= run.stretch.is_shaped();
            self.missing.extend(run.stretch.missing());
            let families = run.stretch.families();
            let font = FontDesc::new(
                FontFamily::Name(&families),
                PLOTTERS_FONT_FACTOR * run.size * UNITS_PER_POINT,
                FontStyle::Normal,
            );
            let down = run.drop + HALF_CAPITAL * style.size;
            let (font, place) = if style.turned {
                (font.transform(FontTransform::Rotate270), (at.0 + down, at.1 - along))
            } else {
                (font, (at.0 + along, at.1 + down))
            };
            let colour = paint(style.colour, 1.0);
            let font = TextStyle::from(font).color(&colour).pos(Pos::new(anchor, VPos::Center));
            // SVG drops a space that begins a text, but not an unbreakable one.
            let text = match run.stretch.text.strip_prefix(' ') {
                Some(rest) => format!("\u{a0}{rest}"),
                None => run.stretch.text.to_owned(),
            };
            backend.draw_text(&text, &font, whole(&place))?;
            along += run.width();
        }
        Ok(())
    }

    /// The file, which holds the signature as it is.
    pub fn signed(&self, signature: &str) -> String {
        let signature = signature.replace("]]>", "]]]]><![CDATA[>");
        let Self { attributes, body, .. } = self;
        format!("<svg {attributes}>\n<metadata><![CDATA[{signature}]]></metadata>{body}")
    }

    /// A sentence on the characters that no font has, if there are any.
    pub fn missing_glyphs(&self) -> Option<String> {
        (!self.missing.is_empty()).then(|| {
            format!(
                "No font on this machine has a glyph for {}, so a PNG or PDF shows empty boxes. \
                 Install a font for that script, such as Noto Sans.",
                text::list(&self.missing)
            )
        })
    }

    /// Its shapes and shaped text, measured in points.
    pub fn tree(&self) -> Result<Tree> {
        let parse = if self.is_shaped { shaping::parse_and_space } else { shaping::parse };
        parse(&self.signed(""), self.needs_system)
    }
}
