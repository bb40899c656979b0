//! Colours, markers and sizes. Lengths are in points, and stay the same at any width of a figure.

pub(super) type Colour = [u8; 3];

pub(super) const POINTS_PER_INCH: f64 = 72.0;
pub(super) const POINTS_PER_MM: f64 = POINTS_PER_INCH / 25.4;
/// The full width of a journal's page.
pub(super) const USUAL_WIDTH: f64 = 190.0 * POINTS_PER_MM;

pub(super) const WHITE: Colour = [255; 3];
pub(super) const INK: Colour = [34, 34, 34];
pub(super) const MUTED: Colour = [95, 95, 95];
pub(super) const FRAME: Colour = [170, 170, 170];
pub(super) const GRID: Colour = [232, 232, 232];

pub(super) const TITLE_SIZE: f64 = 11.0;
pub(super) const LABEL_SIZE: f64 = 8.5;
pub(super) const TICK_SIZE: f64 = 7.5;
/// Journals ask for 7 points. This stays above it however it is rounded.
pub(super) const SMALLEST_SIZE: f64 = 7.1;

/// The widths of a frame or a grid, of a guide, and of a series.
pub(super) const HAIRLINE: f64 = 0.5;
pub(super) const THIN: f64 = 0.75;
pub(super) const THICK: f64 = 1.2;
pub(super) const MARKER_RADIUS: f64 = 2.0;
/// The opacity of a region behind the rows, and of an interval or a bar.
pub(super) const TINT: f64 = 0.1;
pub(super) const SHADE: f64 = 0.18;

/// For series that are not algorithms, from Tol's schemes for colour-blind readers.
const CATEGORIES: [Colour; 10] = [
    [51, 34, 136],
    [204, 153, 34],
    [86, 180, 233],
    [136, 34, 85],
    [17, 119, 51],
    [119, 119, 119],
    [238, 102, 119],
    [68, 170, 153],
    [170, 68, 153],
    [153, 153, 51],
];

/// The colour of the `number`th series or class.
pub(super) fn category(number: usize) -> Colour {
    CATEGORIES[number % CATEGORIES.len()]
}

/// Viridis, for a `fraction` from 0 to 1.
pub(super) fn ramp(fraction: f64) -> Colour {
    const STOPS: [Colour; 5] =
        [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
    let place = fraction.clamp(0.0, 1.0) * (STOPS.len() - 1) as f64;
    let stop = (place as usize).min(STOPS.len() - 2);
    blend(STOPS[stop], STOPS[stop + 1], place - stop as f64)
}

pub(super) fn blend(from: Colour, to: Colour, fraction: f64) -> Colour {
    std::array::from_fn(|channel| {
        (f64::from(from[channel]) * (1.0 - fraction) + f64::from(to[channel]) * fraction).round()
            as u8
    })
}

/// The colour of text that is readable on `background`.
pub(super) fn readable_on(background: Colour) -> Colour {
    let [red, green, blue] = background.map(f64::from);
    if 0.3 * red + 0.59 * green + 0.11 * blue > 135.0 { INK } else { WHITE }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marker {
    Circle,
    Square,
    Diamond,
    Triangle,
    /// A triangle on its point.
    Wedge,
    /// Kept for capped runs.
    Cross,
    /// Arrows from a limit towards the truth.
    AtLeast,
    AtMost,
    /// Kept for singling out a row.
    Ring,
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of dashes and gaps in turn. None for a solid line.
    pub dashes: &'static [f64],
}

pub(super) const DASHED: &[f64] = &[4.0, 2.4];
pub(super) const DOTTED: &[f64] = &[1.0, 1.8];
const DASH_DOT: &[f64] = &[6.0, 1.8, 1.0, 1.8];
const LONG_DASHES: &[f64] = &[9.0, 2.5];

impl Pen {
    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashes: &[] }
    }

    /// For the `number`th reference line.
    pub fn reference(number: usize) -> Self {
        const PATTERNS: [&[f64]; 4] = [DASHED, DOTTED, DASH_DOT, LONG_DASHES];
        let colour = if number < PATTERNS.len() { INK } else { category(number) };
        Self { colour, width: THIN, dashes: PATTERNS[number % PATTERNS.len()] }
    }
}

/// How a series looks.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub pen: Pen,
    pub marker: Marker,
}

impl Style {
    /// The `variant`th series of one colour, and the `number`th of the figure. There are three
    /// shades, four dashes and five markers, so that sixty variants in a row all differ.
    pub fn new(colour: Colour, variant: usize, number: usize) -> Self {
        use Marker::{Circle, Diamond, Square, Triangle, Wedge};
        let shades = [colour, blend(colour, [0; 3], 0.45), blend(colour, WHITE, 0.4)];
        let dashes = [&[], DASHED, DOTTED, DASH_DOT];
        let markers = [Circle, Triangle, Square, Diamond, Wedge];
        let pen = Pen {
            colour: shades[variant % shades.len()],
            width: THICK,
            dashes: dashes[variant % dashes.len()],
        };
        Self { pen, marker: markers[number % markers.len()] }
    }

    /// The look of the `number`th class. The markers shift each time the colours run out.
    pub fn of_class(number: usize) -> Self {
        let round = number / CATEGORIES.len();
        Self::new(category(number), round, number + round)
    }
}
