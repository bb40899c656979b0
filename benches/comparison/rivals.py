"""The peers. Each returns weights and a bias."""

import clarabel
import mlpack
import numpy as np
import rehline
import sklearn
from scipy import sparse
from sklearn.linear_model import Perceptron
from sklearn.svm import SVC, LinearSVC

from .cases import Case, Vector

Plane = tuple[Vector, float]

# marginlab's time leaves out the checks made when a data set is built, so theirs does too.
sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def perceptron(case: Case, passes: int) -> Plane:
    """scikit-learn makes the textbook's updates."""
    model = Perceptron(shuffle=False, tol=None, max_iter=passes).fit(case.x, case.y)
    return model.coef_[0], model.intercept_[0]


def mlpack_perceptron(case: Case) -> Plane:
    """mlpack keeps weights for each class and breaks ties its own way, so its updates may differ."""
    model = mlpack.perceptron(training=case.x, labels=(case.y > 0).astype(np.uint64), max_iterations=10**9)
    found = model["output_model"].get_cpp_params()["PerceptronModel"]
    # It numbers the classes in the order in which it meets them.
    signs = 2.0 * found["map"].ravel() - 1
    return signs @ found["p"]["weights"], float(signs @ found["p"]["biases"].ravel())


def pocket(
    signed: Vector, y: Vector, updates: int, rng: np.random.Generator | None = None
) -> tuple[Vector, Vector]:
    """The pocket's weights and the last ones, from signed, lifted rows. Cyclic, or else random."""
    weights, margins = np.zeros(signed.shape[1]), np.zeros(len(y))
    best, fewest, cursor = weights, len(y) + 1, 0
    for _ in range(updates):
        mistakes = np.flatnonzero(margins <= 0)
        if not len(mistakes):
            break
        row = mistakes[
            (rng.integers(len(mistakes)) if rng else mistakes.searchsorted(cursor)) % len(mistakes)
        ]
        weights, cursor = weights + signed[row], row + 1
        margins = signed @ weights
        errors = np.count_nonzero(margins < 0)
        if errors < fewest:
            ties = y[margins == 0]
            errors += np.count_nonzero(ties > 0)
            if errors < fewest:
                best, fewest = weights, int(errors)
    return (best if (margins <= 0).any() else weights), weights


def libsvm(case: Case, c: float, tolerance: float) -> Plane:
    """SMO, with a free bias."""
    model = SVC(kernel="linear", C=c, tol=tolerance, cache_size=2000).fit(case.x, case.y)
    weights = model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_
    return weights[0], model.intercept_[0]


def liblinear(case: Case, c: float, tolerance: float, bias_scale: float = 1) -> Plane:
    """Dual coordinate descent, with a penalised bias."""
    model = LinearSVC(
        loss="hinge", C=c, tol=tolerance, max_iter=10**8, intercept_scaling=bias_scale, random_state=0
    )
    model.fit(case.x, case.y)
    return model.coef_[0], model.intercept_[0]


def rehline_svm(lifted: Vector, y: Vector, c: float, tolerance: float) -> Plane:
    """Dual coordinate descent, with a penalised bias, through the solver's thinnest interface."""
    slopes, offsets = -c * y[None, :], np.full((1, len(y)), c)
    found = rehline.ReHLine_solver(lifted, slopes, offsets, max_iter=10**8, tol=tolerance, verbose=0)
    return found.beta[:-1], found.beta[-1]


def conic(case: Case, c: float | None, tolerance: float) -> Plane:
    """Clarabel's interior-point method on the primal problem; a hard margin without `c`."""
    rows, features = case.x.shape
    constraints = -sparse.diags(case.y) @ sparse.csr_matrix(case.lifted())
    limits, prices = -np.ones(rows), np.zeros(features + 1)
    if c is not None:
        slack = -sparse.identity(rows)
        constraints = sparse.bmat([[constraints, slack], [None, slack]])
        limits, prices = np.concatenate([limits, np.zeros(rows)]), np.concatenate([prices, np.full(rows, c)])
    curvature = sparse.diags((np.arange(len(prices)) < features).astype(float), format="csc")
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.tol_gap_rel = settings.tol_feas = tolerance
    cones = [clarabel.NonnegativeConeT(len(limits))]
    solution = np.array(
        clarabel.DefaultSolver(curvature, prices, constraints.tocsc(), limits, cones, settings).solve().x
    )
    return solution[:features], solution[features]
