//! The columns of one experiment: the fixed ones, and one for each key and each measure.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::columns::{self, Definition, Source};
use super::derived;
use crate::experiment::{Cell, Registry, Setting};
use crate::keys::{Domain, Parameter, Settings, Value};
use crate::learn::MULTICLASS;
use crate::measures::{Measure, Stage};
use crate::tables::{Field, Legend, Name, Role, Storage};

/// These keys have a column that is measured on the rows themselves.
const MEASURED_KEYS: [&str; 3] = ["rows", "test_rows", "dimension"];
/// Built-in keys whose names users' scripts may have had first. There, the user's key keeps its column.
const YIELDING_KEYS: [&str; 5] = ["intercept", "ridge", "rule", "signal", "step"];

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
    /// The columns of the user's axes and the generators' keys, and those of the learners' keys. A key whose name another column has
    /// is `data_KEY` or `algorithm_KEY`.
    fn key_columns(&self) -> [Vec<KeyColumn<'a>>; 2] {
        let tables = Name::ALL.into_iter().flat_map(columns::own);
        let fixed = leading().chain(tables).chain(self.chosen());
        let fixed = fixed.map(|definition| definition.field.name).chain(derived::names());
        let measures = self.registry.measures().iter().filter(|measure| !measure.gives_way);
        let mut taken =
            HashSet::<String>::from_iter(fixed.chain(measures.map(|measure| measure.name.clone())));
        let axes = self.cells.iter().flat_map(|cell| cell.axes.entries()).map(|(axis, _)| axis);
        let of_data = axes.chain(self.registry.generators().flat_map(|generator| &generator.keys));
        let of_data =
            Vec::from_iter(of_data.filter(|key| !MEASURED_KEYS.contains(&key.name.as_str())));
        let of_learners =
            Vec::from_iter(self.registry.learners().flat_map(|learner| &learner.keys));
        // The built-in learners' columns keep their names, whatever a user's generator calls its keys.
        let builtin = Registry::default();
        let is_users =
            |key: &Parameter| builtin.generators().all(|generator| !generator.keys.contains(key));
        let kept = builtin.learners().flat_map(|learner| &learner.keys);
        let kept = kept.filter(|key| !YIELDING_KEYS.contains(&key.name.as_str()));
        let won = of_learners.iter().copied().filter(|key| {
            YIELDING_KEYS.contains(&key.name.as_str())
                && !of_data.iter().any(|own| own.name == key.name && is_users(own))
        });
        let builtin = HashSet::<&str>::from_iter(kept.chain(won).map(|key| key.name.as_str()));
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

    /// Refuses a measure with the name of a column that tells which run a row belongs to.
    pub fn check_measures(&self) -> Result<()> {
        let own = [Name::Runs, Name::Trace].into_iter().flat_map(columns::own);
        for Definition { field, .. } in leading().chain(own) {
            ensure!(
                self.registry.measures().iter().all(|measure| measure.name != field.name),
                "a measure cannot be called {}, since the tables need that column\n  Give it another name.",
                field.name
            );
        }
        Ok(())
    }

    /// A table's columns.
    pub fn definitions(&self, table: Name) -> Vec<Definition> {
        let stage = match table {
            Name::Runs => Some(Stage::Run),
            Name::Trace => Some(Stage::Step),
            Name::Points => None,
        };
        let mut all = self.with_own(columns::own(table), stage);
        let derived = derived::of(&Vec::from_iter(all.iter().map(|own| &own.field)));
        all.extend(derived.into_iter().map(|field| Definition { field, source: Source::Derived }));
        all
    }

    /// The columns that every table has, its `own`, and the measures of its `stage`.
    pub fn with_own(&self, own: Vec<Definition>, stage: Option<Stage>) -> Vec<Definition> {
        let [of_data, of_learners] = self.key_columns();
        let keys = HashSet::<String>::from_iter(
            of_data.iter().chain(&of_learners).map(|key| key.name.clone()),
        );
        let measured = |stage: Stage| {
            let at = |stage| {
                self.registry.measures().iter().filter(move |own| own.stages.contains(&stage))
            };
            // A record has the trial's values before the run's.
            let first = if stage == Stage::Run { at(Stage::Trial).count() } else { 0 };
            let has_column = |(_, measure): &(usize, &Measure)| !keys.contains(&measure.name);
            let measures = (first..).zip(at(stage)).filter(has_column);
            Vec::from_iter(
                measures.map(|(place, measure)| columns::measured(measure, stage, place)),
            )
        };
        let of_data = of_data.into_iter().map(|column| {
            let key = column.key.name.clone();
            let values = self.cells.iter().filter_map(|cell| cell.value(&key));
            let storage = column.storage.unwrap_or_else(|| storage_of(values));
            let source = Source::OfCell(Box::new(move |cell| cell.value(&key).cloned()));
            Definition::new(&column.name, &column.key.label, Role::DataAxis, storage, source)
        });
        let of_learners = of_learners.into_iter().map(|column| {
            let key = column.key.name.clone();
            let values = self.settings.iter().filter_map(|setting| setting.algorithm.value(&key));
            let storage = column.storage.unwrap_or_else(|| storage_of(values));
            let source =
                Source::OfSetting(Box::new(move |setting| setting.algorithm.value(&key).cloned()));
            Definition::new(&column.name, &column.key.label, Role::SettingAxis, storage, source)
        });
        let mut all = Vec::from_iter(columns::origin(self.experiment).into_iter().chain(of_data));
        all.extend(columns::identity().into_iter().chain(of_learners).chain(columns::outcome()));
        // Among the planes, `intercept` is b.
        all.retain(|key| own.iter().all(|own| own.field.name != key.field.name));
        let measures = measured(Stage::Trial)
            .into_iter()
            .chain(own)
            .chain(stage.into_iter().flat_map(measured));
        let measures = Vec::from_iter(measures);
        let is_free = |own: &Definition| {
            !keys.contains(&own.field.name)
                && measures.iter().all(|other| other.field.name != own.field.name)
        };
        all.extend(self.chosen().into_iter().filter(is_free));
        all.extend(measures);
        all
    }

    /// A column for each key whose value a run may choose.
    fn chosen(&self) -> Vec<Definition> {
        let multiclass = MULTICLASS.into();
        let declared =
            self.registry.learners().flat_map(|learner| &learner.chooses).chain([&multiclass]);
        let tuned = self.settings.iter().flat_map(|setting| setting.algorithm.choices());
        let mut keys = IndexMap::<&str, &Parameter>::new();
        declared.chain(tuned).for_each(|key| _ = keys.entry(&key.name).or_insert(key));
        let column = |key: &Parameter| {
            let values =
                || self.settings.iter().flat_map(|setting| setting.algorithm.candidates(&key.name));
            let usual =
                if values().next().is_some() { storage_of(values()) } else { Storage::Text };
            columns::chosen(key, storage(&key.domain).unwrap_or(usual))
        };
        keys.into_values().map(column).collect()
    }
}

/// The columns of every table that are neither keys nor measures.
fn leading() -> impl Iterator<Item = Definition> {
    columns::origin("").into_iter().chain(columns::identity()).chain(columns::outcome())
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
