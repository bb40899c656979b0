//! A drawing as PNG, GIF or SVG, through plotters' backends.

use std::borrow::Cow;

use ab_glyph::ScaleFont;
use anyhow::{Result, anyhow};
use foldhash::HashMap;
use plotters::backend::{BitMapBackend, DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{
    Color, FontDesc, FontFamily, FontStyle, FontTransform, RGBAColor, TextStyle,
};

use super::drawing::{Drawing, Point, Shape, Type, regular_polygon};
use super::theme::Colour;

/// plotters does not smooth edges, so it draws this many times larger and the result is averaged.
const OVERSAMPLING: usize = 3;
const PNG_SCALE: f64 = 1.5;
/// plotters takes whole coordinates, so an SVG is laid out this many times finer.
const SVG_SCALE: f64 = 10.0;

fn paint([red, green, blue]: Colour, opacity: f64) -> RGBAColor {
    RGBAColor(red, green, blue, opacity)
}

fn whole(points: &[Point], scale: f64) -> Vec<(i32, i32)> {
    points.iter().map(|(x, y)| ((x * scale).round() as i32, (y * scale).round() as i32)).collect()
}

pub(super) fn png(drawing: &Drawing, signature: &str) -> Result<Vec<u8>> {
    let image = Indexed::new(drawing, PNG_SCALE)?;
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width as u32, image.height as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(image.palette.as_flattened());
    encoder.set_filter(png::Filter::NoFilter);
    encoder.add_text_chunk("Comment".to_owned(), signature.to_owned())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.pixels)?;
    writer.finish()?;
    Ok(bytes)
}

/// Shows each frame for a second, and the last for three.
pub(super) fn gif(frames: &[Drawing], signature: &str) -> Result<Vec<u8>> {
    let images = frames.iter().map(|frame| Indexed::new(frame, 1.0)).collect::<Result<Vec<_>>>()?;
    let (width, height) = images.iter().fold((1, 1), |size, image| {
        (size.0.max(image.width as u16), size.1.max(image.height as u16))
    });
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[])?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    encoder.write_raw_extension(gif::Extension::Comment.into(), &[signature.as_bytes()])?;
    for (place, image) in images.iter().enumerate() {
        encoder.write_frame(&gif::Frame {
            width: image.width as u16,
            height: image.height as u16,
            delay: if place + 1 == images.len() { 300 } else { 100 },
            palette: Some(image.palette.concat()),
            buffer: Cow::Borrowed(&image.pixels),
            ..gif::Frame::default()
        })?;
    }
    Ok(encoder.into_inner()?)
}

pub(super) fn svg(drawing: &Drawing, signature: &str) -> Result<Vec<u8>> {
    let (mut text, size) = (String::new(), whole(&[(drawing.width, drawing.height)], SVG_SCALE)[0]);
    let mut backend = SVGBackend::with_string(&mut text, (size.0 as u32, size.1 as u32));
    backend.draw_rect((0, 0), size, &paint([255; 3], 1.0), true)?;
    for shape in &drawing.shapes {
        match shape {
            Shape::Stroke { points, .. } if points.is_empty() => {}
            Shape::Stroke { points, colour, width } => backend.draw_path(
                whole(points, SVG_SCALE),
                &paint(*colour, 1.0).stroke_width((width * SVG_SCALE) as u32),
            )?,
            Shape::Fill { points, colour, opacity } => {
                backend.fill_polygon(whole(points, SVG_SCALE), &paint(*colour, *opacity))?
            }
            Shape::Disc { centre, radius, colour, opacity } => {
                backend.draw_circle(
                    whole(&[*centre], SVG_SCALE)[0],
                    (radius * SVG_SCALE) as u32,
                    &paint(*colour, *opacity),
                    true,
                )?;
            }
            Shape::Text { text, at, style } => {
                // plotters divides the size by 1.24.
                let weight = if style.bold { FontStyle::Bold } else { FontStyle::Normal };
                let font = FontDesc::new(
                    FontFamily::Name("DejaVu Sans, Verdana, sans-serif"),
                    1.24 * style.size * SVG_SCALE,
                    weight,
                );
                let font = font.transform(if style.turned {
                    FontTransform::Rotate270
                } else {
                    FontTransform::None
                });
                let anchor = Pos::new(
                    [HPos::Left, HPos::Center, HPos::Right][(2.0 * style.anchor) as usize],
                    VPos::Center,
                );
                let colour = paint(style.colour, 1.0);
                backend.draw_text(
                    text,
                    &TextStyle::from(font).color(&colour).pos(anchor),
                    whole(&[*at], SVG_SCALE)[0],
                )?;
            }
        }
    }
    backend.present()?;
    drop(backend);
    let sized = |scale: f64| {
        format!("width=\"{:.0}\" height=\"{:.0}\"", drawing.width * scale, drawing.height * scale)
    };
    // A comment cannot hold two hyphens, which a figure's name may.
    Ok(text
        .replacen(&sized(SVG_SCALE), &sized(1.0), 1)
        .replacen('>', &format!(">\n<metadata>{signature}</metadata>"), 1)
        .into_bytes())
}

/// An image of at most 256 colours, which makes a chart a third of the size.
struct Indexed {
    width: usize,
    height: usize,
    palette: Vec<Colour>,
    pixels: Vec<u8>,
}

