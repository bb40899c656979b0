"""Whole jobs: reading 100 MB, and the two main sweeps."""

import itertools
import multiprocessing
import os
import re
import subprocess
import time
import tomllib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from . import rivals
from .cases import Vector, sparse_cases
from .timing import BUILD, ROOT, Result, Timing, measure

CORES = os.cpu_count() or 1
# With all their trials, the sweeps would take the peers about an hour.
TRIALS = {"convergence-bound": 8, "pocket-vs-svm": 4}


def marginlab(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command, as a whole process."""
    environment = {key: value for key, value in os.environ.items() if key != "RAYON_NUM_THREADS"}
    command = [str(BUILD / "marginlab"), *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        peak, status = 0.0, Path(f"/proc/{process.pid}/status")
        # The peak that the kernel reports at exit would include this script's own memory.
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", status.read_text())
            peak = max(peak, int(found[1]) / 1024 if found else 0)
            time.sleep(min(0.005, (time.perf_counter() - start) / 50))
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak


def reading(folder: Path, seed: int, limit: float) -> Iterator[Result]:
    """The peers must find the same rows and the same sum of magnitudes."""
    rng = np.random.default_rng(seed)
    csv, libsvm = folder / "large.csv", folder / "large.libsvm"

    def race(job: str, case: str, file: Path, peer: str, read: Any) -> Result:  # noqa: ANN401
        ours = measure("read", file)

        def agrees(x: Any) -> bool:  # noqa: ANN401
            assert x.shape[0] == ours["rows"] and np.isclose(abs(x).sum().sum(), ours["sum"], rtol=1e-9)
            return True

        name = f"{case}, {file.stat().st_size / 1e6:.0f} MB"
        return Result(job, name, ours["seconds"]).race({peer: ([partial(read, file)], agrees)}, limit)

    for digits, rows in [(17, 250_000), (6, 540_000)]:
        frame = pd.DataFrame(rng.normal(size=(rows, 20))).add_prefix("x").assign(y=rng.choice([-1, 1], rows))
        frame.to_csv(csv, index=False, float_format=f"%.{digits}g")
        yield race("read-csv", f"{digits} digits", csv, "pandas", lambda file: pd.read_csv(file).iloc[:, :-1])
    words = next(itertools.islice(sparse_cases(seed), 2, None))
    for case, x, y in [
        ("sparse", words.x, words.y),
        ("dense", frame.to_numpy()[:230_000, :-1], frame["y"][:230_000]),
    ]:
        dump_svmlight_file(x, y, str(libsvm), zero_based=False)
        yield race("read-libsvm", case, libsvm, "scikit-learn", lambda file: load_svmlight_file(str(file))[0])


def _draw(
    rng: np.random.Generator, normal: Vector, generator: str, rows: int, margin: float
) -> tuple[Vector, Vector]:
    """Lifted rows of the ball or the slab, and their labels."""
    d = len(normal)
    distance = np.full(rows, margin)
    if generator == "ball":
        tail = special.betainc((d + 1) / 2, 0.5, 1 - margin**2) * rng.random(rows)
        distance = np.sqrt(1 - special.betaincinv((d + 1) / 2, 0.5, tail))
    rest = rng.normal(size=(rows, d))
    rest -= np.outer(rest @ normal, normal)
    radius = np.sqrt(1 - distance**2) * rng.random(rows) ** (1 / (d - 1))
    y = rng.choice([-1.0, 1.0], rows)
    x = rest * (radius / np.linalg.norm(rest, axis=1))[:, None] + np.outer(y * distance, normal)
    return np.column_stack([x, np.ones(rows)]), y


def _bound(signed: Vector) -> float:
    """R²/ρ², by least-distance programming. It is not finite, or huge, without a margin."""
    system, target = np.vstack([signed.T, np.ones(len(signed))]), np.eye(signed.shape[1] + 1)[-1]
    residual = system @ optimize.nnls(system, target)[0] - target
    return float((signed**2).sum(axis=1).max() * (residual[:-1] @ residual[:-1]) / residual[-1] ** 2)


def _cyclic_updates(signed: Vector) -> int:
    """PLA, scoring a stretch of rows at a time."""
    weights, updates, cursor, clean = np.zeros(signed.shape[1]), 0, 0, 0
    while clean < len(signed):
        wrong = signed[cursor : cursor + 128] @ weights <= 0
        step = int(wrong.argmax())
        if wrong[step]:
            weights += signed[cursor + step]
            updates, clean, cursor = updates + 1, 0, cursor + step + 1
        else:
            clean, cursor = clean + len(wrong), cursor + len(wrong)
        cursor %= len(signed)
    return updates


def _trial(data: dict[str, Any], job: tuple[int, tuple[Any, ...]]) -> float:
    """One data set: log(updates/bound), or the mean test error of Pocket and the SVM."""
    seed, (generator, dimension, margin, noise, _) = job
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=dimension)
    normal /= np.linalg.norm(normal)
    z, y = _draw(rng, normal, generator, data["rows"], margin)
    y[rng.random(len(y)) < noise] *= -1
    signed = y[:, None] * z
    bound = _bound(signed)
    if "test_rows" not in data:
        return float(np.log(_cyclic_updates(signed) / bound))
    test, truth = _draw(rng, normal, generator, data["test_rows"], margin)
    best, _ = rivals.pocket(signed, y, 10_000, rng)
    svm = GridSearchCV(LinearSVC(loss="hinge"), {"C": np.logspace(-3, 4, 8)}, cv=5).fit(z[:, :-1], y)
    return float(np.mean([np.sign(test @ best) != truth, svm.predict(test[:, :-1]) != truth]))


def sweeps(folder: Path) -> Iterator[Result]:
    """The two sides draw their own samples, so their means must agree within sampling error."""
    for name, trials in TRIALS.items():
        text = re.sub(
            r"trials = \d+", f"trials = {trials}", (ROOT / "experiments" / f"{name}.toml").read_text()
        )
        (folder / f"{name}.toml").write_text(text)
        seconds, _ = marginlab("sweep", folder / f"{name}.toml", "--out", folder / "sweeps", "--fresh")
        runs = pd.read_parquet(folder / "sweeps" / name / "runs.parquet")

        data = tomllib.loads(text)["data"]
        axes = [
            np.atleast_1d(data.get(axis, 0)).tolist()
            for axis in ("generator", "dimension", "margin", "noise")
        ]
        start = time.perf_counter()
        with multiprocessing.get_context("fork").Pool(CORES) as pool:
            theirs = np.array(
                pool.map(partial(_trial, data), enumerate(itertools.product(*axes, range(trials))), 1)
            )
        peer = Timing(time.perf_counter() - start, finished=True)

        errors = runs[runs["algorithm"] != "pla"].groupby("seed", sort=False)["test_error"].mean()
        ours = np.array(errors if "test_rows" in data else np.log(runs["updates"] / runs["bound"]))
        variance = sum(side.reshape(-1, trials).var(axis=1, ddof=1).mean() for side in (ours, theirs))
        assert abs(ours.mean() - theirs.mean()) < 5 * np.sqrt(variance / len(ours)), (
            ours.mean(),
            theirs.mean(),
        )
        yield Result("sweeps", f"{name}, {trials} trials", seconds, {"NumPy and scikit-learn": peer})
