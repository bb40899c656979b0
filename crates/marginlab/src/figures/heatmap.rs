//! An estimate for each pair of values of two columns, as a colour and in print.

use foldhash::HashMap;

use super::axis::{self, Axis};
use super::drawing::{Drawing, Rect};
use super::facets::{self, Facets};
use super::lettering::Type;
use super::page::{Page, Panel};
use super::theme::{self, Colour, GRID, Pen, TICK_SIZE, WHITE};
use super::{Figure, Picture};
use crate::tables::{Estimate, Group, Tables};
use marginlab_io::text::{self, count};

const MAX_LEVELS: usize = 60;
const MAX_MAPS: usize = 36;

struct Tile {
    panel: usize,
    place: [f64; 2],
    estimate: Estimate,
    capped: bool,
}

pub(super) fn draw(figure: &Figure, tables: &Tables) -> Picture {
    let names = [&figure.x[..], &figure.across];
    let log = figure.log[2] && figure.queries[0].between.is_none();
    let mut facets = Facets::new(figure, tables, &names, |_, value| !value.is_nan());
    let table = facets.table;
    // A series cannot share a map with another, so each gets panels of its own.
    let maps = facets.series.iter().flat_map(|series| {
        series.in_panel.iter().zip(&facets.titles).map(move |(group, title)| (series, group, title))
    });
    let mut maps = Vec::from_iter(maps);
    let mut notes = std::mem::take(&mut facets.notes);
    notes.extend(super::cut(&mut maps, MAX_MAPS, "panel"));
    let everything = Group(maps.iter().flat_map(|(_, group, _)| group.0.iter().copied()).collect());
    let [(x, xs), (y, ys)] = names.map(|name| {
        let mut levels = everything.split(table, &[name]);
        notes.extend(super::cut(&mut levels, MAX_LEVELS, &format!("{} value", table.label(name))));
        let places = HashMap::from_iter(levels.iter().enumerate().map(|(place, level)| {
            (table.column(name).number(level.row()).to_bits(), place as f64)
        }));
        (
            Axis::of_names(levels.iter().map(|level| table.level(name, level.row())).collect()),
            places,
        )
    });

    let mut tiles = Vec::new();
    for (panel, (series, group, _)) in maps.iter().enumerate() {
        tiles.extend(group.split(table, &names).iter().filter_map(|cell| {
            let [x, y] = names.map(|name| table.column(name).number(cell.row()).to_bits());
            let place = [*xs.get(&x)?, *ys.get(&y)?];
            let estimate = facets.measures[series.measure].estimate(cell, figure.statistic)?;
            Some(Tile { panel, place, estimate, capped: cell.capped(table) > 0 })
        }));
    }
    let scale = Scale::new(figure, &facets, &tiles, log);
    let capped = facets.capped();
    let uncoloured = tiles.iter().filter(|tile| !axis::shows(tile.estimate.value, log)).count();
    notes.extend(
        (capped > 0).then(|| format!("† includes some of the {}.", count(capped, "capped run"))),
    );
    notes.extend(
        (uncoloured > 0)
            .then(|| format!("Grey: {} that a log scale cannot show.", count(uncoloured, "cell"))),
    );
    notes.extend(scale.sides.map(|_| {
        "≈ 0: the 95% interval of the difference holds zero, or there is none.".to_owned()
    }));

    let title_of = |(series, _, title): &(&facets::Series, &Group, &String)| {
        Vec::from_iter([&series.label[..], title].into_iter().filter(|words| !words.is_empty()))
            .join(", ")
    };
    let mut titles = Vec::from_iter(maps.iter().map(title_of));
    titles.resize(titles.len().max(1), String::new());
    let panels = titles.into_iter().map(|title| Panel {
        title,
        remarks: Vec::new(),
        x: x.clone(),
        y: y.clone(),
    });
    let label = facets.value_label(figure);
    let title = figure.title.clone().unwrap_or_else(|| text::capitalised(&label));
    let labels = figure.axis_labels(table.label(names[0]), table.label(names[1]));
    let (mut drawing, plots) = Page {
        grid: false,
        bar: Some(super::legend::ColourBar::new(label, scale.axis.clone(), |at| scale.colour(at))),
        notes: notes.clone(),
        ..Page::new(super::theme::USUAL_WIDTH, title.clone(), labels, panels.collect())
    }
    .draw();
    for tile in &tiles {
        let [x, y] = tile.place;
        let ((left, top), (right, bottom)) =
            (plots[tile.panel].at(x - 0.5, y + 0.5), plots[tile.panel].at(x + 0.5, y - 0.5));
        scale.draw_tile(&mut drawing, tile, Rect { left, top, right, bottom });
    }

    let method = format!("Each cell is a {} over trials.", figure.statistic.name());
    Picture {
        drawing,
        title,
        remarks: [method].into_iter().chain(facets.pooling()).chain(notes).collect(),
        frames: Vec::new(),
    }
}

