"""What a user's measure is given, and what it may return."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._attempt import Kept
from ._turn import reseed

if TYPE_CHECKING:
    from ._input import Floats, Table
    from ._learner import Model

    Labelled = tuple[Table, NDArray[np.int64]]


class Known(Kept):
    """What all measures of a run and of its steps share."""

    def __init__(self, train: Labelled, test: Labelled | None, truth: tuple[Floats, float] | None) -> None:
        self.train, self.test, self.truth = train, test or (None, None), truth or (None, None)


class Run:
    """A run as a measure sees it: at its end or, in a trace, at one of its steps.

    Rows and planes are as the learner saw them, so standardised if it was. Each array is the measure's own
    copy. Labels are -1 and +1, or of several classes their numbers from 0.

    Attributes
    ----------
    coef, intercept
        The plane, with `coef` in one dimension. None unless there is just one.
    true_coef, true_intercept
        The generator's plane, or None.
    learner
        Your own learner's fitted object. None for a built-in one, and for several classes.
    """

    def __init__(self, known: Known, plane: tuple[Floats, float] | None, learner: Any) -> None:
        self._known = known
        self.coef: Floats | None = None if plane is None else plane[0]
        self.intercept: float | None = None if plane is None else plane[1]
        self.true_coef, self.true_intercept = map(copy.copy, known.truth)
        self.learner = learner

    @cached_property
    def X(self) -> Table:  # noqa: N802
        """The training rows."""
        return self._known.train[0].copy()

    @cached_property
    def y(self) -> NDArray[np.int64]:
        """Their labels, with any noise."""
        return self._known.train[1].copy()

    @cached_property
    def X_test(self) -> Table | None:  # noqa: N802
        """The test rows, if there are any."""
        return copy.deepcopy(self._known.test[0])

    @cached_property
    def y_test(self) -> NDArray[np.int64] | None:
        """Their clean labels."""
        return copy.deepcopy(self._known.test[1])


def take(
    measure: Callable[[Run], Any],
    seed: int,
    known: Known,
    plane: tuple[Floats, float] | None,
    model: Model | None,
) -> float | None:
    reseed(seed)
    value = measure(Run(known, plane, None if model is None else model.learner))
    if value is None:
        return None
    if isinstance(value, str | bytes) or np.size(value) != 1:
        raise TypeError(f"a measure must return one number or None, not {value!r:.80}")
    return float(np.ravel(value)[0])
