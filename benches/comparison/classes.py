"""Several classes on one core: fitting pairs, inspecting them, and predicting."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import marginlab
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.svm import SVC, LinearSVC

from . import cases
from .cases import Setup, Vector
from .results import Result
from .timing import Contest, apart, ours, race

Labels = NDArray[Any]

LIMIT = 30.0
# SVC stops at a looser tolerance, and gives a tied vote to the earlier class.
LEAST_AGREEMENT = 0.97


def _blobs(setup: Setup, classes: int, rows_each: int, features: int) -> tuple[str, Vector, Labels]:
    """Gaussian classes of about unit length, of which the nearest overlap."""
    name = f"{classes} classes of {rows_each} rows × {features}"
    rng, labels = setup.rng(name), np.arange(classes * rows_each) % classes
    centres = rng.normal(size=(classes, features)) * 5 / np.sqrt(features)
    return name, (centres[labels] + rng.normal(size=(len(labels), features))) / np.sqrt(features), labels


def _embeddings(setup: Setup) -> Iterator[tuple[str, Vector, Labels]]:
    if setup.embeddings:
        saved = np.load(setup.embeddings)
        x, labels = saved["X"].astype(float), np.unique(saved["y"], return_inverse=True)[1]
        yield f"{len(x):,} × {x.shape[1]} real embeddings, {labels.max() + 1} classes", x, labels


def _fit(x: Vector, labels: Labels, c: float) -> Result:
    seconds, model = ours(partial(marginlab.SoftSVM(C=c, multiclass="pairs").fit, x, labels))
    assert model.status_ == "optimal", f"marginlab ended {model.status_}"
    some = x[:: 1 + len(x) // 300]

    def agrees(theirs: SVC) -> bool:
        return bool(np.mean(theirs.predict(some) == model.predict(some)) >= LEAST_AGREEMENT)

    fit = partial(SVC(kernel="linear", C=c, break_ties=True).fit, x, labels)
    return Result(seconds, race({"SVC": ([fit], agrees)}, LIMIT))


def _inspect(x: Vector, labels: Labels) -> Result:
    """The peer fits every pair at its default C, which is less than deciding whether it is separable."""
    seconds, facts = ours(partial(marginlab.inspect, x, labels))
    assert all(pair.separable is not None for pair in facts.pairs), "marginlab left a pair undecided"
    fit = partial(SVC(kernel="linear").fit, x, labels)
    return Result(seconds, race({"SVC": ([fit], lambda _: True)}, LIMIT))


def _predict(x: Any, labels: Labels, new: Any, multiclass: Literal["pairs", "rest"]) -> Result:  # noqa: ANN401
    """The peer has marginlab's planes against the rest, in its own layout. Pairs are many more planes."""
    rest = apart(partial(marginlab.SoftSVM(multiclass="rest", tol=1e-3).fit, x, labels))
    peer = LinearSVC()
    peer.coef_, peer.intercept_, peer.classes_ = np.asfortranarray(rest.coef_), rest.intercept_, rest.classes_
    if multiclass == "pairs":
        model = apart(partial(marginlab.SoftSVM(multiclass="pairs", tol=1e-3).fit, x, labels))
    else:
        model = rest
    seconds, expected = ours(partial(model.predict, new))[0], apart(partial(rest.predict, new))

    def agrees(theirs: Vector) -> bool:
        return bool(np.mean(theirs == expected) >= LEAST_AGREEMENT)

    return Result(seconds, race({"LinearSVC": ([partial(peer.predict, new)], agrees)}, LIMIT))


def _hashed_text(setup: Setup, rows: int, classes: int) -> tuple[Any, Labels]:
    """Thirty words a row among 2²⁰ features. Each class prefers words of its own."""
    rng, labels = setup.rng("hashed text"), np.arange(rows) % classes
    words = (20_000 ** rng.random((rows, 30))).astype(np.int64)
    words[:, :5] = words[:, :5] % 50 + 50 * labels[:, None]
    columns = rng.integers(2**20, size=20_000)[words].ravel()
    x = sparse.csr_matrix((np.full(columns.size, 0.2), columns, np.arange(rows + 1) * 30), (rows, 2**20))
    x.sum_duplicates()
    return x, labels


def classes(setup: Setup) -> Iterator[Contest]:
    """From ten classes to some hundreds."""
    x, labels = cases.mnist(setup)
    digits = f"{len(x):,} × {x.shape[1]} MNIST", x, labels
    drawn = [_blobs(setup, 20, setup.size(200, 400), 16), _blobs(setup, 150, setup.size(60, 90), 256)]
    yield "pairs", digits[0], partial(_fit, x, labels, 0.05)
    for name, x, labels in [*drawn, *_embeddings(setup)]:
        yield "pairs", name, partial(_fit, x, labels, 1.0)
    for shape in [(300, 10, 4), (300, 20, 32), (200, 20, 256)]:
        name, x, labels = _blobs(setup, *shape)
        yield "inspect-pairs", name, partial(_inspect, x, labels)
    for name, x, labels in [digits, *drawn, *_embeddings(setup)]:
        new = np.resize(x, (setup.size(30_000), x.shape[1]))
        yield "predict-rest", name, partial(_predict, x, labels, new, "rest")
        yield "predict-pairs", name, partial(_predict, x, labels, new, "pairs")
    x, labels = _hashed_text(setup, setup.size(30_000), 20)
    name = "hashed text, 20 classes"
    yield "predict-rest", name, partial(_predict, x[:2000], labels[:2000], x, "rest")
    yield "predict-row", name, partial(_predict, x[:2000], labels[:2000], x[-1], "rest")
