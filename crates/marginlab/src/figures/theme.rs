//! Colours, markers and type sizes. The palettes are safe for colour-blind readers.

pub(super) type Colour = [u8; 3];

pub(super) const WHITE: Colour = [255; 3];
pub(super) const INK: Colour = [34, 34, 34];
pub(super) const MUTED: Colour = [105, 105, 105];
pub(super) const FRAME: Colour = [170, 170, 170];
pub(super) const GRID: Colour = [232, 232, 232];

pub(super) const TITLE_SIZE: f64 = 19.0;
pub(super) const LABEL_SIZE: f64 = 15.0;
pub(super) const TICK_SIZE: f64 = 13.0;

/// For series that are not algorithms, from Tol's schemes.
pub(super) const CATEGORIES: [Colour; 6] =
    [[51, 34, 136], [204, 153, 34], [86, 180, 233], [136, 34, 85], [119, 119, 119], [17, 119, 51]];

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
    /// Kept for capped runs.
    Cross,
    Ring,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dash: Option<(f64, f64)>,
}

impl Pen {
    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dash: None }
    }

    /// For the `number`th reference curve.
    pub fn reference(number: usize) -> Self {
        Self {
            colour: INK,
            width: 1.3,
            dash: Some([(7.0, 4.0), (1.5, 3.5), (14.0, 4.0)][number % 3]),
        }
    }
}

/// How a series looks.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub pen: Pen,
    pub marker: Marker,
}

impl Style {
    /// The `variant`th series of one colour, and the `number`th of the figure.
    pub fn new(colour: Colour, variant: usize, number: usize) -> Self {
        let dash = [None, Some((8.0, 4.0)), Some((2.0, 4.0)), Some((15.0, 5.0))][variant % 4];
        let marker =
            [Marker::Circle, Marker::Square, Marker::Diamond, Marker::Triangle][number % 4];
        Self { pen: Pen { colour, width: 2.0, dash }, marker }
    }
}
