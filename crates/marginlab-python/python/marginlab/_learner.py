"""How a user's learner is fitted, stepped through and asked for scores."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._attempt import Kept
from ._search import best_of, chosen_by, is_search
from ._template import Template, keyword_defaults
from ._trained import Plane, checked_plane, plane_of, scores_of
from ._turn import RandomStates, reseed

if TYPE_CHECKING:
    from ._input import Floats, Plain, Table

#: A learner's parameters that get the trial's seed, and so are no axes.
SEEDED = {"random_state", "seed", "rng"}
#: What a learner's `status_` may say. The others are for the runner to find.
STATUSES = ("converged", "optimal", "completed", "capped", "inexact")
#: A learner's plane is checked against its `predict` around at most so many training rows.
PROBED_ROWS = 128


class Outcome(NamedTuple):
    """A fit, or its steps so far. It has a status once it has ended."""

    plane: Plane | None
    status: str | None
    updates: int | None
    seconds: float
    chosen: list[tuple[str, Plain]]


def has(learner: object, *methods: str) -> bool:
    return all(callable(getattr(learner, method, None)) for method in methods)


def is_seeded(key: str) -> bool:
    return key.rpartition("__")[2] in SEEDED


def start(
    template: Template,
    keys: dict[str, Any],
    seed: int,
    X: Table,
    y: NDArray[np.int64],
    weights: Floats | None,
    groups: NDArray[np.uint32] | None,
    due: int | None,
) -> tuple[Model, Outcome]:
    """Makes a model, and fits it, or takes its steps up to the one that is `due`."""
    seed = reseed(seed)
    seeded = filter(is_seeded, template.defaults)
    seeds = {key: np.random.default_rng(seed) if key.endswith("rng") else seed for key in seeded}
    learner = template.build(keys | seeds)
    method = "fit" if due is None and has(learner, "fit", "predict") else "steps"
    given: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
    if groups is not None and (is_search(learner) or "groups" in keyword_defaults(getattr(learner, method))):
        given["groups"] = groups
    if method == "fit":
        model = Model(learner, seed)
        return model, model.fit(X, y, given)
    walk = Walk(learner, seed, X, y, given)
    return walk, walk.advance(due)


class Model(Kept):
    """One run's copy of a learner."""

    def __init__(self, learner: Any, seed: int) -> None:
        self.learner, self._seed = learner, seed

    def fit(self, X: Table, y: NDArray[np.int64], given: dict[str, Any]) -> Outcome:
        # The learner may change the rows that it is given.
        kept = X[:: 1 + X.shape[0] // PROBED_ROWS].copy()
        with warnings.catch_warnings(record=True) as caught:
            begun = time.perf_counter()
            self.learner.fit(X, y, **given)
            seconds = time.perf_counter() - begun
        for one in caught:
            warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)
        kinds = {kind.__name__ for one in caught for kind in one.category.__mro__}
        status = self._status("capped" if "ConvergenceWarning" in kinds else "completed")
        updates = getattr(best_of(self.learner), "n_updates_", None)
        plane = plane_of(self.learner, kept)
        return Outcome(
            plane, status, None if updates is None else int(updates), seconds, chosen_by(self.learner)
        )

    def scores(self, rows: Table) -> Floats:
        reseed(self._seed + 1)
        return scores_of(self.learner, rows)

    def _status(self, otherwise: str) -> str:
        status = getattr(best_of(self.learner), "status_", None)
        return status if isinstance(status, str) and status in STATUSES else otherwise


class Walk(Model):
    """A learner on its way through its steps. Measuring it in between changes neither them nor its time."""

    def __init__(
        self, learner: Any, seed: int, X: Table, y: NDArray[np.int64], given: dict[str, Any]
    ) -> None:
        super().__init__(learner, seed)
        self._features, self._updates = X.shape[1], 0
        self._latest: tuple[Any, Any] | None = None
        begun = time.perf_counter()
        self._steps: Iterator[Any] = iter(learner.steps(X, y, **given))
        self._seconds = time.perf_counter() - begun
        self._states = RandomStates()

    def advance(self, due: int | None) -> Outcome:
        """Goes on to the step that is `due`, or to the end."""
        self._states.restore()
        begun, status = time.perf_counter(), None
        for step in self._steps:
            if not (isinstance(step, tuple | list) and len(step) == 2):
                raise TypeError(f"steps must yield (coef, intercept), not {type(step).__name__}")
            # The learner may go on to change these very arrays.
            self._latest = np.array(step[0]), np.array(step[1])
            self._updates += 1
            if self._updates == due:
                break
        else:
            status = self._status("completed")
        self._seconds += time.perf_counter() - begun
        self._states = RandomStates()
        if self._latest is None:
            raise ValueError("steps yielded nothing; it must yield (coef, intercept) after each update")
        return Outcome(checked_plane(*self._latest, self._features), status, self._updates, self._seconds, [])
