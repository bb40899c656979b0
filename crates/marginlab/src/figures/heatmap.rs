//! An estimate for each pair of values of two columns, as a colour and in print.

use foldhash::HashMap;

use super::Figure;
use super::axis::{self, Axis, Limits};
use super::facets::{self, Facets, MOST_PANELS};
use super::figure::Picture;
use super::legend::{ColourBar, Key};
use super::page::{MOST_NAMES, Page, Panel, cut};
use super::theme::{self, Colour, GRID, Marker, WHITE};
use super::tiles::Tile;
use crate::tables::{ERROR_RATE, Estimate, Group, Limit, Tables, Verdict, verdicts};
use marginlab_io::text::{self, count, rounded};

/// The least difference that is decided still has this much colour.
const FAINTEST: f64 = 0.15;
const MOST_DIGITS: usize = 3;

struct Cell {
    map: usize,
    place: [usize; 2],
    estimate: Estimate,
    /// Whether some of its runs are left out.
    is_partial: bool,
    /// Whether it is a difference that is too close to tell.
    is_undecided: bool,
}

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let names = [figure.x.as_str(), &figure.across];
    let facets = Facets::new(figure, tables, &names, |_, _| true);
    let (table, mut notes) = (facets.table, facets.notes.clone());
    // A series cannot share a map with another, so each gets panels of its own.
    let mut maps = Vec::from_iter(facets.series.iter().flat_map(|series| {
        let panels = series.in_panel.iter().zip(&facets.titles);
        panels.filter(|(group, _)| !group.0.is_empty()).map(move |(group, title)| {
            (series.source, group, facets::joined([&series.label, title], ", "))
        })
    }));
    notes.extend(cut(&mut maps, MOST_PANELS, "panel"));
    let everything = Group(maps.iter().flat_map(|(_, group, _)| group.0.iter().copied()).collect());
    let [(x, xs), (y, ys)] = names.map(|name| {
        let mut rows = Vec::from_iter(everything.split(table, &[name]).iter().map(Group::row));
        notes.extend(cut(&mut rows, MOST_NAMES, &format!("{} value", table.label(name))));
        let places = rows.iter().map(|&row| table.column(name).identity(row)).zip(0usize..);
        let places = HashMap::from_iter(places);
        (Axis::of_names(rows.iter().map(|&row| table.level(name, row)).collect()), places)
    });

    let mut cells = Vec::new();
    for (map, (source, group, _)) in maps.iter().enumerate() {
        cells.extend(group.split(table, &names).iter().filter_map(|cell| {
            let [x, y] = names.map(|name| table.column(name).identity(cell.row()));
            let place = [*xs.get(&x)?, *ys.get(&y)?];
            let estimate = facets.values[*source].estimate(cell, figure.statistic)?;
            let is_partial = cell.values().count() < cell.0.len();
            Some(Cell { map, place, estimate, is_partial, is_undecided: false })
        }));
    }
    if figure.queries[0].between.is_some() {
        let estimates = Vec::from_iter(cells.iter().map(|cell| cell.estimate));
        for (cell, verdict) in cells.iter_mut().zip(verdicts(&estimates, ERROR_RATE)) {
            cell.is_undecided = verdict == Verdict::Undecided;
        }
    }
    let scale = Scale::new(figure, &facets, &cells);
    notes.extend(scale.notes(&cells));
    let tiles = Vec::from_iter(cells.iter().map(|cell| scale.tile(cell)));

    let mut titles = Vec::from_iter(maps.into_iter().map(|(.., title)| title));
    titles.resize(titles.len().max(1), String::new());
    let panels = titles.into_iter().map(|title| Panel::new(title, x.clone(), y.clone())).collect();
    let label = facets.value_label(figure);
    let page = figure.page(&text::capitalised(&label), names.map(|name| table.label(name)), panels);
    let page = Page {
        legend: scale.keys(&facets),
        bar: Some(ColourBar::new(label, scale.axis.clone(), |fraction| scale.colour(fraction))),
        panel_width: xs.len() as f64 * tiles.iter().map(Tile::width).fold(0.0, f64::max),
        across: if facets.series.len() == 1 { facets.across } else { None },
        grid: false,
        notes,
        ..page
    };
    let (mut drawing, plots) = page.draw();
    tiles.iter().zip(&cells).for_each(|(tile, cell)| tile.draw(&mut drawing, &plots[cell.map]));
    let method = format!("Each cell is a {} over trials.", figure.statistic.name());
    Picture::new(drawing, page, [method].into_iter().chain(facets.pooling()))
}

struct Scale {
    axis: Axis,
    log: bool,
    limits: Limits,
    /// For a difference, the colours of its negative and positive sides.
    sides: Option<[Colour; 2]>,
}

