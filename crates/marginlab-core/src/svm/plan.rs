//! The plan: which stages a problem gets, in which order, and with how much work each.
//!
//! Stages go from the cheapest to the surest. Each may spend about what the next would cost, so a
//! wrong guess at the best one costs a small factor and never the answer. Only the speed depends on
//! the constants here.

use super::Bias;
use super::methods::interior;
use super::presolve::{FEW, WIDE};
use super::problem::Problem;
use super::reduce::{row_space, working_set};
use crate::normal::DenseCholesky;
use crate::watch::flop_work;
use crate::{Matrix, Stage};

/// Memory. The most values in the active-set method's basis, for sparse rows.
const MAX_SPARSE_BASIS: f64 = (1 << 22) as f64;
/// Memory. The most features of sparse rows that get the two dense matrices of Newton's method.
const MAX_NEWTON_FEATURES: usize = 2048;

/// Up to so many rows the active-set method gets a try, unless C·‖x‖² is under this: many
/// weights are then at their caps.
const SMALL: (usize, f64) = (256, 0.2);

/// Up to this C·‖x‖² most α reach their bound within a few passes of coordinate descent, and it is
/// worth trying from so many features.
const LOW_C: (f64, usize) = (20.0, 24);
/// The same for tall data, which suits Newton's method.
const LOW_C_IF_TALL: (f64, usize) = (1.0, 48);
/// Under any C it is tried from [`FEW`] features on, if there are under so many rows for each.
const SQUARE: usize = 8;
/// Where it suits the rows, coordinate descent costs about so many passes.
const DESCENT_PASSES: f64 = 60.0;

/// The usual number of Newton steps, and of passes over the rows beside them.
const NEWTON_STEPS: f64 = 100.0;
const NEWTON_PASSES: f64 = 30.0;
/// Its matrices cost one product of the rows and so many times rank³, at so many times a pass's speed.
const NEWTON_CUBES: f64 = 6.0;
const PRODUCT_SPEED: f64 = 10.0;
/// A method that cannot forecast its own work may take so many times the next one's.
const PATIENCE: f64 = 2.0;
/// The usual number of interior-point iterations, and what each costs: so many passes, and so much
/// work however small the problem is.
const INTERIOR_ITERATIONS: f64 = 20.0;
const ITERATION_PASSES: f64 = 16.0;
const ITERATION_OVERHEAD: f64 = 1e5;
/// With fewer features, even a full factor costs too little to be worth foreseeing.
const FILL_FEATURES: usize = 4000;
/// Where no factor fits, conjugate gradients can take so many times the expected work.
const MOST_SLOWDOWN: f64 = 300.0;

/// The work that a stage may do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Budget {
    Unlimited,
    Work(f64),
    /// What the fill-in of a sparse factor adds to the interior-point method's work. Finding that
    /// out takes an ordering, so it waits until the stage is reached.
    FillIn,
}

impl Budget {
    /// None if the stage is not worth starting.
    pub fn work(self, problem: &Problem) -> Option<f64> {
        match self {
            Self::Unlimited => Some(f64::INFINITY),
            Self::Work(work) => Some(work),
            Self::FillIn => {
                let expected = interior_work(problem.data);
                let fill = INTERIOR_ITERATIONS * interior::factorisation_work(problem)?;
                (fill > expected).then(|| fill.min(MOST_SLOWDOWN * expected))
            }
        }
    }
}