struct Scale {
    axis: Axis,
    log: bool,
    /// For a difference, the colours of its negative and positive sides.
    sides: Option<[Colour; 2]>,
}

impl Scale {
    fn new(figure: &Figure, facets: &Facets, tiles: &[Tile], log: bool) -> Self {
        let values = tiles.iter().map(|tile| tile.estimate.value);
        let Some(between) = &figure.queries[0].between else {
            return Self { axis: Axis::over(values, log), log, sides: None };
        };
        // Each side has the colour of the algorithm whose value is the higher there.
        let colour = |side: &String| {
            let row = (0..facets.table.rows())
                .find(|&row| facets.table.column("setting").text(row) == Some(side));
            facets
                .table
                .legend()
                .algorithms
                .get(side)
                .map(|look| look.colour)
                .or(row.map(|row| facets::algorithm_colour(facets.table, row)))
        };
        let sides = match between.each_ref().map(colour) {
            [Some(first), Some(second)] if first != second => [second, first],
            _ => [theme::category(1), theme::category(0)],
        };
        let reach = values
            .map(f64::abs)
            .filter(|&value| axis::shows(value, true))
            .reduce(f64::max)
            .unwrap_or(1.0);
        Self { axis: Axis::between(-reach, reach, false), log, sides: Some(sides) }
    }

    fn colour(&self, fraction: f64) -> Colour {
        match self.sides {
            Some(sides) => theme::blend(
                WHITE,
                sides[usize::from(fraction > 0.5)],
                (2.0 * fraction - 1.0).abs().min(1.0),
            ),
            None => theme::ramp(fraction),
        }
    }

    fn draw_tile(&self, drawing: &mut Drawing, tile: &Tile, area: Rect) {
        let value = tile.estimate.value;
        let (colour, words) = match self.sides {
            Some(_) if tile.estimate.sign().is_none() => (WHITE, "≈ 0".to_owned()),
            _ if !axis::shows(value, self.log) => (GRID, text::rounded(value, 2)),
            _ => (
                self.colour(self.axis.fraction(value)),
                text::rounded(value, if value.abs() >= 0.9 { 3 } else { 2 }),
            ),
        };
        drawing.fill(area.corners(), colour, 1.0);
        drawing.outline(
            area.corners(),
            Pen::solid(if self.sides.is_some() { GRID } else { WHITE }, 1.0),
        );
        let dagger = if tile.capped { "†" } else { "" };
        let choices = [TICK_SIZE]
            .map(|size| (words.clone() + dagger, size))
            .into_iter()
            .chain([(dagger.to_owned(), TICK_SIZE)]);
        let mut fitting = choices.filter(|(words, size)| {
            Type::new(*size).width(words) + 3.0 <= area.width() && *size <= area.height()
        });
        if let Some((words, size)) = fitting.next() {
            drawing.text(
                &words,
                area.centre(),
                Type { colour: theme::readable_on(colour), ..Type::new(size).centred() },
            );
        }
    }
}
