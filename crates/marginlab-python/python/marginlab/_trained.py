"""What a user's trained model says of rows. Its `predict` always has the last word."""

from typing import Any

import numpy as np

from ._input import Floats, Table

#: Below this share of the size of its terms, a score's sign may be rounding, even that of float32.
TIE = 1e-6


def plane_of(model: Any, rows: Table) -> tuple[list[float], float] | None:
    """Its `coef_` and `intercept_`, if they are how it predicts.

    A voted perceptron, or a model that scales its rows, has them too and predicts otherwise. It may still
    agree on all training rows, so points between those, which fall near the boundary, are tried as well.
    """
    if getattr(model, "coef_", None) is None:
        return None
    weights, bias = np.ravel(model.coef_), np.ravel(getattr(model, "intercept_", 0.0))
    if (weights.size, bias.size) != (rows.shape[1], 1) or object in (weights.dtype, bias.dtype):
        return None
    count = rows.shape[0]
    partners = np.random.default_rng(0).permutation(count)
    probes = rows[np.tile(np.arange(count), 2)] * 0.5 + rows[np.r_[np.arange(count), partners]] * 0.5
    scores = probes @ weights + bias
    clear = abs(scores) > TIE * (abs(probes) @ abs(weights) + abs(bias))
    if np.any(clear & ((scores > 0) != (_predictions(model, probes) > 0))):
        return None
    return weights.astype(float).tolist(), float(bias[0])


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
