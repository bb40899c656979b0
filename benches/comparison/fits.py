"""The four algorithms against their peers, on one data set."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from . import rivals
from .cases import Case
from .rivals import Plane
from .timing import Attempt, Result, Timing, measure

PRICES = (0.01, 1.0, 100.0)


def ladder(solve: Callable[[float], Plane], loosest: float = 1.0) -> list[Attempt]:
    """A peer's settings, from loose to tight, in steps of about three."""
    return [partial(solve, loosest * 10 ** (-step / 2)) for step in range(12)]


def margins(case: Case, plane: Plane) -> Any:  # noqa: ANN401
    """y·score of each row."""
    return case.y * (case.x @ plane[0] + plane[1])


def plane_of(answer: dict[str, Any]) -> Plane:
    """marginlab's plane."""
    return np.array(answer["weights"]), answer["bias"]


def same(ours: Plane, theirs: Plane) -> bool:
    """The same updates give the same weights. Anything else is a failure of the comparison."""
    np.testing.assert_allclose(np.append(*theirs), np.append(*ours), rtol=1e-9, atol=1e-9)
    return True


def pla(case: Case, file: Path, limit: float) -> Iterator[Result]:
    """To convergence."""
    ours = measure("fit", file, "pla") if case.separable else None
    if ours and ours["status"] == "converged":
        dense = Case(case.name, case.x.toarray(), case.y, True) if sparse.issparse(case.x) else case
        yield Result("pla", case.name, ours["seconds"]).race(
            {
                "scikit-learn": (
                    [partial(rivals.perceptron, dense, ours["passes"])],
                    partial(same, plane_of(ours)),
                ),
                "mlpack": (
                    [partial(rivals.mlpack_perceptron, dense)],
                    lambda plane: margins(dense, plane).min() >= 0,
                ),
            },
            limit,
        )


def pocket(case: Case, file: Path, limit: float) -> Iterator[Result]:
    """In cyclic order, so that NumPy can make the very same updates."""
    if case.separable:
        return
    updates = int(np.clip(4e9 / case.x.size, 500, 10_000))
    arguments = ("fit", file, "pocket", "--order", "cyclic", "--max-updates", updates)
    ours, textbook = measure(*arguments), measure(*arguments, "--textbook", *["--once"] * (case.x.size > 1e5))
    same(plane_of(ours), plane_of(textbook))
    rows = case.lifted().toarray() if sparse.issparse(case.x) else case.lifted()
    # The faster layout for a matrix-vector product depends on the shape.
    layouts = {
        "NumPy": case.y[:, None] * rows,
        "NumPy, by columns": np.asfortranarray(case.y[:, None] * rows),
    }

    def agrees(found: tuple[Any, Any]) -> bool:
        return same(plane_of(ours), (found[0][:-1], found[0][-1]))

    result = Result(
        "pocket", case.name, ours["seconds"], {"textbook loop": Timing(textbook["seconds"], True)}
    )
    peers = {
        name: ([partial(rivals.pocket, signed, case.y, updates)], agrees) for name, signed in layouts.items()
    }
    yield result.race(dict(peers), min(limit, 0.05 + 2 * textbook["seconds"]))


def hard(case: Case, file: Path, limit: float) -> Iterator[Result]:
    """A peer must come within 10⁻³ of the margin."""
    if not case.separable:
        return
    ours = measure("fit", file, "hard-svm")

    def margin(plane: Plane) -> float:
        return float(margins(case, plane).min() / np.linalg.norm(plane[0]))

    best = margin(plane_of(ours))
    assert ours["status"] == "optimal"

    def agrees(plane: Plane) -> bool:
        assert not margin(plane) > best * (1 + 1e-8), "a peer found a wider margin"
        return margin(plane) >= best * (1 - 1e-3)

    # No dual weight exceeds 1/margin², so this C is a hard margin. LIBLINEAR's bias is nearly
    # free only if it is scaled up.
    c = 2 / best**2
    yield Result("hard", case.name, ours["seconds"]).race(
        {
            "LIBSVM": (ladder(partial(rivals.libsvm, case, c), 1e-2), agrees),
            "LIBLINEAR": (ladder(partial(rivals.liblinear, case, c, bias_scale=10), 1e-2)[:5], agrees),
            "Clarabel": (ladder(partial(rivals.conic, case, None), 1e-2)[::2], agrees),
        },
        limit,
    )


def soft(case: Case, file: Path, limit: float) -> Iterator[Result]:
    """A peer must come within 10⁻⁴ of the optimum of its own problem."""
    (file.parent / "mirrored").mkdir(exist_ok=True)
    mirrored, lifted = case.mirrored().save(file.parent / "mirrored"), case.lifted()

    def near(optimum: float, c: float, penalised: bool, plane: Plane) -> bool:
        norm = plane[0] @ plane[0] + penalised * plane[1] ** 2
        objective = norm / 2 + c * np.maximum(0, 1 - margins(case, plane)).sum()
        assert not objective < optimum * (1 - 2e-6), "a peer beat the certified optimum"
        return bool(objective <= optimum * (1 + 1e-4))

    for c in PRICES:
        ours, theirs = (
            measure("fit", file, "soft-svm", "--c", c),
            measure("fit", mirrored, "soft-svm", "--c", c / 2, "--once"),
        )
        free, penalised = (
            partial(near, ours["objective"], c, False),
            partial(near, theirs["objective"], c, True),
        )
        assert ours["status"] == theirs["status"] == "optimal" and free(plane_of(ours))
        peers = {"LIBLINEAR": (ladder(partial(rivals.liblinear, case, c)), penalised)}
        if not sparse.issparse(case.x):
            peers = {
                "ReHLine": (ladder(partial(rivals.rehline_svm, lifted, case.y, c)), penalised),
                **peers,
                "LIBSVM": (ladder(partial(rivals.libsvm, case, c)), free),
                "Clarabel": (ladder(partial(rivals.conic, case, c), 1e-2)[::2], free),
            }
        job = "soft-sparse" if sparse.issparse(case.x) else "soft-dense"
        yield Result(job, f"{case.name}, C = {c:g}", ours["seconds"]).race(dict(peers), limit)


JOBS = {"pla": pla, "pocket": pocket, "hard": hard, "soft": soft}