impl Indexed {
    fn new(drawing: &Drawing, scale: f64) -> Result<Self> {
        let (width, height) =
            ((drawing.width * scale).ceil() as usize, (drawing.height * scale).ceil() as usize);
        let large = rasterise(
            drawing,
            scale * OVERSAMPLING as f64,
            (width * OVERSAMPLING, height * OVERSAMPLING),
        )?;
        let mut colours = Vec::with_capacity(width * height);
        let mut sums = vec![0u16; 3 * width * OVERSAMPLING];
        for rows in large.chunks(sums.len() * OVERSAMPLING) {
            sums.fill(0);
            for row in rows.chunks(sums.len()) {
                sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += u16::from(value));
            }
            let mean = |block: &[u16; 3 * OVERSAMPLING], channel: usize| {
                (block[channel..].iter().step_by(3).sum::<u16>() / OVERSAMPLING.pow(2) as u16) as u8
            };
            colours.extend(
                sums.as_chunks()
                    .0
                    .iter()
                    .map(|block| [0, 1, 2].map(|channel| mean(block, channel))),
            );
        }

        let mut counts = HashMap::<Colour, usize>::default();
        colours
            .chunk_by(|a, b| a == b)
            .for_each(|run| *counts.entry(run[0]).or_default() += run.len());
        let palette = palette(&counts);
        let nearest = |colour: Colour| {
            (0..palette.len()).min_by_key(|&index| distance(palette[index], colour)).unwrap_or(0)
                as u8
        };
        let index = HashMap::from_iter(counts.keys().map(|&colour| (colour, nearest(colour))));
        let pixels = colours
            .chunk_by(|a, b| a == b)
            .flat_map(|run| std::iter::repeat_n(index[&run[0]], run.len()))
            .collect();
        Ok(Self { width, height, palette, pixels })
    }
}

fn distance(a: Colour, b: Colour) -> u32 {
    (0..3).map(|channel| u32::from(a[channel].abs_diff(b[channel])).pow(2)).sum()
}

/// The commonest colours that are not close to a commoner one. Unlike a quantiser for photographs,
/// this leaves white and the theme's colours exactly as they are.
fn palette(counts: &HashMap<Colour, usize>) -> Vec<Colour> {
    let mut colours = Vec::from_iter(counts.keys().copied());
    colours.sort_by_key(|colour| (std::cmp::Reverse(counts[colour]), *colour));
    let mut closeness = 16;
    loop {
        let mut palette = Vec::new();
        for &colour in &colours {
            if palette.len() <= 256
                && palette.iter().all(|&known| distance(known, colour) > closeness)
            {
                palette.push(colour);
            }
        }
        if palette.len() <= 256 {
            return palette;
        }
        closeness += closeness / 2;
    }
}

fn rasterise(drawing: &Drawing, scale: f64, (width, height): (usize, usize)) -> Result<Vec<u8>> {
    let mut pixels = vec![255; 3 * width * height];
    let mut backend = BitMapBackend::with_buffer(&mut pixels, (width as u32, height as u32));
    for shape in &drawing.shapes {
        let mut fill = |points: &[Point], colour: &Colour, opacity: f64| {
            backend
                .fill_polygon(whole(points, scale), &paint(*colour, opacity))
                .map_err(|error| anyhow!("{error}"))
        };
        match shape {
            Shape::Fill { points, colour, opacity } => fill(points, colour, *opacity)?,
            Shape::Disc { centre, radius, colour, opacity } => {
                fill(&regular_polygon(*centre, *radius, 20, 0.0), colour, *opacity)?
            }
            // plotters' own thick lines grow spikes at sharp corners.
            Shape::Stroke { points, colour, width } => {
                let half = (width - 1.0 / scale) / 2.0;
                for (place, segment) in points.windows(2).enumerate() {
                    let ((x0, y0), (x1, y1)) = (segment[0], segment[1]);
                    let length = (x1 - x0).hypot(y1 - y0).max(1e-9);
                    let (dx, dy) = (half * (y1 - y0) / length, half * (x0 - x1) / length);
                    fill(
                        &[
                            (x0 + dx, y0 + dy),
                            (x1 + dx, y1 + dy),
                            (x1 - dx, y1 - dy),
                            (x0 - dx, y0 - dy),
                        ],
                        colour,
                        1.0,
                    )?;
                    if place > 0 {
                        fill(&regular_polygon((x0, y0), half, 8, 0.0), colour, 1.0)?;
                    }
                }
            }
            Shape::Text { text, at, style } => set_text(&mut backend, text, *at, *style, scale),
        }
    }
    drop(backend);
    Ok(pixels)
}

/// plotters' own text ignores each glyph's side bearing, which spaces letters unevenly.
fn set_text(backend: &mut BitMapBackend, text: &str, at: Point, style: Type, scale: f64) {
    let (font, origin) = (style.font(scale), whole(&[at], scale)[0]);
    let mut pen = ab_glyph::point(
        (-style.anchor * style.width(text) * scale) as f32,
        (0.36 * style.size * scale) as f32,
    );
    for character in text.chars() {
        let mut glyph = font.scaled_glyph(character);
        glyph.position = pen;
        pen.x += font.h_advance(glyph.id);
        let Some(outline) = font.outline_glyph(glyph) else { continue };
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            let (along, down) = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
            let (x, y) = if style.turned {
                (origin.0 + down, origin.1 - along)
            } else {
                (origin.0 + along, origin.1 + down)
            };
            if coverage > 0.5 {
                // A pixel in memory cannot fail to be drawn.
                let _ = backend.draw_pixel((x, y), paint(style.colour, 1.0).to_backend_color());
            }
        });
    }
}
