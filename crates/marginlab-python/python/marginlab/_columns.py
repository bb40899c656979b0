"""Which columns may be taken as plain numbers.

NumPy and pandas make a number of almost anything: of a date in whatever unit it has, of a missing date,
and of a category's code. A model of such numbers is wrong in silence, so they are refused by name.
"""

import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_TIMES = (np.datetime64, np.timedelta64, datetime.date, datetime.time, datetime.timedelta, pd.Period)
_TIME_REMEDY = (
    "Make it a number in a unit that you choose, as (dates - start) / np.timedelta64(1, 'D') does for days"
)
_CATEGORY_REMEDY = (
    "Give each value a column of its own with pd.get_dummies or OneHotEncoder, or read the file with "
    "marginlab.read; if the values are amounts, use astype(float)"
)


def numeric(X: Any) -> Any:
    """The same values, once it is sure that they are numbers."""
    if isinstance(X, pd.DataFrame):
        return _numeric_frame(X)
    if hasattr(X, "to_pandas") and len(getattr(X, "shape", ())) == 2:
        # polars and pyarrow. Their own way to an array is faster, where the types allow it.
        is_plain = all(dtype.kind in "biuf" for dtype in X[:0].to_pandas().dtypes)
        return X if is_plain else _numeric_frame(X.to_pandas())
    values = np.asarray(X) if isinstance(X, list | tuple) else X
    if isinstance(values, np.ndarray) and _holds_times(values):
        raise ValueError(f"X holds dates or durations. {_TIME_REMEDY}.")
    return values


def _numeric_frame(frame: pd.DataFrame) -> pd.DataFrame:
    dtypes = list(frame.dtypes)
    for place, dtype in enumerate(dtypes):
        if dtype.kind not in "biuf":
            _check(frame.columns[place], frame.iloc[:, place])
    # A sparse column whose usual value is not zero is no sparse matrix.
    fills = [dtype.fill_value for dtype in dtypes if isinstance(dtype, pd.SparseDtype)]
    if fills and (len(fills) < len(dtypes) or any(fill != 0 for fill in fills)):
        return pd.DataFrame(np.column_stack([np.asarray(column) for _, column in frame.items()]))
    return frame


def _check(name: object, column: pd.Series) -> None:
    if isinstance(column.dtype, pd.CategoricalDtype) or str(column.dtype).startswith("dictionary"):
        raise ValueError(f"X's column {name!r} holds categories. {_CATEGORY_REMEDY}.")
    if column.dtype.kind in "Mm" or _holds_times(column.to_numpy()):
        raise ValueError(f"X's column {name!r} holds dates or durations. {_TIME_REMEDY}.")
    try:
        if column.dtype.kind != "c":
            column.dropna().to_numpy(object).astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"X's column {name!r} is not numeric ({error}). {_CATEGORY_REMEDY}.") from None
    if column.isna().any():
        raise missing(name)


def _holds_times(values: NDArray[Any]) -> bool:
    if values.dtype != object:
        return values.dtype.kind in "Mm"
    return any(issubclass(kind, _TIMES) for kind in set(map(type, values.flat)))


def missing(name: object) -> ValueError:
    """The refusal of a column with gaps."""
    return ValueError(f"X's column {name!r} has missing values (NaN). Fill them in, or leave their rows out.")
