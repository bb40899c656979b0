"""The peers, each called in the fastest way that we know."""

import contextlib
from typing import Any

import clarabel
import joblib
import mlpack
import numpy as np
import rehline
import snapml
from liblinear import liblinearutil
from scipy import sparse
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, LinearSVC

from .cases import Case, Vector

Plane = tuple[Vector, float]


def plane_of(model: Any, place: int = 0) -> Plane:  # noqa: ANN401
    """The weights and the bias of an estimator, theirs or ours."""
    weights = model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_
    return weights[place].astype(float), float(model.intercept_[place])


def margins(case: Case, plane: Plane) -> Vector:
    """y·score of each row."""
    return np.asarray(case.y * (case.x @ plane[0] + plane[1]))


def perceptron(case: Case, passes: int) -> Plane:
    """scikit-learn makes the textbook's updates."""
    model = Perceptron(shuffle=False, tol=None, max_iter=passes).fit(case.x, case.y)
    return plane_of(model)


def _descent(case: Case, passes: int, **settings: object) -> Plane:
    model = SGDClassifier(
        penalty=None, learning_rate="constant", shuffle=False, tol=None, max_iter=passes, **settings
    ).fit(case.x, case.y)
    return plane_of(model)


def averaged(case: Case, passes: int) -> Plane:
    """The mean of the weights after each visit to a row."""
    return _descent(case, passes, loss="perceptron", eta0=1, average=True)


def with_threshold(case: Case, passes: int, threshold: float) -> Plane:
    """The hinge loss updates up to a score of 1, so a step of 1/θR² makes the same updates."""
    required = threshold * (1 + np.einsum("ij,ij->i", case.x, case.x).max())
    weights, bias = _descent(case, passes, loss="hinge", eta0=1 / required)
    return required * weights, required * bias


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


def worst(signed: Vector, updates: int) -> Vector:
    """PLA on the row with the least y·score, from signed, lifted rows."""
    weights = np.zeros(signed.shape[1])
    for _ in range(updates):
        margins = signed @ weights
        row = margins.argmin()
        if margins[row] > 0:
            break
        weights += signed[row]
    return weights


def smooth(signed: Vector, steps: int) -> Vector:
    """Soheili and Peña's smooth perceptron, from signed, lifted rows."""
    radius = np.sqrt(np.einsum("ij,ij->i", signed, signed).max())

    def softmax_mean(weights: Vector, smoothing: float) -> tuple[Vector, float]:
        margins = signed @ weights
        least = margins.min()
        # Subnormal shares would slow the product down.
        shares = np.exp(np.maximum((least - margins) / (smoothing * radius), -60))
        return shares @ signed / (shares.sum() * radius), least

    w: Vector = signed.mean(axis=0) / radius
    smoothing = 2.0
    p, least = softmax_mean(w, smoothing)
    q = p
    for step in range(steps):
        if least > 0:
            break
        t = 2 / (step + 3)
        w, smoothing = (1 - t) * (w + t * q) + t * t * p, (1 - t) * smoothing
        p, least = softmax_mean(w, smoothing)
        q = (1 - t) * q + t * p
    return w


def fewest_errors(case: Case) -> int:
    """Turns a line about each row. It is right only where no three rows lie on a line."""
    (across, up), positive = np.ascontiguousarray(case.x.T), case.y > 0
    fewest = others = len(positive) - 1
    for pivot in range(len(positive)):
        right, rise = np.delete(across, pivot) - across[pivot], np.delete(up, pivot) - up[pivot]
        wrong = (right > 0) != np.delete(positive, pivot)
        errors = wrong.sum() + np.cumsum(1 - 2 * wrong[np.argsort(rise / right)])
        fewest = min(fewest, errors.min(), others - errors.max())
    return int(fewest)


def libsvm(case: Case, c: float, tolerance: float) -> Plane:
    """SMO, with a free bias."""
    model = SVC(kernel="linear", C=c, tol=tolerance, cache_size=2000).fit(case.x, case.y)
    return plane_of(model)


