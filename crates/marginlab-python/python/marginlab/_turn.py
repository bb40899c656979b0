"""Users' code takes turns with what a process has only one of: `random`, `np.random` and its directory."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

#: scikit-learn and `np.random.seed` take seeds below this.
SEEDS = 2**32

_lock = threading.RLock()


def _unlock_in_child() -> None:
    # The thread that held it does not exist in a forked process.
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_in_child)


class RandomStates:
    """Where the global generators stand."""

    def __init__(self) -> None:
        self._of_python = random.getstate()
        self._of_numpy: Any = np.random.get_state(legacy=False)

    def restore(self) -> None:
        random.setstate(self._of_python)
        np.random.set_state(self._of_numpy)


@contextmanager
def turn() -> Iterator[None]:
    """Waits for other sweeps' calls, and afterwards puts everything back."""
    with _lock:
        states, directory = RandomStates(), os.getcwd()
        try:
            yield
        finally:
            states.restore()
            os.chdir(directory)


def reseed(seed: int) -> int:
    """Seeds the global generators for this turn. Returns the seed, in the range that scikit-learn takes."""
    seed %= SEEDS
    random.seed(seed)
    np.random.seed(seed)
    return seed


def undisturbed_directory() -> Path:
    """The working directory, at a moment when no learner in another thread has changed it."""
    with _lock:
        return Path.cwd()
