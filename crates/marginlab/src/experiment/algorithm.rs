//! An `[[algorithm]]` block, and the settings that it stands for.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use marginlab_core::svm::Metric;
use marginlab_io::text::{self, quoted};

use super::block::{Block, admitted};
use super::{Cell, Registry, data};
use crate::keys::{Checked, Count, Grid, Parameter, Settings, Typed, Value, fault};
use crate::learn::builtin::METRIC;
use crate::learn::{Algorithm, ClassWeight, LearnerDeclaration, MULTICLASS, Trace};

/// The keys of `[[algorithm]]` that no learner can have.
pub const OWN_KEYS: [&str; 5] = ["kind", "name", "parts", "seed", "trace"];
/// The lab's key too, unless a learner has one of this name.
pub(super) const CLASS_WEIGHT: &str = "class_weight";

/// `KEY = { cv = [...] }` has cross-validation choose among those values.
const TUNED: &str = "cv";

/// A learner in an experiment.
#[derive(Clone)]
pub struct Setting {
    /// A name that no other setting of the experiment has.
    pub name: String,
    /// Whether the file gave it that name.
    pub is_named: bool,
    /// The learner and its settings.
    pub algorithm: Algorithm,
    /// Added to the data set's seed, for a random stream of its own.
    pub seed: u64,
    /// Which updates are recorded, if any.
    pub trace: Option<Trace>,
    /// What the block says of class weights, which may be that there are none.
    class_weight: Option<Option<ClassWeight>>,
    parts: Arc<[String]>,
    pub(super) block: Range<usize>,
}

impl Setting {
    /// Whether it runs on the part with this name.
    pub fn runs_in(&self, part: Option<&str>) -> bool {
        self.parts.is_empty() || self.parts.iter().any(|own| Some(&own[..]) == part)
    }

    /// Its own class weights, or else the cell's.
    pub fn class_weight<'a>(&'a self, cell: &'a Cell) -> Option<&'a ClassWeight> {
        self.class_weight.as_ref().map_or(cell.class_weight.as_deref(), Option::as_ref)
    }

    /// Whether the cell's rows, or their classes, have weights for it.
    pub fn is_weighted(&self, cell: &Cell) -> bool {
        self.class_weight(cell).is_some()
            || cell.file().is_some_and(|file| file.examples.weights.is_some())
    }

    /// Everything about it that its results depend on.
    pub(crate) fn identity(&self) -> String {
        format!(
            "{} {:?} {} {:?}",
            self.algorithm.identity(),
            self.class_weight,
            self.seed,
            self.trace
        )
    }

    /// Every key that has a value, the lab's own included.
    pub(super) fn entries(&self) -> Vec<(&str, String)> {
        let entries = self
            .algorithm
            .settings
            .entries()
            .map(|(key, value)| (key.name.as_str(), value.to_string()));
        let class_weight = self.own_class_weight().map(|weight| (CLASS_WEIGHT, weight));
        entries.chain(class_weight).chain([("seed", self.seed.to_string())]).collect()
    }

    pub(super) fn own_class_weight(&self) -> Option<String> {
        Some(self.class_weight.as_ref()?.as_ref().map_or("none".to_owned(), ClassWeight::to_string))
    }

    /// The kind, followed by `key=value` for whatever is not a default.
    fn spelled(&self) -> String {
        let mut words = self.algorithm.name();
        words.extend(self.own_class_weight().map(|weight| format!(" {CLASS_WEIGHT}={weight}")));
        if self.seed != 0 {
            words += &format!(" seed={}", self.seed);
        }
        words
    }
}

/// A checked block, whose settings can be counted before they are made.
pub(super) struct Algorithms<'a> {
    block: Block<'a>,
    kinds: Vec<Kind<'a>>,
    name: Option<String>,
    parts: Arc<[String]>,
    trace: Option<Trace>,
}

/// The values that cross-validation tries, by their key and the word that stands for them.
type Candidates = HashMap<(String, String), Vec<Value>>;

