"""A hash of all that an object's behaviour depends on, the same in every process.

A user's code is followed as it is in memory: bytecode, constants, defaults, closures, the globals and
modules that it names, and classes with their bases. Installed code is known by its name, and by the record
of what is installed. Any other object is taken apart as pickle would.
"""

import copyreg
import dis
import functools
import hashlib
import importlib.metadata
import random
import sys
import sysconfig
import uuid
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

ATOMS = (type(None), type(...), bool, int, float, complex, str)
#: Code that names these can reach anything.
REFLECTIVE = {"eval", "exec", "globals", "__import__"}
#: Entries of a class that describe it, or that Python adds when it is first copied or inspected.
BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__orig_bases__", "__parameters__"),
    *("__dataclass_fields__", "__dataclass_params__"),
}
#: Each run seeds the generators behind `random.shuffle` and `np.random.shuffle`, so their state is no input.
GLOBAL_GENERATORS = [getattr(module.shuffle, "__self__", None) for module in (random, np.random)]
#: CPython's flag on a class that was made at run time.
HEAP_TYPE = 1 << 9


def installation() -> str:
    """Of Python and all packages, libraries' libraries included. Their records have a hash of each file."""
    packages = importlib.metadata.distributions()
    records = {package.read_text("RECORD") or f"{package.name} {package.version}" for package in packages}
    return fingerprint([sys.version_info[:3], sorted(records)])


def version(name: str, thing: object, installed: str) -> str:
    """What the cache knows a learner or generator by. If that is not sure, it is new each time."""
    try:
        return fingerprint([installed, thing])
    except Exception as error:
        message = f"marginlab cannot tell when {name} changes, so its runs are never reused: {error}"
        warnings.warn(message, stacklevel=2)
        return uuid.uuid4().hex


def fingerprint(thing: object) -> str:
    """Raises an exception if something on the way cannot be looked into."""
    digest, pending = hashlib.sha256(), [thing]
    # Each object is held, so that no other can take its id.
    seen: dict[int, tuple[int, object]] = {}
    while pending:
        thing = pending.pop()
        if type(thing) is bytes:
            digest.update(b"bytes %d " % len(thing) + thing)
        elif type(thing) in ATOMS:
            digest.update(f"{thing!r} ".encode())
        elif id(thing) in seen:
            digest.update(b"again %d " % seen[id(thing)][0])
        else:
            # Whether equal constants are one object depends on how their code was loaded.
            if type(thing) not in (tuple, frozenset, CodeType):
                seen[id(thing)] = len(seen), thing
            parts = _parts(thing)
            digest.update(f"{type(thing).__name__} {len(parts)} ".encode())
            pending += parts
    return digest.hexdigest()


def _parts(thing: Any) -> list[Any]:
    kind = type(thing)
    if kind in (tuple, list):
        return list(thing)
    if kind in (dict, MappingProxyType):
        return list(thing.items())
    if kind in (set, frozenset):
        return sorted(map(fingerprint, thing))
    if kind is np.ndarray and not thing.dtype.hasobject:
        return [str(thing.dtype), thing.shape, thing.tobytes()]
    if any(thing is generator for generator in GLOBAL_GENERATORS):
        return []
    if isinstance(thing, type):
        return _of_class(thing)
    if isinstance(thing, ModuleType):
        return _of_module(thing)
    return _of_callable(thing) or _as_pickled(thing)


def _of_callable(thing: Any) -> list[Any] | None:
    match thing:
        case FunctionType():
            return _of_function(thing)
        case CodeType():
            signature = thing.co_argcount, thing.co_posonlyargcount, thing.co_kwonlyargcount, thing.co_flags
            names = thing.co_names, thing.co_varnames, thing.co_freevars
            return [
                thing.co_code,
                getattr(thing, "co_exceptiontable", b""),
                thing.co_consts,
                names,
                signature,
            ]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case BuiltinFunctionType():
            return [thing.__qualname__, thing.__self__]
        case staticmethod() | classmethod():
            return [thing.__func__]
        case property():
            return [thing.fget, thing.fset]
        case functools.cached_property():
            return [thing.func]
    return None


def _of_function(function: FunctionType) -> list[Any]:
    # Even a library's function may have been made around a user's, as by a decorator.
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    if _is_installed_file(function.__code__.co_filename):
        home = sys.modules.get(function.__globals__.get("__name__", ""))
        return [home, function.__code__.co_name, function.__qualname__, cells]
    named = list(_named(function.__code__, function.__globals__))
    return [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), cells, named]


def _named(code: CodeType, scope: dict[str, Any]) -> Iterator[object]:
    """The globals that the code reads, and the modules that it imports."""
    if "import_module" in code.co_names or {"sys", "modules"} <= set(code.co_names):
        raise TypeError(f"{code.co_name} finds modules as it runs")
    constants: list[Any] = []
    for step in dis.get_instructions(code):
        name = step.argval
        if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
            constants.append(name)
            if isinstance(name, CodeType):
                yield from _named(name, scope)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            if name in REFLECTIVE:
                raise TypeError(f"{code.co_name} uses {name}")
            yield name, scope.get(name)
        elif step.opname == "IMPORT_NAME":
            level, members = constants[-2:]
            try:
                yield __import__(name, scope, None, members, level)
            except ImportError:
                yield None


def _of_class(kind: type) -> list[Any]:
    home = sys.modules.get(kind.__module__)
    found: object = home
    for name in kind.__qualname__.split("."):
        found = getattr(found, name, None)
    if not kind.__flags__ & HEAP_TYPE or (found is kind and _is_installed(home)):
        return [home, kind.__qualname__]
    entries = {name: value for name, value in vars(kind).items() if name not in BOOKKEEPING}
    return [kind.__qualname__, type(kind), kind.__bases__, entries]


def _of_module(module: ModuleType) -> list[Any]:
    file = vars(module).get("__file__") or ""
    if _is_installed(module):
        # What was imported may be older than the record of what is installed, and the file newer.
        package = sys.modules.get(module.__name__.partition(".")[0], module)
        source = Path(file).read_bytes() if file.endswith(".py") and Path(file).exists() else None
        return [module.__name__, str(vars(package).get("__version__")), source]
    if file.endswith((".so", ".pyd")):
        return [Path(file).read_bytes()]
    return [entry for entry in vars(module).items() if not entry[0].startswith("__") or callable(entry[1])]


def _as_pickled(thing: Any) -> list[Any]:
    reduce = copyreg.dispatch_table.get(type(thing))
    pickled = reduce(thing) if reduce else thing.__reduce_ex__(4)
    if isinstance(pickled, str):
        # Pickle would go by its name, as for a function under `functools.cache`.
        wrapped = getattr(thing, "__wrapped__", None)
        return [pickled, wrapped or sys.modules.get(getattr(thing, "__module__", None) or "")]
    # A class may leave attributes out of its pickles, and use them all the same.
    own = None if _is_installed(sys.modules.get(type(thing).__module__)) else getattr(thing, "__dict__", None)
    return [type(thing), own, *(list(part) if isinstance(part, Iterator) else part for part in pickled)]


def _is_installed(module: ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return False
    top = module.__name__.partition(".")[0]
    if top == __package__ or top in sys.builtin_module_names:
        return True
    entries = vars(sys.modules.get(top, module))
    return _is_installed_file(entries.get("__file__") or next(iter(entries.get("__path__", ())), ""))


@functools.cache
def _is_installed_file(file: str) -> bool:
    path = Path(file)
    return (
        file.startswith("<frozen ")
        or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or path.is_relative_to(sysconfig.get_path("stdlib"))
        or path.is_relative_to(Path(__file__).parent)
    )
