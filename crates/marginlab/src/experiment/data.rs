//! A `[data]` block, and the cells that it stands for.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use marginlab_core::Matrix;
use marginlab_io::input::Training;
use marginlab_io::text;
use toml::Spanned;

use super::block::{Block, plain};
use super::files::{self, Files};
use super::{Cell, Origin, Registry, algorithm};
use crate::generators::{Distribution, GeneratorDeclaration, Shape};
use crate::keys::{Checked, Count, Grid, fault};
use crate::learn::{ClassWeight, Preparation};

/// The block's keys that are no generator's.
pub(super) const OWN_KEYS: [&str; 6] =
    ["generator", "file", "part", "trials", "degree", "class_weight"];

/// A checked block, whose cells can be counted before they are made.
pub(super) struct Part {
    pub name: Option<Arc<str>>,
    /// Data sets for each cell: with folds, one for each fold of each repetition.
    pub trials: u64,
    /// Where that number is set.
    pub trials_place: Range<usize>,
    degrees: Vec<u32>,
    class_weight: Option<Arc<ClassWeight>>,
    source: Source,
}

enum Source {
    Generators(Vec<(String, Arc<Grid>)>),
    Files(Box<Files>),
}

/// Every key that a block may have.
pub(super) fn keys(registry: &Registry) -> Vec<&str> {
    let declared =
        registry.generators().flat_map(|generator| &generator.keys).map(|key| key.name.as_str());
    OWN_KEYS.into_iter().chain(declared).chain(files::keys()).collect()
}

impl Part {
    pub fn check(
        block: Block,
        registry: &Registry,
        usual_trials: Option<&Spanned<Count>>,
    ) -> Checked<Self> {
        let known = keys(registry);
        if let Some(key) = block.keys().find(|key| !known.contains(key)) {
            return Err(block.unknown(
                key,
                &known,
                "[[algorithm]]",
                &algorithm::keys(registry.learners()),
            ));
        }
        let source = match (block.has("file"), block.has("generator")) {
            (true, _) => Source::Files(Box::new(Files::check(block)?)),
            (false, true) => Source::Generators(generators(block, registry)?),
            (false, false) => return fault(block.span(), "[data] needs a generator or a file"),
        };
        let (trials, trials_place) = match (block.one::<Count>("trials")?, usual_trials) {
            (Some(own), _) => (own.0, block.place("trials")),
            (None, Some(usual)) => (usual.get_ref().0, usual.span()),
            (None, None) => (1, block.span()),
        };
        if trials == 0 {
            return fault(trials_place, "trials must be at least 1");
        }
        let folds = match &source {
            Source::Files(files) => files.folds().unwrap_or(1),
            Source::Generators(_) => 1,
        };
        let mut degrees = block.list("degree")?;
        if degrees.is_empty() {
            degrees.push(1);
        }
        let mut class_weights = block.class_weights()?;
        if class_weights.len() > 1 {
            return fault(
                block.place("class_weight"),
                "class_weight is no axis of [data]\n  Move it to [[algorithm]], where it is.",
            );
        }
        Ok(Self {
            name: block.one::<String>("part")?.map(Arc::from),
            trials: trials.saturating_mul(folds),
            trials_place,
            degrees,
            class_weight: class_weights.pop().flatten().map(Arc::new),
            source,
        })
    }

    /// The number of cells.
    pub fn count(&self) -> usize {
        let origins = match &self.source {
            Source::Generators(grids) => {
                grids.iter().map(|(_, grid)| grid.size()).fold(0, usize::saturating_add)
            }
            Source::Files(files) => files.count(),
        };
        origins.saturating_mul(self.degrees.len())
    }

    /// Whether it names a file by a relative path.
    pub fn has_relative_file(&self) -> bool {
        matches!(&self.source, Source::Files(files) if files.any_is_relative())
    }

