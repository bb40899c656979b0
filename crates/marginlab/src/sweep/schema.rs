//! The columns of one experiment: the fixed ones, and one for each key of a learner or generator.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::columns::{self, Definition, Source};
use crate::experiment::{Cell, Registry, Setting};
use crate::keys::{Domain, Parameter, Settings, Value};
use crate::tables::{Field, Legend, Name, Numeric, Role, Storage};

/// These keys have a column that is measured on the rows themselves.
const MEASURED_KEYS: [&str; 3] = ["rows", "test_rows", "dimension"];

/// The columns of a table with the built-in learners and generators, stored and derived.
pub fn fields(table: Name) -> Vec<Field> {
    let registry = Registry::default();
    let schema = Schema {
        experiment: "",
        registry: &registry,
        cells: &[],
        settings: &[],
        legend: Arc::default(),
    };
    schema.definitions(table).into_iter().map(|definition| definition.field).collect()
}

pub(super) struct Schema<'a> {
    pub experiment: &'a str,
    pub registry: &'a Registry,
    pub cells: &'a [Cell],
    pub settings: &'a [Setting],
    pub legend: Arc<Legend>,
}

/// A key, and the column that holds it.
struct KeyColumn<'a> {
    key: &'a Parameter,
    name: String,
    /// None where the values decide.
    storage: Option<Storage>,
}

impl<'a> Schema<'a> {
    /// The columns of the generators' keys and of the learners'. A key whose name another column has
    /// is `data_KEY` or `algorithm_KEY`.
    fn key_columns(&self) -> [Vec<KeyColumn<'a>>; 2] {
        let fixed = [
            columns::origin(""),
            columns::identity(),
            columns::facts(),
            columns::runs(),
            columns::trace(),
            columns::points(),
        ];
        let mut taken = HashSet::<String>::from_iter(
            fixed.into_iter().flatten().map(|definition| definition.field.name),
        );
        let of_data = self.registry.generators().flat_map(|generator| &generator.keys);
        let of_data =
            Vec::from_iter(of_data.filter(|key| !MEASURED_KEYS.contains(&key.name.as_str())));
        let of_learners =
            Vec::from_iter(self.registry.learners().flat_map(|learner| &learner.keys));
        // The built-in learners' columns keep their names, whatever a user's generator calls its keys.
        let builtin = Registry::default();
        let builtin = HashSet::<&str>::from_iter(
            builtin.learners().flat_map(|learner| &learner.keys).map(|key| key.name.as_str()),
        );
        [("data", of_data, builtin), ("algorithm", of_learners, HashSet::new())].map(
            |(prefix, keys, reserved)| {
                let mut columns = IndexMap::<&str, KeyColumn>::new();
                for key in keys {
                    let column = columns.entry(&key.name).or_insert_with(|| {
                        let is_free =
                            !reserved.contains(key.name.as_str()) && taken.insert(key.name.clone());
                        let name = if is_free {
                            key.name.clone()
                        } else {
                            format!("{prefix}_{}", key.name)
                        };
                        KeyColumn { key, name, storage: storage(&key.domain) }
                    });
                    column.storage =
                        column.storage.filter(|&own| Some(own) == storage(&key.domain));
                }
                columns.into_values().collect()
            },
        )
    }

    /// A line for each key that the experiment sets and whose column has another name.
    pub fn renamed(&self) -> Vec<String> {
        let [of_data, of_learners] = self.key_columns();
        let is_set = |settings: &Settings, key: &Parameter| {
            settings.changed().any(|(own, _)| own.name == key.name)
        };
        let is_renamed = |column: &&KeyColumn| column.name != column.key.name;
        let of_data = of_data
            .iter()
            .filter(is_renamed)
            .filter(|column| self.cells.iter().any(|cell| is_set(cell.settings(), column.key)));
        let of_learners = of_learners.iter().filter(is_renamed).filter(|column| {
            self.settings.iter().any(|setting| is_set(&setting.algorithm.settings, column.key))
        });
        let line = |KeyColumn { key, name, .. }: &KeyColumn| {
            format!(
                "the key {0} is the column {name} in tables, figures and findings, since {0} is another column",
                key.name
            )
        };
        of_data.chain(of_learners).map(line).collect()
    }

    pub fn definitions(&self, table: Name) -> Vec<Definition> {
        let [of_data, of_learners] = self.key_columns();
        let of_data = of_data.into_iter().map(|column| {
            let key = column.key.name.clone();
            let values = self.cells.iter().filter_map(|cell| cell.settings().value(&key));
            let storage = column.storage.unwrap_or_else(|| storage_of(values));
            let source = Source::OfCell(Box::new(move |cell| cell.settings().value(&key).cloned()));
            Definition::new(&column.name, &column.key.label, Role::DataAxis, storage, source)
        });
        let of_learners = of_learners.into_iter().map(|column| {
            let key = column.key.name.clone();
            let values =
                self.settings.iter().filter_map(|setting| setting.algorithm.settings.value(&key));
            let storage = column.storage.unwrap_or_else(|| storage_of(values));
            let source = Source::OfSetting(Box::new(move |setting| {
                setting.algorithm.settings.value(&key).cloned()
            }));
            Definition::new(&column.name, &column.key.label, Role::SettingAxis, storage, source)
        });
        let own = match table {
            Name::Runs => columns::runs(),
            Name::Trace => columns::trace(),
            Name::Points => columns::points(),
        };
        let leading =
            columns::origin(self.experiment).into_iter().chain(of_data).chain(columns::identity());
        leading.chain(of_learners).chain(columns::facts()).chain(own).collect()
    }
}

/// None for text.
pub(super) fn numeric(storage: Storage) -> Option<Numeric> {
    match storage {
        Storage::Float => Some(Numeric::Float),
        Storage::Integer => Some(Numeric::Integer),
        Storage::Boolean => Some(Numeric::Boolean),
        Storage::Text => None,
    }
}

fn storage(domain: &Domain) -> Option<Storage> {
    match domain {
        Domain::Number | Domain::NumberOr(_) => Some(Storage::Float),
        Domain::Whole => Some(Storage::Integer),
        Domain::Flag => Some(Storage::Boolean),
        Domain::Choice(_) => Some(Storage::Text),
        Domain::Any => None,
    }
}

/// The narrowest storage that holds these values.
fn storage_of<'a>(values: impl Iterator<Item = &'a Value>) -> Storage {
    let each = values.map(|value| match value {
        Value::Number(_) => Storage::Float,
        Value::Whole(_) => Storage::Integer,
        Value::Flag(_) => Storage::Boolean,
        Value::Word(_) => Storage::Text,
    });
    let widest = each.reduce(|a, b| match (a, b) {
        _ if a == b => a,
        (Storage::Float | Storage::Integer, Storage::Float | Storage::Integer) => Storage::Float,
        _ => Storage::Text,
    });
    widest.unwrap_or(Storage::Float)
}
