"""What the cache knows users' code by.

Nothing can tell whether Python code would give the same results again, so only the user's own `version`
lets runs outlast their sweep. Without one, runs serve only to finish that sweep: in the same script,
started again or as a shard, with the same source files.
"""

import hashlib
import importlib.metadata
import itertools
import multiprocessing
import pkgutil
import sys
import sysconfig
import threading
import uuid
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ._program import LOADED, PACKAGE


class Version(NamedTuple):
    """Runs are reused only under the same text, and after their sweep has finished only if `is_reusable`."""

    text: str
    is_reusable: bool


#: For work that the cache never sees.
UNCACHED = Version("", False)

_calls = itertools.count()


def of_command(given: str | None) -> Version:
    """For `main`, whose own arguments differ between the shards of one sweep."""
    if given is not None:
        return _given(given)
    return _of_script(list((Counter(sys.orig_argv[1:]) - Counter(sys.argv)).elements()))


def of_call(given: str | None) -> Version:
    """For `sweep`. A script may call it many times with objects that differ, so each call has a number."""
    if given is not None:
        return _given(given)
    return _of_script([*sys.orig_argv[1:], str(next(_calls))]) if _is_repeatable() else _unique()


def _given(text: str) -> Version:
    if not isinstance(text, str):
        raise ValueError(f"version must be a text, such as {str(text)!r}")
    return Version(f"given {text!a}", True)


def _unique() -> Version:
    return Version(uuid.uuid4().hex, False)


def _is_repeatable() -> bool:
    """Whether this call would come again if the process were started again, as it need not in a notebook."""
    ipython = sys.modules.get("IPython")
    script = getattr(sys.modules["__main__"], "__file__", None)
    has_script = sys.argv[:1] == ["-c"] or (script and Path(script).is_file() and _is_own(Path(script)))
    return (
        bool(has_script)
        and not (hasattr(sys, "ps1") or (ipython and ipython.get_ipython()))
        and threading.current_thread() is threading.main_thread()
        and multiprocessing.parent_process() is None
    )


def _of_script(arguments: list[str]) -> Version:
    """A hash of the arguments, the user's source files, and the record of every installed package."""
    packages = importlib.metadata.distributions()
    records = {package.read_text("RECORD") or f"{package.name} {package.version}" for package in packages}
    digest = hashlib.sha256(ascii([sys.version_info[:3], arguments, sorted(records)]).encode())
    try:
        for file in sorted(_loaded_files() | _importable_files()):
            digest.update(hashlib.sha256(file.read_bytes()).digest())
        is_as_loaded = all(file.stat().st_mtime <= LOADED for file in _loaded_files())
    except OSError:
        return _unique()
    return Version(digest.hexdigest(), False) if is_as_loaded else _unique()


def _loaded_files() -> set[Path]:
    # Asking a lazy module for an attribute would import more.
    modules = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    files = {Path(file) for module in modules if isinstance(file := module.get("__file__"), str)}
    return {file.resolve() for file in files if _is_own(file) and file.exists()}


def _importable_files() -> set[Path]:
    """The user's modules and packages, any of which a learner may import only when it runs."""
    files: set[Path] = set()
    for folder in filter(_is_own, (Path(entry).resolve() for entry in sys.path)):
        files.update(folder.glob("*.py"), folder.glob("*/*.py"))
        packages = (module.name for module in pkgutil.iter_modules([str(folder)]) if module.ispkg)
        files.update(file for name in packages for file in (folder / name).rglob("*.py"))
    return {file.resolve() for file in files if _is_own(file) and file.is_file()}


def _is_own(path: Path) -> bool:
    """Whether it is the user's, and not part of Python or of an installed package."""
    return {"site-packages", "dist-packages"}.isdisjoint(path.parts) and not any(
        path.is_relative_to(folder) for folder in [Path(sysconfig.get_path("stdlib")), PACKAGE]
    )
