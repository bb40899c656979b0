"""Timing both sides by the same rule, and what comes of it."""

import json
import multiprocessing
import os
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"

Attempt = Callable[[], Any]


@dataclass(frozen=True)
class Timing:
    """A peer's time. Without `finished`, it is the limit that the peer ran into."""

    seconds: float
    finished: bool


@dataclass
class Result:
    """One job on one data set."""

    job: str
    case: str
    ours: float
    peers: dict[str, Timing | None] = field(default_factory=dict)
    """None for a peer that finished without reaching the answer."""

    def fastest(self) -> tuple[str, Timing] | None:
        """The fastest peer that did not miss the answer."""
        timed = [(name, timing) for name, timing in self.peers.items() if timing]
        return min(timed, key=lambda entry: entry[1].seconds, default=None)

    def race(
        self, peers: dict[str, tuple[Iterable[Attempt], Callable[[Any], bool]]], limit: float
    ) -> "Result":
        """Time each peer at the first of its attempts whose answer passes its check."""
        limit = min(limit, max(1.0, 100 * self.ours))
        for name, (attempts, agrees) in peers.items():
            self.peers[name] = timing = first_to_agree(attempts, agrees, limit)
            if timing and timing.finished:
                # Only the fastest counts, so the others need not be waited for.
                limit = min(limit, 0.05 + 2 * timing.seconds)
        return self


def measure(*arguments: object) -> dict[str, Any]:
    """Run marginlab's side."""
    output = subprocess.run([BUILD / "measure", *map(str, arguments)], stdout=subprocess.PIPE, check=True)
    answer: dict[str, Any] = json.loads(output.stdout)
    return answer


def first_to_agree(attempts: Iterable[Attempt], agrees: Callable[[Any], bool], limit: float) -> Timing | None:
    """Each attempt runs in a process of its own, so that it can be stopped at the limit."""
    for attempt in attempts:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=_repeat, args=(attempt, agrees, theirs))
        process.start()
        theirs.close()
        try:
            ours.recv()
            if not ours.poll(limit):
                return Timing(limit, finished=False)
            ours.recv()
            if seconds := ours.recv():
                return Timing(seconds, finished=True)
        finally:
            process.kill()
            process.join()
    return None


def _repeat(attempt: Attempt, agrees: Callable[[Any], bool], pipe: Connection) -> None:
    """Send the least time of up to seven runs, as many as fit in a second; None for a wrong answer."""
    # Some peers start threads of their own.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    pipe.send("started")
    times: list[float] = []
    while len(times) < 7 and sum(times) < 1:
        start = time.perf_counter()
        answer = attempt()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            pipe.send("answered")
            if not agrees(answer):
                pipe.send(None)
                return
    pipe.send(min(times))
