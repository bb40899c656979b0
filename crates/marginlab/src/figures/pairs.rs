//! Which pairs of classes a plane separates, and by what margin.

use anyhow::{Result, ensure};

use super::axis::{self, Axis};
use super::legend::{ColourBar, Key};
use super::page::{MOST_NAMES, Page, Panel, cut};
use super::theme::{self, Colour, GRID, Marker, USUAL_WIDTH, WHITE};
use super::tiles::Tile;
use super::{Format, Plotted};
use marginlab_io::text::rounded;

/// Margins that differ by more than this factor get a logarithmic scale.
const WIDE: f64 = 20.0;
/// A map of few classes is narrower than a page.
const WIDTH_BASE: f64 = 180.0;
const WIDTH_PER_CLASS: f64 = 60.0;
/// For a pair that is separable by a margin that is not known.
const UNMEASURED: Colour = [204, 221, 255];

/// A heat map with a cell for each two classes.
pub struct PairsPlot {
    /// Its heading.
    pub title: String,
    /// The classes.
    pub class_names: Vec<String>,
    /// Two places in `class_names`, whether a plane separates those classes (if that was decided),
    /// and the widest margin.
    pub pairs: Vec<(usize, usize, Option<bool>, Option<f64>)>,
}

impl PairsPlot {
    /// Draws it, as the contents of a file of this name.
    ///
    /// # Errors
    /// If there are not two classes, or a pair names one that there is not.
    pub fn render(&self, format: Format, file_name: &str) -> Result<Plotted> {
        let mut names = self.class_names.clone();
        ensure!(
            names.len() >= 2
                && self.pairs.iter().all(|&(a, b, ..)| a != b && a.max(b) < names.len()),
            "the pairs of a picture do not match its classes"
        );
        let mut notes = Vec::from_iter(cut(&mut names, MOST_NAMES, "class name"));
        let last = names.len() - 1;
        let pairs = Vec::from_iter(self.pairs.iter().filter(|&&(a, b, ..)| a.max(b) <= last));
        let separated = pairs.iter().filter(|pair| pair.2 == Some(true));
        let margins = separated.filter_map(|pair| pair.3).filter(|&gap| axis::shows(gap, true));
        let margins = Vec::from_iter(margins);
        let least = margins.iter().copied().fold(f64::INFINITY, f64::min);
        let scale = Axis::over(margins.iter().copied(), margins.iter().any(|&m| m > WIDE * least));

        let tile = |&&(a, b, separable, margin): &&(usize, usize, Option<bool>, Option<f64>)| {
            let (colour, wordings) = match (separable, margin) {
                (Some(true), Some(margin)) if axis::shows(margin, true) => (
                    theme::ramp(scale.fraction(margin)),
                    [3, 2, 1].map(|digits| rounded(margin, digits)).into(),
                ),
                (Some(true), _) => (UNMEASURED, vec!["separable".to_owned(), "✓".to_owned()]),
                (Some(false), _) => (GRID, vec!["not separable".to_owned(), "×".to_owned()]),
                (None, _) => (WHITE, vec!["undecided".to_owned(), "?".to_owned()]),
            };
            // The lower triangle, read from the top as a table is.
            Tile { place: [a.min(b), last - a.max(b)], colour, wordings }
        };
        let tiles = Vec::from_iter(pairs.iter().map(tile));
        let any = |separable| pairs.iter().any(|pair| pair.2 == separable);
        let legend =
            any(Some(false)).then(|| Key::marker("not separable (×)", Marker::Square, GRID));
        notes.extend(any(None).then(|| "A white cell (?) is a pair left undecided.".to_owned()));

        let x = Axis::of_names(names[..last].to_vec());
        let y = Axis::of_names(names[1..].iter().rev().cloned().collect());
        let panels = vec![Panel::new(String::new(), x, y)];
        let bar = ColourBar::new("widest margin between the two".to_owned(), scale, theme::ramp);
        let width = (WIDTH_BASE + WIDTH_PER_CLASS * last as f64).min(USUAL_WIDTH);
        let page = Page {
            legend: Vec::from_iter(legend),
            bar: (!margins.is_empty()).then_some(bar),
            grid: false,
            notes,
            ..Page::new(width, self.title.clone(), Default::default(), panels)
        };
        let (mut drawing, plots) = page.draw();
        tiles.iter().for_each(|tile| tile.draw(&mut drawing, &plots[0]));
        Plotted::new(&drawing, page.notes, format, file_name)
    }
}
