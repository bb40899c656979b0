"""Users' learners, generators and measures, as the extension's registry takes them."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _generator, _learner, _marginlab, _measure
from ._calls import Calls
from ._input import Plain, Rows, classes_of, rows_of
from ._search import searched_by
from ._template import keyword_defaults, template
from ._trained import Plane, checked_plane
from ._version import UNCACHED, Version


class Declared(NamedTuple):
    """A learner, a generator or a measure."""

    name: str
    help: str
    defaults: list[tuple[str, Plain | None]]
    version: str
    is_reusable: bool
    call: Callable[..., Any]


class Abilities(NamedTuple):
    """What more there is to say of a learner."""

    takes_weights: bool
    has_fit: bool
    has_steps: bool
    searched: list[tuple[str, bool]]
    advance: Callable[..., Any]
    scores: Callable[..., Any]


class Additions:
    """All that a caller adds, and what the cache knows it by."""

    def __init__(
        self,
        learners: Mapping[str, object] | None = None,
        generators: Mapping[str, Callable[..., Any]] | None = None,
        measures: Mapping[str, Callable[[_measure.Run], Any]] | None = None,
        version: Version = UNCACHED,
    ) -> None:
        self.calls, self._version = Calls(), version
        self.learners = [self._learner(*entry) for entry in (learners or {}).items()]
        self.generators = [self._generator(*entry) for entry in (generators or {}).items()]
        self.measures = [self._measure(*entry) for entry in (measures or {}).items()]

    @property
    def kill_workers(self) -> Callable[[], None] | None:
        return None if self.calls.workers is None else self.calls.workers.kill

    def _learner(self, name: str, learner: Any) -> tuple[Declared, Abilities]:
        has_fit, has_steps = _learner.has(learner, "fit", "predict"), _learner.has(learner, "steps")
        if not (has_fit or has_steps):
            raise ValueError(f"the learner {name} needs the methods fit(X, y) and predict(X), or steps(X, y)")
        own, searched, reserved = template(learner), searched_by(learner), _marginlab.reserved_keys()
        # A search's template holds values that no run uses.
        defaults = own.defaults | dict.fromkeys(searched)
        axes = {
            key: value
            for key, value in defaults.items()
            if not _learner.is_seeded(key) and key not in reserved
        }
        abilities = Abilities(
            "sample_weight" in keyword_defaults(learner.fit if has_fit else learner.steps),
            has_fit,
            has_steps,
            list(searched.items()),
            self.calls.add(_learner.Walk.advance),
            self.calls.add(_learner.Model.scores),
        )
        return self._declared(name, learner, axes, self.calls.add(partial(_learner.start, own))), abilities

    def _generator(self, name: str, generator: Callable[..., Any]) -> Declared:
        if not callable(generator):
            raise ValueError(f"the generator {name} must be a function of (rng, rows) that returns X, y")
        call = self.calls.add(partial(_generator.draw, generator))

        def draw(*arguments: Any) -> tuple[Rows, NDArray[np.bool_], Plane | None]:
            X, y, *truth = call(*arguments)
            rows, has_plane = rows_of(X), bool(truth) and truth[0] is not None
            return (
                rows,
                _positives(y),
                checked_plane(truth[0], truth[1], rows.shape[1]) if has_plane else None,
            )

        return self._declared(name, generator, _generator.keys_of(generator), draw)

    def _measure(
        self, name: str, measure: Callable[[_measure.Run], Any]
    ) -> tuple[Declared, Callable[..., Any]]:
        if not callable(measure):
            raise ValueError(f"the measure {name} must be a function of a run that returns a number")
        take = self.calls.add(partial(_measure.take, measure))
        return self._declared(name, measure, {}, take), self.calls.add(_measure.Known)

    def _declared(
        self, name: str, thing: object, defaults: dict[str, Any], call: Callable[..., Any]
    ) -> Declared:
        first_line = inspect.cleandoc(thing.__doc__ or "").partition("\n")[0]
        return Declared(name, first_line, _columns(defaults), *self._version, call)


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
