//! Finding a training file's columns in another file: by name, or else by position.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use foldhash::HashMap;

use super::grid::Grid;
use super::labels::Labels;
use super::roles::{Columns, is_label_name};
use super::schema::{Features, Place, Schema, Source};
use super::{Classes, words};
use crate::text::{self, count, quoted};

pub(super) struct Found {
    pub sources: Vec<Source>,
    /// The column of each source.
    pub features: Vec<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
}

/// The columns of a training file.
struct Trained {
    sources: Vec<Source>,
    label: Place,
    weight: Option<Place>,
    group: Option<Place>,
    width: usize,
}

/// The columns of the features, and of the labels if they are there.
type Reading = (Vec<usize>, Option<usize>);

pub(super) fn find(grid: &Grid, schema: &Schema, labelled: bool) -> Result<Found> {
    let Columns { real, index, .. } = Columns::of(grid);
    let trained = Trained::of(&schema.features, grid, &real)?;
    let is_named = trained.sources.iter().all(|source| !source.place.name.is_empty());
    let (features, label) = if grid.has_header() && is_named {
        trained.by_name(grid, &real)?
    } else {
        // A blank column may be a spacer, or the missing values of a few rows.
        let written = Vec::from_iter((0..grid.width()).filter(|column| !index.contains(column)));
        trained.by_position(grid, [&written, &real], &schema.classes, labelled)?
    };
    let group = trained.group.and_then(|place| {
        if grid.has_header() && is_named {
            let mut columns = index.iter().chain(&real).copied();
            columns.find(|&column| words::key(&grid.names[column]) == words::key(&place.name))
        } else {
            (real.len() == trained.width).then(|| real[place.position])
        }
    });
    Ok(Found { sources: trained.sources, features, label, group })
}

impl Trained {
    /// LIBSVM features stand for unnamed columns, with the labels last unless a header says where.
    fn of(features: &Features, grid: &Grid, real: &[usize]) -> Result<Self> {
        let count = match features.clone() {
            Features::Columns { columns, label, weight, group, width, .. } => {
                return Ok(Self { sources: columns, label, weight, group, width });
            }
            Features::Indices { count, .. } => count,
        };
        ensure!(
            count <= grid.width(),
            "the training file had {count} features, and this table has fewer columns"
        );
        let named = real.iter().position(|&column| is_label_name(&grid.names[column]));
        let label = named.unwrap_or(count).min(count);
        let place = |position| Place { name: String::new(), position };
        let positions = (0..=count).filter(|&position| position != label);
        let sources = positions.map(|position| Source { place: place(position), categories: None });
        Ok(Self {
            sources: sources.collect(),
            label: place(label),
            weight: None,
            group: None,
            width: count + 1,
        })
    }

    fn by_name(&self, grid: &Grid, real: &[usize]) -> Result<Reading> {
        let places = || self.sources.iter().map(|source| &source.place);
        let stands = |place: &Place| grid.names[real[place.position]] == place.name;
        if real.len() == self.width && places().chain([&self.label]).all(stands) {
            let features = places().map(|place| real[place.position]).collect();
            return Ok((features, Some(real[self.label.position])));
        }

        let mut namesakes = HashMap::<Cow<str>, Vec<usize>>::default();
        for &column in real {
            namesakes.entry(words::key(&grid.names[column])).or_default().push(column);
        }
        // Letter case counts only where it tells columns apart.
        let columns_for = |place: &Place| {
            let mut columns = namesakes.get(&words::key(&place.name)).cloned().unwrap_or_default();
            if columns.iter().any(|&column| grid.names[column] == place.name) {
                columns.retain(|&column| grid.names[column] == place.name);
            }
            columns
        };
        let mut claims = HashMap::<Vec<usize>, usize>::default();
        places().for_each(|place| *claims.entry(columns_for(place)).or_default() += 1);

        // Features of the same name are matched in their order.
        let (mut features, mut lacking) = (Vec::new(), Vec::new());
        let mut taken = HashMap::<usize, usize>::default();
        for place in places() {
            let columns = columns_for(place);
            ensure!(
                columns.len() <= claims[&columns],
                "{} are named {}\n  Give the columns as the training file had them.",
                count(columns.len(), "column"),
                quoted(&place.name)
            );
            let order = columns
                .first()
                .map(|&first| *taken.entry(first).and_modify(|n| *n += 1).or_insert(0));
            match order.and_then(|order| columns.get(order)) {
                Some(&column) => features.push(column),
                None => lacking.push(quoted(&place.name)),
            }
        }
        ensure!(
            lacking.is_empty(),
            "there is no column {}, which the training file had\n  Add it, or train without it \
             (--ignore).",
            text::list(lacking)
        );
        let label = match columns_for(&self.label)[..] {
            [column] if !features.contains(&column) => Some(column),
            _ => None,
        };
        Ok((features, label))
    }

