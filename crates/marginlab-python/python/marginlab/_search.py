"""What scikit-learn's searches, such as `GridSearchCV`, search over and choose."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._input import Plain


def is_search(thing: object) -> bool:
    return hasattr(thing, "estimator") and bool(_grids(thing))


def searched_by(learner: object) -> dict[str, bool]:
    """Each key that it searches over, with whether all its candidates are numbers."""
    searched: dict[str, bool] = {}
    for prefix, search in _searches(learner):
        for grid in _grids(search):
            for key, values in grid.items():
                are_numbers = hasattr(values, "rvs") or all(map(_is_number, values))
                searched[prefix + key] = searched.get(prefix + key, True) and are_numbers
    return searched


def chosen_by(learner: object) -> list[tuple[str, Plain]]:
    """Once it is fitted."""
    chosen: list[tuple[str, Plain]] = []
    for prefix, search in _searches(learner):
        for key, value in getattr(search, "best_params_", {}).items():
            plain = value.item() if isinstance(value, np.generic) else value
            chosen.append((prefix + key, plain if isinstance(plain, bool | int | float) else str(plain)))
    return chosen


def best_of(learner: Any) -> Any:
    """The model that a search ended with, or the learner itself."""
    return best_of(learner.best_estimator_) if hasattr(learner, "best_estimator_") else learner


def _searches(learner: Any) -> Iterator[tuple[str, Any]]:
    """The learner and its parts that are searches, each with what its keys start with among the learner's."""
    has_parts = hasattr(learner, "get_params") and not isinstance(learner, type)
    parts = {f"{key}__": part for key, part in learner.get_params().items()} if has_parts else {}
    return (
        (f"{start}estimator__", part) for start, part in ({"": learner} | parts).items() if is_search(part)
    )


def _grids(thing: object) -> list[Mapping[str, Any]]:
    grids = getattr(thing, "param_grid", None) or getattr(thing, "param_distributions", None)
    return [grids] if isinstance(grids, Mapping) else grids if isinstance(grids, list) else []


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
