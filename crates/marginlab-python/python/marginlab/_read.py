"""The command's reader of data files."""

import json
import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _marginlab
from ._input import Floats, Table, plain, whole


@dataclass(frozen=True, eq=False)
class Data:
    """A file's rows as the command would give them to a learner."""

    #: An array, or a CSR matrix where most values are zero.
    X: Table
    #: The labels: numbers if all are, and otherwise text.
    y: NDArray[Any]
    #: One for each column of `X`, such as `age` or `city=Oslo`.
    feature_names: list[str]
    #: The distinct labels in the command's order. Of two, the second is its positive class.
    classes: NDArray[Any]
    #: The column `weight`, if one was named.
    sample_weight: Floats | None
    #: A number for each row's value in the column `group`, if one was named.
    groups: NDArray[np.uint32] | None
    #: What was assumed on the way.
    notes: list[str]


def read(path: str | os.PathLike[str], *, degree: int = 1, **options: object) -> Data:
    """Read delimited text, LIBSVM, parquet or xlsx as the command does, with its flags as keywords.

    Text columns are one-hot encoded. What is assumed on the way is logged, and kept in `notes`.

    Parameters
    ----------
    path
        The file.
    degree
        Give all monomials of the features up to this degree.
    **options
        `label`, `positive`, `negative`, `weight`, `group`, `ignore`, `text`, `missing`, `standardize`,
        `encoding`, `decimal`, `header`, `sheet` and `index_base`. A column is named, or counted from 1.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "plants.csv")
    ...     _ = path.write_text("height;soil;thrives\\n1,5;clay;no\\n2,25;sand;yes\\n1;clay;no\\n")
    ...     data = read(path, label="thrives")
    >>> data.feature_names, data.X[1], data.y.tolist()
    (['height', 'soil=clay', 'soil=sand'], array([2.25, 0.  , 1.  ]), ['no', 'yes', 'no'])
    """
    defaults = json.loads(_marginlab.reading_options())
    if unknown := [key for key in options if key not in defaults]:
        raise TypeError(f"read has no option {unknown[0]!r}; it has degree, {', '.join(defaults)}")
    given = {key: _option(key, value, defaults[key]) for key, value in options.items() if value is not None}
    try:
        found = _marginlab.read(os.fspath(path), json.dumps(given), whole("degree", degree, 1, 2**32 - 1))
    except ValueError as error:
        if " --" not in str(error):
            raise
        raise ValueError(f"{error}\n  In Python, each flag is a keyword of read.") from None
    for note in found["notes"]:
        logging.getLogger("marginlab").warning(note)
    classes = _labels(found.pop("classes"))
    return Data(y=classes[found.pop("numbers")], classes=classes, **found)


def _option(key: str, value: object, default: object) -> object:
    """As a flag would take it, so a number can name a column or a class."""
    if isinstance(default, list):
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return [str(plain(key, item)) for item in (value if several else [value])]  # type: ignore[attr-defined]
    value = plain(key, value)
    if key in ("header", "standardize"):
        value = {"yes": True, "no": False}.get(str(value), value)
        if not isinstance(value, bool):
            raise ValueError(f"{key} must be True or False, not {value!r}")
        return value
    return whole(key, value, 0, 1) if key == "index_base" else str(value)


def _labels(names: list[str]) -> NDArray[Any]:
    """Numbers, unless that would merge two of them, or make them a regression's target."""
    try:
        numbers = np.array([float(name) for name in names])
    except ValueError:
        return np.array(names)
    are_whole = bool(np.all((abs(numbers) < 2**53) & (numbers == numbers.round())))
    is_faithful = len(set(numbers)) == len(names) and np.isfinite(numbers).all()
    if not is_faithful or not (are_whole or (len(names) == 2 and abs(numbers).max() < 2**53)):
        return np.array(names)
    return numbers.astype(np.int64) if are_whole else numbers
