"""Users' learners and generators, as the extension's registry takes them."""

import inspect
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from . import _marginlab
from ._input import Floats, Plain, Rows, Table, classes_of, rows_of
from ._template import keyword_defaults, template
from ._trained import plane_of, scores_of
from ._turn import turn
from ._version import UNCACHED, Version

#: A learner's parameters that get the trial's seed, and so are no axes.
SEEDED = {"random_state", "seed", "rng"}
#: What a learner's `status_` may say. The others are for the runner to find.
STATUSES = ("converged", "optimal", "completed", "capped", "inexact")
#: A learner's plane is checked against its `predict` around at most so many training rows.
PROBED_ROWS = 128


class Declared(NamedTuple):
    """A learner or a generator."""

    name: str
    help: str
    defaults: list[tuple[str, Plain | None]]
    version: str
    is_reusable: bool
    takes_weights: bool
    call: Callable[..., Any]


class Outcome(NamedTuple):
    """One fit."""

    plane: tuple[list[float], float] | None
    scores: Callable[[Table], Floats]
    status: str
    updates: int | None
    seconds: float


class Additions:
    """All that a caller adds, and what the cache knows it by."""

    def __init__(
        self,
        learners: Mapping[str, object] | None,
        generators: Mapping[str, Callable[..., Any]] | None,
        version: Version = UNCACHED,
    ) -> None:
        self._version = version
        self._interrupted = False
        self._warned: set[str] = set()
        self.declared = (
            [self._learner(*entry) for entry in (learners or {}).items()],
            [self._generator(*entry) for entry in (generators or {}).items()],
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """Watches for Ctrl-C."""
        watches = (
            bool(self.declared[0])
            and threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if watches:
            signal.signal(signal.SIGINT, self._interrupt)
        try:
            yield
        finally:
            if watches:
                signal.signal(signal.SIGINT, signal.default_int_handler)

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True
        raise KeyboardInterrupt

    def _learner(self, name: str, learner: Any) -> Declared:
        if not all(callable(getattr(learner, method, None)) for method in ["fit", "predict"]):
            raise ValueError(f"the learner {name} needs the methods fit(X, y) and predict(X)")
        defaults, build = template(learner)
        seeded = [key for key in defaults if key.rpartition("__")[2] in SEEDED]
        no_axes = [*seeded, *_marginlab.reserved_keys()]

        def fit(keys: dict[str, Any], seed: int, X: Table, y: NDArray[np.int64], w: Floats | None) -> Outcome:
            with turn(seed) as seed:
                seeds = {key: np.random.default_rng(seed) if key.endswith("rng") else seed for key in seeded}
                return self._fit(build(keys | seeds), seed, X, y, w)

        return Declared(
            name,
            _first_line(learner),
            _columns({key: value for key, value in defaults.items() if key not in no_axes}),
            *self._version,
            "sample_weight" in keyword_defaults(learner.fit),
            fit,
        )

    def _fit(self, model: Any, seed: int, X: Table, y: NDArray[np.int64], weights: Floats | None) -> Outcome:
        # The learner may change the rows that it is given.
        kept = X[:: 1 + X.shape[0] // PROBED_ROWS].copy()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            start = time.perf_counter()
            model.fit(X, y) if weights is None else model.fit(X, y, sample_weight=weights)
            seconds = time.perf_counter() - start
        if self._interrupted:
            # Some learners, such as MLPClassifier, catch it and return half trained.
            raise KeyboardInterrupt
        status = getattr(model, "status_", None)
        if not (isinstance(status, str) and status in STATUSES):
            fell_short = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
            status = "capped" if fell_short else "completed"
        for warning in caught:
            # Once for a sweep, and not for each of its thousands of fits.
            if (place := f"{warning.filename}:{warning.lineno}") not in self._warned:
                self._warned.add(place)
                warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)

        def scores(rows: Table) -> Floats:
            with turn(seed + 1):
                return scores_of(model, rows)

        updates = getattr(model, "n_updates_", None)
        return Outcome(
            plane_of(model, kept), scores, status, None if updates is None else int(updates), seconds
        )

    def _generator(self, name: str, generator: Callable[..., Any]) -> Declared:
        if not callable(generator):
            raise ValueError(f"the generator {name} must be a function of (rng, rows) that returns X, y")

        def draw(keys: dict[str, Any], seed: int, rows: int) -> tuple[Rows, NDArray[np.bool_]]:
            with turn(seed):
                X, y = generator(np.random.default_rng(seed), rows, **keys)
            return rows_of(X), _positives(y)

        defaults = _columns(keyword_defaults(generator, skip=2))
        return Declared(name, _first_line(generator), defaults, *self._version, False, draw)


def _positives(y: Any) -> NDArray[np.bool_]:
    """The greater of two labels is positive. A small sample may have only one, which must be ±1 or 0."""
    classes, numbers = classes_of(y)
    if len(classes) == 2:
        return np.equal(numbers, 1)
    if len(classes) == 1 and classes[0] in (-1, 0, 1):
        return np.full(len(numbers), classes[0] == 1)
    raise ValueError(f"a generator's labels must be two, such as -1 and +1, not {classes[:10].tolist()}")


def _columns(defaults: dict[str, Any]) -> list[tuple[str, Plain | None]]:
    """The public parameters, with those defaults that a table can hold."""

    def held(value: Any) -> Plain | None:
        value = value.item() if isinstance(value, np.generic) else value
        return value if isinstance(value, Plain) and value == value else None

    return [(key, held(value)) for key, value in defaults.items() if not key.startswith("_")]


def _first_line(thing: object) -> str:
    return inspect.cleandoc(thing.__doc__ or "").partition("\n")[0]
