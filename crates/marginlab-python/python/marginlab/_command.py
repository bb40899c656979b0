"""The command line."""

import signal
import sys
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from . import _marginlab
from ._program import program


def main(
    *,
    learners: Mapping[str, object] | None = None,
    generators: Mapping[str, Callable[..., Any]] | None = None,
    measures: Mapping[str, Callable[[Any], Any]] | None = None,
    version: str | None = None,
) -> NoReturn:
    """Run the whole command line on `sys.argv`, with your additions, and exit with its status.

    This is for the last line of a script: from here on, Ctrl-C ends the process. In a notebook, call
    `sweep`, which also describes `learners`, `generators`, `measures` and `version`.

    >>> import subprocess, sys
    >>> script = "import marginlab; marginlab.main()"
    >>> subprocess.check_output([sys.executable, "-c", script, "--version"]).split()[0]
    b'marginlab'
    """
    invocation, own = ["marginlab"], None
    if learners or generators or measures:
        from ._own import Additions
        from ._version import of_command

        invocation = ["python", sys.argv[0]]
        own = Additions(learners, generators, measures, of_command(version))
    # The command installs its handler only where it finds none.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.stdout.flush()
    words = [invocation[-1], *sys.argv[1:]]
    sys.exit(_marginlab.run(words, own, program(invocation)))
