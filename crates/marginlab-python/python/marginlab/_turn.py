"""Users' code takes turns with what a process has only one of: `random`, `np.random` and its directory."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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


@contextmanager
def turn(seed: int) -> Iterator[int]:
    """Waits for other sweeps' calls, seeds the global generators, and afterwards puts everything back.

    It yields the seed, in the range that scikit-learn takes.
    """
    seed %= SEEDS
    with _lock:
        of_python, of_numpy, directory = random.getstate(), np.random.get_state(legacy=False), os.getcwd()
        try:
            random.seed(seed)
            np.random.seed(seed)
            yield seed
        finally:
            random.setstate(of_python)
            np.random.set_state(of_numpy)
            os.chdir(directory)


def undisturbed_directory() -> Path:
    """The working directory, at a moment when no learner in another thread has changed it."""
    with _lock:
        return Path.cwd()
