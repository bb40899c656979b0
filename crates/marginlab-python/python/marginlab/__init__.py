"""A lab for linear classifiers: scikit-learn estimators, separability, and paired sweeps.

>>> import marginlab
>>> sample = marginlab.generate("ball", rows=200, test_rows=100, margin=0.2)
>>> facts = marginlab.inspect(sample.X, sample.y)
>>> marginlab.Perceptron().fit(sample.X, sample.y).n_updates_ <= facts.bound
True
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._command import main
from ._marginlab import VERSION

__version__ = VERSION
__all__ = [
    "AveragedPerceptron",
    "Data",
    "FewestErrors",
    "GradientDescent",
    "HardSVM",
    "Inspection",
    "LeastSquares",
    "Logistic",
    "NotSeparableError",
    "Pair",
    "Perceptron",
    "Pocket",
    "Results",
    "Run",
    "Sample",
    "SmoothPerceptron",
    "SoftSVM",
    "Witness",
    "generate",
    "inspect",
    "main",
    "read",
    "report",
    "sweep",
]
_MODULES = ["_generate", "_inspect", "_losses", "_measure", "_perceptrons", "_read", "_svms", "_sweep"]

if TYPE_CHECKING:
    from ._generate import Sample, generate
    from ._inspect import Inspection, NotSeparableError, Pair, Witness, inspect
    from ._losses import GradientDescent, LeastSquares, Logistic
    from ._measure import Run
    from ._perceptrons import AveragedPerceptron, FewestErrors, Perceptron, Pocket, SmoothPerceptron
    from ._read import Data, read
    from ._svms import HardSVM, SoftSVM
    from ._sweep import Results, report, sweep
else:

    def __getattr__(name):
        # Importing scikit-learn takes a second, which the command must not wait for.
        if name in __all__:
            for module in _MODULES:
                if found := getattr(import_module(f".{module}", __name__), name, None):
                    globals()[name] = found
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