/// The stages for `problem`, whose rows the methods will read as `data`. `earlier` are the stages
/// that it took under a lower C: if that needed the interior-point method, so will this.
pub(super) fn plan(problem: &Problem, data: &Matrix, earlier: &[Stage]) -> Vec<(Stage, Budget)> {
    use Budget::{FillIn, Unlimited, Work};
    use Stage::*;

    let (rows, features) = (data.rows(), data.features());
    let (rank, is_hard, is_dense) = (rows.min(features), problem.is_hard(), !data.is_sparse());
    let (interior_work, newton_work) = (interior_work(data), newton_work(data));
    // Under a lifted bias all rows may be at their bounds, and the basis cannot be empty.
    let has_basis = is_hard || problem.bias == Bias::Free;
    let basis_fits = has_basis && (is_dense || features as f64 * rank as f64 <= MAX_SPARSE_BASIS);
    let newton_fits = is_dense
        || (features <= MAX_NEWTON_FEATURES
            && NEWTON_STEPS * DenseCholesky::work(features) <= interior_work);
    // The active-set method takes a step for each support vector, and here there cannot be many.
    let is_active_set_first = basis_fits && if is_hard { rank } else { rows.max(features) } < FEW;

    let scaled_c = problem.typical_cap * problem.squared_norm;
    let is_tall = (features as f64).powi(2) < 2.0 * rows as f64;
    let (low_c, least_features) = if is_tall { LOW_C_IF_TALL } else { LOW_C };
    let is_low_c = scaled_c <= low_c && features >= least_features;
    let is_square = features >= FEW && rows / SQUARE < features;
    let suits_descent = is_low_c || is_square || (is_dense && features >= WIDE);

    let mut plan = Vec::with_capacity(16);
    if is_active_set_first {
        plan.push((ActiveSet, Unlimited));
    } else if basis_fits && is_dense && rows <= SMALL.0 && scaled_c >= SMALL.1 && !is_low_c {
        let next =
            if suits_descent { DESCENT_PASSES * data.pass_work() } else { PATIENCE * newton_work };
        plan.push((ActiveSet, Work(next)));
    }
    if is_hard && !is_dense {
        plan.extend([(Duplicates, Unlimited), (Peeling, Unlimited)]);
    }
    if earlier.contains(&InteriorPoint) {
        // A higher C will need it too.
        plan.clear();
    } else if newton_fits {
        plan.extend(suits_descent.then_some((CoordinateDescent, Work(newton_work))));
        let newton = match (row_space::pays(data), working_set::pays(data)) {
            (true, _) => RowSpace,
            (false, true) => WorkingSet,
            (false, false) => Newton,
        };
        plan.push((newton, Work(PATIENCE * interior_work)));
    } else {
        plan.push((CoordinateDescent, Work(interior_work)));
        plan.extend((features >= FILL_FEATURES).then_some((CoordinateDescent, FillIn)));
    }
    if is_hard && basis_fits && !is_active_set_first {
        // Where features are nearly dependent, only the active-set method keeps enough digits.
        plan.extend((is_dense && rows > features).then_some((Whitening, Work(interior_work))));
        let budget = if is_dense { Work(PATIENCE * interior_work) } else { Unlimited };
        plan.extend([(InteriorPoint, budget), (ActiveSet, Unlimited)]);
    } else {
        plan.push((InteriorPoint, Unlimited));
    }
    plan.extend((is_hard && basis_fits).then_some((ScaledActiveSet, Unlimited)));
    plan
}

/// Roughly the work of Newton's method: its passes, one product of the rows, and its factorisations.
fn newton_work(data: &Matrix) -> f64 {
    let (values, rank) = (data.stored_values() as f64, data.rows().min(data.features()) as f64);
    let products = if data.is_sparse() { 0.0 } else { values * rank } + NEWTON_CUBES * rank.powi(3);
    (NEWTON_PASSES + products / (PRODUCT_SPEED * values)) * data.pass_work()
}

/// Roughly the work of the interior-point method, if its factor does not fill in.
fn interior_work(data: &Matrix) -> f64 {
    let (rows, values) = (data.rows() as f64, data.stored_values() as f64);
    let matrix = if data.is_sparse() {
        values * values / (2.0 * rows)
    } else {
        let rank = data.rows().min(data.features());
        flop_work(values * rank as f64) + DenseCholesky::work(rank)
    };
    let passes = ITERATION_PASSES * data.pass_work() + interior::ITERATION_ROW_WORK * rows;
    INTERIOR_ITERATIONS * (matrix + passes + ITERATION_OVERHEAD)
}