/// One of a block's kinds, with the axes that it has a use for.
struct Kind<'a> {
    learner: &'a LearnerDeclaration,
    grid: Arc<Grid>,
    candidates: Candidates,
    class_weights: Vec<Option<Option<ClassWeight>>>,
    seeds: Vec<u64>,
}

impl<'a> Algorithms<'a> {
    /// `parts` are the names of the experiment's parts.
    pub fn check(block: Block<'a>, registry: &'a Registry, parts: &[&str]) -> Checked<Self> {
        let names = block.list::<String>("kind")?;
        let learners = names.iter().zip(block.items("kind")).map(|(name, item)| {
            registry.learner(name).or_else(|refusal| fault(item.span(), refusal))
        });
        let learners = learners.collect::<Checked<Vec<_>>>()?;
        check_keys(block, registry, &learners)?;
        let own_parts = if block.items("parts").is_empty() {
            Vec::new()
        } else {
            block.list::<String>("parts")?
        };
        if let Some(place) = own_parts.iter().position(|part| !parts.contains(&&part[..])) {
            let message = format!("no [[data]] block has part = {}", quoted(&own_parts[place]));
            return fault(block.items("parts")[place].span(), message);
        }
        let seeds = Vec::from_iter(block.list::<Count>("seed")?.into_iter().map(|seed| seed.0));
        let kind = |learner: &'a LearnerDeclaration| {
            let weighs_itself = learner.keys.iter().any(|key| key.name == CLASS_WEIGHT);
            let class_weights = if block.has(CLASS_WEIGHT) && !weighs_itself {
                block.class_weights()?.into_iter().map(Some).collect()
            } else {
                vec![None]
            };
            let seeds =
                if learner.takes_seed && !seeds.is_empty() { seeds.clone() } else { vec![0] };
            let mut candidates = Candidates::new();
            let grid = Grid::new(&learner.keys, |key| axis(block, key, &mut candidates))?;
            Ok(Kind { learner, grid, candidates, class_weights, seeds })
        };
        let kinds = learners.into_iter().map(kind).collect::<Checked<_>>()?;
        Ok(Self {
            block,
            kinds,
            name: block.one("name")?,
            parts: own_parts.into(),
            trace: block.one("trace")?,
        })
    }

    /// The number of settings.
    pub fn count(&self) -> usize {
        let sizes = self.kinds.iter().map(|kind| {
            kind.grid.size().saturating_mul(kind.class_weights.len() * kind.seeds.len())
        });
        sizes.fold(0, usize::saturating_add)
    }

    pub fn settings(&self, registry: &Registry) -> Checked<Vec<Setting>> {
        let (mut all, alone) = (Vec::new(), self.count() == 1);
        for Kind { learner, grid, candidates, class_weights, seeds } in &self.kinds {
            for settings in grid.combinations() {
                let tuned = Vec::from_iter(settings.entries().filter_map(|(key, value)| {
                    let Value::Word(word) = value else { return None };
                    Some((
                        key.name.as_str(),
                        &candidates.get(&(key.name.clone(), word.clone()))?[..],
                    ))
                }));
                let algorithm = match tuned[..] {
                    [] => registry.algorithm_with(&learner.name, settings.clone()),
                    _ => registry.tuned(
                        &learner.name,
                        settings.clone(),
                        &tuned,
                        self.metric(learner, &settings)?,
                    ),
                };
                let algorithm =
                    algorithm.map_err(|refusal| self.block.refuse(refusal, &settings))?;
                for (class_weight, &seed) in class_weights
                    .iter()
                    .flat_map(|weight| seeds.iter().map(move |seed| (weight, seed)))
                {
                    let mut setting = Setting {
                        name: String::new(),
                        is_named: self.name.is_some(),
                        algorithm: algorithm.clone(),
                        seed,
                        trace: if learner.traces { self.trace } else { None },
                        class_weight: class_weight.clone(),
                        parts: self.parts.clone(),
                        block: self.block.span(),
                    };
                    setting.name = match &self.name {
                        Some(name) if alone => name.clone(),
                        Some(name) => format!("{name} ({})", setting.spelled()),
                        None => setting.spelled(),
                    };
                    all.push(setting);
                }
            }
        }
        Ok(all)
    }

    /// What cross-validation chooses by. A learner's own key of that name may mean anything else.
    fn metric(&self, learner: &LearnerDeclaration, settings: &Settings) -> Checked<Metric> {
        match learner.keys.iter().find(|key| key.name == METRIC.name()) {
            Some(own) if *own == METRIC.into() => Ok(settings.get(&METRIC)),
            Some(_) => Ok(Metric::Error),
            None => {
                self.block.one::<toml::Value>(METRIC.name())?;
                Ok(self
                    .block
                    .values(&METRIC.into())?
                    .first()
                    .and_then(Metric::from_value)
                    .unwrap_or_default())
            }
        }
    }
}

