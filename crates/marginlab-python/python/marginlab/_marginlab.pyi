from pathlib import Path
from typing import Any, Final, TypeAlias, TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

from ._command import Program
from ._input import Labelled, Plain, Rows
from ._own import Declared
from ._sweep import Display, Order

__all__ = ["VERSION", "generate", "inspect", "predict", "reserved_keys", "run", "scores", "sweep", "train"]

_Floats: TypeAlias = NDArray[np.float64]
_Additions: TypeAlias = tuple[list[Declared], list[Declared]]

VERSION: Final[str]

@type_check_only
class Fitted(TypedDict):
    positive: int
    plane: tuple[_Floats, float] | None
    dual: tuple[NDArray[np.intp], _Floats] | None
    witness: tuple[list[int], list[float]] | None
    margin_at_most: float | None
    objective: float | None
    c: float | None

@type_check_only
class Trained(TypedDict):
    status: str
    fell_short: bool
    updates: int | None
    rows_scored: int | None
    gap: float | None
    fits: list[Fitted]

def train(
    kind: str,
    keys: dict[str, Plain],
    data: Labelled,
    class_weight: list[float] | str | None,
    seed: int,
    threads: int | None,
) -> Trained: ...
def scores(rows: Rows, planes: tuple[_Floats, list[float]]) -> _Floats: ...
def predict(rows: Rows, planes: tuple[_Floats, list[float]]) -> NDArray[np.uintp]: ...
def inspect(
    data: Labelled,
    plane: tuple[list[float], float] | None,
    passes: int | None,
    degree: int,
    standardize: bool,
    threads: int | None,
) -> str: ...
def reserved_keys() -> list[str]: ...
def generate(
    name: str, keys: dict[str, Plain], seed: int, additions: _Additions
) -> list[tuple[Any, NDArray[np.int64]]]: ...
def sweep(
    order: Order, additions: _Additions, program: Program, display: Display
) -> tuple[Path, str, str, str | None]: ...
def run(words: list[str], additions: _Additions, program: Program) -> int: ...
