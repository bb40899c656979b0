"""The perceptron family against its peers, which must make the very same updates."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import marginlab
import numpy as np

from . import cases, rivals
from .cases import Case, Setup, Vector
from .results import Result
from .rivals import Plane, margins, plane_of
from .timing import Contest, Peer, apart, ours, race

# These peers do a known amount of work, so they are waited for: this many times the usual limit.
PATIENCE = 3
UNCAPPED = 10**9
PASSES = 10
THRESHOLD = 0.01


def _fit(model: Any, case: Case) -> tuple[float, Any]:  # noqa: ANN401
    return ours(partial(model.fit, case.x, case.y))


def _same(model: Any, plane: Plane) -> bool:  # noqa: ANN401
    """Other weights are a failure of the comparison, and no mere miss."""
    mine, theirs = np.append(*plane_of(model)), np.append(*plane)
    assert np.linalg.norm(mine - theirs) <= 1e-7 * np.linalg.norm(mine), "the weights differ"
    return True


def _loops(case: Case, model: Any, loop: Callable[[Vector], Vector]) -> dict[str, Peer]:  # noqa: ANN401
    """A NumPy loop in both layouts, since the faster one depends on the shape."""
    signed = case.y[:, None] * case.dense().lifted()
    layouts = {"NumPy, by columns": np.asfortranarray(signed), "NumPy": signed}
    return {
        name: ([partial(loop, rows)], lambda found: _same(model, (found[:-1], found[-1])))
        for name, rows in layouts.items()
    }


def _budget(case: Case, most: int) -> int:
    """Updates that cost a pass each, as many as a peer makes in a second or two."""
    return int(np.clip(2e9 / case.x.size, 200, most))


def _passes(model: Any, case: Case) -> int:  # noqa: ANN401
    return math.ceil(int(model.n_rows_scored_) / len(case.y))


def _pla(case: Case, limit: float) -> Result:
    seconds, model = _fit(marginlab.Perceptron(order="cyclic", max_updates=UNCAPPED), case)
    assert margins(case, plane_of(model)).min() > 0, "marginlab did not separate the rows"
    dense, passes = case.dense(), _passes(model, case)
    peers: dict[str, Peer] = {
        "scikit-learn": ([partial(rivals.perceptron, dense, passes)], partial(_same, model)),
        "mlpack": ([partial(rivals.mlpack_perceptron, dense)], lambda plane: margins(case, plane).min() >= 0),
    }
    return Result(seconds, race(peers, limit))


def _pocket(case: Case, limit: float) -> Result:
    updates = _budget(case, 10_000)
    seconds, model = _fit(marginlab.Pocket(order="cyclic", max_updates=updates), case)
    textbook = marginlab.Pocket(order="cyclic", max_updates=updates, textbook=True)
    peers: dict[str, Peer] = {
        "textbook loop": ([lambda: plane_of(textbook.fit(case.x, case.y))], partial(_same, model)),
        **_loops(case, model, lambda signed: rivals.pocket(signed, case.y, updates)[0]),
    }
    return Result(seconds, race(peers, limit))


def _in_passes(model: Any, peer: Callable[[Case, int], Plane], case: Case, limit: float) -> Result:  # noqa: ANN401
    seconds, model = _fit(model, case)
    # The peer cannot tell that a pass was clean, so it is spared the passes after that one.
    passes = _passes(model, case)
    return Result(
        seconds, race({"scikit-learn": ([partial(peer, case, passes)], partial(_same, model))}, limit)
    )


def _worst(case: Case, limit: float) -> Result:
    updates = _budget(case, 10_000)
    seconds, model = _fit(marginlab.Perceptron(order="worst", max_updates=updates), case)
    return Result(seconds, race(_loops(case, model, partial(rivals.worst, updates=updates)), limit))


def _smooth(case: Case, limit: float) -> Result:
    steps = _budget(case, 10_000) // 2
    seconds, model = _fit(marginlab.SmoothPerceptron(max_updates=steps), case)
    return Result(seconds, race(_loops(case, model, partial(rivals.smooth, steps=steps)), limit))


def _fewest_errors(case: Case, limit: float) -> Result:
    seconds, model = _fit(marginlab.FewestErrors(), case)

    def agrees(fewest: int) -> bool:
        assert fewest == np.count_nonzero(margins(case, plane_of(model)) <= 0), "the errors differ"
        return True

    return Result(seconds, race({"NumPy": ([partial(rivals.fewest_errors, case)], agrees)}, limit))


def pla(setup: Setup) -> Iterator[Contest]:
    """To convergence. A real data set whose margin is too thin for the default cap is left out."""
    for case in cases.real(setup.data):
        if case.separable and apart(partial(marginlab.Perceptron().fit, case.x, case.y)).status_ != "capped":
            yield "pla", case.name, partial(_pla, case, PATIENCE * setup.limit)
    for case in cases.separable(setup):
        yield "pla", case.name, partial(_pla, case, PATIENCE * setup.limit)


def pocket(setup: Setup) -> Iterator[Contest]:
    """In cyclic order, so that NumPy can follow it."""
    real = (case for case in cases.real(setup.data) if not case.separable)
    drawn = (cases.gaussian(setup, shape, "noisy") for shape in cases.shapes(setup))
    for case in itertools.chain(real, drawn):
        yield "pocket", case.name, partial(_pocket, case, PATIENCE * setup.limit)


def variants(setup: Setup) -> Iterator[Contest]:
    """The other learners, on the four drawn shapes."""
    limit = PATIENCE * setup.limit
    limited = partial(marginlab.Perceptron, order="cyclic", passes=PASSES, max_updates=UNCAPPED)
    in_passes: dict[str, tuple[Any, Callable[[Case, int], Plane]]] = {
        "passes": (limited(), rivals.perceptron),
        "threshold": (limited(threshold=THRESHOLD), partial(rivals.with_threshold, threshold=THRESHOLD)),
        "averaged": (marginlab.AveragedPerceptron(order="cyclic", passes=PASSES), rivals.averaged),
    }
    for shape in cases.shapes(setup)[:4]:
        narrow, noisy = (cases.gaussian(setup, shape, kind) for kind in ("narrow", "noisy"))
        for job, (model, peer) in in_passes.items():
            for case in (narrow, noisy):
                yield job, case.name, partial(_in_passes, model, peer, case, limit)
        yield "worst", narrow.name, partial(_worst, narrow, limit)
        yield "smooth", narrow.name, partial(_smooth, narrow, limit)
    for rows in (setup.size(300, 1000), setup.size(2000, 4000)):
        case = cases.gaussian(setup, (rows, 2), "noisy")
        yield "fewest-errors", case.name, partial(_fewest_errors, case, limit)
