"""How a user's generator is called."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._template import keyword_defaults
from ._turn import reseed

#: A generator's parameters that are told the sample's sizes, unless they have a default.
SIZES = ("train_rows", "test_rows")


def keys_of(generator: Callable[..., Any]) -> dict[str, Any]:
    """Its parameters that an experiment sets, with their defaults."""
    defaults = keyword_defaults(generator, skip=2)
    return {key: value for key, value in defaults.items() if not _is_size(key, value)}


def draw(generator: Callable[..., Any], keys: dict[str, Any], seed: int, *sizes: int) -> list[Any]:
    """Its rows and labels, and its plane's weights and bias if it gives them."""
    defaults, known = keyword_defaults(generator, skip=2), dict(zip(SIZES, sizes, strict=True))
    told = {key: known[key] for key, value in defaults.items() if _is_size(key, value)}
    reseed(seed)
    drawn = list(generator(np.random.default_rng(seed), sum(sizes), **keys, **told))
    if len(drawn) not in (2, 4):
        raise ValueError(f"a generator returns X, y or X, y, coef, intercept, not {len(drawn)} values")
    return drawn


def _is_size(key: str, default: object) -> bool:
    # `test_rows` is every generator's key already, whereas `train_rows` may be one of its own.
    return key == "test_rows" or (key in SIZES and default is None)
