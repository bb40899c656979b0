//! Whether rows are separable, and by what margin.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, ensure};
use marginlab_core::svm::{DualWeights, HardSvm, Separability};
use marginlab_core::theory::{self, Novikoff};
use marginlab_core::{DatasetView, Hyperplane, LARGEST_VALUE, Label, Monitor, Progress, Solver};
use marginlab_io::text::count;
use rayon::prelude::*;
use serde::Serialize;

use super::{MANY_CLASSES, Multiclass, Prepared, Problem};

/// The facts of a data set. The manual's page on commands explains each.
#[derive(Clone, Debug, Default, Serialize)]
#[allow(missing_docs, reason = "the fields are the keys of `inspect --json`")]
pub struct Inspection {
    pub rows: usize,
    pub features: usize,
    pub classes: Vec<String>,
    pub positive: Option<usize>,
    pub negative: Option<usize>,
    pub separable: Option<bool>,
    pub radius: f64,
    pub rho: Option<f64>,
    pub rho_upper: Option<f64>,
    pub bound: Option<f64>,
    pub update_bound: Option<f64>,
    pub svm_margin: Option<f64>,
    pub svm_margin_upper: Option<f64>,
    pub margin_at_most: Option<f64>,
    pub witness: Option<Witness>,
    pub pairs: Option<Vec<Pair>>,
    pub stopped: bool,
    pub functional_margin: Option<f64>,
    pub geometric_margin: Option<f64>,
    pub canonical_weights: Option<Vec<f64>>,
    pub canonical_bias: Option<f64>,
    /// The widest plane in the source's units, and its support vectors.
    #[serde(skip)]
    pub widest: Option<(Hyperplane, Vec<usize>)>,
}

/// A point in both classes' convex hulls.
#[derive(Clone, Debug, Serialize)]
pub struct Witness {
    /// The rows that it is made of, rising.
    pub rows: Vec<usize>,
    /// Their weights, which sum to 1 in each class.
    pub weights: Vec<f64>,
}

impl Witness {
    /// From the dual weights of rows that `is_positive` tells apart.
    pub fn new(dual: &DualWeights, is_positive: impl Fn(usize) -> bool) -> Self {
        let mut totals = [0.0; 2];
        for &(row, weight) in dual.entries() {
            totals[usize::from(is_positive(row))] += weight;
        }
        let shares = dual
            .entries()
            .iter()
            .map(|&(row, weight)| (row, weight / totals[usize::from(is_positive(row))]));
        let (rows, weights) = shares.unzip();
        Self { rows, weights }
    }
}

/// Two of several classes, on their own rows.
#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    /// Their labels.
    pub classes: [String; 2],
    /// Their numbers.
    #[serde(skip)]
    pub numbers: [usize; 2],
    /// Whether a plane separates them, where that was proved or disproved.
    pub separable: Option<bool>,
    /// The widest margin between them.
    pub svm_margin: Option<f64>,
}

/// Decides separability, and measures the margins and bounds. `classes` has each class's label. A
/// `given` plane, in the source's units, is measured too. With `passes`, it adds the most updates
/// that PLA can make in so many.
pub fn inspect(
    prepared: &Prepared,
    classes: Vec<String>,
    given: Option<&Hyperplane>,
    passes: Option<u64>,
    monitor: &dyn Monitor,
) -> Result<Inspection> {
    ensure!(passes != Some(0), "passes must be at least 1");
    let stopped = AtomicBool::new(false);
    let monitor = &|progress: Progress| {
        let flow = monitor.poll(progress);
        stopped.fetch_or(flow.is_break(), Relaxed);
        flow
    };
    // Of several classes only a problem against the rest has all the rows.
    let data = prepared.data(Problem { negative: None, positive: 1 })?;
    let mut facts = Inspection {
        rows: data.rows(),
        features: data.features(),
        classes,
        radius: theory::radius(&data),
        ..Inspection::default()
    };
    given.iter().try_for_each(|plane| facts.measure(plane, prepared))?;
    if prepared.class_count() == 2 {
        facts.of_two_classes(prepared, &data, passes, monitor)?;
    } else {
        ensure!(
            passes.is_none(),
            "the bound on passes is for two classes\n  Pick one against the rest with --positive."
        );
        facts.of_pairs(prepared, monitor)?;
    }
    facts.stopped = stopped.load(Relaxed);
    Ok(facts)
}

