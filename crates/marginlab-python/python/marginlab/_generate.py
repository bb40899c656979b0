"""The rows of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _marginlab
from ._input import LARGEST_SEED, Floats, plain, whole
from ._own import Additions


@dataclass(frozen=True, eq=False)
class Sample:
    """Training rows with their noisy labels, and any test rows with their clean ones. Labels are ±1.

    `true_coef` and `true_intercept` are the plane that the generator labelled by, if it has one.
    """

    X: Floats
    y: NDArray[np.int64]
    X_test: Floats | None = None
    y_test: NDArray[np.int64] | None = None
    true_coef: Floats | None = None
    true_intercept: float | None = None


def generate(generator: str | Callable[..., Any] = "ball", *, seed: int = 0, **keys: object) -> Sample:
    """Draw a synthetic sample. With a run's keys and its `seed`, these are exactly that run's rows.

    Parameters
    ----------
    generator
        A built-in generator's name, or a function of your own as `sweep` takes it.
    seed
        What the rows are drawn from.
    **keys
        The generator's keys, as in `[data]`: `rows`, `test_rows`, `dimension`, `noise` and so on.

    Examples
    --------
    >>> sample = generate("ball", rows=1000, test_rows=500, dimension=8, seed=3)
    >>> sample.X.shape, sample.X_test.shape, np.unique(sample.y)
    ((1000, 8), (500, 8), array([-1,  1]))
    """
    values = {key: plain(key, value) for key, value in keys.items()}
    seed = whole("seed", seed, 0, LARGEST_SEED)
    if isinstance(generator, str):
        train, test, truth = _marginlab.generate(generator, values, seed, None)
    else:
        own = Additions(generators={"given": generator})
        with own.calls.watching_for_ctrl_c():
            train, test, truth = _marginlab.generate("given", values, seed, own)
    return Sample(*train, *(test or (None, None)), *(truth or (None, None)))
