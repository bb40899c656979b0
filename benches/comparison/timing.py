"""Timing both sides by the same rule.

All timed work runs in a forked process. So it can be stopped, and each library starts its threads
there, as many as the process has cores. The parent must start none: they would not survive a fork.
"""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from .results import Result, Timing

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
CORES = len(os.sched_getaffinity(0))
FORK = multiprocessing.get_context("fork")

# A time is the least of so many runs, or of as many as begin within so many seconds. The first
# dozen tiny runs after a fork mostly time the copying of its pages.
REPEATS, REPEAT_SECONDS = 50, 0.5
# marginlab has lost a case in which it gives no answer within so many seconds.
OUR_LIMIT = 20.0

Attempt = Callable[[], Any]
Peer = tuple[Sequence[Attempt], Callable[[Any], bool]]
"""A peer's settings from the cheapest on, and the check that its answer must pass."""
Contest = tuple[str, str, Callable[[], Result]]
"""The job, the case, and what measures it."""


@dataclass(frozen=True)
class Clocked:
    """An answer, and its seconds. An attempt that keeps its own time returns one."""

    seconds: float
    answer: Any


def ours(attempt: Attempt, cores: int = 1, repeats: int = REPEATS) -> tuple[float, Any]:
    """marginlab's time and answer."""
    timing, answer = _run(([attempt], lambda _: True), OUR_LIMIT, cores, repeats, keep=True)
    assert timing and timing.finished, f"marginlab gave no answer in {OUR_LIMIT:g} s"
    return timing.seconds, answer


def apart(work: Attempt) -> Any:  # noqa: ANN401
    """The answer of work that is not timed, but may start threads."""
    return ours(work, CORES, repeats=1)[1]


def race(peers: Mapping[str, Peer], limit: float, cores: int = 1) -> dict[str, Timing | None]:
    """Time each peer at the first of its settings whose answer passes its check."""
    timings = {}
    for name, peer in peers.items():
        timings[name] = timing = _run(peer, limit, cores, REPEATS, keep=False)[0]
        if timing and timing.finished:
            # Only the fastest counts. The allowance is for a first run, which is cold.
            limit = min(limit, 0.04 + 1.5 * timing.seconds)
    return timings


def on_all_cores(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """A parallel map for the peers. The workers inherit `work`, so its data is never copied."""
    with FORK.Pool(CORES, _inherited.append, (work,)) as pool:
        return pool.map(_call_inherited, items, chunksize=1)


_inherited: list[Callable[[Any], Any]] = []


def _call_inherited(item: object) -> object:
    return _inherited[0](item)


def _run(peer: Peer, limit: float, cores: int, repeats: int, keep: bool) -> tuple[Timing | None, Any]:
    here, there = FORK.Pipe()
    process = FORK.Process(target=_climb, args=(peer, cores, repeats, keep, there))
    process.start()
    there.close()
    assert process.pid
    # A group of its own, so that its workers end with it.
    os.setpgid(process.pid, process.pid)
    here.send("go")
    try:
        while True:
            match here.recv():
                case "began" if not here.poll(limit):
                    return Timing(limit, finished=False), None
                case "missed":
                    return None, None
                case ("agrees", seconds, answer):
                    return Timing(seconds, finished=True), answer
                case ("failed", message):
                    raise RuntimeError(message)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.join()


def _climb(peer: Peer, cores: int, repeats: int, keep: bool, pipe: Connection) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    pipe.recv()
    attempts, agrees = peer
    try:
        for attempt in attempts:
            pipe.send("began")
            first = _once(attempt)
            pipe.send("answered")
            if agrees(first.answer):
                times, kept = [first.seconds], first.answer if keep else None
                del first
                while len(times) < repeats and sum(times) < REPEAT_SECONDS:
                    times.append(_once(attempt).seconds)
                pipe.send(("agrees", min(times), kept))
                return
        pipe.send("missed")
    except Exception as error:
        pipe.send(("failed", f"{type(error).__name__}: {error}"))


def _once(attempt: Attempt) -> Clocked:
    start = time.perf_counter()
    answer = attempt()
    return answer if isinstance(answer, Clocked) else Clocked(time.perf_counter() - start, answer)
