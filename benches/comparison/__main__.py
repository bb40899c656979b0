"""Times marginlab against its peers, and writes the tables and the figure."""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import classes, losses, perceptrons, reading, report, results, svms, sweeps, whole
from .cases import Setup
from .results import Result
from .timing import BUILD, ROOT, Contest

FAMILIES: dict[str, Callable[[Setup], Iterator[Contest]]] = {
    "pla": perceptrons.pla,
    "pocket": perceptrons.pocket,
    "variants": perceptrons.variants,
    "hard": svms.hard,
    "soft-dense": svms.soft_dense,
    "soft-wide": svms.soft_wide,
    "soft-sparse": svms.soft_sparse,
    "tables": svms.tables,
    "logistic": losses.logistic,
    "descent": losses.descent,
    "least-squares": losses.least_squares,
    "classes": classes.classes,
    "whole": whole.whole,
    "reading": reading.reading,
    "sweeps": sweeps.sweeps,
}
OUT = BUILD.parent / "peers"


def parse() -> argparse.Namespace:
    """The options."""
    parser = argparse.ArgumentParser("just peers", description=__doc__)
    add = parser.add_argument
    add("data", nargs="?", type=Path, help="a folder of real files, described by its reference.json")
    add("--embeddings", type=Path, help="an .npz file of real rows X with many classes y")
    add("--seed", type=int, default=2030, help="of the shapes and the rows")
    add("--limit", type=float, default=2, help="the seconds that an SVM's peer gets for one attempt")
    add("--scale", type=float, default=1, help="shrink the drawn data by this factor, for a quick look")
    add("--only", nargs="+", choices=FAMILIES, default=list(FAMILIES), help="these families alone")
    add("--cases", default="", help="a regular expression for the names of the cases")
    add("--resume", action="store_true", help="keep what the last run measured, and measure the rest")
    add("--publish", action="store_true", help="write into docs/ in place of target/peers/")
    options = parser.parse_args()
    if options.publish and (options.only != list(FAMILIES) or options.cases or options.scale != 1):
        parser.error("only a whole run can be published")
    return options


def measure(contest: Contest) -> Result:
    """A wrong answer or a crash is a result too, and is published as a loss."""
    job, case, run = contest
    try:
        result = run()
    except (AssertionError, RuntimeError, EOFError) as error:
        result = Result(failure=" ".join(str(error).split()) or "a process crashed")
    result.job, result.case = job, case
    return result


def main() -> None:
    """Print and log each case as it is measured."""
    options, start = parse(), time.perf_counter()
    heading = report.machine(options.seed, options.limit, options.scale)
    OUT.mkdir(parents=True, exist_ok=True)
    log = OUT / "results.jsonl"
    measured = {(result.job, result.case): result for result in results.begin(log, heading, options.resume)}
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(
            options.seed, options.scale, options.limit, options.data, Path(scratch), options.embeddings
        )
        for family in options.only:
            for contest in FAMILIES[family](setup):
                if contest[:2] not in measured and re.search(options.cases, contest[1]):
                    measured[contest[:2]] = result = measure(contest)
                    results.append(log, result)
                    print(f"{time.perf_counter() - start:4.0f} s  {report.line(result)}", flush=True)

    found, out = list(measured.values()), ROOT / "docs" if options.publish else OUT
    report.write_csv(found, out / "peers.csv")
    report.draw(found, out / "peers.png")
    page, text = out / "performance.md", f"{heading}\n{report.summary(found)}"
    if options.publish:
        before, _, rest = page.read_text().partition("<!-- measured -->\n")
        page.write_text(f"{before}<!-- measured -->\n{text}{rest[rest.index('<!-- end of measured -->') :]}")
    else:
        page.write_text(text)
    print(f"\n{text}\nWritten to {page}")


main()
