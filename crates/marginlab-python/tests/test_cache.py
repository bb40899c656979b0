"""Which runs of users' code are reused."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.linear_model import LogisticRegression

import marginlab

EXPERIMENT = {"trials": 3, "data": {"generator": "ball"}, "algorithm": {"kind": ["pla", "mine"]}}


def cached(summary):
    return int(re.search(r"(\d+) cached", summary)[1])


def test_only_a_version_lets_runs_outlast_their_sweep():
    versions = [None, None, "1", "1", None, "2", "1"]
    found = [
        marginlab.sweep(EXPERIMENT, learners={"mine": LogisticRegression()}, version=v) for v in versions
    ]
    assert [cached(results.summary) for results in found] == [0, 3, 3, 6, 3, 3, 6]


def test_a_built_in_learner_on_a_users_rows_is_the_users_code_too():
    def noise(rng, rows):
        return rng.normal(size=(rows, 2)), rng.integers(2, size=rows)

    experiment = {"trials": 2, "data": {"generator": ["ball", "noise"]}, "algorithm": {"kind": "hard-svm"}}
    found = [marginlab.sweep(experiment, generators={"noise": noise}) for _ in range(2)]
    assert [cached(results.summary) for results in found] == [0, 2]


# Its third fit is interrupted while the file `stop` exists.
SCRIPT = """
import os, marginlab

class Mine:
    fits = []

    def fit(self, X, y):
        import helper
        self.fits.append(helper.RATE)
        if len(self.fits) == 3 and os.path.exists("stop"):
            raise KeyboardInterrupt

    def predict(self, X):
        return X[:, 0]

def sweep():
    experiment = {"trials": 5, "data": {"generator": "ball"}, "algorithm": {"kind": "mine"}}
    print(marginlab.sweep(experiment, learners={"mine": Mine}, n_jobs=1).summary)
"""


@pytest.fixture
def interrupted():
    Path("lab.py").write_text(SCRIPT + "sweep()")
    Path("helper.py").write_text("RATE = 1")
    Path("stop").touch()
    assert b"KeyboardInterrupt" in subprocess.run([sys.executable, "lab.py"], capture_output=True).stderr
    Path("stop").unlink()


def test_an_interrupted_script_resumes_once(interrupted, python):
    assert [cached(python("lab.py")) for _ in range(2)] == [2, 0]


@pytest.mark.parametrize("file", ["lab.py", "helper.py"])
def test_but_not_after_an_edit(file, interrupted, python):
    Path(file).write_text(Path(file).read_text() + "\nRATE = 2")
    assert cached(python("lab.py")) == 0


def test_nor_with_other_arguments(interrupted, python):
    assert cached(python("lab.py", "--rate=2")) == 0


def test_nor_in_the_same_process_where_anything_may_have_changed(python):
    Path("helper.py").write_text("RATE = 1")
    Path("stop").touch()
    assert cached(python("-c", SCRIPT + "try: sweep()\nexcept KeyboardInterrupt: sweep()")) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="a library that is loaded cannot be replaced")
def test_old_code_stores_nothing_for_a_build_that_was_installed_under_it(python, monkeypatch):
    shutil.copytree(Path(marginlab.__file__).parent, "site/marginlab")
    monkeypatch.setenv("PYTHONPATH", "site")
    sweep = "print(marginlab.sweep({'data': {'generator': 'ball'}, 'algorithm': {'kind': 'pla'}}).summary)\n"
    upgrade = """
from pathlib import Path
library = Path(marginlab._marginlab.__file__)
assert library.resolve().is_relative_to(Path.cwd())
Path("new").write_bytes(library.read_bytes() + b"new")
Path("new").replace(library)
"""
    python("-c", "import marginlab\n" + upgrade + sweep)
    assert [cached(python("-c", "import marginlab\n" + sweep)) for _ in range(2)] == [0, 1]