    /// Every way in which `columns` could be the training file's, each with or without its labels,
    /// its weights and the columns that it ignored.
    fn readings(&self, columns: &[usize]) -> Vec<Reading> {
        let features = || self.sources.iter().map(|source| source.place.position);
        let weight = self.weight.as_ref().map(|place| place.position);
        let mut readings = Vec::new();
        for choice in 0..8 {
            let [has_label, has_weight, has_ignored] = [1, 2, 4].map(|bit| choice & bit == 0);
            let mut present = vec![has_ignored; self.width];
            features().for_each(|position| present[position] = true);
            present[self.label.position] = has_label;
            if let Some(slot) = weight.and_then(|position| present.get_mut(position)) {
                *slot = has_weight;
            }
            let positions = Vec::from_iter((0..self.width).filter(|&position| present[position]));
            if positions.len() == columns.len() {
                let column =
                    |position| columns[positions.partition_point(|&other| other < position)];
                let label = has_label.then(|| column(self.label.position));
                readings.push((features().map(column).collect(), label));
            }
        }
        readings
    }

    /// The one reading of the first view that has any.
    fn by_position(
        &self,
        grid: &Grid,
        views: [&[usize]; 2],
        classes: &Classes,
        labelled: bool,
    ) -> Result<Reading> {
        let strangers = |reading: &Reading| {
            reading
                .1
                .map_or(Vec::new(), |column| Labels::new(grid, column, false).strangers(classes))
        };
        let mut misplaced = None;
        for view in views {
            let mut readings = self.readings(view);
            if labelled && readings.iter().any(|reading| reading.1.is_some()) {
                // Any labels that are wrong are refused as such.
                readings.retain(|reading| reading.1.is_some());
            } else {
                // Rows to predict may have a placeholder for a label, but no measurement.
                readings.retain(|reading| {
                    let numbers =
                        strangers(reading).into_iter().filter_map(|value| value.as_number());
                    let numbers = Vec::from_iter(numbers);
                    let is_measured = numbers.len() > 1 || numbers.iter().any(|x| x.fract() != 0.0);
                    misplaced = misplaced.or(if is_measured { reading.1 } else { None });
                    !is_measured
                });
            }
            let agree =
                |readings: &[Reading]| readings.iter().all(|other| other.0 == readings[0].0);
            if !agree(&readings) && readings.iter().any(|reading| strangers(reading).is_empty()) {
                readings.retain(|reading| strangers(reading).is_empty());
            }
            ensure!(
                agree(&readings),
                "its {} could be the training file's {} in more than one way\n  Give all {1} \
                 columns; those that are not features may be empty.",
                count(view.len(), "column"),
                self.width
            );
            if let Some(reading) = readings.into_iter().next() {
                return Ok(reading);
            }
        }
        let remedy = "Without names, columns are matched by position. Give them as the training file had them.";
        match (misplaced, views[1].len()) {
            (Some(column), _) => bail!(
                "{} stands where the training file had its labels, but holds other numbers\n  {remedy}",
                grid.title(column)
            ),
            (None, found) => bail!(
                "there {} {}, but the training file had {} with its labels\n  {remedy}",
                if found == 1 { "is" } else { "are" },
                count(found, "column"),
                self.width
            ),
        }
    }
}
