//! Parsing an SVG into shapes and shaped text, through usvg.

use anyhow::Result;
use foldhash::HashMap;
use resvg::usvg::{FontResolver, Group, Node, Options, Text, Tree};

use super::fonts::{self, Stretch};
use super::theme::POINTS_PER_INCH;

const TEXT_TAG: &str = "<text ";
/// The size at which text is measured.
const MEASURING_SIZE: f64 = 100.0;

/// The SVG, with its size in points.
pub(super) fn parse(svg: &str, needs_system: bool) -> Result<Tree> {
    let options = Options {
        dpi: POINTS_PER_INCH as f32,
        fontdb: fonts::database(needs_system),
        // usvg's own fallback shapes a whole text by the script of its first letter.
        font_resolver: FontResolver {
            select_fallback: Box::new(|_, _, _| None),
            ..FontResolver::default()
        },
        ..Options::default()
    };
    Ok(Tree::from_str(svg, &options)?)
}

/// The same, with each syllable's [`shortfalls`] made up for.
pub(super) fn parse_and_space(svg: &str, needs_system: bool) -> Result<Tree> {
    let first = parse(&with_attributes(svg, |number| format!("id=\"{number}\"")), needs_system)?;
    let texts = HashMap::from_iter(texts(first.root()).into_iter().map(|text| (text.id(), text)));
    let spacing = |number: usize| {
        let Some(text) = texts.get(number.to_string().as_str()) else { return String::new() };
        let mut shifts = shortfalls(text, &first);
        // usvg aligns a text by its width without the shifts.
        shifts[0] -= shifts.iter().sum::<f64>() * share_before_anchor(text);
        format!("dx=\"{}\"", Vec::from_iter(shifts.iter().map(f64::to_string)).join(" "))
    };
    parse(&with_attributes(svg, spacing), needs_system)
}

fn texts(group: &Group) -> Vec<&Text> {
    let within = group.children().iter().flat_map(|node| match node {
        Node::Text(text) => vec![&**text],
        Node::Group(group) => texts(group),
        Node::Path(_) | Node::Image(_) => Vec::new(),
    });
    within.collect()
}

/// Gives each text element the attribute for its number. A user's `<` is escaped, and cannot match.
fn with_attributes(svg: &str, attribute: impl Fn(usize) -> String) -> String {
    let mut parts = svg.split(TEXT_TAG);
    let start = parts.next().map(str::to_owned);
    let texts =
        parts.enumerate().map(|(number, part)| format!("{TEXT_TAG}{} {part}", attribute(number)));
    start.into_iter().chain(texts).collect()
}

fn share_before_anchor(text: &Text) -> f64 {
    use resvg::usvg::TextAnchor::{End, Middle, Start};
    match text.chunks().first().map(|chunk| chunk.anchor()) {
        None | Some(Start) => 0.0,
        Some(Middle) => 0.5,
        Some(End) => 1.0,
    }
}

/// The room that is lacking before each character of a text, and after the last.
///
/// usvg 0.45, which svg2pdf needs, advances past a syllable of several glyphs by only the widest
/// of them, so that the syllables of Devanagari and its kin would overlap.
fn shortfalls(text: &Text, tree: &Tree) -> Vec<f64> {
    let mut shifts = vec![0.0];
    for span in text.layouted() {
        let glyphs = &span.positioned_glyphs;
        let Some(face) = glyphs.first().map(|glyph| glyph.font) else { continue };
        let advances = fonts::advances(tree.fontdb(), face, glyphs.iter().map(|glyph| glyph.id.0));
        let (mut total, mut widest) = (0.0, 0.0f64);
        for (glyph, advance) in glyphs.iter().zip(advances) {
            (total, widest) = (total + advance, widest.max(advance));
            // The last glyph of a syllable holds all its characters.
            if let Some(others) = glyph.text.chars().count().checked_sub(1) {
                shifts.extend(std::iter::repeat_n(0.0, others));
                shifts.push((total - widest) * f64::from(span.font_size.get()));
                (total, widest) = (0.0, 0.0);
            }
        }
    }
    shifts
}

/// A stretch's width at a size of 1, as it will be drawn.
pub(super) fn width(stretch: Stretch) -> f64 {
    let shaped = if stretch.is_shaped() { shaped_width(stretch) } else { None };
    shaped.unwrap_or_else(|| stretch.unshaped_width())
}

fn shaped_width(stretch: Stretch) -> Option<f64> {
    let escaped = |text: &str| {
        let mut escaped = String::new();
        pulldown_cmark_escape::escape_html(&mut escaped, text).ok().map(|()| escaped)
    };
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg'><text xml:space='preserve' \
         font-size='{MEASURING_SIZE}' font-family=\"{}\">{}</text></svg>",
        escaped(&stretch.families())?,
        escaped(stretch.text)?,
    );
    let tree = parse(&svg, stretch.needs_system()).ok()?;
    let text = texts(tree.root()).pop()?;
    let lacking: f64 = shortfalls(text, &tree).iter().sum();
    Some((f64::from(text.bounding_box().width()) + lacking) / MEASURING_SIZE)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The width of the ink of a text in the embedded font, at a size of 100.
    fn inked(text: &str, parse: fn(&str, bool) -> Result<Tree>) -> f32 {
        let svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg'>\
             <text font-family='DejaVu Sans' font-size='100'>{text}</text></svg>"
        );
        texts(parse(&svg, false).unwrap().root())[0].flattened().bounding_box().width()
    }

    #[test]
    fn a_syllable_of_several_glyphs_has_room_for_all() {
        // In Lao, the first is the second with a ring above, and is shaped as one syllable.
        let (joined, plain) = ("ນຳນຳ", "ນານາ");
        assert!((inked(joined, parse_and_space) - inked(plain, parse)).abs() < 1.0);
        assert!(inked(joined, parse) < inked(plain, parse) - 10.0, "usvg now needs no help");
        let [joined, plain] = [joined, plain].map(|text| fonts::stretches(text)[0]);
        assert!((width(joined) - plain.unshaped_width()).abs() < 0.01);
    }
}
