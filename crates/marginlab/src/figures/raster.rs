//! An SVG as the pixels of a PNG or of a GIF's frame, through resvg.

use std::borrow::Cow;

use anyhow::{Context, Result};
use foldhash::HashMap;
use rayon::prelude::*;
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::Tree;

use super::drawing::Drawing;
use super::svg::Svg;
use super::theme::{Colour, POINTS_PER_INCH, POINTS_PER_MM};

/// The resolution of a PNG for the screen: sharp, and still small.
pub(super) const SCREEN_DPI: f64 = 200.0;
/// What journals ask for.
pub(super) const PRINT_DPI: f64 = 300.0;
const ANIMATION_DPI: f64 = 130.0;
/// How long a frame is shown, and the last one, in hundredths of a second.
const FRAME_DELAYS: (u16, u16) = (100, 300);
const PALETTE_SIZE: usize = 256;
/// A colour with so many pixels fills an area.
const LEAST_AREA: usize = 1500;
/// The squared distance within which two colours look the same.
const LEAST_DISTANCE: u32 = 48;

pub(super) fn png(tree: &Tree, dots_per_inch: f64, signature: &str) -> Result<Vec<u8>> {
    let image = Indexed::new(tree, dots_per_inch)?;
    let metres = f64::from(tree.size().width()) / POINTS_PER_MM / 1000.0;
    let density = (f64::from(image.width) / metres).round() as u32;
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width, image.height);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(image.palette.as_flattened());
    encoder.set_filter(png::Filter::NoFilter);
    let unit = png::Unit::Meter;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: density, yppu: density, unit }));
    encoder.add_itxt_chunk("Comment".to_owned(), signature.to_owned())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.pixels)?;
    writer.finish()?;
    Ok(bytes)
}

pub(super) fn gif(frames: &[Drawing], signature: &str) -> Result<Vec<u8>> {
    let image = |frame| Indexed::new(&Svg::of(frame)?.tree()?, ANIMATION_DPI);
    let images = frames.par_iter().map(image).collect::<Result<Vec<_>>>()?;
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
            delay: if place + 1 == images.len() { FRAME_DELAYS.1 } else { FRAME_DELAYS.0 },
            palette: Some(image.palette.concat()),
            buffer: Cow::Borrowed(&image.pixels),
            ..gif::Frame::default()
        })?;
    }
    Ok(encoder.into_inner()?)
}

/// An image with a palette, which makes a chart a third of the size.
struct Indexed {
    width: u32,
    height: u32,
    palette: Vec<Colour>,
    pixels: Vec<u8>,
}

impl Indexed {
    fn new(tree: &Tree, dots_per_inch: f64) -> Result<Self> {
        let size = tree.size();
        let width = (f64::from(size.width()) * dots_per_inch / POINTS_PER_INCH).round() as u32;
        let scale = width as f32 / size.width();
        let height = (size.height() * scale).round() as u32;
        let mut canvas = Pixmap::new(width, height).context("the figure is too large to draw")?;
        canvas.fill(Color::WHITE);
        resvg::render(tree, Transform::from_scale(scale, scale), &mut canvas.as_mut());

        let runs = canvas.data().as_chunks::<4>().0.chunk_by(|a, b| a == b);
        let runs = Vec::from_iter(runs.map(|run| ([run[0][0], run[0][1], run[0][2]], run.len())));
        let mut counts = HashMap::<Colour, usize>::default();
        runs.iter().for_each(|&(colour, length)| *counts.entry(colour).or_default() += length);
        let palette = palette(&counts);
        let nearest = |colour: Colour| {
            (0..palette.len()).min_by_key(|&index| distance(palette[index], colour)).unwrap_or(0)
                as u8
        };
        let index = HashMap::from_iter(counts.keys().map(|&colour| (colour, nearest(colour))));
        let mut pixels = Vec::with_capacity(canvas.pixels().len());
        for (colour, length) in runs {
            pixels.resize(pixels.len() + length, index[&colour]);
        }
        Ok(Self { width, height, palette, pixels })
    }
}

fn distance(a: Colour, b: Colour) -> u32 {
    let square = |channel: usize| u32::from(a[channel].abs_diff(b[channel])).pow(2);
    square(0) + square(1) + square(2)
}

/// The colours that fill areas, and of the rest, which only smooth edges, the commonest that are
/// not close to a commoner one. Unlike a quantiser for photographs, this leaves white and the
/// theme's colours exactly as they are.
fn palette(counts: &HashMap<Colour, usize>) -> Vec<Colour> {
    let mut colours = Vec::from_iter(counts.keys().copied());
    colours.sort_by_key(|colour| (std::cmp::Reverse(counts[colour]), *colour));
    let areas = colours.partition_point(|colour| counts[colour] >= LEAST_AREA);
    let (areas, edges) = colours.split_at(areas.min(PALETTE_SIZE / 2));
    let mut closeness = LEAST_DISTANCE;
    loop {
        let mut palette = areas.to_vec();
        for &colour in edges {
            if palette.len() <= PALETTE_SIZE
                && palette.iter().all(|&known| distance(known, colour) > closeness)
            {
                palette.push(colour);
            }
        }
        if palette.len() <= PALETTE_SIZE {
            return palette;
        }
        closeness += closeness / 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_pale_tints_stay_apart_among_thousands_of_colours() {
        let tints = [[235, 233, 243], [243, 233, 238]];
        let edges = (0..4096u32).map(|n| ([n % 16, n / 16 % 16, n / 256].map(|c| 16 * c as u8), 1));
        let palette = palette(&edges.chain(tints.map(|tint| (tint, 50_000))).collect());
        assert!(palette.len() <= PALETTE_SIZE && tints.iter().all(|tint| palette.contains(tint)));
    }
}
