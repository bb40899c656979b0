"""Whether rows are separable, and by what margin."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _marginlab
from ._input import Table, labelled, rows_of, threads, whole


class _Facts(dict[str, Any]):
    """A JSON object whose keys are attributes too."""

    def __init__(self, *entries: Any, **named: Any) -> None:
        super().__init__(*entries, **named)
        self.__dict__ = self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class Witness(_Facts):
    """A point in both classes' convex hulls: `rows` from 0, with `weights` that sum to 1 in each class."""

    rows: list[int]
    weights: list[float]


class Pair(_Facts):
    """Two of several classes, on their own rows."""

    classes: list[Any]
    separable: bool | None
    svm_margin: float | None


class Inspection(_Facts):
    """The keys of `marginlab inspect --json`, as attributes and as a dict. None where one does not apply."""

    rows: int
    features: int
    classes: list[Any]
    positive: int | None
    negative: int | None
    separable: bool | None
    radius: float
    rho: float | None
    rho_upper: float | None
    bound: float | None
    update_bound: float | None
    svm_margin: float | None
    svm_margin_upper: float | None
    margin_at_most: float | None
    witness: Witness | None
    pairs: list[Pair] | None
    stopped: bool
    functional_margin: float | None
    geometric_margin: float | None
    canonical_weights: list[float] | None
    canonical_bias: float | None


class NotSeparableError(ValueError):
    """No plane separates the class `label` from the class `other`, as `witness` proves.

    Where classes are fitted against the rest, `other` is None.

    >>> from marginlab import HardSVM
    >>> try:
    ...     HardSVM().fit([[0], [1], [2]], ["out", "in", "out"])
    ... except NotSeparableError as error:
    ...     error.witness.rows, np.round(error.witness.weights, 6)
    ([0, 1, 2], array([0.5, 1. , 0.5]))
    """

    def __init__(self, message: str, witness: Witness, label: Any, other: Any = None) -> None:
        super().__init__(message)
        self.witness = witness
        self.label = label
        self.other = other

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.witness, self.label, self.other)


def inspect(
    X: Table,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    bias: float = 0.0,
    passes: int | None = None,
    degree: int = 1,
    standardize: bool = False,
    n_jobs: int | None = None,
) -> Inspection:
    """Decide whether the classes are linearly separable, and measure the margins and PLA's bound.

    Parameters
    ----------
    X, y
        The rows and their labels. Of several classes, each pair is inspected.
    weights, bias
        A plane of your own, whose margins are measured too.
    passes
        Adds `update_bound`: the most updates that PLA can make in so many passes, separable or not.
    degree
        Take all monomials of the features up to this degree.
    standardize
        Give each feature mean 0 and standard deviation 1 first.
    n_jobs
        The most threads for the pairs. By default one for each core.

    Examples
    --------
    >>> facts = inspect([[0, 0], [2, 2], [2, 0], [3, 0]], [-1, -1, 1, 1])
    >>> facts.separable, round(facts.svm_margin, 4)
    (True, 0.7071)
    """
    data, classes = labelled(rows_of(X), y)
    plane = None
    if weights is not None:
        plane = np.ravel(weights).astype(float).tolist(), float(np.asarray(bias).item())
    elif bias:
        raise ValueError("bias needs weights")
    passes = None if passes is None else whole("passes", passes, 1, 2**63 - 1)
    degree = whole("degree", degree, 1, 2**32 - 1)
    found = _marginlab.inspect(data, plane, passes, degree, bool(standardize), threads(n_jobs))
    labels = classes.tolist()
    facts = Inspection(json.loads(found), classes=labels)
    if facts.witness:
        facts.witness = Witness(facts.witness)
    if facts.pairs:
        facts.pairs = [Pair(pair, classes=[labels[int(n)] for n in pair["classes"]]) for pair in facts.pairs]
    return facts
