import subprocess
import sys

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def python():
    """Runs another interpreter, which must succeed, and returns what it printed."""

    def run(*words):
        done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def command(python):
    return lambda *words: python("-m", "marginlab", *words)


@pytest.fixture
def blobs():
    """Draws Gaussian classes, which overlap unless they are far apart."""

    def draw(classes=2, apart=1.5, rows=90, features=3):
        y = np.arange(rows) % classes
        return np.random.default_rng(1).normal(size=(rows, features)) + apart * np.eye(features)[y], y

    return draw
