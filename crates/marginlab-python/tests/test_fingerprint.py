"""Every edit that can change a result changes the fingerprint, and nothing else does."""

import importlib
import sys
from pathlib import Path

import pytest

from marginlab._fingerprint import fingerprint

NOTEBOOK = """
import dataclasses, enum, functools, re
from random import shuffle
import numpy as np
from numpy.random import rand
from sklearn.base import BaseEstimator
from sklearn.preprocessing import FunctionTransformer

RATE, TABLE, WORDS, PATTERN = 1, np.array([2.0]), {"three", "x", "y"}, re.compile("four")
unrelated = fit = 100

class Loss(enum.Enum):
    HINGE = 5

@functools.cache
def cached(): return 6

def recursive(n, step=7, *, last=8): return recursive(n - step) if n else last

def closing(value): return lambda: value

@dataclasses.dataclass
class Options:
    size: int = 9

class Base(BaseEstimator):
    LIMIT = 10
    @property
    def shown(self): return 11
    @staticmethod
    def helper(): return [12 for _ in "a"]
    @functools.cached_property
    def lazy(self): return 13

class Mine(Base):
    def __init__(self, inner, options): self.inner, self.options = inner, options
    def fit(self, X, y):
        import scipy.linalg
        super().fit(shuffle, rand, np.sign)
        return RATE + cached(), TABLE, WORDS, PATTERN, Loss.HINGE, recursive, closed, partly, vectorised

closed, partly, vectorised = closing(14), functools.partial(max, 15), np.vectorize(lambda x: 16)
learner = Mine(FunctionTransformer(lambda X: X * 17), Options())
"""
EDITS = [
    *((str(number), "99") for number in range(5, 18)),
    ("= 1, np", "= 1.0, np"),
    ("2.0", "2.5"),
    ("three", "tree"),
    ("four", "for"),
    ("RATE + ", "RATE - "),
    ("np.sign", "np.tanh"),
]


def fingerprint_of(code):
    scope = {"__name__": "__main__"}
    exec(code, scope)
    return fingerprint(scope["learner"])


@pytest.mark.parametrize(("old", "new"), EDITS)
def test_an_edit_is_seen(old, new):
    before, _, after = NOTEBOOK.replace("100", "None").partition(old)
    assert fingerprint_of(before + new + after) != fingerprint_of(NOTEBOOK)


def test_comments_lines_and_other_globals_are_not():
    assert fingerprint_of("# A remark\n\n" + NOTEBOOK.replace("100", "200")) == fingerprint_of(NOTEBOOK)


def test_other_processes_agree(python, monkeypatch):
    script = NOTEBOOK + "from marginlab._fingerprint import fingerprint\nprint(fingerprint(learner))"
    found = set()
    for seed in ["1", "2"]:
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        found.add(python("-c", script))
    assert len(found) == 1


@pytest.mark.parametrize(
    "code",
    [
        "import helpers\ndef learner(): return helpers.step()",
        "def learner():\n    from helpers import step",
    ],
)
def test_an_edit_of_a_users_module_is_seen(code, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    found = set()
    for step in ["1", "20"]:
        Path("helpers.py").write_text(f"def step(): return {step}")
        importlib.invalidate_caches()
        found.add(fingerprint_of(code))
        del sys.modules["helpers"]
    assert len(found) == 2


def test_code_that_can_reach_anything_is_refused():
    with pytest.raises(TypeError, match="uses globals"):
        fingerprint_of("def learner(): return globals()['RATE']")
