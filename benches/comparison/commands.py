"""marginlab alone: each command as a whole process, how it scales, and its scan against bandwidth."""

from pathlib import Path

from .timing import ROOT, measure
from .whole import marginlab

Table = list[list[str]]

TINY_RUNS = """trials = 1000000
[data]
generator = "square"
rows = 10
[[algorithm]]
kind = "pla"
"""


def _shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def commands(folder: Path) -> Table:
    """Every command, on 400, 100,000 and 1,000,000 rows of 20 features."""
    sizes = (400, 100_000, 1_000_000)
    recipe = "--dimension 20 --margin 0.05"
    lines = [f"generate {recipe} --rows {{rows}} --out {{}}.{kind}" for kind in ("csv", "libsvm", "parquet")]
    lines += [f"fit {{}}.{kind} --algorithm pla" for kind in ("csv", "libsvm", "parquet")]
    lines += [f"fit {{}}.parquet --algorithm pla --order {order}" for order in ("shuffled", "random")]
    lines += [
        f"fit {{}}.parquet --algorithm {kind}" for kind in ("pocket", "hard-svm", "soft-svm --model {}.json")
    ]
    lines += [
        "fit {}.parquet --c cv",
        "inspect {}.parquet",
        "predict {}.csv --model {}.json",
        "compare {}.parquet",
    ]
    table = [["Command", *(f"{rows:,} rows" for rows in sizes), "Peak memory"]]
    for line in lines:
        runs = [
            min(
                marginlab(*line.replace("{rows}", str(rows)).replace("{}", str(folder / str(rows))).split())
                for _ in range(repeats)
            )
            for rows, repeats in zip(sizes, (10, 2, 1), strict=True)
        ]
        shown = line.replace(f" {recipe} --rows {{rows}}", "").replace("{}", "x")
        table.append(
            [
                f"`{shown}`",
                *(_shown(seconds) for seconds, _ in runs),
                f"{runs[1][1]:.0f} MB, {runs[2][1]:.0f} MB",
            ]
        )
    return table


def sweeps(folder: Path) -> Table:
    """Threads, bookkeeping and the cache."""
    (folder / "tiny.toml").write_text(TINY_RUNS)
    main, out = ROOT / "experiments" / "convergence-bound.toml", folder / "scaling"
    one, two = (marginlab("sweep", main, "--out", out, "--fresh", "--threads", threads) for threads in (1, 2))
    rows = [
        ("`convergence-bound`, one thread", one),
        (f"The same, two threads ({one[0] / two[0]:.2f}× as fast)", two),
        ("The same, from the cache", marginlab("sweep", main, "--out", out)),
        ("`report` on it", marginlab("report", out)),
        (
            "1,000,000 runs of PLA on 10 rows, into the cache",
            marginlab("sweep", folder / "tiny.toml", "--out", out, "--shard", "0/1"),
        ),
        ("Their table and report, from the cache", marginlab("sweep", folder / "tiny.toml", "--out", out)),
    ]
    return [
        ["Sweep", "Time", "Peak memory"],
        *([name, _shown(seconds), f"{peak:.0f} MB"] for name, (seconds, peak) in rows),
    ]


def scan() -> Table:
    """Bytes of the 16-bit screen a second, beside a vectorised sum over as many bytes."""
    table = [["Size of the screen", "PLA's scan", "Plain sum", "Share"]]
    for name, size in [("32 kB", 1 << 15), ("512 kB", 1 << 19), ("8 MB", 1 << 23), ("256 MB", 1 << 28)]:
        rates = measure("scan", size)
        shown = [f"{rates[key] / 1e9:.0f} GB/s" for key in ("scan", "bandwidth")]
        table.append([name, *shown, f"{rates['scan'] / rates['bandwidth']:.0%}"])
    return table
