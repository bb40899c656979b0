"""Whole jobs on all cores: ten classes, and the choice of C."""

import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

import marginlab
import numpy as np

from . import cases, rivals, svms
from .cases import Case, Setup, Vector
from .results import Result
from .rivals import Plane, margins, plane_of
from .timing import CORES, Contest, Peer, on_all_cores, ours, race

SEARCH_LIMIT = 20.0


def _ten_classes(x: Vector, labels: Vector, c: float, limit: float) -> Result:
    """The peers share the classes out over the cores, and each class must pass the usual check."""
    seconds, model = ours(
        partial(marginlab.SoftSVM(C=c, multiclass="rest", n_jobs=CORES).fit, x, labels), CORES
    )
    loose, rough = ours(
        partial(marginlab.SoftSVM(C=c, tol=svms.PEERS_GAP, multiclass="rest", n_jobs=CORES).fit, x, labels),
        CORES,
    )
    assert np.all(np.asarray(model.status_) == "optimal"), f"marginlab ended {model.status_}"
    tasks = [Case("", x, np.where(labels == label, 1.0, -1.0)) for label in model.classes_]
    for place, task in enumerate(tasks):
        free = svms.near(task, c, plane_of(model, place), penalised=False)
        assert free(plane_of(rough, place)), "marginlab missed the peers' gap"
    checks = [svms.penalised_check(task, c) for task in tasks]
    ladders = [svms.descents(task, c) for task in tasks]

    def solve(name: str, step: int) -> list[Plane]:
        return on_all_cores(lambda place: ladders[place][name][step](), range(len(tasks)))

    def agrees(planes: list[Plane]) -> bool:
        return all(map(operator.call, checks, planes))

    peers: dict[str, Peer] = {
        name: ([partial(solve, name, step) for step in range(len(ladders[0][name]))], agrees)
        for name in sorted(ladders[0])
    }
    multicore = partial(rivals.multicore_liblinear, rivals.multicore_rows(x, labels), c, CORES)
    peers["Multi-core LIBLINEAR"] = (svms.ladder(multicore), agrees)
    return Result(seconds, race(peers, svms.patience(seconds, limit), CORES), loose)


def _choice_of_c(train: Case, test: Case) -> Result:
    """The folds differ, so the two models must be as good as each other on rows that neither saw."""
    seconds, model = ours(partial(marginlab.SoftSVM(C="cv", n_jobs=CORES).fit, train.x, train.y), CORES)

    def agrees(theirs: Any) -> bool:  # noqa: ANN401
        errors = [np.mean(margins(test, plane_of(side)) <= 0) for side in (model, theirs)]
        allowed = 3 * np.sqrt(sum(error * (1 - error) for error in errors) / len(test.y))
        assert errors[0] <= errors[1] + allowed, f"marginlab's test error is higher: {errors}"
        return bool(errors[1] <= errors[0] + allowed)

    search = partial(rivals.grid_search, train.x, train.y, CORES)
    return Result(seconds, race({"GridSearchCV": ([search], agrees)}, max(SEARCH_LIMIT, 2 * seconds), CORES))


def whole(setup: Setup) -> Iterator[Contest]:
    """Cross-validation learns from half of each data set, and is tested on the other half."""
    x, labels = cases.mnist(setup)
    for c in (0.01, 0.1):
        name = f"{len(x):,} × {x.shape[1]} MNIST, C = {c:g}"
        yield "classes", name, partial(_ten_classes, x, labels, c, 2 * setup.limit)
    rows = setup.size(8000, 12_000)
    for case in (
        list(cases.digits(setup))[-1],
        cases.gaussian(setup, (rows, 30), "noisy"),
        cases.words(setup, (rows, 2 * rows), "word-like"),
    ):
        half = len(case.y) // 2
        train, test = Case("", case.x[:half], case.y[:half]), Case("", case.x[half:], case.y[half:])
        yield "cv", f"half of {case.name}", partial(_choice_of_c, train, test)
