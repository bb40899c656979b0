//! Generators of synthetic rows: the trait that is their one door, and the built-in ones.

pub(crate) mod builtin;
mod request;

use std::sync::Arc;

use anyhow::Result;
pub use marginlab_core::synthetic::Sample;
pub use request::{NOISE, ROWS, Request, TEST_ROWS};

use crate::keys::{Parameter, Refusal, Settings, Value};
use crate::learn::guarded;

/// A distribution of rows in two classes. Once it is in the [`Registry`](crate::Registry),
/// `generate` and every experiment have it.
///
/// ```
/// use marginlab::core::{Dataset, Label};
/// use marginlab::generators::{Request, Sample};
/// use marginlab::keys::Settings;
/// use marginlab::{Generator, GeneratorDeclaration, Registry};
/// use rand::RngExt;
///
/// /// Uniform on [0, 1], and positive in the upper half.
/// struct Halves;
///
/// impl Generator for Halves {
///     fn declare(&self) -> GeneratorDeclaration {
///         GeneratorDeclaration::new("halves")
///     }
///
///     fn sample(&self, settings: &Settings, seed: u64) -> anyhow::Result<Sample> {
///         Request::of(settings).sample(seed, |rows, rng| {
///             let values = (0..rows).map(|_| rng.random::<f64>());
///             Ok(Dataset::from_rows(values.map(|x| ([x], Label::from(x > 0.5))))?)
///         })
///     }
/// }
///
/// let halves = Registry::default().with_generator(Halves)?.distribution("halves", [])?;
/// assert_eq!(halves.sample(7)?.train.rows(), 1000);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub trait Generator: Send + Sync {
    /// Its name and its keys.
    fn declare(&self) -> GeneratorDeclaration;

    /// Refuses settings that make no sense, before any work is done. Returns the training rows'
    /// shape, if it can tell without drawing them.
    fn check(&self, settings: &Settings) -> Result<Option<Shape>, Refusal> {
        Request::of(settings).check().map(|()| None)
    }

    /// Draws the sample of `seed`. In a sweep, an error or a panic makes its runs `failed`.
    fn sample(&self, settings: &Settings, seed: u64) -> Result<Sample>;

    /// The least error that any classifier can have on the clean test rows, if that is known.
    fn bayes_error(&self, _settings: &Settings) -> Option<f64> {
        None
    }

    /// Whether it is one of marginlab's own, whose name and keys settle its rows in every version.
    #[doc(hidden)]
    fn is_builtin(&self) -> bool {
        false
    }
}

/// What a generator says of itself.
#[derive(Clone, Debug)]
pub struct GeneratorDeclaration {
    /// Its `generator` in experiment files, and its `--generator`.
    pub name: String,
    /// Its line in `--help`.
    pub help: String,
    /// Its settings.
    pub keys: Vec<Parameter>,
    /// As for a [learner](crate::LearnerDeclaration::version).
    pub version: String,
    /// As for a [learner](crate::LearnerDeclaration::is_reusable).
    pub is_reusable: bool,
}

impl GeneratorDeclaration {
    /// A generator with the keys of a [`Request`]: `rows`, `test_rows` and `noise`.
    pub fn new(name: &str) -> Self {
        let keys = vec![ROWS.into(), TEST_ROWS.into(), NOISE.into()];
        Self {
            name: name.to_owned(),
            help: String::new(),
            keys,
            version: String::new(),
            is_reusable: true,
        }
    }

    /// The same, with one more key.
    pub fn with(mut self, key: impl Into<Parameter>) -> Self {
        self.keys.push(key.into());
        self
    }
}

/// The size of a training set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Its rows.
    pub rows: usize,
    /// Its features.
    pub features: usize,
}

/// A generator with checked settings.
#[derive(Clone)]
pub struct Distribution {
    generator: Arc<dyn Generator>,
    /// What the generator says of itself.
    pub declaration: Arc<GeneratorDeclaration>,
    /// A value for each of its keys.
    pub settings: Settings,
    /// The shape of its training sets, if the generator tells.
    pub shape: Option<Shape>,
}

impl Distribution {
    pub(crate) fn new(
        generator: Arc<dyn Generator>,
        declaration: Arc<GeneratorDeclaration>,
        settings: Settings,
    ) -> Result<Self, Refusal> {
        let shape = generator.check(&settings)?;
        Ok(Self { generator, declaration, settings, shape })
    }

    /// Draws the sample of `seed`.
    pub fn sample(&self, seed: u64) -> Result<Sample> {
        guarded(|| self.generator.sample(&self.settings, seed))
    }

    /// The least error that any classifier can have on the clean test rows, if that is known.
    pub fn bayes_error(&self) -> Option<f64> {
        self.generator.bayes_error(&self.settings)
    }

    pub(crate) fn is_builtin(&self) -> bool {
        self.generator.is_builtin()
    }

    /// Whether a key that the generator lacks would only state what is so anyway.
    pub fn implies(&self, key: &str, value: &Value) -> bool {
        let Some(value) = value.number() else { return false };
        match key {
            "rows" => self.shape.is_some_and(|shape| shape.rows as f64 == value),
            "dimension" => self.shape.is_some_and(|shape| shape.features as f64 == value),
            "noise" | "shift" | "test_rows" => value == 0.0,
            _ => false,
        }
    }
}
