//! A generator and its parameters, as `generate` and `[data]` both give them.

use clap::{Args, ValueEnum};
use marginlab_core::synthetic::{self, Generator, Recipe};
use serde::Deserialize;

/// A generator's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GeneratorKind {
    /// Uniform in the unit ball, at least the margin from a random plane
    Ball,
    /// In the unit ball, exactly the margin from a random plane
    Slab,
    /// Uniform in [-1, 1]², labelled by a line through two random points
    Square,
    /// A Hadamard matrix, on which PLA meets its bound
    Hadamard,
    /// A triangular matrix, on which PLA takes exponential time
    Triangular,
    /// Gaussian rows, labelled by coin toss
    RandomLabels,
}

impl GeneratorKind {
    /// Its name in flags and tables.
    pub fn name(self) -> &'static str {
        ["ball", "slab", "square", "hadamard", "triangular", "random-labels"][self as usize]
    }

    /// Whether it has a use for a parameter.
    pub fn takes(self, key: &str) -> bool {
        match key {
            "rows" => !matches!(self, Self::Hadamard | Self::Triangular),
            "dimension" => self != Self::Square,
            "margin" => matches!(self, Self::Ball | Self::Slab),
            _ => matches!(self, Self::Ball | Self::Slab | Self::Square),
        }
    }
}

/// A kind of label noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoiseKind {
    /// Independently at random
    Flip,
    /// Those nearest the plane
    Boundary,
    /// Those farthest from it on its positive side
    Far,
}

/// A generator's parameters; none stands for the default.
#[derive(Args, Clone, Copy, Debug, Default)]
pub struct Parameters {
    /// The number of rows [default: 1000]
    #[arg(long, value_name = "N")]
    pub rows: Option<usize>,
    /// The number of features [default: 2; 3 for hadamard]
    #[arg(long, value_name = "N")]
    pub dimension: Option<usize>,
    /// The planted margin, below 1 [default: 0.1]
    #[arg(long, allow_negative_numbers = true)]
    pub margin: Option<f64>,
    /// The share of labels flipped, up to 0.5 [default: 0]
    #[arg(long, allow_negative_numbers = true)]
    pub noise: Option<f64>,
    /// Which labels are flipped [default: flip]
    #[arg(long)]
    pub noise_kind: Option<NoiseKind>,
    /// How far the rows move along the plane's normal [default: 0]
    #[arg(long, allow_negative_numbers = true)]
    pub shift: Option<f64>,
    /// The size of the test set.
    #[arg(skip)]
    pub test_rows: Option<usize>,
}

impl Parameters {
    /// The first parameter that is set but that none of `generators` has a use for.
    pub fn useless(&self, generators: &[GeneratorKind]) -> Option<&'static str> {
        let (rows, dimension) = self.recipe(generators[0]).generator.shape();
        let set = [
            // Stating the size that a generator has anyway does no harm.
            ("rows", self.rows.is_some_and(|given| given != rows)),
            ("dimension", self.dimension.is_some_and(|given| given != dimension)),
            ("margin", self.margin.is_some()),
            ("noise", self.noise.is_some()),
            ("noise_kind", self.noise_kind.is_some()),
            ("shift", self.shift.is_some()),
            ("test_rows", self.test_rows.is_some()),
        ];
        set.into_iter()
            .find(|&(key, set)| set && !generators.iter().any(|kind| kind.takes(key)))
            .map(|(key, _)| key)
    }

    /// The recipe, unchecked, from the parameters that `kind` has a use for.
    pub fn recipe(&self, kind: GeneratorKind) -> Recipe {
        let dimension =
            self.dimension.unwrap_or(if kind == GeneratorKind::Hadamard { 3 } else { 2 });
        let (rows, margin) = (self.rows.unwrap_or(1000), self.margin.unwrap_or(0.1));
        let generator = match kind {
            GeneratorKind::Ball => Generator::Ball { rows, dimension, margin },
            GeneratorKind::Slab => Generator::Slab { rows, dimension, margin },
            GeneratorKind::Square => Generator::Square { rows },
            GeneratorKind::Hadamard => Generator::Hadamard { dimension },
            GeneratorKind::Triangular => Generator::Triangular { dimension },
            GeneratorKind::RandomLabels => Generator::RandomLabels { rows, dimension },
        };
        if !generator.plants_a_plane() {
            return Recipe::new(generator);
        }
        Recipe {
            generator,
            test_rows: self.test_rows.unwrap_or(0),
            shift: self.shift.unwrap_or(0.0),
            noise: self.noise.unwrap_or(0.0),
            noise_kind: match self.noise_kind.unwrap_or(NoiseKind::Flip) {
                NoiseKind::Flip => synthetic::NoiseKind::Flip,
                NoiseKind::Boundary => synthetic::NoiseKind::Boundary,
                NoiseKind::Far => synthetic::NoiseKind::Far,
            },
        }
    }
}
