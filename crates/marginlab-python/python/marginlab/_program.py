"""The marginlab that this process has loaded, which may no longer be the one that is installed."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from . import _marginlab

PACKAGE = Path(__file__).absolute().parent
#: When the package was imported. Code whose file has changed since may differ from what is in memory.
LOADED = time.time()


class Program(NamedTuple):
    """What a report gives as the way to repeat it, and the code that the cache goes by."""

    invocation: list[str]
    call: str | None
    file: Path | None
    version: str


def _stamps() -> dict[Path, tuple[int, int, int]]:
    """What tells that one of the package's files was replaced, without reading them."""
    files = [PACKAGE / Path(_marginlab.__file__).name, *sorted(PACKAGE.glob("*.py"))]
    states = {file: file.stat() for file in files if file.exists()}
    return {file: (state.st_ino, state.st_size, state.st_mtime_ns) for file, state in states.items()}


_STAMPS_WHEN_LOADED = _stamps()
_THIS_PROCESS = os.urandom(16).hex()


def program(invocation: list[str], call: str | None = None) -> Program:
    """After an upgrade its files say nothing of the running code, whose runs serve only this process."""
    if _stamps() != _STAMPS_WHEN_LOADED:
        return Program(invocation, call, None, _THIS_PROCESS)
    extension, *modules = _STAMPS_WHEN_LOADED
    return Program(invocation, call, extension, "".join(file.read_text("utf-8") for file in modules))
