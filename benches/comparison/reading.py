"""Reading text files, which are in the page cache."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from . import cases
from .cases import Setup
from .results import Result
from .timing import BUILD, CORES, Clocked, Contest, Peer, apart, ours, race

Readers = dict[str, Callable[[Path], Any]]


def _polars(file: Path) -> Clocked:
    # It counts the cores when it is imported, so that must wait until the process is pinned.
    import polars

    start = time.perf_counter()
    table = polars.read_csv(file)
    return Clocked(time.perf_counter() - start, table)


CSV: Readers = {"polars": _polars, "pandas": pd.read_csv}
LIBSVM: Readers = {"scikit-learn": lambda file: load_svmlight_file(str(file))[0]}


def _read(file: Path, readers: Readers, cores: int, limit: float) -> Result:
    """The peers must find the same rows and the same sum of magnitudes."""

    @cache
    def measure() -> subprocess.Popen[str]:
        """One process for all repeats, as the peers have."""
        return subprocess.Popen(
            [BUILD / "measure", file], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def read() -> Clocked:
        process = measure()
        assert process.stdout
        print(file=process.stdin, flush=True)
        answer = json.loads(process.stdout.readline())
        return Clocked(answer["seconds"], answer)

    seconds, found = ours(read, cores)

    def agrees(table: Any) -> bool:  # noqa: ANN401
        x, categories = table, 0
        if not sparse.issparse(table):
            cells = table.to_numpy()[:, :-1]
            is_text = np.array([isinstance(cell, str) for cell in cells[0]])
            x, categories = cells[:, ~is_text], is_text.sum()
        # marginlab makes a 1 of each category.
        total = abs(x).sum() + categories * x.shape[0]
        same = x.shape[0] == found["rows"] and np.isclose(total, found["sum"], rtol=1e-9)
        assert same, "the values differ"
        return True

    peers: dict[str, Peer] = {name: ([partial(reader, file)], agrees) for name, reader in readers.items()}
    return Result(seconds, race(peers, limit, cores))


def _write_csv(file: Path, x: NDArray[Any], decimals: int | None, categories: int) -> None:
    import polars

    rng, towns = np.random.default_rng(0), ["Aberdeen", "Bath", "Cork", "Newark, NJ", "Ulm", "Zaragoza"]
    texts = {f"town {place}": rng.choice(towns, len(x)) for place in range(categories)}
    frame = polars.DataFrame(x).hstack(polars.DataFrame(texts | {"label": np.arange(len(x)) % 2}))
    frame.write_csv(file, float_precision=decimals, quote_style="non_numeric")


def reading(setup: Setup) -> Iterator[Contest]:
    """CSV on one core and on all, and LIBSVM text on one, which is all that its peer can use."""
    rng, limit = setup.rng("reading"), 3 * setup.limit
    pixels = np.tile((255 * cases.mnist(setup)[0]).round().astype(np.uint8), (4, 1))
    file = setup.scratch / "rows.csv"
    tables: list[tuple[str, NDArray[Any], int | None, int]] = [
        ("17 digits", rng.normal(size=(setup.size(250_000), 20)), None, 0),
        ("6 digits", rng.normal(size=(setup.size(500_000), 20)), 5, 0),
        ("MNIST's pixels", pixels, None, 0),
        ("numbers and quoted text", rng.normal(size=(setup.size(400_000), 6)), 3, 3),
    ]
    for kind, x, decimals, categories in tables:
        apart(partial(_write_csv, file, x, decimals, categories))
        name = f"{kind}, {file.stat().st_size / 1e6:.0f} MB"
        yield "csv", name, partial(_read, file, CSV, 1, limit)
        yield "csv-all-cores", name, partial(_read, file, CSV, CORES, limit)
    file, rows = setup.scratch / "rows.libsvm", setup.size(40_000)
    for case in (
        cases.words(setup, (rows, 10 * rows), "uniform"),
        cases.gaussian(setup, (rows, 40), "noisy"),
    ):
        dump_svmlight_file(case.x, case.y, str(file), zero_based=False)
        name = f"{case.name}, {file.stat().st_size / 1e6:.0f} MB"
        yield "libsvm", name, partial(_read, file, LIBSVM, 1, limit)