impl Inspection {
    fn of_two_classes(
        &mut self,
        prepared: &Prepared,
        data: &DatasetView,
        passes: Option<u64>,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        // The SVM's margin is the same wherever the origin is, so sparse rows can stay sparse for it.
        let seen = prepared.seen(false)?;
        let found = HardSvm::default()
            .solve(&prepared.problem(seen.matrix, Problem::TWO_CLASSES, None)?, monitor)
            .separability;
        let same_rows = seen.matrix.is_sparse() == data.is_sparse();
        let known = if same_rows || found.plane().is_none() { Some(&found) } else { None };
        let novikoff = Novikoff::measure(data, 1.0, known, monitor);
        let (margin, rho) = (found.margin(), novikoff.rho());
        let undecided = if found.is_separable().is_none() { found.margin_at_most() } else { None };

        self.positive = Some(data.count(Label::Positive));
        self.negative = Some(data.count(Label::Negative));
        self.separable = found.is_separable();
        self.rho = rho.map(|rho| rho.lower);
        self.rho_upper = rho.map(|rho| rho.upper).or(undecided);
        self.bound = novikoff.bound();
        self.update_bound =
            passes.and_then(|_| theory::update_bound(data, &novikoff, 1.0, 0.0, passes, monitor));
        self.svm_margin = margin.map(|margin| margin.lower);
        self.svm_margin_upper = margin.map(|margin| margin.upper).or(undecided);
        self.margin_at_most = found.margin_at_most();
        match found {
            Separability::Separable { plane, dual, .. } => {
                let plane = match seen.scales {
                    Some(scales) => scales.restore(plane),
                    None => plane,
                };
                self.widest = Some((plane, dual.support_vectors().collect()));
            }
            Separability::Overlapping { witness, .. } => {
                self.witness =
                    Some(Witness::new(&witness, |row| data.labels()[row] == Label::Positive));
            }
            Separability::Undecided { .. } | Separability::OneClass { .. } => {}
        }
        Ok(())
    }

    fn of_pairs(&mut self, prepared: &Prepared, monitor: &dyn Monitor) -> Result<()> {
        let matrix = prepared.seen(false)?.matrix;
        let pair = |problem: Problem| {
            let numbers =
                [problem.negative.unwrap_or(0), problem.positive].map(|class| class as usize);
            let classes = numbers.map(|class| self.classes[class].clone());
            let mut pair = Pair { classes, numbers, separable: None, svm_margin: None };
            if monitor.poll(Progress::default()).is_continue() {
                let data = prepared.problem(matrix, problem, None)?;
                let found = HardSvm::default().solve(&data, monitor).separability;
                pair.separable = found.is_separable();
                pair.svm_margin = found.margin().map(|margin| margin.lower);
            }
            Ok(pair)
        };
        let reduction = prepared.reduction(Some(Multiclass::Pairs), MANY_CLASSES, None);
        let problems = Vec::from_iter(reduction.problems());
        let pairs: Vec<Pair> = problems.into_par_iter().map(pair).collect::<Result<_>>()?;
        self.separable = all_separable(pairs.iter().map(|pair| pair.separable));
        self.pairs = Some(pairs);
        Ok(())
    }

    fn measure(&mut self, plane: &Hyperplane, prepared: &Prepared) -> Result<()> {
        ensure!(
            prepared.class_count() == 2,
            "a plane parts two classes, and there are {}\n  Pick one against the rest with --positive.",
            prepared.class_count()
        );
        ensure!(
            plane.weights.len() == self.features,
            "--weights has {}, and the data has {}",
            count(plane.weights.len(), "value"),
            count(self.features, "feature")
        );
        ensure!(
            plane.weights.iter().chain([&plane.bias]).all(|value| value.abs() <= LARGEST_VALUE),
            "--weights and --bias must be finite numbers within ±{LARGEST_VALUE:e}"
        );
        ensure!(plane.norm() > 0.0, "--weights are all zero, which is no plane");
        let data = prepared.problem(prepared.features(), Problem::TWO_CLASSES, None)?;
        let canonical = plane.canonical(&data);
        self.functional_margin = Some(plane.functional_margin(&data));
        self.geometric_margin = plane.geometric_margin(&data);
        self.canonical_bias = canonical.as_ref().map(|plane| plane.bias);
        self.canonical_weights = canonical.map(|plane| plane.weights);
        Ok(())
    }
}

/// False if any verdict is, true if all are, and otherwise unknown.
pub fn all_separable(verdicts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let verdicts = Vec::from_iter(verdicts);
    if verdicts.contains(&Some(false)) { Some(false) } else { verdicts.into_iter().min().flatten() }
}
