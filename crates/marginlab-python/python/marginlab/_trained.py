"""What a user's trained model says of rows. Its `predict` always has the last word."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._search import best_of

if TYPE_CHECKING:
    from ._input import Floats, Table

#: Weights and a bias.
Plane: TypeAlias = tuple[list[float], float]

#: Below this share of the size of its terms, a score's sign may be rounding, even that of float32.
TIE = 1e-6
#: How far from the plane `predict` is tried, as a share of the way between two rows.
NUDGE = 1e-4


def checked_plane(coef: Any, intercept: Any, features: int) -> Plane:
    """Of arrays in any shape."""
    weights, bias = (np.ravel(np.asarray(values, dtype=np.float64)) for values in (coef, intercept))
    if (weights.size, bias.size) != (features, 1):
        raise ValueError(
            f"a plane needs {features} numbers as its coef and one as its intercept, "
            f"not {weights.size} and {bias.size}"
        )
    if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
        raise ValueError("its plane has a weight that is not a finite number")
    return weights.tolist(), float(bias[0])


def plane_of(model: Any, rows: Table) -> Plane | None:
    """Its `coef_` and `intercept_`, if they are how it predicts.

    A voted perceptron, or a model that scales its rows, has them too and predicts otherwise. It may still
    agree on all training rows, so points just beside the plane are tried as well.
    """
    best = best_of(model)
    if getattr(best, "coef_", None) is None:
        return None
    weights, bias = np.ravel(best.coef_), np.ravel(getattr(best, "intercept_", 0.0))
    if (weights.size, bias.size) != (rows.shape[1], 1) or object in (weights.dtype, bias.dtype):
        return None
    probes = _probes(rows, rows @ weights + bias)
    scores = probes @ weights + bias
    clear = abs(scores) > TIE * (abs(probes) @ abs(weights) + abs(bias))
    if np.any(clear & ((scores > 0) != (_predictions(model, probes) > 0))):
        return None
    return weights.astype(float).tolist(), float(bias[0])


def _probes(rows: Table, scores: Floats) -> Table:
    """The rows, and points on either side of where the plane cuts the line between two of them."""
    above, below = np.flatnonzero(scores > 0), np.flatnonzero(scores < 0)
    if not (above.size and below.size):
        return rows
    above, below = (np.tile(np.resize(side, len(scores)), 2) for side in (above, below))
    cuts = scores[below] / (scores[below] - scores[above])
    shares = (cuts + np.repeat([-NUDGE, NUDGE], len(scores)))[:, None]
    starts, steps = rows[below], rows[above] - rows[below]
    if isinstance(rows, np.ndarray):
        return np.vstack([rows, starts + steps * shares])
    from scipy import sparse

    return sparse.vstack([rows, starts + steps.multiply(shares)], format="csr")


def scores_of(model: Any, rows: Table) -> Floats:
    """Above 0 where it predicts +1, and ranked by its own scores or probabilities if it has any."""
    predictions = _predictions(model, rows.copy())
    if hasattr(model, "decision_function"):
        scores = _column(model.decision_function(rows), "decision_function", len(predictions))
    elif hasattr(model, "predict_proba"):
        chances = np.reshape(model.predict_proba(rows), (len(predictions), -1))
        scores = _column(chances[:, -1], "predict_proba", len(predictions)) - 0.5
    else:
        return predictions
    positive = predictions > 0
    if np.array_equal(positive, scores > 0):
        return scores
    # It has a threshold of its own. Moving the two sides apart keeps the ranks.
    shift = 1 + float(abs(scores[np.isfinite(scores)]).max(initial=0))
    return np.where(positive, np.maximum(scores + shift, 1), np.minimum(scores - shift, -1))


def _predictions(model: Any, rows: Table) -> Floats:
    return _column(model.predict(rows), "predict", rows.shape[0])


def _column(values: Any, method: str, rows: int) -> Floats:
    column = np.array(values, dtype=np.float64).reshape(-1)
    if len(column) != rows:
        raise ValueError(f"{method} gave {len(column)} values for {rows} rows")
    if np.isnan(column).any():
        raise ValueError(f"{method} gave NaN or None")
    return column
