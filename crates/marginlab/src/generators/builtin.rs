//! The built-in generators: adapters from the core's to the door that users' own take.

use std::sync::Arc;

use anyhow::Result;
use marginlab_core::Error;
use marginlab_core::synthetic::{Generator as Kind, NoiseKind, Recipe, Sample};
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Generator, GeneratorDeclaration, NOISE, ROWS, Request, Shape, TEST_ROWS};
use crate::keys::{Key, Parameter, Refusal, Settings};

crate::choices!(NoiseKind { Flip = "flip", Boundary = "boundary", Far = "far" });

const DIMENSION: Key<u64> = Key::new("dimension", 2, "The number of features");
const MARGIN: Key<f64> =
    Key::new("margin", 0.1, "The planted margin, below 1").labelled("planted margin");
const NOISE_KIND: Key<NoiseKind> = Key::new(
    "noise_kind",
    NoiseKind::Flip,
    "Which labels are flipped: each at random, those nearest the plane, or those farthest on its positive side",
)
.labelled("noise kind");
const SHIFT: Key<f64> = Key::new("shift", 0.0, "How far the rows move along the plane's normal");
const SEPARATION: Key<f64> =
    Key::new("separation", 2.0, "The distance between the Gaussians' means");
const POSITIVE_SHARE: Key<f64> =
    Key::new("positive_share", 0.5, "The chance of the positive class").labelled("positive share");
const SIGNAL: Key<Option<f64>> = Key::new(
    "signal",
    None,
    "γ: the teacher's label is +1 with the chance σ(γ·u·x), in place of the sign of u·x",
);

struct Builtin {
    name: &'static str,
    help: &'static str,
    keys: Vec<Parameter>,
    /// From the rows, the dimension and the other settings.
    kind: fn(usize, usize, &Settings) -> Kind,
}

/// All of them, in the order of `--help`.
pub(crate) fn generators() -> Vec<Arc<dyn Generator>> {
    // Rows around a plane can have test rows, noise and a shift.
    let around_a_plane = |own: Vec<Parameter>| {
        [
            vec![ROWS.into(), TEST_ROWS.into()],
            own,
            vec![NOISE_KIND.into(), NOISE.into(), SHIFT.into()],
        ]
        .concat()
    };
    vec![
        Arc::new(Builtin {
            name: "ball",
            help: "Uniform in the unit ball, at least the margin from a random plane",
            keys: around_a_plane(vec![DIMENSION.into(), MARGIN.into()]),
            kind: |rows, dimension, settings| Kind::Ball {
                rows,
                dimension,
                margin: settings.get(&MARGIN),
            },
        }),
        Arc::new(Builtin {
            name: "slab",
            help: "In the unit ball, exactly the margin from a random plane",
            keys: around_a_plane(vec![DIMENSION.into(), MARGIN.into()]),
            kind: |rows, dimension, settings| Kind::Slab {
                rows,
                dimension,
                margin: settings.get(&MARGIN),
            },
        }),
        Arc::new(Builtin {
            name: "square",
            help: "Uniform in [-1, 1]², labelled by a line through two random points",
            keys: around_a_plane(Vec::new()),
            kind: |rows, _, _| Kind::Square { rows },
        }),
        Arc::new(Builtin {
            name: "gaussians",
            help: "Two unit Gaussians, whose Bayes error is known",
            keys: around_a_plane(vec![DIMENSION.into(), SEPARATION.into(), POSITIVE_SHARE.into()]),
            kind: |rows, dimension, settings| Kind::Gaussians {
                rows,
                dimension,
                separation: settings.get(&SEPARATION),
                positive_share: settings.get(&POSITIVE_SHARE),
            },
        }),
        Arc::new(Builtin {
            name: "hadamard",
            help: "A Hadamard matrix, on which PLA meets its bound",
            keys: vec![DIMENSION.or(3).into()],
            kind: |_, dimension, _| Kind::Hadamard { dimension },
        }),
        Arc::new(Builtin {
            name: "triangular",
            help: "A triangular matrix, on which PLA takes exponential time",
            keys: vec![DIMENSION.into()],
            kind: |_, dimension, _| Kind::Triangular { dimension },
        }),
        Arc::new(Builtin {
            name: "random-labels",
            help: "Gaussian rows, labelled by coin toss",
            keys: vec![ROWS.into(), DIMENSION.into()],
            kind: |rows, dimension, _| Kind::RandomLabels { rows, dimension },
        }),
        Arc::new(Builtin {
            name: "teacher",
            help: "Gaussian rows, labelled by a random plane through the origin",
            keys: around_a_plane(vec![DIMENSION.into(), SIGNAL.into()]),
            kind: |rows, dimension, settings| Kind::Teacher {
                rows,
                dimension,
                signal: settings.get(&SIGNAL),
            },
        }),
    ]
}

impl Builtin {
    fn recipe(&self, settings: &Settings) -> Recipe {
        let Request { rows, test_rows, noise } = Request::of(settings);
        Recipe {
            generator: (self.kind)(rows, settings.get(&DIMENSION) as usize, settings),
            test_rows,
            shift: settings.get(&SHIFT),
            noise,
            noise_kind: settings.get(&NOISE_KIND),
        }
    }
}

impl Generator for Builtin {
    fn declare(&self) -> GeneratorDeclaration {
        GeneratorDeclaration {
            help: self.help.to_owned(),
            keys: self.keys.clone(),
            ..GeneratorDeclaration::new(self.name)
        }
    }

    fn check(&self, settings: &Settings) -> Result<Option<Shape>, Refusal> {
        let recipe = self.recipe(settings);
        let (rows, features) = recipe.generator.shape();
        match recipe.check() {
            Ok(()) => Ok(Some(Shape { rows, features })),
            Err(error @ (Error::TooManyValues(_) | Error::TooManyFeatures(_))) => {
                let sizes = [(recipe.test_rows, TEST_ROWS), (features, DIMENSION), (rows, ROWS)];
                let given =
                    sizes.into_iter().filter(|(_, key)| settings.value(key.name()).is_some());
                let largest = given.max_by_key(|(size, _)| *size).map_or(ROWS, |(_, key)| key);
                Err(Refusal::of(largest.name(), error))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn sample(&self, settings: &Settings, seed: u64) -> Result<Sample> {
        Ok(self.recipe(settings).sample(seed)?)
    }

    fn is_builtin(&self) -> bool {
        true
    }

    fn bayes_error(&self, settings: &Settings) -> Option<f64> {
        self.recipe(settings).generator.bayes_error(|x| Normal::standard().cdf(x))
    }
}