    /// Adds its cells. Files are read from `folder`, but for the first if it is `preloaded`.
    pub fn add_cells(&self, block: Block, reading: Reading, cells: &mut Vec<Cell>) -> Checked<()> {
        let mut add = |origin: Origin, shape: Option<Shape>| {
            for (place, &degree) in self.degrees.iter().enumerate() {
                let (part, class_weight) = (self.name.clone(), self.class_weight.clone());
                let cell = Cell {
                    part,
                    trials: self.trials as u32,
                    degree,
                    class_weight,
                    shape,
                    origin: origin.clone(),
                };
                if let Err(error) = check_degree(&cell) {
                    return fault(
                        block.items("degree").get(place).map_or(block.span(), Spanned::span),
                        error,
                    );
                }
                cells.push(cell);
            }
            Ok(())
        };
        match &self.source {
            Source::Files(files) => files
                .origins(block, reading)?
                .into_iter()
                .try_for_each(|(origin, shape)| add(origin, Some(shape))),
            Source::Generators(grids) => {
                for (name, grid) in grids {
                    for settings in grid.combinations() {
                        let distribution =
                            reading.registry.distribution_with(name, settings.clone());
                        let distribution =
                            distribution.map_err(|refusal| block.refuse(refusal, &settings))?;
                        check_useless(block, &distribution, grids, reading.registry)?;
                        let shape = distribution.shape.or_else(|| probe(&distribution));
                        add(Origin::Synthetic(distribution), shape)?;
                    }
                }
                Ok(())
            }
        }
    }
}

/// What it takes to turn a block into cells.
pub(super) struct Reading<'a> {
    pub registry: &'a Registry,
    pub folder: &'a Path,
    pub preloaded: Option<Training>,
    pub notices: &'a mut Vec<String>,
}

/// Where generators share a block, one may pass over an axis that another has.
fn generators(block: Block, registry: &Registry) -> Checked<Vec<(String, Arc<Grid>)>> {
    let names = block.list::<String>("generator")?;
    let grids = names.into_iter().zip(block.items("generator")).map(|(name, item)| {
        let generator = registry.generator(&name).or_else(|refusal| fault(item.span(), refusal))?;
        Ok((name, Grid::new(&generator.keys, |key| block.values(key))?))
    });
    grids.collect()
}

/// Refuses a key that none of the block's generators takes, unless it states what is so anyway.
fn check_useless(
    block: Block,
    distribution: &Distribution,
    grids: &[(String, Arc<Grid>)],
    registry: &Registry,
) -> Checked<()> {
    let takes = |generator: &GeneratorDeclaration, key: &str| {
        generator.keys.iter().any(|own| own.name == key)
    };
    let is_taken = |key: &str| {
        OWN_KEYS.contains(&key)
            || takes(&distribution.declaration, key)
            || grids.iter().any(|(name, _)| {
                registry.generator(name).is_ok_and(|generator| takes(generator, key))
            })
    };
    for key in block.keys().filter(|key| !is_taken(key)) {
        let is_implied = |item: &Spanned<toml::Value>| {
            plain(item.get_ref()).is_some_and(|value| distribution.implies(key, &value))
        };
        if !registry.generators().any(|generator| takes(generator, key)) {
            return fault(
                block.place(key),
                format!("{key} is for a file, and this block names a generator"),
            );
        } else if !block.items(key).iter().all(is_implied) {
            let names = text::list(grids.iter().map(|(name, _)| name));
            return fault(
                block.place(key),
                format!("the generator {names} has no use for {key}\n  Remove the key."),
            );
        }
    }
    Ok(())
}

/// The shape of one sample. If that cannot be drawn, the runs will fail with the reason.
fn probe(distribution: &Distribution) -> Option<Shape> {
    let train = distribution.sample(0).ok()?.train;
    Some(Shape { rows: train.rows(), features: train.features() })
}

fn check_degree(cell: &Cell) -> Result<(), marginlab_core::Error> {
    let Shape { rows, features } = cell.shape.unwrap_or(Shape { rows: 1, features: 1 });
    let preparation = Preparation { degree: cell.degree, standardize: false };
    let Some(monomials) = preparation.monomials(features)? else { return Ok(()) };
    let is_sparse = cell.file().is_some_and(|file| file.examples.matrix.is_sparse());
    let rows = if is_sparse { 0 } else { rows.max(cell.planned_test_rows()) };
    Matrix::check_size(monomials.count(), monomials.count().saturating_mul(rows))
}
