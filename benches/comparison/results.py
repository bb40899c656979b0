"""What was measured, and the log that keeps it as it comes."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    """A peer's time. Without `finished`, it is the limit that the peer ran into."""

    seconds: float
    finished: bool


@dataclass
class Result:
    """One job on one data set."""

    ours: float | None = None
    """marginlab's seconds at its defaults, unless there is a `failure`."""
    peers: dict[str, Timing | None] = field(default_factory=dict)
    """None for a peer that finished without reaching the answer."""
    loose: float | None = None
    """marginlab's seconds at the gap that the peers are held to."""
    failure: str = ""
    job: str = ""
    case: str = ""

    def fastest(self) -> tuple[str, Timing] | None:
        """The fastest peer that did not miss the answer."""
        timed = [(name, timing) for name, timing in self.peers.items() if timing]
        return min(timed, key=lambda entry: entry[1].seconds, default=None)


def begin(log: Path, heading: str, resume: bool) -> list[Result]:
    """Start a log, or return what it holds. Its heading says what was measured, and on what."""
    if not resume or not log.exists():
        log.write_text(json.dumps(heading) + "\n")
    found, *entries = map(json.loads, log.read_text().splitlines())
    if found != heading:
        raise SystemExit(f"{log} is from another machine, version or seed; run without --resume")
    for entry in entries:
        entry["peers"] = {name: timing and Timing(**timing) for name, timing in entry["peers"].items()}
    return [Result(**entry) for entry in entries]


def append(log: Path, result: Result) -> None:
    """One line for each result, so that a stop loses nothing."""
    with log.open("a") as file:
        file.write(json.dumps(asdict(result)) + "\n")
