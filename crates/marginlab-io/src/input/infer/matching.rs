//! Finding a training file's columns in another file: by name, or else by position.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use foldhash::{HashMap, HashSet};

use super::is_label_name;
use super::preview::Preview;
use crate::input::table::cells::{Keep, Plan};
use crate::input::table::words::{self, Value};
use crate::input::table::{Names, Table};
use crate::input::{Classes, Features, Place, Schema, Source};
use crate::text::{self, count, quoted};

const BY_POSITION: &str =
    "Without names, columns are matched by position. Give them as the training file had them.";

pub struct Found {
    pub sources: Vec<Source>,
    /// The column of each source.
    pub features: Vec<usize>,
    /// None unless the labels are to be read.
    pub label: Option<usize>,
    /// Likewise.
    pub weight: Option<usize>,
    pub group: Option<usize>,
    /// The columns that were passed over in counting, as they are blank in the first rows.
    spacers: Vec<usize>,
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

impl Found {
    pub fn new(preview: &Preview, schema: &Schema, labelled: bool) -> Result<Self> {
        let (names, real) = (&preview.layout.names, &preview.real);
        let trained = Trained::of(&schema.features, preview)?;
        let is_named = trained.sources.iter().all(|source| !source.place.name.is_empty());
        let beside = [&trained.weight, &trained.group].map(Option::as_ref);
        let ((features, label), beside, spacers) = if names.are_given() && is_named {
            let find = |place: &Place| {
                let mut columns = preview.index.iter().chain(real).copied();
                columns.find(|&column| words::key(&names[column]) == words::key(&place.name))
            };
            (trained.by_name(names, real)?, beside.map(|place| find(place?)), Vec::new())
        } else {
            // A blank column may be a spacer, or the missing values of a few rows.
            let written = Vec::from_iter((0..names.len()).filter(|it| !preview.index.contains(it)));
            let (reading, view) =
                trained.by_position(preview, [&written, real], &schema.classes, labelled)?;
            let find =
                |place: &Place| view.get(place.position).filter(|_| view.len() == trained.width);
            (
                reading,
                beside.map(|place| find(place?).copied()),
                if view.len() < written.len() { preview.blank.clone() } else { Vec::new() },
            )
        };
        let [weight, group] = beside.map(|column| column.filter(|it| !features.contains(it)));
        let [label, weight] = [label, weight].map(|column| column.filter(|_| labelled));
        Ok(Self { sources: trained.sources, features, label, weight, group, spacers })
    }

    /// What to keep of each column.
    pub fn plans(&self, preview: &Preview) -> Vec<Plan> {
        let mut plans = vec![Plan::default(); preview.layout.names.len()];
        self.weight.into_iter().for_each(|column| plans[column].keep = Keep::Numbers);
        for &column in self.label.iter().chain(&self.group).chain(&self.spacers) {
            plans[column].keep = Keep::Texts;
        }
        for (&column, source) in self.features.iter().zip(&self.sources) {
            plans[column] = Plan::feature(source.categories.is_some());
        }
        plans
    }

    /// Refuses a table in which a column that was taken for blank has values further down.
    pub fn check_spacers(&self, table: &Table) -> Result<()> {
        match self.spacers.iter().find(|&&column| !table.is_blank(column)) {
            Some(&column) => bail!(
                "{} is one more than the training file had\n  {BY_POSITION}",
                table.names.title(column)
            ),
            None => Ok(()),
        }
    }
}

impl Trained {
    /// LIBSVM features stand for unnamed columns, with the labels last unless a header says where.
    fn of(features: &Features, preview: &Preview) -> Result<Self> {
        let count = match features.clone() {
            Features::Columns { columns, label, weight, group, width, .. } => {
                return Ok(Self { sources: columns, label, weight, group, width });
            }
            Features::Indices { count, .. } => count,
        };
        ensure!(
            count <= preview.layout.names.len(),
            "the training file had {count} features, and this table has fewer columns"
        );
        let named =
            preview.real.iter().position(|&column| is_label_name(&preview.layout.names[column]));
        let label = named.unwrap_or(count).min(count);
        let place = |position| Place { name: String::new(), position };
        let positions = (0..=count).filter(|&position| position != label);
        let sources = positions.map(|position| Source::numbers(place(position)));
        Ok(Self {
            sources: sources.collect(),
            label: place(label),
            weight: None,
            group: None,
            width: count + 1,
        })
    }

    fn by_name(&self, names: &Names, real: &[usize]) -> Result<Reading> {
        let places = || self.sources.iter().map(|source| &source.place);
        let stands = |place: &Place| names[real[place.position]] == place.name;
        if real.len() == self.width && places().chain([&self.label]).all(stands) {
            let features = places().map(|place| real[place.position]).collect();
            return Ok((features, Some(real[self.label.position])));
        }

        let mut namesakes = HashMap::<Cow<str>, Vec<usize>>::default();
        for &column in real {
            namesakes.entry(words::key(&names[column])).or_default().push(column);
        }
        // Letter case counts only where it tells columns apart.
        let columns_for = |place: &Place| {
            let mut columns = namesakes.get(&words::key(&place.name)).cloned().unwrap_or_default();
            if columns.iter().any(|&column| names[column] == place.name) {
                columns.retain(|&column| names[column] == place.name);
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

    /// The one reading of the first view that has any, and that view.
    fn by_position<'a>(
        &self,
        preview: &Preview,
        views: [&'a [usize]; 2],
        classes: &Classes,
        labelled: bool,
    ) -> Result<(Reading, &'a [usize])> {
        // The values in the place of the labels that the training file lacked.
        let known = classes.lookup();
        let strangers = |reading: &Reading| {
            let fields = reading.1.into_iter().flat_map(|column| preview.fields(column));
            let strangers = fields.filter_map(|field| {
                let value = Value::of(field).into_label();
                let class = classes.class_of(known.find(field, &value), &value);
                (class.is_none() && !value.is_missing(false)).then_some(value)
            });
            HashSet::from_iter(strangers)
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
                return Ok((reading, view));
            }
        }
        match (misplaced, views[1].len()) {
            (Some(column), _) => bail!(
                "{} stands where the training file had its labels, but holds other numbers\n  {BY_POSITION}",
                preview.layout.names.title(column)
            ),
            (None, found) => bail!(
                "there {} {}, but the training file had {} with its labels\n  {BY_POSITION}",
                if found == 1 { "is" } else { "are" },
                count(found, "column"),
                self.width
            ),
        }
    }
}
