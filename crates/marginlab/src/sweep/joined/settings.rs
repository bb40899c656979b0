//! Which settings of different sweeps are the same learner, and how they are shown.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Source, relabel};
use crate::experiment::Registry;
use crate::tables::{DATA_SET, Group, Legend, Name, Role, Table, Tables};

/// On the same rows, one learner has the same values of these.
const RESULTS: [&str; 4] = ["updates", "train_error", "test_error", "achieved_margin"];
/// Solvers on two machines agree to within this share. It decides which settings are one.
const TOLERANCE: f64 = 1e-4;

/// One of the learners that go by a name.
struct Variant<'a> {
    keys: Vec<String>,
    /// A run on each of its data sets.
    runs: HashMap<u64, usize>,
    experiments: Vec<&'a str>,
}

/// Adds the experiment to the names of settings that only share their name. Returns how all are shown.
pub(super) fn tell_apart(tables: &mut Tables, sources: &[Source]) -> Legend {
    let mut names = HashMap::<(String, String), String>::default();
    let mut legend = Legend::default();
    let legends = HashMap::from_iter(
        sources.iter().map(|source| (source.label.as_str(), &source.tables[Name::Runs])),
    );
    let runs = &tables[Name::Runs];
    let mut printed = Vec::new();
    for (name, variants) in variants(runs) {
        for Variant { experiments, .. } in &variants {
            let (first, is_shared) = (experiments[0], variants.len() > 1);
            let own = if is_shared { format!("{name} ({first})") } else { name.to_owned() };
            let usual = legends[first].printed("setting", name);
            printed.push((own.clone(), name, usual, is_shared.then_some(first)));
            let keys =
                experiments.iter().map(|&experiment| (name.to_owned(), experiment.to_owned()));
            names.extend(keys.map(|key| (key, own.clone())));
        }
    }
    for (own, name, usual, experiment) in &printed {
        // A sweep prints only the keys that set its own settings apart. The name has them all.
        let is_unclear = printed.iter().any(|other| other.2 == *usual && other.1 != *name);
        let (title, keys) =
            usual.strip_suffix(')').and_then(|all| all.split_once(" (")).unwrap_or((usual, ""));
        let keys = if is_unclear { Vec::from_iter(name.split(' ').skip(1)) } else { vec![keys] };
        let keys =
            Vec::from_iter(keys.into_iter().chain(*experiment).filter(|key| !key.is_empty()));
        let words = if keys.is_empty() {
            title.to_owned()
        } else {
            format!("{title} ({})", keys.join(", "))
        };
        legend.settings.insert(own.clone(), words);
    }
    for source in sources {
        for (name, look) in &source.tables[Name::Runs].legend().algorithms {
            legend.add_algorithm(name, &look.title, Some(look.colour));
        }
    }
    relabel(tables, "setting", |name, experiment| {
        names.get(&(name.to_owned(), experiment.to_owned())).cloned()
    });
    legend
}

/// Settings of one name are one learner, unless their keys differ, or their results on the same rows.
fn variants(runs: &Table) -> IndexMap<&str, Vec<Variant<'_>>> {
    let [setting, experiment, data] =
        ["setting", "experiment", DATA_SET].map(|name| runs.column(name));
    let results = RESULTS.map(|name| runs.column(name));
    let has_failed = |row| runs.column("status").text(row) == Some("failed");
    let differ = |a: usize, b: usize| {
        let values = results.map(|column| (column.number(a), column.number(b)));
        has_failed(a) != has_failed(b)
            || values.into_iter().any(|(a, b)| (a - b).abs() > TOLERANCE * a.abs().max(b.abs()))
    };
    let (mut all, registry) = (IndexMap::<&str, Vec<Variant>>::new(), Registry::default());
    let rows = Group((0..runs.rows()).map(|row| (row, 0.0)).collect());
    for own in rows.split(runs, &["experiment", "setting"]) {
        let (row, rows) = (own.row(), || own.0.iter().map(|entry| entry.0));
        let keys = keys(runs, &own, &registry);
        let variants = all.entry(setting.text(row).unwrap_or_default()).or_default();
        let is_same = |variant: &Variant| {
            let contradicts = |row| {
                variant.runs.get(&data.identity(row)).is_some_and(|&other| differ(row, other))
            };
            variant.keys == keys && !rows().any(contradicts)
        };
        let place = variants.iter().position(is_same).unwrap_or(variants.len());
        if place == variants.len() {
            variants.push(Variant { keys, runs: HashMap::default(), experiments: Vec::new() });
        }
        variants[place].runs.extend(rows().map(|row| (data.identity(row), row)));
        variants[place].experiments.push(experiment.text(row).unwrap_or_default());
    }
    all
}

/// A setting's kind and keys. An older table lacks the later keys, so defaults are left out.
fn keys(runs: &Table, own: &Group, registry: &Registry) -> Vec<String> {
    let (row, kind) = (own.row(), runs.column("algorithm").text(own.row()).unwrap_or_default());
    let declared = registry.learner(kind).map_or(&[][..], |learner| &learner.keys);
    let has = |name: &str| own.0.iter().any(|entry| !runs.column(name).number(entry.0).is_nan());
    let keys = runs.stored(Role::SettingAxis).into_iter().filter_map(|name| {
        let column = runs.column(name);
        let number = Some(column.number(row)).filter(|number| !number.is_nan());
        // Which reduction was chosen depends on the data, and that key has a value of its own.
        let Some(number) = number else {
            return (name != "multiclass" && has(&format!("{name}_chosen")))
                .then(|| format!("{name} tuned"));
        };
        let default =
            declared.iter().find(|key| key.name == name).and_then(|key| key.default.as_ref());
        let is_default = default.is_some_and(|default| match column.text(row) {
            Some(text) => default.to_string() == text,
            None => default.number() == Some(number),
        });
        let value = column.text(row).map_or(number.to_string(), str::to_owned);
        (!is_default).then(|| format!("{name}={value}"))
    });
    keys.chain([kind.to_owned()]).collect()
}
