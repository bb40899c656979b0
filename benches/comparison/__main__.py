"""Runs the comparison, and writes its tables and figure."""

import argparse
import itertools
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import cases, commands, fits, report, whole
from .timing import BUILD, ROOT, Result

JOBS = [*fits.JOBS, "read", "sweeps", "commands"]


def compare(options: argparse.Namespace, folder: Path) -> Iterator[Result]:
    """Each data set is made and saved once, for all of its jobs."""
    real = cases.real(options.data) if options.data else []
    jobs = [job for job in fits.JOBS if job in options.only]
    everything = itertools.chain(
        ((case, jobs) for case in itertools.chain(real, cases.dense(options.seed))),
        ((case, [job for job in jobs if job == "soft"]) for case in cases.sparse_cases(options.seed)),
    )
    for case, own in everything if jobs else []:
        if own and re.search(options.cases, case.name):
            file = case.save(folder)
            for job in own:
                yield from fits.JOBS[job](case, file, options.limit)
    if "read" in options.only:
        yield from whole.reading(folder, options.seed, options.limit)
    if "sweeps" in options.only:
        yield from whole.sweeps(folder)


def main() -> None:
    """Parse the options, and print each case as it is measured."""
    parser = argparse.ArgumentParser("just peers", description=__doc__)
    parser.add_argument(
        "data", nargs="?", type=Path, help="a folder of real files, described by its reference.json"
    )
    parser.add_argument("--seed", type=int, default=2027, help="of the shapes and the rows")
    parser.add_argument("--limit", type=float, default=3, help="the seconds that a peer gets for one attempt")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS, help="these jobs alone")
    parser.add_argument("--cases", default="", help="a regular expression for the names of the data sets")
    parser.add_argument("--publish", action="store_true", help="write into docs/ in place of target/peers/")
    options = parser.parse_args()
    if options.publish and (options.only != JOBS or options.cases):
        parser.error("only a whole run can be published")

    results = []
    with tempfile.TemporaryDirectory() as name:
        for result in compare(options, Path(name)):
            results.append(result)
            for ratio in report.ratios([result], result.job):
                bound = " " if ratio.exact else "≥"
                case = f"{result.job:12}{result.case:48}{result.ours * 1e3:10.3f} ms"
                print(f"{case} {bound}{ratio.value:8.1f}× {ratio.peer}", flush=True)
        text = f"{report.machine(options.seed, options.limit)}\n{report.summary(results)}"
        if "commands" in options.only:
            tables = {
                "Commands": commands.commands(Path(name)),
                "Sweeps": commands.sweeps(Path(name)),
                "The scan": commands.scan(),
            }
            text += "".join(f"\n### {title}\n\n{report.markdown(table)}" for title, table in tables.items())

    out = ROOT / "docs" if options.publish else BUILD.parent / "peers"
    out.mkdir(exist_ok=True)
    report.write_csv(results, out / "peers.csv")
    report.draw(results, out / "peers.png")
    page = out / "performance.md"
    if options.publish:
        before, _, rest = page.read_text().partition("<!-- measured -->\n")
        page.write_text(f"{before}<!-- measured -->\n{text}{rest[rest.index('<!-- end of measured -->') :]}")
    else:
        page.write_text(text)
    print(f"\n{text}\nWritten to {page}")


main()
