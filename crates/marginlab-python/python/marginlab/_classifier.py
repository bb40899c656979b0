"""What all the estimators share."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _marginlab
from ._input import (
    LARGEST_SEED,
    Floats,
    Rows,
    Table,
    contiguous,
    groups_of,
    labelled,
    plain,
    rows_of,
    threads,
    whole,
)
from ._inspect import NotSeparableError, Witness

if TYPE_CHECKING:
    from typing_extensions import Self

ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None
Multiclass: TypeAlias = Literal["auto", "pairs", "rest"]
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None
#: `coef_`, `intercept_`, the number of classes, `multiclass_`, and what is added to each plane's score.
Model: TypeAlias = tuple[Floats, Floats, int, str | None, Sequence[float]]

_PRIVATE_RESULTS = ("_duals", "_head_starts")


class Classifier(ClassifierMixin, BaseEstimator):
    """A built-in learner as a scikit-learn estimator.

    Each is a dataclass of its parameters, which leaves comparing and printing to scikit-learn.
    """

    #: The learner's name in experiment files. Its keys are read from the parameters.
    _kind: ClassVar[str]

    n_jobs: int | None
    classes_: NDArray[Any]
    coef_: Floats
    intercept_: Floats
    multiclass_: str | None
    n_features_in_: int
    status_: str

    def fit(self, X: Table, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Learn from the rows `X` and their labels `y`. Any folds keep the rows of each group together."""
        return self._fit(X, y, None, None, groups)

    def decision_function(self, X: Table) -> Floats:
        """Each row's score w·x + b, which is above 0 for `classes_[1]`; or a column for each class.

        Under pairs, a class's score is its votes, plus less than a third for its summed scores.
        """
        rows = self._new_rows(X)
        scores = _marginlab.scores(rows, self._model())
        return scores if len(scores) == rows.shape[0] else scores.reshape(rows.shape[0], -1)

    def predict(self, X: Table) -> NDArray[Any]:
        """Each row's label. Of several classes the highest score wins, and the first among equals."""
        numbers = _marginlab.predict(self._new_rows(X), self._model())
        return self.classes_[numbers]

    def _fit(
        self,
        X: Table,
        y: ArrayLike,
        weights: ArrayLike | None,
        class_weight: ClassWeight,
        groups: ArrayLike | None,
    ) -> Self:
        self._forget()
        try:
            data, classes = labelled(rows_of(X), y, weights)
            if not _is_bare(X):
                validate_data(self, X, skip_check_array=True)
            attributes, present, fell_short, no_plane = _marginlab.train(
                self._kind,
                self,
                data,
                None if class_weight is None else _factors(class_weight, classes),
                groups_of(groups),
                _seed(getattr(self, "random_state", None)),
                threads(self.n_jobs),
            )
            if no_plane:
                raise _no_plane(classes, getattr(self, "fit_intercept", True), *no_plane)
        except BaseException:
            self._forget()
            raise
        self.__dict__.update(attributes, classes_=classes if present is None else classes[present])
        if fell_short:
            warnings.warn(f"{type(self).__name__} {self._shortfall()}", ConvergenceWarning, stacklevel=3)
        return self

    def _forget(self) -> None:
        """A new fit, even one that fails, must leave nothing of an earlier one."""
        for name in list(vars(self)):
            if name in _PRIVATE_RESULTS or (name.endswith("_") and not name.startswith("_")):
                delattr(self, name)

    def _shortfall(self) -> str:
        """What a warning says of a fit that did not reach its goal."""
        return f"is {self.status_}"

    def _new_rows(self, X: Table) -> Rows:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        rows = rows_of(X)
        if not _is_bare(X) or hasattr(self, "feature_names_in_") or rows.shape[1] != self.coef_.shape[-1]:
            validate_data(self, X, reset=False, skip_check_array=True)
        return rows

    def _model(self) -> Model:
        """It is not copied. One with no `multiclass_` has a plane for each class."""
        weights = contiguous(np.atleast_2d(np.asarray(self.coef_, np.float64)))
        biases = np.array(self.intercept_, np.float64).ravel()
        multiclass, head_starts = getattr(self, "multiclass_", None), getattr(self, "_head_starts", ())
        return weights, biases, len(self.classes_), multiclass, head_starts

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class WeightedClassifier(Classifier):
    """One that heeds the weights of rows and classes."""

    class_weight: ClassWeight

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from the rows `X` and their labels `y`. Any folds keep the rows of each group together.

        A row's weight is its `sample_weight` times that of its class. Of several classes, one with no
        weight is left out of `classes_`.
        """
        return self._fit(X, y, sample_weight, self.class_weight, groups)


def _is_bare(X: Table) -> bool:
    """Whether it can have no names of features. scikit-learn's search for them outlasts a small fit."""
    return type(X) is np.ndarray or sparse.issparse(X)


def _no_plane(
    classes: NDArray[Any],
    has_bias: bool,
    positive: int,
    negative: int | None,
    margin_at_most: float | None,
    witness: tuple[list[int], list[float]] | None,
) -> ValueError:
    """Why a hard margin has found none for the class numbered `positive`."""
    label, other = (None if number is None else classes.tolist()[number] for number in (positive, negative))
    against = "the rest" if negative is None else repr(other)
    what = "the two classes" if len(classes) == 2 else f"the class {label!r} from {against}"
    plane = "plane" if has_bias else "plane through the origin"
    if not witness:
        return ValueError(
            f"float64 cannot tell whether a {plane} separates {what}: any margin is at most "
            f"{margin_at_most}. Scale the features, or take SoftSVM."
        )
    rows, weights = witness
    return NotSeparableError(
        f"not separable: no {plane} parts {what}, as the {len(rows)} rows in this error's witness "
        "prove. Take SoftSVM or Pocket.",
        Witness(rows=rows, weights=weights),
        label,
        other,
    )


def _factors(class_weight: object, classes: NDArray[Any]) -> list[float] | str:
    if not isinstance(class_weight, Mapping):
        return str(class_weight)
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    # A fold may lack a class. That is told from a slip only where every class has its weight.
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight has {unknown[0]!r}, which is none of the classes {labels}")
    return [float(plain("a class weight", class_weight.get(label, 1))) for label in labels]


def _seed(random_state: RandomState) -> int:
    if random_state is None:
        return 0
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    return whole("random_state", random_state, 0, LARGEST_SEED)
