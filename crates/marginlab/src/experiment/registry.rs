//! The learners, generators and measures that a program has.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use marginlab_core::svm::Metric;
use marginlab_io::text::{self, quoted};

use super::{algorithm, data};
use crate::generators::{self, Distribution, Generator, GeneratorDeclaration};
use crate::keys::{Parameter, Refusal, Settings, Value};
use crate::learn::{self, Algorithm, Learner, LearnerDeclaration, MULTICLASS};
use crate::measures::{self, Measure};

/// Other words for the built-in names, which no likeness of spelling would find.
const SYNONYMS: [(&str, &str); 11] = [
    ("perceptron", "pla"),
    ("svm", "soft-svm"),
    ("svc", "soft-svm"),
    ("max-margin", "hard-svm"),
    ("logistic", "logistic-regression"),
    ("ridge", "least-squares"),
    ("linear-regression", "least-squares"),
    ("gradient-descent", "descent"),
    ("minover", "pla"),
    ("blobs", "gaussians"),
    ("normal", "gaussians"),
];

/// The learners, generators and measures that commands and experiment files can name. By default,
/// the built-in ones. One that is added takes the place of any that has its name.
#[derive(Clone)]
pub struct Registry {
    learners: IndexMap<String, (Arc<dyn Learner>, Arc<LearnerDeclaration>)>,
    generators: IndexMap<String, (Arc<dyn Generator>, Arc<GeneratorDeclaration>)>,
    measures: Vec<Measure>,
}

impl Default for Registry {
    fn default() -> Self {
        let learners = learn::builtin::learners().into_iter().map(|learner| {
            let declaration = declaration_of(&*learner);
            (declaration.name.clone(), (learner, declaration))
        });
        let generators = generators::builtin::generators().into_iter().map(|generator| {
            let declaration = Arc::new(generator.declare());
            (declaration.name.clone(), (generator, declaration))
        });
        Self {
            learners: learners.collect(),
            generators: generators.collect(),
            measures: measures::builtin(),
        }
    }
}

impl Registry {
    /// The same, with one more learner.
    pub fn with_learner(mut self, learner: impl Learner + 'static) -> Result<Self> {
        let declaration = declaration_of(&learner);
        let name = declaration.name.clone();
        check_names("learner", &name, &declaration.keys, &algorithm::OWN_KEYS)?;
        self.learners.insert(name, (Arc::new(learner), declaration));
        Ok(self)
    }

    /// The same, with one more generator.
    pub fn with_generator(mut self, generator: impl Generator + 'static) -> Result<Self> {
        let declaration = Arc::new(generator.declare());
        let name = declaration.name.clone();
        check_names("generator", &name, &declaration.keys, &data::OWN_KEYS)?;
        self.generators.insert(name, (Arc::new(generator), declaration));
        Ok(self)
    }

    /// The same, with one more measure.
    pub fn with_measure(mut self, measure: Measure) -> Result<Self> {
        check_names("measure", &measure.name, &[], &[])?;
        // A built-in measure keeps any key that it has in JSON.
        let replaced = self.measures.iter_mut().filter(|own| own.name == measure.name);
        replaced.for_each(|own| own.stages = &[]);
        self.measures.push(measure);
        Ok(self)
    }

    /// The measures, in the order of their columns.
    pub fn measures(&self) -> &[Measure] {
        &self.measures
    }

    /// What each learner says of itself.
    pub fn learners(&self) -> impl Iterator<Item = &LearnerDeclaration> + Clone {
        self.learners.values().map(|(_, declaration)| &**declaration)
    }

    /// What each generator says of itself.
    pub fn generators(&self) -> impl Iterator<Item = &GeneratorDeclaration> + Clone {
        self.generators.values().map(|(_, declaration)| &**declaration)
    }

    /// What the learner with this name says of itself.
    pub fn learner(&self, name: &str) -> Result<&LearnerDeclaration, Refusal> {
        Ok(&find(&self.learners, "learner", name)?.1)
    }

