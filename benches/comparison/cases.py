"""The data sets: drawn from a seed, or read from a folder of real files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

Vector = NDArray[np.float64]


@dataclass
class Case:
    """Rows, dense or sparse, with labels of ±1."""

    name: str
    x: Any
    y: Vector
    separable: bool

    def save(self, folder: Path) -> Path:
        """Write it for marginlab, with every value exact."""
        if sparse.issparse(self.x):
            dump_svmlight_file(self.x, self.y, str(folder / "rows.libsvm"), zero_based=False)
            return folder / "rows.libsvm"
        frame = pd.DataFrame(np.column_stack([self.x, self.y])).add_prefix("x")
        frame.to_parquet(folder / "rows.parquet", compression=None, use_dictionary=False)
        return folder / "rows.parquet"

    def lifted(self) -> Any:  # noqa: ANN401
        """The rows (x, 1)."""
        ones = np.ones((len(self.y), 1))
        return sparse.hstack([self.x, ones], "csr") if sparse.issparse(self.x) else np.hstack([self.x, ones])

    def mirrored(self) -> "Case":
        """Its SVM at C/2 has no bias, and is this case's SVM with the bias penalised."""
        z = self.lifted()
        both = sparse.vstack([z, -z], "csr") if sparse.issparse(z) else np.vstack([z, -z])
        return Case(self.name, both, np.concatenate([self.y, -self.y]), self.separable)


def dense(seed: int) -> Iterator[Case]:
    """Three fixed corners and four shapes drawn between them, each in several kinds."""
    rng = np.random.default_rng(seed)
    ranges = [
        ((300, 1000), (4, 16)),
        ((1000, 4000), (30, 150)),
        ((8000, 30000), (8, 40)),
        ((30000, 100000), (40, 100)),
    ]
    drawn = [(int(rng.integers(*rows)), int(rng.integers(*features))) for rows, features in ranges]
    kinds = [
        ("wide", 0.3, 0.0, 0),
        ("narrow", 0.02, 0.0, 0),
        ("unscaled", 0.3, 0.0, 1),
        ("noisy", 0.02, 0.1, 0),
    ]
    for rows, features in [(100, 2), *drawn, (1_000_000, 20), (10_000, 1_000)]:
        for kind, gap, noise, decades in [*kinds, ("noisy unscaled", 0.02, 0.1, 3)]:
            normal = rng.normal(size=features)
            normal /= np.linalg.norm(normal)
            x = rng.normal(size=(rows, features))
            y = np.where(x @ normal + 0.2 > 0, 1.0, -1.0)
            x += gap * np.outer(y, normal)
            x *= 10 ** rng.uniform(0, decades, features)
            y[rng.random(rows) < noise] *= -1
            yield Case(f"{rows:,} × {features:,} {kind}", x, y, separable=noise == 0)


def sparse_cases(seed: int) -> Iterator[Case]:
    """Features that are equally common, or as unequal as words are."""
    rng = np.random.default_rng(seed)
    small = (int(rng.integers(10_000, 30_000)), int(rng.integers(30_000, 80_000)), int(rng.integers(30, 90)))
    for rows, features, length in [small, (100_000, 1_000_000, 50)]:
        for kind in ("uniform", "word-like"):
            draws = rng.random(rows * length)
            columns = (draws * features if kind == "uniform" else features**draws - 1).astype(np.int32)
            # Multiples of 1/1024 survive a text file exactly.
            values = rng.integers(1, 256, rows * length) / 1024
            x = sparse.csr_matrix((values, columns, np.arange(rows + 1) * length), (rows, features))
            x.sum_duplicates()
            x = x[:, : x.indices.max() + 1]
            scores = x @ rng.normal(size=x.shape[1])
            y = np.where((scores > np.median(scores)) != (rng.random(rows) < 0.05), 1.0, -1.0)
            yield Case(f"{rows:,} × {features:,} {kind}", x, y, separable=False)


def real(folder: Path) -> Iterator[Case]:
    """The two-class problems that the folder's reference.json describes."""
    for name, entry in json.loads((folder / "reference.json").read_text())["datasets"].items():
        path, flags = (
            folder / entry["file"],
            dict(zip(entry["arguments"][::2], entry["arguments"][1::2], strict=True)),
        )
        first = path.read_text().partition("\n")[0]
        if ":" in first:
            x, labels = load_svmlight_file(str(path))
            x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
            x = x.toarray() if 2 * x.nnz > x.shape[0] * x.shape[1] else x
        else:
            frame = pd.read_csv(
                path, header=None, sep="," if "," in first else r"\s+", float_precision="round_trip"
            )
            place = flags.get("--label", str(frame.shape[1])).replace("first", "1")
            labels = frame.pop(int(place) - 1).to_numpy()
            x = frame.drop(columns=int(flags.get("--ignore", 0)) - 1, errors="ignore").to_numpy(float)
        kind = type(labels[0])
        positive = labels == (kind(flags["--positive"]) if "--positive" in flags else max(labels))
        kept = positive | (labels == kind(flags["--negative"]) if "--negative" in flags else True)
        x = x[kept] if sparse.issparse(x) else np.ascontiguousarray(x[kept])
        yield Case(name, x, np.where(positive[kept], 1.0, -1.0), entry["separable"])
