"""The comparison as tables and a figure."""

import csv
import os
import re
import statistics
import subprocess
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from matplotlib.figure import Figure

from .commands import Table
from .timing import BUILD, ROOT, Result


@dataclass(frozen=True)
class Target:
    """The ratios that a job aims at: the geometric mean's floor and goal, and each case's floor."""

    title: str
    floor: float
    goal: float
    each: float = 1


TARGETS = {
    "pla": Target("PLA to convergence", 10, 30, each=2),
    "pocket": Target("Pocket, same updates", 5, 15),
    "hard": Target("Hard margin", 8, 20),
    "soft-dense": Target("Soft margin, dense", 3, 5),
    "soft-sparse": Target("Soft margin, sparse", 1, 2),
    "read-libsvm": Target("Reading LIBSVM text", 5, 10),
    "read-csv": Target("Reading CSV", 1.5, 3),
    "sweeps": Target("The two main sweeps", 10, 30),
}


@dataclass(frozen=True)
class Ratio:
    """The fastest peer's time over ours. Unless `exact`, every peer timed out and it is a lower bound."""

    result: Result
    peer: str
    value: float
    exact: bool


def ratios(results: list[Result], job: str) -> list[Ratio]:
    """Lowest first. A case in which no peer reached the answer has none."""
    best = [(result, result.fastest()) for result in results if result.job == job]
    found = [
        Ratio(result, peer[0], peer[1].seconds / result.ours, peer[1].finished)
        for result, peer in best
        if peer
    ]
    return sorted(found, key=lambda ratio: ratio.value)


def _times(value: float, exact: bool = True) -> str:
    return f"{'' if exact else '≥ '}{float(f'{value:.2g}'):g}×"


def _milliseconds(seconds: float) -> str:
    return f"{float(f'{seconds * 1e3:.2g}'):,g} ms"


def markdown(table: Table) -> str:
    """The first row is the header."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [table[0], ["---"] * len(table[0]), *table[1:]])


def summary(results: list[Result]) -> str:
    """Each job's ratios, then every case that is less than twice as fast."""
    table = [["Job", "Cases", "Geometric mean", "Least", "Greatest", "Floor", "Goal", "Reaches"]]
    close = [["Job", "Case", "marginlab", "Fastest peer", "Ratio"]]
    for job, target in TARGETS.items():
        if not (found := ratios(results, job)):
            continue
        mean = statistics.geometric_mean(ratio.value for ratio in found)
        verdict = "goal" if mean >= target.goal else "floor" if mean >= target.floor else "**neither**"
        under = sum(ratio.value < target.each for ratio in found)
        verdict += f"; **{under} under {_times(target.each)}**" if under else ""
        ends = [_times(ratio.value, ratio.exact) for ratio in (found[0], found[-1])]
        exact = all(ratio.exact for ratio in found)
        table.append(
            [
                target.title,
                str(len(found)),
                _times(mean, exact),
                *ends,
                _times(target.floor),
                _times(target.goal),
                verdict,
            ]
        )
        for ratio in (ratio for ratio in found if ratio.value < 2):
            ours = ratio.result.ours
            theirs = f"{ratio.peer}, {_milliseconds(ours * ratio.value)}"
            close.append(
                [
                    target.title,
                    ratio.result.case,
                    _milliseconds(ours),
                    theirs,
                    _times(ratio.value, ratio.exact),
                ]
            )
    text = markdown(table) + "\n![The ratio in every case](peers.png)\n"
    if len(close) > 1:
        text += f"\nEvery case in which marginlab loses, or is less than twice as fast:\n\n{markdown(close)}"
    if unmatched := [f"{result.job}, {result.case}" for result in results if not result.fastest()]:
        text += f"\nNo peer reached the answer in: {'; '.join(unmatched)}.\n"
    return text


def machine(seed: int, limit: float) -> str:
    """The hardware and the versions."""
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    wide = " with AVX-512" if "avx512bw" in Path("/proc/cpuinfo").read_text() else ""
    names = [line.partition("==")[0] for line in (ROOT / "benches" / "requirements.txt").read_text().split()]
    tools = [
        subprocess.check_output([tool, "--version"], text=True).split()[:2]
        for tool in (str(BUILD / "marginlab"), "rustc")
    ]
    versions = ", ".join([*map(" ".join, tools), *(f"{name} {metadata.version(name)}" for name in names)])
    hardware = f"{cpu[1] if cpu else 'Unknown CPU'}{wide}, {os.cpu_count()} cores"
    return f"{hardware}; seed {seed}; time limit {limit:g} s.\n{versions}.\n"


def write_csv(results: list[Result], path: Path) -> None:
    """One line for each case and peer."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["job", "case", "marginlab_seconds", "peer", "peer_seconds", "outcome"])
        for result in results:
            for peer, timing in result.peers.items():
                outcome = "missed the answer" if not timing else "agrees" if timing.finished else "stopped"
                writer.writerow(
                    [
                        result.job,
                        result.case,
                        f"{result.ours:.3g}",
                        peer,
                        f"{timing.seconds:.3g}" if timing else "",
                        outcome,
                    ]
                )


def draw(results: list[Result], path: Path) -> None:
    """One row of marks for each job."""
    figure = Figure(figsize=(9, 4.8), layout="constrained")
    axes = figure.subplots()
    jobs = [(target.title, found) for job, target in TARGETS.items() if (found := ratios(results, job))]
    for row, (_, found) in enumerate(jobs):
        for exact, marker, label in [(True, "o", "one case"), (False, ">", "at least: every peer timed out")]:
            marks = [
                (ratio.value, row + (place % 5 - 2) * 0.08)
                for place, ratio in enumerate(found)
                if ratio.exact == exact
            ]
            axes.plot(
                [x for x, _ in marks],
                [y for _, y in marks],
                marker,
                color="#0072b2",
                alpha=0.6,
                ms=4.5,
                label=None if row else label,
            )
        mean = statistics.geometric_mean(ratio.value for ratio in found)
        axes.plot(
            [mean, mean],
            [row - 0.35, row + 0.35],
            color="#d55e00",
            lw=2.5,
            label=None if row else "geometric mean",
        )
    axes.axvline(1, color="#222", lw=1, ls="--", label="as fast as the peer")
    axes.set(xscale="log", xlabel="the fastest peer's time over marginlab's", ylim=(len(jobs) - 0.4, -0.6))
    axes.set_yticks(range(len(jobs)), [title for title, _ in jobs])
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.grid(axis="x", color="#e8e8e8")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=130)