impl Scale {
    fn new(figure: &Figure, facets: &Facets, cells: &[Cell]) -> Self {
        let known = cells.iter().filter(|cell| cell.estimate.limit != Limit::Unknown);
        let (values, limits) = (known.map(|cell| cell.estimate.value), figure.limits[2]);
        if figure.queries[0].between.is_none() {
            let log = figure.log[2];
            return Self { axis: Axis::limited(values, log, limits), log, limits, sides: None };
        }
        // Each side has the colour of the algorithm whose value is the higher there.
        let mut pairs = facets.values.iter().map(|values| {
            let [first, second] = values.sides(values.all.row())?;
            Some([second, first].map(|row| facets::algorithm_colour(facets.table, row)))
        });
        let sides = match pairs.next().flatten() {
            Some(sides) if sides[0] != sides[1] && pairs.all(|pair| pair == Some(sides)) => sides,
            _ => [theme::category(1), theme::category(0)],
        };
        let sizes = values.map(f64::abs).filter(|&size| axis::shows(size, true));
        let reach = sizes.reduce(f64::max).unwrap_or(1.0);
        let (low, high) = (limits.low.unwrap_or(-reach), limits.high.unwrap_or(reach));
        let axis = if low < high {
            Axis::between(low, high, false)
        } else {
            Axis::limited([].into_iter(), false, limits)
        };
        Self { axis, log: false, limits, sides: Some(sides) }
    }

    fn colour(&self, fraction: f64) -> Colour {
        let Some(sides) = self.sides else { return theme::ramp(fraction) };
        let value = self.axis.value(fraction.clamp(0.0, 1.0));
        let strength = value.abs() / self.axis.value(0.0).abs().max(self.axis.value(1.0));
        theme::blend(WHITE, sides[usize::from(value > 0.0)], FAINTEST + (1.0 - FAINTEST) * strength)
    }

    fn keys(&self, facets: &Facets) -> Vec<Key> {
        let (Some([below, above]), [values]) = (self.sides, &facets.values[..]) else {
            return Vec::new();
        };
        let names = values.pair.iter().flatten().zip([above, below]);
        names
            .map(|(name, colour)| Key::marker(format!("higher for {name}"), Marker::Square, colour))
            .collect()
    }

    fn tile(&self, cell: &Cell) -> Tile {
        let Cell { place, estimate, .. } = *cell;
        let sign = match estimate.limit {
            Limit::Unknown => {
                return Tile { place, colour: GRID, wordings: vec!["cap".to_owned()] };
            }
            _ if cell.is_undecided => {
                return Tile { place, colour: WHITE, wordings: vec!["?".to_owned()] };
            }
            Limit::Measured => "",
            Limit::AtLeast => "≥",
            Limit::AtMost => "≤",
        };
        let star = if cell.is_partial { "*" } else { "" };
        let numbers = numbers(estimate).into_iter().chain([String::new()]);
        let wordings = numbers.map(|number| format!("{sign}{number}{star}"));
        let colour = if axis::shows(estimate.value, self.log) {
            self.colour(self.axis.fraction(estimate.value))
        } else {
            GRID
        };
        Tile { place, colour, wordings: wordings.collect() }
    }

    /// What the marks in the cells mean.
    fn notes(&self, cells: &[Cell]) -> Vec<String> {
        let note = |test: &dyn Fn(&Cell) -> bool, mark: &str, meaning: &str| {
            let number = cells.iter().filter(|cell| test(cell)).count();
            (number > 0).then(|| format!("{mark} ({}): {meaning}.", count(number, "cell")))
        };
        let is_hidden = |cell: &Cell| cell.estimate.limit == Limit::Unknown;
        let has_number = |cell: &Cell| !is_hidden(cell) && !cell.is_undecided;
        let undecided = format!(
            "too close to tell, after Holm's correction for looking at {}",
            count(cells.len(), "cell")
        );
        let notes = [
            note(&|cell| cell.is_undecided && !is_hidden(cell), "White, with ?", &undecided),
            note(&is_hidden, "Grey, with “cap”", "the cap hides the value"),
            note(
                &|cell| has_number(cell) && cell.estimate.limit != Limit::Measured,
                "≥ or ≤",
                "only a limit, since runs hit the cap",
            ),
            note(&|cell| has_number(cell) && cell.is_partial, "*", "some of the runs are left out"),
            note(
                &|cell| has_number(cell) && !axis::shows(cell.estimate.value, self.log),
                "Grey",
                "a value that a log scale cannot show",
            ),
            note(
                &|cell| has_number(cell) && !self.limits.hold(cell.estimate.value),
                "Beyond the scale",
                "coloured as its nearer end",
            ),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// An estimate's number, from its fullest wording to its shortest.
fn numbers(estimate: Estimate) -> Vec<String> {
    let value = estimate.value;
    let supported = Estimate { limit: Limit::Measured, ..estimate }.brief();
    let digits = String::from_iter(supported.chars().filter(char::is_ascii_digit));
    let is_short = digits.trim_matches('0').len() <= MOST_DIGITS;
    let mut numbers = vec![if is_short { supported } else { rounded(value, MOST_DIGITS) }];
    let (unit, prefix) = if value.abs() >= 1e6 { (1e6, 'M') } else { (1e3, 'k') };
    for digits in (1..MOST_DIGITS).rev() {
        let abridged =
            (value.abs() >= unit).then(|| format!("{}{prefix}", rounded(value / unit, digits)));
        for number in [rounded(value, digits)].into_iter().chain(abridged) {
            if numbers.last().is_some_and(|longer| number.len() < longer.len()) {
                numbers.push(number);
            }
        }
    }
    numbers
}
