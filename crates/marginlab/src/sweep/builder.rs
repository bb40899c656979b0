//! Filling an experiment's tables from its runs, a batch at a time.

use rayon::prelude::*;

use super::columns::{self, Definition, Run, Source};
use super::schema::Schema;
use crate::keys::Value;
use crate::tables::{Column, Name, Numeric, Table, Tables};

/// Speed only. So many runs stay in the cache while every column takes its values from them.
pub(super) const BATCH: usize = 2048;

/// The three tables, as far as they have come.
pub(super) struct Builder<'a> {
    schema: Schema<'a>,
    /// In the order of [`Name::ALL`].
    tables: [Growing; 3],
}

impl<'a> Builder<'a> {
    /// It makes room for so many `runs`.
    pub fn new(schema: Schema<'a>, runs: usize) -> Self {
        let tables = Name::ALL.map(|name| {
            Growing::new(
                &schema,
                schema.definitions(name),
                if name == Name::Runs { runs } else { 0 },
            )
        });
        Self { schema, tables }
    }

    /// Takes the next runs.
    pub fn add(&mut self, runs: &[Run]) {
        let detailed = || runs.iter().filter_map(|run| Some((run, run.record.details.as_deref()?)));
        let steps = detailed().flat_map(|(run, details)| {
            details.steps.iter().map(|step| Run { step: Some(step), ..*run })
        });
        let points = detailed().flat_map(|(run, details)| {
            details.points.iter().map(|point| Run { point: Some(point), ..*run })
        });
        let [of_runs, of_steps, of_points] = &mut self.tables;
        of_runs.add(runs);
        of_steps.add(&Vec::from_iter(steps));
        of_points.add(&Vec::from_iter(points));
    }

    pub fn finish(self) -> Tables {
        Tables::new(self.tables.map(|table| table.finish(&self.schema)))
    }
}

/// The planes that an experiment keeps.
pub struct KeptPlanes {
    /// A row for each run and plane.
    pub table: Table,
    /// Each row's w.
    pub weights: Vec<Vec<f64>>,
}

impl KeptPlanes {
    pub(super) fn of<'a>(schema: &Schema, runs: impl Iterator<Item = Run<'a>>) -> Self {
        let rows = Vec::from_iter(runs.flat_map(|run| {
            let planes = run.record.details.iter().flat_map(|details| &details.planes);
            planes.map(move |plane| Run { plane: Some(plane), ..run })
        }));
        let mut table = Growing::new(schema, schema.with_own(columns::planes(), None), rows.len());
        table.add(&rows);
        let weights = rows.iter().filter_map(|row| Some(row.plane?.weights.clone())).collect();
        Self { table: table.finish(schema), weights }
    }
}

struct Growing {
    rows: usize,
    room: usize,
    columns: Vec<Filling>,
}

impl Growing {
    fn new(schema: &Schema, definitions: Vec<Definition>, room: usize) -> Self {
        let columns = definitions.into_iter().map(|definition| {
            let values = match &definition.source {
                Source::OfCell(get) => schema.cells.iter().map(get).collect(),
                Source::OfSetting(get) => schema.settings.iter().map(get).collect(),
                _ => Vec::new(),
            };
            Filling::new(definition, values)
        });
        Self { rows: 0, room, columns: columns.collect() }
    }

    fn finish(self, schema: &Schema) -> Table {
        let fields = self.columns.iter().map(|filling| filling.definition.field.clone());
        let mut table = Table::new(self.rows, fields, schema.legend.clone());
        for Filling { definition, column, .. } in self.columns {
            column.into_iter().for_each(|column| table.insert(&definition.field.name, column));
        }
        table
    }

    fn add(&mut self, runs: &[Run]) {
        for runs in runs.chunks(BATCH) {
            self.columns.par_iter_mut().for_each(|column| column.add(runs, self.rows, self.room));
            self.rows += runs.len();
        }
    }
}

struct Filling {
    definition: Definition,
    /// If it depends on the cell or on the setting alone: for each of them, unless none has a value.
    numbers: Vec<Option<f64>>,
    words: Vec<Option<String>>,
    /// None until it has a value, since a table reads what it lacks as null.
    column: Option<Column>,
}

impl Filling {
    fn new(definition: Definition, values: Vec<Option<Value>>) -> Self {
        let (mut numbers, mut words) = Default::default();
        match definition.field.storage.numeric() {
            _ if values.iter().all(Option::is_none) => {}
            Some(_) => numbers = values.iter().map(|value| value.as_ref()?.number()).collect(),
            None => words = values.iter().map(|value| Some(value.as_ref()?.to_string())).collect(),
        }
        Self { definition, numbers, words, column: None }
    }

    /// Adds the values of `runs`, below so many `rows`.
    fn add(&mut self, runs: &[Run], rows: usize, room: usize) {
        let Self { definition, numbers, words, column } = self;
        let place = |run: &Run| match definition.source {
            Source::OfSetting(_) => run.places.1 as usize,
            _ => run.places.0 as usize,
        };
        let kind = definition.field.storage.numeric();
        let mut target = Target { column, kind, rows, room };
        match &definition.source {
            Source::Number(get) => target.numbers(runs.iter().map(get)),
            &Source::OfRecord(place) => {
                target.numbers(runs.iter().map(|run| run.record.values.get(place).copied()))
            }
            &Source::OfStep(place) => {
                target.numbers(runs.iter().map(|run| Some(run.step?.values[place])))
            }
            Source::Chosen(key) => {
                let values =
                    runs.iter().map(|run| run.record.chosen.iter().find(|own| own.0 == *key));
                match kind {
                    Some(_) => target.numbers(values.map(|own| own?.1.number())),
                    None => target.texts(values.map(|own| Some(own?.1.to_string()))),
                }
            }
            Source::Text(get) => target.texts(runs.iter().map(get)),
            Source::OfCell(_) | Source::OfSetting(_) if !numbers.is_empty() => {
                target.numbers(runs.iter().map(|run| numbers[place(run)]));
            }
            Source::OfCell(_) | Source::OfSetting(_) if !words.is_empty() => {
                target.texts(runs.iter().map(|run| words[place(run)].as_deref()));
            }
            Source::OfCell(_) | Source::OfSetting(_) | Source::Derived => {}
        }
    }
}

/// A column that begins with its first value, below so many `rows` of nulls.
struct Target<'a> {
    column: &'a mut Option<Column>,
    kind: Option<Numeric>,
    rows: usize,
    room: usize,
}

impl Target<'_> {
    fn column(&mut self, has_a_value: impl FnOnce() -> bool) -> Option<&mut Column> {
        if self.column.is_none() && has_a_value() {
            *self.column = Some(Column::nulls(self.kind, self.rows, self.room));
        }
        self.column.as_mut()
    }

    /// Whatever is not finite becomes null.
    fn numbers(&mut self, values: impl Iterator<Item = Option<f64>> + Clone) {
        let values = values.map(|value| value.filter(|value| value.is_finite()));
        if let Some(Column::Numbers(_, own)) =
            self.column(|| values.clone().any(|value| value.is_some()))
        {
            own.extend(values.map(|value| value.unwrap_or(f64::NAN)));
        }
    }

    fn texts(&mut self, values: impl Iterator<Item = Option<impl AsRef<str>>> + Clone) {
        if let Some(column) = self.column(|| values.clone().any(|value| value.is_some())) {
            column.extend_texts(values);
        }
    }
}
