"""How to make a fresh copy of a user's learner, with some of its parameters changed."""

import contextlib
import copy
import inspect
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType
from typing import Any, NamedTuple

#: Objects of these types are alike exactly if they are equal.
COMPARABLE = (str, bytes, int, float, complex, set, frozenset, type, CodeType)


class Template(NamedTuple):
    """The values of a learner's parameters, and how to make a copy with some of them changed."""

    defaults: dict[str, Any]
    build: Callable[[dict[str, Any]], Any]


def template(learner: Any) -> Template:
    """Of a class, a scikit-learn estimator, or any other object."""
    if isinstance(learner, type):
        return Template(keyword_defaults(learner), lambda changes: learner(**changes))
    if hasattr(learner, "get_params") and hasattr(learner, "set_params"):
        from sklearn.base import clone

        original = clone(learner)

        def cloned(changes: dict[str, Any]) -> Any:
            model = clone(original)
            model.set_params(**changes)
            # Its constructor may derive other attributes from the parameters.
            return clone(model) if changes else model

        return Template(original.get_params(), cloned)
    return _of_plain_object(learner)


def _of_plain_object(learner: Any) -> Template:
    """Its constructor runs again on a copy, since it may derive other attributes from its parameters."""
    declared = keyword_defaults(type(learner))
    kept = [key for key in declared if _is_kept(learner, key)]
    values = {key: getattr(learner, key) for key in kept}
    # A parameter that is not kept under its own name may have had any value.
    known = len(kept) == len(declared) and not _takes_others(type(learner))
    if not (known or _rebuilds(learner, values)):
        declared, values = {}, {}

    def build(changes: dict[str, Any]) -> Any:
        model = _copy(learner)
        if changes:
            type(model).__init__(model, **{key: getattr(model, key) for key in kept} | changes)
        return model

    return Template(declared | values, build)


def _copy(learner: Any) -> Any:
    """A deep copy, but for attributes that cannot be copied, such as an open file."""
    try:
        return copy.deepcopy(learner)
    except TypeError:
        model = copy.copy(learner)
    for name, value in vars(learner).items():
        with contextlib.suppress(TypeError):
            vars(model)[name] = copy.deepcopy(value)
    return model


def _is_kept(learner: object, key: str) -> bool:
    return hasattr(learner, key) and not inspect.ismethod(getattr(learner, key))


def _takes_others(constructor: type) -> bool:
    return len(_parameters(constructor)) > len(keyword_defaults(constructor))


def _rebuilds(learner: object, values: dict[str, Any]) -> bool:
    """Whether its constructor gives the same object from these values and otherwise its defaults."""
    try:
        return _are_alike(type(learner)(**values), learner)
    except Exception:
        return False


def _are_alike(first: object, second: object) -> bool:
    """Whether two objects hold the same. It raises an exception for one that cannot be taken apart."""
    pending: list[tuple[Any, Any]] = [(first, second)]
    # Each pair is held, so that no other can take its ids.
    seen = {}
    while pending:
        a, b = pending.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        seen[id(a), id(b)] = a, b
        if type(a) is not type(b) or (isinstance(a, COMPARABLE) and a != b):
            return False
        if not isinstance(a, COMPARABLE):
            pending += zip(_parts(a), _parts(b), strict=True)
    return True


def _parts(thing: Any) -> Sequence[object]:
    if type(thing) in (list, tuple):
        return list(thing)
    if type(thing) is dict:
        return list(thing.items())
    if isinstance(thing, FunctionType):
        return thing.__code__, thing.__defaults__, [cell.cell_contents for cell in thing.__closure__ or ()]
    return [thing.__reduce_ex__(4)]


def keyword_defaults(function: Callable[..., Any], skip: int = 0) -> dict[str, Any]:
    """The parameters that can be given by name, after the first `skip`; None where one has no default."""
    return {
        parameter.name: None if parameter.default is parameter.empty else parameter.default
        for parameter in _parameters(function)[skip:]
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:
        # Compiled code need not tell.
        return []