    /// What the generator with this name says of itself.
    pub fn generator(&self, name: &str) -> Result<&GeneratorDeclaration, Refusal> {
        Ok(&find(&self.generators, "generator", name)?.1)
    }

    /// A learner with the `given` values of its keys, and otherwise its defaults.
    pub fn algorithm<'a>(
        &self,
        name: &str,
        given: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Result<Algorithm, Refusal> {
        self.algorithm_with(name, Settings::new(&self.learner(name)?.keys, given)?)
    }

    /// A generator with the `given` values of its keys, and otherwise its defaults. A key that it
    /// has no use for is refused.
    pub fn distribution<'a>(
        &self,
        name: &str,
        given: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Result<Distribution, Refusal> {
        let (given, keys) = (Vec::from_iter(given), &self.generator(name)?.keys);
        let distribution = self.distribution_with(name, Settings::new(keys, given.clone())?)?;
        let useless = given.iter().find(|(given, value)| {
            keys.iter().all(|key| key.name != *given) && !distribution.implies(given, value)
        });
        match useless {
            Some((key, _)) => Err(Refusal::of(
                key,
                format!("the generator {name} has no use for {key}\n  Leave it out."),
            )),
            None => Ok(distribution),
        }
    }

    pub(super) fn algorithm_with(
        &self,
        name: &str,
        settings: Settings,
    ) -> Result<Algorithm, Refusal> {
        let (learner, declaration) = find(&self.learners, "learner", name)?.clone();
        Algorithm::new(learner, declaration, settings)
    }

    pub(super) fn tuned(
        &self,
        name: &str,
        settings: Settings,
        tuned: &[(&str, &[Value])],
        metric: Metric,
    ) -> Result<Algorithm, Refusal> {
        let (learner, declaration) = find(&self.learners, "learner", name)?.clone();
        Algorithm::tuned(learner, declaration, settings, tuned, metric)
    }

    pub(super) fn distribution_with(
        &self,
        name: &str,
        settings: Settings,
    ) -> Result<Distribution, Refusal> {
        let (generator, declaration) = find(&self.generators, "generator", name)?.clone();
        Distribution::new(generator, declaration, settings)
    }
}

/// What a learner says of itself, with the key that the lab gives them all, unless it has its own.
fn declaration_of(learner: &dyn Learner) -> Arc<LearnerDeclaration> {
    let mut declaration = learner.declare();
    if declaration.keys.iter().all(|key| key.name != MULTICLASS.name()) {
        declaration.keys.push(MULTICLASS.into());
    }
    Arc::new(declaration)
}

fn find<'a, T>(known: &'a IndexMap<String, T>, what: &str, name: &str) -> Result<&'a T, Refusal> {
    known.get(name).ok_or_else(|| {
        let names = || known.keys().map(String::as_str);
        let synonym = SYNONYMS
            .iter()
            .find(|(word, meant)| word.eq_ignore_ascii_case(name) && known.contains_key(*meant));
        let guess = synonym.map(|(_, meant)| *meant).or_else(|| text::nearest(name, names()));
        let guess = guess.map(|guess| format!("Did you mean {guess}? ")).unwrap_or_default();
        let all = Vec::from_iter(names()).join(", ");
        Refusal {
            key: None,
            message: format!(
                "there is no {what} {}\n  {guess}This program has {all}.",
                quoted(name)
            ),
        }
    })
}

/// Names become flags, keys and columns, so they are plain words.
fn check_names(what: &str, name: &str, keys: &[Parameter], reserved: &[&str]) -> Result<()> {
    let is_word = |name: &str| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    ensure!(
        is_word(name),
        "{} cannot name a {what}\n  Use letters, digits, - and _.",
        quoted(name)
    );
    let mut seen = HashSet::new();
    for key in keys.iter().map(|key| key.name.as_str()) {
        ensure!(
            is_word(key) && !reserved.contains(&key) && seen.insert(key),
            "the {what} {name} cannot have a key {}\n  A key is a word that it has once, and none of {}.",
            quoted(key),
            reserved.join(", ")
        );
    }
    Ok(())
}
