"""Two whole sweeps on all cores, against the same grids in NumPy, SciPy and scikit-learn."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from marginlab import sweep
from scipy import optimize, special

from . import rivals
from .cases import Setup, Vector
from .results import Result
from .timing import CORES, Contest, on_all_cores, ours, race

AXES = ("generator", "dimension", "margin", "noise")
LIMIT = 90.0

# The standard experiments may change; these grids stay, so that runs can be compared.
GRIDS: dict[str, dict[str, Any]] = {
    "PLA against its bound": {
        "trials": 6,
        "data": {
            "generator": ["ball", "slab"],
            "rows": 1000,
            "dimension": [2, 4, 8, 16, 32, 64, 128, 256],
            "margin": [0.3, 0.15, 0.07, 0.03, 0.015, 0.007, 0.003],
        },
        "algorithm": [{"kind": "pla"}],
    },
    "Pocket against the SVM": {
        "trials": 2,
        "data": {
            "generator": "ball",
            "rows": 1000,
            "test_rows": 10_000,
            "dimension": [2, 8, 32],
            "margin": [0.2, 0.05],
            "noise": [0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3],
        },
        "algorithm": [
            {"kind": "pocket"},
            {"kind": "pla", "order": "random", "max_updates": 10_000},
            {"kind": "soft-svm", "c": "cv"},
        ],
    },
}


def _draw(
    rng: np.random.Generator, normal: Vector, generator: str, rows: int, margin: float
) -> tuple[Vector, Vector]:
    """Lifted rows of the ball or the slab, and their labels."""
    d = len(normal)
    distance = np.full(rows, margin)
    if generator == "ball":
        tail = special.betainc((d + 1) / 2, 0.5, 1 - margin**2) * rng.random(rows)
        distance = np.sqrt(1 - special.betaincinv((d + 1) / 2, 0.5, tail))
    rest = rng.normal(size=(rows, d))
    rest -= np.outer(rest @ normal, normal)
    radius = np.sqrt(1 - distance**2) * rng.random(rows) ** (1 / (d - 1))
    y = rng.choice([-1.0, 1.0], rows)
    x = rest * (radius / np.linalg.norm(rest, axis=1))[:, None] + np.outer(y * distance, normal)
    return np.column_stack([x, np.ones(rows)]), y


def _bound(signed: Vector) -> float:
    """R²/ρ², by least-distance programming. It is not finite, or huge, without a margin."""
    system, target = np.vstack([signed.T, np.ones(len(signed))]), np.eye(signed.shape[1] + 1)[-1]
    residual = system @ optimize.nnls(system, target)[0] - target
    return float((signed**2).sum(axis=1).max() * (residual[:-1] @ residual[:-1]) / residual[-1] ** 2)


def _cyclic_updates(signed: Vector) -> int:
    """PLA, scoring a stretch of rows at a time."""
    weights, updates, cursor, clean = np.zeros(signed.shape[1]), 0, 0, 0
    while clean < len(signed):
        wrong = signed[cursor : cursor + 128] @ weights <= 0
        step = int(wrong.argmax())
        if wrong[step]:
            weights += signed[cursor + step]
            updates, clean, cursor = updates + 1, 0, cursor + step + 1
        else:
            clean, cursor = clean + len(wrong), cursor + len(wrong)
        cursor %= len(signed)
    return updates


def _trial(data: dict[str, Any], job: tuple[int, tuple[Any, ...]]) -> float:
    """One data set: log(updates/bound), or the mean test error of Pocket and the SVM."""
    seed, (generator, dimension, margin, noise, _) = job
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=dimension)
    normal /= np.linalg.norm(normal)
    z, y = _draw(rng, normal, generator, data["rows"], margin)
    y[rng.random(len(y)) < noise] *= -1
    signed = y[:, None] * z
    bound = _bound(signed)
    if "test_rows" not in data:
        return float(np.log(_cyclic_updates(signed) / bound))
    test, truth = _draw(rng, normal, generator, data["test_rows"], margin)
    best, _ = rivals.pocket(signed, y, 10_000, rng)
    svm = rivals.grid_search(z[:, :-1], y, cores=1)
    return float(np.mean([np.sign(test @ best) != truth, svm.predict(test[:, :-1]) != truth]))


def _outcomes(runs: Any, data: dict[str, Any]) -> Vector:  # noqa: ANN401
    """What `_trial` gives, from marginlab's table, with the trials of each cell together."""
    if "test_rows" in data:
        runs = runs[runs["algorithm"] != "pla"].assign(outcome=runs["test_error"])
    else:
        runs = runs.assign(outcome=np.log(runs["updates"] / runs["bound"]))
    return np.array(runs.groupby([*(axis for axis in AXES if axis in data), "trial"])["outcome"].mean())


def _sweep(setup: Setup, experiment: dict[str, Any]) -> Result:
    """The two sides draw their own samples, so their means must agree within sampling error."""
    data, trials = experiment["data"], experiment["trials"]
    seconds, runs = ours(
        lambda: sweep(experiment, out=tempfile.mkdtemp(dir=setup.scratch), n_jobs=CORES).runs, CORES
    )

    def agrees(found: list[float]) -> bool:
        sides = _outcomes(runs, data), np.array(found)
        variance = sum(side.reshape(-1, trials).var(axis=1, ddof=1).mean() for side in sides)
        means = [side.mean() for side in sides]
        assert abs(means[0] - means[1]) < 5 * np.sqrt(variance / len(found)), f"the means differ: {means}"
        return True

    cells = itertools.product(*(np.atleast_1d(data.get(axis, 0)).tolist() for axis in AXES), range(trials))
    theirs = partial(on_all_cores, partial(_trial, data), list(enumerate(cells, setup.seed)))
    return Result(seconds, race({"NumPy and scikit-learn": ([theirs], agrees)}, LIMIT, CORES))


def sweeps(setup: Setup) -> Iterator[Contest]:
    """With few trials: a hundred would take the peers most of an hour."""
    for name, grid in GRIDS.items():
        dimensions = grid["data"]["dimension"]
        data = grid["data"] | {"dimension": dimensions[: max(1, round(len(dimensions) * setup.scale))]}
        experiment = grid | {"seed": setup.seed, "data": data}
        yield "sweeps", f"{name}, {grid['trials']} trials", partial(_sweep, setup, experiment)
