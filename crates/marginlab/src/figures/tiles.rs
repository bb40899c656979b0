//! The cells of a heat map.

use super::drawing::{Drawing, Rect};
use super::lettering::Type;
use super::page::Plot;
use super::theme::{self, Colour, GRID, HAIRLINE, Pen, SMALLEST_SIZE, WHITE};

const FONT: Type = Type::new(SMALLEST_SIZE).centred();
const PADDING: f64 = 2.0;

pub(super) struct Tile {
    /// Its column and row.
    pub place: [usize; 2],
    pub colour: Colour,
    /// What it may say, from the longest to the shortest.
    pub wordings: Vec<String>,
}

impl Tile {
    /// The width that its longest wording needs.
    pub fn width(&self) -> f64 {
        PADDING + self.wordings.first().map_or(0.0, |words| FONT.width(words))
    }

    pub fn draw(&self, drawing: &mut Drawing, plot: &Plot) {
        let [x, y] = self.place.map(|place| place as f64);
        let ((left, top), (right, bottom)) = (plot.at(x - 0.5, y + 0.5), plot.at(x + 0.5, y - 0.5));
        let area = Rect { left, top, right, bottom };
        drawing.fill(area.corners(), self.colour, 1.0);
        let seam = if self.colour == WHITE { GRID } else { WHITE };
        drawing.outline(area.corners(), Pen::solid(seam, HAIRLINE));
        let fits = |words: &&String| FONT.width(words) + PADDING <= area.width();
        if let Some(words) = self.wordings.iter().find(fits) {
            drawing.text(words, area.centre(), FONT.coloured(theme::readable_on(self.colour)));
        }
    }
}