def liblinear(case: Case, c: float, tolerance: float, bias_scale: float = 1) -> Plane:
    """Dual coordinate descent, with a penalised bias."""
    model = LinearSVC(
        loss="hinge", C=c, tol=tolerance, max_iter=10**8, intercept_scaling=bias_scale, random_state=0
    )
    model.fit(case.x, case.y)
    return plane_of(model)


def multicore_rows(x: Any, labels: Vector) -> Any:  # noqa: ANN401
    """The rows in LIBLINEAR's own format, with a bias."""
    rows = liblinearutil.problem(labels, sparse.csr_matrix(x))
    rows.set_bias(1)
    return rows


def multicore_liblinear(rows: Any, c: float, cores: int, tolerance: float) -> list[Plane]:  # noqa: ANN401
    """Each of several classes against the rest, by rising label, with all cores on each in turn."""
    model = liblinearutil.train(rows, f"-s 3 -B 1 -c {c} -e {tolerance} -m {cores} -q")
    weights = np.ctypeslib.as_array(model.w, (model.get_nr_feature() + 1, model.get_nr_class())).copy()
    return [(weights[:-1, place], float(weights[-1, place])) for place in np.argsort(model.get_labels())]


def grid_search(x: Any, y: Vector, cores: int) -> Any:  # noqa: ANN401
    """LIBLINEAR over marginlab's values of C. Each fit ends after 1,000 passes, converged or not."""
    search = GridSearchCV(LinearSVC(loss="hinge"), {"C": np.logspace(-3, 4, 8)}, cv=5, n_jobs=cores)
    # Forked workers need not import scikit-learn again.
    with joblib.parallel_config(backend="multiprocessing"):
        return search.fit(x, y).best_estimator_


def rehline_svm(lifted: Vector, y: Vector, c: float, tolerance: float) -> Plane:
    """Dual coordinate descent, with a penalised bias, through the solver's thinnest interface."""
    slopes, offsets = -c * y[None, :], np.full((1, len(y)), c)
    found = rehline.ReHLine_solver(lifted, slopes, offsets, max_iter=10**8, tol=tolerance, verbose=0)
    return found.beta[:-1], found.beta[-1]


def snap(case: Case, c: float, passes: int) -> Plane:
    """Snap ML's dual coordinate descent in single precision, with a penalised bias."""
    model = snapml.SupportVectorMachine(
        regularizer=1 / c, max_iter=passes, tol=0.0, fit_intercept=True, random_state=0
    )
    # It prints a warning at a large C.
    with contextlib.redirect_stdout(None):
        return plane_of(model.fit(case.x, case.y))


def conic(case: Case, c: float | None, tolerance: float) -> Plane | None:
    """Clarabel's interior-point method on the primal problem, with its columns scaled.

    Without `c` the margin is hard, and None says that the classes overlap.
    """
    rows, features = case.x.shape
    lifted = sparse.csc_matrix(case.lifted())
    scales = abs(lifted).max(axis=0).toarray().ravel()
    scales[scales == 0] = 1
    constraints = -sparse.diags(case.y) @ lifted @ sparse.diags(1 / scales)
    limits, prices = -np.ones(rows), np.zeros(features + 1)
    if c is not None:
        slack = -sparse.identity(rows)
        constraints = sparse.bmat([[constraints, slack], [None, slack]])
        limits, prices = np.concatenate([limits, np.zeros(rows)]), np.concatenate([prices, np.full(rows, c)])
    curvature = sparse.diags(np.pad(scales[:-1] ** -2, (0, len(prices) - features)), format="csc")
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.tol_gap_abs, settings.tol_gap_rel, settings.tol_feas = 1e-12, tolerance, tolerance
    cones = [clarabel.NonnegativeConeT(len(limits))]
    found = clarabel.DefaultSolver(curvature, prices, constraints.tocsc(), limits, cones, settings).solve()
    if found.status == clarabel.SolverStatus.PrimalInfeasible:
        return None
    solution = np.array(found.x[: features + 1]) / scales
    return solution[:-1], solution[-1]