/// The axis of a learner's key. A table `{ cv = [...] }` is one value of it: a word that stands for
/// those `candidates`.
fn axis(block: Block, key: &Parameter, candidates: &mut Candidates) -> Checked<Vec<Value>> {
    let name = &key.name;
    let admitted = |value: &toml::Value| admitted(key, value);
    let items = block.axis(name, |value| {
        let Some(table) = value.as_table() else { return Ok((admitted(value)?, None)) };
        let values = table.get(TUNED).and_then(toml::Value::as_array);
        let Some(values) = values.filter(|values| !values.is_empty() && table.len() == 1) else {
            return Err(format!("{name} can be a table only as {{ {TUNED} = [...] }}, with the values to choose from"));
        };
        if *key == MULTICLASS.into() {
            return Err(format!("{name} is settled before any fit, so it cannot be tuned\n  Make it a list."));
        }
        let values = values.iter().map(admitted).collect::<Result<Vec<_>, _>>()?;
        let word = format!("{TUNED}[{}]", Vec::from_iter(values.iter().map(Value::to_string)).join(", "));
        Ok((Value::Word(word), Some(values)))
    })?;
    let note = |(value, values): (Value, Option<Vec<Value>>)| {
        candidates.extend(values.map(|values| ((name.clone(), value.to_string()), values)));
        value
    };
    Ok(items.into_iter().map(note).collect())
}

/// The keys that a block of these learners may have.
pub(super) fn keys<'a>(learners: impl IntoIterator<Item = &'a LearnerDeclaration>) -> Vec<&'a str> {
    let declared =
        learners.into_iter().flat_map(|learner| &learner.keys).map(|key| key.name.as_str());
    OWN_KEYS.into_iter().chain(declared).chain([CLASS_WEIGHT]).collect()
}

/// Where kinds share a block, one may pass over a key that another takes.
fn check_keys(block: Block, registry: &Registry, learners: &[&LearnerDeclaration]) -> Checked<()> {
    let (own, all) = (keys(learners.iter().copied()), keys(registry.learners()));
    if let Some(key) = block.keys().find(|key| !all.contains(key)) {
        return Err(block.unknown(key, &own, "[data]", &data::keys(registry)));
    }
    if learners.is_empty() {
        return fault(block.span(), "[[algorithm]] needs a kind");
    }
    let is_tuned = block
        .keys()
        .flat_map(|key| block.items(key))
        .any(|item| item.get_ref().get(TUNED).is_some());
    let applies = |key: &&str| match *key {
        "seed" => learners.iter().any(|learner| learner.takes_seed),
        "trace" => learners.iter().any(|learner| learner.traces),
        "metric" if is_tuned => true,
        _ => own.contains(key),
    };
    match block.keys().find(|key| !applies(key)) {
        Some(key) => {
            let kinds = text::list(learners.iter().map(|learner| &learner.name));
            fault(block.place(key), format!("{key} does not apply to {kinds}\n  Remove the key."))
        }
        None => Ok(()),
    }
}
