"""One call of users' code. It goes the same way in a worker as in the calling process."""

import traceback
import warnings
from collections.abc import Callable, Sequence
from types import WrapperDescriptorType
from typing import Any, NamedTuple

from ._turn import turn


class Kept:
    """What stays in the process that made it, such as a fitted model, for later calls to be given."""


class FailedCallError(Exception):
    """Its text says all: where users' code failed, that is the traceback."""


class Reply(NamedTuple):
    """What a call returned or why it failed, and its warnings as `warn_explicit` takes them."""

    value: Any
    failure: str | None
    warned: list[tuple[str, type[Warning], str, int]]


def attempt(function: Callable[..., Any], arguments: Sequence[Any]) -> Reply:
    """Only Ctrl-C is raised."""
    value = failure = None
    with turn(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            value = function(*arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            failure = explain(error)
    warned = [(str(one.message), _plain(one.category), one.filename, one.lineno) for one in caught]
    return Reply(value, failure, warned)


def explain(error: BaseException) -> str:
    """For a run's `message`. The traceback starts at the user's own code."""
    if isinstance(error, FailedCallError):
        return str(error)
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _plain(category: type[Warning]) -> type[Warning]:
    """The nearest category that a text alone makes."""
    return next(base for base in category.__mro__ if type(base.__init__) is WrapperDescriptorType)  # type: ignore[misc]
